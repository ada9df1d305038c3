"""Scores by the names that people use."""

import re

from fourfold.schemas.paths import PATHS, ScorePath

# A score that is not here reads well enough with spaces in place of its underscores.
WORDS = {
    "recall": "Recall (sensitivity)",
    "precision": "Precision",
    "f1": "F1",
    "fbeta": "F-beta",
    "npv": "Negative predictive value",
    "fpr": "False positive rate",
    "fnr": "False negative rate",
    "fdr": "False discovery rate",
    "gmean": "Geometric mean",
    "selection_rate": "Share flagged",
    "lr_positive": "Positive likelihood ratio",
    "lr_negative": "Negative likelihood ratio",
    "n": "Rows",
    "labelled": "Share labelled",
    "psi": "Drift (PSI)",
    "true_rate": "Share truly positive",
    "predicted": "Predicted positive",
    "support": "True rows",
    "tp": "True positives",
    "fp": "False positives",
    "fn": "False negatives",
    "tn": "True negatives",
    "mcc": "Matthews correlation (MCC)",
    "kappa": "Cohen's kappa",
    "kappa_linear": "Linear kappa",
    "kappa_quadratic": "Quadratic kappa",
    "majority_accuracy": "Accuracy with no model",
    "subset_accuracy": "Exact matches",
    "cost": "Total cost",
    "roc_auc": "ROC AUC",
    "roc_auc_ovo": "ROC AUC, one against one",
    "roc_auc_se": "Standard error of ROC AUC",
    "recall_at_fpr": "Recall at the given FPR",
    "observed_expected": "Observed over expected",
    "slope": "Calibration slope",
    "intercept": "Calibration intercept",
    "ks": "Kolmogorov-Smirnov (KS)",
    "alpha": "Krippendorff's alpha",
    "with_model": "Model with a rater",
    "brier": "Brier score",
    "ece": "Calibration error (ECE)",
    "mce": "Worst calibration error (MCE)",
}
BRIEF = {"recall": "Recall", "mcc": "MCC", "ks": "KS", "ece": "ECE", "mce": "MCE"}
# For plain text, whose lines are short.
ABBREVIATIONS = {
    WORDS[name]: name.upper()
    for name in ("tp", "fp", "fn", "npv", "fpr", "fnr", "mcc", "ks", "ece", "mce")
}
# Users' text is in quotes, and is matched only so that it is passed over.
QUOTED_OR_PATH = re.compile(r'"(?:[^"\\]|\\.)*"|\b[a-z_]+\.\w+')


def score_words(name: str, brief: bool = False) -> str:
    words = (brief and BRIEF.get(name)) or WORDS.get(name)
    return words or name.replace("_", " ").capitalize()


def in_words(path: ScorePath, brief: bool = False) -> str:
    """With its section, where several hold the score."""
    if path.spec.average or path.spec.source == "row_counts":
        return f"{path.section.capitalize()} {in_sentence(score_words(path.score.name, True))}"
    words = score_words(path.score.name, brief)
    if str(path) == "agreement.difference":
        return "Against one more rater"
    return f"{words} at that {path.spec.needs}" if path.spec.adjust else words


def in_sentence(words: str) -> str:
    """Without the capital that only starts it."""
    surnames = ("Brier", "Cohen", "Jaccard", "Kolmogorov", "Krippendorff", "Matthews")
    is_name = not words[1].islower() or words.startswith(surnames)
    return words if is_name else words[0].lower() + words[1:]


def in_message(message: str) -> str:
    """A finding, with its scores in words."""

    def words(found: re.Match[str]) -> str:
        path = PATHS.get(found[0])
        if path is None:
            return found[0]
        return in_sentence(in_words(path, brief=True)) if found.start() else in_words(path, True)

    return QUOTED_OR_PATH.sub(words, message)

"""Swagger's examples, by operation. Each runs as it stands, and the tests run them all."""

from typing import Any

from fourfold.schemas.upload import Uploaded

Example = dict[str, Any]


def example(summary: str, **value: object) -> Example:
    return {"summary": summary, "value": value}


TRANSACTIONS: Example = {
    "y_true": ["fraud"] * 4 + ["legit"] * 4,
    "y_score": [0.9, 0.4, 0.05, 0.001] * 2,
    "count": [270, 80, 100, 42, 30, 110, 1900, 282_275],
    "labels": ["legit", "fraud"],
    "positive_label": "fraud",
}
EXAMPLE_FILE = Uploaded("mail.csv", b"truth,p_spam\nspam,0.9\nham,0.2\nham,0.6\n")

EXAMPLES: dict[str, dict[str, Example]] = {
    "evaluate": {
        "text_labels": example(
            "Spam: 4 found, 1 missed, 2 false alarms, 3 left alone",
            y_true=["spam"] * 5 + ["ham"] * 5,
            y_pred=["spam"] * 4 + ["ham"] + ["spam"] * 2 + ["ham"] * 3,
            positive_label="spam",
        ),
        "thirty_rows": example(
            "Thirty rows: matrix [[7, 10], [5, 8]]",
            y_true=[0] * 17 + [1] * 13,
            y_pred=[0] * 7 + [1] * 10 + [0] * 5 + [1] * 8,
        ),
        "card_fraud": example(
            "Card fraud, never flagged: 99.83% accurate, and useless",
            y_true=["legit", "fraud"],
            y_pred=["legit", "legit"],
            count=[284_315, 492],
            labels=["legit", "fraud"],
            positive_label="fraud",
        ),
        "ratings": example(
            "Ordered classes, with shares of each true class",
            y_true=["low", "low", "mid", "mid", "high", "high"],
            y_pred=["low", "mid", "mid", "high", "high", "high"],
            labels=["low", "mid", "high"],
            ordinal=True,
            normalize="true",
        ),
        "entities": example(
            "Named entities: a span is right when its ends and its type are",
            y_true=[["B-PER", "I-PER", "O", "B-LOC"], ["B-ORG", "I-ORG", "O", "B-LOC"]],
            y_pred=[["B-PER", "I-PER", "O", "B-LOC"], ["B-ORG", "O", "B-PER", "B-LOC"]],
            entities=True,
        ),
        "folds": example(
            "The mean and standard deviation over folds",
            y_true=[1, 1, 0, 0] * 3,
            y_pred=[1, 0, 0, 1] * 3,
            count=[46, 4, 40, 10, 47, 3, 40, 10, 41, 9, 40, 10],
            slices={"fold": [1] * 4 + [2] * 4 + [3] * 4},
        ),
        "raters": example(
            "An LLM judge against three raters, who disagree",
            y_pred=[1, 1, 0, 1, 0, 1],
            raters={"a": [1, 1, 0, 0, 1, 1], "b": [1, 1, 0, 0, 0, 1], "c": [1, 0, 0, 0, 0, None]},
        ),
        "probabilities": example(
            "Probabilities: ROC AUC, calibration and curves", **TRANSACTIONS, curves=True
        ),
        "alert_budget": example(
            "The best recall within 500 alerts",
            **TRANSACTIONS,
            threshold={"maximize": "recall", "subject_to": {"predicted": {"max": 500}}},
        ),
        "cheapest_threshold": example(
            "The cheapest threshold, at 5 per alert and 200 per miss",
            **TRANSACTIONS,
            threshold={"minimize": "cost"},
            costs={"tp": 5, "fp": 5, "fn": 200},
        ),
        "guaranteed_precision": example(
            "A threshold that keeps precision above 80% on new rows too",
            **TRANSACTIONS,
            threshold={
                "maximize": "recall",
                "subject_to": {"precision": {"min": 0.8}},
                "guarantee": 0.95,
            },
        ),
        "abstention": example(
            "How many tickets can the model answer alone, at 97% accuracy?",
            y_true=["card", "fee", "refund", "card", "fee"],
            y_pred=["card", "fee", "card", "card", "refund"],
            y_confidence=[0.99, 0.9, 0.9, 0.6, 0.6],
            count=[500, 290, 10, 100, 100],
            abstain={"min_accuracy": 0.97, "guarantee": 0.95},
        ),
        "risk_model": example(
            "Validating a risk model: calibration, net benefit and sensitivity at 90% specificity",
            y_true=[1] * 5 + [0] * 5,
            y_score=[0.1, 0.3, 0.5, 0.7, 0.9] * 2,
            count=[6, 9, 7, 7, 8, 34, 11, 13, 3, 2],
            scores=["calibration_slope", "calibration_intercept"],
            decision_curve=[0.2, 0.4, 0.6],
            recall_at_fpr=0.1,
            confidence_level=0.95,
        ),
        "score_per_class": example(
            "A probability for each class",
            y_true=["cat", "dog", "owl", "dog"],
            y_score=[[0.7, 0.2, 0.1], [0.1, 0.8, 0.1], [0.2, 0.3, 0.5], [0.5, 0.4, 0.1]],
            labels=["cat", "dog", "owl"],
            top_k=[2],
        ),
        "release_gate": example(
            "A release gate with intervals, checked in each region",
            y_true=[1, 1, 0, 0] * 2,
            y_pred=[1, 0, 1, 0] * 2,
            count=[450, 50, 40, 1460, 17, 3, 9, 71],
            slices={"region": ["EU"] * 4 + ["US"] * 4},
            confidence_level=0.95,
            require=[
                {"score": "binary.recall", "min": 0.85},
                {"score": "binary.fpr", "max": 0.1, "each": "region"},
            ],
        ),
        "reference_group": example(
            "Each group against a reference, with a gate on the gap in false alarms",
            y_true=[1, 1, 0, 0] * 2,
            y_pred=[1, 0, 1, 0] * 2,
            count=[450, 50, 60, 1440, 170, 30, 120, 680],
            slices={"age": ["under 60"] * 4 + ["60 and over"] * 4},
            reference={"age": "under 60"},
            confidence_level=0.95,
            require=[{"score": "binary.fpr", "each": "age", "max_gap": 0.05}],
        ),
        "missing_labels": example(
            "Rows with no true label are left out, and those with no answer are wrong",
            y_true=["yes", "yes", "no", "no", None],
            y_pred=["yes", None, "no", "yes", "no"],
            positive_label="yes",
            missing_truth="drop",
            missing_prediction="wrong",
        ),
        "audit_sample": example(
            "An audit: 500 of 5,000 alerts were labelled, and 500 of 995,000 other rows",
            y_true=[1, 0, None, 1, 0, None],
            y_pred=[1, 1, 1, 0, 0, 0],
            count=[400, 100, 4500, 1, 499, 994_500],
            missing_truth="estimate",
        ),
        "judge": example(
            "A judge passes 60% of rows. Its test set tells how many truly pass",
            y_true=["pass", "pass", "fail", "fail", None, None],
            y_pred=["pass", "fail"] * 3,
            count=[60, 10, 5, 25, 3000, 2000],
            positive_label="pass",
            missing_truth="estimate_from_test_set",
        ),
        "weak_spots": example(
            "Where does it fail? Fraud against older users of the app",
            y_true=[1, 1, 0] * 4,
            y_pred=[1, 0, 0] * 4,
            count=[90, 10, 900, 40, 60, 900, 88, 12, 900, 91, 9, 900],
            features={"channel": ["app"] * 6 + ["web"] * 6, "age": ([30] * 3 + [70] * 3) * 2},
        ),
        "trend": example(
            "Week by week (try format=html)",
            y_true=[1, 1, 0] * 3,
            y_pred=[1, 0, 0] * 3,
            count=[90, 10, 900, 85, 15, 900, 60, 40, 900],
            slices={"day": ["2026-03-03"] * 3 + ["2026-03-11"] * 3 + ["2026-03-16"] * 3},
            buckets={"day": "week"},
            confidence_level=0.95,
        ),
        "costly_mistakes": example(
            "The costliest mistakes, where a miss costs its amount",
            id=["t1", "t2", "t3", "t4", "t5"],
            y_true=[1, 1, 1, 0, 0],
            y_score=[0.9, 0.4, 0.1, 0.7, 0.2],
            costs={"fn": [120, 900, 15, None, None], "fp": 5},
            mistakes=3,
        ),
    },
    "compare": {
        "challenger": example(
            "Does the challenger beat the champion?",
            y_true=[1, 1, 1, 1, 0, 0, 0, 0],
            count=[300, 15, 60, 25, 1500, 30, 35, 35],
            models=[
                {"name": "champion", "y_pred": [1, 1, 0, 0, 0, 0, 1, 1]},
                {"name": "challenger", "y_pred": [1, 0, 1, 0, 0, 1, 0, 1]},
            ],
        ),
        "no_worse_anywhere": example(
            "A release gate: better overall, but recall drops in one region",
            y_true=[1, 1, 1, 1, 0] * 2,
            count=[3000, 40, 400, 560, 4000, 20, 45, 1, 4, 60],
            models=[
                {"name": "champion", "y_pred": [1, 1, 0, 0, 0] * 2},
                {"name": "challenger", "y_pred": [1, 0, 1, 0, 0] * 2},
            ],
            slices={"region": ["EU"] * 5 + ["US"] * 5},
            require=[
                {"score": "binary.recall", "max_drop": 0.03},
                {"score": "binary.recall", "max_drop": 0.1, "each": "region", "min_support": 50},
            ],
        ),
        "tags": example(
            "Two taggers: no tag may lose more than 0.1 of its recall",
            y_true=[["news", "sport"], ["music"], ["news"]],
            count=[300, 200, 100],
            models=[
                {"name": "champion", "y_pred": [["sport"], ["music"], ["news"]]},
                {"name": "challenger", "y_pred": [["news", "sport"], ["music"], []]},
            ],
            require=[{"score": "per_class.recall", "max_drop": 0.1}],
        ),
        "by_roc_auc": example(
            "Two scorers, decided by ROC AUC",
            y_true=[1, 1, 1, 0, 0, 0],
            count=[60, 25, 15, 20, 30, 150],
            models=[
                {"name": "champion", "y_score": [0.9, 0.6, 0.2, 0.7, 0.4, 0.1]},
                {"name": "challenger", "y_score": [0.8, 0.9, 0.5, 0.6, 0.2, 0.3]},
            ],
            decide_by="ranking.roc_auc",
        ),
    },
    "multilabel": {
        "tags": example(
            "Lists of tags",
            y_true=[["news", "sport"], ["music"], []],
            y_pred=[["sport"], ["music", "news"], []],
        ),
        "indicators": example(
            "0/1 rows with scores",
            y_true=[[1, 0, 1], [0, 1, 0], [0, 0, 1]],
            y_score=[[0.9, 0.2, 0.4], [0.6, 0.8, 0.1], [0.1, 0.3, 0.7]],
            format="indicators",
            labels=["news", "music", "sport"],
        ),
    },
    "counts": {
        "fake_news": example("Fake news, from the four counts", tp=70, fp=10, fn=5, tn=15),
        "shards": example(
            "Two shards with different classes and layouts",
            matrices=[
                {"rows": "actual", "labels": ["cat", "dog"], "counts": [[40, 5], [3, 52]]},
                {"rows": "predicted", "labels": ["owl", "cat"], "counts": [[9, 2], [1, 30]]},
            ],
        ),
    },
}

"""All rows, labelled or not: what the model predicts, and what is estimated to be true."""

from collections.abc import Iterator

import numpy as np

from fourfold.errors import show, show_some
from fourfold.evidence.strata import Strata
from fourfold.metrics.traffic_scores import FEWEST_FOR_PSI
from fourfold.render.blocks import Paragraph, Passage, Table, Topic
from fourfold.render.scores import holds, interval_of
from fourfold.render.text import Cell, Sentence, counted, name, percent
from fourfold.report.reports import Report
from fourfold.report.sections import show_groups
from fourfold.schemas.paths import PATHS
from fourfold.services.analysis import Analysis, Evaluation, Fields
from fourfold.services.findings import Findings
from fourfold.services.sections import traffic

MOST_STRATA_NAMED = 3


def compute(evaluation: Evaluation) -> Fields:
    section, classes = traffic(evaluation.evidence.slice)[0], evaluation.evidence.classes
    if section:
        section.missing_truth = evaluation.options.missing_truth
        if classes.positive is not None:
            section.label = classes.labels[classes.positive]
    return {"traffic": section}


def findings(evaluation: Evaluation, report: Report) -> Findings:
    evidence, section, counts = evaluation.evidence, report.traffic, report.row_counts
    if section is None or counts is None:
        return
    yield from _about_drift(evaluation)
    if not report.n:
        yield (
            "no_labels",
            "No row has a true label, so there are no scores, only what the model predicted. If "
            "labels were joined from another file and some should match, check the ids.",
        )
        return
    if evidence.model.strata is not None:
        yield from _about_strata(evaluation, evidence.model.strata)
    elif evaluation.options.estimates:
        yield from _about_test_set(report)
    known = {*evidence.classes.labels, None}
    if others := [each.label for each in section.predicted or () if each.label not in known]:
        yield (
            "predicted_only",
            f"Only rows without a label are predicted as {show_some(others)}. If that is another "
            "spelling of a class, rename it with label_map.",
        )
    unlabelled = section.n - int(evidence.traffic.labelled)
    if without := counts.missing_truth - unlabelled:
        yield (
            "rows_not_scored",
            f"{counted(without, 'row')} with neither a label nor a prediction left out of traffic.",
        )


def _about_drift(evaluation: Evaluation) -> Findings:
    for sliced in evaluation.slices:
        if sliced.reference is None:
            continue
        pairs = zip(sliced.values, sliced.groups, strict=True)
        if thin := [value for value, group in pairs if group.traffic.n < FEWEST_FOR_PSI]:
            yield (
                "few_rows",
                f"In {show(sliced.by)}, the groups {show_groups(thin)} have fewer than "
                f"{FEWEST_FOR_PSI} rows. That is too few to tell drift from chance, so psi is "
                "undefined for them and against them.",
            )


def _about_strata(evaluation: Evaluation, strata: Strata) -> Findings:
    if not evaluation.evidence.is_complete:
        [lacking] = (strata.labelled == 0).nonzero()
        largest = lacking[np.argsort(-strata.rows[lacking], kind="stable")][:MOST_STRATA_NAMED]
        named = [_stratum(strata, index) for index in largest.tolist()]
        if more := len(lacking) - len(largest):
            named.append(f"{more:,} more strata")
        yield (
            "stratum_unlabelled",
            f"No label is among {'; '.join(named)}. Scores that need those rows are undefined, and "
            "there is no confusion matrix. Label a random sample of them, and see that every row "
            "has its stratum.",
        )
        return
    for sliced in evaluation.slices:
        pairs = zip(sliced.values, sliced.groups, strict=True)
        if groups := [value for value, group in pairs if not group.is_complete]:
            yield (
                "stratum_unlabelled",
                f"In {show(sliced.by)}, the groups {show_groups(groups)} have strata with no "
                "label. Their scores that need those rows are undefined.",
            )


def _stratum(strata: Strata, index: int) -> str:
    _, given, predicted, *_ = (
        [*column.values, None][codes[index]]
        for column, codes in zip(strata.columns, strata.codes, strict=True)
    )
    words = f"the {counted(int(strata.rows[index]), 'row')}"
    if len(strata.columns[2].values) > 1:
        words += " with no answer" if predicted is None else f" predicted as {show(predicted)}"
    if strata.columns[1].values != [None]:
        words += " with no stratum" if given is None else f" in the stratum {show(given)}"
    return words


def _about_test_set(report: Report) -> Findings:
    path, own = PATHS["true_rate"], report.binary
    if not (own and report.traffic and holds(report, path)):
        return
    rate, flagged = report.traffic.true_rate, report.traffic.selection_rate or 0
    if own.support == 0 or own.fpr is None:
        yield (
            "undefined_score",
            "The true rate is undefined, since the test set has one class only.",
        )
    elif own.tp / own.support <= own.fpr:
        yield (
            "no_better_than_chance",
            "On its test set the model flags true rows no more often than false ones, so what it "
            "flags says nothing of the true rate.",
        )
    elif not own.fpr <= flagged <= own.tp / own.support:
        fate = "is undefined" if rate is None else f"was cut off at {rate:g}"
        yield (
            "rate_clipped",
            f"The model flags {percent(flagged)} of the rows, which its test set's recall and "
            f"false positive rate cannot explain, so the true rate {fate}. The "
            "test set may be too small, or unlike these rows.",
        )


def passages(report: Report) -> Iterator[Passage]:
    section = report.traffic
    if section is None:
        return
    yield Passage(Topic.LEAD, [Paragraph(_in_plain_words(report))])
    if section.predicted and not holds(report, PATHS["traffic.selection_rate"]):
        commonest = sorted(section.predicted, key=lambda each: -each.share)
        rows = [[name(each.label), Cell(percent(each.share), "number")] for each in commonest]
        table = Table("Predictions for all rows", ("Predicted", "Share"), rows)
        yield Passage(Topic.CLASSES, [table.capped("commonest")])


def _in_plain_words(report: Report) -> Sentence:
    section = report.traffic
    assert section is not None
    rows, said = counted(section.n, "row"), []
    if holds(report, PATHS["traffic.selection_rate"]):
        share = percent(section.selection_rate or 0, 2)
        said += [
            Cell("The model predicts "),
            name(section.label),
            Cell(f" for {share} of {rows}. "),
        ]
    else:
        said.append(Cell(f"The model has predictions for {rows}. "))
    if (rate := getattr(section, "true_rate", None)) is not None:
        ends = [percent(end, 2) for end in interval_of(report, PATHS["true_rate"])]
        within = f" ({' to '.join(ends)})" if ends else ""
        said += [
            Cell(f"About {percent(rate, 2)} truly are "),
            name(section.label),
            Cell(f"{within}. "),
        ]
    labelled = counted(report.n or 0, "labelled row")
    if not report.n:
        scope = "None has a label yet."
    elif section.missing_truth == "estimate_from_test_set":
        scope = f"The scores are of a separate test set of {labelled}."
    elif section.missing_truth == "estimate":
        scope = f"The scores are estimates for all rows, from {labelled}."
    else:
        scope = f"The scores are of the {labelled} ({percent(section.labelled or 0, 2)})."
    return [*said, Cell(scope)]


ANALYSIS = Analysis(needs="nothing", compute=compute, findings=findings, passages=passages)

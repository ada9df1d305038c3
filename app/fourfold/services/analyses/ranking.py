"""How well the scores order the rows, whatever the threshold."""

from collections.abc import Iterator, Sequence

import numpy as np

from fourfold.metrics.counts import Floats
from fourfold.metrics.ranking_scores import RANKING_SCORES, TOP_K
from fourfold.render.blocks import MOST_ROWS, Passage, Table, Topic
from fourfold.render.scores import explained, explained_rows, heads_of, lowest_first, score_cell
from fourfold.render.text import Cell, name, number, percent
from fourfold.render.words import score_words
from fourfold.report.reports import Report
from fourfold.report.scores import ClassRanking
from fourfold.schemas.paths import PATHS
from fourfold.services.analysis import Analysis, Evaluation, Fields
from fourfold.services.findings import Findings
from fourfold.services.sections import ranking


def compute(evaluation: Evaluation) -> Fields:
    if evaluation.options.recall_at_fpr:
        evaluation.require(
            PATHS["recall_at_fpr"], "recall_at_fpr", "y_score of the positive class alone"
        )
    return {"ranking": ranking(evaluation.evidence.slice)[0]}


def findings(evaluation: Evaluation, report: Report) -> Findings:
    scored = evaluation.evidence.model.scored
    if scored is not None and _are_hard(scored.scores):
        yield (
            "hard_scores",
            "Every score is 0 or 1, so ranking and calibration say nothing that the labels do not. "
            "If these are predicted labels, send them as y_pred, and probabilities as y_score.",
        )
    auc = report.ranking.roc_auc if report.ranking else None
    if auc is not None and auc < 0.5 - 1e-12:
        remedy = "Do the score columns follow labels?"
        if evaluation.evidence.sample.scored.scores.ndim == 1:
            remedy = "Do the scores belong to the other class?"
        yield (
            "scores_inverted",
            f"ROC AUC is {auc:.4g}, below the 0.5 of guessing: true rows tend to "
            f"get the lower scores. {remedy}",
        )


def _are_hard(scores: Floats) -> bool:
    # The first row nearly always settles it.
    parts = scores[:1], scores
    return all(((part == 0) | (part == 1)).all() for part in parts) and bool(np.ptp(scores))


def passages(report: Report) -> Iterator[Passage]:
    if not report.ranking:
        return
    rows = explained_rows(report, "ranking")
    if fpr := report.ranking.at_fpr:
        [row] = (row for row in rows if row[0].text == score_words("recall_at_fpr"))
        row[0] = Cell(f"Recall at {percent(fpr)} FPR")
    intervals = report.intervals and report.intervals.ranking
    ends = {top.k: top.accuracy for top in (intervals and intervals.top_k) or ()}
    for top in report.ranking.top_k or ():
        value = number(top.accuracy, ends.get(top.k))
        rows.append([Cell(f"Top {top.k}"), value, Cell(TOP_K.meaning)])
    yield from explained("Ranking", rows)
    if report.ranking.per_class:
        yield Passage(Topic.SCORES, [_class_table(report.ranking.per_class)])


def _class_table(entries: Sequence[ClassRanking]) -> Table:
    if len(entries) > MOST_ROWS:
        entries = sorted(entries, key=lambda entry: lowest_first(entry.roc_auc))
    rows = [[name(each.label), *(score_cell(s, each) for s in RANKING_SCORES)] for each in entries]
    head = ("Class", *heads_of(RANKING_SCORES))
    return Table("Ranking of each class", head, rows, in_text=0).capped(
        "classes with the lowest ROC AUC"
    )


ANALYSIS = Analysis(needs="some_labels", compute=compute, findings=findings, passages=passages)

"""What a report assumes of its labels, tested on the counts.

Only what an honest weak model would hardly ever produce is refused. The rest is a finding.
"""

import re

import numpy as np

from fourfold.dataset.doubts import Case, Suspicion, settle
from fourfold.dataset.doubts.case import ENOUGH_ROWS
from fourfold.dataset.doubts.remedies import as_no_label, in_words, renaming
from fourfold.errors import Fix, show
from fourfold.evidence.slice import Evidence
from fourfold.metrics.assumptions import Renaming, better_renaming, seem_independent
from fourfold.metrics.counts import Codes, Floats
from fourfold.render.text import percent
from fourfold.report.reports import Report
from fourfold.schemas.fitting import NOT_WITH_ENTITIES
from fourfold.schemas.options import DoubtCode
from fourfold.services.analysis import Analysis, Evaluation
from fourfold.services.findings import Findings, with_remedies

FITS, FITS_TOO_WELL_FOR_CHANCE = 0.7, 0.85
LEAST_RECALL, FEWEST_ROWS, LEAST_SHARE = 0.6, 20, 0.05
MANY_ROWS, MIXES_DIFFER = 100, 0.1
# The 0.99 quantile of chi-squared with one degree of freedom.
AGREE_BY_CHANCE = 6.635
MOST_MOVES_SHOWN = 3
IOB_TAG = re.compile(r"[BIESLU]-.+|O")


def findings(evaluation: Evaluation, report: Report) -> Findings:
    model = evaluation.evidence.model
    if not model.predicts or report.task == "multilabel" or not report.n:
        return
    yield from _renamed_classes(evaluation, report)
    if report.task == "entities":
        return
    yield from _third_label(evaluation)
    yield from _unpaired_rows(evaluation.evidence, report)
    if evaluation.options.flatten:
        yield from _tags_per_token(evaluation.evidence)


def _cells(evidence: Evidence) -> tuple[Codes, Codes, Floats, int]:
    """Those with a class on both sides, and their rows, whatever those weigh."""
    cells, classes = evidence.slice.counts.cells, evidence.classes
    actual, predicted, rows = cells.actual, cells.predictions[0], cells.totals.rows
    if classes.size > len(classes) or classes.background is not None:
        answered = predicted < len(classes)
        answered &= (actual != classes.background) & (predicted != classes.background)
        actual, predicted, rows = actual[answered], predicted[answered], rows[answered]
    return actual, predicted, rows, len(classes)


def _raised(evaluation: Evaluation, code: DoubtCode, odd: Suspicion, is_sure: bool) -> Findings:
    case = Case(evaluation.prepared.dataset, evaluation.options)
    if code in case.dataset.origin.findings:
        return
    subject = odd.path[-1]
    if case.dataset.declared:
        # A stored matrix must always open, and has no column to rename.
        yield code, f"{subject} {odd.what}"
    elif is_sure:
        yield code, settle(case, code, [odd])
    else:
        yield with_remedies(code, f"{subject} {odd.what} {odd.remedy}", odd.fixes)


def _renamed_classes(evaluation: Evaluation, report: Report) -> Findings:
    evidence, given = evaluation.evidence, evaluation.evidence.model.prediction
    scored, sent = evidence.model.scored, evaluation.prepared.dataset.predictions
    has_labels = any(each.path == given.path and each.y_pred is not None for each in sent)
    # One column of scores names no class, and `scores_inverted` speaks for it.
    if not has_labels and (scored is None or scored.is_binary):
        return
    if (report.n or 0) < ENOUGH_ROWS:
        return
    actual, predicted, *_ = cells = _cells(evidence)
    found = better_renaming(*cells)
    if found is None:
        return
    labels, true = evidence.classes.labels, set(actual.tolist())
    if len(true) < 2 or len(set(predicted.tolist())) < 2:
        return
    vouched = evaluation.prepared.dataset.vouched(evaluation.options)
    has_stray = any(code not in true and labels[code] not in vouched for code in found.moves)
    # A class that is never true is evidence too, so less is asked of the counts beside it.
    fits = found.is_significant and found.mean_fit >= FITS
    if not (fits or (has_stray and max(found.mean_fit, found.pooled_fit) >= FITS)):
        return

    pairs = [f"{show(labels[old])} for {show(labels[new])}" for old, new in found.moves.items()]
    more = " and so on" if len(pairs) > MOST_MOVES_SHOWN else ""
    what = (
        f"seems to say {', '.join(pairs[:MOST_MOVES_SHOWN])}{more}. Read so, "
        f"{percent(found.accuracy, 3)} of its answers would be right."
    )
    if has_labels:
        renames = {labels[old]: labels[new] for old, new in found.moves.items()}
        fix = renaming(evaluation.options, {given.name or "y_pred": renames})
        how = in_words(fix, "rename its labels with label_map")
        odd = Suspicion((*given.path, "y_pred"), what, f"If it does, {how}.", [fix])
    else:
        odd = Suspicion((*given.path, "y_score"), what, *_reordering(evaluation, found))
    # An untrained network may sort easy classes under the wrong names, above all in a small batch.
    is_no_accident = len(true) > 2 and found.balanced_accuracy >= FITS_TOO_WELL_FOR_CHANCE
    is_no_accident &= (report.n or 0) >= MANY_ROWS
    is_sure = found.is_significant and (has_stray or is_no_accident)
    yield from _raised(evaluation, "labels_disjoint", odd, is_sure)


def _reordering(evaluation: Evaluation, found: Renaming) -> tuple[str, list[Fix]]:
    given, classes = evaluation.evidence.model.prediction, evaluation.evidence.classes
    columns = classes.codes(given.score_labels)
    order = [classes.labels[found.moves.get(code, code)] for code in columns]
    # Reordering labels would also reorder ordinal classes, or another model's columns.
    is_unsafe = evaluation.options.ordinal or given.score_header or given.name
    if is_unsafe or len(set(order)) < len(order):
        return "If it does, give each class its own column of scores.", []
    fix = Fix("Match the columns to the classes", {"labels": order})
    return f"If it does, {in_words(fix, 'list the classes in labels in their order')}.", [fix]


def _third_label(evaluation: Evaluation) -> Findings:
    """Beside two classes that the model tells apart, such as "pending" for a late label."""
    evidence, classes = evaluation.evidence, evaluation.evidence.classes
    if len(classes) != 3:
        return
    counts = evidence.slice.counts.rows_by_outcome[0, :3]
    code = int(counts.predicted.argmin())
    label, rows, others = classes.labels[code], counts.support[code], np.arange(3) != code
    if counts.predicted[code] or rows < max(FEWEST_ROWS, LEAST_SHARE * counts.support.sum()):
        return
    if code == classes.positive or label in evaluation.prepared.dataset.vouched(evaluation.options):
        return
    has_own_score = evidence.model.prediction.score_columns > 1
    if has_own_score or (counts.tp <= LEAST_RECALL * counts.support)[others].any():
        return
    what = f"is {show(label)} in {rows:,.0f} rows, but only the two other classes are predicted."
    odd = Suspicion(("y_true",), what, *as_no_label(label, evaluation.options))
    yield from _raised(evaluation, "padding_label", odd, is_sure=classes.positive is not None)


def _unpaired_rows(evidence: Evidence, report: Report) -> Findings:
    mcc, rows = report.overall.mcc if report.overall else None, report.n or 0
    if rows < MANY_ROWS or mcc is None or mcc**2 * rows > AGREE_BY_CHANCE:
        return
    counts = evidence.slice.counts.rows_by_outcome[0]
    # With only a few rows outside the commonest class, a fair model may hit none by chance.
    rarer = rows - max(counts.support.max(), counts.predicted.max())
    unlike = np.abs(counts.support - counts.predicted).sum() / (2 * rows)
    if rarer < FEWEST_ROWS or unlike >= min(MIXES_DIFFER, rarer / rows):
        return
    if seem_independent(*_cells(evidence)):
        yield (
            "looks_unpaired",
            "The predictions have the same mix of classes as the truth, yet say nothing of it. "
            "Were the rows shuffled, sorted or reshaped, so that each stands beside another's "
            "prediction? If not, the model is guessing.",
        )


def _tags_per_token(evidence: Evidence) -> Findings:
    labels = [str(label) for label in evidence.classes.labels]
    if all(map(IOB_TAG.fullmatch, labels)) and any("-" in label for label in labels):
        message = (
            "These look like the tags of entities, and each token is scored by itself, which is "
            'far kinder than the usual score of whole spans. For that, set "entities": true in '
            "place of flatten."
        )
        options, rows = evidence.model.setting.options, evidence.model.rows
        changes: dict[str, object] = {"entities": True, "flatten": None}
        if options.listed:
            changes["labels"] = None
        if ignored := options.ignore_labels:
            padding = [label for label in ignored if not IOB_TAG.fullmatch(str(label))]
            changes["ignore_labels"] = padding or None
        fix = Fix("Score whole entities", changes)
        conflicts = [name for name in NOT_WITH_ENTITIES if name != "flatten"]
        fits = not (evidence.model.scored or rows.weights.sampled or options.first_set(conflicts))
        yield with_remedies("tags_per_token", message, [fix] if fits else [])


ANALYSIS = Analysis(findings=findings)

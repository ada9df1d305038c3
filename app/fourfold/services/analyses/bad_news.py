"""What the whole hides: a score that has lately got worse, or is far worse in a group."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from fourfold.errors import show
from fourfold.evidence.slice import Evidence
from fourfold.metrics.counts import Codes, Mask
from fourfold.metrics.excess import Shares, design_effect, far_higher, is_beyond_chance
from fourfold.metrics.tally import numbered
from fourfold.record import record
from fourfold.render.text import figure
from fourfold.render.words import in_sentence, in_words
from fourfold.report.reports import Report
from fourfold.report.sections import as_key
from fourfold.schemas.paths import PATHS, ScorePath
from fourfold.services.analyses.weak_spots import Trials
from fourfold.services.analysis import Analysis, Evaluation
from fourfold.services.findings import Findings
from fourfold.services.slices import Sliced

MOST_FINDINGS = 3
# With weights or clusters, each candidate takes a pass over the rows.
MOST_CHECKED = 5


@record
class Watched:
    """A score in each group of a slice, as the share of its rows that are errors, or flagged."""

    whole: Evidence
    sliced: Sliced
    path: ScorePath
    shares: Shares

    @property
    def is_share_flagged(self) -> bool:
        return self.path.score.name == "selection_rate"

    def shown(self, shares: Shares, at: int) -> str:
        rate = float(shares.rate[at])
        return figure(1 - rate if self.path.score.better == "higher" else rate)

    def strongest(
        self, higher: Shares, lower: Shares, members: Sequence[Codes], tries: int
    ) -> int | None:
        """Which set of groups has a rate in `higher` most surely far above that in `lower`."""
        for at in islice(far_higher(higher, lower, tries), MOST_CHECKED):
            if is_beyond_chance(higher, lower, at, tries, self._design_effect(members[at])):
                return at
        return None

    def _design_effect(self, groups: Codes) -> float:
        model, grouping = self.sliced.groups.model, self.sliced.grouping
        rows, y_pred = model.rows, model.prediction.y_pred
        if self.path.section == "traffic" and model.traffic:
            rows, y_pred = model.traffic.all_rows.rows, model.traffic.prediction.y_pred
            grouping = model.traffic.groupings[grouping]
        if rows.clusters is None and not rows.weights.sampled:
            return 1
        counted: Mask = (self.shares.rows > 0)[grouping.codes]
        if self.is_share_flagged:
            assert y_pred is not None
            marked = y_pred.codes == model.setting.classes.positive
        else:
            trials = Trials.of(self.whole)
            marked = trials.missed
            counted &= trials.score == trials.names.index(str(self.path))
        clusters = None if rows.clusters is None else numbered(rows.clusters[counted])[1]
        inside = np.isin(grouping.codes[counted], groups)
        return design_effect(inside, marked[counted], rows.weights[counted], clusters)


def _watched(whole: Evidence, sliced: Sliced, is_by_time: bool) -> Iterator[Watched]:
    counts, model = sliced.groups.counts, sliced.groups.model
    positive = model.setting.classes.positive
    known = counts.is_complete
    # Rows without a date are neither early nor late.
    is_dated = np.array([value is not None or not is_by_time for value in sliced.values])

    def watched(name: str, *parts: object, where: Mask = known) -> Watched:
        arrays = (np.where(where & is_dated, np.asarray(part, float), 0) for part in parts)
        return Watched(whole, sliced, PATHS[name], Shares(*arrays))

    if (background := model.setting.classes.background) is not None:
        spans = counts.table.counts.apply(lambda count: np.delete(count, background, -1).sum(-1))
        yield watched("micro.recall", spans.fn, spans.support, spans.support)
        return
    if positive is None:
        name = "overall.subset_accuracy" if model.rows.is_multilabel else "overall.accuracy"
        weight = sliced.grouping.sizes(model.rows.weights.values)
        wrong = weight * np.nan_to_num(1 - sliced.groups.values.of(PATHS[name]))
        yield watched(name, wrong, weight, counts.n)
        return
    own, rows = counts.table.counts[:, positive], counts.rows_by_outcome[:, positive]
    yield watched("binary.recall", own.fn, own.support, rows.support)
    yield watched("binary.fpr", own.fp, own.fp + own.tn, rows.fp + rows.tn)
    if is_by_time and "traffic.selection_rate" in sliced.paths:
        flagged, n = np.array([(each.flagged, each.n) for each in counts.traffic]).T
        yield watched("traffic.selection_rate", flagged, n, n, where=n > 0)
    elif is_by_time:
        yield watched("binary.selection_rate", own.predicted, own.total, rows.total)


def _change(watched: Watched, tries: int) -> str | None:
    """From some period to the last that has the score, against the periods before."""
    [periods] = watched.shares.rows.nonzero()
    shares = watched.shares[periods]
    later = shares.from_each_on()
    earlier = shares.outside(later)
    runs = [periods[start:] for start in range(len(periods))]
    at, verb = watched.strongest(later, earlier, runs, tries), "rose"
    if at is None and watched.is_share_flagged:
        at, verb = watched.strongest(earlier, later, runs, tries), "fell"
    if at is None:
        return None
    verb = "fell" if watched.path.score.better == "higher" else verb
    return (
        f"From {watched.sliced.values[periods[at]]} on, {_name(watched)} {verb} from "
        f"{watched.shown(earlier, at)} to {watched.shown(later, at)}."
    )


def _worst_group(watched: Watched, tries: int) -> str | None:
    own, sliced = watched.shares, watched.sliced
    others = own.outside(own)
    at = watched.strongest(own, others, list(np.arange(len(own.rows))[:, None]), tries)
    if at is None:
        return None
    value = "missing" if sliced.values[at] is None else show(as_key(sliced.values[at]))
    return (
        f"Where {show(sliced.by)} is {value}, {_name(watched)} is {watched.shown(own, at)}, "
        f"against {watched.shown(others, at)} elsewhere."
    )


def _name(watched: Watched) -> str:
    words = in_sentence(in_words(watched.path, brief=True))
    return words if watched.path.score.better == "higher" else f"the {words}"


def findings(evaluation: Evaluation, report: Report) -> Findings:
    whole, buckets = evaluation.evidence, evaluation.options.buckets or {}
    if not (evaluation.slices and whole.model.predicts and whole.model.rows.knows_rows):
        return
    watched: dict[str, list[Watched]] = {"changed": [], "worse_in_group": []}
    for sliced in evaluation.slices:
        is_by_time = isinstance(buckets.get(sliced.by), str)
        watched["changed" if is_by_time else "worse_in_group"] += _watched(
            whole, sliced, is_by_time
        )
    tries = sum(int(np.count_nonzero(each.shares.rows)) for own in watched.values() for each in own)
    for code, describe in (("changed", _change), ("worse_in_group", _worst_group)):
        messages = filter(None, (describe(each, tries) for each in watched[code]))
        for message in islice(dict.fromkeys(messages), MOST_FINDINGS):
            yield code, message


ANALYSIS = Analysis(needs="nothing", findings=findings)

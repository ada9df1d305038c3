"""The doubt about labelled rows that were picked by what the model said of them."""

from collections.abc import Iterator
from itertools import product
from math import log
from typing import NamedTuple

import numpy as np

from fourfold.dataset.columns import Labels
from fourfold.dataset.dataset import STRATA, AllRows
from fourfold.dataset.doubts.case import Case, Suspicion
from fourfold.dataset.groups import crossings
from fourfold.errors import show
from fourfold.metrics.counts import Codes, Floats, Mask, divide
from fourfold.metrics.tails import log_hypergeometric_tail
from fourfold.metrics.tally import Weights, sum_by, tally

RATIO, SIGNIFICANCE = 1.5, 0.001
# So many of the kinds that are labelled most often, and least, are tried against each other.
CANDIDATES = 3
MOST_STRATA = 20
UNLABELLED, MISS, HIT = range(3)
# In standard deviations. It keeps a kind with a few rows from crowding out the others.
CAUTION = 1.5
IN_STRATA = (
    'Name the bands or queues that labels were drawn in as strata, with "missing_truth": '
    '"estimate". To cut scores into bands, name them as strata and add "buckets": {"strata": '
    "[0.1, 0.5, 0.9]}, with your own edges."
)
OTHER_STRATA = (
    "So labels were not drawn at random there. For bands of scores, give the edges "
    "that were used, in the scores' own units."
)
ALSO_BY_IT = (
    "So labels were drawn by that too. Name that column as strata. If the newest rows merely lack "
    "labels, leave them out with where."
)
ON_ALL_ROWS = (
    "Run every model on all rows, labelled or not. If labels were drawn by this model's "
    "predictions too, name those as strata."
)
WHICH_WAY = (
    "So the labelled rows are not like the others. If they were drawn at random within each "
    'predicted class, set "missing_truth": "estimate". If they are a separate test set, set it to '
    '"estimate_from_test_set". If the newest rows lack labels, add their date to slices.'
)


class Uneven(NamedTuple):
    """Two kinds of row, by code, and the share of each that is labelled."""

    often: int
    seldom: int
    rates: Floats

    def said(self, often: str, seldom: str) -> str:
        high, low = (f"{100 * self.rates[code]:.3g}%" for code in (self.often, self.seldom))
        return f"has a label for {high} of the rows {often}, but for {low} of those {seldom}."


def labels_not_random(case: Case) -> Iterator[Suspicion]:
    traffic, how = case.dataset.traffic, case.options.missing_truth
    # Sample weights are the caller's own correction.
    if traffic is None or case.dataset.weights.sampled or case.dataset.is_multilabel:
        return
    # Raters tie on the hard rows, which `agreement` still counts.
    if how == "estimate_from_test_set" or traffic.is_labelled.all() or case.dataset.raters:
        return
    champion = traffic.rows.predictions[0]
    if how == "drop" and champion.y_pred is not None:
        for y_pred in (each.y_pred for each in traffic.rows.predictions):
            yield from _by_class(case, traffic, y_pred) if y_pred is not None else ()
    else:
        scores = champion.y_confidence if champion.y_score is None else champion.y_score
        if scores is not None and scores.ndim == 1:
            yield from _by_score(traffic, champion.y_pred, scores, may_be_late=how == "drop")
    if how == "estimate":
        yield from _within_strata(traffic, case.dataset.y_true)


def _by_class(case: Case, traffic: AllRows, y_pred: Labels) -> Iterator[Suspicion]:
    if found := _unexplained(traffic, y_pred.codes, len(y_pred.values), may_be_late=True):
        names = (y_pred.values[found.often], y_pred.values[found.seldom])
        words = ("with no answer" if n is None else f"predicted as {show(n)}" for n in names)
        yield Suspicion(("y_true",), found.said(*words), WHICH_WAY, case.dataset.ways_to_estimate)


def _by_score(
    traffic: AllRows, y_pred: Labels | None, scores: Floats, may_be_late: bool
) -> Iterator[Suspicion]:
    """Within a stratum, the rows above the labelled ones' median against the rest."""
    given = traffic.rows.columns.get(STRATA)
    named = {" among those predicted as": y_pred, " in the stratum": given}
    columns = {words: each for words, each in named.items() if isinstance(each, Labels)}
    stratum: Codes = np.zeros(len(scores), np.uint8)
    if len(columns) > 1:
        stratum = crossings(list(columns.values()))[1]
    elif columns:
        [stratum] = (column.codes for column in columns.values())
    [labelled] = traffic.is_labelled.nonzero()
    of_labelled = stratum[labelled]
    weights = traffic.rows.weights
    # The most labelled strata show it best, and the largest would bias an estimate most.
    sizes = [sum_by(of_labelled, 0, weights[labelled].values)]
    if given is not None:
        sizes.append(sum_by(stratum, 0, weights.values))
    candidates = (code for each in sizes for code in np.argsort(-each)[:CANDIDATES].tolist())
    for code in dict.fromkeys(candidates):
        if not len(rows := labelled[of_labelled == code]):
            continue
        # At a score that many rows share, the cut must leave rows on both sides.
        median = np.quantile(scores[rows], 0.5, method="inverted_cdf", weights=weights[rows].values)
        is_high = scores > median if median < scores[rows].max() else scores >= median
        # 0 outside the stratum, 1 for its lower scores and 2 for its higher ones.
        kinds = (stratum == code) * (1 + is_high.view(np.uint8))
        if found := _unexplained(traffic, kinds, 3, may_be_late, skipped=1):
            sides = ["", "with lower scores", "with higher scores"]
            among = "".join(
                f"{words} {show(column.values[column.codes[rows[0]]])}"
                for words, column in columns.items()
            )
            what = found.said(sides[found.often] + among, sides[found.seldom])
            yield Suspicion(("y_true",), what, IN_STRATA if given is None else OTHER_STRATA)
            return


def _within_strata(traffic: AllRows, y_true: Labels) -> Iterator[Suspicion]:
    """A slice's groups, or a challenger's classes, that are labelled unevenly in some stratum."""
    rows = traffic.rows
    champion, *challengers = rows.predictions
    slices = {f"whose {show(by)} is": column for by, column in rows.slices.items()}
    models = {f"that {show(p.name)} predicts as": p.y_pred for p in challengers if p.y_pred}
    if not (others := slices | models):
        return
    strata = [c for c in (champion.y_pred, rows.columns.get(STRATA)) if isinstance(c, Labels)]
    predicted = champion.y_pred.codes[traffic.is_labelled] if champion.y_pred else 0
    outcome = np.full(len(rows), UNLABELLED, np.uint8)
    outcome[traffic.is_labelled] = np.where(y_true.codes == predicted, HIT, MISS)
    for words, column in others.items():
        columns = [*(each.codes for each in (*strata, column)), outcome]
        sizes = [*(len(each.values) for each in (*strata, column)), 3]
        (*codes, kind, fate), totals = tally(columns, sizes, rows.weights)
        stratum = np.unique(np.ravel_multi_index(codes, sizes[:-2]), return_inverse=True)[1]
        labelled = sum_by(stratum, 0, totals.weight * (fate != UNLABELLED))
        largest = np.argsort(-labelled)[:MOST_STRATA]
        test, remedy = (
            (_biased, ALSO_BY_IT) if words in slices else (_unevenly_labelled, ON_ALL_ROWS)
        )
        for own in (stratum == code for code in largest):
            table = np.zeros((3, len(column.values)))
            table[fate[own], kind[own]] = totals.weight[own]
            if found := test(table, len(largest) * len(others)):
                often, seldom = (show(column.values[code]) for code in (found.often, found.seldom))
                what = found.said(f"in one stratum {words} {often}", f"{words} {seldom}")
                yield Suspicion(("y_true",), what, remedy)
                break


def _unevenly_labelled(table: Floats, tests: int) -> Uneven | None:
    """From the rows by outcome and kind."""
    return _uneven(table[HIT] + table[MISS], table.sum(axis=0), tests)


def _biased(table: Floats, tests: int) -> Uneven | None:
    """Groups that are labelled unevenly do no harm if they fare alike."""
    labelled = table[HIT] + table[MISS]
    found = _uneven(labelled, table.sum(axis=0) * (labelled > 0), tests)
    if found is None:
        return None
    pair = [found.often, found.seldom]
    both = table[HIT, pair].sum(), labelled[pair].sum()
    tail = min(log_hypergeometric_tail(table[HIT, kind], labelled[kind], *both) for kind in pair)
    return found if tail < log(SIGNIFICANCE) else None


def _unexplained(
    traffic: AllRows, kinds: Codes, size: int, may_be_late: bool, skipped: int = 0
) -> Uneven | None:
    """None if the kinds are labelled alike, in all or within the groups of some slice."""
    weights, is_labelled = traffic.rows.weights, traffic.is_labelled
    rows = sum_by(kinds, size, weights.values)
    labelled = sum_by(kinds[is_labelled], size, weights[is_labelled].values)
    rows[:skipped] = labelled[:skipped] = 0
    found = _uneven(labelled, rows)
    if found is None or not may_be_late:
        return found
    for grouping in traffic.rows.slices.values():
        if traffic.comes_with_labels(grouping):
            continue
        if _explains(grouping, kinds, is_labelled, weights, found, skipped):
            return None
    return found


def _explains(
    grouping: Labels, kinds: Codes, is_labelled: Mask, weights: Weights, found: Uneven, skipped: int
) -> bool:
    groups, size = len(grouping.values), len(found.rates)
    columns = grouping.codes, kinds, is_labelled.view(np.uint8)
    (group, kind, has_label), totals = tally(columns, (groups, size, 2), weights)
    rows = totals.weight * (kind >= skipped)
    labelled = rows * has_label

    def is_kept_apart(one: int, other: int) -> bool:
        has_other = sum_by(group, groups, rows * (kind == other)) > 0
        own = rows * (kind == one)
        return bool(own @ has_other[group] < own.sum() / 4)

    # Groups that restate the two kinds, such as bands of scores, cannot show them to be alike.
    if is_kept_apart(found.often, found.seldom) and is_kept_apart(found.seldom, found.often):
        return False
    # Indirect standardisation: each row counts by how often its group is labelled.
    rates = np.nan_to_num(divide(sum_by(group, groups, labelled), sum_by(group, groups, rows)))
    observed = sum_by(kind, size, labelled)
    exposed = sum_by(kind, size, rows * rates[group]) * rows.sum() / labelled.sum()
    return _uneven(observed, np.maximum(exposed, observed)) is None


def _uneven(labelled: Floats, rows: Floats, tests: int = 1) -> Uneven | None:
    [held] = rows.nonzero()
    rates = divide(labelled, rows)
    # A count's square root has a standard deviation of about ½.
    at_least = np.maximum(np.sqrt(labelled[held]) - CAUTION / 2, 0) ** 2 / rows[held]
    at_most = (np.sqrt(labelled[held] + 1) + CAUTION / 2) ** 2 / rows[held]
    oftenest, rarest = (held[np.argsort(order)[:CANDIDATES]] for order in (-at_least, at_most))
    # Among many classes, some two would differ by chance.
    pairs = tests * max(len(held) * (len(held) - 1), 1)
    for often, seldom in product(oftenest.tolist(), rarest.tolist()):
        if often == seldom or not rates[often] >= RATIO * rates[seldom]:
            continue
        both = labelled[often] + labelled[seldom], rows[often] + rows[seldom]
        if log_hypergeometric_tail(labelled[often], rows[often], *both) < log(SIGNIFICANCE / pairs):
            return Uneven(often, seldom, rates)
    return None

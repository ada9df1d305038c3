"""The padded jackknife for statistics of a whole matrix, and for differences between two models."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fourfold.metrics.counts import Codes, Counts, Floats, Mask
from fourfold.metrics.intervals.moves import NONE, Moves, MoveTable, plan_moves, with_rows
from fourfold.metrics.intervals.padded import SIDES, Padded, jackknife
from fourfold.metrics.lazy import lazy
from fourfold.metrics.pooled import Pooled
from fourfold.metrics.tally import Totals

FULL_SEARCH_CLASSES = 30
MOST_SENSITIVE = 8
# Beyond this many rows, removing one changes a score by little more than rounding does.
LARGE_CELL = 100_000
# Steps × classes that are evaluated exactly. Further steps are scaled from the nearest below.
MOST_SHIFTS = 20_000
CHUNK = 2**13

Trial = Callable[[Codes, Codes], Floats]
"""From cells (actual, predicted) to values shaped (statistics of all sets, cells)."""


@dataclass(frozen=True, slots=True)
class Statistic:
    """Statistics of one model, with their values and what they count as when undefined."""

    counts: Counts
    """Shaped (sets of rows, classes)."""
    pooled: Pooled
    estimate: Floats
    """Shaped (sets of rows, statistics)."""
    worst: Floats
    excluded: Mask
    """For each, the classes (with `NONE` last) that an added row may not truly belong to."""


@dataclass(frozen=True, slots=True)
class Removals:
    """How to remove one row from each of some cells. Moves are listed for each model."""

    rows: Floats
    """Shaped (sets of rows, 1, cells)."""
    scale: Floats
    """From the change that a step makes to the change that one row makes."""
    lighter: list[Moves]
    large: Codes
    """The cells that take a central difference, and so a `heavier` move too."""
    heavier: list[Moves]


@dataclass(frozen=True)
class Sample:
    """The occupied cells of one model's matrix, or of (truth, champion, challenger).

    Several sets of rows may share a sample, if they differ only in how many rows each cell holds.
    """

    actual: Codes
    predictions: Sequence[Codes]
    cells: Totals
    rows: Floats
    """The effective rows, shaped (sets of rows, cells)."""
    classes: Codes
    """The classes that have weight, in sorted label order, which breaks ties."""
    heaviest: Floats
    """As `heaviest_by_class` gives it, for the truth and each model, with `NONE` last."""
    sampled: bool

    def pad(self, statistic: Statistic, low: Floats, high: Floats) -> Padded:
        after_adding = self._after_adding(statistic)

        def trial(actual: Codes, predicted: Codes) -> Floats:
            return after_adding(actual, predicted, self._added_weight(actual, predicted))

        actual, predicted = self._candidates(trial)
        sets = len(self.rows)
        extremes = _extremes(trial(actual, predicted)).reshape(2, sets, -1)
        # Statistics of one set that choose the same row share a padded copy of its counts.
        keys = extremes + len(actual) * np.arange(sets)[:, None]
        copies, choice = np.unique(keys, return_inverse=True)
        owner, added = np.divmod(copies, len(actual))
        models = [(1, statistic, predicted[added])]
        moments = self._moments(models, owner, actual[added], choice.reshape(extremes.shape))
        return Padded(statistic.estimate.ravel(), *moments, np.tile(low, sets), np.tile(high, sets))

    def pad_difference(self, champion: Statistic, challenger: Statistic, reach: float) -> Padded:
        """Challenger minus champion. The added row is one that only one of them gets right."""
        old, new = self._after_adding(champion), self._after_adding(challenger)

        def gain(actual: Codes, by_old: Codes, by_new: Codes) -> Floats:
            weight = self._added_weight(actual, by_old, by_new)
            return new(actual, by_new, weight) - old(actual, by_old, weight)

        # Either model's mistake may give either end, since it raises a score such as FPR.
        right, wrong = self._mistakes(lambda right, wrong: gain(right, right, wrong))
        cells = np.array([right, right, wrong])
        right, wrong = self._mistakes(lambda right, wrong: gain(right, wrong, right))
        cells = np.hstack([cells, [right, wrong, right]])
        if self.sampled:
            # A heavy row that both get wrong shrinks what either has gained on the light ones.
            cells = np.hstack([cells, [right, wrong, wrong]])
        actual, by_old, by_new = cells[:, _extremes(gain(*cells))[:, 0]]
        models = [(-1, champion, by_old), (1, challenger, by_new)]
        moments = self._moments(models, np.zeros(2, int), actual, np.array([[[0]], [[1]]]))
        estimate = (challenger.estimate - champion.estimate).ravel()
        return Padded(estimate, *moments, np.array(-reach), np.array(reach))

    def _mistakes(self, trial: Trial) -> tuple[Codes, Codes]:
        """The cells off the diagonal in which to try the added row."""
        actual, predicted = self._candidates(trial)
        return actual[actual != predicted], predicted[actual != predicted]

    def _added_weight(self, *cell: Codes) -> Floats:
        by_column = [own[codes] for own, codes in zip(self.heaviest, cell, strict=True)]
        return np.asarray(np.max(by_column, axis=0))

    def including(self, code: int | None) -> "Sample":
        """A class that no row has may still be predicted next, which its own scores must allow."""
        if code is None or code in self.classes:
            return self
        return replace(self, classes=np.append(self.classes, code))

    @property
    def size(self) -> int:
        return int(self.heaviest.shape[1]) - 1

    def _move_table(self, statistic: Statistic, base: Counts, steps: Floats) -> MoveTable:
        return MoveTable.of(statistic.pooled, statistic.worst, base, steps, self.sampled)

    def _after_adding(self, statistic: Statistic) -> Callable[[Codes, Codes, Floats], Floats]:
        """From rows to try, by their cell and weight, to the statistics with each."""
        steps, _ = _grid(self.heaviest[self.heaviest > 0], self.size)
        table = self._move_table(statistic, statistic.counts, steps)

        def after(actual: Codes, predicted: Codes, weight: Floats) -> Floats:
            step = np.searchsorted(steps, weight, side="right") - 1
            moves = plan_moves(actual, predicted, step, len(steps), self.size)
            values = np.where(statistic.excluded[:, actual], np.nan, table.after(moves))
            return values.reshape(-1, len(actual))

        return after

    def _candidates(self, trial: Trial) -> tuple[Codes, Codes]:
        """The cells in which to try the added row."""
        classes = self.classes if len(self.classes) > 1 else np.append(self.classes, NONE)
        if len(classes) <= FULL_SEARCH_CLASSES:
            return _every_pair(classes, classes)

        def most_sensitive(values: Floats) -> Codes:
            """The classes that give any statistic its lowest or its highest values."""
            order = np.argsort(_nan_as_mean(values), kind="stable")
            both_ends = np.arange(-MOST_SENSITIVE, MOST_SENSITIVE)
            return classes[np.unique(order[:, both_ends])]

        # There are too many cells to try. Try each class as a miss alone and as a false alarm
        # alone, then cross those that matter most, and add the diagonal.
        outside = np.full(len(classes), NONE)
        rows = most_sensitive(trial(classes, outside))
        columns = most_sensitive(trial(outside, classes))
        actual, predicted = _every_pair(rows, columns)
        return np.append(classes, actual), np.append(classes, predicted)

    @lazy
    def _removals(self) -> tuple[Floats, list[Removals]]:
        """The steps (down, then up, then none), and the moves that use them."""
        rows, weight = self.cells.effective, self.cells.weight
        # A large cell's change is a central difference, scaled down to one row.
        large = rows > LARGE_CELL
        sizes, step = _grid(weight / np.minimum(rows, LARGE_CELL), self.size)
        steps = np.concatenate([-sizes, sizes if large.any() else [], [0]])
        scale = weight / rows / sizes[step] / np.where(large, 2, 1)

        def moves(cells: Codes, step: Codes) -> list[Moves]:
            actual = self.actual[cells]
            return [
                plan_moves(actual, p[cells], step, len(steps), self.size) for p in self.predictions
            ]

        chunks = []
        for start in range(0, len(rows), CHUNK):
            cells = np.arange(start, min(start + CHUNK, len(rows)))
            big = cells[large[cells]]
            heavier = moves(big, step[big] + len(sizes)) if len(big) else []
            lighter = moves(cells, step[cells])
            of_sets = self.rows[:, None, cells]
            chunks.append(Removals(of_sets, scale[cells], lighter, big - start, heavier))
        return steps, chunks

    def _moments(
        self,
        models: Sequence[tuple[int, Statistic, Codes]],
        owner: Codes,
        actual: Codes,
        choice: Codes,
    ) -> tuple[Floats, Floats, Floats]:
        """Centre, variance and bias. `choice` picks an added row for each side, set and statistic.

        `owner` is the set that each row is added to.
        Each model comes as its sign in the result, its statistics, and its added rows' predictions.
        """
        steps, chunks = self._removals
        weight = self._added_weight(actual, *(predicted for _, _, predicted in models))
        tables = [
            self._move_table(s, with_rows(s.counts[owner], actual, predicted, weight), steps)
            for _, s, predicted in models
        ]
        own = choice, np.arange(choice.shape[-1])

        def after(moves: Sequence[Moves]) -> Floats:
            values = [table.after(move)[own] for table, move in zip(tables, moves, strict=True)]
            if len(values) == 1:
                return values[0]
            champion, challenger = values
            return challenger - champion

        unmoved = np.array([(len(steps) - 1) * self.size])
        centre = after([(unmoved, unmoved)] * len(models))
        # Removing the added row gives back the sample itself.
        sample = sum(
            sign * np.where(np.isnan(s.estimate), s.worst, s.estimate) for sign, s, _ in models
        )
        total = sample - centre[..., 0]
        squares = total**2
        for chunk in chunks:
            change = after(chunk.lighter) - centre
            if chunk.heavier:
                change[..., chunk.large] -= after(chunk.heavier) - centre
            change *= chunk.scale
            total = total + np.vecdot(change, chunk.rows)
            squares = squares + np.vecdot(change**2, chunk.rows)
        variance, bias = jackknife(self.rows.sum(-1, keepdims=True) + 1, total, squares)
        return centre.reshape(2, -1), variance.reshape(2, -1), bias.reshape(2, -1)


def _every_pair(rows: Codes, columns: Codes) -> tuple[Codes, Codes]:
    row, column = np.divmod(np.arange(len(rows) * len(columns)), len(columns))
    return rows[row], columns[column]


def _nan_as_mean(values: Floats) -> Floats:
    return np.where(np.isnan(values), np.nanmean(values, -1, keepdims=True), values)


def _extremes(values: Floats) -> Codes:
    """For each statistic, the first candidate with the lowest value, and with the highest."""
    signed = np.fmax(SIDES[:, None] * values, -np.inf)
    return np.asarray((signed >= signed.max(axis=-1, keepdims=True) - 1e-15).argmax(axis=-1))


def _grid(steps: Floats, classes: int) -> tuple[Floats, Codes]:
    """The distinct steps, thinned if there are too many, and the nearest at or below each step."""
    distinct, most = np.unique(steps), max(MOST_SHIFTS // classes, 8)
    if len(distinct) > most:
        distinct = distinct[np.linspace(0, len(distinct) - 1, most).astype(int)]
    return distinct, np.searchsorted(distinct, steps, side="right") - 1

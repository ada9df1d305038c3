"""What a doubt looks at, and what it says."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import field
from typing import NamedTuple

from fourfold.dataset.classes import Classes
from fourfold.dataset.columns import Labels
from fourfold.dataset.dataset import Dataset, Prediction
from fourfold.errors import Fix, Path
from fourfold.labels import Label
from fourfold.metrics.counts import Mask
from fourfold.record import lazy, record
from fourfold.schemas.options import Options

# In fewer rows, much happens by chance.
ENOUGH_ROWS = 10


class Suspicion(NamedTuple):
    """What looks wrong, where, and what to do about it."""

    path: Path
    what: str
    """A sentence whose subject is the field, which the error puts before it."""
    remedy: str
    fixes: Sequence[Fix] = ()


@record
class Case:
    dataset: Dataset
    options: Options
    classes: Classes | None = None
    untyped: Mapping[Path, Labels] = field(default_factory=dict)
    """The labels and slices, as a text file spells them."""
    unmatched: Dataset | None = None
    """Beside `classes`: the same rows with their score columns as they were sent."""

    @lazy
    def vouched(self) -> set[Label]:
        return self.dataset.vouched(self.options)

    @lazy
    def rows(self) -> int:
        return self.dataset.weights.rows(len(self.dataset))

    def rows_where(self, chosen: Mask) -> int:
        return self.dataset.weights.rows_where(chosen)

    @lazy
    def texts(self) -> dict[str, Path]:
        """Each label that is text, with a field that holds it."""
        return {
            label: path
            for path, column in self.dataset.label_columns().items()
            for label in column.values
            if isinstance(label, str)
        }

    @lazy
    def predicted_labels(self) -> set[Label | None]:
        return set(self.dataset.predicted_labels())

    def predicted(self) -> Iterator[tuple[Prediction, Labels]]:
        """Each model that gives one label per row, with those labels."""
        if not self.dataset.is_multilabel:
            yield from ((p, p.y_pred) for p in self.dataset.predictions if p.y_pred is not None)

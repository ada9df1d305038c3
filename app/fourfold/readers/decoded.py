"""A request's columns once they are decoded, and what they can be decoded from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from fourfold.dataset.columns import Column, Labels, Numbers, RowIds
from fourfold.dataset.dataset import Prediction
from fourfold.dataset.origin import Origin
from fourfold.errors import Path
from fourfold.metrics.counts import Floats
from fourfold.report.sections import Source
from fourfold.schemas.requests import Given, RowsRequest


@dataclass
class Decoded:
    """A request's columns, by the field that each stands in."""

    columns: dict[Path, Column] = field(default_factory=dict)
    origin: Origin = field(default_factory=Origin)
    models: list[Prediction] | None = None
    """The models that the tables were found to hold, as yet without their columns."""
    source: Source | None = None
    ids: RowIds | None = None

    def named(self, field: str) -> dict[str, Column]:
        return {str(path[1]): column for path, column in self.columns.items() if path[0] == field}

    def labels(self, *path: int | str) -> Labels | None:
        return column if isinstance(column := self.columns.get(path), Labels) else None

    def numbers(self, *path: int | str) -> Floats | None:
        return column.values if isinstance(column := self.columns.get(path), Numbers) else None


class ColumnSource(Protocol):
    """Where the columns are that a request names."""

    def request(
        self, schema: type[RowsRequest], fields: Mapping[str, Any]
    ) -> tuple[type[RowsRequest], dict[str, Any]]:
        """The request to validate, with whatever the table implies."""
        return schema, dict(fields)

    def read(self, named: list[Given], request: RowsRequest) -> Decoded: ...

"""A report's numbers in flat forms, for experiment trackers and data frames."""

import re
from collections.abc import Iterator, Sequence
from hashlib import blake2b
from typing import Any

from fourfold.errors import InputError
from fourfold.metrics.registry import SECTIONS
from fourfold.render import text
from fourfold.report.reports import Report
from fourfold.report.scores import OVERLAP_NAMES
from fourfold.report.section import Section
from fourfold.report.sections import Group

Row = dict[str, Any]
# A key has up to three names and a score, and MLflow takes 250 characters.
LONGEST_NAME = 55


def numbers_of(part: Report | Group) -> dict[str, Any]:
    """The scores that are of no one class but the positive one."""
    found: dict[str, float | None] = {"n": part.n}
    for name, scores in SECTIONS.items():
        if isinstance(section := getattr(part, name, None), Section):
            held, keys = vars(section), [*(s.name for s in scores), *OVERLAP_NAMES.values()]
            found |= {f"{name}.{key}": held[key] for key in keys if key in held}
    for top in (part.ranking and part.ranking.top_k) or ():
        found[f"ranking.top_{top.k}"] = top.accuracy
    return found


def _prefix(name: object) -> str:
    """In the characters and length that MLflow allows. A name that must change gains its hash."""
    written = text.name(name).text
    key = re.sub(r"^\.|[^\w. -]", "_", written)[:LONGEST_NAME]
    if key != written:
        key += "-" + blake2b(ascii(name).encode(), digest_size=4).hexdigest()
    return f"{key}."


def metrics(reports: Sequence[Report], intervals: bool, groups: bool) -> dict[str, float]:
    if intervals and reports[0].confidence_level is None:
        raise InputError(
            "conflicting_options", "needs a report with confidence_level.", "intervals"
        )
    flat: dict[str, float] = {}
    models = [_prefix(report.name) for report in reports] if len(reports) > 1 else [""]
    for report, model in zip(reports, models, strict=True):
        numbers = _with_ends(report) if intervals else numbers_of(report)
        if report.threshold and not isinstance(report.threshold.value, list):
            numbers["threshold"] = report.threshold.value
        for prefix, group in _groups_of(report) if groups else ():
            own = _with_ends(group) if intervals else numbers_of(group)
            numbers |= {prefix + name: value for name, value in own.items()}
        flat |= {model + name: value for name, value in numbers.items() if value is not None}
    return flat


def _groups_of(report: Report) -> Iterator[tuple[str, Group]]:
    """Each group, after the start of its keys."""
    for sliced in report.slices or ():
        for group in sliced.groups:
            yield f"slices.{_prefix(sliced.by)}{_prefix(group.value)}", group


def _with_ends(part: Report | Group) -> Row:
    """Its numbers, and the ends of their intervals."""
    ends: Row = {}
    for section, intervals in vars(part.intervals).items() if part.intervals else ():
        if isinstance(intervals, Section):
            ends |= all_ends(f"{section}.", intervals)
    numbers = numbers_of(part)
    # Intervals also stand under a score's aliases, which the numbers leave out.
    return numbers | {key: end for key, end in ends.items() if key.rpartition("_")[0] in numbers}


def arrow_table(rows: Sequence[Row]) -> Any:
    import pyarrow as pa

    names = dict.fromkeys(name for row in rows for name in row)
    return pa.table({name: _array([row.get(name) for row in rows]) for name in names})


def _array(values: list[Any]) -> Any:
    import pyarrow as pa

    if all(value is None for value in values):
        return pa.nulls(len(values), pa.float64())
    kinds = {type(value) for value in values if value is not None}
    too_large = int in kinds and any(type(v) is int and abs(v) >= 2**63 for v in values)
    if too_large or (len(kinds) > 1 and kinds != {int, float}):
        # The groups of several slices share one column.
        values = [None if value is None else str(value) for value in values]
    return pa.array(values)


def flat_value(value: object) -> object:
    return text.name(value).text if isinstance(value, list) else value


def ends_of(name: str, interval: Any) -> Row:
    return dict(zip((f"{name}_low", f"{name}_high"), interval or (None, None), strict=True))


def all_ends(prefix: str, intervals: Section) -> Row:
    ends: Row = {}
    for score, interval in vars(intervals).items():
        if score == "top_k":
            for top in interval:
                ends |= ends_of(f"{prefix}top_{top.k}", top.accuracy)
        elif score != "label":
            ends |= ends_of(prefix + score, interval)
    return ends


def model_of(report: Report) -> Row:
    return {} if report.name is None else {"model": report.name}

"""A report's numbers in flat forms, for experiment trackers and data frames."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from fourfold.errors import InputError, show, show_some
from fourfold.metrics.registry import SECTIONS
from fourfold.render import text
from fourfold.render.diagnosis import conditions
from fourfold.report.reports import ComparisonReport, Reply, Report
from fourfold.report.section import Section
from fourfold.report.sections import Comparison, Group, SliceReport, as_key

Row = dict[str, Any]


def numbers_of(part: Report | Group) -> dict[str, Any]:
    """The scores that are of no one class but the positive one."""
    found: dict[str, float | None] = {"n": part.n}
    for name, scores in SECTIONS.items():
        if isinstance(section := getattr(part, name, None), Section):
            held = vars(section)
            found |= {f"{name}.{s.name}": held[s.name] for s in scores if s.name in held}
    for top in (part.ranking and part.ranking.top_k) or ():
        found[f"ranking.top_{top.k}"] = top.accuracy
    return found


def _prefixes(reports: Sequence[Report]) -> list[str]:
    """Each model's name, in the characters that MLflow allows."""
    if len(reports) == 1:
        return [""]
    names = [re.sub(r"[^\w. -]", "_", str(report.name)) for report in reports]
    if len(set(names)) < len(names):
        names = [f"{index}_{name}" for index, name in enumerate(names)]
    return [f"{name}." for name in names]


def metrics(reports: Sequence[Report]) -> dict[str, float]:
    flat: dict[str, float] = {}
    for report, prefix in zip(reports, _prefixes(reports), strict=True):
        numbers = numbers_of(report)
        if report.threshold and not isinstance(report.threshold.value, list):
            numbers["threshold"] = report.threshold.value
        flat |= {prefix + name: value for name, value in numbers.items() if value is not None}
    return flat


def table_of(reply: Reply, name: str) -> Any:
    import pyarrow as pa

    if name not in TABLES:
        complaint = f"is {show(name)}, but the tables are {show_some(TABLES, len(TABLES))}."
        raise InputError("invalid_value", complaint, "name")
    rows = list(TABLES[name](reply))
    if not rows:
        raise InputError("invalid_value", f"This report has no {name}.", "name")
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


def _flat(value: object) -> object:
    return text.name(value).text if isinstance(value, list) else value


def _ends(name: str, interval: Any) -> Row:
    return dict(zip((f"{name}_low", f"{name}_high"), interval or (None, None), strict=True))


def _all_ends(prefix: str, intervals: Section | None) -> Row:
    ends: Row = {}
    for score, interval in vars(intervals).items() if intervals else ():
        if score == "top_k":
            for top in interval:
                ends |= _ends(f"{prefix}top_{top.k}", top.accuracy)
        elif score != "label":
            ends |= _ends(prefix + score, interval)
    return ends


def _model(report: Report) -> Row:
    return {} if report.name is None else {"model": report.name}


def _comparisons(reply: Reply) -> list[Comparison]:
    return reply.comparisons if isinstance(reply, ComparisonReport) else []


def _class_rows(reply: Reply) -> Iterator[Row]:
    for report in reply.models():
        rows: dict[object, Row] = {}
        for entry in (
            *(report.per_class or ()),
            *((report.ranking and report.ranking.per_class) or ()),
        ):
            rows.setdefault(vars(entry)["label"], _model(report)).update(vars(entry))
        for intervals in (report.intervals and report.intervals.per_class) or ():
            rows[intervals.label] |= _all_ends("", intervals)
        yield from rows.values()


def _group_rows(reply: Reply) -> Iterator[Row]:
    verdicts = {
        (comparison.model, sliced.by, as_key(group.value)): {"difference": group.difference}
        | _ends("difference", group.interval)
        | {"verdict": group.verdict}
        for comparison in _comparisons(reply)
        for sliced in comparison.slices or ()
        for group in sliced.groups
    }
    for report in reply.models():
        for sliced in report.slices or ():
            for group in sliced.groups:
                verdict = verdicts.get((str(report.name), sliced.by, as_key(group.value)), {})
                yield _model(report) | _group_row(sliced, group) | verdict


def _group_row(sliced: SliceReport, group: Group) -> Row:
    row = {"by": sliced.by, "value": _flat(group.value)} | numbers_of(group)
    for section, intervals in vars(group.intervals).items() if group.intervals else ():
        row |= _all_ends(f"{section}.", intervals)
    if group.row_counts:
        row |= {f"row_counts.{name}": count for name, count in vars(group.row_counts).items()}
    if sliced.reference is not None:
        row["reference"] = _flat(sliced.reference)
    for each in group.against_reference or ():
        gap, ratio = f"{each.score}_gap", f"{each.score}_ratio"
        row |= {gap: each.difference, ratio: each.ratio}
        if group.intervals:
            row |= _ends(gap, each.interval) | _ends(ratio, each.ratio_interval)
    return row


def _check_rows(reply: Reply) -> Iterator[Row]:
    for check in reply.gate.checks if reply.gate else ():
        row = {name: _flat(value) for name, value in vars(check).items() if name != "interval"}
        yield row | _ends("value", check.interval)


def _difference_rows(reply: Reply) -> Iterator[Row]:
    for comparison in _comparisons(reply):
        for each in comparison.differences:
            row = {"model": comparison.model, "score": each.score, "difference": each.difference}
            yield row | _ends("difference", each.interval) | {"p_value": each.p_value}


def _spot_rows(reply: Reply) -> Iterator[Row]:
    lists = [(_model(report), report.weak_spots) for report in reply.models()]
    lists += [({"model": c.model, "against": c.against}, c.weak_spots) for c in _comparisons(reply)]
    for whose, spots in lists:
        yield from (whose | vars(spot) | {"where": conditions(spot)} for spot in spots or ())


def _mistake_rows(reply: Reply) -> Iterator[Row]:
    for report in reply.models():
        yield from (_model(report) | vars(each) for each in report.mistakes or ())


def _regression_rows(reply: Reply) -> Iterator[Row]:
    for comparison in _comparisons(reply):
        yield from ({"model": comparison.model} | vars(e) for e in comparison.regressions or ())


TABLES = {
    "per_class": _class_rows,
    "slices": _group_rows,
    "checks": _check_rows,
    "differences": _difference_rows,
    "weak_spots": _spot_rows,
    "mistakes": _mistake_rows,
    "regressions": _regression_rows,
}

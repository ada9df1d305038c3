"""A reply as a document, a picture or a flat table."""

from collections.abc import Callable, Iterable
from typing import Any, get_args

from fourfold.documents.gates import check_rows
from fourfold.documents.outline import all_charts, comment, page, title_of
from fourfold.documents.printed import printed
from fourfold.documents.versus import difference_rows
from fourfold.errors import InputError, show, show_some
from fourfold.render.fitting import fitted
from fourfold.render.flat import Row, arrow_table
from fourfold.report.reports import Reply, TableName
from fourfold.services.analyses import ANALYSES
from fourfold.services.analyses.matrix_picture import heat_map


def document_of(reply: Reply, format: str, chart: str = "") -> str:
    if format == "text":
        return printed(reply)
    if format == "markdown":
        return fitted(comment(reply))
    if format == "svg":
        return _picture(reply, chart)
    # Jinja is loaded only for HTML and SVG, which the command writes only if asked.
    from fourfold.render.pages import page_of

    return page_of(
        "".join(part.text for part in title_of(reply)), page(reply), embedded=format == "notebook"
    )


def _picture(reply: Reply, key: str) -> str:
    from fourfold.render.pages import chart_svg, heat_maps_svg

    reports = reply.models()
    with_matrix = [report for report in reports if report.confusion_matrix]
    if with_matrix and key in ("", "matrix"):
        return heat_maps_svg([(report.name, heat_map(report)) for report in with_matrix])
    charts = {chart.key: chart for chart in all_charts(reply)}
    if key in charts:
        return chart_svg(charts[key])

    drawn = ["matrix", *charts] if with_matrix else list(charts)
    held = f"Its charts: {show_some(drawn, 12)}." if drawn else "It has no charts; use html."
    if not key:
        complaint = f"svg draws the confusion matrix unless chart names another. {held}"
        raise InputError("invalid_value", complaint, "format")
    complaint = " ".join([f"is {show(key)}, which this report lacks.", *_needs(key), held])
    raise InputError("invalid_value", complaint, "chart")


def _needs(key: str) -> list[str]:
    return [each.chart_needs[key] for each in ANALYSES if key in each.chart_needs]


def table_of(reply: Reply, name: str) -> Any:
    tables: dict[str, Callable[[Reply], Iterable[Row]]]
    tables = {"checks": check_rows, "differences": difference_rows}
    for analysis in ANALYSES:
        tables |= analysis.tables
    if name not in tables:
        names = show_some(get_args(TableName), len(tables))
        raise InputError("invalid_value", f"is {show(name)}, but the tables are {names}.", "name")
    rows = list(tables[name](reply))
    if not rows:
        raise InputError(
            "invalid_value", " ".join([f"This report has no {name}.", *_needs(name)]), "name"
        )
    return arrow_table(rows)

"""Whole documents, from the templates."""

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from fourfold.errors import InputError
from fourfold.render import charts, diagnosis, gates, groups, tables, text, versus
from fourfold.render.comment import comment
from fourfold.render.heatmap import heat_map
from fourfold.render.trends import trends
from fourfold.report.reports import Reply


def document_of(reply: Reply, format: str) -> str:
    if format == "markdown":
        return comment(reply)
    reports = reply.models()
    if format == "svg" and not any(report.confusion_matrix for report in reports):
        complaint = "svg draws the confusion matrix, and this report has none. Use html."
        raise InputError("invalid_value", complaint, "format")
    return ENVIRONMENT.get_template("matrix.svg" if format == "svg" else "report.html").render(
        reply=reply,
        reports=reports,
        comparisons=getattr(reply, "comparisons", []),
        embedded=format == "notebook",
    )


def upload_page(root: str, needs_key: bool) -> str:
    return ENVIRONMENT.get_template("upload.html").render(
        root=root, needs_key=needs_key, embedded=False
    )


ENVIRONMENT = Environment(
    loader=PackageLoader("fourfold.render"),
    autoescape=select_autoescape(["html", "svg"]),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
ENVIRONMENT.globals |= {
    "tables": tables,
    "text": text,
    "charts": charts,
    "heat_map": heat_map,
    "trends": trends,
    "diagnosis": diagnosis,
    "gates": gates,
    "groups": groups,
    "versus": versus,
    "summary": tables.summary,
}

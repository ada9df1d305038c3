"""Whole documents, from the templates."""

from collections.abc import Collection
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from fourfold.errors import InputError, show, show_some
from fourfold.render import charts, diagnosis, gates, groups, headline, tables, text, versus
from fourfold.render.comment import comment
from fourfold.render.heatmap import heat_map
from fourfold.render.plot import Chart
from fourfold.render.trends import trends
from fourfold.report.reports import Reply

SCRIPTS = ("tools", "examples", "tables", "request", "problems", "main")


def document_of(reply: Reply, format: str, chart: str = "") -> str:
    if format == "markdown":
        return comment(reply)
    reports = reply.models()
    if format == "svg":
        drawn: dict[str, Chart | None] = {each.key: each for each in charts.all_charts(reply)}
        if any(report.confusion_matrix for report in reports):
            drawn = {"matrix": None} | drawn
        if (chart or "matrix") not in drawn:
            raise _not_drawn(chart, drawn)
        if chosen := drawn.get(chart):
            return ENVIRONMENT.get_template("chart.svg").render(chart=chosen).strip()
    return ENVIRONMENT.get_template("matrix.svg" if format == "svg" else "report.html").render(
        reply=reply,
        reports=reports,
        comparisons=getattr(reply, "comparisons", []),
        embedded=format == "notebook",
    )


def _not_drawn(chart: str, drawn: Collection[str]) -> InputError:
    held = f"Its charts: {show_some(drawn, 12)}." if drawn else "It has no charts; use html."
    if not chart:
        complaint = f"svg draws the confusion matrix unless chart names another. {held}"
        return InputError("invalid_value", complaint, "format")
    needs = ' The curves need y_score and "curves": true.' * (chart in ("roc", "pr", "gain"))
    complaint = f"is {show(chart)}, which this report lacks.{needs} {held}"
    return InputError("invalid_value", complaint, "chart")


def upload_page(root: str, needs_key: bool) -> tuple[str, str]:
    """The page, and its script, which is the only one that it may run."""
    folder = files("fourfold.render") / "templates" / "upload"
    script = "".join((folder / f"{part}.js").read_text("utf-8") for part in SCRIPTS)
    template = ENVIRONMENT.get_template("upload/page.html")
    return template.render(root=root, needs_key=needs_key, embedded=False, script=script), script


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
    "headline": headline,
}

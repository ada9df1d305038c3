"""HTML and SVG, from the templates."""

from collections.abc import Iterable, Sequence
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from fourfold.render import text
from fourfold.render.blocks import Passage
from fourfold.render.heatmap import HeatMap
from fourfold.render.plot import Chart

SCRIPTS = ("tools", "examples", "tables", "request", "remedies", "problems", "main")
ENVIRONMENT = Environment(
    loader=PackageLoader("fourfold.render"),
    autoescape=select_autoescape(["html", "svg"]),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
ENVIRONMENT.globals["text"] = text


def page_of(title: str, passages: Iterable[Passage], embedded: bool) -> str:
    """An embedded page is part of another, as in a notebook."""
    blocks = [(type(block).__name__, block) for each in passages for block in each.blocks]
    template = ENVIRONMENT.get_template("report.html")
    return template.render(title=title, blocks=blocks, embedded=embedded)


def chart_svg(chart: Chart) -> str:
    return ENVIRONMENT.get_template("chart.svg").render(chart=chart).strip()


def heat_maps_svg(grids: Sequence[tuple[str | None, HeatMap]]) -> str:
    """One below another, each under its name if it has one."""
    return ENVIRONMENT.get_template("matrix.svg").render(grids=grids)


def upload_page(root: str, needs_key: bool) -> tuple[str, str]:
    """The page, and its script, which is the only one that it may run."""
    folder = files("fourfold.render") / "templates" / "upload"
    script = "".join((folder / f"{part}.js").read_text("utf-8") for part in SCRIPTS)
    template = ENVIRONMENT.get_template("upload/page.html")
    return template.render(root=root, needs_key=needs_key, embedded=False, script=script), script

"""Which output format a request asks for."""

from typing import NamedTuple

from fastapi import Request, Response

from fourfold.errors import InputError, show, suggest
from fourfold.report.reports import Format, Output
from fourfold.schemas.requests import EvaluateRequest

MEDIA_TYPES: dict[Format, str] = {
    "json": "application/json",
    "text": "text/plain",
    "html": "text/html",
    "markdown": "text/markdown",
    "svg": "image/svg+xml",
}
EXTENSIONS = {"markdown": "md", "text": "txt"}
VARY = {"Vary": "Accept"}
# Reports hold no script and load nothing. The policy makes sure of it, whatever the labels are.
NOTHING_LOADS = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
DOCUMENT_HEADERS = {"Content-Security-Policy": NOTHING_LOADS, "X-Content-Type-Options": "nosniff"}


class Preference(NamedTuple):
    """How much a client wants a media type. Later fields break ties."""

    quality: float
    specificity: int = 0
    earliness: int = 0


def wanted_output(request: Request) -> Output:
    chart = request.query_params.get("chart", "") if request.scope["query_string"] else ""
    return Output(_wanted_format(request), chart)


def _wanted_format(request: Request) -> Format:
    if request.scope["query_string"]:
        for name in request.query_params:
            # Gateways add parameters of their own, so refuse only those that look like ours.
            is_near = name in EvaluateRequest.field_names() or suggest(name, ["format"])
            if is_near and name not in Output._fields:
                message = f"The query takes only format and chart, not {show(name)}."
                raise InputError("unknown_field", f"{message} Options go in the body.")
        for name in MEDIA_TYPES:
            if request.query_params.get("format") == name:
                return name
        if "format" in request.query_params:
            complaint = f"is {show(request.query_params['format'])}; use {', '.join(MEDIA_TYPES)}."
            raise InputError("invalid_value", complaint, "format")
    if request.headers.getlist("accept") in ([], ["*/*"], [MEDIA_TYPES["json"]]):
        return "json"
    return _accepted_format(_ranges(request))


def wants_page(request: Request) -> bool:
    """Whether HTML is preferred to JSON, as it is by a browser."""
    ranges = _ranges(request)
    html = _preference(ranges, "html")
    return html.quality > 0 and html > _preference(ranges, "json")


def _accepted_format(ranges: dict[str, float]) -> Format:
    # Some clients, such as Spring's, list text/plain first without being asked to.
    preferences = {each: _preference(ranges, each) for each in MEDIA_TYPES if each != "text"}
    best = max(preferences, key=preferences.__getitem__)
    if preferences[best].quality == 0:
        return "json"
    # Browsers and Java's HttpURLConnection list both of these without being asked to.
    is_default = ranges.get("text/html") and ranges.get("*/*")
    if best == "html" and is_default and preferences["json"].quality > 0:
        return "json"
    return best


def _ranges(request: Request) -> dict[str, float]:
    """The media ranges in Accept, each with its quality."""
    ranges: dict[str, float] = {}
    for entry in ",".join(request.headers.getlist("accept")).lower().split(","):
        media_range, *parameters = [part.strip() for part in entry.split(";")]
        weight = next((each[2:] for each in parameters if each.startswith("q=")), "1")
        is_number = weight.replace(".", "", 1).isdecimal()
        ranges.setdefault(media_range, float(weight) if is_number else 0)
    return ranges


def _preference(ranges: dict[str, float], format: Format) -> Preference:
    """The most specific range that covers the format decides."""
    media_type = MEDIA_TYPES[format]
    kind = media_type.partition("/")[0]
    for specificity, media_range in ((2, media_type), (1, f"{kind}/*"), (0, "*/*")):
        if media_range in ranges:
            return Preference(ranges[media_range], specificity, -list(ranges).index(media_range))
    return Preference(0)


def respond(content: bytes | memoryview, output: Output) -> Response:
    (format, chart), headers = output, VARY
    if format != "json":
        # The chart is one of the report's own, or it would have been refused.
        name = f"fourfold-{chart or 'matrix' if format == 'svg' else 'report'}"
        saved_as = f'attachment; filename="{name}.{EXTENSIONS.get(format, format)}"'
        headers = VARY | DOCUMENT_HEADERS | {"Content-Disposition": saved_as}
    return Response(content, headers=headers, media_type=MEDIA_TYPES[format])

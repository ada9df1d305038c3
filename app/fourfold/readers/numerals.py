"""Numbers as text writes them: decimal marks, thousands separators, per cents and gaps."""

import re
from contextlib import suppress
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from fourfold.errors import InputError, show
from fourfold.labels import MARKERS
from fourfold.readers.threads import in_threads

NULL_MARKERS = ["", "None", *MARKERS]
GROUPED = r"^[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
SPACES = "[ '\u2019\u00a0\u202f\u2009]"
SPACED = rf"^[-+]?[1-9][0-9]{{0,2}}({SPACES}[0-9]{{3}})+([.,][0-9]*)?$"
# Such as €, $ and R$.
CURRENCY = r"[A-Z]{0,2}\p{Sc}"
AMBIGUOUS = (
    "which may be a decimal or thousands. "
    "Save it without thousands separators, or with more decimals."
)


def parse_numbers(
    cells: Any,
    *,
    point_may_group: bool = False,
    may_be_missing: bool = True,
    percent: bool = False,
    may_be_money: bool = False,
) -> Any:
    """Text as floats. What is missing is null.

    With `point_may_group`, 1.500 may mean 1500. With `percent`, 99.5% is 99.5, and not 0.995.
    """
    if not point_may_group:
        with suppress(pa.ArrowInvalid):
            return _as_floats(cells)
    cells = pc.utf8_trim_whitespace(cells)
    if may_be_missing:
        cells = markers_as_null(cells)
    texts, has_percents = _without_percents(_without_currency(cells) if may_be_money else cells)
    # Moving the point in the text rounds once. Dividing by 100 would round twice.
    exponent = "e-2" if has_percents and not percent else ""

    def floats(texts: Any) -> Any:
        if exponent:
            texts = pc.replace_substring_regex(texts, "^(.+)$", rf"\1{exponent}")
        return _as_floats(texts)

    commas, points = (pc.match_substring(texts, mark) for mark in ",.")
    has_commas = _any(commas)
    if not (has_commas and _any(points)):
        # 1,500 is one and a half, or fifteen hundred. Another cell such as 0,25 settles it.
        if has_commas or point_may_group:
            grouped = pc.match_substring_regex(texts, GROUPED)
            if _any(grouped) and grouped.equals(commas if has_commas else points):
                raise invalid_number(cells, grouped, AMBIGUOUS)
        with suppress(pa.ArrowInvalid):
            return floats(pc.replace_substring(texts, ",", ".") if has_commas else texts)
    return floats(_ungrouped(texts, cells, "" if exponent else "([eE][-+]?[0-9]+)?"))


def _as_floats(texts: Any) -> Any:
    if not isinstance(texts, pa.ChunkedArray):
        return texts.cast(pa.float64())
    chunks = in_threads(lambda chunk: chunk.cast(pa.float64()), texts.chunks)
    return pa.chunked_array(list(chunks), pa.float64())


def markers_as_null(cells: Any) -> Any:
    gaps = pc.is_in(cells, pa.array(NULL_MARKERS, cells.type))
    return pc.if_else(gaps, None, cells) if _any(gaps) else cells


def invalid_number(cells: Any, wrong: Any, complaint: str) -> InputError:
    row = pc.index(wrong, True).as_py()
    cell = cells[row].as_py()
    found = f"is {show(cell)}, {complaint}" if cell else "is empty. Every row needs a number."
    return InputError("invalid_number", found, row)


def _any(flags: Any) -> bool:
    return bool(pc.any(flags).as_py())


def _without_currency(cells: Any) -> Any:
    has_sign = pc.match_substring_regex(cells, CURRENCY)
    if not _any(has_sign):
        return cells
    example = cells.filter(has_sign)[:1]
    sign = pc.extract_regex(example, f"(?P<sign>{CURRENCY})")[0].as_py()["sign"]
    gap, literal = f"{SPACES}?", re.escape(sign)
    priced = rf"^([-+\x{{2212}}]?){literal}{gap}([-\d.,].*)$|^(.*\d){gap}{literal}$"
    if not _any(is_priced := pc.match_substring_regex(cells, priced)):
        return cells
    if _any(others := pc.invert(is_priced)):
        complaint = f"but other cells are in {sign}. Write the whole column in one currency."
        raise invalid_number(cells, others, complaint)
    return pc.replace_substring_regex(cells, priced, r"\1\2\3")


def _without_percents(cells: Any) -> tuple[Any, bool]:
    percents = pc.ends_with(cells, "%")
    if not _any(percents):
        return cells, False
    if _any(others := pc.invert(percents)):
        complaint = "but other cells end in %. Write the whole column on one scale."
        raise invalid_number(cells, others, complaint)
    return pc.utf8_rtrim_whitespace(pc.utf8_slice_codeunits(cells, 0, -1)), True


def _ungrouped(texts: Any, cells: Any, exponent: str) -> Any:
    """With a decimal point alone, if just one choice of the decimal mark fits every cell."""
    texts = pc.replace_substring(texts, "\u2212", "-")
    spaced = pc.match_substring_regex(texts, SPACED)
    texts = pc.if_else(spaced, pc.replace_substring_regex(texts, SPACES, ""), texts)

    def not_written_with(decimal: str, group: str) -> Any:
        # Groups of two are India's: 12,34,567.
        whole = f"([0-9]+|[1-9][0-9]{{0,2}}(([{group}][0-9]{{2}})*|([{group}][0-9]{{3}})*)"
        whole += f"[{group}][0-9]{{3}})"
        number = f"^[-+]?({whole}([{decimal}][0-9]*)?|[{decimal}][0-9]+){exponent}$"
        return pc.invert(pc.match_substring_regex(texts, number))

    not_point, not_comma = not_written_with(".", ","), not_written_with(",", ".")
    if _any(neither := pc.and_(not_point, not_comma)):
        raise invalid_number(cells, neither, "which is not a plain number such as 0.25 or 0,25.")
    if _any(not_point) and _any(not_comma):
        raise invalid_number(
            cells, not_point, "but the column has points too. Use one decimal mark."
        )
    if _any(not_point):
        return pc.replace_substring(pc.replace_substring(texts, ".", ""), ",", ".")
    if not _any(not_comma) and _any(grouped := pc.match_substring_regex(texts, GROUPED)):
        raise invalid_number(cells, grouped, AMBIGUOUS)
    return pc.replace_substring(texts, ",", "")

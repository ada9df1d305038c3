"""Dates, typed or as text, to whole hours since 1970 in UTC."""

from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fourfold.dataset.columns import FIRST_HOUR, LAST_HOUR
from fourfold.errors import InputError, show
from fourfold.metrics.counts import Floats, Mask

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
WRITTEN = (
    r"(?i)^(?P<first>\d{1,4}|[a-z]{3,9})[-/. ]+(?P<second>\d\d?|[a-z]{3,9})[-/., ]+"
    r"(?P<third>\d{1,4})(?:[T ,]+(?P<hour>\d\d?)(?::?(?P<minute>\d\d)(?::?\d\d(?:[.,]\d+)?)?)?"
    r" ?(?P<half>[ap]m)? ?(?:Z|UTC|GMT)?(?:(?P<sign>[-+])(?P<hours>\d\d):?(?P<minutes>\d\d)?)?)?$"
)
AS_ISO = "Write dates in ISO 8601 with their day, such as 2026-03-02 or 2026-03-02T14:30:00Z."
PER_HOUR = {"s": 3600, "ms": 3600 * 10**3, "us": 3600 * 10**6, "ns": 3600 * 10**9}


def is_dated(kind: Any) -> bool:
    return bool(pa.types.is_timestamp(kind) or pa.types.is_date(kind))


def typed_hours(cells: Any) -> Floats:
    """A time with no zone is taken to be in UTC."""
    if pa.types.is_date(cells.type):
        cells = cells.cast(pa.timestamp("ms"), safe=False)
    hours = cells.cast(pa.int64()).fill_null(0).to_numpy() // PER_HOUR[cells.type.unit]
    if (far := (hours < FIRST_HOUR) | (hours > LAST_HOUR)).any():
        raise InputError("invalid_date", "lies outside the years 1 to 9999.", int(far.argmax()))
    return np.where(np.asarray(cells.is_null()), np.nan, hours)


def written_hours(texts: Any) -> Floats:
    """`texts` are trimmed, and null where missing."""
    for kind in (pa.timestamp("us"), pa.timestamp("us", "UTC")):
        with suppress(pa.ArrowInvalid):
            return typed_hours(texts.cast(kind))
    dashed = pc.replace_substring_regex(texts, r"^(\d{4})(\d\d)(\d\d)(T|$)", r"\1-\2-\3\4")
    parts, present = pc.extract_regex(dashed, WRITTEN), np.asarray(texts.is_valid())

    def refuse(wrong: Mask, complaint: str = "which is not a date.") -> None:
        if (wrong := wrong & present).any():
            row = int(wrong.argmax())
            found = f"is {show(texts[row].as_py())}, {complaint} {AS_ISO}"
            raise InputError("invalid_date", found, row)

    refuse(np.asarray(parts.is_null()))
    first, second, third = (_Part(parts, name) for name in ("first", "second", "third"))
    year_first = first.digits == 4
    refuse(year_first == (third.digits == 4), "where it is unclear which number is the year.")
    is_open = present & ~year_first & ~first.is_name & ~second.is_name
    day_first, month_first = is_open & (first.number > 12), is_open & (second.number > 12)
    if day_first.any():
        refuse(month_first, "but other rows have the day first.")
    elif not month_first.any():
        refuse(is_open & (first.number != second.number), "and no row shows which is the month.")
    month_leads = first.is_name | (is_open & month_first.any())

    year = np.where(year_first, first.number, third.number)
    month = np.where(month_leads, first.number, second.number)
    day = np.where(year_first, third.number, np.where(month_leads, second.number, first.number))
    months = ((year - 1970) * 12 + month - 1).astype("M8[M]")
    dates = months.astype("M8[D]") + (day - 1)
    refuse((year < 1) | (month < 1) | (month > 12) | (dates.astype("M8[M]") != months))
    refuse((_Part(parts, "hour").number > 24) | (_Part(parts, "minute").number > 59))
    hours = 24 * dates.astype(np.int64) + _minutes_in_utc(parts) // 60
    refuse((hours < FIRST_HOUR) | (hours > LAST_HOUR))
    return np.where(present, hours, np.nan)


class _Part:
    """One field of every date: a number, or the name of a month."""

    def __init__(self, parts: Any, name: str) -> None:
        encoded = pc.dictionary_encode(pc.struct_field(parts, name).fill_null(""))
        texts, codes = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
        self.number = np.array([_number(text) for text in texts])[codes]
        self.digits = np.array([len(text) * text.isdigit() for text in texts])[codes]
        self.is_name = np.array([text.isalpha() for text in texts])[codes]


def _number(text: str) -> int:
    if text.isdigit():
        return int(text)
    return MONTHS.index(text[:3].lower()) + 1 if text[:3].lower() in MONTHS else 0


def _minutes_in_utc(parts: Any) -> Any:
    """Since the written day's midnight."""
    hour, minute, hours, minutes = (
        _Part(parts, name).number for name in ("hour", "minute", "hours", "minutes")
    )
    half, sign = (pc.utf8_lower(pc.struct_field(parts, n).fill_null("")) for n in ("half", "sign"))
    is_am, is_pm = (np.asarray(pc.equal(half, each)) for each in ("am", "pm"))
    hour = np.where(is_am | is_pm, hour % 12 + 12 * is_pm, hour)
    offset = np.where(np.asarray(pc.equal(sign, "-")), -1, 1) * (60 * hours + minutes)
    return 60 * hour + minute - offset

"""Dates, typed or as text, to whole hours since 1970 on the clock that they show."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fourfold.dataset.columns import FIRST_HOUR, LAST_HOUR, Numbers
from fourfold.errors import Fix, InputError, show
from fourfold.metrics.counts import Floats, Mask
from fourfold.schemas.requests import Reading

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
WRITTEN = (
    r"(?i)^(?P<first>\d{1,4}|[a-z]{3,9})[-/. ]+(?P<second>\d\d?|[a-z]{3,9})[-/., ]+"
    r"(?P<third>\d{1,4})(?:[T ,]+(?P<hour>\d\d?)(?::?(?P<minute>\d\d)(?::?\d\d(?:[.,]\d+)?)?)?"
    r" ?(?P<half>[ap]m)? ?(?P<utc>Z|UTC|GMT)?"
    r"(?:(?P<sign>[-+])(?P<hours>\d\d):?(?P<minutes>\d\d)?)?)?$"
)
# As pandas' to_json writes times from 1992 to 2096. No date in digits alone looks like these.
EPOCH_MILLISECONDS = r"^([7-9]\d{11}|[1-3]\d{12})(\.0)?$"
# These are not read, since 2026030214 may as well be a date and an hour.
EPOCH_SECONDS = r"^([7-9]\d{8}|[1-3]\d{9})(\.\d+)?$"
AS_ISO = "Write dates in ISO 8601 with their day, such as 2026-03-02 or 2026-03-02T14:30:00Z."
SET_ORDER = 'Set date_order to "month_first" or "day_first". If the year leads, write it in full.'
ORDERS = (
    Fix("The month comes first", {"date_order": "month_first"}),
    Fix("The day comes first", {"date_order": "day_first"}),
)
PER_HOUR = {"s": 3600, "ms": 3600 * 10**3, "us": 3600 * 10**6, "ns": 3600 * 10**9}


def is_date_type(arrow_type: Any) -> bool:
    return bool(pa.types.is_timestamp(arrow_type) or pa.types.is_date(arrow_type))


def look_like_dates(texts: Any) -> bool:
    """Also if they do not show which number is the month, as the first days of a log may not."""
    has_year = pc.match_substring_regex(texts, r"\d{4}")
    return bool(pc.all(pc.and_(has_year, pc.match_substring_regex(texts, WRITTEN))).as_py())


def typed_times(cells: Any, timezone: str | None) -> Numbers:
    if pa.types.is_date(cells.type):
        cells = cells.cast(pa.timestamp("ms"), safe=False)
    hours = _hours(cells)
    _check_years(hours)
    if not cells.type.tz:
        return Numbers(hours, are_times=True)
    zone = timezone or cells.type.tz
    try:
        # In seconds, since nanoseconds end in the year 2262.
        per_second = PER_HOUR[cells.type.unit] // 3600
        seconds = cells.cast(pa.int64()).fill_null(0).to_numpy() // per_second
        instants = pa.array(seconds, pa.timestamp("s", zone), mask=np.asarray(cells.is_null()))
        hours = _hours(pc.local_timestamp(instants))
    except pa.ArrowInvalid:
        complaint = (
            f"is in the time zone {show(zone)}, which is unknown here. Set timezone to another."
        )
        raise InputError("invalid_date", complaint) from None
    return Numbers(hours.clip(FIRST_HOUR, LAST_HOUR), are_times=True, zone=zone)


def _hours(cells: Any) -> Floats:
    hours = cells.cast(pa.int64()).fill_null(0).to_numpy() // PER_HOUR[cells.type.unit]
    return np.where(np.asarray(cells.is_null()), np.nan, hours)


def _check_years(hours: Floats) -> None:
    if (far := (hours < FIRST_HOUR) | (hours > LAST_HOUR)).any():
        raise InputError("invalid_date", "lies outside the years 1 to 9999.", int(far.argmax()))


def written_times(texts: Any, reading: Reading) -> Numbers:
    """`texts` are trimmed, and null where missing."""
    with suppress(pa.ArrowInvalid):
        # A cast that fails is slow, so try the first rows before all of them.
        texts[:100].cast(pa.timestamp("us"))
        return typed_times(texts.cast(pa.timestamp("us")), None)
    # The dictionary is in order of first appearance, so its first fault is the column's first.
    encoded = pc.dictionary_encode(texts, null_encoding="encode")
    codes = encoded.indices.to_numpy()
    try:
        return _distinct_times(encoded.dictionary, reading.timezone, reading.date_order)[codes]
    except InputError as error:
        raise error.moved(*(int(np.argmax(codes == code)) for code in error.path)) from None


def _distinct_times(texts: Any, timezone: str | None, order: str | None) -> Numbers:
    if pc.all(pc.match_substring_regex(texts, EPOCH_MILLISECONDS)).as_py():
        instants = texts.cast(pa.float64()).cast(pa.int64()).cast(pa.timestamp("ms", "UTC"))
        return typed_times(instants, timezone)
    with suppress(pa.ArrowInvalid):
        instants = texts.cast(pa.timestamp("us", "UTC"))
        if timezone or pc.all(pc.match_substring_regex(texts, r"(Z|\+00:?00)$")).as_py():
            return typed_times(instants, timezone)
        clocks = pc.replace_substring_regex(texts, r"(Z|[-+]\d\d(:?\d\d)?)$", "")
        return typed_times(clocks.cast(pa.timestamp("us")), None)

    minutes, offsets = _clock_and_offset(texts, order)
    has_zone = ~np.isnan(offsets)
    hours = minutes // 60
    if timezone and has_zone.any():
        seconds = 60 * np.nan_to_num(minutes - offsets).astype(np.int64)
        converted = typed_times(pa.array(seconds, pa.timestamp("s", "UTC")), timezone)
        return replace(converted, values=np.where(has_zone, converted.values, hours))
    is_utc = (offsets[~np.isnan(minutes)] == 0).all()
    return Numbers(hours, are_times=True, zone="UTC" if is_utc else None)


def _clock_and_offset(texts: Any, order: str | None) -> tuple[Floats, Floats]:
    """In minutes: the time that each shows, since 1970, and its zone's offset if it has one."""
    dashed = pc.replace_substring_regex(texts, r"^(\d{4})(\d\d)(\d\d)(T|$)", r"\1-\2-\3\4")
    parts, present = pc.extract_regex(dashed, WRITTEN), np.asarray(texts.is_valid())

    def refuse(
        wrong: Mask, complaint: str = "which is not a date.", by_order: bool = False
    ) -> None:
        if (wrong := wrong & present).any():
            row = int(wrong.argmax())
            found = (
                f"is {show(texts[row].as_py())}, {complaint} {SET_ORDER if by_order else AS_ISO}"
            )
            raise InputError("invalid_date", found, row, fixes=ORDERS if by_order else ())

    if pc.all(pc.match_substring_regex(texts, EPOCH_SECONDS)).as_py():
        refuse(present, "which is not a date. If it is seconds since 1970, multiply it by 1,000.")
    refuse(np.asarray(parts.is_null()))
    first, second, third = (_DateField(parts, name) for name in ("first", "second", "third"))
    year_first = first.digits == 4
    unclear_year = "where it is unclear which number is the year."
    short_year = (first.digits <= 2) & (third.digits == 2)
    refuse((year_first == (third.digits == 4)) & ~short_year, unclear_year)
    is_ambiguous = present & ~year_first & ~first.is_name & ~second.is_name
    day_first, month_first = is_ambiguous & (first.number > 12), is_ambiguous & (second.number > 12)
    if order:
        wrong = day_first if order == "month_first" else month_first
        refuse(wrong, f"which is no date if date_order is {order}.")
    else:
        refuse(short_year, unclear_year, by_order=True)
        if day_first.any():
            refuse(month_first, "but other rows have the day first.")
        elif month_first.any():
            order = "month_first"
        else:
            could_swap = is_ambiguous & (first.number != second.number)
            refuse(could_swap, "and no row shows which is the month.", by_order=True)
    month_leads = first.is_name | (is_ambiguous & (order == "month_first"))

    year = np.where(year_first, first.number, third.number + 2000 * short_year)
    month = np.where(month_leads, first.number, second.number)
    day = np.where(year_first, third.number, np.where(month_leads, second.number, first.number))
    months = ((year - 1970) * 12 + month - 1).astype("M8[M]")
    dates = months.astype("M8[D]") + (day - 1).astype("m8[D]")
    refuse((year < 1) | (month < 1) | (month > 12) | (dates.astype("M8[M]") != months))
    refuse((_DateField(parts, "hour").number > 24) | (_DateField(parts, "minute").number > 59))
    minutes = 24 * 60 * dates.astype(np.int64) + _minutes_since_midnight(parts)
    refuse((minutes < 60 * FIRST_HOUR) | (minutes // 60 > LAST_HOUR))
    return np.where(present, minutes, np.nan), _offsets(parts)


class _DateField:
    """One field of every date: a number, or the name of a month."""

    def __init__(self, parts: Any, name: str) -> None:
        encoded = pc.dictionary_encode(pc.struct_field(parts, name).fill_null(""))
        texts, codes = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
        self.number = np.array([_number(text) for text in texts])[codes]
        self.digits = np.array([len(text) if text.isdigit() else 0 for text in texts])[codes]
        self.is_name = np.array([text.isalpha() for text in texts])[codes]


def _number(text: str) -> int:
    if text.isdigit():
        return int(text)
    return MONTHS.index(text[:3].lower()) + 1 if text[:3].lower() in MONTHS else 0


def _holds(parts: Any, name: str, *texts: str) -> Mask:
    field = pc.utf8_lower(pc.struct_field(parts, name).fill_null(""))
    return np.asarray(pc.is_in(field, pa.array(texts, field.type)))


def _minutes_since_midnight(parts: Any) -> Any:
    hour, minute = _DateField(parts, "hour").number, _DateField(parts, "minute").number
    hour = np.where(_holds(parts, "half", "am"), hour % 12, hour)
    hour = np.where(_holds(parts, "half", "pm"), hour % 12 + 12, hour)
    return 60 * hour + minute


def _offsets(parts: Any) -> Floats:
    minutes = 60 * _DateField(parts, "hours").number + _DateField(parts, "minutes").number
    signed = np.where(_holds(parts, "sign", "-"), -minutes, minutes)
    return np.where(_holds(parts, "sign", "") & _holds(parts, "utc", ""), np.nan, signed)

"""Parsing of a text column as dates, times of day, or ranges of them.

Values are Unix seconds, as in Orange's `TimeVariable`.
"""

import re
from collections import Counter
from dataclasses import replace
from datetime import date
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..cells import CellStyle, Notation, ParsedCells
from .date_formats import OFFSET_PATTERN, TIME_OF_DAY_PATTERN, normalize_date_text
from .time_formats import normalize_time_text
from .vocabulary import NUMERIC_MISSING_TOKENS, TO_WORDS, build_alternation, strip_accents

SECONDS_PER_DAY = 86400
_SECONDS_PER_YEAR = 365.2425 * SECONDS_PER_DAY
# The pivot year: the latest to which a two-digit year expands, unless training data sets it.
_DEFAULT_PIVOT_YEAR = 2049
# A year-month column has a match among this many first cells; other columns skip the full scan.
_YEAR_MONTH_SAMPLE_SIZE = 50

_MONTH_NAMES = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = rf"{build_alternation(_MONTH_NAMES)}[a-zA-Z]*\.?"
_DATE = (
    r"\d{4}[./-]\d{1,2}[./-]\d{1,2}|\d{1,2}[./]\d{1,2}[./](?:\d{4}|\d\d)|\d{1,2}-\d{1,2}-\d{4}"
    rf"|\d{{1,2}}[ -]{_MONTH}[ -](?:\d{{4}}|\d\d)|{_MONTH} \d{{1,2}},? \d{{4}}"
    rf"|{_MONTH}[ -]\d{{4}}|\d{{4}}[/-]\d\d|\d\d?/\d{{4}}"
)
# Four groups: the date, its time of day, its UTC offset, and a time of day without a date.
_TIMESTAMP = (
    rf"(?:({_DATE})(?:[T ]({TIME_OF_DAY_PATTERN})(Z|{OFFSET_PATTERN}(?!.*[-–]))?)?"
    rf"|({TIME_OF_DAY_PATTERN}))"
)
_RANGE_SEPARATOR = rf"\s*(?:[-–—~/,;]|\.\.|{build_alternation(TO_WORDS)})\s*"
# Groups 1 to 4 are the start, and groups 5 to 8 the optional end.
_DATE_CELL = re.compile(
    rf"\s*[\[(]?\s*{_TIMESTAMP}(?:{_RANGE_SEPARATOR}{_TIMESTAMP})?\s*[\])]?\s*", re.ASCII
)
_YEAR_MONTH = re.compile(r"\s*((?:19|20)\d\d)-(0[1-9]|1[0-2])\s*")
UTC_OFFSET_PATTERN = re.compile(r"(?<=\d:\d\d)(?:\.\d+)?([+-](?:[01]\d|2[0-3])(?::?[0-5]\d)?)\s*$")
"""Captures the UTC offset at the end of a timestamp."""


class _DateFields(NamedTuple):
    """The fields of a date, before the column's century and field order are known."""

    year_text: str
    first: int
    second: int
    is_month_first: bool
    """Whether (`first`, `second`) is certainly (month, day). If not, it may be (day, month)."""


def _is_missing_token(text: str) -> bool:
    return text.strip().casefold() in NUMERIC_MISSING_TOKENS


def is_year_month_column(texts: np.ndarray) -> bool:
    """Return whether cells such as 2020-01 are months, not seasons (2010-11) or spans (1914-18)."""
    if not any(map(_YEAR_MONTH.fullmatch, texts[:_YEAR_MONTH_SAMPLE_SIZE])):
        return False
    unique_texts = [text for text in set(texts.tolist()) if not _is_missing_token(text)]
    matches = [match for text in unique_texts if (match := _YEAR_MONTH.fullmatch(text))]
    is_season_column = all((int(match[2]) - int(match[1])) % 100 == 1 for match in matches)
    return len(matches) >= max(2, 0.9 * len(unique_texts)) and not is_season_column


def _split_date_fields(text: str) -> _DateFields:
    tokens = re.findall(r"[0-9]+|[a-zA-Z]+", text)
    if len(tokens) == 2:  # a month without a day is its first day
        month, year = tokens[::-1] if tokens[0].isdigit() and len(tokens[0]) == 4 else tokens
        month_number = _MONTH_NAMES.index(month[:3].lower()) + 1 if month.isalpha() else int(month)
        return _DateFields(year, month_number, 1, True)
    first, second, third = tokens
    if first.isalpha() or second.isalpha():
        month, day = (first, second) if first.isalpha() else (second, first)
        return _DateFields(third, _MONTH_NAMES.index(month[:3].lower()) + 1, int(day), True)
    if len(first) == 4:
        return _DateFields(first, int(second), int(third), True)
    return _DateFields(third, int(first), int(second), False)


def _expand_two_digit_years(short_years: set[int], training_median: float | None) -> dict[int, int]:
    """Map each two-digit year to a full year, with one 100-year window for the whole column.

    The window minimizes the column's span, or is centered on the `training_median` timestamp.
    """
    if not (years := sorted(short_years)):
        return {}
    if training_median is None:
        # The latest year is the one before the largest cyclic gap.
        latest_year = years[int(np.diff(years, append=years[0] + 100).argmax())]
        pivot_year = _DEFAULT_PIVOT_YEAR - (_DEFAULT_PIVOT_YEAR - latest_year) % 100
    else:
        pivot_year = round(1970 + training_median / _SECONDS_PER_YEAR) + 49
    return {year: pivot_year - (pivot_year - year) % 100 for year in years}


def _compute_midnight_timestamp(
    fields: _DateFields, is_day_first: bool | None, full_years: dict[int, int]
) -> float:
    """Return the Unix seconds at the start of the date, or NaN if the date does not exist."""
    year_text, month, day, is_month_first = fields
    if is_day_first and not is_month_first:
        month, day = day, month
    try:
        year = int(year_text) if len(year_text) == 4 else full_years[int(year_text)]
        return (date(year, month, day) - date(1970, 1, 1)).days * SECONDS_PER_DAY
    except ValueError:
        return np.nan


def _parse_time_of_day(text: str | None, utc_offset: str | None) -> float:
    """Return the seconds since midnight UTC: 0 if `text` is None, and NaN if it is invalid."""
    if not text:
        return 0
    hours, minutes, seconds, *_ = [*map(float, re.findall(r"[0-9.]+", text)), 0]
    if text[-1] in "Mm":
        if hours > 12:
            return np.nan
        hours = hours % 12 + (12 if text[-2] in "Pp" else 0)
    if (hours, minutes, seconds) > (24, 0, 0) or minutes > 59 or seconds >= 61:
        return np.nan
    if utc_offset and utc_offset != "Z":
        offset_minutes = int(utc_offset[1:3]) * 60 + int(utc_offset[3:].lstrip(":") or 0)
        minutes -= offset_minutes if utc_offset[0] == "+" else -offset_minutes
    return hours * 3600 + minutes * 60 + seconds


def _resolve_omitted_meridiem(
    start: float, end: float, start_time: str, end_time: str
) -> tuple[float, float]:
    """Return the shorter reading of a range with one AM or PM, such as ``5:30 - 10:00 PM``."""
    has_start_meridiem, has_end_meridiem = start_time[-1] in "Mm", end_time[-1] in "Mm"
    half_day, duration = SECONDS_PER_DAY / 2, end - start
    if has_start_meridiem == has_end_meridiem:
        return start, end
    hour = int((start_time if has_end_meridiem else end_time).partition(":")[0])
    if not 1 <= hour <= 12 or not (
        half_day < duration < SECONDS_PER_DAY or -half_day < duration < 0
    ):
        return start, end
    shift = -half_day if hour == 12 else half_day
    return (start + shift, end) if has_end_meridiem else (start, end + shift)


def _compute_bounds(match: re.Match[str], midnights: dict[str, float]) -> tuple[float, float]:
    """Return the start and end of a `_DATE_CELL` match. `midnights` maps dates to timestamps."""
    start_date, start_time, start_offset = match[1], match[2] or match[4], match[3]
    end_date, end_time, end_offset = match[5], match[6] or match[8], match[7]
    start = midnights.get(start_date, 0) + _parse_time_of_day(start_time, start_offset)
    if not (end_date or end_time):
        return start, start
    # An end without a date is on the day of the start.
    end = midnights.get(end_date or start_date, 0) + _parse_time_of_day(end_time, end_offset)
    if start_time and end_time and end_date in (None, start_date):
        return _resolve_omitted_meridiem(start, end, start_time, end_time)
    return start, end


def unwrap_overnight_ranges(cells: ParsedCells) -> ParsedCells:
    """Move the end of an inverted time-of-day range, such as 22:00-06:00, to the next day."""
    if cells.notation.dates or not cells.notation.times:
        return cells
    return replace(cells, hi=np.where(cells.hi < cells.lo, cells.hi + SECONDS_PER_DAY, cells.hi))


def _match_date_cell(text: str, is_time_of_day_column: bool) -> re.Match[str] | None:
    return (
        _DATE_CELL.fullmatch(text)
        or _DATE_CELL.fullmatch(normalize_time_text(text, is_time_of_day_column))
        or _DATE_CELL.fullmatch(normalize_date_text(text))
    )


def split_date_range(text: str) -> tuple[str, str]:
    """Return the texts of the start and the end of a date cell. They are equal for a point."""
    if (match := _DATE_CELL.fullmatch(strip_accents(text))) is None:
        return text, text
    start, end = (" ".join(filter(None, match.groups()[i : i + 4])) for i in (0, 4))
    return start, end or start


def parse_date_cells(texts: np.ndarray, notation: Notation) -> ParsedCells:
    """Parse (row_count,) strings as dates, times of day or ranges, with one day-month order."""
    codes, unique_texts = pd.factorize(texts)
    is_time_of_day_column = notation.times and not notation.dates
    matches = [
        _match_date_cell(strip_accents(text), is_time_of_day_column) for text in unique_texts
    ]
    dates = {
        text: _split_date_fields(text)
        for match in filter(None, matches)
        for text in filter(None, (match[1], match[5]))
    }

    # A field above 12 is the day, and a date with dots has the day first.
    unordered_dates = [item for item in dates.items() if not item[1].is_month_first]
    day_first_count = sum(fields.first > 12 or "." in text for text, fields in unordered_dates)
    month_first_count = sum(fields.second > 12 for _, fields in unordered_dates)
    if day_first_count == month_first_count:
        is_day_first = notation.european
        ambiguous_text = next(
            (text for text, fields in unordered_dates if fields.first != fields.second), ""
        )
    else:
        is_day_first, ambiguous_text = day_first_count > month_first_count, ""
    short_years = {int(year_text) for year_text, *_ in dates.values() if len(year_text) == 2}
    full_years = _expand_two_digit_years(short_years, notation.typical)
    midnights = {
        text: _compute_midnight_timestamp(fields, is_day_first, full_years)
        for text, fields in dates.items()
    }

    lo, hi = np.full((2, len(unique_texts)), np.nan)
    for index, match in enumerate(matches):
        if match:
            lo[index], hi[index] = _compute_bounds(match, midnights)
    is_readable = ~np.isnan(lo + hi)
    is_range = np.array([bool(match and (match[5] or match[8])) for match in matches], dtype=bool)
    is_missing = np.array([_is_missing_token(text) for text in unique_texts], dtype=bool)
    range_count = int((is_readable & is_range)[codes].sum())
    point_count = int((is_readable & ~is_range)[codes].sum())
    cells = ParsedCells(
        lo=np.where(is_readable, lo, np.nan)[codes],
        hi=np.where(is_readable, hi, np.nan)[codes],
        is_unreadable=(~is_readable & ~is_missing)[codes],
        notation=replace(
            notation,
            european=is_day_first,
            dates=notation.dates or bool(dates),
            times=notation.times or any(":" in match[0] for match in matches if match),
        ),
        style_counts=Counter({CellStyle.BRACKETS: range_count, CellStyle.NUMBER: point_count}),
        ambiguous_text=ambiguous_text,
    )
    return unwrap_overnight_ranges(cells)

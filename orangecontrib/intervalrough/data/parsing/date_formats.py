"""Less common date formats: dates with words, and dates encoded as one number."""

import re
from datetime import date, datetime, timedelta
from functools import lru_cache

import numpy as np
import pandas as pd
from dateutil import parser

from .column_name_patterns import split_words
from .vocabulary import (
    DATE_WORDS,
    MONTH_WORDS,
    UNAMBIGUOUS_DATE_WORDS,
    WEEKDAY_NAMES,
    build_alternation,
)

TIME_OF_DAY_PATTERN = r"\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm])?"
OFFSET_PATTERN = r"[+-](?:\d\d:?\d\d|(?:0\d|1[0-4])(?![\d:]))"
"""A UTC offset: +02:00, +0200 or +02."""
_TIME_AND_UTC_OFFSET = re.compile(rf"T?({TIME_OF_DAY_PATTERN})(?: ?({OFFSET_PATTERN}))?")
WEEK_OR_QUARTER = re.compile(
    r"(?i)\b(?:(?P<year>[12]\d{3})[-/ ]?"
    r"(?:W(?P<week>\d\d?)(?:-(?P<weekday>[1-7]))?|Q(?P<quarter>[1-4]))"
    r"|Q(?P<leading_quarter>[1-4])[-/ ]?(?P<trailing_year>[12]\d{3}))\b"
)
"""An ISO week (2024-W05), a day of one (2024-W05-3), or a quarter (2024-Q1, Q1 2024)."""
_REDUNDANT_WORD = re.compile(
    rf"\(?(?<![^\W\d]){build_alternation(WEEKDAY_NAMES)}(?![^\W\d])[.,)]*|\b(?:UTC|GMT|at)\b"
)
_EAST_ASIAN_DATE = re.compile(r"(\d{4}) ?[年년] ?(\d\d?) ?[月월](?: ?(\d\d?) ?[日号일])?")
_ENGLISH_PARSER_INFO = parser.parserinfo()

_FORMATS_BY_DIGIT_COUNT = {
    6: "%Y%m",
    8: "%Y%m%d",
    10: "%Y%m%d%H",
    12: "%Y%m%d%H%M",
    14: "%Y%m%d%H%M%S",
}
_MIN_YEAR, _MAX_YEAR = 1700, 2100

_TICKS_PER_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}
# The years 1980 and 2100. Smaller numbers in a column named "time" are durations.
_MIN_UNIX_TIME, _MAX_UNIX_TIME = 3.2e8, 4.1e9

# A spreadsheet's serial date counts the days since 30 December 1899.
_SERIAL_DATE_CODE = "serial"
_MIN_SERIAL_DATE, _MAX_SERIAL_DATE = 20_000, 70_000  # the years 1954 and 2091
_UNIX_EPOCH_SERIAL_DATE = 25_569


def format_period_bounds(match: re.Match[str]) -> tuple[str, str]:
    """Return the first and last ISO date of a `WEEK_OR_QUARTER` match; its text if invalid."""
    year = int(match["year"] or match["trailing_year"])
    if quarter := int(match["quarter"] or match["leading_quarter"] or 0):
        next_start = date(year + quarter // 4, 3 * quarter % 12 + 1, 1)
        return str(date(year, 3 * quarter - 2, 1)), str(next_start - timedelta(days=1))
    try:
        first, last = (
            date.fromisocalendar(year, int(match["week"]), int(match["weekday"] or weekday))
            for weekday in (1, 7)
        )
    except ValueError:
        return match[0], match[0]
    return str(first), str(last)


def normalize_date_text(text: str) -> str:
    """Convert ``Wed, 3rd June 2020 19:59`` to ``2020-06-03 19:59``.

    An all-numeric date keeps its order of day and month, which is inferred for the whole column.
    A week or a quarter is its first day.
    """
    text = WEEK_OR_QUARTER.sub(lambda match: format_period_bounds(match)[0], text).rstrip("*†‡ ")
    text = _EAST_ASIAN_DATE.sub(lambda match: f"{match[1]}-{match[2]}-{match[3] or 1} ", text)
    time_match = _TIME_AND_UTC_OFFSET.search(text)
    if time_match is None:
        return _normalize_date_part(text)
    date_text = _normalize_date_part(text[: time_match.start()] + " " + text[time_match.end() :])
    return f"{date_text} {time_match[1]}{time_match[2] or ''}"


@lru_cache(maxsize=4096)
def _normalize_date_part(text: str) -> str:
    text = _REDUNDANT_WORD.sub(" ", text).strip(" ,")
    digit_counts = sorted(len(number) for number in re.findall(r"\d+", text))
    has_month_name = any(parse_month_name(word) for word in re.findall(r"[a-zA-Z]+", text))
    # dateutil would supply a missing year, and parse "May 3-5, 2020" as a single day.
    is_single_date = has_month_name and digit_counts in ([4], [1, 4], [2, 4])
    if not is_single_date and not re.fullmatch(r"(19|20)\d{6}", text):
        return text
    try:
        return parser.parse(text, default=datetime(2000, 1, 1)).date().isoformat()
    except (ValueError, OverflowError):
        return text


def parse_month_name(word: str) -> int | None:
    """Return the number (1 to 12) of an English month name or abbreviation, or None."""
    return _ENGLISH_PARSER_INFO.month(word.strip().rstrip("."))


def detect_date_code(column_name: str, sample: np.ndarray) -> str:
    """Return how the numbers in `sample` encode dates, or "" if they do not.

    The code is a `strptime` format, "serial" for a spreadsheet's serial dates, or a unit of Unix
    time: "s", "ms", "us" or "ns".
    """
    values = sample[np.isfinite(sample)]
    if not len(values):
        return ""
    min_value, max_value = values.min(), values.max()
    if min_value < _MIN_YEAR * 100:  # too small for %Y%m
        is_in_serial_range = min_value > _MIN_SERIAL_DATE and max_value < _MAX_SERIAL_DATE
        is_serial = is_in_serial_range and _is_unambiguous_date_name(column_name)
        return _SERIAL_DATE_CODE if is_serial else ""
    words = set(split_words(column_name))
    has_date_name = bool(words & DATE_WORDS) or column_name.casefold().endswith(("date", "time"))
    date_format = _FORMATS_BY_DIGIT_COUNT.get(len(f"{min_value:.0f}"), "")
    if date_format and not np.isnan(decode_numeric_dates(values, date_format)).any():
        # Consecutive IDs may resemble the days of one month, but do not jump from 31 to 101.
        has_several_months = date_format == "%Y%m%d" and len(np.unique(values // 100)) > 1
        is_evident_from_values = has_several_months and len(np.unique(values)) >= 10
        is_month_column = date_format == "%Y%m" and not words.isdisjoint(MONTH_WORDS)
        if has_date_name or is_evident_from_values or is_month_column:
            return date_format
    if has_date_name:
        for time_unit, ticks in _TICKS_PER_SECOND.items():
            if min_value / ticks > _MIN_UNIX_TIME and max_value / ticks < _MAX_UNIX_TIME:
                return time_unit
    return ""


def _is_unambiguous_date_name(column_name: str) -> bool:
    """Accept ``order date``; reject ``sales to date``, and ``time``, which may be a duration."""
    words = split_words(column_name)
    return not UNAMBIGUOUS_DATE_WORDS.isdisjoint(words) and words[-2:] != ["to", "date"]


def decode_numeric_dates(values: np.ndarray, date_code: str) -> np.ndarray:
    """Convert (row_count,) numbers to Unix seconds, with NaN for an invalid date."""
    if date_code == _SERIAL_DATE_CODE:
        return np.round((values - _UNIX_EPOCH_SERIAL_DATE) * 86400)
    if date_code in _TICKS_PER_SECOND:
        return values / _TICKS_PER_SECOND[date_code]
    inverse_indices, unique_values = pd.factorize(values)
    texts = pd.Series([f"{value:.15g}" for value in unique_values.tolist()], dtype=object)
    has_valid_length = texts.map(len).map(_FORMATS_BY_DIGIT_COUNT) == date_code
    dates = pd.to_datetime(texts.where(has_valid_length), format=date_code, errors="coerce")
    dates = dates.where(dates.dt.year.between(_MIN_YEAR, _MAX_YEAR))
    return np.append(to_unix_seconds(dates), np.nan)[inverse_indices]


def to_unix_seconds(dates: pd.Series) -> np.ndarray:
    """Convert a datetime series to float Unix seconds, with NaN for NaT."""
    return ((dates - pd.Timestamp(0)) / pd.Timedelta(seconds=1)).to_numpy(dtype=float)

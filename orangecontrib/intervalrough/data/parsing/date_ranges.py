"""Parsing of a date in a query as the whole period that it names: June 2024 is all of June."""

import re
from dataclasses import replace

import numpy as np

from ..cells import Notation, ParsedCells
from .date_formats import WEEK_OR_QUARTER, format_period_bounds
from .dates import parse_date_cells, split_date_range
from .vocabulary import (
    EARLIER_DATE_PREFIXES,
    FROM_WORDS,
    LATER_DATE_PREFIXES,
    STRICT_COMPARISON_WORDS,
    build_alternation,
    strip_accents,
)

_LEADING_YEAR = re.compile(r"^(\W*)(\d{4})\b")
_TRAILING_YEAR = re.compile(r"\b(\d{4})(\W*)$")
# A prefix that ends in a letter needs a space before the date; a symbol such as "<" does not.
_PREFIXED_DATE = re.compile(
    rf"\s*({build_alternation([*EARLIER_DATE_PREFIXES, *LATER_DATE_PREFIXES])})"
    r"(?:(?<![^\W\d])|\s)\s*(.+)"
)
_SUFFIXED_DATE = re.compile(r"(?i)(.+) (?:or|and) (earlier|before|later|after)\s*")


def _parse_date_cell(text: str, is_day_first: bool | None = None) -> ParsedCells:
    return parse_date_cells(np.array([text], dtype=object), Notation(european=is_day_first))


def _expand_periods(text: str) -> str:
    """Convert years, quarters and weeks to ranges: ``2023 to 2024`` to ``Jan 2023 to Dec 2024``."""
    if match := WEEK_OR_QUARTER.fullmatch(text.strip()):
        return " to ".join(format_period_bounds(match))
    text = WEEK_OR_QUARTER.sub(
        lambda match: format_period_bounds(match)[any(map(str.isdigit, text[: match.start()]))],
        text,
    )
    if _parse_date_cell(text).is_observed[0]:
        return text
    if re.fullmatch(r"\d{4}", year := text.strip()):
        return f"Jan {year} to Dec {year}"
    start_expanded = _LEADING_YEAR.sub(r"\1Jan \2", text)
    end_expanded = _TRAILING_YEAR.sub(r"Dec \1\2", text)
    both_expanded = _TRAILING_YEAR.sub(r"Dec \1\2", start_expanded)
    for candidate in start_expanded, end_expanded, both_expanded:
        if (cells := _parse_date_cell(candidate)).lo[0] < cells.hi[0]:
            return candidate
    return text


def _compute_period_end(text: str, start: float, resolution: str) -> float:
    """Return the last timestamp, at `resolution`, of the month or day that `text` names."""
    if ":" in text or resolution == "M":
        return start
    period_unit = "M" if len(re.findall(r"[0-9]+|[a-zA-Z]+", text)) == 2 else "D"
    period = np.datetime64(int(start), "s").astype(f"datetime64[{period_unit}]")
    next_period = period + np.array(1, f"timedelta64[{period_unit}]")
    end = next_period.astype(f"datetime64[{resolution}]") - np.array(
        1, f"timedelta64[{resolution}]"
    )
    return float(end.astype("datetime64[s]").astype(np.int64))


def parse_date_range(text: str, resolution: str, is_day_first: bool | None = None) -> ParsedCells:
    """Parse one cell as the range from the start of its first period to the end of its last.

    `resolution` is a NumPy datetime unit ("M", "D" or "s"); a period ends at its last such step.
    ``before June 2024`` excludes all of June, and ``until June 2024`` includes all of it.
    """
    if match := _SUFFIXED_DATE.fullmatch(text):
        date_text, is_strict = match[1], False
        is_left_censored = match[2].lower() in ("earlier", "before")
    elif match := _PREFIXED_DATE.fullmatch(strip_accents(text)):
        prefix, date_text = match[1].casefold(), match[2]
        is_left_censored = prefix in EARLIER_DATE_PREFIXES
        is_strict = prefix in (*STRICT_COMPARISON_WORDS, "before", "after")
        is_range = (
            _parse_date_cell(_expand_periods(date_text)).range_count
            and not date_text.strip().isdigit()
            and not WEEK_OR_QUARTER.fullmatch(date_text.strip())
        )
        if prefix in FROM_WORDS and is_range:
            return _parse_bounded_range(date_text, resolution, is_day_first)
    else:
        return _parse_bounded_range(text, resolution, is_day_first)
    cells, infinity = _parse_bounded_range(date_text, resolution, is_day_first), np.array([np.inf])
    threshold = cells.lo if is_left_censored == is_strict else cells.hi
    lo, hi = (-infinity, threshold) if is_left_censored else (threshold, infinity)
    return replace(cells, lo=lo, hi=hi, is_strict=np.array([True]) if is_strict else None)


def _parse_bounded_range(text: str, resolution: str, is_day_first: bool | None) -> ParsedCells:
    text = _expand_periods(text)
    cells = _parse_date_cell(text, is_day_first)
    if not cells.is_observed[0]:
        return cells
    periods = zip(split_date_range(text), (cells.lo[0], cells.hi[0]), strict=True)
    end = max(_compute_period_end(period_text, start, resolution) for period_text, start in periods)
    return replace(cells, lo=np.minimum(cells.lo, cells.hi), hi=np.array([end]))

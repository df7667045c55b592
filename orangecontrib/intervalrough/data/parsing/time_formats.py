"""Times of day in other notations than ``17:30``: ``5pm``, ``17h30``, ``17.30`` and ``17 Uhr``."""

import re

import numpy as np

from .column_name_patterns import split_words
from .vocabulary import (
    NAMED_TIMES,
    NUMERIC_MISSING_TOKENS,
    SCHEDULE_WORDS,
    TIME_SUFFIXES,
    TO_WORDS,
    build_alternation,
    strip_accents,
)

_SAMPLE_SIZE = 50
_NAMED_TIME = re.compile(rf"\b(?:12 ?)?({build_alternation(NAMED_TIMES)})\b")


def _build_time_pattern(name: str) -> str:
    return (
        rf"(?P<{name}_hour>2[0-4]|[01]?\d)"
        rf"(?:(?P<{name}_separator>[:.]| ?h ?)(?P<{name}_minute>[0-5]\d))?"
        rf"(?: ?(?:(?P<{name}_meridiem>[ap])\.? ?m\.?"
        rf"|(?P<{name}_suffix>h|{build_alternation(TIME_SUFFIXES)})))?"
    )


_TIME_CELL = re.compile(
    rf"\s*{_build_time_pattern('start')}"
    rf"(?:\s*(?:[-–—~]|{build_alternation(TO_WORDS)})\s*{_build_time_pattern('end')})?[\s*†‡]*",
    re.ASCII | re.IGNORECASE,
)
_SIDES = ("start", "end")


def _match_time_cell(text: str) -> re.Match[str] | None:
    return _TIME_CELL.fullmatch(_NAMED_TIME.sub(lambda match: NAMED_TIMES[match[1].lower()], text))


def _is_unambiguous(match: re.Match[str]) -> bool:
    """Return whether the cell cannot be a quantity, as ``8.30-9.45`` and ``8-12 h`` can."""
    return any(
        (match[f"{side}_meridiem"] and int(match[f"{side}_hour"]) <= 12)
        or match[f"{side}_separator"] not in (None, ".")
        or (match[f"{side}_suffix"] or "").lower() in TIME_SUFFIXES
        for side in _SIDES
    )


def normalize_time_text(text: str, is_time_of_day_column: bool) -> str:
    """Convert ``9am-5.30pm`` to ``9:00am-5:30pm``. Other text is unchanged.

    ``8.30`` and ``8h`` are converted only if `is_time_of_day_column`. ``9-5`` never is, as it
    may end at 5:00 or at 17:00.
    """
    if (match := _match_time_cell(text)) is None:
        return text
    has_marker = any(match[f"{side}_{part}"] for side in _SIDES for part in ("minute", "suffix"))
    if not (_is_unambiguous(match) or (is_time_of_day_column and has_marker)):
        return text
    return "-".join(
        f"{match[f'{side}_hour']}:{match[f'{side}_minute'] or '00'}"
        + (f"{match[f'{side}_meridiem']}m" if match[f"{side}_meridiem"] else "")
        for side in _SIDES
        if match[f"{side}_hour"]
    )


def is_time_of_day_column(texts: np.ndarray, header: str) -> bool:
    """Return whether the (row_count,) cells, which may also parse as numbers, are times of day.

    Ranges such as ``08.00-17.30`` need two of three signs: a zero-padded hour, minutes that are
    all multiples of 5, and one of `SCHEDULE_WORDS` in `header`.
    """
    sample = [
        strip_accents(text)
        for text in texts[:_SAMPLE_SIZE]
        if text.strip().casefold() not in NUMERIC_MISSING_TOKENS and re.search(r"\d", text)
    ]
    matches = list(filter(None, map(_match_time_cell, sample)))
    if 2 * len(matches) <= len(sample):
        return False
    # Beside 8h30, the cells such as 9h are times too.
    marked_count = sum(_is_unambiguous(match) or "h" in match[0] for match in matches)
    if any(map(_is_unambiguous, matches)) and 2 * marked_count > len(matches):
        return True
    ranges = [match for match in matches if match["start_minute"] and match["end_minute"]]
    if 2 * len(ranges) <= len(sample) or any(re.search(r"\.[6-9]\d", text) for text in sample):
        return False
    signs = (
        any(re.match(r"0\d", match["start_hour"]) for match in ranges),
        all(int(match[f"{side}_minute"]) % 5 == 0 for match in ranges for side in _SIDES),
        not SCHEDULE_WORDS.isdisjoint(split_words(header)),
    )
    return sum(signs) >= 2

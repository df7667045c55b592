"""Conversion of numbers that have several parts (``14 1/2``, ``5'10"``) to decimal numbers.

Their validity depends on their digits, so they are converted before the digits are masked. Each
function takes the joined cells of a column.
"""

import re
import unicodedata

from .grammar import STORED_NUMBER_MARKER

_VULGAR_FRACTION = re.compile(r"(?:(?<![\d.,])(\d{1,9})[ -]?)?([¼-¾⅐-⅞])")
# As in 14 1/2 and 1-1/2, a whole part is at least 1, so 0-1/2 is a range.
_FRACTION = re.compile(
    r"(?<![\d/⁄])(?<!\d[.,])(?:([1-9]\d{0,8})[ -])?(\d{1,3})[/⁄](\d{1,3})(?![\d/⁄]|[.,]\d)"
)
_DENOMINATORS = ("2", "3", "4", "8", "16", "32", "64")
# With fewer valid fractions, the column holds dates, scores or blood pressures.
_MIN_VALID_FRACTION_RATE = 0.9
_FEET_AND_INCHES = re.compile(
    r"(?<![\d.,°'’])(\d{1,2}) ?(?:['’′](?!['’])|(?i:ft\.?|feet|foot))"
    rf"(?:(?: ?|-(?=\d+[\"”″]))(\d{{1,2}}(?:\.\d+)?){STORED_NUMBER_MARKER}?"
    r"(?: ?(?:[\"”″]|''|(?i:inch(?:es)?|in\b\.?)))?)?(?![\w'’′]|[.,]\d)"
)
_INCHES_PER_FOOT = 12


def _format_decimal(value: float) -> str:
    return f"{value:.15g}{STORED_NUMBER_MARKER}"


def _is_valid_fraction(match: re.Match[str]) -> bool:
    return match[3] in _DENOMINATORS and 0 < int(match[2]) < int(match[3])


def _convert_fraction(match: re.Match[str]) -> str:
    if not _is_valid_fraction(match):
        return match[0]
    return _format_decimal(int(match[1] or 0) + int(match[2]) / int(match[3]))


def _convert_vulgar_fraction(match: re.Match[str]) -> str:
    whole_part, fraction = match[1], unicodedata.numeric(match[2])
    if whole_part == "0" and "-" in match[0]:
        return f"0-{_format_decimal(fraction)}"
    return _format_decimal(int(whole_part or 0) + fraction)


def convert_fractions(text: str) -> str:
    """Convert ``15½`` and ``14 1/2``. A column of only cells such as ``3/4`` may be scores."""
    vulgar_count = 0
    if not text.isascii():
        text, vulgar_count = _VULGAR_FRACTION.subn(_convert_vulgar_fraction, text)
    if not ("/" in text or "⁄" in text) or not (matches := list(_FRACTION.finditer(text))):
        return text
    if sum(map(_is_valid_fraction, matches)) < _MIN_VALID_FRACTION_RATE * len(matches):
        return text
    has_context = vulgar_count or any(
        match[1] or text[max(0, match.start() - 1) : match.end() + 1].strip("\0 ") != match[0]
        for match in matches
    )
    has_unit = re.search(r"\d[/⁄]\d+ [^\s\0]", text)
    return _FRACTION.sub(_convert_fraction, text) if has_context or has_unit else text


def convert_feet_and_inches(text: str) -> str:
    """Convert ``5'10"`` to ``70 in``, unless a cell such as ``4'35"`` shows that they are times."""
    if not any(marker in text for marker in ("'", "’", "′", "ft", "FT", "Ft", "feet", "foot")):
        return text
    inches = [float(inch_text) for _, inch_text in _FEET_AND_INCHES.findall(text) if inch_text]
    if not inches or max(inches) > _INCHES_PER_FOOT:
        return text

    def convert_to_inches(match: re.Match[str]) -> str:
        if not match[2] and re.search(
            r"\d ?[-–] ?$", text[max(0, match.start() - 4) : match.start()]
        ):
            return match[0]  # in 5-6 ft, the unit applies to both bounds
        return f"{_format_decimal(int(match[1]) * _INCHES_PER_FOOT + float(match[2] or 0))} in"

    return _FEET_AND_INCHES.sub(convert_to_inches, text)

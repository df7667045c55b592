"""The regular-expression grammar of a cell that holds a number or a range.

The grammar parses a cell's *digit mask*, which is its text with every digit replaced by 9. A column
has few distinct masks, so the number of regex matches does not grow with the number of cells.
"""

import re
from dataclasses import dataclass, replace
from functools import cache, lru_cache

from ..cells import CellStyle
from . import vocabulary
from .units import can_convert_unit, get_conversion_factor, is_unit, normalize_unit
from .vocabulary import MAGNITUDE_EXPONENTS, build_alternation, strip_accents

STORED_NUMBER_MARKER = "\u2060"
"""An invisible suffix of a number that was stored as a float, whose dot is a decimal point."""
SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻"
# A longer cell is free text, on which the patterns are slow.
_MAX_CELL_LENGTH = 100

_DIGIT_GROUP_SEPARATORS = " '’\u00a0\u202f\u2009"
_CURRENCY = vocabulary.CURRENCY_SIGNS
_EXPONENT = r"(?:[eE][-+]?9+)?"
_SIGN = rf"(?:[-+−–][{_CURRENCY}]?)?"
_COMMA_FREE_NUMBER = (
    rf"{_SIGN}(?:9+(?:\.9+|\.(?!\.))?|\.9+){_EXPONENT}{STORED_NUMBER_MARKER}?|[-+−]?(?:∞|(?i:inf))"
)
_NUMBER = (
    rf"{_SIGN}(?:9{{1,3}}(?:,999)+(?:\.9+)?"  # 1,234,567.5
    r"|9{1,2}(?:,99)+,999(?:\.9+)?"  # 12,34,567.5
    r"|9{1,3}(?:\.999)+(?:,9+)?"  # 1.234.567,5
    rf"|9{{1,3}}(?:[{_DIGIT_GROUP_SEPARATORS}]999)+(?:[.,]9+)?"  # 1 234 567,5
    rf"|9+,9+{_EXPONENT})"  # 1234567,5
    rf"|{_COMMA_FREE_NUMBER}"
)
_LETTER = rf"[^\W\d_¼-¾⅐-⅞①-⓿{SUPERSCRIPTS}]"
_UNIT_WORD = rf"""(?:{_LETTER}|[/%‰°℃℉"″′'{_CURRENCY}])(?:[^\W\d_]|[/.·{_CURRENCY}]|(?<=m)9)*"""
_POWER_OF_TEN = rf"[x×*·]\s*99\^?(?P<exponent>[{SUPERSCRIPTS}]+)"
_UNIT = (
    rf"(?:{_POWER_OF_TEN.replace('?P<exponent>', '?:')}(?:\s*{_UNIT_WORD})?"
    rf"|{_UNIT_WORD}(?: {_UNIT_WORD}){{0,4}})"
)
_TRAILING_UNIT = rf"(?:\s*(?P<unit_trailing>{_UNIT}))?"
_DASH = rf"\s*(?:[-‐‑‒–—−~…]|--(?=\s)|\.{{2,3}}|{build_alternation(vocabulary.TO_WORDS)})\s*"
_OPENING_BRACKET = r"[\[(\]]\s*"
_CLOSING_BRACKET = rf"\s*[\])\[]{_TRAILING_UNIT}"

# A label such as "Salary:", or a word such as "about".
_PREFIX = re.compile(
    r"(?:(?!(?i:min|max))[^\d:]{3,40}:"
    rf"|{build_alternation(vocabulary.APPROXIMATION_PREFIXES)})\s*"
)
# Footnote symbols, references such as [1], and notes in parentheses.
_FOOTNOTES = re.compile(
    rf"(?:\s*(?:[*#†‡§ᵃᵇᶜ]+|\[(?:[a-z]|9{{1,2}})\]|\((?P<note>{_LETTER}[^()9]*9*[^()9]*)\)))+$"
)
_TRAILING_PHRASE = re.compile(
    rf"(?:[,;]\s|\s[-–—]\s|\s(?={build_alternation(vocabulary.ANNOTATION_PREFIXES)}(?!\w)))[^9]+$"
)
_COMPARISON_SUFFIX = re.compile(
    rf"(?<!\w){build_alternation(vocabulary.BELOW_SUFFIXES + vocabulary.ABOVE_SUFFIXES)}\W*$"
)
_MAGNITUDE = re.compile(rf"({build_alternation(MAGNITUDE_EXPONENTS)})(?![a-zA-Zа-яА-Я9²³])\.?\s*")
# Without other evidence, these are meters and bytes.
_AMBIGUOUS_MAGNITUDES = ("m", "b")


def _build_value_pattern(name: str, number: str = _NUMBER) -> str:
    """Return a regex with the groups ``currency_<name>``, ``<name>`` and ``unit_<name>``."""
    currency = rf"[{_CURRENCY}]|{build_alternation(vocabulary.CURRENCY_CODES)}"
    return (
        rf"(?:(?P<currency_{name}>{currency})\s*)?"
        rf"(?P<{name}>{number})(?:\s*(?P<unit_{name}>{_UNIT}))??"
    )


@cache
def _compile_grammar() -> list[tuple[CellStyle, re.Pattern[str]]]:
    """Return the grammar's rules in order of precedence."""
    first, second = _build_value_pattern("first"), _build_value_pattern("second")
    comma_free_first = _build_value_pattern("first", _COMMA_FREE_NUMBER)
    comma_free_second = _build_value_pattern("second", _COMMA_FREE_NUMBER)
    separator = rf"(?:\s*[;:]\s*|\s*,\s+|{_DASH})"

    # As in "OR 7 (95% CI 5-9)".
    level, interval_name = r"99(?:\.9)?\s*%", build_alternation(vocabulary.INTERVAL_NAMES)
    label = rf"(?:{level}[\s-]*)?{interval_name}(?:\s*{level})?[\s:=,]*"
    estimate = rf"(?:(?:[a-zA-Z]{{1,4}}[ =]+)?{_build_value_pattern('estimate')}[\s,;]*)?"
    opening, closing = rf"{estimate}(?:{label})?{_OPENING_BRACKET}(?:{label})?", _CLOSING_BRACKET

    below_prefix = build_alternation(vocabulary.BELOW_PREFIXES)
    above_prefix = build_alternation(vocabulary.ABOVE_PREFIXES)
    below_suffix = build_alternation(vocabulary.BELOW_SUFFIXES)
    above_suffix = build_alternation(vocabulary.ABOVE_SUFFIXES)
    from_word = build_alternation(vocabulary.FROM_WORDS)
    less_than = r"(?:<|(?i:under|unter|less than))"
    range_end = build_alternation(vocabulary.RANGE_END_SUFFIXES)
    between_word = build_alternation(vocabulary.BETWEEN_WORDS)
    and_word = build_alternation(vocabulary.AND_WORDS)
    # Two signed deviations, of which a zero may lack its sign: +2/-1, -1/+2, +2 -1, +2/0, 0/-1.
    third = _build_value_pattern("third")
    has_deviations = r"(?=\s*\+|\s*[-−–][^/]*/\s*[-+−–]|\s+9\s*/\s*[-+−–])"
    deviations = rf"{has_deviations}\s*{second}(?:\s*/\s*|\s*(?=[-−–]9)){third}"

    rules = (
        (CellStyle.BELOW, rf"(?P<comparison>{below_prefix})\s*{first}"),
        (CellStyle.ABOVE, rf"(?P<comparison>{above_prefix})\s*{first}"),
        (CellStyle.BELOW, rf"{first}\s*(?P<comparison>{below_suffix})"),
        (CellStyle.ABOVE, rf"{first}\s*(?:\+{_TRAILING_UNIT}|(?P<comparison>{above_suffix})|~)"),
        (CellStyle.NUMBER, first),
        (CellStyle.BRACKETS, rf"{opening}{first}{separator}{second}{closing}"),
        (CellStyle.TIGHT_BRACKETS, rf"{opening}{comma_free_first}\s*,{comma_free_second}{closing}"),
        (
            CellStyle.BRACKETS,
            rf"{_OPENING_BRACKET}{comma_free_first}\s+{comma_free_second}{closing}",
        ),
        (CellStyle.BRACKETS, rf"{estimate}{label}{first}{separator}{second}"),
        (CellStyle.BRACKETED_NUMBER, rf"\[\s*{first}\s*\]"),
        (CellStyle.PLUS_MINUS, rf"{first}\s*(?:±|\+/?-)\s*{second}"),
        (CellStyle.TOLERANCE, rf"{first}{deviations}"),
        (
            CellStyle.DASH,
            rf"(?:{from_word}\s+)?{first}{_DASH}(?:{less_than}\s*)?{second}(?:\s*{range_end})?",
        ),
        (CellStyle.DASH, rf"{between_word}\s+{first}\s+{and_word}\s+{second}"),
        (CellStyle.LIST, rf"{first}(?:\s*;\s*|\s*,\s+){second}"),
        (CellStyle.LIST, rf"{comma_free_first},{comma_free_second}"),
    )
    return [(style, re.compile(pattern)) for style, pattern in rules]


def split_magnitude(unit: str, allow_ambiguous: bool = True) -> tuple[int, str]:
    """Return the base-10 exponent of the magnitude that starts `unit`, and the rest of `unit`.

    The exponent is 0 if there is none. ``m`` and ``b`` are magnitudes only if `allow_ambiguous`.
    """
    if match := re.fullmatch(_POWER_OF_TEN, unit):
        return int(match["exponent"].translate(str.maketrans(SUPERSCRIPTS, "0123456789-"))), ""
    match = _MAGNITUDE.match(unit)
    if not match or (match[1] in _AMBIGUOUS_MAGNITUDES and not allow_ambiguous):
        return 0, unit
    return MAGNITUDE_EXPONENTS[match[1].lower()], unit[match.end() :]


@dataclass(frozen=True)
class NumberToken:
    """One number within a cell's digit mask."""

    digit_offset: int
    """Number of digits in the cell before this token."""
    digit_mask: str
    """The token's part of the cell's digit mask, such as ``-9,999.9``."""
    magnitude_exponent: int | None = None
    """Base-10 exponent of its magnitude: 3 for ``50k``, and None for ``50``."""
    unit_conversion: tuple[str, str] = ("", "")
    """The token's unit and the cell's unit, which differ in ``500 g - 1 kg``."""

    @property
    def is_ambiguous(self) -> bool:
        """Whether its separator may be decimal or thousands, as in ``1,234`` and ``1.234``."""
        return re.fullmatch(r"\D*9{1,3}[.,]999", self.digit_mask) is not None

    @property
    def decimal_separator(self) -> str:
        """The decimal separator that the digit mask implies, or "" if it has no separator."""
        separators = re.findall("[.,]", self.digit_mask)
        if len(separators) > 1 and len(set(separators)) == 1:  # repeated, so it groups thousands
            return "," if separators[0] == "." else "."
        return separators[-1] if separators else ""

    @property
    def sign(self) -> int:
        """-1 for a negative number, and otherwise 1."""
        return -1 if self.digit_mask[0] in "-−–" else 1


@dataclass(frozen=True)
class CellPattern:
    """The syntax shared by all cells with one digit mask."""

    style: CellStyle
    number_tokens: tuple[NumberToken, ...] = ()
    """One to three tokens; none if the cell is missing or unreadable."""
    unit: str = ""
    """The normalized currency and unit, or ""."""
    has_annotation: bool = False
    """Whether a prefix, footnote or trailing phrase accompanies the value."""
    is_strict: bool = False
    """Whether a censored cell is a strict inequality: true for ``<5``, false for ``≤5``."""


@lru_cache(maxsize=1 << 14)
def parse_digit_mask(
    digit_mask: str, comma_separates: bool | None = None, magnitudes: bool | None = None
) -> CellPattern:
    """Parse one digit mask.

    Parameters
    ----------
    digit_mask : str
        A cell's text with every digit replaced by 9.
    comma_separates : bool or None, default=None
        Whether ``1,2`` and ``[1,2]`` are ranges. With None, only the second is.
    magnitudes : bool or None, default=None
        Whether the suffixes of ``5k`` and ``5m`` are magnitudes. With None, only the first is.
    """
    text = digit_mask
    if len(text) < 10 * _MAX_CELL_LENGTH:
        text = " ".join(strip_accents(text).split())
    if text.casefold() in vocabulary.NUMERIC_MISSING_TOKENS:
        return CellPattern(CellStyle.MISSING)
    if ("9" not in text and "inf" not in text.lower()) or len(text) > _MAX_CELL_LENGTH:
        return CellPattern(CellStyle.UNREADABLE)
    value_text = _strip_trailing_phrase(text)
    if pattern := _match_grammar(value_text, comma_separates, magnitudes):
        return replace(pattern, has_annotation=value_text != text)
    value_text = _strip_prefix_and_footnotes(value_text)
    if value_text != text and (pattern := _match_grammar(value_text, comma_separates, magnitudes)):
        return replace(pattern, has_annotation=True)
    return CellPattern(CellStyle.UNREADABLE)


def _strip_trailing_phrase(text: str) -> str:
    """Remove a phrase after the value, unless it modifies it, as ``per hour`` or ``or more``."""
    match = _TRAILING_PHRASE.search(text)
    if match is None or "9" not in text or re.search(r"[\[\]()∞]", match[0]):
        return text
    phrase = match[0].strip(",; -–—")
    has_unit_or_magnitude = any(
        is_unit(word) or word.lower() in ("per", *MAGNITUDE_EXPONENTS) for word in phrase.split()
    )
    if has_unit_or_magnitude or _COMPARISON_SUFFIX.search(phrase):
        return f"{text[: match.start()]} {phrase}"
    return text[: match.start()]


def _strip_prefix_and_footnotes(text: str) -> str:
    """Remove both, but keep a unit or magnitude in parentheses, such as ``(in thousands)``."""
    if prefix := _PREFIX.match(text):
        text = text[prefix.end() :]
    if footnotes := _FOOTNOTES.search(text):
        text = text[: footnotes.start()]
        note = footnotes["note"] or ""
        if is_unit(note):
            text += f" {note}"
        elif note.lower().removeprefix("in ") in MAGNITUDE_EXPONENTS and len(note) > 1:
            text += f" {note.removeprefix('in ')}"
    return text


def _match_grammar(
    text: str, comma_separates: bool | None, magnitudes: bool | None
) -> CellPattern | None:
    rules = _compile_grammar()
    if comma_separates:  # the rule for the range "1,2" takes precedence over that for a number
        rules = [rules[-1], *rules]
    for style, regex in rules:
        if style is CellStyle.TIGHT_BRACKETS and comma_separates is False:
            continue
        # Without the second test, a word such as "info" would be infinity with a unit.
        if (match := regex.fullmatch(text)) and ("9" in text or not match["unit_first"]):
            return _build_cell_pattern(style, match, magnitudes)
    return None


def _build_cell_pattern(
    style: CellStyle, match: re.Match[str], magnitudes: bool | None
) -> CellPattern:
    groups = {name: text for name, text in match.groupdict().items() if text}
    is_relative = groups.get("unit_second") == "%" != groups.get("unit_first")
    if style is CellStyle.PLUS_MINUS and is_relative:
        style = CellStyle.PLUS_MINUS_PERCENT
        del groups["unit_second"]
    if style is CellStyle.TOLERANCE and groups.get("unit_third") == "%" != groups.get("unit_first"):
        style = CellStyle.TOLERANCE_PERCENT
        del groups["unit_third"]
        groups.pop("unit_second", None)
    currencies = {
        normalize_unit(text) for name, text in groups.items() if name.startswith("currency_")
    } or (set(match[0]) & set(_CURRENCY))

    # Both are keyed by position: "estimate", "first", "second", "third" or "trailing".
    units, exponents = {}, {}
    for name, text in groups.items():
        if name.startswith("unit_"):
            position, text = name.removeprefix("unit_"), re.sub(f"[{_CURRENCY}]", "", text).strip()
            if magnitudes is not False:
                exponents[position], text = split_magnitude(text, bool(magnitudes or currencies))
            if normalize_unit(text) not in ("", *currencies):
                units[position] = normalize_unit(text)
    last_unit = list(units.values())[-1:]
    conversions = {position: (unit, last_unit[0]) for position, unit in units.items()}
    # A deviation converts only by a factor, and not with the offset of a temperature scale.
    has_deviation = style in (CellStyle.PLUS_MINUS, CellStyle.TOLERANCE)
    can_convert = get_conversion_factor if has_deviation else can_convert_unit
    if not all(can_convert(*pair) for pair in conversions.values()) or len(currencies) > 1:
        return CellPattern(CellStyle.UNREADABLE)

    tokens = tuple(
        NumberToken(
            digit_offset=match[0].count("9", 0, match.start(position)),
            digit_mask=groups[position],
            magnitude_exponent=exponents.get(position) or exponents.get("trailing") or None,
            unit_conversion=conversions.get(position, ("", "")),
        )
        for position in ("first", "second", "third")
        if position in groups
    )
    is_strict = groups.get("comparison", "").lower() in vocabulary.STRICT_COMPARISON_WORDS
    return CellPattern(style, tokens, " ".join([*currencies, *last_unit]), is_strict=is_strict)

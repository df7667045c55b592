"""Extraction of the unit from a column name such as ``weight (kg)`` or ``weight_kg``."""

import re
from collections.abc import Collection, Sequence

from .column_name_patterns import match_column_names, split_words
from .units import (
    CURRENCIES,
    TEMPERATURE_LETTERS,
    can_convert_unit,
    is_convertible_unit,
    is_unit,
    normalize_unit,
)

_BRACKETED_TEXT = re.compile(r"\s*[(\[](?:in )?([^()\[\]]+)[)\]]")
_LAST_WORD = re.compile(r"(?:[ _,.]+in)?[ _,.]+([^ _,.]+)$")
# The units that are accepted without brackets. "in", "s" and "year" are more often plain words.
_UNIT_SUFFIXES = {"mg", "g", "kg", "oz", "lb", "mm", "cm", "m", "km", "ft", "ml", "ms"}
_UNIT_SUFFIXES |= {"km/h", "mph", "kw", "kwh", "°c", "°f", "%", "μg", "μm", "m²", "hz", "khz"}
_PLURAL_UNIT_SUFFIXES = {
    "inches",
    "miles",
    "seconds",
    "minutes",
    "hours",
    "days",
    "weeks",
    "months",
    "years",
}
_DURATION_WORDS = {"time", "duration", "wait", "delay"}


def _resolve_unit(text: str, stem: str) -> str:
    """Return `text` as a normalized unit of the quantity `stem`, or "" if it is not one.

    C and F are units only of a temperature, and min only of a duration.
    """
    unit, stem_words = normalize_unit(text), split_words(stem)
    if unit in TEMPERATURE_LETTERS:
        is_temperature = any(word.startswith("temp") for word in stem_words)
        return TEMPERATURE_LETTERS[unit] if is_temperature else ""
    if text.casefold().rstrip(".") == "min" and _DURATION_WORDS.isdisjoint(stem_words):
        return ""
    is_option_list = "/" in unit and not any(map(is_unit, unit.split("/")))  # such as yes/no
    return unit if is_unit(text) and not is_option_list else ""


def split_unit(name: str) -> tuple[str, str]:
    """Return the column name without its unit, and the normalized unit ("" if it has none)."""
    for match in _BRACKETED_TEXT.finditer(name):
        stem = name[: match.start()] + name[match.end() :]
        if unit := _resolve_unit(match[1], stem):
            return stem, unit
    if last_word := _LAST_WORD.search(name):
        stem = name[: last_word.start()]
        unit = _resolve_unit(last_word[1], stem)
        # In cost_per_kg and dose_mg_kg, the last word is only the denominator of the unit.
        is_denominator = any(word == "per" or word in _UNIT_SUFFIXES for word in split_words(stem))
        is_unit_suffix = unit in _UNIT_SUFFIXES or last_word[1].casefold() in _PLURAL_UNIT_SUFFIXES
        if is_unit_suffix and not is_denominator:
            return stem, unit
    return name, ""


def has_bracketed_unit(unit: str, name: str) -> bool:
    """Return whether `name` has `unit` in brackets. `unit` need not be in `KNOWN_UNITS`."""
    return unit in map(normalize_unit, _BRACKETED_TEXT.findall(name))


def select_unit_header(names: Sequence[str]) -> str:
    """Return the name that holds the unit of an attribute: ``dose_mg`` for ``dose_mg_min``."""
    stems = [match.name for match in match_column_names(tuple(names))] if len(names) > 1 else []
    return next((name for name in (names[0], *stems) if split_unit(name)[1]), names[0])


def infer_header_unit(name: str, cell_units: Collection[str]) -> str:
    """Return the unit that the column `name` gives to its unitless cells, or "".

    The unit must be an alternative to one of `cell_units`, the units of the other cells: the kg
    of ``price_kg`` does not apply to a column in dollars.
    """
    header_unit = split_unit(name)[1]
    for candidate in header_unit, *map(normalize_unit, _BRACKETED_TEXT.findall(name)):
        if candidate and any(can_convert_unit(unit, candidate) for unit in cell_units):
            return candidate
    units = {TEMPERATURE_LETTERS.get(unit, unit) for unit in cell_units}
    is_physical = is_convertible_unit(header_unit) and any(map(is_convertible_unit, units))
    is_monetary = header_unit in CURRENCIES and not units.isdisjoint(CURRENCIES)
    return header_unit if (is_physical or is_monetary) and header_unit not in units else ""

"""Normalization and conversion of units of measurement."""

import re
from functools import lru_cache
from os.path import commonprefix

import numpy as np

from ...core.preprocessing.scalers import round_significant
from .vocabulary import (
    CASE_SENSITIVE_UNITS,
    INFLECTION_SUFFIXES,
    KNOWN_UNITS,
    NUMERIC_MISSING_TOKENS,
    UNIT_ALIASES,
    UNIT_FACTORS,
    strip_accents,
)

# Units with a shorter common prefix, such as "mi" and "min", are not inflections of one word.
_MIN_STEM_LENGTH = 3
TEMPERATURE_SCALES = {"°c": (1, 0), "°f": (1.8, 32), "k": (1, 273.15)}
"""Maps a unit to (slope, offset), where ``value = slope * celsius + offset``."""
TEMPERATURE_LETTERS = {"c": "°c", "f": "°f"}
"""Letters that are units only beside other evidence of a temperature: 14C and 14F are seats."""
CURRENCIES = frozenset("$€£¥₹")
_DISPLAY_NAMES = {
    unit.casefold(): unit
    for unit in (
        *("°C", "°F", "K", "W", "kW", "GW", "Wh", "kWh", "GWh", "V", "kV"),
        *("Hz", "kHz", "GHz", "Pa", "hPa", "kPa", "mmHg"),
    )
}
_AREA_OR_VOLUME_EXPONENT = re.compile(r"(?:(?<=m)|(?<=ft))\^?([23])(?!\w|[.,]\d)")


def convert_unit_exponents(text: str) -> str:
    """Convert ``m2`` and ``m^3`` to ``m²`` and ``m³``, whose exponents are not masked as digits."""
    if not any(part in text for part in ("m2", "m3", "m^", "ft2", "ft3", "ft^")):
        return text
    return _AREA_OR_VOLUME_EXPONENT.sub(lambda match: "²" if match[1] == "2" else "³", text)


def _normalize_unit_word(word: str) -> str:
    """Remove the letter case and the plural s, unless they are significant: ``MW``, ``m/s``."""
    parts = [
        part if part in CASE_SENSITIVE_UNITS else part.casefold()
        for part in word.rstrip(".").split("/")
    ]
    word = "/".join(parts)
    is_plural = len(word) > 2 and parts[-1] not in ("s", "ms", *CASE_SENSITIVE_UNITS)
    return word.removesuffix("s") if is_plural else word


def normalize_unit(text: str) -> str:
    """Return the canonical form of a unit, regardless of case, plural and abbreviation."""
    unit = " ".join(map(_normalize_unit_word, strip_accents(text).split()))
    unit = re.sub(r"^[x×*·] ?99\^?([^ /]+) ?", r"×10\1", unit)  # a digit mask has 99 for 10
    unit = convert_unit_exponents(unit)
    return UNIT_ALIASES.get(unit, unit)


def _is_underspecified_form(unit: str, full_unit: str) -> bool:
    """Return whether `unit` is `full_unit` without its letter case, final s or exponent.

    People type ``mw`` for either ``mW`` or ``MW``, and releases up to 0.3.0 stored these forms.
    """
    folded = full_unit.casefold()
    singular = folded.removesuffix("s") if len(folded) > 2 else folded
    return unit in (folded, singular, re.sub("[²³]", "9", singular))


def format_unit(unit: str) -> str:
    """Return a normalized unit with its conventional capitalization."""
    return _DISPLAY_NAMES.get(unit, unit)


def is_unit(text: str) -> bool:
    """Return whether `text` is a known unit, a ratio such as ``mg/dl``, or a rate."""
    unit = normalize_unit(text)
    is_ratio = "/" in unit and unit not in NUMERIC_MISSING_TOKENS and unit != "n/d"
    return unit in KNOWN_UNITS or is_ratio or unit.startswith("per ")


def is_convertible_unit(unit: str) -> bool:
    """Return whether the normalized `unit` converts to any other unit."""
    return unit in TEMPERATURE_SCALES or any(unit in factors for factors in UNIT_FACTORS)


@lru_cache(maxsize=4096)
def get_conversion_factor(source_unit: str, target_unit: str) -> float | None:
    """Return the multiplier between two normalized units, or None if there is none."""
    if _is_underspecified_form(source_unit, target_unit) or _is_underspecified_form(
        target_unit, source_unit
    ):
        return 1
    for factors in UNIT_FACTORS:
        if source_unit in factors and target_unit in factors:
            return factors[source_unit] / factors[target_unit]
    stem = commonprefix([source_unit, target_unit])
    suffixes = {source_unit.removeprefix(stem), target_unit.removeprefix(stem)}
    is_inflection = len(stem) >= _MIN_STEM_LENGTH and suffixes <= {"", *INFLECTION_SUFFIXES}
    return 1 if source_unit == target_unit or is_inflection else None


def apply_conversion_factor(values: np.ndarray, factor: float) -> np.ndarray:
    """Multiply the finite `values` by `factor`, and remove the floating-point error."""
    if factor == 1:
        return values
    return np.where(np.isfinite(values), round_significant(values * factor), values)


def _get_temperature_scales(source_unit: str, target_unit: str) -> list[tuple[float, float]]:
    """Return the (slope, offset) of both units, or [] unless both are temperature scales."""
    units = [source_unit, target_unit]
    if "°" in source_unit + target_unit:
        units = [TEMPERATURE_LETTERS.get(unit, unit) for unit in units]
    scales = [TEMPERATURE_SCALES[unit] for unit in units if unit in TEMPERATURE_SCALES]
    return scales if len(scales) == 2 else []


def can_convert_unit(source_unit: str, target_unit: str) -> bool:
    """Return whether `convert_to_unit` converts between two normalized units."""
    has_factor = get_conversion_factor(source_unit, target_unit) is not None
    return has_factor or bool(_get_temperature_scales(source_unit, target_unit))


def convert_to_unit(values: np.ndarray, source_unit: str, target_unit: str) -> np.ndarray | None:
    """Convert between normalized units, including temperatures; None if they do not convert."""
    if (factor := get_conversion_factor(source_unit, target_unit)) is not None:
        return apply_conversion_factor(values, factor)
    if not (scales := _get_temperature_scales(source_unit, target_unit)):
        return None
    (source_slope, source_offset), (target_slope, target_offset) = scales
    # Rounding makes 273.15 K compare equal to 0 °C.
    return ((values - source_offset) / source_slope * target_slope + target_offset).round(9)

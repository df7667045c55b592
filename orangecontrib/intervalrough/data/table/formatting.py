"""Display text for numbers, durations and intervals.

File writers do not use this module, as their output must parse back to the same values.
"""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from Orange.data import Variable

from ..parsing.dates import SECONDS_PER_DAY
from ..parsing.units import format_unit
from .tags import get_unit

# Smaller magnitudes have no thousands separator by default, so that a year has none.
MIN_GROUPED_MAGNITUDE = 10_000
# Significant digits of a margin of error.
MARGIN_DIGITS = 2
SECONDS_PER_UNIT = {"day": SECONDS_PER_DAY, "hour": 3600, "minute": 60, "second": 1}

_MISSING_TEXT = "?"
_PREFIX_UNITS = ("$", "£")
# From this magnitude on, a float64 has too few digits for fixed-point notation.
_MAX_FIXED_POINT_MAGNITUDE = 1e15
# About 3,000 years in seconds. A larger value is not formatted as a date.
_MAX_TIMESTAMP = 1e11
# A bound of at most this many characters is taken to be an input value, and is not rounded.
_MAX_INPUT_VALUE_LENGTH = 8


def format_number(value: float, digits: int | None = 4, *, always_grouped: bool = False) -> str:
    """Format a number, with an exponent only if it is very large or very small.

    Parameters
    ----------
    value : float
        NaN is formatted as ``?``.
    digits : int or None, default=4
        Significant digits. The integer part is never shortened. None keeps every digit.
    always_grouped : bool, default=False
        Whether to use thousands separators below `MIN_GROUPED_MAGNITUDE` too.
    """
    if math.isnan(value):
        return _MISSING_TEXT
    is_fixed_point = abs(value) < _MAX_FIXED_POINT_MAGNITUDE
    if digits is None:
        value, spec = int(value) if is_fixed_point and value % 1 == 0 else value, ""
    else:
        spec = ".0f" if is_fixed_point and abs(value) >= 10**digits - 0.5 else f".{digits}g"
    text = format(value, spec)
    if always_grouped or abs(float(text)) >= MIN_GROUPED_MAGNITUDE:
        return format(value, f",{spec}")
    return text


def format_duration(
    seconds: float, format_magnitude: Callable[[float], str] = format_number
) -> str:
    """Format a duration in the largest unit that it reaches, such as ``8 hours``.

    `format_magnitude` formats the number of those units.
    """
    if math.isnan(seconds):
        return _MISSING_TEXT
    units = (unit for unit, length in SECONDS_PER_UNIT.items() if abs(seconds) >= length)
    unit = next(units, "second")
    return _append_time_unit(format_magnitude(seconds / SECONDS_PER_UNIT[unit]), unit)


def _format_exact_duration(seconds: float) -> str:
    """Format a duration in the largest unit that divides it, such as ``90 minutes``."""
    units = (unit for unit, length in SECONDS_PER_UNIT.items() if seconds % length == 0)
    unit = next(units, "second")
    return _append_time_unit(format_number(seconds / SECONDS_PER_UNIT[unit], None), unit)


def _append_time_unit(text: str, unit: str) -> str:
    return f"{text} {unit}" if text in ("1", "-1") else f"{text} {unit}s"


def get_inequality_sign(is_upper_bound: bool, is_strict: bool) -> str:
    """Return the sign that precedes the finite bound of a half-unbounded interval."""
    return ("<" if is_strict else "≤") if is_upper_bound else (">" if is_strict else "≥")


def is_time_of_day(variable: Variable) -> bool:
    """Return whether the variable holds times without dates."""
    return bool(variable.is_time and variable.have_time and not variable.have_date)


@dataclass(frozen=True)
class ValueFormatter:
    """Formatter for the values of one numeric, time or categorical variable.

    Attributes
    ----------
    variable : Variable
        Determines whether a value is a number, a date, a time of day or a category.
    unit : str, default=""
        Normalized unit of measurement that is added to numbers.
    always_grouped : bool, default=False
        Whether values have thousands separators from 1,000 on, to match larger ones near them.
    """

    variable: Variable
    unit: str = ""
    always_grouped: bool = False

    @classmethod
    def from_variable(cls, variable: Variable, *, always_grouped: bool = False) -> "ValueFormatter":
        """Create a formatter with the unit that is stored in the variable's attributes."""
        return cls(variable, get_unit(variable) or "", always_grouped)

    def format_interval(
        self, lo: float, hi: float, *, rounded: bool = False, is_strict: bool = False
    ) -> str:
        """Format an interval as ``[1, 2.5]``, ``3`` (a point), ``≤ 3``, ``any`` or ``?``.

        Parameters
        ----------
        lo, hi : float
            Bounds; infinite where the interval is unbounded.
        rounded : bool, default=False
            Whether to show fewer digits, for bounds that are estimates.
        is_strict : bool, default=False
            Whether a half-unbounded interval excludes its finite bound.
        """
        if math.isnan(lo) or math.isnan(hi):
            return _MISSING_TEXT
        if (lo, hi) == (-math.inf, math.inf):
            return self._add_unit("any")
        if lo < hi and (math.isinf(lo) or math.isinf(hi)):
            bound = hi if math.isinf(lo) else lo
            sign = get_inequality_sign(math.isinf(lo), is_strict)
            return f"{sign} {self.format_interval(bound, bound, rounded=rounded)}"
        if rounded and is_time_of_day(self.variable):
            lo, hi = round(lo), round(hi)
        texts = self._format_bounds(lo, hi, rounded)
        if lo == hi:
            return self._add_unit(texts[0])
        separator = "; " if "," in "".join(texts) else ", "
        return self._add_unit(f"[{separator.join(texts)}]")

    def format_difference(
        self, difference: float, format_magnitude: Callable[[float], str] = format_number
    ) -> str:
        """Format a difference between two values: a duration, or a number with the unit."""
        if self.variable.is_time:
            return format_duration(difference, format_magnitude)
        return self._add_unit(format_magnitude(difference))

    def format_threshold(self, threshold: float, *, is_width: bool = False) -> str:
        """Format a threshold on a value or on a width without rounding it."""
        if not self.variable.is_time:
            text = format_number(threshold, None, always_grouped=self.always_grouped)
            return self._add_unit(text)
        if is_width or threshold % 1 or abs(threshold) > _MAX_TIMESTAMP:
            return _format_exact_duration(threshold)
        date, _, time_of_day = str(np.datetime64(int(threshold), "s")).partition("T")
        time_of_day = time_of_day.removesuffix(":00")
        if not self.variable.have_date:
            return time_of_day
        return date if time_of_day == "00:00" else f"{date} {time_of_day}"

    def _format_bounds(self, lo: float, hi: float, rounded: bool) -> list[str]:
        variable = self.variable
        if variable.is_time or variable.is_discrete:
            texts = [variable.str_val(lo), variable.str_val(hi)]
            if (
                is_time_of_day(variable)
                and (day_count := hi // SECONDS_PER_DAY - lo // SECONDS_PER_DAY) > 0
            ):
                texts[1] += " next day" if day_count == 1 else f" {day_count:.0f} days later"
            return texts
        bounds = [(bound, _choose_digits(bound, lo, hi, rounded)) for bound in (lo, hi)]
        texts = [
            format_number(bound, digits, always_grouped=self.always_grouped)
            for bound, digits in bounds
        ]
        if "," in "".join(texts):  # if one bound has a thousands separator, both use it
            return [format_number(bound, digits, always_grouped=True) for bound, digits in bounds]
        return texts

    def _add_unit(self, text: str) -> str:
        """Return ``[2, 3] kg``, or ``[$2, $3]`` for a currency symbol."""
        if self.unit in _PREFIX_UNITS:
            return re.sub(r"(?<![^\[ ])-?(?=\d)", rf"\g<0>{self.unit}", text)
        return f"{text} {format_unit(self.unit)}" if self.unit else text


def _choose_digits(bound: float, lo: float, hi: float, rounded: bool) -> int:
    """Return the significant digits for a bound of [lo, hi], enough to resolve the width."""
    if not rounded and len(f"{bound:.10g}".strip("-0.")) <= _MAX_INPUT_VALUE_LENGTH:
        return 10
    if lo == hi:
        return 4 if rounded else 8
    common_digit_count = np.log10(max(abs(lo), abs(hi)) / abs(hi - lo))
    return int(np.clip(common_digit_count + (2 if rounded else 4), 4, 15))


def format_estimate(value: float, digits: int = 3) -> str:
    """Format a statistic, such as an error, rounding its integer part to `digits` too."""
    return format_number(float(f"{value:.{digits}g}"), always_grouped=True)


def format_prediction_error(variable: Variable, value: float, digits: int = 3) -> str:
    """Format a prediction error for the target `variable`, with its unit."""
    format_magnitude = partial(format_estimate, digits=digits)
    return ValueFormatter.from_variable(variable).format_difference(value, format_magnitude)


def format_percent(fraction: float, decimals: int = 0) -> str:
    """Format a fraction as a percentage, with more `decimals` if it is within 1% of 0 or 1.

    Only an exact 0 or 1 is formatted as 0% or 100%.
    """
    if np.isnan(fraction):
        return _MISSING_TEXT
    if 0.9999 < fraction < 1 or 0 < fraction < 0.0001:
        return "over 99.99%" if fraction > 0.5 else "under 0.01%"
    if 0 < (distance := min(fraction, 1 - fraction)) < 0.01:
        # Rounding removes the floating-point error of 1 - fraction, which would add a decimal
        # to 99.99%.
        decimals = max(decimals, int(np.ceil(-np.log10(100 * distance).round(9))))
    return f"{fraction:.{decimals}%}"


def format_interval(
    variable: Variable, lo: float, hi: float, rounded: bool = False, *, is_strict: bool = False
) -> str:
    """Format an interval without its unit; see `ValueFormatter.format_interval`."""
    return ValueFormatter(variable).format_interval(lo, hi, rounded=rounded, is_strict=is_strict)


def format_array(values: np.ndarray, format_value: Callable[..., str]) -> np.ndarray:
    """Return an object array with the text of each of the (row_count,) `values`.

    `format_value` is called once for each distinct value, as there may be 500,000 rows.
    """
    unique_values, inverse_indices = np.unique(values, return_inverse=True)
    return np.array([*map(format_value, unique_values.tolist())], dtype=object)[inverse_indices]

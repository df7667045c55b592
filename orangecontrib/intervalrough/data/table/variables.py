"""Construction of numeric, interval and categorical columns that Orange saves without loss."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from Orange.data import ContinuousVariable, DiscreteVariable, TimeVariable, Variable

from ..cells import Notation
from ..parsing.categories import encode_labels, list_unique_labels
from ..parsing.column_name_patterns import make_unique_names
from ..parsing.dates import SECONDS_PER_DAY
from .tags import LOWER, UPPER, add_tag, get_unit, set_unit

ColumnData = tuple[Variable, np.ndarray]
"""A variable and its (row_count,) values."""


def set_lossless_format(variable: ContinuousVariable, values: np.ndarray) -> ContinuousVariable:
    """Set the number format of `variable` to keep the digits of `values`, and return `variable`.

    Save Data writes a number as its variable formats it, by default with 6 digits.
    """
    if variable.is_time:
        return variable
    magnitudes = np.abs(values[np.isfinite(values) & (values != 0)])
    if magnitudes.max(initial=0) < 1e15:
        # The first values reject most candidates without a pass over the whole column.
        samples = magnitudes[:20], magnitudes
        for decimals in range(6):
            if all((sample.round(decimals) == sample).all() for sample in samples):
                variable.number_of_decimals = decimals
                return variable
    # Orange ignores `format_str`, and uses fixed decimals, for a value that has more decimals
    # than `number_of_decimals`.
    variable.number_of_decimals = int(np.clip(17 - np.log10(magnitudes.min()), 6, 330))
    variable.format_str = "%.15g"
    return variable


def build_numeric_column(
    name: str, values: np.ndarray, notation: Notation | None = None, compute_value: Any = None
) -> ColumnData:
    """Return a time column if `notation` has dates or times, or else a numeric one."""
    if notation and (notation.dates or notation.times):
        # Without its date, a time on the next day would be saved as a time on the first day.
        has_date = notation.dates or (values > SECONDS_PER_DAY).any()
        time_variable = TimeVariable(
            name,
            compute_value=compute_value,
            have_date=int(has_date),
            have_time=int(notation.times),
        )
        return time_variable, values
    variable = set_lossless_format(ContinuousVariable(name, compute_value=compute_value), values)
    if notation and (notation.unit or notation.magnitudes):
        set_unit(variable, notation.unit or "")
    return variable, values


def get_notation(variable: Variable, is_width: bool = False) -> Notation:
    """Return the notation for a new column of values of `variable`, or of their differences."""
    if variable.is_time and not is_width:
        return Notation(dates=bool(variable.have_date), times=bool(variable.have_time))
    return Notation(unit=get_unit(variable))


def build_interval_columns(
    name: str,
    lo: np.ndarray,
    hi: np.ndarray,
    notation: Notation | None = None,
    existing_names: Sequence[str] = (),
) -> list[ColumnData]:
    """Return the two tagged columns of interval `name`, from its (row_count,) bounds."""
    column_names = make_unique_names([f"{name}_{LOWER}", f"{name}_{UPPER}"], existing_names)
    return [
        (add_tag(build_numeric_column(column_name, values, notation)[0], role, name), values)
        for column_name, role, values in zip(column_names, (LOWER, UPPER), (lo, hi), strict=True)
    ]


def build_categorical_column(name: str, texts: np.ndarray) -> ColumnData:
    """Return a categorical column whose values are the distinct labels in `texts`."""
    labels = list_unique_labels(texts)
    return DiscreteVariable(name, labels), encode_labels(texts, labels)

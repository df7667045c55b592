"""Inference of the target's type, and construction of the class variable."""

from typing import Literal

import numpy as np

from ...core.errors import IntervalDataError
from ..parsing.columns import SourceColumn
from ..table.schema import compute_scalar_target
from ..table.tags import add_tag, remove_tag
from ..table.variables import (
    ColumnData,
    build_categorical_column,
    build_numeric_column,
    get_notation,
)
from .plain_columns import is_number_or_date, needs_normalization, resolve_column_type
from .raw_table import RawTable

TargetTypeOption = Literal["auto", "class", "number", "interval", "class if few"]
"""Workflows of settings version 1 have "class if few": any text, or up to 50 distinct integers."""

# Integers are classes if they are consecutive codes from 0 or 1, up to this many.
_MAX_CLASS_CODE_COUNT = 50
# Other small integers, and recurring ranges, are classes if they are as few as a rating's levels.
_MAX_LEVEL_COUNT = 10


def is_class_target(raw_table: RawTable, column: SourceColumn, target_as: TargetTypeOption) -> bool:
    """Return whether `column`, as the target, holds classes and not numbers or ranges."""
    if target_as in ("class", "number", "interval"):
        return target_as == "class"
    if read_as := raw_table.get_column_options(column.name).read_as:
        return read_as in ("category", "text", "set")
    if column.is_text and (target_as == "class if few" or not is_number_or_date(raw_table, column)):
        cells, texts = column.sample_cells, column.sample_texts[column.sample_texts != ""]
        has_ranges = cells.range_count and cells.readable_fraction >= 0.9
        # A few recurring ranges, such as age groups, are class labels.
        has_few_levels = len(set(texts)) <= min(_MAX_LEVEL_COUNT, max(2, len(texts) / 2))
        return target_as != "auto" or not has_ranges or has_few_levels
    values = raw_table.parse_numbers(column).lo
    values = values[~np.isnan(values)]
    levels = np.unique(values)
    if (
        resolve_column_type(raw_table, column) == "date"
        or len(levels) > _MAX_CLASS_CODE_COUNT
        or np.modf(levels)[0].any()
    ):
        return False
    if target_as == "class if few" or len(levels) <= 2:
        return True
    is_rating = len(levels) <= _MAX_LEVEL_COUNT and (levels[-1] <= 100 or np.ptp(levels) < 20)
    is_class_code = levels[0] in (0, 1) and (np.diff(levels) == 1).all()
    return 2 * len(levels) <= len(values) and bool(is_rating or is_class_code)


def build_target_column(
    raw_table: RawTable, column: SourceColumn, target_as: TargetTypeOption
) -> ColumnData:
    """Return `column` as a categorical or numeric class variable, with its values.

    No `ColumnReader` is attached, as a target is never computed from new data.
    """
    variable = column.variable
    if is_class_target(raw_table, column, target_as):
        if variable.is_discrete and not needs_normalization(column):
            return remove_tag(variable), column.values
        return build_categorical_column(column.name, column.parse_labels())
    cells = raw_table.parse_numbers(column)
    if not column.is_text and not raw_table.get_date_code(column):
        return remove_tag(variable), cells.lo
    if cells.readable_fraction < 0.5:
        raise IntervalDataError(f"The target '{column.name}' is not numbers. Take it as classes.")
    return build_numeric_column(column.name, cells.lo, cells.notation)


def build_scored_target(name: str, scored: str, bounds: list[ColumnData]) -> ColumnData:
    """Return the scalar class variable that Orange's learners and scores use for an interval.

    `scored` is one of `SCALAR_TARGET_ROLES`, and `bounds` has the lower and the upper column.
    """
    (lower_variable, lo), (_, hi) = bounds
    notation = get_notation(lower_variable, scored == "width") if lower_variable.is_time else None
    variable, values = build_numeric_column(
        f"{name} ({scored})", compute_scalar_target(scored, lo, hi), notation
    )
    return add_tag(variable, scored, name), values

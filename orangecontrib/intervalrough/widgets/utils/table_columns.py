"""Column definitions for `LazyTableView`: formatting, sort keys, painting and editing."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from AnyQt.QtCore import QRectF
from AnyQt.QtGui import QPainter
from Orange.data import Table, Variable

from ...core.progress import iter_with_progress
from ...data.parsing.columns import SourceColumn, get_cell_text
from ...data.table.censoring import get_strict_bound_mask, replace_censored_bounds
from ...data.table.formatting import format_interval
from ...data.table.interval_names import find_feature_bounds
from ...data.table.tags import (
    CENSORING,
    SCALAR_TARGET_ROLES,
    get_tag,
)
from .chart import GREEN, RED

_MIN_BAR_PIXELS = 2


@dataclass(frozen=True, eq=False)
class ViewColumn:
    """A column of a table view. Its callables take a data row index, whatever the sort order."""

    title: str
    format_cell: Callable[[int], str]
    sort_keys: np.ndarray | None = None
    """Of shape (data_row_count,). If None, the column sorts by its formatted text."""
    is_numeric: bool = False
    """Whether the cells are right-aligned."""
    tooltip: str = ""
    """The header's tooltip."""
    paint_cell: Callable[[QPainter, QRectF, int], None] | None = None
    """If set, it paints the cell, and the formatted text becomes the cell's tooltip."""
    is_checked: Callable[[int], bool | None] | None = None
    """Returns the state of the row's check box, or None if the row has none."""
    on_toggled: Callable[[int], object] | None = None
    """Called when the user clicks the check box."""
    on_edit: Callable[[int, str], bool] | None = None
    """If set, the cells are editable. It takes the input text, and returns whether it is valid."""

    @classmethod
    def from_values(
        cls, title: str, values: np.ndarray, value_format: str, tooltip: str = ""
    ) -> "ViewColumn":
        """Return a numeric column of `values`, of shape (data_row_count,). NaN is shown as "?"."""

        def format_cell(row: int) -> str:
            return "?" if np.isnan(values[row]) else value_format.format(values[row])

        return cls(title, format_cell, values, is_numeric=True, tooltip=tooltip)


def build_text_columns(
    header: Sequence[str], rows: Sequence[Sequence[str]], numeric_columns: Collection[int] = ()
) -> list[ViewColumn]:
    """Return columns for formatted `rows`. `numeric_columns` has the indices to right-align."""

    def get_text(column_index: int, row: int) -> str:
        return rows[row][column_index]

    return [
        ViewColumn(title, partial(get_text, index), is_numeric=index in numeric_columns)
        for index, title in enumerate(header)
    ]


def compute_bar_rect(area: QRectF, start: float, end: float, height: float = 1) -> QRectF:
    """Return a vertically centered bar that is at least `_MIN_BAR_PIXELS` wide.

    `start` and `end` are fractions of the width of `area`, and `height` of its height.
    """
    left = area.left() + area.width() * start
    top = area.top() + area.height() * (1 - height) / 2
    width = max(_MIN_BAR_PIXELS, area.width() * (end - start))
    return QRectF(left, top, width, area.height() * height)


def build_signed_bar_column(values: np.ndarray) -> ViewColumn:
    """Return a column of bars for `values` in [-1, 1], which sorts by absolute value."""

    def format_cell(row: int) -> str:
        return f"{values[row]:+.2f}".replace("+nan", "")

    def paint_cell(painter: QPainter, area: QRectF, row: int) -> None:
        value = values[row]
        if np.isfinite(value):
            start, end = sorted((0.5, 0.5 + value / 2))
            painter.fillRect(compute_bar_rect(area, start, end), GREEN if value > 0 else RED)

    return ViewColumn("", format_cell, np.abs(values), paint_cell=paint_cell)


def build_variable_column(table: Table, variable: Variable) -> ViewColumn:
    """Return a column with the values of `variable` in `table`."""
    source_column = SourceColumn(table, variable)
    if variable.is_string:
        return ViewColumn(
            variable.name, partial(get_cell_text, table, variable), source_column.get_texts()
        )
    values = source_column.values

    def format_cell(row: int) -> str:
        return variable.str_val(values[row])

    return ViewColumn(variable.name, format_cell, values, is_numeric=variable.is_continuous)


def _build_interval_column(
    table: Table, name: str, bound_variables: tuple[Variable, Variable]
) -> ViewColumn:
    """Return a column for the interval attribute `name`, which sorts by the interval's center."""
    lo, hi = (table.get_column(table.domain.index(variable)) for variable in bound_variables)
    lo, hi = replace_censored_bounds(table, name, lo, hi)
    is_strict = get_strict_bound_mask(table, name)

    def format_cell(row: int) -> str:
        return format_interval(bound_variables[0], lo[row], hi[row], is_strict=is_strict[row])

    with np.errstate(invalid="ignore"):  # the center of (-inf, inf) is NaN
        return ViewColumn(name, format_cell, lo / 2 + hi / 2, is_numeric=True)


def _find_complete_intervals(variables: Sequence[Variable]) -> dict[str, tuple[Variable, Variable]]:
    """Return the bounds of each interval with exactly one numeric lower and upper variable."""
    return {
        name: (lower[0], upper[0])
        for name, (lower, upper) in find_feature_bounds(variables).items()
        if len(lower) == len(upper) == 1 and lower[0].is_continuous and upper[0].is_continuous
    }


def build_table_columns(table: Table, variables: Sequence[Variable]) -> list[ViewColumn]:
    """Return a column for each of `variables`, with the two bounds of an interval merged.

    Censoring flags and the scalar target derived from an interval target are omitted.
    """
    intervals = _find_complete_intervals(variables)
    name_by_lower = {lower.name: name for name, (lower, _) in intervals.items()}
    upper_names = {upper.name for _, upper in intervals.values()}
    columns = []
    for variable in iter_with_progress(variables):
        is_derived = get_tag(variable)[0] in (*SCALAR_TARGET_ROLES, CENSORING)
        if (name := name_by_lower.get(variable.name)) is not None:
            columns.append(_build_interval_column(table, name, intervals[name]))
        elif variable.name not in upper_names and not is_derived:
            columns.append(build_variable_column(table, variable))
    return columns

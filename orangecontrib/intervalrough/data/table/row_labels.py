"""Display labels for the rows of a table."""

from collections.abc import Callable, Sequence

import numpy as np
from Orange.data import Table, Variable

from ..parsing.columns import SAMPLE_CELL_COUNT, SourceColumn, get_cell_text
from .panel_roles import find_panel_variables, get_panel_role

# Suitability of a column as the row label; the lowest rank is preferred.
_TEXT_RANK, _IDENTIFIER_RANK, _UNSUITABLE_RANK = range(3)


def _rank_label_column(column: SourceColumn) -> int:
    """Rank text first, unless it holds intervals, and then unique integers such as dates."""
    if column.variable.is_string:
        cells = column.sample_cells
        has_intervals = cells.range_count and cells.readable_fraction > 0.5
        return _UNSUITABLE_RANK if has_intervals else _TEXT_RANK
    values = column.values[:SAMPLE_CELL_COUNT]
    is_identifier = len(np.unique(values)) == len(values) and not np.modf(values)[0].any()
    if is_identifier and not column.variable.attributes:
        return _IDENTIFIER_RANK
    return _UNSUITABLE_RANK


def _find_panel_key_columns(table: Table, columns: list[SourceColumn]) -> list[SourceColumn]:
    """Return the subject and time columns, if together they are unique in the first rows."""
    panel_variables = find_panel_variables(table.domain)
    key_columns = [
        column
        for variable in (panel_variables.subject, panel_variables.time)
        for column in columns
        if column.variable is variable
    ]
    sample_indices = np.arange(min(len(table), SAMPLE_CELL_COUNT))
    keys = list(zip(*(column.get_texts(sample_indices) for column in key_columns), strict=True))
    return key_columns if len(set(keys)) == len(keys) else []


def create_row_labeler(
    table: Table, candidates: Sequence[Variable] | None = None
) -> Callable[[int], str]:
    """Return a function from a row index to the row's label.

    The label comes from the most suitable of `candidates` (by default, the metas), or else from
    the subject and the time, or else from the row number.
    """
    variables = table.domain.metas if candidates is None else candidates
    columns = [SourceColumn(table, variable) for variable in variables]
    suitable_columns = [
        column for column in columns if _rank_label_column(column) < _UNSUITABLE_RANK
    ]
    best_column = min(suitable_columns, key=_rank_label_column, default=None)
    label_columns = [best_column] if best_column else []
    if best_column is None or get_panel_role(best_column.variable):
        label_columns = _find_panel_key_columns(table, columns) or label_columns

    def format_cell(column: SourceColumn, row_index: int) -> str:
        text = get_cell_text(table, column.variable, row_index)
        return f"{column.name} {text}" if text.isdigit() and not column.is_text else text

    def format_label(row_index: int) -> str:
        texts = [format_cell(column, row_index) for column in label_columns]
        return ", ".join(texts) if texts and all(texts) else f"Row {row_index + 1}"

    return format_label

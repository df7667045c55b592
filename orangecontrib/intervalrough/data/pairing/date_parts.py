"""Joining of separate year, month, day and hour columns into one date column."""

import numpy as np
import pandas as pd
from Orange.data import Table

from ..cells import Notation
from ..parsing.column_name_patterns import make_unique_names, split_words
from ..parsing.columns import SourceColumn, SourceColumns
from ..parsing.date_formats import parse_month_name, to_unix_seconds
from ..parsing.vocabulary import DATE_PART_WORDS
from ..table.variables import ColumnData, build_numeric_column

# A few invalid dates are data errors. With more, the columns are not the parts of a date.
_MIN_VALID_FRACTION = 0.9


def add_joined_date_column(table: Table) -> tuple[Table, str, list[str]]:
    """Return `table` with the joined date as a meta, that meta's name, and its parts' names.

    Return `(table, "", [])` if it has a date column already, or no valid date parts.
    """
    joined_date = _join_date_parts(table)
    if joined_date is None:
        return table, "", []
    (variable, seconds), part_names = joined_date
    return table.add_column(variable, seconds, to_metas=True), variable.name, part_names


def _join_date_parts(table: Table) -> tuple[ColumnData, list[str]] | None:
    columns = SourceColumns(table)
    column_by_part = {}
    for part, part_words in DATE_PART_WORDS.items():
        candidates = [
            column for column in columns.values() if _is_part_name(column.name, part_words)
        ]
        if not candidates:
            break
        column_by_part[part] = candidates[0]
    if len(column_by_part) < 2 or any(map(_has_dates, columns.values())):
        return None
    parts = pd.DataFrame({part: _parse_part(column) for part, column in column_by_part.items()})
    # pandas joins the parts as digits, so day 101 would become the first of the next month.
    is_in_range = ((parts % 1 == 0) & (parts >= 0)).all(axis=1)
    is_in_range &= (parts.iloc[:, 1:] < 100).all(axis=1)
    is_in_range &= parts["year"].between(1000, 9999)
    parts = parts[is_in_range].astype(np.int64)
    if "day" not in parts:
        parts["day"] = 1
    seconds = np.full(len(table), np.nan)
    if len(parts):
        seconds[is_in_range] = to_unix_seconds(pd.to_datetime(parts, errors="coerce"))
    if np.isfinite(seconds).sum() < max(1, _MIN_VALID_FRACTION * len(table)):
        return None
    notation = Notation(dates=True, times="hour" in column_by_part)
    name = make_unique_names(["Date"], list(columns))[0]
    part_names = [column.name for column in column_by_part.values()]
    return build_numeric_column(name, seconds, notation), part_names


def _has_dates(column: SourceColumn) -> bool:
    if column.variable.is_time:
        return bool(column.variable.have_date)
    return bool(column.date_code) or (column.is_text and column.sample_cells.notation.dates)


def _is_part_name(name: str, part_words: frozenset[str]) -> bool:
    words = set(split_words(name)) - {"of", "the"}
    if words == {"day", "month"}:  # "day of the month"
        words = {"day"}
    return bool(words) and words <= part_words


def _parse_part(column: SourceColumn) -> np.ndarray:
    """Return the column as (row_count,) floats, with month names as 1 to 12 and other text NaN."""
    if not column.is_text:
        return column.values
    codes, unique_texts = pd.factorize(column.get_texts())
    numbers = [
        int(text) if text.strip().isdecimal() else parse_month_name(text) or np.nan
        for text in unique_texts
    ]
    return np.array(numbers, dtype=float)[codes]

"""Content hashes that identify a table's rows after the file is sorted, extended or reloaded."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd
from Orange.data import Table

from ..parsing.columns import SourceColumns
from .saved_names import normalize_column_name

HashableRows: TypeAlias = Table | Sequence[str]
"""A table, or one text for each row of a view."""


def compute_row_hashes(rows: HashableRows, indices: Sequence[int] | None = None) -> np.ndarray:
    """Return a uint64 hash of the values in each row at `indices`, or in all rows for None.

    Workflows store the hashes. They are independent of the column order and the category codes.
    """
    row_indices = np.arange(len(rows)) if indices is None else np.array(indices, dtype=np.intp)
    if not isinstance(rows, Table):
        return pd.util.hash_array(np.array(rows, dtype=object)[row_indices])
    hashes = np.zeros(len(row_indices), dtype=np.uint64)
    columns = SourceColumns(rows if indices is None else rows[row_indices])
    for name in sorted(columns, key=normalize_column_name):
        column = columns[name]
        if column.is_text:
            values = np.asarray(column.get_texts(), dtype=object)
        else:  # -0.0 and NaN have several bit patterns
            values = np.where(np.isnan(column.values), np.nan, column.values + 0.0)
        hashes = pd.util.hash_array(hashes) ^ pd.util.hash_array(values)
    return hashes


def find_saved_rows(
    rows: HashableRows, saved_indices: Sequence[int], saved_hashes: Sequence[int] | None
) -> list[int]:
    """Return the current indices of the rows that had `saved_indices` and `saved_hashes`.

    A row is omitted if it is absent, or has moved and has unselected duplicates. Workflows of
    release 0.3.0 and earlier have no hashes: their indices apply if all are in range.
    """
    is_in_range = max(saved_indices, default=-1) < len(rows)
    if saved_hashes is None or not saved_indices:
        return list(saved_indices) if is_in_range else []
    expected_hashes = np.array(saved_hashes, dtype=np.uint64)
    if is_in_range and np.array_equal(compute_row_hashes(rows, saved_indices), expected_hashes):
        return list(saved_indices)
    hashes = pd.Series(compute_row_hashes(rows))
    expected_counts = hashes.map(pd.Series(expected_hashes).value_counts())
    return np.flatnonzero(hashes.map(hashes.value_counts()) <= expected_counts).tolist()

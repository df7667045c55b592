"""Assignment of rows to color groups."""

from itertools import pairwise

import numpy as np
from Orange.data import Table

from ...data.table.formatting import format_interval

_DEFAULT_COLOR, _MISSING_COLOR = (70, 150, 215), (150, 150, 150)
# Each is visible on both a light and a dark background.
_SEQUENTIAL_COLORS = np.array(
    [(59, 110, 220), (60, 175, 200), (110, 180, 90), (235, 160, 40), (220, 60, 60)]
)

ColorGroups = tuple[np.ndarray, list[str], np.ndarray]
"""Each row's group index, and each group's name and RGB color."""


def assign_color_groups(table: Table, name: str) -> ColorGroups:
    """Group the rows by the column `name`: by category, by quintile, or not at all if empty."""
    if not name:
        return np.zeros(len(table), dtype=int), [""], np.array([_DEFAULT_COLOR])
    variable, values = table.domain[name], table.get_column(name)
    if variable.is_discrete:
        names, colors = list(variable.values), variable.colors[: len(variable.values)]
    else:
        sorted_values = np.sort(values[np.isfinite(values)])
        quantile_indices = np.linspace(
            0, len(sorted_values), len(_SEQUENTIAL_COLORS), endpoint=False
        ).astype(int)
        bin_minima = (
            np.unique(sorted_values[quantile_indices]) if len(sorted_values) else sorted_values
        )
        bin_offsets = np.searchsorted(sorted_values, [*bin_minima, np.inf]).tolist()
        names = [
            format_interval(variable, sorted_values[start], sorted_values[stop - 1])
            for start, stop in pairwise(bin_offsets)
        ]
        colors = _SEQUENTIAL_COLORS[
            np.linspace(0, len(_SEQUENTIAL_COLORS) - 1, len(names)).round().astype(int)
        ]
        values = np.where(
            np.isfinite(values), np.searchsorted(bin_minima, values, "right") - 1, np.nan
        )
    groups = np.nan_to_num(values, nan=len(names)).astype(int)
    return groups, [*names, "(missing)"], np.vstack([*colors, _MISSING_COLOR]).astype(int)

"""Rows for the periods that have no transactions, whose sum is 0 and not missing."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from Orange.data import Table

from ...core.limits import MAX_CELLS
from .groups import GroupIndex, GroupKey, build_group_index, list_period_starts

# Readings follow a schedule: more than this fraction of their times has the usual step and row
# count. Working days have 0.8.
_MIN_SCHEDULED_FRACTION = 2 / 3
_MAX_STEP_JITTER = 0.25
_MAX_ROW_COUNT = 2_000_000


def is_sampled_regularly(timestamps: np.ndarray, series_ids: np.ndarray) -> bool:
    """Return whether the rows are scheduled readings, as opposed to transactions."""
    row_counts = pd.DataFrame({"series": series_ids, "time": timestamps}).groupby(
        ["series", "time"]
    )
    sizes = row_counts.size()
    is_same_series = np.diff(sizes.index.get_level_values("series")) == 0
    steps = np.diff(sizes.index.get_level_values("time"))[is_same_series]
    if not len(steps):
        return False
    counts, usual_step = sizes.to_numpy()[1:][is_same_series], np.median(steps)
    has_usual_step = np.abs(steps - usual_step) <= _MAX_STEP_JITTER * usual_step
    return bool((has_usual_step & (counts == np.median(counts))).mean() > _MIN_SCHEDULED_FRACTION)


class PeriodFiller:
    """Extends each series from its first period to the last period of the data.

    A series is a combination of the values of the `keys` other than `time_key`.
    """

    def __init__(self, keys: Sequence[GroupKey], time_key: GroupKey, groups: GroupIndex) -> None:
        assert time_key.period is not None
        self.keys, self.time_key, self.groups = keys, time_key, groups
        other_keys = [key for key in keys if key is not time_key]
        self.row_series_ids = build_group_index(other_keys, None, len(groups.group_ids)).group_ids
        group_starts = time_key.column_data[1][groups.first_row_indices]
        self.period_starts = list_period_starts(group_starts, time_key.period)
        self.dated_groups = np.flatnonzero(~np.isnan(group_starts))
        self.period_indices = self.period_starts.searchsorted(group_starts[self.dated_groups])
        self.series_ids = self.row_series_ids[groups.first_row_indices[self.dated_groups]]
        order = np.lexsort((self.period_indices, self.series_ids))
        is_last = np.diff(self.series_ids[order], append=-1) != 0
        next_indices = np.where(
            is_last, len(self.period_starts), np.roll(self.period_indices[order], -1)
        )
        self.gap_lengths = np.empty(len(order), dtype=np.int64)
        """For each of `dated_groups`, the number of empty periods that follow it."""
        self.gap_lengths[order] = next_indices - self.period_indices[order] - 1
        if is_last.all():  # the other keys identify the groups, as an invoice number does
            self.gap_lengths[:] = 0

    def count_empty_periods(self, timestamps: np.ndarray) -> int:
        """Return the number of rows to add: 0 if the rows at `timestamps` are readings."""
        count = int(self.gap_lengths.sum())
        return 0 if not count or is_sampled_regularly(timestamps, self.row_series_ids) else count

    def is_within_limits(self, table: Table) -> bool:
        """Return whether `table` with its empty periods is small enough to build."""
        row_count = len(table) + int(self.gap_lengths.sum())
        return row_count <= _MAX_ROW_COUNT and row_count * table.X.shape[1] <= MAX_CELLS

    def insert_empty_periods(self, table: Table) -> Table:
        """Return the aggregated `table` with the empty periods, in the order of the keys.

        An added row has a sum and a size of 0. It keeps the columns that are constant within every
        series, and the others are missing.
        """
        source_groups = self.dated_groups.repeat(self.gap_lengths)
        first_offsets = self.gap_lengths.cumsum() - self.gap_lengths
        first_periods = (self.period_indices + 1 - first_offsets).repeat(self.gap_lengths)
        new_starts = self.period_starts[first_periods + np.arange(len(source_groups))]
        source_groups = np.r_[np.arange(len(table)), source_groups]
        keys = []
        for key in self.keys:
            variable, values = key.column_data
            values = values[self.groups.first_row_indices[source_groups]]
            if key is self.time_key:
                values[len(table) :] = new_starts
            keys.append(GroupKey((variable, values), key.period))
        all_groups = build_group_index(keys, None, len(source_groups))
        order = all_groups.first_row_indices
        is_added = order >= len(table)

        domain, indices = table.domain, source_groups[order]
        x, y, metas = table.X[indices], table.Y[indices], table.metas[indices]
        for matrix, source_matrix, variables in (
            (x, table.X, domain.attributes),
            (metas, table.metas, domain.metas),
        ):
            by_series = pd.DataFrame(source_matrix[self.dated_groups]).groupby(self.series_ids)
            for index in np.flatnonzero(by_series.nunique(dropna=False).max() > 1):
                matrix[is_added, index] = variables[index].Unknown
        time_variable, starts = keys[self.keys.index(self.time_key)].column_data
        meta_names = [variable.name for variable in domain.metas]
        metas[:, meta_names.index(time_variable.name)] = starts[order]
        metas[:, 0], metas[is_added, -1], y[is_added] = all_groups.names, 0.0, 0
        return Table.from_numpy(domain, x, y, metas)

"""An index of the rows by subject and period, for looking up the row of an earlier period."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from .frequency import Frequency, LagPeriod, infer_frequency

MISSING_ROW_INDEX = -1


@dataclass(frozen=True, eq=False)
class PanelIndex:
    """The rows that have a subject and a time, sorted by both.

    A position is an index into `row_indices`. The other arrays and masks have the same shape.
    """

    row_indices: np.ndarray
    """Indices into the table."""
    is_subject_start: np.ndarray
    """Whether a position is the first of its subject."""
    period_indices: np.ndarray
    """Non-decreasing period numbers. No lag or horizon spans the jump between two subjects."""
    frequency: Frequency

    @classmethod
    def from_times(
        cls,
        time_name: str,
        times: np.ndarray,
        subjects: np.ndarray,
        period: LagPeriod,
        max_offset: int,
        *,
        is_datetime: bool,
    ) -> "PanelIndex":
        """Index the (row_count,) `times` and `subjects`, for lookups up to `max_offset` periods."""
        row_indices = np.flatnonzero(np.isfinite(times) & ~np.isnan(subjects))
        row_indices = row_indices[np.lexsort((times[row_indices], subjects[row_indices]))]
        times = times[row_indices]
        is_subject_start = np.diff(subjects[row_indices], prepend=-np.inf) != 0
        differences = np.diff(times)[~is_subject_start[1:]]
        frequency = infer_frequency(
            time_name, times, differences[differences > 0], period, is_datetime=is_datetime
        )
        increments = np.r_[0, frequency.count_periods(times[:-1], times[1:])]
        increments[is_subject_start] = 2 * max_offset + 1
        return cls(row_indices, is_subject_start, increments.cumsum(), frequency)

    @cached_property
    def is_duplicate_period(self) -> np.ndarray:
        """Whether a position is in the same period as the previous one."""
        return np.diff(self.period_indices, prepend=-1) == 0

    @property
    def duplicate_period_rows(self) -> np.ndarray:
        """For each period that has several rows, the table index of its second row."""
        follows_duplicate: np.ndarray = np.r_[False, self.is_duplicate_period[:-1]]
        return self.row_indices[self.is_duplicate_period & ~follows_duplicate]

    @property
    def rows_after_gaps(self) -> np.ndarray:
        """The table indices of the rows that follow a missing period of their subject."""
        follows_gap = (np.diff(self.period_indices) > 1) & ~self.is_subject_start[1:]
        return self.row_indices[1:][follows_gap]

    @property
    def max_span(self) -> int:
        """The largest number of periods from a subject's first row to its last."""
        is_subject_end = np.r_[self.is_subject_start[1:], True]
        spans = self.period_indices[is_subject_end] - self.period_indices[self.is_subject_start]
        return int(spans.max())

    def find_period_positions(self, period_indices: np.ndarray) -> np.ndarray:
        """Return the last position in each period, or `MISSING_ROW_INDEX` if it has no row."""
        positions = np.searchsorted(self.period_indices, period_indices, side="right") - 1
        return np.where(
            self.period_indices[positions] == period_indices, positions, MISSING_ROW_INDEX
        )

    def find_last_positions(self, mask: np.ndarray) -> np.ndarray:
        """Return each subject's last position at which `mask` is true, if it has one."""
        positions = np.flatnonzero(mask)
        subject_ids = self.is_subject_start.cumsum() - 1
        return positions[np.diff(subject_ids[positions], append=-1) != 0]

    def is_constant_within_subjects(self, sorted_values: np.ndarray) -> bool:
        """Return whether values in position order are time-invariant, counting NaN as a value."""
        previous, current = sorted_values[:-1], sorted_values[1:]
        is_unchanged = (current == previous) | (pd.isna(current) & pd.isna(previous))
        return bool((is_unchanged | self.is_subject_start[1:]).all())

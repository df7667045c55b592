"""Which targets of a panel are available at prediction time, given the forecast horizon."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .groups import Fold

MISSING_SLOT = -1


@dataclass(frozen=True, eq=False)
class PanelPeriods:
    """An index of rows by subject and period.

    Each distinct time is a period. A *slot* is a (subject, period) pair with at least one row;
    slots are numbered by subject, and then by period.

    Attributes
    ----------
    times, subjects : ndarray of shape (row_count,)
        NaN where missing. For a single series, `subjects` is constant.
    horizon : int, default=1
        Number of periods between the prediction of a target and its observation.
    """

    times: np.ndarray
    subjects: np.ndarray
    horizon: int = 1

    @cached_property
    def _period_indices(self) -> np.ndarray:
        """The (row_count,) period of each row; -1 if its time is missing."""
        has_time = ~np.isnan(self.times)
        period_indices = np.full(len(self.times), -1)
        period_indices[has_time] = np.unique(self.times[has_time], return_inverse=True)[1]
        return period_indices

    @cached_property
    def _slots(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The slot of each row, and the subject code and period index of each slot."""
        has_slot = (self._period_indices >= 0) & ~np.isnan(self.subjects)
        subject_codes = np.unique(self.subjects[has_slot], return_inverse=True)[1]
        row_keys = subject_codes * len(self.times) + self._period_indices[has_slot]
        slot_indices = np.full(len(self.times), MISSING_SLOT)
        slot_keys, slot_indices[has_slot] = np.unique(row_keys, return_inverse=True)
        slot_subjects, slot_periods = np.divmod(slot_keys, len(self.times))
        return slot_indices, slot_subjects, slot_periods

    @property
    def slot_indices(self) -> np.ndarray:
        """The (row_count,) slot of each row; `MISSING_SLOT` if its subject or time is missing."""
        return self._slots[0]

    @property
    def has_multirow_slots(self) -> bool:
        """Whether any slot has several rows."""
        slot_indices, slot_subjects, _ = self._slots
        return bool((slot_indices != MISSING_SLOT).sum() > len(slot_subjects))

    @cached_property
    def _stride(self) -> int:
        """The median number of periods between a subject's slots.

        It is 7 for weekly series if each subject is observed on a different weekday.
        """
        _, slot_subjects, slot_periods = self._slots
        period_differences = np.diff(slot_periods)[np.diff(slot_subjects) == 0]
        return int(np.median(period_differences)) if len(period_differences) else 1

    def find_last_observed_slots(self, has_target: np.ndarray) -> np.ndarray:
        """Return each row's latest same-subject slot with a target at least `horizon` earlier.

        `has_target` and the result have shape (row_count,). `MISSING_SLOT` marks a row with none.
        """
        slot_indices, slot_subjects, slot_periods = self._slots
        slots = np.arange(len(slot_subjects))
        slot_keys = slot_subjects * len(self.times) + slot_periods
        # A slot is available if it is `horizon` earlier in the subject's own series, or in the
        # periods of all subjects.
        max_keys = slot_keys - self.horizon * self._stride
        last_by_period = np.searchsorted(slot_keys, max_keys, side="right") - 1
        last_available = np.maximum(slots - self.horizon, last_by_period)

        is_observed = np.isin(slots, slot_indices[has_target])
        last_observed = np.maximum.accumulate(np.where(is_observed, slots, MISSING_SLOT))
        sources = np.where(last_available >= 0, last_observed[last_available.clip(0)], MISSING_SLOT)
        sources[slot_subjects[sources] != slot_subjects] = MISSING_SLOT
        return np.append(sources, MISSING_SLOT)[slot_indices]

    def apply_horizon_gap(self, fold: Fold) -> Fold:
        """Drop the training rows whose targets are unavailable when the first test row is due."""
        train_indices, test_indices = fold
        first_test_period = self._period_indices[test_indices].min()
        gap = (self.horizon - 1) * self._stride
        is_available = self._period_indices[train_indices] < first_test_period - gap
        return train_indices[is_available], test_indices

"""The training rows that a model stores, with their indices in the fitted table."""

from dataclasses import dataclass, replace

import numpy as np

from ..dataset import IntervalDataset
from ..preprocessing.duplicates import reduce_duplicates


@dataclass(frozen=True, eq=False)
class TrainingRecord:
    """The rows that remain of the fitted table after `reduce_duplicates` and `drop_outliers`."""

    dataset: IntervalDataset
    row_indices: np.ndarray
    """The index of each row of `dataset` in the fitted table."""
    row_ids: np.ndarray | None = None
    """The Orange ids of all rows of the fitted table."""
    outlier_indices: tuple[int, ...] = ()
    """The indices, in the fitted table, of the rows that were dropped as target outliers."""
    calibration_rows: tuple[np.ndarray, np.ndarray | None] | None = None
    """The indices in `dataset` and the weights of the rows that calibrate prediction intervals.
    Only migrated models have it."""
    credibility_pseudocount: float | None = None
    """The parameter of `CredibilityPredictor`, if the duplicates need one."""

    def drop_outliers(self, is_outlier: np.ndarray) -> "TrainingRecord":
        """Return a record without the rows of the (row_count,) mask `is_outlier`."""
        if not is_outlier.any():
            return self
        indices = np.flatnonzero(~is_outlier)
        return TrainingRecord(
            dataset=self.dataset.select_rows(indices),
            row_indices=self.row_indices[indices],
            row_ids=self.row_ids,
            outlier_indices=tuple(self.row_indices[is_outlier].tolist()),
        )

    def reduce_duplicates(self) -> "TrainingRecord":
        """Return a record whose duplicates are labeled, and divided by their common factor."""
        dataset, indices = reduce_duplicates(self.dataset)
        return replace(self, dataset=dataset, row_indices=self.row_indices[indices])

    def select_calibration_rows(self) -> IntervalDataset:
        """Return the rows on which prediction intervals are cross-validated."""
        if self.calibration_rows is None:
            return reduce_duplicates(self.dataset)[0]
        indices, weights = self.calibration_rows
        return replace(self.dataset.select_rows(indices), weights=weights)

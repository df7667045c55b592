"""Training rows with equal features as one weighted row, for the ensemble's base estimators.

Under squared error, a fit to the mean target with the total weight equals the fit to all of the
rows. It is smaller, and its closed-form leave-one-out error leaves out all duplicates together.
"""

from dataclasses import dataclass

import numpy as np

from ...model_selection.groups import SampleGroups
from ...preprocessing.duplicates import find_duplicate_ids
from ..base import TrainingSet
from ..feature_views import FeatureMatrices, select_view_rows


@dataclass(frozen=True, eq=False)
class MergedRows:
    """One row for each set of duplicates within a group, in the order of their first rows."""

    views: FeatureMatrices
    y: np.ndarray
    """Shape (merged_row_count, output_count): the weighted mean targets."""
    weights: np.ndarray
    """The total weights."""
    tuning_factors: np.ndarray
    """The inverse design effect of each row's duplicates: 1 for a row without any."""
    groups: SampleGroups
    first_indices: np.ndarray
    """The first training row of each merged row."""
    codes: np.ndarray
    """The merged row of each training row."""


def merge_duplicate_rows(
    training: TrainingSet, views: FeatureMatrices, y: np.ndarray
) -> MergedRows:
    """Merge the duplicates among the rows of `training`, which are given as `views` and `y`."""
    groups, weights, row_indices = training.groups, training.weights, np.arange(len(y))
    duplicate_ids = find_duplicate_ids(training.dataset)[training.distance.order]
    keys = duplicate_ids.astype(np.int64) * groups.group_count + groups.codes
    _, first_indices, codes = np.unique(keys, return_index=True, return_inverse=True)
    if len(first_indices) == len(y):
        return MergedRows(views, y, weights, np.ones(len(y)), groups, row_indices, row_indices)
    duplicates = SampleGroups("rows", first_indices[codes])
    first_indices = np.sort(first_indices)
    total_weights = duplicates.sum_by_group(weights)
    return MergedRows(
        views=select_view_rows(views, first_indices),
        y=duplicates.sum_by_group(y * weights[:, None]) / total_weights,
        weights=total_weights[:, 0],
        tuning_factors=duplicates.compute_design_effect_weights(y)[first_indices],
        groups=groups[first_indices],
        first_indices=first_indices,
        codes=duplicates.codes,
    )

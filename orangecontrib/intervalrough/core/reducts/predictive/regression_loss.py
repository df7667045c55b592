"""The loss for a numeric or interval target: half the log of the leave-one-group-out MSE."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...dataset import IntervalDataset
from ...model_selection.groups import assign_groups
from ...neighborhoods.bit_matrix import NeighborhoodBitMatrices
from ...preprocessing.ranks import compute_normal_scores
from ...preprocessing.sampling import sample_systematically
from ...preprocessing.scalers import Standardizer
from ...progress import report_progress
from ...stats.linear_ridge import fit_linear_ridge
from ..empty_reasons import EmptyReason
from ..settings import ReductSettings
from .loss import SubsetLoss, estimate_weighted_sample_size

# Each step multiplies by a matrix of all pairs of this many rows.
_MAX_ROW_COUNT = 1500
# A neighborhood's mean residual is shrunk as if it also had this many rows with residual 0.
_PSEUDOCOUNT = 3
# Just enough to make the normal equations of collinear bounds solvable.
_RIDGE_PENALTY = 1e-3
# Added to the MSE, as a fraction of the target's variance, so that an exact fit has a finite loss.
_MSE_FLOOR = 1e-6
# Errors are winsorized at this multiple of their 90th percentile, or of the RMSE if that is larger.
_MAX_ERROR_RATIO = 3
_MAX_CACHE_SIZE = 400


class _SubsetFit(NamedTuple):
    loss: float
    neighborhoods: np.ndarray | None
    """The packed neighborhoods of the local correction; None for the linear model alone."""
    residuals: np.ndarray


class RegressionLoss(SubsetLoss):
    """The loss of a linear model on centers and radii, plus each neighborhood's mean residual.

    All values are converted to normal scores, so that neither skew nor an outlier can dominate.
    """

    entropy_name = "Log error"
    empty_reason = EmptyReason.NO_SIGNIFICANT_TARGET_PREDICTOR

    def __init__(self, dataset: IntervalDataset, settings: ReductSettings) -> None:
        dataset = dataset.select_rows(sample_systematically(len(dataset), _MAX_ROW_COUNT))
        row_count = self.row_count = len(dataset)
        self._groups = assign_groups(dataset, order=np.arange(row_count))
        target_values = dataset.require_target().values
        y = compute_normal_scores(target_values.reshape(1, -1)).reshape(target_values.shape)
        y -= y.mean(axis=0)
        self._y = y / (np.sqrt((y**2).mean()) or 1)
        self._weights = self._groups.compute_design_effect_weights(self._y)
        self._matrices = NeighborhoodBitMatrices(
            dataset, settings.alpha, settings.measure, self._groups, np.arange(row_count)
        )
        lo, hi = np.hsplit(compute_normal_scores(np.hstack([dataset.lo, dataset.hi])), 2)
        centers_and_radii = np.stack([hi + lo, hi - lo], axis=1)  # up to a factor of 2
        self._features_by_attribute = [
            Standardizer(features)(features) if attribute.is_numeric else np.empty((row_count, 0))
            for attribute, features in zip(dataset.attributes, centers_and_radii, strict=True)
        ]
        self._cache: dict[tuple[int, ...], _SubsetFit] = {}
        self.step_cost = 20 * row_count * (row_count + 1000)
        self.empty_subset_loss = self._fit_subset(()).loss
        all_attributes = range(min(len(dataset.attributes), row_count))
        residuals = self._compute_linear_residuals(all_attributes)
        self.all_attributes_loss = self._apply_local_correction(residuals, None).loss

    def _compute_linear_residuals(self, subset: Sequence[int]) -> np.ndarray:
        """Return the (row_count, output_count) leave-one-group-out residuals of ridge."""
        features = [self._features_by_attribute[attribute] for attribute in subset]
        x = np.hstack([np.empty((self.row_count, 0)), *features])
        fit = fit_linear_ridge(x, self._y, self._weights, self._groups, penalties=[_RIDGE_PENALTY])
        return fit.oof_residuals

    def _apply_local_correction(
        self, residuals: np.ndarray, neighborhoods: np.ndarray | None
    ) -> _SubsetFit:
        """Subtract each neighborhood's shrunk mean residual, and compute the loss."""
        if neighborhoods is not None:
            adjacency = np.unpackbits(neighborhoods, axis=1, count=self.row_count)
            weighted = np.c_[residuals, np.ones(self.row_count)] * self._weights[:, None]
            sums = adjacency.astype(np.float32) @ weighted.astype(np.float32)
            residual_sums, weight_sums = sums[:, :-1], sums[:, -1:]
            # Residuals sum to about 0, so those of the other groups are negatively correlated
            # with those of the row's group. This removes that bias.
            group_sums = self._groups.sum_by_group(weighted[:, :-1])[self._groups.codes]
            residual_sums = residual_sums + group_sums * weight_sums / self._weights.sum()
            residuals = residuals - residual_sums / (weight_sums + _PSEUDOCOUNT)
        squared_errors = (residuals**2).mean(axis=1)
        reference_error = max(np.quantile(squared_errors, 0.9), squared_errors.mean())
        squared_errors = squared_errors.clip(max=_MAX_ERROR_RATIO**2 * reference_error)
        mean_squared_error = np.average(squared_errors, weights=self._weights)
        loss = round(0.5 * float(np.log2(1 + mean_squared_error / _MSE_FLOOR)), 6)
        return _SubsetFit(loss, neighborhoods, residuals)

    def _fit_subset(self, subset: tuple[int, ...]) -> _SubsetFit:
        """Return the cached fit. The last attribute narrows the neighborhoods only if it helps."""
        if subset not in self._cache:
            report_progress()
            residuals = self._compute_linear_residuals(subset)
            candidates: list[np.ndarray | None] = [None]
            if subset:
                previous = self._fit_subset(subset[:-1]).neighborhoods
                last_matrix = self._matrices.get_matrix(subset[-1])
                candidates = [previous, last_matrix if previous is None else previous & last_matrix]
                if len(subset) > 1:  # the last two attributes may have only an interaction effect
                    candidates.append(last_matrix & self._matrices.get_matrix(subset[-2]))
            if len(self._cache) > _MAX_CACHE_SIZE:
                self._cache.clear()
            fits = (self._apply_local_correction(residuals, candidate) for candidate in candidates)
            self._cache[subset] = min(fits, key=lambda fit: fit.loss)
        return self._cache[subset]

    def score_additions(self, selected: Sequence[int], candidates: Sequence[int]) -> np.ndarray:
        """See `SubsetLoss.score_additions`."""
        return np.array([self._fit_subset((*selected, candidate)).loss for candidate in candidates])

    def score_removals(self, selected: Sequence[int]) -> np.ndarray:
        """See `SubsetLoss.score_removals`."""
        subsets = (tuple(other for other in selected if other != removed) for removed in selected)
        return np.array([self._fit_subset(subset).loss for subset in subsets])

    def estimate_effective_sample_size(self, selected: Sequence[int]) -> float:
        """See `SubsetLoss.estimate_effective_sample_size`."""
        residuals = self._fit_subset(tuple(selected)).residuals
        return estimate_weighted_sample_size(self._groups, residuals)

"""Selection of a regression target's log transform, and detection of target outliers.

Both use a linear ridge regression, which is fast and captures the main trend.
"""

from typing import NamedTuple

import numpy as np

from ..dataset import IntervalDataset
from ..preprocessing.outliers import find_inlier_extremes, get_max_outlier_count
from ..preprocessing.sampling import compute_canonical_order, sample_systematically
from ..preprocessing.target_transform import ShiftedLogTransform, TargetTransform
from ..stats.linear_ridge import LinearRidgeFit, fit_linear_ridge
from .base import TrainingSet, find_labeled_rows
from .feature_views import FeatureViewName, FeatureViews

# The candidates for `log_strength`: from linear to logarithmic over four orders of magnitude.
_LOG_STRENGTHS = (0.0, 3.0, 15.0, 100.0, 1e3, 1e4)
_LINEAR_VIEWS: tuple[FeatureViewName, ...] = "raw", "bent"
# A candidate replaces a simpler one only if the ratio of their errors is below this.
_MAX_ERROR_RATIO = 0.99
_MAX_SAMPLE_SIZE = 1500

# A target is zero-inflated if at least this fraction of it equals its minimum. The origin of the
# logarithm is then at least this many median excesses below the minimum.
_MIN_ZERO_INFLATED_FRACTION = 0.1
_ZERO_INFLATED_OFFSET = 3

# An outlier's residual exceeds both this multiple of the largest inlier residual and this fraction
# of the target's range.
_MIN_OUTLIER_RESIDUAL_RATIO = 3
_MIN_OUTLIER_RESIDUAL = 0.25
# A target with fewer distinct values is a count or a rating, whose rare values are not errors.
_MIN_DISTINCT_VALUE_COUNT = 12


class TargetTransformSelection(NamedTuple):
    """The result of `select_target_transform`."""

    target_transform: TargetTransform
    linear_view: FeatureViewName
    """The feature view on which the linear model had the lowest error."""
    is_outlier: np.ndarray
    """Shape (row_count,): whether the row's target is probably a data-entry error."""


def compute_power_mean_error(residuals: np.ndarray, weights: np.ndarray) -> float:
    """Return the geometric mean of three power means of the (row_count, output_count) |residuals|.

    The power 0.25 is sensitive to the many small residuals, and the power 2 to the few large ones.
    """
    magnitude = np.abs(residuals).max() or 1.0
    errors, normalized_weights = np.abs(residuals) / magnitude, weights / weights.sum()
    means = [(normalized_weights @ (errors**p).mean(axis=1)) ** (1 / p) for p in (0.25, 1, 2)]
    return float(magnitude * np.prod(means) ** (1 / 3))


def select_target_transform(dataset: IntervalDataset) -> TargetTransformSelection:
    """Detect target outliers, and select the transform of lowest leave-one-group-out error."""
    is_labeled, y_all = find_labeled_rows(dataset)[1], dataset.require_target().values
    usable_indices = np.flatnonzero(is_labeled & dataset.has_values())
    is_outlier = np.zeros(len(dataset), dtype=bool)
    if len(usable_indices) < 3:
        linear_transform = TargetTransform.fit(y_all[is_labeled], 0)
        return TargetTransformSelection(linear_transform, "raw", is_outlier)

    sample = _RidgeSample(dataset.select_rows(usable_indices))
    y = y_all[usable_indices]
    is_outlier[usable_indices] = _detect_target_outliers(sample, y)
    is_inlier = ~is_outlier[usable_indices]

    transforms = [
        TargetTransform.fit(y[is_inlier], log_strength)
        for log_strength in _list_log_strengths(y[is_inlier])
    ]
    weights = sample.training.weights * is_inlier[sample.row_indices]
    inlier_range = transforms[0].log_transform.min_value, transforms[0].log_transform.max_value
    y_true = y[sample.row_indices].clip(*inlier_range)
    targets = [transform.log_transform(y_true) for transform in transforms]
    min_error, selection = np.inf, TargetTransformSelection(transforms[0], "raw", is_outlier)
    for view in _LINEAR_VIEWS:
        fit = sample.fit_ridge(view, np.hstack(targets))
        oof_residuals = np.hsplit(fit.oof_residuals, len(transforms))
        for transform, target, residuals in zip(transforms, targets, oof_residuals, strict=True):
            y_pred = transform.log_transform.inverse_transform(target - residuals)
            error = compute_power_mean_error(y_pred - y_true, weights)
            if error < _MAX_ERROR_RATIO * min_error:
                min_error, selection = error, TargetTransformSelection(transform, view, is_outlier)
    return selection


class _RidgeSample:
    """A systematic sample of `dataset`, with the features that the ridge regressions use."""

    def __init__(self, dataset: IntervalDataset) -> None:
        indices = np.arange(len(dataset))
        if len(dataset) > _MAX_SAMPLE_SIZE:
            order = compute_canonical_order(dataset)
            indices = order[sample_systematically(len(dataset), _MAX_SAMPLE_SIZE)]
        self.dataset = dataset
        self.training = TrainingSet(dataset.select_rows(indices))
        self.feature_views = FeatureViews(self.training)
        self.row_indices = indices[self.training.row_indices]
        """The index in `dataset` of each row of `training`."""

    def fit_ridge(self, view: FeatureViewName, y: np.ndarray) -> LinearRidgeFit:
        """Regress `y`, of shape (len(row_indices), output_count), on the features of `view`."""
        x = self.feature_views.training_views[view]
        return fit_linear_ridge(x, y, self.training.weights, self.training.groups)


def _detect_target_outliers(sample: _RidgeSample, y: np.ndarray) -> np.ndarray:
    """Mask the targets `y` of `sample.dataset` that have a sign error or an extreme residual."""
    is_outlier = _detect_sign_errors(y)
    max_outlier_count = get_max_outlier_count(len(y))
    if not max_outlier_count or len(np.unique(y)) < _MIN_DISTINCT_VALUE_COUNT:
        return is_outlier
    inliers = y[~is_outlier]
    min_value, max_value = find_inlier_extremes(inliers[:, 0], inliers[:, -1])
    transform = ShiftedLogTransform.fit(inliers, min_value, max_value)
    fit = sample.fit_ridge("bent", transform(y[sample.row_indices].clip(min_value, max_value)))
    y_pred = fit(sample.feature_views.transform(sample.dataset, ["bent"])["bent"])
    residuals = np.abs(transform(y, extend_log=True) - y_pred).max(axis=1)
    max_inlier_residual = np.sort(residuals)[-1 - max_outlier_count]
    threshold = max(_MIN_OUTLIER_RESIDUAL_RATIO * max_inlier_residual, _MIN_OUTLIER_RESIDUAL)
    return is_outlier | (residuals > threshold)


def _detect_sign_errors(y: np.ndarray) -> np.ndarray:
    """Mask the negative targets, if they are rare and far below the lower tail of the others."""
    lo = y[:, 0]
    is_negative = lo < 0
    if not 0 < is_negative.sum() <= len(lo) // 200:
        return np.zeros(len(lo), dtype=bool)
    minimum, tail_quantile = np.quantile(lo[~is_negative], [0, 0.05])
    return is_negative & (minimum - lo > tail_quantile - minimum) & (tail_quantile > minimum)


def _list_log_strengths(y: np.ndarray) -> list[float]:
    """Return the candidates, without the strong ones if `y` is zero-inflated.

    A strong logarithm would separate the zeros from the rest, and bias all predictions toward 0.
    """
    excesses = y.mean(axis=1) - y.min()
    if (excesses == 0).mean() < _MIN_ZERO_INFLATED_FRACTION or not excesses.any():
        return list(_LOG_STRENGTHS)
    max_strength = np.ptp(y) / np.median(excesses[excesses > 0]) / _ZERO_INFLATED_OFFSET
    return [strength for strength in _LOG_STRENGTHS if strength <= max_strength]

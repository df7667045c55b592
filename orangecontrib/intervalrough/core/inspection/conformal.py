"""Cross-conformal prediction intervals, calibrated on normalized out-of-fold residuals."""

from collections.abc import Callable

import numpy as np
from scipy.special import ndtri

from ..dataset import IntervalDataset
from ..errors import IntervalDataError
from ..model_selection.cross_validation import OutOfFoldBounds, cross_val_predict
from ..model_selection.groups import assign_groups
from ..parameter_checks import is_number
from ..prediction import Prediction, RegressionPrediction
from ..preprocessing.sampling import sample_systematically, sort_canonically
from ..preprocessing.target_transform import TargetTransform

DEFAULT_COVERAGE_LEVEL = 0.9
# This many residuals determine the coverage to within 1 or 2 percentage points.
_MAX_RESIDUAL_COUNT = 2000
_MIN_RESIDUAL_COUNT = 2
_FOLD_COUNT = 10

# Residuals are heteroscedastic, so their scale is estimated in quantile bins of the prediction.
_ROWS_PER_BIN = 50
_MAX_BIN_COUNT = 8
# A bin's scale is the mean of these residual quantiles, which varies less than any one of them.
_SCALE_QUANTILES = (0.7, 0.8, 0.85, 0.9, 0.95)
# Pseudocount for the shrinkage of a bin's log scale toward the overall one.
_SCALE_PSEUDOCOUNT = 5
# Lower bound on a bin's scale relative to the overall one, for bins whose residuals are all 0.
_MIN_RELATIVE_SCALE = 0.005


def check_coverage_level(level: float) -> None:
    """Raise `IntervalDataError` unless `level` is a number strictly between 0 and 1."""
    if not (is_number(level) and 0 < level < 1):
        raise IntervalDataError(f"level must be a number in (0, 1), such as 0.9; got {level!r}.")


def cross_val_predict_bounds(
    fit_predict: Callable[[IntervalDataset, IntervalDataset], Prediction], dataset: IntervalDataset
) -> OutOfFoldBounds:
    """Return out-of-fold predictions for a sample of `dataset`, from grouped cross-validation.

    ``fit_predict(train, test)`` fits a regressor to `train` and returns its predictions for `test`.
    """
    dataset = sort_canonically(dataset.select_labeled_rows())
    folds = []
    if len(dataset) > 1:
        folds = assign_groups(dataset, np.arange(len(dataset))).split_folds(_FOLD_COUNT)
    if not folds:
        return OutOfFoldBounds(np.empty((0, 2)), np.empty((0, 2)))

    def fit_predict_bounds(train: IntervalDataset, test: IntervalDataset) -> list[np.ndarray]:
        prediction = fit_predict(train, test)
        assert isinstance(prediction, RegressionPrediction)
        return [prediction.bounds]

    max_test_count = _MAX_RESIDUAL_COUNT // len(folds)
    folds = [
        (train, test[sample_systematically(len(test), max_test_count)]) for train, test in folds
    ]
    test_indices, [bounds] = cross_val_predict(fit_predict_bounds, dataset, folds)
    return OutOfFoldBounds(bounds, dataset.require_target().values[test_indices][:, [0, -1]])


class ConformalCalibrator:
    """Conformal calibration of prediction intervals on the transformed target scale.

    A residual is the distance by which the true interval extends beyond the predicted one, so a
    prediction interval covers an interval target only if it contains both bounds. The
    nonconformity score is the residual divided by the residual scale at the predicted center.

    Parameters
    ----------
    calibration : OutOfFoldBounds
        Cross-validated predictions and true targets, in original units.
    target_transform : TargetTransform
    """

    def __init__(self, calibration: OutOfFoldBounds, target_transform: TargetTransform) -> None:
        if (residual_count := len(calibration.y_true)) < _MIN_RESIDUAL_COUNT:
            raise IntervalDataError(
                f"A prediction interval requires at least {_MIN_RESIDUAL_COUNT} cross-validated "
                f"residuals; got {residual_count}. Fit the model to more rows."
            )
        self._target_transform = target_transform
        y_pred = target_transform.log_transform(calibration.y_pred)
        y_true = target_transform.log_transform(calibration.y_true)
        lower_residuals: np.ndarray = y_pred[:, 0] - y_true[:, 0]
        upper_residuals: np.ndarray = y_true[:, 1] - y_pred[:, 1]
        residuals = np.maximum(lower_residuals, upper_residuals).clip(0)
        centers = y_pred.mean(axis=1)
        self._fit_residual_scales(centers.round(9), residuals)
        self._nonconformity_scores = np.sort(residuals / self._predict_residual_scales(centers))

    def _fit_residual_scales(self, centers: np.ndarray, residuals: np.ndarray) -> None:
        bin_count = int(np.clip(len(residuals) // _ROWS_PER_BIN, 1, _MAX_BIN_COUNT))
        bin_edges = np.quantile(centers, np.arange(1, bin_count) / bin_count, method="lower")
        bin_indices = bin_edges.searchsorted(centers)
        overall_scale = np.quantile(residuals, _SCALE_QUANTILES).mean() or residuals.mean() or 1.0
        bin_centers, bin_scales = [], []
        for bin_index in np.unique(bin_indices):
            is_in_bin = bin_indices == bin_index
            raw_scale = np.quantile(residuals[is_in_bin], _SCALE_QUANTILES).mean()
            relative_scale = max(raw_scale / overall_scale, _MIN_RELATIVE_SCALE)
            shrinkage = is_in_bin.sum() / (is_in_bin.sum() + _SCALE_PSEUDOCOUNT)
            bin_centers.append(np.median(centers[is_in_bin]))
            bin_scales.append(overall_scale * relative_scale**shrinkage)
        self._bin_centers, self._bin_scales = np.array(bin_centers), np.array(bin_scales)

    def _predict_residual_scales(self, centers: np.ndarray) -> np.ndarray:
        """Interpolate the bins' scales. Outside the training range [0, 1], they grow linearly."""
        extrapolation = np.abs(centers - centers.clip(0, 1))
        return np.interp(centers, self._bin_centers, self._bin_scales) * (1 + extrapolation)

    def _compute_score_quantile(self, level: float) -> float:
        """Return the nonconformity score at the interpolated rank ``level * (count + 1)``."""
        scores, count = self._nonconformity_scores, len(self._nonconformity_scores)
        rank = level * (count + 1)
        if rank <= count:
            return float(np.interp(rank, np.arange(count + 1), np.r_[0, scores]))
        # There are too few scores for this level, so extrapolate with a normal tail.
        return float(scores[-1] * ndtri((1 + level) / 2) / ndtri((1 + count / (count + 1)) / 2))

    def compute_prediction_interval(
        self, prediction: RegressionPrediction, level: float
    ) -> RegressionPrediction:
        """Return intervals around `prediction` that contain the target with probability `level`."""
        transform, log_transform = self._target_transform, self._target_transform.log_transform
        lo, hi = log_transform(prediction.lo), log_transform(prediction.hi)
        margins = self._compute_score_quantile(level) * self._predict_residual_scales((lo + hi) / 2)
        lo, hi = (
            log_transform.inverse_transform(bound).clip(transform.floor, transform.ceiling)
            for bound in (lo - margins, hi + margins)
        )
        return RegressionPrediction(np.minimum(lo, prediction.lo), np.maximum(hi, prediction.hi))

"""Novelty detection by range limits on values and widths, and by conditional Gaussian z-scores."""

from collections.abc import Sequence

import numpy as np

from ..dataset import AttributeKind, IntervalDataset
from ..model_selection.groups import assign_groups
from ..preprocessing.outliers import find_inlier_extremes
from ..preprocessing.sampling import sample_systematically, sort_canonically
from ..preprocessing.scalers import RELATIVE_ROUNDING_TOLERANCE, Standardizer
from ..progress import iter_with_progress
from ..stats.pca import compute_principal_axes

# The z-score threshold is this quantile of the held-out rows' maximum z-scores, times a factor.
_THRESHOLD_QUANTILE = 0.995
# The factor is _THRESHOLD_FACTOR + _SMALL_SAMPLE_CORRECTION / row_count, because a small sample
# underestimates an extreme quantile.
_THRESHOLD_FACTOR = 1.15
_SMALL_SAMPLE_CORRECTION = 25
_MIN_Z_THRESHOLD = 4
# Large enough to estimate `_THRESHOLD_QUANTILE`, which 1 row in 200 exceeds.
_MAX_SAMPLE_SIZE = 2000
_MIN_SAMPLE_SIZE = 30
# Attributes with at least this fraction missing are excluded, or their missing values would be
# flagged as anomalous.
_MAX_MISSING_FRACTION = 0.1
# Regularizes the covariance, so that rounding errors in collinear attributes are not anomalous.
_COVARIANCE_RIDGE = 0.01


class RangeNoveltyDetector:
    """Per-attribute limits at a margin beyond the training extremes.

    The limits apply to raw values, because ranks saturate outside the training range.

    Parameters
    ----------
    lo, hi : ndarray of shape (attribute_count, row_count)
        Training bounds; NaN where missing or not applicable.
    absolute_tolerance : ndarray of shape (attribute_count,)
        Added to the margin.
    use_log_scale : bool
        Whether a positive attribute also gets a lower limit on the logarithmic scale.
    """

    def __init__(
        self, lo: np.ndarray, hi: np.ndarray, absolute_tolerance: np.ndarray, *, use_log_scale: bool
    ) -> None:
        extremes = np.array([find_inlier_extremes(*bounds) for bounds in zip(lo, hi, strict=True)])
        self.min_values, self.max_values = minima, maxima = extremes.reshape(-1, 2).T
        """The (attribute_count,) training extremes, without outliers."""
        # With few rows and many attributes, an ordinary row exceeds some extreme more often.
        observed_counts = np.maximum((~np.isnan(lo)).sum(axis=1), 1)
        relative_margins = np.minimum(2, 0.5 + 3 * len(lo) / observed_counts)
        with np.errstate(all="ignore"):
            rounding_tolerance = 1e-9 * np.maximum(abs(minima), abs(maxima))
            margins = relative_margins * (maxima - minima) + absolute_tolerance + rounding_tolerance
            self._lower_limits, self._upper_limits = minima - margins, maxima + margins
            # A price entered in thousands is near 0, which is within the margin of a wide range.
            if use_log_scale:
                log_margins = np.minimum(relative_margins * (np.log(maxima) - np.log(minima)), 100)
                log_scale_limits = minima / np.maximum(np.exp(log_margins), 4)
                self._lower_limits = np.where(
                    minima > 0, np.fmax(self._lower_limits, log_scale_limits), self._lower_limits
                )

    def compare_with_limits(self, lo: np.ndarray, hi: np.ndarray) -> np.ndarray:
        """Return an array like `lo`: 1 above the upper limit, -1 below the lower, and else 0."""
        is_above, is_below = hi > self._upper_limits[:, None], lo < self._lower_limits[:, None]
        return np.select([is_above, is_below], [1, -1], 0)


def _mask_other_kinds(
    kinds: Sequence[AttributeKind], dataset: IntervalDataset, values: np.ndarray
) -> np.ndarray:
    """Return the (attribute_count, row_count) `values`, with NaN for attributes of other kinds."""
    has_kind = np.isin(np.arange(len(values)), dataset.find_attributes(*kinds))
    return np.where(has_kind[:, None], values, np.nan)


def fit_value_range_detector(training: IntervalDataset) -> RangeNoveltyDetector:
    """Return the limits on the values of interval and numeric attributes."""
    numeric_kinds = AttributeKind.INTERVAL, AttributeKind.NUMBER
    lo = _mask_other_kinds(numeric_kinds, training, training.lo)
    hi = _mask_other_kinds(numeric_kinds, training, training.hi)
    return RangeNoveltyDetector(lo, hi, np.zeros(len(lo)), use_log_scale=True)


def compute_interval_widths(dataset: IntervalDataset) -> np.ndarray:
    """Return the (attribute_count, row_count) widths; NaN for attributes that are not intervals."""
    with np.errstate(over="ignore"):
        return _mask_other_kinds([AttributeKind.INTERVAL], dataset, dataset.hi - dataset.lo)


def fit_width_range_detector(
    training: IntervalDataset, value_detector: RangeNoveltyDetector
) -> RangeNoveltyDetector:
    """Return the limits on interval widths.

    Widths are right-skewed, so half of the maximum width is added to the margin, which about
    doubles it.
    """
    widths = compute_interval_widths(training)
    max_widths = np.array([find_inlier_extremes(values, values)[1] for values in widths])
    magnitudes = np.maximum(abs(value_detector.min_values), abs(value_detector.max_values))
    rounding_noise = 100 * RELATIVE_ROUNDING_TOLERANCE * magnitudes
    return RangeNoveltyDetector(
        widths, widths, max_widths / 2 + rounding_noise, use_log_scale=False
    )


class _ConditionalGaussian:
    """A multivariate normal with ridge covariance, fitted to (row_count, feature_count) values."""

    def __init__(self, X: np.ndarray) -> None:
        self._mean = X.mean(axis=0)
        variances, self._axes = compute_principal_axes((X - self._mean) / np.sqrt(len(X)))
        self._ridge = _COVARIANCE_RIDGE + X.shape[1] / len(X) / 4
        # The precision matrix is I / ridge + axes @ diag(corrections) @ axes.T.
        self._corrections = 1 / (variances + self._ridge) - 1 / self._ridge
        self._precision_diagonal = self._axes**2 @ self._corrections + 1 / self._ridge

    def compute_z_scores(self, X: np.ndarray) -> np.ndarray:
        """Return the absolute z-score of each value, conditional on the others in its row."""
        centered = X - self._mean
        gradients = (
            centered / self._ridge + (centered @ self._axes * self._corrections) @ self._axes.T
        )
        return np.abs(gradients) / np.sqrt(self._precision_diagonal)


class GaussianNoveltyDetector:
    """A detector of centers that are within range, but unlikely given the row's other centers.

    It flags nothing unless it has at least 2 varying attributes and `_MIN_SAMPLE_SIZE` complete
    rows.

    Parameters
    ----------
    training : IntervalDataset
    used_attribute_indices : sequence of int
        The attributes on which the model's predictions depend.
    value_detector : RangeNoveltyDetector
        Provides the extremes to which the centers are clipped.
    """

    def __init__(
        self,
        training: IntervalDataset,
        used_attribute_indices: Sequence[int],
        value_detector: RangeNoveltyDetector,
    ) -> None:
        minima, maxima = value_detector.min_values, value_detector.max_values
        self._attribute_indices = [i for i in used_attribute_indices if maxima[i] > minima[i]]
        self._min_values = minima[self._attribute_indices, None]
        self._max_values = maxima[self._attribute_indices, None]
        self._z_threshold = np.inf
        if len(self._attribute_indices) < 2 or len(training) < _MIN_SAMPLE_SIZE:
            return
        sample = sort_canonically(training).select_rows(
            sample_systematically(len(training), _MAX_SAMPLE_SIZE)
        )
        centers = self._normalize_centers(sample)
        centers[np.isnan(centers).mean(axis=1) >= _MAX_MISSING_FRACTION] = np.nan
        self._standardizer = Standardizer(centers)
        X = self._standardize_centers(sample)
        complete_indices = np.flatnonzero(~np.isnan(X).any(axis=1))
        if X.shape[1] < 2 or len(complete_indices) < _MIN_SAMPLE_SIZE:
            return
        X = X[complete_indices]
        folds = assign_groups(sample, np.arange(len(sample)))[complete_indices].split_folds()
        max_z_scores = [
            _ConditionalGaussian(X[train_indices]).compute_z_scores(X[test_indices]).max(axis=1)
            for train_indices, test_indices in iter_with_progress(folds)
            if len(train_indices)
        ]
        if max_z_scores:
            quantile = np.quantile(
                np.concatenate(max_z_scores), _THRESHOLD_QUANTILE, method="higher"
            )
            factor = _THRESHOLD_FACTOR + _SMALL_SAMPLE_CORRECTION / len(X)
            self._z_threshold = max(quantile * factor, _MIN_Z_THRESHOLD)
            self._gaussian = _ConditionalGaussian(X)

    def _normalize_centers(self, dataset: IntervalDataset) -> np.ndarray:
        """Return the (feature_count, row_count) centers, clipped and scaled to [0, 1]."""
        centers = dataset.lo[self._attribute_indices] / 2 + dataset.hi[self._attribute_indices] / 2
        # Halving prevents overflow in the differences.
        half_offsets = centers.clip(self._min_values, self._max_values) / 2 - self._min_values / 2
        return half_offsets / (self._max_values / 2 - self._min_values / 2)

    def _standardize_centers(self, dataset: IntervalDataset) -> np.ndarray:
        """Return the (row_count, varying_count) standardized centers; NaN where missing."""
        centers = self._normalize_centers(dataset)
        is_missing = np.isnan(centers[self._standardizer.is_varying].T)
        return np.where(is_missing, np.nan, self._standardizer(centers))

    def find_most_anomalous_attribute(self, queries: IntervalDataset) -> np.ndarray:
        """Return each query's attribute index with the highest z-score; -1 if it is not novel."""
        if np.isinf(self._z_threshold):
            return np.full(len(queries), -1)
        X = self._standardize_centers(queries)
        z_scores = np.nan_to_num(self._gaussian.compute_z_scores(X))
        varying_indices = np.array(self._attribute_indices)[self._standardizer.is_varying]
        attribute_indices = varying_indices[z_scores.round(9).argmax(axis=1)]
        return np.where(z_scores.max(axis=1) > self._z_threshold, attribute_indices, -1)

"""Descriptive statistics and Pearson correlations of intervals.

Values are assumed to be uniformly distributed within each interval (Bertrand and Goupil).
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..dataset import IntervalDataset
from ..parallel import split_into_slices
from ..preprocessing.scalers import RELATIVE_ROUNDING_TOLERANCE, RangeScaler
from ..progress import iter_with_progress

_BATCH_CELL_COUNT = 1 << 20


@dataclass(frozen=True, eq=False, kw_only=True)
class DescriptiveStatistics:
    """Statistics of shape (attribute_count,); NaN for an attribute that has no values."""

    mean_lower: np.ndarray
    mean_upper: np.ndarray
    mean: np.ndarray
    standard_deviation: np.ndarray
    minimum: np.ndarray
    maximum: np.ndarray
    median_width: np.ndarray
    missing_count: np.ndarray


def _compute_observed_means(values: np.ndarray) -> np.ndarray:
    """Return the (attribute_count, 1) means of the non-NaN `values`; NaN if there are none."""
    # np.nanmean warns on an empty slice, and a warnings filter is not thread-safe.
    counts = np.count_nonzero(~np.isnan(values), axis=1, keepdims=True)
    return np.nansum(values, axis=1, keepdims=True) / np.where(counts > 0, counts, np.nan)


def _compute_observed_median(values: np.ndarray) -> float:
    """Return the median of the non-NaN `values`; NaN if there are none."""
    observed = values[~np.isnan(values)]
    return float(np.median(observed)) if len(observed) else np.nan


class IntervalMoments(NamedTuple):
    """Moments of each attribute, of shape (attribute_count, 1); NaN if it has no values."""

    mean_center: np.ndarray
    mean_radius: np.ndarray
    center_variance: np.ndarray
    total_variance: np.ndarray
    """The center variance plus the mean within-interval variance, radius² / 3."""


def compute_interval_moments(centers: np.ndarray, radii: np.ndarray) -> IntervalMoments:
    """Return the moments of (attribute_count, row_count) intervals, ignoring missing values."""
    mean_center = _compute_observed_means(centers)
    center_variance = _compute_observed_means((centers - mean_center) ** 2)
    return IntervalMoments(
        mean_center=mean_center,
        mean_radius=_compute_observed_means(radii),
        center_variance=center_variance,
        total_variance=center_variance + _compute_observed_means(radii**2) / 3,
    )


def _describe_batch(lo: np.ndarray, hi: np.ndarray) -> list[np.ndarray]:
    """Return the statistics of a batch of attributes, in `DescriptiveStatistics` field order."""
    scaler = RangeScaler(lo, hi)
    moments = compute_interval_moments(*scaler.transform(lo, hi))
    scale, origin = scaler.scale[:, 0], scaler.origin[:, 0]
    center, radius = moments.mean_center[:, 0], moments.mean_radius[:, 0]
    return [
        *(origin + scale * mean for mean in (center - radius, center + radius, center)),
        scale * np.sqrt(moments.total_variance[:, 0]),
        np.fmin.reduce(lo, axis=1),
        np.fmax.reduce(hi, axis=1),
        np.array([_compute_observed_median(widths) for widths in hi - lo]),
        np.isnan(lo).sum(axis=1),
    ]


def compute_descriptive_statistics(dataset: IntervalDataset) -> DescriptiveStatistics:
    """Return each attribute's statistics. The variance includes that within the intervals."""
    batches = split_into_slices(len(dataset.attributes), _BATCH_CELL_COUNT // len(dataset))
    statistics = np.hstack(
        [
            _describe_batch(dataset.lo[batch], dataset.hi[batch])
            for batch in iter_with_progress(batches)
        ]
    )
    return DescriptiveStatistics(
        **dict(zip(DescriptiveStatistics.__annotations__, statistics, strict=True))
    )


def estimate_rounding_noise(scaler: RangeScaler) -> np.ndarray:
    """Return the (attribute_count, 1) deviation of scaled centers that rounding can cause."""
    return RELATIVE_ROUNDING_TOLERANCE * (
        1 + np.abs(scaler.origin) / np.where(scaler.scale > 0, scaler.scale, 1)
    )


def compute_correlations(dataset: IntervalDataset) -> np.ndarray:
    """Return the Pearson correlation matrix of the centers, with pairwise deletion.

    An entry is NaN if either attribute is constant on the rows that have both.
    """
    scaler, attribute_count = RangeScaler(dataset.lo, dataset.hi), len(dataset.attributes)
    centers = scaler.transform(dataset.lo, dataset.hi)[0]
    centers -= _compute_observed_means(centers)
    # np.corrcoef has no pairwise deletion. pandas' `corr` has, but loops over the pairs, which
    # takes about 8 times as long as these matrix products.
    counts, sums, square_sums, product_sums = np.zeros((4, attribute_count, attribute_count))
    batches = split_into_slices(len(dataset), _BATCH_CELL_COUNT // attribute_count)
    for batch in iter_with_progress(batches):
        is_observed = np.isfinite(centers[:, batch]).astype(float)
        values = np.nan_to_num(centers[:, batch])
        counts += is_observed @ is_observed.T
        sums += values @ is_observed.T
        square_sums += values**2 @ is_observed.T
        product_sums += values @ values.T
    with np.errstate(all="ignore"):
        # Variances and covariances are multiplied by `counts`, which cancels in the ratio.
        variances = square_sums - sums**2 / counts
        noise_floor = np.maximum(
            RELATIVE_ROUNDING_TOLERANCE * square_sums, counts * estimate_rounding_noise(scaler) ** 2
        )
        variances[(variances <= noise_floor) | (counts < 2)] = np.nan
        covariances = product_sums - sums * sums.T / counts
        return (covariances / np.sqrt(variances * variances.T)).clip(-1, 1)

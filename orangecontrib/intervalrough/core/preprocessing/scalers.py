"""Range scaling and standardization, fitted on the training rows, and rounding-noise removal.

Each scaler applies one increasing map per attribute, the same for both bounds. `lo` and `hi` have
shape (attribute_count, row_count) throughout.
"""

import numpy as np

from ..dataset import IntervalDataset

# Scaled queries are clipped to this magnitude, so that their squares cannot overflow.
MAX_SCALED_VALUE = 1e100

RELATIVE_ROUNDING_TOLERANCE = 2e-14
"""Relative differences below this are floating-point rounding errors."""


def compute_origin_and_range(lo: np.ndarray, hi: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the (attribute_count, 1) origins and ranges; 0 for an attribute without values.

    The origin is the point of the range nearest to 0. Subtracting it preserves the precision of
    timestamps, and also that of small values in a column with large ones.
    """
    min_values = np.nan_to_num(np.fmin.reduce(lo, axis=1, keepdims=True, initial=np.nan))
    max_values = np.nan_to_num(np.fmax.reduce(hi, axis=1, keepdims=True, initial=np.nan))
    return np.clip(0, min_values, max_values), max_values - min_values


def compute_centers_and_radii(
    lo: np.ndarray, hi: np.ndarray, origin: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the midpoints relative to the (attribute_count, 1) `origin`, and the half-widths."""
    centers, radii = lo - origin, hi - origin
    centers += radii
    centers /= 2
    np.subtract(hi, lo, out=radii)
    radii /= 2
    return centers, radii


def remove_rounding_noise(lo: np.ndarray, hi: np.ndarray) -> None:
    """Make attributes that vary only by rounding errors constant, in place.

    Ranks would amplify that noise.
    """
    bounds = lo, hi
    minima = np.array([np.fmin.reduce(bound, axis=1, initial=np.nan) for bound in bounds])
    maxima = np.array([np.fmax.reduce(bound, axis=1, initial=np.nan) for bound in bounds])
    tolerances = RELATIVE_ROUNDING_TOLERANCE * np.abs(maxima).max(axis=0)
    is_constant = (maxima - minima <= tolerances).all(axis=0)
    for index in np.flatnonzero(is_constant):
        is_observed = ~np.isnan(lo[index])
        lo[index, is_observed], hi[index, is_observed] = minima[:, index]


def compute_scaled_widths(dataset: IntervalDataset, ranges: np.ndarray) -> np.ndarray:
    """Return the interval widths divided by the (attribute_count, 1) `ranges`.

    They are rounded, so that equal widths remain tied in any unit of measurement.
    """
    with np.errstate(over="ignore"):
        widths = (dataset.hi - dataset.lo) / np.where(ranges > 0, ranges, 1)
        return widths.clip(0, MAX_SCALED_VALUE).round(9)


def round_significant(values: np.ndarray, magnitudes: np.ndarray | None = None) -> np.ndarray:
    """Round `values` to 14 significant digits of `magnitudes` (default: their absolute values)."""
    magnitudes = np.abs(values) if magnitudes is None else magnitudes
    with np.errstate(all="ignore"):
        prescale = np.where(magnitudes < 1e-280, 1e100, 1)  # prevents overflow in `scale`
        scale = 10.0 ** (13 - np.floor(np.log10(magnitudes * prescale)))
        rounded = np.round(values * prescale * scale) / scale / prescale
        return np.where(magnitudes > 0, rounded, values)


class Standardizer:
    """Z-scores with mean imputation, without the constant features.

    Parameters
    ----------
    columns : ndarray of shape (feature_count, row_count)
        Training values, with NaN where missing.
    """

    def __init__(self, columns: np.ndarray) -> None:
        counts = np.maximum((~np.isnan(columns)).sum(axis=1), 1)
        means = np.nansum(columns, axis=1) / counts
        deviations = np.sqrt(np.nansum((columns - means[:, None]) ** 2, axis=1) / counts)
        self.is_varying = deviations > 1e-9
        self._means, self._deviations = means[self.is_varying], deviations[self.is_varying]

    def __call__(self, columns: np.ndarray) -> np.ndarray:
        """Map (feature_count, row_count) values to (row_count, varying_count) z-scores."""
        z_scores = np.ascontiguousarray(columns[self.is_varying].T)
        z_scores -= self._means
        z_scores /= self._deviations
        return np.nan_to_num(z_scores, copy=False)


class RangeScaler:
    """A map from bounds to centers and radii, divided by each attribute's training range."""

    def __init__(self, lo: np.ndarray, hi: np.ndarray) -> None:
        self.origin, self.scale = compute_origin_and_range(lo, hi)

    def transform(self, lo: np.ndarray, hi: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the scaled centers and radii, each with the shape of `lo`."""
        is_constant = self.scale[:, 0] == 0
        centers_and_radii = compute_centers_and_radii(lo, hi, self.origin)
        for values in centers_and_radii:
            with np.errstate(over="ignore"):
                values /= np.where(is_constant[:, None], 1, self.scale)
            values.clip(-MAX_SCALED_VALUE, MAX_SCALED_VALUE, out=values)
            # A constant attribute has no scale, so only the sign of a difference is meaningful.
            values[is_constant] = np.sign(values[is_constant])
        return centers_and_radii


class RankVarianceScaler(RangeScaler):
    """A map from mid-ranks to centers and radii, divided by the ranks' standard deviation."""

    def __init__(self, lo: np.ndarray, hi: np.ndarray) -> None:
        is_observed = ~np.isnan(lo)
        bound_counts = np.maximum(2 * is_observed.sum(axis=1, keepdims=True), 1)
        self.origin = (bound_counts - 1) / 2
        square_sums = sum(
            np.einsum("ij,ij->i", ranks, ranks) for ranks in (np.fmax(lo, 0), np.fmax(hi, 0))
        )
        variances = np.reshape(square_sums, (-1, 1)) / bound_counts - self.origin**2
        # Non-constant mid-ranks have a variance of at least about bound_count / 4.
        self.scale = np.sqrt(variances * (variances > 0.1))

"""Principal component analysis (PCA) of intervals by the centers method."""

from dataclasses import dataclass

import numpy as np

from ..dataset import IntervalDataset
from ..preprocessing.scalers import RangeScaler
from ..progress import report_progress
from .descriptive import compute_interval_moments, estimate_rounding_noise

# Lower bound on an attribute's scale, as a fraction of its total standard deviation. If the centers
# are nearly constant, as in a tolerance, dividing by their deviation would inflate the radii.
_MIN_SCALE_FRACTION = 0.2


def compute_principal_axes(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the ascending eigenvalues and the (feature_count, rank) eigenvectors of XᵀX.

    `X` has shape (row_count, feature_count). The cost is linear in its longer dimension.
    """
    if X.shape[1] <= len(X):
        eigenvalues, axes = np.linalg.eigh(X.T @ X)
        return eigenvalues.clip(0), axes
    eigenvalues, left_vectors = np.linalg.eigh(X @ X.T)
    is_nonzero = eigenvalues > 1e-12 * eigenvalues[-1]
    eigenvalues = eigenvalues[is_nonzero]
    return eigenvalues, X.T @ (left_vectors[:, is_nonzero] / np.sqrt(eigenvalues))


@dataclass(frozen=True, eq=False, kw_only=True)
class PrincipalComponents:
    """Principal components of the standardized centers."""

    means: np.ndarray
    """(attribute_count, 1) mean centers."""
    scales: np.ndarray
    """(attribute_count, 1) divisors; infinite for an attribute with constant centers."""
    mean_radii: np.ndarray
    """(attribute_count, 1) A missing value is imputed with the mean center and this radius."""
    loadings: np.ndarray
    """(component_count, attribute_count)"""
    explained_variance_ratio: np.ndarray
    """For all components with nonzero variance, including those without `loadings`."""

    def standardize_bounds(self, lo: np.ndarray, hi: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the standardized, imputed (attribute_count, row_count) centers and radii."""
        centers = np.nan_to_num((lo / 2 + hi / 2 - self.means) / self.scales)
        return centers, np.where(np.isnan(lo), self.mean_radii, hi / 2 - lo / 2) / self.scales

    def transform(self, lo: np.ndarray, hi: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the (component_count, row_count) bounds of each row's projected hyperrectangle.

        A row whose values are all missing gets NaN.
        """
        centers, radii = self.standardize_bounds(lo, hi)
        centers, radii = self.loadings @ centers, np.abs(self.loadings) @ radii
        centers[:, np.isnan(lo).all(axis=0)] = np.nan
        return centers - radii, centers + radii


def fit_pca(dataset: IntervalDataset, max_component_count: int) -> PrincipalComponents:
    """Return the first `max_component_count` components, or fewer if the rank is lower."""
    scaler = RangeScaler(dataset.lo, dataset.hi)
    centers, radii = scaler.transform(dataset.lo, dataset.hi)
    moments = compute_interval_moments(centers, radii)
    means, mean_radii = np.nan_to_num(moments.mean_center), np.nan_to_num(moments.mean_radius)
    deviations = np.nan_to_num(np.sqrt(moments.center_variance))
    is_constant = deviations <= estimate_rounding_noise(scaler)
    deviations = np.fmax(deviations, _MIN_SCALE_FRACTION * np.sqrt(moments.total_variance))
    deviations[is_constant] = np.inf
    report_progress(0.4)
    z_scores = np.nan_to_num((centers - means) / deviations, copy=False)
    variances, axes = compute_principal_axes(z_scores.T)
    component_indices = np.flatnonzero(variances > 1e-10 * variances.max(initial=0))[::-1]
    loadings = axes[:, component_indices[:max_component_count]].T
    # The sign of an eigenvector is arbitrary, so make its largest loading positive.
    largest_indices = np.abs(loadings).round(9).argmax(axis=1)
    loadings = loadings * np.sign(loadings[np.arange(len(loadings)), largest_indices])[:, None]
    return PrincipalComponents(
        means=scaler.origin + scaler.scale * means,
        scales=deviations * np.where(scaler.scale > 0, scaler.scale, 1),
        mean_radii=scaler.scale * mean_radii,
        loadings=loadings,
        explained_variance_ratio=variances[component_indices] / variances[component_indices].sum(),
    )

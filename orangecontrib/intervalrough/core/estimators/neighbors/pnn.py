"""The probabilistic neural network (PNN): a Parzen-window classifier with a Gaussian kernel.

For a numeric or interval target, it is Nadaraya-Watson kernel regression.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from ...distances.fitted_distance import ScaledRows
from ...errors import IntervalDataError
from ...parallel import map_in_threads
from ...parameter_checks import is_number
from ...preprocessing.sampling import sample_systematically
from ...progress import progress_scope
from ..base import RawPredictions, TrainingSet
from .base import DistancePredictor
from .tuning import TuningSample, find_first_minimum, minimize_golden_section

# The candidates for sigma, in multiples of the median nonzero nearest-neighbor distance.
_SIGMA_MULTIPLIERS = 2.0 ** (np.arange(-12, 7) / 3)
# Enough rows for that median, which only has to center the grid.
_NEIGHBOR_DISTANCE_SAMPLE_SIZE = 64
# Squared distances within this relative difference are equal, however small sigma is.
_RELATIVE_TOLERANCE = 1e-12
# From this many training rows on, sigma is tuned by golden-section search, and prediction may use
# single precision.
_LARGE_TRAINING_ROW_COUNT = 2000
# Single precision is used if the bound on each vote's relative error is below this. The typical
# error is 1% of the bound.
_MAX_SINGLE_PRECISION_ERROR = 0.01
# A query whose vote sums are all below this may have underflowed, and is recomputed.
_MIN_SINGLE_PRECISION_SCORE = 1e-15
# The number of tuning batches whose distances are cached during the golden-section search.
_BATCH_CACHE_SIZE = 16


def check_sigma(sigma: float | None) -> None:
    """Raise `IntervalDataError` unless `sigma` is a finite positive number or None."""
    if sigma is not None and not (is_number(sigma) and 0 < sigma < np.inf):
        raise IntervalDataError(f"sigma is {sigma!r}. Use a number above 0, or None for automatic.")


class PNN(DistancePredictor):
    """Gaussian-kernel classifier and regressor.

    Parameters
    ----------
    training : TrainingSet
        The rows of each class must be consecutive, as they are in canonical order.
    sigma : float or None
        The kernel bandwidth. None selects it by cross-validation.
    equal_priors : bool, default=False
        Whether to divide each class's votes by its total weight. Ignored for regression.
    single_precision : bool, default=False
        Whether prediction may use float32. Ignored below `_LARGE_TRAINING_ROW_COUNT` rows.
    """

    def __init__(
        self,
        training: TrainingSet,
        sigma: float | None,
        *,
        equal_priors: bool = False,
        single_precision: bool = False,
    ) -> None:
        check_sigma(sigma)
        self.training = training
        self.equal_priors = equal_priors and training.has_classes
        self.single_precision = single_precision and len(training) >= _LARGE_TRAINING_ROW_COUNT
        if training.has_classes:
            self._class_start_indices = np.flatnonzero(np.diff(training.classes, prepend=-1))
            self._class_weights = np.bincount(
                training.classes, training.weights, len(training.class_codes)
            )
        else:
            self._y_and_ones = np.column_stack([training.y_standardized, np.ones(len(training))])
        self._is_weighted = bool((training.weights != 1).any())
        self.sigma = self._tune_sigma() if sigma is None else float(sigma)

    def refit(self, training: TrainingSet) -> "PNN":
        """Return a PNN with the same hyperparameters, fitted to `training`."""
        return PNN(
            training,
            self.sigma,
            equal_priors=self.equal_priors,
            single_precision=self.single_precision,
        )

    def _predict_tile(self, queries: ScaledRows) -> RawPredictions:
        if self.single_precision:
            distance = self.training.distance
            squared_distances, error_bound = distance.compute_squared(queries, np.float32)
            if error_bound < _MAX_SINGLE_PRECISION_ERROR * 2 * self.sigma * self.sigma:
                vote_sums = self._sum_votes(squared_distances, self.sigma, out=squared_distances)
                values = self.training.normalize_votes(vote_sums)
                may_underflow = np.abs(vote_sums).max(axis=1) < _MIN_SINGLE_PRECISION_SCORE
                if len(indices := np.flatnonzero(may_underflow)):
                    values[indices] = self._predict_in_double_precision(queries[indices])
                return RawPredictions.from_values(values)
        return RawPredictions.from_values(self._predict_in_double_precision(queries))

    def _predict_in_double_precision(self, queries: ScaledRows) -> np.ndarray:
        return self._predict_from_distances(*self.training.distance.compute_squared(queries))

    def _predict_from_distances(
        self, squared_distances: np.ndarray, error_bound: float = 0
    ) -> np.ndarray:
        shifted = _subtract_row_minima(squared_distances, error_bound)
        return self.training.normalize_votes(self._sum_votes(shifted, self.sigma, out=shifted))

    def _sum_votes(
        self,
        squared_distances: np.ndarray,
        sigma: float,
        out: np.ndarray,
        held_out_indices: np.ndarray | None = None,
    ) -> np.ndarray:
        """Return the Gaussian votes, summed as `TrainingSet.normalize_votes` takes them.

        `out` is a buffer of the shape of `squared_distances`, and may be the same array. If the
        queries are the training rows `held_out_indices`, equal priors exclude each one's weight.
        """
        training, limits = self.training, np.finfo(out.dtype)
        gamma = np.clip(0.5 / sigma / sigma, float(limits.tiny), float(limits.max))
        # exp is very slow where it underflows, so the exponent is clipped, and sums of clipped
        # votes are set to exactly 0.
        min_exponent = 0.9 * np.log(float(limits.tiny))
        with np.errstate(over="ignore"):
            votes = np.multiply(squared_distances, -float(gamma), out=out)
        np.exp(votes.clip(float(min_exponent), 0, out=votes), out=votes)
        if self._is_weighted:
            votes *= training.weights / training.weights.max()
        negligible_sum = 2 * votes.shape[1] * np.exp(min_exponent)
        if not training.has_classes:
            vote_sums = (votes @ self._y_and_ones.astype(votes.dtype, copy=False)).astype(float)
            return vote_sums * (vote_sums[:, -1:] > negligible_sum)
        vote_sums = np.zeros((len(votes), len(training.class_codes)))
        class_indices = training.classes[self._class_start_indices]
        vote_sums[:, class_indices] = np.add.reduceat(votes, self._class_start_indices, axis=1)
        vote_sums *= vote_sums > negligible_sum
        if self.equal_priors:
            class_weights = self._class_weights
            if held_out_indices is not None:
                y_onehot = training.encode_targets(held_out_indices)
                class_weights = class_weights - y_onehot * training.weights[held_out_indices, None]
            np.divide(vote_sums, class_weights, out=vote_sums, where=class_weights > 0)
        return vote_sums

    def _compute_held_out_distances(self, row_indices: np.ndarray) -> tuple[np.ndarray, float]:
        """Return squared distances from training rows, and their error bound.

        The distances to the rows that cross-validation excludes with each one are infinite.
        """
        distance = self.training.distance
        squared_distances, error_bound = distance.compute_squared(distance.reference[row_indices])
        self.training.groups.mask_dependent_rows(squared_distances, row_indices)
        return squared_distances, error_bound

    def _estimate_neighbor_distance(self) -> float:
        """Return the median distance to the nearest distinct row outside a row's group."""
        row_indices = sample_systematically(len(self.training), _NEIGHBOR_DISTANCE_SAMPLE_SIZE)

        def compute_minima(tile: slice) -> np.ndarray:
            squared_distances, error_bound = self._compute_held_out_distances(row_indices[tile])
            squared_distances[squared_distances <= 2 * error_bound + 1e-24] = np.inf
            return squared_distances.min(axis=1)

        tiles = self.training.distance.split_queries(len(row_indices))
        minima = np.concatenate(map_in_threads(compute_minima, tiles))
        minima = minima[np.isfinite(minima)]
        return float(np.sqrt(np.median(minima))) if len(minima) else 1.0

    def _tune_sigma(self) -> float:
        if len(self.training) < 2:
            return 1.0
        with progress_scope(0.1):
            sigmas = self._estimate_neighbor_distance() * _SIGMA_MULTIPLIERS
        sample = TuningSample(self.training, equal_priors=self.equal_priors)

        @lru_cache(_BATCH_CACHE_SIZE)
        def compute_batch_distances(batch_index: int) -> np.ndarray:
            distances, error_bound = self._compute_held_out_distances(sample.batches[batch_index])
            return _subtract_row_minima(distances, error_bound).astype(np.float32)

        def compute_errors(sigma_indices: Sequence[int]) -> np.ndarray:
            def compute_vote_sums(batch_index: int) -> list[np.ndarray]:
                distances = compute_batch_distances(batch_index)
                buffer, row_indices = np.empty_like(distances), sample.batches[batch_index]
                return [
                    self._sum_votes(distances, float(sigmas[index]), buffer, row_indices)
                    for index in sigma_indices
                ]

            return sample.compute_errors(compute_vote_sums)

        # A full grid search would slow cross-validation by 10% or more.
        if len(self.training) >= _LARGE_TRAINING_ROW_COUNT:
            return float(sigmas[minimize_golden_section(compute_errors, len(sigmas))])
        return float(sigmas[find_first_minimum(compute_errors(range(len(sigmas))))])


def _subtract_row_minima(squared_distances: np.ndarray, error_bound: float) -> np.ndarray:
    """Shift each row's minimum to 0 in place, so that the nearest row's vote cannot underflow."""
    minima = np.nan_to_num(squared_distances.min(axis=1, keepdims=True), posinf=0)
    squared_distances -= minima * (1 + _RELATIVE_TOLERANCE) + 2 * error_bound
    return squared_distances.clip(0, np.inf, out=squared_distances)

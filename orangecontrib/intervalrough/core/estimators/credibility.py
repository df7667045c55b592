"""Bühlmann credibility: the observed frequencies of a query that equals repeated training rows.

Hyperparameters are tuned with duplicates held out, that is, for new feature values. An estimator
then smooths away what is particular to a known product, however many of its sales were observed.
For such a query, the prediction moves toward the mean target of its n duplicates by the factor
``n / (n + pseudocount)``. This is the best linear predictor of a random intercept per group.
"""

import numpy as np

from ..dataset import IntervalDataset
from ..model_selection.groups import SampleGroups
from ..preprocessing.duplicates import find_duplicate_ids
from ..preprocessing.sampling import hash_rows, mix_hash_bits, sample_systematically
from .base import Predictor, RawPredictions, TrainingSet

# Enough groups to estimate one variance.
_MAX_SAMPLED_GROUP_COUNT = 300
# A lower variance of the one-hot or standardized targets is rounding error.
_MIN_VARIANCE = 1e-12


def _hash_cells(dataset: IntervalDataset) -> np.ndarray:
    """Return (attribute_count, row_count) hashes, whose sum over the attributes is a row's key."""
    hashes = hash_rows(dataset.lo.ravel(), dataset.hi.ravel()).reshape(dataset.lo.shape)
    return mix_hash_bits(hashes + np.arange(len(hashes), dtype=np.uint64)[:, None])


class _DuplicateStatistics:
    """The features, size and mean target of each group of two or more duplicates in `training`."""

    def __init__(self, training: TrainingSet) -> None:
        order = training.distance.order
        groups = SampleGroups("rows", find_duplicate_ids(training.dataset)[order])
        y, weights = training.encode_targets(), training.weights
        means = groups.sum_by_group(y * weights[:, None]) / groups.sum_by_group(weights)
        squared_deviations = ((y - means[groups.codes]) ** 2).sum(axis=1)
        degrees_of_freedom = len(y) - groups.group_count
        self.within_variance = float(squared_deviations.sum() / degrees_of_freedom)

        first_indices = np.sort(np.unique(groups.codes, return_index=True)[1])
        codes = groups.codes[first_indices]
        is_repeated = groups.sizes[codes] > 1
        first_indices, codes = first_indices[is_repeated], codes[is_repeated]
        self.rows = training.dataset.select_rows(order[first_indices])
        self.sizes, self.means = groups.sizes[codes], means[codes]


def _scale_by_prior(predictor: Predictor, values: np.ndarray, exponent: int) -> np.ndarray:
    """Undo (`exponent` 1) or apply (-1) the equal priors of `predictor`, if it has them."""
    if not predictor.equal_priors:
        return values
    return predictor.training.normalize_votes(values * predictor.training.prior**exponent)


def estimate_credibility_pseudocount(predictor: Predictor) -> float | None:
    """Return the variance within groups of duplicates over the unexplained variance between them.

    The result is None if there is nothing to correct: the duplicates are copies with equal
    targets, or `predictor` fits their means within sampling error. It is also None with a subject
    or a time, as their rows are not independent observations.
    """
    training = predictor.training
    if not len(training) or training.groups.kind != "rows" or training.groups.are_singletons:
        return None
    statistics = _DuplicateStatistics(training)
    if statistics.within_variance < _MIN_VARIANCE:
        return None
    indices = sample_systematically(len(statistics.sizes), _MAX_SAMPLED_GROUP_COUNT)
    values = predictor.predict_raw(statistics.rows.select_rows(indices)).values
    residuals = statistics.means[indices] - _scale_by_prior(predictor, values, 1)
    sampling_variances = statistics.within_variance / statistics.sizes[indices]
    between_variance = float(((residuals**2).sum(axis=1) - sampling_variances).mean())
    if between_variance < _MIN_VARIANCE:
        return None
    return statistics.within_variance / between_variance


class CredibilityPredictor(Predictor):
    """Wraps `predictor`, and corrects its predictions for queries that equal repeated rows.

    `pseudocount` is the number of duplicates whose mean target weighs as much as the prediction.
    """

    def __init__(self, predictor: Predictor, pseudocount: float) -> None:
        self.training, self.equal_priors = predictor.training, predictor.equal_priors
        self._predictor = predictor
        statistics = _DuplicateStatistics(self.training)
        keys = _hash_cells(statistics.rows).sum(axis=0)
        order = keys.argsort()
        self._keys, self._means = keys[order], statistics.means[order]
        self._credibilities = (statistics.sizes / (statistics.sizes + pseudocount))[order]

    def predict_raw(self, queries: IntervalDataset) -> RawPredictions:
        """Correct the wrapped predictor's predictions where a query has duplicates in training."""
        values, class_indices = self._predictor.predict_raw(queries)
        is_known = self._correct_values(values, _hash_cells(queries).sum(axis=0))
        class_indices[is_known] = self.training.select_classes(values[is_known])
        return RawPredictions(values, class_indices)

    def predict_perturbed_raw(
        self, row: IntervalDataset, background_rows: IntervalDataset
    ) -> np.ndarray:
        """Correct the perturbations of `row` that have duplicates in training."""
        values = self._predictor.predict_perturbed_raw(row, background_rows)
        row_hashes = _hash_cells(row)
        keys = row_hashes.sum(axis=0) - row_hashes + _hash_cells(background_rows)
        self._correct_values(values, keys.T)
        return values

    def find_neighbors(self, queries: IntervalDataset, count: int) -> np.ndarray:
        """Return the wrapped predictor's neighbors."""
        return self._predictor.find_neighbors(queries, count)

    def _correct_values(self, values: np.ndarray, keys: np.ndarray) -> np.ndarray:
        """Update the (..., output_count) `values` in place; return the mask of the known `keys`."""
        indices = self._keys.searchsorted(keys).clip(max=len(self._keys) - 1)
        is_known = self._keys[indices] == keys
        indices = indices[is_known]
        estimates = _scale_by_prior(self, values[is_known], 1)
        estimates += self._credibilities[indices, None] * (self._means[indices] - estimates)
        values[is_known] = _scale_by_prior(self, estimates, -1)
        return is_known

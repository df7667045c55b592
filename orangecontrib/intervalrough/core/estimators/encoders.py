"""One-hot encoding and out-of-fold target encoding of categorical and set attributes."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from ..dataset import Attribute, AttributeKind, IntervalDataset
from ..stats.pca import compute_principal_axes
from .base import TrainingSet

# Per attribute. Each indicator is one feature.
_MAX_INDICATOR_COUNT = 64
# From this many categories on, an attribute is target-encoded.
_MIN_HIGH_CARDINALITY = 20
# A target with more columns is reduced to this many principal components.
_MAX_TARGET_COMPONENT_COUNT = 6
_FOLD_COUNT = 10
# Shrinks each category's mean as if it had this many more rows at the overall mean.
_PSEUDOCOUNT = 1


def is_high_cardinality(dataset: IntervalDataset, attribute_index: int) -> bool:
    """Return whether the attribute is target-encoded. A set is always encoded by its elements."""
    if dataset.attributes[attribute_index].kind is AttributeKind.SET:
        return False
    codes = dataset.lo[attribute_index]
    return len(np.unique(codes[~np.isnan(codes)])) >= _MIN_HIGH_CARDINALITY


@dataclass(frozen=True, eq=False)
class IndicatorEncoder:
    """One-hot encoder of an attribute's most frequent categories or set elements."""

    attribute: int
    """The attribute's index."""
    categories: list[object]
    """The category code or set element of each indicator."""

    @classmethod
    def fit(cls, dataset: IntervalDataset, attribute_index: int) -> "IndicatorEncoder":
        """Select up to `_MAX_INDICATOR_COUNT` categories by their frequency in `dataset`."""
        attribute, column = dataset.attributes[attribute_index], dataset.lo[attribute_index]
        codes, row_counts = np.unique(column[~np.isnan(column)].astype(int), return_counts=True)
        frequencies: Counter[object] = Counter()
        for code, row_count in zip(codes.tolist(), row_counts.tolist(), strict=True):
            frequencies.update(dict.fromkeys(_get_elements(attribute, code), row_count))
        # Equally frequent categories are kept or dropped together, so that names have no effect.
        max_dropped_frequency = [0, *sorted(frequencies.values())[:-_MAX_INDICATOR_COUNT]][-1]
        categories = [key for key, count in frequencies.items() if count > max_dropped_frequency]
        return cls(attribute_index, sorted(categories, key=str))

    def __call__(self, dataset: IntervalDataset) -> np.ndarray:
        """Return the (len(categories), row_count) indicators; all 0 for a missing value."""
        codes, code_indices = np.unique(dataset.lo[self.attribute], return_inverse=True)
        indicators = np.zeros((len(self.categories), len(codes)))
        for index, code in enumerate(codes[~np.isnan(codes)].astype(int).tolist()):
            elements = _get_elements(dataset.attributes[self.attribute], code)
            indicators[:, index] = [category in elements for category in self.categories]
        return indicators[:, code_indices]


@dataclass(frozen=True, eq=False)
class TargetMeanEncoder:
    """Target encoder: maps a category to the shrunk mean of its rows' centered targets."""

    attribute: int
    """The attribute's index."""
    codes: np.ndarray
    """The sorted category codes that occur in training."""
    means: np.ndarray
    """Shape (feature_count, len(codes) + 1). The last column, 0, is for missing or unseen codes."""
    oof_means: np.ndarray
    """Shape (feature_count, row_count): the training rows' encoding. It is computed out of fold,
    or each row's target would leak into its features."""

    @classmethod
    def fit(cls, training: TrainingSet, attribute_index: int) -> "TargetMeanEncoder":
        """Compute the category means from all training rows, and for each fold from the others."""
        column = training.dataset.lo[attribute_index, training.distance.order]
        codes = np.unique(column[~np.isnan(column)])
        code_indices = _find_code_indices(column, codes)
        y = training.encode_targets() - training.prior
        if training.has_classes:
            y = y[:, training.class_order]
        if y.shape[1] > _MAX_TARGET_COMPONENT_COUNT:
            y = y @ compute_principal_axes(y)[1][:, -_MAX_TARGET_COMPONENT_COUNT:]

        def compute_means(weights: np.ndarray) -> np.ndarray:
            bin_count = len(codes) + 1
            sums = np.array([np.bincount(code_indices, weights * y_j, bin_count) for y_j in y.T])
            sums[:, -1] = 0
            return sums / (np.bincount(code_indices, weights, bin_count) + _PSEUDOCOUNT)

        weights = training.weights / training.weights.mean()
        oof_means = np.empty((y.shape[1], len(y)))
        fold_indices = training.groups.codes % _FOLD_COUNT
        for fold_index in range(_FOLD_COUNT):
            is_test = fold_indices == fold_index
            oof_means[:, is_test] = compute_means(weights * ~is_test)[:, code_indices[is_test]]
        return cls(attribute_index, codes, compute_means(weights), oof_means)

    def __call__(self, dataset: IntervalDataset) -> np.ndarray:
        """Return the (feature_count, row_count) encoding of new rows."""
        return self.means[:, _find_code_indices(dataset.lo[self.attribute], self.codes)]


def _get_elements(attribute: Attribute, code: int) -> frozenset[object]:
    """Return the set that `code` denotes. A category is a set of one element, its code."""
    return attribute.sets[code] if attribute.kind is AttributeKind.SET else frozenset([code])


def _find_code_indices(codes: np.ndarray, sorted_codes: np.ndarray) -> np.ndarray:
    """Return each code's index in `sorted_codes`, or `len(sorted_codes)` if it is absent."""
    return np.where(
        np.isin(codes, sorted_codes), sorted_codes.searchsorted(codes), len(sorted_codes)
    )

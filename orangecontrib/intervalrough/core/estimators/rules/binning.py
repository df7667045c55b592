"""Quantile binning of the rule features, for histogram-based search of the best condition."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.sparse import csc_array

from ...dataset import AttributeKind, IntervalDataset
from .conditions import BINARY_THRESHOLD, Condition, RuleFeature
from .thresholds import TemporalKind, find_round_threshold

# A threshold may deviate from its quantile by this fraction of a bin, to reach a rounder number.
_MAX_QUANTILE_SHIFT = 0.3
# Gains within this difference differ only by floating-point error.
_GAIN_TOLERANCE = 1e-9


class BinnedFeatures:
    """The rule features of a dataset, binned between round candidate thresholds.

    A *split array* has one cell per candidate condition, in the shape (2, feature_count,
    max_threshold_count). The first axis is the side of the threshold: below, then above.

    Parameters
    ----------
    dataset : IntervalDataset
    time_attribute_indices : sequence of int
        The attributes whose values are seconds since 1970.
    max_bin_count : int
        The limit per numeric feature, not counting the bin of missing values.
    max_category_count : float, default=inf
        A categorical attribute with more categories gets no features.

    Attributes
    ----------
    features : list of RuleFeature
        The features that have at least one threshold. `feature_indices` is the inverse mapping.
    thresholds : list of list of float
        The sorted candidate thresholds of each feature. No value equals one.
    values : ndarray of shape (feature_count, row_count)
    is_valid_threshold : ndarray of shape (feature_count, max_threshold_count)
        False for the padding of a split array.
    high_cardinality_codes : dict of int to ndarray of shape (row_count,)
        The codes of each attribute that exceeds `max_category_count`; -1 if missing.
    description_length : float
        The natural logarithm of the number of candidate conditions.
    """

    def __init__(
        self,
        dataset: IntervalDataset,
        time_attribute_indices: Sequence[int],
        max_bin_count: int,
        max_category_count: float = math.inf,
    ) -> None:
        self._dataset = dataset
        self._time_attribute_indices = time_attribute_indices
        self.row_count = len(dataset)
        self.high_cardinality_codes = {
            index: np.nan_to_num(dataset.lo[index], nan=-1).astype(int)
            for index in dataset.find_attributes(AttributeKind.CATEGORY).tolist()
            if len(_list_observed_codes(dataset, index)) > max_category_count
        }
        self.features: list[RuleFeature] = []
        self.thresholds: list[list[float]] = []
        columns = []
        for feature in _build_rule_features(dataset):
            if feature.attribute_index not in self.high_cardinality_codes:
                values = feature.compute_values(dataset)
                if thresholds := self._compute_thresholds(feature, values, max_bin_count):
                    self.features.append(feature)
                    self.thresholds.append(thresholds)
                    columns.append(values)
        self.values = np.array(columns).reshape(len(columns), len(dataset))
        self.feature_indices = {feature: index for index, feature in enumerate(self.features)}

        threshold_counts = [len(thresholds) for thresholds in self.thresholds]
        max_threshold_count = max(threshold_counts, default=0)
        self.is_valid_threshold = (
            np.arange(max_threshold_count) < np.array(threshold_counts)[:, None]
        )
        self.description_length = math.log(
            2 * self.is_valid_threshold.sum() + len(self.high_cardinality_codes) + 1
        )
        # Each feature has this many bins in one flat histogram. The last holds the missing values.
        self._bin_count = max_threshold_count + 2
        self._flat_bin_indices = np.empty((len(dataset), len(columns)), dtype=np.int32)
        for index, values in enumerate(self.values):
            bin_indices = np.searchsorted(self.thresholds[index], values)
            bin_indices[np.isnan(values)] = self._bin_count - 1
            self._flat_bin_indices[:, index] = bin_indices + index * self._bin_count

    def find_threshold_between(self, feature: RuleFeature, lo: float, hi: float) -> float:
        """Return a round threshold strictly between the values `lo` and `hi` of `feature`."""
        if not feature.is_numeric:
            return BINARY_THRESHOLD
        temporal_kind: TemporalKind = ""
        if feature.attribute_index in self._time_attribute_indices:
            temporal_kind = "duration" if feature.kind == "width" else "timestamp"
        return find_round_threshold(lo, hi, temporal_kind)

    def sum_weights_by_split(self, row_indices: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Return the split array of the sums of (row_count,) `weights` over `row_indices`."""
        feature_count, weights = len(self.features), weights[row_indices]
        histogram = np.bincount(
            self._flat_bin_indices[row_indices].ravel(),
            weights=None if (weights == 1).all() else weights.repeat(feature_count),
            minlength=feature_count * self._bin_count,
        )
        return np.where(self.is_valid_threshold, self._sum_bins_by_side(histogram[None])[0], 0)

    def sum_statistics_by_split(
        self, row_indices: np.ndarray, statistics: np.ndarray
    ) -> np.ndarray:
        """Sum each column of (row_count, statistic_count) `statistics` over `row_indices`.

        Return one split array per column. The cells outside `is_valid_threshold` are meaningless.
        """
        indices, feature_count = self._flat_bin_indices[row_indices].ravel(), len(self.features)
        indptr = np.arange(0, len(indices) + 1, feature_count, dtype=np.int32)
        shape = feature_count * self._bin_count, len(row_indices)
        bin_indicators = csc_array((self._ones[: len(indices)], indices, indptr), shape)
        return self._sum_bins_by_side((bin_indicators @ statistics[row_indices]).T)

    def select_best_condition(self, gains: np.ndarray) -> tuple[Condition, float]:
        """Return the condition with the largest value in the split array `gains`, and that value.

        A tie goes to the middle of the feature with most tied thresholds, for the widest margin.
        """
        gains = np.where(self.is_valid_threshold, gains, -np.inf)
        max_gain = gains.max()
        is_tied = (gains >= max_gain - _GAIN_TOLERANCE) & self.is_valid_threshold
        side, feature_index = divmod(int(is_tied.sum(axis=2).argmax()), len(self.features))
        tied_indices = np.flatnonzero(is_tied[side, feature_index])
        threshold = self.thresholds[feature_index][tied_indices[len(tied_indices) // 2]]
        condition = Condition(self.features[feature_index], bool(side), threshold)
        return condition, max_gain

    def get_feature_values(self, feature: RuleFeature, row_indices: np.ndarray) -> np.ndarray:
        """Return the values of `feature`, which need not be a binned one, at `row_indices`."""
        if feature in self.feature_indices:
            return self.values[self.feature_indices[feature]][row_indices]
        return feature.compute_values(self._dataset)[row_indices]

    def select_covered_rows(
        self, conditions: Sequence[Condition], row_indices: np.ndarray
    ) -> np.ndarray:
        """Return those of `row_indices` that satisfy all `conditions`."""
        for condition in conditions:
            row_indices = row_indices[self._match_rows(condition, row_indices)]
        return row_indices

    def compute_coverage_mask(
        self, conditions: Sequence[Condition], row_indices: np.ndarray
    ) -> np.ndarray:
        """Return whether each of `row_indices` satisfies all of the non-empty `conditions`."""
        masks = [self._match_rows(condition, row_indices) for condition in conditions]
        return np.all(masks, axis=0)

    def round_thresholds(
        self, conditions: list[Condition], row_indices: np.ndarray
    ) -> list[Condition]:
        """Move each threshold to the roundest value at which the same `row_indices` are covered."""
        conditions = list(conditions)
        for index, condition in enumerate(conditions):
            other_conditions = conditions[:index] + conditions[index + 1 :]
            covered_indices = self.select_covered_rows(other_conditions, row_indices)
            values = self.get_feature_values(condition.feature, covered_indices)
            below = values[values < condition.threshold]
            above = values[values > condition.threshold]
            if len(below) and len(above) and condition.threshold not in values:
                threshold = self.find_threshold_between(condition.feature, below.max(), above.min())
                conditions[index] = replace(condition, threshold=threshold)
        return conditions

    def _match_rows(self, condition: Condition, row_indices: np.ndarray) -> np.ndarray:
        return condition.match_values(self.get_feature_values(condition.feature, row_indices))

    def _compute_thresholds(
        self, feature: RuleFeature, values: np.ndarray, max_bin_count: int
    ) -> list[float]:
        """Return round thresholds near the quantiles, each strictly between two `values`."""
        if not feature.is_numeric:
            return [BINARY_THRESHOLD]
        sorted_values = np.sort(values[~np.isnan(values)])
        distinct_values = np.unique(sorted_values)
        if len(distinct_values) <= max_bin_count:
            pairs = pairwise(distinct_values.tolist())
            return [self.find_threshold_between(feature, lo, hi) for lo, hi in pairs]
        thresholds, max_shift = set(), _MAX_QUANTILE_SHIFT / max_bin_count
        for quantile in np.arange(1, max_bin_count) / max_bin_count:
            lo = sorted_values[int((quantile - max_shift) * len(sorted_values))]
            hi = sorted_values[int((quantile + max_shift) * len(sorted_values))]
            round_value = self.find_threshold_between(feature, lo, hi) if lo < hi else lo
            # A row with that value would satisfy neither side, so round again between two values.
            next_index = np.searchsorted(distinct_values, round_value, side="right")
            next_index = min(next_index, len(distinct_values) - 1)
            lo, hi = distinct_values[next_index - 1], distinct_values[next_index]
            thresholds.add(self.find_threshold_between(feature, lo, hi))
        return sorted(thresholds)

    @cached_property
    def _ones(self) -> np.ndarray:
        """The reusable data array of the sparse bin indicators."""
        return np.ones(self._flat_bin_indices.size)

    @cached_property
    def _side_indicators(self) -> np.ndarray:
        """Shape (2, bin_count, max_threshold_count): whether a bin is below or above each."""
        bins, thresholds = np.arange(self._bin_count)[:, None], np.arange(self._bin_count - 2)
        is_observed = bins < self._bin_count - 1  # a missing value satisfies no condition
        return np.array([bins <= thresholds, (bins > thresholds) & is_observed], float)

    def _sum_bins_by_side(self, histograms: np.ndarray) -> np.ndarray:
        """Convert each row of `histograms`, a flat histogram, to a split array."""
        shape = len(histograms), 1, -1, self._bin_count
        return np.ascontiguousarray(histograms).reshape(shape) @ self._side_indicators


def _list_observed_codes(dataset: IntervalDataset, attribute_index: int) -> list[int]:
    codes = dataset.lo[attribute_index]
    return np.unique(codes[~np.isnan(codes)]).astype(int).tolist()


def _build_rule_features(dataset: IntervalDataset) -> list[RuleFeature]:
    """Return all features of `dataset`, except those of the kind "in"."""
    features = []
    for index, attribute in enumerate(dataset.attributes):
        if attribute.kind is AttributeKind.CATEGORY:
            codes = _list_observed_codes(dataset, index)
            features += [RuleFeature(index, "is", code) for code in codes]
        elif attribute.kind is AttributeKind.SET:
            sets = [attribute.sets[code] for code in _list_observed_codes(dataset, index)]
            elements = frozenset[str]().union(*sets)
            features += [RuleFeature(index, "has", element) for element in sorted(elements)]
        elif attribute.kind is AttributeKind.NUMBER:
            features.append(RuleFeature(index, "value"))
        else:
            features += [
                RuleFeature(index, "lower"),
                RuleFeature(index, "upper"),
                RuleFeature(index, "width"),
            ]
    return features

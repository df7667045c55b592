"""MODLEM: sequential covering of each class's rough-set approximations, here by FOIL gain.

Certain rules cover the lower approximation of a class, and possible rules the upper one.
"""

from typing import Literal

import numpy as np

from ...errors import IntervalDataError
from ...preprocessing.sampling import hash_rows, mix_hash_bits
from ...progress import iter_with_progress, report_progress
from .binning import BinnedFeatures
from .conditions import Condition

Certainty = Literal["certain", "possible"]

# The bins per feature. If no bin threshold discerns two rows, one is created between their values.
MODLEM_BIN_COUNT = 64


def induce_modlem_rules(
    features: BinnedFeatures, classes: np.ndarray
) -> list[tuple[list[Condition], int, Certainty]]:
    """Return the conditions, class code and certainty of each rule for (row_count,) `classes`."""
    is_in_lower, is_in_upper = compute_approximations(features, classes)
    rules: list[tuple[list[Condition], int, Certainty]] = []
    for class_code in iter_with_progress(np.unique(classes).tolist()):
        is_certain, is_possible = is_in_lower & (classes == class_code), is_in_upper[class_code]
        for conditions in induce_local_covering(features, is_certain):
            rules.append((conditions, class_code, "certain"))
        if (is_possible != is_certain).any():
            for conditions in induce_local_covering(features, is_possible):
                rules.append((conditions, class_code, "possible"))
    return rules


def compute_approximations(
    features: BinnedFeatures, classes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the lower and upper approximations of the classes.

    A row's *block*, or characteristic set, has the rows that satisfy every condition that it
    satisfies. Without missing values, that is its indiscernibility class.

    Returns
    -------
    is_in_lower : ndarray of shape (row_count,)
        Whether the row is in the lower approximation of its class: its block has no other class.
    is_in_upper : ndarray of shape (class_count, row_count)
        Whether the row is in the block of some row of the class.
    """
    class_count = classes.max() + 1
    is_in_lower = np.zeros(len(classes), dtype=bool)
    is_in_upper = np.zeros((class_count, len(classes)), dtype=bool)
    is_observed = ~np.isnan(features.values)
    # Cells are hashed once and summed per missingness pattern; rehashing the rows for each pattern
    # can triple the fit time. Mixing in the feature index distinguishes permuted values.
    feature_indices = np.arange(len(is_observed), dtype=np.uint64)[:, None]
    value_hashes = hash_rows(features.values.ravel()).reshape(is_observed.shape)
    cell_hashes = mix_hash_bits(value_hashes + feature_indices)
    patterns, pattern_indices = np.unique(is_observed.T, axis=0, return_inverse=True)
    for pattern_index, pattern in enumerate(patterns):
        report_progress()
        row_indices = np.flatnonzero(pattern_indices.ravel() == pattern_index)
        _, block_ids = np.unique(cell_hashes[pattern].sum(axis=0), return_inverse=True)
        # Both are indexed by class and block. The second counts only the rows with this pattern.
        has_class, is_class_block = np.zeros((2, class_count, block_ids.max() + 1), dtype=bool)
        has_class[classes, block_ids] = True
        is_class_block[classes[row_indices], block_ids[row_indices]] = True
        is_in_lower[row_indices] = has_class.sum(axis=0)[block_ids[row_indices]] == 1
        is_in_upper |= is_class_block[:, block_ids]
    return is_in_lower, is_in_upper


def induce_local_covering(
    features: BinnedFeatures, is_positive: np.ndarray
) -> list[list[Condition]]:
    """Return rules that cover exactly the mask `is_positive`; no rule or condition is redundant."""
    all_indices, rules, covered_indices = np.arange(len(is_positive)), [], []
    coverage_counts = np.zeros(len(is_positive), dtype=int)
    negative_indices = np.flatnonzero(~is_positive)
    while len(uncovered_indices := np.flatnonzero(is_positive & (coverage_counts == 0))):
        conditions = _grow_rule(features, uncovered_indices, negative_indices)
        conditions = _prune_rule(features, conditions, negative_indices)
        rules.append(conditions)
        covered_indices.append(features.select_covered_rows(conditions, all_indices))
        coverage_counts[covered_indices[-1]] += 1
    for index in reversed(range(len(rules))):
        if (coverage_counts[covered_indices[index]] > 1).all():
            coverage_counts[covered_indices[index]] -= 1
            del rules[index]
    return rules


def _grow_rule(
    features: BinnedFeatures, positive_indices: np.ndarray, negative_indices: np.ndarray
) -> list[Condition]:
    """Add the condition of largest FOIL gain until the rule covers none of `negative_indices`."""
    conditions: list[Condition] = []
    weights = np.ones(features.row_count)
    while len(negative_indices):
        report_progress()
        positive_counts = features.sum_weights_by_split(positive_indices, weights)
        negative_counts = features.sum_weights_by_split(negative_indices, weights)
        precision = len(positive_indices) / (len(positive_indices) + len(negative_indices))
        gains = _compute_foil_gains(positive_counts, positive_counts + negative_counts, precision)
        is_useful = (positive_counts > 0) & (negative_counts < len(negative_indices))
        if is_useful.any():
            condition, _ = features.select_best_condition(np.where(is_useful, gains, -np.inf))
        else:
            condition = _discern_rows(features, int(positive_indices[0]), int(negative_indices[0]))
        conditions.append(condition)
        positive_indices = features.select_covered_rows([condition], positive_indices)
        negative_indices = features.select_covered_rows([condition], negative_indices)
    return conditions


def _compute_foil_gains(
    positive_counts: np.ndarray, row_counts: np.ndarray, precision: float
) -> np.ndarray:
    """Return each condition's FOIL information gain, in bits, over a rule of `precision`."""
    new_precisions = positive_counts.clip(1e-12) / row_counts.clip(1e-12)
    return positive_counts * np.log2(new_precisions / precision)


def _discern_rows(features: BinnedFeatures, positive_index: int, negative_index: int) -> Condition:
    """Return a condition, at any threshold, that only the first of the two rows satisfies."""
    row_indices = np.array([positive_index, negative_index])
    positive_values, negative_values = features.values[:, row_indices].T
    index = int(np.argmax(~np.isnan(positive_values) & (positive_values != negative_values)))
    feature, value, other = features.features[index], positive_values[index], negative_values[index]
    if np.isnan(other):  # a missing value satisfies no condition, so any threshold works
        threshold = features.thresholds[index][0]
        condition = Condition(feature, bool(value > threshold), threshold)
    else:
        threshold = features.find_threshold_between(feature, *sorted((value, other)))
        condition = Condition(feature, bool(value > other), threshold)
    if features.select_covered_rows([condition], row_indices).tolist() != [positive_index]:
        raise IntervalDataError("Two rows differ too little for a rule to tell them apart.")
    return condition


def _prune_rule(
    features: BinnedFeatures, conditions: list[Condition], negative_indices: np.ndarray
) -> list[Condition]:
    """Round the thresholds, and drop the conditions not needed to exclude `negative_indices`."""
    conditions = features.round_thresholds(conditions, np.arange(features.row_count))
    for index in range(len(conditions)):
        other_conditions = conditions[:index] + conditions[index + 1 :]
        if not len(features.select_covered_rows(other_conditions, negative_indices)):
            return _prune_rule(features, other_conditions, negative_indices)
    return conditions

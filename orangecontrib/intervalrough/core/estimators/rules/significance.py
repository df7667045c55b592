"""Significance tests of single rules; cross-validation only validates the ensemble as a whole.

A rule is kept if one of its features passes an F test under the Benjamini-Hochberg procedure, or
if its z-score exceeds the null threshold of the search.
"""

import numpy as np

from ...stats.hypothesis_tests import apply_benjamini_hochberg, compute_f_test_p_values
from .boosting import RuleBooster
from .conditions import RuleFeature

# The false discovery rate of the feature tests.
_MAX_FDR = 0.03


def select_significant_rules(booster: RuleBooster) -> list[int]:
    """Return the indices of the rules that a search of pure noise would not have produced.

    The first rule is always kept, because cross-validation has shown that there is a signal.
    """
    if not booster.rules:
        return []
    significant_features, rule_indices = _select_significant_features(booster), [0]
    for index, (conditions, direction) in enumerate(booster.rules[1:], start=1):
        is_supported = any(condition.feature in significant_features for condition in conditions)
        if is_supported or booster.make_rule_grower(direction).exceeds_null_threshold(conditions):
            rule_indices.append(index)
    return rule_indices


def _select_significant_features(booster: RuleBooster) -> set[RuleFeature]:
    """Return the features whose ranks are associated with the target.

    The test searches no thresholds and pools all classes, so it has power on a small table.
    """
    features = booster.sample.binned_features.features
    is_significant = apply_benjamini_hochberg(_compute_feature_p_values(booster), _MAX_FDR)
    return {features[index] for index in np.flatnonzero(is_significant)}


def _compute_feature_p_values(booster: RuleBooster) -> np.ndarray:
    """Return each feature's p-value in an F test of its ranks, at the effective sample size."""
    sample, weights = booster.sample, booster.effective_weights
    if not sample.binned_features.features:
        return np.zeros(0)
    ranks, targets = (
        np.sqrt(weights)[:, None] * (columns - np.average(columns, axis=0, weights=weights))
        for columns in (sample.compute_centered_ranks(), sample.objective.y_true)
    )
    basis, singular_values, _ = np.linalg.svd(targets, full_matrices=False)
    basis = basis[:, singular_values > 1e-9 * singular_values.max()]
    return compute_f_test_p_values(ranks, basis, weights.sum() - 1 - basis.shape[1])

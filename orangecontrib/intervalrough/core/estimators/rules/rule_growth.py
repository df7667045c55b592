"""Greedy top-down growth of one boosting rule, under a minimum description length (MDL) penalty.

A rule maximizes the Newton gain on the current residuals. So that it is also true when read alone,
the mean target of its rows must differ from the overall mean by a significant effect size.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import gammaln

from ...progress import report_progress
from .binning import BinnedFeatures
from .conditions import BINARY_THRESHOLD, Condition, RuleFeature

# The gain in log likelihood that a rule's first, second and third condition must exceed, as a
# fraction of the description length. This only limits a rule's length; cross-validation selects the
# rule count. The default applies where a condition's position has no meaning.
_DEFAULT_PENALTY_FACTOR = 0.25
_PENALTY_FACTORS = 0.025, _DEFAULT_PENALTY_FACTOR, 1.0
# A rule's mean target must differ from the overall mean by this many standard errors.
_MIN_Z_SCORE = 2
# The L2 penalty on a rule's weight keeps a rule with few rows from having a large gain.
_L2_PENALTY = 2.0


@dataclass(frozen=True, eq=False)
class CandidateRule:
    """A grown rule, before refinement."""

    conditions: list[Condition]
    gain: float
    """The gain in log likelihood, minus the penalties of the conditions."""


@dataclass(frozen=True, eq=False)
class RuleGrower:
    """Grows, refines and tests rules for one direction at one boosting step."""

    binned_features: BinnedFeatures
    row_indices: np.ndarray
    """The training rows, as indices into `binned_features`."""
    row_statistics: np.ndarray
    """Shape (binned_features.row_count, 4). The columns, each multiplied by a row weight, are the
    residual, the Hessian diagonal, the standardized target, and 1."""
    dispersion: float
    min_effect_size: float
    """In standard deviations of the target."""
    min_sample_size: float

    def grow_rule(self) -> CandidateRule | None:
        """Add the best condition while it gains more than its penalty; None if the first fails."""
        conditions: list[Condition] = []
        row_indices, gain, improvement = self.row_indices, 0.0, np.inf
        for penalty_factor in _PENALTY_FACTORS:
            # A condition rarely improves the gain by more than its predecessor did.
            if improvement < penalty_factor * self.binned_features.description_length:
                break
            report_progress()
            condition, new_gain = self._find_best_condition(row_indices, penalty_factor)
            improvement = new_gain - gain
            if improvement <= self._compute_penalty(condition, penalty_factor):
                break
            conditions.append(condition)
            row_indices = self.binned_features.select_covered_rows([condition], row_indices)
            gain = new_gain
        if not conditions:
            return None
        penalty = sum(map(self._compute_penalty, conditions, _PENALTY_FACTORS))
        return CandidateRule(conditions, gain - penalty)

    def refine_rule(self, conditions: list[Condition]) -> list[Condition]:
        """Prune or re-optimize each condition, which was selected without those after it."""
        features = self.binned_features
        for condition in conditions:
            other_conditions = [other for other in conditions if other is not condition]
            row_indices = features.select_covered_rows(other_conditions, self.row_indices)
            gain = self._compute_rule_gain(features.select_covered_rows([condition], row_indices))
            penalty = self._compute_penalty(condition)
            if other_conditions and gain - penalty < self._compute_rule_gain(row_indices):
                conditions = other_conditions
            elif condition.feature.is_numeric:
                optimized = self._optimize_threshold(condition, row_indices, gain + penalty)
                conditions = [optimized if other is condition else other for other in conditions]
        return conditions

    def exceeds_null_threshold(self, conditions: list[Condition]) -> bool:
        """Return whether the rule's z-score exceeds the maximum that a search of noise would find.

        It also passes if one of its conditions would alone, at any of the binned thresholds.
        """
        features = self.binned_features
        # Under the null hypothesis, the largest of N z-scores is below sqrt(2 ln N).
        null_z_threshold = np.sqrt(2 * features.description_length)
        # N grows with each further condition, and with each choice of a category subset.
        penalty = sum(map(self._compute_penalty, conditions))
        extra_penalty = penalty - _DEFAULT_PENALTY_FACTOR * features.description_length
        covered_indices = features.select_covered_rows(conditions, self.row_indices)
        z_score = _compute_z_scores(self.row_statistics[covered_indices].sum(axis=0))
        if z_score >= np.sqrt(null_z_threshold**2 + 2 * extra_penalty):
            return True
        side_and_feature_indices = [
            (int(condition.is_above), features.feature_indices[condition.feature])
            for condition in conditions
            if condition.feature in features.feature_indices
        ]
        if not side_and_feature_indices:
            return False
        sums = features.sum_statistics_by_split(self.row_indices, self.row_statistics)
        max_z_scores = np.where(features.is_valid_threshold, _compute_z_scores(sums), 0).max(axis=2)
        return any(max_z_scores[index] >= null_z_threshold for index in side_and_feature_indices)

    def _compute_gains(self, sums: np.ndarray) -> np.ndarray:
        """Return the Newton gains for (4, ...) sums of `row_statistics`.

        The gain is 0 where the effect size, the z-score or the sample size is too small.
        """
        residual_sums, hessian_sums, target_sums, sample_sizes = sums
        is_admissible = (
            (target_sums >= self.min_effect_size * sample_sizes)
            & (target_sums * target_sums >= _MIN_Z_SCORE**2 * sample_sizes)
            & (sample_sizes > self.min_sample_size)
        )
        gradients = np.maximum(residual_sums, 0) * is_admissible
        return gradients * gradients / (hessian_sums + _L2_PENALTY) * (0.5 / self.dispersion)

    def _compute_rule_gain(self, covered_indices: np.ndarray) -> float:
        return float(self._compute_gains(self.row_statistics[covered_indices].sum(axis=0)))

    def _compute_penalty(
        self, condition: Condition, penalty_factor: float = _DEFAULT_PENALTY_FACTOR
    ) -> float:
        feature = condition.feature
        penalty = penalty_factor * self.binned_features.description_length
        if isinstance(feature.category, tuple):
            codes = self.binned_features.high_cardinality_codes[feature.attribute_index]
            penalty += float(_compute_subset_penalty(codes.max() + 1, len(feature.category)))
        return penalty

    def _find_best_condition(
        self, row_indices: np.ndarray, penalty_factor: float
    ) -> tuple[Condition, float]:
        """Return the condition of largest penalized gain, and its gain without the penalty."""
        features = self.binned_features
        candidates = [
            self._find_best_category_subset(attribute_index, row_indices)
            for attribute_index in features.high_cardinality_codes
        ]
        if features.features:
            sums = features.sum_statistics_by_split(row_indices, self.row_statistics)
            candidates.append(features.select_best_condition(self._compute_gains(sums)))

        def compute_penalized_gain(candidate: tuple[Condition, float]) -> float:
            condition, gain = candidate
            return gain - self._compute_penalty(condition, penalty_factor)

        return max(candidates, key=compute_penalized_gain)

    def _find_best_category_subset(
        self, attribute_index: int, row_indices: np.ndarray
    ) -> tuple[Condition, float]:
        """Return the best "in" condition and its gain, among the categories sorted by residual."""
        codes = self.binned_features.high_cardinality_codes[attribute_index]
        category_count = codes.max() + 1
        row_indices = row_indices[codes[row_indices] >= 0]
        sums = np.array(
            [
                np.bincount(codes[row_indices], statistic, category_count)
                for statistic in self.row_statistics[row_indices].T
            ]
        )
        newton_steps = sums[0] / (sums[1] + _L2_PENALTY)
        order = np.argsort(-newton_steps.round(9), kind="stable")
        gains = self._compute_gains(sums[:, order].cumsum(axis=1))
        penalties = _compute_subset_penalty(category_count, np.arange(category_count) + 1)
        best_index = int(np.argmax(gains - penalties))
        subset = tuple(sorted(order[: best_index + 1].tolist()))
        feature = RuleFeature(attribute_index, "in", subset)
        condition = Condition(feature, is_above=True, threshold=BINARY_THRESHOLD)
        return condition, float(gains[best_index])

    def _optimize_threshold(
        self, condition: Condition, row_indices: np.ndarray, min_gain: float
    ) -> Condition:
        """Search all thresholds, and use the best if its gain exceeds `min_gain`.

        The binned thresholds are too coarse for a rare class, which fills only part of one bin.
        """
        values = self.binned_features.get_feature_values(condition.feature, row_indices)
        sort_keys = -values if condition.is_above else values
        order = sort_keys.argsort()[: np.count_nonzero(~np.isnan(values))]
        values = values[order]
        gains = self._compute_gains(self.row_statistics[row_indices[order]].cumsum(axis=0).T)[:-1]
        gains *= values[:-1] != values[1:]
        if gains.max(initial=0) <= min_gain:
            return condition
        best_index = gains.argmax()
        lo, hi = sorted(values[best_index : best_index + 2])
        threshold = self.binned_features.find_threshold_between(condition.feature, lo, hi)
        return replace(condition, threshold=threshold)


def _compute_z_scores(sums: np.ndarray) -> np.ndarray:
    """Return the z-scores of the mean target, for (4, ...) sums of `RuleGrower.row_statistics`."""
    _, _, target_sums, sample_sizes = sums
    return target_sums / np.sqrt(np.maximum(sample_sizes, 1e-9))


def _compute_subset_penalty(category_count: int, subset_size: np.ndarray | int) -> np.ndarray:
    """Return the MDL penalty for the choice of `subset_size` of `category_count` categories."""
    log_binomial = (
        gammaln(category_count + 1)
        - gammaln(subset_size + 1)
        - gammaln(category_count - subset_size + 1)
    )
    return _DEFAULT_PENALTY_FACTOR * log_binomial

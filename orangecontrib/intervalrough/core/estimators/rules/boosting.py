"""Fully corrective gradient boosting of rules.

Each step grows the rule of largest Newton gain on the residuals, and then refits all rule weights.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...model_selection.groups import SampleGroups
from ...preprocessing.ranks import compute_mid_ranks
from ...progress import report_progress
from .binning import BinnedFeatures
from .conditions import Condition
from .objectives import Objective, RuleDirection
from .rule_growth import RuleGrower

BoostedRule = tuple[list[Condition], RuleDirection]

# Newton's method overshoots for a rare class, so each step is limited to this maximum norm.
_MAX_NEWTON_STEP = 2.0
# After a step below this norm, the next would not change any rule's rounded points.
_NEWTON_STEP_TOLERANCE = 0.5
_MAX_NEWTON_ITERATION_COUNT = 10
# The L2 penalty on the rule weights keeps a rule with few rows from making a confident prediction.
_WEIGHT_PENALTY = 1.0
_INTERCEPT_PENALTY = 0.1


@dataclass(frozen=True, eq=False)
class BoostingSample:
    """The rows that rules are fitted to or validated on. Indexing selects a subset of them."""

    binned_features: BinnedFeatures
    row_indices: np.ndarray
    """The index of each row in `binned_features`."""
    objective: Objective
    weights: np.ndarray
    """The user's row weights times `sampling_weights`."""
    sampling_weights: np.ndarray
    """The correction for stratified sampling. Rule statistics ignore the user's row weights."""
    groups: SampleGroups

    def __getitem__(self, indices: np.ndarray) -> "BoostingSample":
        return BoostingSample(
            binned_features=self.binned_features,
            row_indices=self.row_indices[indices],
            objective=self.objective[indices],
            weights=self.weights[indices],
            sampling_weights=self.sampling_weights[indices],
            groups=self.groups[indices],
        )

    def compute_coverage_mask(self, conditions: Sequence[Condition]) -> np.ndarray:
        """Return the (row_count,) mask of the rows that satisfy all `conditions`."""
        return self.binned_features.compute_coverage_mask(conditions, self.row_indices)

    def compute_centered_ranks(self) -> np.ndarray:
        """Return the (row_count, feature_count) centered ranks, with 0 for a missing value."""
        ranks = compute_mid_ranks(self.binned_features.values[:, self.row_indices])[0].T
        return np.nan_to_num(ranks - np.nanmean(ranks, axis=0))


class RuleBooster:
    """A growing sequence of rules, with the fitted model after each of them.

    Parameters
    ----------
    sample : BoostingSample
    output_weights : ndarray of shape (output_count,)
        The factor on a rule's gain for each class; all ones for regression.

    Attributes
    ----------
    rules : list of BoostedRule
    base_scores : ndarray of shape (output_count,)
        The scores of the model without rules.
    staged_coefficients : list of (ndarray, ndarray)
        For 0, 1, 2, ... rules: the intercepts, which add to `base_scores`, and the rule weights.
    coverage_matrix : ndarray of shape (row_count, rule_count)
    target_means : ndarray of shape (output_count,)
    effective_weights : ndarray of shape (row_count,)
        The sampling weights, corrected for the design effect of the groups. A sum of them is an
        effective sample size.
    """

    def __init__(self, sample: BoostingSample, output_weights: np.ndarray) -> None:
        self.sample = sample
        self._output_weights = output_weights
        self.rules: list[BoostedRule] = []
        self.base_scores = sample.objective.compute_base_scores(sample.weights)
        self.staged_coefficients = [(np.zeros_like(self.base_scores), np.zeros(0))]
        self.coverage_matrix = np.zeros((len(sample.row_indices), 0))
        y_true, weights = sample.objective.y_true, sample.sampling_weights
        self.target_means = weights @ y_true / weights.sum()
        y_centered = y_true - self.target_means
        self._target_stds = np.sqrt(weights @ y_centered**2 / weights.sum())
        self.effective_weights = weights * sample.groups.compute_design_effect_weights(y_centered)
        # The last computed gain of each direction that may still yield a rule.
        directions = sample.objective.directions if self._target_stds.any() else []
        self._cached_gains = dict.fromkeys(directions, np.inf)

    def grow_rules(self, rule_count: int) -> None:
        """Add rules until there are `rule_count`, or until no direction yields a new one."""
        while len(self.rules) < rule_count and self._add_best_rule():
            report_progress()

    def retain_rules(self, rule_indices: list[int]) -> None:
        """Keep only the rules at `rule_indices`, and refit their weights without the others."""
        if len(rule_indices) == len(self.rules):
            return
        rules, coverage_matrix = self.rules, self.coverage_matrix
        self.rules, self.coverage_matrix = [], coverage_matrix[:, :0]
        self.staged_coefficients = self.staged_coefficients[:1]
        for index in rule_indices:
            _, row_weights = self._compute_predictions_and_weights()
            self._append_rule(rules[index], coverage_matrix[:, index], row_weights)

    def make_rule_grower(self, direction: RuleDirection) -> RuleGrower:
        """Return the grower of the next rule in `direction`, given all current rules."""
        return self._build_grower(direction, *self._compute_predictions_and_weights())

    def compute_score_offsets(self, coverage_matrix: np.ndarray, rule_count: int) -> np.ndarray:
        """Return what the model of the first `rule_count` rules adds to `base_scores`.

        The shape is (len(coverage_matrix), output_count).
        """
        intercepts, rule_weights = self.staged_coefficients[min(rule_count, len(self.rules))]
        effects = np.zeros((len(rule_weights), len(self.base_scores)))
        for index, weight in enumerate(rule_weights):
            _, direction = self.rules[index]
            effects[index, direction.output_index] = direction.sign * weight
        return intercepts + coverage_matrix[:, : len(rule_weights)] @ effects

    def _compute_predictions_and_weights(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the current predictions, and the row weights corrected for their design effect."""
        sample = self.sample
        offsets = self.compute_score_offsets(self.coverage_matrix, len(self.rules))
        predictions = sample.objective.apply_inverse_link(self.base_scores + offsets)
        residuals = sample.objective.y_true - predictions
        return predictions, sample.weights * sample.groups.compute_design_effect_weights(residuals)

    def _add_best_rule(self) -> bool:
        """Append the rule of largest gain, and return whether there was one.

        The search is lazy greedy: gains rarely increase, so a direction is grown again only while
        its cached gain is the largest.
        """
        predictions, row_weights = self._compute_predictions_and_weights()
        candidates: dict[RuleDirection, tuple[RuleGrower, list[Condition]]] = {}
        while self._cached_gains:
            direction = max(self._cached_gains, key=self._cached_gains.__getitem__)
            if direction not in candidates:
                grower = self._build_grower(direction, predictions, row_weights)
                if candidate := grower.grow_rule():
                    candidates[direction] = grower, candidate.conditions
                    gain = candidate.gain * self._output_weights[direction.output_index]
                    self._cached_gains[direction] = round(gain, 6)
                    continue
            else:
                grower, conditions = candidates[direction]
                conditions = grower.refine_rule(conditions)
                is_covered = self.sample.compute_coverage_mask(conditions)
                if not self._is_duplicate_rule(is_covered, direction):
                    self._append_rule((conditions, direction), is_covered, row_weights)
                    return True
            del self._cached_gains[direction]
        return False

    def _is_duplicate_rule(self, is_covered: np.ndarray, direction: RuleDirection) -> bool:
        indices = [index for index, (_, other) in enumerate(self.rules) if other == direction]
        return bool((is_covered == self.coverage_matrix[:, indices].T).all(axis=1).any())

    def _append_rule(
        self, rule: BoostedRule, is_covered: np.ndarray, row_weights: np.ndarray
    ) -> None:
        self.rules.append(rule)
        self.coverage_matrix = np.column_stack([self.coverage_matrix, is_covered])
        self.staged_coefficients.append(self._refit_coefficients(row_weights))

    def _build_grower(
        self, direction: RuleDirection, predictions: np.ndarray, row_weights: np.ndarray
    ) -> RuleGrower:
        sample, objective = self.sample, self.sample.objective
        output_index, sign = direction
        y_true, y_pred = objective.y_true[:, output_index], predictions[:, output_index]
        mean, std = self.target_means[output_index], self._target_stds[output_index]
        row_statistics = np.zeros((sample.binned_features.row_count, 4))
        row_statistics[sample.row_indices] = np.column_stack(
            [
                row_weights * sign * (y_true - y_pred),
                row_weights * objective.compute_hessian_diagonal(y_pred),
                self.effective_weights * sign * (y_true - mean) / std,
                self.effective_weights,
            ]
        )
        return RuleGrower(
            binned_features=sample.binned_features,
            row_indices=sample.row_indices,
            row_statistics=row_statistics,
            dispersion=objective.estimate_dispersion(predictions),
            min_effect_size=objective.compute_min_effect_size(mean, std) / std,
            min_sample_size=objective.min_sample_size,
        )

    def _refit_coefficients(self, row_weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the intercepts and the nonnegative rule weights, by projected Newton iteration.

        The coefficient vector has the rule weights, then one intercept per output that has a rule.
        """
        objective, rule_count = self.sample.objective, len(self.rules)
        rule_outputs, signs = np.array([direction for _, direction in self.rules]).T
        intercept_outputs = np.unique(rule_outputs)
        output_indices = np.r_[rule_outputs, intercept_outputs]
        output_indicators = output_indices[:, None] == np.arange(len(self.base_scores))
        is_intercept = np.arange(len(output_indices)) >= rule_count
        penalties = np.where(is_intercept, _INTERCEPT_PENALTY, _WEIGHT_PENALTY)
        intercept_columns = np.ones((len(row_weights), len(intercept_outputs)))
        design = np.column_stack([self.coverage_matrix * signs, intercept_columns])
        weighted_design = design * np.sqrt(row_weights)[:, None]

        intercepts, rule_weights = self.staged_coefficients[-1]
        coefficients = np.r_[rule_weights, 0, intercepts[intercept_outputs]]
        for _ in range(_MAX_NEWTON_ITERATION_COUNT):
            scores = self.base_scores + design @ (coefficients[:, None] * output_indicators)
            predictions = objective.apply_inverse_link(scores)
            residuals = (objective.y_true - predictions) * row_weights[:, None]
            negative_gradient = (design.T @ residuals)[output_indicators] - penalties * coefficients
            hessian = objective.compute_hessian(weighted_design, output_indices, predictions)
            hessian = hessian + np.diag(penalties)
            # A weight at its bound of 0 stays fixed unless increasing it lowers the loss.
            free = np.flatnonzero((coefficients > 0) | (negative_gradient > 0) | is_intercept)
            step = np.linalg.solve(hessian[np.ix_(free, free)], negative_gradient[free])
            step_norm = np.abs(step).max()
            coefficients[free] += step / max(1, step_norm / _MAX_NEWTON_STEP)
            coefficients[:rule_count] = coefficients[:rule_count].clip(0)
            if step_norm < _NEWTON_STEP_TOLERANCE:
                break
        intercepts = np.zeros_like(intercepts)
        intercepts[intercept_outputs] = coefficients[rule_count:]
        return intercepts, coefficients[:rule_count]

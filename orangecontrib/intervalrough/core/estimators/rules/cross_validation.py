"""Grouped cross-validation of rule boosting, on which all claims about new rows are based.

It selects the rule count by early stopping, calibrates the scores by temperature scaling, tests
the ensemble against the constant baseline (or by a permutation test), and estimates shrinkage.
"""

from dataclasses import dataclass

import numpy as np

from ...model_selection.groups import SampleGroups
from ...preprocessing.scalers import Standardizer
from ...progress import report_progress
from .boosting import BoostingSample, RuleBooster

# A small sample cannot hold out a third of its groups. A large one can, which saves time.
_MIN_LARGE_SAMPLE_GROUP_COUNT = 300
_SMALL_SAMPLE_FOLD_COUNT = 5
_LARGE_SAMPLE_FOLD_COUNT = 3
# The candidate factors on the scores. The coarse grid is used while the rule count is selected.
_INVERSE_TEMPERATURES = np.geomspace(0.1, 2.5, 29)
_COARSE_INVERSE_TEMPERATURES = np.array([0.5, 1.0, 1.7])
# The penalty per rule, as a fraction of the baseline loss. It keeps the rule list readable.
_RULE_PENALTY = 0.001
# Boosting stops after this many rules without a lower penalized loss.
_MAX_STEPS_WITHOUT_IMPROVEMENT = 10
# The out-of-fold gain must exceed this fraction of its 95% margin of error. Rules fitted to noise
# have a negative expected gain, so the false positive rate on pure noise is about 1%.
_MIN_GAIN_TO_MARGIN_RATIO = 0.85
# The permutation test has a significance level of 1%.
_PERMUTATION_COUNT = 300
_MAX_EXCEEDANCE_COUNT = 3
# The grid search of `ShrinkageModel`.
_MAX_FACTOR_GRID = np.linspace(1, 0, 21)
_PSEUDOCOUNT_GRID = np.geomspace(1, 1000, 19)


@dataclass(frozen=True)
class ShrinkageModel:
    """Shrinkage of a rule's training effect size toward zero, to estimate it on new rows.

    Attributes
    ----------
    max_factor : float
        Limit of the factor for an infinite sample, in [0, 1].
    pseudocount : float
        Effective sample size at which the factor is `max_factor / 2`.
    """

    max_factor: float = 1.0
    pseudocount: float = 1.0

    def compute_factors(self, sample_sizes: np.ndarray) -> np.ndarray:
        """Return the shrinkage factor for each effective sample size."""
        return self.max_factor * sample_sizes / (sample_sizes + self.pseudocount)


@dataclass(frozen=True)
class RuleValidationResult:
    """The hyperparameters that cross-validation selected."""

    rule_count: int = 0
    """0 if the rules are not significantly better than the constant baseline."""
    inverse_temperature: float = 1.0
    """The factor on the rule weights and intercepts that minimizes the out-of-fold loss."""
    shrinkage: ShrinkageModel = ShrinkageModel()


class _BoostingFold:
    """A booster on one fold's training rows, with its rules' coverage of the test rows."""

    def __init__(
        self, train_sample: BoostingSample, test_sample: BoostingSample, output_weights: np.ndarray
    ) -> None:
        self.booster = RuleBooster(train_sample, output_weights)
        self._test_sample = test_sample
        self._test_coverage = np.zeros((len(test_sample.row_indices), 0))
        self._base_scores = self.booster.base_scores + np.log(output_weights)

    def grow_rules(self, rule_count: int) -> None:
        """Extend the booster to at most `rule_count` rules."""
        self.booster.grow_rules(rule_count)
        for conditions, _ in self.booster.rules[self._test_coverage.shape[1] :]:
            is_covered = self._test_sample.compute_coverage_mask(conditions)
            self._test_coverage = np.column_stack([self._test_coverage, is_covered])

    def compute_test_losses(self, rule_count: int, inverse_temperatures: np.ndarray) -> np.ndarray:
        """Return the (temperature_count, test_row_count) losses of the first `rule_count` rules."""
        offsets = self.booster.compute_score_offsets(self._test_coverage, rule_count)
        scores = self._base_scores + inverse_temperatures[:, None, None] * offsets
        return self._test_sample.objective.compute_losses(scores)

    def compute_rule_statistics(self, rule_count: int) -> np.ndarray:
        """Return four rows, with a column for each of the first `rule_count` rules.

        The rows are the effective sample size and the effect size in training, and the sample size
        and the effect size in the test rows.
        """
        booster = self.booster
        train_coverage = booster.coverage_matrix[:, :rule_count]
        test_coverage = self._test_coverage[:, :rule_count]
        _, train_effects = self._measure_effects(booster.sample, train_coverage)
        test_sizes, test_effects = self._measure_effects(self._test_sample, test_coverage)
        train_sizes = booster.effective_weights @ train_coverage
        return np.array([train_sizes, train_effects, test_sizes, test_effects])

    def _measure_effects(
        self, sample: BoostingSample, coverage_matrix: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return each rule's weighted row count, and its mean target minus the training mean."""
        rules = self.booster.rules[: coverage_matrix.shape[1]]
        output_indices = [direction.output_index for _, direction in rules]
        y_centered = (sample.objective.y_true - self.booster.target_means)[:, output_indices]
        weights = coverage_matrix * sample.sampling_weights[:, None]
        sizes = weights.sum(axis=0)
        return sizes, (weights * y_centered).sum(axis=0) / sizes.clip(1e-9)


def cross_validate_rules(
    sample: BoostingSample, max_rule_count: int, output_weights: np.ndarray
) -> RuleValidationResult:
    """Select the rule count, up to `max_rule_count`, the calibration and the shrinkage.

    `output_weights`, of shape (output_count,), are the class weights; all ones for regression.
    """
    fold_count = _LARGE_SAMPLE_FOLD_COUNT if _is_large(sample.groups) else _SMALL_SAMPLE_FOLD_COUNT
    splits = [split for split in sample.groups.split_folds(fold_count) if all(map(len, split))]
    features = sample.binned_features
    if not splits or not (features.features or features.high_cardinality_codes):
        return RuleValidationResult()
    folds = [
        _BoostingFold(sample[train_indices], sample[test_indices], output_weights)
        for train_indices, test_indices in splits
    ]
    test_sample = sample[np.concatenate([test_indices for _, test_indices in splits])]
    weights = test_sample.weights * test_sample.groups.compute_duplicate_weights(
        test_sample.objective.y_true
    )
    if np.ptp(output_weights):
        weights = weights * (test_sample.objective.y_true @ output_weights)
    weights = weights / weights.sum()

    baseline_losses = _compute_oof_losses(folds, 0, np.ones(1))[0]
    rule_penalty = _RULE_PENALTY * (baseline_losses @ weights)
    rule_count = _select_rule_count(folds, max_rule_count, weights, rule_penalty)
    if not rule_count:
        return RuleValidationResult()
    losses = _compute_oof_losses(folds, rule_count, _INVERSE_TEMPERATURES)
    best_index = int(np.argmin(losses @ weights))
    gains = baseline_losses - losses[best_index]
    min_gain = _MIN_GAIN_TO_MARGIN_RATIO * test_sample.groups.compute_margin(gains, weights)
    if not (gains @ weights > min_gain or _is_permutation_test_significant(sample)):
        return RuleValidationResult()
    inverse_temperature = float(_INVERSE_TEMPERATURES[best_index])
    return RuleValidationResult(rule_count, inverse_temperature, _fit_shrinkage(folds, rule_count))


def _is_large(groups: SampleGroups) -> bool:
    return groups.group_count >= _MIN_LARGE_SAMPLE_GROUP_COUNT


def _compute_oof_losses(
    folds: list[_BoostingFold], rule_count: int, inverse_temperatures: np.ndarray
) -> np.ndarray:
    return np.hstack([fold.compute_test_losses(rule_count, inverse_temperatures) for fold in folds])


def _select_rule_count(
    folds: list[_BoostingFold], max_rule_count: int, weights: np.ndarray, rule_penalty: float
) -> int:
    """Grow all folds in step, so that they stop early together; return the best rule count."""
    best_count, min_loss = 0, np.inf
    for rule_count in range(1, max_rule_count + 1):
        report_progress((rule_count - 1) / max_rule_count)
        for fold in folds:
            fold.grow_rules(rule_count)
        if all(len(fold.booster.rules) < rule_count for fold in folds):
            break
        losses = _compute_oof_losses(folds, rule_count, _COARSE_INVERSE_TEMPERATURES)
        penalized_loss = (losses @ weights).min() + rule_penalty * rule_count
        if penalized_loss < min_loss:
            best_count, min_loss = rule_count, penalized_loss
        elif rule_count >= best_count + _MAX_STEPS_WITHOUT_IMPROVEMENT:
            break
    return best_count


def _is_permutation_test_significant(sample: BoostingSample) -> bool:
    """Test the largest correlation of any feature with the target, by permuting the groups.

    This is the fallback for a small sample, where cross-validation lacks the power to show even a
    strong signal. It does not apply to time blocks, which are not exchangeable.
    """
    groups = sample.groups
    if groups.kind == "time" or _is_large(groups) or not sample.binned_features.features:
        return False
    ranks = _standardize_group_means(sample.compute_centered_ranks(), groups)
    targets = _standardize_group_means(sample.objective.y_true, groups)
    rng = np.random.default_rng(0)

    def compute_max_statistic(y: np.ndarray) -> float:
        return float(((y.T @ ranks) ** 2).sum(axis=0).max(initial=0).round(6))

    observed_statistic, exceedance_count = compute_max_statistic(targets), 0
    for _ in range(_PERMUTATION_COUNT):
        report_progress()
        exceedance_count += compute_max_statistic(rng.permutation(targets)) >= observed_statistic
        if exceedance_count > _MAX_EXCEEDANCE_COUNT:
            return False
    return True


def _standardize_group_means(values: np.ndarray, groups: SampleGroups) -> np.ndarray:
    """Return z-scores of each column's group means, one row per group; drop constant columns."""
    means = groups.sum_by_group(values).T / groups.sizes
    return Standardizer(means)(means)


def _fit_shrinkage(folds: list[_BoostingFold], rule_count: int) -> ShrinkageModel:
    """Return the model that best predicts the rules' test effect sizes, by least squares."""
    train_sizes, train_effects, test_sizes, test_effects = np.hstack(
        [fold.compute_rule_statistics(rule_count) for fold in folds]
    )
    models = [
        ShrinkageModel(float(max_factor), float(pseudocount))
        for max_factor in _MAX_FACTOR_GRID
        for pseudocount in _PSEUDOCOUNT_GRID
    ]
    factors = np.array([model.compute_factors(train_sizes) for model in models])
    errors = (factors * train_effects - test_effects) ** 2 @ test_sizes
    return models[int(np.argmin(errors))]

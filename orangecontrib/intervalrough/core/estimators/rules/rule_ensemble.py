"""The additive rule ensemble behind general rules, and the pipeline that fits it.

Every rule that covers a row adds its weight to one of the row's scores. Fitting cross-validates the
rule count, boosts on the whole sample, and keeps the rules that are significant and true alone.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from ...dataset import IntervalDataset, encode_classes, restore_infinite_bounds
from ...model_selection.groups import assign_groups
from ...parallel import split_into_slices
from ...prediction import ClassPrediction, Prediction, RegressionPrediction
from ...preprocessing.duplicates import reduce_duplicates
from ...preprocessing.sampling import sample_rows, sample_systematically, sort_canonically
from ...progress import iter_with_progress, progress_scope
from ..base import find_labeled_rows
from .binning import BinnedFeatures
from .boosting import BoostingSample, RuleBooster
from .conditions import (
    MIN_STRONG_RULE_FRACTION,
    Condition,
    compute_coverage_mask,
    compute_undecided_mask,
    list_condition_attributes,
    simplify_category_conditions,
)
from .cross_validation import cross_validate_rules
from .objectives import (
    ClassificationObjective,
    Objective,
    RegressionObjective,
    RuleDirection,
    RuleTargetTransform,
)
from .significance import select_significant_rules

POINTS_PER_LOG_ODDS = 10
"""The scale of the classification scores. Rounding them to integer points then loses almost no
accuracy, and a reader can add them up."""

# Boosting uses a sample of this size, which is enough for a short rule list.
_MAX_SEARCH_ROW_COUNT = 10_000
# The bins per feature. More thresholds would fit noise.
_BIN_COUNT = 16
# An attribute with more categories is tested by "in" conditions instead of "is".
_MAX_CATEGORY_COUNT = 6
# The rows from which missing values are imputed: enough to represent a class of 2%.
_BACKGROUND_ROW_COUNT = 64
# The whole sample supports this many times as many rules as the training part of a fold.
_RULE_COUNT_FACTOR = 1.4
# On all labeled rows, a rule must keep this fraction of the objective's minimum effect size.
_MIN_EFFECT_SIZE_FRACTION = 0.8
# Limits the working memory of imputation.
_MAX_BATCH_CELL_COUNT = 1 << 21


@dataclass(frozen=True)
class WeightedRule:
    """A conjunction of conditions that adds a signed weight to one score."""

    conditions: tuple[Condition, ...]
    direction: RuleDirection
    weight: float
    """Positive. In points for classification; on the transformed target's scale for regression."""
    shrinkage: float
    """The fraction of the rule's training effect size that is expected on new rows."""


@dataclass(frozen=True, eq=False)
class RuleEnsemble:
    """An additive model of weighted rules, for classification or regression."""

    rules: Sequence[WeightedRule]
    base_scores: np.ndarray
    """Shape (output_count,): the scores of a row that no rule covers."""
    background_rows: IntervalDataset
    """A systematic sample of the training rows, from which missing values are imputed."""
    split: str
    """What cross-validation held out: "rows", "subjects" or "time"."""
    group_name: str
    """The name of the subject or time column, if any."""
    class_codes: np.ndarray | None = None
    """Classification only: the class of each score. A tie goes to the first."""
    target_transform: RuleTargetTransform | None = None
    """Regression only."""

    @property
    def effect_matrix(self) -> np.ndarray:
        """Shape (rule_count, output_count): what each rule adds to the scores."""
        effects = np.zeros((len(self.rules), len(self.base_scores)))
        for effect, rule in zip(effects, self.rules, strict=True):
            effect[rule.direction.output_index] = rule.direction.sign * rule.weight
        return effects

    def compute_scores(self, coverage_matrix: np.ndarray) -> np.ndarray:
        """Return the (..., output_count) scores for a (..., rule_count) `coverage_matrix`."""
        return self.base_scores + coverage_matrix @ self.effect_matrix

    def compute_coverage_matrix(self, dataset: IntervalDataset) -> np.ndarray:
        """Return the (row_count, rule_count) coverage mask. A censored bound counts as infinite."""
        dataset = restore_infinite_bounds(dataset)
        is_covered = np.zeros((len(dataset), len(self.rules)), dtype=bool)
        for index, rule in enumerate(self.rules):
            is_covered[:, index] = compute_coverage_mask(rule.conditions, dataset)
        return is_covered

    def compute_undecided_matrix(self, dataset: IntervalDataset) -> np.ndarray:
        """Return the (row_count, rule_count) mask of where coverage depends on a missing value."""
        is_undecided = np.zeros((len(dataset), len(self.rules)), dtype=bool)
        if np.isnan(dataset.lo).any():
            dataset = restore_infinite_bounds(dataset)
            for index, rule in enumerate(self.rules):
                is_undecided[:, index] = compute_undecided_mask(rule.conditions, dataset)
        return is_undecided

    def find_influential_missing_values(self, dataset: IntervalDataset) -> np.ndarray:
        """Mask the missing values whose undecided rules together weigh as much as a strong rule.

        The shape is (attribute_count, row_count).
        """
        undecided_weights = np.zeros(dataset.lo.shape)
        undecided_matrix = self.compute_undecided_matrix(dataset)
        for rule, is_undecided in zip(self.rules, undecided_matrix.T, strict=True):
            attribute_indices = list_condition_attributes(rule.conditions)
            undecided_weights[attribute_indices] += rule.weight * is_undecided
        min_weight = MIN_STRONG_RULE_FRACTION * max((rule.weight for rule in self.rules), default=0)
        return (undecided_weights > 0) & (undecided_weights >= min_weight) & np.isnan(dataset.lo)

    def predict(self, dataset: IntervalDataset, class_count: int = 0) -> Prediction:
        """Predict `dataset`, with `class_count` probability columns for classification.

        A row with an undecided rule gets the mean prediction over imputations from each of
        `background_rows`.
        """
        dataset = restore_infinite_bounds(dataset)
        values = self._predict_from_coverage(self.compute_coverage_matrix(dataset))
        undecided_indices = np.flatnonzero(self.compute_undecided_matrix(dataset).any(axis=1))
        cells_per_row = len(self.background_rows) * (len(self.rules) + len(self.base_scores))
        batch_size = _MAX_BATCH_CELL_COUNT // max(cells_per_row, 1)
        for batch in iter_with_progress(split_into_slices(len(undecided_indices), batch_size)):
            indices = undecided_indices[batch]
            masks = list(self._iter_imputed_coverage(dataset.select_rows(indices)))
            values[indices] = self._predict_from_coverage(np.stack(masks, axis=-1)).mean(axis=1)
        if self.target_transform is not None:
            return RegressionPrediction(*self.target_transform.inverse_transform(values).T)
        assert self.class_codes is not None
        probabilities = np.zeros((len(dataset), class_count))
        probabilities[:, self.class_codes] = values
        return ClassPrediction(self.class_codes[values.argmax(axis=1)].astype(float), probabilities)

    def _predict_from_coverage(self, is_covered: np.ndarray) -> np.ndarray:
        """Return probabilities, or scores for regression, for the (..., rule_count) mask."""
        *leading_shape, rule_count = is_covered.shape
        if is_covered.ndim > 2:
            is_covered = is_covered.reshape(-1, rule_count)
        values = self.compute_scores(is_covered)
        if self.target_transform is None:
            values = softmax(values / POINTS_PER_LOG_ODDS, axis=-1)
        return values.reshape(*leading_shape, len(self.base_scores))

    def _iter_imputed_coverage(self, dataset: IntervalDataset) -> Iterator[np.ndarray]:
        """Yield each rule's (row_count, background_count) coverage, with missing values imputed."""
        for rule in self.rules:
            is_covered = np.ones((len(dataset), len(self.background_rows)), dtype=bool)
            for condition in rule.conditions:
                values = condition.feature.compute_values(dataset)[:, None]
                background_values = condition.feature.compute_values(self.background_rows)
                imputed_values = np.where(np.isnan(values), background_values, values)
                is_covered &= condition.match_values(imputed_values)
            yield is_covered


def fit_rule_ensemble(
    dataset: IntervalDataset,
    time_attribute_indices: Sequence[int],
    max_rule_count: int,
    *,
    equal_priors: bool = False,
) -> RuleEnsemble:
    """Fit at most `max_rule_count` general rules to the labeled rows of `dataset`.

    The attributes at `time_attribute_indices` hold seconds since 1970. With `equal_priors`, each
    class is weighted by its inverse frequency.
    """
    with progress_scope(0.1):
        labeled_indices = np.flatnonzero(find_labeled_rows(dataset)[1])
        labeled_rows = restore_infinite_bounds(dataset).select_rows(labeled_indices)
        sorted_rows = sort_canonically(reduce_duplicates(labeled_rows)[0])
        y, is_regression = sorted_rows.require_target().values, sorted_rows.classes is None
        class_codes = None if is_regression else _sort_classes_by_frequency(y)
        target_transform = RuleTargetTransform.fit(y) if is_regression else None
        sample, score_scale = _build_boosting_sample(
            sorted_rows, time_attribute_indices, class_codes, target_transform
        )

    base_scores = sample.objective.compute_base_scores(sample.weights)
    output_weights = np.ones(len(base_scores))
    if equal_priors and not is_regression:
        output_weights, base_scores = np.exp(-base_scores), np.zeros_like(base_scores)
    with progress_scope(0.7):
        validation = cross_validate_rules(sample, max_rule_count, output_weights)
    booster = RuleBooster(sample, output_weights)
    booster.grow_rules(min(max_rule_count, round(_RULE_COUNT_FACTOR * validation.rule_count)))
    booster.retain_rules(select_significant_rules(booster))

    intercepts, weights = booster.staged_coefficients[-1]
    base_scores = score_scale * (base_scores + validation.inverse_temperature * intercepts)
    weights = score_scale * (validation.inverse_temperature * weights)
    if not is_regression and booster.rules:
        base_scores, weights = (base_scores - base_scores.min()).round(), weights.round()
    sample_sizes = booster.effective_weights @ booster.coverage_matrix
    shrinkages = validation.shrinkage.compute_factors(sample_sizes)

    # The rules were fitted to a sample, so each is checked on all labeled rows.
    y_true, rules = _encode_targets(labeled_rows, class_codes, target_transform), []
    for rule, weight, shrinkage in zip(booster.rules, weights, shrinkages, strict=True):
        unrounded_conditions, direction = rule
        conditions = simplify_category_conditions(
            sample.binned_features.round_thresholds(unrounded_conditions, sample.row_indices),
            lambda attribute_index: sorted_rows.lo[attribute_index],
        )
        is_covered = compute_coverage_mask(conditions, labeled_rows)
        if weight > 0 and _has_min_effect_size(sample.objective, y_true, is_covered, direction):
            rules.append(WeightedRule(conditions, direction, float(weight), float(shrinkage)))
    background_indices = sample_systematically(len(sorted_rows), _BACKGROUND_ROW_COUNT)
    return RuleEnsemble(
        rules=rules,
        base_scores=base_scores,
        background_rows=sorted_rows.select_rows(background_indices),
        split=sample.groups.kind,
        group_name=sample.groups.name,
        class_codes=class_codes,
        target_transform=target_transform,
    )


def _sort_classes_by_frequency(classes: np.ndarray) -> np.ndarray:
    """Return the class codes, most frequent first.

    `classes` is in canonical order, which breaks the ties independently of the class names.
    """
    encode_classes(classes)  # raises if the target is an identifier
    codes = classes[np.flatnonzero(np.diff(classes, prepend=-1))]
    return codes[np.argsort(-np.bincount(classes)[codes], kind="stable")]


def _encode_targets(
    dataset: IntervalDataset,
    class_codes: np.ndarray | None,
    target_transform: RuleTargetTransform | None,
) -> np.ndarray:
    """Return the (row_count, output_count) one-hot or transformed targets."""
    y = dataset.require_target().values
    return y[:, None] == class_codes if target_transform is None else target_transform.transform(y)


def _build_boosting_sample(
    dataset: IntervalDataset,
    time_attribute_indices: Sequence[int],
    class_codes: np.ndarray | None,
    target_transform: RuleTargetTransform | None,
) -> tuple[BoostingSample, float]:
    """Return a stratified sample, and the factor from its objective's scores to the ensemble's."""
    rows = dataset.select_rows(sample_rows(dataset, _MAX_SEARCH_ROW_COUNT))
    y_true = _encode_targets(rows, class_codes, target_transform).astype(float)
    objective: Objective
    if dataset.classes is None or rows.classes is None:
        magnitude = np.abs(y_true).max() or 1.0  # keeps the squares from overflowing
        score_scale = magnitude * float(np.sqrt((y_true / magnitude).var(axis=0).sum())) or 1.0
        objective, sampling_weights = RegressionObjective(y_true / score_scale), np.ones(len(rows))
    else:
        objective, score_scale = ClassificationObjective(y_true), POINTS_PER_LOG_ODDS
        classes = rows.classes
        sampling_weights = np.bincount(dataset.classes)[classes] / np.bincount(classes)[classes]
        sampling_weights /= sampling_weights.mean()
    weights = sampling_weights if rows.weights is None else sampling_weights * rows.weights
    features = BinnedFeatures(rows, time_attribute_indices, _BIN_COUNT, _MAX_CATEGORY_COUNT)
    row_indices = np.arange(len(rows))
    sample = BoostingSample(
        binned_features=features,
        row_indices=row_indices,
        objective=objective,
        weights=weights / weights.mean(),
        sampling_weights=sampling_weights,
        groups=assign_groups(rows, row_indices),
    )
    return sample, score_scale


def _has_min_effect_size(
    objective: Objective, y_true: np.ndarray, is_covered: np.ndarray, direction: RuleDirection
) -> bool:
    """Return whether the covered rows' mean target is far enough from the mean, in `direction`."""
    y = y_true[:, direction.output_index]
    y = y / (np.abs(y).max() or 1)
    effect_size = direction.sign * (y[is_covered].mean() - y.mean())
    min_effect_size = objective.compute_min_effect_size(y.mean(), y.std())
    return bool(effect_size >= _MIN_EFFECT_SIZE_FRACTION * min_effect_size)

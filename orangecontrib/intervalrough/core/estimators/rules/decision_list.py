"""Decision lists: ordered rules, of which the first that covers a row predicts its class.

Exact rules form a decision list, and so do the general rules of a model saved by release 0.2.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ...dataset import IntervalDataset
from ...errors import IntervalDataError
from ...limits import MAX_EXACT_RULE_ROWS
from ...prediction import ClassPrediction
from ...preprocessing.sampling import sort_canonically
from ...progress import iter_with_progress, progress_scope
from ..base import find_labeled_rows
from .binning import BinnedFeatures
from .conditions import (
    MIN_STRONG_RULE_FRACTION,
    Condition,
    compute_coverage_mask,
    compute_undecided_mask,
    list_condition_attributes,
)
from .modlem import MODLEM_BIN_COUNT, induce_modlem_rules

RuleKind = Literal["general", "certain", "possible", "otherwise"]
"""Saved models store these strings. "otherwise" is the default rule, which has no conditions."""


@dataclass(frozen=True)
class DecisionListRule:
    """A conjunction of conditions that predicts one class."""

    conditions: tuple[Condition, ...]
    class_code: int
    kind: RuleKind
    class_counts: tuple[int, ...] = ()
    """The number of training rows per class, among those that `find_rule_rows` assigns to it."""


class DecisionList:
    """A classifier of ordered `rules`, the default rule last, with the (class_count,) `prior`."""

    def __init__(self, rules: Sequence[DecisionListRule], prior: np.ndarray) -> None:
        self.rules, self.prior = rules, prior

    def predict(self, dataset: IntervalDataset, class_count: int = 0) -> ClassPrediction:
        """Predict by the first matching rule, with the m-estimate (m = 1) as the probabilities.

        `class_count` is unused; it gives all predictors the same signature.
        """
        rule_indices = self.find_first_matching_rules(dataset)
        counts = np.array([rule.class_counts for rule in self.rules])
        probabilities = (counts + self.prior) / (counts.sum(axis=1, keepdims=True) + 1)
        class_codes = np.array([rule.class_code for rule in self.rules], dtype=float)
        return ClassPrediction(class_codes[rule_indices], probabilities[rule_indices])

    def find_first_matching_rules(self, dataset: IntervalDataset) -> np.ndarray:
        """Return the (row_count,) index of the first rule that covers each row."""
        rule_indices = np.zeros(len(dataset), dtype=int)
        is_unassigned = np.ones(len(dataset), dtype=bool)
        for index, rule in enumerate(iter_with_progress(self.rules)):
            is_covered = compute_coverage_mask(rule.conditions, dataset)
            rule_indices[is_covered & is_unassigned] = index
            is_unassigned &= ~is_covered
        return rule_indices

    def find_influential_missing_values(self, dataset: IntervalDataset) -> np.ndarray:
        """Mask the missing values that make a row skip an earlier, strong rule for another class.

        The shape is (attribute_count, row_count).
        """
        is_missing, is_influential = np.isnan(dataset.lo), np.zeros(dataset.lo.shape, dtype=bool)
        if not is_missing.any():
            return is_influential
        rule_indices = self.find_first_matching_rules(dataset)
        y_pred = np.array([rule.class_code for rule in self.rules])[rule_indices]
        max_row_count = max((sum(rule.class_counts) for rule in self.rules[:-1]), default=0)
        for index, rule in enumerate(self.rules[:-1]):
            if sum(rule.class_counts) >= MIN_STRONG_RULE_FRACTION * max_row_count:
                is_undecided = compute_undecided_mask(rule.conditions, dataset)
                could_change = is_undecided & (index < rule_indices) & (y_pred != rule.class_code)
                is_influential[list_condition_attributes(rule.conditions)] |= could_change
        return is_influential & is_missing


def find_rule_rows(rules: Sequence[DecisionListRule], dataset: IntervalDataset) -> list[np.ndarray]:
    """Return the indices of the rows that count toward each rule.

    A certain or possible rule counts all rows that it covers. Any other rule counts only those
    that no earlier rule covers.
    """
    is_unassigned, row_indices = np.ones(len(dataset), dtype=bool), []
    for rule in iter_with_progress(rules):
        is_covered = compute_coverage_mask(rule.conditions, dataset)
        is_exact = rule.kind in ("certain", "possible")
        row_indices.append(np.flatnonzero(is_covered if is_exact else is_covered & is_unassigned))
        is_unassigned &= ~is_covered
    return row_indices


def induce_decision_list(
    dataset: IntervalDataset, class_count: int, time_attribute_indices: Sequence[int]
) -> list[DecisionListRule]:
    """Return the MODLEM rules of the labeled rows, most reliable first, and then the default rule.

    The attributes at `time_attribute_indices` hold seconds since 1970.
    """
    dataset = dataset.select_rows(np.flatnonzero(find_labeled_rows(dataset)[1]))
    if len(dataset) > MAX_EXACT_RULE_ROWS:
        raise IntervalDataError(
            f"Exact rules take at most {MAX_EXACT_RULE_ROWS:,} rows, and the data has "
            f"{len(dataset):,}.",
            "fewer rows",
        )
    with progress_scope(0.1):
        dataset = sort_canonically(dataset)
        binned_features = BinnedFeatures(dataset, time_attribute_indices, MODLEM_BIN_COUNT)
    classes = dataset.require_target().values
    with progress_scope(0.9):
        rules = [
            DecisionListRule(tuple(conditions), class_code, certainty)
            for conditions, class_code, certainty in induce_modlem_rules(binned_features, classes)
        ]
    rules.append(DecisionListRule((), 0, "otherwise"))
    for index, row_indices in enumerate(find_rule_rows(rules, dataset)):
        class_counts = np.bincount(classes[row_indices], minlength=class_count)
        rules[index] = replace(rules[index], class_counts=tuple(class_counts.tolist()))
    default_rule = rules.pop()
    rules.sort(key=_compute_sort_key)
    # The default is the majority class of the uncovered rows; in a tie, that of all rows.
    tie_breakers = np.bincount(classes, minlength=class_count) / (len(dataset) + 1)
    default_class = int((np.array(default_rule.class_counts) + tie_breakers).argmax())
    return [*rules, replace(default_rule, class_code=default_class)]


def _compute_sort_key(rule: DecisionListRule) -> tuple[bool, float, int]:
    """Order certain rules first, then by descending confidence, then by descending row count."""
    row_count = sum(rule.class_counts)
    return rule.kind != "certain", -rule.class_counts[rule.class_code] / row_count, -row_count

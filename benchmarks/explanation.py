"""Accuracy and calibration of the rules against CN2 and trees, and novelty detection rates."""

import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
from Orange.base import Learner, Model
from Orange.classification import CN2Learner, TreeLearner
from Orange.data import Table
from sklearn.model_selection import StratifiedKFold
from sklearn.tree import DecisionTreeClassifier

from orangecontrib.intervalrough import IntervalKNNLearner, IntervalRulesLearner, interval_bounds
from orangecontrib.intervalrough.data.table.schema import build_schema

from .cross_validation import FoldIndices, make_classification_folds
from .datasets import load_labeled_tables
from .result_tables import print_grouped_table

# CN2 takes many minutes on more rows.
_MAX_ROW_COUNT = 1000


class _LearnerRun(NamedTuple):
    accuracy_percent: float
    cpu_seconds: float
    fold_models: list[Model]


def _make_rule_folds(data: Table) -> FoldIndices:
    """Return stratified 3-fold splits of a sample of at most `_MAX_ROW_COUNT` rows."""
    sample_indices = np.random.default_rng(0).permutation(len(data))[:_MAX_ROW_COUNT]
    splitter = StratifiedKFold(3, shuffle=True, random_state=0)
    return [
        (sample_indices[train_indices], sample_indices[test_indices])
        for train_indices, test_indices in splitter.split(sample_indices, data.Y[sample_indices])
    ]


def _cross_validate_learner(learner: Learner, data: Table) -> _LearnerRun:
    is_correct, models, start_time = [], [], time.process_time()
    for train_indices, test_indices in _make_rule_folds(data):
        models.append(learner(data[train_indices]))
        is_correct.extend(models[-1](data[test_indices]) == data.Y[test_indices])
    return _LearnerRun(100 * np.mean(is_correct), time.process_time() - start_time, models)


def _count_conditions(model: Model) -> int:
    return sum(len(rule.conditions) for rule in model.rules)


def _cross_validate_pruned_tree(data: Table, split_counts: list[int]) -> float:
    """Return the accuracy in percent of a best-first tree with `split_counts` splits by fold."""
    is_correct, folds = [], _make_rule_folds(data)
    for (train_indices, test_indices), split_count in zip(folds, split_counts, strict=True):
        tree = DecisionTreeClassifier(max_leaf_nodes=max(split_count, 1) + 1, random_state=0)
        tree.fit(data.X[train_indices], data.Y[train_indices])
        is_correct.extend(tree.predict(data.X[test_indices]) == data.Y[test_indices])
    return 100 * np.mean(is_correct)


def _measure_calibration(data: Table, fold_models: list[Model]) -> list[float]:
    """Return the mean top probability, and the rules' training, expected and test confidence.

    All are in percent. Each rule is weighted by the number of test rows that it covers.
    """
    top_probabilities, confidences, covered_counts = [], [], []
    for (_, test_indices), model in zip(_make_rule_folds(data), fold_models, strict=True):
        test = data[test_indices]
        top_probabilities.extend(model(test, Model.Probs).max(axis=1))
        for rule, row_indices in zip(model.rules[:-1], model.rows_of_rules(test)[:-1], strict=True):
            is_correct = test.Y[row_indices] == data.domain.class_var.to_val(rule.prediction)
            test_confidence = is_correct.sum() / max(len(row_indices), 1)
            confidences.append([rule.confidence, rule.expected, test_confidence])
            covered_counts.append(len(row_indices))
    mean_confidences = [np.nan] * 3
    if any(covered_counts):
        mean_confidences = np.average(confidences, axis=0, weights=covered_counts)
    return [100 * value for value in (np.mean(top_probabilities), *mean_confidences)]


def benchmark_rules(data_directory: Path) -> None:
    """Print the accuracy of the rules and of two decision trees, and the rules' calibration."""
    tables = load_labeled_tables(data_directory / "labelled")
    accuracy_rows, calibration_rows = {}, {}
    for name, data in tables.items():
        accuracy, _, fold_models = _cross_validate_learner(IntervalRulesLearner(), data)
        condition_counts = list(map(_count_conditions, fold_models))
        accuracy_rows[name] = [
            accuracy,
            _cross_validate_learner(TreeLearner(), data).accuracy_percent,
            _cross_validate_pruned_tree(data, condition_counts),
            np.mean(condition_counts),
        ]
        calibration_rows[name] = [accuracy, *_measure_calibration(data, fold_models)]
    columns = ["Data", "Rules, %", "Tree, %", "Pruned tree, %", "Conditions"]
    print_grouped_table("Rules", columns, accuracy_rows, tables)
    columns = ["Data", "Accuracy", "Mean probability", "A rule counts", "expects", "delivers"]
    print_grouped_table(
        "What the rules promise, %", columns, calibration_rows, tables, mean_function=np.nanmean
    )


def compare_with_cn2(data_directory: Path) -> None:
    """Print the accuracy, size and relative CPU time of Orange's CN2 against the rules."""
    tables, rows = load_labeled_tables(data_directory / "labelled"), {}
    for name, data in tables.items():
        rules_run = _cross_validate_learner(IntervalRulesLearner(), data)
        cn2_run = _cross_validate_learner(CN2Learner(), data)
        condition_counts = [
            sum(len(rule.selectors) for rule in model.rule_list) for model in cn2_run.fold_models
        ]
        rows[name] = [
            rules_run.accuracy_percent,
            cn2_run.accuracy_percent,
            np.mean(condition_counts),
            cn2_run.cpu_seconds / rules_run.cpu_seconds,
        ]
    columns = ["Data", "Rules, %", "CN2, %", "CN2's conditions", "Times CN2's speed"]
    print_grouped_table("Rules and CN2", columns, rows, tables)


def _inject_outliers(train: Table, test: Table, rng: np.random.Generator) -> Table:
    """Return `test` with one interval of each row set three training ranges outside that range."""
    _, lo, hi = interval_bounds(train)
    min_values, max_values = np.nanmin(lo, axis=0), np.nanmax(hi, axis=0)
    schema = build_schema(test.domain)
    bound_columns = np.column_stack([schema.lower_columns, schema.upper_columns])
    interval_columns = bound_columns[bound_columns[:, 0] != bound_columns[:, 1]]
    interval_indices = rng.integers(len(min_values), size=len(test))
    outliers = np.where(
        rng.random(len(test)) < 0.5,
        (4 * max_values - 3 * min_values)[interval_indices],
        (4 * min_values - 3 * max_values)[interval_indices],
    )
    corrupted, row_indices = test.copy(), np.arange(len(test))
    with corrupted.unlocked():
        corrupted.X[row_indices[:, None], interval_columns[interval_indices]] = outliers[:, None]
    return corrupted


def _measure_flag_rates(data: Table) -> list[float]:
    """Return the percentage of flagged test rows, without and with an injected outlier."""
    rng, fold_flags = np.random.default_rng(0), []
    for train_indices, test_indices in make_classification_folds(data):
        train, test = data[train_indices], data[test_indices]
        model, corrupted = IntervalKNNLearner(1)(train), _inject_outliers(train, test, rng)
        fold_flags.append([model.explain(table).unfamiliar for table in (test, corrupted)])
    return (100 * np.hstack(fold_flags).mean(axis=1)).tolist()


def benchmark_novelty_detection(data_directory: Path) -> None:
    """Print the false and the true positive rate of the `unfamiliar` flag."""
    tables = load_labeled_tables(data_directory / "labelled")
    columns = ["Data", "Held-out rows", "The same, with one value three ranges outside"]
    rows = {name: _measure_flag_rates(data) for name, data in tables.items()}
    print_grouped_table("Rows flagged as unfamiliar, %", columns, rows, tables, means_only=True)

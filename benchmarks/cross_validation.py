"""Cross-validation folds and accuracy for the classification benchmarks."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from Orange.data import Table
from sklearn.model_selection import LeaveOneOut, StratifiedKFold

from .datasets import MIN_K_FOLD_ROW_COUNT

FoldIndices = list[tuple[np.ndarray, np.ndarray]]
"""The training row indices and the test row indices of each fold."""


def make_classification_folds(data: Table) -> FoldIndices:
    """Return stratified 5-fold splits, or leave-one-out below `MIN_K_FOLD_ROW_COUNT` rows."""
    splitter = StratifiedKFold(5, shuffle=True, random_state=0)
    if len(data) < MIN_K_FOLD_ROW_COUNT:
        splitter = LeaveOneOut()
    with warnings.catch_warnings(action="ignore"):  # classes with fewer rows than folds
        return list(splitter.split(data.X, data.Y))


def cross_validate_accuracy(
    learner: Callable[[Table], Any], data: Table, folds: FoldIndices | None = None
) -> float:
    """Return the accuracy in percent, pooled over `folds`."""
    is_correct = [
        learner(data[train_indices])(data[test_indices]) == data.Y[test_indices]
        for train_indices, test_indices in folds or make_classification_folds(data)
    ]
    return 100 * float(np.concatenate(is_correct).mean())

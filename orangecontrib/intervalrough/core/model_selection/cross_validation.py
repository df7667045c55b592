"""The cross-validation loop, which collects out-of-fold predictions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar, cast

import numpy as np

from ..dataset import IntervalDataset
from ..progress import iter_with_progress
from .groups import Fold

_Dataset = TypeVar("_Dataset", IntervalDataset, np.ndarray)


def cross_val_predict(
    fit_predict: Callable[[_Dataset, _Dataset], Sequence[np.ndarray]],
    dataset: _Dataset,
    folds: Sequence[Fold],
) -> tuple[np.ndarray, list[np.ndarray]]:
    """Collect out-of-fold predictions, reporting each fold as an equal progress step.

    Unlike scikit-learn's function, it does not require the test rows to cover `dataset`.

    Parameters
    ----------
    fit_predict : callable
        Called with the training rows and the test rows of each fold. Returns a fixed number of
        arrays of shape (test_row_count, ...), such as one for each estimator.
    dataset : IntervalDataset or ndarray of shape (row_count, ...)
    folds : sequence of (train_indices, test_indices)

    Returns
    -------
    test_indices : ndarray of shape (total_test_row_count,)
        Indices into `dataset`, in fold order.
    outputs : list of ndarray of shape (total_test_row_count, ...)
        Each output of `fit_predict`, in the order of `test_indices`. Empty if `folds` is.
    """
    fold_outputs = [
        fit_predict(_select_rows(dataset, train_indices), _select_rows(dataset, test_indices))
        for train_indices, test_indices in iter_with_progress(folds)
    ]
    outputs = [np.concatenate(parts) for parts in zip(*fold_outputs, strict=True)]
    return concatenate_test_indices(folds), outputs


def _select_rows(dataset: _Dataset, indices: np.ndarray) -> _Dataset:
    if isinstance(dataset, IntervalDataset):
        return cast(_Dataset, dataset.select_rows(indices))
    return dataset[indices]


def concatenate_test_indices(folds: Sequence[Fold]) -> np.ndarray:
    """Return the test indices of all `folds`, in fold order."""
    return np.concatenate([np.empty(0, dtype=np.intp), *(indices for _, indices in folds)])


@dataclass(frozen=True, eq=False)
class OutOfFoldBounds:
    """Out-of-fold predictions of training rows and their targets, as (row_count, 2) bounds."""

    y_pred: np.ndarray
    y_true: np.ndarray

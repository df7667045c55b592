"""The dummy baseline (mode or median) and the persistence baseline (naive forecast)."""

from collections.abc import Sequence

import numpy as np

from ..dataset import AttributeKind, Target
from ..prediction import ClassPrediction, Prediction, RegressionPrediction, concatenate_predictions
from .forecast_horizon import MISSING_SLOT, PanelPeriods
from .groups import Fold


def predict_dummy(
    y_train: np.ndarray, row_count: int, class_count: int = 0, tie_scores: np.ndarray | None = None
) -> Prediction:
    """Predict the most frequent class, with the class prior as probabilities, or the median.

    Parameters
    ----------
    y_train : ndarray
        Observed training targets, in the layout of `Target.values`.
    row_count : int
        Number of rows to predict.
    class_count : int, default=0
        Minimum number of probability columns.
    tie_scores : ndarray of shape (class_count,), optional
        Among equally frequent classes, the highest score wins. By default, the lowest code does.
    """
    if y_train.ndim == 2:
        median = np.median(y_train, axis=0)
        return RegressionPrediction(np.full(row_count, median[0]), np.full(row_count, median[-1]))
    prior = np.bincount(y_train, minlength=class_count) / len(y_train)
    modes = np.flatnonzero(prior == prior.max())
    mode = modes[0 if tie_scores is None else tie_scores[modes].argmax()]
    return ClassPrediction(np.full(row_count, float(mode)), np.tile(prior, (row_count, 1)))


def cross_val_predict_dummy(
    target: Target, class_count: int, folds: Sequence[Fold], *, is_time_split: bool
) -> Prediction:
    """Return the dummy predictions for the test rows of all `folds`, in fold order.

    A time split uses each fold's training rows. Other splits also use its test rows: with
    balanced classes, the most frequent training class is the least frequent test class, so even a
    model of pure noise would outperform it.
    """
    predictions = []
    for train_indices, test_indices in folds:
        fit_indices = train_indices if is_time_split else np.r_[train_indices, test_indices]
        predictions.append(
            predict_dummy(target.values[fit_indices], len(test_indices), class_count)
        )
    return concatenate_predictions(predictions)


def predict_persistence(
    target: Target,
    periods: PanelPeriods,
    row_indices: np.ndarray,
    fallback: np.ndarray | float = np.nan,
) -> Prediction:
    """Predict each row's target as the last one of its subject that was observed in time.

    A period with several rows contributes their mode or median. A row without an earlier target
    gets `fallback`, which is broadcast to the shape of ``target.values[row_indices]``. A class
    prediction has no probability columns.
    """
    is_classification = target.kind is AttributeKind.CATEGORY
    source_slots = periods.find_last_observed_slots(target.is_observed)[row_indices]
    has_source = source_slots != MISSING_SLOT
    values = np.full((len(row_indices), *target.values.shape[1:]), fallback, dtype=float)
    if has_source.any():
        is_usable = target.is_observed & (periods.slot_indices != MISSING_SLOT)
        slots, slot_codes = np.unique(periods.slot_indices[is_usable], return_inverse=True)
        aggregate = _compute_group_modes if is_classification else _compute_group_medians
        slot_values = aggregate(slot_codes, target.values[is_usable])
        values[has_source] = slot_values[np.searchsorted(slots, source_slots[has_source])]
    if is_classification:
        return ClassPrediction(values, np.empty((len(row_indices), 0)))
    return RegressionPrediction(values[:, 0], values[:, -1])


def _compute_group_modes(group_codes: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Return each group's most frequent class. Ties are broken by the overall class frequency."""
    class_sizes = np.bincount(classes)
    pair_keys, pair_counts = np.unique(group_codes * len(class_sizes) + classes, return_counts=True)
    pair_groups, pair_classes = np.divmod(pair_keys, len(class_sizes))
    order = np.lexsort((-class_sizes[pair_classes], -pair_counts, pair_groups))
    return pair_classes[order][np.unique(pair_groups[order], return_index=True)[1]]


def _compute_group_medians(group_codes: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return the (group_count, column_count) medians of the (row_count, column_count) `values`."""
    sizes = np.bincount(group_codes)
    starts = sizes.cumsum() - sizes
    sorted_values = np.transpose([column[np.lexsort((column, group_codes))] for column in values.T])
    return sorted_values[starts + (sizes - 1) // 2] / 2 + sorted_values[starts + sizes // 2] / 2

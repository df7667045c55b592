"""Per-row feature contributions and permutation importance.

Both measure how a prediction changes when one attribute gets its value from a donor row.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ..dataset import IntervalDataset
from ..prediction import Prediction, RegressionPrediction
from ..preprocessing.sampling import (
    compute_canonical_order,
    sample_by_class,
    sample_systematically,
    sort_canonically,
)
from ..progress import iter_with_progress

_BACKGROUND_ROW_COUNT = 12
# Importances are a mean over a sample of training rows. Within these limits, its size keeps
# sample_size * attribute_count * prediction_cost within the budget.
_MIN_SAMPLE_SIZE = 24
_MAX_SAMPLE_SIZE = 240
_OPERATION_BUDGET = 3e7
# Equal rows at different positions of a matrix product differ in their last digits.
_RELATIVE_NOISE_TOLERANCE = 1e-9
_INVERSE_GOLDEN_RATIO = 0.618034

PredictFunction = Callable[[IntervalDataset], Prediction]
PerturbedPredictFunction = Callable[[IntervalDataset, IntervalDataset], Prediction]
"""(row, donors) -> donor_count * attribute_count predictions, in donor-major order. Each is for
`row` with one attribute replaced by one donor's value."""


def build_background_rows(training: IntervalDataset) -> IntervalDataset:
    """Return synthetic donor rows that hold evenly spaced quantiles of each attribute."""
    order = compute_canonical_order(training)
    lo, hi = np.full((2, len(training.attributes), _BACKGROUND_ROW_COUNT), np.nan)
    for index, is_observed in enumerate(~np.isnan(training.lo[:, order])):
        row_indices = order[is_observed]
        if len(row_indices):
            centers = training.lo[index, row_indices] / 2 + training.hi[index, row_indices] / 2
            row_indices = row_indices[centers.argsort(kind="stable")]
            sample = row_indices[sample_systematically(len(row_indices), _BACKGROUND_ROW_COUNT)]
            sample = np.resize(sample, _BACKGROUND_ROW_COUNT)
            lo[index], hi[index] = training.lo[index, sample], training.hi[index, sample]
    return IntervalDataset(training.attributes, lo, hi)


def make_perturbed_predict_function(
    predict: PredictFunction, used_attribute_indices: Sequence[int]
) -> PerturbedPredictFunction:
    """Return a function that builds and predicts each perturbed row.

    It suits a model that uses few attributes, and so needs no incremental update.
    """

    def predict_perturbed(row: IntervalDataset, donors: IntervalDataset) -> Prediction:
        donor_count, used_count = len(donors), len(used_attribute_indices)
        # Variant 0 is the unchanged row, whose prediction serves for all unused attributes.
        variants = row.select_rows(np.zeros(1 + donor_count * used_count, dtype=int))
        variant_indices = np.zeros((donor_count, len(row.attributes)), dtype=int)
        variant_indices[:, used_attribute_indices] = np.arange(1, len(variants)).reshape(
            donor_count, used_count
        )
        for index in used_attribute_indices:
            variants.lo[index, variant_indices[:, index]] = donors.lo[index]
            variants.hi[index, variant_indices[:, index]] = donors.hi[index]
        return predict(variants).select_rows(variant_indices.ravel())

    return predict_perturbed


def _compute_prediction_changes(
    predict_perturbed: PerturbedPredictFunction, row: IntervalDataset, donors: IntervalDataset
) -> np.ndarray:
    """Return the row's probabilities or bounds minus the perturbed ones.

    The result has shape (donor_count, attribute_count, output_count), and is 0 for the row's
    missing values.
    """
    # The row is also its own first donor, so that both operands have the same rounding errors.
    prediction = predict_perturbed(row, row.concatenate_rows(donors))
    outputs = (
        prediction.bounds
        if isinstance(prediction, RegressionPrediction)
        else prediction.probabilities
    )
    outputs = outputs.reshape(1 + len(donors), len(row.attributes), -1)
    unperturbed = outputs[0]
    changes = unperturbed - outputs[1:]
    is_noise = np.abs(changes) <= _RELATIVE_NOISE_TOLERANCE * np.abs(unperturbed).max()
    return np.where(is_noise | np.isnan(row.lo), 0, changes)


def compute_contributions(
    predict_perturbed: PerturbedPredictFunction,
    queries: IntervalDataset,
    prediction: Prediction,
    background_rows: IntervalDataset,
) -> np.ndarray:
    """Return the (query_count, attribute_count) contributions to the `prediction` of `queries`.

    A contribution is the predicted class's probability, or the predicted center, minus its mean
    when the attribute is replaced from each of `background_rows`.
    """
    contributions = np.zeros((len(queries), len(queries.attributes)))
    query_indices = np.flatnonzero(queries.has_values() & prediction.has_prediction)
    for index in iter_with_progress(query_indices):
        row = queries.select_rows(np.array([index]))
        changes = _compute_prediction_changes(predict_perturbed, row, background_rows).mean(axis=0)
        if isinstance(prediction, RegressionPrediction):
            contributions[index] = changes.mean(axis=1)
        else:
            contributions[index] = changes[:, int(prediction.classes[index])]
    return contributions


def compute_permutation_importances(
    predict_perturbed: PerturbedPredictFunction, training: IntervalDataset, prediction_cost: int
) -> np.ndarray:
    """Return each attribute's mean absolute effect on the predictions of training rows.

    The (attribute_count,) importances sum to 1, or are all 0 if no attribute has an effect.
    `prediction_cost` is the number of terms that one prediction sums.
    """
    labeled_rows, attribute_count = training.select_labeled_rows(), len(training.attributes)
    if not len(labeled_rows):
        return np.zeros(attribute_count)
    labeled_rows = sort_canonically(labeled_rows)
    affordable_size = _OPERATION_BUDGET / attribute_count / max(prediction_cost, 1)
    requested_size = int(np.clip(affordable_size, _MIN_SAMPLE_SIZE, _MAX_SAMPLE_SIZE))
    sample_indices = sample_by_class(labeled_rows.classes, len(labeled_rows), requested_size)
    sample = replace(labeled_rows.select_rows(sample_indices), target=None)
    sample_size, effects = len(sample), np.zeros(attribute_count)
    for index in iter_with_progress(range(sample_size)):
        # A low-discrepancy sequence spreads the donors' offsets evenly from near to far.
        offset = 1 + int(index * _INVERSE_GOLDEN_RATIO % 1 * (sample_size - 1))
        row = sample.select_rows(np.array([index]))
        donors = sample.select_rows(np.array([index + offset, index - offset]) % sample_size)
        changes = _compute_prediction_changes(predict_perturbed, row, donors)
        effects += np.abs(changes).mean(axis=(0, 2)) / sample_size
    return effects / effects.sum() if effects.any() else effects

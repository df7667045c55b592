"""The messages of Interval Predictions on a model's test scores, compared with the baselines."""

from functools import partial

import numpy as np

from ..core.dataset import AttributeKind
from ..core.messages import format_count
from ..core.model_selection.baselines import predict_dummy
from ..core.model_selection.groups import make_singleton_groups
from ..core.model_selection.metrics import (
    compute_accuracy,
    compute_intersection_over_union,
    compute_mean_absolute_error,
    compute_median_absolute_error,
    is_imbalanced,
)
from ..core.model_selection.paired_comparison import ComparisonOutcome
from ..core.prediction import ClassPrediction, RegressionPrediction, to_target_values
from ..core.preprocessing.sampling import hash_rows
from ..data.table.formatting import format_percent, format_prediction_error
from ..explanation.explanation import Explanation
from .persistence_baseline import PersistenceForecast, PersistenceScores, compare_with_persistence

# By coincidence, new rows equal a training row up to this many times as often as training rows
# duplicate each other.
_MAX_COINCIDENCE_RATIO = 3
# Matching rows count as training rows if their fraction exceeds the coincidental one by this much.
_MIN_EXCESS_MATCH_FRACTION = 0.1
_COMPARISON_MESSAGES = {
    ComparisonOutcome.NOT_BETTER: " The model does not beat that.",
    ComparisonOutcome.NOT_SIGNIFICANT: " The model's lead over that could be luck.",
    ComparisonOutcome.SMALL_EFFECT: " The model is hardly better than that.",
    ComparisonOutcome.LARGE_EFFECT: "",
}


def summarize_test_scores(
    explanation: Explanation,
    y_true: np.ndarray | None,
    prediction_interval: RegressionPrediction | None,
    is_training_row: np.ndarray,
    persistence: PersistenceForecast | None = None,
) -> list[str]:
    """Return messages on the scores of the rows that have both a prediction and a true target.

    Parameters
    ----------
    explanation : Explanation
        The model and its predictions.
    y_true : ndarray of shape (row_count, 1) or (row_count, 2), or None
        The result of `extract_y_true`.
    prediction_interval : RegressionPrediction or None
        If given, its empirical coverage is reported.
    is_training_row : ndarray of bool of shape (row_count,)
        The rows that are known to be training rows. Others are detected by their values.
    persistence : PersistenceForecast, optional
        If given, the model is compared with it.
    """
    if y_true is None:
        return []
    rows = np.flatnonzero(explanation.predicted.has_prediction & ~np.isnan(y_true).any(axis=1))
    if not len(rows):
        return []
    prediction = explanation.predicted.select_rows(rows)
    prefix = f"On the {format_count(len(rows), 'row')} with a prediction and a known truth"
    if isinstance(prediction, ClassPrediction):
        true_classes = y_true[rows, 0].astype(np.intp)
        messages = _format_classification_scores(prefix, prediction, true_classes, explanation)
    else:
        messages = _format_regression_scores(prefix, prediction, y_true[rows], explanation)
    if persistence is not None and (
        scores := compare_with_persistence(explanation, y_true, rows, persistence)
    ):
        messages.insert(1, _format_persistence_scores(scores, explanation))
    if prediction_interval is not None:
        lo, hi = prediction_interval.lo[rows], prediction_interval.hi[rows]
        coverage = ((lo <= y_true[rows, 0]) & (y_true[rows, -1] <= hi)).mean()
        messages.append(f"The likely band held for {format_percent(coverage)} of the rows.")
    if leaked_count := int((is_training_row | _detect_training_rows(explanation))[rows].sum()):
        row_phrase = (
            "these rows" if leaked_count == len(rows) else f"{leaked_count:,} of these rows"
        )
        messages.append(
            f"The model learned from {row_phrase}, so the figures flatter it. Interval Validation "
            "gives fair ones."
        )
    return messages


def _format_classification_scores(
    prefix: str, prediction: ClassPrediction, y_true: np.ndarray, explanation: Explanation
) -> list[str]:
    """`y_true` has (row_count,) class codes, with -1 for a class that is unknown to the model."""
    training_dataset = explanation.model.training_dataset
    target = training_dataset.require_target()
    y_train = target.values[target.is_observed]
    class_count, groups = prediction.probabilities.shape[1], make_singleton_groups(len(y_true))
    # A tie among the training classes is broken in the baseline's favor.
    test_counts = np.bincount(y_true[y_true >= 0], minlength=class_count)
    y_dummy = to_target_values(
        predict_dummy(y_train, 1, class_count, test_counts), AttributeKind.CATEGORY
    )
    score, dummy_score = (
        compute_accuracy(y_true, y_pred, groups) for y_pred in (prediction.classes, y_dummy)
    )
    messages = [
        f"{prefix}, {format_percent(score.value)} are correct. Always guessing the commonest "
        f"training class gets {format_percent(dummy_score.value)}."
    ]
    if is_imbalanced(y_true + 1):
        is_minority = y_true != np.bincount(y_true + 1).argmax() - 1
        correct_count = int((prediction.classes == y_true)[is_minority].sum())
        messages.append(
            f"Of the {format_count(int(is_minority.sum()), 'row')} outside the largest class, it "
            f"gets {correct_count:,} right."
        )
    return messages


def _format_regression_scores(
    prefix: str, prediction: RegressionPrediction, y_true: np.ndarray, explanation: Explanation
) -> list[str]:
    is_interval = y_true.shape[1] == 2
    target = explanation.model.training_dataset.require_target()
    y_pred = to_target_values(prediction, target.kind)
    y_dummy = to_target_values(predict_dummy(target.values[target.is_observed], 1), target.kind)
    format_error = partial(format_prediction_error, explanation.target_variable)
    mean_error = format_error(compute_mean_absolute_error(y_true, y_pred).value)
    median_error = format_error(compute_median_absolute_error(y_true, y_pred).value)
    dummy_error = format_error(compute_mean_absolute_error(y_true, y_dummy).value)
    messages = [
        f"{prefix}, {'a bound' if is_interval else 'a prediction'} is off by {mean_error} on "
        f"average, and by at most {median_error} for half of the rows. "
        f"Always guessing the training median is off by {dummy_error} on average."
    ]
    if is_interval:
        overlap = format_percent(compute_intersection_over_union(y_true, y_pred).value)
        messages.append(f"The predicted and true ranges overlap by {overlap} on average.")
    return messages


def _format_persistence_scores(scores: PersistenceScores, explanation: Explanation) -> str:
    values = scores.persistence_score, scores.model_score
    if isinstance(explanation.predicted, ClassPrediction):
        persistence_text, model_text = map(format_percent, values)
        score_phrase = f"gets {persistence_text} right, and the model {model_text}"
    else:
        format_error = partial(format_prediction_error, explanation.target_variable)
        persistence_text, model_text = map(format_error, values)
        score_phrase = f"is off by {persistence_text}, and the model by {model_text}"
    return (
        f"On the {scores.row_count:,} with an earlier period, repeating the last one "
        f"{score_phrase}.{_COMPARISON_MESSAGES[scores.comparison.outcome]}"
    )


def _detect_training_rows(explanation: Explanation) -> np.ndarray:
    """Return a (row_count,) mask of the query rows that appear to be training rows.

    It compares values, as Orange's row ids differ if a file is read twice or a model is saved.
    """
    training_dataset, queries = explanation.model.training_dataset, explanation.queries
    training_hashes = np.unique(hash_rows(*training_dataset.lo, *training_dataset.hi))
    is_match = np.isin(hash_rows(*queries.lo, *queries.hi), training_hashes)
    duplicate_fraction = 1 - len(training_hashes) / max(len(training_dataset), 1)
    min_match_fraction = _MAX_COINCIDENCE_RATIO * duplicate_fraction + _MIN_EXCESS_MATCH_FRACTION
    return is_match & (is_match.mean() > min_match_fraction)

"""Conversion of predictions to Orange's evaluation `Results`."""

from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise

import numpy as np
from Orange.base import Learner
from Orange.data import Table, Variable
from Orange.evaluation import Results

from ...core.prediction import ClassPrediction, Prediction
from .schema import compute_scalar_target
from .tags import get_tag


def build_orange_results(
    data: Table,
    row_indices: np.ndarray,
    predictions: Mapping[str, Prediction],
    *,
    fold_sizes: Sequence[int] | None = None,
    learners: Sequence[Learner] | None = None,
) -> Results:
    """Return `Results` as Test & Score and Predictions send them.

    Parameters
    ----------
    data : Table
        Holds the true target. An interval target is represented by its class variable.
    row_indices : ndarray of shape (row_count,)
        The predicted rows of `data`.
    predictions : mapping from learner name to Prediction
        Each has the rows of `row_indices`, in that order.
    fold_sizes : sequence of int, optional
        Lengths of the consecutive folds of `row_indices`. Scores pool the folds.
    learners : sequence of Learner, optional
        In the order of `predictions`.
    """
    class_var, folds = data.domain.class_var, None
    if fold_sizes is not None:
        folds = [slice(*limits) for limits in pairwise(accumulate(fold_sizes, initial=0))]
    probabilities = [
        prediction.probabilities
        for prediction in predictions.values()
        if isinstance(prediction, ClassPrediction)
    ]
    y_pred = [_to_class_column(prediction, class_var) for prediction in predictions.values()]
    results = Results(
        data,
        row_indices=row_indices,
        folds=folds,
        score_by_folds=False,
        learners=learners,
        actual=data.get_column(class_var)[row_indices],
        predicted=np.array(y_pred),
        probabilities=np.array(probabilities) if probabilities else None,
        train_time=np.full(len(predictions), np.nan),
        test_time=np.full(len(predictions), np.nan),
    )
    results.learner_names = list(predictions)
    return results


def _to_class_column(prediction: Prediction, class_var: Variable) -> np.ndarray:
    """Return `prediction` as (row_count,) values of `class_var`."""
    if isinstance(prediction, ClassPrediction):
        return prediction.classes
    return compute_scalar_target(get_tag(class_var)[0], prediction.lo, prediction.hi)

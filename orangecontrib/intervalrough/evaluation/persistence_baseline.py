"""The persistence baseline (naive forecast) of a table, and a model's comparison with it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from Orange.data import Table

from ..core.dataset import AttributeKind, GroupLabels
from ..core.model_selection.baselines import predict_persistence
from ..core.model_selection.groups import assign_groups, select_group_labels
from ..core.model_selection.metrics import compute_primary_score
from ..core.model_selection.paired_comparison import PairedComparison, compare_scores
from ..core.prediction import Prediction, to_target_values
from ..data.table.arrays import extract_target
from ..data.table.panel_roles import extract_group_labels
from ..explanation.explanation import Explanation
from .splits import build_panel_periods


class PersistenceForecast(NamedTuple):
    """The last known target of each row's subject."""

    prediction: Prediction
    """For every row of the table; NaN where the subject has no earlier target."""
    time_labels: GroupLabels


class PersistenceScores(NamedTuple):
    """The accuracies, or the mean absolute errors, of a model and of persistence."""

    row_count: int
    model_score: float
    persistence_score: float
    comparison: PairedComparison


def build_persistence_forecast(data: Table) -> PersistenceForecast | None:
    """Return the forecast, or None unless `data` has a time and a target that changes with it."""
    target = extract_target(data)
    labels = target and select_group_labels(target, *extract_group_labels(data))
    if target is None or labels is None or labels.kind != "time":
        return None
    periods = build_panel_periods(data)
    assert periods is not None
    return PersistenceForecast(predict_persistence(target, periods, np.arange(len(data))), labels)


def compare_with_persistence(
    explanation: Explanation, y_true: np.ndarray, rows: np.ndarray, persistence: PersistenceForecast
) -> PersistenceScores | None:
    """Score the model and `persistence` on those of `rows` that have an earlier period.

    `y_true` has shape (row_count, 1) or (row_count, 2). Returns None if there is no such row.
    """
    rows = rows[persistence.prediction.has_prediction[rows]]
    if not len(rows):
        return None
    target_kind = explanation.model.training_dataset.require_target().kind
    is_regression = target_kind is not AttributeKind.CATEGORY
    groups = assign_groups(
        replace(explanation.queries, group_labels=persistence.time_labels).select_rows(rows)
    )
    model_score, persistence_score = (
        compute_primary_score(
            "error" if is_regression else "accuracy",
            y_true[rows] if is_regression else y_true[rows, 0],
            to_target_values(prediction.select_rows(rows), target_kind),
            groups,
        )
        for prediction in (explanation.predicted, persistence.prediction)
    )
    comparison = compare_scores(model_score, persistence_score, groups, is_loss=is_regression)
    return PersistenceScores(len(rows), model_score.value, persistence_score.value, comparison)

"""The view columns of the scores and of the test rows."""

import numpy as np

from ...core.dataset import AttributeKind
from ...data.table.panel_roles import find_panel_variables
from ...data.table.row_labels import create_row_labeler
from ...evaluation.messages import format_score, format_target_value
from ...evaluation.score_table import MEAN_ABSOLUTE_ERROR, ModelScores, ScoreTable
from ..utils.table_columns import ViewColumn, build_variable_column


def build_score_columns(score_table: ScoreTable) -> list[ViewColumn]:
    """Return the columns for the learners, best first, followed by the baselines."""
    ranked_models = score_table.ranked_models

    columns = [ViewColumn("Learner", lambda row: ranked_models[row].name)]
    for metric in score_table.metrics:
        values = np.array([model_scores.estimates[metric].value for model_scores in ranked_models])
        texts = [
            format_score(score_table.plan, metric, value, model_scores.margins[metric])
            for model_scores, value in zip(ranked_models, values, strict=True)
        ]
        if any(texts):
            columns.append(
                ViewColumn(
                    metric.name, texts.__getitem__, values, is_numeric=True, tooltip=metric.tooltip
                )
            )
    return columns


def build_identifier_columns(score_table: ScoreTable) -> list[ViewColumn]:
    """Return the label, subject and time columns of the test rows."""
    data, test_indices = score_table.plan.data, score_table.plan.test_indices
    panel = find_panel_variables(data.domain)
    panel_variables = [variable for variable in (panel.subject, panel.time) if variable is not None]
    other_metas = [variable for variable in data.domain.metas if variable not in panel_variables]
    columns = [ViewColumn("Row", create_row_labeler(data, other_metas), np.arange(len(data)))]
    columns += [build_variable_column(data, variable) for variable in panel_variables]

    def select_test_rows(column: ViewColumn) -> ViewColumn:
        keys = None if column.sort_keys is None else column.sort_keys[test_indices]
        return ViewColumn(
            column.title,
            lambda row: column.format_cell(int(test_indices[row])),
            keys,
            is_numeric=column.is_numeric,
        )

    return [select_test_rows(column) for column in columns]


def build_prediction_columns(
    score_table: ScoreTable, model_scores: ModelScores
) -> list[ViewColumn]:
    """Return the true value, prediction and error columns of one learner."""
    plan, errors = score_table.plan, score_table.compute_row_errors(model_scores)
    is_regression = plan.target.kind is not AttributeKind.CATEGORY

    def build_column(title: str, values: np.ndarray, *, rounded: bool) -> ViewColumn:
        def format_cell(row: int) -> str:
            return format_target_value(plan, values[row], rounded=rounded)

        keys = values.mean(axis=1) if is_regression else values
        return ViewColumn(title, format_cell, keys, is_numeric=is_regression)

    columns = [
        build_column("Truth", plan.y_true, rounded=False),
        build_column("Prediction", model_scores.y_pred, rounded=True),
    ]
    if not is_regression:
        tooltip = "The probability that the learner gave to the row's true class."
        return [
            *columns,
            ViewColumn.from_values("Probability of the truth", 1 - errors, "{:.1%}", tooltip),
        ]

    def format_error(row: int) -> str:
        return format_score(plan, MEAN_ABSOLUTE_ERROR, errors[row])

    tooltip = "How far off the answer is. For a range, the mean over its two bounds."
    return [*columns, ViewColumn("Off by", format_error, errors, is_numeric=True, tooltip=tooltip)]

"""Everything that Interval Predictions shows and sends for a model and a table."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from Orange.base import Model
from Orange.data import Table
from Orange.evaluation import Results
from Orange.widgets.utils.annotated_data import create_annotated_table

from ...base import IntervalModel
from ...core.dataset import NO_ROWS_MESSAGE
from ...core.errors import IntervalDataError
from ...core.prediction import ClassPrediction, RegressionPrediction
from ...core.progress import progress_scope
from ...data.parsing.columns import get_cell_text
from ...data.table.formatting import format_interval, format_percent
from ...data.table.panel_roles import find_panel_variables
from ...data.table.row_labels import create_row_labeler
from ...data.table.schema import find_target_bounds
from ...evaluation.holdout_summary import summarize_test_scores
from ...evaluation.persistence_baseline import build_persistence_forecast
from ...explanation.explanation import Explanation
from ...explanation.tables import (
    build_converted_table,
    build_evaluation_results,
    build_predictions_table,
    extract_y_true,
    is_training_table,
)
from ..utils.table_columns import ViewColumn, build_table_columns

NOVELTY_COLUMN_TITLE = "Why not to trust it"


@dataclass(frozen=True, eq=False, kw_only=True)
class PredictionsViewModel:
    """The predictions, their scores and their view columns, computed off the GUI thread."""

    explanation: Explanation
    table: Table
    results: Results | None
    columns: list[ViewColumn]
    score_messages: list[str]
    y_true: np.ndarray | None
    prediction_interval: RegressionPrediction | None
    prediction_interval_error: str
    training_data: Table | None
    """The Training Data input, if it is what the model was trained on."""

    def build_selection_tables(self, rows: list[int]) -> tuple[Table | None, Table]:
        """Return the selected rows, and all rows with a Selected column."""
        return self.table[rows] if rows else None, create_annotated_table(self.table, rows)


def explain_predictions(model: Model, data: Table) -> Explanation:
    """Return `model.explain(data)`, after checking the model's type and the row count."""
    if not isinstance(model, IntervalModel):
        raise IntervalDataError(
            f"'{model.name}' is not one of this add-on's models. Use Orange's Predictions for it."
        )
    if not len(data):
        raise IntervalDataError(NO_ROWS_MESSAGE)
    return model.explain(data)


def build_view_model(
    explanation: Explanation, model: Model, data: Table, training_data: Table | None, level: float
) -> PredictionsViewModel:
    """Compute the prediction intervals at `level`, the scores and the output tables."""
    prediction_interval, interval_error = None, ""
    if isinstance(explanation.predicted, RegressionPrediction):
        try:
            with progress_scope(0.8):
                prediction_interval = explanation.compute_prediction_interval(level)
        except IntervalDataError as error:
            interval_error = str(error)
    y_true = extract_y_true(explanation, data)
    converted_table = build_converted_table(explanation, data, y_true)
    training_ids = model.original_data.ids if model.original_data is not None else []
    return PredictionsViewModel(
        explanation=explanation,
        table=build_predictions_table(explanation, converted_table, prediction_interval),
        results=build_evaluation_results(explanation, converted_table, model.name),
        columns=_build_columns(
            explanation, converted_table, prediction_interval, model.used_attributes
        ),
        score_messages=summarize_test_scores(
            explanation,
            y_true,
            prediction_interval,
            np.isin(data.ids, training_ids),
            build_persistence_forecast(converted_table),
        ),
        y_true=y_true,
        prediction_interval=prediction_interval,
        prediction_interval_error=interval_error,
        training_data=training_data
        if training_data is not None and is_training_table(explanation, training_data)
        else None,
    )


def _build_prediction_columns(
    explanation: Explanation, prediction_interval: RegressionPrediction | None
) -> list[ViewColumn]:
    predicted, target = explanation.predicted, explanation.target_variable
    if isinstance(predicted, ClassPrediction):
        classes, confidence = predicted.classes, predicted.confidence

        def format_probability(row: int) -> str:
            return format_percent(confidence[row]) if predicted.has_prediction[row] else "?"

        return [
            ViewColumn("Prediction", lambda row: target.str_val(classes[row]), classes),
            ViewColumn("Probability", format_probability, confidence, is_numeric=True),
        ]
    format_bounds = partial(format_interval, target, rounded=True)

    def build_column(title: str, prediction: RegressionPrediction) -> ViewColumn:
        lo, hi = prediction.lo, prediction.hi
        return ViewColumn(title, lambda row: format_bounds(lo[row], hi[row]), lo, is_numeric=True)

    columns = [build_column("Prediction", predicted)]
    if prediction_interval is not None:
        columns.append(build_column("Likely between", prediction_interval))
    return columns


def _create_row_labeler(explanation: Explanation, converted_table: Table) -> Callable[[int], str]:
    """Return a function that labels a row, with its subject if the model has subjects."""
    metas, group_labels = (
        converted_table.domain.metas,
        explanation.model.training_dataset.group_labels,
    )
    name = (
        group_labels.name if group_labels is not None and group_labels.kind == "subjects" else None
    )
    subject = [variable for variable in metas if variable.name == name]
    if not subject or find_panel_variables(converted_table.domain).subject is not None:
        return create_row_labeler(converted_table, metas)
    get_row_label = create_row_labeler(
        converted_table, [variable for variable in metas if variable not in subject]
    )
    return lambda row: f"{get_cell_text(converted_table, subject[0], row)}, {get_row_label(row)}"


def _build_columns(
    explanation: Explanation,
    converted_table: Table,
    prediction_interval: RegressionPrediction | None,
    used_attributes: list[str],
) -> list[ViewColumn]:
    """Return the label, prediction, true value, novelty and used-attribute columns."""
    domain = converted_table.domain
    target_variables = [*domain.class_vars, *(find_target_bounds(domain) or ())]
    return [
        ViewColumn(
            "Row",
            _create_row_labeler(explanation, converted_table),
            np.arange(len(converted_table)),
        ),
        *_build_prediction_columns(explanation, prediction_interval),
        *(
            replace(column, title="Truth")
            for column in build_table_columns(converted_table, target_variables)
        ),
        ViewColumn(NOVELTY_COLUMN_TITLE, explanation.reason, ~explanation.unfamiliar),
        *(
            column
            for column in build_table_columns(converted_table, domain.attributes)
            if column.title in used_attributes
        ),
    ]

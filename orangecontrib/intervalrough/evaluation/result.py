"""`ValidationResult`, which `validate_intervals` returns and Interval Validation shows."""

from functools import cached_property

import numpy as np
from Orange.data import DiscreteVariable, Table
from Orange.evaluation import Results

from ..core.dataset import AttributeKind
from ..core.prediction import ClassPrediction
from ..data.table.builders import (
    append_metas,
    build_labeled_table,
    build_statistic_column,
    build_string_column,
)
from ..data.table.orange_results import build_orange_results
from ..data.table.variables import (
    ColumnData,
    build_interval_columns,
    build_numeric_column,
    get_notation,
)
from .messages import ValidationSummary, format_method_messages, summarize_validation
from .score_table import ModelScores, NewValueScores, ScoreTable, TargetLeakage


class ValidationResult:
    """The result of `validate_intervals`. Its ``str`` is the text of `verdict`.

    Parameters
    ----------
    score_table : ScoreTable
        The out-of-fold predictions and scores of the learners and baselines.
    target_leakage : TargetLeakage, optional
        The attributes that alone determine the target, and the scores without them.
    new_values : NewValueScores, optional
        The scores on unseen values of a feature that could also be the subject.

    Attributes
    ----------
    verdict : ValidationSummary
        The conclusion in words, as a `headline`, `details` and `warnings`.
    scores : Orange.data.Table
        A row for each learner and then each baseline, and a column for each metric. A column such
        as "Accuracy" is followed by "Accuracy (margin)", the half-width of its 95% confidence
        interval, if it has one.
    new_value_scores : Orange.data.Table or None
        As `scores`, for the best learner and the dummy baseline on unseen values of a feature that
        could also be the subject, such as a car's maker. None if there is no such feature.
    predictions : Orange.data.Table
        The test rows in their input order, with each learner's predictions and "Fold" as metas.
    results : Orange.evaluation.Results
        The predictions as Test & Score outputs them, for `CA`, `AUC` and the like. For an interval
        target, they hold the same quantity as its class variable.
    split : {"rows", "subjects", "time"}
        What the folds held out.
    method : list of str
        Messages that describe the folds, margins and baselines, and the rows that were dropped.
    failures : dict of str to str
        The error message of each learner that failed, by name. No table includes these learners.
    score_table, target_leakage, new_values
        The parameters of the same names.
    """

    def __init__(
        self,
        score_table: ScoreTable,
        target_leakage: TargetLeakage | None = None,
        new_values: NewValueScores | None = None,
    ) -> None:
        self.score_table, self.target_leakage = score_table, target_leakage
        self.new_values = new_values
        self.verdict: ValidationSummary = summarize_validation(
            score_table, target_leakage, new_values
        )
        self.method: list[str] = format_method_messages(score_table)
        self.split: str = score_table.plan.test_groups.kind
        self.failures: dict[str, str] = score_table.failures

    def __str__(self) -> str:
        return str(self.verdict)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.verdict.headline}>"

    @cached_property
    def scores(self) -> Table:
        """A row for each learner and then each baseline, with each metric and its margin."""
        return _build_scores_table(self.score_table)

    @cached_property
    def new_value_scores(self) -> Table | None:
        """As `scores`, on unseen values of a feature that could also be the subject."""
        score_table = self.new_values.score_table if self.new_values else None
        return None if score_table is None else _build_scores_table(score_table)

    @cached_property
    def results(self) -> Results:
        """The predictions in the form that Test & Score outputs."""
        plan, models = self.score_table.plan, self.score_table.learner_scores
        return build_orange_results(
            plan.data,
            plan.test_indices,
            {model.name: model.prediction for model in models},
            fold_sizes=plan.fold_sizes,
            learners=[model.learner for model in models],
        )

    @cached_property
    def predictions(self) -> Table:
        """The test rows in their input order, with each learner's predictions and the fold."""
        plan, fold_count = self.score_table.plan, len(self.score_table.plan.folds)
        columns = [
            column
            for model in self.score_table.learner_scores
            for column in self._build_prediction_columns(model)
        ]
        fold_variable = DiscreteVariable("Fold", [str(index + 1) for index in range(fold_count)])
        fold_indices = np.repeat(np.arange(fold_count, dtype=float), plan.fold_sizes)
        columns.append((fold_variable, fold_indices))
        order = plan.test_indices.argsort()
        sorted_columns = [(variable, values[order]) for variable, values in columns]
        return append_metas(plan.data[plan.test_indices[order]], sorted_columns)

    def _build_prediction_columns(self, model: ModelScores) -> list[ColumnData]:
        plan, prediction = self.score_table.plan, model.prediction
        if isinstance(prediction, ClassPrediction):
            class_names = plan.class_var.values
            columns = [(DiscreteVariable(model.name, class_names), prediction.classes)]
            for name, probabilities in zip(class_names, prediction.probabilities.T, strict=True):
                columns.append(build_numeric_column(f"{model.name} ({name})", probabilities))
            return columns
        notation = get_notation(plan.target_variable)
        if plan.target.kind is AttributeKind.INTERVAL:
            return build_interval_columns(model.name, prediction.lo, prediction.hi, notation)
        return [build_numeric_column(model.name, prediction.lo, notation)]


def _build_scores_table(score_table: ScoreTable) -> Table:
    models = score_table.learner_scores + score_table.baseline_scores
    columns = [build_string_column("Learner", (model.name for model in models))]
    for metric in score_table.metrics:
        values = [model.estimates[metric].value for model in models]
        columns.append(build_statistic_column(metric.name, values))
        margins = [model.margins[metric] for model in models]
        if not np.isnan(margins).all():
            columns.append(build_statistic_column(f"{metric.name} (margin)", margins))
    return build_labeled_table("Scores", *columns)

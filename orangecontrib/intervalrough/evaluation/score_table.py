"""The metrics of a cross-validation, and the scores of its learners and baselines."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
from Orange.base import Learner

from ..core.dataset import AttributeKind
from ..core.model_selection.baselines import cross_val_predict_dummy, predict_persistence
from ..core.model_selection.metrics import (
    UNDEFINED_SCORE,
    PrimaryMetric,
    ScoreEstimate,
    compute_absolute_errors,
    compute_accuracy,
    compute_auc,
    compute_balanced_accuracy,
    compute_intersection_over_union,
    compute_log_loss,
    compute_mean_absolute_error,
    compute_mean_absolute_percentage_error,
    compute_median_absolute_error,
    compute_root_mean_squared_error,
    get_true_class_probabilities,
    select_primary_metric,
)
from ..core.model_selection.paired_comparison import PairedComparison, compare_scores
from ..core.model_selection.target_leakage import LeakageKind
from ..core.prediction import ClassPrediction, Prediction, to_target_values
from .seasonal_baseline import iter_seasonal_predictions
from .splits import ValidationPlan

DUMMY_BASELINE_NAME = "Guessing"
PERSISTENCE_BASELINE_NAME = "Same as last period"
SEASONAL_BASELINE_NAME = "Seasonal naive"


@dataclass(frozen=True)
class MetricInfo:
    """How a metric is displayed."""

    name: str
    tooltip: str
    value_format: Literal["percent", "decimal", "target"]
    """With "target", values are in the unit and the notation of the target."""


ACCURACY = MetricInfo("Accuracy", "The share of the rows that got the right class.", "percent")
BALANCED_ACCURACY = MetricInfo(
    "Balanced accuracy",
    "The mean of each class's accuracy, so a rare class counts fully.",
    "percent",
)
AUC = MetricInfo(
    "AUC",
    "How well the probabilities tell a class from the rest: 0.5 is guessing, and 1 is perfect.",
    "decimal",
)
LOG_LOSS = MetricInfo(
    "Log loss",
    "How wrong the probabilities are. Less is better, and a confident mistake costs most.",
    "decimal",
)
MEAN_ABSOLUTE_ERROR = MetricInfo(
    "Mean error", "How far off an answer is on average (MAE).", "target"
)
MEDIAN_ABSOLUTE_ERROR = MetricInfo(
    "Median error", "Half of the rows are off by no more than this.", "target"
)
PERCENTAGE_ERROR = MetricInfo(
    "Percentage error",
    "The mean error as a share of the truth (MAPE). There is none if the truth can be 0, or can "
    "change its sign.",
    "percent",
)
RMSE = MetricInfo("RMSE", "The root mean square error, in which large errors count more.", "target")
OVERLAP = MetricInfo(
    "Overlap", "The length that the two ranges share, over the length that they span.", "percent"
)
_ERROR_FUNCTIONS = {
    MEAN_ABSOLUTE_ERROR: compute_mean_absolute_error,
    MEDIAN_ABSOLUTE_ERROR: compute_median_absolute_error,
    PERCENTAGE_ERROR: compute_mean_absolute_percentage_error,
    RMSE: compute_root_mean_squared_error,
}
_PRIMARY_METRICS: dict[PrimaryMetric, MetricInfo] = {
    "accuracy": ACCURACY,
    "balanced accuracy": BALANCED_ACCURACY,
    "error": MEAN_ABSOLUTE_ERROR,
}


@dataclass(frozen=True, eq=False)
class ModelScores:
    """The out-of-fold prediction and the scores of one learner or baseline."""

    name: str
    prediction: Prediction
    y_pred: np.ndarray
    """`prediction` in the layout of `ValidationPlan.y_true`."""
    estimates: dict[MetricInfo, ScoreEstimate]
    margins: dict[MetricInfo, float]
    """The half-widths of the 95% confidence intervals; NaN where there is none."""
    learner: Learner | None = None
    """None for a baseline."""
    is_fitted_per_bound: bool = False
    """Whether a separate model was fitted to each bound of an interval target."""


def score_prediction(plan: ValidationPlan, name: str, prediction: Prediction) -> ModelScores:
    """Compute every applicable score and margin of a prediction of `plan.test_indices`."""
    y_pred = to_target_values(prediction, plan.target.kind)
    if isinstance(prediction, ClassPrediction):
        estimates = _compute_classification_scores(plan, y_pred, prediction.probabilities)
    else:
        estimates = _compute_regression_scores(plan, y_pred)
    margins = {
        metric: estimate.compute_margin(plan.test_groups) for metric, estimate in estimates.items()
    }
    return ModelScores(name, prediction, y_pred, estimates, margins)


def _compute_classification_scores(
    plan: ValidationPlan, y_pred: np.ndarray, probabilities: np.ndarray
) -> dict[MetricInfo, ScoreEstimate]:
    y_true, groups = plan.y_true, plan.test_groups
    estimates = {
        ACCURACY: compute_accuracy(y_true, y_pred, groups),
        BALANCED_ACCURACY: compute_balanced_accuracy(y_true, y_pred, groups),
        AUC: UNDEFINED_SCORE,
        LOG_LOSS: UNDEFINED_SCORE,
    }
    if probabilities.size:  # the persistence baseline has none
        estimates[AUC] = compute_auc(y_true, probabilities, groups)
        estimates[LOG_LOSS] = compute_log_loss(y_true, probabilities)
    return estimates


def _compute_regression_scores(
    plan: ValidationPlan, y_pred: np.ndarray
) -> dict[MetricInfo, ScoreEstimate]:
    y_true = plan.y_true
    estimates = {
        metric: compute_error(y_true, y_pred) for metric, compute_error in _ERROR_FUNCTIONS.items()
    }
    if plan.target.kind is AttributeKind.INTERVAL:
        estimates[OVERLAP] = compute_intersection_over_union(y_true, y_pred)
        for column, side in enumerate(("lower", "upper")):
            for metric, compute_error in _ERROR_FUNCTIONS.items():
                bound_metric = replace(metric, name=f"{metric.name}, {side} bound")
                estimates[bound_metric] = compute_error(y_true[:, [column]], y_pred[:, [column]])
    return estimates


class ScoreTable:
    """The scores of the learners and of the baselines, with their ranking and paired tests.

    `outcomes` maps each learner's name to its scores or its error message.
    """

    def __init__(self, plan: ValidationPlan, outcomes: dict[str, ModelScores | str]) -> None:
        self.plan = plan
        self.is_classification = plan.target.kind is AttributeKind.CATEGORY
        self.failures = {
            name: outcome for name, outcome in outcomes.items() if isinstance(outcome, str)
        }
        self.learner_scores = [
            replace(outcome, name=name)
            for name, outcome in outcomes.items()
            if isinstance(outcome, ModelScores)
        ]
        self.dummy_baseline = self._score_dummy_baseline()
        self.baseline_scores = [self.dummy_baseline]
        self.seasonal_lag_text = ""
        """The duration of the seasonal baseline's lag, such as "7 days"; "" without a season."""
        if plan.periods is not None:
            fallback = self.dummy_baseline.y_pred
            prediction = predict_persistence(plan.target, plan.periods, plan.test_indices, fallback)
            self.baseline_scores.append(
                score_prediction(plan, PERSISTENCE_BASELINE_NAME, prediction)
            )
            self._add_seasonal_baseline(fallback=self.baseline_scores[-1].y_pred)

    def _add_seasonal_baseline(self, fallback: np.ndarray) -> None:
        """Add the best seasonal naive forecast, if the target has a season."""
        lag_texts = {
            score_prediction(self.plan, SEASONAL_BASELINE_NAME, prediction): lag_text
            for lag_text, prediction in iter_seasonal_predictions(self.plan, fallback)
        }
        if lag_texts:
            best = self.rank_models(list(lag_texts))[0]
            self.baseline_scores.append(best)
            self.seasonal_lag_text = lag_texts[best]

    def _score_dummy_baseline(self) -> ModelScores:
        plan = self.plan
        class_count = len(plan.class_var.values) if self.is_classification else 0
        prediction = cross_val_predict_dummy(
            plan.target, class_count, plan.folds, is_time_split=plan.test_groups.kind == "time"
        )
        scores = score_prediction(plan, DUMMY_BASELINE_NAME, prediction)
        if self.is_classification and not np.isnan(scores.estimates[AUC].value):
            # Its probabilities are constant within a fold, so a pooled AUC is 0.5 plus noise.
            scores.estimates[AUC], scores.margins[AUC] = ScoreEstimate(0.5), np.nan
        return scores

    @property
    def metrics(self) -> list[MetricInfo]:
        return list(self.dummy_baseline.estimates)

    @cached_property
    def primary_metric(self) -> MetricInfo:
        """The metric by which models are ranked and compared."""
        classes = self.plan.y_true if self.is_classification else None
        return _PRIMARY_METRICS[select_primary_metric(classes)]

    def rank_models(self, models: list[ModelScores]) -> list[ModelScores]:
        """Return `models` sorted by the primary metric, the best first."""
        return sorted(
            models,
            key=lambda model: model.estimates[self.primary_metric].value,
            reverse=self.is_classification,
        )

    @property
    def ranked_models(self) -> list[ModelScores]:
        """The learners and then the baselines, each with the best first."""
        return self.rank_models(self.learner_scores) + self.rank_models(self.baseline_scores)

    @property
    def best_learner(self) -> ModelScores:
        return self.rank_models(self.learner_scores)[0]

    def compare_best_learner(
        self, other: ModelScores, metric: MetricInfo | None = None
    ) -> PairedComparison:
        """Test the best learner against `other`, by default on the primary metric.

        Against a baseline, the test has the Bonferroni correction for the number of learners.
        """
        metric = metric or self.primary_metric
        return compare_scores(
            self.best_learner.estimates[metric],
            other.estimates[metric],
            self.plan.test_groups,
            is_loss=metric in (MEAN_ABSOLUTE_ERROR, LOG_LOSS),
            comparison_count=len(self.learner_scores) if other in self.baseline_scores else 1,
        )

    def compare_with_baselines(self) -> dict[ModelScores, PairedComparison]:
        """Test the best learner against each baseline.

        The strongest baseline is first: by the outcome of its test, and then by its score.
        """
        comparisons = [
            (baseline, self.compare_best_learner(baseline))
            for baseline in self.rank_models(self.baseline_scores)
        ]
        return dict(sorted(comparisons, key=lambda item: item[1].outcome))

    def compute_row_errors(self, model: ModelScores) -> np.ndarray:
        """Return each test row's absolute error, or 1 minus the probability of its class."""
        y_true = self.plan.y_true
        if isinstance(model.prediction, ClassPrediction):
            return 1 - get_true_class_probabilities(y_true, model.prediction.probabilities)
        return compute_absolute_errors(y_true, model.y_pred)

    def rank_rows_by_error(self, model: ModelScores) -> np.ndarray:
        """Return indices into the test rows by descending error, misclassified rows first."""
        errors = self.compute_row_errors(model)
        if not self.is_classification:
            return np.argsort(-errors, kind="stable")
        return np.lexsort((-errors, model.y_pred == self.plan.y_true))


@dataclass(frozen=True, eq=False)
class TargetLeakage:
    """The attributes that alone determine the target, and the best learner without them."""

    kinds: dict[str, LeakageKind]
    """By attribute name."""
    score_table: ScoreTable | None
    """On the same folds. None if no feature is left, or if the learner fails on the rest."""


@dataclass(frozen=True, eq=False)
class NewValueScores:
    """The best learner on unseen values of a feature that could also be the subject."""

    feature_name: str
    score_table: ScoreTable | None
    """None if no other feature is left, or if the learner fails on the rest."""

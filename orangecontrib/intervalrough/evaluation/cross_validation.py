"""`validate_intervals`: cross-validation of any learners by rows, subjects or time."""

from collections.abc import Callable, Collection, Iterable, Sequence
from copy import deepcopy
from dataclasses import replace

import numpy as np
from Orange.base import Learner, Model
from Orange.data import ContinuousVariable, Domain, Table, Variable
from Orange.modelling import Fitter

from ..base import IntervalLearner
from ..core.dataset import AttributeKind
from ..core.errors import IntervalDataError
from ..core.model_selection.groups import SplitName
from ..core.model_selection.metrics import decide_with_equal_priors, is_imbalanced
from ..core.model_selection.target_leakage import LeakageKind, detect_target_leakage
from ..core.prediction import (
    ClassPrediction,
    Prediction,
    RegressionPrediction,
    concatenate_predictions,
)
from ..core.progress import ProgressCallback, iter_with_progress, progress_scope
from ..data.parsing.column_name_patterns import make_unique_names
from ..data.table.arrays import build_dataset
from ..data.table.schema import find_target_bounds
from ..data.table.tags import get_tag
from ..learners import IntervalKernelLearner
from ..utils.api_context import OUT_OF_MEMORY_MESSAGE, api_context
from .grouping_features import build_new_value_plan, find_grouping_feature
from .messages import format_failure_messages
from .result import ValidationResult
from .score_table import (
    DUMMY_BASELINE_NAME,
    PERSISTENCE_BASELINE_NAME,
    SEASONAL_BASELINE_NAME,
    ModelScores,
    NewValueScores,
    ScoreTable,
    TargetLeakage,
    score_prediction,
)
from .splits import ValidationPlan, build_validation_plan

Preprocessor = Callable[[Table], Table]

_CHANGED_TARGET_MESSAGE = (
    "A preprocessor changed the target, so the answers cannot be compared with the truth. Change "
    "the target before the validation."
)


def validate_intervals(
    data: Table,
    learners: Learner | Iterable[Learner] | None = None,
    preprocessor: Preprocessor | None = None,
    split: SplitName = "auto",
    *,
    progress: ProgressCallback | None = None,
) -> ValidationResult:
    """Cross-validate learners, and test the best against the baselines.

    Rows or subjects are assigned to at most five folds, with duplicate rows kept together. In a
    time split, each fold is a range of periods that is predicted from the earlier ones. The
    baselines are the most frequent class or the median and, for a series, the last known target.
    A series with a significant season also has the seasonal naive forecast.

    Parameters
    ----------
    data : Orange.data.Table
        A table whose target is a class, a number or an interval. Rows with a missing target are
        ignored.
    learners : Orange.base.Learner or iterable of Learner, optional
        Learners of this add-on or of Orange. By default, `IntervalKernelLearner`. For an interval
        target, a learner that predicts one number is fitted to each bound separately.
    preprocessor : Orange.preprocess.Preprocess or callable, optional
        Maps a table to a table. It is applied to the training rows of each fold.
    split : {"auto", "rows", "subjects", "time"}, default="auto"
        What the folds hold out. "auto" follows the table's subject and time columns.
    progress : callable, optional
        Called with the completed fraction of the work, in [0, 1]. It cancels by raising.

    Returns
    -------
    ValidationResult
        The `scores`, the out-of-fold `predictions`, Orange's `results` and the `verdict`. A
        learner that raises is listed in its `failures`.

    Raises
    ------
    IntervalDataError
        If an argument is invalid, `data` has no usable target or cannot be split as requested,
        `preprocessor` raises, or every learner does.
    """
    if isinstance(learners, Learner):
        learners = [learners]
    return CrossValidator(data, preprocessor, split).validate(list(learners or ()), progress)


class CrossValidator:
    """Cross-validates learners on one table, and caches the outcomes of the last call."""

    def __init__(self, data: Table, preprocessor: Preprocessor | None, split: SplitName) -> None:
        self._data, self._preprocessor, self._split = data, preprocessor, split
        self._default_learner = IntervalKernelLearner()
        self._plan: ValidationPlan | None = None
        self._leakage_kinds: dict[str, LeakageKind] | None = None
        self._grouping_feature: str | None = None
        self._new_value_cache: tuple[Learner | None, ModelScores | str] = (None, "")
        self._cache: dict[int, tuple[Learner, ModelScores | str]] = {}
        """Scores or error message by ``id(learner)``. Holding the learner keeps its id unique."""

    def validate(
        self, learners: Sequence[Learner], progress: ProgressCallback | None = None
    ) -> ValidationResult:
        """Return the result for `learners`, running only those that the last call lacked."""
        learners = learners or [self._default_learner]
        for learner in learners:
            if not isinstance(learner, Learner):
                raise IntervalDataError(
                    "learners must be Learner instances, such as IntervalKernelLearner(); "
                    f"got {learner!r}."
                )
        cancellations: list[Exception] = []

        def forward_progress(fraction: float) -> None:
            try:
                if progress is not None:
                    progress(fraction)
            except Exception as error:
                cancellations.append(error)
                raise

        with api_context(forward_progress if progress else None):
            with progress_scope(0.02):
                plan = self._plan = self._plan or build_validation_plan(self._data, self._split)
                if self._leakage_kinds is None:
                    self._leakage_kinds = detect_target_leakage(build_dataset(plan.learner_data))
                if self._grouping_feature is None:
                    self._grouping_feature = find_grouping_feature(plan)
            learners_by_id = {id(learner): learner for learner in learners}
            new_learners = [
                learner for key, learner in learners_by_id.items() if key not in self._cache
            ]
            run_count = 1 + bool(self._leakage_kinds) + bool(self._grouping_feature)
            with progress_scope(0.98 / run_count):
                predictions = _cross_validate(plan, new_learners, self._preprocessor, cancellations)
            cache = self._cache | {
                id(learner): (learner, _score_learner(plan, learner, prediction))
                for learner, prediction in zip(
                    iter_with_progress(new_learners), predictions, strict=True
                )
            }
            self._cache = {key: cache[key] for key in learners_by_id}

            names = make_unique_names(
                [str(learner.name) for learner in learners],
                [DUMMY_BASELINE_NAME, PERSISTENCE_BASELINE_NAME, SEASONAL_BASELINE_NAME],
            )
            outcomes = {
                name: cache[id(learner)][1] for name, learner in zip(names, learners, strict=True)
            }
            failures = {name: value for name, value in outcomes.items() if isinstance(value, str)}
            if len(failures) == len(outcomes):
                raise IntervalDataError("\n".join(format_failure_messages(failures)))
            score_table, leakage = ScoreTable(plan, outcomes), None
            if self._leakage_kinds:
                clean_scores = _score_without_attributes(
                    score_table, self._leakage_kinds, self._preprocessor, cancellations
                )
                leakage = TargetLeakage(self._leakage_kinds, clean_scores)
            new_values = None
            if self._grouping_feature:
                new_values = self._score_new_values(
                    self._grouping_feature, score_table.best_learner, cancellations
                )
            return ValidationResult(score_table, leakage, new_values)

    def _score_new_values(
        self, name: str, best: ModelScores, cancellations: list[Exception]
    ) -> NewValueScores:
        """Cross-validate the best learner with whole values of the feature `name` held out."""
        assert best.learner is not None
        try:
            plan = build_new_value_plan(self._data, name)
            if self._new_value_cache[0] is not best.learner:
                [prediction] = _cross_validate(
                    plan, [best.learner], self._preprocessor, cancellations
                )
                self._new_value_cache = best.learner, _score_learner(plan, best.learner, prediction)
        except IntervalDataError:  # no other feature is left, or the preprocessor needs this one
            return NewValueScores(name, None)
        scores = self._new_value_cache[1]
        if isinstance(scores, str):
            return NewValueScores(name, None)
        return NewValueScores(name, ScoreTable(plan, {best.name: scores}))


def _score_without_attributes(
    score_table: ScoreTable,
    names: Collection[str],
    preprocessor: Preprocessor | None,
    cancellations: list[Exception],
) -> ScoreTable | None:
    """Cross-validate the best learner on the same folds, without the attributes `names`."""
    data, best = score_table.plan.learner_data, score_table.best_learner
    features = [
        variable
        for variable in data.domain.attributes
        if (get_tag(variable)[1] or variable.name) not in names
    ]
    if not features or best.learner is None:
        return None
    domain = Domain(features, data.domain.class_vars, data.domain.metas)
    plan = replace(score_table.plan, learner_data=data.transform(domain))
    try:
        [prediction] = _cross_validate(plan, [best.learner], preprocessor, cancellations)
    except IntervalDataError:  # the preprocessor needs one of the attributes
        return None
    scores = _score_learner(plan, best.learner, prediction)
    return None if isinstance(scores, str) else ScoreTable(plan, {best.name: scores})


def _cross_validate(
    plan: ValidationPlan,
    learners: list[Learner],
    preprocessor: Preprocessor | None,
    cancellations: list[Exception],
) -> list[Prediction | str]:
    """Return each learner's out-of-fold prediction, or the message of its first error.

    `cancellations` receives what the progress callback raises. That is re-raised, and is not
    recorded as a failure, even if a learner has wrapped it in another exception.
    """

    def format_failure(error: Exception) -> str:
        if cancellations:
            raise cancellations[-1]
        return _format_exception(error)

    fold_predictions: list[list[Prediction]] = [[] for _ in learners]
    failures: dict[int, str] = {}
    for train_indices, test_indices in iter_with_progress(plan.folds):
        active_indices = [index for index in range(len(learners)) if index not in failures]
        if not active_indices:
            break
        train = plan.learner_data[train_indices]
        test = hide_target(plan.learner_data[test_indices])
        if preprocessor is not None:
            try:
                with progress_scope(0.3):
                    train = preprocessor(train)
            except Exception as error:
                message = f"The preprocessor failed: {format_failure(error)}"
                raise IntervalDataError(message) from error
        for index in iter_with_progress(active_indices):
            try:
                fold_predictions[index].append(fit_predict_fold(plan, learners[index], train, test))
            except Exception as error:  # third-party learners can raise anything
                failures[index] = format_failure(error)
    return [
        failures[index] if index in failures else concatenate_predictions(predictions)
        for index, predictions in enumerate(fold_predictions)
    ]


def _score_learner(
    plan: ValidationPlan, learner: Learner, prediction: Prediction | str
) -> ModelScores | str:
    """Score `prediction`, or return it unchanged if it is an error message."""
    if isinstance(prediction, str):
        return prediction
    scores = score_prediction(plan, str(learner.name), prediction)
    return replace(scores, learner=learner, is_fitted_per_bound=_is_fitted_per_bound(plan, learner))


def hide_target(table: Table) -> Table:
    """Drop a regression target. A class stays, because Orange maps a model's codes to it."""
    domain = table.domain
    class_var = domain.class_var if domain.has_discrete_class else None
    return table.transform(Domain(domain.attributes, class_var, _select_non_target_metas(domain)))


def _is_fitted_per_bound(plan: ValidationPlan, learner: Learner) -> bool:
    return plan.target.kind is AttributeKind.INTERVAL and not isinstance(learner, IntervalLearner)


def fit_predict_fold(
    plan: ValidationPlan, learner: Learner, train: Table, test: Table
) -> Prediction:
    """Fit a copy of `learner` to `train`, and return its finite prediction for `test`."""
    outputs: Iterable[np.ndarray]
    if _is_fitted_per_bound(plan, learner):
        bounds = [
            _fit_model(learner, table, table.domain)(test) for table in _build_bound_tables(train)
        ]
        outputs = np.sort(bounds, axis=0)
    else:
        model = _fit_model(learner, train, plan.data.domain)
        if plan.target.kind is AttributeKind.CATEGORY:
            outputs = model(test, Model.ValueProbs)
        elif plan.target.kind is AttributeKind.NUMBER:
            outputs = [model(test).reshape(len(test))] * 2
        else:
            outputs = model.predict_interval(test)
    if not all(np.isfinite(output).all() for output in outputs):
        raise IntervalDataError("It gave no answer for some rows.")
    prediction_type = (
        ClassPrediction if plan.target.kind is AttributeKind.CATEGORY else RegressionPrediction
    )
    prediction = prediction_type(*(np.asarray(output, dtype=float) for output in outputs))
    if isinstance(prediction, ClassPrediction) and _needs_equal_priors(plan, learner):
        y_train = train.Y[~np.isnan(train.Y)].astype(np.intp)
        classes = decide_with_equal_priors(prediction.probabilities, y_train)
        return replace(prediction, classes=classes.astype(float))
    return prediction


def _needs_equal_priors(plan: ValidationPlan, learner: Learner) -> bool:
    """Return whether the score is balanced accuracy, and `learner` does not decide for that."""
    if not is_imbalanced(plan.y_true) or getattr(learner, "equal_priors", False):
        return False
    if isinstance(learner, Fitter):
        learner = learner.get_learner(Fitter.CLASSIFICATION)
    return not getattr(learner, "params", {}).get("class_weight")


def _fit_model(learner: Learner, train: Table, original_domain: Domain) -> Model:
    """Fit a copy of `learner`, and check that the model has the target of `original_domain`."""
    model = deepcopy(learner)(train)  # a learner may keep state, and other widgets share it
    lacks_bounds = find_target_bounds(original_domain) and not find_target_bounds(model.domain)
    if lacks_bounds or model.domain.class_vars != original_domain.class_vars:
        raise IntervalDataError(_CHANGED_TARGET_MESSAGE)
    return model


def _build_bound_tables(train: Table) -> list[Table]:
    """Return two tables, whose numeric targets are the lower and the upper bound of the target."""
    bound_variables = find_target_bounds(train.domain)
    if bound_variables is None:
        raise IntervalDataError(_CHANGED_TARGET_MESSAGE)
    columns = np.sort([train.get_column(variable) for variable in bound_variables], axis=0)
    metas = _select_non_target_metas(train.domain)
    meta_values = train.transform(Domain([], None, metas)).metas
    return [
        Table.from_numpy(
            Domain(train.domain.attributes, ContinuousVariable(variable.name), metas),
            train.X,
            column,
            meta_values,
            W=train.W if train.has_weights() else None,
        )
        for variable, column in zip(bound_variables, columns, strict=True)
    ]


def _select_non_target_metas(domain: Domain) -> list[Variable]:
    """Return the metas other than the target's bounds and censoring flags.

    Models read the features' censoring flags from the metas, so the others must be passed on.
    """
    target_name = get_tag(domain.class_var)[1] or domain.class_var.name
    return [meta for meta in domain.metas if get_tag(meta)[1] != target_name]


def _format_exception(error: Exception) -> str:
    """Return a one-line message for `error`."""
    if isinstance(error, MemoryError):
        return OUT_OF_MEMORY_MESSAGE
    first_line = str(error).strip().partition("\n")[0]
    return first_line or type(error).__name__

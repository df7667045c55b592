"""Cross-validation of the selection for each combination of α, similarity measure and learner."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from numbers import Integral
from typing import Literal

import numpy as np
from Orange.base import Learner
from Orange.data import DiscreteVariable, Table

from ..core.dataset import IntervalDataset
from ..core.distances.definitions import DistanceName
from ..core.distances.similarity import SIMILARITY_MEASURES, MeasureName
from ..core.errors import IntervalDataError
from ..core.model_selection.cross_validation import concatenate_test_indices
from ..core.model_selection.groups import FOLD_COUNT
from ..core.model_selection.metrics import select_primary_metric
from ..core.prediction import Prediction, concatenate_predictions
from ..core.progress import iter_with_progress, progress_scope
from ..core.reducts.search import find_reduct
from ..core.reducts.settings import ReductSettings
from ..core.reducts.tuning import (
    VALIDATION_SAMPLE_SIZE,
    cross_validate_grid,
    draw_validation_sample,
    has_varying_target,
)
from ..data.parsing.column_name_patterns import make_unique_names
from ..data.table.arrays import build_dataset
from ..data.table.builders import (
    build_labeled_table,
    build_statistic_column,
    build_string_column,
    select_table_attributes,
)
from ..data.table.variables import ColumnData
from ..evaluation.cross_validation import fit_predict_fold, hide_target
from ..evaluation.score_table import (
    ACCURACY,
    BALANCED_ACCURACY,
    MetricInfo,
    ModelScores,
    ScoreTable,
    score_prediction,
)
from ..evaluation.splits import ValidationPlan, build_validation_plan
from ..learners import IntervalKernelLearner, IntervalKNNLearner, IntervalPNNLearner

Folds = int | Literal["leave-one-out"]
LearnerName = Literal["pnn", "knn", "kernel"]
AttributeSelector = Callable[[IntervalDataset], Collection[str]]
"""Returns the names of the attributes to keep, given the training rows."""

DAI_ALPHAS = (0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
"""The values of α with which doc/experiments.md repeats the experiment of Dai et al."""
DISCERNED_PAIRS = MetricInfo("Pairs told apart", "The share of row pairs discerned.", "percent")


@dataclass(frozen=True)
class ComparisonOptions:
    """The experiment that Entropy Reduct runs. Unlike learners, these options are hashable."""

    measures: tuple[MeasureName, ...] = ()
    """Empty for the measure of the search."""
    alphas: tuple[float, ...] = ()
    """Empty for each measure's own grid."""
    learners: tuple[LearnerName, ...] = ("pnn",)
    distance: DistanceName = "bounds"
    folds: Folds = FOLD_COUNT


@dataclass(frozen=True, kw_only=True)
class ComparisonEntry:
    """The result for one measure, α and learner."""

    measure: MeasureName
    alpha: float
    learner: str
    attributes: tuple[str, ...]
    """Selected on all rows."""
    mean_fold_size: float
    scores: dict[MetricInfo, float]
    margins: dict[MetricInfo, float]


@dataclass(frozen=True, eq=False, kw_only=True)
class ReductComparison:
    """The entries of an experiment, and its reference scores in `primary_metric`."""

    entries: list[ComparisonEntry]
    primary_metric: MetricInfo
    row_count: int
    full_scores: dict[str, float]
    """By learner name, the score with all attributes that are not excluded."""
    baseline_scores: dict[str, float]
    plan: ValidationPlan | None = None
    """None if there is no target to validate on."""

    @cached_property
    def table(self) -> Table:
        """A row for each entry. `compare_reducts` describes the columns."""
        entries, metric_name = self.entries, self.primary_metric.name
        columns = [
            build_statistic_column("α", (entry.alpha for entry in entries)),
            _build_category_column("Measure", [entry.measure for entry in entries]),
        ]
        if self.plan:
            columns.append(_build_category_column("Learner", [entry.learner for entry in entries]))
        for metric in entries[0].scores:
            columns.append(build_statistic_column(metric.name, (e.scores[metric] for e in entries)))
            if self.plan:
                margins = (entry.margins[metric] for entry in entries)
                columns.append(build_statistic_column(f"{metric.name} (margin)", margins))
        columns.append(
            build_statistic_column("Reduct size", (len(e.attributes) for e in entries), 0)
        )
        if self.plan:
            full_scores = (self.full_scores[entry.learner] for entry in entries)
            columns += [
                build_statistic_column(
                    "Mean size in folds", (e.mean_fold_size for e in entries), 1
                ),
                build_statistic_column(f"{metric_name} (no selection)", full_scores),
            ]
        for name, score in self.baseline_scores.items():
            columns.append(
                build_statistic_column(f"{metric_name} ({name.lower()})", [score] * len(entries))
            )
        reducts = build_string_column("Reduct", (", ".join(e.attributes) for e in entries))
        return build_labeled_table("Comparison", reducts, *columns)


def _build_category_column(name: str, labels: list[str]) -> ColumnData:
    values = list(dict.fromkeys(labels))
    return DiscreteVariable(name, values), np.array(list(map(values.index, labels)), dtype=float)


def build_comparison_plan(data: Table, folds: Folds) -> ValidationPlan:
    """Return the plan of `validate_intervals` with `folds` folds, or one for each group."""
    is_leave_one_out = folds == "leave-one-out"
    if not is_leave_one_out and not (isinstance(folds, Integral) and int(folds) > 1):
        raise IntervalDataError(
            f"folds must be a whole number from 2, or 'leave-one-out'; got {folds!r}."
        )
    plan = build_validation_plan(data, "auto")
    if folds == FOLD_COUNT:
        return plan
    groups, rows = plan.test_groups, plan.test_indices
    if groups.kind == "time":
        raise IntervalDataError(
            f"The rows are ordered by '{groups.name}', so folds must be {FOLD_COUNT}, each "
            f"predicted from earlier periods; got {folds!r}."
        )
    splits = groups.split_folds(groups.group_count if is_leave_one_out else int(folds))
    return replace(
        plan,
        folds=[(np.sort(rows[train]), rows[test]) for train, test in splits],
        test_groups=groups[concatenate_test_indices(splits)],
    )


def cross_validate_selectors(
    plan: ValidationPlan, selectors: Sequence[AttributeSelector], learners: Sequence[Learner]
) -> tuple[list[list[ModelScores]], list[float]]:
    """Run each selector on each fold's training rows, and fit each learner to its selection.

    Returns the scores by selector and then learner, and each selector's mean subset size.
    Selectors that agree in a fold share their models.
    """
    fold_predictions: list[list[list[Prediction]]] = []
    fold_sizes = []
    for train_indices, test_indices in iter_with_progress(plan.folds):
        train, test = plan.learner_data[train_indices], hide_target(plan.learner_data[test_indices])
        dataset = build_dataset(train)
        with progress_scope(0.4):
            subsets = [frozenset(select(dataset)) for select in iter_with_progress(selectors)]
        predictions_by_subset = {}
        for subset in iter_with_progress(dict.fromkeys(subsets)):
            reduced = select_table_attributes(train, subset)
            predictions_by_subset[subset] = [
                fit_predict_fold(plan, learner, reduced, test)
                for learner in iter_with_progress(learners)
            ]
        fold_predictions.append([predictions_by_subset[subset] for subset in subsets])
        fold_sizes.append(list(map(len, subsets)))
    names = make_unique_names([str(learner.name) for learner in learners])
    scores = [
        [
            score_prediction(plan, name, concatenate_predictions(list(predictions)))
            for name, *predictions in zip(names, *selector_predictions, strict=True)
        ]
        for selector_predictions in zip(*fold_predictions, strict=True)
    ]
    return scores, np.mean(fold_sizes, axis=0).tolist()


def build_settings_grid(
    settings: ReductSettings, measures: Sequence[MeasureName], alphas: Sequence[float] | None
) -> list[ReductSettings]:
    """Return `settings` with each measure and each of `alphas`, or of the measure's own grid."""
    measure_settings = [replace(settings, measure=measure) for measure in dict.fromkeys(measures)]
    return [
        replace(each, alpha=alpha)
        for each in measure_settings
        for alpha in dict.fromkeys(alphas or SIMILARITY_MEASURES[each.measure].alpha_grid)
    ]


def _list_allowed_names(settings: ReductSettings, dataset: IntervalDataset) -> tuple[str, ...]:
    return tuple(name for name in dataset.names if name not in settings.exclude)


def _select_attributes(
    settings: ReductSettings, tolerance: float, dataset: IntervalDataset
) -> tuple[str, ...]:
    """Return the attributes that the preprocessor keeps."""
    reduct = find_reduct(dataset, settings, tolerance)
    return reduct.attributes or _list_allowed_names(settings, dataset)


def create_learners(
    options: ComparisonOptions, dataset: IntervalDataset, settings: ReductSettings
) -> list[Learner]:
    """Return the learners of `options`, with equal priors if the metric is balanced accuracy."""
    classes = dataset.classes
    metric = select_primary_metric(
        None if classes is None else classes[dataset.require_target().is_observed],
        settings.equal_priors,
    )
    factories: dict[LearnerName, Callable[..., Learner]] = {
        "pnn": partial(IntervalPNNLearner, distance=options.distance),
        "knn": partial(IntervalKNNLearner, distance=options.distance),
        "kernel": IntervalKernelLearner,
    }
    return [
        factories[name](equal_priors=metric == "balanced accuracy") for name in options.learners
    ]


def compare_settings(
    plan: ValidationPlan,
    grid: Sequence[ReductSettings],
    learners: Sequence[Learner],
    tolerance: float = 0.0,
) -> ReductComparison:
    """Cross-validate each of `learners` on the selection under each of the settings in `grid`."""
    dataset = build_dataset(plan.learner_data)
    selectors = [partial(_select_attributes, settings, tolerance) for settings in grid]
    with progress_scope(0.4 / (1 + len(plan.folds))):
        reducts = [select(dataset) for select in iter_with_progress(selectors)]
    (full_scores, *scores), (_, *mean_sizes) = cross_validate_selectors(
        plan, [partial(_list_allowed_names, grid[0]), *selectors], learners
    )
    score_table = ScoreTable(plan, {})
    primary_metric = score_table.primary_metric
    if score_table.is_classification and grid[0].equal_priors:
        primary_metric = BALANCED_ACCURACY
    metrics = [primary_metric, ACCURACY] if score_table.is_classification else [primary_metric]

    def get_primary_scores(models: list[ModelScores]) -> dict[str, float]:
        return {model.name: model.estimates[primary_metric].value for model in models}

    return ReductComparison(
        entries=[
            ComparisonEntry(
                measure=settings.measure,
                alpha=settings.alpha,
                learner=model.name,
                attributes=reduct,
                mean_fold_size=mean_size,
                scores={metric: model.estimates[metric].value for metric in metrics},
                margins={metric: model.margins[metric] for metric in metrics},
            )
            for settings, reduct, mean_size, models in zip(
                grid, reducts, mean_sizes, scores, strict=True
            )
            for model in models
        ],
        primary_metric=primary_metric,
        row_count=len(plan.data),
        full_scores=get_primary_scores(full_scores),
        baseline_scores=get_primary_scores(score_table.baseline_scores),
        plan=plan,
    )


def _compare_discerned_fractions(
    dataset: IntervalDataset, grid: Sequence[ReductSettings]
) -> ReductComparison:
    """Return the fraction of row pairs that each selection discerns, for data with no target."""
    sample, _ = draw_validation_sample(dataset, grid[0].uses_class(dataset))
    entries = []
    for settings in iter_with_progress(grid):
        with progress_scope(0.6):
            [result] = cross_validate_grid(sample, settings, [settings.alpha]).trials
        entries.append(
            ComparisonEntry(
                measure=settings.measure,
                alpha=settings.alpha,
                learner="",
                attributes=_select_attributes(settings, 0.0, sample),
                mean_fold_size=np.nan,
                scores={DISCERNED_PAIRS: result.quality},
                margins={DISCERNED_PAIRS: np.nan},
            )
        )
    return ReductComparison(
        entries=entries,
        primary_metric=DISCERNED_PAIRS,
        row_count=len(sample),
        full_scores={},
        baseline_scores={},
    )


def compare_on_sample(
    data: Table, dataset: IntervalDataset, settings: ReductSettings, options: ComparisonOptions
) -> ReductComparison:
    """Run the experiment of `options` on at most `VALIDATION_SAMPLE_SIZE` rows of `data`."""
    grid = build_settings_grid(settings, options.measures or [settings.measure], options.alphas)
    if not has_varying_target(dataset):
        return _compare_discerned_fractions(dataset, grid)
    learners = create_learners(options, dataset, settings)
    if len(data) > VALIDATION_SAMPLE_SIZE:
        data = data[np.sort(draw_validation_sample(dataset, True)[1])]
    return compare_settings(build_comparison_plan(data, options.folds), grid, learners)

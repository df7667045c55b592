"""Cross-validation of the selection on a grid of α and tolerance, and the automatic choice of both.

The search is repeated inside each fold. An exact reduct is tuned by the one-standard-error rule.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ..dataset import IntervalDataset
from ..distances.similarity import SIMILARITY_MEASURES
from ..estimators.base import TrainingSet
from ..estimators.neighbors.pnn import PNN
from ..model_selection.baselines import cross_val_predict_dummy, predict_persistence
from ..model_selection.cross_validation import cross_val_predict
from ..model_selection.forecast_horizon import PanelPeriods
from ..model_selection.groups import Fold, assign_groups
from ..model_selection.metrics import (
    PrimaryMetric,
    ScoreEstimate,
    compute_primary_score,
    select_primary_metric,
)
from ..model_selection.paired_comparison import PairedComparison, compare_scores
from ..prediction import Prediction, RegressionPrediction, to_target_values
from ..preprocessing.duplicates import reduce_duplicates
from ..preprocessing.sampling import compute_canonical_order, sample_rows
from ..progress import iter_with_progress, progress_scope
from .search import create_search
from .settings import DEFAULT_SETTINGS, ReductSettings
from .subset_evaluation import SubsetEvaluator

TOLERANCE_GRID = (0.0, 0.03, 0.06, 0.1, 0.2)
# An accuracy on this many rows has a margin of about two points, and takes a second or two.
VALIDATION_SAMPLE_SIZE = 2000
# With fewer rows, the highest of the averaged α leaves most rows with no neighbor.
_MIN_ALPHA_AVERAGING_ROW_COUNT = 100

SweepMetric = PrimaryMetric | Literal["pairs told apart"]


@dataclass(frozen=True)
class GridResult:
    """The score of the selection at one combination of alpha and tolerance.

    Without a target to validate on, only the first four fields are set.

    Attributes
    ----------
    alpha : float
        The similarity threshold.
    tolerance : float
        The tolerance of the search.
    size : int
        The number of attributes that are kept on the whole validation sample.
    quality : float
        The value of the metric `SweepResult.score`.
    margin : float, default=0.0
        The half-width of a cluster-robust 95% confidence interval for `quality`.
    standard_error : float, default=0.0
        For an error, its standard error. For an accuracy, that of its paired difference from the
        accuracy of all attributes.
    brier_score : float, default=0.0
        The Brier score or, for regression, the mean squared error relative to the largest
        absolute target.
    dummy_comparison : PairedComparison, optional
        The paired comparison with `SweepResult.guessing`.
    persistence_comparison : PairedComparison, optional
        The paired comparison with `SweepResult.last_period`.
    """

    alpha: float
    tolerance: float
    size: int
    quality: float
    margin: float = 0.0
    standard_error: float = 0.0
    brier_score: float = 0.0
    dummy_comparison: PairedComparison | None = None
    persistence_comparison: PairedComparison | None = None


@dataclass(frozen=True)
class SweepResult:
    """The result of `EntropyReduct.validate` and `EntropyReduct.alpha_sweep`.

    The scores are those of Interval PNN in cross-validation, with the search repeated in each
    fold. The optional fields are None if there is no target to validate on.

    Attributes
    ----------
    trials : tuple of GridResult
        One result for each alpha and tolerance. `EntropyReduct.validate` gives exactly one.
    score : {"accuracy", "balanced accuracy", "error", "pairs told apart"}
        The metric of all scores. "error" is the mean absolute error over the target's bounds, and
        the only one for which lower is better. "pairs told apart" is the fraction of the row
        pairs that are discerned, and is used if there is no target to validate on.
    row_count : int
        The size of the validation sample.
    baseline : float, optional
        The score with all attributes.
    guessing : float, optional
        The score of the dummy baseline: the most frequent class, or the median. In a time split,
        it is fitted to the earlier rows.
    split : {"rows", "subjects", "time"}, optional
        What the folds hold out.
    group_name : str, default=""
        The name of the subject or time column that defines the folds.
    last_period : float, optional
        The score of the persistence baseline, which repeats the last period. It is set only by
        `EntropyReduct.validate`, for a time split.
    """

    trials: tuple[GridResult, ...]
    score: SweepMetric
    row_count: int
    baseline: float | None = None
    guessing: float | None = None
    split: Literal["rows", "subjects", "time"] | None = None
    group_name: str = ""
    last_period: float | None = None


def draw_validation_sample(
    dataset: IntervalDataset, uses_target: bool
) -> tuple[IntervalDataset, np.ndarray]:
    """Return a sample of the usable rows in canonical order, and its row indices in `dataset`.

    With `uses_target` the sample is drawn after `reduce_duplicates`; without, it has no target.
    """
    dataset = replace(dataset, target=dataset.target if uses_target else None, weights=None)
    indices = np.flatnonzero(
        dataset.has_values() & (dataset.target.is_observed if dataset.target else True)
    )
    dataset = dataset.select_rows(indices)
    if uses_target:
        dataset, kept_indices = reduce_duplicates(dataset)
        indices = indices[kept_indices]
    with progress_scope(0.02):
        order = compute_canonical_order(dataset)
    ordered = dataset.select_rows(order)
    sample_indices = sample_rows(ordered, VALIDATION_SAMPLE_SIZE)
    return ordered.select_rows(sample_indices), indices[order[sample_indices]]


def has_varying_target(dataset: IntervalDataset) -> bool:
    """Return whether the usable rows have at least two different target values."""
    if dataset.target is None:
        return False
    values = dataset.target.values[dataset.target.is_observed & dataset.has_values()]
    return len(values) > 1 and bool(np.ptp(values, axis=0).any())


def _select_grid_subsets(
    dataset: IntervalDataset,
    settings: ReductSettings,
    alphas: Sequence[float],
    tolerances: Sequence[float],
) -> list[tuple[int, ...]]:
    """Return the attributes that the preprocessor would keep, for each α and then tolerance."""
    subsets, allowed_names = [], [name for name in dataset.names if name not in settings.exclude]
    for alpha in iter_with_progress(alphas):
        search = create_search(dataset, replace(settings, alpha=alpha))
        for tolerance in tolerances:
            kept = set(search.find_reduct(tolerance).attributes or allowed_names)
            subsets.append(tuple(index for index, name in enumerate(dataset.names) if name in kept))
    return subsets


def cross_validate_grid(
    dataset: IntervalDataset,
    settings: ReductSettings,
    alphas: Sequence[float] = (),
    tolerances: Sequence[float] = (0.0,),
    periods: PanelPeriods | None = None,
) -> SweepResult:
    """Score the selection at each combination of `alphas` and `tolerances`.

    If `alphas` is empty, it is the measure's grid.
    If the folds follow time, `periods` adds the persistence baseline, scored on the same rows.
    """
    alphas = alphas or SIMILARITY_MEASURES[settings.measure].alpha_grid
    can_validate = has_varying_target(dataset)
    sample, sample_indices = draw_validation_sample(
        dataset, can_validate or settings.uses_class(dataset)
    )
    grid = [(alpha, tolerance) for alpha in alphas for tolerance in tolerances]
    with progress_scope(0.15 if can_validate else 0.8):
        subsets = _select_grid_subsets(sample, settings, alphas, tolerances)
    if not can_validate:
        grid_results = [
            GridResult(
                alpha,
                tolerance,
                len(subset),
                quality=_compute_discerned_fraction(sample, settings, alpha, subset),
            )
            for (alpha, tolerance), subset in zip(grid, subsets, strict=True)
        ]
        return SweepResult(tuple(grid_results), "pairs told apart", len(sample))

    target, groups = sample.require_target(), assign_groups(sample, order=np.arange(len(sample)))
    metric = select_primary_metric(sample.classes, settings.equal_priors)
    folds = groups.split_folds()
    test_indices, [y_pred, squared_errors] = _cross_val_predict_grid(
        sample, folds, settings, alphas, tolerances, metric
    )
    y_true, test_groups = target.values[test_indices], groups[test_indices]

    def compute_score(values: np.ndarray) -> ScoreEstimate:
        return compute_primary_score(metric, y_true, values, test_groups)

    def compare_with_baseline(score: ScoreEstimate, baseline: ScoreEstimate) -> PairedComparison:
        return compare_scores(score, baseline, test_groups, is_loss=metric == "error")

    dummy = cross_val_predict_dummy(
        target, _count_classes(sample), folds, is_time_split=groups.kind == "time"
    )
    y_dummy = to_target_values(dummy, target.kind)
    dummy_score, persistence_score = compute_score(y_dummy), None
    if periods is not None and groups.kind == "time":
        persistence = predict_persistence(
            dataset.require_target(), periods, sample_indices[test_indices], y_dummy
        )
        persistence_score = compute_score(to_target_values(persistence, target.kind))

    full_score, *scores = map(compute_score, y_pred.swapaxes(0, 1))
    weights = 1 / np.bincount(y_true)[y_true] if metric == "balanced accuracy" else None
    brier_scores = np.average(squared_errors[:, 1:], axis=0, weights=weights).tolist()
    grid_results = [
        GridResult(
            alpha,
            tolerance,
            len(subset),
            quality=score.value,
            margin=score.compute_margin(test_groups),
            standard_error=(
                score if metric == "error" else score - full_score
            ).compute_standard_error(test_groups),
            brier_score=brier_score,
            dummy_comparison=compare_with_baseline(score, dummy_score),
            persistence_comparison=(
                None
                if persistence_score is None
                else compare_with_baseline(score, persistence_score)
            ),
        )
        for (alpha, tolerance), subset, score, brier_score in zip(
            grid, subsets, scores, brier_scores, strict=True
        )
    ]
    return SweepResult(
        tuple(grid_results),
        metric,
        len(sample),
        baseline=full_score.value,
        guessing=dummy_score.value,
        split=groups.kind,
        group_name=groups.name,
        last_period=None if persistence_score is None else persistence_score.value,
    )


def _compute_discerned_fraction(
    dataset: IntervalDataset, settings: ReductSettings, alpha: float, subset: tuple[int, ...]
) -> float:
    """Return the fraction of the row pairs that `subset` discerns at `alpha`."""
    evaluator = SubsetEvaluator(dataset, replace(settings, alpha=alpha, mode="ivis"))
    similar_pair_count = int(evaluator.count_neighbors(subset).size.sum(dtype=np.int64))
    row_count = len(dataset)
    return (row_count**2 - similar_pair_count) / max(1, row_count**2 - row_count)


def _count_classes(dataset: IntervalDataset) -> int:
    """Return the highest class code plus one; 0 for regression."""
    return 0 if dataset.classes is None else int(dataset.classes.max()) + 1


def _cross_val_predict_grid(
    dataset: IntervalDataset,
    folds: Sequence[Fold],
    settings: ReductSettings,
    alphas: Sequence[float],
    tolerances: Sequence[float],
    metric: PrimaryMetric,
) -> tuple[np.ndarray, list[np.ndarray]]:
    """Cross-validate a PNN on all attributes, and on the selection at each grid point.

    Returns the test indices, and ``[y_pred, squared_errors]``. Axis 0 of both arrays is the test
    row. Axis 1 is all attributes, followed by the grid points.
    """
    target, class_count = dataset.require_target(), _count_classes(dataset)
    target_scale = float(np.abs(target.values).max()) or 1.0

    def fit_predict(train: IntervalDataset, test: IntervalDataset) -> list[np.ndarray]:
        with progress_scope(0.6):
            all_attributes = tuple(
                index for index, name in enumerate(dataset.names) if name not in settings.exclude
            )
            subsets = [all_attributes, *_select_grid_subsets(train, settings, alphas, tolerances)]
        y_true, y_pred, squared_errors = test.require_target().values, {}, {}
        for subset in iter_with_progress(dict.fromkeys(subsets)):
            training_set = TrainingSet(train.select_attributes(subset))
            model = PNN(training_set, None, equal_priors=metric == "balanced accuracy")
            prediction = model.predict(test.select_attributes(subset), class_count)
            y_pred[subset] = to_target_values(prediction, target.kind)
            squared_errors[subset] = _compute_squared_errors(prediction, y_true, target_scale)
        return [
            np.stack([by_subset[subset] for subset in subsets], axis=1)
            for by_subset in (y_pred, squared_errors)
        ]

    return cross_val_predict(fit_predict, dataset, folds)


def _compute_squared_errors(
    prediction: Prediction, y_true: np.ndarray, target_scale: float
) -> np.ndarray:
    """Return each row's Brier score, or its squared error in multiples of `target_scale`.

    The scaling prevents overflow.
    """
    if isinstance(prediction, RegressionPrediction):
        return (((prediction.bounds - y_true) / target_scale) ** 2).mean(axis=1)
    y_onehot = y_true[:, None] == np.arange(prediction.probabilities.shape[1])
    return ((prediction.probabilities - y_onehot) ** 2).sum(axis=1)


def tune_settings(
    dataset: IntervalDataset, settings: ReductSettings
) -> tuple[ReductSettings, float]:
    """Return the settings and the tolerance for ``alpha="auto"``.

    The predictive search averages its loss over several α. For an exact reduct, the grid point
    with the smallest subset wins, among those within one standard error of all attributes.
    """
    if settings.is_predictive or not has_varying_target(dataset):
        use_averaging = settings.is_predictive and len(dataset) >= _MIN_ALPHA_AVERAGING_ROW_COUNT
        return replace(settings, use_alpha_averaging=use_averaging), 0.0
    sweep = cross_validate_grid(dataset, settings, tolerances=TOLERANCE_GRID)
    sign, full_score = -1 if sweep.score == "error" else 1, sweep.baseline or 0

    def get_sort_key(result: GridResult) -> tuple[float, ...]:
        alpha_distance = abs(result.alpha - DEFAULT_SETTINGS.alpha)
        return round(result.brier_score, 9), result.tolerance, alpha_distance

    acceptable_results = [
        result
        for result in sweep.trials
        if sign * (full_score - result.quality) <= result.standard_error + 1e-12
    ]
    if acceptable_results:
        best = min(acceptable_results, key=lambda result: (result.size, *get_sort_key(result)))
    else:
        best = min(sweep.trials, key=get_sort_key)
    return replace(settings, alpha=best.alpha), best.tolerance

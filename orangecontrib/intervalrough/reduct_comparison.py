"""`compare_reducts`: the experiment of Dai et al., for any table."""

from collections.abc import Iterable
from typing import Any

from Orange.base import Learner
from Orange.data import Table

from .core.distances.similarity import MeasureName
from .core.errors import IntervalDataError
from .core.model_selection.groups import FOLD_COUNT
from .core.progress import ProgressCallback
from .core.reducts.settings import DEFAULT_SETTINGS
from .reduct_analysis.cache import ReductAnalysis
from .reduct_analysis.comparison import (
    ComparisonOptions,
    Folds,
    build_comparison_plan,
    build_settings_grid,
    compare_settings,
    create_learners,
)
from .reduction import EntropyReduct
from .utils.api_context import api_context


def _convert_to_list(name: str, values: Any) -> list[Any]:
    """Return the parameter `name` as a list. A string or another single value is one item."""
    items = (
        list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    )
    if not items:
        raise IntervalDataError(f"{name} must have at least one item, or be None; got {values!r}.")
    return items


def compare_reducts(
    data: Table,
    alphas: Iterable[float] | None = None,
    measures: Iterable[MeasureName] | None = None,
    learners: Learner | Iterable[Learner] | None = None,
    *,
    folds: Folds = FOLD_COUNT,
    progress: ProgressCallback | None = None,
    **parameters: Any,
) -> Table:
    """Cross-validate the selection for each combination of α, similarity measure and learner.

    The attributes are selected on the training rows of each fold. All combinations use the same
    folds, which hold out whole groups of duplicates, subjects or periods.

    Parameters
    ----------
    data : Table
        Paired rows, whose target is a class, a number or an interval.
    alphas : iterable of float, optional
        Similarity thresholds in [0, 1]. By default, each measure has a grid that suits it.
    measures : iterable of {"rank", "rbd", "pd", "iu"}, optional
        Similarity measures; by default "rank".
    learners : Learner or iterable of Learner, optional
        This add-on's or Orange's; by default `IntervalPNNLearner`.
    folds : int or "leave-one-out", default=5
        Number of folds. It must be 5 if the folds follow time.
    progress : callable, optional
        Called with the completed fraction. It raises an exception to cancel.
    **parameters
        The other parameters of `EntropyReduct`, such as `mode` and `preserve`.

    Returns
    -------
    Table
        A row for each measure, α and learner, in that order of nesting. Its columns are "α",
        "Measure" and "Learner"; "Accuracy" as a fraction, with "Balanced accuracy" for imbalanced
        classes, or else the mean absolute error; each score's 95% margin; "Reduct" and "Reduct
        size" on all rows; "Mean size in folds"; and the scores with no selection and of the
        baselines.
    """
    for name in {"alpha", "measure"} & parameters.keys():
        raise IntervalDataError(f"Pass {name}s=[{parameters[name]!r}] in place of {name}.")
    reducer = EntropyReduct(**parameters)
    with api_context(progress):
        settings = reducer.build_settings()
        grid = build_settings_grid(
            settings,
            _convert_to_list(
                "measures", DEFAULT_SETTINGS.measure if measures is None else measures
            ),
            None if alphas is None else _convert_to_list("alphas", alphas),
        )
        plan = build_comparison_plan(data, folds)
        dataset = ReductAnalysis(data).get_dataset(settings)
        if learners is None:
            learners = create_learners(ComparisonOptions(), dataset, settings)
        learners = _convert_to_list("learners", learners)
        for learner in learners:
            if not isinstance(learner, Learner):
                raise IntervalDataError(
                    f"learners must have items such as IntervalKNNLearner(); got {learner!r}."
                )
        return compare_settings(plan, grid, learners, reducer.tolerance).table

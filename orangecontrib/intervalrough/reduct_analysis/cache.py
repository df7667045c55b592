"""`ReductAnalysis`: the searches and derived views of one table, behind a keyed cache."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Literal, TypeVar, get_args

from Orange.data import Table

from ..core.dataset import IntervalDataset
from ..core.errors import IntervalDataError
from ..core.model_selection.groups import assign_groups
from ..core.progress import progress_scope
from ..core.reducts.consistency import find_consistent_alpha
from ..core.reducts.enumeration import Reducts, enumerate_reducts, is_reduct
from ..core.reducts.exact_search import ExactSearch
from ..core.reducts.regions import DaiEntropies, Regions, compute_dai_entropies, compute_regions
from ..core.reducts.result import Reduct
from ..core.reducts.search import create_search
from ..core.reducts.settings import DEFAULT_SETTINGS, ReductSettings
from ..core.reducts.stability import compute_selection_frequencies
from ..core.reducts.subset_evaluation import SubsetEvaluator
from ..core.reducts.tuning import SweepResult, cross_validate_grid, tune_settings
from ..data.table.arrays import build_dataset, get_class_error_message, get_target_error_message
from ..data.table.builders import select_table_attributes
from ..evaluation.splits import build_panel_periods
from .comparison import ComparisonOptions, ReductComparison, compare_on_sample
from .step_tables import StepTable, StepTableBuilder, StepTableOptions
from .tables import (
    append_region_metas,
    build_attribute_scores_table,
    build_reducts_table,
    build_trace_table,
)

_Value = TypeVar("_Value")
SettingsAndTolerance = tuple[ReductSettings, float]
AnalysisView = Literal[
    "validation", "regions", "consistent_alpha", "step_table", "comparison", "stability", "reducts"
]
"""A part of `ReductResults` that is computed on request."""

# Cache entries per kind of result. Unlisted kinds can be as large as the data, and keep one.
_MAX_CACHE_SIZES = {
    "tuning": 32,
    "validation": 32,
    "consistent_alpha": 32,
    "comparison": 8,
    "stability": 32,
    "regions": 8,
}


@dataclass(frozen=True)
class ViewOptions:
    """The user's choices that determine the views, besides the search's settings."""

    reduct_limit: int = 1000
    steps: StepTableOptions = field(default_factory=StepTableOptions)
    comparison: ComparisonOptions = field(default_factory=ComparisonOptions)


@dataclass(frozen=True, eq=False, kw_only=True)
class ReductResults:
    """A search's result and tables. A view is None until `ReductAnalysis.add_view` sets it."""

    result: Reduct
    zero_tolerance_result: Reduct
    """The result at tolerance 0, whose trace the widget plots."""
    output_attributes: tuple[str, ...]
    """The attributes of `result`, or of the reduct that the user selected instead."""
    is_user_selected: bool
    reduced_data: Table
    scores_table: Table
    trace_table: Table

    dai_entropies: DaiEntropies | None = None
    regions: Regions | None = None
    annotated_data: Table | None = None
    validation: SweepResult | None = None
    consistent_alpha: float | None = None
    """For an inconsistent system, a higher α at which it is consistent; NaN if there is none."""
    step_table: StepTable | None = None
    comparison: ReductComparison | None = None
    reducts: Reducts | None = None
    reducts_table: Table | None = None
    stability: dict[str, float] | None = None

    @property
    def settings_and_tolerance(self) -> SettingsAndTolerance:
        return self.result.settings, self.result.tolerance


def _reset_alpha(settings: ReductSettings) -> ReductSettings:
    """Return `settings` with the default α, for results that do not depend on α."""
    return replace(settings, alpha=DEFAULT_SETTINGS.alpha, use_alpha_averaging=False)


def _build_comparison_settings(
    settings: ReductSettings, options: ComparisonOptions
) -> ReductSettings:
    """Return `settings` without the α, and without the measure if `options` lists its own."""
    measure = options.measures[0] if options.measures else settings.measure
    return replace(_reset_alpha(settings), measure=measure)


def _get_view_key(results: ReductResults, view: AnalysisView, options: ViewOptions) -> Hashable:
    """Return the inputs that determine `view`."""
    settings = results.result.settings
    keys: dict[AnalysisView, Hashable] = {
        "validation": results.settings_and_tolerance,
        "regions": (settings, frozenset(results.output_attributes)),
        "consistent_alpha": settings,
        "step_table": (results.settings_and_tolerance, results.output_attributes, options.steps),
        "comparison": (
            _build_comparison_settings(settings, options.comparison),
            options.comparison,
        ),
        "stability": results.settings_and_tolerance,
        "reducts": (settings.exact_settings, options.reduct_limit),
    }
    return keys[view]


class ReductAnalysis:
    """Computes and caches the reduct searches and views of one table. It is not thread-safe."""

    def __init__(self, data: Table) -> None:
        self.data = data
        self._cache: dict[tuple[str, Hashable], Any] = {}
        """Results by kind and key, oldest first."""

    def _get_or_compute(self, kind: str, key: Hashable, compute: Callable[[], _Value]) -> _Value:
        """Return the cached result. On a miss, evict before computing, to bound peak memory."""
        if (kind, key) not in self._cache:
            entries = [entry for entry in self._cache if entry[0] == kind]
            if len(entries) >= _MAX_CACHE_SIZES.get(kind, 1):
                del self._cache[entries[0]]
            self._cache[kind, key] = compute()
        return self._cache[kind, key]

    @cached_property
    def _dataset(self) -> IntervalDataset:
        return build_dataset(self.data)

    def get_dataset(self, settings: ReductSettings) -> IntervalDataset:
        """Return the data as arrays, after checking that its target suits `settings`."""
        domain = self.data.domain
        if settings.mode == "ivds" and (message := get_target_error_message(domain)):
            raise IntervalDataError(f"{message} Or use the mode 'Keep rows apart (IVIS)'.")
        needs_classes = domain.class_vars and settings.mode != "ivis" and not settings.is_predictive
        if needs_classes and (message := get_class_error_message(domain)):
            raise IntervalDataError(
                f"{message} Or choose the aim 'Predict new rows', for any target."
            )
        return self._dataset

    def tune_settings(self, settings: ReductSettings) -> SettingsAndTolerance:
        """Return the settings and the tolerance for ``alpha="auto"``."""
        dataset = self.get_dataset(settings)
        if dataset.target is None:
            message = "Automatic α is chosen by prediction, and the data has no target."
            raise IntervalDataError(message, "target")
        with progress_scope(0 if settings.is_predictive else 0.6):
            return self._get_or_compute(
                "tuning", settings, partial(tune_settings, dataset, settings)
            )

    def find_reduct(
        self, settings: ReductSettings, tolerance: float, user_subset: tuple[str, ...] = ()
    ) -> ReductResults:
        """Return the search's results. `user_subset` is output instead, if it is a reduct."""
        key = (settings, tolerance), user_subset
        return self._get_or_compute(
            "results", key, partial(self._build_results, settings, tolerance, user_subset)
        )

    def _build_results(
        self, settings: ReductSettings, tolerance: float, user_subset: tuple[str, ...]
    ) -> ReductResults:
        dataset = self.get_dataset(settings)
        search = self._get_or_compute("search", settings, partial(create_search, dataset, settings))
        zero_tolerance_result, result = search.find_reduct(0), search.find_reduct(tolerance)
        allowed_dataset = settings.drop_excluded_attributes(dataset)
        is_user_selected = self._is_reduct(allowed_dataset, settings, user_subset)
        output_attributes = user_subset if is_user_selected else result.attributes
        kept_names = frozenset(output_attributes or allowed_dataset.names)
        return ReductResults(
            result=result,
            zero_tolerance_result=zero_tolerance_result,
            output_attributes=output_attributes,
            is_user_selected=is_user_selected,
            reduced_data=self._get_or_compute(
                "reduced data", kept_names, partial(select_table_attributes, self.data, kept_names)
            ),
            scores_table=self._get_or_compute(
                "scores table", (settings, tolerance), partial(build_attribute_scores_table, result)
            ),
            trace_table=build_trace_table(result, None),
        )

    def _is_reduct(
        self, dataset: IntervalDataset, settings: ReductSettings, names: tuple[str, ...]
    ) -> bool:
        """Check a user's selection, which may have been made on other data."""
        subset = [index for index, name in enumerate(dataset.names) if name in names]
        if not subset or len(subset) < len(names) or self.data.domain.has_continuous_class:
            return False
        return is_reduct(dataset, settings, subset)

    def cross_validate(self, settings: ReductSettings, tolerance: float) -> SweepResult:
        """Cross-validate the selection at the one grid point of these arguments."""
        dataset = self.get_dataset(settings)
        periods = None if dataset.target is None else build_panel_periods(self.data)
        return cross_validate_grid(dataset, settings, [settings.alpha], [tolerance], periods)

    def sweep_alphas(self, settings: ReductSettings) -> SweepResult:
        """Cross-validate the selection at each α of the default grid."""
        return cross_validate_grid(self.get_dataset(settings), _reset_alpha(settings))

    def enumerate_reducts(self, settings: ReductSettings, limit: int) -> Reducts:
        """Return the `limit` cheapest exact reducts."""
        return enumerate_reducts(self.get_dataset(settings.exact_settings), settings, limit)

    def compute_selection_frequencies(
        self, settings: ReductSettings, tolerance: float
    ) -> dict[str, float]:
        """Return the fraction of the subsamples in which each attribute is selected."""
        return compute_selection_frequencies(self.get_dataset(settings), settings, tolerance)

    def compute_dai_entropies(self, results: ReductResults) -> DaiEntropies:
        """Return Dai's entropies along the selection at tolerance 0."""
        settings = results.result.settings

        def compute_entropies() -> DaiEntropies:
            evaluator = self._get_evaluator(settings)
            names = results.zero_tolerance_result.picks
            with progress_scope(0.7):
                attributes = [evaluator.attribute_names.index(name) for name in names]
                return compute_dai_entropies(evaluator, attributes)

        return self._get_or_compute("dai entropies", settings, compute_entropies)

    def compute_regions(self, results: ReductResults) -> Regions:
        """Return the regions of the output attributes; of all attributes if there are none."""
        settings = results.result.settings
        evaluator = self._get_evaluator(settings)
        subset = tuple(sorted(map(evaluator.attribute_names.index, results.output_attributes)))
        # The regions of an exact reduct follow the papers, which do not group rows.
        is_grouped = settings.is_predictive and self._dataset.group_labels is not None
        groups = assign_groups(self._dataset) if is_grouped else None
        return compute_regions(evaluator, subset or evaluator.all_attributes, groups)

    def _get_evaluator(self, settings: ReductSettings) -> SubsetEvaluator:
        """Return an evaluator of all rows. That of a predictive search may use a sample."""
        search = self._cache.get(("search", settings))
        if isinstance(search, ExactSearch):
            return search.evaluator
        dataset = settings.drop_excluded_attributes(self.get_dataset(settings))
        is_regression = settings.is_predictive and dataset.classes is None
        evaluator_settings = replace(settings, mode="ivis") if is_regression else settings
        with progress_scope(0.3):
            return self._get_or_compute(
                "evaluator", settings, partial(SubsetEvaluator, dataset, evaluator_settings)
            )

    def is_view_cached(
        self, results: ReductResults, view: AnalysisView, options: ViewOptions
    ) -> bool:
        """Return whether `add_view` with these arguments needs no search or validation."""
        return (view, _get_view_key(results, view, options)) in self._cache

    def add_cached_views(self, results: ReductResults, options: ViewOptions) -> ReductResults:
        """Return `results` with every view that is in the cache."""
        for view in get_args(AnalysisView):
            if self.is_view_cached(results, view, options):
                results = self.add_view(results, view, options)
        return results

    def add_view(
        self, results: ReductResults, view: AnalysisView, options: ViewOptions
    ) -> ReductResults:
        """Return `results` with the fields of `view` set."""
        settings, tolerance = results.settings_and_tolerance
        key = _get_view_key(results, view, options)

        def get_view(compute: Callable[[], _Value]) -> _Value:
            return self._get_or_compute(view, key, compute)

        match view:
            case "validation":
                validation = get_view(partial(self.cross_validate, settings, tolerance))
                return replace(results, validation=validation)
            case "consistent_alpha":
                alpha = get_view(partial(find_consistent_alpha, self._dataset, settings))
                return replace(results, consistent_alpha=alpha)
            case "step_table":
                step_table = get_view(
                    lambda: StepTableBuilder(
                        self.data, self._dataset, results.result
                    ).build_selected_table(options.steps, results.output_attributes)
                )
                return replace(results, step_table=step_table)
            case "comparison":
                comparison_settings = _build_comparison_settings(settings, options.comparison)
                comparison = get_view(
                    partial(
                        compare_on_sample,
                        self.data,
                        self._dataset,
                        comparison_settings,
                        options.comparison,
                    )
                )
                return replace(results, comparison=comparison)
            case "stability":
                frequencies = get_view(
                    partial(self.compute_selection_frequencies, settings, tolerance)
                )
                return replace(results, stability=frequencies)
            case "reducts":
                reducts = get_view(partial(self.enumerate_reducts, settings, options.reduct_limit))
                table = self._get_or_compute(
                    "reducts table", key, partial(build_reducts_table, reducts)
                )
                return replace(results, reducts=reducts, reducts_table=table)
            case "regions":  # compares every pair of rows, so it is slower than the default search
                entropies, regions = get_view(
                    lambda: (self.compute_dai_entropies(results), self.compute_regions(results))
                )
                build_trace = partial(build_trace_table, results.result, entropies)
                build_annotated_data = partial(append_region_metas, self.data, regions)
                return replace(
                    results,
                    dai_entropies=entropies,
                    trace_table=self._get_or_compute(
                        "trace table", results.settings_and_tolerance, build_trace
                    ),
                    regions=regions,
                    annotated_data=self._get_or_compute(
                        "annotated data", key, build_annotated_data
                    ),
                )

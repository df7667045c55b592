"""Rough-set attribute reduction as an Orange preprocessor. Pickles refer to this module's path."""

import warnings
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Literal

from Orange.data import Table
from Orange.preprocess import Preprocess

from .core.distances.similarity import MeasureName
from .core.errors import WEIGHTS_IGNORED_MESSAGE, IntervalDataWarning
from .core.progress import ProgressCallback, progress_scope
from .core.reducts.enumeration import Reducts
from .core.reducts.regions import DaiEntropies, Regions
from .core.reducts.result import Reduct, check_tolerance
from .core.reducts.search import find_reduct
from .core.reducts.settings import DEFAULT_SETTINGS, PreserveOption, ReductMode, ReductSettings
from .core.reducts.steps import SearchStep, build_steps
from .core.reducts.tuning import SweepResult
from .data.table.builders import select_table_attributes
from .data.table.schema import build_schema
from .reduct_analysis.cache import ReductAnalysis
from .reduct_analysis.step_tables import StepTableBuilder, StepTableKind
from .utils.api_context import api_context


class EntropyReduct(Preprocess):
    """Feature selection by entropy-based attribute reduction.

    The preprocessor is stateless: each call searches the table that it is given. Row weights are
    ignored, with an `IntervalDataWarning`. doc/method.md defines the criteria.

    Parameters
    ----------
    alpha : float or "auto", default=0.7
        Similarity threshold in [0, 1]: two values are similar if their degree of similarity is
        above it. "auto" selects `alpha` and `tolerance` from the data.
    measure : {"rank", "rbd", "pd", "iu"}, default="rank"
        Similarity of two intervals: the bound difference on ranks or on raw values, the possible
        degree, or the intersection over union.
    mode : {"ivds", "ivis", "covering"}, default="ivds"
        "ivds" preserves the discernibility of classes, and "ivis" that of rows. "covering" uses
        Li and Yin's coverings.
    preserve : {"prediction", "entropy", "decisions", "positive_region"}, default="prediction"
        The criterion of "ivds": a penalized leave-one-out loss, the conditional entropy (Dai's
        algorithm), each row's set of possible classes, or Pawlak's positive region.
    tolerance : float, default=0.0
        In [0, 1): the fraction of the difference between the entropy of the empty set and the
        target entropy that may remain.
    keep : collection of str, default=()
        Names of the attributes that are always selected.
    exclude : collection of str, default=()
        Names of the attributes that are never selected.
    costs : mapping of str to float, optional
        Cost of each attribute, by name; 1 if absent. A higher cost requires a higher gain.
    max_attributes : int, optional
        Maximum number of selected attributes.
    equal_priors : bool, default=False
        Whether "prediction" weights the classes equally, regardless of their frequencies.
    """

    # Defaults for instances that were pickled before these parameters existed.
    keep: Collection[str] = ()
    exclude: Collection[str] = ()
    costs: Mapping[str, float] | None = None
    max_attributes: int | None = None
    equal_priors = False

    def __init__(
        self,
        alpha: float | Literal["auto"] = DEFAULT_SETTINGS.alpha,
        measure: MeasureName = DEFAULT_SETTINGS.measure,
        mode: ReductMode = DEFAULT_SETTINGS.mode,
        preserve: PreserveOption = DEFAULT_SETTINGS.preserve,
        tolerance: float = 0.0,
        keep: Collection[str] = (),
        exclude: Collection[str] = (),
        costs: Mapping[str, float] | None = None,
        max_attributes: int | None = None,
        equal_priors: bool = False,
    ) -> None:
        self.alpha = alpha
        self.measure = measure
        self.mode = mode
        self.preserve = preserve
        self.tolerance = tolerance
        self.keep = keep
        self.exclude = exclude
        self.costs = costs
        self.max_attributes = max_attributes
        self.equal_priors = equal_priors

    def __call__(self, data: Table, progress: ProgressCallback | None = None) -> Table:
        """Select the attributes of a reduct.

        Parameters
        ----------
        data : Table
            Paired rows.
        progress : callable, optional
            Called with the completed fraction. It raises an exception to cancel.

        Returns
        -------
        Table
            `data` with the reduct's attributes as its features. If the reduct is empty, with all
            attributes that are not in `exclude`.
        """
        selected_names = self.search(data, progress).attributes
        all_names = {attribute.name for attribute in build_schema(data.domain).attributes}
        allowed_names = all_names - set(self.build_settings().exclude)
        return select_table_attributes(data, selected_names or allowed_names)

    def search(self, data: Table, progress: ProgressCallback | None = None) -> Reduct:
        """Search for a reduct.

        Parameters
        ----------
        data : Table
            Paired rows.
        progress : callable, optional
            Called with the completed fraction. It raises an exception to cancel.

        Returns
        -------
        Reduct
            The selected `attributes`, with the entropies and the trace of the search.
        """
        with _open_analysis(data, progress) as analysis:
            settings, tolerance = self.resolve_settings(analysis)
            return find_reduct(analysis.get_dataset(settings), settings, tolerance)

    def compute_steps(
        self, data: Table, progress: ProgressCallback | None = None
    ) -> list[SearchStep]:
        """Search for a reduct, and return the steps of its forward selection.

        Parameters
        ----------
        data : Table
            Paired rows.
        progress : callable, optional
            Called with the completed fraction. It raises an exception to cancel.

        Returns
        -------
        list of SearchStep
            One for each selected attribute, including those that were pruned later. Each has the
            `attribute`, the `candidate_entropies` and the rows' `neighborhoods`.
        """
        with _open_analysis(data, progress) as analysis:
            settings, tolerance = self.resolve_settings(analysis)
            dataset = analysis.get_dataset(settings)
            return build_steps(dataset, find_reduct(dataset, settings, tolerance))

    def build_step_table(
        self,
        data: Table,
        kind: StepTableKind = "candidates",
        attributes: Collection[str] | None = None,
        progress: ProgressCallback | None = None,
    ) -> Table:
        """Search for a reduct, and return one of the tables of the widget's Steps tab.

        Parameters
        ----------
        data : Table
            Paired rows; at most 300 for the last three kinds.
        kind : {"candidates", "neighborhoods", "similarity", "approximations", "discernibility"}
            Every step's candidates (the default); the members of each row's neighborhood; one
            attribute's similarity matrix; each class's lower and upper approximation, with the
            dependency degree; or the discernibility matrix.
        attributes : collection of str, optional
            The attributes on which "neighborhoods" and "approximations" compare the rows, by
            default the reduct. For "similarity", one name.
        progress : callable, optional
            Called with the completed fraction. It raises an exception to cancel.

        Returns
        -------
        Table
            Numbers are features, and names and sets are string metas.
        """
        with _open_analysis(data, progress) as analysis:
            settings, tolerance = self.resolve_settings(analysis)
            dataset = analysis.get_dataset(settings)
            with progress_scope(0.5):
                reduct = find_reduct(dataset, settings, tolerance)
            names = None if attributes is None else _sort_names(attributes)
            return StepTableBuilder(data, dataset, reduct).build_table(kind, names)

    def all_reducts(
        self, data: Table, limit: int = 1000, progress: ProgressCallback | None = None
    ) -> Reducts:
        """Enumerate the exact reducts; for ``preserve="prediction"``, those of "entropy".

        Parameters
        ----------
        data : Table
            Paired rows.
        limit : int, default=1000
            Maximum number of reducts. Those with the lowest cost are returned.
        progress : callable, optional
            Called with the completed fraction. It raises an exception to cancel.

        Returns
        -------
        Reducts
            A list of tuples of attribute names, by increasing total cost. Its attribute
            `complete` is True if it contains every reduct.
        """
        with _open_analysis(data, progress) as analysis:
            return analysis.enumerate_reducts(self.resolve_settings(analysis)[0], limit)

    def stability(self, data: Table, progress: ProgressCallback | None = None) -> dict[str, float]:
        """Estimate the stability of the selection by repeating it on subsamples.

        Parameters
        ----------
        data : Table
            Paired rows.
        progress : callable, optional
            Called with the completed fraction. It raises an exception to cancel.

        Returns
        -------
        dict of str to float
            By attribute name, the fraction of the subsamples in which it was selected.
        """
        with _open_analysis(data, progress) as analysis:
            return analysis.compute_selection_frequencies(*self.resolve_settings(analysis))

    def alpha_sweep(self, data: Table, progress: ProgressCallback | None = None) -> SweepResult:
        """Cross-validate the selection for a grid of `alpha` values that suits `measure`.

        Parameters
        ----------
        data : Table
            Paired rows.
        progress : callable, optional
            Called with the completed fraction. It raises an exception to cancel.

        Returns
        -------
        SweepResult
            Its `trials` have the reduct size and the score at each grid point.
        """
        with _open_analysis(data, progress) as analysis:
            return analysis.sweep_alphas(self.build_settings())

    def validate(self, data: Table, progress: ProgressCallback | None = None) -> SweepResult:
        """Cross-validate the selection with a PNN, repeating the search inside each fold.

        Parameters
        ----------
        data : Table
            Paired rows.
        progress : callable, optional
            Called with the completed fraction. It raises an exception to cancel.

        Returns
        -------
        SweepResult
            ``trials[0].quality`` is the score of the selection, `baseline` that of all
            attributes, and `guessing` that of the dummy baseline.
        """
        with _open_analysis(data, progress) as analysis:
            return analysis.cross_validate(*self.resolve_settings(analysis))

    def regions(self, data: Table, progress: ProgressCallback | None = None) -> Regions:
        """Compute the positive and boundary regions under the selected attributes.

        Parameters
        ----------
        data : Table
            Paired rows.
        progress : callable, optional
            Called with the completed fraction. It raises an exception to cancel.

        Returns
        -------
        Regions
            Each row's neighborhood size, and the classes that occur in its neighborhood.
        """
        with _open_analysis(data, progress) as analysis:
            return analysis.compute_regions(analysis.find_reduct(*self.resolve_settings(analysis)))

    def dai_entropies(self, data: Table, progress: ProgressCallback | None = None) -> DaiEntropies:
        """Compute Dai's information, conditional and joint entropies along the search.

        Parameters
        ----------
        data : Table
            Paired rows.
        progress : callable, optional
            Called with the completed fraction. It raises an exception to cancel.

        Returns
        -------
        DaiEntropies
            Each entropy for the empty set, and then after each step of the forward selection.
        """
        with _open_analysis(data, progress) as analysis:
            return analysis.compute_dai_entropies(
                analysis.find_reduct(*self.resolve_settings(analysis))
            )

    @property
    def is_automatic(self) -> bool:
        """Whether `alpha` is "auto"."""
        return isinstance(self.alpha, str) and self.alpha == "auto"

    def build_settings(self) -> ReductSettings:
        """Validate the parameters and return them; for "auto", with the default `alpha`."""
        check_tolerance(self.tolerance)
        settings = ReductSettings(
            measure=self.measure,
            mode=self.mode,
            preserve=self.preserve,
            keep=_sort_names(self.keep),
            exclude=_sort_names(self.exclude),
            costs=tuple(sorted((self.costs or {}).items())),
            max_attributes=self.max_attributes,
            equal_priors=bool(self.equal_priors),
        )
        return settings if self.is_automatic else replace(settings, alpha=self.alpha)  # type: ignore[arg-type]

    def resolve_settings(self, analysis: ReductAnalysis) -> tuple[ReductSettings, float]:
        """Return the settings and the tolerance, tuned on the data of `analysis` for "auto"."""
        settings = self.build_settings()
        return analysis.tune_settings(settings) if self.is_automatic else (settings, self.tolerance)

    def __eq__(self, other: object) -> bool:
        """Return whether `other` has the same type and parameters."""
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        """Return a hash of the main parameters."""
        return hash((type(self), self.alpha, self.measure, self.mode, self.preserve))


def _sort_names(names: Collection[str]) -> tuple[str, ...]:
    """Return the sorted distinct `names`. A string is one name."""
    if isinstance(names, str):
        return (names,)
    return tuple(sorted(set(names)))


@contextmanager
def _open_analysis(data: Table, progress: ProgressCallback | None) -> Iterator[ReductAnalysis]:
    """Yield a `ReductAnalysis` of `data` inside `api_context`; warn if it has row weights."""
    if data.has_weights():
        warnings.warn(WEIGHTS_IGNORED_MESSAGE, IntervalDataWarning, stacklevel=4)
    with api_context(progress):
        yield ReductAnalysis(data)

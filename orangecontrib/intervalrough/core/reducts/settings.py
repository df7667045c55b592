"""The validated settings of a reduct search, with the defaults of both scripts and widgets."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Literal, get_args

import numpy as np

from ..dataset import IntervalDataset
from ..distances.similarity import SIMILARITY_MEASURES, MeasureName
from ..errors import IntervalDataError
from ..messages import format_names
from ..parameter_checks import check_choice, check_positive_integer, is_number
from .criteria import (
    CRITERIA_BY_PRESERVE,
    GranularEntropyCriterion,
    PositiveRegionCriterion,
    ReductCriterion,
)

_MAX_COST = 1e12
# Gains are divided by costs. With this floor, attributes of cost 0 are still ranked by gain.
MIN_COST_DIVISOR = 1e-6

ReductMode = Literal["ivds", "ivis", "covering"]
PreserveOption = Literal["prediction", "entropy", "decisions", "positive_region"]


def is_predictive_mode(mode: ReductMode, preserve: PreserveOption) -> bool:
    """Return whether these options select the predictive search, and not an exact reduct."""
    return mode == "ivds" and preserve == "prediction"


@dataclass(frozen=True)
class ReductSettings:
    """The hashable settings of a search. Invalid values raise `IntervalDataError`.

    Attributes
    ----------
    alpha : float, default=0.7
        The similarity threshold, in [0, 1].
    measure : {"rank", "rbd", "pd", "iu"}, default="rank"
        The similarity measure.
    mode : {"ivds", "ivis", "covering"}, default="ivds"
        Whether to discern classes, to discern rows, or to use Li and Yin's coverings.
    preserve : {"prediction", "entropy", "decisions"}, default="prediction"
        The criterion of the mode "ivds".
    keep, exclude : tuple of str, default=()
        The names of the attributes that are always selected, and never selected.
    costs : tuple of (str, float), default=()
        The cost of each named attribute, in [0, 1e12]. The others cost 1.
    max_attributes : int, optional
        The maximum size of the result.
    equal_priors : bool, default=False
        Whether the predictive search gives all classes the same total weight.
    use_alpha_averaging : bool, default=False
        Whether the predictive search averages its loss over `alpha` and ``alpha ± 0.1``.
    """

    alpha: float = 0.7
    measure: MeasureName = "rank"
    mode: ReductMode = "ivds"
    preserve: PreserveOption = "prediction"
    _: KW_ONLY
    keep: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    costs: tuple[tuple[str, float], ...] = ()
    max_attributes: int | None = None
    equal_priors: bool = False
    use_alpha_averaging: bool = False

    def __post_init__(self) -> None:
        if not (is_number(self.alpha) and 0 <= self.alpha <= 1):
            raise IntervalDataError(
                f"alpha must be a number in [0, 1] or 'auto'; got {self.alpha!r}."
            )
        check_choice("measure", self.measure, SIMILARITY_MEASURES)
        check_choice("mode", self.mode, get_args(ReductMode))
        check_choice("preserve", self.preserve, CRITERIA_BY_PRESERVE)
        if conflicting_names := sorted(set(self.keep) & set(self.exclude)):
            raise IntervalDataError(
                f"keep and exclude must not overlap; got {format_names(conflicting_names)} in both."
            )
        for name, cost in self.costs:
            if not (is_number(cost) and 0 <= cost <= _MAX_COST):
                raise IntervalDataError(
                    f"costs must be numbers in [0, {_MAX_COST:g}]; got {cost!r} for '{name}'."
                )
        if self.max_attributes is not None:
            check_positive_integer("max_attributes", self.max_attributes)
            if self.max_attributes < len(self.keep):
                raise IntervalDataError(
                    f"max_attributes must be at least {len(self.keep)}, the number of attributes "
                    f"that are always kept; got {self.max_attributes}."
                )

    def drop_excluded_attributes(self, dataset: IntervalDataset) -> IntervalDataset:
        """Return `dataset` without `exclude`, after checking that all named attributes exist."""
        requested_names = {*self.keep, *self.exclude, *dict(self.costs)}
        if unknown_names := sorted(requested_names - set(dataset.names)):
            raise IntervalDataError(
                "keep, exclude and costs must name attributes of the data, which has no attribute "
                f"{format_names(unknown_names)}. It has {format_names(dataset.names, 8)}."
            )
        if not self.exclude:
            return dataset
        return dataset.select_attributes(
            [index for index, name in enumerate(dataset.names) if name not in self.exclude]
        )

    def find_forced_attributes(self, names: Sequence[str]) -> list[int]:
        """Return the indices of the `names` that are in `keep`."""
        return [index for index, name in enumerate(names) if name in self.keep]

    def get_costs(self, names: Sequence[str]) -> np.ndarray:
        """Return a new (attribute_count,) array with the cost of each of `names`."""
        costs = dict(self.costs)
        return np.array([costs.get(name, 1) for name in names], dtype=float)

    @property
    def is_predictive(self) -> bool:
        return is_predictive_mode(self.mode, self.preserve)

    @property
    def exact_settings(self) -> "ReductSettings":
        """These settings with an exact criterion: "entropy" replaces "prediction"."""
        preserve = "entropy" if self.preserve == "prediction" else self.preserve
        return replace(self, preserve=preserve, equal_priors=False, use_alpha_averaging=False)

    def uses_class(self, dataset: IntervalDataset) -> bool:
        """Return whether a search of `dataset` depends on its target."""
        return self.mode == "ivds" or (self.mode == "covering" and dataset.target is not None)

    def get_criterion_type(self, dataset: IntervalDataset) -> type[ReductCriterion]:
        """Return the criterion for a search of `dataset`."""
        if not self.uses_class(dataset):
            return GranularEntropyCriterion
        if self.mode == "covering":
            return PositiveRegionCriterion
        return CRITERIA_BY_PRESERVE[self.preserve]


DEFAULT_SETTINGS = ReductSettings()

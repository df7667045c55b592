"""The arrays that Interval Plot needs, which are computed off the GUI thread."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from Orange.data import Table, Variable

from ...core.dataset import Attribute, AttributeKind, IntervalDataset
from ...core.preprocessing.sampling import sample_systematically
from ...core.preprocessing.scalers import compute_origin_and_range
from ...core.reducts.settings import DEFAULT_SETTINGS
from ...core.reducts.subset_evaluation import EmptyDatasetError, SubsetEvaluator
from ...data.table.arrays import build_numeric_dataset, check_numeric_dataset
from ...data.table.censoring import get_strict_bound_mask, replace_censored_bounds
from ...data.table.formatting import format_interval
from ...data.table.schema import build_schema
from ...data.table.tags import get_tag
from ...explanation.tables import PREDICTED_SUFFIX

ROW_ORDER = "(Row order)"
# The sample size for ranking the attributes, which selects the default axes.
_RANKING_SAMPLE_SIZE = 1000
# In seconds. A date axis fails beyond the year 9999, which is soon after this.
_MAX_TIMESTAMP = 2e11
# The smallest power of 1000 that is a normal float.
_MIN_EXPONENT = -306
# Qt's transforms fail on coordinates much larger than this, or smaller than its inverse.
_MAX_UNSCALED_MAGNITUDE = 1e6


@dataclass(frozen=True, eq=False)
class PlotData:
    """The numeric attributes of a table, with their ranking, normalization and time axes."""

    table: Table
    dataset: IntervalDataset
    """The intervals and numbers."""
    ranked_names: list[str]
    variables: dict[str, Variable]
    """The variable of each attribute's lower bound."""
    normalized_bounds: tuple[np.ndarray, np.ndarray]
    """The bounds, with each attribute's range mapped to 0..1."""
    time_axes: dict[str, tuple[np.ndarray, bool]]
    """For each possible time axis, its values and whether they are dates. Dates come first."""

    interval_data: "PlotData | None" = None
    """In the result of `centers`, the original data."""

    @cached_property
    def centers(self) -> "PlotData":
        """A copy with each interval replaced by its center."""
        centers, normalized_centers = (
            self.dataset.lo / 2 + self.dataset.hi / 2,
            np.mean(self.normalized_bounds, axis=0),
        )
        dataset = replace(self.dataset, lo=centers, hi=centers)
        return replace(
            self,
            dataset=dataset,
            normalized_bounds=(normalized_centers, normalized_centers),
            interval_data=self,
        )

    def get_bounds(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """Return the (row_count,) lower and upper bounds of the attribute `name`."""
        index = self.dataset.names.index(name)
        return self.dataset.lo[index], self.dataset.hi[index]

    def format_cell(self, name: str, row: int) -> str:
        """Return the text of a cell, with its censored bounds shown as open."""
        rows = slice(row, row + 1)
        table = self.table[rows]
        lo, hi = replace_censored_bounds(
            table, name, *(bound[rows] for bound in self.get_bounds(name))
        )
        is_strict = get_strict_bound_mask(table, name)[0]
        return format_interval(self.variables[name], lo[0], hi[0], is_strict=is_strict)

    def compute_scale_exponent(self, name: str) -> int:
        """Return the power of ten by which the attribute's values are divided for drawing."""
        magnitude = np.fmax.reduce(
            np.abs((self.interval_data or self).get_bounds(name)), axis=None, initial=0
        )
        is_unscaled = (
            magnitude == 0 or 1 / _MAX_UNSCALED_MAGNITUDE < magnitude < _MAX_UNSCALED_MAGNITUDE
        )
        if is_unscaled or self.variables[name].is_time:
            return 0
        return max(3 * int(np.log10(magnitude) // 3), _MIN_EXPONENT)


def _rank_attributes(dataset: IntervalDataset) -> list[str]:
    """Sort the names by univariate loss for a class target, and otherwise keep their order."""
    if dataset.classes is None:
        return list(dataset.names)
    sample = dataset.select_rows(sample_systematically(len(dataset), _RANKING_SAMPLE_SIZE))
    try:
        evaluator = SubsetEvaluator(sample, DEFAULT_SETTINGS)
    except EmptyDatasetError:
        return list(dataset.names)
    scores = evaluator.score_subsets(evaluator.build_row_pairs(), evaluator.all_attributes).entropy
    return [dataset.names[index] for index in scores.round(10).argsort(kind="stable")]


def _find_time_axes(
    table: Table, dataset: IntervalDataset, variables: dict[str, Variable]
) -> dict[str, tuple[np.ndarray, bool]]:
    axes = {
        attribute.name: (lo / 2 + hi / 2, bool(variables[attribute.name].is_time))
        for attribute, lo, hi in zip(dataset.attributes, dataset.lo, dataset.hi, strict=True)
        if attribute.kind is AttributeKind.NUMBER or variables[attribute.name].is_time
    }
    for variable in table.domain.metas:
        if variable.is_continuous and not get_tag(variable)[0]:
            axes[variable.name] = table.get_column(variable), bool(variable.is_time)
    axes = {ROW_ORDER: (np.arange(1.0, len(table) + 1), False)} | axes
    valid_axes = {
        name: axis for name, axis in axes.items() if not (np.abs(axis[0]) > _MAX_TIMESTAMP).any()
    }
    return dict(sorted(valid_axes.items(), key=lambda item: not item[1][1]))


def _append_numeric_target(
    table: Table, dataset: IntervalDataset, variables: dict[str, Variable]
) -> tuple[IntervalDataset, dict[str, Variable]]:
    """Add a numeric target as an attribute. An interval target's bounds are metas already."""
    target = table.domain.class_var
    if (
        dataset.target is None
        or dataset.target.kind is not AttributeKind.NUMBER
        or target.name in variables
    ):
        return dataset, variables
    lo, hi = (np.vstack([bound, table.get_column(target)]) for bound in (dataset.lo, dataset.hi))
    attributes = (*dataset.attributes, Attribute(target.name, AttributeKind.NUMBER))
    return replace(dataset, attributes=attributes, lo=lo, hi=hi), variables | {target.name: target}


def build_plot_data(table: Table) -> PlotData:
    """Return the `PlotData` of `table`."""
    dataset, variables = build_numeric_dataset(table)
    check_numeric_dataset(dataset)
    dataset, variables = _append_numeric_target(table, dataset, variables)
    feature_names = {attribute.name for attribute in build_schema(table.domain).attributes}
    ranked_names = _rank_attributes(dataset)
    ranked_names.sort(key=lambda name: name not in feature_names)
    # Intervals rank before numbers, whose boxes are points.
    number_names = {
        attribute.name for attribute in dataset.attributes if attribute.kind is AttributeKind.NUMBER
    }
    ranked_names.sort(key=lambda name: name in number_names)
    predicted_names = [name for name in variables if f"{name} {PREDICTED_SUFFIX}" in variables]
    if predicted_names:
        ranked_names[:0] = [predicted_names[0], f"{predicted_names[0]} {PREDICTED_SUFFIX}"]
    minimum = np.nan_to_num(np.fmin.reduce(dataset.lo, axis=1, keepdims=True))
    value_range = compute_origin_and_range(dataset.lo, dataset.hi)[1]
    # A constant attribute is drawn at 0.5.
    offset, scale = np.where(value_range == 0, 0.5, 0), np.where(value_range == 0, 1, value_range)
    lo, hi = ((bound - minimum) / scale + offset for bound in (dataset.lo, dataset.hi))
    return PlotData(
        table,
        dataset,
        ranked_names,
        variables,
        (lo, hi),
        _find_time_axes(table, dataset, variables),
    )

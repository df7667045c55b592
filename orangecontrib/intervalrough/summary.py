"""Descriptive statistics, correlations, filters and text export for the intervals of a table."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from Orange.data import Table, Variable

from .core.dataset import AttributeKind, IntervalDataset
from .core.errors import WEIGHTS_IGNORED_MESSAGE, IntervalDataError, IntervalDataWarning
from .core.limits import MAX_CORRELATION_ATTRIBUTES
from .core.messages import format_count, format_names
from .core.parallel import split_into_slices
from .core.progress import iter_with_progress
from .core.stats.descriptive import (
    DescriptiveStatistics,
    compute_correlations,
    compute_descriptive_statistics,
)
from .core.stats.hypothesis_tests import find_significant_correlations
from .data.parsing.column_name_patterns import make_unique_names
from .data.parsing.dates import SECONDS_PER_DAY
from .data.parsing.units import format_unit
from .data.table.arrays import build_numeric_dataset, check_numeric_dataset
from .data.table.builders import (
    build_labeled_table,
    build_statistic_column,
    build_string_column,
    build_table,
    build_table_like,
)
from .data.table.censoring import get_strict_bound_mask, open_ends, replace_censored_bounds
from .data.table.formatting import get_inequality_sign, is_time_of_day
from .data.table.tags import CENSORING, LOWER, SCALAR_TARGET_ROLES, UPPER, get_tag, get_unit
from .data.table.targets import list_categorical_names
from .matching.columns import ColumnRegistry
from .matching.criteria import ParsedCriterion, parse_criteria
from .matching.evaluators import evaluate_criterion
from .utils.api_context import api_context

ALL_ROWS_LABEL = "(all)"
_STATISTIC_TITLES = (
    "Mean lower",
    "Mean upper",
    "Mean",
    "Deviation",
    "Min",
    "Max",
    "Typical width",
    "Missing",
)
_BATCH_ROW_COUNT = 5000


@dataclass(frozen=True, eq=False, kw_only=True)
class CensoredStatistics(DescriptiveStatistics):
    """Descriptive statistics that use the imputed values of censored bounds.

    Attributes
    ----------
    is_left_censored, is_right_censored : ndarray of bool of shape (attribute_count,)
        Whether any row has a censored lower bound, or upper bound. The true minimum, or maximum,
        is then unknown and must not be displayed as a number.
    """

    is_left_censored: np.ndarray
    is_right_censored: np.ndarray


class TableSummary:
    """Statistics of the intervals of a table, including those among its metas.

    Parameters
    ----------
    data : Table
        An interval table.
    with_numbers : bool, default=True
        Whether to include numeric features. They are always included if there is no interval.
    """

    def __init__(self, data: Table, with_numbers: bool = True) -> None:
        self.data = data
        dataset, self.variables = build_numeric_dataset(data)
        interval_indices = dataset.find_attributes(AttributeKind.INTERVAL).tolist()
        if not with_numbers and interval_indices:
            dataset = dataset.select_attributes(interval_indices)
        check_numeric_dataset(dataset)
        self.dataset, self.names = dataset, dataset.names

    def get_bounds(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """Return the (row_count,) bounds of `name`, with imputed values for censored ones."""
        index = self.names.index(name)
        return self.dataset.lo[index], self.dataset.hi[index]

    def get_raw_bounds(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """Return the (row_count,) bounds of `name`, with infinity for censored ones."""
        return replace_censored_bounds(self.data, name, *self.get_bounds(name))

    def _unwrap_times_of_day(self) -> IntervalDataset:
        """Return the dataset with times of day unwrapped, in attributes that cross midnight.

        Times of day are circular: the mean of 23:00 and 01:00 must be midnight, and not noon.
        """
        dataset = self.dataset
        overnight_indices = [
            index
            for index, name in enumerate(self.names)
            if is_time_of_day(self.variables[name]) and (dataset.hi[index] > SECONDS_PER_DAY).any()
        ]
        if not overnight_indices:
            return dataset
        lo, hi = dataset.lo.copy(), dataset.hi.copy()
        for index in overnight_indices:
            # The origin is the start time that follows the largest gap between start times.
            starts = np.unique(lo[index][~np.isnan(lo[index])])
            origin = starts[np.diff(starts, prepend=starts[-1] - SECONDS_PER_DAY).argmax()]
            shifts = np.where(lo[index] < origin, SECONDS_PER_DAY, 0)
            lo[index] += shifts
            hi[index] += shifts
        return replace(dataset, lo=lo, hi=hi)

    @cached_property
    def _is_censored(self) -> np.ndarray:
        """The (2, attribute_count, row_count) mask of the censored lower and upper bounds."""
        is_censored = np.stack([open_ends(self.data, name) for name in self.names], axis=1)
        return is_censored & ~np.isnan(self.dataset.lo)

    @property
    def imputation_message(self) -> str:
        """A warning that statistics depend on imputed bounds; empty if none does."""
        is_censored_cell = self._is_censored.any(axis=0)
        censored_names = [
            name for name, mask in zip(self.names, is_censored_cell, strict=True) if mask.any()
        ]
        if not censored_names:
            return ""
        count_text = format_count(int(is_censored_cell.sum()), "open cell")
        return (
            f"The means, deviations, widths and correlations of {format_names(censored_names)} "
            f"rest on estimates for {count_text}. To use limits of your own, set them in Interval "
            "Table."
        )

    def _compute_statistics(
        self, dataset: IntervalDataset, row_indices: np.ndarray | None
    ) -> CensoredStatistics:
        """Return the statistics of `row_indices`, or of all rows, without a copy, if it is None."""
        is_censored = self._is_censored
        if row_indices is not None:
            is_censored = is_censored.take(row_indices, axis=2)
            dataset = dataset.select_rows(row_indices)
        is_left_censored, is_right_censored = is_censored.any(axis=2)
        return CensoredStatistics(
            **vars(compute_descriptive_statistics(dataset)),
            is_left_censored=is_left_censored,
            is_right_censored=is_right_censored,
        )

    def compute_group_statistics(
        self, group_variable: Variable | None
    ) -> dict[str, CensoredStatistics]:
        """Return the statistics of all rows, and then of each non-empty group, by group label."""
        dataset = self._unwrap_times_of_day()
        indices_by_label: dict[str, np.ndarray | None] = {ALL_ROWS_LABEL: None}
        if group_variable is not None:
            # The code of a missing value, -1, selects the last label.
            labels = make_unique_names([*group_variable.values, "(missing)"], [ALL_ROWS_LABEL])
            column = self.data.get_column(group_variable).astype(float)
            codes = np.nan_to_num(column, nan=-1).astype(int)
            for code in np.unique(codes):
                indices_by_label[labels[code]] = np.flatnonzero(codes == code)
        return {
            label: self._compute_statistics(dataset, row_indices)
            for label, row_indices in iter_with_progress(indices_by_label.items())
        }

    def get_group_variable(self, name: str) -> Variable:
        """Return the categorical variable `name`, or raise `IntervalDataError` if there is none."""
        if name not in (valid_names := list_categorical_names(self.data.domain)):
            raise IntervalDataError(
                f"The data has no category '{name}'. It has "
                f"{format_names(valid_names, 8) or 'none'}."
            )
        return self.data.domain[name]

    @property
    def class_var(self) -> Variable | None:
        """The target, if it is categorical."""
        return self.data.domain.class_var if self.data.domain.has_discrete_class else None

    def get_group_title(self, group_variable: Variable | None) -> str:
        """Return the name of the statistics table's column of group labels."""
        if group_variable is None or group_variable is self.class_var:
            return "Class"
        return make_unique_names([group_variable.name], ["Attribute", *_STATISTIC_TITLES])[0]

    def build_statistics_table(
        self, group_statistics: dict[str, CensoredStatistics], group_variable: Variable | None
    ) -> Table:
        """Return the result of `compute_group_statistics` as rows by attribute, then by group."""
        attribute_names = np.repeat(np.array(self.names, object), len(group_statistics))
        metas = [build_string_column("Attribute", attribute_names)]
        if len(group_statistics) > 1:
            group_labels = [*group_statistics] * len(self.names)
            metas.append(build_string_column(self.get_group_title(group_variable), group_labels))
        statistics = concatenate_statistics(group_statistics)
        columns = (
            statistics.mean_lower,
            statistics.mean_upper,
            statistics.mean,
            statistics.standard_deviation,
            np.where(statistics.is_left_censored, np.nan, statistics.minimum),
            np.where(statistics.is_right_censored, np.nan, statistics.maximum),
            statistics.median_width,
            statistics.missing_count,
        )
        features = [
            build_statistic_column(title, values)
            for title, values in zip(_STATISTIC_TITLES, columns, strict=True)
        ]
        table = build_table(features, (), metas, row_count=len(attribute_names))
        table.name = "Statistics"
        return table

    @cached_property
    def correlations(self) -> np.ndarray:
        """The (attribute_count, attribute_count) Pearson correlations of the centers."""
        if len(self.names) > MAX_CORRELATION_ATTRIBUTES:
            raise IntervalDataError(
                f"Correlations take at most {MAX_CORRELATION_ATTRIBUTES:,} attributes, and the "
                f"data has {len(self.names):,}.",
                "fewer columns",
            )
        return compute_correlations(self.dataset)

    @cached_property
    def is_significant(self) -> np.ndarray:
        """The mask of the `correlations` that pass a Bonferroni-corrected t-test."""
        return find_significant_correlations(self.dataset, self.correlations)

    def build_correlations_table(self) -> Table:
        """Return `correlations` as a table, with the attribute names in a meta."""
        label_title = make_unique_names(["Attribute"], self.names)[0]
        label_column = build_string_column(label_title, self.names)
        features = map(build_statistic_column, self.names, self.correlations)
        return build_labeled_table("Correlations", label_column, *features)

    @cached_property
    def text_table(self) -> Table:
        """The data with each interval as one text meta, in full precision."""
        domain = self.data.domain
        interval_indices = self.dataset.find_attributes(AttributeKind.INTERVAL)
        interval_names = [self.names[index] for index in interval_indices]
        replaced_tags = {
            (role, name)
            for name in interval_names
            for role in (LOWER, UPPER, CENSORING, *SCALAR_TARGET_ROLES)
        }
        features, targets, metas = (
            [
                (variable, self.data.get_column(variable))
                for variable in variables
                if get_tag(variable) not in replaced_tags
            ]
            for variables in (domain.attributes, domain.class_vars, domain.metas)
        )
        existing_names = [variable.name for variable, _ in features + targets + metas]
        titles = make_unique_names(interval_names, existing_names)
        for name, title in iter_with_progress(list(zip(interval_names, titles, strict=True))):
            metas.append(build_string_column(title, self._iter_cell_texts(name)))
        return build_table_like(self.data, features, targets, metas)

    def _iter_cell_texts(self, name: str) -> Iterator[str]:
        lo, hi = self.get_raw_bounds(name)
        variable, is_strict = self.variables[name], get_strict_bound_mask(self.data, name)
        for batch in iter_with_progress(split_into_slices(len(lo), _BATCH_ROW_COUNT)):
            yield from _serialize_intervals(variable, lo[batch], hi[batch], is_strict[batch])


def concatenate_statistics(group_statistics: dict[str, CensoredStatistics]) -> CensoredStatistics:
    """Concatenate the statistics of all groups, ordered by attribute and then by group."""
    groups = [vars(statistics) for statistics in group_statistics.values()]
    return CensoredStatistics(
        **{field: np.ravel([group[field] for group in groups], "F") for field in groups[0]}
    )


def _serialize_number(value: float) -> str:
    text = repr(value).removesuffix(".0")
    # With exactly three decimals, as in 1.125, the point could be parsed as a thousands separator.
    has_three_decimals = text[-4:-3] == "."
    return f"{text}0" if has_three_decimals else text


def _serialize_intervals(
    variable: Variable, lo: np.ndarray, hi: np.ndarray, is_strict: np.ndarray
) -> list[str]:
    """Return texts that parse back to the (row_count,) raw bounds; "" for a missing interval."""
    serialize_bound = variable.str_val if variable.is_time else _serialize_number
    unit = get_unit(variable)

    def serialize_cell(lower: float, upper: float, is_strict_cell: bool) -> str:
        if np.isnan(lower):
            return ""
        if np.isinf(lower) != np.isinf(upper):
            is_left_censored = lower == -np.inf
            sign = get_inequality_sign(is_left_censored, is_strict_cell)
            text = f"{sign} {serialize_bound(upper if is_left_censored else lower)}"
        else:
            text = f"[{serialize_bound(lower)}, {serialize_bound(upper)}]"
        return f"{text} {format_unit(unit)}" if unit else text

    return list(map(serialize_cell, lo.tolist(), hi.tolist(), is_strict.tolist()))


def _build_summary_with_warnings(data: Table, with_numbers: bool) -> TableSummary:
    """Return the summary, and warn the caller of the public function of its limitations."""
    if data.has_weights():
        warnings.warn(WEIGHTS_IGNORED_MESSAGE, IntervalDataWarning, stacklevel=3)
    summary = TableSummary(data, with_numbers)
    if message := summary.imputation_message:
        warnings.warn(message, IntervalDataWarning, stacklevel=3)
    return summary


def describe_intervals(
    data: Table, by_class: bool = False, with_numbers: bool = False, by: str | None = None
) -> Table:
    """Return descriptive statistics of each interval, optionally by group.

    Values are assumed to be uniformly distributed within each interval, so the variance is that of
    the centers plus the mean of radius² / 3 (Bertrand and Goupil). Missing values are ignored.

    Parameters
    ----------
    data : Table
        An interval table. Intervals among the metas, such as an interval target, are included.
    by_class : bool, default=False
        Whether to follow each interval's row with a row for each class. It has no effect unless
        the target is categorical.
    with_numbers : bool, default=False
        Whether to include numeric features. They are always included if there is no interval.
    by : str or None, default=None
        Name of a categorical feature, target or meta to group by. It overrides `by_class`.

    Returns
    -------
    Table
        A row for each interval, followed by one for each non-empty group. The metas are Attribute
        and, with groups, the group label, which is "(all)" for all rows. The features are Mean
        lower, Mean upper, Mean, Deviation, Min, Max, Typical width (the median) and Missing (a
        count). Min or Max is NaN if any bound on that side is censored.

    Raises
    ------
    IntervalDataError
        If `data` has no numeric values, or if `by` is not a categorical column.

    Warns
    -----
    IntervalDataWarning
        If `data` has row weights, which are ignored, or censored bounds, which are imputed.
    """
    with api_context():
        summary = _build_summary_with_warnings(data, with_numbers)
        if by:
            group_variable = summary.get_group_variable(by)
        else:
            group_variable = summary.class_var if by_class else None
        group_statistics = summary.compute_group_statistics(group_variable)
        return summary.build_statistics_table(group_statistics, group_variable)


def correlate_intervals(data: Table, with_numbers: bool = False) -> Table:
    """Return the Pearson correlations between the centers of the intervals.

    Each pair of attributes uses the rows in which both are observed (pairwise deletion).

    Parameters
    ----------
    data : Table
        An interval table. Intervals among the metas, such as an interval target, are included.
    with_numbers : bool, default=False
        Whether to include numeric features. They are always included if there is no interval.

    Returns
    -------
    Table
        `X` has shape (attribute_count, attribute_count), and the meta Attribute names the rows. A
        correlation is NaN if either attribute is constant in the rows that they share.

    Raises
    ------
    IntervalDataError
        If `data` has no numeric values, or more than 2,000 attributes to correlate.

    Warns
    -----
    IntervalDataWarning
        If `data` has row weights, which are ignored, or censored bounds, which are imputed.
    """
    with api_context():
        return _build_summary_with_warnings(data, with_numbers).build_correlations_table()


def compute_filter_mask(
    registry: ColumnRegistry, criteria: Sequence[ParsedCriterion]
) -> np.ndarray:
    """Return the (row_count,) mask of rows that satisfy all `criteria`; a missing value fails."""
    is_selected = np.ones(len(registry.data), dtype=bool)
    for criterion in iter_with_progress(criteria):
        is_selected &= evaluate_criterion(criterion).result.is_satisfied
    return is_selected


def filter_intervals(
    data: Table, attribute: str, relation: str, lo: Any, hi: float | None = None
) -> Table:
    """Return the rows that satisfy a constraint on one column.

    Parameters
    ----------
    data : Table
        An interval table.
    attribute : str
        Name of an interval, numeric, categorical or set column. It may be a feature, the target
        or a meta.
    relation : str
        A relation of `Criterion` that takes a value, such as "covers" or "is one of".
    lo : str, float, pair of float or collection of str
        The value, as in `Criterion`. With `hi`, it is the number at the other end of a range.
    hi : float or None, default=None
        If given, the value is the range between `lo` and `hi`.

    Returns
    -------
    Table
        The matching rows in input order. A row whose `attribute` is missing never matches.

    Raises
    ------
    IntervalDataError
        If `data` has no rows, or if `attribute`, `relation` or the value is invalid.
    """
    with api_context():
        registry = ColumnRegistry(data)
        value = lo if hi is None else (lo, hi)
        [criterion] = parse_criteria(registry, [(attribute, relation, value)])
        if criterion.operand is None:
            raise IntervalDataError(
                "A filter requires a relation that takes a value, and that value; got "
                f"relation={relation!r} and lo={lo!r}."
            )
        return data[compute_filter_mask(registry, [criterion])]


def intervals_as_text(data: Table) -> Table:
    """Return the data with each interval as one column of text, such as ``[1.5, 2]``.

    Numbers keep all their digits and the cells' unit, so `pair_intervals` restores the bounds.

    Parameters
    ----------
    data : Table
        An interval table.

    Returns
    -------
    Table
        The same rows, with a text meta in place of the columns of each interval, including an
        interval target. A censored cell has a form such as ``≤ 830``, and a missing one is empty.

    Raises
    ------
    IntervalDataError
        If `data` has no numeric values.
    """
    with api_context():
        return TableSummary(data).text_table

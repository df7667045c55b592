"""Selection of the method that aggregates the target, and computation of each group's target."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from Orange.data import DiscreteVariable

from ...core.errors import IntervalDataError
from ...core.messages import format_names
from ..pairing.plain_columns import is_number_or_date
from ..pairing.targets import is_class_target
from ..parsing.column_name_patterns import split_words
from ..parsing.columns import SourceColumn
from ..parsing.gross_outliers import apply_outlier_policy
from ..parsing.vocabulary import COUNT_WORDS
from ..table.variables import ColumnData, build_numeric_column
from .groups import GroupIndex, encode_categories
from .messages import format_event_description, format_target_description
from .options import AggregationOptions, TargetMethod
from .reducers import compute_group_modes, find_last_group_values, is_constant_within_groups
from .source_table import AggregationSource

_TargetMethods = tuple[TargetMethod, ...]
_INTERVAL_METHODS: _TargetMethods = ("range",)
_CLASS_METHODS: _TargetMethods = ("ever", "last", "commonest")
_NUMERIC_METHODS: _TargetMethods = ("range", "mean", "sum", "last")
_ALL_METHODS = tuple(dict.fromkeys(_CLASS_METHODS + _NUMERIC_METHODS))

# An event is rare if at most this fraction of the labeled rows has it.
_MAX_RARE_EVENT_FRACTION = 0.25


@dataclass(frozen=True, eq=False)
class AggregatedTarget:
    """The target of the groups, and the method that gave it."""

    method: TargetMethod
    supported_methods: _TargetMethods
    description: str
    """The phrase that follows "The target is"."""
    column_data: ColumnData | None = None
    """None for "range", which is reduced together with the features."""
    classes: tuple[str, ...] = ()
    """The classes of the input rows."""

    @property
    def message(self) -> str:
        """The message that states what the target is."""
        return f"The target is {self.description}."


def get_supported_target_methods(source: AggregationSource, name: str) -> _TargetMethods:
    """Return the methods that can aggregate the column or interval `name`."""
    if any(pair.name == name for pair in source.pairs):
        return _INTERVAL_METHODS
    column = source.columns[name]
    if not is_class_target(source.raw_table, column, "auto"):
        return _NUMERIC_METHODS
    # A few small integers may be classes, or counts or ratings.
    return _ALL_METHODS if is_number_or_date(source.raw_table, column) else _CLASS_METHODS


def build_range_target(name: str, target_by: TargetMethod) -> AggregatedTarget:
    """Return the target for an input target that is an interval, which supports only "range"."""
    _validate_method(name, target_by, _INTERVAL_METHODS)
    return AggregatedTarget("range", _INTERVAL_METHODS, format_target_description(name, "range"))


def _validate_method(name: str, target_by: TargetMethod, supported_methods: _TargetMethods) -> None:
    if target_by not in ("auto", *supported_methods):
        raise IntervalDataError(
            f"target_by must be one of {format_names(('auto', *supported_methods), 8)} for the "
            f"target '{name}'; got {target_by!r}."
        )


@dataclass(frozen=True, eq=False)
class TargetAggregator:
    """An aggregator for a target that is a single column."""

    source: AggregationSource
    options: AggregationOptions
    groups: GroupIndex
    column: SourceColumn
    time_name: str
    """The column that orders a group's rows, or "" for the order of the table."""

    def aggregate_target(self) -> AggregatedTarget:
        """Aggregate the column by `options.target_by`, or select the method for "auto"."""
        name = self.column.name
        supported_methods = get_supported_target_methods(self.source, name)
        _validate_method(name, self.options.target_by, supported_methods)
        if supported_methods == _NUMERIC_METHODS:
            return self._aggregate_numbers(supported_methods, "range")
        if supported_methods == _ALL_METHODS:
            values = self.source.raw_table.parse_numbers(self.column).lo
            if self._is_count_or_rating(values):
                default_method = _select_count_method(name, values, self.groups)
                return self._aggregate_numbers(supported_methods, default_method)
        return self._aggregate_classes(supported_methods)

    def _is_count_or_rating(self, values: np.ndarray) -> bool:
        """Return whether a few small integers are quantities, and not class codes."""
        name, target_by = self.column.name, self.options.target_by
        if target_by not in ("auto", "last"):
            return target_by in _NUMERIC_METHODS
        if len(pd.unique(values[~np.isnan(values)])) <= 2:
            return False
        is_numeric_class_var = (
            name in self.source.raw_table.target_names and not self.column.is_text
        )
        return (
            is_numeric_class_var
            or _is_count_name(name)
            or not is_constant_within_groups(self.groups, values)
        )

    def _aggregate_numbers(
        self, supported_methods: _TargetMethods, default_method: TargetMethod
    ) -> AggregatedTarget:
        name, method = self.column.name, self.options.target_by
        if method == "auto":
            method = default_method
        description = format_target_description(name, method, self.time_name)
        if method == "range":
            return AggregatedTarget(method, supported_methods, description)
        cells = self.source.raw_table.parse_numbers(self.column)
        if cells.confirmation_reason:
            raise IntervalDataError(f"In '{name}': {cells.confirmation_reason}")
        cells = apply_outlier_policy(cells, self.options.outliers)
        centers = cells.lo / 2 + cells.hi / 2
        if method == "last":
            time_order = self.source.argsort_by_time(self.time_name)
            values = find_last_group_values(self.groups, centers, time_order)
        else:
            grouped = pd.Series(centers).groupby(self.groups.group_ids)
            values = (grouped.mean() if method == "mean" else grouped.sum(min_count=1)).to_numpy()
        column_data = build_numeric_column(name, values, cells.notation)
        return AggregatedTarget(method, supported_methods, description, column_data)

    def _aggregate_classes(self, supported_methods: _TargetMethods) -> AggregatedTarget:
        name, method, groups = self.column.name, self.options.target_by, self.groups
        variable, codes = encode_categories(self.column)
        classes = variable.values
        time_order = self.source.argsort_by_time(self.time_name)
        if method == "auto":
            method = _select_class_method(groups, codes, time_order)
        if method == "ever" and len(classes) > 1 and not np.isnan(codes).all():
            if (event := self.options.event) is None:
                non_event_code = _find_majority_class(codes, time_order)
            else:
                variable, codes = _binarize_event(variable, codes, event)
                non_event_code = 1.0 - variable.values.index(event)
            group_codes = _compute_group_events(groups, codes, non_event_code, time_order)
            description = format_event_description(
                name, variable.values, group_codes, non_event_code
            )
        else:
            method = "last" if method == "last" else "commonest"
            reduce_codes = find_last_group_values if method == "last" else compute_group_modes
            group_codes = reduce_codes(groups, codes, time_order)
            description = format_target_description(name, method, self.time_name)
        return AggregatedTarget(
            method, supported_methods, description, (variable, group_codes), classes
        )


def _is_count_name(name: str) -> bool:
    return not COUNT_WORDS.isdisjoint(split_words(name))


def _select_count_method(name: str, values: np.ndarray, groups: GroupIndex) -> TargetMethod:
    """Return "last" for a total that each row repeats, "sum" for a count, "mean" for a rating."""
    if is_constant_within_groups(groups, values):
        return "last"
    # Counts start at 0, and ratings at 1.
    return "sum" if _is_count_name(name) or np.fmin.reduce(values) == 0 else "mean"


def _select_class_method(
    groups: GroupIndex, codes: np.ndarray, time_order: np.ndarray | None
) -> TargetMethod:
    """Return "ever" if the mode would hide a rare event in most groups that have it."""
    majority_code, is_labeled = _find_majority_class(codes, time_order), ~np.isnan(codes)
    if (is_labeled & (codes != majority_code)).sum() > _MAX_RARE_EVENT_FRACTION * is_labeled.sum():
        return "commonest"
    group_codes = _compute_group_events(groups, codes, majority_code, time_order)
    has_event = ~np.isnan(group_codes) & (group_codes != majority_code)
    is_hidden = has_event & (compute_group_modes(groups, codes, time_order) == majority_code)
    has_negative_group = (group_codes == majority_code).any()
    return "ever" if has_negative_group and 2 * is_hidden.sum() > has_event.sum() else "commonest"


def _find_majority_class(codes: np.ndarray, time_order: np.ndarray | None) -> float:
    """Return the most frequent of all `codes`, or NaN. A tie goes to the earliest."""
    ordered_codes = codes if time_order is None else codes[time_order]
    ordered_codes = ordered_codes[~np.isnan(ordered_codes)].astype(np.intp)
    counts = np.bincount(ordered_codes)
    return float(ordered_codes[counts[ordered_codes].argmax()]) if len(ordered_codes) else np.nan


def _compute_group_events(
    groups: GroupIndex, codes: np.ndarray, non_event_code: float, time_order: np.ndarray | None
) -> np.ndarray:
    """Return each group's most frequent event, or `non_event_code` if it has only that code."""
    is_non_event = codes == non_event_code
    event_codes = compute_group_modes(groups, np.where(is_non_event, np.nan, codes), time_order)
    has_non_event = np.bincount(groups.group_ids, is_non_event) > 0
    return np.where(np.isnan(event_codes) & has_non_event, non_event_code, event_codes)


def _binarize_event(variable: DiscreteVariable, codes: np.ndarray, event: str) -> ColumnData:
    """Return a column with two classes: `event`, and all the others merged."""
    name, classes = variable.name, variable.values
    if event not in classes:
        raise IntervalDataError(
            f"event must be a class of '{name}' ({format_names(classes)}); got {event!r}."
        )
    if len(classes) == 2:
        return variable, codes
    binary_codes = np.where(np.isnan(codes), np.nan, codes == classes.index(event))
    return DiscreteVariable(name, (f"never {event}", event)), binary_codes

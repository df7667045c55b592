"""The input of aggregation: its date, target and long-format columns, and its default grouping."""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd
from Orange.data import Table

from ...core.dataset import NO_ROWS_MESSAGE
from ...core.errors import IntervalDataError
from ...core.messages import format_names
from ..cells import ParsedCells
from ..pairing.configuration import PairingEdits
from ..pairing.date_parts import add_joined_date_column
from ..pairing.panel_inference import (
    find_subject_key,
    is_cyclic_time_name,
    is_monotonic,
    is_time_index_name,
)
from ..pairing.plain_columns import resolve_column_type
from ..pairing.raw_table import RawTable
from ..parsing.column_name_patterns import split_words
from ..parsing.columns import SourceColumn
from ..parsing.vocabulary import BIRTH_DATE_WORDS
from ..table.panel_roles import find_panel_variables
from ..table.saved_names import list_missing_names, match_saved_names
from ..table.subject_folds import is_fold_variable
from ..table.tags import CENSORING, SCALAR_TARGET_ROLES, get_tag
from .groups import AggregationPeriod, GroupIndex, GroupKey, floor_to_period
from .long_format import detect_long_format
from .messages import format_long_format_message, format_unused_long_format_message
from .options import AggregationOptions, LongFormatOption
from .reducers import is_constant_within_groups

# Enough rows for a meaningful range, if the data has no column to group by.
_DEFAULT_BLOCK_SIZE = 10
# The default period is the longest that gives this many groups. Fewer make too small a table.
_MIN_PERIOD_COUNT = 6
# This many subjects make a large enough table. Fewer are also split by period.
_MIN_SUBJECT_COUNT = 30
# Whether a counter orders the rows is tested on this many first rows.
_MONOTONICITY_TEST_ROW_COUNT = 5000


class AggregationSource:
    """A table to be aggregated. Each column is parsed once, for any number of groupings.

    Attributes
    ----------
    raw_table : RawTable
        The input, with its date parts joined.
    columns : SourceColumns
        The columns of `raw_table`.
    configuration : PairingConfiguration
        The pairing that is detected for the input.
    pairs : list of Pair
        The intervals and sets in the input that need no confirmation.
    joined_date_name : str
        Name of the column that was joined from `date_part_names`, or "".
    """

    def __init__(self, table: Table, european: bool | None = None) -> None:
        if not len(table):
            raise IntervalDataError(NO_ROWS_MESSAGE)
        table, self.joined_date_name, self.date_part_names = add_joined_date_column(table)
        self.raw_table = RawTable(table, european=european)
        self.columns = self.raw_table.columns
        self.configuration = PairingEdits(subject="", time="").resolve_configuration(self.raw_table)
        self.pairs = [pair for pair in self.configuration.pairs if not pair.confirmation_reason]
        self._time_order_cache: dict[str, np.ndarray] = {}

    @cached_property
    def date_columns(self) -> dict[str, ParsedCells]:
        """Name -> parsed cells, for the date and time columns that are not bounds."""
        bound_names = {
            name for pair in self.pairs if pair.form == "bounds" for name in pair.columns
        }
        return {
            name: self.raw_table.parse_numbers(column)
            for name, column in self.columns.items()
            if name not in bound_names and resolve_column_type(self.raw_table, column) == "date"
        }

    @property
    def default_target(self) -> str:
        """The name of the input's target interval or first class variable, or ""."""
        pair = self.configuration.interval_target
        return pair.name if pair else next(iter(self.raw_table.target_names), "")

    @property
    def target_candidates(self) -> list[str]:
        """The names of the intervals, and of the columns that are in no interval or set."""
        paired_names = {name for pair in self.pairs for name in pair.columns}
        interval_names = [pair.name for pair in self.pairs if pair.form != "set"]
        plain_names = [
            name
            for name, column in self.columns.items()
            if name not in paired_names and not is_derived_column(column)
        ]
        return list(dict.fromkeys(interval_names + plain_names))

    @property
    def numeric_column_names(self) -> list[str]:
        """The names of the columns that are read as numbers."""
        return [
            name
            for name, column in self.columns.items()
            if resolve_column_type(self.raw_table, column) == "number"
        ]

    def resolve_long_format(
        self, long: LongFormatOption, key_names: Collection[str], target: str, groups: GroupIndex
    ) -> tuple[tuple[str, str] | None, list[str]]:
        """Return the (name column, value column) to use or None, and the detection messages."""
        reserved_names = {*key_names, target}
        if long != "auto" and long is not None:
            name_column, value_column = self.columns[long[0]].name, long[1]
            if value_column not in self.target_candidates:
                value_column = self.columns[value_column].name
            for name in name_column, value_column:
                if name in reserved_names:
                    raise IntervalDataError(
                        f"'{name}' is a column of the long format, so it cannot also be the target "
                        "or a column to group by."
                    )
            return (name_column, value_column), []
        long_columns = self._detect_long_format(target)
        if not long_columns:
            return None, []
        name_column, value_column = long_columns
        # If each group has one measurement name, no group mixes different measurements.
        if value_column in reserved_names or is_constant_within_groups(
            groups, self.columns[name_column].values
        ):
            return None, []
        if long is None:
            return None, [format_unused_long_format_message(name_column, value_column)]
        return long_columns, [format_long_format_message(name_column, value_column)]

    def _detect_long_format(self, target: str) -> tuple[str, str] | None:
        paired_names = {
            name for pair in self.pairs if len(pair.columns) > 1 for name in pair.columns
        }
        excluded_names = {target, *paired_names, *self.date_part_names}
        candidates = [
            column
            for name, column in self.columns.items()
            if name not in excluded_names and not is_derived_column(column)
        ]
        return detect_long_format(self.raw_table, candidates)

    def find_time_column(self, groups: GroupIndex) -> str:
        """Return the name of the column that orders the rows within `groups`, or ""."""
        if (time_variable := find_panel_variables(self.raw_table.table.domain).time) is not None:
            return str(time_variable.name)
        for name, cells in self.date_columns.items():
            if (
                cells.notation.dates
                and not cells.confirmation_reason
                and BIRTH_DATE_WORDS.isdisjoint(split_words(name))
            ):
                return name
        rows = slice(_MONOTONICITY_TEST_ROW_COUNT)
        for name, column in self.columns.items():
            if is_time_index_name(name) and not column.is_text:
                grouped = pd.Series(column.values[rows]).groupby(groups.group_ids[rows])
                if is_monotonic(grouped.diff().dropna()):
                    return name
        return ""

    def argsort_by_time(self, time_name: str) -> np.ndarray | None:
        """Return the row indices sorted by `time_name`, with missing times first; None for ""."""
        if not time_name:
            return None
        if time_name not in self._time_order_cache:
            if time_name in self.date_columns:
                times = self.date_columns[time_name].lo
            else:
                _, times = GroupKey.from_column(self.columns[time_name]).column_data
            time_order = np.nan_to_num(times, nan=-np.inf).argsort(kind="stable")
            self._time_order_cache[time_name] = time_order
        return self._time_order_cache[time_name]

    def match_column_names(
        self, options: AggregationOptions
    ) -> tuple[AggregationOptions, list[str]]:
        """Return saved `options` with this table's spelling of each name, and the missing names."""
        long_columns = options.long if isinstance(options.long, tuple) else ()
        columns = match_saved_names([*options.by, *long_columns[:1]], self.columns)
        candidates = match_saved_names([options.target, *long_columns[1:]], self.target_candidates)
        options = replace(
            options,
            by=[columns.get(name) or name for name in options.by],
            target=options.target and (candidates[options.target] or options.target),
        )
        if long_columns:
            names, values = long_columns
            long_columns = columns.get(names) or names, candidates.get(values) or values
            options = replace(options, long=long_columns)
        return options, list_missing_names(columns, candidates)

    def resolve_options(
        self, options: AggregationOptions, has_explicit_keys: bool
    ) -> AggregationOptions:
        """Return `options` with defaults for the columns that this table lacks.

        Unless `has_explicit_keys`, the grouping is replaced with the default one too.
        """
        by = [column.name for column in map(self.columns.find_column, options.by) if column]
        is_valid_target = options.target in ("", *self.target_candidates)
        options = replace(
            options,
            by=by,
            period=None if self.date_columns.keys().isdisjoint(by) else options.period,
            target=options.target if is_valid_target else self.default_target,
        )
        if isinstance(options.long, tuple) and not self._has_long_columns(options.long):
            options = replace(options, long="auto")
        return options if has_explicit_keys else self._apply_default_grouping(options)

    def _has_long_columns(self, long_columns: tuple[str, str]) -> bool:
        return long_columns[0] in self.columns and long_columns[1] in self.target_candidates

    def _apply_default_grouping(self, options: AggregationOptions) -> AggregationOptions:
        """Group by the subject, the date or both; else by date parts, a category, or in blocks."""
        candidates = [column for name, column in self.columns.items() if name != options.target]
        subject, subject_count = find_subject_key(self.raw_table, candidates)
        by = [subject] if subject else []
        if subject_count < _MIN_SUBJECT_COUNT and (date_key := self._select_default_period()):
            date_name, period = date_key
            # With one row for each subject and period, every interval would be a point.
            min_row_count = 2 * subject_count * self._count_periods(date_name, period)
            if len(self.raw_table.table) >= min_row_count:
                return replace(options, by=[*by, date_name], period=period, block=None)
        by = by or self.date_part_names[:2] or self._select_default_category()
        return replace(options, by=by, block=None if by else options.block or _DEFAULT_BLOCK_SIZE)

    def _count_periods(self, date_name: str, period: AggregationPeriod) -> int:
        return len(pd.unique(floor_to_period(self.date_columns[date_name].lo, period)))

    def _select_default_period(self) -> tuple[str, AggregationPeriod] | None:
        """Return the first date column, and its longest period, that gives enough groups."""
        periods: tuple[AggregationPeriod, ...] = ("month", "week", "day", "hour")
        for name, cells in self.date_columns.items():
            for period in periods if cells.notation.dates else periods[-1:]:
                period_count = self._count_periods(name, period)
                if period == "month" and period_count == len(cells.lo):  # The data is monthly.
                    period, period_count = "year", self._count_periods(name, "year")
                if period_count >= _MIN_PERIOD_COUNT:
                    return name, period
        return None

    def _select_default_category(self) -> list[str]:
        """Return at most one name: a cyclic date part, else the target, else any category."""
        columns = [column for column in self.columns.values() if not is_derived_column(column)]
        cyclic_names = [
            column.name
            for column in columns
            if is_cyclic_time_name(column.name)
            and len(split_words(column.name)) == 1
            and 1 < len(pd.unique(column.values)) <= len(self.raw_table.table) / 2
        ]
        cyclic_names.sort(key=lambda name: name.casefold() != "month")
        categorical_names = [column.name for column in columns if column.variable.is_discrete]
        categorical_names.sort(key=lambda name: name != self.default_target)
        long_columns = self._detect_long_format(self.default_target) or ()
        return [name for name in cyclic_names + categorical_names if name not in long_columns][:1]

    def build_group_keys(self, options: AggregationOptions) -> dict[str, GroupKey]:
        """Return column name -> key for `options.by`, and for the date that `period` implies."""
        by = [options.by] if isinstance(options.by, str) else options.by
        # An item may also be an Orange variable.
        names = [self.columns[getattr(item, "name", item)].name for item in by]
        if options.period and self.date_columns.keys().isdisjoint(names):
            if len(self.date_columns) != 1:
                raise IntervalDataError(
                    f"period={options.period!r} requires a date column in by; got by={names!r}. "
                    f"Date columns in the data: {format_names(self.date_columns) or 'none'}."
                )
            names += self.date_columns
        return {
            name: GroupKey.from_dates(self.columns[name], self.date_columns[name], options.period)
            if name in self.date_columns
            else GroupKey.from_column(self.columns[name])
            for name in names
        }


def is_derived_column(column: SourceColumn) -> bool:
    """Return whether `column` is a fold column, or an interval's scalar target or censoring."""
    variable = column.variable
    return get_tag(variable)[0] in (*SCALAR_TARGET_ROLES, CENSORING) or is_fold_variable(variable)

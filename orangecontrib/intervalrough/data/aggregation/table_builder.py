"""Construction of the aggregated table, with its diagnostics and messages."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from Orange.data import ContinuousVariable, Domain, StringVariable, Table, Variable

from ...core.errors import WEIGHTS_IGNORED_MESSAGE, IntervalDataError
from ...core.limits import MAX_DISTINCT_SETS
from ...core.parallel import map_in_threads
from ...core.progress import progress_scope, report_progress
from ..cells import Notation, ParsedCells
from ..pairing.conversion_report import ColumnMapping, ConversionReport, build_conversion_report
from ..pairing.messages import build_pairing_messages, iter_category_warnings
from ..pairing.panel_inference import is_cyclic_time_name, is_time_index
from ..pairing.plain_columns import (
    FEATURE,
    get_reader_notation,
    is_named_identifier,
    is_number_or_date,
    should_remain_meta,
)
from ..pairing.targets import build_scored_target
from ..parsing.column_name_patterns import make_unique_names
from ..parsing.columns import SourceColumn
from ..parsing.gross_outliers import apply_outlier_policy
from ..parsing.interval_forms import Pair
from ..parsing.sets import parse_set
from ..table.builders import build_table
from ..table.censoring import build_censoring_column
from ..table.panel_roles import SUBJECT, TIME, assign_panel_role, get_panel_role
from ..table.subject_folds import append_subject_folds
from ..table.tags import SET, add_tag, remove_tag
from ..table.variables import ColumnData, build_categorical_column, build_interval_columns
from .diagnostics import (
    GroupSizeLeakage,
    KeyCollision,
    PartialPeriod,
    detect_group_size_leakage,
    detect_key_collision,
    detect_partial_periods,
    select_row_limit,
)
from .empty_periods import PeriodFiller
from .groups import GroupIndex, GroupKey, build_group_index, encode_categories, to_local_seconds
from .long_format import MeasurementGroups
from .messages import (
    format_dropped_columns_message,
    format_dropped_groups_warning,
    format_empty_periods_message,
    format_empty_periods_warning,
    format_key_collision_warning,
    format_partial_period_message,
    format_row_limit_message,
    format_set_limit_warning,
    format_size_leakage_warning,
    format_unconfirmed_pair_warning,
)
from .options import AggregationOptions
from .reducers import (
    MIN_MAX_PERCENTILES,
    PARALLEL_ROW_THRESHOLD,
    BoundsMethod,
    GroupBounds,
    IntervalReducer,
    compute_group_modes,
    compute_group_unions,
    find_earlier_rows,
    is_constant_within_groups,
)
from .source_table import AggregationSource, is_derived_column
from .target_aggregation import AggregatedTarget, TargetAggregator, build_range_target


@dataclass(frozen=True, eq=False, kw_only=True)
class AggregationResult:
    """The aggregated table, with what was detected and dropped while building it."""

    table: Table
    target: AggregatedTarget | None
    long_columns: tuple[str, str] | None
    """The name column and the value column, if the long format was used."""
    reports: list[ConversionReport]
    """The parsed and rejected input cells of the columns that went through the parser."""
    dropped_column_names: list[str]
    """The metas and identifiers that vary within a group, and so do not describe it."""
    dropped_group_names: list[str]
    """The groups with fewer than `least_rows` rows."""
    key_collisions: list[KeyCollision]
    row_limit: int | None
    """The number of each group's last rows that the features come from; None for all."""
    size_name: str
    """The column with each group's row count: a feature if there is `size_leakage`, else a meta."""
    size_leakage: GroupSizeLeakage | None
    partial_periods: list[PartialPeriod]
    warnings: list[str]
    detection_messages: list[str]
    """Messages about the automatic choices that the user may not expect."""

    @property
    def dropped_columns_message(self) -> str:
        """The message about `dropped_column_names`, or ""."""
        return format_dropped_columns_message(self.dropped_column_names)


def build_aggregate_table(
    source: AggregationSource, options: AggregationOptions
) -> AggregationResult:
    """Group the rows of `source` as `options` specify, and reduce each group to one row."""
    options.validate()
    target_name = source.default_target if options.target is None else options.target
    if target_name and target_name not in source.target_candidates:
        target_name = source.columns[target_name].name
    with progress_scope(0.3):
        keys = source.build_group_keys(options)
        block_size = options.block and int(options.block)
        groups = build_group_index(list(keys.values()), block_size, len(source.raw_table.table))

    def build_result(row_limit: int | None) -> AggregationResult:
        builder = _AggregateTableBuilder(source, options, keys, groups, target_name, row_limit)
        return builder.build_result()

    if options.last_rows != "auto":
        return build_result(options.last_rows and int(options.last_rows))
    result = build_result(None)
    if result.size_leakage is None:
        return result
    # The size as a feature is not enough: models still combine the widths as proxies for it.
    return build_result(select_row_limit(result.table, result.table.get_column(result.size_name)))


class _AggregateTableBuilder:
    """The state of one aggregation, to which the input columns are added in order."""

    def __init__(
        self,
        source: AggregationSource,
        options: AggregationOptions,
        keys: dict[str, GroupKey],
        groups: GroupIndex,
        target_name: str,
        row_limit: int | None,
    ) -> None:
        self.source, self.raw_table, self.options = source, source.raw_table, options
        self.keys, self.groups, self.target_name = keys, groups, target_name
        self.reducer = self._create_reducer(groups.group_ids, len(groups))
        self.time_name = source.find_time_column(groups)
        self.row_limit, self.is_excluded, self.feature_reducer = row_limit, None, self.reducer
        if row_limit is not None:
            time_order = source.argsort_by_time(self.time_name)
            self.is_excluded = find_earlier_rows(groups, row_limit, time_order)
            self.feature_reducer = self._create_reducer(
                groups.group_ids, len(groups), self.is_excluded
            )
        self.long_columns, self.detection_messages = source.resolve_long_format(
            options.long, keys, target_name, groups
        )
        self.measurements: MeasurementGroups | None = None
        if self.long_columns:
            other_columns = [
                column
                for name, column in source.columns.items()
                if name not in (*keys, *self.long_columns)
            ]
            self.measurements = MeasurementGroups.from_column(
                source.columns[self.long_columns[0]], other_columns, len(groups)
            )

        self.output_columns: dict[str, list[ColumnData]] = {}
        """Attribute name -> its columns, in input order. A pending interval has an empty list."""
        self.pending_intervals: dict[str, tuple[ParsedCells, Notation]] = {}
        """The intervals that `_reduce_pending_intervals` computes together, in threads."""
        self.meta_names = {*keys}
        self.censoring_columns: list[ColumnData] = []
        self.target: AggregatedTarget | None = None
        self.mappings: list[ColumnMapping] = []
        self.dropped_column_names: list[str] = []
        self.column_warnings: list[str] = []

    def _create_reducer(
        self, group_ids: np.ndarray, group_count: int, is_excluded: np.ndarray | None = None
    ) -> IntervalReducer:
        options = self.options
        return IntervalReducer(
            self.raw_table, group_ids, group_count, options.bounds, options.factor, is_excluded
        )

    def build_result(self) -> AggregationResult:
        """Aggregate all columns, and run the diagnostics. A builder can be used only once."""
        with progress_scope(0.6):
            self._add_columns()
        self._reduce_pending_intervals()
        table = self._assemble_table()
        is_small_group = self._find_small_groups()
        if is_small_group.any():
            table = table[~is_small_group]
        size_variable, size_leakage = table.domain.metas[-1], None
        if table.domain.class_var is not None:
            size_leakage = detect_group_size_leakage(table, table.get_column(size_variable))
        table = self._insert_empty_periods(table)
        partial_periods = self._clear_partial_sums(table, is_small_group)
        self.detection_messages += self._format_sum_messages(table, partial_periods)
        if size_leakage:
            # All bounds depend on the size: extremes in their mean, the others in their variance.
            domain = table.domain
            features = [size_variable, *domain.attributes]
            table = table.transform(Domain(features, domain.class_vars, domain.metas[:-1]))
        table.name = self.raw_table.table.name

        reports = list(map(build_conversion_report, self.mappings))
        key_columns = [self.source.columns[name] for name in self.keys]
        key_collisions = list(filter(None, map(detect_key_collision, key_columns)))
        dropped_group_names = self.groups.names[is_small_group].tolist()

        warnings = [
            *build_pairing_messages(self.raw_table, reports),
            *iter_category_warnings(key.column_data for key in self.keys.values()),
            *map(format_key_collision_warning, key_collisions),
        ]
        if self.raw_table.table.has_weights():
            warnings.append(WEIGHTS_IGNORED_MESSAGE)
        warnings += self.column_warnings
        if dropped_group_names:
            warnings.append(
                format_dropped_groups_warning(dropped_group_names, self.options.least_rows)
            )
        if size_leakage:
            warnings.append(format_size_leakage_warning(size_leakage, size_variable.name))
            warnings.append(format_row_limit_message(self.row_limit))
        return AggregationResult(
            table=append_subject_folds(table),
            target=self.target,
            long_columns=self.long_columns,
            reports=reports,
            dropped_column_names=self.dropped_column_names,
            dropped_group_names=dropped_group_names,
            key_collisions=key_collisions,
            row_limit=self.row_limit,
            size_name=size_variable.name,
            size_leakage=size_leakage,
            partial_periods=partial_periods,
            warnings=warnings,
            detection_messages=self.detection_messages,
        )

    # Input columns

    def _add_columns(self) -> None:
        pair_by_column = {
            name: pair
            for pair in self.source.pairs
            if self.keys.keys().isdisjoint(pair.columns)
            and (self.target_name == pair.name or self.target_name not in pair.columns)
            for name in pair.columns
        }
        self.column_warnings += [
            format_unconfirmed_pair_warning(pair)
            for pair in self.source.configuration.pairs
            if pair.confirmation_reason and self.keys.keys().isdisjoint(pair.columns)
        ]
        for name, column in self.source.columns.items():
            pair = pair_by_column.get(name)
            if name in self.keys:
                self._add_key(column)
            elif self._is_redundant(name):
                continue
            elif self.long_columns and self.long_columns[1] == (pair.name if pair else name):
                self._add_measurements(self.long_columns[0], column, pair)
            elif pair is None:
                self._add_plain_column(column)
            elif pair.form == "set":
                self._add_categorical_column(column, has_sets=True)
            elif name == pair.columns[0]:
                self._add_pair(pair)

    def _is_redundant(self, name: str) -> bool:
        """Return whether the date or its parts, or the long-format intervals, replace a column."""
        source = self.source
        if name == self.target_name:
            return False
        if source.joined_date_name in self.keys and name in source.date_part_names:
            return True
        if name == source.joined_date_name:
            return True
        if self.measurements is None or self.long_columns is None or name == self.long_columns[1]:
            return False
        if name == self.long_columns[0]:
            return True
        # A test's unit or its normal range describes the measurement, and not the group.
        return self.measurements.is_determinant_of(source.columns[name].values)

    def _add_key(self, column: SourceColumn) -> None:
        name = column.name
        variable, values = self.keys[name].column_data
        self.output_columns[name] = [(variable, values[self.groups.first_row_indices])]
        date_cells = self.source.date_columns.get(name)
        if date_cells is not None and date_cells.is_unreadable.any():
            self._record_mapping(name, [column], date_cells)

    def _add_pair(self, pair: Pair) -> None:
        columns = [self.source.columns[name] for name in pair.columns]
        name = self._add_pending_interval(pair.name, columns, self.raw_table.parse_pair(pair))
        if name == self.target_name:
            self.target = build_range_target(name, self.options.target_by)
        elif columns[0].is_meta and not columns[0].is_text:
            self.meta_names.add(name)

    def _add_measurements(self, name_column: str, column: SourceColumn, pair: Pair | None) -> None:
        """Add one interval for each measurement in the long-format value `column` or `pair`."""
        if self.measurements is None or (pair and column.name != pair.columns[0]):
            return
        measurements, group_count = self.measurements, len(self.groups)
        columns = [self.source.columns[name] for name in pair.columns] if pair else [column]
        raw_cells = (
            self.raw_table.parse_pair(pair) if pair else self.raw_table.parse_numbers(column)
        )
        if column.is_text and raw_cells.readable_fraction < 0.5:
            raise IntervalDataError(f"'{column.name}' cannot be the values, as it is not numbers.")
        # Each (measurement, group) combination is reduced as a group of its own.
        combined_ids = measurements.group_ids * group_count
        combined_ids += self.groups.group_ids
        reducer = self._create_reducer(combined_ids, len(measurements) * group_count)

        def compute_bounds(cells: ParsedCells, method: BoundsMethod) -> GroupBounds:
            lo, hi = reducer.compute_bounds(cells, method)
            return lo.reshape(-1, group_count), hi.reshape(-1, group_count)

        lo, hi = compute_bounds(raw_cells, MIN_MAX_PERCENTILES)
        cells = measurements.replace_missing_codes(raw_cells, (lo, hi))
        cells = apply_outlier_policy(cells, self.options.outliers, measurements.group_ids)
        self._record_mapping(pair.name if pair else column.name, columns, cells)
        if cells.confirmation_reason:
            return
        if self.is_excluded is not None:
            combined_count = len(measurements) * group_count
            reducer = self._create_reducer(combined_ids, combined_count, self.is_excluded)
        if (
            self.row_limit
            or cells is not raw_cells
            or tuple(self.options.bounds) != MIN_MAX_PERCENTILES
        ):
            lo, hi = compute_bounds(cells, self.options.bounds)
        all_flags = reducer.compute_censoring_flags(cells)
        used_names = [
            name
            for name in (*self.source.columns, *self.source.target_candidates)
            if name not in (name_column, column.name)
        ]
        for index, name in enumerate(make_unique_names(measurements.names.tolist(), used_names)):
            self.output_columns[name] = build_interval_columns(
                name, lo[index], hi[index], cells.notation, used_names
            )
            if all_flags is not None and (flags := all_flags.reshape(-1, group_count)[index]).any():
                self.censoring_columns.append(build_censoring_column(name, flags, used_names))

    def _add_plain_column(self, column: SourceColumn) -> None:
        report_progress()
        name, raw_table = column.name, self.raw_table
        if is_derived_column(column):
            return
        if name == self.target_name:
            self._add_target(column)
        elif name in self.source.date_columns:
            # The time of measurement is not a property of the group, so it is not a feature.
            cells = self.source.date_columns[name]
            self.meta_names.add(self._add_pending_interval(name, [column], cells))
        elif should_remain_meta(raw_table, column) or is_named_identifier(raw_table, column):
            self._add_meta(column)
        elif is_number_or_date(raw_table, column):
            cells = self.reducer.parse_numbers(column)
            interval_name = self._add_pending_interval(name, [column], cells)
            if name == self.time_name and self.options.marks:
                self.meta_names.add(interval_name)
        else:
            self._add_categorical_column(column)

    def _add_target(self, column: SourceColumn) -> None:
        name = column.name
        aggregator = TargetAggregator(
            self.source, self.options, self.groups, column, self.time_name
        )
        self.target = target = aggregator.aggregate_target()
        if target.column_data is None:
            self._add_pending_interval(name, [column], self.reducer.parse_numbers(column))
            return
        self.output_columns[name] = [target.column_data]
        if target.column_data[0].is_continuous:
            cells = apply_outlier_policy(
                self.raw_table.parse_numbers(column), self.options.outliers
            )
            self._record_mapping(name, [column], cells)
        if self.options.target_by == "auto" and target.method != "commonest":
            self.detection_messages.append(target.message)

    def _add_meta(self, column: SourceColumn) -> None:
        if is_constant_within_groups(self.groups, values := column.values):
            variable = remove_tag(column.variable).copy(compute_value=None)
            self.output_columns[column.name] = [(variable, values[self.groups.first_row_indices])]
            self.meta_names.add(column.name)
        else:
            self.dropped_column_names.append(column.name)

    def _add_categorical_column(self, column: SourceColumn, has_sets: bool = False) -> None:
        name = column.name
        if has_sets:
            variable, codes = build_categorical_column(name, column.parse_labels(is_set=True))
        else:
            variable, codes = encode_categories(column)
        if name != self.target_name:
            codes = self.feature_reducer.mask_excluded_rows(codes)
        if name == self.target_name or (self.options.categories == "commonest" and not has_sets):
            modes = compute_group_modes(
                self.groups, codes, self.source.argsort_by_time(self.time_name)
            )
            self.output_columns[name] = [(variable, modes)]
            return
        sets = [parse_set(label) if has_sets else frozenset([label]) for label in variable.values]
        unions = compute_group_unions(self.groups, codes, sets)
        variable, codes = build_categorical_column(name, unions)
        self.output_columns[name] = [(add_tag(variable, SET, name), codes)]
        if len(variable.values) > MAX_DISTINCT_SETS:
            self.meta_names.add(name)
            self.column_warnings.append(format_set_limit_warning(name))

    def _add_pending_interval(
        self, name: str, columns: list[SourceColumn], cells: ParsedCells
    ) -> str:
        """Queue `cells` for reduction, unless they need confirmation. Return the unique name."""
        name = make_unique_names([name], [*self.output_columns, *self.keys])[0]
        if self.reducer.may_have_outliers(cells):
            cells = apply_outlier_policy(cells, self.options.outliers)
        if self.reducer.is_parsed(cells):
            self._record_mapping(name, columns, cells)
        if not cells.confirmation_reason:
            self.output_columns[name] = []
            self.pending_intervals[name] = cells, get_reader_notation(columns[0], cells)
        return name

    def _record_mapping(self, name: str, columns: list[SourceColumn], cells: ParsedCells) -> None:
        """Record the row-level `cells`, so that the rejected ones are reported as in pairing."""
        bounds = [(ContinuousVariable(name), bound) for bound in (cells.lo, cells.hi)]
        self.mappings.append(ColumnMapping(name, columns, "range", FEATURE, bounds, cells))

    # Output table

    def _get_reducer(self, name: str) -> IntervalReducer:
        """Return the reducer of the interval `name`. The target and the metas use all rows."""
        is_feature = name != self.target_name and name not in self.meta_names
        return self.feature_reducer if is_feature else self.reducer

    def _reduce_pending_intervals(self) -> None:
        def compute_bounds(name: str) -> GroupBounds:
            method = MIN_MAX_PERCENTILES if name in self.meta_names else None
            return self._get_reducer(name).compute_bounds(self.pending_intervals[name][0], method)

        names = [name for name, columns in self.output_columns.items() if not columns]
        used_names = [
            variable.name for columns in self.output_columns.values() for variable, _ in columns
        ]
        is_parallel = len(self.groups.group_ids) > PARALLEL_ROW_THRESHOLD
        all_bounds = map_in_threads(compute_bounds, names, is_parallel)
        for name, (lo, hi) in zip(names, all_bounds, strict=True):
            cells, notation = self.pending_intervals[name]
            self.output_columns[name] = build_interval_columns(name, lo, hi, notation, used_names)
            used_names += [variable.name for variable, _ in self.output_columns[name]]
            if (flags := self._get_reducer(name).compute_censoring_flags(cells)) is not None:
                self.censoring_columns.append(build_censoring_column(name, flags, used_names))

    def _assemble_table(self) -> Table:
        """Return all groups, with the group's name as the first meta and its size as the last."""
        targets, target_bounds = self.output_columns.pop(self.target_name, []), []
        if len(targets) == 2:
            target_bounds, scored = targets, self.source.configuration.scored
            targets = [build_scored_target(self.target_name, scored, target_bounds)]
        targets = [(assign_panel_role(variable, ""), values) for variable, values in targets]
        features: list[ColumnData] = []
        metas: list[ColumnData] = []
        panel_role_by_name = self._infer_panel_roles() if self.options.marks else {}
        for name, columns in self.output_columns.items():
            panel_role = panel_role_by_name.get(name, "")
            (metas if name in self.meta_names else features).extend(
                (assign_panel_role(variable, panel_role), values) for variable, values in columns
            )
        used_names = [variable.name for variable, _ in features + targets + target_bounds + metas]
        label_name, size_name = make_unique_names(["Group", "Rows"], used_names)
        metas = [
            (StringVariable(label_name), self.groups.names),
            *metas,
            *target_bounds,
            *self.censoring_columns,
            (ContinuousVariable(size_name, 0), self.groups.sizes.astype(float)),
        ]
        return build_table(features, targets, metas, row_count=len(self.groups))

    def _infer_panel_roles(self) -> dict[str, str]:
        """Return name -> panel role: a time key is the time, and the finest other the subject."""
        single_columns = {
            name: columns[0] for name, columns in self.output_columns.items() if len(columns) == 1
        }
        key_columns = {name: column for name, column in single_columns.items() if name in self.keys}
        time_names = [name for name, column in key_columns.items() if _is_time_key(*column)]
        level_counts = {
            name: len(pd.unique(values))
            for name, (_, values) in key_columns.items()
            if name not in time_names
        }
        # A key with one output row for each level identifies the rows, and not subjects.
        subject_keys = [
            name
            for name, level_count in level_counts.items()
            if 1 < level_count < len(self.groups) and not is_cyclic_time_name(name)
        ]
        subject_keys.sort(key=lambda name: -level_counts[name])
        # The input's subject takes precedence, if each group lies within one subject.
        input_subjects = [
            name
            for name, (variable, _) in single_columns.items()
            if get_panel_role(variable) == SUBJECT
        ]
        subject_names = input_subjects + subject_keys
        return dict.fromkeys(subject_names[:1], SUBJECT) | dict.fromkeys(time_names[:1], TIME)

    # Diagnostics

    def _find_small_groups(self) -> np.ndarray:
        """Return the (group_count,) mask of the groups to drop. Raise if that is all of them."""
        sizes, min_size = self.groups.sizes, self.options.least_rows
        is_small_group = sizes < min_size
        if is_small_group.all():
            raise IntervalDataError(
                f"No group has {min_size:,} rows: the largest has {sizes.max():,}. Lower the least "
                "size, or group by fewer columns."
            )
        return is_small_group

    # Sums over periods

    @cached_property
    def _summed_timestamps(self) -> dict[str, np.ndarray]:
        """If the target is a sum, each row's local time for each key that is a calendar period."""
        if self.target is None or self.target.method != "sum":
            return {}
        return {
            name: to_local_seconds(self.source.columns[name], self.source.date_columns[name])
            for name, key in self.keys.items()
            if key.period and key.column_data[0].have_date
        }

    def _insert_empty_periods(self, table: Table) -> Table:
        """Return `table` with a sum of 0 for each period that has no transactions."""
        if len(self._summed_timestamps) != 1 or self.options.block or self.options.least_rows > 1:
            return table
        ((name, timestamps),) = self._summed_timestamps.items()
        if np.isnan(timestamps).all():
            return table
        filler = PeriodFiller(list(self.keys.values()), self.keys[name], self.groups)
        count, period = filler.count_empty_periods(timestamps), str(self.keys[name].period)
        if not count:
            return table
        if not filler.is_within_limits(table):
            self.column_warnings.append(format_empty_periods_warning(count, period))
            return table
        return filler.insert_empty_periods(table)

    def _clear_partial_sums(self, table: Table, is_small_group: np.ndarray) -> list[PartialPeriod]:
        """Set the sums of an incomplete first or last period to NaN, and return those periods."""
        partial_periods = []
        for name, timestamps in self._summed_timestamps.items():
            key, is_retained = self.keys[name], ~is_small_group[self.groups.group_ids]
            for period in detect_partial_periods(key, timestamps, is_retained):
                start = (np.nanmin if period.is_first else np.nanmax)(key.column_data[1])
                with table.unlocked(table.Y):
                    table.Y[table.get_column(name) == start] = np.nan
                partial_periods.append(period)
        return partial_periods

    def _format_sum_messages(self, table: Table, partial_periods: list[PartialPeriod]) -> list[str]:
        name = self.target_name
        messages = [format_partial_period_message(period, name) for period in partial_periods]
        is_empty = table.get_column(table.domain.metas[-1]) == 0
        if is_empty.any() and (zero_count := int((table.Y[is_empty] == 0).sum())):
            messages.append(
                format_empty_periods_message(zero_count, str(self.options.period), name)
            )
        return messages


def _is_time_key(variable: Variable, values: np.ndarray) -> bool:
    if variable.is_time:
        return bool(variable.have_date)
    return get_panel_role(variable) == TIME or (
        variable.is_continuous and is_time_index(variable.name, values)
    )

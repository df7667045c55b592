"""Construction of an interval table, with its reports, from a raw table and a configuration."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from Orange.data import DiscreteVariable, Table

from ...core.errors import IntervalDataError
from ...core.parameter_checks import check_choice
from ...core.progress import iter_with_progress, progress_scope
from ..derived import Bound, Category, copy_with_reader
from ..parsing.column_name_patterns import make_unique_names, match_column_names
from ..parsing.columns import READER_METADATA_KEY, SourceColumn
from ..parsing.interval_forms import Pair, resolve_inverted_bounds
from ..table.builders import build_table_like
from ..table.censoring import build_censoring_column
from ..table.panel_roles import SUBJECT, assign_panel_role
from ..table.subject_folds import append_subject_folds
from ..table.tags import LOWER, NUMBER, SET, UPPER, add_tag, get_tag
from ..table.variables import (
    ColumnData,
    build_categorical_column,
    build_numeric_column,
    set_lossless_format,
)
from .configuration import PairingConfiguration
from .conversion_report import (
    ColumnMapping,
    ConversionReport,
    build_conversion_report,
    build_problem_table,
)
from .integer_codes import find_integer_codes, format_integer_codes_message
from .messages import PairingMessages, build_pairing_messages, format_panel_role_message
from .plain_columns import (
    FEATURE,
    META,
    NON_TARGET_ROLES,
    PLAIN_COLUMN_TYPES,
    SKIP,
    TARGET,
    build_feature_column,
    build_meta_column,
    get_reader_notation,
    infer_default_role,
    is_number_or_date,
    resolve_column_type,
)
from .raw_table import RawTable
from .targets import build_scored_target, build_target_column


@dataclass(frozen=True)
class CellCounts:
    """The number of cells of each special kind in one interval. A set has only `missing`.

    Attributes
    ----------
    points : int
        Cells whose two bounds are equal.
    missing : int
        Cells that lack a bound, other than the unreadable ones.
    inverted : int
        Cells whose lower bound is above the upper in the input.
    unreadable : int
        Cells that could not be parsed.
    open : int
        Cells with an open (censored) end, such as "<18", which was given a finite bound.
    """

    points: int = 0
    missing: int = 0
    inverted: int = 0
    unreadable: int = 0
    open: int = 0


@dataclass(frozen=True, eq=False)
class PairingResult:
    """An interval table with the report on its conversion, as `examine_intervals` returns it.

    Attributes
    ----------
    table : Table
        The interval table.
    problem_rows : Table or None
        The input rows that were dropped or have an unparsed, inverted or outlying cell, with the
        cause in the meta "Problem". None if there are no such rows.
    counts : dict of Pair to CellCounts
        The cell counts of each interval and set, including those that need confirmation.
    reports : list of ConversionReport
        The parsed and rejected cells of each column or interval, in input order.
    messages : PairingMessages
        An iterable of all messages, which are also in its lists `doubts`, `unreadable` and
        `changes`.
    integer_code_names : tuple of str
        The numeric features that may be codes of categories, which ``codes_as`` applies to.
    """

    table: Table
    problem_rows: Table | None
    counts: dict[Pair, CellCounts]
    reports: list[ConversionReport]
    messages: PairingMessages
    integer_code_names: tuple[str, ...] = ()

    @property
    def plain_column_roles(self) -> dict[str, str]:
        """Name -> role, for the columns that are in no interval and are not the target."""
        mappings = (report.mapping for report in self.reports)
        return {
            mapping.name: mapping.role
            for mapping in mappings
            if mapping.read_as in PLAIN_COLUMN_TYPES and mapping.role != TARGET
        }


def build_interval_table(raw_table: RawTable, configuration: PairingConfiguration) -> PairingResult:
    """Convert `raw_table` as `configuration` specifies, and report on the conversion."""
    confirmed_pairs = [pair for pair in configuration.pairs if not pair.confirmation_reason]
    _validate_pairs(confirmed_pairs, configuration.targets)
    with progress_scope(0.9):
        mappings = _build_mappings(raw_table, configuration)
    table = append_subject_folds(_assemble_table(raw_table, mappings, configuration.scored))
    column_indices = raw_table.columns.column_indices
    mappings.sort(key=lambda mapping: min(column_indices[name] for name in mapping.column_names))
    reports = list(map(build_conversion_report, iter_with_progress(mappings)))
    counts = {pair: _count_cells(raw_table, pair) for pair in configuration.pairs}
    messages = build_pairing_messages(raw_table, reports)
    _add_panel_role_messages(raw_table, configuration, messages)
    level_counts = find_integer_codes(raw_table, mappings)
    if message := format_integer_codes_message(level_counts, mappings, len(table)):
        messages.doubts.append(message)
    problem_rows = build_problem_table(raw_table, reports)
    return PairingResult(table, problem_rows, counts, reports, messages, tuple(level_counts))


def _validate_pairs(pairs: Sequence[Pair], target_names: Sequence[str]) -> None:
    for name, count in Counter(pair.name for pair in pairs).items():
        if count > 1:
            raise IntervalDataError(f"Two intervals are named '{name}'. Rename one.")
    for name, count in Counter(name for pair in pairs for name in pair.columns).items():
        if count > 1:
            raise IntervalDataError(f"Column '{name}' is in two intervals. Change or remove one.")
        if name in target_names:
            raise IntervalDataError(
                f"Column '{name}' is the target, so it cannot also be part of an interval."
            )


def _assemble_table(raw_table: RawTable, mappings: Sequence[ColumnMapping], scored: str) -> Table:
    """Return the table of all output columns, with the scalar target and the censoring metas."""
    columns_by_role: dict[str, list[ColumnData]] = {
        role: [] for role in (*NON_TARGET_ROLES, TARGET)
    }
    used_names = [variable.name for mapping in mappings for variable, _ in mapping.output_columns]
    censoring_columns = []
    for mapping in mappings:
        columns, cells = list(mapping.output_columns), mapping.cells
        if mapping.role == TARGET and mapping.read_as == "range":
            columns_by_role[TARGET].append(build_scored_target(mapping.name, scored, columns))
            columns_by_role[META][:0] = columns
        else:
            columns_by_role[mapping.role] += columns
        if columns and cells and cells.censoring_flags is not None:
            censoring_columns.append(
                build_censoring_column(mapping.name, cells.censoring_flags, used_names)
            )
    table = build_table_like(
        raw_table.table,
        _add_number_tags(columns_by_role[FEATURE]),
        columns_by_role[TARGET],
        columns_by_role[META] + censoring_columns,
    )
    table.attributes.pop(READER_METADATA_KEY, None)
    return table


def _build_mappings(
    raw_table: RawTable, configuration: PairingConfiguration
) -> list[ColumnMapping]:
    """Return one mapping for each confirmed pair and for each other column."""
    pair_by_column = {name: pair for pair in configuration.pairs for name in pair.columns}
    mapping_by_columns: dict[tuple[str, ...], ColumnMapping] = {}
    used_names = list(raw_table.columns)
    for name, column in iter_with_progress(raw_table.columns.items()):
        if name in configuration.derived_columns:
            continue
        pair = pair_by_column.get(name)
        if pair is None or pair.confirmation_reason:
            mapping = _build_plain_mapping(raw_table, configuration, column)
            mapping_by_columns[(name,)] = replace(mapping, pair=pair)
        elif pair.columns not in mapping_by_columns:
            mapping = _build_pair_mapping(raw_table, configuration, pair, used_names)
            mapping_by_columns[pair.columns] = mapping
            used_names += [variable.name for variable, _ in mapping.output_columns]
    return list(mapping_by_columns.values())


def _build_pair_mapping(
    raw_table: RawTable, configuration: PairingConfiguration, pair: Pair, used_names: list[str]
) -> ColumnMapping:
    columns = [raw_table.columns[name] for name in pair.columns]
    role = configuration.interval_roles.get(pair.name, FEATURE)
    check_choice("role", role, NON_TARGET_ROLES)
    if pair == configuration.interval_target:
        role = TARGET
    if role in (FEATURE, TARGET):
        raw_table = raw_table.copy_with_outlier_policy(configuration.outlier_policy)
    if pair.form == "set":
        read_as, cells = "set", None
        output_columns = [_build_set_column(columns[0], pair.name, used_names)]
    else:
        read_as, cells = "range", raw_table.parse_pair(pair)
        output_columns = _build_bound_columns(
            raw_table, pair, configuration.drop_inverted, used_names
        )
    return ColumnMapping(
        pair.name, columns, read_as, role, () if role == SKIP else output_columns, cells, pair
    )


def _build_plain_mapping(
    raw_table: RawTable, configuration: PairingConfiguration, column: SourceColumn
) -> ColumnMapping:
    name = column.name
    panel_role = next(
        (role for role, panel_name in configuration.panel_columns.items() if panel_name == name), ""
    )
    if name in configuration.targets:
        role = TARGET
        raw_table = raw_table.copy_with_outlier_policy(configuration.outlier_policy)
        variable, values = build_target_column(raw_table, column, configuration.target_as)
    else:
        default_role = configuration.inferred_roles.get(name) or (
            META if panel_role else infer_default_role(raw_table, column)
        )
        role = configuration.roles.get(name, default_role)
        check_choice("role", role, NON_TARGET_ROLES)
        if role == SKIP:
            return ColumnMapping(name, [column], resolve_column_type(raw_table, column), role)
        if role == FEATURE:
            raw_table = raw_table.copy_with_outlier_policy(configuration.outlier_policy)
        build_column = build_feature_column if role == FEATURE else build_meta_column
        variable, values = build_column(raw_table, column)
    variable = assign_panel_role(variable, panel_role)
    if variable.is_continuous:
        read_as = "date" if variable.is_time else "number"
    else:
        read_as = "text" if variable.is_string else "category"
    cells = None
    # A column with an unconfirmed notation remains a text meta, and its cells have the reason.
    if variable.is_continuous or (role == META and is_number_or_date(raw_table, column)):
        cells = raw_table.parse_numbers(column)
    is_type_confirmed = (
        name in configuration.roles
        or raw_table.get_column_options(name).read_as is not None
        or role == TARGET
        or panel_role == SUBJECT
    )
    return ColumnMapping(
        name,
        [column],
        read_as,
        role,
        [(variable, values)],
        cells,
        is_type_confirmed=is_type_confirmed,
    )


def _build_bound_columns(
    raw_table: RawTable, pair: Pair, drop_inverted: bool, used_names: list[str]
) -> list[ColumnData]:
    """Return the tagged lower and upper column of `pair`, each with a reader for new data."""
    cells = raw_table.parse_pair(pair)
    columns = [raw_table.columns[name] for name in pair.columns]
    derived_names = [f"{pair.name}_lo", f"{pair.name}_hi"]
    names = pair.columns if pair.form == "bounds" else make_unique_names(derived_names, used_names)
    notation = replace(get_reader_notation(columns[0], cells), deviation=cells.notation.deviation)
    has_numeric_bounds = pair.form == "bounds" and not any(column.is_text for column in columns)
    bound_columns = []
    for index, values in enumerate(resolve_inverted_bounds(cells.lo, cells.hi, drop_inverted)):
        is_upper = index == 1
        reader = Bound(
            pair.form, pair.columns, pair.factor, notation, drop_inverted, is_upper, pair.name
        )
        if has_numeric_bounds:
            variable = columns[index].variable
            previous_reader = variable.compute_value
            # The reader from an earlier pairing has the form and notation of the original file.
            if isinstance(previous_reader, Bound) and previous_reader.upper == is_upper:
                reader = replace(previous_reader, name=pair.name)
            variable = set_lossless_format(copy_with_reader(variable, reader), values)
        else:
            variable = build_numeric_column(names[index], values, cells.notation, reader)[0]
        bound_columns.append((add_tag(variable, UPPER if is_upper else LOWER, pair.name), values))
    return bound_columns


def _build_set_column(column: SourceColumn, name: str, used_names: list[str]) -> ColumnData:
    """Return `column` as a tagged categorical column whose labels are normalized sets."""
    variable = column.variable
    if name == column.name and get_tag(variable)[0] == SET and variable.is_discrete:
        reader = Category(name, variable.values, of_sets=True, respells=False)
        return copy_with_reader(variable, reader), column.values
    if name != column.name:
        name = make_unique_names([name], used_names)[0]
    set_variable, codes = build_categorical_column(name, column.parse_labels(is_set=True))
    reader = Category(column.name, set_variable.values, of_sets=True, respells=variable.is_discrete)
    return add_tag(DiscreteVariable(name, set_variable.values, reader), SET, name), codes


def _add_number_tags(features: list[ColumnData]) -> list[ColumnData]:
    """Tag plain numbers that are named as bounds, so that later widgets do not ask to pair them."""
    untagged_names = [
        variable.name
        for variable, _ in features
        if variable.is_continuous and not get_tag(variable)[0]
    ]
    bound_names = {
        untagged_names[index]
        for match in match_column_names(tuple(untagged_names))
        for index in (match.first_index, match.second_index)
    }
    return [
        (
            add_tag(variable, NUMBER, variable.name) if variable.name in bound_names else variable,
            values,
        )
        for variable, values in features
    ]


def _count_cells(raw_table: RawTable, pair: Pair) -> CellCounts:
    if pair.form == "set":
        labels = raw_table.columns[pair.columns[0]].parse_labels()
        return CellCounts(missing=int((labels == "").sum()))
    cells = raw_table.parse_pair(pair)
    return CellCounts(
        points=int(np.count_nonzero(cells.lo == cells.hi)),
        missing=int(np.count_nonzero(~cells.is_observed & ~cells.is_unreadable)),
        inverted=int(np.count_nonzero(cells.lo > cells.hi)),
        unreadable=int(cells.is_unreadable.sum()),
        open=cells.censored_count,
    )


def _add_panel_role_messages(
    raw_table: RawTable, configuration: PairingConfiguration, messages: PairingMessages
) -> None:
    """Report each subject, time or rejected date that would otherwise be a feature."""
    panel_role_by_name = dict.fromkeys(configuration.inferred_roles, "") | {
        name: panel_role for panel_role, name in configuration.panel_columns.items() if name
    }
    for name, panel_role in panel_role_by_name.items():
        if name in configuration.roles or configuration.inferred_roles.get(name) == FEATURE:
            continue
        if infer_default_role(raw_table, raw_table.columns[name]) == FEATURE:
            message = format_panel_role_message(name, panel_role)
            messages.changes.append(message)
            messages.column_by_message[message] = name

"""The scripting interface of Interval Table: `pair_intervals` and `examine_intervals`."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Literal, get_args

from Orange.data import Table

from ...core.errors import IntervalDataError, IntervalDataWarning
from ...core.messages import format_names
from ...core.parameter_checks import check_choice
from ..parsing.gross_outliers import OutlierPolicy
from ..parsing.interval_forms import Pair
from ..table.panel_roles import SUBJECT, TIME
from ..table.tags import get_tag
from .configuration import PairingConfiguration, PairingEdits, ScoredQuantity
from .parse_error_detection import MISPARSED_MESSAGE
from .raw_table import ColumnOptions, RawTable, TotalsPolicy
from .table_builder import PairingResult, build_interval_table
from .targets import TargetTypeOption

PairsLike = Mapping[str, str | Sequence[str]] | Iterable[Pair]


def pair_intervals(
    table: Table,
    pairs: PairsLike | None = None,
    target: str | None = None,
    *,
    roles: Mapping[str, str] | None = None,
    inverted: Literal["order", "missing"] = "order",
    outliers: OutlierPolicy = "keep",
    target_as: TargetTypeOption = "auto",
    scored: ScoredQuantity | None = None,
    header_rows: int | None = None,
    european: bool | None = None,
    columns: Mapping[str, ColumnOptions] | None = None,
    totals: TotalsPolicy = "detect",
    subject: str | None = None,
    time: str | None = None,
    codes_as: Literal["number", "category"] = "number",
) -> Table:
    """Convert a table's intervals to tagged pairs of columns, as Interval Table does.

    Parameters
    ----------
    table : Table
        The input table.
    pairs : mapping or iterable of Pair, default=None
        The intervals to create. A mapping gives each interval's name its (lower, upper) column
        names, or the name of one column of ranges. None detects the intervals.
    target : str, default=None
        Name of the target column or interval. None keeps the target of `table`, and "" is none.
    roles : mapping of str to {"feature", "meta", "skip"}, default=None
        Roles by column or interval name. The other roles are detected.
    inverted : {"order", "missing"}, default="order"
        Whether an interval with lower > upper has its bounds swapped or becomes missing.
    outliers : {"keep", "missing"}, default="keep"
        Whether a cell that is far from all other values of its column, such as 1055 among values
        near 1.05, is kept or becomes missing. It is reported either way.
    target_as : {"auto", "class", "number", "interval"}, default="auto"
        The type of the target.
    scored : {"centre", "lower", "upper", "width"}, default=None
        The value of an interval target that Orange's own learners and scores use. None keeps the
        choice in a table that is already paired, and is "centre" otherwise.
    header_rows : int, default=None
        Number of non-empty rows above the data, including titles. None detects it.
    european : bool, default=None
        For ambiguous cells, whether 1.234 has a thousands separator and 01/02 is day first.
        None detects it.
    columns : mapping of str to ColumnOptions, default=None
        Parsing options by column or interval name.
    totals : {"detect", "keep", "drop"}, default="detect"
        "detect" drops the rows that are certainly totals or averages, "drop" also the likely
        ones, and "keep" none.
    subject : str, default=None
        Name of the column that identifies a row's subject. None detects it, and "" is none.
    time : str, default=None
        Name of the column with a row's time. None detects it, and "" is none.
    codes_as : {"number", "category"}, default="number"
        The type of all features that may be integer codes of categories, such as 1, 2 and 3.
        A `read_as` in `columns` takes precedence.

    Returns
    -------
    Table
        The interval table.

    Raises
    ------
    IntervalDataError
        If a parameter is invalid, or `table` cannot be paired as requested.

    Warns
    -----
    IntervalDataWarning
        For each of the messages that `examine_intervals` returns.
    """
    result = examine_intervals(
        table,
        pairs,
        target,
        roles=roles,
        inverted=inverted,
        outliers=outliers,
        target_as=target_as,
        scored=scored,
        header_rows=header_rows,
        european=european,
        columns=columns,
        totals=totals,
        subject=subject,
        time=time,
        codes_as=codes_as,
    )
    for message in result.messages:
        warnings.warn(message, IntervalDataWarning, stacklevel=2)
    return result.table


def examine_intervals(
    table: Table,
    pairs: PairsLike | None = None,
    target: str | None = None,
    *,
    roles: Mapping[str, str] | None = None,
    inverted: Literal["order", "missing"] = "order",
    outliers: OutlierPolicy = "keep",
    target_as: TargetTypeOption = "auto",
    scored: ScoredQuantity | None = None,
    header_rows: int | None = None,
    european: bool | None = None,
    columns: Mapping[str, ColumnOptions] | None = None,
    totals: TotalsPolicy = "detect",
    subject: str | None = None,
    time: str | None = None,
    codes_as: Literal["number", "category"] = "number",
) -> PairingResult:
    """Convert a table as `pair_intervals` does, and return it with a report on the conversion.

    Parameters
    ----------
    table : Table
        The input table.
    pairs : mapping or iterable of Pair, default=None
        The intervals to create. A mapping gives each interval's name its (lower, upper) column
        names, or the name of one column of ranges. None detects the intervals.
    target : str, default=None
        Name of the target column or interval. None keeps the target of `table`, and "" is none.
    roles : mapping of str to {"feature", "meta", "skip"}, default=None
        Roles by column or interval name. The other roles are detected.
    inverted : {"order", "missing"}, default="order"
        Whether an interval with lower > upper has its bounds swapped or becomes missing.
    outliers : {"keep", "missing"}, default="keep"
        Whether a cell that is far from all other values of its column, such as 1055 among values
        near 1.05, is kept or becomes missing. It is reported either way.
    target_as : {"auto", "class", "number", "interval"}, default="auto"
        The type of the target.
    scored : {"centre", "lower", "upper", "width"}, default=None
        The value of an interval target that Orange's own learners and scores use. None keeps the
        choice in a table that is already paired, and is "centre" otherwise.
    header_rows : int, default=None
        Number of non-empty rows above the data, including titles. None detects it.
    european : bool, default=None
        For ambiguous cells, whether 1.234 has a thousands separator and 01/02 is day first.
        None detects it.
    columns : mapping of str to ColumnOptions, default=None
        Parsing options by column or interval name.
    totals : {"detect", "keep", "drop"}, default="detect"
        "detect" drops the rows that are certainly totals or averages, "drop" also the likely
        ones, and "keep" none.
    subject : str, default=None
        Name of the column that identifies a row's subject. None detects it, and "" is none.
    time : str, default=None
        Name of the column with a row's time. None detects it, and "" is none.
    codes_as : {"number", "category"}, default="number"
        The type of all features that may be integer codes of categories, such as 1, 2 and 3.
        A `read_as` in `columns` takes precedence.

    Returns
    -------
    PairingResult
        An object with these attributes:

        table : Table
            The interval table.
        problem_rows : Table or None
            The input rows that were dropped or have an unparsed, inverted or outlying cell, with
            the cause in the meta "Problem". None if there are no such rows.
        counts : dict of Pair to CellCounts
            For each interval, its numbers of `points`, `missing`, `inverted`, `unreadable` and
            `open` cells.
        messages : PairingMessages
            An iterable of all messages, which are also in its lists `doubts`, `unreadable` and
            `changes`.
        reports : list of ConversionReport
            The parsed and rejected cells of each column or interval, in input order.

    Raises
    ------
    IntervalDataError
        If a parameter is invalid, or `table` cannot be paired as requested.
    """
    check_choice("inverted", inverted, ("order", "missing"))
    check_choice("outliers", outliers, get_args(OutlierPolicy))
    check_choice("codes_as", codes_as, ("number", "category"))
    raw_table = RawTable(table, header_rows, european, totals)
    target_column = raw_table.columns.find_column(target) if target else None
    edits = PairingEdits(
        pairs=_normalize_pairs(raw_table, () if pairs is None else pairs),
        target=target_column.name if target_column else target,
        target_as=target_as,
        scored=scored,
        header_rows=header_rows,
        totals=totals,
        subject=subject and raw_table.columns[subject].name,
        time=time and raw_table.columns[time].name,
    )
    edits = _add_roles_and_options(edits, raw_table, roles or {}, columns or {})
    raw_table = edits.apply_column_options(raw_table)
    configuration = edits.resolve_configuration(raw_table)
    _validate_requested_columns(raw_table, edits, configuration)
    if configuration.is_misparsed and pairs is None:
        raise IntervalDataError(MISPARSED_MESSAGE)

    def is_selected(pair: Pair) -> bool:
        if pair in edits.pairs or pair == configuration.interval_target:
            return True
        first_name = pair.columns[0]
        if raw_table.get_column_options(first_name).read_as:
            return True
        # Explicit `pairs` replace the detected ones, except for sets and tagged intervals.
        is_tagged = bool(get_tag(raw_table.columns[first_name].variable)[0])
        is_candidate = pairs is None or pair.form == "set" or is_tagged
        return is_candidate and edits.roles.keys().isdisjoint(pair.columns)

    selected_pairs = tuple(filter(is_selected, configuration.pairs))
    configuration = replace(
        configuration,
        pairs=selected_pairs,
        drop_inverted=inverted == "missing",
        outlier_policy=outliers,
    )
    result = build_interval_table(raw_table, configuration)
    if codes_as == "number" or not result.integer_code_names:
        return result
    edits = edits.replace_column_options(result.integer_code_names, read_as="category")
    return build_interval_table(edits.apply_column_options(raw_table), configuration)


def _normalize_pairs(raw_table: RawTable, pairs: PairsLike) -> tuple[Pair, ...]:
    """Return `pairs` as `Pair` objects whose column names match `raw_table` exactly."""
    if isinstance(pairs, Mapping):
        pairs = [
            Pair(name, (columns,), "cell") if isinstance(columns, str) else Pair(name, (*columns,))
            for name, columns in pairs.items()
        ]

    def get_exact_name(name: str) -> str:
        return raw_table.columns[raw_table.resolve_column_name(name)].name

    return tuple(replace(pair, columns=tuple(map(get_exact_name, pair.columns))) for pair in pairs)


def _add_roles_and_options(
    edits: PairingEdits,
    raw_table: RawTable,
    roles: Mapping[str, str],
    options_by_name: Mapping[str, ColumnOptions],
) -> PairingEdits:
    """Return `edits` with the roles and options. A key names a column, or else an interval."""
    columns = raw_table.columns
    pair_by_name = {}
    if any(columns.find_column(name) is None for name in [*roles, *options_by_name]):
        pairs = edits.resolve_configuration(raw_table).pairs
        pair_by_name = {pair.name: pair for pair in pairs if not columns.find_column(pair.name)}
    for name, options in options_by_name.items():
        if not isinstance(options, ColumnOptions):
            raise IntervalDataError(f"columns[{name!r}] must be a ColumnOptions; got {options!r}.")
        pair = pair_by_name.get(name)
        edits = edits.replace_column_options(
            pair.columns if pair else (columns[name].name,), **vars(options)
        )
        if pair and options.read_as == "range":
            edits = edits.add_pair(pair)
    all_roles = {
        name if name in pair_by_name else columns[name].name: role for name, role in roles.items()
    }
    column_roles = {name: role for name, role in all_roles.items() if name not in pair_by_name}
    return replace(edits, roles=column_roles, interval_roles=all_roles)


def _validate_requested_columns(
    raw_table: RawTable, edits: PairingEdits, configuration: PairingConfiguration
) -> None:
    """Raise if `configuration` lacks the target, the subject or the time that `edits` name."""
    if edits.target and not _has_target(configuration, raw_table.resolve_column_name(edits.target)):
        names = [
            *(pair.name for pair in configuration.pairs if not pair.confirmation_reason),
            *raw_table.columns,
        ]
        raise IntervalDataError(
            f"target must name a column or an interval; got {edits.target!r}. "
            f"The data has {format_names(names, 8)}."
        )
    for panel_role, name in (SUBJECT, edits.subject), (TIME, edits.time):
        if name and configuration.panel_columns[panel_role] != name:
            raise IntervalDataError(
                f"{panel_role} must name a column that is not the target, skipped or in an "
                f"interval; got {name!r}."
            )


def _has_target(configuration: PairingConfiguration, name: str) -> bool:
    pair = configuration.interval_target
    return name in configuration.targets or bool(pair and name.casefold() == pair.name.casefold())

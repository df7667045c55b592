"""Batch matching: each row of a table of cases, such as sites or patients, supplies operands."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from Orange.data import Table

from ..core.dataset import AttributeKind
from ..core.errors import IntervalDataError
from ..core.messages import format_names
from ..core.progress import iter_with_progress
from ..data.derived import Bound, ColumnNotFoundError
from ..data.parsing.censoring import restore_censored_bounds
from ..data.parsing.column_name_patterns import match_column_names
from ..data.parsing.columns import SourceColumn, SourceColumns
from ..data.parsing.date_ranges import parse_date_range
from ..data.parsing.header_units import split_unit
from ..data.parsing.units import format_unit
from ..data.table.tags import CENSORING, find_bound_variables, get_tag
from ..data.table.variables import get_notation
from .columns import (
    CategoricalColumn,
    ColumnRegistry,
    NumericColumn,
    RegisteredColumn,
    infer_column_unit,
)
from .criteria import (
    RELATIONS,
    IntervalOperand,
    Operand,
    ParsedCriterion,
    build_unit_notation,
    check_date_order,
    convert_to_column_unit,
    parse_elements,
)
from .messages import format_reasons
from .ranking import CriteriaRanking


@dataclass(frozen=True, eq=False)
class CaseMatches:
    """The best rows for each case.

    Attributes
    ----------
    case_indices, row_indices : ndarray of int of shape (match_count,)
        The case and the data row of each match, ordered by case and then by rank.
    ranks : ndarray of int of shape (match_count,)
        Rank within the case, from 1.
    fit_scores : ndarray of shape (match_count,)
        In [0, 1].
    reasons : ndarray of object of shape (match_count,)
        Text of the Reason column.
    matched_case_count : int
        Number of cases for which some row satisfies all constraints.
    criteria : list of ParsedCriterion
        All that were applied. The cases supplied the operands of the incomplete ones.
    warnings : list of str
        Messages about converted units, unmatched columns and unknown categories.
    """

    case_indices: np.ndarray
    row_indices: np.ndarray
    ranks: np.ndarray
    fit_scores: np.ndarray
    reasons: np.ndarray
    matched_case_count: int
    criteria: list[ParsedCriterion]
    warnings: list[str]


class _CaseOperandReader:
    """Reader of operands from a raw or paired table of cases, for columns of the data."""

    def __init__(self, cases: Table) -> None:
        self._case_columns = SourceColumns(cases)
        self.warnings: list[str] = []

    @cached_property
    def _case_attribute_names(self) -> list[str]:
        """The names of the cases' tagged intervals, untagged column pairs and columns."""
        columns = self._case_columns
        tagged_names = find_bound_variables(column.variable for column in columns.values())
        pair_names = [match.name for match in match_column_names(tuple(columns))]
        return [*tagged_names, *pair_names, *columns]

    def _resolve_case_name(self, column: NumericColumn) -> str:
        """Return the cases' name for `column`, which may differ in its unit: ``weight (g)``."""
        if not column.unit:
            return column.name
        names = self._case_attribute_names
        if column.name.casefold() in map(str.casefold, names):
            return column.name
        stem = split_unit(column.name)[0].casefold()
        return next((name for name in names if split_unit(name)[0].casefold() == stem), column.name)

    def _create_column_reader(self, column: NumericColumn, unit: str = "") -> Bound:
        notation = build_unit_notation(unit)
        if column.variable.is_time:
            notation = replace(get_notation(column.variable), european=column.is_day_first)
        name = self._resolve_case_name(column)
        return Bound("cell", (name,), 1, notation, drop_inverted=False, upper=False, name=name)

    def find_source_columns(self, column: RegisteredColumn) -> list[SourceColumn]:
        """Return the cases' columns that correspond to `column`; an empty list if none does."""
        if isinstance(column, CategoricalColumn):
            return [source] if (source := self._case_columns.find_column(column.name)) else []
        try:
            return self._create_column_reader(column).find_source_columns(self._case_columns)[1]
        except ColumnNotFoundError:
            return []

    def list_unused_names(self, used_columns: Sequence[RegisteredColumn]) -> list[str]:
        """Return the cases' attributes that correspond to none of `used_columns`.

        Text columns are omitted, as they are usually labels.
        """
        used_names = {
            source.name for column in used_columns for source in self.find_source_columns(column)
        }
        unused_variables = [
            source.variable for name, source in self._case_columns.items() if name not in used_names
        ]
        names = (
            get_tag(variable)[1] or variable.name
            for variable in unused_variables
            if variable.is_primitive() and get_tag(variable)[0] != CENSORING
        )
        return list(dict.fromkeys(names))

    def read_operands(self, column: RegisteredColumn) -> list[Operand | None]:
        """Return each case's operand for `column`; None where its value is missing."""
        if not (sources := self.find_source_columns(column)):
            raise IntervalDataError(
                f"The cases have no column '{column.name}'. Rename one of theirs, or type a value."
            )
        if isinstance(column, NumericColumn):
            return self._read_interval_operands(column, sources)
        return self._read_categorical_operands(column, sources[0])

    def _read_categorical_operands(
        self, column: CategoricalColumn, source: SourceColumn
    ) -> list[Operand | None]:
        texts = source.parse_labels().tolist()
        operands = {text: parse_elements(text, column.elements) for text in set(texts) if text}
        case_elements = frozenset[str]().union(*operands.values())
        if unknown_elements := sorted(case_elements.difference(column.elements)):
            self.warnings.append(
                f"No row has the cases' {format_names(unknown_elements)} in '{column.name}'."
            )
        return [operands.get(text) or None for text in texts]

    def _read_interval_operands(
        self, column: NumericColumn, sources: list[SourceColumn]
    ) -> list[Operand | None]:
        name, source = column.name, sources[0]
        source_unit = infer_column_unit(source.variable, self._resolve_case_name(column))
        if not source.is_text and source.variable.is_time != column.variable.is_time:
            raise IntervalDataError(f"'{name}' is a date in only one of the data and the cases.")

        reader = self._create_column_reader(column, source_unit or column.unit)
        cells = reader.read_cells(self._case_columns)
        if cells.is_unreadable.any():
            case_index = int(cells.is_unreadable.argmax())
            parse_error = reader.format_parse_error(self._case_columns, case_index)
            raise IntervalDataError(f"The cases cannot be matched. {parse_error}")
        check_date_order(cells, column)
        cells = restore_censored_bounds(cells, cells.censoring_flags)

        bounds, unit = np.array([cells.lo, cells.hi]), cells.notation.unit or source_unit
        bounds = convert_to_column_unit(bounds, unit, column, f"The cases' '{name}'")
        other_units = sorted({*(cells.units or [unit])} - {"", column.unit})
        if column.unit and other_units:
            self.warnings.append(
                f"The cases' '{name}' was converted from {format_unit(other_units[0])} to "
                f"{format_unit(column.unit)}."
            )
        if source.is_text and cells.notation.dates:
            period_ends = _parse_period_ends(sources[-1], column, cells.notation.european)
            bounds[1] = np.fmax(bounds[1], period_ends)

        is_strict = [False] * len(cells.lo) if cells.is_strict is None else cells.is_strict.tolist()
        operands = map(IntervalOperand, *bounds.tolist(), is_strict)
        return [
            None if np.isnan([operand.lo, operand.hi]).any() else operand for operand in operands
        ]


def _parse_period_ends(
    source: SourceColumn, column: NumericColumn, is_day_first: bool | None
) -> np.ndarray:
    """Return the (case_count,) timestamps that end the last year, month or day of each cell."""
    texts = source.get_texts()
    ends_by_text = {
        text: parse_date_range(text, column.date_resolution, is_day_first).hi[0]
        for text in set(texts)
    }
    return np.array([ends_by_text[text] for text in texts])


def _infer_criteria(
    registry: ColumnRegistry, reader: _CaseOperandReader, fixed_criteria: Sequence[ParsedCriterion]
) -> list[ParsedCriterion]:
    """Return a default criterion for each column that both tables have and no criterion uses."""
    used_names = {criterion.column.name for criterion in fixed_criteria}
    unused_columns = [column for name, column in registry.columns.items() if name not in used_names]
    shared_columns = [column for column in unused_columns if reader.find_source_columns(column)]
    if not shared_columns:
        raise IntervalDataError(
            "The cases share no column with the data, other than those with a typed value. The "
            f"data has {format_names(registry.columns, 8)}."
        )
    unmatched_names = [
        column.name
        for column in unused_columns
        if column.kind is AttributeKind.INTERVAL and column not in shared_columns
    ]
    if unmatched_names:
        reader.warnings.append(
            f"The cases have no {format_names(unmatched_names)}, which is not matched."
        )
    return [
        ParsedCriterion(column, next(iter(RELATIONS[column.kind]))) for column in shared_columns
    ]


def match_cases(
    registry: ColumnRegistry,
    criteria: Sequence[ParsedCriterion],
    cases: Table,
    max_match_count: int,
) -> CaseMatches:
    """Return up to `max_match_count` best rows for each of `cases`.

    The cases supply the operands of the incomplete `criteria`. If all are complete, each other
    column that both tables have becomes a criterion.
    """
    if not len(cases):
        raise IntervalDataError("The cases have no rows.")
    reader = _CaseOperandReader(cases)
    fixed_criteria = [criterion for criterion in criteria if criterion.is_complete]
    templates = [criterion for criterion in criteria if not criterion.is_complete]
    templates = templates or _infer_criteria(registry, reader, fixed_criteria)
    operand_columns = [reader.read_operands(template.column) for template in templates]
    if unused_names := reader.list_unused_names([template.column for template in templates]):
        reader.warnings.append(f"No criterion uses the cases' {format_names(unused_names)}.")

    row_indices, fit_scores, reasons, matched_case_count = [], [], [], 0
    for case_index in iter_with_progress(range(len(cases))):
        case_criteria = [
            template.replace_operand(operands[case_index])
            for template, operands in zip(templates, operand_columns, strict=True)
        ]
        ranking = CriteriaRanking(registry, case_criteria + fixed_criteria)
        best_indices = ranking.weighted_ranking.rank_rows(max_match_count)
        row_indices.append(best_indices)
        fit_scores.append(ranking.weighted_ranking.fit_scores[best_indices])
        reasons.append(format_reasons(ranking, best_indices))
        matched_case_count += bool(ranking.is_feasible.any())
        del ranking  # frees its arrays before the next ranking allocates its own

    per_case_count = len(row_indices[0])
    return CaseMatches(
        case_indices=np.arange(len(cases)).repeat(per_case_count),
        row_indices=np.concatenate(row_indices),
        ranks=np.tile(np.arange(1, per_case_count + 1), len(cases)),
        fit_scores=np.concatenate(fit_scores),
        reasons=np.concatenate(reasons),
        matched_case_count=matched_case_count,
        criteria=templates + fixed_criteria,
        warnings=reader.warnings,
    )

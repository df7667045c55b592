"""Matching criteria: their relations, and the parsing and validation of user input.

A criterion is a *constraint*, which compares a column with an operand and which a row can violate,
or a *preference* (`MAXIMIZE`, `MINIMIZE`), which has no operand and only orders the rows.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ..core.dataset import AttributeKind
from ..core.errors import IntervalDataError
from ..core.messages import format_names
from ..core.parameter_checks import is_number
from ..data.cells import Notation, ParsedCells
from ..data.parsing.categories import normalize_labels
from ..data.parsing.columns import parse_cells
from ..data.parsing.date_ranges import parse_date_range
from ..data.parsing.header_units import has_bracketed_unit
from ..data.parsing.sets import parse_set
from ..data.parsing.units import TEMPERATURE_SCALES, convert_to_unit, format_unit
from ..data.table.formatting import is_time_of_day
from .columns import CategoricalColumn, ColumnRegistry, NumericColumn, RegisteredColumn

MAXIMIZE, MINIMIZE = "is as high as possible", "is as low as possible"
_NUMERIC_RELATIONS = {
    "stays within": "All of it is inside the range that you give.",
    "is at most": "Even its upper bound is no greater.",
    "is at least": "Even its lower bound is no less.",
    "is entirely above": "Even its lower bound is greater.",
    "is entirely below": "Even its upper bound is less.",
    MAXIMIZE: "The more of the other rows it beats, the better.",
    MINIMIZE: "The more of the other rows it stays under, the better.",
}
RELATIONS = {
    AttributeKind.INTERVAL: {
        "covers": "The interval holds your value, or the whole of your range.",
        "overlaps": "The interval and your range have a value in common.",
        **_NUMERIC_RELATIONS,
    },
    AttributeKind.NUMBER: _NUMERIC_RELATIONS,
    AttributeKind.CATEGORY: {
        "is one of": "It is any of the values that you give.",
        "is none of": "It is not among the values that you give.",
    },
    AttributeKind.SET: {
        "includes all of": "The set has every value that you give.",
        "includes any of": "The set has at least one of them.",
        "includes only": "The set has no other value.",
    },
}
"""The relations of each attribute kind, with their tooltips. The first is the default."""
_RELATION_ALIASES = {
    "entirely above": "is entirely above",
    "entirely below": "is entirely below",
    "high": MAXIMIZE,
    "low": MINIMIZE,
}


class IntervalOperand(NamedTuple):
    """The operand of a numeric constraint, in the column's unit. A number has ``lo == hi``."""

    lo: float
    hi: float
    is_strict: bool = False
    """Whether a half-unbounded operand excludes its finite bound, as ``<18`` does."""


Operand = IntervalOperand | frozenset[str]


class Criterion(NamedTuple):
    """A constraint or a preference on one column, for `match_intervals`.

    Parameters
    ----------
    attribute : str
        Name of an interval, numeric, categorical or set column. It may be a feature, the target
        or a meta.
    relation : str
        For an interval or a number: "covers", "overlaps", "stays within", "is at most",
        "is at least", "is entirely above" or "is entirely below"; or a preference, which no row
        can violate: "is as high as possible" or "is as low as possible". The last four have the
        short forms "entirely above", "entirely below", "high" and "low".
        For a category: "is one of" or "is none of".
        For a set: "includes all of", "includes any of" or "includes only".
    value : str, float, pair of float, collection of str or None, default=None
        The operand. Text is parsed as a cell is, such as "10-20 kg", "<18" or "June 2024", and is
        converted to the column's unit. Numbers are in the column's unit. If None, each of the
        `cases` of `match_intervals` supplies the value. A preference ignores it.
    weight : float, default=1
        Finite and > 0. The weight of the criterion in the geometric mean that is a row's fit.
    must : bool, default=False
        Whether a row that violates the constraint gets a fit of 0 and ranks after all that do
        not. A preference ignores it.

    Examples
    --------
    >>> Criterion("temp", "stays within", "5-25", must=True)
    Criterion(attribute='temp', relation='stays within', value='5-25', weight=1, must=True)
    """

    attribute: str
    relation: str
    value: str | float | Collection[float] | Collection[str] | None = None
    weight: float = 1
    must: bool = False


@dataclass(frozen=True, eq=False)
class ParsedCriterion:
    """A validated `Criterion`, with its column resolved and its value parsed."""

    column: RegisteredColumn
    relation: str
    weight: float = 1
    is_required: bool = False
    operand: Operand | None = None
    """None for a preference, and for a constraint that has no value yet."""

    @property
    def is_preference(self) -> bool:
        """Whether the criterion only orders the rows, so that none can violate it."""
        return self.relation in (MAXIMIZE, MINIMIZE)

    @property
    def is_complete(self) -> bool:
        """Whether the criterion can be evaluated without an operand from a case."""
        return self.is_preference or self.operand is not None

    def replace_operand(self, operand: Operand | None) -> "ParsedCriterion":
        """Return a copy with the given `operand`."""
        return replace(self, operand=operand)

    @property
    def predicate_text(self) -> str:
        """The relation and the formatted operand, such as ``is at most 20 kg``."""
        if isinstance(self.operand, frozenset):
            return f"{self.relation} {', '.join(sorted(self.operand))}"
        if self.operand is None or not isinstance(self.column, NumericColumn):
            return self.relation
        lo, hi, is_strict = self.operand
        operand_text = self.column.formatter.format_interval(lo, hi, is_strict=is_strict)
        return f"{self.relation} {operand_text}"

    def __str__(self) -> str:
        return f"{self.column.name} {self.predicate_text}"


def parse_criteria(
    registry: ColumnRegistry, criteria: Iterable[Sequence[Any]]
) -> list[ParsedCriterion]:
    """Parse `criteria`, each of which is a `Criterion` or a tuple of its first fields."""
    parsed_criteria = []
    for fields in criteria:
        if isinstance(fields, str) or not 2 <= len(fields) <= len(Criterion._fields):
            raise IntervalDataError(
                f"A criterion must be a Criterion or a tuple of 2 to {len(Criterion._fields)} "
                f"items, such as ('weight', 'is at most', 20); got {fields!r}."
            )
        criterion = Criterion(*fields)
        parsed_criteria.append(parse_criterion(criterion, registry[criterion.attribute]))
    return parsed_criteria


def parse_criterion(criterion: Criterion, column: RegisteredColumn) -> ParsedCriterion:
    """Validate the relation and the weight of `criterion`, and parse its value for `column`."""
    relation = _RELATION_ALIASES.get(criterion.relation, criterion.relation)
    # A number accepts the interval relations, as an interval of zero width.
    kind = AttributeKind.INTERVAL if isinstance(column, NumericColumn) else column.kind
    if relation not in (valid_relations := RELATIONS[kind]):
        raise IntervalDataError(
            f"The relation '{criterion.relation}' does not apply to '{column.name}'. Use "
            f"{format_names(valid_relations, len(valid_relations))}."
        )
    if not (is_number(criterion.weight) and 0 < criterion.weight < np.inf):
        raise IntervalDataError(
            f"The weight of '{column.name}' must be a finite number > 0; got {criterion.weight!r}."
        )
    parsed = ParsedCriterion(column, relation, criterion.weight)
    if parsed.is_preference:
        return parsed
    operand = _parse_operand(criterion.value, column)
    return replace(parsed, is_required=bool(criterion.must), operand=operand)


def _parse_operand(value: object, column: RegisteredColumn) -> Operand | None:
    if value is None or (isinstance(value, str) and not value.strip()):
        return None
    if isinstance(column, CategoricalColumn):
        return _parse_categorical_operand(value, column)
    if not isinstance(value, str):
        return _convert_numbers_to_operand(value, column)
    if column.variable.is_time:
        return _parse_time_operand(value, column)
    return _parse_numeric_operand(value, column)


def _parse_categorical_operand(value: object, column: CategoricalColumn) -> frozenset[str] | None:
    elements = parse_elements(value, column.elements)
    if unknown_elements := sorted(elements.difference(column.elements)):
        raise IntervalDataError(
            f"'{column.name}' has no value {format_names(unknown_elements)}. It has "
            f"{format_names(column.elements, 8)}."
        )
    return elements or None


def _convert_numbers_to_operand(value: object, column: NumericColumn) -> IntervalOperand:
    bounds: list[Any] = list(value) if isinstance(value, Collection) else [value]
    if len(bounds) not in (1, 2) or not all(is_number(x) and not np.isnan(x) for x in bounds):
        raise IntervalDataError(
            f"The value for '{column.name}' must be text, or one or two numbers that are not NaN; "
            f"got {value!r}."
        )
    return IntervalOperand(float(min(bounds)), float(max(bounds)))


def _parse_time_operand(text: str, column: NumericColumn) -> IntervalOperand:
    cells = parse_date_range(text, column.date_resolution, column.is_day_first)
    requires_time_of_day = is_time_of_day(column.variable)
    if not cells.is_observed[0] or cells.notation.dates == requires_time_of_day:
        requirement = "a date or a range of dates"
        if requires_time_of_day:
            requirement = "a time of day or a range of times"
        raise IntervalDataError(f"'{text}' is not {requirement}, which '{column.name}' needs.")
    check_date_order(cells, column)
    return IntervalOperand(float(cells.lo[0]), float(cells.hi[0]), cells.is_strict is not None)


def _parse_numeric_operand(text: str, column: NumericColumn) -> IntervalOperand:
    # If the column has no unit, a name such as "temperature" shows that K is kelvin, not 1,000.
    header = "" if column.unit else column.name
    cells = parse_cells(np.array([text], dtype=object), build_unit_notation(column.unit), header)
    if not cells.is_observed[0] or cells.notation.dates or cells.notation.times:
        unit_text = f" in {format_unit(column.unit)}" if column.unit else ""
        raise IntervalDataError(
            f"'{text}' is not a number or a range{unit_text}, which '{column.name}' needs."
        )
    bounds, unit = np.sort(np.r_[cells.lo, cells.hi]), cells.notation.unit or ""
    lo, hi = convert_to_column_unit(bounds, unit, column, f"'{text}'").tolist()
    return IntervalOperand(lo, hi, cells.is_strict is not None)


def parse_elements(value: object, valid_elements: Collection[str]) -> frozenset[str]:
    """Return the categories or set elements in `value`, normalized to match `valid_elements`.

    Text is split into elements unless all of it is a valid one, which may contain a comma.
    """

    def normalize_elements(elements: Collection[object]) -> frozenset[str]:
        texts = np.array([*map(str, elements)], dtype=object)
        return frozenset(normalize_labels(texts, list(valid_elements)))

    if not isinstance(value, str):
        return normalize_elements(value if isinstance(value, Collection) else [value])
    unsplit = normalize_elements([value.strip()])
    return unsplit if unsplit.issubset(valid_elements) else normalize_elements(parse_set(value))


def check_date_order(cells: ParsedCells, column: NumericColumn) -> None:
    """Raise if the order of day and month in `cells` is ambiguous and `column` does not fix it."""
    notation = cells.notation
    if notation.dates and cells.ambiguous_text and (notation.european is None or notation.guessed):
        raise IntervalDataError(
            f"'{cells.ambiguous_text}' may have the day or the month first, and the data's "
            f"'{column.name}' does not show which. Write the year first, as in 2024-12-31."
        )


def build_unit_notation(unit: str) -> Notation:
    """Return the notation that parses operands for a normalized `unit`, which may be empty."""
    if unit in TEMPERATURE_SCALES:
        # K is kelvin here, not 1,000. Temperature scales are converted after parsing.
        return Notation(magnitudes=False)
    return Notation(unit=unit or None)


def convert_to_column_unit(
    bounds: np.ndarray, unit: str, column: NumericColumn, value_label: str
) -> np.ndarray:
    """Convert `bounds` from `unit` to that of `column`; `value_label` names them in an error."""
    if not unit or (not column.unit and has_bracketed_unit(unit, column.name)):
        return bounds
    if not column.unit:
        raise IntervalDataError(
            f"{value_label} is in {format_unit(unit)}, but the unit of the data's "
            f"'{column.name}' is not known. Give plain numbers in the data's own unit, or put "
            "that unit in brackets after the column's name."
        )
    if (converted_bounds := convert_to_unit(bounds, unit, column.unit)) is None:
        raise IntervalDataError(
            f"{value_label} is in {format_unit(unit)}, which does not convert to the data's "
            f"{format_unit(column.unit)}."
        )
    return converted_bounds

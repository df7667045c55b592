"""Column readers: the `compute_value` objects that parse a model's columns from any table.

A reader finds its source columns by tag or name, and not by variable, because a new file has other
cell texts and may be given other types. Pickled models refer to `Bound`, `Number` and `Category` by
this module's path and by their field names.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from Orange.data import Instance, Table

from ..core.errors import IntervalDataError
from .cells import Notation, ParsedCells
from .parsing.categories import encode_labels, normalize_labels, normalize_sets
from .parsing.censoring import (
    impute_censored_bounds,
    restore_censored_bounds,
    sample_nonzero_bounds,
)
from .parsing.column_name_patterns import match_column_names
from .parsing.columns import SourceColumn, SourceColumns
from .parsing.grammar import split_magnitude
from .parsing.header_units import infer_header_unit, select_unit_header
from .parsing.interval_forms import parse_form, resolve_inverted_bounds
from .parsing.notation_inference import compute_magnitude_distance
from .parsing.numbers import detect_cell_patterns
from .parsing.units import (
    apply_conversion_factor,
    can_convert_unit,
    format_unit,
    get_conversion_factor,
    normalize_unit,
)
from .table.censoring import get_censoring_flags
from .table.tags import LOWER, VariableT, find_bound_variables, get_tag, get_unit

# Fewer values may all be below 1% by coincidence.
_MIN_FRACTION_COUNT = 3


class ColumnNotFoundError(IntervalDataError):
    """The table lacks a source column of a `ColumnReader`."""


class ColumnReader(ABC):
    """Base class of a `compute_value` that reads one column from any table.

    In a domain conversion, Orange copies a column if the two variables are equal, which includes
    their `compute_value`. Otherwise it calls `compute_value`, or fills in NaN if there is none. So
    equality of readers means that the other column can be copied unchanged:

    - Two readers are equal if they produce the same quantity in the same unit, regardless of the
      notation of their files. Concatenate and Test & Score need this for separately paired tables.
    - A reader equals None, the `compute_value` of a column that was saved as text and reloaded.
      Otherwise a model of a reloaded table would get only NaN from a newly paired one.

    The second rule is not transitive: None equals a reader in kg and one in g, which differ. Orange
    only compares two variables at a time, so it does not depend on transitivity.
    """

    @abstractmethod
    def read_values(self, columns: SourceColumns) -> np.ndarray:
        """Return the (row_count,) values. Raise `ColumnNotFoundError` if a source is absent."""

    @abstractmethod
    def _is_equivalent(self, other: Any) -> bool:
        """Return whether the output of `other`, a reader of the same class, can be copied."""

    def __eq__(self, other: object) -> bool:
        return other is None or (type(other) is type(self) and self._is_equivalent(other))

    def __hash__(self) -> int:
        return hash(None)  # equal objects must have equal hashes

    def __call__(self, data: Table | Instance) -> np.ndarray:
        if isinstance(data, Instance):
            return self(Table.from_list(data.domain, [data]))[0]
        try:
            return self.read_values(SourceColumns(data).merge_header_rows())
        except ColumnNotFoundError:
            return np.full(len(data), np.nan)  # as Orange does for any absent column


def copy_with_reader(variable: VariableT, reader: ColumnReader) -> VariableT:
    """Copy `variable` with `reader` as its `compute_value`, unless another widget computes it."""
    is_raw = variable.compute_value is None or isinstance(variable.compute_value, ColumnReader)
    return variable.copy(compute_value=reader) if is_raw else variable.copy()


def _get_required_column(columns: SourceColumns, name: str) -> SourceColumn:
    try:
        return columns[name]
    except IntervalDataError as error:
        raise ColumnNotFoundError(str(error)) from None


def _get_reader_notation(column: SourceColumn) -> Notation | None:
    """Return the notation with which the column was parsed, if pairing produced it."""
    return getattr(column.variable.compute_value, "notation", None)


class _NumericColumnReader(ColumnReader):
    """Base class of the readers that parse numbers and convert them to the training unit."""

    notation: Notation

    @abstractmethod
    def find_source_columns(self, columns: SourceColumns) -> tuple[str, list[SourceColumn]]:
        """Return the form in which `columns` has the values, and the source columns."""

    @abstractmethod
    def _parse_sources(
        self, form: str, sources: list[SourceColumn], notation: Notation, columns: SourceColumns
    ) -> ParsedCells:
        """Parse `sources`, with infinities for censored bounds. `columns` is the whole table."""

    @property
    def _unit(self) -> str:
        return normalize_unit(self.notation.unit or "")

    def _is_equivalent(self, other: "_NumericColumnReader") -> bool:
        if other.notation.guessed != self.notation.guessed:
            return False
        if self._unit and other._unit:
            return self._unit == other._unit
        return {self.notation.magnitudes, other.notation.magnitudes} != {True, False}

    def read_cells(self, columns: SourceColumns) -> ParsedCells:
        """Parse the source columns with the training notation, and impute censored bounds."""
        form, sources = self.find_source_columns(columns)
        input_notation = _get_reader_notation(sources[0])
        has_text = any(source.is_text for source in sources)
        notation = replace(self.notation, unit=self._unit)
        # These numbers cannot have misparsed thousands separators.
        if input_notation or (not has_text and columns.has_decimal_comma is False):
            notation = replace(notation, european=False)
        cells = self._parse_sources(form, sources, notation, columns)
        factor = self._compute_unit_factor(sources) * self._infer_percent_factor(cells, sources)
        # If the input was paired with a default separator, it may be off by a factor of 1000.
        is_scale_uncertain = input_notation and input_notation.guessed and not input_notation.dates
        if is_scale_uncertain and self.notation.typical:
            factor *= min(
                (1, 1e-3, 1e3),
                key=lambda scale: compute_magnitude_distance(cells, self.notation, scale * factor),
            )
        lo, hi = (
            apply_conversion_factor(cells.lo, factor),
            apply_conversion_factor(cells.hi, factor),
        )
        return impute_censored_bounds(replace(cells, lo=lo, hi=hi))

    def _infer_percent_factor(self, cells: ParsedCells, sources: list[SourceColumn]) -> float:
        """Return the factor between percentages and fractions, or 1.

        A spreadsheet's cell that shows 5% is 5 from the add-on's reader, and 0.05 from Orange's.
        """
        input_unit = cells.notation.unit if cells.units else get_unit(sources[0].variable)
        typical = self.notation.typical or 0
        if input_unit == "%" and not self._unit and 0 < typical < 1:
            factor = 0.01
        elif self._unit == "%" and not input_unit and typical >= 1:
            bounds = np.abs(sample_nonzero_bounds(cells))
            factor = 100 if len(bounds) >= _MIN_FRACTION_COUNT and bounds.max() <= 1 else 1
        else:
            return 1
        return min((1, factor), key=partial(compute_magnitude_distance, cells, self.notation))

    def _compute_unit_factor(self, sources: list[SourceColumn]) -> float:
        """Return the factor from numeric `sources` to the training unit; 1 for text sources."""
        if not self._unit or any(source.is_text for source in sources):
            return 1
        input_unit, input_notation = get_unit(sources[0].variable), _get_reader_notation(sources[0])
        # Release 0.1.0 stored the unit only in the reader; the header of such a column is ignored.
        if input_unit is None and not (input_notation and input_notation.unit):
            header = select_unit_header([source.name for source in sources])
            input_unit = infer_header_unit(header, [self._unit]) or None
        if input_unit is None:
            return 1
        if self.notation.magnitudes is False:  # the training unit may be "$ k", and the input's "$"
            parts = [split_magnitude(part) for part in self._unit.split(" ")]
            exponent = sum(part_exponent for part_exponent, _ in parts)
            base_unit = " ".join(part_unit for _, part_unit in parts if part_unit)
            if exponent and normalize_unit(base_unit) == input_unit:
                return 10.0**-exponent
        factor = get_conversion_factor(normalize_unit(input_unit), self._unit) if input_unit else 1
        if factor is None:
            raise IntervalDataError(
                f"'{sources[0].name}' is in {input_unit}, and the model needs it in {self._unit}."
            )
        return factor

    def format_parse_error(self, columns: SourceColumns, row_index: int) -> str:
        """Return the message for a row that is unreadable, which names the invalid cell."""
        _, sources = self.find_source_columns(columns)
        texts = [source.get_texts(slice(row_index, row_index + 1))[0] for source in sources]
        patterns = detect_cell_patterns(texts)
        is_invalid = [
            not pattern.number_tokens
            or not can_convert_unit(pattern.unit or self._unit, self._unit)
            for pattern in patterns
        ]
        index = int(np.argmax(is_invalid))
        reason = "cannot be read"
        if (unit := patterns[index].unit) and self._unit and is_invalid[index]:
            reason = (
                f"is in '{format_unit(unit)}', which cannot be converted to "
                f"'{format_unit(self._unit)}'"
            )
        return f"In row {row_index + 1}, '{texts[index]}' of '{sources[index].name}' {reason}."


@dataclass(frozen=True, eq=False)
class Bound(_NumericColumnReader):
    """Reader of one bound of an interval."""

    form: str
    """The form of the interval in the training data; a key of `INTERVAL_FORMS`."""
    sources: tuple[str, ...]
    """Names of the source columns in the training data."""
    factor: float
    """The `Pair.factor` of `form`."""
    notation: Notation
    """The parsing parameters that were fitted to the training data."""
    drop_inverted: bool
    """Whether an interval with lower > upper is missing (True) or has its bounds swapped."""
    upper: bool
    """Whether this reads the upper bound (True) or the lower bound."""
    name: str = ""
    """Name of the interval; "" in model format 1."""
    InheritEq = True  # tells Orange that the inherited __eq__ and __hash__ are intended

    def _is_equivalent(self, other: Any) -> bool:
        if self.upper != other.upper:
            return False
        has_same_name = self.name == other.name or not (self.name and other.name)
        # Different limits give different values. Imputed bounds differ slightly between any two
        # files; they are not compared, or Concatenate could not join tables with censored cells.
        has_same_limits = (
            self.notation.floor == other.notation.floor
            and self.notation.ceiling == other.notation.ceiling
        )
        is_censored = self.notation.has_open_ends or other.notation.has_open_ends
        return (
            has_same_name and super()._is_equivalent(other) and (has_same_limits or not is_censored)
        )

    def find_source_columns(self, columns: SourceColumns) -> tuple[str, list[SourceColumn]]:
        """Look for tagged bounds, then for the training columns, and then for any other form."""
        name_key = self.name.casefold()
        tagged_bounds = find_bound_variables(column.variable for column in columns.values())
        tagged_names = [name for name in tagged_bounds if name.casefold() == name_key]
        for name in sorted(tagged_names, key=lambda name: name != self.name):  # exact match first
            if all(sides := tagged_bounds[name]):
                return "bounds", [columns[variables[-1].name] for variables in sides]
        sources = [columns.find_column(source) for source in self.sources]
        if None not in sources:
            return self.form, [source for source in sources if source]
        names = tuple(columns)
        for match in match_column_names(names):
            if match.name.casefold() == name_key and not match.confirmation_reason:
                indices = match.first_index, match.second_index
                return match.form, [columns[names[index]] for index in indices]
        if name_key and (column := columns.find_column(name_key)) and column.is_text:
            return "cell", [column]
        return self.form, [_get_required_column(columns, source) for source in self.sources]

    def _parse_sources(
        self, form: str, sources: list[SourceColumn], notation: Notation, columns: SourceColumns
    ) -> ParsedCells:
        role, name = get_tag(sources[0].variable)
        is_paired = role == LOWER
        if is_paired:  # pairing has already resolved its missing-value codes and blank bounds
            notation = replace(notation, codes=(), blank="missing")
        factor = self.factor if form == self.form else 1
        if form == "deviation":  # the deviation is in the training unit, and `sources` may not be
            factor /= self._compute_unit_factor(sources)
        cells = parse_form(form, sources, factor, notation, columns)
        lo, hi = resolve_inverted_bounds(cells.lo, cells.hi, self.drop_inverted)
        censoring_flags = get_censoring_flags(columns.table, name) if is_paired else None
        return restore_censored_bounds(replace(cells, lo=lo, hi=hi), censoring_flags)

    def read_values(self, columns: SourceColumns) -> np.ndarray:
        """Return the (row_count,) upper or lower bounds."""
        cells = self.read_cells(columns)
        return cells.hi if self.upper else cells.lo


@dataclass(frozen=True, eq=False)
class Number(_NumericColumnReader):
    """Reader of a column of single numbers or dates."""

    source: str
    """Name of the source column."""
    notation: Notation
    """The parsing parameters that were fitted to the training data."""
    InheritEq = True

    def _is_equivalent(self, other: Any) -> bool:
        return self.source == other.source and super()._is_equivalent(other)

    def find_source_columns(self, columns: SourceColumns) -> tuple[str, list[SourceColumn]]:
        """Return the form "number" and the one source column."""
        return "number", [_get_required_column(columns, self.source)]

    def _parse_sources(
        self, form: str, sources: list[SourceColumn], notation: Notation, columns: SourceColumns
    ) -> ParsedCells:
        return parse_form(form, sources, 1, notation, columns)

    def read_values(self, columns: SourceColumns) -> np.ndarray:
        """Return the (row_count,) numbers."""
        return self.read_cells(columns).lo


@dataclass(frozen=True, eq=False)
class Category(ColumnReader):
    """Reader of a categorical column or a set attribute."""

    source: str
    """Name of the source column."""
    values: tuple[str, ...]
    """The labels of the training data, in the order of their codes."""
    of_sets: bool = False
    """Whether each label is a set, such as ``{a, b}``."""
    respells: bool = True
    """Whether the source is categorical too, with labels that need normalization.

    The reader then does not equal None, or Orange would copy the source without normalizing it.
    """
    InheritEq = True

    def __eq__(self, other: object) -> bool:
        return not (other is None and self.respells) and super().__eq__(other)

    __hash__ = ColumnReader.__hash__

    def _is_equivalent(self, other: Any) -> bool:
        # Orange maps the labels of equal variables by exact text, so none may need normalization.
        if self.of_sets != other.of_sets:
            return False
        if tuple(other.values) == tuple(self.values):
            return True
        labels = np.array(other.values, dtype=object)
        normalize = normalize_sets if self.of_sets else normalize_labels
        return bool((normalize(labels, self.values) == labels).all())

    def read_labels(self, columns: SourceColumns) -> np.ndarray:
        """Return the (row_count,) labels, normalized to `values`; "" where missing."""
        return _get_required_column(columns, self.source).parse_labels(self.of_sets, self.values)

    def read_values(self, columns: SourceColumns) -> np.ndarray:
        """Return the (row_count,) indices into `values`; NaN for a missing or unseen label."""
        return encode_labels(self.read_labels(columns), self.values)

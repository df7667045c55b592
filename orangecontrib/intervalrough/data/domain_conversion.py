"""Conversion of new data, raw or paired, to a model's training domain, with error reporting.

Orange's own domain conversion silently gives NaN for a column that is absent, or to which the new
file's reader gave another type.
"""

import operator
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from Orange.data import DiscreteVariable, Domain, Table, Variable

from ..core.errors import IntervalDataError
from .cells import Notation, ParsedCells
from .derived import Bound, Category, ColumnNotFoundError, ColumnReader, Number
from .parsing.categories import encode_labels, list_unique_labels
from .parsing.columns import SourceColumns
from .table.builders import build_table
from .table.interval_names import find_renamed_intervals, iter_lineage
from .table.schema import build_schema
from .table.tags import LOWER, SET, UPPER, add_tag, find_bound_variables, get_tag, get_unit
from .table.variables import ColumnData


@dataclass(frozen=True, eq=False)
class ConvertedData:
    """New data in the training domain, with the cells that could not be converted."""

    table: Table
    """The features. A set attribute has the training sets first, followed by any unseen sets."""
    unreadable_masks: dict[str, np.ndarray]
    """(row_count,) masks of the unreadable cells, for each attribute that has any."""
    unseen_masks: dict[str, np.ndarray]
    """(row_count,) masks of the unseen categories, which are NaN in `table`, by attribute."""
    header_row_count: int = 0
    """Number of leading rows that belong to the file's header."""
    error_message: str = ""
    """Describes the first unreadable cell, or else the first unseen category; "" if neither."""
    censoring_flags: dict[str, np.ndarray | None] = field(default_factory=dict)
    """`ParsedCells.censoring_flags` for each interval that was parsed."""

    @property
    def unusable_count(self) -> int:
        """Number of unusable rows, excluding header rows."""
        return int(self.is_unusable.sum()) - self.header_row_count

    @cached_property
    def is_unusable(self) -> np.ndarray:
        """(row_count,) mask of the rows that get no prediction.

        These are header rows, rows with an unreadable cell, and rows whose only values are unseen
        categories.
        """
        is_header = np.arange(len(self.table)) < self.header_row_count
        is_unusable = np.any([is_header, *self.unreadable_masks.values()], axis=0)
        if self.unseen_masks:
            has_unseen_category = np.any([*self.unseen_masks.values()], axis=0)
            is_unusable |= has_unseen_category & np.isnan(self.table.X).all(axis=1)
        return is_unusable


def convert_to_domain(
    data: Table, domain: Domain, unused_attributes: Collection[str] = ()
) -> ConvertedData:
    """Convert `data` to the features of `domain`.

    An unreadable cell of one of the `unused_attributes` is a missing value, and is not reported.
    """
    variables, input_variables = domain.attributes, data.domain.attributes
    if len(variables) == len(input_variables) and all(
        map(operator.is_, variables, input_variables)
    ):
        return ConvertedData(data, {}, {})
    if all(_has_same_variable(data.domain, variable) for variable in variables):
        return ConvertedData(data.transform(Domain(variables)), {}, {})
    build_schema(data.domain).validate()
    converter = _DomainConverter(data, domain, unused_attributes)
    try:
        table = build_table(list(map(converter.convert_feature, variables)), row_count=len(data))
    except ColumnNotFoundError as error:
        raise IntervalDataError(f"The model cannot predict. {error}") from None
    return ConvertedData(
        table,
        converter.unreadable_masks,
        converter.unseen_masks,
        converter.columns.header_row_count,
        next(iter(converter.parse_errors + converter.unseen_category_errors), ""),
        converter.censoring_flags,
    )


def convert_to_domain_or_raise(data: Table, domain: Domain) -> Table:
    """Convert `data`, and raise `IntervalDataError` if any cell is unreadable."""
    if (converted := convert_to_domain(data, domain)).unreadable_masks:
        raise IntervalDataError(converted.error_message)
    return converted.table


def _has_same_variable(domain: Domain, variable: Variable) -> bool:
    """Return whether `domain` has `variable` itself, and not an equal one from another file."""
    if variable.name not in domain:
        return False
    input_variable = domain[variable.name]
    if isinstance(variable.compute_value, ColumnReader | None):
        return input_variable is variable
    return input_variable == variable and (
        not variable.is_discrete or input_variable.values == variable.values
    )


class _DomainConverter:
    """Converts one feature at a time, and accumulates the fields of `ConvertedData`."""

    def __init__(self, data: Table, domain: Domain, unused_attributes: Collection[str]) -> None:
        self.columns = SourceColumns(data).merge_header_rows()
        self.unreadable_masks: dict[str, np.ndarray] = {}
        self.unseen_masks: dict[str, np.ndarray] = {}
        self.censoring_flags: dict[str, np.ndarray | None] = {}
        self.parse_errors: list[str] = []
        self.unseen_category_errors: list[str] = []
        self._data, self._unused_attributes = data, unused_attributes
        self._training_bounds = find_bound_variables(
            [*iter_lineage(variable)][-1] for variable in domain.attributes
        )
        self._new_interval_names = find_renamed_intervals(domain.attributes)
        # The two bounds of an interval share one parse. The key is (name, is_bound).
        self._cell_cache: dict[tuple[str, bool], ParsedCells] = {}

    def convert_feature(self, variable: Variable) -> ColumnData:
        """Read the raw variable that `variable` derives from, and apply any preprocessing."""
        data = self._data
        *preprocessed_variables, raw_variable = iter_lineage(variable)
        is_readable = raw_variable.is_primitive() and isinstance(
            raw_variable.compute_value, ColumnReader | None
        )
        if _has_same_variable(data.domain, variable) or not is_readable:
            return variable, data.get_column(variable)
        if raw_variable.is_discrete:
            raw_column = self._read_categorical_column(raw_variable)
        else:
            raw_column = raw_variable, self._read_numeric_values(raw_variable)
        if not preprocessed_variables:
            return raw_column
        _, values = raw_column
        if raw_variable.is_discrete:  # a preprocessor has no codes for unseen sets
            values = np.where(values < len(raw_variable.values), values, np.nan)
        # A preprocessor such as model-based imputation also reads the other columns.
        other_columns = [
            (other, data.get_column(other))
            for other in data.domain.attributes
            if other.name != raw_variable.name
        ]
        raw_table = build_table([(raw_variable, values), *other_columns], row_count=len(data))
        return variable, raw_table.get_column(variable)

    def _read_categorical_column(self, variable: DiscreteVariable) -> ColumnData:
        name, reader, is_set = variable.name, variable.compute_value, get_tag(variable)[0] == SET
        source = name if reader is None or self.columns.find_column(name) else reader.source
        labels = Category(source, variable.values, is_set).read_labels(self.columns)
        codes = encode_labels(labels, variable.values)
        if not (is_unseen := np.isnan(codes) & (labels != "")).any():
            return variable, codes
        if is_set:  # an unseen set can still share elements with the training sets
            sets = variable.values + list_unique_labels(labels[is_unseen])
            return add_tag(DiscreteVariable(name, sets), SET, name), encode_labels(labels, sets)
        self.unseen_masks[name] = is_unseen
        row_index = int(is_unseen.argmax())
        self.unseen_category_errors.append(
            f"In row {row_index + 1}, '{labels[row_index]}' is not a known value of '{name}'."
        )
        return variable, codes

    def _read_numeric_values(self, variable: Variable) -> np.ndarray:
        role, interval_name = get_tag(variable)
        is_bound = role in (LOWER, UPPER)
        name = interval_name if is_bound else variable.name
        reader = variable.compute_value
        if reader is None:  # the training table was saved as text, or by release 0.1.0
            reader = self._build_default_reader(variable, name, role)
        if is_bound and isinstance(reader, Bound):
            reader = replace(reader, name=name)
        if (key := (name, is_bound)) not in self._cell_cache:
            attribute_name = self._new_interval_names.get(name, name) if is_bound else name
            self._cell_cache[key] = self._read_cells(reader, attribute_name, is_bound)
        cells = self._cell_cache[key]
        return cells.hi if isinstance(reader, Bound) and reader.upper else cells.lo

    def _build_default_reader(self, variable: Variable, name: str, role: str) -> Bound | Number:
        notation = Notation(unit=get_unit(variable))
        if role in (LOWER, UPPER) and all(sides := self._training_bounds[name]):
            sources = tuple(variables[0].name for variables in sides)
            return Bound("bounds", sources, 1, notation, drop_inverted=False, upper=role == UPPER)
        return Number(name, notation)

    def _read_cells(self, reader: Bound | Number, name: str, is_bound: bool) -> ParsedCells:
        """Parse the attribute `name`, and record its censoring flags and unreadable cells."""
        cells = reader.read_cells(self.columns)
        if is_bound:
            self.censoring_flags[name] = cells.censoring_flags
        if cells.is_unreadable.any() and name not in self._unused_attributes:
            self.unreadable_masks[name] = cells.is_unreadable
            row_index = int(cells.is_unreadable.argmax())
            self.parse_errors.append(reader.format_parse_error(self.columns, row_index))
        if cells.confirmation_reason and not cells.censored_count:
            raise IntervalDataError(f"The model cannot read '{name}'. {cells.confirmation_reason}")
        return cells

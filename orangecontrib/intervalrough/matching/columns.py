"""The columns of a table that criteria can refer to, with their cached statistics."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from Orange.data import Table, Variable

from ..core.dataset import NO_ROWS_MESSAGE, AttributeKind
from ..core.errors import IntervalDataError
from ..core.messages import format_names
from ..core.multicriteria import compute_dominance_scores, compute_spread
from ..core.preprocessing.sampling import compute_canonical_order
from ..data.parsing.header_units import split_unit
from ..data.parsing.sets import parse_set
from ..data.parsing.units import normalize_unit
from ..data.table.arrays import build_numeric_dataset
from ..data.table.censoring import get_strict_bound_mask, replace_censored_bounds
from ..data.table.formatting import ValueFormatter
from ..data.table.interval_names import iter_lineage
from ..data.table.tags import NUMBER, SET, get_tag, get_unit


def infer_column_unit(variable: Variable, attribute_name: str) -> str:
    """Return the normalized unit of the cells, or else that in the attribute or column name.

    The result is empty if none of them has a unit.
    """
    if variable.is_time:
        return ""
    cell_unit = normalize_unit(get_unit(variable) or "")
    return cell_unit or split_unit(attribute_name)[1] or split_unit(variable.name)[1]


@dataclass(frozen=True, eq=False)
class NumericColumn:
    """An interval or numeric column.

    Attributes
    ----------
    name : str
        The attribute name.
    kind : AttributeKind
        `INTERVAL` or `NUMBER`.
    variable : Variable
        For an interval, its lower bound.
    lo, hi : ndarray of shape (row_count,)
        The bounds, with imputed finite values for censored ones.
    raw_bounds : tuple of two ndarrays of shape (row_count,)
        The bounds, with infinity for censored ones.
    is_strict : ndarray of bool of shape (row_count,)
        Whether a censored cell excludes its finite bound, as ``<18`` does.
    """

    name: str
    kind: AttributeKind
    variable: Variable
    lo: np.ndarray
    hi: np.ndarray
    raw_bounds: tuple[np.ndarray, np.ndarray]
    is_strict: np.ndarray

    @cached_property
    def scale(self) -> float:
        """The robust spread of the values, by which violations are divided."""
        return compute_spread(self.lo, self.hi)

    @cached_property
    def dominance_degrees(self) -> np.ndarray:
        """The (row_count,) mean possible degrees that a row is greater than another row."""
        return compute_dominance_scores(self.lo, self.hi)

    @cached_property
    def unit(self) -> str:
        """The normalized unit of measurement, or an empty string."""
        return infer_column_unit(self.variable, self.name)

    @cached_property
    def date_resolution(self) -> str:
        """The coarsest `datetime64` unit that represents all values: "M", "D" or "s"."""
        bounds = np.r_[self.lo, self.hi]
        timestamps = bounds[np.isfinite(bounds)].astype("datetime64[s]")
        for resolution in "M", "D":
            if (timestamps.astype(f"datetime64[{resolution}]") == timestamps).all():
                return resolution
        return "s"

    @cached_property
    def is_day_first(self) -> bool | None:
        """Whether the source file's dates were parsed day first; None if that is unknown."""
        *_, root_variable = iter_lineage(self.variable)
        notation = getattr(root_variable.compute_value, "notation", None)
        return notation.european if notation and notation.dates else None

    @cached_property
    def formatter(self) -> ValueFormatter:
        """The formatter for values in the column's unit."""
        return ValueFormatter(self.variable, self.unit)

    def format_cell(self, row_index: int) -> str:
        """Return the display text of a row's value, with its unit."""
        lo, hi = self.raw_bounds
        is_strict = self.is_strict[row_index]
        return self.formatter.format_interval(lo[row_index], hi[row_index], is_strict=is_strict)


@dataclass(frozen=True, eq=False)
class CategoricalColumn:
    """A categorical or set-valued column."""

    name: str
    kind: AttributeKind
    variable: Variable
    codes: np.ndarray
    """(row_count,) indices into `variable.values`; -1 for a missing value."""

    @cached_property
    def sets(self) -> list[frozenset[str]]:
        """The set that each code represents. A category is a set of one element."""
        if self.kind is AttributeKind.SET:
            return [parse_set(value) for value in self.variable.values]
        return [frozenset([value]) for value in self.variable.values]

    @cached_property
    def elements(self) -> Sequence[str]:
        """The categories, or the sorted union of the sets."""
        if self.kind is AttributeKind.CATEGORY:
            return tuple(self.variable.values)
        return sorted(frozenset[str]().union(*self.sets))

    def format_cell(self, row_index: int) -> str:
        """Return the display text of a row's value."""
        code = self.codes[row_index]
        return "?" if code < 0 else str(self.variable.values[code])


RegisteredColumn = NumericColumn | CategoricalColumn


class ColumnRegistry:
    """The interval, numeric, categorical and set columns of `data` by name, in any role."""

    def __init__(self, data: Table) -> None:
        if not len(data):
            raise IntervalDataError(NO_ROWS_MESSAGE)
        self.data = data
        self.dataset, self.variables = build_numeric_dataset(data)
        self.columns: dict[str, RegisteredColumn] = {}
        dataset = self.dataset
        for attribute, lo, hi in zip(dataset.attributes, dataset.lo, dataset.hi, strict=True):
            name = attribute.name
            self.columns[name] = NumericColumn(
                name,
                attribute.kind,
                self.variables[name],
                lo,
                hi,
                raw_bounds=replace_censored_bounds(data, name, lo, hi),
                is_strict=get_strict_bound_mask(data, name),
            )
        for variable in data.domain.variables + data.domain.metas:
            is_standalone = variable.is_primitive() and get_tag(variable)[0] in ("", NUMBER, SET)
            if is_standalone and variable.name not in self.columns:
                self.columns[variable.name] = self._build_standalone_column(variable)

    def _build_standalone_column(self, variable: Variable) -> RegisteredColumn:
        """Return the column of a variable that is not part of an interval."""
        values = np.asarray(self.data.get_column(variable), dtype=float)
        if variable.is_continuous:
            values = np.where(np.isfinite(values), values, np.nan)
            return NumericColumn(
                variable.name,
                AttributeKind.NUMBER,
                variable,
                values,
                values,
                raw_bounds=(values, values),
                is_strict=np.zeros(len(values), dtype=bool),
            )
        kind = AttributeKind.SET if get_tag(variable)[0] == SET else AttributeKind.CATEGORY
        codes = np.nan_to_num(values, nan=-1).astype(int)
        return CategoricalColumn(variable.name, kind, variable, codes)

    def __getitem__(self, name: str) -> RegisteredColumn:
        if name not in self.columns:
            raise IntervalDataError(
                f"The data has no interval, number or category '{name}'. It has "
                f"{format_names(self.columns, 8) or 'none'}."
            )
        return self.columns[name]

    @cached_property
    def tiebreak_ranks(self) -> np.ndarray:
        """The (row_count,) ranks by row label and values, independent of the input order."""
        # np.lexsort sorts by the last key first.
        keys = [compute_canonical_order(self.dataset).argsort()] if self.dataset.attributes else []
        keys += [
            column.codes
            for column in self.columns.values()
            if isinstance(column, CategoricalColumn)
        ]
        if string_metas := [meta for meta in self.data.domain.metas if meta.is_string]:
            labels = self.data.get_column(string_metas[0]).astype(str)
            keys.append(pd.factorize(labels, sort=True)[0])
        return np.lexsort(keys).argsort() if keys else np.arange(len(self.data))

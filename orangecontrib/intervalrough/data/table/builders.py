"""Construction of Orange tables from columns, and of the columns of result tables."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table

from ..parsing.column_name_patterns import make_unique_names
from .schema import build_schema
from .variables import ColumnData


def _stack_columns(columns: Sequence[ColumnData], row_count: int, dtype: type) -> np.ndarray:
    """Return the values as a Fortran-ordered (row_count, column_count) array."""
    array: np.ndarray = np.empty((row_count, len(columns)), dtype, order="F")
    for index, (_, values) in enumerate(columns):
        array[:, index] = values
    return array


def build_table(
    features: Sequence[ColumnData],
    targets: Sequence[ColumnData] = (),
    metas: Sequence[ColumnData] = (),
    *,
    row_count: int,
) -> Table:
    """Return a table of the given columns, each of which has `row_count` values."""
    variables = [[variable for variable, _ in columns] for columns in (features, targets, metas)]
    return Table.from_numpy(
        Domain(*variables),
        _stack_columns(features, row_count, float),
        _stack_columns(targets, row_count, float),
        _stack_columns(metas, row_count, object),
    )


def build_table_like(
    source: Table,
    features: Sequence[ColumnData],
    targets: Sequence[ColumnData] = (),
    metas: Sequence[ColumnData] = (),
) -> Table:
    """Return a table of the given columns with the weights, ids, name and metadata of `source`."""
    table = build_table(features, targets, metas, row_count=len(source))
    with table.unlocked_reference():
        table.W, table.ids, table.name = source.W, source.ids, source.name
    table.attributes = dict(source.attributes)
    return table


def select_table_attributes(data: Table, attribute_names: Collection[str]) -> Table:
    """Return `data` with only the named features (both bounds of each), its targets and metas."""
    domain, schema, selected_names = data.domain, build_schema(data.domain), set(attribute_names)
    column_indices = {
        column_index
        for attribute, *bound_indices in zip(
            schema.attributes, schema.lower_columns, schema.upper_columns, strict=True
        )
        if attribute.name in selected_names
        for column_index in bound_indices
    }
    features = [domain.attributes[index] for index in sorted(column_indices)]
    return data.transform(Domain(features, domain.class_vars, domain.metas))


def build_statistic_column(
    name: str, values: Iterable[float], decimals: int | None = None
) -> ColumnData:
    """Return a numeric column that is displayed with `decimals` decimals."""
    return ContinuousVariable(name, decimals), np.array(list(values), dtype=float)


def build_boolean_column(name: str, values: Iterable[bool | None]) -> ColumnData:
    """Return a categorical column of "no" and "yes", in which None is missing."""
    return DiscreteVariable(name, ("no", "yes")), np.array(list(values), dtype=float)


def build_string_column(name: str, values: Iterable[str]) -> ColumnData:
    """Return a text column."""
    return StringVariable(name), np.array(list(values), dtype=object)


def build_labeled_table(name: str, label_column: ColumnData, *features: ColumnData) -> Table:
    """Return a table called `name` whose only meta, `label_column`, identifies the rows."""
    table = build_table(features, (), [label_column], row_count=len(label_column[1]))
    table.name = name
    return table


def append_metas(data: Table, new_metas: list[ColumnData]) -> Table:
    """Return `data` with `new_metas` appended, renaming those whose names are already in use."""
    domain = data.domain
    existing_names = [variable.name for variable in (*domain.variables, *domain.metas)]
    unique_names = make_unique_names([variable.name for variable, _ in new_metas], existing_names)
    metas = [(variable, data.get_column(variable)) for variable in domain.metas]
    metas += [
        (variable.copy(name=name), values)
        for (variable, values), name in zip(new_metas, unique_names, strict=True)
    ]
    meta_variables = [variable for variable, _ in metas]
    table = data.transform(Domain(domain.attributes, domain.class_vars, meta_variables))
    with table.unlocked_reference():
        table.metas = build_table((), (), metas, row_count=len(data)).metas
    return table

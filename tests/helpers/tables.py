"""Builders, loaders and accessors of small Orange tables."""

import numpy as np
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table

from orangecontrib.intervalrough import interval_bounds, open_ends, pair_intervals, read_intervals

from .paths import TUTORIALS_DIRECTORY

LOW_INTERVAL, HIGH_INTERVAL = (0, 1), (9, 10)


def make_categorical_column(name, values):
    """Return a `DiscreteVariable` and the codes of the labels `values`; None is missing."""
    variable = DiscreteVariable(name, sorted(set(values) - {None}))
    return variable, [np.nan if value is None else variable.to_val(value) for value in values]


def make_raw_table(columns, classes=None):
    """Return an unpaired table, as a file reader would, from a dict of name to values.

    A column of (lo, hi) pairs becomes two features, and a column of strings becomes a meta.
    """
    features, metas = [], []
    for name, values in columns.items():
        if isinstance(values[0], str):
            metas.append((StringVariable(name), values))
        elif np.ndim(values) == 2:
            for suffix, bounds in zip(("lo", "hi"), np.transpose(values)):
                features.append((ContinuousVariable(f"{name}_{suffix}"), bounds))
        else:
            features.append((ContinuousVariable(name), values))
    targets = [] if classes is None else [make_categorical_column("class", list(classes))]
    row_count = len(next(iter(columns.values())))
    parts = features, targets, metas
    arrays = [
        np.array([values for _, values in part], dtype).reshape(len(part), row_count).T.copy()
        for part, dtype in zip(parts, (float, float, object))
    ]
    domain = Domain(*([variable for variable, _ in part] for part in parts))
    return Table.from_numpy(domain, *arrays)


def make_interval_table(columns, classes=None):
    """Return the paired table of `columns`. String columns become categorical or set features."""
    scalar_names = {name for name, values in columns.items() if np.ndim(values) == 1}
    set_names = {name for name in scalar_names if str(columns[name][0]).startswith("{")}
    pairs = {name: (f"{name}_lo", f"{name}_hi") for name in columns if name not in scalar_names}
    roles = dict.fromkeys(scalar_names - set_names, "feature")
    return pair_intervals(make_raw_table(columns, classes), pairs, roles=roles)


def get_bounds(table):
    """Return a dict of interval name to [[lo, hi], ...], with None for a missing interval."""
    names, lo, hi = interval_bounds(table)
    return {
        name: [None if np.isnan(bounds[0]) else list(bounds) for bounds in zip(lo[:, j], hi[:, j])]
        for j, name in enumerate(names)
    }


def get_raw_bounds(table):
    """Return `get_bounds(table)`, with "open" for each censored bound."""
    bounds = get_bounds(table)
    for name, cells in bounds.items():
        for side, is_censored in enumerate(open_ends(table, name)):
            for row_index in np.flatnonzero(is_censored):
                cells[row_index][side] = "open"
    return bounds


def load_cancer_table():
    """Return the tutorials' breast cancer data: ten intervals and two classes."""
    return read_intervals(TUTORIALS_DIRECTORY / "breast_cancer.csv", "diagnosis")


def load_worked_example():
    """Return the table of Example 2 of Dai et al."""
    return read_intervals(TUTORIALS_DIRECTORY / "worked_example.csv", "d")


def load_houses_table():
    """Return the tutorials' table of set-valued attributes."""
    return read_intervals(TUTORIALS_DIRECTORY / "houses.csv", "decision")


def make_interval_columns(centers, rng, max_radius=0.3):
    """Return the interval columns "a0", "a1", ..., with random radii, one per row of `centers`."""
    radii = rng.uniform(0, max_radius, np.shape(centers))
    return {
        f"a{index}": np.c_[center - radius, center + radius]
        for index, (center, radius) in enumerate(zip(centers, radii))
    }


def make_classification_table(
    row_count, attribute_count, informative_count=2, seed=0, class_separation=2
):
    """Return two Gaussian classes that differ in the first `informative_count` attributes."""
    rng = np.random.default_rng(seed)
    y = np.arange(row_count) % 2
    is_informative = np.arange(attribute_count) < informative_count
    shifts = class_separation * y * is_informative[:, None]
    centers = rng.normal(size=(attribute_count, row_count)) + shifts
    return make_interval_table(make_interval_columns(centers, rng), ["AB"[code] for code in y])


def make_regression_table(row_count, seed=0, noise_attribute_count=0):
    """Return an interval target "price": its center is linear in "size", its radius in "age"²."""
    rng = np.random.default_rng(seed)
    names = ["size", "age", *(f"noise {index}" for index in range(noise_attribute_count))]
    centers = rng.normal(size=(len(names), row_count))
    columns = dict(zip(names, make_interval_columns(centers, rng).values()))
    y_center = 100 + 20 * centers[0] + rng.normal(size=row_count)
    y_radius = 2 + 5 * centers[1] ** 2
    columns["price"] = np.c_[y_center - y_radius, y_center + y_radius]
    return pair_intervals(make_raw_table(columns), target="price")


def make_duplicate_row_indices(row_count):
    """Return three index arrays: each row once, each row three times, and a third of them twice."""
    indices = np.arange(row_count)
    return [indices, np.tile(indices, 3), np.r_[indices, indices[: row_count // 3]]]


def copy_and_modify(table, modify):
    """Return a copy of `table` on whose X `modify` has been called."""
    table = table.copy()
    with table.unlocked():
        modify(table.X)
    return table

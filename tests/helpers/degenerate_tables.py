"""Edge-case and degenerate tables, and the error that each kind of tool must raise for them."""

import numpy as np
from Orange.data import ContinuousVariable, Domain

from orangecontrib.intervalrough import pair_intervals

from .tables import (
    HIGH_INTERVAL,
    LOW_INTERVAL,
    copy_and_modify,
    get_bounds,
    make_interval_table,
    make_raw_table,
)

_SEPARATING_COLUMN = [LOW_INTERVAL] * 3 + [HIGH_INTERVAL] * 3
SEPARABLE_TABLE = make_interval_table(
    {"noise": [LOW_INTERVAL, HIGH_INTERVAL] * 3, "a": _SEPARATING_COLUMN}, "AAABBB"
)
MARKUP = "<b>温度</b> & \"'ü' {0}"
_DOMAIN = SEPARABLE_TABLE.domain


def _make_scaled_table(factor, offset=0):
    columns = {
        name: np.array(values) * factor + offset
        for name, values in get_bounds(SEPARABLE_TABLE).items()
    }
    return make_interval_table(columns, "AAABBB")


def _make_weighted_table():
    table = SEPARABLE_TABLE.copy()
    with table.unlocked_reference():
        table.W = np.arange(1.0, 7)
    return table


def _make_numeric_target_table():
    table = SEPARABLE_TABLE.transform(Domain(_DOMAIN.attributes, ContinuousVariable("y")))
    with table.unlocked_reference():
        table.Y = np.arange(6) / 7
    return table


def _make_interval_target_table():
    columns = get_bounds(SEPARABLE_TABLE) | {"y": [(i, 2 * i) for i in range(6)]}
    return pair_intervals(make_raw_table(columns), target="y")


def _make_unlabeled_table():
    """Return two rows with a missing class, in a domain whose class variable has a value."""
    columns = {"a": [LOW_INTERVAL, HIGH_INTERVAL, LOW_INTERVAL]}
    return make_interval_table(columns, ["A", None, None])[1:]


SEPARABLE_VARIANTS = {
    "constant columns": make_interval_table(
        {"c": [LOW_INTERVAL] * 6, "z": [(0, 0)] * 6, "a": _SEPARATING_COLUMN}, "AAABBB"
    ),
    "a column with no values": make_interval_table(
        {"c": [(np.nan, np.nan)] * 6, "a": _SEPARATING_COLUMN}, "AAABBB"
    ),
    "1e300": _make_scaled_table(1e299),
    "1e-300": _make_scaled_table(1e-300),
    "timestamps": _make_scaled_table(0.001, 1.7e9),
    "sparse": SEPARABLE_TABLE.to_sparse(),
    "row weights": _make_weighted_table(),
    "duplicate rows": SEPARABLE_TABLE[[0, 1, 2, 3, 4, 5] * 3],
    "markup": make_interval_table(
        {MARKUP: _SEPARATING_COLUMN, "k": [MARKUP] * 6}, [MARKUP] * 3 + ["<i>"] * 3
    ),
}
"""Tables by name, in each of which the last interval attribute discerns the classes."""

DEGENERATE_TABLES = {
    "no rows": (SEPARABLE_TABLE[:0], "no rows"),
    "one row": (SEPARABLE_TABLE[:1], "do not differ|takes at least 2"),
    "no features": (
        SEPARABLE_TABLE.transform(Domain([], _DOMAIN.class_var)),
        "no features|no intervals|no column",
    ),
    "no class": (SEPARABLE_TABLE.transform(Domain(_DOMAIN.attributes)), "no target"),
    "a numeric class": (_make_numeric_target_table(), "'y' is numeric"),
    "an interval target": (_make_interval_target_table(), "'y .centre.' is numeric"),
    "one row with an interval target": (
        _make_interval_target_table()[:1],
        "is numeric|do not differ|takes at least 2",
    ),
    "one class": (SEPARABLE_TABLE[:3], ""),
    "no known class": (
        _make_unlabeled_table(),
        "class|no column 'noise",
    ),
    "a class for every row": (
        make_interval_table({"a": [(i, i + 1) for i in range(6)]}, "ABCDEF"),
        "",
    ),
    "all values missing": (
        copy_and_modify(SEPARABLE_TABLE, lambda x: x.fill(np.nan)),
        "values in the data are missing",
    ),
    "infinite bounds": (
        copy_and_modify(SEPARABLE_TABLE, lambda x: x.put(7, np.inf)),
        "'a' is infinite.*row 2",
    ),
}
"""By name, a table and the regular expression that any error about it must match."""

EDGE_CASE_TABLES = SEPARABLE_VARIANTS | {
    name: table for name, (table, _) in DEGENERATE_TABLES.items()
}


_INVALID = {"infinite bounds"}
_WITHOUT_VALUES = _INVALID | {"no rows", "no features", "all values missing"}
_REGRESSION = {"a numeric class", "an interval target", "one row with an interval target"}
_WITHOUT_TRAINING_DATA = _INVALID | {"no class", "no rows", "no features", "no known class"}
REJECTED_TABLE_NAMES = {
    "pairing": set(),
    "prediction": _INVALID | {"no class"},
    "ivds": _INVALID | _REGRESSION | {"no class"},
    "covering": _INVALID | _REGRESSION,
    "reduct widget": _WITHOUT_VALUES | {"no class", "no known class"},
    "learner": _WITHOUT_TRAINING_DATA,
    "classifier": _WITHOUT_TRAINING_DATA | _REGRESSION,
    "viewer": _WITHOUT_VALUES,
    "matching": _INVALID | {"no rows"},
    "aggregation": {"no rows"},
    "predictions": _INVALID | {"no rows", "no features", "no known class"},
    "validation": _WITHOUT_TRAINING_DATA | {"one row", "one row with an interval target"},
    "projection": _WITHOUT_VALUES | {"one row", "one row with an interval target"},
}
"""For each kind of tool, exactly the tables for which it must report an error."""


def get_expected_error_pattern(table_name, tool_kind):
    """Return the pattern of the error that `tool_kind` must report; empty if it must succeed."""
    is_rejected = table_name in REJECTED_TABLE_NAMES[tool_kind]
    return DEGENERATE_TABLES[table_name][1] if is_rejected else ""


def compute_fingerprint(table):
    """Return a snapshot of X, Y and the variables' attributes, to detect mutation of `table`."""
    x = table.X.toarray() if table.is_sparse() else table.X
    variable_attributes = [dict(variable.attributes) for variable in table.domain.variables]
    return x.tobytes(), table.Y.tobytes(), variable_attributes

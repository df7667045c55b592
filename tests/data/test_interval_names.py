"""Intervals after Edit Domain has renamed their bounds, or Formula has added some."""

import numpy as np
import pytest
from Orange.data import Domain
from Orange.widgets.data.oweditdomain import Rename, apply_transform
from Orange.widgets.data.owfeatureconstructor import ContinuousDescriptor, construct_variables

from orangecontrib.intervalrough import (
    IntervalKNNLearner,
    interval_bounds,
    open_ends,
    pair_intervals,
)
from orangecontrib.intervalrough.data.table.arrays import build_numeric_dataset

from ..helpers.tables import make_raw_table

pytestmark = pytest.mark.filterwarnings("ignore::orangecontrib.intervalrough.IntervalDataWarning")

RAW_TABLE = make_raw_table({"a": ["1-2", "3-5", "7-8", "9+"]}, "AABB")


def replace_features(data, features):
    return data.transform(Domain(features, data.domain.class_vars, data.domain.metas))


def rename_bounds(data, names):
    features = [
        apply_transform(variable, data, [] if name == variable.name else [Rename(name)])
        for variable, name in zip(data.domain.attributes, names)
    ]
    return replace_features(data, features)


@pytest.mark.parametrize(
    ("names", "expected_name"),
    [(("age_min", "age_max"), "age"), (("x", "y"), "x–y"), (("age_min", "a_hi"), "a")],
)
def test_interval_is_renamed_if_both_bounds_are(names, expected_name):
    data = rename_bounds(pair_intervals(RAW_TABLE), names)

    for table in data, pair_intervals(data):
        assert interval_bounds(table)[0] == [expected_name]
        assert open_ends(table, expected_name)[1].tolist() == [False, False, False, True]
    assert IntervalKNNLearner(1)(data)(RAW_TABLE).tolist() == [0, 0, 1, 1]


def test_bounds_from_formula_are_paired():
    data = pair_intervals(RAW_TABLE)
    descriptors = [
        ContinuousDescriptor(name=name, expression=expression, number_of_decimals=None, meta=False)
        for name, expression in [("b_min", "2 * a_lo"), ("b_max", "2 * a_hi")]
    ]
    features = construct_variables(descriptors, data)
    data = replace_features(data, [*data.domain.attributes, *features])

    for table in data, pair_intervals(data):
        dataset, _ = build_numeric_dataset(table)
        assert list(dataset.names) == ["a", "b"]
        np.testing.assert_array_equal(dataset.hi[1], 2 * dataset.hi[0])
    assert IntervalKNNLearner(1)(data)(pair_intervals(RAW_TABLE)).tolist() == [0, 0, 1, 1]

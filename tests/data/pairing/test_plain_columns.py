"""The types and the default roles of the columns that are in no interval."""

import numpy as np
import pytest

from orangecontrib.intervalrough import examine_intervals, pair_intervals

from ...helpers.pairing import fail_on_data_warning, get_names
from ...helpers.tables import make_categorical_column, make_raw_table

pytestmark = fail_on_data_warning


@pytest.mark.parametrize(
    ("cells", "expected_type", "expected_values"),
    [
        (["340 km/h", "250 km/h", "100 mph"], "number", [340, 250, 160.9344]),
        (["12kg", "7kg", "9kg"], "number", [12, 7, 9]),
        (["03.01.1970", "02.01.1970", "01.01.1970"], "date", [172800, 86400, 0]),
        (["1970-01", "1970-02", "1970-03"], "date", [0, 31 * 86400, 59 * 86400]),
        (["Jan 1970", "Feb 1970", "Mar 1970"], "date", [0, 31 * 86400, 59 * 86400]),
    ],
)
def test_resolve_column_type_detects_quantities_and_dates(cells, expected_type, expected_values):
    result = examine_intervals(make_raw_table({"a": cells}))

    assert result.reports[0].mapping.read_as == expected_type
    assert not result.problem_rows
    assert result.table.get_column("a").tolist() == expected_values


def test_infer_default_role_makes_identifiers_metas():
    indices = np.arange(12.0)
    table = make_raw_table(
        {"n": indices + 1, "customer_id": indices // 2 * 7, "age": indices**2, "x": ["1,5"] * 12}
    )
    table = table.add_column(*make_categorical_column("who", list("abcdefghijkl")))

    domain = pair_intervals(table).domain

    assert get_names(domain.attributes) == ["age", "x"]
    assert get_names(domain.metas) == ["n", "customer_id", "who", "Subject fold"]


@pytest.mark.parametrize(
    ("name", "make_values", "is_feature"),
    [
        ("a", lambda rng: 1000 + rng.integers(1, 9, 300).cumsum(), False),
        ("a", lambda rng: 90_000 - 70 * np.arange(300), False),
        ("a", lambda rng: rng.integers(1, 4, 300).cumsum() + 10**6 * (np.arange(300) > 99), False),
        ("ticket", lambda rng: rng.geometric(0.001, 300).cumsum(), False),
        ("a", lambda rng: np.sort(rng.normal(50, 9, 300)), True),
        ("a", lambda rng: np.sort(rng.integers(18, 90, 300)), True),
        ("a", lambda rng: np.unique(rng.lognormal(12, 0.5, 300).round()), True),
        ("ticket", lambda rng: rng.choice(10**6, 300, replace=False), True),
        ("wavelength (nm)", lambda rng: 400 + 2 * np.arange(300), True),
        ("dose", lambda rng: 10 * np.arange(20), True),
    ],
)
def test_infer_default_role_tells_counters_from_sorted_measurements(name, make_values, is_feature):
    table = make_raw_table({name: make_values(np.random.default_rng(0)).astype(float)})

    domain = examine_intervals(table, time="").table.domain

    assert (name in get_names(domain.attributes)) == is_feature


def test_column_with_a_blank_name_is_not_the_default_target():
    table = make_raw_table({" ": [1.5, 2.5, 0.5], "x": [0.5, 3.5, 1.5]})

    assert not examine_intervals(table).table.domain.class_vars

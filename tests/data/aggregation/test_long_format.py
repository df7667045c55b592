"""Detection and aggregation of long-format data."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from Orange.data import Table

from orangecontrib.intervalrough import aggregate_intervals, open_ends
from orangecontrib.intervalrough.data.aggregation.options import AggregationOptions
from orangecontrib.intervalrough.data.aggregation.source_table import AggregationSource

from ...helpers.aggregation import (
    aggregate_table,
    get_class_labels,
    make_coded_lab_rows,
    make_lab_rows,
)
from ...helpers.pairing import get_rejected_rows
from ...helpers.paths import SHARED_DATA_DIRECTORY, requires_shared_data
from ...helpers.tables import get_bounds, make_raw_table


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::orangecontrib.intervalrough.IntervalDataWarning")
@given(st.integers(0, 10**6), st.sampled_from([(0, 100), (10, 90)]), st.sampled_from([20, 200]))
def test_aggregate_intervals_in_long_format_equals_reference(seed, percentiles, row_count):
    columns = make_lab_rows(seed, row_count)
    patients, expected = sorted(set(columns["patient"])), {}
    for test in set(columns["test"]):
        is_test = np.array(columns["test"]) == test
        samples = [
            columns["value"][is_test & (columns["patient"] == patient)] for patient in patients
        ]
        expected[test] = [
            pytest.approx(np.percentile(sample, percentiles).tolist()) if len(sample) else None
            for sample in samples
        ]

    actual = aggregate_intervals(
        make_raw_table(columns),
        "patient",
        None,
        percentiles,
        long=("test", "value"),
        target="outcome",
    )

    assert get_bounds(actual) == expected
    assert len(actual.domain.attributes) == 2 * len(expected)
    assert get_class_labels(actual) == ["ill" if patient % 2 else "well" for patient in patients]


def test_detect_long_format_uses_repeated_keys_under_any_headers():
    columns = {
        "who": [*"aaaabbbbcccc"],
        "day": [1, 1, 2, 2] * 3,
        "lab": ["k", "na"] * 6,
        "conc": np.tile([4.5, 140], 6) + np.arange(12) / 10,
    }

    result = aggregate_table(make_raw_table(columns), "who")

    assert get_bounds(result.table).keys() == {"k", "na"}


@pytest.mark.parametrize(
    ("columns", "value_name"),
    [
        ({"quantity": [1, 2, 3] * 20}, "value"),
        ({"channel": ["web", "shop", "phone"] * 20}, "revenue"),
    ],
)
def test_detect_long_format_ignores_table_of_orders(columns, value_name):
    table = make_raw_table(
        {"customer": np.arange(60) // 6, **columns, value_name: np.linspace(5.5, 90, 60)}
    )

    result = aggregate_table(table, "customer")

    assert value_name in get_bounds(result.table)
    assert result.long_columns is None
    assert not result.detection_messages


def test_measurement_groups_have_separate_units_and_missing_codes():
    result = aggregate_table(make_raw_table(make_coded_lab_rows()), "id")

    assert get_bounds(result.table) == {
        "crp": [[1, 3], [4, 4]],
        "glucose (mg/dl)": [[90, 110], None],
        "glucose (mmol/l)": [None, [5, 6]],
        "ck": [None, [999, 4000]],
    }
    assert get_rejected_rows(result) == {"value": {"of 'crp' with the missing code 999": [1, 6]}}
    assert "unit" not in result.table.domain


def test_measurement_groups_have_separate_censoring_flags():
    columns = make_coded_lab_rows()
    columns["value"][0] = "<1"

    actual = aggregate_table(make_raw_table(columns), "id").table

    assert open_ends(actual, "crp")[0].tolist() == [True, False]


@requires_shared_data
def test_build_aggregate_table_detects_long_format_and_size_leakage_in_liver_study():
    table = Table(str(SHARED_DATA_DIRECTORY / "studies" / "pbc_long.csv"))

    options = AggregationSource(table).resolve_options(
        AggregationOptions(), has_explicit_keys=False
    )
    result = aggregate_table(table, "id", target="outcome")

    assert options.by == ["id"]
    assert len(result.table) == 312
    assert len(get_bounds(result.table)) == 7
    assert result.size_leakage is not None

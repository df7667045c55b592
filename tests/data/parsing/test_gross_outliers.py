"""Gross outliers are reported and kept, or made missing, in pairing and in aggregation."""

import numpy as np
import pytest

from orangecontrib.intervalrough import IntervalDataWarning, aggregate_intervals, examine_intervals
from orangecontrib.intervalrough.data.parsing.gross_outliers import (
    CAUSE_OUTLIER,
    detect_gross_outliers,
)

from ...helpers.tables import get_bounds, make_raw_table

GRAVITY_CELLS = [f"1.0{i}-1.0{i + 2}" for i in range(1, 8)] + ["1055-1065"]


def make_body_temperatures(row_count):
    temperatures = np.random.default_rng(0).normal(37, 0.7, row_count).round(1)
    temperatures[[3, 11]] = -17.8
    return temperatures


@pytest.mark.parametrize("row_count", [50, 5000])
def test_detect_gross_outliers_finds_repeated_errors(row_count):
    is_outlier = detect_gross_outliers(make_body_temperatures(row_count)[None])

    assert np.flatnonzero(is_outlier).tolist() == [3, 11]


@pytest.mark.parametrize("row_count", [8, 30, 1000])
def test_detect_gross_outliers_rarely_reports_a_skewed_column(row_count):
    columns = np.random.default_rng(0).lognormal(0, 1, (200, 1, row_count))

    assert np.mean([detect_gross_outliers(column).any() for column in columns]) < 0.04


def test_detect_gross_outliers_ignores_a_rare_event_among_zeros():
    assert not detect_gross_outliers(np.r_[np.zeros(99), 5000][None]).any()


@pytest.mark.parametrize(
    ("policy", "expected"), [("keep", [1055, 1065]), ("missing", [np.nan] * 2)]
)
def test_examine_intervals_lists_an_outlier_in_problem_rows(policy, expected):
    result = examine_intervals(make_raw_table({"gravity": GRAVITY_CELLS}), outliers=policy)

    np.testing.assert_array_equal(result.table.X[-1], expected)
    assert result.problem_rows.get_column("Problem").tolist() == [f"gravity: {CAUSE_OUTLIER}"]
    assert "'1055-1065'" in " ".join(result.messages)


@pytest.mark.parametrize("row_count", [50, 5000])
@pytest.mark.parametrize("policy", ["keep", "missing"])
def test_aggregate_intervals_reports_outliers(policy, row_count):
    temperatures = make_body_temperatures(row_count)

    with pytest.warns(IntervalDataWarning, match=f"2 cells {CAUSE_OUTLIER}"):
        data = aggregate_intervals(make_raw_table({"t": temperatures}), outliers=policy)

    expected_min = -17.8 if policy == "keep" else np.sort(temperatures)[2]
    assert get_bounds(data)["t"][0][0] == expected_min


def test_aggregate_intervals_compares_a_long_format_value_within_its_measurement():
    values = np.r_[np.linspace(1, 2, 98), 250_000, 260_000]
    table = make_raw_table({"test": ["creatinine"] * 98 + ["platelets"] * 2, "value": values})

    data = aggregate_intervals(table, long=("test", "value"), outliers="missing")

    assert get_bounds(data)["platelets"] == [[250_000, 260_000]]

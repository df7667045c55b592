"""Tests of the descriptive statistics, correlations, filters and text export."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from Orange.data import Table
from pytest import approx

from orangecontrib.intervalrough import (
    IntervalDataError,
    aggregate_intervals,
    correlate_intervals,
    describe_intervals,
    filter_intervals,
    interval_bounds,
    intervals_as_text,
    pair_intervals,
    read_intervals,
)
from orangecontrib.intervalrough.data.table.formatting import is_time_of_day
from orangecontrib.intervalrough.summary import TableSummary

from .helpers import synthetic_tables
from .helpers.paths import TUTORIALS_DIRECTORY
from .helpers.tables import (
    get_bounds,
    load_cancer_table,
    make_classification_table,
    make_interval_table,
    make_regression_table,
)


def compute_reference_variance(bounds):
    """Return the variance of (row_count, 2) intervals, with uniform values within each."""
    centers, radii = bounds.mean(axis=1), np.ptp(bounds, axis=1) / 2
    return np.mean((centers - centers.mean()) ** 2) + np.mean(radii**2) / 3


def make_random_bounds(seed):
    """Return two (20, 2) arrays of bounds with some missing intervals."""
    rng = np.random.default_rng(seed)
    a, b = np.sort(rng.normal(size=(2, 20, 2)), axis=2)
    a[rng.choice(20, 3, replace=False)] = b[rng.choice(20, 2, replace=False)] = np.nan
    return a, b


given_seed_scale_and_shift = given(
    st.integers(0, 10**6), st.sampled_from([1, 1e200, 1e-200]), st.sampled_from([0, 1e6])
)


@pytest.mark.slow
@given_seed_scale_and_shift
def test_describe_intervals_matches_definitions(seed, scale, shift):
    a, b = make_random_bounds(seed)
    data = make_interval_table({"a": (a + shift) * scale, "b": b}, "AB" * 10)

    statistics = describe_intervals(data, by_class=True)

    assert statistics.metas[:3].tolist() == [["a", "(all)"], ["a", "A"], ["a", "B"]]
    for row, bounds in zip(statistics.X, (a, a[::2], a[1::2])):
        observed = bounds[~np.isnan(bounds[:, 0])]
        locations = [*observed.mean(axis=0), observed.mean(), observed.min(), observed.max()]
        spreads = [compute_reference_variance(observed) ** 0.5, np.median(np.ptp(observed, 1))]
        assert row[[0, 1, 2, 4, 5]] / scale - shift == approx(locations, abs=1e-6)
        assert row[[3, 6]] / scale == approx(spreads)
        assert row[7] == len(bounds) - len(observed)


def test_describe_intervals_includes_interval_target():
    statistics = describe_intervals(make_regression_table(20))
    assert statistics.metas[:, 0].tolist() == ["size", "age", "price"]


@pytest.mark.parametrize(("with_numbers", "expected_count"), [(False, 1), (True, 2)])
def test_describe_intervals_includes_numbers_on_request(with_numbers, expected_count):
    data = make_interval_table({"a": [(0, 1), (2, 5)], "x": [1.5, 7]})
    assert len(describe_intervals(data, with_numbers=with_numbers)) == expected_count


def test_describe_intervals_unwraps_times_that_cross_midnight(read_text_as_intervals):
    data = read_text_as_intervals("name,shift\nA,22:00-06:00\nB,08:00-16:00\nC,00:00-08:00\n")
    expected_hours = {"Min": 22, "Max": 40, "Mean lower": 26, "Mean upper": 34, "Typical width": 8}

    row = describe_intervals(data)[0]

    assert {name: float(row[name]) / 3600 for name in expected_hours} == expected_hours
    assert is_time_of_day(TableSummary(data).variables["shift"])


@pytest.mark.slow
@given_seed_scale_and_shift
def test_correlate_intervals_matches_pearson_with_pairwise_deletion(seed, scale, shift):
    a, b = make_random_bounds(seed)
    data = make_interval_table({"a": (a + shift) * scale, "b": b}, "AB" * 10)
    is_complete = ~np.isnan(a + b)[:, 0]
    r = np.corrcoef(a[is_complete].mean(axis=1), b[is_complete].mean(axis=1))[0, 1]

    actual = correlate_intervals(data).X

    assert actual == approx(np.array([[1, r], [r, 1]]), abs=1e-6)


def test_correlate_intervals_keeps_sign_for_wide_intervals():
    days = Table(str(TUTORIALS_DIRECTORY / "seattle_weather.csv"))
    months = aggregate_intervals(days, by=["date"], period="month")
    _, lo, hi = interval_bounds(months)

    correlations = correlate_intervals(months)

    assert approx(np.corrcoef((lo + hi).T)) == correlations.X
    assert correlations[1]["Attribute"] == "temp"
    assert correlations[1]["wind"] < -0.5


@pytest.mark.parametrize("radius", [0, 1])
def test_correlate_intervals_returns_nan_if_centers_differ_only_by_rounding(radius):
    indices = np.arange(20)
    centers, radii = 1 + indices % 3 * 2e-16, radius * indices / 7
    data = make_interval_table(
        {"constant": np.c_[centers - radii, centers + radii], "b": np.c_[indices, indices + 1]}
    )
    assert np.isnan(correlate_intervals(data).X[0, 1])


@pytest.mark.parametrize(
    ("relation", "bounds", "expected_indices"),
    [
        ("covers", [3], [1, 2]),
        ("covers", [2, 4], [2]),
        ("overlaps", [4, 1], [0, 1, 2]),
        ("stays within", [0, 3], [0, 1]),
        ("entirely above", [2], [3]),
        ("entirely below", [3], [0]),
    ],
)
def test_filter_intervals_selects_rows_by_relation(relation, bounds, expected_indices):
    data = make_interval_table({"a": [(0, 1), (2, 3), (1, 9), (6, 7), (np.nan, np.nan)]})
    filtered = filter_intervals(data, "a", relation, *bounds)
    assert filtered.ids.tolist() == data.ids[expected_indices].tolist()


@pytest.mark.parametrize("relation", ["contains", "lies within"])
def test_filter_intervals_rejects_unknown_relation_and_lists_valid_ones(relation):
    with pytest.raises(IntervalDataError, match=f"'{relation}'.*'covers'.*'stays within'"):
        filter_intervals(make_interval_table({"a": [(0, 1), (2, 3)]}), "a", relation, 0, 3)


@pytest.mark.parametrize(("relation", "value"), [("high", 1), ("covers", None)])
def test_filter_intervals_rejects_preference_or_missing_value(relation, value):
    with pytest.raises(IntervalDataError, match=f"relation='{relation}' and lo={value}"):
        filter_intervals(make_interval_table({"a": [(0, 1), (2, 3)]}), "a", relation, value)


@pytest.mark.parametrize("file_name", ["cells.csv", "cells.tab", "cells.xlsx"])
def test_intervals_as_text_round_trips_without_loss(tmp_path, read_text_as_intervals, file_name):
    csv_text = "stay_from,stay_to,mass,k\n" + "2020-01-05,2020-02-01,1.5-2 kg,x\n,,3-4 kg,y\n" * 2
    edge_cases = {"t": [(1.125, 2.375), (3.125, 4.125)], "u": [(-3, -1e-7), (1 / 3, 1e21)]}
    path = str(tmp_path / file_name)
    for data in (
        load_cancer_table()[:40],
        make_interval_table(edge_cases, "AB"),
        read_text_as_intervals(csv_text, "k"),
    ):
        intervals_as_text(data).save(path)
        assert get_bounds(pair_intervals(Table(path))) == get_bounds(data)


def test_intervals_as_text_round_trips_interval_target(tmp_path):
    data = make_regression_table(20)

    intervals_as_text(data).save(str(tmp_path / "cells.csv"))
    reloaded = read_intervals(tmp_path / "cells.csv", "price")

    assert get_bounds(reloaded) == get_bounds(data)
    assert approx(data.Y) == reloaded.Y


def make_wide_noise_table(seed):
    return synthetic_tables.make_noise_table(seed, row_count=12, attribute_count=20)


def make_duplicated_noise_table(seed):
    return synthetic_tables.make_noise_table(seed, row_count=20)[np.tile(np.arange(20), 5)]


def make_cauchy_noise_table(seed):
    centers = np.random.default_rng(seed).standard_cauchy(size=(12, 40))
    return make_interval_table(
        synthetic_tables.make_interval_columns(centers, np.random.default_rng(seed))
    )


def list_significant_pairs(data):
    return np.argwhere(np.triu(TableSummary(data).is_significant, 1)).tolist()


@pytest.mark.slow
@pytest.mark.parametrize(
    "make_table",
    [
        make_wide_noise_table,
        make_duplicated_noise_table,
        synthetic_tables.make_patient_table,
        synthetic_tables.make_random_walk_table,
        make_cauchy_noise_table,
    ],
)
def test_is_significant_controls_family_wise_error_for_independent_columns(make_table):
    false_positive_count = sum(bool(list_significant_pairs(make_table(seed))) for seed in range(20))
    assert false_positive_count <= 2


def test_is_significant_detects_only_correlated_pair():
    assert list_significant_pairs(make_classification_table(100, 6)) == [[0, 1]]

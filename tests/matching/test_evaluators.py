"""Tests of the evaluation of one criterion: violations, times of day and strict bounds."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from Orange.data import Table
from pytest import approx

from orangecontrib.intervalrough import intervals_as_text, match_intervals, pair_intervals
from orangecontrib.intervalrough.data.parsing.dates import SECONDS_PER_DAY

from ..helpers.tables import load_houses_table, make_raw_table
from .helpers import CROPS, STAYS, TRIPS, filter_row_names

AGES = "name,age\nA,<18\nB,≤18\nC,under 18\nD,18-64\nE,over 64\nF,64+\nG,not more than 18\n"


def build_evaluator(data, *criterion):
    return match_intervals(data, [criterion]).ranking.evaluators[0]


@pytest.mark.parametrize(
    ("csv_text", "criterion", "expected"),
    [
        (CROPS, ("rain", "covers", "0.25 m"), [750, 0, 200, 550]),
        (CROPS, ("rain", "is at most", 1e9), [0, 0, 0, np.inf]),
        (CROPS, ("heat", "covers", 23), [0, 0, 0, np.nan]),
        (STAYS, ("stay", "overlaps", "2020-01-20 to 2020-02-27"), [0, 3 * SECONDS_PER_DAY]),
    ],
    ids=["converted unit", "censored bound", "missing value", "dates"],
)
def test_compute_violations_returns_sizes_in_column_unit(
    read_text_as_intervals, csv_text, criterion, expected
):
    data = read_text_as_intervals(csv_text)
    actual = build_evaluator(data, *criterion).compute_violations(np.arange(len(data)))
    assert actual == approx(expected, nan_ok=True)


@pytest.mark.parametrize(
    ("value", "expected"), [("until 2024-05-08", False), ("before 2024-05-08", True)]
)
def test_is_relaxation_strict_if_operand_excludes_its_bound(
    read_text_as_intervals, value, expected
):
    evaluator = build_evaluator(read_text_as_intervals(TRIPS), "season", "stays within", value)
    assert evaluator.is_relaxation_strict(1) == expected


def test_membership_evaluator_finds_absent_set_elements():
    houses = load_houses_table()

    evaluator = build_evaluator(houses, "color", "includes all of", "good, bad")

    violating_elements = [evaluator.violating_elements[code] for code in evaluator.column.codes]
    actual = dict(zip(houses.get_column("name"), violating_elements))
    assert (actual["x1"], actual["x2"], actual["x8"]) == ({"bad"}, set(), {"bad"})


def list_half_hours(start_hour, duration_hours):
    """Return the set of half-hour marks, modulo one day, in a closed interval."""
    return {mark % 48 for mark in range(2 * start_hour, 2 * (start_hour + duration_hours) + 1)}


@pytest.mark.slow
@given(st.integers(0, 23), st.integers(0, 23))
def test_interval_evaluator_treats_times_of_day_as_circular(start_hour, duration_hours):
    shifts = {"A": (22, 8), "B": (8, 8), "C": (0, 8), "D": (0, 24)}
    cells = ["22:00-06:00", "08:00-16:00", "00:00-08:00", "00:00-24:00"]
    data = pair_intervals(make_raw_table({"name": [*shifts], "shift": cells}))
    value = f"{start_hour}:00-{(start_hour + duration_hours) % 24}:00"
    operand = list_half_hours(start_hour, duration_hours)
    for relation, is_satisfied in (
        ("covers", operand.issubset),
        ("overlaps", operand.intersection),
        ("stays within", operand.issuperset),
    ):
        expected = [name for name, shift in shifts.items() if is_satisfied(list_half_hours(*shift))]
        assert filter_row_names(data, "shift", relation, value) == "".join(expected)


@pytest.mark.parametrize("relation", ["covers", "overlaps"])
@pytest.mark.parametrize("age", [18, 64])
def test_interval_evaluator_ranks_strict_bound_below_inclusive_one(
    read_text_as_intervals, relation, age
):
    data = read_text_as_intervals("name,age\nA,<18\nB,18-64\nC,>64\n")
    assert match_intervals(data, [("age", relation, age)]).ranked[0]["name"] == "B"


@pytest.mark.parametrize(
    ("relation", "value", "expected"),
    [
        ("covers", "18", "BDG"),
        ("covers", "17.999", "ABCG"),
        ("covers", "64", "DF"),
        ("covers", "<18", "ABCG"),
        ("covers", "≤18", "BG"),
        ("overlaps", "18-64", "BDFG"),
        ("overlaps", "<18", "ABCG"),
        ("stays within", "<18", "AC"),
        ("is at most", "18", "ABCG"),
        ("is entirely below", "18", "AC"),
        ("is entirely below", "<18", "AC"),
        ("is entirely above", "64", "E"),
    ],
)
def test_interval_evaluator_excludes_strict_bounds_also_after_saving(
    read_text_as_intervals, tmp_path, relation, value, expected
):
    original, path = read_text_as_intervals(AGES), str(tmp_path / "ages.tab")
    original.save(path)
    for data in (
        original,
        Table(path),
        pair_intervals(Table(path)),
        pair_intervals(intervals_as_text(original)),
    ):
        assert filter_row_names(data, "age", relation, value) == expected

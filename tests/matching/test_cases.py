"""Tests of batch matching, in which a table of cases supplies the operands."""

import tracemalloc

import numpy as np
import pytest

from orangecontrib.intervalrough import (
    Criterion,
    IntervalDataError,
    IntervalDataWarning,
    match_intervals,
)

from ..helpers.tables import make_classification_table, make_raw_table
from .helpers import CROPS, DATE_ORDER_CASES, NON_NEGATIVE_CASES, TRIPS, make_bounds_csv


def make_sites_table():
    """Return cases for `CROPS` with another unit, a missing value, no heat and an extra column."""
    return make_raw_table({"site": ["Oslo", "Gao"], "rain": ["70 cm", ""], "ph": [6, 7]})


def test_match_cases_equals_matching_each_case_separately():
    data, rng = make_classification_table(80, 3), np.random.default_rng(0)
    case_count, best = 9, 4
    numbers = rng.normal(size=case_count)
    intervals = np.sort(rng.normal(size=(case_count, 2)), axis=1)
    criteria = [("a0", "covers", None, 2), ("a1", "overlaps", None, 1, True), ("a2", "high")]
    cases = make_raw_table({"a0": numbers, "A1": intervals})

    matches = match_intervals(data, criteria, cases, best).for_cases

    for case_index in range(case_count):
        values = numbers[case_index], intervals[case_index], None
        case_criteria = [
            Criterion(*fields)._replace(value=value) for fields, value in zip(criteria, values)
        ]
        expected = match_intervals(data, case_criteria).ranked[:best]
        actual = matches[best * case_index : best * (case_index + 1)]
        assert actual.ids.tolist() == expected.ids.tolist()
        assert actual.get_column("Reason").tolist() == expected.get_column("Reason").tolist()


def test_match_cases_allocates_no_array_for_all_pairs():
    data = make_classification_table(5000, 1)
    cases = make_raw_table({"a0": np.linspace(-2, 2, 300)})

    tracemalloc.start()
    match_intervals(data, cases=cases)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert peak_bytes < 2 * len(data) * len(cases)  # a score for each pair would take 8 bytes


def test_match_cases_warns_of_unmatched_columns_and_converted_units(read_text_as_intervals):
    with pytest.warns(IntervalDataWarning) as records:
        match_intervals(read_text_as_intervals(CROPS), cases=make_sites_table())

    text = " ".join(str(record.message) for record in records)
    assert "no 'heat'" in text
    assert "from cm to mm" in text
    assert "cases' 'ph'" in text


@pytest.mark.filterwarnings("ignore::orangecontrib.intervalrough.IntervalDataWarning")
def test_match_cases_labels_matches_and_reports_missing_operand(read_text_as_intervals):
    crops = read_text_as_intervals(CROPS)

    matches = match_intervals(crops, cases=make_sites_table(), best=1).for_cases

    assert (matches[0]["Case"], matches[0]["crop"], matches[0]["Fit"]) == ("Oslo", "wheat", 1)
    assert "the case's rain is unknown" in matches.get_column("Reason")[1]


def test_match_cases_rejects_criterion_whose_column_is_absent(read_text_as_intervals):
    with pytest.raises(IntervalDataError, match="cases have no column 'heat'"):
        match_intervals(read_text_as_intervals(CROPS), [("heat", "covers")], make_sites_table())


def test_match_cases_rejects_incompatible_unit(read_text_as_intervals):
    crops, raw_cases = read_text_as_intervals(CROPS), make_raw_table({"rain": ["7 kg"]})
    for cases in raw_cases, read_text_as_intervals("rain\n7-8 kg\n9-12 kg\n"):
        with pytest.raises(IntervalDataError, match="'rain' is in (kg|'kg', which cannot)"):
            match_intervals(crops, cases=cases)


def test_match_cases_rejects_unit_if_column_has_none(read_text_as_intervals):
    data = read_text_as_intervals(make_bounds_csv("weight_min", "weight_max"))
    with pytest.raises(IntervalDataError, match="in g, but the unit of the data's 'weight'"):
        match_intervals(data, cases=make_raw_table({"weight": ["300 g"]}))


@pytest.mark.parametrize(
    "case_columns",
    [{"weight (kg)": ["150 g"]}, {"weight (g)": [150.0]}, {"weight_g": [(120.0, 150.0)]}],
)
def test_match_cases_converts_operands_to_header_unit(read_text_as_intervals, case_columns):
    data = read_text_as_intervals(make_bounds_csv("weight_min (kg)", "weight_max (kg)"))
    with pytest.warns(IntervalDataWarning, match="from g to kg"):
        match = match_intervals(data, cases=make_raw_table(case_columns), best=1).for_cases[0]
    assert (match["name"], match["Fit"]) == ("B", 1)


@pytest.mark.parametrize(("csv_text", "name"), NON_NEGATIVE_CASES)
def test_match_cases_accepts_negative_operand(read_text_as_intervals, csv_text, name):
    data, cases = read_text_as_intervals(csv_text), make_raw_table({name: ["-5"]})
    result = match_intervals(data, [(name, "is at least")], cases)
    assert result.case_matches.matched_case_count == 1


def test_match_cases_expands_month_to_whole_period(read_text_as_intervals):
    data, cases = read_text_as_intervals(TRIPS), make_raw_table({"season": ["June 2024"]})
    match = match_intervals(data, [("season", "stays within")], cases, best=1).for_cases[0]
    assert (match["name"], match["Fit"]) == ("C", 1)


@pytest.mark.parametrize(("csv_text", "expected"), DATE_ORDER_CASES)
def test_match_cases_uses_date_order_of_data(read_text_as_intervals, csv_text, expected):
    data, cases = read_text_as_intervals(csv_text), make_raw_table({"open": ["01/03/2024"]})
    match = match_intervals(data, [("open", "covers")], cases, best=1).for_cases[0]
    assert str(match["name"]) == expected


def test_match_cases_rejects_ambiguous_date_order(read_text_as_intervals):
    data, cases = read_text_as_intervals(TRIPS), make_raw_table({"season": ["05/06/2024"]})
    with pytest.raises(IntervalDataError, match="'05/06/2024' may have the day or the month first"):
        match_intervals(data, cases=cases)

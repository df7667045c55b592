"""Tests of the parsing and validation of criteria: units, dates and invalid input."""

import pytest

from orangecontrib.intervalrough import IntervalDataError, filter_intervals, match_intervals

from .helpers import (
    CROPS,
    DATE_ORDER_CASES,
    NON_NEGATIVE_CASES,
    STAYS,
    TRIPS,
    filter_row_names,
    make_bounds_csv,
)


@pytest.mark.parametrize(
    ("criterion", "expected_pattern"),
    [
        (("snow", "covers", 1), "no interval, number or category 'snow'"),
        (("rain", "is one of", "x"), "'is one of' does not apply to 'rain'"),
        (("rain", "covers", "5 kg"), "'5 kg' is not a number or a range in mm"),
        (("rain", "covers", (1, 2, 3)), r"value for 'rain'.*got \(1, 2, 3\)"),
        (("rain", "covers"), "'rain covers' has no value"),
        (("rain", "covers", 1, 0), "weight of 'rain'.*got 0"),
        (("soil", "is one of", "peat"), "'soil' has no value 'peat'"),
        ("rain", "criterion must be.*got 'rain'"),
    ],
)
def test_match_intervals_rejects_invalid_criterion(
    read_text_as_intervals, criterion, expected_pattern
):
    with pytest.raises(IntervalDataError, match=expected_pattern):
        match_intervals(read_text_as_intervals(CROPS), [criterion])


@pytest.mark.parametrize(
    ("column_names", "name", "value"),
    [
        (("weight_min (kg)", "weight_max (kg)"), "weight (kg)", "300 g"),
        (("weight_kg_min", "weight_kg_max"), "weight_kg", "300 g"),
        (("min_len [cm]", "max_len [cm]"), "len [cm]", "3 mm"),
        (("t_min (°C)", "t_max (°C)"), "t (°C)", "273.45 K"),
        (("temp_c_min", "temp_c_max"), "temp_c", "32.54 °F"),
        (("size_min (bales)", "size_max (bales)"), "size (bales)", "0.3 bales"),
    ],
)
def test_parse_criterion_converts_value_to_header_unit(
    read_text_as_intervals, column_names, name, value
):
    data = read_text_as_intervals(make_bounds_csv(*column_names))
    assert filter_row_names(data, name, "is at most", value) == "B"
    assert filter_row_names(data, name, "is entirely below", value) == ""


@pytest.mark.parametrize(
    ("name", "relation", "value", "unit"),
    [("weight", "is at most", "300 g", "g"), ("temp", "covers", "288 K", "K")],
)
def test_parse_criterion_rejects_unit_if_column_has_none(
    read_text_as_intervals, name, relation, value, unit
):
    data = read_text_as_intervals(make_bounds_csv(f"{name}_min", f"{name}_max"))
    with pytest.raises(IntervalDataError, match=f"in {unit}, but the unit of the data's '{name}'"):
        filter_intervals(data, name, relation, value)


def test_parse_criterion_reads_k_as_kelvin_for_temperature(read_text_as_intervals):
    data = read_text_as_intervals("name,t\nA,5-10 °C\nB,10-20 °C\n")
    [criterion] = match_intervals(data, [("t", "covers", "288 K")]).criteria
    assert criterion.operand[:2] == pytest.approx((14.85, 14.85))


@pytest.mark.parametrize(("csv_text", "name"), NON_NEGATIVE_CASES)
def test_parse_criterion_accepts_negative_value(read_text_as_intervals, csv_text, name):
    assert filter_row_names(read_text_as_intervals(csv_text), name, "is at least", "-5") == "AB"


@pytest.mark.parametrize(
    ("relation", "value", "expected"),
    [
        ("overlaps", "June 2024", "AC"),
        ("overlaps", "06/2024", "AC"),
        ("covers", "2024-05", "A"),
        ("stays within", "2024-03 to 2024-06", "ABC"),
        ("stays within", "2024-06 to 2024-03", "ABC"),
        ("stays within", "2024", "ABC"),
        ("stays within", "2024-2025", "ABCD"),
        ("stays within", "2023 to May 2024", "B"),
        ("stays within", "2024-05-01 to 2024", "BC"),
        ("is at most", "June 2024", "ABC"),
        ("is entirely above", "June 2024", "D"),
        ("covers", "2024-06-30", "A"),
    ],
)
def test_parse_criterion_expands_month_or_year_to_whole_period(
    read_text_as_intervals, relation, value, expected
):
    assert filter_row_names(read_text_as_intervals(TRIPS), "season", relation, value) == expected


def test_parse_criterion_extends_day_to_last_second_if_column_has_times(read_text_as_intervals):
    data = read_text_as_intervals("name,stay\nA,2024-06-30 09:00 to 2024-06-30 17:00\n")
    assert filter_row_names(data, "stay", "stays within", "2024-06-30") == "A"


def test_parse_criterion_keeps_month_as_point_if_column_has_months(read_text_as_intervals):
    data = read_text_as_intervals("name,stay\nA,Mar 2024 to Jun 2024\nB,Jan 2024 to May 2024\n")
    assert filter_row_names(data, "stay", "covers", "June 2024") == "A"


@pytest.mark.parametrize(("csv_text", "expected"), DATE_ORDER_CASES)
def test_parse_criterion_uses_date_order_of_data(read_text_as_intervals, csv_text, expected):
    data = read_text_as_intervals(csv_text)
    assert filter_row_names(data, "open", "covers", "01/03/2024") == expected


def test_parse_criterion_rejects_ambiguous_date_order(read_text_as_intervals):
    with pytest.raises(IntervalDataError, match="'05/06/2024' may have the day or the month first"):
        filter_intervals(read_text_as_intervals(TRIPS), "season", "covers", "05/06/2024")


@pytest.mark.parametrize(("value", "expected"), [("15/06/2024", "AC"), ("05/05/2024", "AB")])
def test_parse_criterion_accepts_unambiguous_date_order(read_text_as_intervals, value, expected):
    assert filter_row_names(read_text_as_intervals(TRIPS), "season", "covers", value) == expected


@pytest.mark.parametrize(
    ("relation", "value", "expected"),
    [
        ("overlaps", "> 2024-06-30", "D"),
        ("overlaps", ">=2024-06-30", "AD"),
        ("overlaps", "after June 2024", "D"),
        ("overlaps", "after 2024", "D"),
        ("overlaps", "before 2024-05-01", "A"),
        ("overlaps", "2024-05-01 or earlier", "AB"),
        ("stays within", "before June 2024", "B"),
        ("stays within", "Until June 2024", "ABC"),
        ("stays within", "since June 2024", "CD"),
        ("stays within", "from 2024", "ABCD"),
        ("stays within", "from May 2024 to June 2024", "BC"),
    ],
)
def test_parse_criterion_accepts_unbounded_date_range(
    read_text_as_intervals, relation, value, expected
):
    assert filter_row_names(read_text_as_intervals(TRIPS), "season", relation, value) == expected


@pytest.mark.parametrize("value", ["before", "after lunch", "> 5"])
def test_parse_criterion_rejects_unbounded_range_without_date(read_text_as_intervals, value):
    with pytest.raises(IntervalDataError, match=f"'{value}' is not a date"):
        filter_intervals(read_text_as_intervals(TRIPS), "season", "overlaps", value)


def test_parse_criterion_rejects_text_for_date_column(read_text_as_intervals):
    with pytest.raises(IntervalDataError, match="'soon' is not a date"):
        match_intervals(read_text_as_intervals(STAYS), [("stay", "covers", "soon")])


def test_parse_criterion_rejects_date_for_time_of_day_column(read_text_as_intervals):
    data = read_text_as_intervals("name,shift\nA,22:00-06:00\nB,08:00-16:00\nC,00:00-08:00\n")
    with pytest.raises(IntervalDataError, match="'2024-06-01' is not a time of day"):
        filter_intervals(data, "shift", "covers", "2024-06-01")

"""Tests of the display text for numbers, durations and intervals."""

import numpy as np
import pytest
from Orange.data import ContinuousVariable, TimeVariable

from orangecontrib.intervalrough.data.table.formatting import (
    ValueFormatter,
    format_duration,
    format_estimate,
    format_interval,
    format_number,
    format_percent,
    format_prediction_error,
)

NUMBER = ContinuousVariable("x")
DATE = TimeVariable("date", have_date=1)
TIME_OF_DAY = TimeVariable("time", have_time=1)


@pytest.mark.parametrize(
    ("value", "expected"), [(2010, "2010"), (10_000, "10,000"), (-1e10, "-10,000,000,000")]
)
def test_format_number_and_format_interval_use_same_thousands_separators(value, expected):
    assert format_number(value) == expected
    assert format_number(value, None) == expected
    assert format_interval(NUMBER, value, value) == expected


def test_format_estimate_rounds_to_significant_digits():
    assert format_estimate(1.7971) == "1.8"
    assert format_estimate(0.06222, 2) == "0.062"
    assert format_estimate(3321, 2) == "3,300"


def test_format_number_adds_separator_if_rounding_reaches_threshold():
    assert format_number(9999.7) == "10,000"


@pytest.mark.parametrize(
    ("variable", "lo", "hi", "expected"),
    [
        (NUMBER, 9999.7, 9999.7, "10,000"),
        (NUMBER, 599.258, 602.188, "[599.3, 602.2]"),
        (TIME_OF_DAY, 60.7, 120, "[00:01:01, 00:02:00]"),
    ],
)
def test_format_interval_rounds_estimated_bounds(variable, lo, hi, expected):
    assert format_interval(variable, lo, hi, rounded=True) == expected


@pytest.mark.parametrize(
    ("lo_hours", "hi_hours", "expected"),
    [(22, 40, "[22:00:00, 16:00:00 next day]"), (26, 34, "[02:00:00, 10:00:00]")],
)
def test_format_interval_marks_times_that_cross_midnight(lo_hours, hi_hours, expected):
    assert format_interval(TIME_OF_DAY, 3600.0 * lo_hours, 3600.0 * hi_hours) == expected


@pytest.mark.parametrize(
    ("lo", "hi", "unit", "expected"),
    [
        (-5, 12_500.5, "$", "[-$5; $12,500.5]"),
        (-np.inf, 1e-5, "£", "< £1e-05"),
        (2, 3, "kwh", "[2, 3] kWh"),
        (np.nan, np.nan, "kg", "?"),
    ],
)
def test_format_interval_adds_unit(lo, hi, unit, expected):
    assert ValueFormatter(NUMBER, unit).format_interval(lo, hi, is_strict=True) == expected


def test_format_percent_shows_0_and_100_only_for_exact_values():
    actual = [format_percent(fraction) for fraction in (0, 1e-9, 0.003, 0.5, 0.997, 1 - 1e-9, 1)]
    assert actual == ["0%", "under 0.01%", "0.3%", "50%", "99.7%", "over 99.99%", "100%"]


@pytest.mark.parametrize(
    ("lo", "hi", "expected"),
    [
        (950, 6400.5, "[950; 6,400.5]"),
        (0.1234, 999, "[0.1234, 999]"),
        (9864, 12_244, "[9,864; 12,244]"),
    ],
)
def test_format_interval_groups_from_one_thousand_if_always_grouped(lo, hi, expected):
    assert ValueFormatter(NUMBER, always_grouped=True).format_interval(lo, hi) == expected


@pytest.mark.parametrize(
    ("fraction", "decimals", "expected"),
    [(0.935, 1, "93.5%"), (0.9995, 1, "99.95%"), (0.9999, 0, "99.99%"), (1, 1, "100.0%")],
)
def test_format_percent_adds_decimals_only_near_limits(fraction, decimals, expected):
    assert format_percent(fraction, decimals) == expected


@pytest.mark.parametrize(
    ("seconds", "expected"),
    [
        (0, "0 seconds"),
        (60, "1 minute"),
        (5400, "1.5 hours"),
        (8 * 3600, "8 hours"),
        (-7200, "-2 hours"),
        (3 * 86_400, "3 days"),
        (np.nan, "?"),
    ],
)
def test_format_duration_uses_largest_unit_reached(seconds, expected):
    assert format_duration(seconds) == expected


@pytest.mark.parametrize(
    ("seconds", "expected"),
    [(1800, "30 minutes"), (86_400, "1 day"), (1234 * 86_400, "1,230 days")],
)
def test_format_prediction_error_returns_duration_for_time_variable(seconds, expected):
    assert format_prediction_error(DATE, seconds) == expected


@pytest.mark.parametrize(
    ("variable", "threshold", "is_width", "expected"),
    [
        (NUMBER, 0.123456789012, False, "0.123456789012"),
        (DATE, 86_400, False, "1970-01-02"),
        (DATE, 86_400 + 5400, False, "1970-01-02 01:30"),
        (DATE, 5400, True, "90 minutes"),
        (DATE, 86_400, True, "1 day"),
        (TIME_OF_DAY, 5401, False, "01:30:01"),
    ],
)
def test_format_threshold_does_not_round(variable, threshold, is_width, expected):
    assert ValueFormatter(variable).format_threshold(threshold, is_width=is_width) == expected

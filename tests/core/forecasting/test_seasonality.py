"""Candidate seasonal periods and their detection."""

import numpy as np
import pytest

from orangecontrib.intervalrough.core.forecasting.seasonality import (
    detect_seasonal_period,
    fit_seasonal_indices,
    list_candidate_periods,
)


def detect_in_series(values, candidates):
    return detect_seasonal_period(values, np.arange(len(values)), np.zeros(len(values)), candidates)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (("day",), [7]),
        (("day", 2), []),
        (("working day", 1, 5), [5]),
        (("hour", 6), [4, 28]),
        (("minute", 30), [2, 48, 336]),
        (("month", 3), [4]),
        (("year",), []),
        (("row",), [4, 5, 7, 12, 24, 52]),
    ],
)
def test_calendar_proposes_periods(arguments, expected):
    assert list_candidate_periods(*arguments) == expected


@pytest.mark.parametrize("period", [4, 7, 12])
def test_period_is_detected_despite_trend_and_gaps(period):
    rng = np.random.default_rng(period)
    times = np.arange(20 * period)
    values = 0.3 * times + 4 * (times % period == 1) + rng.normal(size=len(times))
    values[rng.random(len(times)) < 0.1] = np.nan
    assert detect_in_series(values, list_candidate_periods("row")) == period


@pytest.mark.parametrize(("weekend_effect", "expected"), [(0, 24), (3, 168)])
def test_multiple_of_period_needs_its_own_pattern(weekend_effect, expected):
    hours = np.arange(1000)
    values = 5 * np.sin(hours * np.pi / 12) + weekend_effect * (hours % 168 >= 120)
    values += np.random.default_rng(0).normal(size=len(hours))
    assert detect_in_series(values, [24, 168]) == expected


@pytest.mark.parametrize("period", [7, 12, 52])
@pytest.mark.parametrize("is_random_walk", [False, True])
def test_false_positive_rate_is_near_significance_level(period, is_random_walk):
    noise = np.random.default_rng(0).normal(size=(400, 5 * period))
    fit = fit_seasonal_indices(noise.cumsum(axis=1) if is_random_walk else noise, period)
    assert (fit.p_values < 0.01).mean() < 0.04


@pytest.mark.parametrize(
    "values", [np.full(60, 0.1), np.arange(60.0), np.full(60, np.nan), np.arange(10.0) % 7]
)
def test_constant_linear_empty_and_short_series_have_no_period(values):
    assert detect_in_series(values, [7]) is None


def test_subjects_may_have_different_phases_and_row_order():
    rng = np.random.default_rng(0)
    subjects, periods = np.divmod(rng.permutation(3 * 70), 70)
    values = 5.0 * ((periods + subjects) % 7 == 0) + rng.normal(size=len(periods))
    assert detect_seasonal_period(np.c_[values, values + 1], periods, subjects, [7]) == 7

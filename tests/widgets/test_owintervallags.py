"""The Interval Lags widget."""

from html import escape

import numpy as np
import pandas as pd
import pytest
from AnyQt.QtWidgets import QAbstractSpinBox, QComboBox
from Orange.data import Table

from orangecontrib.intervalrough import lag_intervals, pair_intervals
from orangecontrib.intervalrough.data.table.panel_roles import find_panel_variables
from orangecontrib.intervalrough.widgets.owintervallags import OWIntervalLags

from ..data.lags.test_lag_intervals import make_dated_table
from ..helpers.degenerate_tables import MARKUP
from ..helpers.series_tables import make_shop_table
from ..helpers.tables import make_raw_table


def make_two_subject_table():
    """Return six days for each of two subjects, whose column is named `MARKUP`."""
    dates = pd.date_range("2024-01-01", periods=6).repeat(2)
    return make_dated_table(dates, **{MARKUP: ["a", "b"] * 6})


def test_lags_infers_target_time_and_period_from_a_raw_table(create_driver, weather):
    driver = create_driver(OWIntervalLags).send_signal(weather).show()

    assert driver.get_output("data").domain.class_var.name == "temp (centre)"
    assert [str(row["date"]) for row in driver.get_output("next_periods")] == ["2016-01-01"]
    assert "A period is 1 day." in driver.widget.summary_label.text()
    assert "forecast 1 day ahead" in driver.render_report().partition("</p>")[0]


def test_lags_has_a_tooltip_for_every_control(create_driver):
    widget = create_driver(OWIntervalLags).widget

    controls = widget.controlArea.findChildren((QAbstractSpinBox, QComboBox))

    assert controls and all(control.toolTip() for control in controls)


def test_lags_clears_outputs_and_report_when_the_input_is_removed(create_driver, weather):
    driver = create_driver(OWIntervalLags).send_signal(weather)

    driver.send_signal(None)

    assert driver.get_output("data") is None
    assert driver.get_output("next_periods") is None
    assert not driver.render_report()


@pytest.mark.slow
def test_lags_matches_lag_intervals_before_and_after_restoring_settings(create_driver, weather):
    expected = lag_intervals(weather, 2, 7, target="wind")

    original = create_driver(OWIntervalLags).send_signal(weather)
    original.set_control("target", "wind").set_control("lags", 2).set_control("ahead", 7)
    restored = create_driver(OWIntervalLags, **original.get_saved_settings()).send_signal(weather)

    for driver in original, restored:
        np.testing.assert_array_equal(driver.get_output("data").X, expected.X)
        assert len(driver.get_output("next_periods")) == 7


def test_lags_stops_if_new_data_lacks_the_selected_target(create_driver, weather):
    driver = create_driver(OWIntervalLags).send_signal(weather).set_control("target", "wind")

    driver.send_signal(make_dated_table(pd.date_range("2024-01-01", periods=20)))

    assert "'wind'" in str(driver.widget.Error.missing_columns)
    assert driver.widget.Error.missing_columns.is_shown()


def test_lags_rejects_data_without_a_time_column(create_driver):
    driver = create_driver(OWIntervalLags).send_signal(Table("iris"))

    assert "has no time" in driver.get_messages("Error")
    assert driver.get_output("data") is None


def test_lags_keeps_the_controls_usable_after_an_error(create_driver):
    driver = create_driver(OWIntervalLags).send_signal(Table("iris"))
    driver.send_signal(make_two_subject_table()).set_control("subject", "")
    assert "Choose the subject" in driver.get_messages("Error")

    driver.set_control("subject", MARKUP)

    assert len(driver.get_output("next_periods")) == 2


def test_lags_escapes_markup_in_the_report(create_driver):
    driver = create_driver(OWIntervalLags, subject=MARKUP).send_signal(make_two_subject_table())

    report = driver.render_report()

    assert escape(MARKUP) in report
    assert MARKUP not in report


def test_lags_uses_the_last_input_if_it_is_replaced_during_a_job(create_driver, weather):
    driver = create_driver(OWIntervalLags).send_signal(weather, wait=False)

    driver.send_signal(weather[:50], wait=False)

    assert len(driver.get_output("data")) == 50


@pytest.mark.parametrize(("column_name", "has_subject_role"), [("market", True), ("stall", False)])
def test_lags_reports_an_inferred_subject_and_the_labeled_row_count(
    create_driver, column_name, has_subject_role
):
    dates = np.repeat([f"2024-01-{day:02}" for day in range(1, 11)], 6).tolist()
    prices = ["n/a", *(f"{i % 7}-{9 + i % 5}" for i in range(59))]
    columns = {column_name: [*"abcdef"] * 10, "date": dates, "price": prices}
    data = pair_intervals(make_raw_table(columns))
    assert (find_panel_variables(data.domain).subject is not None) == has_subject_role

    report = create_driver(OWIntervalLags).send_signal(data).render_report()

    assert f"for each &#x27;{column_name}&#x27;" in report or f"for each '{column_name}'" in report
    assert "not marked" not in report
    assert "59 rows to learn from" in report


def test_lags_reports_the_applied_settings_if_auto_apply_is_off(create_driver, weather):
    driver = create_driver(OWIntervalLags, auto_apply=False).send_signal(weather)
    expected = driver.render_report().partition("Settings")[2]

    driver.set_control("lags", 5).set_control("ahead", 2).set_control("period", "week")
    driver.set_control("has_seasonal_lag", False)

    assert "Periods back" in expected
    assert driver.render_report().partition("Settings")[2] == expected


def test_lags_adds_the_seasonal_lag_unless_it_is_unchecked(create_driver):
    driver = create_driver(OWIntervalLags).send_signal(make_shop_table(["north", "south"]))
    assert "y, 7 days before_lo" in driver.get_output("data").domain
    assert "for its season, from 7 days before" in driver.widget.summary_label.text()
    assert not driver.get_messages("Warning")

    driver.set_control("has_seasonal_lag", False)

    assert "y, 7 days before_lo" not in driver.get_output("data").domain

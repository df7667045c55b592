"""The Aggregate to Intervals widget."""

import numpy as np
import pytest
from AnyQt.QtCore import Qt
from Orange.data import Table

from orangecontrib.intervalrough import aggregate_intervals
from orangecontrib.intervalrough.data.table.panel_roles import find_panel_variables
from orangecontrib.intervalrough.widgets.owaggregateintervals import OWAggregateIntervals

from ..data.aggregation.test_source_table import get_class_labels, make_lab_rows, make_machine_rows
from ..helpers.tables import get_bounds, make_raw_table


def count_failed_groups(driver):
    return get_class_labels(driver.get_output("data")).count("failed")


def test_aggregate_infers_the_grouping_for_each_new_input(create_driver, weather):
    driver = create_driver(OWAggregateIntervals)

    assert driver.send_signal(weather).get_output("data").metas[0, 0] == "Jan 2012"
    assert driver.send_signal(Table("iris")).get_output("data").Y.tolist() == [0, 1, 2]
    assert len(driver.send_signal(make_raw_table({"x": np.arange(25.0)})).get_output("data")) == 3
    assert len(driver.send_signal(weather).get_output("data")) == 48


@pytest.mark.slow
def test_aggregate_matches_aggregate_intervals_before_and_after_restoring_settings(
    create_driver, weather
):
    expected = aggregate_intervals(weather, ["date", "weather"], "year", (5, 95), target="temp")

    original = create_driver(OWAggregateIntervals).send_signal(weather)
    original.widget.key_list.findItems("weather", Qt.MatchExactly)[0].setCheckState(Qt.Checked)
    original.set_control("period", "year").set_control("bounds", "percentiles")
    original.set_control("target", "temp")
    restored = create_driver(OWAggregateIntervals, **original.get_saved_settings())
    restored.send_signal(weather)

    for actual in original.get_output("data"), restored.get_output("data"):
        assert get_bounds(actual) == get_bounds(expected)
        assert (actual.Y == expected.Y).all()


def test_aggregate_stops_if_new_data_lacks_the_checked_keys(create_driver, weather):
    driver = create_driver(OWAggregateIntervals).send_signal(weather)
    driver.widget.key_list.findItems("weather", Qt.MatchExactly)[0].setCheckState(Qt.Checked)

    error = driver.send_signal(Table("iris")).widget.Error.missing_columns

    assert error.is_shown() and "'date' and 'weather'" in str(error)


def test_aggregate_keeps_the_controls_usable_after_an_error(create_driver, weather):
    driver = create_driver(OWAggregateIntervals, least_rows=100).send_signal(weather)
    assert "the largest has 31" in driver.get_messages("Error")

    driver.set_control("period", "year")

    assert len(driver.get_output("data")) == 4


def test_aggregate_detects_and_shows_the_long_format(create_driver):
    driver = create_driver(OWAggregateIntervals).send_signal(make_raw_table(make_lab_rows()))

    assert len(get_bounds(driver.get_output("data"))) == 3
    assert "long" in driver.get_messages("Information")
    assert driver.widget.controls.long_names.currentText() == "Detect (by test)"


def test_aggregate_long_format_control_overrides_the_detection(create_driver):
    driver = create_driver(OWAggregateIntervals).send_signal(make_raw_table(make_lab_rows()))

    assert get_bounds(driver.set_control("long_names", "").get_output("data")).keys() == {"value"}
    assert len(get_bounds(driver.set_control("long_names", "test").get_output("data"))) == 3


def test_aggregate_reports_mixed_measures_if_the_long_format_is_off(create_driver):
    driver = create_driver(OWAggregateIntervals, by=["patient"], long_names="")

    driver.send_signal(make_raw_table(make_lab_rows()))

    assert get_bounds(driver.get_output("data")).keys() == {"value"}
    assert "may blend" in driver.get_messages("Information")


def test_aggregate_stops_if_new_data_lacks_the_long_format_columns(create_driver):
    driver = create_driver(OWAggregateIntervals).send_signal(make_raw_table(make_lab_rows()))
    driver.set_control("long_names", "test")

    error = driver.send_signal(make_machine_rows()).widget.Error.missing_columns

    assert error.is_shown() and "'test' and 'value'" in str(error)


def test_aggregate_detects_and_reports_the_target_method(create_driver):
    driver = create_driver(OWAggregateIntervals).send_signal(make_machine_rows())

    driver.set_control("target", "state")

    assert driver.widget.controls.target_by.currentText() == "Detect (ever happened)"
    assert "in 4 of 10 groups" in driver.render_report().partition("</p>")[0]


def test_aggregate_applies_and_saves_the_selected_target_method(create_driver):
    original = create_driver(OWAggregateIntervals).send_signal(make_machine_rows())

    original.set_control("target", "state").set_control("target_by", "last")
    restored = create_driver(OWAggregateIntervals, **original.get_saved_settings())
    restored.send_signal(make_machine_rows())

    assert count_failed_groups(original) == count_failed_groups(restored) == 1


def test_aggregate_stops_if_new_data_lacks_the_target(create_driver):
    driver = create_driver(OWAggregateIntervals, target="state", target_by="last")

    driver.send_signal(make_machine_rows()).send_signal(Table("iris"))

    error = driver.widget.Error.missing_columns
    assert error.is_shown() and "'state'" in str(error)


SETTINGS_0_2 = {
    "__version__": 1,
    "auto_apply": True,
    "block": 10,
    "bounds": "percentiles",
    "by": None,
    "categories": "commonest",
    "european": None,
    "factor": 1.0,
    "in_blocks": False,
    "least_rows": 1,
    "lower": 10.0,
    "period": "year",
    "target": None,
    "upper": 90.0,
}
SETTINGS_RESAVED_BY_0_3 = SETTINGS_0_2 | {
    "__version__": 3,
    "event_class": None,
    "long_names": "",
    "long_values": None,
    "marks": False,
    "target_by": "class or range",
}
parametrize_old_settings = pytest.mark.parametrize(
    "settings", [SETTINGS_0_2, SETTINGS_RESAVED_BY_0_3], ids=["0.2.0", "resaved by 0.3.0"]
)


@parametrize_old_settings
def test_aggregate_migrated_settings_detect_the_target_method(create_driver, settings):
    settings = settings | {"by": ["machine"], "target": "state"}
    driver = create_driver(OWAggregateIntervals, **settings).send_signal(make_machine_rows())

    assert driver.widget.controls.target_by.currentText() == "Detect (ever happened)"
    assert count_failed_groups(driver) == 4


@parametrize_old_settings
def test_aggregate_migrated_settings_detect_the_long_format(create_driver, settings):
    driver = create_driver(OWAggregateIntervals, **settings | {"by": ["patient"]})
    driver.send_signal(make_raw_table(make_lab_rows()))

    assert driver.widget.controls.long_names.currentText() == "Detect (by test)"
    assert len(get_bounds(driver.get_output("data"))) == 3


@parametrize_old_settings
def test_aggregate_migrated_settings_assign_panel_roles(create_driver, settings):
    table = make_raw_table(
        {"site": [*"aabb"] * 2, "year": [2000.0] * 4 + [2001.0] * 4, "x": np.arange(8) / 3}
    )
    driver = create_driver(OWAggregateIntervals, **settings | {"by": ["site", "year"]})
    driver.send_signal(table)

    panel_roles = find_panel_variables(driver.get_output("data").domain)
    assert (panel_roles.subject.name, panel_roles.time.name) == ("site", "year")


@parametrize_old_settings
def test_aggregate_migrated_settings_keep_every_value_of_version_1(create_driver, settings):
    expected = {name: value for name, value in SETTINGS_0_2.items() if name != "__version__"}

    actual = create_driver(OWAggregateIntervals, **settings).get_saved_settings()

    assert actual.items() >= expected.items()


@pytest.mark.parametrize(
    "user_settings",
    [
        {"long_names": "test", "long_values": "value"},
        {"target_by": "auto", "long_names": "", "marks": False},
        {"target_by": "commonest", "long_names": "", "marks": False},
    ],
)
def test_aggregate_migrated_settings_keep_user_settable_values_of_version_3(
    create_driver, user_settings
):
    driver = create_driver(OWAggregateIntervals, **SETTINGS_RESAVED_BY_0_3 | user_settings)

    assert driver.get_saved_settings().items() >= user_settings.items()


def test_aggregate_reports_the_applied_settings_if_auto_apply_is_off(create_driver):
    driver = create_driver(OWAggregateIntervals, auto_apply=False).send_signal(make_machine_rows())
    expected = driver.render_report().partition("Settings")[2]

    driver.set_control("bounds", "deviation").set_control("categories", "commonest")
    driver.set_control("least_rows", 3)

    assert "Least rows" in expected
    assert driver.render_report().partition("Settings")[2] == expected

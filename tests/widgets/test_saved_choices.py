"""Saved column names and row selections follow the data, or the widget reports that they cannot."""

import numpy as np
import pytest

from orangecontrib.intervalrough import IntervalKNNLearner
from orangecontrib.intervalrough.data.table.row_hashes import compute_row_hashes, find_saved_rows
from orangecontrib.intervalrough.data.table.saved_names import match_saved_names
from orangecontrib.intervalrough.widgets.owaggregateintervals import OWAggregateIntervals
from orangecontrib.intervalrough.widgets.owentropyreduct import OWEntropyReduct
from orangecontrib.intervalrough.widgets.owintervallags import OWIntervalLags
from orangecontrib.intervalrough.widgets.owintervalmatch import OWIntervalMatch
from orangecontrib.intervalrough.widgets.owintervalplot import OWIntervalPlot
from orangecontrib.intervalrough.widgets.owintervalpredictions import OWIntervalPredictions
from orangecontrib.intervalrough.widgets.owintervalrules import OWIntervalRules
from orangecontrib.intervalrough.widgets.owintervaltable import OWIntervalTable
from orangecontrib.intervalrough.widgets.owintervalvalidation import OWIntervalValidation

from ..helpers.tables import make_classification_table, make_raw_table


def make_shop_rows(name):
    shops, years = np.divmod(np.arange(60), 12)
    sales = np.random.default_rng(0).normal(size=60)
    columns = {name: shops, "year": 2000 + years, "sales": sales}
    return make_raw_table(columns, np.where(sales > 0, "high", "low"))


parametrize_column_settings = pytest.mark.parametrize(
    ("widget", "settings", "output"),
    [
        (OWIntervalTable, {"edits": {"roles": {"my shop": "skip"}}}, "data"),
        (OWIntervalTable, {"edits": {"subject": "my shop"}}, "data"),
        (OWIntervalTable, {"edits": {"target": "my shop"}}, "data"),
        (OWAggregateIntervals, {"by": ["my shop"]}, "data"),
        (OWIntervalLags, {"subject": "my shop", "time": "year", "target": "sales"}, "data"),
        (OWEntropyReduct, {"keep": ["my shop"]}, "reduced_data"),
        (OWEntropyReduct, {"exclude": ["my shop"]}, "reduced_data"),
    ],
)


@parametrize_column_settings
def test_setting_follows_case_and_spacing(create_driver, widget, settings, output):
    expected, actual = (
        create_driver(widget, **settings).send_signal(make_shop_rows(name)).get_output(output)
        for name in ("my shop", "My_Shop")
    )

    np.testing.assert_array_equal(actual.X, expected.X)
    np.testing.assert_array_equal(actual.Y, expected.Y)


@parametrize_column_settings
def test_widget_stops_until_missing_column_is_forgotten(create_driver, widget, settings, output):
    driver = create_driver(widget, **settings).send_signal(make_shop_rows("outlet"))
    assert "'my shop'" in driver.get_messages("Error") and driver.get_output(output) is None

    driver.widget.forget_button.click()

    assert "my shop" not in driver.get_messages("Error") + repr(driver.get_saved_settings())


def test_match_saved_names_rejects_ambiguous_matches():
    assert match_saved_names(["a b"], ["A B", "ab"]) == {"a b": None}
    assert match_saved_names(["x", "X"], ["X"]) == {"x": None, "X": "X"}


def test_find_saved_rows_omits_a_moved_row_that_has_duplicates():
    hashes = compute_row_hashes(["a", "b", "b"], [0, 1]).tolist()

    assert find_saved_rows(["a", "b", "b"], [0, 1], hashes) == [0, 1]
    assert find_saved_rows(["b", "b", "a"], [0, 1], hashes) == [2]


@pytest.mark.parametrize(
    "widget", [OWIntervalMatch, OWIntervalPlot, OWIntervalPredictions, OWIntervalValidation]
)
def test_saved_selection_follows_its_rows(create_driver, widget):
    table = make_classification_table(30, 2)

    def load_workflow(data, **settings):
        driver = create_driver(widget, **settings)
        if widget is OWIntervalPredictions:
            driver.send_signal(IntervalKNNLearner(3)(table), "model")
        return driver.send_signal(data)

    settings = load_workflow(table, selection=[1, 4]).get_saved_settings()  # as 0.3.0 stores it
    assert settings["selection"] == [1, 4]

    assert load_workflow(table[::-1], **settings).widget.selection == [25, 28]
    truncated = load_workflow(table[2:], **settings).widget
    assert truncated.selection == [2] and truncated.SelectionWarning.rows_not_found.is_shown()


def test_saved_rule_selection_does_not_move_to_another_rule(create_driver):
    table = make_shop_rows("shop")
    settings = create_driver(OWIntervalRules, selection=[0]).send_signal(table).get_saved_settings()

    assert create_driver(OWIntervalRules, **settings).send_signal(table).widget.selection == [0]
    other = create_driver(OWIntervalRules, **settings).send_signal(make_classification_table(60, 2))
    assert other.widget.selection == []

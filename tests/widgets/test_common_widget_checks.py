"""Checks that every widget must pass."""

import re
from html import escape

import numpy as np
import pytest
from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QAbstractButton, QAbstractSpinBox, QComboBox, QLabel, QSlider, QTabBar
from Orange.data import Table

from orangecontrib.intervalrough.core.errors import IntervalDataError
from orangecontrib.intervalrough.learners import IntervalKNNLearner
from orangecontrib.intervalrough.widgets.owaggregateintervals import OWAggregateIntervals
from orangecontrib.intervalrough.widgets.owentropyreduct import OWEntropyReduct
from orangecontrib.intervalrough.widgets.owintervaldistances import OWIntervalDistances
from orangecontrib.intervalrough.widgets.owintervalkernel import OWIntervalKernel
from orangecontrib.intervalrough.widgets.owintervalknn import OWIntervalKNN
from orangecontrib.intervalrough.widgets.owintervalmatch import OWIntervalMatch
from orangecontrib.intervalrough.widgets.owintervalpca import OWIntervalPCA
from orangecontrib.intervalrough.widgets.owintervalplot import OWIntervalPlot
from orangecontrib.intervalrough.widgets.owintervalpnn import OWIntervalPNN
from orangecontrib.intervalrough.widgets.owintervalpredictions import OWIntervalPredictions
from orangecontrib.intervalrough.widgets.owintervalrules import OWIntervalRules
from orangecontrib.intervalrough.widgets.owintervalsummary import OWIntervalSummary
from orangecontrib.intervalrough.widgets.owintervaltable import OWIntervalTable
from orangecontrib.intervalrough.widgets.owintervalvalidation import OWIntervalValidation
from orangecontrib.intervalrough.widgets.utils.base import format_remaining_time

from ..helpers.degenerate_tables import (
    EDGE_CASE_TABLES,
    MARKUP,
    SEPARABLE_TABLE,
    compute_fingerprint,
    get_expected_error_pattern,
)
from ..helpers.tables import make_classification_table

# Each widget's main output, and a setting that changes it.
WIDGETS = {
    OWIntervalTable: ("data", "inverted", "missing"),
    OWEntropyReduct: ("reduced_data", "measure", "rbd"),
    OWIntervalKNN: ("model", "distance", "iu"),
    OWIntervalPNN: ("model", "distance", "iu"),
    OWIntervalKernel: ("model", "equal_priors", True),
    OWIntervalPlot: ("annotated_data", "view", "ranges"),
    OWIntervalDistances: ("distances", "distance", "iu"),
    OWIntervalRules: ("model", "max_rules", 3),
    OWIntervalPredictions: ("predictions", "only_unfamiliar", True),
    OWAggregateIntervals: ("data", "categories", "commonest"),
    OWIntervalSummary: ("matching_rows", "group_by", None),
    OWIntervalMatch: ("ranked_data", "best", 2),
    OWIntervalValidation: ("predictions", "split", "rows"),
    OWIntervalPCA: ("data", "n_components", 3),
}
WIDGET_KINDS = {
    OWIntervalMatch: "matching",
    OWIntervalTable: "pairing",
    OWEntropyReduct: "reduct widget",
    OWIntervalKNN: "learner",
    OWIntervalPNN: "learner",
    OWIntervalKernel: "learner",
    OWIntervalRules: "learner",
    OWIntervalPredictions: "predictions",
    OWAggregateIntervals: "aggregation",
    OWIntervalValidation: "validation",
    OWIntervalPCA: "projection",
}
pytestmark = pytest.mark.slow
parametrize_widgets = pytest.mark.parametrize("widget", WIDGETS)
LARGE_TABLE = make_classification_table(3000, 20)


def send_model(widget, data):
    """Send a model fitted to `data`, or to a valid table if that fails."""
    try:
        widget.set_model(IntervalKNNLearner(3)(SEPARABLE_TABLE if data is None else data))
    except IntervalDataError:
        widget.set_model(IntervalKNNLearner(3)(SEPARABLE_TABLE))
    widget.set_training_data(data)


@pytest.fixture
def create_widget_driver(create_driver):
    def create_with_model(widget, **settings):
        driver = create_driver(widget, **settings)
        driver.send_extra_inputs = send_model if widget is OWIntervalPredictions else None
        return driver

    return create_with_model


def count_output_rows(driver):
    output = driver.get_output(WIDGETS[type(driver.widget)][0])
    if output is not None and isinstance(driver.widget, OWAggregateIntervals):
        return output.get_column("Rows").sum()
    return None if output is None else len(getattr(output, "instances", output))


def iter_views(driver):
    widget = driver.widget
    yield
    for index in range(1, widget.tabs.count()) if hasattr(widget, "tabs") else ():
        widget.tabs.setCurrentIndex(index)
        yield driver.wait_until_idle()
    for view in ("ranges", "profiles", "timeline") if isinstance(widget, OWIntervalPlot) else ():
        yield driver.set_control("view", view)


@parametrize_widgets
@pytest.mark.parametrize("name", EDGE_CASE_TABLES)
def test_widget_processes_or_rejects_degenerate_table(create_widget_driver, widget, name):
    expected_fingerprint = compute_fingerprint(EDGE_CASE_TABLES[name])
    driver = (
        create_widget_driver(widget, weighted=True)
        .send_signal(make_classification_table(20, 2))
        .send_signal(EDGE_CASE_TABLES[name])
        .show()
    )
    for _ in iter_views(driver):
        driver.widget.grab()
        driver.render_report()
        error, expected_pattern = (
            driver.get_messages("Error"),
            get_expected_error_pattern(name, WIDGET_KINDS.get(widget, "viewer")),
        )
        assert re.search(expected_pattern, error) if expected_pattern else not error
        assert count_output_rows(driver) == (None if error else len(EDGE_CASE_TABLES[name]))
    assert compute_fingerprint(EDGE_CASE_TABLES[name]) == expected_fingerprint
    assert not driver.send_signal(SEPARABLE_TABLE).get_messages("Error")


@parametrize_widgets
def test_widget_clears_data_outputs_without_input(create_widget_driver, widget):
    driver = (
        create_widget_driver(widget, weighted=True, keep_listing=True, selection=[0])
        .send_signal(SEPARABLE_TABLE)
        .send_signal(None)
    )
    assert {name for name, value in dict(driver.sent_signals).items() if value is not None} <= {
        "Learner",
        "Preprocessor",
        "Scorer",
    }
    assert isinstance(driver.render_report(), str) and not driver.get_messages("Error")


@parametrize_widgets
def test_widget_escapes_markup(create_widget_driver, widget):
    driver = (
        create_widget_driver(widget, weighted=True, learner_name=MARKUP)
        .send_signal(EDGE_CASE_TABLES["markup"])
        .show()
    )
    for _ in iter_views(driver):
        assert "<b>温度" not in driver.render_report()
        for label in driver.widget.findChildren(QLabel):
            assert "<b>温度" not in label.text() or label.textFormat() == Qt.PlainText
    assert (
        widget in (OWIntervalDistances, OWIntervalPlot, OWIntervalMatch)
        or escape(MARKUP) in driver.render_report()
    )


@parametrize_widgets
def test_widget_discards_job_when_input_changes(create_widget_driver, widget):
    driver = create_widget_driver(widget).send_signal(LARGE_TABLE, wait=False)
    assert driver.widget.isInvalidated()
    assert count_output_rows(driver.send_signal(SEPARABLE_TABLE, wait=False)) == len(
        SEPARABLE_TABLE
    )
    assert count_output_rows(driver.send_signal(LARGE_TABLE, wait=False).send_signal(None)) is None
    assert all(
        len(value) != len(LARGE_TABLE)
        for _, value in driver.sent_signals
        if isinstance(value, Table)
    )


@parametrize_widgets
@pytest.mark.parametrize("auto_apply", [True, False])
def test_widget_applies_setting_changed_during_job(create_widget_driver, widget, auto_apply):
    _, setting, value = WIDGETS[widget]
    driver = (
        create_widget_driver(widget, auto_apply=auto_apply)
        .send_signal(SEPARABLE_TABLE)
        .send_signal(LARGE_TABLE, wait=False)
    )
    assert count_output_rows(driver.set_control(setting, value)) in [len(LARGE_TABLE)] + [None] * (
        not auto_apply
    )
    assert (
        driver.get_saved_settings()[setting] == value
        and driver.get_saved_settings()["__version__"] >= 1
    )
    assert (
        getattr(create_widget_driver(widget, **driver.get_saved_settings()).widget, setting)
        == value
    )


@parametrize_widgets
def test_widget_sends_nothing_after_deletion(create_widget_driver, widget, qtbot):
    driver = create_widget_driver(widget).send_signal(LARGE_TABLE, wait=False)
    future, signal_count = driver.widget.task.future, len(driver.sent_signals)
    driver.close()
    qtbot.wait(20)
    assert future.done() and len(driver.sent_signals) == signal_count


def test_concurrent_widgets_give_sequential_results(create_widget_driver):
    def compute_outputs(wait):
        kinds = OWEntropyReduct, OWEntropyReduct, OWIntervalPNN, OWIntervalDistances
        reduct, second_reduct, learner, distances = [
            create_widget_driver(kind).send_signal(LARGE_TABLE, wait=wait) for kind in kinds
        ]
        model = learner.get_output("model")
        outputs = (
            reduct.get_output("trace").X,
            second_reduct.get_output("scores").X,
            distances.get_output("distances"),
        )
        return *outputs, model(LARGE_TABLE[:50], model.Probs)

    for concurrent, sequential in zip(compute_outputs(False), compute_outputs(True)):
        np.testing.assert_allclose(concurrent, sequential)


@parametrize_widgets
def test_widget_controls_have_tooltips(create_widget_driver, widget):
    widget = create_widget_driver(widget).send_signal(SEPARABLE_TABLE).show().widget
    for area in filter(None, [widget.controlArea, getattr(widget, "mainArea", None)]):
        for control in area.findChildren((QAbstractButton, QAbstractSpinBox, QComboBox, QSlider)):
            is_tab_bar_button = isinstance(control.parent(), QTabBar)
            assert control.toolTip() or is_tab_bar_button or not control.isVisible(), control


@pytest.mark.parametrize(
    ("seconds", "text"), [(1, "5 s"), (42, "40 s"), (130, "2 min"), (7300, "2 h")]
)
def test_format_remaining_time_rounds_to_unit(seconds, text):
    assert format_remaining_time(seconds) == f"About {text} left"

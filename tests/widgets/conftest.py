"""Fixtures for the widget tests."""

import pytest
from Orange.data import Table
from Orange.widgets.utils import state_summary  # noqa: F401  (registers the signal summaries)

from ..helpers.paths import TUTORIALS_DIRECTORY
from ..helpers.widget_driver import MouseDriver, WidgetDriver


@pytest.fixture
def create_driver(qtbot):
    """Yield a factory of `WidgetDriver`s, and close them after the test.

    `qtbot` turns an exception in any Qt slot into a test failure.
    """
    drivers = []

    def create_and_register(widget_class, **settings):
        drivers.append(WidgetDriver(widget_class, settings))
        return drivers[-1]

    yield create_and_register
    for driver in drivers:
        driver.close()


@pytest.fixture(scope="module")
def weather():
    """Return the daily Seattle weather of 2012 to 2015, as Orange's own reader loads it."""
    return Table(str(TUTORIALS_DIRECTORY / "seattle_weather.csv"))


@pytest.fixture
def create_mouse():
    """Return a factory that takes a chart and returns its `MouseDriver`."""
    return MouseDriver

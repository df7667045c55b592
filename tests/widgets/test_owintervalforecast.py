"""The Interval Forecast widget."""

from html import escape

import numpy as np
import pytest
from AnyQt.QtCore import QPointF
from numpy.testing import assert_allclose

from orangecontrib.intervalrough import forecast_intervals
from orangecontrib.intervalrough.widgets.owintervalforecast import OWIntervalForecast

from ..helpers.degenerate_tables import EDGE_CASE_TABLES, MARKUP
from ..helpers.series_tables import make_shop_table


def map_to_scene(plot, x, y):
    return plot.vb.mapViewToScene(QPointF(x, y))


def test_widget_forecasts_raw_file_as_the_script_does(create_driver, weather):
    driver = create_driver(OWIntervalForecast).send_signal(weather)
    assert not driver.get_messages("Warning") and driver.widget.controls.target.value() == "temp"
    assert driver.widget.controls.target.findText("weather") == -1
    driver.set_control("target", "wind").set_control("horizon", 3).set_control("level_percent", 80)
    expected = forecast_intervals(weather, 3, 0.8, target="wind")
    assert_allclose(driver.get_output("forecast").X, expected.table.X)
    assert_allclose(driver.get_output("scores").X, expected.scores.X)
    assert driver.widget.headline.text() == expected.summary
    assert escape(expected.details) in driver.render_report()
    driver.send_signal(None)
    assert driver.get_output("forecast") is None and driver.get_output("scores") is None
    assert not driver.widget.chart.panels and not driver.render_report()


def test_chart_distinguishes_history_forecast_and_interval(create_driver):
    driver = create_driver(OWIntervalForecast).send_signal(make_shop_table("abcd")).show()
    chart, forecast = driver.widget.chart, driver.widget.forecast
    assert len(chart.panels) == 4 and driver.widget.subject_list.isHidden()
    time, image = forecast.times[3, 4], chart.grab().toImage()
    above_forecast = (forecast.upper[3, 4] + forecast.band_upper[3, 4]) / 2
    points = (time - 7 * 86400, 400), (time, 400), (time, above_forecast)
    positions = [map_to_scene(chart.panels[3], *point) for point in points]
    history, predicted, interval = (image.pixelColor(chart.mapFromScene(p)) for p in positions)
    assert history.blue() > history.red() + 50 and predicted.red() > predicted.blue() + 50
    assert 255 > interval.green() > predicted.green() + 50
    assert chart.get_tooltip_lines(positions[0])[0].startswith("2021-03-02: [")
    assert chart.get_tooltip_lines(positions[1])[0].startswith("For d, 2021-03-09, the forecast")


def test_chooser_selects_panels_and_is_saved(create_driver):
    table = make_shop_table([*"abcdefgh", MARKUP], 20)
    driver = create_driver(OWIntervalForecast).send_signal(table).show()
    widget = driver.widget
    assert widget.subject_list.isVisible() and widget.chart.subject_indices == [0, 1, 2, 3]
    assert "<b>温度" not in driver.render_report()
    widget.subject_list.selectRow(7)
    assert widget.chart.subject_indices == [7] and len(driver.get_output("forecast")) == 63
    restored = create_driver(OWIntervalForecast, **driver.get_saved_settings()).send_signal(table)
    assert restored.widget.chart.subject_indices == [7]


def test_error_clears_outputs_and_stored_column_is_reported(create_driver):
    driver = create_driver(OWIntervalForecast, target="old").send_signal(make_shop_table("ab", 20))
    assert "'old'" in driver.get_messages("Error") and driver.get_output("forecast") is None
    driver.widget.forget_button.click()
    assert driver.get_output("forecast") is not None
    assert "too short" in driver.set_control("horizon", 30).get_messages("Error")
    assert driver.get_output("forecast") is None and not driver.widget.headline.text()


@pytest.mark.slow
def test_widget_forecasts_or_rejects_degenerate_tables(create_driver):
    driver = create_driver(OWIntervalForecast, horizon=2, period="row").show()
    for name, table in EDGE_CASE_TABLES.items():
        error = driver.send_signal(table).get_messages("Error")
        assert error and "computation failed" not in error, name
    for scale in 1e-300, 1e300:
        table = make_shop_table("ab", 20).copy()
        with table.unlocked():
            table.X[:, [table.domain.index("y_min"), table.domain.index("y_max")]] *= scale
        assert np.isfinite(driver.send_signal(table).get_output("forecast").X).all()
        driver.widget.grab()

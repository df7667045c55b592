from html import unescape

import numpy as np
import pyqtgraph as pg
import pytest
from AnyQt.QtCore import Qt
from AnyQt.QtGui import QColor, QPalette
from AnyQt.QtTest import QTest
from Orange.widgets.utils.plot import OWToolbar

from orangecontrib.intervalrough import (
    IntervalKernelLearner,
    aggregate_intervals,
    lag_intervals,
    next_periods,
)
from orangecontrib.intervalrough.widgets.owintervalplot import OWIntervalPlot
from orangecontrib.intervalrough.widgets.owintervalpredictions import OWIntervalPredictions
from orangecontrib.intervalrough.widgets.plot.geometry import compute_envelope_segments

from ..helpers.tables import make_classification_table, make_interval_table, make_regression_table

DATA = make_interval_table(
    {
        "x": [(0, 4), (1, 2), (7, 10), (6, 6), (np.nan, np.nan)],
        "y": [(0, 4), (1, 2), (7, 9), (10, 10), (1, 2)],
        "name": ["big", "inner", "far", "point", "gap"],
    },
    "AABBA",
)


@pytest.fixture
def plot(create_driver):
    return create_driver(OWIntervalPlot, attr_x="x", attr_y="y").send_signal(DATA).show()


def get_selected_names(driver):
    return [str(row["name"]) for row in driver.get_output("selected_data") or ()]


def get_pixel_color(driver, create_mouse, x, y):
    graph = driver.widget.graph
    return (
        graph.grab()
        .toImage()
        .pixelColor(graph.mapFromScene(create_mouse(graph).map_to_scene(x, y)))
    )


def test_plot_defaults_to_two_best_attributes(create_driver):
    source = make_classification_table(300, 6)
    columns = {f"b{j}": source.X[:, 2 * j : 2 * j + 2] for j in (3, 4, 1, 5, 0)}
    plot_spec = (
        create_driver(OWIntervalPlot)
        .send_signal(make_interval_table(columns, map(str, source.Y)))
        .widget.graph.plot_spec
    )
    assert {plot_spec.x, plot_spec.y} == {"b0", "b1"}


def test_plot_click_selects_smallest_box_with_modifiers(plot, create_mouse):
    mouse = create_mouse(plot.widget.graph)
    mouse.click(1.5, 1.5)
    assert get_selected_names(plot) == ["inner"]
    mouse.click(6, 10, Qt.ControlModifier)
    assert get_selected_names(plot) == ["inner", "point"]
    assert plot.get_output("annotated_data").get_column("Selected").tolist() == [0, 1, 0, 1, 0]
    mouse.click(1.5, 1.5, Qt.AltModifier)
    assert get_selected_names(plot) == ["point"]
    mouse.click(8, 2)
    assert get_selected_names(plot) == []


def test_plot_middle_click_clears_selection(plot, create_mouse):
    graph = plot.widget.graph
    create_mouse(graph).click(1.5, 1.5)
    assert get_selected_names(plot) == ["inner"]

    position = graph.mapFromScene(create_mouse(graph).map_to_scene(8, 2))
    QTest.mouseClick(graph.viewport(), Qt.MiddleButton, pos=position)

    assert get_selected_names(plot) == []


def test_plot_drag_selects_in_each_view_and_is_restored(plot, create_mouse, create_driver):
    mouse = create_mouse(plot.widget.graph)
    mouse.drag((5, 6), (3, 3))
    assert get_selected_names(plot) == ["big"]
    plot.set_control("view", "ranges").show()
    top, bottom = (reduce(plot.widget.graph.boxes.edges[2:]) for reduce in (np.max, np.min))
    mouse.drag((5, top), (9, bottom))
    assert get_selected_names(plot) == ["far", "point"]
    plot.set_control("view", "profiles").show()
    mouse.drag((0.8, 0.95), (1.2, 1.02))
    assert get_selected_names(plot) == ["point"]
    assert get_selected_names(
        create_driver(OWIntervalPlot, **plot.get_saved_settings()).send_signal(DATA)
    ) == ["point"]
    assert get_selected_names(plot.send_signal(DATA[:4])) == []


def test_plot_zoom_and_reset_change_view_range(plot, create_mouse):
    graph = plot.widget.graph
    buttons = plot.widget.findChild(OWToolbar).buttons
    initial_rect = graph.view_box.viewRect()
    buttons[plot.widget.plot_gui.Zoom].click()
    create_mouse(graph).drag((1, 1), (5, 5))
    assert graph.view_box.viewRect().width() == pytest.approx(
        4, abs=0.1
    ) and not get_selected_names(plot)
    buttons[plot.widget.plot_gui.ZoomReset].click()
    assert graph.view_box.viewRect() == initial_rect


def test_ranges_view_sorts_by_class_and_center(plot):
    assert plot.set_control("view", "ranges").widget.graph.boxes.row_indices.tolist() == [
        1,
        0,
        3,
        2,
    ]
    assert "1 row with missing values" in plot.get_messages("Information")


def test_plot_draws_points_and_fills_only_subset(plot, create_mouse):
    background_color = get_pixel_color(plot, create_mouse, 8, 2)
    assert background_color != get_pixel_color(
        plot, create_mouse, 6, 10
    ) and background_color != get_pixel_color(plot, create_mouse, 8, 8)
    plot.send_signal(DATA[:1], "data_subset")
    assert (
        get_pixel_color(plot, create_mouse, 8, 8)
        == background_color
        != get_pixel_color(plot, create_mouse, 3, 3)
    )


def test_plot_shows_labels_and_tooltips(plot, create_mouse):
    graph = plot.set_control("attr_label", "name").widget.graph
    labels = {item.toPlainText() for item in graph.plot.items if isinstance(item, pg.TextItem)}
    assert labels == {"big", "inner", "far", "point"}
    assert graph.get_tooltip_lines(create_mouse(graph).map_to_scene(8, 8)) == [
        "class = B",
        "x = [7, 10]",
        "y = [7, 9]",
    ]


def test_plot_rasterizes_many_rows_in_class_colors(create_driver, create_mouse):
    low, high = np.tile([0.0, 1], (5000, 1)), np.tile([5.0, 6], (5000, 1))
    data = make_interval_table(
        {"x": np.r_[low, high], "y": np.r_[low, high]}, "A" * 5000 + "B" * 5000
    )
    driver = create_driver(OWIntervalPlot).send_signal(data).show()
    assert len(driver.widget.graph.plot.items) < 10
    blue, red = (
        get_pixel_color(driver, create_mouse, 0.5, 0.5),
        get_pixel_color(driver, create_mouse, 5.5, 5.5),
    )
    assert blue.blue() > blue.red() + 50 and red.red() > red.blue() + 50


def test_plot_axis_has_no_si_scaling_after_new_data(create_driver):
    small = make_interval_table({"x": [(0.01, 0.02), (0.03, 0.2)]}, "AB")
    axis = (
        create_driver(OWIntervalPlot)
        .send_signal(small)
        .show()
        .send_signal(small)
        .widget.graph.plot.getAxis("bottom")
    )
    assert (axis.autoSIPrefixScale, axis.label.toPlainText().strip()) == (1, "x")


def test_plot_follows_dark_palette(plot, create_mouse):
    palette = plot.widget.palette()
    palette.setColor(QPalette.Base, QColor("#202020"))
    plot.widget.graph.setPalette(palette)
    assert get_pixel_color(plot, create_mouse, 8, 2) == QColor("#202020")


def test_timeline_view_uses_date_axis(create_driver, weather):
    months = aggregate_intervals(weather, "date", "month")
    graph = (
        create_driver(OWIntervalPlot, view="timeline", attr_y="temp")
        .send_signal(months)
        .show()
        .widget.graph
    )
    assert graph.plot_spec.x == "date"
    assert graph.boxes.edges[:, 0].tolist() == [1325376000, 1325376000, -3.3, 12.8]


def test_compute_envelope_segments_merges_equal_times_and_splits_at_gaps():
    times = [0, 1, 1, 2, 3, 20, 21]
    first, second = compute_envelope_segments(
        np.array([times, times, [5, 4, 2, 5, 5, 5, 5], [6, 9, 7, 6, 6, 6, 6]])
    )
    assert first[:, 1].tolist() == [1, 2, 9] and second[0].tolist() == [20, 21]


def test_plot_colors_numeric_target_by_quintile(create_driver):
    data = make_regression_table(50)
    plot_spec = (
        create_driver(OWIntervalPlot, attr_x="price").send_signal(data).widget.graph.plot_spec
    )
    assert plot_spec.x == "price"
    assert plot_spec.groups[data.Y.argsort()].tolist() == np.repeat(range(5), 10).tolist()


@pytest.mark.slow
def test_plot_draws_centers_only(plot):
    plot.set_control("centres_only", True)
    assert plot.widget.graph.boxes.edges[:, 2].tolist() == [8.5, 8.5, 8, 8]
    assert "x = [7, 10]" in plot.widget.graph.plot_spec.format_tooltip_lines(2)
    for view in "ranges", "profiles", "timeline":
        assert "centres only" in plot.set_control("view", view).render_report()


def test_format_plot_summary_names_extreme_groups(plot):
    summary = unescape(plot.render_report().partition("</p>")[0])
    assert "'x' is highest where 'class' is B, at [6.5, 8], and lowest where" in summary
    assert "lowest where 'class' is A, at [0.5, 3]." in summary


@pytest.mark.parametrize("target", ["temp", "wind"])
@pytest.mark.slow
def test_plot_draws_forecast_after_history(create_driver, create_mouse, weather, target):
    history, future = (
        build_rows(weather[:200], ahead=2, target=target)
        for build_rows in (lag_intervals, next_periods)
    )
    predictions = create_driver(OWIntervalPredictions).send_signal(
        IntervalKernelLearner()(history), "model"
    )
    predicted = predictions.send_signal(future).get_output("predictions")
    plot = (
        create_driver(OWIntervalPlot).send_signal(predicted, "forecast").send_signal(history).show()
    )
    graph = plot.widget.graph
    assert (graph.plot_spec.view, graph.plot_spec.y) == ("timeline", target)
    assert graph.boxes.row_indices.tolist() == list(range(140, 200)) and not plot.get_messages(
        "Information"
    )
    assert graph.plot.getAxis("bottom").tickStrings([0.0], 1, 86400) == ["1970 Jan 01"]
    position = future.get_column("date")[1], graph.plot_spec.forecast.predicted_bounds[:, 1].mean()
    color = get_pixel_color(plot, create_mouse, *position)
    assert color.red() > color.blue() + 50
    assert "2012-07-20" in graph.get_tooltip_lines(create_mouse(graph).map_to_scene(*position))[0]
    assert (
        "For 2012-07-19, the forecast of" in plot.render_report()
        and "likely" in plot.render_report()
    )

    assert "drawn Over time" in plot.set_control("view", "ranges").get_messages("Information")
    assert "no predicted number or range" in plot.send_signal(future, "forecast").get_messages(
        "Warning"
    )
    assert not plot.send_signal(None, "forecast").get_messages("Warning")

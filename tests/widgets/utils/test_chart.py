"""Tick labels of the numeric axis, and the elision of names."""

import pytest

from orangecontrib.intervalrough.widgets.utils.chart import Chart, NumericAxis, elide_distinctly


@pytest.fixture
def chart(qtbot):
    chart = Chart("")
    chart.plot = chart.add_plot()
    chart.plot.getAxis("bottom").setLabel("x")
    qtbot.addWidget(chart)
    return chart


@pytest.fixture
def painted_labels(monkeypatch):
    """Record the tick labels that any bottom axis paints."""
    labels, original_method = [], NumericAxis.drawPicture

    def record_labels(axis, painter, axis_spec, tick_specs, text_specs):
        if axis.orientation == "bottom":
            labels[:] = [text for _, _, text in text_specs]
        original_method(axis, painter, axis_spec, tick_specs, text_specs)

    monkeypatch.setattr(NumericAxis, "drawPicture", record_labels)
    return labels


@pytest.mark.parametrize(
    ("x_range", "expected_label"),
    [((100, 200), "160"), ((1e6, 5e6), "3,000,000"), ((0.0011, 0.0019), "0.0016")],
)
def test_numeric_axis_repaints_unscaled_labels_after_range_change(
    chart, painted_labels, x_range, expected_label
):
    chart.plot.getAxis("bottom").use_time(False)
    chart.get_export_scene()

    chart.plot.setXRange(*x_range)
    chart.grab()

    assert expected_label in painted_labels


def test_numeric_axis_formats_dates_only_in_time_mode(chart):
    axis, seconds_per_day = chart.plot.getAxis("bottom"), 86_400

    axis.use_time(True)
    assert axis.tickStrings([365 * seconds_per_day], 1, 365 * seconds_per_day) == ["1971"]

    axis.use_time(False)
    assert axis.tickStrings([365 * seconds_per_day], 1, 365 * seconds_per_day) == ["31,536,000"]


def test_elide_distinctly_keeps_lag_names_distinct(chart):
    names = [f"wholesale price of the day, {lag} weeks before" for lag in (1, 2, 3)]

    assert len(set(elide_distinctly(names, chart.fontMetrics()))) == 3

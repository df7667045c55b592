import threading

import numpy as np
import pytest
from Orange.base import Learner
from Orange.classification import MajorityLearner
from Orange.widgets.evaluate.owconfusionmatrix import OWConfusionMatrix
from Orange.widgets.evaluate.owrocanalysis import OWROCAnalysis
from orangecanvas.scheme import Scheme
from pytest import approx

from orangecontrib.intervalrough import EntropyReduct, IntervalKNNLearner, validate_intervals
from orangecontrib.intervalrough.core.progress import report_progress
from orangecontrib.intervalrough.widgets.owintervalvalidation import OWIntervalValidation
from orangecontrib.intervalrough.widgets.utils.axis_normalizer import AxisNormalizer

from ..evaluation.test_cross_validation import RaisingLearner, RecordingLearner
from ..helpers.panel_tables import make_random_label_panel, make_random_walk_panel
from ..helpers.tables import make_classification_table, make_interval_table, make_regression_table


def add_learners(driver, *learners):
    for learner in learners:
        driver.widget.insert_learner(len(driver.widget.learners), learner)
    driver.widget.handleNewSignals()
    return driver.wait_until_idle()


@pytest.mark.slow
def test_validation_widget_matches_script_and_feeds_orange_widgets(create_driver):
    data, learners = (
        make_classification_table(80, 4, class_separation=1.5),
        [MajorityLearner(), IntervalKNNLearner()],
    )
    driver = add_learners(create_driver(OWIntervalValidation), *learners)
    driver.send_signal(EntropyReduct(), "preprocessor").send_signal(data)
    expected = validate_intervals(data, learners, EntropyReduct())
    assert driver.widget.headline.text() == expected.verdict.headline
    assert approx(expected.scores.X, nan_ok=True) == driver.get_output("scores").X
    assert driver.widget.controls.shown_learner.value() == "Interval KNN"

    results = driver.get_output("evaluation_results")
    matrix = create_driver(OWConfusionMatrix, selected_learner=[1]).send_signal(
        results, "evaluation_results"
    )
    matrix.widget.select_wrong()
    is_misclassified = driver.get_output("predictions").get_column("Interval KNN") != data.Y
    assert set(matrix.get_output("selected_data").ids) == set(data.ids[is_misclassified])
    roc = create_driver(OWROCAnalysis).send_signal(results, "evaluation_results")
    assert roc.widget.curve_data(0, 1).merged.is_valid


@pytest.mark.slow
def test_validation_widget_follows_panel_roles_unless_overridden(create_driver):
    driver = add_learners(create_driver(OWIntervalValidation), IntervalKNNLearner(3))
    assert (
        driver.send_signal(make_random_walk_panel()).widget.split_label.text()
        == "Later periods of 'week'"
    )
    assert "30 subjects" in driver.send_signal(make_random_label_panel()).widget.split_label.text()
    assert not driver.get_messages("Warning")
    assert "too good for new subjects" in driver.set_control("split", "rows").get_messages(
        "Warning"
    )
    assert "marked as the time" in driver.set_control("split", "time").send_signal(
        make_regression_table(20)
    ).get_messages("Error")
    assert driver.get_output("scores") is None and not driver.widget.headline.text()


@pytest.mark.slow
def test_validation_widget_selects_and_restores_worst_rows(create_driver):
    data = make_random_walk_panel()
    driver = create_driver(OWIntervalValidation).send_signal(data)
    driver.widget.select_worst_button.click()
    table = driver.get_output("predictions")
    errors = np.abs(table.get_column("Interval Kernel Model") - table.Y)
    expected_ids = sorted(table.ids[errors.argsort()[-10:]])
    for checked_driver in (
        driver,
        create_driver(OWIntervalValidation, **driver.get_saved_settings()).send_signal(data),
    ):
        assert checked_driver.get_output("selected_data").ids.tolist() == expected_ids
        assert checked_driver.get_output("annotated_data").get_column("Selected").sum() == 10
    header, first_row = driver.widget.rows_view.to_text_rows(1)
    assert header == ["Row", "patient", "week", "Truth", "Prediction", "Off by"]
    assert first_row[1] == table.get_column("patient")[errors.argmax()]
    assert float(first_row[-1]) == approx(errors.max(), rel=1e-3)
    assert driver.send_signal(make_regression_table(30)).get_output("selected_data") is None


@pytest.mark.slow
def test_validation_chart_click_selects_cell_or_point(create_driver, create_mouse):
    driver = (
        create_driver(OWIntervalValidation)
        .send_signal(make_classification_table(80, 2, class_separation=1))
        .show()
    )
    chart = driver.widget.chart
    chart.plot = chart.prediction_plot.plot
    create_mouse(chart).click(1, 0)
    table = driver.get_output("predictions")
    expected = table.ids[(table.Y == 0) & (table.get_column("Interval Kernel Model") == 1)]
    assert driver.get_output("selected_data").ids.tolist() == expected.tolist()
    tooltip_lines = chart.get_tooltip_lines(create_mouse(chart).map_to_scene(1, 0))
    assert tooltip_lines == [f"{len(expected)} rows", "True: A", "Predicted: B"]

    table = driver.send_signal(make_regression_table(30)).show().get_output("predictions")
    bounds = table.metas[:, :4].astype(float)
    max_index = bounds[:, 1].argmax()
    create_mouse(chart).click(
        *AxisNormalizer.from_values(bounds).transform(bounds[max_index, [1, 3]])
    )
    assert driver.get_output("selected_data").ids.tolist() == [table.ids[max_index]]


@pytest.mark.slow
def test_confusion_matrix_merges_rare_classes(create_driver):
    data = make_interval_table(
        {"a": [(i // 3, i) for i in range(90)]}, [f"c{i // 3}" for i in range(90)]
    )
    plot = (
        create_driver(OWIntervalValidation)
        .send_signal(data)
        .show()
        .widget.chart.prediction_plot.plot
    )
    assert sum(int(i.toPlainText()) for i in plot.items if hasattr(i, "toPlainText")) == 90
    assert plot.vb.viewRange()[0] == [-0.5, 8.5]


def test_validation_widget_caches_learners_and_names_failures(create_driver):
    recording_learner = RecordingLearner()
    driver = add_learners(create_driver(OWIntervalValidation), recording_learner).send_signal(
        make_classification_table(40, 2)
    )
    add_learners(driver, RaisingLearner(), IntervalKNNLearner())
    assert len(recording_learner.seen) == 5
    assert "raising: out of <order>" in driver.get_messages("Warning")
    assert "out of &lt;order&gt;" in driver.render_report()
    driver.widget.remove_learner(1)
    assert not add_learners(driver).get_messages("Warning")
    assert driver.get_output("evaluation_results").learner_names == [
        recording_learner.name,
        "Interval KNN",
    ]
    driver.send_signal(EntropyReduct(), "preprocessor")
    assert len(recording_learner.seen) == 10


def test_validation_widget_stops_during_fit_and_restarts(create_driver):
    started, can_finish = threading.Event(), threading.Event()

    class BlockingLearner(Learner):
        def fit_storage(self, data):
            started.set()
            while not can_finish.wait(0.001):
                report_progress()
            return MajorityLearner()(data)

    driver = add_learners(create_driver(OWIntervalValidation), BlockingLearner()).send_signal(
        make_classification_table(40, 2), wait=False
    )
    future = driver.widget.task.future
    assert started.wait(30)
    driver.widget.stop_button.click()
    assert future.exception(30) is not None
    assert driver.get_output("scores") is None and "stopped" in driver.widget.headline.text()
    assert not driver.widget.isInvalidated()
    can_finish.set()
    driver.widget.resume_button.click()
    assert driver.get_output("evaluation_results").learner_names == ["blocking"]


@pytest.mark.slow
def test_validation_report_orders_its_sections(create_driver):
    report = (
        create_driver(OWIntervalValidation).send_signal(make_random_walk_panel()).render_report()
    )
    parts = ["Nothing beats", "off by", "data:image", "RMSE", "How it was checked", "Settings"]
    positions = [report.index(part) for part in parts]
    assert positions == sorted(positions)


@pytest.mark.parametrize(
    ("source", "sink", "signal"),
    [
        ("Interval Kernel Model", "Interval Validation", "Learner"),
        ("Interval Table", "Interval Validation", "Data"),
        ("Interval Validation", "Confusion Matrix", "Evaluation Results"),
    ],
)
def test_default_links_of_validation_widget(registry, source, sink, signal):
    scheme, names = Scheme(), {description.name: description for description in registry.widgets()}
    best, *_ = scheme.propose_links(*(scheme.new_node(names[name]) for name in (source, sink)))
    assert best[1].name == signal


@pytest.mark.parametrize(
    ("values", "ticks"),
    [([-3, 12], [0, 5, 10]), ([20, 90_000], [100, 1000, 10_000]), ([4, 4], [2, 3, 4, 5, 6])],
)
def test_compute_tick_values_returns_round_numbers(values, ticks):
    assert AxisNormalizer.from_values(np.array(values)).compute_tick_values() == approx(ticks)

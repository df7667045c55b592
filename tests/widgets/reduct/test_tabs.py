"""Entropy Reduct's Steps tab, α tab, presets and suggested settings."""

import pytest
from AnyQt.QtWidgets import QApplication
from Orange.widgets.widget import OWWidget
from pytest import approx

from orangecontrib.intervalrough import EntropyReduct, IntervalKNNLearner, compare_reducts
from orangecontrib.intervalrough.widgets.owentropyreduct import OWEntropyReduct
from orangecontrib.intervalrough.widgets.reduct.captions import STEP_TABLE_CHOICES

from ...helpers.tables import (
    load_cancer_table,
    load_houses_table,
    load_worked_example,
    make_classification_table,
    make_interval_table,
    make_regression_table,
)
from ..test_owentropyreduct import open_page

DAI_SETTINGS = {"alpha": 0.8, "measure": "rbd", "preserve": "entropy"}


@pytest.fixture
def example_driver(create_driver):
    return create_driver(OWEntropyReduct, **DAI_SETTINGS).send_signal(load_worked_example())


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("candidates", "3.9512"),
        ("neighborhoods", "{u1, u6}"),
        ("similarity", "0.9425"),
        ("approximations", "{u2, u5, u7}"),
        ("discernibility", "a, b, c"),
    ],
)
def test_step_table_is_sent_copied_and_reported(example_driver, kind, expected):
    assert example_driver.get_output("steps") is None
    open_page(example_driver, "steps_page")

    example_driver.set_control("step_table_kind", kind).widget.copy_to_clipboard()

    lines = QApplication.clipboard().text().splitlines()
    assert len(lines) == len(example_driver.get_output("steps")) + 1
    assert any(expected in line.split("\t") for line in lines)
    assert f">{expected}" in example_driver.render_report()


def test_selected_step_is_saved_and_falls_back_on_other_data(create_driver, example_driver):
    open_page(example_driver, "steps_page")
    example_driver.set_control("step_table_kind", "neighborhoods").set_control(
        "step_subset", ("c",)
    )

    restored = create_driver(OWEntropyReduct, **example_driver.get_saved_settings())

    assert restored.widget.tabs.currentWidget() is restored.widget.steps_page
    table = restored.send_signal(load_worked_example()).get_output("steps")
    assert table[0]["Members"] == "{u1, u6, u8}"
    assert len(restored.send_signal(load_houses_table()).get_output("steps")) == 10
    assert restored.widget.steps_page.subset_box.value() == "result"


@pytest.mark.slow
@pytest.mark.parametrize("data", [make_regression_table(40), make_classification_table(301, 2)])
def test_steps_tab_explains_an_unavailable_table_without_a_warning(create_driver, data):
    driver = create_driver(OWEntropyReduct, open_page="Steps").send_signal(data)

    for kind in STEP_TABLE_CHOICES:
        driver.set_control("step_table_kind", kind)
        is_available = kind != "approximations" and (
            len(data) <= 300 or kind in ("candidates", "neighborhoods")
        )
        assert (driver.get_output("steps") is not None) == is_available
        assert driver.widget.steps_page.caption_label.text()
        assert not driver.get_messages("Warning") + driver.get_messages("Error")


def test_trace_chart_shows_the_values_the_candidates_and_the_gains(example_driver, create_mouse):
    chart = example_driver.show().widget.trace_page.chart

    labels = [item.toPlainText() for item in chart.plot.items if hasattr(item, "toPlainText")]
    position = create_mouse(chart).map_to_scene(1, 8)

    assert labels == ["15.2451", "2.8113", "0.0000"]
    expected = ["With b instead: 2.9387", "With a instead: 3.9512"]
    assert chart.get_tooltip_lines(position)[-2:] == expected
    [bars] = chart._bar_plot.plot.items
    assert bars.opts["width"] == approx([12.4338, 12.3064, 11.2939], abs=1e-3)


@pytest.mark.slow
def test_alpha_tab_matches_compare_reducts_and_a_click_sets_the_measure(
    create_driver, create_mouse
):
    data = make_classification_table(12, 3)
    settings = {"compared_learners": ["knn"], "use_dai_alphas": True, "folds": "leave-one-out"}
    driver = create_driver(OWEntropyReduct, **DAI_SETTINGS, **settings).send_signal(data)
    page = open_page(driver, "alpha_page")

    page.measure_boxes["iu"].click()

    table = driver.get_output("comparison")
    alphas, learner = table.get_column("α")[:7], IntervalKNNLearner()
    expected = compare_reducts(
        data, alphas, ["rbd", "iu"], learner, preserve="entropy", folds="leave-one-out"
    )
    assert len(table) == 14 and approx(expected.X) == table.X
    assert "Reduct size" in driver.show().render_report()
    accuracies = table.get_column("Accuracy").reshape(2, 7)
    index = abs(accuracies[0] - accuracies[1]).argmax()
    create_mouse(page.chart).click(alphas[index], 100 * accuracies[1, index])
    assert driver.get_output("preprocessor") == EntropyReduct(
        alphas[index], "iu", preserve="entropy"
    )
    assert driver.get_output("comparison") is table


def test_inconsistent_system_suggests_a_consistent_alpha(create_driver):
    driver = create_driver(OWEntropyReduct, **DAI_SETTINGS).send_signal(load_cancer_table())
    assert not driver.widget.results.result.consistent

    driver.widget.suggestion_button.click()

    assert driver.wait_until_idle().widget.results.result.consistent
    assert len(driver.widget.results.result.attributes) < 10
    assert driver.widget.suggestion_button.isHidden()


def test_empty_result_on_a_textbook_table_suggests_the_classical_reduct(create_driver):
    columns = {"a": list("xxyyx"), "b": list("pqpqp"), "c": list("uuuuv")}
    driver = create_driver(OWEntropyReduct).send_signal(make_interval_table(columns, "ABBAA"))
    assert not driver.widget.results.result.attributes

    driver.widget.suggestion_button.click()

    assert set(driver.wait_until_idle().widget.results.result.attributes) == {"a", "b"}
    assert [button.isChecked() for button, _ in driver.widget.panel.presets] == [0, 0, 0, 1]


def test_empty_result_on_a_large_table_suggests_no_exact_reduct(create_driver):
    data = make_classification_table(301, 2, informative_count=0)

    widget = create_driver(OWEntropyReduct).send_signal(data).widget

    assert not widget.results.result.attributes and widget.suggestion_button.isHidden()


def test_covering_preset_finds_a_reduct_of_the_houses(create_driver):
    driver = create_driver(OWEntropyReduct).send_signal(load_houses_table())

    driver.widget.panel.presets[2][0].click()

    assert driver.get_output("preprocessor") == EntropyReduct(mode="covering")
    assert driver.widget.results.result.core == ("structure",)


def test_stopped_report_does_not_open_after_a_later_job(example_driver, monkeypatch):
    opened_reports = []
    monkeypatch.setattr(OWWidget, "show_report", lambda widget: opened_reports.append(widget))
    example_driver.widget.show_report()

    example_driver.set_control("alpha", 0.9)
    assert not opened_reports

    example_driver.widget.show_report()
    assert [example_driver.wait_until_idle().widget] == opened_reports

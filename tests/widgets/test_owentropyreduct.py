"""The Entropy Reduct widget. The wording of its results is tested in reduct/test_messages.py."""

import pytest
from AnyQt.QtCore import Qt
from AnyQt.QtGui import QImage
from AnyQt.QtWidgets import QApplication
from orangecanvas.scheme import Scheme
from orangewidget.io import PngFormat, SvgFormat
from pytest import approx

from orangecontrib.intervalrough import EntropyReduct
from orangecontrib.intervalrough.core.reducts.empty_reasons import EmptyReason
from orangecontrib.intervalrough.core.reducts.subset_evaluation import SubsetEvaluator
from orangecontrib.intervalrough.widgets.owentropyreduct import OWEntropyReduct
from orangecontrib.intervalrough.widgets.reduct import messages

from ..helpers.tables import (
    HIGH_INTERVAL,
    LOW_INTERVAL,
    get_bounds,
    load_cancer_table,
    load_houses_table,
    load_worked_example,
    make_classification_table,
    make_interval_table,
    make_regression_table,
)

LOW_AND_HIGH = [LOW_INTERVAL, HIGH_INTERVAL]


def get_reduced_names(driver):
    """Return the names of the attributes in the Reduced Data output."""
    variables = driver.get_output("reduced_data").domain.attributes
    return {variable.attributes["interval"].partition(":")[2] for variable in variables}


def open_page(driver, attribute_name):
    """Open the tab of the widget's page `attribute_name`, and return the page once it is filled."""
    page = getattr(driver.widget, attribute_name)
    driver.widget.tabs.setCurrentWidget(page)
    driver.wait_until_idle()
    return page


def assert_labels_match_results(widget):
    """Assert that the summary and the details describe the widget's current results."""
    assert widget.summary.text() == messages.format_summary(widget.results)
    assert widget.details_label.text() == messages.format_details(widget.results, widget.automatic)


@pytest.fixture
def scoring_calls(monkeypatch):
    """Return a list that gains an item for each call of `SubsetEvaluator.score_subsets`."""
    calls, score_subsets = [], SubsetEvaluator.score_subsets

    def record_call(*arguments):
        calls.append(1)
        return score_subsets(*arguments)

    monkeypatch.setattr(SubsetEvaluator, "score_subsets", record_call)
    return calls


@pytest.fixture
def inconsistent_driver(create_driver):
    """Return a driver with an exact reduct of a table whose first two rows are indiscernible."""
    cells = [LOW_INTERVAL, LOW_INTERVAL, HIGH_INTERVAL, HIGH_INTERVAL]
    data = make_interval_table({"a": cells}, ["A", "B", "B", None])
    return create_driver(OWEntropyReduct, preserve="entropy").send_signal(data)


def test_widget_sends_the_default_preprocessor_without_data(create_driver):
    assert create_driver(OWEntropyReduct).get_output("preprocessor") == EntropyReduct()


def test_search_settings_do_not_become_the_defaults_of_a_new_widget():
    settings = OWEntropyReduct.settingsHandler.provider.settings

    assert all(settings[name].schema_only for name in ("tolerance", "alpha", "keep", "preserve"))


def test_preset_button_applies_its_settings_and_is_checked(create_driver):
    driver = create_driver(OWEntropyReduct).send_signal(load_worked_example())
    (predictive_button, _), (exact_button, _), *_ = driver.widget.panel.presets
    assert predictive_button.isChecked()

    exact_button.click()

    assert driver.get_output("preprocessor") == EntropyReduct(0.8, "rbd", preserve="entropy")
    assert exact_button.isChecked() and not predictive_button.isChecked()
    assert driver.widget.results.result.exact
    assert_labels_match_results(driver.widget)


def test_outputs_match_the_worked_example_of_dai(create_driver):
    driver = create_driver(OWEntropyReduct, alpha=0.8, measure="rbd", preserve="entropy")

    driver.send_signal(load_worked_example())

    assert get_reduced_names(driver) == {"a", "c"}
    assert driver.get_output("scores").X[:, 0] == approx([3.9512, 2.9387, 2.8113], abs=1e-4)
    trace = driver.get_output("trace")
    assert trace.metas[:, 0].tolist() == ["(none)", "c", "a"]
    assert trace.get_column("Conditional entropy (Dai)") == approx(
        trace.get_column("Conditional entropy")
    )


def test_ivis_button_resolves_the_error_for_data_without_a_target(create_driver):
    data = make_interval_table({"a": LOW_AND_HIGH, "b": LOW_AND_HIGH})
    driver = create_driver(OWEntropyReduct).send_signal(data)
    assert "IVIS" in driver.get_messages("Error")
    assert driver.get_output("reduced_data") is None
    assert not driver.widget.panel.ivis_button.isHidden()

    driver.widget.panel.ivis_button.click()

    assert get_reduced_names(driver) == {"a"}
    assert not driver.get_messages("Error")
    assert "told apart" in open_page(driver, "alpha_page").chart.plot.getAxis("left").labelText


def test_widget_shows_messages_for_an_empty_reduct_and_dropped_rows(create_driver):
    data = make_interval_table({"a": [*LOW_AND_HIGH, LOW_INTERVAL]}, ["A", "A", None])

    driver = create_driver(OWEntropyReduct).send_signal(data)

    reduct = driver.widget.results.result
    assert (reduct.empty_reason, reduct.missing_target_count) == (EmptyReason.SINGLE_CLASS, 1)
    assert driver.get_messages("Warning") == reduct.reason
    assert driver.get_messages("Information") == messages.format_dropped_rows(reduct)
    assert get_reduced_names(driver) == {"a"}


@pytest.mark.slow
@pytest.mark.parametrize("preserve", ["prediction", "entropy"])
def test_dragging_the_cutoff_sets_the_tolerance_without_a_new_search(
    create_driver, create_mouse, scoring_calls, preserve
):
    data, is_predictive = load_cancer_table(), preserve == "prediction"
    driver = create_driver(OWEntropyReduct, preserve=preserve).send_signal(data).show()
    widget, chart = driver.widget, driver.widget.trace_page.chart
    mouse, y = create_mouse(chart), chart.plot.vb.viewRect().center().y()
    initial_names, initial_x = get_reduced_names(driver), chart.cutoff_line.value()
    expected_names = set(widget.results.result.picks[:2])

    scoring_calls.clear()
    mouse.drag((initial_x, y), (2.4, y))
    assert get_reduced_names(driver) == set(widget.results.result.attributes) == expected_names
    assert_labels_match_results(widget)
    if is_predictive:
        assert 0.895 <= widget.results.validation.trials[0].quality < 0.995
    else:
        assert not widget.results.result.exact
        assert 1 <= len(scoring_calls) <= 2  # for pruning, and perhaps for the core
    assert set(get_bounds(driver.get_output("preprocessor")(data))) == expected_names

    scoring_calls.clear()
    mouse.drag((2.5, y), (initial_x, y))
    assert get_reduced_names(driver) == initial_names
    assert widget.tolerance == 0
    assert not scoring_calls


@pytest.mark.slow
@pytest.mark.parametrize(
    ("preserve", "expected_prefix"),
    [("prediction", "Uncertainty left"), ("entropy", "Dai's joint: ")],
)
def test_dai_curve_check_box_changes_only_the_chart_of_an_exact_reduct(
    create_driver, create_mouse, scoring_calls, preserve, expected_prefix
):
    driver = create_driver(OWEntropyReduct, preserve=preserve)
    chart = driver.send_signal(load_cancer_table()).show().widget.trace_page.chart
    scoring_calls.clear()
    driver.sent_signals.clear()

    driver.widget.controls.show_joint.click()

    assert not scoring_calls and not driver.sent_signals
    position = create_mouse(chart).map_to_scene(1, chart.plot.vb.viewRect().center().y())
    lines = chart.get_tooltip_lines(position)
    assert any(line.startswith(expected_prefix) for line in lines)


@pytest.mark.slow
def test_tabs_compute_their_views_on_demand_and_the_alpha_chart_sets_alpha(
    create_driver, create_mouse
):
    driver = create_driver(OWEntropyReduct).send_signal(make_classification_table(100, 5)).show()
    assert driver.widget.results.comparison is driver.widget.results.stability is None
    driver.sent_signals.clear()

    assert open_page(driver, "stability_page").chart.percentages["a0"] == 100
    chart = open_page(driver, "alpha_page").chart
    assert [name for name, _ in driver.sent_signals] == ["Comparison"]

    driver.show()
    create_mouse(chart).click(0.51, chart.plot.vb.viewRect().center().y())
    assert driver.get_output("preprocessor").alpha == driver.widget.controls.alpha.value() == 0.5


@pytest.mark.slow
def test_automatic_alpha_matches_entropy_reduct(create_driver):
    data = make_classification_table(150, 8)
    driver = create_driver(OWEntropyReduct).send_signal(data)

    driver.widget.controls.automatic.click()
    assert get_reduced_names(driver) == set(EntropyReduct("auto").search(data).attributes)
    assert driver.get_output("preprocessor").alpha == "auto"
    assert_labels_match_results(driver.widget)

    driver.set_control("preserve", "entropy")
    expected_alpha = EntropyReduct("auto", preserve="entropy").search(data).alpha
    assert driver.widget.results.result.alpha == expected_alpha
    assert f"α = {expected_alpha:g}" in driver.widget.details_label.text()


def test_reducts_are_enumerated_when_their_tab_is_opened(create_driver):
    driver = create_driver(OWEntropyReduct, mode="covering").send_signal(load_houses_table())
    assert driver.get_output("reducts") is None

    page = open_page(driver, "reducts_page")

    expected = ["structure, color", "structure, surrounding"]
    assert driver.get_output("reducts").metas[:, 0].tolist() == expected
    reducts, reduct = driver.widget.results.reducts, driver.widget.results.result
    assert reducts.complete and reducts.core == ("structure",)
    assert page.caption_label.text() == messages.format_reducts_caption(reducts, reduct)


def test_selected_reduct_is_sent_until_the_selection_is_cleared(create_driver):
    driver = create_driver(OWEntropyReduct, mode="covering").send_signal(load_houses_table())
    page = open_page(driver, "reducts_page")

    page.table.selectRow(0)
    assert get_reduced_names(driver) == {"structure", "color"}
    assert driver.widget.results.is_user_selected
    assert_labels_match_results(driver.widget)

    page.clear_button.click()
    assert get_reduced_names(driver) == {"structure", "surrounding"}


def test_selected_reduct_is_saved_and_is_reset_by_a_change_of_settings(create_driver):
    data = load_houses_table()
    original = create_driver(OWEntropyReduct, mode="covering").send_signal(data)
    open_page(original, "reducts_page").table.selectRow(0)

    restored = create_driver(OWEntropyReduct, **original.get_saved_settings()).send_signal(data)

    assert get_reduced_names(restored) == {"structure", "color"}
    assert len(restored.get_output("reducts")) == 2
    assert not restored.set_control("mode", "ivis").widget.chosen


def test_selected_reduct_is_ignored_if_it_is_not_a_reduct_of_new_data(create_driver):
    driver = create_driver(OWEntropyReduct, preserve="entropy", chosen=["b"])

    driver.send_signal(make_interval_table({"a": LOW_AND_HIGH, "b": LOW_AND_HIGH}, "AB"))
    assert get_reduced_names(driver) == {"b"}

    driver.send_signal(make_interval_table({"a": LOW_AND_HIGH, "b": [LOW_INTERVAL] * 2}, "AB"))
    assert get_reduced_names(driver) == {"a"}


def test_annotated_data_has_neighborhood_size_possible_classes_and_region(inconsistent_driver):
    annotated_data = inconsistent_driver.get_output("annotated_data")

    rows = [[str(value) for value in row.list[-3:]] for row in annotated_data]
    assert rows[:3] == [["2.0", "{A, B}", "boundary"]] * 2 + [["1.0", "{B}", "positive"]]
    assert rows[3][0] == "nan"


def test_regions_page_lists_the_boundary_rows_and_the_approximations(inconsistent_driver):
    page = open_page(inconsistent_driver, "regions_page")

    assert page.table.to_text_rows()[1:] == [
        ["Row 1", "A", "2", "0%", "{A, B}"],
        ["Row 2", "B", "2", "0%", "{A, B}"],
    ]
    assert "B is certain for 1 row and possible for 3." in page.approximations_label.text()
    assert "inconsistent" in page.approximations_label.toolTip()


def test_regions_page_sends_the_selected_rows_until_the_input_changes(inconsistent_driver):
    open_page(inconsistent_driver, "regions_page").table.selectRow(1)
    assert inconsistent_driver.get_output("selected_data").Y.tolist() == [1]

    inconsistent_driver.send_signal(load_cancer_table())
    assert inconsistent_driver.get_output("selected_data") is None


def test_regions_page_lists_only_minority_rows_in_predictive_mode(create_driver):
    cells, classes = [LOW_INTERVAL] * 21 + [HIGH_INTERVAL] * 21, ["A"] * 20 + ["B"] * 21 + ["C"]
    driver = create_driver(OWEntropyReduct).send_signal(make_interval_table({"a": cells}, classes))

    assert open_page(driver, "regions_page").table.to_text_rows()[1:] == [
        ["Row 21", "B", "21", "0%", "A"],
        ["Row 42", "C", "21", "0%", "B"],
    ]


@pytest.mark.slow
def test_widget_skips_the_class_options_for_a_regression_target(create_driver):
    driver = create_driver(OWEntropyReduct, keep_listing=True)
    check_box = driver.widget.controls.equal_priors

    driver.send_signal(make_regression_table(100)).show()
    assert not driver.get_messages("Warning")
    assert not check_box.isVisible()

    driver.send_signal(load_cancer_table())
    assert check_box.isVisible()


@pytest.mark.slow
def test_stop_button_cancels_a_view_and_keeps_the_reduct(create_driver, qtbot):
    driver = create_driver(OWEntropyReduct).send_signal(make_classification_table(2000, 30))
    widget = driver.widget
    widget.tabs.setCurrentWidget(widget.alpha_page)
    qtbot.waitUntil(lambda: not widget.stop_button.isHidden())
    assert not widget.isInvalidated()

    widget.stop_button.click()

    assert widget.task is widget.results.comparison is None
    assert {"a0", "a1"} <= get_reduced_names(driver)


@pytest.mark.slow
@pytest.mark.parametrize("tab_index", [0, 2, 3, 4, 5])
def test_each_tab_can_be_reported_saved_as_an_image_and_copied(create_driver, tmp_path, tab_index):
    driver = create_driver(OWEntropyReduct).send_signal(load_worked_example()).show()
    driver.widget.tabs.setCurrentIndex(tab_index)

    report = driver.render_report()
    assert "<img" in report
    assert driver.widget.pages[tab_index].caption_label.text()[:20] in report

    for writer, file_name in (PngFormat, "plot.png"), (SvgFormat, "plot.svg"):
        writer.write(str(tmp_path / file_name), driver.widget.figure)
    assert QImage(str(tmp_path / "plot.png")).width() > 100
    assert "<path" in (tmp_path / "plot.svg").read_text()

    QApplication.clipboard().clear()
    driver.widget.copy_to_clipboard()
    assert not QApplication.clipboard().image().isNull()


@pytest.mark.slow
@pytest.mark.parametrize("tab_index", [0, 5])
def test_trace_plot_fills_its_chart_if_data_arrives_after_the_widget_is_shown(
    create_driver, tab_index
):
    driver = create_driver(OWEntropyReduct).show()
    driver.widget.tabs.setCurrentIndex(tab_index)

    driver.send_signal(load_cancer_table()).show().render_report()

    chart = driver.widget.trace_page.chart
    assert chart.plot.vb.height() > chart.height() / 3


def test_widget_clears_the_plot_and_the_summary_when_the_input_is_removed(create_driver):
    driver = create_driver(OWEntropyReduct).send_signal(load_cancer_table())
    assert driver.widget.trace_page.chart.plot.items

    driver.send_signal(None)

    assert not driver.widget.trace_page.chart.plot.items
    assert not driver.widget.summary.text()


def test_report_has_the_chart_every_kept_attribute_the_method_and_the_settings(create_driver):
    forced_names = [f"a{j}" for j in range(14)]
    driver = create_driver(OWEntropyReduct, keep=forced_names)

    report = driver.send_signal(make_classification_table(100, 20)).render_report()

    assert driver.widget.results.validation is not None
    assert_labels_match_results(driver.widget)
    assert all(f">{name}<" in report for name in forced_names)
    assert report.count("100%") >= 14
    assert 0 < report.index("<img") < report.index("How it was checked") < report.index("Settings")


def test_attribute_table_edits_apply_and_name_attributes_that_new_data_lacks(create_driver):
    driver = create_driver(OWEntropyReduct).send_signal(make_classification_table(100, 4))
    model = open_page(driver, "attributes_page").table.model()
    keep_column, exclude_column, cost_column = 1, 2, 3

    for row, column, value, role in (
        (3, keep_column, Qt.Checked, Qt.CheckStateRole),
        (0, exclude_column, Qt.Checked, Qt.CheckStateRole),
        (1, cost_column, "2,5", Qt.EditRole),
    ):
        model.setData(model.index(row, column), value, role)
        driver.wait_until_idle()

    expected = EntropyReduct(keep=("a3",), exclude=("a0",), costs={"a1": 2.5})
    assert get_reduced_names(driver) == {"a1", "a3"}
    assert driver.get_output("preprocessor") == expected
    assert "'a3', 'a0' and 'a1'" in driver.send_signal(load_cancer_table()).get_messages("Error")


@pytest.mark.slow  # widget discovery imports every installed widget
@pytest.mark.parametrize("has_data_link", [False, True])
def test_default_link_to_test_and_score_is_the_preprocessor(registry, has_data_link):
    scheme, descriptions = Scheme(), {widget.name: widget for widget in registry.widgets()}
    file_node, reduct_node, test_node = (
        scheme.new_node(descriptions[name]) for name in ("File", "Entropy Reduct", "Test and Score")
    )
    if has_data_link:
        scheme.new_link(
            file_node, file_node.output_channel("Data"), test_node, test_node.input_channel("Data")
        )

    (source, sink, weight), (_, _, next_weight), *_ = scheme.propose_links(reduct_node, test_node)

    assert (source.name, sink.name) == ("Preprocessor", "Preprocessor")
    assert weight > next_weight

from html import escape

import numpy as np
import pytest
from AnyQt.QtCore import QPointF

from orangecontrib.intervalrough import match_intervals
from orangecontrib.intervalrough.widgets.owintervalmatch import OWIntervalMatch

from ..helpers.degenerate_tables import EDGE_CASE_TABLES, MARKUP
from ..helpers.tables import load_cancer_table, make_raw_table
from ..matching.test_match_intervals import CROPS


@pytest.mark.slow
def test_match_widget_ranks_rows_and_restores_criteria_by_name(create_driver):
    data = load_cancer_table()
    driver = create_driver(OWIntervalMatch).send_signal(data)
    driver.set_criterion(0, "area", "stays within", "400-500").set_criterion(
        1, "texture", "is as low as possible"
    )
    criterion_row = driver.widget.editor.criterion_rows[0]
    driver.set_control(criterion_row.must, True).set_control(criterion_row.weight, 2)
    criteria = [("area", "stays within", (400, 500), 2, True), ("texture", "low")]
    expected = match_intervals(data, criteria)
    driver.widget.table.selectRow(40)
    for checked_driver in (
        driver,
        create_driver(OWIntervalMatch, **driver.get_saved_settings()).send_signal(data),
    ):
        assert checked_driver.get_output("ranked_data").ids.tolist() == expected.ranked.ids.tolist()
        assert checked_driver.get_output("selected_data").ids.tolist() == [expected.ranked.ids[40]]
        is_selected = checked_driver.get_output("annotated_data").get_column("Selected")
        assert np.flatnonzero(is_selected).tolist() == [expected.order[40]]
        assert (
            checked_driver.widget.chart.row_indices.tolist()
            == expected.order[[*range(9), 40]].tolist()
        )
    assert driver.widget.table.to_text_rows(0)[0][:5] == ["Row", "Fit", "Reason", "area", "texture"]
    report = driver.show().render_report()
    parts = escape(str(expected)), "<img", "How it was checked", "weight 2, a must"
    assert [report.index(part) for part in parts] == sorted(map(report.index, parts))
    chart = driver.widget.chart
    tooltip_lines = chart.get_tooltip_lines(chart.plot.vb.mapViewToScene(QPointF(0.5, 0)))
    assert tooltip_lines[1] == "Wanted: area stays within [400, 500]"
    driver.set_control(criterion_row.attribute, "")
    assert [criterion[0] for criterion in driver.get_saved_settings()["criteria"]] == ["texture"]


def test_match_widget_takes_category_from_menu(create_driver, read_text_as_intervals):
    driver = (
        create_driver(OWIntervalMatch)
        .send_signal(read_text_as_intervals(CROPS))
        .set_criterion(0, "soil", "is one of")
    )
    menu = driver.widget.editor.criterion_rows[0].menu
    menu.aboutToShow.emit()
    menu.actions()[0].trigger()
    assert driver.get_output("ranked_data").get_column("Fit").tolist().count(1) == 2
    driver.set_criterion(1, "rain", "covers", "wet")
    assert "'wet' is not a number" in driver.get_messages("Error")
    assert driver.get_output("ranked_data") is None


def test_match_widget_takes_empty_operands_from_cases(create_driver, read_text_as_intervals):
    sites = make_raw_table({"site": ["Oslo", "Gao"], "rain": [700, 200], "ph": [6, 7]})
    driver = (
        create_driver(OWIntervalMatch, best=1)
        .send_signal(read_text_as_intervals(CROPS))
        .send_signal(sites, "cases")
    )
    driver.set_criterion(0, "rain", "covers")
    assert driver.get_output("case_matches").get_column("crop").tolist() == ["wheat", "millet"]
    assert "'ph'" in driver.get_messages("Warning") and "2 of 2 cases" in driver.render_report()
    assert driver.send_signal(None, "cases").get_output("case_matches") is None
    assert not driver.get_messages("Warning") and driver.widget.tabs.count() == 1


@pytest.mark.slow
def test_match_widget_draws_every_column_kind_of_degenerate_tables(create_driver):
    for data in EDGE_CASE_TABLES.values():
        driver = create_driver(OWIntervalMatch).send_signal(data)
        criterion_row = driver.widget.editor.criterion_rows[0]
        for index in range(1, criterion_row.attribute.count()):
            criterion_row.attribute.setCurrentIndex(index)
            criterion_row.attribute.activated.emit(index)
            criterion_row.menu.aboutToShow.emit()
            criterion_row.value.setText("" if criterion_row.menu.actions() else "1-2")
            criterion_row.value.editingFinished.emit()
            for action in criterion_row.menu.actions()[:1]:
                action.trigger()
            assert (
                "failed" not in driver.get_messages("Error")
                and MARKUP not in driver.render_report()
            )
        driver.close()

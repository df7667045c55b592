import numpy as np
import pytest
from AnyQt.QtCore import Qt

from orangecontrib.intervalrough import (
    IntervalDataWarning,
    aggregate_intervals,
    describe_intervals,
    pair_intervals,
)
from orangecontrib.intervalrough.widgets import owintervalsummary
from orangecontrib.intervalrough.widgets.owintervalsummary import OWIntervalSummary

from ..helpers.synthetic_tables import make_noise_table
from ..helpers.tables import get_bounds, load_cancer_table, make_interval_table, make_raw_table


@pytest.mark.slow
def test_summary_widget_applies_filters_to_all_outputs_and_restores_them(create_driver, weather):
    months = aggregate_intervals(weather, "date", "month")
    driver = create_driver(OWIntervalSummary).send_signal(months)
    driver.set_criterion(0, "temp", "is entirely above", "10")
    driver.set_criterion(1, "wind", "stays within", "0 - 5,5")
    bounds = get_bounds(months)
    expected = months[
        [i for i in range(48) if bounds["temp"][i][0] > 10 and bounds["wind"][i][1] <= 5.5]
    ]
    assert 0 < len(expected) < 10
    for checked_driver in (
        driver,
        create_driver(OWIntervalSummary, **driver.get_saved_settings()).send_signal(months),
    ):
        assert checked_driver.get_output("matching_rows").ids.tolist() == expected.ids.tolist()
        assert get_bounds(pair_intervals(checked_driver.get_output("text_cells"))) == get_bounds(
            expected
        )
        assert (checked_driver.get_output("statistics").X == describe_intervals(expected).X).all()
    assert "temp is entirely above 10" in driver.render_report()
    assert "or category 'temp'" in driver.send_signal(load_cancer_table()).get_messages("Error")
    driver.send_signal(months).set_criterion(1, "wind", "covers", "gale")
    assert "'gale' is not a number" in driver.get_messages("Error")
    assert driver.get_output("matching_rows") is None


def test_summary_widget_filters_and_groups_by_categories_and_numbers(create_driver):
    columns = {"a": [(i, i + 2) for i in range(6)], "n": [1, 2, 3, 4, 5, np.nan]}
    data = make_interval_table(columns | {"shop": [*"xyzxyz"]}, "AAABBB")
    driver = create_driver(OWIntervalSummary).send_signal(data)
    driver.set_criterion(0, "shop", "is one of", "X, z").set_criterion(1, "n", "is at least", "2")
    assert driver.get_output("matching_rows").ids.tolist() == data.ids[[2, 3]].tolist()
    assert driver.get_output("unmatched_rows").ids.tolist() == data.ids[[0, 1, 4, 5]].tolist()
    assert driver.get_output("annotated_data").get_column("Selected").tolist() == [0, 0, 1, 1, 0, 0]
    table = driver.set_control("group_by", "shop").get_output("statistics")
    assert table.get_column("shop")[:3].tolist() == ["(all)", "x", "z"]
    assert table.get_column("Mean")[:3].tolist() == [3.5, 4, 3]
    assert (table.X[:3] == describe_intervals(data[2:4], by="shop").X).all()


def test_migrate_settings_converts_version_1_filters(create_driver):
    stored_settings = {"filters": [("a", "lies within", "-3", "-1"), ("a", "contains", "", "-2")]}
    driver = create_driver(OWIntervalSummary, **stored_settings, by_class=False, __version__=1)
    driver.send_signal(make_interval_table({"a": [(-3, -2), (-4, -2), (-1, -1)]}, "ABA"))
    assert len(driver.get_output("matching_rows")) == len(driver.get_output("statistics")) == 1


@pytest.mark.parametrize(
    ("stored_filter", "expected_criterion", "expected_rows"),
    [
        (("contains", "2", "4"), ("covers", "2 to 4"), [2]),
        (("overlaps", "1", "4"), ("overlaps", "1 to 4"), [0, 1, 2]),
        (("lies within", "0", "3"), ("stays within", "0 to 3"), [0, 1]),
        (("entirely above", "2", ""), ("is entirely above", "2"), [3]),
        (("entirely below", "3", ""), ("is entirely below", "3"), [0]),
    ],
)
def test_migrate_settings_converts_version_1_relation(
    create_driver, stored_filter, expected_criterion, expected_rows
):
    data = make_interval_table({"a": [(0, 1), (2, 3), (1, 9), (6, 7)]})

    driver = create_driver(
        OWIntervalSummary, filters=[("a", *stored_filter)], __version__=1
    ).send_signal(data)

    expected_criteria = [("a", *expected_criterion, 1.0, False)]
    assert (
        driver.get_saved_settings()["criteria"]
        == driver.widget.editor.get_raw_criteria()
        == expected_criteria
    )
    assert driver.get_output("matching_rows").ids.tolist() == data.ids[expected_rows].tolist()


def test_summary_widget_marks_nonsignificant_correlations(create_driver):
    driver = create_driver(OWIntervalSummary).send_signal(
        make_noise_table(0, row_count=12, attribute_count=20)
    )
    assert {row[-1] for row in driver.widget.tables["Correlations"].to_text_rows()[1:]} == {
        "could be chance"
    }
    assert "No correlation is stronger" in driver.render_report()
    assert (
        driver.send_signal(load_cancer_table()).widget.tables["Correlations"].to_text_rows()[1][-1]
        == ""
    )


def test_summary_widget_sorts_by_center_with_missing_values_last(create_driver):
    data = make_interval_table({"a": [(0, 10), (np.nan, np.nan), (3, 4), (9, 9)]})
    table = create_driver(OWIntervalSummary).send_signal(data).widget.tables["Rows"]
    table.horizontalHeader().setSortIndicator(0, Qt.DescendingOrder)
    assert table.to_text_rows() == [["a"], ["9"], ["[0, 10]"], ["[3, 4]"], ["?"]]


def test_summary_widget_sends_large_text_cells_only_on_request(create_driver, monkeypatch):
    monkeypatch.setattr(owintervalsummary, "_MAX_AUTO_TEXT_CELL_COUNT", 10)
    driver = create_driver(OWIntervalSummary).send_signal(load_cancer_table())
    assert driver.get_output("text_cells") is None and "tick" in driver.get_messages("Information")
    assert len(driver.set_control("always_text", True).get_output("text_cells")) == 569


@pytest.mark.filterwarnings("ignore:'age' has 2 open cells")
def test_summary_widget_reports_censored_extremes_as_missing(create_driver):
    data = pair_intervals(
        make_raw_table({"age": ["<18", "18-30", "31-65", "over 65", "20-40"]}, "AABBC")
    )
    driver = create_driver(OWIntervalSummary).send_signal(data)
    header, *rows = driver.widget.tables["Statistics"].to_text_rows()
    assert [row[header.index("Extremes")] for row in rows] == [
        "open at both ends",
        "open below, up to 30",
        "from 31, open above",
        "[20, 40]",
    ]
    table = driver.get_output("statistics")
    np.testing.assert_array_equal(table.get_column("Min"), [np.nan, np.nan, 31, 20])
    np.testing.assert_array_equal(table.get_column("Max"), [np.nan, 30, np.nan, 40])
    expected_message = "rest on estimates for 2 open cells"
    assert (
        expected_message in driver.get_messages("Information")
        and expected_message in driver.render_report()
    )
    with pytest.warns(IntervalDataWarning, match=expected_message):
        describe_intervals(data)
    driver.set_criterion(0, "age", "stays within", "18-65")
    assert not driver.get_messages("Information") and "estimates" not in driver.render_report()

"""The Interval Table widget."""

import numpy as np
import pytest
from AnyQt.QtCore import Qt
from AnyQt.QtTest import QTest
from Orange.data import Domain, Table

from orangecontrib.intervalrough.data.pairing.parse_error_detection import MISPARSED_MESSAGE
from orangecontrib.intervalrough.data.table.panel_roles import find_panel_variables
from orangecontrib.intervalrough.widgets.owintervaltable import OWIntervalTable

from ..helpers.tables import get_bounds, get_raw_bounds, make_raw_table

MIXED_TABLE = make_raw_table(
    {
        "price": [(1, 2), (5, 3), (4, 4), (np.nan, 1)],
        "size": ["1-2", "3-4", "big", "5-6"],
        "a": [1.5, 2.5, 3.5, 4.5],
        "b": [2.5, 4.5, 6.5, 8.5],
        "kind": ["x", "y", "x", "y"],
    }
)
VISITS_TABLE = make_raw_table(
    {
        "patient": np.arange(12.0) // 2,
        "year": 2000 + np.arange(12.0) // 3,
        "p": [(1, 2), (3, np.nan)] * 6,
        "age": ["<18", "18-40", "41-64", "65+"] * 3,
        "v": [-999.0, 1, 2, 4] * 3,
        "speed": ["90 km/h", "120 km/h", "150 km/h"] * 4,
    }
)


def set_column_option(driver, column_name, option, value):
    """Select an input column, and set one of the combo boxes of the details panel."""
    driver.widget.editor.select_columns(column_name)
    return driver.set_control(driver.widget.editor.details_panel.combo_boxes[option], value)


def get_output_bounds(driver):
    return get_bounds(driver.get_output("data"))


def test_editor_lists_every_column_with_its_type_role_and_cell_count(create_driver):
    editor = create_driver(OWIntervalTable).send_signal(MIXED_TABLE).widget.editor

    assert editor.get_cell_texts()[1:] == [
        ["price", "range", "feature", "4", "price_lo to price_hi, 1 open"],
        ["a", "number", "feature", "4", ""],
        ["b", "number", "feature", "4", ""],
        ["size", "range", "feature", "3 of 4", "⚠ 1 unreadable"],
        ["kind", "text", "meta", "4", ""],
    ]


def test_editor_initially_previews_the_rejected_cells(create_driver):
    editor = create_driver(OWIntervalTable).send_signal(MIXED_TABLE).widget.editor

    assert editor.details_panel.cell_table.to_text_rows()[1:3] == [
        ["3", "big", "?", "unreadable"],
        ["1", "1-2", "[1, 2]", ""],
    ]


def test_editor_previews_the_column_of_the_selected_message(create_driver):
    editor = create_driver(OWIntervalTable).send_signal(MIXED_TABLE).widget.editor

    editor.message_list.setCurrentRow(1)

    assert editor.details_panel.cell_table.to_text_rows()[1:3] == [
        ["2", "5 | 3", "[3, 5]", "inverted"],
        ["4", " | 1", "≤ 1", "models use [0, 1]"],
    ]


def test_widget_sends_problem_rows_and_warns_about_rejected_cells(create_driver):
    driver = create_driver(OWIntervalTable).send_signal(MIXED_TABLE)

    problems = driver.get_output("problem_rows").get_column("Problem")
    assert problems.tolist() == ["price: inverted", "size: unreadable"]
    assert "1 unreadable cell, made missing, such as 'big'" in driver.get_messages("Warning")


def test_inverted_control_makes_inverted_cells_missing(create_driver):
    driver = create_driver(OWIntervalTable).send_signal(MIXED_TABLE)

    driver.set_control("inverted", "missing")

    assert get_output_bounds(driver)["price"][1] is None


def test_editor_cell_menus_change_the_type_and_the_role(create_driver):
    driver = create_driver(OWIntervalTable).send_signal(MIXED_TABLE).show()
    editor, view = driver.widget.editor, driver.widget.editor.column_table

    for row, column, label in (4, 1, "category"), (1, 2, "target"), (0, 2, "meta"):
        cell_rect = view.visualRect(view.model().index(row, column))
        QTest.mouseClick(view.viewport(), Qt.LeftButton, pos=cell_rect.center())
        next(action for action in editor.menu.actions() if action.text() == label).trigger()
        editor.menu.close()
        driver.wait_until_idle()

    domain = driver.get_output("data").domain
    assert [variable.name for variable in domain.attributes] == ["b", "size_lo", "size_hi", "kind"]
    assert domain.class_var.name == "a"
    assert domain["price_lo"] in domain.metas


def test_details_panel_options_are_validated_applied_and_saved(create_driver):
    table = make_raw_table(
        {"h": ["15-30 cm", "3-6 m", "5-9 cm"], "p": [(1, 2), (3, np.nan), (-1, -1)]}
    )
    original = create_driver(OWIntervalTable).send_signal(table)
    panel = original.widget.editor.details_panel

    set_column_option(original, "h", "unit", "m")
    set_column_option(original, "p_lo", "blank", "point")
    for text, is_valid in ("what", False), ("-1; -999", True):
        panel.missing_codes_edit.clear()
        QTest.keyClicks(panel.missing_codes_edit, text + "\r")
        assert panel.error_label.isHidden() == is_valid
    settings = original.wait_until_idle().get_saved_settings()
    restored = create_driver(OWIntervalTable, **settings).send_signal(table)

    expected = {"p": [[1, 2], [3, 3], None], "h": [[0.15, 0.3], [3, 6], [0.05, 0.09]]}
    assert get_output_bounds(original) == get_output_bounds(restored) == expected


def test_read_as_option_splits_a_pair_and_restores_it(create_driver):
    driver = create_driver(OWIntervalTable).send_signal(MIXED_TABLE)

    set_column_option(driver, "price_lo", "read_as", "number")
    assert list(get_output_bounds(driver)) == ["size"]

    set_column_option(driver, "price_hi", "read_as", "range").widget.editor.dialog.accept()
    assert get_output_bounds(driver)["price"][0] == [1, 2]


def test_read_as_range_confirms_an_unconfirmed_pair(create_driver):
    table = make_raw_table({"year": [(1, 2), (4, 3), (6, 5), (7, 8)]})
    driver = create_driver(OWIntervalTable).send_signal(table)
    assert not get_output_bounds(driver)
    assert "2 of 4 rows" in driver.widget.editor.message_list.item(0).text()

    set_column_option(driver, "year_hi", "read_as", "range")

    assert list(get_output_bounds(driver)) == ["year"]
    assert not driver.get_messages("Warning")


def test_totals_control_restores_a_dropped_total_row(create_driver):
    table = make_raw_table({"a": [(1, 2), (3, 4), (4, 6)], "name": ["x", "y", "Total"]})
    driver = create_driver(OWIntervalTable).send_signal(table)
    assert len(driver.get_output("data")) == 2
    assert len(driver.get_output("problem_rows")) == 1

    driver.set_control(driver.widget.totals_box, "keep")

    assert len(driver.get_output("data")) == 3


def test_widget_shows_the_detected_panel_roles(create_driver):
    widget = create_driver(OWIntervalTable).send_signal(VISITS_TABLE).widget

    labels = [box.currentText() for box in widget.panel_role_boxes.values()]
    assert labels == ["Detect (patient)", "Detect (year)"]
    assert widget.editor.get_cell_texts()[1] == ["patient", "number", "meta", "12", "the subject"]


def test_panel_role_controls_override_the_detection_and_are_saved(create_driver):
    original = create_driver(OWIntervalTable).send_signal(VISITS_TABLE)
    boxes = original.widget.panel_role_boxes

    original.set_control(boxes["subject"], "").set_control(boxes["time"], "v")
    restored = create_driver(OWIntervalTable, **original.get_saved_settings())

    panel_roles = find_panel_variables(restored.send_signal(VISITS_TABLE).get_output("data").domain)
    assert (panel_roles.subject, panel_roles.time.name) == (None, "v")


def test_saved_edits_apply_after_reordered_unrelated_and_removed_inputs(create_driver):
    driver = create_driver(OWIntervalTable).send_signal(MIXED_TABLE)
    editor = driver.widget.editor
    editor.select_columns("price_lo")
    editor.change_button.click()
    editor.dialog.name_edit.setText("cost")
    editor.dialog.accept()
    set_column_option(driver.wait_until_idle(), "size", "read_as", "text")
    editor.select_columns("a")
    editor.add_button.click()
    editor.dialog.form_box.set_value("radius")
    editor.dialog.factor_spin_box.setValue(2)
    editor.dialog.accept()
    set_column_option(driver.wait_until_idle(), "size", "role", "skip")
    expected = driver.set_control(driver.widget.target_box, "kind").get_output("data")
    assert get_bounds(expected).keys() == {"cost", "a"}
    assert get_bounds(expected)["a"][0] == [-3.5, 6.5]
    assert expected.domain.class_var.name == "kind" and "size" not in expected.domain

    domain = MIXED_TABLE.domain
    reordered = MIXED_TABLE.transform(Domain(domain.attributes[::-1], None, domain.metas[::-1]))
    restored = create_driver(OWIntervalTable, **driver.get_saved_settings())
    reordered_output = restored.send_signal(reordered).get_output("data")
    restored.send_signal(Table("iris")).send_signal(None)
    last_output = restored.send_signal(MIXED_TABLE).get_output("data")

    for actual in reordered_output, last_output:
        assert get_bounds(actual) == get_bounds(expected)
        assert actual.domain.class_var.name == "kind" and "size" not in actual.domain


def test_pair_dialog_shows_a_validation_error_and_stays_open(create_driver):
    editor = create_driver(OWIntervalTable).send_signal(MIXED_TABLE).widget.editor
    editor.select_columns("a")
    editor.add_button.click()
    dialog = editor.dialog

    dialog.name_edit.setText("price")
    dialog.accept()
    assert "already named 'price'" in dialog.error_label.text()

    dialog.column_boxes[1].set_value("a")
    dialog.accept()
    assert "different column" in dialog.error_label.text()
    assert dialog.isVisible()


def test_editor_pairs_by_position_and_adds_margins_to_the_remaining_features(create_driver):
    housing = Table("housing")
    driver = create_driver(OWIntervalTable).send_signal(housing)
    editor = driver.widget.editor
    assert driver.widget.Warning.no_intervals.is_shown()

    editor.select_columns("CRIM", "ZN", "INDUS", "NOX")
    editor.position_button.menu().actions()[1].trigger()
    assert list(get_output_bounds(driver)) == ["CRIM–INDUS", "ZN–NOX"]

    editor.add_button.click()
    editor.dialog.form_box.set_value("percent")
    editor.dialog.all_features_check_box.setChecked(True)
    editor.dialog.accept()
    assert len(get_output_bounds(driver)) == 11
    assert (driver.get_output("data").Y == housing.Y).all()


def test_widget_shows_but_does_not_send_a_misparsed_table_until_a_pair_is_added(create_driver):
    table = make_raw_table({"3.5": [1.0, 2], "1.5": [3.0, 4]})
    driver = create_driver(OWIntervalTable).send_signal(table)
    assert driver.get_messages("Error") == MISPARSED_MESSAGE
    assert driver.get_output("data") is None
    assert len(driver.widget.editor.reports) == 2

    driver.widget.editor.pair_by_position(0)

    assert len(get_output_bounds(driver)) == 1
    assert not driver.get_messages("Error")


def test_widget_without_auto_apply_sends_new_data_but_defers_edits(create_driver):
    driver = create_driver(OWIntervalTable, auto_apply=False).send_signal(MIXED_TABLE)

    driver.set_control(driver.widget.target_box, "kind")
    assert driver.get_output("data").domain.class_var is None

    driver.widget.commit.now()
    assert driver.get_output("data").domain.class_var.name == "kind"


def test_target_control_makes_a_numeric_categorical_or_interval_target(create_driver):
    table = make_raw_table({"price": [(1, 2), (3, 7), (4, 9)], "n": [500, 70, 9]})
    driver = create_driver(OWIntervalTable).send_signal(table)
    widget = driver.widget

    driver.set_control(widget.target_box, "n")
    assert driver.get_output("data").domain.has_continuous_class

    set_column_option(driver, "n", "read_as", "category")
    assert driver.get_output("data").domain.has_discrete_class

    driver.set_control(widget.target_box, "price").set_control(widget.scored_box, "width")
    assert driver.get_output("data").Y.tolist() == [1, 4, 5]
    assert not get_output_bounds(driver)


def test_header_notation_and_limit_controls_override_the_detection(create_driver):
    table = make_raw_table({"a": ["see notes", "1.100-1.500", "2.100+"]})
    driver = create_driver(OWIntervalTable).send_signal(table)
    widget, editor = driver.widget, driver.widget.editor

    driver.set_control(widget.header_box, 2).set_control(widget.notation_box, True)
    assert list(get_output_bounds(driver).values()) == [[[1100, 1500], [2100, 2500]]]

    editor.change_button.click()
    editor.dialog.limit_edits[1].setText("9000")
    editor.dialog.accept()
    assert driver.get_output("data").X[1, 1] == 9000
    assert "1 open cell" in driver.get_messages("Information")


EDITS_0_1 = {"pairs": [], "removed": [], "roles": {}, "target": None}
EDITS_0_2 = EDITS_0_1 | {"target_as": "auto", "scored": None, "header_rows": None, "european": None}
EDITS_RESAVED_BY_0_3 = EDITS_0_2 | {
    "totals": "detect",
    "columns": {},
    "interval_roles": {},
    "subject": None,
    "time": None,
    "legacy": True,
}
parametrize_old_edits = pytest.mark.parametrize(
    ("version", "edits"), [(1, EDITS_0_1), (2, EDITS_0_2), (3, EDITS_RESAVED_BY_0_3)]
)


@parametrize_old_edits
def test_migrated_settings_use_current_parsing_and_panel_roles(create_driver, version, edits):
    expected = create_driver(OWIntervalTable).send_signal(VISITS_TABLE).get_output("data")
    driver = create_driver(OWIntervalTable, edits=edits, __version__=version)

    table = driver.send_signal(VISITS_TABLE).get_output("data")

    assert np.isnan(table.get_column("v")[0])
    assert get_raw_bounds(table)["age"][::3][:2] == [["open", 18], [65, "open"]]
    assert get_raw_bounds(table)["p"][1] == [3, 3]
    assert table.get_column("speed")[0] == 90
    panel_roles = find_panel_variables(table.domain)
    assert (panel_roles.subject.name, panel_roles.time.name) == ("patient", "year")
    assert table.domain == expected.domain
    assert "legacy" not in driver.get_saved_settings()["edits"]


@parametrize_old_edits
def test_migrated_settings_keep_the_pairs_roles_and_target(create_driver, version, edits):
    margin_pair = {"name": "v ± 1", "columns": ("v",), "form": "margin", "factor": 1.0}
    edits = edits | {
        "pairs": [margin_pair | {"european": None, "doubt": ""}],
        "removed": [("p_lo", "p_hi")],
        "roles": {"p_hi": "skip", "patient": "feature"},
        "target": "p_lo",
    }
    driver = create_driver(OWIntervalTable, edits=edits, __version__=version)

    table = driver.send_signal(VISITS_TABLE).get_output("data")

    assert get_bounds(table)["v ± 1"][:2] == [None, [0, 2]]
    assert table.domain.class_var.name == "p_lo"
    assert "p_hi" not in table.domain
    assert table.domain["patient"] in table.domain.attributes


def test_migrated_settings_keep_the_options_that_override_detection(create_driver):
    defaults = dict.fromkeys(["read_as", "european", "unit", "missing_codes", "blank"])
    edits = EDITS_RESAVED_BY_0_3 | {
        "columns": {"v": defaults | {"missing_codes": ()}, "p_lo": defaults | {"blank": "missing"}},
        "subject": "",
    }
    driver = create_driver(OWIntervalTable, edits=edits, __version__=3)

    table = driver.send_signal(VISITS_TABLE).get_output("data")

    assert table.get_column("v")[0] == -999
    assert get_bounds(table)["p"][1] is None
    assert find_panel_variables(table.domain).subject is None

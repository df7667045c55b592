"""Interval tables through Orange's own widgets."""

import numpy as np
import pytest
from Orange.widgets.data.owconcatenate import OWConcatenate
from Orange.widgets.data.oweditdomain import OWEditDomain
from Orange.widgets.data.owfile import OWFile
from Orange.widgets.data.owgroupby import OWGroupBy
from Orange.widgets.data.owimpute import Method, OWImpute
from Orange.widgets.data.owmergedata import OWMergeData
from Orange.widgets.data.owpreprocess import OWPreprocess
from Orange.widgets.data.owsave import OWSave
from Orange.widgets.data.owselectcolumns import OWSelectAttributes
from Orange.widgets.unsupervised.owdistancemap import OWDistanceMap
from Orange.widgets.visualize.owsilhouetteplot import OWSilhouettePlot

from orangecontrib.intervalrough import (
    ColumnOptions,
    EntropyReduct,
    IntervalDataError,
    IntervalPNNLearner,
    pair_intervals,
    read_intervals,
)
from orangecontrib.intervalrough.data.files import IntervalFile, RSDAFile
from orangecontrib.intervalrough.widgets.owentropyreduct import OWEntropyReduct
from orangecontrib.intervalrough.widgets.owintervaldistances import OWIntervalDistances
from orangecontrib.intervalrough.widgets.owintervalknn import OWIntervalKNN
from orangecontrib.intervalrough.widgets.owintervaltable import OWIntervalTable

from ..helpers.paths import SHARED_DATA_DIRECTORY, load_expected_results, requires_shared_data
from ..helpers.tables import get_bounds, get_raw_bounds, make_interval_table, make_raw_table

# The widths are constant, so Normalize makes points of them, which are still in order.
DATA = make_interval_table(
    {"price": [(1, 2), (2, 3), (8, 9), (9, 10)], "size": [(5, 6), (1, 2)] * 2}, "AABB"
)


@pytest.fixture
def assert_rejected(create_driver):
    def assert_error_contains(table, *expected_words):
        for widget, output in (OWEntropyReduct, "reduced_data"), (OWIntervalKNN, "model"):
            driver = create_driver(widget).send_signal(DATA).send_signal(table)
            assert all(word in driver.get_messages("Error") for word in expected_words), (
                driver.get_messages("Error")
            )
            assert driver.get_output(output) is None
        with pytest.raises(IntervalDataError, match=expected_words[0]):
            IntervalPNNLearner()(table)

    return assert_error_contains


def assert_intervals_intact(table):
    assert get_bounds(table) == get_bounds(DATA)
    assert EntropyReduct().search(table).attributes == ("price",)


@pytest.mark.slow
def test_select_columns_keeps_intervals_unless_a_bound_is_removed(create_driver, assert_rejected):
    driver = create_driver(OWSelectAttributes).send_signal(DATA)
    driver.widget.used_attrs[:] = DATA.domain.attributes[::-1]
    driver.widget.commit.now()
    assert_intervals_intact(driver.get_output("data"))
    del driver.widget.used_attrs[-1]
    driver.widget.commit.now()
    assert_rejected(driver.get_output("data"), "'price'", "lower bound", "Select Columns")


def test_edit_domain_keeps_interval_of_renamed_bound(create_driver):
    driver = create_driver(OWEditDomain).send_signal(DATA)
    view, editor = driver.widget.variables_view, driver.widget._editor
    view.setCurrentIndex(view.model().index(0))
    name = editor.layout().currentWidget().name_edit
    name.setText("cheapest")
    name.setModified(True)
    name.editingFinished.emit()
    driver.widget.commit()
    assert driver.get_output("data").domain[0].name == "cheapest"
    assert_intervals_intact(driver.get_output("data"))


@pytest.mark.slow
def test_normalize_output_is_rejected(create_driver, assert_rejected):
    settings = {"preprocessors": [("orange.preprocess.scale", {"method": 2})]}
    scaled = (
        create_driver(OWPreprocess, storedsettings=settings)
        .send_signal(DATA)
        .get_output("preprocessed_data")
    )
    assert (scaled.X[:, 0] <= scaled.X[:, 1] + 1e-12).all()
    assert_rejected(scaled, "'price'", "scaled separately", "Normalize")
    with pytest.raises(IntervalDataError, match="scaled separately"):
        IntervalPNNLearner()(DATA)(scaled)


@pytest.mark.slow
def test_impute_output_is_rejected_if_inverted(create_driver, assert_rejected, qtbot):
    def impute_table(last_bounds):
        driver = create_driver(OWImpute, _default_method_index=int(Method.Average))
        table = make_raw_table({"price": [(1, 2), (2, 3), (8, 9), last_bounds]}, "AABB")
        driver.send_signal(pair_intervals(table, columns={"price": ColumnOptions(blank="missing")}))
        qtbot.waitUntil(lambda: driver.get_output("data") is not None)
        return driver.get_output("data")

    assert EntropyReduct().search(impute_table((np.nan, np.nan))).scores.keys() == {"price"}
    assert_rejected(impute_table((20, np.nan)), "'price'", "1 row", "Impute")
    assert EntropyReduct().search(pair_intervals(impute_table((20, np.nan)))).attributes == (
        "price",
    )


@pytest.mark.slow
def test_merge_data_output_is_rejected_for_duplicate_tags(create_driver, assert_rejected):
    other = pair_intervals(
        make_raw_table({"low": [1.0, 2, 3, 4], "high": [5.0, 6, 7, 8]}), {"price": ("low", "high")}
    )
    merged = (
        create_driver(OWMergeData)
        .send_signal(DATA)
        .send_signal(other, "extra_data")
        .get_output("data")
    )
    assert_rejected(merged, "'price'", "twice", "Merge Data")
    assert list(get_bounds(pair_intervals(merged))) == ["price", "size", "price (2)"]


def test_concatenate_keeps_intervals(create_driver):
    driver = create_driver(OWConcatenate)
    for index, part in enumerate([DATA[:1], DATA[1:]]):
        driver.widget.insert_more_data(index, part)
    driver.widget.handleNewSignals()
    assert_intervals_intact(driver.get_output("data"))


def test_concatenate_joins_separately_paired_tables(create_driver):
    driver = create_driver(OWConcatenate)
    for index, (cell, tags) in enumerate([("1-2", "{a}"), ("2,5-3", "{a, b}")]):
        driver.widget.insert_more_data(
            index, pair_intervals(make_raw_table({"x": [cell], "s": [tags]}))
        )
    driver.widget.handleNewSignals()
    concatenated = driver.get_output("data")
    assert get_bounds(concatenated) == {"x": [[1, 2], [2.5, 3]]}
    assert [str(row["s"]) for row in concatenated] == ["{a}", "{a, b}"]


def test_concatenate_joins_numeric_and_text_bounds(create_driver):
    driver = create_driver(OWConcatenate)
    for index, highs in enumerate([[2.0, 4.0], ["5", "n/a"]]):
        driver.widget.insert_more_data(
            index, pair_intervals(make_raw_table({"a_min": [1.0, 3], "a_max": highs}))
        )
    driver.widget.handleNewSignals()
    assert get_raw_bounds(driver.get_output("data")) == {"a": [[1, 2], [3, 4], [1, 5], [3, "open"]]}


def test_unpaired_bounds_are_rejected(assert_rejected):
    assert_rejected(
        make_raw_table({"price": [(1, 2), (8, 9)]}, "AB"), "'price_lo'", "Add Interval Table"
    )


@pytest.mark.parametrize("file_type", ["Tab-separated", RSDAFile.DESCRIPTION])
def test_save_data_round_trip_keeps_intervals(create_driver, tmp_path, file_type):
    widget = create_driver(OWSave).send_signal(DATA).widget
    widget.filter = next(name for name in widget.get_filters() if name.startswith(file_type))
    widget.filename = str(tmp_path / f"saved{widget.writer.EXTENSIONS[0]}")
    widget.do_save()
    assert_intervals_intact(read_intervals(widget.filename))


def test_distance_map_and_silhouette_plot_accept_distances(create_driver):
    matrix = create_driver(OWIntervalDistances).send_signal(DATA).get_output("distances")
    assert len(
        create_driver(OWDistanceMap).send_signal(matrix, "distances").get_output("annotated_data")
    ) == len(DATA)
    annotated = create_driver(OWSilhouettePlot).send_signal(matrix).get_output("annotated_data")
    assert np.isfinite(annotated.get_column(annotated.domain.metas[0])).all()


def test_group_by_output_is_paired_automatically(create_driver):
    table = pair_intervals(
        make_raw_table({"x": [1.0, 4, 7, np.nan], "g": list("aabc")}), roles={"g": "feature"}
    )
    driver = create_driver(OWGroupBy).send_signal(table)
    driver.widget.result.group_by = None
    driver.widget.gb_attrs = [table.domain["g"]]
    driver.widget.aggregations = {
        table.domain["x"]: {"Min. value", "Max. value", "Q1", "Q3", "Mean"},
        table.domain["g"]: set(),
    }
    driver.widget.commit.now()
    paired = create_driver(OWIntervalTable).send_signal(driver.get_output("data"))
    assert get_bounds(paired.get_output("data")) == {
        "x": [[1, 4], [7, 7], None],
        "x (Q1–Q3)": [[1.75, 3.25], [7, 7], None],
    }
    assert not paired.get_messages("Warning")


def load_with_file_widget(create_driver, path, uses_interval_reader):
    driver = create_driver(OWFile)
    widget = driver.widget
    widget.add_path(str(path))
    widget.source = widget.LOCAL_FILE
    widget.select_reader(
        widget.available_readers.index(IntervalFile) + 1 if uses_interval_reader else 0
    )
    widget.load_data()
    return create_driver(OWIntervalTable).send_signal(driver.get_output("data"))


def test_file_widget_offers_interval_reader(create_driver, tmp_path):
    (tmp_path / "t.csv").write_text("id;a_lo;a_hi\rx;1,5;2,5\ry;3,5;4,5\rz;5;6\r")
    assert get_bounds(
        load_with_file_widget(create_driver, tmp_path / "t.csv", True).get_output("data")
    )["a"][0] == [
        1.5,
        2.5,
    ]


@requires_shared_data
@pytest.mark.filterwarnings("ignore::orangecontrib.intervalrough.IntervalDataWarning")
@pytest.mark.parametrize(
    "row", load_expected_results("expected_files.jsonl"), ids=lambda r: r and r["file"]
)
@pytest.mark.slow
def test_file_widget_and_read_intervals_agree_on_public_files(create_driver, row):
    driver = load_with_file_widget(create_driver, SHARED_DATA_DIRECTORY / row["file"], False)
    if "'Interval data'" in driver.get_messages("Error"):
        driver = load_with_file_widget(create_driver, SHARED_DATA_DIRECTORY / row["file"], True)
    assert get_bounds(driver.get_output("data")) == get_bounds(
        read_intervals(SHARED_DATA_DIRECTORY / row["file"])
    )

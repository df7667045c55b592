"""A model gives the same predictions for any layout of the training and test files, or none."""

import pickle

import numpy as np
import pytest
from Orange.classification import LogisticRegressionLearner, RandomForestLearner
from Orange.data import Table
from pytest import approx

from orangecontrib.intervalrough import (
    IntervalDataError,
    IntervalDataWarning,
    IntervalKernelLearner,
    IntervalKNNLearner,
    IntervalPNNLearner,
    Pair,
    pair_intervals,
    read_intervals,
)

from ..helpers.tables import HIGH_INTERVAL, LOW_INTERVAL, make_interval_table, make_raw_table

pytestmark = pytest.mark.filterwarnings("ignore::orangecontrib.intervalrough.IntervalDataWarning")

LAYOUTS = [
    "columns",
    "cells",
    "units",
    "missing token",
    "letter case",
    "decimal commas",
    "two header rows",
]
TRAIN_ROW_COUNT, TEST_ROW_COUNT = 40, 12
KERNEL_LEARNER = IntervalKernelLearner()
INTERVAL_LEARNERS = [IntervalKNNLearner(3), IntervalPNNLearner(), KERNEL_LEARNER]
ORANGE_LEARNERS = [RandomForestLearner(random_state=0), LogisticRegressionLearner()]
LEARNERS_AND_TARGETS = [
    *((learner, "class") for learner in INTERVAL_LEARNERS + ORANGE_LEARNERS),
    (KERNEL_LEARNER, "y"),
    (KERNEL_LEARNER, "y_min"),
]


def make_csv_text(layout, row_count, has_targets):
    """Return the same rows in any layout, and a last row with a missing value to be ignored."""
    rng = np.random.default_rng(row_count)
    unit = {"units": " kg", "grams": " g"}.get(layout, "")
    scale = 1000 if layout == "grams" else 1
    has_range_cells = bool(unit) or layout == "cells"
    interval_names = ["a", "b"] if has_range_cells else ["a_min", "a_max", "b_min", "b_max"]
    other_names = ["colour", *["class", "y_min", "y_max"] * has_targets]
    rows = [interval_names + other_names]
    if layout == "two header rows":
        rows = [["b", "b", "a", "a", *other_names], ["min", "max"] * 2 + [""] * len(other_names)]
    for row_index in range(row_count + 1):
        a, b = (3 + rng.random(2) + 0.7 * (row_index % 2)).round(3)
        bounds = [f"{bound * scale:.3f}" for bound in (a, a + 0.25, b, b + 0.5)]
        if row_index == row_count:
            bounds[:2] = ["n/a" if layout == "missing token" else ""] * 2
        cells = bounds[2:] + bounds[:2] if layout == "two header rows" else bounds
        if has_range_cells:
            cells = [lo and f"{lo}-{hi}{unit}" for lo, hi in (bounds[:2], bounds[2:])]
        targets = ["no" if row_index % 2 else "yes", f"{a + b:.2f}", f"{2 * a + b:.2f}"]
        rows.append([*cells, rng.choice(["red", "blue"]), *targets * has_targets])
    text = "".join(",".join(row) + "\n" for row in rows)
    if layout == "letter case":
        return text.replace("red", "RED").replace("blue", "Blue").replace("a_m", "A_M")
    return text.replace(",", ";").replace(".", ",") if layout == "decimal commas" else text


@pytest.fixture(scope="module")
def data_directory(tmp_path_factory):
    """Return a directory with a training file and a test file in each layout."""
    directory = tmp_path_factory.mktemp("layouts")
    for layout in [*LAYOUTS, "grams"]:
        (directory / f"train {layout}.csv").write_text(make_csv_text(layout, TRAIN_ROW_COUNT, True))
        (directory / f"test {layout}.csv").write_text(make_csv_text(layout, TEST_ROW_COUNT, False))
    return directory


def iter_table_variants(path, include_unpaired=True):
    """Yield the file paired, saved and paired again, and pickled; then reloaded, and raw."""
    paired = read_intervals(path)
    paired.save(str(path.with_suffix(".tab")))
    reloaded = Table(str(path.with_suffix(".tab")))
    yield from (paired, pair_intervals(reloaded), pickle.loads(pickle.dumps(paired)))
    if include_unpaired:
        yield from (reloaded, Table(str(path)))


def read_training_table(path, target):
    other_targets = {"class": ["y_min", "y_max"], "y": ["class"], "y_min": ["class", "y_max"]}
    return read_intervals(path, target, roles=dict.fromkeys(other_targets[target], "skip"))


def predict_test_rows(model, table):
    """Return the probabilities or values, without any header row and the last row."""
    predictions = model(table, model.Probs) if model.domain.has_discrete_class else model(table)
    return predictions[-TEST_ROW_COUNT - 1 : -1]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("learner", "target"), LEARNERS_AND_TARGETS, ids=lambda value: getattr(value, "name", value)
)
@pytest.mark.parametrize("train_layout", LAYOUTS)
def test_model_predictions_are_independent_of_the_file_layout(
    data_directory, train_layout, learner, target
):
    model = learner(read_training_table(data_directory / f"train {train_layout}.csv", target))
    expected = predict_test_rows(model, read_intervals(data_directory / f"test {train_layout}.csv"))
    assert len(np.unique(expected)) > 2

    model = pickle.loads(pickle.dumps(model))

    for test_layout in LAYOUTS:
        path = data_directory / f"test {test_layout}.csv"
        for index, table in enumerate(iter_table_variants(path, learner in INTERVAL_LEARNERS)):
            assert predict_test_rows(model, table) == approx(expected), (test_layout, index)


def test_interval_model_converts_new_data_to_the_training_unit(data_directory):
    model = IntervalPNNLearner()(read_training_table(data_directory / "train units.csv", "class"))
    expected = predict_test_rows(model, read_intervals(data_directory / "test units.csv"))

    for table in iter_table_variants(data_directory / "test grams.csv"):
        assert predict_test_rows(model, table) == approx(expected)


def test_orange_model_converts_paired_data_to_the_training_unit(data_directory):
    train_data = read_training_table(data_directory / "train units.csv", "class")
    model = LogisticRegressionLearner()(train_data)
    expected = predict_test_rows(model, read_intervals(data_directory / "test units.csv"))

    actual = predict_test_rows(model, read_intervals(data_directory / "test grams.csv"))

    assert actual == approx(expected)


def test_interval_model_rejects_a_unit_that_does_not_convert(data_directory, tmp_path):
    model = IntervalPNNLearner()(read_training_table(data_directory / "train units.csv", "class"))
    path = tmp_path / "liters.csv"
    path.write_text(make_csv_text("units", TEST_ROW_COUNT, False).replace(" kg", " l"))

    for table in iter_table_variants(path):
        with pytest.raises(IntervalDataError, match="'a(_lo)?' is in (l|'l', which cannot)"):
            model(table)


def test_model_predicts_nan_for_a_row_with_an_unreadable_cell():
    model = IntervalPNNLearner()(make_interval_table({"a": [LOW_INTERVAL, HIGH_INTERVAL]}, "AB"))
    test_data = make_raw_table({"a": ["0-1", "ask us", "9-10"]}, "ABB")

    with pytest.warns(IntervalDataWarning, match="row 2, 'ask us' of 'a' cannot be read"):
        y_pred, probabilities = model(test_data, model.ValueProbs)

    assert y_pred == approx([0, np.nan, 1], nan_ok=True)
    assert np.isnan(probabilities[1]).all()


def test_model_predicts_nan_for_a_header_row(data_directory):
    model = IntervalPNNLearner()(make_interval_table({"a": [LOW_INTERVAL, HIGH_INTERVAL]}, "AB"))

    y_pred = model(Table(str(data_directory / "test two header rows.csv")))

    assert np.flatnonzero(np.isnan(y_pred)).tolist() == [0]


@pytest.mark.parametrize(
    ("train_labels", "test_labels"),
    [
        (["True", "False"], ["TRUE", "false"]),
        (["1", "x"], ["1.0", "X"]),
        (["01", "02"], [1.0, 2.0]),
        (["{a, b}", "{c}"], ["[B; A]", "{C}"]),
    ],
)
def test_model_normalizes_labels_to_the_training_categories(train_labels, test_labels):
    model = IntervalKNNLearner(1)(make_interval_table({"k": train_labels}, "AB"))

    assert model(make_raw_table({"k": test_labels}), model.Probs).tolist() == [[1, 0], [0, 1]]


def test_model_rejects_data_whose_only_value_is_an_unseen_category():
    model = IntervalKNNLearner(1)(make_interval_table({"k": ["red", "blue"]}, "AB"))

    with pytest.raises(IntervalDataError, match="'green' is not a known value of 'k'"):
        model(make_raw_table({"k": ["green"]}))


def test_model_resolves_an_ambiguous_comma_by_the_training_magnitude():
    model = IntervalKNNLearner(1)(make_interval_table({"a": [(2.5, 3), (4.5, 5)]}, "AB"))
    test_data = make_raw_table({"a_lo": ["2,500", "4,625"], "a_hi": ["3,125", "4,875"]})

    assert model(test_data).tolist() == model(pair_intervals(test_data)).tolist() == [0, 1]


def test_data_to_model_domain_applies_the_training_inversion_policy_and_ceiling():
    train_data = make_raw_table({"a": ["1-2", "8-9", "5+"]}, "ABB")
    pairs = [Pair("a", "a", "cell", ceiling=50)]
    model = IntervalKNNLearner(1)(pair_intervals(train_data, pairs, inverted="missing"))
    test_data = make_raw_table({"a": ["9-8", "6+", "1-3", "1-4", "1-5", "2-3"]})

    converted = model.data_to_model_domain(test_data)

    assert converted.X[:2].ravel() == approx([np.nan, np.nan, 6, 50], nan_ok=True)
    assert model.data_to_model_domain(pair_intervals(test_data)).X[1].tolist() == [6, 50]


def test_data_to_model_domain_encodes_sets_with_the_training_codes():
    model = IntervalKNNLearner(1)(make_interval_table({"s": ["{a}", "{b}", "{c}"]}, "ABC"))
    test_data = make_interval_table({"s": ["{c}", "{b}"]})

    probabilities = model.predict_proba(model.data_to_model_domain(test_data).X)

    assert probabilities.tolist() == model(test_data, model.Probs).tolist()


def test_pickled_model_contains_no_metas():
    columns = {"a": [LOW_INTERVAL, HIGH_INTERVAL], "who": ["Ada Secret", "Bo"]}
    data = pair_intervals(make_raw_table(columns, "AB"))
    model = IntervalPNNLearner()(data)
    model.instances = data

    pickled_model = pickle.dumps(model)

    assert b"Secret" not in pickled_model
    assert b"who" not in pickled_model

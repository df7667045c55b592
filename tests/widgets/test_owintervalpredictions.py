import numpy as np
import pytest
from Orange.classification import MajorityLearner
from Orange.data import Domain, StringVariable, Table
from Orange.evaluation import CA

from orangecontrib.intervalrough import (
    IntervalKernelLearner,
    IntervalKNNLearner,
    IntervalRulesLearner,
    read_intervals,
)
from orangecontrib.intervalrough.explanation.explanation import Explanation
from orangecontrib.intervalrough.widgets.owintervalplot import OWIntervalPlot
from orangecontrib.intervalrough.widgets.owintervalpredictions import OWIntervalPredictions

from ..helpers.paths import TUTORIALS_DIRECTORY
from ..helpers.synthetic_tables import make_patient_table, make_random_walk_table
from ..helpers.tables import (
    copy_and_modify,
    load_cancer_table,
    make_interval_table,
    make_raw_table,
    make_regression_table,
)


@pytest.mark.slow
def test_predictions_widget_predicts_raw_file_and_explains_selection(create_driver):
    training_data = read_intervals(TUTORIALS_DIRECTORY / "biopsies_known.csv", "diagnosis")
    test_data, model = (
        Table(str(TUTORIALS_DIRECTORY / "biopsies_new.csv")),
        IntervalRulesLearner()(training_data),
    )
    driver = create_driver(OWIntervalPredictions).send_signal(model, "model").send_signal(test_data)
    assert (
        driver.get_output("predictions").get_column("diagnosis (predicted)") == model(test_data)
    ).all()
    driver.widget.table.selectRow(2)
    explanation, neighbors = model.explain(test_data), driver.get_output("neighbours")
    assert (
        training_data.X[explanation.neighbors[2]] == neighbors.X
    ).all() and not neighbors.domain.metas
    assert driver.widget.heading.text() == "Why sample 203 gets malignant"
    assert str(explanation.rules_of(2)[0]) in driver.widget.rules.to_text_rows()[2][0]

    driver.send_signal(training_data, "training_data")
    assert (
        driver.get_output("neighbours").ids.tolist()
        == training_data.ids[explanation.neighbors[2]].tolist()
    )
    assert driver.widget.explanation_label.text().endswith(
        "All of the 5 most similar training rows are malignant. The nearest is sample "
        f"{explanation.neighbors[2, 0] + 1}."
    )
    restored_driver = (
        create_driver(OWIntervalPredictions, **driver.get_saved_settings())
        .send_signal(test_data)
        .send_signal(model, "model")
    )
    assert restored_driver.get_output("selected_data").ids.tolist() == [test_data.ids[2]]
    assert "not what the model learned" in driver.send_signal(
        training_data[::-1], "training_data"
    ).get_messages("Warning")


@pytest.mark.slow
def test_predictions_widget_flags_and_filters_novel_rows(create_driver):
    data = load_cancer_table()
    outlier_data = copy_and_modify(data[:10], lambda x: x[3, :2].fill(900))
    driver = (
        create_driver(OWIntervalPredictions)
        .send_signal(IntervalKernelLearner()(data), "model")
        .send_signal(outlier_data)
    )
    assert (
        driver.get_output("predictions").get_column("Unfamiliar").tolist() == np.eye(10)[3].tolist()
    )
    assert "1 row should not be trusted" in driver.widget.summary.text()
    [_, row] = driver.set_control("only_unfamiliar", True).widget.table.to_text_rows()
    assert row[4].startswith("radius is far above")


def test_predictions_widget_skips_unreadable_row_and_explains_categories(create_driver):
    data = make_interval_table(
        {"a": [(i, i + 1) for i in range(20)], "c": ["red", "blue"] * 10}, "AB" * 10
    )
    test_data = make_raw_table({"a": ["3-4", "heavy"], "c": ["RED", "blue"]})
    driver = (
        create_driver(OWIntervalPredictions)
        .send_signal(IntervalKernelLearner()(data), "model")
        .send_signal(test_data)
        .show()
    )
    assert "'heavy' of 'a' cannot be read" in driver.get_messages("Warning")
    assert driver.widget.row_explanation.format_neighbor_agreement(1) == "like 5 of the 5 nearest"
    driver.widget.table.selectRow(1)
    assert driver.get_output("neighbours") is None and "no answer" in driver.widget.heading.text()


@pytest.mark.slow
def test_plot_defaults_to_true_and_predicted_interval(create_driver):
    model, test_data = (
        IntervalKernelLearner()(make_regression_table(100)),
        make_regression_table(20, seed=1),
    )
    driver = create_driver(OWIntervalPredictions).send_signal(model, "model").send_signal(test_data)
    assert "ranges overlap by" in driver.widget.summary.text()
    edges = (
        create_driver(OWIntervalPlot)
        .send_signal(driver.get_output("predictions"))
        .widget.graph.boxes.edges
    )
    assert (edges == [*test_data.metas.T, *model.predict_interval(test_data)]).all()


def test_predictions_widget_rejects_foreign_model(create_driver):
    driver = (
        create_driver(OWIntervalPredictions)
        .send_signal(MajorityLearner()(load_cancer_table()), "model")
        .send_signal(load_cancer_table())
    )
    assert "Orange's Predictions" in driver.get_messages("Error")


@pytest.mark.slow
def test_predictions_widget_applies_level_and_detects_training_rows(create_driver):
    model, test_data = (
        IntervalKernelLearner()(make_regression_table(100)),
        make_regression_table(40, seed=1),
    )
    driver = create_driver(OWIntervalPredictions).send_signal(model, "model").send_signal(test_data)
    driver.widget.controls.level.setValue(60)
    driver.wait_until_idle()
    lower_limits = driver.get_output("predictions").get_column("price (likely)_lo")
    assert (lower_limits == model.predict_band(test_data, 0.6)[0]).all()
    assert "flatter" not in driver.widget.summary.text()
    assert (
        "learned from these rows"
        in driver.send_signal(make_regression_table(100)).widget.summary.text()
    )


@pytest.mark.slow
def test_predictions_widget_sends_probabilities_results_and_selection(create_driver):
    data = load_cancer_table()
    model, test_data = IntervalKernelLearner()(data[::2]), data[1::2]
    driver = create_driver(OWIntervalPredictions).send_signal(model, "model").send_signal(test_data)
    table, (classes, probabilities) = (
        driver.get_output("predictions"),
        model(test_data, model.ValueProbs),
    )
    assert (table.get_column("Probability (malignant)") == probabilities[:, 1]).all()
    assert CA(driver.get_output("evaluation_results"))[0] == (classes == test_data.Y).mean()
    driver.widget.table.selectRow(4)
    assert np.flatnonzero(driver.get_output("annotated_data").get_column("Selected")).tolist() == [
        4
    ]


@pytest.mark.slow
def test_predictions_widget_keeps_predictions_if_explanation_fails(create_driver, monkeypatch):
    def raise_memory_error(*_):
        raise MemoryError

    monkeypatch.setattr(Explanation, "contributions_of", raise_memory_error)
    driver = create_driver(OWIntervalPredictions).send_signal(
        IntervalKernelLearner()(load_cancer_table()), "model"
    )
    assert len(driver.send_signal(load_cancer_table()[:7]).get_output("predictions")) == 7
    assert "not enough memory" in driver.get_messages("Warning")


def test_predictions_summary_compares_with_persistence_baseline(create_driver):
    data = make_random_walk_table(0, 200)
    model, test_data = IntervalKNNLearner(3)(data[:150]), data[150:]
    driver = create_driver(OWIntervalPredictions).send_signal(model, "model").send_signal(test_data)
    persistence_error = np.abs(np.diff(test_data.Y)).mean()
    model_errors = np.abs(
        np.transpose(model.predict_interval(test_data)) - test_data.metas[:, :2].astype(float)
    )[1:]
    assert (
        f"On the 49 with an earlier period, repeating the last one is off by "
        f"{persistence_error:.3g}, and the model by {model_errors.mean():.3g}. "
        "The model does not beat that."
    ) in driver.widget.summary.text()


def test_predictions_report_lists_novel_rows_after_summary(create_driver):
    data = make_patient_table(0, class_separation=4)
    test_data = copy_and_modify(data[:40], lambda x: x[25, :2].fill(900))
    untagged_metas = [StringVariable(variable.name) for variable in test_data.domain.metas]
    test_data = Table.from_numpy(
        Domain(test_data.domain.attributes, test_data.domain.class_vars, untagged_metas),
        test_data.X,
        test_data.Y,
        test_data.metas,
    )
    driver = (
        create_driver(OWIntervalPredictions)
        .send_signal(IntervalKNNLearner(3)(data), "model")
        .send_signal(test_data)
    )
    report = driver.render_report()
    assert (
        report.index("are correct") < report.index("Rows not to trust") < report.index("How it was")
    )
    assert (
        report.count("person 2, Row 26") == 1 and "Row 25" not in report.partition("Why person")[0]
    )


def test_predictions_summary_states_prediction_of_single_row(create_driver):
    data = load_cancer_table()
    driver = (
        create_driver(OWIntervalPredictions)
        .send_signal(IntervalKNNLearner(1)(data), "model")
        .send_signal(data[:1])
    )
    assert "'diagnosis' is predicted to be malignant." in driver.widget.summary.text()

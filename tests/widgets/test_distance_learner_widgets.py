"""The Interval KNN and Interval PNN widgets, alone and with Orange's evaluation widgets."""

from html import escape

import numpy as np
import pytest
from Orange.evaluation import CA
from Orange.widgets.evaluate.owconfusionmatrix import OWConfusionMatrix
from Orange.widgets.evaluate.owrocanalysis import OWROCAnalysis
from Orange.widgets.evaluate.owtestandscore import OWTestAndScore
from Orange.widgets.model.owloadmodel import OWLoadModel
from Orange.widgets.model.owsavemodel import OWSaveModel

from orangecontrib.intervalrough import EntropyReduct
from orangecontrib.intervalrough.widgets.owintervalknn import OWIntervalKNN
from orangecontrib.intervalrough.widgets.owintervalpnn import OWIntervalPNN
from orangecontrib.intervalrough.widgets.utils.learner_messages import format_importances_message

from ..helpers.tables import load_cancer_table, make_classification_table

pytestmark = pytest.mark.parametrize("widget_class", [OWIntervalKNN, OWIntervalPNN])


@pytest.mark.slow
def test_widget_shows_the_tuned_parameter_and_saves_a_manual_value(create_driver, widget_class):
    data, name = load_cancer_table(), widget_class.PARAMETER_NAME
    driver = create_driver(widget_class).send_signal(data)
    widget = driver.widget
    expected_value = round(getattr(driver.get_output("model"), name), 4)
    assert widget.summary_label.text() == f"Chose {widget.PARAMETER_LABEL} = {expected_value:g}."
    assert widget.parameter_spin_box.value() == expected_value

    widget.controls.automatic.click()
    widget.parameter_spin_box.setValue(3)
    driver.set_control("distance", "hausdorff")
    restored = create_driver(widget_class, **driver.get_saved_settings()).send_signal(data)

    for model in driver.get_output("model"), restored.get_output("model"):
        assert (getattr(model, name), model.distance) == (3, "hausdorff")


@pytest.mark.slow
def test_widget_charts_sends_and_reports_the_importances(create_driver, widget_class):
    data = make_classification_table(200, 8)
    driver = create_driver(widget_class, weighted=True).send_signal(data)

    importances = driver.get_output("model").importances
    expected_message = format_importances_message(importances, data.domain.class_var.name)
    assert set(list(driver.widget.importance_chart.percentages)[:2]) == {"a0", "a1"}
    assert driver.get_output("importances").X.sum() == pytest.approx(1)
    assert escape(expected_message) in driver.render_report()


@pytest.mark.slow
def test_widget_sends_weights_for_the_attributes_that_the_preprocessor_keeps(
    create_driver, widget_class
):
    driver = create_driver(widget_class, weighted=True)

    driver.send_signal(make_classification_table(200, 8))
    driver.send_signal(EntropyReduct(), "preprocessor")

    weight_count = len(driver.get_output("weights"))
    assert weight_count == len(driver.get_output("model").attribute_weights)
    assert 2 <= weight_count < 8


@pytest.mark.slow
def test_learner_results_work_in_confusion_matrix_and_roc_analysis(
    create_driver, qtbot, widget_class
):
    evaluation = create_driver(OWTestAndScore, resampling=OWTestAndScore.LeaveOneOut)
    evaluation.widget.insert_learner(0, create_driver(widget_class).get_output("learner"))
    evaluation.send_signal(EntropyReduct(), "preprocessor")
    evaluation.send_signal(make_classification_table(40, 4), "train_data")
    qtbot.waitUntil(
        lambda: evaluation.get_output("evaluations_results") is not None, timeout=30_000
    )
    results = evaluation.get_output("evaluations_results")
    [accuracy] = CA(results)
    assert accuracy > 0.75

    confusion_matrix = create_driver(OWConfusionMatrix).send_signal(results, "evaluation_results")
    confusion_matrix.widget.select_correct()
    assert len(confusion_matrix.get_output("selected_data")) == round(40 * accuracy)

    roc_analysis = create_driver(OWROCAnalysis).send_signal(results, "evaluation_results")
    assert roc_analysis.widget.curve_data(0, 0).merged.is_valid


@pytest.mark.slow
def test_model_predicts_the_same_after_save_model_and_load_model(
    create_driver, widget_class, tmp_path, monkeypatch
):
    data, path = load_cancer_table(), str(tmp_path / "model.pkcls")
    model = create_driver(widget_class).send_signal(data).get_output("model")

    save_widget = create_driver(OWSaveModel).send_signal(model, "model").widget
    save_widget.filename = path
    save_widget.do_save()
    load_driver = create_driver(OWLoadModel)
    monkeypatch.setattr(load_driver.widget, "last_path", lambda: path)
    load_driver.widget.open_file()

    assert (load_driver.get_output("model")(data) == model(data)).all()


def test_report_counts_only_labeled_rows(create_driver, widget_class):
    data = make_classification_table(60, 2)
    with data.unlocked():
        data.Y[:7] = np.nan

    report = create_driver(widget_class).send_signal(data).render_report()

    assert "Training rows:</b> 53" in report

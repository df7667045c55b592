"""Each tutorial, loaded with the restricted pickle policy and run."""

import re
import shutil
import subprocess
import sys

import pytest
from Orange.canvas.config import Config
from Orange.evaluation import CA
from orangecanvas.application.examples import workflows
from pytest import approx

from orangecontrib.intervalrough.widgets.utils.workflow_runner import WorkflowRunner
from tools import build_tutorials

from ..helpers.paths import TUTORIALS_DIRECTORY
from ..helpers.tables import get_bounds, load_cancer_table

pytestmark = pytest.mark.slow


def get_output(workflow, title, name):
    """Return the value that the node `title` has sent on its output `name`."""
    scheme = workflow.scheme
    link = next(
        link
        for link in scheme.links
        if (link.source_node.title, link.source_channel.name) == (title, name)
    )
    return next(iter(scheme.signal_manager.link_contents(link).values()))


@pytest.fixture
def run_tutorial(registry, tmp_path, qtbot):
    workflows_to_close = []

    def run_tutorial(number):
        copied_directory = shutil.copytree(TUTORIALS_DIRECTORY, tmp_path / "another machine")
        workflow = WorkflowRunner(
            next(copied_directory.glob(f"{number}-*.ows")), registry, pickle_policy="RESTRICTED"
        )
        workflows_to_close.append(workflow)
        workflow.wait_until_idle(120)
        assert workflow.get_messages("Error") + workflow.get_messages("Warning") == []
        assert workflow.scheme.annotations
        return workflow

    yield run_tutorial
    for workflow in workflows_to_close:
        workflow.__exit__()


def test_tutorial_1_selects_four_attributes_inside_folds(run_tutorial):
    workflow = run_tutorial(1)
    selected_bounds = get_bounds(get_output(workflow, "Entropy Reduct", "Reduced Data"))
    assert selected_bounds.keys() == {"concave points", "texture", "area", "concavity"}
    results = get_output(workflow, "Test and Score", "Evaluation Results")
    assert len(results.actual) == 569 and min(CA(results)) > 0.92
    assert workflow["Test and Score"].preprocessor is not None


def test_tutorial_2_reproduces_dai_example(run_tutorial):
    workflow = run_tutorial(2)
    assert get_output(workflow, "Entropy Reduct", "Scores").X[:, 0] == approx(
        [3.9512, 2.9387, 2.8113], abs=1e-4
    )
    assert get_output(workflow, "Entropy Reduct", "Trace").X[1:, 1] == approx([2.8113, 0], abs=1e-4)
    assert not get_output(workflow, "Entropy Reduct", "Annotated Data").get_column("Region").any()
    candidates = get_output(workflow, "Entropy Reduct", "Steps")
    assert candidates.X[:, 0] == approx([3.9512, 2.9387, 2.8113, 0, 0], abs=1e-4)


def test_tutorial_3_clusters_months_by_season(run_tutorial):
    workflow = run_tutorial(3)
    assert len(workflow["Over time"].graph.boxes.row_indices) == 48
    plot_spec = workflow["Map of the months"].graph.plot_spec
    assert (plot_spec.x, plot_spec.y, len(set(plot_spec.groups))) == ("PC1", "PC2", 3)
    months = [name[:3] for name in plot_spec.data.table.get_column("Group")]
    july, december = (
        {g for g, m in zip(plot_spec.groups, months) if m == k} for k in ("Jul", "Dec")
    )
    assert len(july) == 1 and not july & december


def test_tutorial_4_lists_both_covering_reducts(run_tutorial):
    workflow = run_tutorial(4)
    assert get_output(workflow, "Entropy Reduct", "Reducts").metas[:, 0].tolist() == [
        "structure, color",
        "structure, surrounding",
    ]
    assert get_output(workflow, "Entropy Reduct", "Annotated Data").get_column("Region").any()


def test_tutorial_5_compares_alphas_measures_and_learners(run_tutorial):
    table = get_output(run_tutorial(5), "Entropy Reduct", "Comparison")
    assert len(table) == 9 * 3 * 2 and table.get_column("Accuracy").min() > 0.85
    assert table.get_column("Accuracy").max() > 0.9
    rbd_rows = table[table.get_column("Measure") == 0]
    assert rbd_rows.get_column("α")[rbd_rows.get_column("Reduct size") < 10].min() == 0.9


def test_tutorial_6_predicts_from_raw_file(run_tutorial):
    workflow = run_tutorial(6)
    predicted = workflow["Interval Predictions"].view_model.explanation.predicted.classes
    assert (predicted == load_cancer_table().Y[200:212]).mean() > 0.8
    assert workflow["Save Model"].data is not None


def test_tutorial_7_selects_rows_of_first_rule(run_tutorial):
    workflow = run_tutorial(7)
    [rule, *_] = workflow["Interval Rules"].model.rules
    assert workflow["Interval Plot"].graph.plot_spec.subset.sum() == sum(rule.counts)
    assert workflow["Interval Predictions"].explanation_label.text().startswith("It meets ")


def test_tutorial_8_forecasts_next_day(run_tutorial):
    workflow = run_tutorial(8)
    week = get_output(workflow, "Interval Forecast", "Forecast")
    assert len(week) == 7 and str(week[0]["date"]) == "2016-01-01"
    assert "clearly beats the last value" in workflow["Interval Forecast"].headline.text()
    (tomorrow,) = get_output(workflow, "Interval Predictions", "Predictions")
    assert str(tomorrow["date"]) == "2016-01-01"
    assert -6 < tomorrow["temp (predicted)_lo"] < 3 < tomorrow["temp (predicted)_hi"] < 9
    assert "the same as last period" in workflow["Interval Validation"].headline.text()
    assert workflow["Tomorrow"].graph.plot_spec.forecast.prediction_interval is not None


def test_tutorial_9_beats_dummy_baseline(run_tutorial):
    workflow = run_tutorial(9)
    assert workflow["Interval Validation"].headline.text().endswith("clearly beats guessing.")
    assert CA(get_output(workflow, "Interval Validation", "Evaluation Results")).min() > 0.9


def test_tutorial_10_ranks_months(run_tutorial):
    workflow = run_tutorial(10)
    ranked = get_output(workflow, "A month for a hike", "Ranked Data")
    reasons, (low, high) = ranked.get_column("Reason"), get_bounds(ranked)["temp"][0]
    assert reasons[0].startswith("fits both") and 9 <= low < high <= 24
    assert any(reason.startswith("misses only temp: goes") for reason in reasons[:10])
    assert workflow["Months for each outing"].headline.text().startswith("3 of 4 cases")


def test_orange_discovers_tutorials_and_widgets(registry):
    example_names = {example.resource for example in workflows(Config())}
    assert example_names >= {f"{name}.ows" for name in build_tutorials.TUTORIAL_BUILDERS}
    assert [widget.name for widget in registry.widgets("Interval Rough")] == [
        "Interval Table",
        "Aggregate to Intervals",
        "Interval Forecast",
        "Interval Lags",
        "Interval Summary",
        "Interval Match",
        "Interval Plot",
        "Interval Distances",
        "Interval PCA",
        "Entropy Reduct",
        "Interval Kernel Model",
        "Interval Rules",
        "Interval KNN",
        "Interval PNN",
        "Interval Validation",
        "Interval Predictions",
    ]


def test_build_tutorials_matches_committed_files(tmp_path, qapp):
    def strip_settings(path):  # Orange's settings differ between its versions
        return re.sub(r"<properties.*", "", path.read_text("utf-8"))

    build_tutorials.main(tmp_path)
    for path in tmp_path.iterdir():
        assert strip_settings(path) == strip_settings(TUTORIALS_DIRECTORY / path.name)


@pytest.mark.parametrize(
    ("arguments", "expected_status", "expected"),
    [
        ([], 0, r"(?s)Reduct: concave points, .*Interval PNN: accuracy \(CA\) 0\.9"),
        ([TUTORIALS_DIRECTORY / "houses.csv"], 1, "Cannot load"),
    ],
)
def test_command_line_prints_results_or_error(arguments, expected_status, expected):
    command = [sys.executable, "-m", "orangecontrib.intervalrough", "--no-window", *arguments]
    process = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert process.returncode == expected_status and re.search(
        expected, process.stdout + process.stderr
    )
    assert "Traceback" not in process.stderr


def test_workflow_runner_reports_missing_data_file(registry, tmp_path):
    with WorkflowRunner(
        tmp_path / shutil.copy(TUTORIALS_DIRECTORY / "4-coverings.ows", tmp_path), registry
    ) as workflow:
        workflow.wait_until_idle(60)
        assert workflow.get_messages("Error")

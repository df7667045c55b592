"""Workflows, tables and models that earlier releases saved."""

import json

import numpy as np
import pytest
from Orange.data import Domain, Table
from pytest import approx

from orangecontrib.intervalrough.widgets.utils.workflow_runner import WorkflowRunner
from tools.workflow_builder import WorkflowBuilder

from .helpers.compatibility_fixtures import EDITS, RELEASE_DIRECTORIES, SETTINGS, compute_results

# This workflow makes one cell missing, and missing values are now compared differently.
CHANGED_RESULTS = {("0.1.0", "IntervalKNN"), ("0.1.0", "IntervalPNN")}


@pytest.mark.parametrize(
    "release_directory", RELEASE_DIRECTORIES, ids=lambda release_directory: release_directory.name
)
@pytest.mark.slow
def test_saved_work_of_release_gives_recorded_results(release_directory, registry):
    actual = compute_results(release_directory, registry)
    for item, expected in json.loads((release_directory / "results.json").read_text()).items():
        for name, values in expected.items():
            if (release_directory.name, name) in CHANGED_RESULTS:
                assert (
                    np.argmax(np.reshape(actual[item][name], (-1, 2)), 1).tolist()
                    == np.argmax(np.reshape(values, (-1, 2)), 1).tolist()
                )
                continue
            assert actual[item][name] == approx(values, abs=1e-9), (item, name)


@pytest.mark.parametrize(
    "release_directory",
    RELEASE_DIRECTORIES[1:],
    ids=lambda release_directory: release_directory.name,
)
@pytest.mark.slow
def test_saved_settings_survive_column_reordering(release_directory, registry, tmp_path):
    raw = Table(str(release_directory / "raw.csv"))
    reordered = raw.transform(Domain(raw.domain.attributes[::-1], None, raw.domain.metas[::-1]))
    reordered.save(str(tmp_path / "raw.csv"))
    with WorkflowRunner(release_directory / "workflow.ows", registry) as workflow:
        workflow.wait_until_idle(60)
        before = workflow["IntervalTable"].editor.view_model.result.table
        workflow["File"].recent_paths[0].abspath = str(tmp_path / "raw.csv")
        workflow.scheme.sync_node_properties()
        with (tmp_path / "saved.ows").open("wb") as file:
            workflow.scheme.save_to(file, pickle_fallback=True)
    with WorkflowRunner(tmp_path / "saved.ows", registry) as workflow:
        workflow.wait_until_idle(60)
        assert workflow["IntervalTable"].editor.edits == EDITS
        for title, settings in SETTINGS.items():
            settings = {name: value for name, value in settings.items() if name != "edits"}
            assert {name: getattr(workflow[title], name) for name in settings} == settings
        after = workflow["IntervalTable"].editor.view_model.result.table
        assert after.domain.attributes != before.domain.attributes
        assert {variable.name for variable in after.domain.attributes} == {
            variable.name for variable in before.domain.attributes
        }
        assert workflow["IntervalPlot"].graph.plot_spec.x == "size"


@pytest.mark.parametrize(
    ("kind", "output", "old_name", "new_name"),
    [
        ("EntropyReduct", "selected_data", "Selected Rows", "Selected Data"),
        ("IntervalRules", "selected_rows", "Selected Rows", "Selected Data"),
        ("IntervalPredictions", "selected_data", "Selected Rows", "Selected Data"),
        ("IntervalSummary", "matching_rows", "Matching Rows", "Matching Data"),
    ],
)
@pytest.mark.slow
def test_link_from_renamed_output_is_restored(registry, tmp_path, kind, output, old_name, new_name):
    workflow, path = WorkflowBuilder("One link"), tmp_path / "link.ows"
    workflow.add_link(workflow.add_node(kind, 0, 0), workflow.add_node("Table", 200, 0), output)
    workflow.save(path)
    content, channel = path.read_text("utf-8"), f'source_channel="{new_name}"'
    assert channel in content
    old_id = old_name.lower().replace(" ", "_")
    released_channel = f'source_channel="{old_name}" source_channel_id="{old_id}"'
    path.write_text(content.replace(channel, released_channel), "utf-8")
    with WorkflowRunner(path, registry) as loaded_workflow:
        assert [link.source_channel.name for link in loaded_workflow.scheme.links] == [new_name]

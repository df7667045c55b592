"""Workflows, tables and models saved by each release, and their results at that release.

`python -m tests.helpers.compatibility_fixtures VERSION` adds the directory of a new release.
Existing files never change.
"""

import json
import pickle
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from AnyQt.QtWidgets import QApplication
from Orange.data import Table
from orangewidget.settings import set_widget_settings_dir_components

from orangecontrib.intervalrough import (
    EntropyReduct,
    IntervalKernelLearner,
    IntervalKNNLearner,
    IntervalPCA,
    IntervalPNNLearner,
    IntervalRulesLearner,
    interval_bounds,
    lag_intervals,
    read_intervals,
)
from orangecontrib.intervalrough.data.files import IntervalFile, RSDAFile
from orangecontrib.intervalrough.data.pairing.configuration import PairingEdits
from orangecontrib.intervalrough.data.parsing.interval_forms import Pair
from orangecontrib.intervalrough.data.table.arrays import extract_target
from orangecontrib.intervalrough.data.table.panel_roles import find_panel_variables
from orangecontrib.intervalrough.serialization import serialize_edits
from orangecontrib.intervalrough.widgets.utils.workflow_runner import (
    WorkflowRunner,
    discover_widgets,
)
from tools.workflow_builder import WorkflowBuilder

from .paths import TUTORIALS_DIRECTORY

SAVED_DIRECTORY = Path(__file__).parents[1] / "saved"
RELEASE_DIRECTORIES = sorted(
    SAVED_DIRECTORY.iterdir(),
    key=lambda release_directory: tuple(map(int, release_directory.name.split("."))),
)
EDITS = PairingEdits(
    (Pair("mass ± 2 sd", ("mass", "mass_sd"), "radius", 2.0),),
    frozenset({("unused_lo", "unused_hi")}),
    {"unused_lo": "skip", "unused_hi": "meta"},
    "class",
)
SETTINGS = {
    "IntervalTable": {"edits": serialize_edits(EDITS), "inverted": "missing"},
    "EntropyReduct": {
        "alpha": 0.85,
        "measure": "rbd",
        "preserve": "decisions",
        "tolerance": 0.01,
        "show_joint": True,
        "keep_listing": True,
        "limit": 7,
    },
    "IntervalKNN": {"automatic": False, "k": 3, "distance": "hausdorff", "learner_name": "Near"},
    "IntervalPNN": {"automatic": False, "sigma": 0.8, "distance": "rank", "equal_priors": True},
    "IntervalPlot": {"view": "ranges", "attr_x": "size", "selection": [1, 4], "opacity": 60},
    "IntervalDistances": {"distance": "iu"},
}


def _make_raw_csv():
    rng = np.random.default_rng(0)
    lines = ["price_min,price_max,size,mass,mass_sd,tags,weight,colour,unused_lo,unused_hi,class"]
    for row in range(24):
        a, b, c, d = (rng.normal(size=4) + 1.2 * (row % 2) + 5).round(2)
        price = f"{a + 1:.2f},{a}" if row == 3 else f"{a},{a + 0.5:.2f}"
        tags, color = rng.choice(["{x}", "{x, y}", "{z}"]), rng.choice(["red", "blue"])
        weight, label = str(d).replace(".", ","), "AB"[row % 2]
        lines.append(f'{price},{b}-{b + 1:.2f} cm,{c},0.1,"{tags}","{weight}",{color},1,2,{label}')
    return "\n".join(lines) + "\n"


def _make_cells_csv():
    lines = ["job;pay;hours;skills;grade;level"]
    for row in range(18):
        pay, hours = 40 + 25 * (row % 2) + row, f"{30 + row % 5},5-{40 + row % 3} h"
        skills = ["{sql}", "{sql, r}", "{r, c}"][row % 3]
        lines.append(
            f"job {row};{pay}k-{pay + 20}k;{hours};{skills};{100 + 7 * row};{'AB'[row % 2]}"
        )
    return "\n".join(lines) + "\n"


def compute_cell_results(release_directory, registry):
    """Return the results of the tables and the model made from text cells, and of our file type."""
    raw, table = (
        IntervalFile(str(release_directory / "cells.csv")).read(),
        Table(str(release_directory / "cells.pkl")),
    )
    model = pickle.loads((release_directory / "cells.pkcls").read_bytes())
    forms = {
        "raw": raw,
        "stored": table,
        "paired anew": read_intervals(release_directory / "cells.csv"),
    }
    results = {name: model(data, model.Probs).ravel().tolist() for name, data in forms.items()}
    results["table"] = table.X.ravel().tolist()
    results["converted"] = raw.transform(table.domain).X.ravel().tolist()
    with WorkflowRunner(
        release_directory / "file_type.ows", registry, pickle_policy="RESTRICTED"
    ) as workflow:
        workflow.wait_until_idle(60)
        assert not workflow.get_messages("Error")
        assert isinstance(workflow["File"].reader, IntervalFile)
        paired = workflow["Interval Table"].editor.view_model.result.table
        results["columns"] = [variable.name for variable in paired.domain.variables]
        results["target is a class"] = [int(paired.domain.has_discrete_class)]
    return results


def save_cells(release_directory):
    (release_directory / "cells.csv").write_text(_make_cells_csv())
    data = read_intervals(release_directory / "cells.csv", "level")
    data.save(str(release_directory / "cells.pkl"))
    (release_directory / "cells.pkcls").write_bytes(pickle.dumps(IntervalPNNLearner(sigma=1)(data)))
    workflow = WorkflowBuilder("A File with the type Interval data")
    workflow.add_interval_source(
        "cells.csv", "grade", 0, 0, file_format=IntervalFile.qualified_name()
    )
    workflow.save(release_directory / "file_type.ows")


def compute_results(release_directory, registry):
    """Load everything in `release_directory`, and return the results as lists."""
    results, raw = (
        {"cells": compute_cell_results(release_directory, registry)},
        Table(str(release_directory / "raw.csv")),
    )
    for name, table in (
        ("tab", Table(str(release_directory / "table.tab"))),
        ("rsda", read_intervals(release_directory / "table_rsda.csv")),
    ):
        names, lo, hi = interval_bounds(table)
        results[name] = {
            "names": names,
            "bounds": np.r_[lo, hi].ravel().tolist(),
            "scores": list(EntropyReduct().search(table).scores.values()),
        }
    for name in "knn", "pnn":
        model = pickle.loads((release_directory / f"{name}.pkcls").read_bytes())
        results[name] = {"probabilities": model(raw, model.Probs).ravel().tolist()}
    with WorkflowRunner(
        release_directory / "workflow.ows", registry, pickle_policy="RESTRICTED"
    ) as workflow:
        workflow.wait_until_idle(60)
        assert not workflow.get_messages("Error")
        table, reduct = (
            workflow["IntervalTable"].editor.view_model.result.table,
            workflow["EntropyReduct"].results,
        )
        results["workflow"] = {
            "columns": [variable.name for variable in table.domain.variables + table.domain.metas],
            "kept": list(reduct.output_attributes),
            "trace": list(reduct.result.trace),
            "reducts": [", ".join(attributes) for attributes in reduct.reducts],
            "bars": workflow["IntervalPlot"].graph.boxes.row_indices.tolist(),
            "selected": np.flatnonzero(workflow["IntervalPlot"].graph.selection).tolist(),
            "distance": [workflow["IntervalDistances"].controls.distance.value()],
            **{
                name: workflow[name].model(table, 1).ravel().tolist()
                for name in ("IntervalKNN", "IntervalPNN")
            },
        }
    if (release_directory / "study.ows").exists():
        results["study"] = compute_study_results(release_directory, registry)
    if (release_directory / "forecast.ows").exists():
        results["forecast"] = compute_forecast_results(release_directory, registry)
    return results


STUDY = {
    "AggregateIntervals": {"by": ["class"], "in_blocks": True, "block": 2, "bounds": "deviation"},
    "IntervalSummary": {
        "criteria": [("price", "overlaps", "5 to 9", 1.0, False)],
        "group_by": None,
    },
    "IntervalPCA": {"n_components": 3},
    "IntervalKernel": {"equal_priors": True},
    "IntervalRules": {"exact": True, "selection": [0]},
    "IntervalPredictions": {"selection": [2]},
}
STUDY_MODELS = {
    "kernel": (IntervalKernelLearner(), "class"),
    "range": (IntervalKernelLearner(preprocessors=IntervalPCA().preprocessor), "price"),
    "rules": (IntervalRulesLearner(exact=True), "class"),
}


def save_study(release_directory):
    for name, (learner, target) in STUDY_MODELS.items():
        data = read_intervals(release_directory / "raw.csv", target)
        (release_directory / f"{name}.pkcls").write_bytes(pickle.dumps(learner(data)))
    read_intervals(release_directory / "raw.csv", "price").save(
        str(release_directory / "range.tab")
    )
    workflow = WorkflowBuilder("From raw rows to explained predictions")
    source = workflow.add_interval_source("raw.csv", "class", 0, 0)
    nodes = {
        kind: workflow.add_node(kind, 300, 100 * i, kind, **STUDY[kind])
        for i, kind in enumerate(STUDY)
    }
    for node in nodes.values():
        workflow.add_link(source, node)
    workflow.add_link(nodes["IntervalKernel"], nodes["IntervalPredictions"], "model", "model")
    workflow.save(release_directory / "study.ows")


def compute_study_results(release_directory, registry):
    """Return the results of the files that releases have saved since 0.2.0."""
    raw = Table(str(release_directory / "raw.csv"))
    kernel, ranges, rules = (
        pickle.loads((release_directory / f"{n}.pkcls").read_bytes()) for n in STUDY_MODELS
    )
    results = {
        "kernel": kernel(raw, kernel.Probs).ravel().tolist(),
        "range": np.ravel(ranges.predict_interval(raw)).tolist(),
        "rules": list(map(str, rules.rules)),
        "target": extract_target(Table(str(release_directory / "range.tab")))
        .values.ravel()
        .tolist(),
    }
    with WorkflowRunner(
        release_directory / "study.ows", registry, pickle_policy="RESTRICTED"
    ) as workflow:
        workflow.wait_until_idle(60)
        assert not workflow.get_messages("Error")
        for title, settings in STUDY.items():
            assert {name: getattr(workflow[title], name) for name in settings} == settings
        return results | {
            "groups": [
                cell for row in workflow["AggregateIntervals"].table.to_text_rows() for cell in row
            ],
            "matching": [len(workflow["IntervalSummary"].tables["Rows"].table_model.row_indices)],
            "variance": workflow["IntervalPCA"].model.explained_variance_ratio_.tolist(),
            "answer": [workflow["IntervalPredictions"].heading.text()],
        }


FORECAST = {
    "IntervalLags": {"target": "temp", "lags": 2, "ahead": 2},
    "IntervalValidation": {"split": "time"},
    "IntervalPredictions": {"level": 75},
    "IntervalMatch": {"criteria": [("temp", "stays within", "5 to 12", 2.0, True)], "best": 2},
}
FORECAST_MODELS = {
    "next_kernel": IntervalKernelLearner(),
    "next_knn": IntervalKNNLearner(),
    "next_rules": IntervalRulesLearner(),
}


def save_forecast(release_directory):
    days = (TUTORIALS_DIRECTORY / "seattle_weather.csv").read_text().splitlines()[:201]
    (release_directory / "days.csv").write_text("\n".join(days) + "\n")
    lag_intervals(read_intervals(release_directory / "days.csv", "temp"), lags=1).save(
        str(release_directory / "lags.tab")
    )
    lagged = Table(str(release_directory / "lags.tab"))
    for name, learner in FORECAST_MODELS.items():
        rows = lagged[:60] if name == "next_kernel" else lagged  # which keeps its trees small
        (release_directory / f"{name}.pkcls").write_bytes(pickle.dumps(learner(rows)))
    workflow = WorkflowBuilder("A forecast, and a match")
    source = workflow.add_interval_source("days.csv", "temp", 0, 0)
    lags, validation, predictions, match = (
        workflow.add_node(kind, 300, 100 * i, kind, **FORECAST[kind])
        for i, kind in enumerate(FORECAST)
    )
    learner = workflow.add_node("IntervalKNN", 450, 0, automatic=False, k=3)
    for start, end in (source, lags), (source, match), (lags, learner), (lags, validation):
        workflow.add_link(start, end)
    workflow.add_link(learner, validation, "learner", "learner")
    workflow.add_link(learner, predictions, "model", "model")
    workflow.add_link(lags, predictions, "next_periods")
    workflow.save(release_directory / "forecast.ows")


def compute_forecast_results(release_directory, registry):
    """Return the results of the files that releases have saved since 0.3.0."""
    lagged = Table(str(release_directory / "lags.tab"))
    results = {"time": [find_panel_variables(lagged.domain).time.name]}
    for name in FORECAST_MODELS:
        model, rows = (
            pickle.loads((release_directory / f"{name}.pkcls").read_bytes()),
            lagged[50:70],
        )
        results[name] = np.ravel(
            [*model.predict_interval(rows), *model.predict_band(rows)]
        ).tolist()
    with WorkflowRunner(
        release_directory / "forecast.ows", registry, pickle_policy="RESTRICTED"
    ) as workflow:
        workflow.wait_until_idle(60)
        assert not workflow.get_messages("Error")
        for title, settings in FORECAST.items():
            assert {name: getattr(workflow[title], name) for name in settings} == settings
        return results | {
            "next": workflow["IntervalPredictions"].view_model.explanation.predicted.lo.tolist()
        }


def save_release(release_directory):
    release_directory.mkdir(parents=True)
    save_cells(release_directory)
    (release_directory / "raw.csv").write_text(_make_raw_csv())
    data = read_intervals(release_directory / "raw.csv", "class")
    data.save(str(release_directory / "table.tab"))
    RSDAFile.write(str(release_directory / "table_rsda.csv"), data)
    learners = {
        "knn": IntervalKNNLearner(preprocessors=EntropyReduct()),
        "pnn": IntervalPNNLearner(weighted=True),
    }
    for name, learner in learners.items():
        (release_directory / f"{name}.pkcls").write_bytes(pickle.dumps(learner(data)))
    workflow = WorkflowBuilder("Every widget, with settings that are not the defaults")
    source = workflow.add_file_node("raw.csv", 0, 0)
    for row, (kind, settings) in enumerate(SETTINGS.items()):
        node = workflow.add_node(kind, 300 if row else 150, 100 * row, kind, **settings)
        workflow.add_link(source, node)
        source = source if row else node
    workflow.save(release_directory / "workflow.ows")
    save_study(release_directory)
    save_forecast(release_directory)
    (release_directory / "results.json").write_text(
        json.dumps(compute_results(release_directory, discover_widgets())) + "\n"
    )


if __name__ == "__main__":
    application = QApplication([])
    with (
        TemporaryDirectory() as settings_directory
    ):  # closing a widget stores its settings as defaults
        set_widget_settings_dir_components(settings_directory, "")
        save_release(SAVED_DIRECTORY / sys.argv[1])

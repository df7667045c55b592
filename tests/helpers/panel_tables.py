"""Synthetic panel data: tables with a subject column, a time column, or both."""

import numpy as np
from Orange.data import ContinuousVariable, Domain, StringVariable

from orangecontrib.intervalrough import pair_intervals
from orangecontrib.intervalrough.data.table.builders import append_metas
from orangecontrib.intervalrough.data.table.panel_roles import (
    HORIZON_KEY,
    SUBJECT,
    TIME,
    assign_panel_role,
)

from .tables import make_interval_table, make_raw_table


def add_panel_columns(data, subjects=None, times=None):
    """Return `data` with the subject column "patient" and the time column "week", where given."""
    columns = []
    if subjects is not None:
        names = np.array([f"s{subject}" for subject in subjects], dtype=object)
        columns.append((assign_panel_role(StringVariable("patient"), SUBJECT), names))
    if times is not None:
        variable = assign_panel_role(ContinuousVariable("week"), TIME)
        columns.append((variable, np.asarray(times, dtype=float)))
    return append_metas(data, columns)


def make_fixed_width_intervals(centers):
    """Return the (row_count, 2) bounds of intervals of radius 0.2."""
    return np.c_[centers - 0.2, centers + 0.2]


def make_random_label_panel(seed=0, subject_count=30, period_count=12):
    """Return a panel in which each subject has nearly constant features and one random class."""
    rng = np.random.default_rng(seed)
    subjects = np.repeat(np.arange(subject_count), period_count)
    centers = rng.normal(size=(4, subject_count))[:, subjects]
    centers += 0.1 * rng.normal(size=centers.shape)
    classes = rng.choice(["ill", "well"], subject_count)[subjects]
    columns = {f"a{index}": make_fixed_width_intervals(row) for index, row in enumerate(centers)}
    times = np.tile(np.arange(period_count), subject_count)
    return add_panel_columns(make_interval_table(columns, classes), subjects, times)


def make_random_walk_panel(seed=0, subject_count=4, period_count=48, horizon=1):
    """Return a panel whose target "level" is a random walk.

    The features are an independent walk, "other", and the target lagged by `horizon`, "before".
    """
    rng = np.random.default_rng(seed)
    target, other = rng.normal(size=(2, subject_count, period_count + horizon)).cumsum(axis=2)
    columns = {
        "other": make_fixed_width_intervals(other[:, horizon:].ravel()),
        "before": make_fixed_width_intervals(target[:, :-horizon].ravel()),
        "level": target[:, horizon:].ravel(),
    }
    data = pair_intervals(make_raw_table(columns), target="level")
    if horizon > 1:
        class_var = data.domain.class_var.copy()
        class_var.attributes[HORIZON_KEY] = horizon
        data = data.transform(Domain(data.domain.attributes, class_var, data.domain.metas))
    subjects = np.repeat(np.arange(subject_count), period_count)
    return add_panel_columns(data, subjects, np.tile(np.arange(period_count), subject_count))

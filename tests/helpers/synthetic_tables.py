"""Seeded tables that provoke overfitting: pure noise, repeated measures, random walks and skew."""

import numpy as np
from Orange.data import ContinuousVariable, StringVariable

from orangecontrib.intervalrough import pair_intervals
from orangecontrib.intervalrough.data.table.panel_roles import SUBJECT, TIME, assign_panel_role

from .tables import make_interval_columns, make_interval_table, make_raw_table


def encode_yes_no(mask):
    """Return the labels "yes" and "no" for a boolean array."""
    return np.where(mask, "yes", "no").tolist()


def make_numeric_target_table(columns, target):
    """Return a paired table with the target "y", which is an interval if it has two columns."""
    return pair_intervals(make_raw_table(columns | {"y": target}), target="y")


def add_subject_column(data, subject_ids):
    """Return `data` with the subject column "patient", whose values are "person <id>"."""
    names = np.array([f"person {subject_id}" for subject_id in subject_ids], dtype=object)
    return data.add_column(assign_panel_role(StringVariable("patient"), SUBJECT), names)


def add_time_column(data):
    """Return `data` with the time column "week", which is the row index."""
    variable = assign_panel_role(ContinuousVariable("week"), TIME)
    return data.add_column(variable, np.arange(len(data)), to_metas=True)


def make_noise_table(seed, row_count=300, attribute_count=8):
    """Return Gaussian intervals and an independent binary class."""
    rng = np.random.default_rng(seed)
    columns = make_interval_columns(rng.normal(size=(attribute_count, row_count)), rng)
    return make_interval_table(columns, encode_yes_no(rng.random(row_count) < 0.5))


def make_patient_table(
    seed, subject_count=30, visit_count=12, class_separation=0, is_regression=False
):
    """Return repeated measures with a random effect per subject in all eight attributes.

    Each subject has one random label, which shifts "a0" by `class_separation`.
    """
    rng = np.random.default_rng(seed)
    subject_ids = np.arange(subject_count).repeat(visit_count)
    is_ill = rng.random(subject_count) < 0.5
    subject_means = rng.normal(size=(8, subject_count))
    subject_means[0] += class_separation * is_ill
    centers = subject_means[:, subject_ids] + 0.2 * rng.normal(size=(8, len(subject_ids)))
    columns = make_interval_columns(centers, rng)
    if is_regression:
        subject_targets = 10 + 2 * is_ill + 0.5 * rng.normal(size=subject_count)
        data = make_numeric_target_table(columns, subject_targets[subject_ids])
    else:
        data = make_interval_table(columns, encode_yes_no(is_ill[subject_ids]))
    return add_subject_column(data, subject_ids)


def make_random_walk_table(seed, row_count=360):
    """Return a time series whose interval target and five attributes are independent walks."""
    rng = np.random.default_rng(seed)
    walks = rng.normal(size=(6, row_count)).cumsum(axis=1)
    columns, target = make_interval_columns(walks[1:], rng), 200 + walks[0, :, None] + [-1, 1]
    return add_time_column(make_numeric_target_table(columns, target))


def make_price_table(seed, row_count=500, outlier=None):
    """Return a log-normal interval target that depends on "a0" and, less strongly, on "a1".

    `outlier` adds one data-entry error: "target", "negative target" (row 7) or "cell" (row 7).
    """
    rng = np.random.default_rng(seed)
    centers = rng.normal(size=(4, row_count))
    prices = np.exp(9 + 1.3 * centers[0] + 0.5 * centers[1] + 0.2 * rng.normal(size=row_count))
    columns, target = make_interval_columns(centers, rng, 0.1), np.c_[prices, 1.2 * prices]
    if outlier == "target":
        target[prices.argsort()[row_count // 2]] *= 100
    elif outlier == "negative target":
        target[7] = -999
    elif outlier == "cell":
        columns["a0"][7] = 873.2  # not 999, which is parsed as a missing code
    return make_numeric_target_table(columns, target)


def make_bernoulli_table(seed, compute_probabilities, row_count, attribute_count=6):
    """Return Gaussian intervals and the classes "yes" and "no".

    `compute_probabilities` maps the (attribute_count, row_count) centers to each row's P("yes").
    """
    rng = np.random.default_rng(seed)
    centers = rng.normal(size=(attribute_count, row_count))
    columns = make_interval_columns(centers, rng)
    is_positive = rng.random(row_count) < compute_probabilities(centers)
    return make_interval_table(columns, encode_yes_no(is_positive))


def make_censored_doses(seed, operator):
    """Return a raw table with the text column "dose", and its lower and upper bounds.

    30% of the cells are censored with `operator`, "≥" or "≤"; their missing bound is infinite.
    """
    rng = np.random.default_rng(seed)
    lo, is_censored = rng.integers(20, 90, 300).astype(float), rng.random(300) < 0.3
    hi = lo + rng.integers(2, 20, 300)
    if operator == "≥":
        classes, finite_bounds = encode_yes_no(hi < 60), lo
        hi[is_censored] = np.inf
    else:
        classes, finite_bounds = encode_yes_no(lo > 50), hi
        lo[is_censored] = -np.inf
    cells = [
        f"{operator} {finite_bounds[i]:.0f}" if is_censored[i] else f"{lo[i]:.0f}-{hi[i]:.0f}"
        for i in range(300)
    ]
    return make_raw_table({"dose": cells}, classes), lo, hi

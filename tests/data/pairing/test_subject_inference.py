"""Inference of the subject column from the data, where its name gives no hint."""

import numpy as np

from orangecontrib.intervalrough import pair_intervals
from orangecontrib.intervalrough.data.table.panel_roles import find_panel_variables

from ...helpers.synthetic_tables import encode_yes_no
from ...helpers.tables import make_interval_columns, make_raw_table


def test_pair_intervals_infers_subject_only_if_its_rows_are_correlated():
    rng, subject_ids = np.random.default_rng(0), np.arange(40).repeat(5)
    labels = [f"K{subject_id}" for subject_id in subject_ids]
    classes = encode_yes_no((rng.random(40) < 0.5)[subject_ids])
    correlated_centers = rng.normal(size=(3, 40))[:, subject_ids] + 0.1 * rng.normal(size=(3, 200))
    independent_centers = rng.normal(size=(3, 200))

    def infer_subject(centers):
        table = make_raw_table(make_interval_columns(centers, rng) | {"ref": labels}, classes)
        return find_panel_variables(pair_intervals(table).domain).subject

    assert infer_subject(correlated_centers) is not None
    assert infer_subject(independent_centers) is None

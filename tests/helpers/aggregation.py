"""Raw tables for the aggregation tests."""

import numpy as np
import pandas as pd
import pytest
from Orange.data import Table

from orangecontrib.intervalrough.data.aggregation.options import AggregationOptions
from orangecontrib.intervalrough.data.aggregation.source_table import AggregationSource
from orangecontrib.intervalrough.data.aggregation.table_builder import build_aggregate_table
from orangecontrib.intervalrough.data.files import IntervalFile

from .paths import TUTORIALS_DIRECTORY
from .tables import make_raw_table

_READERS = {"orange": Table, "add-on": lambda path: IntervalFile(path).read()}
parametrize_readers = pytest.mark.parametrize("reader", _READERS)


def aggregate_table(table, by=(), **options):
    """Return the `AggregationResult` whose table `aggregate_intervals` returns."""
    return build_aggregate_table(AggregationSource(table), AggregationOptions(by=by, **options))


def write_and_read_csv(directory, columns, reader="add-on"):
    """Return `columns` as `reader`, "orange" or "add-on", reads them from a CSV file."""
    pd.DataFrame(columns).to_csv(directory / "raw.csv", index=False)
    return _READERS[reader](str(directory / "raw.csv"))


def get_class_labels(table):
    return [str(row.get_class()) for row in table]


def load_weather_table():
    """Return the unpaired daily weather of 2012 to 2015."""
    return Table(str(TUTORIALS_DIRECTORY / "seattle_weather.csv"))


def make_lab_rows(seed=0, row_count=300):
    """Return the long-format columns of three tests on 12 patients, of whom the odd are ill."""
    rng = np.random.default_rng(seed)
    tests = rng.choice(["albumin", "platelets", "sodium"], row_count)
    scales = pd.Series(tests).map({"albumin": 3, "platelets": 900, "sodium": 140}).to_numpy()
    patients = rng.integers(12, size=row_count)
    return {
        "patient": patients,
        "test": tests.tolist(),
        "value": (scales * rng.uniform(0.8, 1.2, row_count)).round(2),
        "outcome": np.where(patients % 2, "ill", "well").tolist(),
    }


def make_machine_rows(**extra_columns):
    """Return ten days of ten machines, newest first. Machine i < 4 failed in its row i."""
    machines, row_offsets = np.divmod(np.arange(100), 10)
    has_failed = (machines < 4) & (row_offsets == machines)
    return make_raw_table(
        {
            "machine": machines,
            "day": 9 - row_offsets,
            "heat": np.linspace(1.5, 9.5, 100),
            "state": np.where(has_failed, "failed", "ok").tolist(),
            **extra_columns,
        }
    )


def make_visit_rows(ill_visit_count, ok_visit_count):
    """Return the visits of 30 "ill" and 30 "ok" subjects, with a feature that is pure noise."""
    ids = np.repeat(np.arange(60), [ill_visit_count] * 30 + [ok_visit_count] * 30)
    noise = np.random.default_rng(0).normal(size=len(ids))
    return make_raw_table({"id": ids, "x": noise}, np.where(ids < 30, "ill", "ok"))


def make_daily_fault_columns(first_date, last_date):
    days = pd.date_range(first_date, last_date)
    return {"date": days, "faults": days.day % 4, "heat": days.day / 7}


def make_coded_lab_rows():
    """Return long-format columns where 999 is a missing code of "crp" and a value of "ck"."""
    return {
        "id": [1] * 6 + [2] * 6,
        "test": ["crp"] * 4 + ["glucose"] * 2 + ["crp"] * 2 + ["glucose"] * 2 + ["ck"] * 2,
        "value": ["1", "999", "2", "3", "90", "110", "999", "4", "5", "6", "999", "4000"],
        "unit": ["mg/l"] * 4 + ["mg/dl"] * 2 + ["mg/l"] * 2 + ["mmol/l"] * 2 + ["u/l"] * 2,
    }

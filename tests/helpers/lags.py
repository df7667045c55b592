"""Time series for the lag tests."""

import numpy as np
import pandas as pd

from orangecontrib.intervalrough.data.lags.source_table import LagSource
from orangecontrib.intervalrough.data.lags.table_builder import LagOptions, build_lag_tables

from .tables import get_bounds, make_raw_table


def make_dated_table(dates, **columns):
    """Return a raw table with `dates` as text. By default, "temp" is [i, i + 0.5] in row i."""
    dates = pd.DatetimeIndex(dates)
    row_indices = np.arange(len(dates))
    texts = [date.isoformat(" ").removesuffix(" 00:00:00") for date in dates]
    return make_raw_table({"date": texts, "temp": np.c_[row_indices, row_indices + 0.5], **columns})


def make_working_days_with_gaps():
    """Return eight weeks of working days, without one holiday and without one whole week."""
    return pd.bdate_range("2024-01-01", periods=40).delete([5, 20, 21, 22, 23, 24])


def build_single_lag(dates, **options):
    """Return the `LagResult` for one lag of `make_dated_table(dates)`."""
    return build_lag_tables(LagSource(make_dated_table(dates)), LagOptions(lags=1, **options))


def get_lower_bounds(table, name):
    """Return the lower bounds of the interval `name`, with None where it is missing."""
    return [interval and interval[0] for interval in get_bounds(table)[name]]


def get_date_texts(table):
    return [str(row["date"]) for row in table]

"""Inputs for the pairing tests, and accessors for the result of `examine_intervals`."""

import numpy as np
import pytest
from Orange.data import Table

from orangecontrib.intervalrough.data.files import IntervalFile
from orangecontrib.intervalrough.data.table.panel_roles import find_panel_variables

from .tables import make_categorical_column, make_raw_table

LOWER_BOUNDS, UPPER_BOUNDS = [1.5, 7.5, 3.5], [2.5, 9.5, 4.5]
INTERVALS = [[1.5, 2.5], [7.5, 9.5], [3.5, 4.5]]

fail_on_data_warning = pytest.mark.filterwarnings(
    "error::orangecontrib.intervalrough.IntervalDataWarning"
)


def write_csv(directory, text):
    """Write `text` to a file in `directory`, and return its path as a string."""
    path = directory / "table.csv"
    path.write_text(text, encoding="utf-8")
    return str(path)


def read_raw_table(directory, text):
    """Return the unpaired table that the add-on's reader gives for `text`."""
    return IntervalFile(write_csv(directory, text)).read()


def read_with_orange(directory, text):
    """Return the table that Orange's own reader gives for `text`."""
    return Table(write_csv(directory, text))


def make_keyed_table(key_name, classes="AB" * 30, **columns):
    """Return 60 raw rows with a categorical key that has ten runs of six rows."""
    keys = [f"k{index // 6}" for index in range(60)]
    table = make_raw_table({"x": np.sin(np.arange(60))} | columns, classes)
    return table.add_column(*make_categorical_column(key_name, keys))


def get_panel_names(table):
    """Return the names of the subject and the time, with None for an absent one."""
    variables = find_panel_variables(table.domain)
    return tuple(variable and variable.name for variable in (variables.subject, variables.time))


def get_names(variables):
    return [variable.name for variable in variables]


def get_problems(result):
    """Return the cause of each row of `result.problem_rows`."""
    return result.problem_rows.get_column("Problem").tolist() if result.problem_rows else []


def get_rejected_rows(result):
    """Return column or interval name -> cause -> row indices, for those with rejected cells."""
    return {
        report.mapping.name: {cause: rows.tolist() for cause, rows in report.rejected_rows.items()}
        for report in result.reports
        if report.rejected_rows
    }


def get_unconfirmed_pairs(result):
    return [pair for pair in result.counts if pair.confirmation_reason]


def count_messages(result):
    return len(list(result.messages))

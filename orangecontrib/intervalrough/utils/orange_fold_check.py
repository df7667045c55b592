"""Rejects the folds of Orange's Test & Score if they split a marked subject.

A learner is not told which rows it will be tested on, so they are found by stack inspection. If a
later Orange has different internals, none are found, and nothing is rejected.
"""

import inspect

import numpy as np
import pandas as pd
from Orange.data import Table, Variable
from Orange.evaluation import testing

from ..core.errors import IntervalDataError
from ..core.model_selection.groups import get_subject_split_error, select_group_labels
from ..data.table.arrays import extract_target
from ..data.table.panel_roles import encode_group_keys, extract_group_labels, find_panel_variables
from ..data.table.subject_folds import find_fold_variable


def check_orange_fold() -> None:
    """Raise `IntervalDataError` if the calling Orange validation tests on training subjects.

    A test set that is later than all training rows is accepted if the table is split by time.
    """
    if (tables := _find_fold_tables()) is None:
        return
    data, train_data, test_data = tables
    subject = find_panel_variables(data.domain).subject
    if subject is None or subject.name not in test_data.domain:
        return
    train_subjects = _get_subject_names(train_data, subject)
    if train_subjects.isdisjoint(_get_subject_names(test_data, test_data.domain[subject.name])):
        return
    target, (subjects, time) = extract_target(data), extract_group_labels(data)
    if get_subject_split_error(subjects, target):
        return
    hint = "Use Interval Validation"
    if time is not None and select_group_labels(target, subjects, time) is time:
        if _is_later(test_data, train_data, time.name):
            return
        hint += f", which tests on later periods of '{time.name}'"
    if (fold_variable := find_fold_variable(data.domain)) is not None:
        hint += f", or choose 'Cross validation by feature' with '{fold_variable.name}'"
    raise IntervalDataError(
        f"Rows of the same '{subject.name}' are in both the training and the test data. Any "
        "learner can recognize them, so the scores of all learners would be too good for new "
        f"subjects. {hint}. If the rows are independent, set Subject to (none) in Interval Table."
    )


def _find_fold_tables() -> tuple[Table, Table, Table] | None:
    """Return the data, training rows and test rows of the outermost Orange validation."""
    tables = test_data = None
    frame = inspect.currentframe()
    while frame is not None:
        function_name = frame.f_code.co_name
        if function_name in ("fit", "fit_storage"):
            tables = None  # an ensemble's internal validation, whose score is not shown
        elif frame.f_globals is vars(testing) and function_name == "_mp_worker":
            test_data = frame.f_locals.get("test_data")
        elif frame.f_globals is vars(testing) and function_name == "__call__":
            data = frame.f_locals.get("data")
            if isinstance(data, Table) and isinstance(test_data, Table) and data is not test_data:
                tables = data, test_data, "test_data" in frame.f_locals
        frame = frame.f_back
    if tables is None or find_panel_variables(tables[0].domain).subject is None:
        return None
    data, test_data, has_separate_test_data = tables
    # The worker's own training table may have lost the subject to a preprocessor.
    train_data = data if has_separate_test_data else data[~np.isin(data.ids, test_data.ids)]
    return data, train_data, test_data


def _get_subject_names(data: Table, subject: Variable) -> set[str]:
    """Return the subjects as text, because two files may encode them differently."""
    values = pd.unique(data.get_column(subject))
    if subject.is_continuous:
        return {f"{value:.17g}" for value in values[pd.notna(values)]}
    return {subject.str_val(value) for value in values[pd.notna(values)] if value != ""}


def _is_later(test_data: Table, train_data: Table, time_name: str) -> bool:
    if time_name not in test_data.domain:
        return False
    test_times, train_times = (
        pd.Series(encode_group_keys(data, data.domain[time_name]))
        for data in (test_data, train_data)
    )
    return bool(test_times.min() > train_times.max())

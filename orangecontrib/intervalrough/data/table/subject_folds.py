"""The meta with which *Cross validation by feature* in Test & Score holds out subjects."""

import numpy as np
import pandas as pd
from Orange.data import DiscreteVariable, Domain, Table, Variable

from ...core.model_selection.groups import FOLD_COUNT, SampleGroups, get_subject_split_error
from .builders import append_metas
from .panel_roles import extract_group_labels, find_panel_variables

FOLD_COLUMN_NAME = "Subject fold"
# Test & Score fits one model for each value of the feature.
_MAX_LEAVE_ONE_OUT_SUBJECT_COUNT = 20


def is_fold_variable(variable: Variable) -> bool:
    """Return whether `append_subject_folds` created `variable`; a CSV file keeps only its name."""
    return bool(variable.name == FOLD_COLUMN_NAME)


def find_fold_variable(domain: Domain) -> Variable | None:
    """Return the categorical meta that keeps each subject in one fold; None if there is none."""
    metas = [variable for variable in domain.metas if variable.is_discrete]
    subject = find_panel_variables(domain).subject
    return next(filter(is_fold_variable, metas), subject if subject in metas else None)


def append_subject_folds(data: Table) -> Table:
    """Return `data` with a fold column, unless it has no subjects to hold out or needs none.

    A subject that is a categorical meta with few values needs none. The folds are stratified by
    the subjects' mean target.
    """
    subject = find_panel_variables(data.domain).subject
    if subject is None or FOLD_COLUMN_NAME in data.domain:
        return data
    if find_fold_variable(data.domain) and len(subject.values) <= _MAX_LEAVE_ONE_OUT_SUBJECT_COUNT:
        return data
    subjects = extract_group_labels(data)[0]
    if subjects is None or get_subject_split_error(subjects, None):
        return data
    # A row with a missing subject is a group of its own.
    keys = subjects.keys.copy()
    is_missing = np.isnan(keys)
    keys[is_missing] = np.nanmax(keys) + 1 + np.arange(is_missing.sum())
    codes = pd.factorize(keys, sort=True)[0]
    if codes.max() + 1 == len(data):
        return data
    if data.domain.class_var is not None:
        mean_targets = np.bincount(codes, np.nan_to_num(data.Y)) / np.bincount(codes)
        codes = mean_targets.argsort(kind="stable").argsort()[codes]
    folds = SampleGroups("subjects", codes).assign_folds(FOLD_COUNT)
    values = [f"Fold {index + 1}" for index in range(folds.max() + 1)]
    return append_metas(data, [(DiscreteVariable(FOLD_COLUMN_NAME, values), folds.astype(float))])

"""The subject and time roles of columns in panel data, which define cross-validation groups.

A role is stored in `Variable.attributes`. Saved tables depend on the keys and the values.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from Orange.data import Domain, Table, Variable

from ...core.dataset import GroupLabels
from .tags import VariableT

PANEL_ROLE_KEY = "interval_mark"
SUBJECT, TIME = "subject", "time"
HORIZON_KEY = "interval_ahead"


@dataclass(frozen=True)
class PanelVariables:
    """The subject and time variables of a domain; None for a role that no variable has."""

    subject: Variable | None
    time: Variable | None


def get_panel_role(variable: Variable) -> str:
    """Return `SUBJECT`, `TIME`, or an empty string if `variable` has neither role."""
    role = variable.attributes.get(PANEL_ROLE_KEY)
    return str(role) if role in (SUBJECT, TIME) else ""


def assign_panel_role(variable: VariableT, role: str) -> VariableT:
    """Return `variable` with the given `role`, or with none if `role` is empty.

    A change is made on a copy, as other branches of a workflow share the original.
    """
    if role == get_panel_role(variable):
        return variable
    copy = variable.copy()
    if role:
        copy.attributes[PANEL_ROLE_KEY] = role
    else:
        del copy.attributes[PANEL_ROLE_KEY]
    return copy


def find_panel_variables(domain: Domain) -> PanelVariables:
    """Return the first variable with each role; Merge Data can add a second one."""
    variables_by_role: dict[str, Variable] = {}
    for variable in (*domain.metas, *domain.variables):
        if variable.attributes:
            variables_by_role.setdefault(get_panel_role(variable), variable)
    return PanelVariables(variables_by_role.get(SUBJECT), variables_by_role.get(TIME))


def get_forecast_horizon(class_var: Variable) -> int:
    """Return the number of periods ahead that the target is predicted; 1 if none is stored."""
    horizon_text = str(class_var.attributes.get(HORIZON_KEY, 1))
    return max(1, int(horizon_text)) if horizon_text.isdecimal() else 1


def extract_group_labels(data: Table) -> tuple[GroupLabels | None, GroupLabels | None]:
    """Return the subject labels and the time labels of the rows; None for an absent role."""
    panel_variables = find_panel_variables(data.domain)
    subject_labels = time_labels = None
    if (subject := panel_variables.subject) is not None:
        subject_labels = GroupLabels("subjects", encode_group_keys(data, subject), subject.name)
    if (time := panel_variables.time) is not None:
        time_labels = GroupLabels("time", encode_group_keys(data, time), time.name)
    return subject_labels, time_labels


def encode_group_keys(data: Table, variable: Variable) -> np.ndarray:
    """Return a column as (row_count,) sortable floats, with NaN for missing values.

    Categories sort in the order of `variable.values`, and text sorts lexicographically.
    """
    column = data.get_column(variable)
    if variable.is_primitive():
        return np.array(column, dtype=float)
    codes, _ = pd.factorize(column, sort=True)
    return np.where((codes < 0) | (column == ""), np.nan, codes)

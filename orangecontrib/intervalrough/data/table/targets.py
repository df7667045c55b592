"""Lookup and replacement of a table's target."""

import numpy as np
from Orange.data import Domain, Table, Variable

from .schema import find_target_bounds
from .tags import get_tag


def get_target_name(domain: Domain) -> str:
    """Return the name of the target interval, or else of the class variable."""
    class_var = domain.class_var
    return str(get_tag(class_var)[1] if find_target_bounds(domain) else class_var.name)


def get_target_variable(domain: Domain) -> Variable:
    """Return the variable that formats the target's values.

    For an interval that is the lower bound, as the class variable may hold the width.
    """
    return (find_target_bounds(domain) or domain.class_vars)[0]


def list_categorical_names(domain: Domain) -> list[str]:
    """Return the names of the categorical variables, except sets and censoring columns."""
    return [
        variable.name
        for variable in domain.class_vars + domain.metas + domain.attributes
        if variable.is_discrete and not get_tag(variable)[0]
    ]


def replace_target(data: Table, name: str) -> Table:
    """Return `data` with column `name` as the target, and the previous target as a meta."""
    domain = data.domain
    features = [variable for variable in domain.attributes if variable.name != name]
    metas = [variable for variable in domain.metas + domain.class_vars if variable.name != name]
    return data.transform(Domain(features, domain[name], metas))


def count_labeled_rows(data: Table) -> int:
    """Return the number of rows with no missing target value."""
    return int((~np.isnan(data.Y.reshape(len(data), -1)).any(axis=1)).sum())

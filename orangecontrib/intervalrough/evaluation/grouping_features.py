"""Columns that could be either a category or the subject, such as a car's maker.

Whether such a column leaks depends on whether its values will be new at prediction time, which
the data cannot tell. It is therefore validated both ways.
"""

from dataclasses import replace

import numpy as np
from Orange.data import Domain, Table

from ..core.dataset import AttributeKind, IntervalDataset
from ..core.model_selection.dependence import (
    DependenceTest,
    FeatureColumn,
    GroupDependence,
    is_integer_valued,
)
from ..core.model_selection.groups import MIN_SUBJECT_COUNT
from ..data.pairing.panel_inference import (
    MIN_INTEGER_CODE_RECOGNITION,
    MIN_NOMINAL_GROUP_COUNT,
    is_subject_name,
)
from ..data.table.arrays import build_dataset
from ..data.table.panel_roles import (
    SUBJECT,
    assign_panel_role,
    encode_group_keys,
    find_panel_variables,
    get_panel_role,
)
from ..data.table.tags import get_tag
from .splits import ValidationPlan, build_validation_plan

# Only the candidates with the highest ICC get a nearest-neighbor search.
_MAX_CANDIDATE_COUNT = 10
# Any category of a few values is recognized a little from the features that correlate with it.
_MIN_CATEGORY_LEAKED_FRACTION = 0.25


def find_grouping_feature(plan: ValidationPlan) -> str:
    """Return the column whose known values leak most into the folds of `plan`; "" if none does.

    A feature takes precedence over a meta.
    """
    data = plan.learner_data
    subject = find_panel_variables(data.domain).subject
    if subject is not None and plan.test_groups.kind == "time":
        return str(subject.name) if subject in data.domain.attributes else ""
    dataset = build_dataset(data)
    if subject is not None and plan.test_groups.kind == "subjects":
        # One row per subject, or every subject-level covariate would be recognized.
        first_rows = np.unique(encode_group_keys(data, subject), return_index=True)[1]
        data, dataset = data[first_rows], dataset.select_rows(first_rows)
    test = DependenceTest(_build_feature_columns(dataset), dataset.target, len(dataset))
    candidates = []
    for attribute, values in zip(dataset.attributes, dataset.lo, strict=True):
        is_integer = attribute.kind is AttributeKind.NUMBER and is_integer_valued(values)
        if is_integer or attribute.kind is AttributeKind.CATEGORY:
            dependence = test.measure_groups(values, attribute.name)
            if dependence.group_count >= MIN_SUBJECT_COUNT and dependence.is_predictive:
                candidates.append((dependence, attribute.name, is_integer))
    candidates.sort(key=lambda candidate: -candidate[0].icc)
    scored_names = [
        (dependence.leaked_fraction, name)
        for dependence, name, is_integer in candidates[:_MAX_CANDIDATE_COUNT]
        if _is_possible_subject(dependence, name, is_integer)
    ]
    return max(scored_names or _score_metas(data, test), default=(0, ""))[1]


def _score_metas(data: Table, test: DependenceTest) -> list[tuple[float, str]]:
    """Return the leaked fraction and name of each label with many values that leaks."""
    scored_names = []
    for variable in data.domain.metas:
        if not (variable.is_continuous or get_panel_role(variable) or get_tag(variable)[0]):
            dependence = test.measure_groups(encode_group_keys(data, variable), variable.name)
            if dependence.group_count >= MIN_NOMINAL_GROUP_COUNT and dependence.leaked_fraction:
                scored_names.append((dependence.leaked_fraction, variable.name))
    return scored_names


def _build_feature_columns(dataset: IntervalDataset) -> list[FeatureColumn]:
    return [
        FeatureColumn(attribute.name, values, not attribute.is_numeric)
        for attribute, lo, hi in zip(dataset.attributes, dataset.lo, dataset.hi, strict=True)
        for values in ((lo, hi) if attribute.kind is AttributeKind.INTERVAL else (lo,))
    ]


def _is_possible_subject(dependence: GroupDependence, name: str, is_integer: bool) -> bool:
    if dependence.is_target_copy:
        return False
    has_many_values = dependence.group_count >= MIN_NOMINAL_GROUP_COUNT
    if has_many_values and is_subject_name(name):
        return True
    if not is_integer:
        # As a feature, the column identifies the group even if no other feature does.
        min_fraction = 0 if has_many_values else _MIN_CATEGORY_LEAKED_FRACTION
        return dependence.is_target_constant or dependence.leaked_fraction > min_fraction
    return (
        has_many_values
        and dependence.leaked_fraction > 0
        and dependence.recognition >= MIN_INTEGER_CODE_RECOGNITION
    )


def build_new_value_plan(data: Table, name: str) -> ValidationPlan:
    """Return the plan that holds out whole values of the column `name`, as if it were the subject.

    It has no persistence baseline, because a new subject has no last period.
    """
    domain, subject = data.domain, find_panel_variables(data.domain).subject
    features, metas = (
        [
            assign_panel_role(variable, SUBJECT) if variable.name == name else variable
            for variable in variables
            if variable != subject or variable.name == name
        ]
        for variables in (domain.attributes, domain.metas)
    )
    marked_data = data.transform(Domain(features, domain.class_vars, metas))
    return replace(build_validation_plan(marked_data, "subjects"), periods=None)

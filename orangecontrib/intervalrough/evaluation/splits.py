"""The plan of a cross-validation: its folds, the learners' features, and its risks of leakage."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from Orange.data import Domain, Table, Variable

from ..core.dataset import (
    NO_FEATURES_MESSAGE,
    NO_ROWS_MESSAGE,
    GroupLabels,
    IntervalDataset,
    Target,
)
from ..core.errors import IntervalDataError
from ..core.messages import format_count
from ..core.model_selection.cross_validation import concatenate_test_indices
from ..core.model_selection.forecast_horizon import PanelPeriods
from ..core.model_selection.groups import (
    Fold,
    SampleGroups,
    SplitName,
    assign_groups,
    select_group_labels,
)
from ..data.table.arrays import build_dataset, extract_target, get_target_error_message
from ..data.table.panel_roles import (
    SUBJECT,
    TIME,
    extract_group_labels,
    get_forecast_horizon,
    get_panel_role,
)
from ..data.table.tags import LOWER, UPPER, get_tag
from ..data.table.targets import get_target_name, get_target_variable


@dataclass(frozen=True, eq=False, kw_only=True)
class ValidationPlan:
    """Everything about a cross-validation that does not depend on the learners."""

    data: Table
    """The input table, to which all row indices refer."""
    learner_data: Table
    """`data` with `withheld_features` moved to the metas."""
    target: Target
    folds: list[Fold]
    test_groups: SampleGroups
    """The groups of the rows `test_indices`."""
    periods: PanelPeriods | None
    """None if the persistence baseline does not apply."""
    has_subjects: bool
    leakage_warnings: list[str]
    """Messages on dependencies between training and test rows, which may bias the scores."""
    withheld_features: list[str]
    """The names of the subject and time variables that were among the features."""
    missing_target_count: int
    """The number of rows that were dropped for a missing target."""
    missing_time_count: int
    """The number of other rows that a time split dropped for a missing time."""

    @cached_property
    def test_indices(self) -> np.ndarray:
        """The test rows in fold order, which is that of all predictions and per-row scores."""
        return concatenate_test_indices(self.folds)

    @cached_property
    def y_true(self) -> np.ndarray:
        """The targets of `test_indices`, in the layout of `Target.values`."""
        return self.target.values[self.test_indices]

    @property
    def fold_sizes(self) -> list[int]:
        """The number of test rows of each fold."""
        return [len(test_indices) for _, test_indices in self.folds]

    @property
    def class_var(self) -> Variable:
        return self.data.domain.class_var

    @property
    def target_name(self) -> str:
        return get_target_name(self.data.domain)

    @property
    def target_variable(self) -> Variable:
        return get_target_variable(self.data.domain)


def build_validation_plan(data: Table, split: SplitName) -> ValidationPlan:
    """Return the plan for `data`, or raise `IntervalDataError` if it cannot be split."""
    if message := get_target_error_message(data.domain):
        raise IntervalDataError(message)
    if not len(data):
        raise IntervalDataError(NO_ROWS_MESSAGE)
    subject_labels, time_labels = extract_group_labels(data)
    split_labels = select_group_labels(extract_target(data), subject_labels, time_labels, split)
    # The subjects of later periods are known, so a subject may then stay a feature.
    has_known_subjects = split_labels is not None and split_labels.kind == "time"
    withheld_roles = (TIME,) if has_known_subjects else (SUBJECT, TIME)
    learner_data, withheld_features = _withhold_panel_features(data, withheld_roles)
    if not learner_data.domain.attributes:
        raise IntervalDataError(NO_FEATURES_MESSAGE, "features")
    dataset = build_dataset(learner_data)
    target = dataset.require_target()
    labeled_rows = np.flatnonzero(target.is_observed)
    groups = _group_labeled_rows(replace(dataset, group_labels=split_labels), labeled_rows)

    is_time_split = groups.kind == "time"
    is_series = dataset.group_labels is not None and dataset.group_labels.kind == "time"
    periods = build_panel_periods(data) if is_time_split or is_series else None
    folds = [(labeled_rows[train], labeled_rows[test]) for train, test in groups.split_folds()]
    if periods is not None and is_time_split:
        folds = _apply_horizon_gaps(folds, periods)

    return ValidationPlan(
        data=data,
        learner_data=learner_data,
        target=target,
        folds=folds,
        test_groups=groups[np.searchsorted(labeled_rows, concatenate_test_indices(folds))],
        periods=periods,
        has_subjects=subject_labels is not None,
        leakage_warnings=_detect_leakage(groups, dataset, subject_labels, time_labels),
        withheld_features=withheld_features,
        missing_target_count=len(data) - len(labeled_rows),
        missing_time_count=int((groups.group_ids < 0).sum()) if is_time_split else 0,
    )


def build_panel_periods(data: Table) -> PanelPeriods | None:
    """Return the periods and subjects of the rows; None if `data` has no time column."""
    subject_labels, time_labels = extract_group_labels(data)
    if time_labels is None:
        return None
    subject_keys = np.zeros(len(data)) if subject_labels is None else subject_labels.keys
    return PanelPeriods(time_labels.keys, subject_keys, get_forecast_horizon(data.domain.class_var))


def _withhold_panel_features(data: Table, roles: tuple[str, ...]) -> tuple[Table, list[str]]:
    """Move the features with the panel `roles`, which can leak the target, to the metas.

    They keep their panel roles there. Returns the table, and the names of the moved variables.
    """
    domain = data.domain
    panel_features = [
        variable for variable in domain.attributes if get_panel_role(variable) in roles
    ]
    if not panel_features:
        return data, []
    # Both bounds of an interval move, even if only one of them has the role.
    interval_names = {name for role, name in map(get_tag, panel_features) if role in (LOWER, UPPER)}
    withheld = [
        variable
        for variable in domain.attributes
        if variable in panel_features or get_tag(variable)[1] in interval_names
    ]
    features = [variable for variable in domain.attributes if variable not in withheld]
    learner_domain = Domain(features, domain.class_vars, [*domain.metas, *withheld])
    return data.transform(learner_domain), [variable.name for variable in withheld]


def _group_labeled_rows(dataset: IntervalDataset, labeled_rows: np.ndarray) -> SampleGroups:
    if len(labeled_rows) < 2:
        target_noun = "target" if dataset.classes is None else "class"
        raise IntervalDataError(
            f"The data has {format_count(len(labeled_rows), 'row')} with a {target_noun}, and "
            "holding one out takes at least 2."
        )
    if len(labeled_rows) < len(dataset):
        dataset = dataset.select_rows(labeled_rows)
    groups = assign_groups(dataset)
    if groups.kind == "subjects" and groups.are_singletons:
        # The subject column is a row identifier, under which duplicates could straddle folds.
        return assign_groups(replace(dataset, group_labels=None))
    return groups


def _apply_horizon_gaps(folds: list[Fold], periods: PanelPeriods) -> list[Fold]:
    """Drop the training rows whose target is known too late, and the folds that have none left."""
    usable_folds = [
        (train, test) for train, test in map(periods.apply_horizon_gap, folds) if len(train)
    ]
    if not usable_folds:
        raise IntervalDataError(
            f"The target lies {format_count(periods.horizon, 'period')} ahead, and the data has "
            "too few periods to learn from before that. Use a longer history."
        )
    return usable_folds


def _detect_leakage(
    groups: SampleGroups,
    dataset: IntervalDataset,
    subject_labels: GroupLabels | None,
    time_labels: GroupLabels | None,
) -> list[str]:
    """Return warnings if the split by `groups` ignores the table's subjects or time.

    `dataset.group_labels` is what ``split="auto"`` would hold out.
    """
    default_labels = dataset.group_labels
    if default_labels is not None and default_labels.kind != groups.kind:
        if default_labels.kind == "time":
            return [
                f"The learners saw periods of '{default_labels.name}' after those that they "
                "predicted, so these figures may be too good for the future."
            ]
        return [
            f"The learners saw other rows of the same '{default_labels.name}', so these figures "
            "may be too good for new subjects."
        ]
    warnings = []
    for labels in subject_labels, time_labels:
        if labels is not None and groups.kind == "rows":
            try:  # the error states why this column cannot define the folds
                select_group_labels(dataset.target, subject_labels, time_labels, labels.kind)
            except IntervalDataError as error:
                warnings.append(f"{error} So these figures may be too good.")
    return warnings

"""The input of lagging: a paired table with its attributes and its time and subject candidates."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from Orange.data import Table, Variable

from ...core.dataset import NO_ROWS_MESSAGE
from ...core.errors import IntervalDataError
from ...core.messages import format_names
from ..aggregation.groups import get_utc_offset
from ..pairing.api import examine_intervals
from ..pairing.date_parts import add_joined_date_column
from ..pairing.messages import format_panel_role_message
from ..pairing.panel_inference import is_subject_name
from ..table.panel_roles import encode_group_keys, find_panel_variables
from ..table.schema import build_schema, find_target_bounds
from ..table.tags import CENSORING, LOWER, SCALAR_TARGET_ROLES, SET, get_tag

# With a higher fraction of repeated times, the table does not have one row for each period.
MAX_DUPLICATE_TIME_FRACTION = 0.2
# The fraction of repeated (subject, time) keys that an inferred subject may leave, as data errors.
_MAX_DUPLICATE_KEY_FRACTION = 0.02


@dataclass(frozen=True)
class LaggedAttribute:
    """An attribute that can be lagged: one column, or the two bounds of an interval."""

    name: str
    variables: tuple[Variable, ...]

    @property
    def is_interval(self) -> bool:
        """Whether `variables` are a lower and an upper bound."""
        return len(self.variables) == 2


class LagSource:
    """A table to be lagged. It is paired first, unless it has intervals or a time already.

    Attributes
    ----------
    table : Table
        The paired table, with its date parts joined.
    attributes : dict of str to LaggedAttribute
        The targets and then the features, by name.
    panel_columns : PanelVariables
        The variables of `table` that have a panel role.
    default_time_name : str
        The joined date, else the variable with the time role, else the first date, else "".
    date_part_names : list of str
        The columns from which a date was joined.
    pairing_messages : list of str
        The messages of the automatic pairing.
    """

    def __init__(self, table: Table) -> None:
        if not len(table):
            raise IntervalDataError(NO_ROWS_MESSAGE)
        table, joined_date_name, self.date_part_names = add_joined_date_column(table)
        self.pairing_messages: list[str] = []
        variables = table.domain.variables + table.domain.metas
        is_paired = any(get_tag(variable)[0] == LOWER for variable in variables)
        if not is_paired and find_panel_variables(table.domain).time is None:
            result = examine_intervals(table)
            table, self.pairing_messages = result.table, list(result.messages)
        self.table = table
        self.panel_columns = find_panel_variables(table.domain)
        # A series is expected to have a time and a subject, so finding them is no warning.
        role_messages = {
            format_panel_role_message(variable.name, role)
            for role, variable in vars(self.panel_columns).items()
            if variable
        }
        self.pairing_messages = [
            message for message in self.pairing_messages if message not in role_messages
        ]
        date_names = [variable.name for variable in self.plain_variables if variable.is_time]
        panel_time_name = self.panel_columns.time.name if self.panel_columns.time else ""
        self.default_time_name: str = (
            joined_date_name or panel_time_name or next(iter(date_names), "")
        )
        attributes = self._list_targets() + self._list_features() or self._list_numeric_metas()
        self.attributes = {attribute.name: attribute for attribute in attributes}

    def _list_numeric_metas(self) -> list[LaggedAttribute]:
        """Return the fallback targets: pairing takes consecutive integers for a row number."""
        variables = [variable for variable in self.plain_variables if variable.is_continuous]
        return [LaggedAttribute(variable.name, (variable,)) for variable in variables]

    def _list_targets(self) -> list[LaggedAttribute]:
        domain = self.table.domain
        if bounds := find_target_bounds(domain):
            return [LaggedAttribute(get_tag(domain.class_var)[1], bounds)]
        return [LaggedAttribute(variable.name, (variable,)) for variable in domain.class_vars]

    def _list_features(self) -> list[LaggedAttribute]:
        variables, schema = self.table.domain.attributes, build_schema(self.table.domain).validate()
        # A single column has equal lower and upper indices.
        return [
            LaggedAttribute(
                attribute.name, tuple(variables[index] for index in dict.fromkeys([lower, upper]))
            )
            for attribute, lower, upper in zip(
                schema.attributes, schema.lower_columns, schema.upper_columns, strict=True
            )
        ]

    @property
    def target_candidates(self) -> list[str]:
        """The names of the attributes that can be forecast: all but dates and sets."""
        return [
            name
            for name, attribute in self.attributes.items()
            if not attribute.variables[0].is_time and get_tag(attribute.variables[0])[0] != SET
        ]

    @property
    def plain_variables(self) -> list[Variable]:
        """The untagged metas and features, which can be the subject or the time."""
        domain = self.table.domain
        return [
            variable for variable in domain.metas + domain.attributes if not get_tag(variable)[0]
        ]

    @property
    def scored(self) -> str:
        """The value of the table's interval target that is its class variable, or the default."""
        domain = self.table.domain
        return (
            get_tag(domain.class_var)[0] if find_target_bounds(domain) else SCALAR_TARGET_ROLES[0]
        )

    def select_default_target(self, excluded_names: tuple[str, ...]) -> str:
        """Return the name of the table's target, else of its first interval or first number."""
        names = [name for name in self.target_candidates if name not in excluded_names]
        if not self.table.domain.class_vars:
            names.sort(key=lambda name: not self.attributes[name].variables[0].is_continuous)
            names.sort(key=lambda name: not self.attributes[name].is_interval)
        if not names:
            raise IntervalDataError("The data has nothing to forecast beside its time.")
        return names[0]

    def get_plain_variable(self, name: str, parameter_name: str) -> Variable:
        """Return the one of `plain_variables` that the value `name` of a parameter refers to."""
        variable_by_name = {variable.name: variable for variable in self.plain_variables}
        if name not in variable_by_name:
            raise IntervalDataError(
                f"{parameter_name} must name a feature or a meta that is in no interval; got "
                f"{name!r}. The data has {format_names(variable_by_name, 8) or 'none'}."
            )
        return variable_by_name[name]

    def infer_subject(self, time: Variable) -> Variable | None:
        """Return the variable with the subject role or, if the times repeat, infer one.

        The inferred subject is the column with the fewest levels that makes the times unique.
        """
        if self.panel_columns.subject is not None:
            return self.panel_columns.subject
        times = pd.DataFrame({"time": self.get_local_times(time)}).dropna()
        if times.duplicated().mean() <= MAX_DUPLICATE_TIME_FRACTION:
            return None
        candidates = []
        for variable in self.plain_variables:
            if variable is time or (variable.is_continuous and not is_subject_name(variable.name)):
                continue
            keys = times.assign(subject=encode_group_keys(self.table, variable)[times.index])
            subject_count = keys["subject"].nunique()
            is_unique_key = keys.duplicated().mean() <= _MAX_DUPLICATE_KEY_FRACTION
            if is_unique_key and subject_count <= len(times) / 2:
                candidates.append((subject_count, variable))
        return min(candidates, key=lambda candidate: candidate[0])[1] if candidates else None

    def get_local_times(self, variable: Variable) -> np.ndarray:
        """Return the (row_count,) times. Dates are local, so that they have the right weekday."""
        if not variable.is_continuous:
            raise IntervalDataError(
                f"'{variable.name}' is text, which has no order in time. In Interval Table, read "
                "it as a date or a number."
            )
        return encode_group_keys(self.table, variable) + get_utc_offset(variable)

    def get_censoring_variable(self, name: str) -> Variable | None:
        """Return the meta with the censoring flags of the interval `name`, if it has one."""
        metas = self.table.domain.metas
        return next(
            (variable for variable in metas if get_tag(variable) == (CENSORING, name)), None
        )

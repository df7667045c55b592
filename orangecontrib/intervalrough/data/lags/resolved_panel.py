"""The target, time and subject of a table, as Interval Lags and Interval Forecast resolve them."""

from dataclasses import dataclass
from typing import get_args

import numpy as np
from Orange.data import Variable

from ...core.errors import IntervalDataError
from ...core.messages import format_names
from ...core.parameter_checks import check_choice
from ..parsing.columns import get_cell_text
from ..table.panel_roles import encode_group_keys
from .frequency import LagPeriod
from .messages import (
    format_dropped_rows_warning,
    format_duplicate_periods,
    format_duplicate_periods_warning,
)
from .panel_index import PanelIndex
from .source_table import MAX_DUPLICATE_TIME_FRACTION, LaggedAttribute, LagSource

# The number of duplicate periods that a message names.
_MAX_EXAMPLE_COUNT = 3


@dataclass(frozen=True, kw_only=True)
class PanelOptions:
    """The columns and the period, as `lag_intervals` documents them."""

    target: str | None = None
    time: str | None = None
    subject: str | None = None
    period: LagPeriod = "auto"

    def validate(self) -> None:
        """Raise `IntervalDataError` if a parameter is invalid, whatever the data."""
        check_choice("period", self.period, get_args(LagPeriod))


class ResolvedPanel:
    """The resolved options, and a `PanelIndex` for lookups of up to `max_offset` periods."""

    def __init__(self, source: LagSource, options: PanelOptions, max_offset: int) -> None:
        self.source, self.table = source, source.table
        self.time, self.subject = self._resolve_panel_variables(options)
        self.subject_name = self.subject.name if self.subject else ""
        self.key_names = (self.time.name, *([self.subject.name] if self.subject else []))
        self.target = self._resolve_target(
            options.target or source.select_default_target(self.key_names)
        )
        self.local_times = source.get_local_times(self.time)
        subjects = (
            encode_group_keys(self.table, self.subject)
            if self.subject
            else np.zeros(len(self.table))
        )
        self.panel_index = PanelIndex.from_times(
            self.time.name,
            self.local_times,
            subjects,
            options.period,
            max_offset,
            is_datetime=bool(self.time.is_time),
        )
        self._sorted_values_cache: dict[str, np.ndarray] = {}

    def _resolve_panel_variables(self, options: PanelOptions) -> tuple[Variable, Variable | None]:
        """Return the time, and the subject or None."""
        source = self.source
        if not (time_name := options.time or source.default_time_name):
            raise IntervalDataError(
                "The data has no time. Choose the column that says when each row was observed."
            )
        time = source.get_plain_variable(time_name, "time")
        subject = source.infer_subject(time) if options.subject is None else None
        if options.subject:
            subject = source.get_plain_variable(options.subject, "subject")
        if subject is not None and subject.name == time_name:
            raise IntervalDataError(f"'{time_name}' cannot be both the subject and the time.")
        return time, subject

    def _resolve_target(self, target_name: str) -> LaggedAttribute:
        candidates = [name for name in self.source.target_candidates if name not in self.key_names]
        if target_name not in candidates:
            raise IntervalDataError(
                "target must name a column or an interval that can be forecast; got "
                f"{target_name!r}. The data has {format_names(candidates, 8)}."
            )
        return self.source.attributes[target_name]

    def get_sorted_values(self, variable: Variable) -> np.ndarray:
        """Return a column in position order. Sorting once makes each lag's reads sequential."""
        if variable.name not in self._sorted_values_cache:
            column = self.table.get_column(self.table.domain.index(variable))
            self._sorted_values_cache[variable.name] = column[self.panel_index.row_indices]
        return self._sorted_values_cache[variable.name]

    def validate_history(self, horizon: int) -> None:
        """Raise `IntervalDataError` if periods often repeat, or none spans `horizon`."""
        panel_index = self.panel_index
        if panel_index.is_duplicate_period.mean() > MAX_DUPLICATE_TIME_FRACTION:
            raise IntervalDataError(
                f"{format_duplicate_periods(*self._summarize_duplicate_periods())} Choose the "
                "subject that tells these rows apart, or make one row of each period in Aggregate "
                "to Intervals."
            )
        if panel_index.max_span < horizon:
            duration = panel_index.frequency.format_periods(horizon)
            raise IntervalDataError(
                f"The history is too short to forecast {duration} ahead. Use a longer one, or "
                "fewer periods ahead."
            )

    def format_row_label(self, row_index: int) -> str:
        """Return the subject and the time of a table row."""
        variables = filter(None, [self.subject, self.time])
        return ", ".join(get_cell_text(self.table, variable, row_index) for variable in variables)

    def _summarize_duplicate_periods(self) -> tuple[int, list[str]]:
        """Return the number of periods with several rows, and the labels of the first ones."""
        rows = self.panel_index.duplicate_period_rows
        return len(rows), list(map(self.format_row_label, rows[:_MAX_EXAMPLE_COUNT].tolist()))

    def build_warnings(self) -> list[str]:
        """Return the messages of pairing, and those on repeated periods and dropped rows."""
        warnings = list(self.source.pairing_messages)
        if self.panel_index.is_duplicate_period.any():
            warnings.append(format_duplicate_periods_warning(*self._summarize_duplicate_periods()))
        if dropped_count := len(self.table) - len(self.panel_index.row_indices):
            warnings.append(
                format_dropped_rows_warning(dropped_count, self.time.name, self.subject_name)
            )
        return warnings

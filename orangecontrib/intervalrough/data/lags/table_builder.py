"""Construction of the training table of lagged features, and of the rows to forecast."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from Orange.data import Table, Variable

from ...core.errors import IntervalDataError
from ...core.limits import MAX_ATTRIBUTES, MAX_CELLS
from ...core.messages import format_count
from ...core.parameter_checks import check_positive_integer
from ...core.progress import iter_with_progress, report_progress
from ..aggregation.groups import get_utc_offset
from ..pairing.targets import build_scored_target
from ..parsing.column_name_patterns import make_unique_names
from ..table.builders import build_table
from ..table.panel_roles import HORIZON_KEY, SUBJECT, TIME, assign_panel_role
from ..table.tags import CENSORING, LOWER, SCALAR_TARGET_ROLES, UPPER, add_tag, get_tag
from ..table.variables import ColumnData
from .messages import (
    format_gap_message,
    format_summary,
)
from .panel_index import MISSING_ROW_INDEX, PanelIndex
from .resolved_panel import PanelOptions, ResolvedPanel
from .seasons import Season, SeasonalPanel
from .source_table import LaggedAttribute, LagSource

SeasonOption = int | Literal["auto"] | None


@dataclass(frozen=True, kw_only=True)
class LagOptions(PanelOptions):
    """The parameters of `lag_intervals`, which documents them."""

    lags: int = 3
    ahead: int = 1
    season: SeasonOption = "auto"

    def validate(self) -> None:
        """Raise `IntervalDataError` if a parameter is invalid, whatever the data."""
        check_positive_integer("lags", self.lags)
        check_positive_integer("ahead", self.ahead)
        if self.season not in ("auto", None):
            check_positive_integer("season", self.season)
        super().validate()


@dataclass(frozen=True, eq=False)
class LagResult:
    """The two output tables, with the names of the columns that were used, and the messages."""

    options: LagOptions
    table: Table
    """The training rows, sorted by subject and time."""
    next_periods: Table
    """The rows to forecast, whose target is missing."""
    target: str
    time: str
    subject: str
    """Empty for a single time series."""
    panel_index: PanelIndex
    summary: str
    warnings: list[str]
    info_messages: list[str]


def build_lag_tables(source: LagSource, options: LagOptions) -> LagResult:
    """Build the training table and the table of the next periods, as `options` specify."""
    options.validate()
    return _LagTableBuilder(source, options).build_result()


class _LagTableBuilder(ResolvedPanel):
    """The resolved parameters of one call. Positions are those of `PanelIndex`."""

    def __init__(self, source: LagSource, options: LagOptions) -> None:
        self.options, self.horizon = options, int(options.ahead)
        self.lags = range(self.horizon, self.horizon + int(options.lags))
        """The offset in periods from the target of each lagged feature."""
        super().__init__(source, options, self.lags.stop)
        self.varying_attributes, self.static_attributes, self.metas = self._partition_columns()
        self._validate_output_size()
        self.validate_history(self.horizon)
        self.target_values = np.column_stack(
            [self.get_sorted_values(variable) for variable in self.target.variables]
        ).astype(float)
        self.is_observed = ~np.isnan(self.target_values).any(axis=1)
        self.seasonal_panel = SeasonalPanel(
            self.panel_index, self.local_times[self.panel_index.row_indices]
        )
        self.seasons = self._select_seasons()

    def _select_seasons(self) -> list[Season]:
        """Return the seasons whose lag is not among `lags`."""
        season, seasons = self.options.season, []
        if season == "auto":
            is_categorical = self.target.variables[0].is_discrete
            seasons = self.seasonal_panel.detect_seasons(
                self.target_values, is_categorical=is_categorical
            )
        elif season is not None:
            seasons = [Season(self.panel_index.frequency, int(season), int(season))]
        season_by_lag = {
            season.count_cycles(self.horizon) * season.length: season for season in seasons
        }
        return [season for lag, season in season_by_lag.items() if lag not in self.lags]

    def _is_time_invariant(self, variable: Variable) -> bool:
        return self.panel_index.is_constant_within_subjects(self.get_sorted_values(variable))

    def _partition_columns(
        self,
    ) -> tuple[list[LaggedAttribute], list[LaggedAttribute], list[Variable]]:
        """Return the attributes to lag (the target first), the static ones, and the other metas."""
        attributes = self.source.attributes.values()
        varying_attributes, static_attributes = [self.target], []
        date_variables: list[Variable] = []
        for attribute in attributes:
            if attribute is self.target or attribute.name in self.key_names:
                continue
            if attribute.variables[0].is_time or attribute.name in self.source.date_part_names:
                date_variables += attribute.variables
            elif all(map(self._is_time_invariant, attribute.variables)):
                static_attributes.append(attribute)
            else:
                varying_attributes.append(attribute)
        used_names = {variable.name for attribute in attributes for variable in attribute.variables}
        used_names.update(self.key_names)
        metas = [
            variable for variable in self.table.domain.metas if variable.name not in used_names
        ]
        # A lagged feature is dropped from the target's period, and so are its censoring flags.
        dropped_tags = {(CENSORING, attribute.name) for attribute in varying_attributes[1:]}
        metas = [
            variable for variable in metas + date_variables if get_tag(variable) not in dropped_tags
        ]
        return varying_attributes, static_attributes, metas

    def _validate_output_size(self) -> None:
        attribute_count, row_count = len(self.varying_attributes) * len(self.lags), len(self.table)
        if attribute_count > MAX_ATTRIBUTES or attribute_count * row_count > MAX_CELLS:
            raise IntervalDataError(
                f"Looking back {format_count(len(self.lags), 'period')} gives {attribute_count:,} "
                f"attributes for {format_count(row_count, 'row')}, which is too many. Look back "
                "fewer periods, or keep fewer columns."
            )

    def build_result(self) -> LagResult:
        """Build the training and forecast rows as one table with one domain, and split it."""
        row_indices = self.panel_index.row_indices
        history_row_count = len(row_indices)
        all_rows = self._build_all_rows()
        table, next_periods = all_rows[:history_row_count], all_rows[history_row_count:].copy()
        with table.unlocked_reference():
            table.ids = self.table.ids[row_indices]
            if self.table.has_weights():
                table.W = self.table.W[row_indices]
        table.name = next_periods.name = self.table.name
        return LagResult(
            options=self.options,
            table=table,
            next_periods=next_periods,
            target=self.target.name,
            time=self.time.name,
            subject=self.subject_name,
            panel_index=self.panel_index,
            summary=format_summary(
                self.target.name,
                self.subject_name,
                self.panel_index.frequency,
                horizon=self.horizon,
                lag_count=len(self.lags),
                seasonal_lags=[season.format_lag(self.horizon) for season in self.seasons],
            ),
            warnings=self.build_warnings(),
            info_messages=self._build_info_messages(),
        )

    def _build_all_rows(self) -> Table:
        """Return the history followed by the next periods."""
        panel_index = self.panel_index
        period_indices, subject_positions, times = self._build_output_index()
        history_row_count, row_count = len(panel_index.row_indices), len(period_indices)
        # A row to forecast has no position, as nothing of its own period is known.
        positions = np.r_[
            np.arange(history_row_count), np.full(row_count - history_row_count, MISSING_ROW_INDEX)
        ]
        positions_by_label = {
            f"{panel_index.frequency.format_periods(lag)} before": (
                panel_index.find_period_positions(period_indices - lag)
            )
            for lag in self.lags
        }
        labels = list(positions_by_label)
        positions_by_label |= self._find_last_known_positions(period_indices, subject_positions)
        local_times = times + get_utc_offset(self.time)
        for season in self.seasons:
            positions_by_label[f"{season.format_lag(self.horizon)} before"] = (
                self.seasonal_panel.find_lag_positions(
                    season, self.horizon, period_indices, subject_positions, local_times
                )
            )

        features: list[ColumnData] = []
        censoring_columns: list[ColumnData] = []
        lagged_variables = self._build_lagged_variables(labels, list(positions_by_label))
        for label, variable, lagged_variable in iter_with_progress(lagged_variables):
            values = _take_values(self.get_sorted_values(variable), positions_by_label[label])
            is_censoring = get_tag(variable)[0] == CENSORING
            (censoring_columns if is_censoring else features).append((lagged_variable, values))
        for attribute in self.static_attributes:
            features += [
                (
                    assign_panel_role(variable, ""),
                    self.get_sorted_values(variable)[subject_positions],
                )
                for variable in attribute.variables
            ]

        metas = [(assign_panel_role(self.time, TIME), times)]
        if self.subject is not None:
            subjects = self.get_sorted_values(self.subject)[subject_positions]
            metas.append((assign_panel_role(self.subject, SUBJECT), subjects))
        for variable in self.metas:
            meta_positions = subject_positions if self._is_time_invariant(variable) else positions
            values = _take_values(
                self.get_sorted_values(variable), meta_positions, variable.Unknown
            )
            metas.append((assign_panel_role(variable, ""), values))

        target, target_bounds = self._build_target_columns(positions)
        report_progress()
        metas += target_bounds + censoring_columns
        return build_table(features, [target], metas, row_count=row_count)

    def _find_last_known_positions(
        self, period_indices: np.ndarray, subject_positions: np.ndarray
    ) -> dict[str, np.ndarray]:
        """Return the label and positions of the last known target, if a gap spans all `lags`.

        Without it, the row after such a gap has no feature with the level of its series, and a
        model predicts the mean of all subjects and periods.
        """
        observed_positions = np.flatnonzero(self.is_observed)
        observed_periods = self.panel_index.period_indices[observed_positions]
        indices = observed_periods.searchsorted(period_indices - self.horizon, side="right") - 1
        positions, subject_ids = observed_positions[indices], self.seasonal_panel.subject_ids
        is_found = (indices >= 0) & (subject_ids[positions] == subject_ids[subject_positions])
        is_beyond_lags = period_indices - observed_periods[indices] >= self.lags.stop
        # A history row without a target is neither learned from nor scored.
        is_used = np.r_[self.is_observed, np.ones(len(indices) - len(self.is_observed), dtype=bool)]
        if not (is_found & is_beyond_lags & is_used).any():
            return {}
        return {"last known": np.where(is_found, positions, MISSING_ROW_INDEX)}

    def _build_output_index(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return each output row's period index, a position of its subject, and its stored time.

        The history is followed by `horizon` periods after each subject's last observed target.
        """
        panel_index = self.panel_index
        last_positions = panel_index.find_last_positions(self.is_observed)
        if not len(last_positions):
            raise IntervalDataError(f"'{self.target.name}' has no values to forecast from.")
        offsets = range(1, self.horizon + 1)
        times = self.local_times[panel_index.row_indices]
        next_times = [
            panel_index.frequency.add_periods(times[last_positions], offset) for offset in offsets
        ]
        next_period_indices = np.add.outer(panel_index.period_indices[last_positions], offsets)
        return (
            np.r_[panel_index.period_indices, next_period_indices.ravel()],
            np.r_[np.arange(len(times)), last_positions.repeat(self.horizon)],
            np.r_[times, np.transpose(next_times).ravel()] - get_utc_offset(self.time),
        )

    def _build_lagged_variables(
        self, labels: list[str], target_labels: list[str]
    ) -> list[tuple[str, Variable, Variable]]:
        """Return (lag label, input variable, output variable) for each lagged column."""
        domain = self.table.domain
        used_names = [variable.name for variable in domain.variables + domain.metas]
        lagged_variables = []
        for attribute in self.varying_attributes:
            for label in target_labels if attribute is self.target else labels:
                name = f"{attribute.name}, {label}"
                names = [f"{name}_{LOWER}", f"{name}_{UPPER}"] if attribute.is_interval else [name]
                variables = list(attribute.variables)
                if censoring_variable := self.source.get_censoring_variable(attribute.name):
                    variables.append(censoring_variable)
                    names.append(f"{name} (open end)")
                unique_names = make_unique_names(names, used_names)
                lagged_variables += [
                    (label, variable, _copy_variable(variable, unique_name, name))
                    for variable, unique_name in zip(variables, unique_names, strict=True)
                ]
        return lagged_variables

    def _build_target_columns(self, positions: np.ndarray) -> tuple[ColumnData, list[ColumnData]]:
        """Return the class variable's column, and the bound columns of an interval target."""
        name = self.target.name
        columns = [
            (
                _copy_variable(variable, variable.name, name),
                _take_values(self.get_sorted_values(variable), positions),
            )
            for variable in self.target.variables
        ]
        target, bounds = columns[0], []
        if self.target.is_interval:
            class_var = self.table.domain.class_var
            is_input_target = class_var is not None and get_tag(class_var)[1] == name
            scored = self.source.scored if is_input_target else SCALAR_TARGET_ROLES[0]
            target, bounds = build_scored_target(name, scored, columns), columns
        target[0].attributes[HORIZON_KEY] = self.horizon
        return target, bounds

    def _build_info_messages(self) -> list[str]:
        rows = self.panel_index.rows_after_gaps
        if not len(rows):
            return []
        return [format_gap_message(len(rows), self.format_row_label(int(rows[0])))]


def _take_values(
    values: np.ndarray, positions: np.ndarray, fill_value: object = np.nan
) -> np.ndarray:
    """Return `values[positions]`, with `fill_value` where the position is `MISSING_ROW_INDEX`."""
    selected_values = values[positions]
    selected_values[positions == MISSING_ROW_INDEX] = fill_value
    return selected_values


def _copy_variable(variable: Variable, name: str, attribute_name: str) -> Variable:
    """Return a copy named `name`, retagged for `attribute_name`, with no panel role or horizon.

    It has no `compute_value`, as an earlier period cannot be read from one row of new data.
    """
    copy = assign_panel_role(variable, "").copy(compute_value=None, name=name)
    copy.attributes.pop(HORIZON_KEY, None)
    role = get_tag(variable)[0]
    return add_tag(copy, role, attribute_name) if role else copy

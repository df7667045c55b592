"""The target of a table as one time series for each subject."""

from dataclasses import replace

import numpy as np

from ..core.errors import IntervalDataError
from ..core.forecasting.forecaster import MIN_OBSERVATION_COUNT, has_enough_observations
from ..core.forecasting.seasonality import get_max_history_length
from ..core.forecasting.series import stack_series
from ..core.limits import MAX_MAGNITUDE
from ..core.messages import format_count, format_names
from ..data.aggregation.groups import get_utc_offset
from ..data.lags.period_grid import PeriodGrid
from ..data.lags.resolved_panel import PanelOptions, ResolvedPanel
from ..data.lags.source_table import LagSource
from ..data.parsing.columns import get_cell_text


def list_numeric_targets(source: LagSource) -> list[str]:
    """Return the names of the numbers and intervals that can be forecast."""
    names = source.target_candidates
    return [name for name in names if source.attributes[name].variables[0].is_continuous]


def _resolve_numeric_target(source: LagSource, options: PanelOptions) -> ResolvedPanel:
    """Resolve `options`. A categorical default target gives way to an interval or a number."""
    panel = ResolvedPanel(source, options, max_offset=1)
    if panel.target.variables[0].is_continuous:
        return panel
    names = [name for name in list_numeric_targets(source) if name not in panel.key_names]
    if options.target or not names:
        raise IntervalDataError(
            f"target must be a number or a range; got the category '{panel.target.name}'. To "
            "forecast a category, use Interval Lags and a learner."
        )
    target = max(names, key=lambda name: source.attributes[name].is_interval)
    return ResolvedPanel(source, replace(options, target=target), max_offset=1)


class ForecastHistory:
    """The known values of the target. Subjects are sorted by name, or by number if all have one.

    Attributes
    ----------
    panel : ResolvedPanel
    grid : PeriodGrid
    subject_names : list of str
        [""] for a table with no subject.
    series : ndarray of shape (subject_count, bound_count, period_count)
        As from `stack_series`. A subject with no known value is all NaN.
    last_periods : ndarray of shape (subject_count,)
    future_times : ndarray of shape (subject_count, horizon)
        In the scale of the time column.
    warnings : list of str
    """

    def __init__(self, source: LagSource, options: PanelOptions, horizon: int) -> None:
        self.panel = panel = _resolve_numeric_target(source, options)
        panel.validate_history(horizon)
        index = panel.panel_index
        times = panel.local_times[index.row_indices]
        self.grid = PeriodGrid.from_times(index.frequency, times)
        periods, is_open = self.grid.index_periods(times, index)
        self.subject_names, subjects = self._sort_subjects()
        columns = [panel.get_sorted_values(variable) for variable in panel.target.variables]
        values = np.sort(np.array(columns, dtype=float).T, axis=1)
        is_observed = (np.abs(values) <= MAX_MAGNITUDE).all(axis=1)
        positions = np.flatnonzero(is_observed & is_open)
        if not len(positions):
            raise IntervalDataError(f"'{panel.target.name}' has no values to forecast from.")
        positions = positions[np.argsort(subjects[positions], kind="stable")]
        subject_count = len(self.subject_names)
        self._starts = subjects[positions].searchsorted(np.arange(subject_count + 1))
        self._times = times[positions] - get_utc_offset(panel.time)
        self._values = values[positions]

        observed_subjects, codes = np.unique(subjects[positions], return_inverse=True)
        max_length = max(get_max_history_length(list(self.grid.cycle_names)), 3 * horizon)
        stacked = stack_series(self._values, periods[positions], codes, max_length)
        self.series = np.full((subject_count, *stacked.shape[1:]), np.nan)
        self.series[observed_subjects] = stacked
        last_positions = np.empty(subject_count, dtype=np.intp)
        last_positions[subjects[index.is_subject_start]] = np.flatnonzero(index.is_subject_start)
        last_positions[observed_subjects] = positions[self._starts[observed_subjects + 1] - 1]
        self.last_periods = periods[last_positions]
        self.future_times = self.grid.compute_future_times(
            times[last_positions], self.last_periods, horizon
        ) - get_utc_offset(panel.time)

        self.warnings = panel.build_warnings() + self._check_lengths()
        if closed_count := int((is_observed & ~is_open).sum()):
            rows = format_count(closed_count, "row")
            self.warnings.append(f"Left out: {rows} on days of the week that seldom have any.")

    def _sort_subjects(self) -> tuple[list[str], np.ndarray]:
        """Return the sorted names, and each position's index into them."""
        panel, index = self.panel, self.panel.panel_index
        if panel.subject is None:
            return [""], np.zeros(len(index.row_indices), dtype=np.intp)
        first_rows = index.row_indices[index.is_subject_start].tolist()
        names = [get_cell_text(panel.table, panel.subject, row) for row in first_rows]
        try:
            order = np.argsort([float(name) for name in names], kind="stable")
        except ValueError:
            order = np.argsort(names, kind="stable")
        ranks = np.argsort(order)
        return [names[position] for position in order], ranks[index.is_subject_start.cumsum() - 1]

    def _check_lengths(self) -> list[str]:
        """Return a warning about the subjects that are too short, or raise if all are."""
        is_short = ~has_enough_observations(self.series)
        requirement = f"A forecast needs at least {MIN_OBSERVATION_COUNT} periods with a value"
        if is_short.all():
            count = (~np.isnan(self.series[:, 0])).sum(axis=-1).max()
            scope = " at most in a subject" if self.panel.subject else ""
            raise IntervalDataError(
                f"The history is too short. {requirement}, and '{self.panel.target.name}' has "
                f"{count}{scope}."
            )
        names = format_names(self.subject_names[index] for index in np.flatnonzero(is_short))
        return [f"{requirement}, so there is none for {names}."] if names else []

    def get_observations(self, subject_index: int) -> tuple[np.ndarray, np.ndarray]:
        """Return a subject's ascending times and its (row_count, bound_count) known values."""
        rows = slice(*self._starts[subject_index : subject_index + 2])
        return self._times[rows], self._values[rows]

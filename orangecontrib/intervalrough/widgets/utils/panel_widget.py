"""The base class of the widgets that read a target over time, for each subject."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache, partial
from typing import Any, Protocol

from AnyQt.QtWidgets import QFormLayout
from Orange.data import Table
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Msg, OWWidget

from ...core.progress import progress_scope
from ...data.lags.frequency import LagPeriod
from ...data.lags.resolved_panel import PanelOptions
from ...data.lags.source_table import LagSource
from ...data.table.saved_names import MissingColumnsError, list_missing_names, match_saved_names
from .base import TaskProgressCallback
from .controls import ValueComboBox, create_form_box
from .saved_columns import SavedColumnsWidget

_PERIOD_CHOICES = {
    "auto": ("Detect", "Go by the usual distance between the times."),
    "hour": ("Hour", ""),
    "day": ("Day", "Every day counts, so a weekend with no rows is a gap."),
    "working day": ("Working day", "Weekends and single holidays are no gaps."),
    "week": ("Week", ""),
    "month": ("Month", ""),
    "quarter": ("Quarter", ""),
    "year": ("Year", ""),
    "row": ("Row", "Each row is a period, however far apart the times are, as with visits."),
}
# The spin boxes' maximum: a year of daily data. Scripts accept more.
MAX_PERIOD_COUNT = 366
_COLUMN_SETTINGS = ("target", "time", "subject")


class PanelResult(Protocol):
    """The names of the columns that a job used, and its warnings."""

    @property
    def target(self) -> str: ...
    @property
    def time(self) -> str: ...
    @property
    def subject(self) -> str: ...
    @property
    def warnings(self) -> list[str]: ...


class PanelWidget(SavedColumnsWidget, openclass=True):  # type: ignore[call-arg]
    """The target, subject, time and period controls. Subclasses define `commit` and `on_done`."""

    class Warning(OWWidget.Warning):
        needs_review = Msg("{}")

    # None means that the column is inferred from the data.
    target: str | None = Setting(None, schema_only=True)
    time: str | None = Setting(None, schema_only=True)
    subject: str | None = Setting(None, schema_only=True)
    period: LagPeriod = Setting("auto", schema_only=True)

    def __init__(self) -> None:
        super().__init__()
        self._get_source: Callable[[], LagSource] | None = None
        # With auto-apply off, the setting can differ from the period of the displayed result.
        self._job_period = self._result_period = self.period

    def add_panel_controls(self) -> QFormLayout:
        """Add both boxes of controls, and return the first one's layout, for further rows."""
        callback = self.on_settings_changed
        forecast_form = create_form_box(self.controlArea, "Forecast")
        box = ValueComboBox("What to forecast.")
        forecast_form.addRow("Target:", box.bind_setting(self, "target", callback))

        form = create_form_box(self.controlArea, "Rows that belong together")
        box = ValueComboBox("Whose the row is, such as a shop. Each has a history of its own.")
        form.addRow("Subject:", box.bind_setting(self, "subject", callback))
        box = ValueComboBox("When the row was observed.")
        form.addRow("Time:", box.bind_setting(self, "time", callback))
        box = ValueComboBox("How long one step in time is.", _PERIOD_CHOICES)
        form.addRow("Period:", box.bind_setting(self, "period", callback))
        return forecast_form

    def list_targets(self, source: LagSource) -> list[str]:
        """Return the names that the target control offers. It also runs in the job's thread."""
        return source.target_candidates

    def set_source_table(self, data: Table | None) -> None:
        """Store the input, which the first job reads."""
        self._get_source = None if data is None else cache(partial(LagSource, data))
        self.on_partial_result(None)

    def on_settings_changed(self) -> None:
        """Cancel the running job, and commit if that is automatic."""
        self.cancel_stale_job()
        self.commit.deferred()

    def start_panel_job(self, job: Callable[[LagSource, PanelOptions], object]) -> None:
        """Run `job` on the input and the settings, or clear the results if there is no input."""
        if (get_source := self._get_source) is None:
            self.cancel_and_clear()
            return
        self._job_period = self.period
        options = PanelOptions(
            target=self.target, time=self.time, subject=self.subject, period=self.period
        )

        def read_and_run(callback: TaskProgressCallback) -> object:
            with progress_scope(0.3):
                source = get_source()
            callback.set_partial_result(source)
            return job(source, self._match_column_names(options, source))

        self.start_job(read_and_run)

    def _match_column_names(self, options: PanelOptions, source: LagSource) -> PanelOptions:
        """Return `options` with the spelling of `source`, or raise `MissingColumnsError`."""
        names = [variable.name for variable in source.plain_variables]
        targets = match_saved_names([options.target], self.list_targets(source))
        keys = match_saved_names([options.time, options.subject], names)
        if missing_names := list_missing_names(targets, keys):
            raise MissingColumnsError(missing_names)
        return replace(
            options,
            target=targets[options.target] if options.target else None,
            time=keys[options.time] if options.time else None,
            subject=options.subject and keys[options.subject],
        )

    def remove_column_settings(self, names: list[str]) -> None:
        """Infer those of the target, the time and the subject that are in `names`."""
        for setting in _COLUMN_SETTINGS:
            if getattr(self, setting) in names:
                setattr(self, setting, None)
        self.on_settings_changed()

    def on_partial_result(self, source: LagSource | None) -> None:
        """Fill the combo boxes early, so that they are usable if the rest of the job fails."""
        controls, variables = self.controls, source.plain_variables if source else []
        controls.target.set_names(self.list_targets(source) if source else ())
        controls.time.set_names(variable.name for variable in variables if variable.is_continuous)
        subject_names = [variable.name for variable in variables if not variable.is_time]
        controls.subject.set_names(subject_names, {"": ("(none)", "")})
        controls.target.set_value(self.target)
        controls.time.set_value(self.time or (source and source.default_time_name))
        subject_variable = source.panel_columns.subject if source else None
        default_subject = subject_variable.name if subject_variable else ""
        controls.subject.set_value(default_subject if self.subject is None else self.subject)

    def show_resolved_columns(self, result: PanelResult | None) -> None:
        """Select the columns that `result` used, and show its warnings."""
        self.Warning.clear()
        if result is None:
            return
        self._result_period = self._job_period
        for setting in _COLUMN_SETTINGS:
            getattr(self.controls, setting).set_value(getattr(result, setting))
        self.Warning.needs_review(" ".join(result.warnings), shown=bool(result.warnings))

    def clear_results(self) -> None:
        """Clear the views and the outputs."""
        self.on_done(None)

    def report_panel_settings(self, result: PanelResult, items: Iterable[tuple[str, Any]]) -> None:
        """Report the resolved columns, with the widget's own `items` after the target."""
        panel_items = [
            ("Subject", result.subject or "none"),
            ("Time", result.time),
            ("Period", _PERIOD_CHOICES[self._result_period][0]),
        ]
        self.report_text_items("Settings", [("Target", result.target), *items, *panel_items])

"""The base class of Interval Match and Interval Summary, which apply criteria to a table."""

from collections.abc import Callable, Mapping
from functools import cache, partial

from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting

from ...matching.columns import ColumnRegistry
from ...matching.criteria import ParsedCriterion, parse_criteria
from .base import BackgroundWidget, TaskProgressCallback
from .criteria_editor import ColumnInfo, CriteriaEditor, RawCriterion, build_column_infos


class CriteriaWidget(BackgroundWidget, openclass=True):  # type: ignore[call-arg]
    """A widget with a `CriteriaEditor`. Subclasses implement `create_job` and `on_done`."""

    criteria: list[RawCriterion] = Setting([], schema_only=True)
    auto_apply: bool = Setting(True)

    def __init__(self, title: str, *, supports_ranking: bool) -> None:
        super().__init__()
        self._get_column_registry: Callable[[], ColumnRegistry] | None = None
        self._has_column_infos = False
        self.editor = CriteriaEditor(supports_ranking=supports_ranking)
        self.editor.changed.connect(self._on_editor_changed)
        self.criteria_box = gui.vBox(self.controlArea, title)
        self.criteria_box.layout().addWidget(self.editor)
        gui.auto_apply(self.buttonsArea, self, "auto_apply")

    def set_source_table(self, data: Table | None) -> None:
        """Set the table that the criteria apply to. The next job builds its column registry."""
        self._get_column_registry = None if data is None else cache(partial(ColumnRegistry, data))
        self._has_column_infos = False
        self.editor.set_raw_criteria({}, self.criteria)

    def create_job(self) -> Callable[[ColumnRegistry, list[ParsedCriterion]], object]:
        """Return the function to run on the worker thread, bound to the current settings."""
        raise NotImplementedError

    def _on_editor_changed(self) -> None:
        if (raw_criteria := self.editor.get_raw_criteria()) != self.criteria:
            self.criteria = raw_criteria
            self.settings_changed()

    def settings_changed(self) -> None:
        """Cancel the running job, and commit if auto-apply is on."""
        self.cancel_stale_job()
        self.commit.deferred()

    def handleNewSignals(self) -> None:
        """Commit once all inputs are set."""
        self.commit.now()

    @gui.deferred
    def commit(self) -> None:
        """Start a job that parses the criteria and runs the function from `create_job`."""
        get_registry, raw_criteria = self._get_column_registry, self.criteria
        compute_result = self.create_job()
        if get_registry is None:
            self.cancel_and_clear()
            return

        def run_job(callback: TaskProgressCallback) -> object:
            registry = get_registry()
            callback.set_partial_result(build_column_infos(registry))
            return compute_result(registry, parse_criteria(registry, raw_criteria))

        self.start_job(run_job)

    def on_partial_result(self, column_infos: Mapping[str, ColumnInfo]) -> None:
        """Give the editor the columns, once per input table."""
        if not self._has_column_infos:
            self._has_column_infos = True
            self.editor.set_raw_criteria(column_infos, self.criteria)

    def clear_results(self) -> None:
        """Clear the views and the outputs."""
        self.on_done(None)

"""The base class of widgets that compute on a worker thread, with progress and cancellation."""

import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import CancelledError
from html import escape
from importlib.resources import files
from typing import Any

from Orange.data import Table
from Orange.widgets.utils.concurrent import ConcurrentWidgetMixin, TaskState
from Orange.widgets.widget import Msg, OWWidget

from ...core.errors import IntervalDataError
from ...data.files import read_intervals
from ...utils.api_context import OUT_OF_MEMORY_MESSAGE, api_context
from .table_view import LazyTableView

# The remaining time is shown only once its estimate is stable, and updated at a readable rate.
_MIN_ESTIMATE_SECONDS = 2
_MIN_ESTIMATE_PROGRESS = 0.01
_ESTIMATE_INTERVAL_SECONDS = 1
# In characters. A longer report cell is prose and wraps; a shorter one is a name or a number.
_MAX_UNWRAPPED_CELL_LENGTH = 30


class TaskProgressCallback:
    """The progress callback of a background job, which also delivers its partial results."""

    def __init__(self, state: TaskState) -> None:
        self._state = state
        self._start_time = self._last_estimate_time = time.monotonic()

    def __call__(self, progress: float) -> None:
        """Report `progress` in [0, 1], or raise `CancelledError` if the job was canceled."""
        if self._state.is_interruption_requested():
            raise CancelledError
        self._state.set_progress_value(100 * progress)
        now = time.monotonic()
        elapsed_seconds = now - self._start_time
        can_estimate = elapsed_seconds > _MIN_ESTIMATE_SECONDS and progress > _MIN_ESTIMATE_PROGRESS
        if can_estimate and now - self._last_estimate_time > _ESTIMATE_INTERVAL_SECONDS:
            self._last_estimate_time = now
            remaining_seconds = elapsed_seconds * (1 - progress) / progress
            self._state.set_status(format_remaining_time(remaining_seconds))

    def set_partial_result(self, result: object) -> None:
        """Pass `result` to the widget's `on_partial_result` while the job continues."""
        self._state.set_partial_result(result)


def format_remaining_time(seconds: float) -> str:
    """Return the status text for a duration, rounded to 5 seconds, minutes or hours."""
    if seconds < 55:
        return f"About {max(1, round(seconds / 5)) * 5} s left"
    if seconds < 90 * 60:
        return f"About {round(seconds / 60)} min left"
    return f"About {round(seconds / 3600)} h left"


class BackgroundWidget(OWWidget, ConcurrentWidgetMixin, openclass=True):  # type: ignore[call-arg]
    """A widget that runs one job at a time on a worker thread.

    Subclasses implement `on_done` and `clear_results`.
    """

    class Error(OWWidget.Error):
        computation_failed = Msg("{}")

    def __init__(self) -> None:
        super().__init__()
        ConcurrentWidgetMixin.__init__(self)

    def resize_to_size_hint(self) -> None:
        """Resize to `sizeHint()`. Qt's cap of two thirds of the screen is too small on a laptop."""
        self.resize(self.sizeHint().boundedTo(self.screen().availableSize()))

    def start_job(self, job: Callable[[TaskProgressCallback], object]) -> None:
        """Cancel the running job and start `job`, whose result is passed to `on_done`."""
        self.Error.computation_failed.clear()

        def run_in_api_context(state: TaskState) -> object:
            callback = TaskProgressCallback(state)
            with api_context(callback):
                return job(callback)

        self.start(run_in_api_context)

    def clear_results(self) -> None:
        """Clear the views and the outputs that a job fills."""
        raise NotImplementedError

    def cancel_and_clear(self) -> None:
        """Cancel the running job, and clear the error and the results."""
        self.cancel()
        self.Error.computation_failed.clear()
        self.clear_results()

    def cancel_stale_job(self) -> None:
        """Cancel the running job after a change of settings.

        Without auto-apply no new job follows, so outputs that the job would have replaced are
        cleared.
        """
        has_stale_outputs = self.isInvalidated()
        self.cancel()
        if has_stale_outputs and not self.auto_apply:
            self.clear_results()

    def on_exception(self, ex: Exception) -> None:
        """Clear the results, and show the job's exception as an error."""
        self.clear_results()
        self.Error.computation_failed(format_error_message(ex))

    def onDeleteWidget(self) -> None:
        """Shut down the worker thread."""
        self.shutdown()
        super().onDeleteWidget()

    def report_messages(self, messages: Iterable[str]) -> None:
        """Add each non-empty message to the report as a paragraph."""
        self.report_raw("".join(f"<p>{escape(message)}</p>" for message in messages if message))

    def report_text_items(self, title: str, items: Iterable[tuple[str, Any]]) -> None:
        """Add (name, value) items to the report, escaping the values: Orange takes HTML."""
        self.report_items(title, [(name, escape(str(value))) for name, value in items])

    def report_table_view(self, title: str, table: LazyTableView, max_row_count: int) -> None:
        """Add the first `max_row_count` rows of `table` to the report, unless it is empty."""
        row_count = len(table.table_model.row_indices)
        if row_count > max_row_count:
            title += f" (the first {max_row_count:,} of {row_count:,})"
        if row_count:
            self.report_text_table(title, table.to_text_rows(max_row_count))

    def report_text_table(self, title: str, rows: Iterable[Sequence[str]]) -> None:
        """Add a table to the report. The first of `rows` is the header.

        Orange's `report_table` never wraps a cell, so a long one pushes the rest out of view.
        """
        header, *body = rows
        html_rows = ["".join(f"<th>{escape(name)}</th>" for name in header)]
        html_rows += ["".join(map(_format_html_cell, row)) for row in body]
        self.report_name(title)
        self.report_raw("<table>" + "".join(f"<tr>{row}</tr>" for row in html_rows) + "</table>")


def _format_html_cell(text: str) -> str:
    style = ' style="white-space: normal"' if len(text) > _MAX_UNWRAPPED_CELL_LENGTH else ""
    return f"<td{style}>{escape(text)}</td>"


def load_example_data() -> Table:
    """Return the breast cancer table, as input for `WidgetPreview`."""
    path = files("orangecontrib.intervalrough.tutorials") / "breast_cancer.csv"
    return read_intervals(str(path), "diagnosis")


def format_error_message(error: Exception) -> str:
    """Return the text that a widget shows for a job's exception."""
    if isinstance(error, IntervalDataError):
        return str(error)
    if isinstance(error, MemoryError):
        return OUT_OF_MEMORY_MESSAGE
    return f"The computation failed: {type(error).__name__}: {error}"

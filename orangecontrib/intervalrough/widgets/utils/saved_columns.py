"""The base class of widgets whose settings name columns, and which stop if one is missing."""

from collections.abc import Callable

from AnyQt.QtCore import Qt
from Orange.widgets.widget import Msg

from ...data.table.saved_names import MissingColumnsError
from .base import BackgroundWidget, TaskProgressCallback
from .controls import create_button

_FORGET_LABEL = "Forget Missing Columns"


class SavedColumnsWidget(BackgroundWidget, openclass=True):  # type: ignore[call-arg]
    """A widget that shows a `MissingColumnsError` with a button that removes those settings.

    Subclasses implement `remove_column_settings`.
    """

    class Error(BackgroundWidget.Error):
        missing_columns = Msg(
            f"{{}} Restore the name in the file, or press {_FORGET_LABEL} and choose again."
        )

    def __init__(self) -> None:
        super().__init__()
        self.missing_column_names: list[str] = []
        self.forget_button = create_button(
            _FORGET_LABEL,
            "Go on without the choices for the columns that the data lacks. The others are kept.",
            lambda: self.remove_column_settings(self.missing_column_names),
        )
        self.mainArea.layout().addWidget(self.forget_button, alignment=Qt.AlignLeft)
        self.forget_button.hide()

    def remove_column_settings(self, names: list[str]) -> None:
        """Remove the columns `names` from all settings, and apply those."""
        raise NotImplementedError

    def show_missing_columns(self, names: list[str]) -> None:
        """Show the error and the button for `names`, or hide them if it is empty."""
        self.missing_column_names = names
        self.Error.missing_columns(str(MissingColumnsError(names)), shown=bool(names))
        self.forget_button.setVisible(bool(names))

    def start_job(self, job: Callable[[TaskProgressCallback], object]) -> None:
        """Clear the error about missing columns, and start `job`."""
        self.show_missing_columns([])
        super().start_job(job)

    def cancel_and_clear(self) -> None:
        """Clear the error about missing columns too."""
        self.show_missing_columns([])
        super().cancel_and_clear()

    def on_exception(self, ex: Exception) -> None:
        """Clear the results, and show the button if `ex` is a `MissingColumnsError`."""
        if isinstance(ex, MissingColumnsError):
            self.clear_results()
            self.show_missing_columns(ex.names)
        else:
            super().on_exception(ex)

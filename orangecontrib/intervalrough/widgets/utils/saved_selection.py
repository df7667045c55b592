"""A row selection that a workflow stores by content, so that it never moves to other rows."""

from typing import Any

from Orange.widgets.settings import Setting
from Orange.widgets.widget import Msg, OWWidget

from ...core.messages import conjugate_verb, format_count
from ...data.table.row_hashes import HashableRows, compute_row_hashes, find_saved_rows


class SavedSelectionMixin:
    """The setting `selection` of an `OWWidget`, and its restoration on the workflow's data.

    The widget calls `setup_saved_selection` in its constructor, `reset_selection` for each new
    input, and `discard_saved_selection` once it has shown a result.
    """

    # A separate group, which the widget's `Warning.clear()` does not affect.
    class SelectionWarning(OWWidget.Warning):
        rows_not_found = Msg("Of the saved selection of {}, {} no longer found.")

    selection: list[int] = Setting([], schema_only=True)
    """Indices in the rows that were last passed to `reset_selection`."""
    selection_hashes: list[int] | None = Setting(None, schema_only=True)
    """The hash of each selected row, as of the last save. None in workflows up to 0.3.0."""

    settingsAboutToBePacked: Any  # noqa: N815  (the signal of `OWWidget`)

    def setup_saved_selection(self, row_noun: str = "row") -> None:
        """Keep the stored selection for `reset_selection`. The warning uses `row_noun`."""
        self._saved_indices, self._saved_hashes = self.selection, self.selection_hashes
        self._selectable_rows: HashableRows | None = None
        self._row_noun = row_noun
        self.settingsAboutToBePacked.connect(self._update_selection_hashes)

    def reset_selection(self, rows: HashableRows | None) -> None:
        """Select the saved rows among the new `rows`, or none if those have been discarded."""
        self._selectable_rows = rows
        if rows is None:  # saving the workflow now must not lose the selection
            self.selection, self.selection_hashes = self._saved_indices, self._saved_hashes
        else:
            self.selection = find_saved_rows(rows, self._saved_indices, self._saved_hashes)
        lost_count = len(self._saved_indices) - len(self.selection)
        self.SelectionWarning.rows_not_found(
            format_count(len(self._saved_indices), self._row_noun),
            f"{lost_count:,} {conjugate_verb('are', lost_count)}",
            shown=lost_count > 0,
        )

    def discard_saved_selection(self) -> None:
        """Make the next `reset_selection` clear the selection."""
        self._saved_indices, self._saved_hashes = [], None

    def set_selection(self, indices: list[int]) -> None:
        """Store the user's selection, which replaces the saved one and its warning."""
        self.selection = indices
        self.SelectionWarning.clear()

    def _update_selection_hashes(self) -> None:
        if (rows := self._selectable_rows) is not None:
            hashes = compute_row_hashes(rows, self.selection).tolist() if self.selection else None
            self.selection_hashes = hashes

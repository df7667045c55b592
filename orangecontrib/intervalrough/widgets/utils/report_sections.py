"""The sections that every widget's report has: the summary and the method notes."""

from collections.abc import Iterable
from html import escape

from Orange.widgets.widget import OWWidget

from ...core.messages import format_names

# More notes are reported as one paragraph each.
_MAX_JOINED_NOTE_COUNT = 4


def format_attribute_names(names: list[str]) -> str:
    """Return `names` as a report item. They are quoted, because a name can contain a comma."""
    return format_names(names, 30) or "none"


def report_summary(widget: OWWidget, summary: str) -> None:
    """Add `summary` to the report of `widget` as a bold paragraph."""
    widget.report_raw(f"<p><b>{escape(summary)}</b></p>")


def report_method_notes(widget: OWWidget, notes: Iterable[str]) -> None:
    """Add the non-empty `notes` to the report of `widget`, under "How it was checked"."""
    html_notes = [escape(note) for note in notes if note]
    if len(html_notes) > _MAX_JOINED_NOTE_COUNT:
        widget.report_name("How it was checked")
        widget.report_raw("".join(f"<p>{note}</p>" for note in html_notes))
    elif html_notes:
        widget.report_paragraph("How it was checked", " ".join(html_notes))

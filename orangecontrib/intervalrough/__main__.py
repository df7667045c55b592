"""Open a workflow in Orange's canvas, or run it and print the reduct and the scores."""

import argparse
import os
import sys
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

FIRST_TUTORIAL = "1-attributes-that-matter.ows"


def _has_display() -> bool:
    if os.environ.get("QT_QPA_PLATFORM") == "offscreen":
        return False
    display = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    return sys.platform in ("win32", "darwin") or bool(display)


def _format_results(widgets: list[tuple[str, Any]]) -> Iterator[str]:
    from Orange.evaluation import AUC, CA
    from Orange.widgets.evaluate.owtestandscore import OWTestAndScore

    from .widgets.owentropyreduct import OWEntropyReduct

    for title, widget in widgets:
        if isinstance(widget, OWEntropyReduct) and (analysis := widget.results):
            yield f"{title}: {widget.summary.text()}"
            yield f"  Reduct: {', '.join(analysis.output_attributes) or '(empty)'}"
            trace_steps = zip(
                ["(none)", *analysis.result.picks], analysis.result.trace, strict=True
            )
            trace = ", ".join(f"{name} {entropy:.4f}" for name, entropy in trace_steps)
            yield f"  {analysis.result.entropy_name}: {trace}"
    for title, widget in widgets:
        if isinstance(widget, OWTestAndScore):
            yield f"{title}:"
            for slot in widget.learners.values():
                results = slot.results.value if slot.results and slot.results.success else None
                if results and results.domain.has_discrete_class:
                    scores = f"accuracy (CA) {CA(results)[0]:.3f}, AUC {AUC(results)[0]:.3f}"
                    yield f"  {slot.learner.name}: {scores}"


def _run_workflow(path: Path) -> int:
    """Run the workflow at `path` without a window, and return the exit status."""
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    from AnyQt.QtWidgets import QApplication
    from orangewidget.settings import set_widget_settings_dir_components

    with TemporaryDirectory() as settings_directory:
        # The run neither reads nor changes the defaults that the canvas stores.
        set_widget_settings_dir_components(settings_directory, "")
        from .widgets.utils.workflow_runner import WorkflowRunner, discover_widgets

        application = QApplication.instance() or QApplication([])
        try:
            workflow = WorkflowRunner(path, discover_widgets())
        except Exception as error:  # Orange's loader has no error class of its own
            print(f"Cannot load '{path}' as an Orange workflow: {error}", file=sys.stderr)
            return 1
        with workflow:
            workflow.wait_until_idle()
            print(
                "\n".join(_format_results(workflow.widgets))
                or "The workflow gave no reduct or scores."
            )
            errors = workflow.get_messages("Error")
            for message in errors + workflow.get_messages("Warning"):
                print(message, file=sys.stderr)
        application.processEvents()
    return 1 if errors else 0


def main() -> int:
    """Parse the command line, and return the exit status."""
    parser = argparse.ArgumentParser("python -m orangecontrib.intervalrough", description=__doc__)
    parser.add_argument(
        "workflow",
        nargs="?",
        type=Path,
        default=Path(str(files("orangecontrib.intervalrough.tutorials") / FIRST_TUTORIAL)),
        help="an .ows file that you trust, as workflows can run code (default: the first tutorial)",
    )
    parser.add_argument(
        "--no-window", action="store_true", help="print, even if there is a display"
    )
    arguments = parser.parse_args()
    if not arguments.workflow.is_file():
        parser.error(f"there is no file '{arguments.workflow}'")
    try:
        import AnyQt.QtWidgets  # noqa: F401
    except ImportError as error:
        parser.error(f"Qt cannot be loaded ({error}). The README says what to install.")
    if arguments.no_window or not _has_display():
        sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
        return _run_workflow(arguments.workflow)
    from Orange.canvas.__main__ import main as run_canvas

    return run_canvas([sys.argv[0], "--no-welcome", "--no-splash", str(arguments.workflow)])


if __name__ == "__main__":
    sys.exit(main())

"""Regenerate the manual's screenshots in Orange's canvas.

    xvfb-run -s "-screen 0 1600x1000x24" python -m tools.screenshots

With workflow files as arguments, capture those instead: the canvas, and every view of every
widget of this add-on.
"""

import argparse
import os
import sys
import tempfile
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

_PROJECT_DIRECTORY = Path(__file__).parents[1]
# For each tutorial, the image name of each view that the manual shows. See `_iter_views`.
_IMAGE_NAMES = {
    "1-attributes-that-matter": {
        "canvas": "canvas",
        "Interval Table": "interval-table",
        "Entropy Reduct": "entropy-reduct",
        "Interval Plot": "interval-plot",
        "Interval KNN": "interval-knn",
        "Interval PNN": "interval-pnn",
    },
    "2-worked-example": {"Entropy Reduct": "steps"},
    "5-compare": {"Entropy Reduct": "choose-alpha"},
    "3-daily-weather": {
        "Days to months": "aggregate-to-intervals",
        "Over time": "over-time",
        "Interval Summary-1": "interval-summary",
        "Interval PCA": "interval-pca",
        "Interval Distances": "interval-distances",
    },
    "6-predict": {
        "Interval Predictions": "interval-predictions",
        "Interval Kernel Model": "interval-kernel-model",
    },
    "7-rules": {"Interval Rules": "interval-rules"},
    "8-predict-a-range": {
        "Interval Forecast": "interval-forecast",
        "Interval Lags": "interval-lags",
        "Tomorrow": "forecast",
    },
    "10-what-fits": {"A month for a hike": "interval-match"},
    "9-validate": {"Interval Validation": "interval-validation"},
}
# The canvas has no command-line flag that disables its network requests.
_OFFLINE_SETTINGS = """[startup]
check-updates=false
[notifications]
check-notifications=false
[reporting]
send-statistics=false
permission-requested=true
"""


def _iter_views(window: Any, *, is_manual: bool) -> Iterator[tuple[str, Any]]:
    """Show each view in turn, and yield its name and its top-level widget.

    The name is "canvas" or a node's title, with the suffix "-<index>" for a later tab or plot type.
    """
    scheme = window.current_document().scheme()
    yield "canvas", window
    for node in scheme.nodes:
        widget = scheme.widget_for_node(node)
        if not type(widget).__module__.startswith("orangecontrib.intervalrough"):
            continue
        widget.show()
        if is_manual and widget.resizing_enabled:
            widget.resize(widget.sizeHint())
        yield node.title, widget
        for index in range(1, widget.tabs.count()) if hasattr(widget, "tabs") else ():
            if widget.tabs.isTabVisible(index):
                widget.tabs.setCurrentIndex(index)
                yield f"{node.title}-{index}", widget
        for index in (1, 2, 3) if hasattr(widget, "graph") else ():
            widget.controls.view.setCurrentIndex(index)
            widget.controls.view.activated.emit(index)
            yield f"{node.title}-{index}", widget
        widget.hide()


def _capture_workflows(paths: list[Path], output_directory: Path, *, is_manual: bool) -> None:
    """Save an image of every view of each workflow; if `is_manual`, of those in `_IMAGE_NAMES`."""
    from AnyQt.QtWidgets import QApplication
    from orangecanvas.application.canvasmain import CanvasMainWindow

    from orangecontrib.intervalrough.widgets.utils.workflow_runner import wait_until_idle

    window = next(
        widget for widget in QApplication.topLevelWidgets() if isinstance(widget, CanvasMainWindow)
    )
    window.resize(1040 if is_manual else 1300, 580)
    toolbox = window.widgets_tool_box
    for category_index in range(toolbox.count()):  # expand only this add-on's category
        tab = toolbox.tabAction(category_index)
        if tab.isChecked() != (tab.text() == "Interval Rough"):
            tab.trigger()
        if tab.isChecked():
            addon_category = toolbox.widget(category_index)
    for path in paths:
        window.load_scheme(str(path))
        wait_until_idle(window.current_document().scheme())
        window.current_document().scene().clearSelection()
        toolbox.ensureWidgetVisible(addon_category)
        for view, widget in _iter_views(window, is_manual=is_manual):
            wait_until_idle(window.current_document().scheme())
            image_name = _IMAGE_NAMES[path.stem].get(view) if is_manual else f"{path.stem}-{view}"
            if image_name:
                widget.grab().save(str(output_directory / f"{image_name}.png"))


def main() -> None:
    """Start the canvas with temporary settings, capture the workflows, and exit."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workflows", nargs="*", type=Path)
    parser.add_argument("--out", type=Path, default=_PROJECT_DIRECTORY / "doc" / "help" / "images")
    parser.add_argument("--dark", action="store_true")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    tutorial_paths = [_PROJECT_DIRECTORY / "tutorials" / f"{name}.ows" for name in _IMAGE_NAMES]
    workflow_paths = arguments.workflows or tutorial_paths

    home_directory = tempfile.TemporaryDirectory()
    for kind in "CONFIG", "DATA", "CACHE":
        os.environ[f"XDG_{kind}_HOME"] = home_directory.name
    settings_path = Path(home_directory.name, "biolab.si", "Orange.ini")
    settings_path.parent.mkdir()
    settings_path.write_text(_OFFLINE_SETTINGS)

    # Imported late, so that Qt and Orange see the temporary directories.
    from AnyQt.QtCore import QTimer
    from Orange.canvas.__main__ import OMain

    def capture_and_exit() -> None:
        exit_status = 0
        try:
            _capture_workflows(workflow_paths, arguments.out, is_manual=not arguments.workflows)
        except Exception:
            traceback.print_exc(file=sys.__stderr__)
            exit_status = 1
        home_directory.cleanup()
        os._exit(exit_status)  # closing the canvas would prompt to save the workflow

    class ScreenshotApplication(OMain):
        def setup_main_window(self) -> Any:
            window = super().setup_main_window()
            QTimer.singleShot(1000, capture_and_exit)
            return window

    style = "fusion:breeze-dark" if arguments.dark else "fusion"
    ScreenshotApplication().run(["orange", "--no-welcome", "--no-splash", f"--style={style}"])


if __name__ == "__main__":
    main()

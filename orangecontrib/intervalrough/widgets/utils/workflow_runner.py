"""Headless execution of a saved workflow. Orange's runner fails on a File widget's saved path."""

import time
from pathlib import Path
from typing import Any

from AnyQt.QtCore import QEvent, QEventLoop, QTimer
from AnyQt.QtWidgets import QApplication
from Orange.canvas.config import Config
from orangecanvas.registry import WidgetRegistry
from orangecanvas.scheme import readwrite

_POLL_INTERVAL_MILLISECONDS = 20
# File and Test & Score start their work from a timer, so a single idle poll is not conclusive.
_MIN_IDLE_POLL_COUNT = 5


def discover_widgets() -> WidgetRegistry:
    """Return a registry of all installed Orange widgets."""
    registry = WidgetRegistry()
    Config.widget_discovery(registry).run(Config.widgets_entry_points())
    return registry


def wait_until_idle(scheme: Any, timeout: float = float("inf")) -> None:
    """Process events until `scheme` is idle, or raise `TimeoutError` after `timeout` seconds."""
    manager = scheme.signal_manager
    deadline = time.monotonic() + timeout
    idle_poll_count = 0
    while idle_poll_count < _MIN_IDLE_POLL_COUNT:
        if time.monotonic() > deadline:
            raise TimeoutError(f"The workflow is still running after timeout={timeout:g} seconds.")
        loop = QEventLoop()
        QTimer.singleShot(_POLL_INTERVAL_MILLISECONDS, loop.quit)
        loop.exec()
        busy_nodes = (
            manager.invalidated_nodes() or manager.blocking_nodes() or manager.active_nodes()
        )
        idle_poll_count = 0 if busy_nodes or manager.has_pending() else idle_poll_count + 1


class WorkflowRunner:
    """A context manager that loads and runs the workflow at `path`. It needs a `QApplication`.

    `pickle_policy` names a member of `PickleFallback`. Versions of Orange without it ignore it.
    """

    def __init__(
        self, path: Path, registry: WidgetRegistry, pickle_policy: str = "UNRESTRICTED"
    ) -> None:
        policy_enum = getattr(readwrite, "PickleFallback", None)
        load_options = {"pickle_fallback": policy_enum[pickle_policy]} if policy_enum else {}
        self.scheme = Config.workflow_constructor()
        self.scheme.set_runtime_env("basedir", str(path.resolve().parent))
        self.scheme.signal_manager.pause()
        with path.open("rb") as file:
            self.scheme.load_from(file, registry=registry, **load_options)
        self.widgets = [
            (node.title, self.scheme.widget_for_node(node)) for node in self.scheme.nodes
        ]
        """The (title, widget) of each node."""
        self.scheme.signal_manager.resume()

    def __getitem__(self, title: str) -> Any:
        """Return the widget of the node with this title."""
        return dict(self.widgets)[title]

    def wait_until_idle(self, timeout: float = float("inf")) -> None:
        """Process events until the workflow is idle, for at most `timeout` seconds."""
        wait_until_idle(self.scheme, timeout)

    def get_messages(self, severity: str) -> list[str]:
        """Return the nodes' messages of one `severity`: "Error", "Warning" or "Info"."""
        return [
            f"{node.title}: {message.contents}"
            for node in self.scheme.nodes
            for message in node.state_messages()
            if message.contents and message.severity == getattr(message, severity)
        ]

    def __enter__(self) -> "WorkflowRunner":
        return self

    def __exit__(self, *_: object) -> None:
        self.scheme.clear()
        QApplication.sendEvent(self.scheme, QEvent(QEvent.Close))
        QApplication.processEvents()

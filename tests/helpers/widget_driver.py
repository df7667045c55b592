"""Drivers that operate a widget or a chart in tests, in place of the canvas and the user."""

import ast
import time

from AnyQt.QtCore import QEvent, QPoint, QPointF, Qt
from AnyQt.QtGui import QMouseEvent
from AnyQt.QtTest import QTest
from AnyQt.QtWidgets import QApplication
from orangewidget.tests.base import DummySignalManager

_IDLE_TIMEOUT_SECONDS = 60
# pyqtgraph rate-limits mouse moves, and drops those that arrive sooner.
_MOUSE_EVENT_INTERVAL_SECONDS = 0.02


class WidgetDriver:
    """Creates a widget with stored `settings`, sends its inputs and records its outputs.

    Methods that act on the widget wait for its job, and return the driver for chaining.
    """

    send_extra_inputs = None
    """If set, it is called with the widget and the table after each signal to `data`."""

    def __init__(self, widget_class, settings):
        self.sent_signals = []
        """The (output name, value) of each signal that the widget has sent."""
        manager = DummySignalManager()
        manager.send = self._record_signal
        self.widget = widget_class.__new__(
            widget_class, signal_manager=manager, stored_settings=settings
        )
        self.widget.__init__()
        self._is_closed = False
        self.wait_until_idle()

    def _record_signal(self, _widget, name, value, *_, **__):
        self.sent_signals.append((name, value))

    def send_signal(self, value, input_name="data", wait=True):
        """Send `value` to the input with this attribute name in the widget's `Inputs`."""
        getattr(self.widget, getattr(self.widget.Inputs, input_name).handler)(value)
        if self.send_extra_inputs and input_name == "data":
            self.send_extra_inputs(self.widget, value)
        self.widget.handleNewSignals()
        return self.wait_until_idle() if wait else self

    def wait_until_idle(self):
        """Process events until the widget has no running job."""
        deadline = time.monotonic() + _IDLE_TIMEOUT_SECONDS
        QApplication.processEvents()
        while getattr(self.widget, "task", None) is not None:
            assert time.monotonic() < deadline, f"The job exceeded {_IDLE_TIMEOUT_SECONDS} seconds."
            time.sleep(0.001)
            QApplication.processEvents()
        return self

    def get_output(self, name):
        """Return the last value sent to the output with this attribute name, or None."""
        self.wait_until_idle()
        return dict(self.sent_signals).get(getattr(self.widget.Outputs, name).name)

    def get_messages(self, severity):
        """Return the joined active messages of "Error", "Warning" or "Information"."""
        return " ".join(map(str, getattr(self.wait_until_idle().widget, severity).active))

    def set_control(self, control, value):
        """Set a spin box, check box or `ValueComboBox`, given as itself or by its setting name."""
        if isinstance(control, str):
            control = getattr(self.widget.controls, control)
        if hasattr(control, "setValue"):
            control.setValue(value)
        elif isinstance(value, bool) and hasattr(control, "isChecked"):
            control.setChecked(value)
        else:
            control.set_value(value)
            assert control.currentIndex() >= 0, f"The combo box has no item for {value!r}."
            control.activated.emit(control.currentIndex())
        return self.wait_until_idle()

    def set_criterion(self, index, attribute, relation, value=""):
        """Fill in the row at `index` of the widget's `CriteriaEditor`."""
        row = self.widget.editor.criterion_rows[index]
        self.set_control(row.attribute, attribute).set_control(row.relation, relation)
        row.value.setText(value)
        row.value.editingFinished.emit()
        return self.wait_until_idle()

    def get_saved_settings(self):
        """Return the settings as a workflow stores them.

        It raises for a value that is not a literal, which would make Orange warn about a pickle.
        """
        settings = self.widget.settingsHandler.pack_data(self.widget)
        return ast.literal_eval(repr(settings))

    def render_report(self):
        """Return the HTML of the widget's report."""
        self.wait_until_idle().widget.report_html = ""
        self.widget.send_report()
        return self.widget.report_html

    def show(self):
        """Show the widget at its size hint, and paint it until its layout is final."""
        self.widget.show()
        self.widget.resize(self.widget.sizeHint())  # Orange fits it to the small offscreen screen
        QTest.qWaitForWindowExposed(self.widget)
        for _ in range(3):  # pyqtgraph's axes compute their size while they are painted
            self.widget.grab()
            QApplication.processEvents()
        return self

    def close(self):
        """Delete the widget as the canvas does. Further calls do nothing."""
        if not self._is_closed:
            self._is_closed = True
            self.widget.onDeleteWidget()
            self.widget.hide()
            self.widget.deleteLater()
            QApplication.sendPostedEvents(None, QEvent.DeferredDelete)


class MouseDriver:
    """Sends Qt mouse events to a chart, at positions in the data coordinates of `chart.plot`."""

    def __init__(self, chart):
        self.chart = chart

    def map_to_scene(self, x, y):
        """Return the scene position of a point in data coordinates."""
        return self.chart.plot.vb.mapViewToScene(QPointF(x, y))

    def _send_event(self, event_type, position, button, buttons, modifiers):
        viewport = self.chart.viewport()
        global_position = QPointF(viewport.mapToGlobal(QPoint(position)))
        event = QMouseEvent(
            event_type, QPointF(position), global_position, button, buttons, modifiers
        )
        QApplication.sendEvent(viewport, event)

    def drag(self, start, end, modifiers=Qt.NoModifier):
        """Drag with the left button from the point `start` to the point `end`."""
        start, end = (self.chart.mapFromScene(self.map_to_scene(*point)) for point in (start, end))
        self._send_event(QEvent.MouseMove, start, Qt.NoButton, Qt.NoButton, modifiers)
        self._send_event(QEvent.MouseButtonPress, start, Qt.LeftButton, Qt.LeftButton, modifiers)
        for position in ((start + end) / 2, end) if start != end else ():
            time.sleep(_MOUSE_EVENT_INTERVAL_SECONDS)
            self._send_event(QEvent.MouseMove, position, Qt.NoButton, Qt.LeftButton, modifiers)
        self._send_event(QEvent.MouseButtonRelease, end, Qt.LeftButton, Qt.NoButton, modifiers)
        time.sleep(_MOUSE_EVENT_INTERVAL_SECONDS)

    def click(self, x, y, modifiers=Qt.NoModifier):
        """Click the left button at a point."""
        self.drag((x, y), (x, y), modifiers)

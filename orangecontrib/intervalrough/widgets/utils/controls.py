"""Factories for labels, buttons, spin boxes and forms, and a combo box of values."""

from collections.abc import Callable, Iterable, Mapping
from html import escape
from typing import Any

from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QComboBox, QFormLayout, QLabel, QPushButton, QWidget
from Orange.widgets import gui
from Orange.widgets.widget import OWWidget

from ...core.distances.definitions import DISTANCES

ComboItems = Mapping[Any, tuple[str, str]]
"""The (label, tooltip) of each value of a `ValueComboBox`."""

EQUAL_PRIORS_TEXTS = (
    "Rare classes count equally",
    "Give a rare class the same say as a common one (equal class priors).",
)
"""The label and the tooltip of the `equal_priors` check box."""
NOTATION_CHOICES: ComboItems = {
    None: ("Detect", "Decide from the other cells."),
    False: ("1,234.5 and month/day", ""),
    True: ("1.234,5 and day/month", ""),
}
"""The values of the `european` option."""
DISTANCE_CHOICES = {
    name: (distance.label, distance.description) for name, distance in DISTANCES.items()
}

# A popup list may be wider than its combo box, so that long names are readable.
_MAX_POPUP_PIXELS = 400


def format_tooltip(*lines: str) -> str:
    """Return `lines` as escaped HTML. Qt would otherwise guess whether the text is markup."""
    return "<qt>" + "<br>".join(map(escape, lines)) + "</qt>"


def create_label(text: str = "", *, bold: bool = False) -> QLabel:
    """Return a word-wrapped label that never interprets markup."""
    label = QLabel(text, wordWrap=True, textFormat=Qt.PlainText)
    font = label.font()
    font.setBold(bold)
    label.setFont(font)
    return label


def create_button(text: str, tooltip: str, callback: Callable[[], object]) -> QPushButton:
    """Return a push button that calls `callback` without Qt's `checked` argument."""
    button = QPushButton(text, toolTip=tooltip, autoDefault=False)
    button.clicked.connect(lambda: callback())
    return button


def create_check_box(
    widget: OWWidget, setting: str, label: str, tooltip: str, callback: Any
) -> QWidget:
    """Return a check box that is bound to the attribute `setting` of `widget`."""
    return gui.checkBox(None, widget, setting, label, callback=callback, tooltip=tooltip)


def create_outlier_check_box(widget: OWWidget, callback: Any) -> QWidget:
    """Return the check box for the setting `drop_outliers` of `widget`."""
    tooltip = (
        "Cells far from all other values, such as 1055 among values near 1.05, are listed in "
        "Problem Rows. Tick this if they are errors."
    )
    return create_check_box(widget, "drop_outliers", "Make outliers missing", tooltip, callback)


def create_spin_box(
    widget: OWWidget,
    setting: str,
    value_range: tuple[float, ...],
    tooltip: str,
    callback: Any,
    decimals: int = 0,
) -> Any:
    """Return a spin box that is bound to the attribute `setting` of `widget`.

    `value_range` is (minimum, maximum, step). The values are integers if `decimals` is 0.
    """
    options = {"spinType": float, "decimals": decimals} if decimals else {}
    return gui.spin(
        None,
        widget,
        setting,
        *value_range,
        callback=callback,
        tooltip=tooltip,
        keyboardTracking=False,
        **options,
    )


def create_form_box(parent: QWidget, title: str | bool) -> QFormLayout:
    """Add a group box to `parent`, untitled if `title` is True, and return its form layout."""
    form = QFormLayout(fieldGrowthPolicy=QFormLayout.AllNonFixedFieldsGrow)
    gui.widgetBox(parent, title, orientation=form)
    return form


def set_form_row_visible(field: QWidget, is_visible: bool) -> None:
    """Show or hide `field` and its label in its parent's form. Qt 5 has no `setRowVisible`."""
    field.setVisible(is_visible)
    field.parentWidget().layout().labelForField(field).setVisible(is_visible)


class ValueComboBox(QComboBox):
    """A combo box with a value for each item, so that stored settings do not depend on labels."""

    def __init__(
        self, tooltip: str, choices: ComboItems | None = None, min_contents_length: int = 14
    ) -> None:
        super().__init__(toolTip=tooltip, minimumContentsLength=min_contents_length)
        self.setSizeAdjustPolicy(QComboBox.AdjustToMinimumContentsLengthWithIcon)
        self._values: list[Any] = []
        self.set_choices(choices or {})

    def set_choices(self, choices: ComboItems) -> None:
        """Replace the items with `choices`."""
        self.clear()
        self._values = list(choices)
        self.addItems([label for label, _ in choices.values()])
        for index, (_, tooltip) in enumerate(choices.values()):
            if tooltip:
                self.setItemData(index, format_tooltip(tooltip), Qt.ToolTipRole)
        self.view().setMinimumWidth(min(_MAX_POPUP_PIXELS, self.view().sizeHintForColumn(0) + 30))

    def set_names(self, names: Iterable[str], leading_items: ComboItems | None = None) -> None:
        """Replace the items with `leading_items`, and then `names` as both values and labels."""
        self.set_choices({**(leading_items or {}), **{name: (name, "") for name in names}})

    def value(self) -> Any:
        """Return the value of the current item, or None if no item is current."""
        return self._values[self.currentIndex()] if self.currentIndex() >= 0 else None

    def set_value(self, value: Any) -> None:
        """Make the item of `value` current, or no item if `value` has none."""
        self.setCurrentIndex(self._values.index(value) if value in self._values else -1)

    def bind_setting(
        self, widget: OWWidget, setting: str, callback: Callable[[], object]
    ) -> "ValueComboBox":
        """Bind the value to the attribute `setting` of `widget` in both directions; return self.

        `callback` runs after the user activates an item. The box is added to `widget.controls`.
        """

        def on_activated() -> None:
            setattr(widget, setting, self.value())
            callback()

        self.set_value(getattr(widget, setting))
        self.activated.connect(on_activated)
        widget.connect_control(setting, self.set_value)
        setattr(widget.controls, setting, self)
        return self

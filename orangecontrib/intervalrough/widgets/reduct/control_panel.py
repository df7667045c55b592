"""The control area of Entropy Reduct: the presets and the search settings."""

from collections.abc import Callable
from functools import partial
from typing import Any

from AnyQt.QtWidgets import QPushButton
from Orange.widgets import gui
from Orange.widgets.widget import OWWidget

from ...core.limits import MAX_ATTRIBUTES
from ...core.reducts.settings import is_predictive_mode
from ..utils.controls import (
    EQUAL_PRIORS_TEXTS,
    ValueComboBox,
    create_button,
    create_check_box,
    create_form_box,
    create_spin_box,
    set_form_row_visible,
)
from . import messages
from .trace_chart import MAX_TOLERANCE


class ReductControlPanel:
    """The controls that are added to the control area of `widget`.

    A button calls `update_settings` with its settings as keywords. Any other control sets its
    own setting first, and calls it without arguments.
    """

    def __init__(self, widget: OWWidget, update_settings: Callable[..., None]) -> None:
        self._widget, self._update_settings = widget, update_settings
        self.presets: list[tuple[QPushButton, dict[str, Any]]] = []
        """The button and the settings of each preset."""
        self._add_preset_buttons()
        self._add_similarity_controls()
        self._add_objective_controls()
        gui.rubber(widget.controlArea)

    def _add_preset_buttons(self) -> None:
        box = gui.vBox(self._widget.controlArea, "Presets")
        for label, (tooltip, settings) in messages.PRESETS.items():
            button = create_button(label, tooltip, partial(self._update_settings, **settings))
            button.setCheckable(True)
            box.layout().addWidget(button)
            self.presets.append((button, settings))

    def _add_similarity_controls(self) -> None:
        widget, callback = self._widget, self._update_settings
        form = create_form_box(widget.controlArea, "Similarity")
        tooltip = "How two intervals are compared."
        form.addRow(
            "Measure:", self._create_combo_box("measure", tooltip, messages.MEASURE_CHOICES)
        )
        tooltip = "Values are similar when their similarity is above α. A higher α is stricter."
        form.addRow(
            "α:", create_spin_box(widget, "alpha", (0, 1, 0.05), tooltip, callback, decimals=2)
        )
        tooltip = (
            "Let several values of α decide together. For an exact reduct, choose α by validation."
        )
        form.addRow("", create_check_box(widget, "automatic", "Automatic", tooltip, callback))

    def _add_objective_controls(self) -> None:
        widget, callback = self._widget, self._update_settings
        form = create_form_box(widget.controlArea, "Goal")
        tooltip = "What must stay apart."
        form.addRow("Mode:", self._create_combo_box("mode", tooltip, messages.MODE_CHOICES))
        tooltip = "What the kept attributes must do as well as all attributes."
        form.addRow("Aim:", self._create_combo_box("preserve", tooltip, messages.PRESERVE_CHOICES))
        tooltip = "Accept a worse fit for fewer attributes: 0.1 gives up a tenth of what they tell."
        tolerance_box = create_spin_box(
            widget, "tolerance", (0, MAX_TOLERANCE, 0.01), tooltip, callback, decimals=4
        )
        form.addRow("Tolerance:", tolerance_box)
        tooltip = "Keep no more attributes than this."
        max_attributes_box = create_spin_box(
            widget, "max_attributes", (0, MAX_ATTRIBUTES, 1), tooltip, callback
        )
        max_attributes_box.setSpecialValueText("no limit")
        form.addRow("At most:", max_attributes_box)
        form.addRow(create_check_box(widget, "equal_priors", *EQUAL_PRIORS_TEXTS, callback))
        self.ivis_button = create_button(
            "Keep Rows Apart Instead (IVIS)",
            "This mode needs no target.",
            partial(callback, mode="ivis", automatic=False),
        )
        form.addRow(self.ivis_button)

    def _create_combo_box(self, setting: str, tooltip: str, choices: Any) -> ValueComboBox:
        box = ValueComboBox(tooltip, choices, 19)
        return box.bind_setting(self._widget, setting, self._update_settings)

    def update_controls(self, *, is_target_missing: bool, is_regression: bool) -> None:
        """Check the preset that matches the settings, and hide or disable inapplicable controls."""
        widget = self._widget
        for button, settings in self.presets:
            button.setChecked(
                all(getattr(widget, name) == value for name, value in settings.items())
            )
        widget.controls.alpha.setEnabled(not widget.automatic)
        widget.controls.tolerance.setEnabled(not widget.automatic)
        set_form_row_visible(widget.controls.preserve, widget.mode == "ivds")
        uses_class_priors = is_predictive_mode(widget.mode, widget.preserve) and not is_regression
        widget.controls.equal_priors.setVisible(uses_class_priors)
        self.ivis_button.setVisible(is_target_missing and widget.mode == "ivds")

"""The Steps tab of Entropy Reduct: one table of the worked steps at a time."""

from collections.abc import Callable
from typing import Any

from AnyQt.QtWidgets import QHBoxLayout
from Orange.widgets.widget import OWWidget

from ...core.reducts.steps import list_step_attributes
from ...reduct_analysis.cache import ReductResults
from ..utils.controls import ValueComboBox, create_check_box
from .captions import STEP_TABLE_CHOICES, format_step_caption
from .messages import get_attribute_noun
from .pages import TabPage
from .result_table import ResultTableView


class StepsPage(TabPage):
    """Edits the `step_*` settings of `widget`, and calls `on_change` after each edit."""

    title = "Steps"
    tooltip = "The working, as in the papers' examples: candidates, classes and matrices."
    table: ResultTableView

    def __init__(self, widget: OWWidget, on_change: Callable[[], object]) -> None:
        super().__init__(table := ResultTableView())
        self.table, self._widget = table, widget
        self._subset_choices: dict[Any, tuple[str, str]] = {}
        self._attribute_names: tuple[str, ...] = ()
        self.kind_box = ValueComboBox("Which part of the working to show.", STEP_TABLE_CHOICES, 22)
        self.subset_box = ValueComboBox("The attributes on which the rows are compared.", {}, 22)
        self.attribute_box = ValueComboBox("The attribute whose values are compared.", {}, 22)
        layout = QHBoxLayout()
        for setting, box in (
            ("step_table_kind", self.kind_box),
            ("step_subset", self.subset_box),
            ("step_attribute", self.attribute_box),
        ):
            layout.addWidget(box.bind_setting(widget, setting, on_change))
        layout.addStretch()
        self.layout().insertLayout(0, layout)
        tooltip = "Fill the Steps output even while this tab is not open."
        self.options_layout.addWidget(table.create_copy_button())
        self.options_layout.addStretch()
        self.options_layout.addWidget(
            create_check_box(widget, "keep_steps", "Keep up to date", tooltip, on_change)
        )

    def show_steps(self, results: ReductResults | None) -> None:
        """Show `results.step_table`, and offer the steps and the attributes of the search."""
        kind = self._widget.step_table_kind
        self.subset_box.setVisible(kind in ("neighborhoods", "approximations"))
        self.attribute_box.setVisible(kind == "similarity")
        if results is None or results.step_table is None:
            self.table.show_table(None)
            self.caption_label.clear()
            return
        self._update_choices(results, results.step_table.attributes)
        self.caption_label.setText(format_step_caption(results.step_table, results.result))
        if (table := results.step_table.table) is None:
            self.table.show_table(None)
            return
        # The numbers come before the long text columns, which would push them out of view.
        metas, numbers = table.domain.metas, table.domain.attributes
        index = 1 if results.step_table.kind in ("similarity", "approximations") else -1
        self.table.show_table(table, [*metas[:index], *numbers, *metas[index:]])

    def _update_choices(self, results: ReductResults, shown_names: tuple[str, ...]) -> None:
        reduct, widget = results.result, self._widget
        names, selected = tuple(reduct.scores), list_step_attributes(reduct)
        labels: dict[Any, str] = {
            "result": "The kept attributes",
            "all": f"All {get_attribute_noun(reduct)}s",
        }
        for count, name in enumerate(selected, 1):
            labels[selected[:count]] = f"After step {count}: {name}"
        for name in names:
            labels.setdefault((name,), f"{name} alone")
        if isinstance(widget.step_subset, tuple) and widget.step_subset == shown_names:
            labels.setdefault(shown_names, ", ".join(shown_names))  # a step of an earlier search
        choices = {value: (label, "") for value, label in labels.items()}
        if choices != self._subset_choices:  # resetting the items would close an open popup
            self._subset_choices = choices
            self.subset_box.set_choices(choices)
        if names != self._attribute_names:
            self._attribute_names = names
            self.attribute_box.set_names(names)
        self.subset_box.set_value(widget.step_subset if widget.step_subset in labels else "result")
        self.attribute_box.set_value(
            widget.step_attribute if widget.step_attribute in names else names[0]
        )

"""The table in which the user forces or excludes attributes, and sets their costs."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from AnyQt.QtCore import pyqtSignal as Signal
from AnyQt.QtWidgets import QTableView

from ...core.errors import IntervalDataError
from ...core.reducts.result import Reduct
from ...data.parsing.columns import parse_user_number
from ..utils.table_columns import ViewColumn
from ..utils.table_view import LazyTableView


class AttributeTableView(LazyTableView):
    """An editor of the settings `keep`, `exclude` and `costs`, with one row per attribute."""

    settings_edited = Signal(dict)
    """Emitted with the new value of each affected setting, by name."""

    def __init__(self) -> None:
        tooltip = "Tick a box, or double-click a cost to change it."
        super().__init__(tooltip, QTableView.SingleSelection, sortable=False)
        self._attribute_names: Sequence[str] = ()
        self._checked_names_by_setting: dict[str, set[str]] = {}
        self._costs: dict[str, float] = {}

    def show_attributes(self, names: Sequence[str], settings: Any, reduct: Reduct | None) -> None:
        """Show the attributes `names`. `settings` is an object with `keep`, `exclude`, `costs`."""
        self._attribute_names, self._costs = names, settings.costs
        self._checked_names_by_setting = {
            "keep": set(settings.keep),
            "exclude": set(settings.exclude),
        }
        gains, reduct_names = (reduct.gains, reduct.attributes) if reduct else ({}, ())
        cost_texts = [f"{self._costs.get(name, 1):g}" for name in names]
        gain_texts = [f"{gains[name]:.3f}" if name in gains else "" for name in names]
        columns = [
            ViewColumn("Attribute", names.__getitem__),
            self._build_check_box_column("Always keep", "keep"),
            self._build_check_box_column("Never use", "exclude"),
            ViewColumn("Cost", cost_texts.__getitem__, is_numeric=True, on_edit=self._set_cost),
            ViewColumn("Gain alone", gain_texts.__getitem__, is_numeric=True),
            ViewColumn("Result", lambda row: "   kept" if names[row] in reduct_names else ""),
        ]
        scroll_position = self.verticalScrollBar().value()
        self.set_columns(columns, range(len(names)))
        self.verticalScrollBar().setValue(scroll_position)

    def _build_check_box_column(self, title: str, setting: str) -> ViewColumn:
        names, checked_names = self._attribute_names, self._checked_names_by_setting[setting]
        return ViewColumn(
            title,
            lambda _: "",
            is_checked=lambda row: names[row] in checked_names,
            on_toggled=partial(self._toggle_attribute, setting),
        )

    def _toggle_attribute(self, setting: str, row: int) -> None:
        """Toggle the attribute in `setting`. `keep` and `exclude` are mutually exclusive."""
        name, old_values = self._attribute_names[row], self._checked_names_by_setting
        new_values = {key: names - {name} for key, names in old_values.items()}
        if name not in old_values[setting]:
            new_values[setting].add(name)
        self.settings_edited.emit({key: sorted(names) for key, names in new_values.items()})

    def _set_cost(self, row: int, text: str) -> bool:
        """Emit the new costs, omitting the default of 1. Return False if `text` does not parse."""
        try:
            new_cost = parse_user_number(text)
        except IntervalDataError:
            return False
        costs = {**self._costs, self._attribute_names[row]: 1 if new_cost is None else new_cost}
        self.settings_edited.emit(
            {"costs": {name: cost for name, cost in costs.items() if cost != 1}}
        )
        return True

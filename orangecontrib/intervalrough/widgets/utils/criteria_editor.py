"""An editor for a list of matching criteria, with one row of controls per criterion."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from AnyQt.QtCore import QSize, Qt
from AnyQt.QtCore import pyqtSignal as Signal
from AnyQt.QtGui import QPalette
from AnyQt.QtWidgets import (
    QCheckBox,
    QDoubleSpinBox,
    QFrame,
    QHBoxLayout,
    QLineEdit,
    QMenu,
    QScrollArea,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from ...core.dataset import AttributeKind
from ...data.parsing.sets import format_set
from ...matching.columns import CategoricalColumn, ColumnRegistry
from ...matching.criteria import MAXIMIZE, MINIMIZE, RELATIONS, parse_elements
from .chart import GRAY
from .controls import ValueComboBox

RawCriterion = tuple[str, str, str, float, bool]
"""A `Criterion` as a literal that a workflow can store: attribute, relation, value text, weight,
and whether it is required."""

# A longer menu is slower to use than typing the value.
_MAX_MENU_ITEM_COUNT = 200
_EMPTY_CRITERION: RawCriterion = ("", "", "", 1.0, False)


@dataclass(frozen=True)
class ColumnInfo:
    """The properties of a column that determine its relations and its value controls."""

    kind: AttributeKind
    elements: Sequence[str] = ()
    """The categories, or the set elements; empty for a numeric column."""
    unit: str = ""
    """The unit of measurement, such as "kg"."""


def build_column_infos(registry: ColumnRegistry) -> dict[str, ColumnInfo]:
    """Return the `ColumnInfo` of each column in `registry`, by name."""
    return {
        name: ColumnInfo(column.kind, column.elements)
        if isinstance(column, CategoricalColumn)
        else ColumnInfo(column.kind, unit=column.unit)
        for name, column in registry.columns.items()
    }


class CriterionRow(QWidget):
    """The controls of one criterion: `attribute`, `relation`, `value`, `weight` and `must`."""

    changed = Signal()

    def __init__(
        self,
        column_infos: Mapping[str, ColumnInfo],
        criterion: RawCriterion,
        *,
        supports_ranking: bool,
    ) -> None:
        super().__init__()
        self._column_infos, self._supports_ranking = column_infos, supports_ranking
        attribute_name, relation_name, value_text, weight, is_required = criterion
        self.attribute = ValueComboBox(
            "The column to test. Choose (Remove) to drop it.", min_contents_length=8
        )
        self.relation = ValueComboBox("What should be true of it.", min_contents_length=14)
        self.value = QLineEdit(
            value_text, toolTip="Write it as in a cell: 15, 10-20 kg, or a date."
        )
        palette = QPalette()  # Orange's dark palette leaves the placeholder text black
        palette.setColor(QPalette.PlaceholderText, GRAY)
        self.value.setPalette(palette)
        self.menu = QMenu(self)
        self.menu_button = QToolButton(text="…", toolTip="Pick from the column's values.")
        self.menu_button.setMenu(self.menu)
        self.menu_button.setPopupMode(QToolButton.InstantPopup)
        tooltip = "A criterion of weight 2 counts twice as much as one of weight 1."
        self.weight = QDoubleSpinBox(
            toolTip=tooltip, prefix="weight ", decimals=1, minimum=0.1, maximum=10
        )
        self.weight.setSizePolicy(QSizePolicy.Fixed, QSizePolicy.Fixed)
        self.weight.setKeyboardTracking(False)
        self.weight.setValue(weight)
        self.must = QCheckBox("Must", toolTip="Rows that miss this go last.", checked=is_required)
        self._build_layout()

        self._populate_attributes(attribute_name)
        self._populate_relations(relation_name, keep_unsupported=True)
        self.attribute.activated.connect(self._on_attribute_activated)
        self.relation.activated.connect(self._on_control_changed)
        self.value.editingFinished.connect(self.changed)
        self.weight.valueChanged.connect(self._on_control_changed)
        self.must.toggled.connect(self._on_control_changed)
        self.menu.aboutToShow.connect(self._populate_menu)
        self.menu.triggered.connect(lambda action: self._toggle_element(action.data()))

    def _build_layout(self) -> None:
        layout = QVBoxLayout(self, spacing=3)
        layout.setContentsMargins(0, 0, 0, 9)
        top_layout, bottom_layout = QHBoxLayout(), QHBoxLayout()
        for row_layout, controls in (
            (top_layout, (self.attribute, self.relation)),
            (bottom_layout, (self.value, self.menu_button, self.weight, self.must)),
        ):
            layout.addLayout(row_layout)
            for control in controls:
                row_layout.addWidget(control)
        bottom_layout.setAlignment(self.weight, Qt.AlignRight)

    def get_raw_criterion(self) -> RawCriterion:
        """Return the values of the controls. The attribute is "" if the row is unused."""
        attribute, relation = self.attribute.value() or "", self.relation.value() or ""
        return attribute, relation, self.value.text(), self.weight.value(), self.must.isChecked()

    @property
    def _column_info(self) -> ColumnInfo:
        return self._column_infos.get(self.attribute.value(), ColumnInfo(AttributeKind.INTERVAL))

    def _populate_attributes(self, selected_name: str) -> None:
        """List the columns, and `selected_name` even if the data lacks it, so it can be removed."""
        empty_item = {"": ("(Remove)" if selected_name else "(Add a criterion)", "")}
        names = filter(None, dict.fromkeys([*self._column_infos, selected_name]))
        self.attribute.set_names(names, empty_item)
        self.attribute.set_value(selected_name)

    def _populate_relations(self, selected_name: str, *, keep_unsupported: bool) -> None:
        """List the relations that the column supports.

        With `keep_unsupported`, a stored relation is kept even if the column's kind has changed.
        """
        tooltips = RELATIONS[self._column_info.kind]
        names = [
            name for name in tooltips if self._supports_ranking or name not in (MAXIMIZE, MINIMIZE)
        ]
        if keep_unsupported and selected_name and selected_name not in names:
            names.append(selected_name)
        self.relation.set_choices({name: (name, tooltips.get(name, "")) for name in names})
        self.relation.set_value(selected_name if selected_name in names else names[0])
        self._update_controls()

    def _update_controls(self) -> None:
        """Show only the controls that apply to the selected attribute and relation."""
        info, is_used = self._column_info, bool(self.attribute.value())
        has_value = is_used and self.relation.value() not in (MAXIMIZE, MINIMIZE)
        self.relation.setVisible(is_used)
        self.value.setVisible(has_value)
        self.menu_button.setVisible(has_value and bool(info.elements))
        self.weight.setVisible(is_used and self._supports_ranking)
        self.must.setVisible(has_value and self._supports_ranking)
        hint = "values" if info.elements else "value or range"
        self.value.setPlaceholderText(f"{hint}, in {info.unit}" if info.unit else hint)

    def _on_attribute_activated(self) -> None:
        previous_relation = self.relation.value()
        self.attribute.setItemText(0, "(Remove)" if self.attribute.value() else "(Add a criterion)")
        self._populate_relations(previous_relation, keep_unsupported=False)
        if self.relation.value() != previous_relation or self._column_info.elements:
            self.value.clear()
        self.changed.emit()

    def _on_control_changed(self) -> None:
        self._update_controls()
        self.changed.emit()

    def _parse_selected_elements(self) -> frozenset[str]:
        return parse_elements(self.value.text(), self._column_info.elements)

    def _populate_menu(self) -> None:
        self.menu.clear()
        selected_elements = self._parse_selected_elements()
        for element in self._column_info.elements[:_MAX_MENU_ITEM_COUNT]:
            action = self.menu.addAction(element.replace("&", "&&"))  # "&" marks a Qt mnemonic
            action.setData(element)
            action.setCheckable(True)
            action.setChecked(element in selected_elements)

    def _toggle_element(self, element: str) -> None:
        elements = self._parse_selected_elements() ^ {element}
        self.value.setText(format_set(elements)[1:-1])  # without the braces
        self.changed.emit()


class CriteriaEditor(QScrollArea):
    """A list of `CriterionRow`s that always ends with an unused row.

    With `supports_ranking`, a criterion has a weight, can be required, and can maximize or
    minimize its column.
    """

    changed = Signal()

    def __init__(self, *, supports_ranking: bool) -> None:
        super().__init__(widgetResizable=True, frameShape=QFrame.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarAlwaysOff)
        self._supports_ranking = supports_ranking
        self._column_infos: Mapping[str, ColumnInfo] = {}
        self.criterion_rows: list[CriterionRow] = []
        self.setWidget(QWidget())
        self._layout = QVBoxLayout(self.widget())
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.addStretch()
        self.set_raw_criteria({}, [])

    def minimumSizeHint(self) -> QSize:
        """Return a size whose width scales with the font."""
        return QSize(self.fontMetrics().horizontalAdvance("n" * 41), 120)

    def sizeHint(self) -> QSize:
        """Return the minimum size, whatever the row count."""
        return self.minimumSizeHint()

    def get_raw_criteria(self) -> list[RawCriterion]:
        """Return the criteria of the rows that have an attribute."""
        criteria = (row.get_raw_criterion() for row in self.criterion_rows)
        return [criterion for criterion in criteria if criterion[0]]

    def set_raw_criteria(
        self, column_infos: Mapping[str, ColumnInfo], criteria: Sequence[RawCriterion]
    ) -> None:
        """Replace the available columns and all rows, without emitting `changed`."""
        self._column_infos = column_infos
        for row in self.criterion_rows[:]:
            self._remove_row(row)
        for criterion in *criteria, _EMPTY_CRITERION:
            self._add_row(criterion)

    def _add_row(self, criterion: RawCriterion) -> None:
        row = CriterionRow(self._column_infos, criterion, supports_ranking=self._supports_ranking)
        row.changed.connect(self._on_row_changed)
        self._layout.insertWidget(len(self.criterion_rows), row)
        self.criterion_rows.append(row)

    def _remove_row(self, row: CriterionRow) -> None:
        row.changed.disconnect(self._on_row_changed)
        self.criterion_rows.remove(row)
        self._layout.removeWidget(row)
        row.hide()
        row.deleteLater()

    def _on_row_changed(self) -> None:
        for row in self.criterion_rows[:-1]:
            if not row.attribute.value():
                self._remove_row(row)
        if self.criterion_rows[-1].attribute.value():
            self._add_row(_EMPTY_CRITERION)
        self.changed.emit()

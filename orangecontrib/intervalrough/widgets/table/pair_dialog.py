"""The dialog that defines an interval attribute from input columns."""

from collections.abc import Collection, Sequence

from AnyQt.QtCore import pyqtSignal as Signal
from AnyQt.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QDoubleSpinBox,
    QFormLayout,
    QLineEdit,
    QWidget,
)

from ...core.errors import IntervalDataError
from ...data.parsing.column_name_patterns import match_column_names
from ...data.parsing.columns import parse_user_number
from ...data.parsing.interval_forms import INTERVAL_FORMS, Pair
from ..utils.controls import NOTATION_CHOICES, ValueComboBox, create_label


class PairDialog(QDialog):
    """A dialog that creates one `Pair`, or a margin pair for each of `numeric_feature_names`.

    `column_names` are the selectable columns, and never include the target. A pair cannot have
    one of the `reserved_names`.
    """

    pairs_accepted = Signal(list)
    """Emitted with the validated list of `Pair`s."""

    def __init__(
        self,
        parent: QWidget,
        column_names: Sequence[str],
        numeric_feature_names: Sequence[str],
        reserved_names: Collection[str],
    ) -> None:
        super().__init__(parent, windowTitle="Interval")
        self._numeric_feature_names, self._reserved_names = numeric_feature_names, reserved_names
        self.name_edit = QLineEdit(toolTip="What other widgets call this attribute.")
        form_choices = {name: (form.label, "") for name, form in INTERVAL_FORMS.items()}
        self.form_box = ValueComboBox("How the file gives the interval.", form_choices, 30)
        self.column_boxes = [ValueComboBox("A column of the input.") for _ in range(2)]
        for index, box in enumerate(self.column_boxes):
            box.set_names(column_names)
            box.setCurrentIndex(min(index, len(column_names) - 1))
            box.currentIndexChanged.connect(self._update_fields)
        self.factor_spin_box = QDoubleSpinBox(decimals=6, maximum=1e15, value=1)
        self.factor_spin_box.setToolTip(
            "The margin; or what the spread or the deviation is multiplied by, such as 1.96."
        )
        self.all_features_check_box = QCheckBox("Do so for every plain numeric feature")
        self.all_features_check_box.setToolTip("The target is never widened.")
        self.notation_box = ValueComboBox(
            "How to read cells such as 1,234 and 01/02/2024.", NOTATION_CHOICES
        )
        self.limit_edits = [
            QLineEdit(placeholderText="no limit: they stay open", toolTip=tooltip)
            for tooltip in ("Where a cell such as <18 starts.", "Where a cell such as 65+ ends.")
        ]
        self.error_label = create_label()
        button_box = QDialogButtonBox(QDialogButtonBox.Ok | QDialogButtonBox.Cancel)
        button_box.accepted.connect(self.accept)
        button_box.rejected.connect(self.reject)

        self._layout = QFormLayout(self)
        self._layout.addRow("Given as:", self.form_box)
        self._form_dependent_fields = (
            *self.column_boxes,
            self.factor_spin_box,
            self.all_features_check_box,
        )
        for field in self._form_dependent_fields:
            self._layout.addRow(" ", field)  # an empty text would create no label to update
        self._layout.addRow("Name:", self.name_edit)
        self._layout.addRow("Notation:", self.notation_box)
        self._layout.addRow("Open ends start at:", self.limit_edits[0])
        self._layout.addRow("Open ends stop at:", self.limit_edits[1])
        self._layout.addRow(self.error_label)
        self._layout.addRow(button_box)
        self.form_box.currentIndexChanged.connect(self._update_fields)
        self._update_fields()

    def show_columns(self, column_names: Sequence[str]) -> None:
        """Select the first two of `column_names` in the column boxes."""
        for box, name in zip(self.column_boxes, column_names, strict=False):
            box.set_value(name)

    def show_pair(self, pair: Pair) -> None:
        """Set all fields from `pair`."""
        self.form_box.set_value(pair.form)
        self.show_columns(pair.columns)
        self.name_edit.setText(pair.name)
        self.factor_spin_box.setValue(pair.factor)
        self.notation_box.set_value(pair.european)
        for edit, limit in zip(self.limit_edits, (pair.floor, pair.ceiling), strict=True):
            edit.setText("" if limit is None else f"{limit:.15g}")

    def _get_selected_column_names(self) -> tuple[str, ...]:
        column_count = len(INTERVAL_FORMS[self.form_box.value()].column_labels)
        return tuple(box.value() or "" for box in self.column_boxes[:column_count])

    def _update_fields(self) -> None:
        """Label and show the fields that the interval form needs, and suggest a name."""
        form = INTERVAL_FORMS[self.form_box.value()]
        is_margin_form = form.factor_label and len(form.column_labels) == 1
        # "" hides a field, and " " shows it without a label text.
        column_texts = [*form.column_labels, ""][:2]
        texts = (*column_texts, form.factor_label, " " if is_margin_form else "")
        for field, text in zip(self._form_dependent_fields, texts, strict=True):
            label = self._layout.labelForField(field)
            label.setText(f"{text}:" if text.strip() else "")
            label.setVisible(bool(text))
            field.setVisible(bool(text))
        column_names = self._get_selected_column_names()
        matches = match_column_names(column_names)
        self.name_edit.setPlaceholderText(matches[0].name if matches else column_names[0])

    def _build_pairs(self) -> list[Pair]:
        """Return the pairs that the fields define, or raise `IntervalDataError`."""
        form, european = self.form_box.value(), self.notation_box.value()
        factor = self.factor_spin_box.value() if INTERVAL_FORMS[form].factor_label else 1.0
        columns_by_name: dict[str, tuple[str, ...]]
        if self.all_features_check_box.isChecked() and not self.all_features_check_box.isHidden():
            columns_by_name = {name: (name,) for name in self._numeric_feature_names}
        else:
            pair_name = self.name_edit.text().strip() or self.name_edit.placeholderText()
            columns_by_name = {pair_name: self._get_selected_column_names()}
        floor, ceiling = (parse_user_number(edit.text()) for edit in self.limit_edits)
        pairs = [
            Pair(name, columns, form, factor, european, floor=floor, ceiling=ceiling)
            for name, columns in columns_by_name.items()
        ]
        if duplicate_names := columns_by_name.keys() & self._reserved_names:
            raise IntervalDataError(f"Another interval is already named '{min(duplicate_names)}'.")
        return pairs

    def accept(self) -> None:
        """Emit `pairs_accepted` and close, or show the validation error and stay open."""
        try:
            pairs = self._build_pairs()
        except IntervalDataError as error:
            self.error_label.setText(str(error))
        else:
            self.pairs_accepted.emit(pairs)
            super().accept()

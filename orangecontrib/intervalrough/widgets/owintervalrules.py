"""The Interval Rules widget."""

from collections.abc import Sequence
from html import escape
from typing import Any

import numpy as np
from AnyQt.QtCore import QRectF, QSize, Qt
from AnyQt.QtGui import QColor, QPainter
from AnyQt.QtWidgets import QApplication, QFormLayout, QHBoxLayout
from Orange.data import Domain, Table, Variable
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.annotated_data import ANNOTATED_DATA_SIGNAL_NAME, create_annotated_table
from Orange.widgets.utils.owlearnerwidget import OWBaseLearner
from Orange.widgets.utils.widgetpreview import WidgetPreview
from Orange.widgets.widget import Output

from ..core.progress import progress_scope
from ..data.table.formatting import format_percent
from ..data.table.targets import (
    count_labeled_rows,
    get_target_name,
    list_categorical_names,
    replace_target,
)
from ..explanation.rule_text import AnyRule, ClassificationRule, RegressionRule
from ..explanation.tables import build_rules_table
from ..rule_learner import DEFAULT_MAX_RULE_COUNT, IntervalRulesLearner
from .utils.base import load_example_data
from .utils.controls import (
    EQUAL_PRIORS_TEXTS,
    ValueComboBox,
    create_button,
    create_check_box,
    create_label,
    create_spin_box,
)
from .utils.learner_widget import IntervalLearnerWidget
from .utils.report_sections import report_method_notes, report_summary
from .utils.saved_selection import SavedSelectionMixin
from .utils.table_columns import ViewColumn
from .utils.table_view import LazyTableView

_RULE_KIND_CHOICES = {
    False: ("Few and general", "Each is true on its own, and is meant to hold for new rows too."),
    True: ("Exact (rough set)", "Certain and possible rules that describe every training row."),
}
# There can be thousands of exact rules.
_MAX_REPORTED_RULE_COUNT = 30
# The name of the column that Orange's clustering widgets add.
_CLUSTER_COLUMN_NAME = "Cluster"


def build_rule_columns(rules: Sequence[AnyRule], target: Variable) -> list[ViewColumn]:
    """Return the view columns of the rule table."""
    if target.is_discrete:
        statistic_columns = _build_classification_columns(
            [rule for rule in rules if isinstance(rule, ClassificationRule)], target
        )
    else:
        statistic_columns = _build_regression_columns(
            [rule for rule in rules if isinstance(rule, RegressionRule)]
        )
    number_column = ViewColumn.from_values(
        "#", np.arange(1.0, len(rules) + 1), "{:.0f}", "The rule's number."
    )
    return [number_column, ViewColumn("Rule", lambda row: rules[row].statement), *statistic_columns]


def _build_class_distribution_column(
    rules: Sequence[ClassificationRule], target: Variable
) -> ViewColumn:
    colors = [QColor(*color) for color in target.colors[: len(target.values)].tolist()]

    def format_classes(row: int) -> str:
        counts = zip(target.values, rules[row].counts, strict=True)
        return ", ".join(f"{name}: {count:,}" for name, count in counts if count)

    def paint_distribution(painter: QPainter, area: QRectF, row: int) -> None:
        for color, count in zip(colors, rules[row].counts, strict=True):
            if count:
                width = area.width() * count / rules[row].rows
                painter.fillRect(QRectF(area.left(), area.top(), width, area.height()), color)
                painter.translate(width, 0)

    predicted = np.array([target.to_val(rule.prediction) for rule in rules])
    return ViewColumn(
        "Classes",
        format_classes,
        predicted,
        tooltip="The classes of the rule's rows.",
        paint_cell=paint_distribution,
    )


def _build_classification_columns(
    rules: Sequence[ClassificationRule], target: Variable
) -> list[ViewColumn]:
    def get_values(name: str) -> np.ndarray:
        return np.array([getattr(rule, name) for rule in rules], dtype=float)

    def build_percent_column(title: str, name: str, tooltip: str) -> ViewColumn:
        values = get_values(name)

        def format_cell(row: int) -> str:
            return "" if np.isnan(values[row]) else format_percent(values[row])

        return ViewColumn(title, format_cell, values, True, tooltip)

    def format_support(row: int) -> str:
        rule = rules[row]
        return f"{rule.support:,} of {rule.rows:,}" if rule.rows else "none"

    def format_points(row: int) -> str:
        return f"+{rules[row].points}" if rules[row].points else ""

    tooltip = "How many of the rows that meet the rule have its class."
    columns = [
        _build_class_distribution_column(rules, target),
        ViewColumn("Rows", format_support, get_values("support"), True, tooltip),
    ]
    if rules[-1].other_rule_count is None:
        confidence = build_percent_column(
            "Confidence", "confidence", "The share of its rows that have its class."
        )
        coverage = build_percent_column(
            "Coverage", "coverage", "The share of that class that meets the rule."
        )
        tooltip = "How many times more common the class is here than among all rows."
        return [
            *columns,
            confidence,
            coverage,
            ViewColumn.from_values("Lift", get_values("lift"), "{:.1f}", tooltip),
        ]
    return [
        *columns,
        build_percent_column(
            "On new rows", "expected", "Of new rows that meet the rule, expect this share."
        ),
        build_percent_column("All rows", "usual", "How common the class is among all rows."),
        ViewColumn(
            "Points", format_points, get_values("points"), True, "What the rule adds to its class."
        ),
    ]


def _build_regression_columns(rules: Sequence[RegressionRule]) -> list[ViewColumn]:
    def build_bounds_column(title: str, name: str, tooltip: str) -> ViewColumn:
        bounds = np.array([getattr(rule, name) for rule in rules])

        def format_cell(row: int) -> str:
            return "" if np.isnan(bounds[row, 0]) else rules[row].format_bounds(*bounds[row])

        return ViewColumn(title, format_cell, bounds.mean(axis=1), True, tooltip)

    counts = np.array([rule.rows for rule in rules], dtype=float)
    return [
        ViewColumn.from_values("Rows", counts, "{:,.0f}", "How many rows meet the rule."),
        build_bounds_column(
            "On new rows", "expected", "What is typical of new rows that meet the rule."
        ),
        build_bounds_column("All rows", "usual", "What is typical of all rows."),
        ViewColumn(
            "Effect", lambda row: rules[row].effect, tooltip="What it does to the prediction."
        ),
    ]


def _format_rule_key(rule: AnyRule) -> str:
    """Return the text that identifies `rule` in a saved selection. It has no statistics."""
    return f"{rule.antecedent}: {rule.prediction if isinstance(rule, ClassificationRule) else ''}"


class OWIntervalRules(IntervalLearnerWidget, SavedSelectionMixin):
    """The rule learner, with a table of the rules and selection of the rows that they cover."""

    name = "Interval Rules"
    description = "Find IF–THEN rules that say in plain words what decides the target."
    icon = "icons/IntervalRules.svg"
    priority = 90
    keywords = "decision rules, rough set, modlem, lem2, cn2, explain, describe clusters, interval"
    want_main_area = True
    resizing_enabled = True

    LEARNER = IntervalRulesLearner

    class Outputs(OWBaseLearner.Outputs):
        # A drag onto Test & Score or Predictions must link the learner or the model.
        selected_rows = Output("Selected Data", Table, explicit=True, replaces=["Selected Rows"])
        annotated_data = Output(ANNOTATED_DATA_SIGNAL_NAME, Table, explicit=True)
        rules = Output("Rules", Table, explicit=True)

    exact: bool = Setting(False)
    max_rules: int = Setting(DEFAULT_MAX_RULE_COUNT)
    equal_priors: bool = Setting(False)
    target: str = Setting("", schema_only=True)
    """A categorical column's name; empty selects the table's class variable."""

    _input_data: Table | None = None

    def add_parameter_controls(self, form: QFormLayout) -> None:
        self._form, on_changed = form, self.settings_changed
        self.target_box = ValueComboBox("What the rules describe: the target, or any category.")
        self.target_box.activated.connect(self._on_target_changed)
        form.addRow("Target:", self.target_box)
        kind = ValueComboBox("Which kind of rules to find.", _RULE_KIND_CHOICES, 13)
        form.addRow("Rules:", kind.bind_setting(self, "exact", on_changed))
        tooltip = "Fewer rules are easier to read, and may be less accurate."
        form.addRow(
            "At most:", create_spin_box(self, "max_rules", (1, 500, 1), tooltip, on_changed)
        )
        form.addRow(create_check_box(self, "equal_priors", *EQUAL_PRIORS_TEXTS, on_changed))
        self._update_control_visibility()

    @property
    def _is_regression(self) -> bool:
        return self.data is not None and self.data.domain.has_continuous_class

    def _update_control_visibility(self) -> None:
        for control in self.controls.max_rules, self._form.labelForField(self.controls.max_rules):
            control.setVisible(not self.exact)
        self.controls.equal_priors.setVisible(not self.exact and not self._is_regression)
        self.target_box.setEnabled(self.target_box.count() > 0)

    @OWBaseLearner.Inputs.data
    def set_data(self, data: Table | None) -> None:
        self._input_data = data
        domain = data.domain if isinstance(data, Table) else Domain([])
        class_var = domain.class_var
        names = [name for name in list_categorical_names(domain) if domain[name] is not class_var]
        self.target_box.set_names(names, {"": (get_target_name(domain), "")} if class_var else {})
        default = _CLUSTER_COLUMN_NAME if class_var is None else ""
        self.target_box.set_value(self.target if self.target in names else default)
        self._apply_target()

    def _apply_target(self) -> None:
        name = self.target_box.value()
        super().set_data(replace_target(self._input_data, name) if name else self._input_data)
        if self.data is None and self.target_box.count():
            self.Error.data_error("Choose what the rules describe, under Target.")
        self._update_control_visibility()

    def _on_target_changed(self) -> None:
        self.target = self.target_box.value()
        self._apply_target()
        self.settings_changed()

    def add_model_view(self) -> None:
        gui.rubber(self.controlArea)
        self._rule_row_indices: list[np.ndarray] = []
        self.setup_saved_selection("rule")
        self.class_filter = ValueComboBox("Show only the rules that predict this class.")
        self.attribute_filter = ValueComboBox("Show only the rules that test this attribute.")
        self.table = LazyTableView("Select rules to send their rows.", wrapped_column=1)
        self.table.setTextElideMode(Qt.ElideRight)
        self.table.rows_selected.connect(self._on_selection_changed)
        toolbar = QHBoxLayout()
        for combo in self.class_filter, self.attribute_filter:
            combo.activated.connect(self._on_filter_changed)
            toolbar.addWidget(combo)
        toolbar.addStretch()
        tooltip = "Copy the selected rules as text, or all that are shown."
        toolbar.addWidget(create_button("Copy", tooltip, self.copy_to_clipboard))
        layout = self.mainArea.layout()
        self.note = create_label()
        layout.addLayout(toolbar)
        layout.addWidget(self.table)
        layout.addWidget(self.note)
        self.resize_to_size_hint()

    def sizeHint(self) -> QSize:
        return QSize(1120, 560)

    def get_learner_arguments(self) -> dict[str, Any]:
        return {"exact": self.exact, "max_rules": self.max_rules, "equal_priors": self.equal_priors}

    def get_learner_parameters(self) -> list[tuple[str, Any]]:
        kind = _RULE_KIND_CHOICES[self.exact][0]
        settings = [("Rules", kind if self.exact else f"{kind}, at most {self.max_rules}")]
        if not self.exact and not self._is_regression:
            settings.append((EQUAL_PRIORS_TEXTS[0], "yes" if self.equal_priors else "no"))
        return settings

    def settings_changed(self, *_: Any) -> None:
        self._update_control_visibility()
        super().settings_changed()

    def fit_model(self, learner: Any, data: Table) -> Any:
        with progress_scope(0.9):
            model = learner(data)
        return model, model.rows_of_rules(data)

    def on_done(self, result: Any) -> None:
        model, self._rule_row_indices = result or (None, [])
        super().on_done(model)
        self.reset_selection(model and list(map(_format_rule_key, model.rules)))
        if model is not None:
            self.discard_saved_selection()
        self._populate_filters()
        self._show_rules()
        self.note.setText(f"{model.book.together} {model.book.validation_message}" if model else "")
        self.Outputs.rules.send(model and build_rules_table(model.rules, model.domain.class_var))
        self._commit_selection()

    def format_model_summary(self) -> str:
        return str(self.model.book.summary)

    def _populate_filters(self) -> None:
        rules = self.model.rules if self.model else []
        classes = sorted(
            {rule.prediction for rule in rules if isinstance(rule, ClassificationRule)}
        )
        self.class_filter.set_names(classes, {None: ("All classes", "")})
        self.class_filter.setVisible(not self._is_regression)
        used_attributes = self.model.used_attributes if self.model else []
        self.attribute_filter.set_names(used_attributes, {None: ("All attributes", "")})

    def _show_rules(self) -> None:
        rules = self.model.rules if self.model else []
        target, attribute = self.class_filter.value(), self.attribute_filter.value()
        visible_indices = [
            index
            for index, rule in enumerate(rules)
            if (target is None or target == rule.prediction)
            and attribute in (None, *(clause.attribute for clause in rule.conditions))
        ]
        columns = build_rule_columns(rules, self.model.domain.class_var) if rules else []
        self.table.set_columns(columns, visible_indices, self.selection)

    def _on_filter_changed(self) -> None:
        self._show_rules()
        self._on_selection_changed()

    def _on_selection_changed(self) -> None:
        self.set_selection(sorted(self.table.selected_rows.tolist()))
        self._commit_selection()

    def _commit_selection(self) -> None:
        selected_row_indices = (
            [self._rule_row_indices[index] for index in self.selection] if self.model else []
        )
        rows = np.unique(np.concatenate([np.arange(0), *selected_row_indices]))
        data = self._input_data if self.model else None
        self.Outputs.selected_rows.send(data[rows] if data and len(rows) else None)
        self.Outputs.annotated_data.send(data and create_annotated_table(data, rows))

    def copy_to_clipboard(self) -> None:
        rows = (
            self.table.selected_rows
            if len(self.table.selected_rows)
            else self.table.table_model.row_indices
        )
        if self.model is not None:
            QApplication.clipboard().setText("\n".join(str(self.model.rules[row]) for row in rows))

    def send_report(self) -> None:
        settings = [*self.get_learner_parameters(), ("Name", self.effective_learner_name())]
        if self.model is not None:
            report = self.model.book
            first_rule = (
                f"The first says: {report.rules[0]}." if len(report.rules) > 1 else report.together
            )
            report_summary(self, report.summary)
            self.report_messages([first_rule])
            if len(report.rules) > 1:
                self.report_table_view("Rules", self.table, _MAX_REPORTED_RULE_COUNT)
                self.report_caption(escape(report.together))
            report_method_notes(self, [report.validation_message])
            labeled_count, row_count = count_labeled_rows(self.data), len(self.data)
            rows_text = (
                f"{labeled_count:,} with a target, of {row_count:,}"
                if labeled_count < row_count
                else f"{row_count:,}"
            )
            settings = [("Target", report.target_name), ("Rows", rows_text), *settings]
        self.report_text_items("Settings", settings)


if __name__ == "__main__":
    WidgetPreview(OWIntervalRules).run(load_example_data())

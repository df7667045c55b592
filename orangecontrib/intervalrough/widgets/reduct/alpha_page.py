"""The α tab of Entropy Reduct: the experiment's options, its chart and its table."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from AnyQt.QtWidgets import QCheckBox, QHBoxLayout, QLabel, QStackedWidget
from Orange.widgets.widget import OWWidget

from ...core.distances.similarity import SIMILARITY_MEASURES
from ...core.model_selection.groups import FOLD_COUNT
from ...reduct_analysis.cache import ReductResults
from ..utils.controls import DISTANCE_CHOICES, ValueComboBox, create_check_box
from .alpha_chart import AlphaChart
from .captions import format_comparison_caption, format_measure_name
from .pages import TabPage
from .result_table import ResultTableView

_LEARNER_LABELS = {"pnn": "PNN", "knn": "KNN", "kernel": "Kernel model"}
_ALPHA_CHOICES = {
    False: ("α to suit each measure", "Nine values in the range in which the measure is useful."),
    True: ("α from 0.3 to 0.9", "The same seven values for every measure."),
}
_FOLD_CHOICES = {
    FOLD_COUNT: (f"{FOLD_COUNT} folds", ""),
    "leave-one-out": ("Leave one out", "A fold for each row or subject. For small tables."),
}


class AlphaPage(TabPage):
    """Edits the comparison settings of `widget`, and calls `on_change` after each edit."""

    title = "Choose α"
    tooltip = "Accuracy and reduct size for each α, measure and learner."
    chart: AlphaChart
    table: ResultTableView

    def __init__(self, widget: OWWidget, on_change: Callable[[], object]) -> None:
        super().__init__(stack := QStackedWidget())
        self._widget, self._on_change = widget, on_change
        self.chart, self.table = AlphaChart(), ResultTableView()
        stack.addWidget(self.chart)
        stack.addWidget(self.table)

        labels = {name: format_measure_name(name) for name in SIMILARITY_MEASURES}
        layout, self.measure_boxes = self._add_check_box_row(
            "Measures", "compared_measures", labels
        )
        self._add_combo_box(layout, "use_dai_alphas", "The values of α to try.", _ALPHA_CHOICES)
        layout, self.learner_boxes = self._add_check_box_row(
            "Learners", "compared_learners", _LEARNER_LABELS
        )
        tooltip = "The distance of KNN and PNN. Dai et al. use the possible degree."
        self._add_combo_box(layout, "learner_distance", tooltip, DISTANCE_CHOICES)
        self._add_combo_box(layout, "folds", "Cross-validation.", _FOLD_CHOICES)

        self.table_box = QCheckBox("Show as a table", toolTip="Show the Comparison output.")
        self.table_box.toggled.connect(lambda is_checked: stack.setCurrentIndex(int(is_checked)))
        self.options_layout.addWidget(self.table.create_copy_button())
        self.options_layout.addWidget(self.table_box)
        self.options_layout.addStretch()
        tooltip = "Fill the Comparison output even while this tab is not open."
        self.options_layout.addWidget(
            create_check_box(widget, "keep_comparison", "Keep up to date", tooltip, on_change)
        )

    def _add_check_box_row(
        self, title: str, setting: str, labels: Mapping[Any, str]
    ) -> tuple[QHBoxLayout, dict[Any, QCheckBox]]:
        """Add a row above the caption, with a check box for each item of the list `setting`."""
        layout, boxes = QHBoxLayout(), {}
        layout.addWidget(QLabel(f"{title}:"))
        for value, label in labels.items():
            boxes[value] = QCheckBox(label, toolTip=f"Include {label} in the comparison.")
            boxes[value].clicked.connect(partial(self._on_box_clicked, setting, boxes))
            layout.addWidget(boxes[value])
        layout.addStretch()
        self.layout().insertLayout(self.layout().indexOf(self.caption_label), layout)
        return layout, boxes

    def _add_combo_box(self, layout: QHBoxLayout, setting: str, tooltip: str, choices: Any) -> None:
        box = ValueComboBox(
            tooltip, choices, min(20, max(len(label) for label, _ in choices.values()))
        )
        layout.addWidget(box.bind_setting(self._widget, setting, self._on_change))

    def _on_box_clicked(self, setting: str, boxes: dict[Any, QCheckBox], *_: object) -> None:
        """Store the checked values. The last one cannot be unchecked."""
        if values := [value for value, box in boxes.items() if box.isChecked()]:
            setattr(self._widget, setting, values)
            self._on_change()
        self.update_controls()

    def update_controls(self) -> None:
        """Check the boxes of the compared measures and learners."""
        widget = self._widget
        for boxes, values in (
            (self.measure_boxes, widget.compared_measures or [widget.measure]),
            (self.learner_boxes, widget.compared_learners),
        ):
            for value, box in boxes.items():
                box.setChecked(value in values)

    def show_comparison(self, results: ReductResults | None) -> None:
        """Show `results.comparison`, or clear the page if there is none."""
        if results is None or results.comparison is None:
            self.chart.show_comparison(None, 0)
            self.table.show_table(None)
            self.caption_label.clear()
            return
        comparison, table = results.comparison, results.comparison.table
        self.chart.show_comparison(comparison, results.result.alpha)
        self.table.show_table(table, [*table.domain.attributes, *table.domain.metas])
        self.caption_label.setText(format_comparison_caption(comparison, len(results.reduced_data)))

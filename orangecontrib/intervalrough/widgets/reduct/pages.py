"""The tab pages of Entropy Reduct, one for each view of the results."""

from collections.abc import Sequence

import numpy as np
from AnyQt.QtCore import pyqtSignal as Signal
from AnyQt.QtWidgets import QHBoxLayout, QSplitter, QTableView, QVBoxLayout, QWidget

from ...core.reducts.enumeration import Reducts
from ...core.reducts.regions import Regions
from ...data.table.formatting import format_percent
from ...data.table.row_labels import create_row_labeler
from ...reduct_analysis.cache import ReductResults
from ..utils.bar_chart import PercentageChart
from ..utils.chart import Chart
from ..utils.controls import create_button, create_label
from ..utils.table_columns import ViewColumn
from ..utils.table_view import LazyTableView
from . import messages
from .attribute_table import AttributeTableView
from .trace_chart import TraceChart


class TabPage(QWidget):
    """A page with a caption above `body`, and a row for options below it."""

    title = ""
    tooltip = ""
    chart: Chart | None = None
    table: LazyTableView | None = None

    def __init__(self, body: QWidget) -> None:
        super().__init__()
        self.caption_label = create_label()
        self.options_layout = QHBoxLayout()
        layout = QVBoxLayout(self)
        layout.addWidget(self.caption_label)
        layout.addWidget(body, stretch=1)
        layout.addLayout(self.options_layout)


class TracePage(TabPage):
    """The entropy trace of the forward selection."""

    title = "Search"
    tooltip = "How much each pick adds, and how much each attribute tells alone."
    chart: TraceChart

    def __init__(self) -> None:
        super().__init__(chart := TraceChart())
        self.chart = chart
        self.caption_label.hide()


class AttributesPage(TabPage):
    """The editor of forced and excluded attributes, and of attribute costs."""

    title = "Your choices"
    tooltip = "Attributes to always keep or never use, and what each costs."
    table: AttributeTableView

    def __init__(self) -> None:
        super().__init__(table := AttributeTableView())
        self.table = table
        self.caption_label.setText(
            "Mark what must be kept or must not be used. An attribute that costs 3 has to tell "
            "three times as much as one that costs 1."
        )


class ReductsPage(TabPage):
    """The enumerated reducts, and the fraction of them that contains each attribute."""

    title = "All reducts"
    tooltip = "Every minimal set of attributes that meets the exact criterion."
    reduct_selected = Signal(tuple)
    """Emitted with the attribute names of the selected reduct, or with () for no selection."""
    chart: PercentageChart
    table: LazyTableView

    def __init__(self) -> None:
        super().__init__(splitter := QSplitter(childrenCollapsible=False))
        self._reducts: Reducts | None = None
        self.table = LazyTableView(
            "Choose a reduct to send it to the data outputs.",
            QTableView.SingleSelection,
            wrapped_column=1,
            sortable=False,
        )
        self.table.rows_selected.connect(self._on_rows_selected)
        self.chart = PercentageChart("Core attributes are blue.", "Share of the reducts, %")
        splitter.addWidget(self.table)
        splitter.addWidget(self.chart)
        splitter.setSizes([500, 350])
        self.clear_button = create_button(
            "Clear Choice",
            "Send the result of the search again, not a reduct from this list.",
            lambda: self.reduct_selected.emit(()),
        )
        self.options_layout.addWidget(self.clear_button)
        self.options_layout.addStretch()

    def show_reducts(self, results: ReductResults | None) -> None:
        """Show `results.reducts`, and select the one that the user has chosen for the outputs."""
        self.clear_button.setEnabled(results is not None and results.is_user_selected)
        reducts = results.reducts if results else None
        if reducts is not self._reducts:
            self._set_reducts(reducts)
        if results is None or reducts is None:
            self.caption_label.clear()
            return
        self.caption_label.setText(messages.format_reducts_caption(reducts, results.result))
        selected_rows = []
        if results.is_user_selected:
            output_names = set(results.output_attributes)
            selected_rows = [row for row, names in enumerate(reducts) if set(names) == output_names]
        self.table.select_rows(selected_rows)

    def _set_reducts(self, reducts: Reducts | None) -> None:
        self._reducts = reducts
        text_rows = [(str(len(names)), ", ".join(names) or "(none)") for names in reducts or ()]
        self.table.set_text_rows(("Size", "Attributes"), text_rows)
        if reducts is None:
            self.chart.set_fractions({}, ())
        else:
            self.chart.set_fractions(reducts.attribute_frequencies, reducts.core)

    def _on_rows_selected(self) -> None:
        if self._reducts is not None:
            rows = self.table.selected_rows.tolist()
            self.reduct_selected.emit(self._reducts[rows[0]] if rows else ())


class StabilityPage(TabPage):
    """Stability selection: each attribute's selection frequency over subsamples."""

    title = "Stability"
    tooltip = "How often each attribute is kept when the search is repeated on other rows."
    chart: PercentageChart

    def __init__(self) -> None:
        chart = PercentageChart(
            "The attributes of the current result are blue.", "Kept in resamples, %"
        )
        super().__init__(chart)
        self.chart = chart

    def show_stability(self, results: ReductResults | None) -> None:
        """Show `results.stability`, or clear the page if there is none."""
        if results is None or results.stability is None:
            self.chart.set_fractions({}, ())
            self.caption_label.clear()
        else:
            self.chart.set_fractions(results.stability, results.result.attributes)
            self.caption_label.setText(messages.format_stability_caption(len(results.reduced_data)))


class RegionsPage(TabPage):
    """The rows of the rough-set boundary region, and the sizes of the class approximations."""

    title = "Doubtful rows"
    tooltip = "The rows that look like rows of another class."
    table: LazyTableView

    def __init__(self) -> None:
        super().__init__(
            table := LazyTableView("Select rows to send them to the Selected Data output.")
        )
        self.table = table
        self._regions: Regions | None = None
        self.approximations_label = create_label()
        self.options_layout.addWidget(self.approximations_label)

    def show_regions(self, results: ReductResults | None) -> None:
        """Show `results.regions`. If they are already shown, the selection is kept."""
        regions = results.regions if results else None
        if regions is self._regions:
            return
        self._regions = regions
        is_predictive = results is not None and results.result.settings.is_predictive
        self.caption_label.setText(
            messages.format_regions_caption(regions, is_predictive) if regions else ""
        )
        if (
            results is None
            or results.annotated_data is None
            or regions is None
            or regions.same_class_counts is None
        ):
            self.table.set_columns(())
            self.approximations_label.clear()
            return
        data = results.annotated_data
        class_names = data.domain.class_var.values
        columns = [
            ViewColumn("Row", create_row_labeler(results.reduced_data), np.arange(len(data))),
            _build_class_column("Class", data.Y, class_names),
            *_build_neighbor_columns(regions.neighborhood_sizes, regions.same_class_counts),
        ]
        # Predictive neighborhoods are wide by design, so nearly every row is in the boundary.
        # Only the rows whose class is a minority in their neighborhood are listed.
        if is_predictive and (codes := regions.top_other_class_codes) is not None:
            columns.append(_build_class_column("Commonest among them", codes, class_names))
            self.table.set_columns(columns, regions.minority_rows)
            self.approximations_label.clear()
            return
        class_sets = data.get_column(data.domain.metas[-2])  # added by `append_region_metas`
        columns.append(ViewColumn("Possible classes", class_sets.__getitem__, class_sets))
        self.table.set_columns(columns, regions.boundary_rows)
        self.approximations_label.setText(messages.format_approximation_sizes(regions, class_names))
        self.approximations_label.setToolTip(
            messages.format_approximations_tooltip(regions, results.result)
        )


def _build_class_column(title: str, codes: np.ndarray, class_names: Sequence[str]) -> ViewColumn:
    return ViewColumn(title, lambda row: class_names[int(codes[row])], codes)


def _build_neighbor_columns(
    neighborhood_sizes: np.ndarray, same_class_counts: np.ndarray
) -> list[ViewColumn]:
    """Return the columns of the neighbor count and of the fraction with the row's class.

    Both arrays have shape (row_count,) and count the row itself. So does the first column, as
    in the papers and in Annotated Data; the fraction is over the other rows.
    """
    same_class_fractions = (same_class_counts - 1) / (neighborhood_sizes - 1).clip(1)
    return [
        ViewColumn.from_values(
            "Similar rows",
            neighborhood_sizes,
            "{:,}",
            "The rows in its neighbourhood, including itself.",
        ),
        ViewColumn(
            "Others of its class",
            lambda row: format_percent(same_class_fractions[row]),
            same_class_fractions,
            is_numeric=True,
            tooltip="The share of the other similar rows that have its class.",
        ),
    ]

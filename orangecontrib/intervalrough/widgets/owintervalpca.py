"""The Interval PCA widget."""

import numpy as np
from AnyQt.QtCore import QPointF, QSize
from AnyQt.QtWidgets import QTableView
from Orange.data import Table
from Orange.preprocess import Preprocess
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.widgetpreview import WidgetPreview
from Orange.widgets.widget import Input, Msg, Output, OWWidget

from ..core.errors import WEIGHTS_IGNORED_MESSAGE
from ..core.messages import format_count, format_names
from ..data.table.formatting import format_percent
from ..projection import IntervalPCA, IntervalPCAModel
from .utils.bar_chart import BarPlot
from .utils.base import BackgroundWidget, TaskProgressCallback, load_example_data
from .utils.chart import Chart
from .utils.controls import create_form_box, create_label, create_spin_box
from .utils.report_sections import report_method_notes, report_summary
from .utils.table_columns import ViewColumn, build_signed_bar_column
from .utils.table_view import LazyTableView

_MIN_BAR_COUNT = 8

_METHOD_NOTE = (
    "The variance is that of the standardised centres of these rows. An attribute whose ranges are "
    "far wider than its centres vary counts for less."
)


class VarianceChart(Chart):
    """A bar chart of the explained variance ratios."""

    def __init__(self) -> None:
        super().__init__("Each component's share of the variance. The blue ones are in the output.")
        self._bar_plot = BarPlot(self, "{:.1f}%")
        self.set_model(None)

    def set_model(self, model: IntervalPCAModel | None) -> None:
        self._model = model
        self.redraw()

    def redraw(self) -> None:
        component_count = len(self._model.names) if self._model else 0
        ratios = (
            self._model.spectrum[: max(component_count + 2, _MIN_BAR_COUNT)] if self._model else ()
        )
        values = {f"PC{index + 1}": 100 * ratio for index, ratio in enumerate(ratios)}
        self._bar_plot.draw_bars(values, list(values)[:component_count], "Variance explained, %")

    def get_tooltip_lines(self, position: QPointF) -> list[str]:
        return self._bar_plot.get_tooltip_lines(position)


class OWIntervalPCA(BackgroundWidget):
    """Principal component analysis of intervals, by the centers method."""

    name = "Interval PCA"
    description = "Sum up many intervals in a few components, which are intervals too."
    icon = "icons/IntervalPCA.svg"
    priority = 60
    keywords = "principal component analysis, projection, map, centres, symbolic, interval"
    graph_name = "figure"
    settings_version = 1

    class Inputs:
        data = Input("Data", Table)

    class Outputs:
        data = Output("Transformed Data", Table, default=True)
        components = Output("Components", Table, explicit=True)
        preprocessor = Output("Preprocessor", Preprocess, default=True)

    class Warning(OWWidget.Warning):
        weights = Msg(WEIGHTS_IGNORED_MESSAGE)

    class Information(OWWidget.Information):
        categories = Msg("Categories and sets take no part, and become metas: {}.")

    n_components: int = Setting(2)
    auto_apply: bool = Setting(True)

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.model: IntervalPCAModel | None = None
        form = create_form_box(self.controlArea, "Output")
        tooltip = "How many components to keep. Two make a map."
        form.addRow(
            "Components:",
            create_spin_box(self, "n_components", (1, 100, 1), tooltip, self._on_settings_changed),
        )
        self.summary = create_label()
        form.addRow(self.summary)
        gui.rubber(self.controlArea)
        gui.auto_apply(self.buttonsArea, self, "auto_apply")
        self.chart = VarianceChart()
        self.figure = self.chart.get_export_scene()
        tooltip = "How much each attribute counts in each component. A minus turns it round."
        self.loadings = LazyTableView(tooltip, QTableView.NoSelection)
        self.loadings.horizontalHeader().setStretchLastSection(False)
        main_box = gui.hBox(self.mainArea)
        for view, stretch in (self.chart, 2), (self.loadings, 3):
            main_box.layout().addWidget(view, stretch)
        self.resize_to_size_hint()
        self.commit.now()

    def sizeHint(self) -> QSize:
        return QSize(960, 440)

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data = data
        self.Warning.weights(shown=data is not None and data.has_weights())
        self.commit.now()

    def _on_settings_changed(self) -> None:
        self.cancel_stale_job()
        self.commit.deferred()

    @gui.deferred
    def commit(self) -> None:
        data, pca = self.data, IntervalPCA(self.n_components)
        self.Outputs.preprocessor.send(pca.preprocessor)
        if data is None:
            self.cancel_and_clear()
            return

        def fit_transform(_: TaskProgressCallback) -> tuple[IntervalPCAModel, Table]:
            model = pca(data)
            return model, model(data)

        self.start_job(fit_transform)

    def on_done(self, result: tuple[IntervalPCAModel, Table] | None) -> None:
        model, data = result or (None, None)
        self.model = model
        self.chart.set_model(model)
        self.summary.setText("")
        self.loadings.set_columns([])
        if model is not None:
            ratio, component_count = model.explained_variance_ratio_.sum(), len(model.names)
            percent = format_percent(round(ratio, 9))  # all ratios sum to 1 only up to rounding
            self.summary.setText(
                f"Variance explained by {format_count(component_count, 'component')}: {percent}."
            )
            columns = [ViewColumn("Attribute", model.attributes.__getitem__)]
            for name, values in zip(model.names, model.components_, strict=True):
                columns += [
                    ViewColumn.from_values(name, values, "{:+.2f}"),
                    build_signed_bar_column(values),
                ]
            self.loadings.set_columns(
                columns, np.argsort(-np.abs(model.components_[0]), kind="stable")
            )
        categorical_names = []
        if self.data is not None and model is not None:
            categorical_names = [
                variable.name for variable in self.data.domain.attributes if variable.is_discrete
            ]
        self.Information.categories(format_names(categorical_names), shown=bool(categorical_names))
        self.Outputs.data.send(data)
        self.Outputs.components.send(model and model.build_loadings_table())

    def clear_results(self) -> None:
        self.on_done(None)

    def send_report(self) -> None:
        if (model := self.model) is None:
            return
        magnitudes = np.abs(model.components_[0])
        leading_names = [
            model.attributes[index]
            for index in np.argsort(-magnitudes)[:3]
            if magnitudes[index] > magnitudes.max() / 2
        ]
        loadings_message = f"The first component draws most on {format_names(leading_names)}."
        report_summary(self, f"{self.summary.text()} {loadings_message}")
        self.report_plot()
        self.report_table_view("Loadings", self.loadings, 25)
        report_method_notes(self, [_METHOD_NOTE])
        self.report_text_items("Settings", [("Components", len(model.names))])


if __name__ == "__main__":
    WidgetPreview(OWIntervalPCA).run(load_example_data())

"""The Interval Plot widget."""

from dataclasses import replace

import numpy as np
from AnyQt.QtCore import QSize
from AnyQt.QtWidgets import QStackedWidget
from Orange.data import Domain, Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.annotated_data import ANNOTATED_DATA_SIGNAL_NAME, create_annotated_table
from Orange.widgets.utils.plot import OWPlotGUI
from Orange.widgets.utils.widgetpreview import WidgetPreview
from Orange.widgets.widget import Input, Msg, Output, OWWidget

from ..core.errors import IntervalDataError
from ..core.messages import format_count
from ..data.parsing.columns import get_cell_text
from ..data.table.panel_roles import find_panel_variables
from ..data.table.tags import LOWER, UPPER, get_tag
from ..data.table.targets import get_target_name
from .plot.color_groups import assign_color_groups
from .plot.forecast_overlay import ForecastOverlay
from .plot.geometry import MAX_GROUP_COUNT
from .plot.graph import IntervalGraph
from .plot.layers import MAX_LABEL_COUNT
from .plot.messages import format_plot_summary
from .plot.plot_data import PlotData, build_plot_data
from .plot.plot_spec import MAX_PROFILE_AXIS_COUNT, PROFILES, RANGES, RECTANGLES, TIMELINE, PlotSpec
from .utils.base import BackgroundWidget, load_example_data
from .utils.controls import (
    ValueComboBox,
    create_check_box,
    create_form_box,
    create_spin_box,
    set_form_row_visible,
)
from .utils.report_sections import report_method_notes, report_summary
from .utils.saved_selection import SavedSelectionMixin

_VIEWS = {
    RECTANGLES: ("Rectangles", "Two attributes; each row is a box."),
    RANGES: ("Ranges", "One attribute; each row is a bar."),
    PROFILES: ("Profiles", "All attributes; a band for each class and each selected row."),
    TIMELINE: ("Over time", "One attribute along a date; a band for each colour."),
}
_NO_COLUMN = ""
# These limits keep a tooltip or a label from covering the plot.
_MAX_TOOLTIP_COLUMN_COUNT = 6
_MAX_TOOLTIP_TEXT_LENGTH, _MAX_LABEL_LENGTH = 80, 40


class OWIntervalPlot(BackgroundWidget, SavedSelectionMixin):
    """Plots of intervals as rectangles, ranges, profiles or envelopes over time."""

    name = "Interval Plot"
    description = "See intervals as rectangles, ranges, profiles, or bands over time."
    icon = "icons/IntervalPlot.svg"
    priority = 40
    keywords = "interval, range, rectangle, box, profile, forecast, symbolic, visualization"
    graph_name = "figure"
    settings_version = 1

    class Inputs:
        data = Input("Data", Table, default=True)
        data_subset = Input("Data Subset", Table)
        forecast = Input("Forecast", Table)

    class Outputs:
        selected_data = Output("Selected Data", Table, default=True)
        annotated_data = Output(ANNOTATED_DATA_SIGNAL_NAME, Table)

    class Warning(OWWidget.Warning):
        foreign_subset = Msg("Some rows of the subset are not in the data.")
        bad_forecast = Msg("{}")

    class Information(OWWidget.Information):
        not_shown = Msg("{}")

    view: str = Setting(RECTANGLES)
    # Column names. None, or a name that the data lacks, selects the default.
    attr_x: str | None = Setting(None, schema_only=True)
    attr_y: str | None = Setting(None, schema_only=True)
    attr_time: str | None = Setting(None, schema_only=True)
    attr_color: str | None = Setting(None, schema_only=True)
    attr_label: str | None = Setting(None, schema_only=True)
    centres_only: bool = Setting(False, schema_only=True)
    periods_shown: int = Setting(60)
    opacity: int = Setting(30)
    show_legend: bool = Setting(True)
    auto_apply: bool = Setting(True)

    def __init__(self) -> None:
        super().__init__()
        self.data: PlotData | None = None
        self._subset: Table | None = None
        self._predictions: Table | None = None
        self._forecast: ForecastOverlay | None = None
        self.setup_saved_selection()
        self.graph = IntervalGraph()
        self.figure = self.graph.get_export_scene()
        self.graph.selection_changed.connect(self._on_selection_changed)
        self.mainArea.layout().addWidget(self.graph)
        self.resize_to_size_hint()

        def create_combo(setting: str, tooltip: str, *, keep_zoom: bool = False) -> ValueComboBox:
            return ValueComboBox(tooltip).bind_setting(
                self, setting, lambda: self._update_plot(keep_zoom=keep_zoom)
            )

        form = create_form_box(self.controlArea, True)
        view = ValueComboBox("How the intervals are drawn.", _VIEWS)
        form.addRow("View:", view.bind_setting(self, "view", self._update_forecast_and_plot))
        x_combo_stack = QStackedWidget()
        x_combo_stack.addWidget(create_combo("attr_x", "The horizontal attribute."))
        x_combo_stack.addWidget(
            create_combo("attr_time", "The date, or whatever else puts the rows in order.")
        )
        x_combo_stack.setSizePolicy(self.controls.attr_x.sizePolicy())
        form.addRow("Axis x:", x_combo_stack)
        form.addRow("Axis y:", create_combo("attr_y", "The vertical attribute."))
        tooltip = "How many periods of the history are drawn before the forecast."
        form.addRow(
            "Periods:",
            create_spin_box(self, "periods_shown", (1, 100_000, 10), tooltip, self._update_plot),
        )
        tooltip = "Draw each interval as its centre, for when the boxes pile up."
        form.addRow(
            create_check_box(self, "centres_only", "Show centres only", tooltip, self._update_plot)
        )
        form = create_form_box(self.controlArea, True)
        form.addRow("Color:", create_combo("attr_color", "Colour, and group, the rows by this."))
        tooltip = f"With more than {MAX_LABEL_COUNT} rows, only selected ones are labelled."
        form.addRow("Label:", create_combo("attr_label", tooltip, keep_zoom=True))
        opacity = gui.hSlider(
            None,
            self,
            "opacity",
            minValue=0,
            maxValue=100,
            createLabel=False,
            callback=self._update_style,
        )
        opacity.setToolTip("How solid the boxes and bands are.")
        form.addRow("Opacity:", opacity)
        tooltip = "Name the colours."
        form.addRow(
            gui.checkBox(
                None,
                self,
                "show_legend",
                "Show legend",
                callback=self._update_style,
                tooltip=tooltip,
            )
        )
        gui.rubber(self.controlArea)
        self.plot_gui = OWPlotGUI(self)
        self.plot_gui.box_zoom_select(self.controlArea)
        gui.auto_send(self.buttonsArea, self, "auto_apply")
        self._update_plot()

    def sizeHint(self) -> QSize:
        return QSize(1000, 640)

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data = None
        self.reset_selection(data)
        self._update_forecast_and_plot()
        if data is None:
            self.cancel_and_clear()
        else:
            self.start_job(lambda _: build_plot_data(data))

    @Inputs.data_subset
    def set_subset(self, subset: Table | None) -> None:
        self._subset = subset
        self._update_style()

    @Inputs.forecast
    def set_forecast(self, predictions: Table | None) -> None:
        self._predictions = predictions
        if predictions is not None and self.view == RECTANGLES and not (self.attr_x or self.attr_y):
            self.view = TIMELINE
        self._update_forecast_and_plot()

    def _update_forecast_and_plot(self) -> None:
        self._forecast = None
        self.Warning.bad_forecast.clear()
        if self.data is not None and self._predictions is not None:
            try:
                self._forecast = ForecastOverlay.from_predictions(self._predictions, self.data)
            except IntervalDataError as error:
                self.Warning.bad_forecast(str(error))
        self._populate_combos()
        self._update_plot()

    def on_done(self, data: PlotData | None) -> None:
        self.data = data
        if data is not None:
            self.discard_saved_selection()
            self.graph.selection = np.isin(np.arange(len(data.table)), self.selection)
        self._update_forecast_and_plot()
        self.commit.now()

    def clear_results(self) -> None:
        self.on_done(None)

    def _populate_combos(self) -> None:
        controls, data = self.controls, self.data
        domain = data.table.domain if data else Domain([])
        variables = domain.class_vars + domain.metas + domain.attributes
        for combo in controls.attr_x, controls.attr_y:
            combo.set_names(data.dataset.names if data else ())
        controls.attr_time.set_names(data.time_axes if data else ())
        color_names = [
            variable.name
            for variable in variables
            if variable.is_discrete
            or (variable.is_continuous and get_tag(variable)[0] not in (LOWER, UPPER))
        ]
        controls.attr_color.set_names(color_names, {_NO_COLUMN: ("(Same color)", "")})
        label_names = [
            variable.name
            for variable in variables
            if variable.is_string or variable.is_discrete or variable in domain.metas
        ]
        controls.attr_label.set_names(label_names, {_NO_COLUMN: ("(No labels)", "")})
        if data is None:
            return
        target = next((variable.name for variable in domain.class_vars), _NO_COLUMN)
        defaults = {
            "attr_x": data.ranked_names[0],
            "attr_y": data.ranked_names[min(1, len(data.ranked_names) - 1)],
            "attr_time": next(iter(data.time_axes)),
            "attr_color": target,
            "attr_label": _NO_COLUMN,
        }
        if self.view == TIMELINE and (self._forecast or domain.has_continuous_class):
            # Coloring by a numeric target would split the envelope into five.
            subject = find_panel_variables(domain).subject
            defaults["attr_color"] = subject.name if subject and subject.is_discrete else _NO_COLUMN
        time = find_panel_variables(domain).time
        if time is not None and time.name in data.time_axes:
            defaults["attr_time"] = time.name
        if self.view == TIMELINE and domain.class_var and get_target_name(domain) in data.variables:
            defaults["attr_y"] = get_target_name(domain)
        if self.view == TIMELINE and self._forecast:
            defaults.update(
                attr_y=self._forecast.attribute_name, attr_time=self._forecast.time_name
            )
        for setting, default in defaults.items():
            combo = getattr(controls, setting)
            combo.set_value(getattr(self, setting))
            if combo.value() is None:
                combo.set_value(default)

    def _update_style(self) -> None:
        self._update_plot(keep_zoom=True)

    def _update_plot(self, *, keep_zoom: bool = False) -> None:
        set_form_row_visible(self.controls.attr_x.parent(), self.view != PROFILES)
        self.controls.attr_x.parent().setCurrentIndex(1 if self.view == TIMELINE else 0)
        set_form_row_visible(self.controls.attr_y, self.view in (RECTANGLES, TIMELINE))
        self.Warning.foreign_subset.clear()
        plot_spec = self._add_forecast(self._build_plot_spec(self.data)) if self.data else None
        set_form_row_visible(self.controls.periods_shown, bool(plot_spec and plot_spec.forecast))
        self.graph.set_plot_spec(plot_spec, keep_zoom=keep_zoom)
        messages = self._list_omission_messages(plot_spec) if plot_spec else []
        self.Information.not_shown(" ".join(messages), shown=bool(messages))

    def _build_plot_spec(self, data: PlotData) -> PlotSpec:
        table, controls = data.table, self.controls
        x, y = controls.attr_x.value(), controls.attr_y.value()
        axis_names = [x]
        if self.view == RECTANGLES and y != x:
            axis_names = [x, y]
        elif self.view == TIMELINE:
            x, axis_names = controls.attr_time.value(), [y]
        subset = None
        if self._subset is not None:
            subset = np.isin(table.ids, self._subset.ids)
            self.Warning.foreign_subset(shown=not np.isin(self._subset.ids, table.ids).all())

        def format_cell(name: str, row: int) -> str:
            return get_cell_text(table, table.domain[name], row)

        def format_tooltip_lines(row: int) -> list[str]:
            variables = (table.domain.class_vars + table.domain.metas)[:_MAX_TOOLTIP_COLUMN_COUNT]
            cells = [
                (variable.name, format_cell(variable.name, row)[:_MAX_TOOLTIP_TEXT_LENGTH] or "?")
                for variable in variables
            ]
            cells += [(name, data.format_cell(name, row)) for name in axis_names]
            return [f"{name} = {cell}" for name, cell in cells]

        def format_label(row: int) -> str:
            return format_cell(label_name, row)[:_MAX_LABEL_LENGTH]

        label_name = controls.attr_label.value()
        groups, group_names, colors = assign_color_groups(table, controls.attr_color.value())
        return PlotSpec(
            data=data.centers if self.centres_only else data,
            centers_only=self.centres_only,
            view=self.view,
            x=x,
            y=y,
            color_attribute=controls.attr_color.value() or "",
            groups=groups,
            group_names=group_names,
            colors=colors,
            format_label=format_label if label_name else None,
            format_tooltip_lines=format_tooltip_lines,
            subset=subset,
            opacity=self.opacity / 100,
            show_legend=self.show_legend,
        )

    def _add_forecast(self, plot_spec: PlotSpec) -> PlotSpec:
        forecast, axes = self._forecast, (plot_spec.view, plot_spec.x, plot_spec.y)
        if forecast is None or axes != (TIMELINE, forecast.time_name, forecast.attribute_name):
            return plot_spec
        groups = forecast.assign_color_groups(
            self.controls.attr_color.value(), list(plot_spec.group_names)
        )
        start_time = forecast.find_start_time(self.periods_shown)
        return replace(plot_spec, forecast=forecast, forecast_groups=groups, start_time=start_time)

    def _list_omission_messages(self, plot_spec: PlotSpec) -> list[str]:
        messages, boxes = [], self.graph.boxes
        hidden_count = 0 if boxes is None else len(plot_spec.groups) - len(boxes.row_indices)
        if plot_spec.forecast:
            hidden_count -= int(
                (plot_spec.data.time_axes[plot_spec.x][0] < plot_spec.start_time).sum()
            )
        elif self._forecast:
            name, time = self._forecast.attribute_name, self._forecast.time_name
            messages.append(f"The forecast is drawn Over time, for '{name}' along '{time}'.")
        if hidden_count:
            messages.append(f"Not shown: {format_count(hidden_count, 'row')} with missing values.")
        if boxes is None and len(plot_spec.data.dataset.names) > MAX_PROFILE_AXIS_COUNT:
            messages.append(f"Only the first {MAX_PROFILE_AXIS_COUNT} attributes are shown.")
        if np.count_nonzero(np.bincount(plot_spec.groups)) > MAX_GROUP_COUNT:
            messages.append(
                f"Only the {MAX_GROUP_COUNT} largest groups have a legend entry and a mean."
            )
        return messages

    def _on_selection_changed(self) -> None:
        self.set_selection(np.flatnonzero(self.graph.selection).tolist())
        self.commit.deferred()

    @gui.deferred
    def commit(self) -> None:
        selected = annotated = None
        if self.data is not None:
            table = self.data.table
            selected = table[self.selection] if self.selection else None
            annotated = create_annotated_table(table, self.selection)
        self.Outputs.selected_data.send(selected)
        self.Outputs.annotated_data.send(annotated)

    def send_report(self) -> None:
        plot_spec = self.graph.plot_spec
        if plot_spec is None:
            return
        report_summary(self, format_plot_summary(plot_spec))
        self.report_plot()
        report_method_notes(self, self._list_omission_messages(plot_spec))
        settings = [("View", _VIEWS[self.view][0])]
        if self.view != PROFILES:
            settings.append(("Axis x", plot_spec.x))
        if self.view in (RECTANGLES, TIMELINE):
            settings.append(("Axis y", plot_spec.y))
        settings.append(("Color", self.controls.attr_color.value() or "none"))
        settings.append(("Drawn as", "centres only" if self.centres_only else "whole intervals"))
        self.report_text_items("Settings", settings)


if __name__ == "__main__":
    WidgetPreview(OWIntervalPlot).run(load_example_data())

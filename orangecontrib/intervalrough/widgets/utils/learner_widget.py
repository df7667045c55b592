"""The base classes of the learner widgets."""

import warnings
from typing import Any

from AnyQt.QtWidgets import QFormLayout
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.owlearnerwidget import OWBaseLearner
from Orange.widgets.widget import Msg, Output

from ...core.distances.definitions import DistanceName
from ...core.messages import format_count
from ...core.progress import progress_scope
from ...data.table.targets import count_labeled_rows, get_target_name
from ...explanation.tables import build_importances_table, build_weights_table
from .bar_chart import PercentageChart
from .base import BackgroundWidget
from .controls import (
    DISTANCE_CHOICES,
    EQUAL_PRIORS_TEXTS,
    ValueComboBox,
    create_check_box,
    create_form_box,
    create_label,
    create_spin_box,
)
from .learner_messages import (
    IMPORTANCE_CAVEAT,
    IMPORTANCE_DEFINITION,
    format_importances_message,
    format_target_outliers_message,
    format_used_attributes_message,
)
from .report_sections import format_attribute_names, report_method_notes, report_summary

_MAX_IMPORTANCE_BAR_COUNT = 12


class IntervalLearnerWidget(OWBaseLearner, BackgroundWidget, openclass=True):  # type: ignore[call-arg]
    """A learner widget that fits on a worker thread and summarizes the fitted model."""

    model: Any
    settings_version = 1

    class Error(OWBaseLearner.Error):
        computation_failed = Msg("{}")

    def add_parameter_controls(self, form: QFormLayout) -> None:
        """Add the controls of the learner's parameters to `form`."""
        raise NotImplementedError

    def get_learner_arguments(self) -> dict[str, Any]:
        """Return the keyword arguments of `LEARNER` for the current settings."""
        raise NotImplementedError

    def add_main_layout(self) -> None:
        """Add the Parameters and Model boxes."""
        form = create_form_box(self.controlArea, "Parameters")
        self.parameters_box = form.parentWidget()
        self.add_parameter_controls(form)
        self.model_box = gui.vBox(self.controlArea, "Model")
        self.summary_label, self.used_attributes_label = create_label(), create_label()
        for label in self.summary_label, self.used_attributes_label:
            self.model_box.layout().addWidget(label)
        self.add_model_view()
        self.show_model()

    def add_model_view(self) -> None:
        """Add a view of the fitted model. By default there is none."""

    def add_bottom_buttons(self) -> None:
        """Add the Apply button."""
        # `OWBaseLearner` triggers Orange's own warning about a commit that is not deferred.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "decorate .* with @gui.deferred")
            super().add_bottom_buttons()

    def create_learner(self) -> Any:
        """Return a learner with the current settings and preprocessors."""
        return self.LEARNER(preprocessors=self.preprocessors, **self.get_learner_arguments())

    def settings_changed(self, *_: Any) -> None:
        """Cancel the running fit, and apply the settings if auto-apply is on."""
        self.cancel_stale_job()
        super().settings_changed()

    def update_model(self) -> None:
        """Start fitting, or clear the results if the data or the learner is missing."""
        self.model = None
        learner, data = self.learner, self.data
        if data is None or learner is None:
            self.cancel_and_clear()
        else:
            self.start_job(lambda _: self.fit_model(learner, data))
            self.show_model()

    def fit_model(self, learner: Any, data: Table) -> Any:
        """Fit `learner` on the worker thread, and return the argument for `on_done`."""
        return learner(data)

    def on_done(self, model: Any) -> None:
        """Send and show the fitted model."""
        self.model = model
        if model is not None:
            model.name, model.instances = self.effective_learner_name(), self.data
        self.Outputs.model.send(model)
        self.show_model()

    def clear_results(self) -> None:
        """Clear the model's views and outputs."""
        self.on_done(None)

    def format_model_summary(self) -> str:
        """Return the text of `summary_label` for a fitted model."""
        return f"Fitted to {format_count(count_labeled_rows(self.data), 'row')}."

    def show_model(self) -> None:
        """Update the Model box from the model, or from the job's state if there is no model."""
        if self.model is not None:
            self.summary_label.setText(self.format_model_summary())
        elif self.task is not None:
            self.summary_label.setText("Fitting…")
        elif self.data is None:
            self.summary_label.setText("Connect data to see the model. Test & Score needs none.")
        else:
            self.summary_label.clear()
        self.used_attributes_label.setText(
            format_used_attributes_message(self.model.used_attributes) if self.model else ""
        )

    def send_report(self) -> None:
        """Report the settings, the training row count and the attributes used."""
        items = [("Name", self.effective_learner_name()), *self.get_learner_parameters()]
        if self.model is not None:
            items += [("Training rows", f"{count_labeled_rows(self.data):,}")]
            items += [("Attributes used", format_attribute_names(self.model.used_attributes))]
        self.report_text_items("Settings", items)


class ImportanceLearnerWidget(IntervalLearnerWidget, openclass=True):  # type: ignore[call-arg]
    """A learner widget that charts feature importances, and outputs them and learned weights."""

    class Outputs(OWBaseLearner.Outputs):
        importances = Output("Importances", Table, explicit=True)
        weights = Output("Attribute Weights", Table, explicit=True)

    class Information(OWBaseLearner.Information):
        target_outliers = Msg("{}")

    equal_priors: bool = Setting(False)

    def add_parameter_controls(self, form: QFormLayout) -> None:
        """Add the `equal_priors` check box."""
        form.addRow(
            create_check_box(self, "equal_priors", *EQUAL_PRIORS_TEXTS, self.settings_changed)
        )

    def get_learner_arguments(self) -> dict[str, Any]:
        """Return the keyword arguments of `LEARNER` for the current settings."""
        return {"equal_priors": self.equal_priors}

    @property
    def _is_regression(self) -> bool:
        return self.data is not None and self.data.domain.has_continuous_class

    def get_learner_parameters(self) -> list[tuple[str, Any]]:
        """Return the (label, value) report items of the parameters that apply to the target."""
        if self._is_regression:
            return []
        return [(EQUAL_PRIORS_TEXTS[0], "yes" if self.equal_priors else "no")]

    def add_model_view(self) -> None:
        """Add the importance chart."""
        self.importance_chart = PercentageChart(
            IMPORTANCE_DEFINITION, "Importance, %", min_axis_limit=0
        )
        self.importance_chart.setMinimumWidth(420)
        self.importance_chart.setFixedHeight(250)
        self.model_box.layout().addWidget(self.importance_chart)

    def fit_model(self, learner: Any, data: Table) -> Any:
        """Return the fitted model, with its importances already computed."""
        with progress_scope(0.7):
            model = learner(data)
        _ = model.importances  # a cached property, which would otherwise block the GUI thread
        return model

    def on_done(self, model: Any) -> None:
        """Send and show the fitted model, its learned weights and its importances."""
        super().on_done(model)
        weights = model and model.learned_weights
        self.Outputs.weights.send(weights and build_weights_table(model.attribute_weights, weights))
        self.Outputs.importances.send(model and build_importances_table(model.importances))

    def show_model(self) -> None:
        """Update the Model box and the outlier message, and hide inapplicable parameters."""
        super().show_model()
        self.controls.equal_priors.setVisible(not self._is_regression)
        self.parameters_box.setVisible(bool(self.get_learner_parameters()))
        importances = self.model.importances if self.model else {}
        names = sorted(importances, key=lambda name: -importances[name])
        top_importances = {name: importances[name] for name in names[:_MAX_IMPORTANCE_BAR_COUNT]}
        self.importance_chart.set_fractions(top_importances, highlighted_names=top_importances)
        self.importance_chart.setVisible(any(top_importances.values()))
        outliers_message = self._format_outliers_message()
        self.Information.target_outliers(outliers_message, shown=bool(outliers_message))
        if self.model:
            self.used_attributes_label.setText(
                format_importances_message(importances, get_target_name(self.model.domain))
            )

    def _format_outliers_message(self) -> str:
        return format_target_outliers_message(self.model.set_aside, self.data) if self.model else ""

    def send_report(self) -> None:
        """Report the importances, and then the settings."""
        if self.model is not None:
            report_summary(self, self.used_attributes_label.text())
            if any(self.model.importances.values()):
                self.report_plot(self.importance_chart.get_export_scene())
            notes = [IMPORTANCE_DEFINITION, IMPORTANCE_CAVEAT, self._format_outliers_message()]
            report_method_notes(self, notes)
        super().send_report()


class DistanceLearnerWidget(ImportanceLearnerWidget, openclass=True):  # type: ignore[call-arg]
    """A widget for a distance-based learner with one hyperparameter, tuned if `automatic`."""

    PARAMETER_NAME: str
    """The hyperparameter's name as a setting, a learner argument and a model attribute."""
    PARAMETER_LABEL: str
    PARAMETER_TOOLTIP: str
    PARAMETER_RANGE: tuple[float, ...]
    """The minimum, the maximum and the step of the spin box."""
    PARAMETER_DECIMALS = 0

    automatic: bool = Setting(True)
    distance: DistanceName = Setting("bounds")
    weighted: bool = Setting(False)

    def add_parameter_controls(self, form: QFormLayout) -> None:
        """Add the controls of the distance, the hyperparameter, the priors and the weights."""
        callback, label = self.settings_changed, self.PARAMETER_LABEL
        distance_box = ValueComboBox("How far apart two rows are.", DISTANCE_CHOICES, 22)
        form.addRow("Distance:", distance_box.bind_setting(self, "distance", callback))
        self.parameter_spin_box = create_spin_box(
            self,
            self.PARAMETER_NAME,
            self.PARAMETER_RANGE,
            self.PARAMETER_TOOLTIP,
            callback,
            self.PARAMETER_DECIMALS,
        )
        self.parameter_spin_box.setEnabled(not self.automatic)
        form.addRow(f"{label}:", self.parameter_spin_box)
        tooltip = f"Choose the {label} that best predicts each training row from the others."
        form.addRow("", create_check_box(self, "automatic", "Automatic", tooltip, callback))
        super().add_parameter_controls(form)
        tooltip = "Let the attributes that tell most about the target count more. It is slower."
        form.addRow(
            create_check_box(self, "weighted", "Learn attribute weights", tooltip, callback)
        )

    def get_learner_arguments(self) -> dict[str, Any]:
        """Return the keyword arguments of `LEARNER`. A hyperparameter of None is tuned."""
        return super().get_learner_arguments() | {
            self.PARAMETER_NAME: None if self.automatic else getattr(self, self.PARAMETER_NAME),
            "distance": self.distance,
            "weighted": self.weighted,
        }

    def settings_changed(self, *_: Any) -> None:
        """Enable the spin box unless `automatic` is on, and apply the settings."""
        self.parameter_spin_box.setEnabled(not self.automatic)
        super().settings_changed()

    def format_model_summary(self) -> str:
        """Return a message with the hyperparameter, and copy a tuned value to its setting."""
        value = getattr(self.model, self.PARAMETER_NAME)
        is_tuned = getattr(self.learner, self.PARAMETER_NAME) is None
        if is_tuned and self.automatic:  # the disabled spin box shows the value in use
            rounded_value = round(value, self.PARAMETER_DECIMALS or None)
            setattr(self, self.PARAMETER_NAME, max(rounded_value, self.PARAMETER_RANGE[0]))
        verb = "Chose" if is_tuned else "Using"
        return f"{verb} {self.PARAMETER_LABEL} = {round(value, 4) or value:g}."

    def get_learner_parameters(self) -> list[tuple[str, Any]]:
        """Return the (label, value) report items of the parameters."""
        value = getattr(self, self.PARAMETER_NAME)
        if self.automatic:
            value = "automatic" if self.model is None else f"{value:g}, chosen automatically"
        return [
            ("Distance", DISTANCE_CHOICES[self.distance][0]),
            (self.PARAMETER_LABEL, value),
            ("Attribute weights", "learned" if self.weighted else "equal"),
            *super().get_learner_parameters(),
        ]

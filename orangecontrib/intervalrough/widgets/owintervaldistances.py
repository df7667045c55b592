"""The Interval Distances widget."""

from Orange.data import Table
from Orange.misc import DistMatrix
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.widgetpreview import WidgetPreview
from Orange.widgets.widget import Input, Msg, Output, OWWidget

from ..core.distances.definitions import DistanceName
from ..core.messages import format_count
from ..distance import IntervalDistance
from .utils.base import BackgroundWidget, load_example_data
from .utils.controls import DISTANCE_CHOICES, ValueComboBox, create_form_box, create_label
from .utils.report_sections import report_summary


class OWIntervalDistances(BackgroundWidget):
    """The widget of `IntervalDistance`, which computes the pairwise distance matrix of the rows."""

    name = "Interval Distances"
    description = "Compute the distances between rows of interval data, for clustering and maps."
    icon = "icons/IntervalDistances.svg"
    priority = 50
    keywords = "distance matrix, hausdorff, dissimilarity, interval, symbolic, clustering"
    want_main_area = False
    resizing_enabled = False
    settings_version = 1

    class Inputs:
        data = Input("Data", Table)

    class Outputs:
        distances = Output("Distances", DistMatrix, dynamic=False)

    class Warning(OWWidget.Warning):
        no_shared_attributes = Msg("{}")

    distance: DistanceName = Setting("bounds")
    auto_apply: bool = Setting(True)

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        form = create_form_box(self.controlArea, "Distance")
        distance_box = ValueComboBox("How far apart two rows are.", DISTANCE_CHOICES, 30)
        form.addRow(distance_box.bind_setting(self, "distance", self._on_distance_changed))
        self.description_label = create_label(DISTANCE_CHOICES[self.distance][1])
        self.description_label.setMinimumHeight(4 * self.fontMetrics().height())
        form.addRow(self.description_label)
        gui.auto_apply(self.buttonsArea, self, "auto_apply")

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        """Set the input, and compute its distances."""
        self.data = data
        self.commit.now()

    def _on_distance_changed(self) -> None:
        self.description_label.setText(DISTANCE_CHOICES[self.distance][1])
        self.cancel_stale_job()
        self.commit.deferred()

    @gui.deferred
    def commit(self) -> None:
        """Start computing the distance matrix."""
        data, distance = self.data, IntervalDistance(self.distance)
        if data is None:
            self.cancel_and_clear()
        else:
            self.start_job(lambda _: distance(data))

    def on_done(self, matrix: DistMatrix | None) -> None:
        """Send the matrix, and show its note as a warning."""
        note = "" if matrix is None else matrix.note
        self.Warning.no_shared_attributes(note, shown=bool(note))
        self.Outputs.distances.send(matrix)

    def clear_results(self) -> None:
        """Clear the output and the warning."""
        self.on_done(None)

    def send_report(self) -> None:
        """Report the row count and the distance."""
        label, description = DISTANCE_CHOICES[self.distance]
        if self.data is not None:
            rows_text = format_count(len(self.data), "row")
            report_summary(self, f"The distances between {rows_text} were measured, pair by pair.")
        self.report_text_items("Settings", [("Distance", label), ("Meaning", description)])


if __name__ == "__main__":
    WidgetPreview(OWIntervalDistances).run(load_example_data())

"""The Interval PNN widget."""

from Orange.widgets.settings import Setting
from Orange.widgets.utils.widgetpreview import WidgetPreview

from ..learners import IntervalPNNLearner
from .utils.base import load_example_data
from .utils.learner_widget import DistanceLearnerWidget


class OWIntervalPNN(DistanceLearnerWidget):
    """The widget of `IntervalPNNLearner`: a probabilistic neural network (Parzen windows)."""

    name = "Interval PNN"
    description = "Predict with a probabilistic neural network, in which nearer rows count more."
    icon = "icons/IntervalPNN.svg"
    priority = 110
    keywords = "probabilistic neural network, parzen, kernel, interval, symbolic, classification"

    LEARNER = IntervalPNNLearner
    PARAMETER_NAME, PARAMETER_LABEL = "sigma", "σ"
    PARAMETER_TOOLTIP = (
        "How far a row's influence reaches. With a small σ, the nearest row decides."
    )
    PARAMETER_RANGE, PARAMETER_DECIMALS = (1e-4, 1000, 0.05), 4

    sigma: float = Setting(0.5)


if __name__ == "__main__":
    WidgetPreview(OWIntervalPNN).run(load_example_data())

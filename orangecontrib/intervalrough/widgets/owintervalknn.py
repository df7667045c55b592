"""The Interval KNN widget."""

from Orange.widgets.settings import Setting
from Orange.widgets.utils.widgetpreview import WidgetPreview

from ..learners import IntervalKNNLearner
from .utils.base import load_example_data
from .utils.learner_widget import DistanceLearnerWidget


class OWIntervalKNN(DistanceLearnerWidget):
    """The widget of `IntervalKNNLearner`: k-nearest neighbors under an interval distance."""

    name = "Interval KNN"
    description = "Predict a class, a number or a range from the nearest rows."
    icon = "icons/IntervalKNN.svg"
    priority = 100
    keywords = "k nearest neighbours, neighbors, interval, symbolic, classification"

    LEARNER = IntervalKNNLearner
    PARAMETER_NAME = PARAMETER_LABEL = "k"
    PARAMETER_TOOLTIP = "How many of the nearest rows vote."
    PARAMETER_RANGE = (1, 10_000, 1)

    k: int = Setting(5)


if __name__ == "__main__":
    WidgetPreview(OWIntervalKNN).run(load_example_data())

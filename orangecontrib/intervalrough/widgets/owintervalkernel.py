"""The Interval Kernel Model widget."""

from Orange.widgets.utils.widgetpreview import WidgetPreview

from ..learners import IntervalKernelLearner
from .utils.base import load_example_data
from .utils.learner_widget import ImportanceLearnerWidget


class OWIntervalKernel(ImportanceLearnerWidget):
    """The widget of `IntervalKernelLearner`: a stacked ensemble that tunes itself."""

    name = "Interval Kernel Model"
    description = "Predict a class, a number or a range most accurately, with nothing to tune."
    icon = "icons/IntervalKernel.svg"
    priority = 80
    keywords = "kernel ridge regression, classification, range, interval, symbolic"

    LEARNER = IntervalKernelLearner


if __name__ == "__main__":
    WidgetPreview(OWIntervalKernel).run(load_example_data())

"""The checks that Orange runs on each of its own widgets: size, messages, export, summaries."""

import pytest
from Orange.base import Model
from Orange.widgets.tests import base

from orangecontrib.intervalrough.widgets.owaggregateintervals import OWAggregateIntervals
from orangecontrib.intervalrough.widgets.owentropyreduct import OWEntropyReduct
from orangecontrib.intervalrough.widgets.owintervaldistances import OWIntervalDistances
from orangecontrib.intervalrough.widgets.owintervalforecast import OWIntervalForecast
from orangecontrib.intervalrough.widgets.owintervalkernel import OWIntervalKernel
from orangecontrib.intervalrough.widgets.owintervalknn import OWIntervalKNN
from orangecontrib.intervalrough.widgets.owintervallags import OWIntervalLags
from orangecontrib.intervalrough.widgets.owintervalmatch import OWIntervalMatch
from orangecontrib.intervalrough.widgets.owintervalpca import OWIntervalPCA
from orangecontrib.intervalrough.widgets.owintervalplot import OWIntervalPlot
from orangecontrib.intervalrough.widgets.owintervalpnn import OWIntervalPNN
from orangecontrib.intervalrough.widgets.owintervalpredictions import OWIntervalPredictions
from orangecontrib.intervalrough.widgets.owintervalrules import OWIntervalRules
from orangecontrib.intervalrough.widgets.owintervalsummary import OWIntervalSummary
from orangecontrib.intervalrough.widgets.owintervaltable import OWIntervalTable
from orangecontrib.intervalrough.widgets.owintervalvalidation import OWIntervalValidation

pytestmark = pytest.mark.slow


def make_widget_checks(widget_class):
    class Checks(base.WidgetTest):
        def setUp(self):
            self.widget = self.create_widget(widget_class)

    return Checks


def make_learner_widget_checks(widget_class):
    class Checks(base.WidgetTest, base.WidgetLearnerTestMixin):
        def setUp(self):
            self.widget = self.create_widget(widget_class, stored_settings={"auto_apply": False})
            self.init()
            # Orange treats a learner that is neither a classifier nor a regressor as the latter.
            datasets = (*self.inadequate_dataset, self.data)
            self.valid_datasets = datasets[:1] if widget_class is OWIntervalRules else datasets
            self.inadequate_dataset = ()  # test_common_widget_checks covers invalid data
            self.data, self.model_class = self.valid_datasets[0], Model
            # The report's window needs a browser engine, which does not start everywhere.
            self.widget.report_button.clicked.disconnect()
            self.widget.report_button.clicked.connect(self.widget.create_report_html)

        def click_apply(self):
            super().click_apply()
            self.wait_until_finished()

    return Checks


TestTable = make_widget_checks(OWIntervalTable)
TestReduct = make_widget_checks(OWEntropyReduct)
TestKNN = make_learner_widget_checks(OWIntervalKNN)
TestPNN = make_learner_widget_checks(OWIntervalPNN)
TestKernel = make_learner_widget_checks(OWIntervalKernel)
TestPlot = make_widget_checks(OWIntervalPlot)
TestDistances = make_widget_checks(OWIntervalDistances)
TestRules = make_learner_widget_checks(OWIntervalRules)
TestPredictions = make_widget_checks(OWIntervalPredictions)
TestAggregate = make_widget_checks(OWAggregateIntervals)
TestLags = make_widget_checks(OWIntervalLags)
TestForecast = make_widget_checks(OWIntervalForecast)
TestMatch = make_widget_checks(OWIntervalMatch)
TestSummary = make_widget_checks(OWIntervalSummary)
TestValidation = make_widget_checks(OWIntervalValidation)
TestPCA = make_widget_checks(OWIntervalPCA)

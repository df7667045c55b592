"""The learners in Orange's Parameter Fitter widget."""

import pytest
from Orange.widgets.evaluate.owparameterfitter import OWParameterFitter

from orangecontrib.intervalrough import IntervalKNNLearner, IntervalRulesLearner

from ..helpers.tables import make_classification_table


@pytest.mark.parametrize(
    "learner", [IntervalKNNLearner(), IntervalRulesLearner(max_rules=3)], ids=str
)
def test_parameter_fitter_scores_a_learner(learner, qtbot):
    widget = OWParameterFitter()
    qtbot.addWidget(widget)

    widget.set_data(make_classification_table(80, 2))
    widget.set_learner(learner)
    widget.handleNewSignals()
    qtbot.waitUntil(lambda: widget.task is None, timeout=60_000)

    assert widget.minimum == 1 < widget.maximum
    assert not widget.Error.active
    widget.onDeleteWidget()

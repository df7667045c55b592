"""Learners and an example explanation for the explanation tests."""

from orangecontrib.intervalrough import (
    IntervalKernelLearner,
    IntervalKNNLearner,
    IntervalPNNLearner,
    IntervalRulesLearner,
)

from ..helpers.tables import make_interval_table, make_raw_table

INSTANCE_BASED_LEARNERS = [IntervalKernelLearner, IntervalKNNLearner, IntervalPNNLearner]
ALL_LEARNERS = [*INSTANCE_BASED_LEARNERS, IntervalRulesLearner]


def explain_novel_lengths(learner_class):
    """Explain these rows: in range, too high, too low, missing, unreadable, in range, too wide."""
    lengths = [(380 + 3 * i, 385 + 3 * i) for i in range(40)]
    model = learner_class()(make_interval_table({"length": lengths}, "A" * 20 + "B" * 20))
    cells = ["400-406", "1190-1210", "4.1-4.2", "", "long", "470-474", "400-450"]
    return model.explain(make_raw_table({"length": cells}))

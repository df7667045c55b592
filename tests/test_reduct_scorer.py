"""The scorer that Entropy Reduct sends to Rank."""

import numpy as np
import pytest
from Orange.data import Table
from Orange.widgets.data.owrank import ProblemType, ScoreMeta, get_scorer_scores

from orangecontrib.intervalrough import EntropyReduct, IntervalDataError, Pair, pair_intervals
from orangecontrib.intervalrough.reduct_scorer import EntropyReductScorer


def test_both_bounds_get_the_gain_of_their_interval():
    data = pair_intervals(Table("iris"), [Pair("petal", "petal length", "deviation", 0.5)])
    reducer = EntropyReduct(exclude=["sepal width"])
    gains, scorer = reducer.search(data).gains, EntropyReductScorer(reducer)
    expected = [gains["sepal length"], np.nan, gains["petal"], gains["petal"], gains["petal width"]]
    np.testing.assert_array_equal(scorer(data), expected)
    assert scorer(data, "petal_hi") == gains["petal"] > gains["sepal length"] > 0
    with pytest.raises(IntervalDataError, match="feature must be"):
        scorer(data, "iris")


@pytest.mark.parametrize(("preserve", "is_scored"), [("prediction", True), ("entropy", False)])
def test_rank_accepts_a_numeric_target(preserve, is_scored):
    scorer = EntropyReductScorer(EntropyReduct(preserve=preserve))
    problem_type = ProblemType.from_variable(scorer.class_type)
    assert problem_type == ProblemType.UNSUPERVISED  # Rank applies that type to any data
    fields = scorer.name, scorer.name, scorer, problem_type, False, 100
    score_meta = ScoreMeta(*fields[: len(ScoreMeta._fields)])  # Orange 3.39 lacks the last field
    scores, labels = get_scorer_scores(Table("housing")[::5], score_meta)
    assert (scores.shape, labels) == ((13, 1), ("Entropy gain",))
    assert np.isfinite(scores).all() == is_scored

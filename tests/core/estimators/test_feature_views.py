"""The feature views, against SciPy's ranks."""

import numpy as np
from pytest import approx
from scipy.stats import rankdata

from orangecontrib.intervalrough.core.estimators.base import TrainingSet
from orangecontrib.intervalrough.core.estimators.feature_views import FeatureViews
from orangecontrib.intervalrough.data.table.arrays import build_dataset

from ...helpers.tables import make_classification_table


def test_feature_views_ranks_equal_standardized_ranks_of_bounds_and_widths():
    dataset = build_dataset(make_classification_table(90, 3, class_separation=1))
    lo_ranks, hi_ranks = np.hsplit(rankdata(np.hstack([dataset.lo, dataset.hi]), axis=1), 2)
    ranks = np.vstack([lo_ranks, hi_ranks, rankdata(dataset.hi - dataset.lo, axis=1)]).T
    expected = (ranks - ranks.mean(axis=0)) / ranks.std(axis=0)
    training = TrainingSet(dataset)

    actual = FeatureViews(training).training_views["ranks"][:, :-1]

    assert actual == approx(expected[training.row_indices])

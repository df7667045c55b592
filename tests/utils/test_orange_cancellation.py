"""Tests that each validation method of Test & Score can cancel a running fit."""

import numpy as np
import pytest
from Orange import evaluation
from Orange.data import DiscreteVariable

from orangecontrib.intervalrough import EntropyReduct, IntervalPNNLearner
from orangecontrib.intervalrough.utils.orange_cancellation import find_validation_callback

from ..helpers.tables import make_classification_table

FOLD_VARIABLE = DiscreteVariable("fold", ("a", "b"))
VALIDATIONS = {
    "cross validation": evaluation.CrossValidation(k=2),
    "by feature": evaluation.CrossValidationFeature(feature=FOLD_VARIABLE),
    "random sampling": evaluation.ShuffleSplit(n_resamples=2),
    "leave one out": evaluation.LeaveOneOut(),
    "train data": evaluation.TestOnTrainingData(),
    "test data": evaluation.TestOnTestData(),
}


class UserInterrupt(BaseException):
    """Like the exception of Test & Score, it is not caught by `except Exception`."""


def run_validation(method, learners, **options):
    data = make_classification_table(20, 3)
    data = data.add_column(FOLD_VARIABLE, np.arange(20) // 10, to_metas=True)
    tables = (data, data) if method == "test data" else (data,)
    return VALIDATIONS[method](*tables, learners, **options)


@pytest.mark.parametrize("method", VALIDATIONS)
@pytest.mark.parametrize("preprocessor", [None, EntropyReduct()])
def test_validation_callback_cancels_first_fit(method, preprocessor):
    fitted_models = []

    def fit_model(data):
        fitted_models.append(IntervalPNNLearner()(data))
        return fitted_models[-1]

    def raise_interrupt(progress):
        raise UserInterrupt

    with pytest.raises(UserInterrupt):
        run_validation(method, [fit_model], preprocessor=preprocessor, callback=raise_interrupt)
    assert fitted_models == []


@pytest.mark.parametrize("method", VALIDATIONS)
def test_validation_callback_receives_nondecreasing_progress(method):
    progress_values = []

    run_validation(method, [IntervalPNNLearner()] * 2, callback=progress_values.append)

    assert progress_values == sorted(progress_values)
    assert progress_values[-1] == 1


def test_find_validation_callback_ignores_callers_outside_orange():
    class UnrelatedCaller:
        def __call__(self, callback):
            return find_validation_callback()

    assert UnrelatedCaller()(print) is None

"""The reason codes of an empty reduct."""

from dataclasses import replace

import numpy as np
import pytest

from orangecontrib.intervalrough.core.dataset import AttributeKind, Target
from orangecontrib.intervalrough.core.reducts.empty_reasons import EmptyReason
from orangecontrib.intervalrough.core.reducts.search import find_reduct
from orangecontrib.intervalrough.core.reducts.settings import ReductSettings

from ...helpers.strategies import make_dataset


def build_classification_dataset(values, classes):
    return make_dataset([("category", values)], classes)


def build_regression_dataset(values, targets):
    target = Target(AttributeKind.NUMBER, np.array(targets, dtype=float)[:, None])
    return replace(make_dataset([("category", values)]), target=target)


SEPARABLE = build_classification_dataset([0, 1], [0, 1])
UNINFORMATIVE = build_classification_dataset([0, 0, 1, 1], [0, 1, 0, 1])
CASES = {
    EmptyReason.ZERO_ROWS: (SEPARABLE.select_rows(np.arange(0)), {}),
    EmptyReason.ZERO_FEATURES: (SEPARABLE.select_attributes([]), {}),
    EmptyReason.ALL_VALUES_MISSING: (build_classification_dataset([None, None], [0, 1]), {}),
    EmptyReason.NO_ROW_WITH_CLASS: (build_classification_dataset([0, None], [None, 1]), {}),
    EmptyReason.NO_ROW_WITH_TARGET: (build_regression_dataset([0, None], [np.nan, 1]), {}),
    EmptyReason.SINGLE_CLASS: (build_classification_dataset([0, 1], [0, 0]), {}),
    EmptyReason.ALL_ROWS_INDISCERNIBLE: (build_classification_dataset([0, 0], [0, 1]), {}),
    EmptyReason.EMPTY_POSITIVE_REGION: (UNINFORMATIVE, {"mode": "covering"}),
    EmptyReason.NO_CLASS_EXCLUDED: (UNINFORMATIVE, {"preserve": "decisions"}),
    EmptyReason.NO_SIGNIFICANT_CLASS_PREDICTOR: (UNINFORMATIVE, {}),
    EmptyReason.NO_SIGNIFICANT_TARGET_PREDICTOR: (
        build_regression_dataset([0] * 10 + [1] * 10, [*range(10)] * 2),
        {},
    ),
}


@pytest.mark.parametrize("expected_reason", EmptyReason, ids=lambda reason: reason.name)
def test_find_reduct_reports_the_cause_of_an_empty_result(expected_reason):
    dataset, options = CASES[expected_reason]

    reduct = find_reduct(dataset, ReductSettings(**options))

    assert (reduct.attributes, reduct.empty_reason) == ((), expected_reason)
    assert reduct.reason == expected_reason.value


def test_find_reduct_reports_no_reason_for_a_nonempty_result():
    reduct = find_reduct(SEPARABLE, ReductSettings(preserve="entropy"))

    assert (reduct.attributes, reduct.empty_reason, reduct.reason) == (("a0",), None, "")

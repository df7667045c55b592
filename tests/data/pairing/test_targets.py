"""The type of the target."""

import pytest

from orangecontrib.intervalrough import pair_intervals

from ...helpers.pairing import LOWER_BOUNDS, fail_on_data_warning
from ...helpers.tables import make_raw_table

pytestmark = fail_on_data_warning


def build_class_variable(target):
    table = make_raw_table({"Grade": [3, 10, 3], "kind": ["x", " y", "n/a"], "price": LOWER_BOUNDS})
    return pair_intervals(table, target=target).domain.class_var


@pytest.mark.parametrize(("target", "expected"), [("grade", ("3", "10")), ("kind", ("x", "y"))])
def test_build_target_column_makes_classes_of_integers_and_text(target, expected):
    assert build_class_variable(target).values == expected


def test_build_target_column_keeps_fractions_numeric():
    assert build_class_variable("price").is_continuous

"""The methods that aggregate the target."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from orangecontrib.intervalrough import IntervalDataError, aggregate_intervals

from ...helpers.aggregation import aggregate_table, get_class_labels, make_machine_rows
from ...helpers.tables import get_bounds, make_raw_table

FAULT_COUNTS = np.arange(100) % 10 // 4


def test_aggregate_target_selects_ever_for_rare_event():
    result = aggregate_table(make_machine_rows(), "machine", target="state")

    assert result.target.method == "ever"
    assert get_class_labels(result.table) == ["failed"] * 4 + ["ok"] * 6
    assert get_bounds(result.table).keys() == {"heat"}
    assert result.detection_messages == [result.target.message]


@pytest.mark.parametrize(
    "options", [{"target_by": "commonest"}, {"target_by": "ever", "event": "ok"}]
)
def test_aggregate_target_applies_explicit_class_method(options):
    result = aggregate_table(make_machine_rows(), "machine", target="state", **options)

    assert get_class_labels(result.table) == ["ok"] * 10


@pytest.mark.parametrize(
    ("options", "pattern"),
    [
        ({"target_by": "sum"}, "target_by.*'state'.*got 'sum'"),
        ({"target_by": "ever", "event": "broken"}, "event.*'state'.*got 'broken'"),
    ],
)
def test_aggregate_target_rejects_invalid_method_or_event(options, pattern):
    with pytest.raises(IntervalDataError, match=pattern):
        aggregate_intervals(make_machine_rows(), "machine", target="state", **options)


@pytest.mark.parametrize(
    ("event", "expected"), [(None, ["b", "a", "c"]), ("c", ["never c", "never c", "c"])]
)
def test_aggregate_target_applies_ever_to_three_classes(event, expected):
    table = make_raw_table({"id": [1, 1, 2, 2, 3, 3], "x": np.arange(6) / 7}, "abaaca")

    actual = aggregate_intervals(table, "id", target_by="ever", event=event)

    assert get_class_labels(actual) == expected


@pytest.mark.slow
@given(st.integers(0, 10**6), st.sampled_from(["commonest", "ever", "auto"]))
def test_aggregate_target_is_invariant_to_class_names(seed, target_by):
    rng = np.random.default_rng(seed)
    codes, columns = rng.integers(3, size=24), {"x": rng.random(24)}

    def aggregate_codes(class_names):
        table = make_raw_table(columns, [class_names[code] for code in codes])
        labels = get_class_labels(aggregate_table(table, block=4, target_by=target_by).table)
        return [class_names.index(label) for label in labels]

    actual = aggregate_codes("abc")

    assert actual == aggregate_codes("cba")
    if target_by == "commonest":
        blocks = codes.reshape(-1, 4)
        assert actual == [Counter(block[::-1]).most_common(1)[0][0] for block in blocks]


def test_aggregate_target_selects_sum_for_count():
    result = aggregate_table(make_machine_rows(faults=FAULT_COUNTS), "machine", target="faults")

    assert result.target.method == "sum"
    assert result.table.domain.class_var.is_continuous
    assert result.table.Y.tolist() == [8] * 10
    assert result.detection_messages == [result.target.message]


def test_aggregate_target_selects_mean_for_rating():
    result = aggregate_table(make_machine_rows(stars=FAULT_COUNTS + 1), "machine", target="stars")

    assert result.target.method == "mean"
    assert result.detection_messages == [result.target.message]


@pytest.mark.parametrize(("target_by", "expected"), [("mean", 0.8), ("last", 0), ("range", 1)])
def test_aggregate_target_applies_explicit_numeric_method(target_by, expected):
    table = make_machine_rows(faults=FAULT_COUNTS)

    result = aggregate_table(table, "machine", target="faults", target_by=target_by)

    assert result.table.Y.tolist() == pytest.approx([expected] * 10)

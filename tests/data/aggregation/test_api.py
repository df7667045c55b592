"""`aggregate_intervals` against a reference implementation, and its errors and warnings."""

import statistics
from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from Orange.data import ContinuousVariable, Domain, Table, TimeVariable

from orangecontrib.intervalrough import IntervalDataError, IntervalDataWarning, aggregate_intervals

from ...helpers.aggregation import aggregate_table, make_machine_rows
from ...helpers.tables import get_bounds, make_categorical_column, make_raw_table

REFERENCE_PERIOD_KEYS = {
    "hour": lambda time: (time.date(), time.hour),
    "day": lambda time: time.date(),
    "week": lambda time: time.isocalendar()[:2],
    "month": lambda time: (time.year, time.month),
    "quarter": lambda time: (time.year, (time.month - 1) // 3),
    "year": lambda time: time.year,
}
FACTOR = 2


def compute_reference_bounds(values, method):
    if not (values := [value for value in values if not np.isnan(value)]):
        return None
    if not isinstance(method, str):
        return pytest.approx(np.percentile(values, method).tolist())
    half_width = FACTOR * statistics.stdev(values) if len(values) > 1 else 0
    if method == "error":
        half_width /= len(values) ** 0.5
    mean = statistics.mean(values)
    return pytest.approx([mean - half_width, mean + half_width])


@pytest.mark.slow
@given(
    st.integers(0, 10**6),
    st.sampled_from(list(REFERENCE_PERIOD_KEYS)),
    st.sampled_from([(0, 100), (5, 95), (0, 50), "deviation", "error"]),
    st.sampled_from([3, 300, 30_000]),
)
def test_aggregate_intervals_equals_reference(seed, period, method, span_hours):
    rng, row_count = np.random.default_rng(seed), 40
    start = datetime(rng.choice([1969, 2011]), 12, 28, tzinfo=UTC)
    offsets = rng.integers(span_hours * 3600, size=row_count)
    times = [start + timedelta(seconds=int(offset)) for offset in offsets]
    values = np.where(rng.random(row_count) < 0.2, np.nan, rng.normal(size=row_count))
    sites, skies, labels = (
        rng.choice([*levels], row_count).tolist() for levels in ("ns", "xyz", "AB")
    )
    site_variable, site_codes = make_categorical_column("site", sites)
    sky_variable, sky_codes = make_categorical_column("sky", skies)
    class_variable, y = make_categorical_column("y", labels)
    features = [
        site_variable,
        TimeVariable("t", have_date=1),
        ContinuousVariable("v"),
        sky_variable,
    ]
    x = np.c_[site_codes, [time.timestamp() for time in times], values, sky_codes]
    table = Table.from_numpy(Domain(features, class_variable), x, y)

    actual = aggregate_intervals(
        table, ["site", "t"], period, method, factor=FACTOR, target_by="commonest"
    )

    rows_by_key = defaultdict(list)
    for row in range(row_count):
        rows_by_key[sites[row], REFERENCE_PERIOD_KEYS[period](times[row])].append(row)
    groups = [rows_by_key[key] for key in sorted(rows_by_key)]

    def compute_reference_mode(rows):
        latest_first = sorted(rows, key=times.__getitem__)[::-1]
        return Counter(labels[row] for row in latest_first).most_common(1)[0][0]

    expected_bounds = [compute_reference_bounds(values[rows].tolist(), method) for rows in groups]
    expected_sets = ["{" + ", ".join(sorted({skies[row] for row in rows})) + "}" for rows in groups]
    assert get_bounds(actual) == {"v": expected_bounds}
    assert actual.get_column("Rows").tolist() == list(map(len, groups))
    assert [str(row["sky"]) for row in actual] == expected_sets
    assert [str(row["y"]) for row in actual] == list(map(compute_reference_mode, groups))
    assert [variable.name for variable in actual.domain.attributes] == ["v_lo", "v_hi", "sky"]


def test_aggregate_intervals_warns_with_each_message_of_the_result():
    table = make_machine_rows(note=[f"note {letter}" for letter in "abcdefghij"] * 10)[:-5]
    options = {"by": "machine", "target": "state", "least_rows": 10}
    result = aggregate_table(table, **options)
    expected = [*result.warnings, *result.detection_messages, result.dropped_columns_message]

    with pytest.warns(IntervalDataWarning) as records:
        aggregate_intervals(table, **options)

    assert result.warnings and result.detection_messages and result.dropped_columns_message
    assert [str(record.message) for record in records] == expected


@pytest.mark.parametrize(
    ("options", "pattern"),
    [
        ({"by": ["town"]}, "column.*'town'"),
        ({"period": "month"}, "period='month' requires a date column"),
        ({"period": "moon"}, "period.*'moon'"),
        ({"target_by": "class or range"}, "target_by.*'class or range'"),
        ({"bounds": (95, 5)}, r"bounds.*\(95, 5\)"),
        ({"bounds": "error", "factor": -1}, "factor.*-1"),
        ({"long": ("x", "x")}, r"long.*\('x', 'x'\)"),
        ({"block": 0}, r"block.*\b0"),
        ({"least_rows": 9}, "9 rows.*the largest has 3"),
    ],
)
def test_aggregate_intervals_rejects_invalid_parameter(options, pattern):
    with pytest.raises(IntervalDataError, match=pattern):
        aggregate_intervals(make_raw_table({"x": [1.5, 2, 7]}), **options)

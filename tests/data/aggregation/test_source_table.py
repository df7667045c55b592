"""The long-format columns, the time column and the default grouping of `AggregationSource`."""

import numpy as np
import pandas as pd
import pytest

from orangecontrib.intervalrough.data.aggregation.messages import (
    format_long_format_message,
    format_unused_long_format_message,
)
from orangecontrib.intervalrough.data.aggregation.options import AggregationOptions
from orangecontrib.intervalrough.data.aggregation.source_table import AggregationSource

from ...helpers.aggregation import (
    aggregate_table,
    get_class_labels,
    make_lab_rows,
    make_machine_rows,
    parametrize_readers,
    write_and_read_csv,
)
from ...helpers.tables import get_bounds

DAYS, ROW_INDICES = pd.date_range("2020-01-01", periods=400), np.arange(400)


@pytest.fixture(params=[("test", "value"), ("lab", "result"), ("variable", "x")], ids="-".join)
def long_columns(request):
    return request.param


@pytest.fixture
def lab_table(tmp_path, reader, long_columns):
    columns = make_lab_rows()
    columns[long_columns[0]], columns[long_columns[1]] = columns.pop("test"), columns.pop("value")
    return write_and_read_csv(tmp_path, columns, reader)


@parametrize_readers
def test_resolve_long_format_uses_detected_columns(lab_table, long_columns):
    result = aggregate_table(lab_table, "patient")

    assert result.long_columns == long_columns
    assert get_bounds(result.table).keys() == {"albumin", "platelets", "sodium"}
    assert result.detection_messages == [format_long_format_message(*long_columns)]


@parametrize_readers
def test_resolve_long_format_only_reports_detected_columns_if_disabled(lab_table, long_columns):
    result = aggregate_table(lab_table, "patient", long=None)

    assert get_bounds(result.table).keys() == {long_columns[1]}
    assert result.detection_messages == [format_unused_long_format_message(*long_columns)]


@parametrize_readers
def test_resolve_long_format_ignores_name_column_that_is_a_key(lab_table, long_columns):
    result = aggregate_table(lab_table, ["patient", long_columns[0]])

    assert get_bounds(result.table).keys() == {long_columns[1]}


def test_find_time_column_orders_rows_by_descending_counter():
    result = aggregate_table(make_machine_rows(), "machine", target="state", target_by="last")

    assert get_class_labels(result.table) == ["failed"] + ["ok"] * 9


@parametrize_readers
@pytest.mark.parametrize(
    ("columns", "expected_by", "expected_period"),
    [
        ({"patient": ROW_INDICES // 8, "date": DAYS}, ["patient"], None),
        ({"station": ROW_INDICES % 2, "date": DAYS}, ["station", "date"], "month"),
        ({"year": DAYS.year, "month": DAYS.month, "day": DAYS.day}, ["Date"], "month"),
        ({"month": DAYS.month}, ["month"], None),
        ({"id": ROW_INDICES}, ["sex"], None),
    ],
)
def test_resolve_options_selects_default_grouping(
    tmp_path, reader, columns, expected_by, expected_period
):
    columns = {"sex": ["f", "m"] * 200, **columns, "x": np.linspace(0.5, 9, 400)}
    source = AggregationSource(write_and_read_csv(tmp_path, columns, reader))

    actual = source.resolve_options(AggregationOptions(), has_explicit_keys=False)

    assert (actual.by, actual.period) == (expected_by, expected_period)

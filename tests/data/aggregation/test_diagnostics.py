"""Detection of key collisions, partial periods and leakage by group size."""

import numpy as np
import pytest

from orangecontrib.intervalrough.data.aggregation.diagnostics import KeyCollision, PartialPeriod

from ...helpers.aggregation import (
    aggregate_table,
    make_daily_fault_columns,
    make_visit_rows,
    write_and_read_csv,
)


# "007" and "7" collide too, but Orange's reader leaves no evidence of that.
@pytest.mark.parametrize(
    ("keys", "expected_example"),
    [(("1234567890123456789", "1234567890123456788"), None), (("1.1", "1.10"), 1.1)],
)
def test_detect_key_collision_finds_keys_that_orange_merged(tmp_path, keys, expected_example):
    table = write_and_read_csv(tmp_path, {"id": keys * 3, "x": np.arange(6) + 0.5}, "orange")

    result = aggregate_table(table, "id")

    assert result.key_collisions == [KeyCollision("id", expected_example)]
    assert len(result.warnings) == 1


def test_detect_group_size_leakage_gives_mean_size_of_each_class():
    result = aggregate_table(make_visit_rows(20, 4), "id")

    assert result.size_leakage.mean_size_by_target == {"ill": 20, "ok": 4}


@pytest.mark.parametrize("visit_counts", [(31, 28), (9, 9)])
def test_detect_group_size_leakage_ignores_similar_sizes(visit_counts):
    result = aggregate_table(make_visit_rows(*visit_counts), "id")

    assert result.row_limit is None and result.table.domain["Rows"] in result.table.domain.metas
    assert result.size_leakage is None
    assert not (result.warnings or result.detection_messages or result.dropped_column_names)


@pytest.mark.parametrize(
    ("first_date", "last_date", "options", "expected"),
    [
        ("2023-01-01", "2023-12-03", {}, [PartialPeriod("month", "Dec 2023", False)]),
        ("2023-01-25", "2023-12-31", {}, [PartialPeriod("month", "Jan 2023", True)]),
        ("2023-01-02", "2023-12-29", {}, []),
        ("2023-01-01", "2023-12-03", {"target_by": "mean"}, []),
        ("2023-01-01", "2023-12-03", {"least_rows": 20}, []),
    ],
)
def test_detect_partial_periods_finds_incomplete_sums(
    tmp_path, first_date, last_date, options, expected
):
    table = write_and_read_csv(tmp_path, make_daily_fault_columns(first_date, last_date))
    options = {"period": "month", "target": "faults", "target_by": "sum"} | options

    assert aggregate_table(table, ["date"], **options).partial_periods == expected

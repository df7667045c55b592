"""The wording of the aggregation messages."""

import numpy as np
import pytest

from orangecontrib.intervalrough.data.aggregation import messages
from orangecontrib.intervalrough.data.aggregation.diagnostics import GroupSizeLeakage, KeyCollision

from ...helpers.aggregation import (
    aggregate_table,
    make_coded_lab_rows,
    make_daily_fault_columns,
    make_machine_rows,
    make_visit_rows,
    write_and_read_csv,
)
from ...helpers.tables import make_raw_table


@pytest.mark.parametrize(
    ("target", "target_by", "expected"),
    [
        ("state", "auto", "whether 'state' was ever 'failed': in 4 of 10 groups"),
        ("state", "commonest", "each group's most frequent 'state'"),
        ("state", "last", "each group's last 'state', by 'day'"),
        ("heat", "sum", "the sum of 'heat'"),
        ("heat", "mean", "the mean of 'heat'"),
    ],
)
def test_target_message_names_the_method(target, target_by, expected):
    result = aggregate_table(make_machine_rows(), "machine", target=target, target_by=target_by)

    assert result.target.message == f"The target is {expected}."


def test_long_format_messages_name_both_columns():
    assert messages.format_long_format_message("test", "value") == (
        "The data is in long format, so each 'test' gets its own interval of 'value'."
    )
    assert messages.format_unused_long_format_message("test", "value").startswith(
        "'value' may blend different measures, which 'test' names."
    )


def test_missing_code_warning_names_the_measurement():
    (warning,) = aggregate_table(make_raw_table(make_coded_lab_rows()), "id").warnings

    assert "2 cells of 'crp' with the missing code 999" in warning


def test_dropped_groups_warning_names_the_groups():
    table = make_raw_table({"x": np.arange(7.0)}, "ABABAAA")

    (warning,) = aggregate_table(table, "class", block=2, least_rows=2).warnings

    assert warning == "Left out for having fewer than 2 rows: 1 group, 'A, rows 5–5'."


def test_dropped_columns_message_names_the_columns():
    assert messages.format_dropped_columns_message(["Group"]).endswith("within a group: 'Group'.")
    assert messages.format_dropped_columns_message([]) == ""


@pytest.mark.parametrize(("example", "expected"), [(None, "15 digits"), (1.1, "1.1 and 1.10")])
def test_key_collision_warning_names_the_cause(example, expected):
    warning = messages.format_key_collision_warning(KeyCollision("id", example))

    assert warning.startswith("'id' was read as numbers")
    assert expected in warning


def test_size_leakage_warning_names_the_classes():
    warning, _ = aggregate_table(make_visit_rows(20, 4), "id").warnings

    assert warning.startswith(
        "A group's size alone predicts the target: groups with 'ill' have 20 rows on average, and "
        "those with 'ok' have 4."
    )


def test_size_leakage_warning_names_the_halves_of_numeric_target():
    warning = messages.format_size_leakage_warning(
        GroupSizeLeakage({False: 3.5, True: 12.0}), "Rows"
    )

    assert "higher targets have 12 rows on average, and those with the lower targets" in warning


@pytest.mark.parametrize(
    ("first_date", "last_date", "expected"),
    [
        ("2023-01-01", "2023-12-03", "ends partway through the month 'Dec 2023', so its sum"),
        ("2023-01-25", "2023-12-31", "starts partway through the month 'Jan 2023', so its sum"),
    ],
)
def test_partial_period_message_names_the_period(tmp_path, first_date, last_date, expected):
    table = write_and_read_csv(tmp_path, make_daily_fault_columns(first_date, last_date))

    result = aggregate_table(table, ["date"], period="month", target="faults", target_by="sum")

    (message,) = (message for message in result.detection_messages if "partway" in message)
    assert expected in message

"""The summary and the warnings of Interval Lags."""

from collections.abc import Sequence

from ...core.messages import format_count, format_names, join_with_and
from .frequency import MONDAY_TO_FRIDAY, Frequency


def format_summary(
    target_name: str,
    subject_name: str,
    frequency: Frequency,
    *,
    horizon: int,
    lag_count: int,
    seasonal_lags: list[str],
) -> str:
    """Return the statement of what is forecast, and from what. `subject_name` is "" for none."""
    scope = f" for each '{subject_name}'" if subject_name else ""
    seasons = ""
    if seasonal_lags:
        seasons = f" and, for its season, from {join_with_and(seasonal_lags)} before"
    return (
        f"'{target_name}' is forecast {frequency.format_periods(horizon)} ahead{scope}, from "
        f"{format_count(lag_count, 'earlier period')}{seasons}. {format_frequency(frequency)}"
    )


def format_frequency(frequency: Frequency) -> str:
    """Return the statement of how long a period is."""
    if frequency.unit == "row":
        return "Each row is a period, however far apart the times are."
    if not frequency.weekmask:
        return f"A period is {frequency.format_periods(1)}."
    days_off = "days of the week with no rows"
    if frequency.weekmask == MONDAY_TO_FRIDAY:
        days_off = "weekends"
    if holiday_count := len(frequency.holidays):
        days_off += f", and {format_count(holiday_count, 'day')} taken for holidays,"
    return f"A period is 1 working day, so {days_off} are no gaps."


def format_duplicate_periods(period_count: int, example_labels: Sequence[str]) -> str:
    """Return the statement that periods have several rows, which starts a warning or an error."""
    separator = ", such as" if period_count > len(example_labels) else ":"
    return (
        f"There are several rows in {format_count(period_count, 'period')}{separator} "
        f"{format_names(example_labels)}."
    )


def format_duplicate_periods_warning(period_count: int, example_labels: Sequence[str]) -> str:
    """Return the warning that the last of a period's rows is used as its lag."""
    duplicates = format_duplicate_periods(period_count, example_labels)
    return f"{duplicates} Later periods look back on the last of them."


def format_dropped_rows_warning(row_count: int, time_name: str, subject_name: str) -> str:
    """Return the warning about the rows whose time or subject is missing."""
    names = f"'{time_name}'" + (f" or '{subject_name}'" if subject_name else "")
    return f"Left out: {format_count(row_count, 'row')} with no {names}."


def format_gap_message(gap_count: int, example_label: str) -> str:
    """Return the message about missing periods; `example_label` names the row after one."""
    return (
        f"The data has {format_count(gap_count, 'gap')}, such as before '{example_label}'. "
        "The values of periods with no row are missing."
    )

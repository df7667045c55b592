"""The messages of aggregation, which the widget shows and scripts get as warnings."""

from collections.abc import Sequence

import numpy as np

from ...core.limits import MAX_DISTINCT_SETS
from ...core.messages import format_count, format_names
from ..pairing.parse_error_detection import FILE_TYPE_NAME
from ..parsing.interval_forms import Pair
from ..table.formatting import format_number
from .diagnostics import GroupSizeLeakage, KeyCollision, PartialPeriod
from .options import TargetMethod


def format_long_format_message(name_column: str, value_column: str) -> str:
    """Return the message that the long format was detected and is used."""
    return (
        f"The data is in long format, so each '{name_column}' gets its own interval of "
        f"'{value_column}'."
    )


def format_unused_long_format_message(name_column: str, value_column: str) -> str:
    """Return the message that the long format was detected, but is disabled."""
    return (
        f"'{value_column}' may blend different measures, which '{name_column}' names. To keep them "
        "apart, use the long format."
    )


def format_unconfirmed_pair_warning(pair: Pair) -> str:
    """Return the warning about a pair that is not used, as it has a `confirmation_reason`."""
    return (
        f"{format_names(pair.columns)} may be an interval. {pair.confirmation_reason} "
        "Settle it in Interval Table, before this step."
    )


def format_set_limit_warning(name: str) -> str:
    """Return the warning that the column `name` exceeds `MAX_DISTINCT_SETS`."""
    return f"'{name}' gives more than {MAX_DISTINCT_SETS:,} different sets, so it is a meta."


def format_dropped_columns_message(names: Sequence[str]) -> str:
    """Return the message about the dropped metas and identifiers, or "" if there are none."""
    if not names:
        return ""
    return f"Left out, as they are labels that differ within a group: {format_names(names)}."


def format_dropped_groups_warning(names: Sequence[str], min_size: int) -> str:
    """Return the warning about the groups that have fewer than `min_size` rows."""
    return (
        f"Left out for having fewer than {min_size:,} rows: {format_count(len(names), 'group')}, "
        f"{format_names(names, 3)}."
    )


def format_key_collision_warning(collision: KeyCollision) -> str:
    """Return the warning that different keys may have become one group."""
    name, example = collision.column_name, collision.example
    hint = f"In the File widget, choose the file type '{FILE_TYPE_NAME}'."
    if example is None:
        return (
            f"'{name}' was read as numbers, which keep only 15 digits, so different keys may have "
            f"become one group. {hint} In a workbook, store them as text."
        )
    return (
        f"'{name}' was read as numbers, so keys such as {example:.1f} and {example:.2f} are one "
        f"group. If they differ, they must be read as text. {hint}"
    )


def format_partial_period_message(partial: PartialPeriod, target_name: str) -> str:
    """Return the message that an incomplete period has no sum of the target."""
    verb = "starts" if partial.is_first else "ends"
    return (
        f"The data {verb} partway through the {partial.period} '{partial.label}', so its sum of "
        f"'{target_name}' is left missing."
    )


def format_empty_periods_message(count: int, period: str, target_name: str) -> str:
    """Return the message that `count` rows were added for the periods without transactions."""
    return f"The sum of '{target_name}' is 0 for {format_count(count, period)} with no rows."


def format_empty_periods_warning(count: int, period: str) -> str:
    """Return the warning that the periods without transactions are too many to add."""
    return (
        f"There are {format_count(count, period)} with no rows, which is too many to add with a "
        "sum of 0. Choose a longer period, or group by fewer columns."
    )


def format_size_leakage_warning(leakage: GroupSizeLeakage, size_name: str) -> str:
    """Return the warning that the group size, the feature `size_name`, predicts the target."""

    def format_target(target: str | bool) -> str:
        if isinstance(target, str):
            return f"'{target}'"
        return "the higher targets" if target else "the lower targets"

    mean_sizes = leakage.mean_size_by_target.items()
    max_target, max_size = max(mean_sizes, key=lambda item: item[1])
    min_target, min_size = min(mean_sizes, key=lambda item: item[1])
    return (
        f"A group's size alone predicts the target: groups with {format_target(max_target)} have "
        f"{format_number(max_size)} rows on average, and those with {format_target(min_target)} "
        f"have {format_number(min_size)}. The size is therefore the feature '{size_name}'. Leave "
        "it out if it is not known when you predict."
    )


def format_row_limit_message(row_limit: int | None) -> str:
    """Return how `last_rows` affects the features, where the group size predicts the target."""
    if row_limit is None:
        return (
            "The intervals use all rows and so depend on the size: even noise will seem to "
            "predict. Set Rows used to Detect."
        )
    return (
        f"The other features come from each group's last {format_count(row_limit, 'row')}, as more "
        "rows give wider intervals even for noise. Aggregate new data with the same Rows used "
        f"(last_rows={row_limit})."
    )


def format_target_description(name: str, method: TargetMethod, time_name: str = "") -> str:
    """Return the phrase that follows "The target is", for any `method` but "ever"."""
    if method == "last":
        order = f"by '{time_name}'" if time_name else "in the order of the rows"
        return f"each group's last '{name}', {order}"
    if method == "commonest":
        return f"each group's most frequent '{name}'"
    return f"the {method} of '{name}'"


def format_event_description(
    name: str, classes: tuple[str, ...], group_codes: np.ndarray, non_event_code: float
) -> str:
    """Return the phrase that follows "The target is" for the (group_count,) result of "ever"."""
    events = [label for code, label in enumerate(classes) if code != non_event_code]
    event = format_names(events)
    if len(events) != 1:
        event = f"anything but '{classes[int(non_event_code)]}'"
    event_count = np.count_nonzero(~np.isnan(group_codes) & (group_codes != non_event_code))
    return (
        f"whether '{name}' was ever {event}: in {event_count:,} of "
        f"{format_count(len(group_codes), 'group')}"
    )

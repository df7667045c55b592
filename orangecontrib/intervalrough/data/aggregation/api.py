"""The scripting interface of Aggregate to Intervals: `aggregate_intervals`."""

import warnings
from collections.abc import Sequence
from typing import Literal

from Orange.data import Table

from ...core.errors import IntervalDataWarning
from ..parsing.gross_outliers import OutlierPolicy
from .groups import AggregationPeriod
from .options import AggregationOptions, LastRowsOption, LongFormatOption, TargetMethod
from .reducers import BoundsMethod
from .source_table import AggregationSource
from .table_builder import build_aggregate_table


def aggregate_intervals(
    table: Table,
    by: Sequence[str] = (),
    period: AggregationPeriod | None = None,
    bounds: BoundsMethod = (0, 100),
    *,
    factor: float = 1,
    block: int | None = None,
    categories: Literal["set", "commonest"] = "set",
    long: LongFormatOption = "auto",
    target: str | None = None,
    target_by: TargetMethod = "auto",
    event: str | None = None,
    least_rows: int = 1,
    last_rows: LastRowsOption = "auto",
    marks: bool = True,
    outliers: OutlierPolicy = "keep",
    european: bool | None = None,
) -> Table:
    """Aggregate each group of rows to one row of intervals, as Aggregate to Intervals does.

    Parameters
    ----------
    table : Table
        The raw rows.
    by : sequence of str, default=()
        Names of the columns to group by.
    period : {"hour", "day", "week", "month", "quarter", "year"}, default=None
        The period to which the dates in `by` are truncated. Weeks start on Monday. If `by` has no
        date column, the table's only date column is added. None keeps the dates as they are.
    bounds : (float, float) or {"deviation", "error"}, default=(0, 100)
        The percentiles that are the lower and upper bound; or the mean ± `factor` times the
        standard deviation or the standard error.
    factor : float, default=1
        Multiplier of the standard deviation or the standard error.
    block : int, default=None
        Split each group into blocks of this many consecutive rows. None does not split.
    categories : {"set", "commonest"}, default="set"
        Whether a categorical column becomes the set of a group's values or its mode.
    long : (str, str), "auto" or None, default="auto"
        For long-format data, the column of measurement names and the column of values. Each name
        becomes an interval. "auto" detects the two columns, and None disables the long format.
    target : str, default=None
        Name of the target column or interval. None keeps the target of `table`, and "" is none.
    target_by : {"auto", "ever", "last", "commonest", "range", "mean", "sum"}, default="auto"
        How the target is aggregated. "auto" uses "ever" for a rare event, "commonest" for other
        classes, "sum" for a count ("last" if it is constant within each group), "mean" for a
        rating and "range" for other numbers.
    event : str, default=None
        The class that "ever" tests for. None is any class but the most frequent of all rows.
    least_rows : int, default=1
        Minimum group size. Smaller groups are dropped, with a warning.
    last_rows : int, "auto" or None, default="auto"
        The features are computed from this many last rows of each group, by time or else in table
        order. None uses all rows. So does "auto", unless the group size predicts the target: then
        it is the largest count at which the number of rows used does not.
    marks : bool, default=True
        Whether to mark a key that is a date or a year as the time, and a key that occurs in
        several groups as the subject.
    outliers : {"keep", "missing"}, default="keep"
        Whether a cell that is far from all other values of its column, such as 1055 among values
        near 1.05, is kept or becomes missing. It is reported either way.
    european : bool, default=None
        For ambiguous cells, whether 1.234 has a thousands separator and 01/02 is day first.
        None detects it.

    Returns
    -------
    Table
        An interval table with one row per group. The group's name, its keys and its row count
        are metas. The row count is a feature instead if it predicts the target.

    Raises
    ------
    IntervalDataError
        If a parameter is invalid, `table` is empty, or no group has `least_rows` rows.

    Warns
    -----
    IntervalDataWarning
        For each message that the widget would show.
    """
    options = AggregationOptions(
        by=by,
        period=period,
        bounds=bounds,
        factor=factor,
        block=block,
        categories=categories,
        long=long,
        target=target,
        target_by=target_by,
        event=event,
        least_rows=least_rows,
        last_rows=last_rows,
        marks=marks,
        outliers=outliers,
    )
    result = build_aggregate_table(AggregationSource(table, european), options)
    messages = [*result.warnings, *result.detection_messages, result.dropped_columns_message]
    for message in filter(None, messages):
        warnings.warn(message, IntervalDataWarning, stacklevel=2)
    return result.table

"""Group keys, the truncation of dates to periods, and the assignment of rows to groups."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

import numpy as np
import pandas as pd
from Orange.data import Variable

from ...core.errors import IntervalDataError
from ...core.parallel import split_into_slices
from ...core.progress import report_progress
from ..cells import Notation, ParsedCells
from ..parsing.categories import clean_labels, encode_labels, list_unique_labels
from ..parsing.columns import SourceColumn
from ..parsing.dates import UTC_OFFSET_PATTERN, parse_date_cells
from ..table.tags import remove_tag
from ..table.variables import ColumnData, build_categorical_column, build_numeric_column

AggregationPeriod = Literal["hour", "day", "week", "month", "quarter", "year"]
PERIOD_FORMATS: dict[AggregationPeriod, str] = {
    "hour": "{day} {month} {year} {hour:02}:00",
    "day": "{day} {month} {year}",
    "week": "week of {day} {month} {year}",
    "month": "{month} {year}",
    "quarter": "Q{quarter} {year}",
    "year": "{year}",
}
# 1 January 1970 was a Thursday, and Monday is 0.
EPOCH_WEEKDAY = 3

_MONTH_NAMES = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_BATCH_ROW_COUNT = 50_000


def get_utc_offset(variable: Variable) -> float:
    """Return the UTC offset of a time variable in seconds, and 0 for any other variable."""
    if not variable.is_time:
        return 0
    return variable.timezone.utcoffset(datetime(2000, 1, 1)).total_seconds()


def to_local_seconds(column: SourceColumn, cells: ParsedCells) -> np.ndarray:
    """Return the (row_count,) dates in `cells` as local times, in seconds since 1970.

    Periods follow the local time: 00:30+02:00 on the first of a month belongs to that month.
    """
    if column.variable.is_time:
        return cells.lo + get_utc_offset(column.variable)
    if not column.is_text or not any(map(UTC_OFFSET_PATTERN.search, column.sample_texts)):
        return cells.lo
    local_texts = [UTC_OFFSET_PATTERN.sub("", text) for text in column.get_texts()]
    return parse_date_cells(np.array(local_texts, dtype=object), cells.notation).lo


def floor_to_period(seconds: np.ndarray, period: AggregationPeriod) -> np.ndarray:
    """Return the start of the period of each of `seconds`, in seconds since 1970. NaN stays NaN."""
    unit = {"hour": "h", "day": "D", "week": "D", "year": "Y"}.get(period, "M")
    hour_codes, unique_hours = pd.factorize(np.floor(seconds / 3600))
    unit_counts = (
        unique_hours.astype("datetime64[h]").astype(f"datetime64[{unit}]").astype(np.int64)
    )
    if period == "week":
        unit_counts -= (unit_counts + EPOCH_WEEKDAY) % 7
    if period == "quarter":
        unit_counts -= unit_counts % 3
    starts = unit_counts.astype(f"datetime64[{unit}]").astype("datetime64[s]").astype(np.int64)
    return np.append(starts, np.nan)[hour_codes]  # The code of NaN is -1.


def _get_period_step(period: AggregationPeriod) -> np.timedelta64:
    steps = {"hour": (1, "h"), "day": (1, "D"), "week": (7, "D"), "quarter": (3, "M")}
    count, unit = steps.get(period, (12 if period == "year" else 1, "M"))
    return np.array(count, dtype=f"timedelta64[{unit}]")[()]


def compute_period_ends(starts: np.ndarray, period: AggregationPeriod) -> np.ndarray:
    """Return the start of the period after each of `starts`, in seconds since 1970."""
    step = _get_period_step(period)
    dates = starts.astype("datetime64[s]").astype(f"datetime64[{np.datetime_data(step.dtype)[0]}]")
    return (dates + step).astype("datetime64[s]").astype(np.int64).astype(float)


def list_period_starts(starts: np.ndarray, period: AggregationPeriod) -> np.ndarray:
    """Return the start of every period from the earliest of `starts` to the latest."""
    step = _get_period_step(period)
    extremes = np.array([np.nanmin(starts), np.nanmax(starts)]).astype("datetime64[s]")
    first, last = extremes.astype(f"datetime64[{np.datetime_data(step.dtype)[0]}]")
    dates = np.arange(first, last + step, step)
    return dates.astype("datetime64[s]").astype(np.int64).astype(float)


def _format_period(start_seconds: float, period: AggregationPeriod, has_date: bool) -> str:
    day = np.datetime64(int(start_seconds), "s").astype("datetime64[D]")
    month = day.astype("datetime64[M]")
    year_offset, month_index = divmod(int(month.astype(np.int64)), 12)
    return (PERIOD_FORMATS[period] if has_date else "{hour:02}:00").format(
        year=1970 + year_offset,
        quarter=month_index // 3 + 1,
        month=_MONTH_NAMES[month_index],
        day=int((day - month).astype(int)) + 1,
        hour=int(start_seconds // 3600 % 24),
    )


def _format_numeric_key(value: float) -> str:
    """Return all the digits of `value`, so that different keys have different labels."""
    return f"{value:.0f}" if value % 1 == 0 and abs(value) < 1e20 else f"{value:.15g}"


@dataclass(frozen=True, eq=False)
class GroupKey:
    """A column to group by, with its dates truncated to `period` if that is given."""

    column_data: ColumnData
    period: AggregationPeriod | None = None

    @classmethod
    def from_dates(
        cls, column: SourceColumn, cells: ParsedCells, period: AggregationPeriod | None
    ) -> "GroupKey":
        """Return the key for a date column, whose parsed values are `cells`."""
        name = column.name
        if ambiguity := cells.confirmation_reason or (period and cells.info_message):
            first_part = ambiguity.partition(". ")[0]  # It gives the two readings of a cell.
            raise IntervalDataError(f"In '{name}': {first_part}. Set the notation.")
        if period is None:
            return cls(build_numeric_column(name, cells.lo, cells.notation))
        if period != "hour" and not cells.notation.dates:
            raise IntervalDataError(f"'{name}' has times but no dates, so it has no {period}s.")
        starts = floor_to_period(to_local_seconds(column, cells), period)
        notation = Notation(dates=cells.notation.dates, times=period == "hour")
        return cls(build_numeric_column(name, starts, notation), period)

    @classmethod
    def from_column(cls, column: SourceColumn) -> "GroupKey":
        """Return the key for any other column. Text becomes categories with cleaned labels."""
        variable = remove_tag(column.variable)
        if variable.is_string:
            return cls(build_categorical_column(column.name, column.parse_labels()))
        if (
            variable.is_discrete
            and tuple(labels := clean_labels(variable.values)) != variable.values
        ):
            unique_labels = list_unique_labels(labels)
            new_codes = np.append(encode_labels(labels, unique_labels), np.nan)
            old_codes = np.nan_to_num(column.values, nan=-1).astype(int)
            return cls((type(variable)(column.name, unique_labels), new_codes[old_codes]))
        return cls((variable.copy(compute_value=None), column.values))

    def format_labels(self, row_indices: np.ndarray) -> np.ndarray:
        """Return the key of each row in `row_indices` as text, in an object array."""
        variable, values = self.column_data
        codes, keys = pd.factorize(values[row_indices])
        if self.period:
            labels = [_format_period(start, self.period, variable.have_date) for start in keys]
        elif variable.is_discrete or variable.is_time:
            labels = [variable.str_val(key) for key in keys]
        else:
            labels = [f"{variable.name} {_format_numeric_key(key)}" for key in keys]
        return np.array([*labels, f"no {variable.name}"], dtype=object)[codes]


def encode_categories(column: SourceColumn) -> ColumnData:
    """Return a column of any type as a categorical variable with its (row_count,) codes."""
    if column.is_text:
        return GroupKey.from_column(column).column_data
    return build_categorical_column(column.name, column.parse_labels())


@dataclass(frozen=True, eq=False)
class GroupIndex:
    """An assignment of rows to groups.

    `group_ids` has shape (row_count,), and the other arrays have shape (group_count,).
    """

    group_ids: np.ndarray
    first_row_indices: np.ndarray
    sizes: np.ndarray
    names: np.ndarray

    def __len__(self) -> int:
        return len(self.sizes)


def build_group_index(
    keys: Sequence[GroupKey], block_size: int | None, row_count: int
) -> GroupIndex:
    """Group the rows by `keys`, and split each group into runs of `block_size` of its rows.

    The groups are sorted by their keys, with missing values last.
    """
    group_ids = None
    for key in keys:
        group_ids = _split_groups(group_ids, key.column_data[1])
    if group_ids is None:
        group_ids = np.zeros(row_count, dtype=np.intp)
    if block_size:
        indices_in_group = pd.Series(group_ids).groupby(group_ids).cumcount().to_numpy()
        group_ids = _split_groups(group_ids, indices_in_group // block_size)
    sizes = np.bincount(group_ids)
    first_row_indices = find_first_row_indices(group_ids)
    label_columns = [key.format_labels(first_row_indices) for key in keys]
    if block_size:
        blocks = zip(indices_in_group[first_row_indices].tolist(), sizes.tolist(), strict=True)
        label_columns.append(
            np.array([f"rows {start + 1}–{start + size}" for start, size in blocks])
        )
    names = [", ".join(labels) for labels in zip(*label_columns, strict=True)] or ["all rows"]
    return GroupIndex(group_ids, first_row_indices, sizes, np.array(names, dtype=object))


def _split_groups(group_ids: np.ndarray | None, values: np.ndarray) -> np.ndarray:
    """Return the ids of the groups split by `values`. None is a single group."""
    report_progress()
    codes = factorize_values(values)
    return codes if group_ids is None else factorize_values(group_ids * (codes.max() + 1) + codes)


def factorize_values(values: np.ndarray) -> np.ndarray:
    """Return each value's index among the distinct values.

    Numbers are sorted, with NaN last. Objects are in the order of their first occurrence.
    """
    if values.dtype != object:
        with np.errstate(invalid="ignore"):  # A value that the cast changes fails the test below.
            integers = values.astype(np.intp)
        # Counting small codes is several times faster than hashing them.
        if integers.min() >= 0 and integers.max() < len(values) and (integers == values).all():
            is_present = np.bincount(integers) > 0
            if is_present.all():
                return integers
            # Callers combine two codes as a product, which can exceed 32 bits.
            return (is_present.cumsum(dtype=np.int64) - 1)[integers]
    return pd.factorize(values, sort=values.dtype != object, use_na_sentinel=False)[0]


def find_first_row_indices(group_ids: np.ndarray) -> np.ndarray:
    """Return the (group_count,) index of each group's first row."""
    row_count = len(group_ids)
    first_indices = np.full(group_ids.max() + 1, row_count)
    for batch in split_into_slices(row_count, _BATCH_ROW_COUNT):
        np.minimum.at(first_indices, group_ids[batch], np.arange(*batch.indices(row_count)))
        if first_indices.max() < row_count:  # Often all groups occur in the first batch.
            break
    return first_indices

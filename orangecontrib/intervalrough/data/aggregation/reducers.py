"""Reduction of each group's values to an interval, a set, the mode or the last value."""

from collections.abc import Sequence
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
import scipy.sparse as sp

from ...core.errors import IntervalDataError
from ...core.limits import MAX_MAGNITUDE
from ...core.parallel import map_in_threads
from ...core.parameter_checks import is_number
from ...core.preprocessing.scalers import round_significant
from ...core.progress import report_progress
from ..cells import LEFT_CENSORED, RIGHT_CENSORED, ParsedCells
from ..pairing.raw_table import RawTable
from ..parsing.columns import SAMPLE_CELL_COUNT, SourceColumn
from ..parsing.gross_outliers import may_have_gross_outliers
from ..parsing.interval_forms import resolve_inverted_bounds
from ..parsing.missing_values import matches_missing_code_pattern
from ..parsing.numbers import contradicts_thousands_separator
from ..parsing.sets import format_set
from ..table.variables import get_notation
from .groups import GroupIndex

# With fewer rows, starting threads costs more time than it saves.
PARALLEL_ROW_THRESHOLD = 50_000
MIN_MAX_PERCENTILES = (0, 100)

GroupBounds = tuple[np.ndarray, np.ndarray]
"""The lower and the upper bound of each group."""
BoundsMethod = tuple[float, float] | Literal["deviation", "error"]
"""Two percentiles, or the mean ± a multiple of the standard deviation or the standard error."""

_LOWER_INDEX, _UPPER_INDEX = 0, 1


def validate_bounds_method(bounds: BoundsMethod, factor: float) -> None:
    """Raise `IntervalDataError` if `bounds` is invalid, or uses `factor` and that is invalid."""
    if isinstance(bounds, str) and bounds in ("deviation", "error"):
        if not (is_number(factor) and 0 <= factor < np.inf):
            raise IntervalDataError(f"factor must be a finite number >= 0; got {factor!r}.")
        return
    is_pair = isinstance(bounds, tuple | list) and len(bounds) == 2 and all(map(is_number, bounds))
    if not (is_pair and 0 <= float(bounds[0]) <= float(bounds[1]) <= 100):
        raise IntervalDataError(
            "bounds must be two percentiles with 0 <= lower <= upper <= 100, 'deviation' or "
            f"'error'; got {bounds!r}."
        )


class IntervalReducer:
    """A reducer of the numeric columns of `raw_table` to one interval for each group.

    `group_ids` has shape (row_count,) and values below `group_count`. A group with no observed
    value gets NaN bounds. The rows in the (row_count,) mask `is_excluded` count as missing.
    """

    def __init__(
        self,
        raw_table: RawTable,
        group_ids: np.ndarray,
        group_count: int,
        method: BoundsMethod,
        factor: float,
        is_excluded: np.ndarray | None = None,
    ) -> None:
        self._is_excluded = is_excluded
        self._raw_table, self._method, self._factor = raw_table, method, factor
        self._group_ids, self._group_count = group_ids, group_count
        self._is_min_max = tuple(method) == MIN_MAX_PERCENTILES
        self._precomputed_bounds: dict[ParsedCells, GroupBounds] = {}

    @cached_property
    def _grouper(self) -> pd.Categorical:
        # pandas uses the codes of a Categorical as they are, without factorizing them again.
        return pd.Categorical.from_codes(self._group_ids, range(self._group_count))

    @cached_property
    def _feature_extremes(self) -> dict[str, GroupBounds]:
        """Feature name -> group minima and maxima; empty if the fast path does not apply.

        One pass over the rows of `X` is several times faster than extracting each column.
        """
        table = self._raw_table.table
        if self._is_excluded is not None:
            return {}
        if not self._is_min_max or table.is_sparse() or not table.X.size:
            return {}

        def aggregate_features(statistic: str) -> np.ndarray:
            grouped = pd.DataFrame(table.X, copy=False).groupby(self._grouper, observed=False)
            return grouped.agg(statistic).to_numpy().T

        is_parallel = len(table) > PARALLEL_ROW_THRESHOLD
        minima, maxima = map_in_threads(aggregate_features, ("min", "max"), is_parallel)
        return {
            variable.name: (minima[index], maxima[index])
            for index, variable in enumerate(table.domain.attributes)
        }

    def parse_numbers(self, column: SourceColumn) -> ParsedCells:
        """Return the cells of `column`, skipping the parser if it would change no value."""
        extremes = self._feature_extremes.get(column.name)
        if extremes is None or column.is_text or _needs_parsing(column, np.concatenate(extremes)):
            return self._raw_table.parse_numbers(column)
        min_value = float(np.fmin.reduce(extremes[0]))
        if (
            min_value < 0
            and min_value.is_integer()
            and min_value in self._raw_table.columns.missing_codes
        ):
            return self._raw_table.parse_numbers(column)
        values = column.values
        is_unreadable = np.zeros(len(values), bool)
        cells = ParsedCells(values, values, is_unreadable, get_notation(column.variable))
        self._precomputed_bounds[cells] = extremes
        return cells

    def is_parsed(self, cells: ParsedCells) -> bool:
        """Return whether `cells` came from the parser, and so may have something to report."""
        return cells not in self._precomputed_bounds

    def may_have_outliers(self, cells: ParsedCells) -> bool:
        """Return False if the precomputed extremes show that `cells` have no gross outlier."""
        extremes = self._precomputed_bounds.get(cells)
        return extremes is None or may_have_gross_outliers(cells.lo[None], np.concatenate(extremes))

    def compute_bounds(self, cells: ParsedCells, method: BoundsMethod | None = None) -> GroupBounds:
        """Return the (group_count,) bounds by `method`, or by the reducer's method for None.

        For interval cells, a group's lower bound comes from their lower bounds, and its upper
        bound from their upper bounds.
        """
        if cells in self._precomputed_bounds:
            return self._precomputed_bounds[cells]
        method = method or self._method
        if cells.lo is cells.hi:
            lo, hi = self._reduce_values(cells.lo, (_LOWER_INDEX, _UPPER_INDEX), method)
            return lo, hi
        lo, hi = resolve_inverted_bounds(cells.lo, cells.hi, drop_inverted=False)
        return (
            self._reduce_values(lo, (_LOWER_INDEX,), method)[0],
            self._reduce_values(hi, (_UPPER_INDEX,), method)[0],
        )

    def compute_censoring_flags(self, cells: ParsedCells) -> np.ndarray | None:
        """Return the (group_count,) censoring flags, or None if no bound can be censored.

        A minimum or maximum is censored if that bound of any row is. Other statistics never are.
        """
        if cells.censoring_flags is None or not self._is_min_max:
            return None
        left_flags, right_flags = (
            self._group_values(cells.censoring_flags & flag).max()
            for flag in (LEFT_CENSORED, RIGHT_CENSORED)
        )
        return (left_flags + right_flags).fillna(0).to_numpy()

    def _reduce_values(
        self, values: np.ndarray, bound_indices: Sequence[int], method: BoundsMethod
    ) -> list[np.ndarray]:
        """Return one (group_count,) array for each of `bound_indices`."""
        if isinstance(method, str):
            # Scaling by a power of two is exact, and keeps the squares from overflowing.
            scale = 2.0 ** np.frexp(np.fmax.reduce(np.abs(values), initial=0))[1]
            grouped = self._group_values(values / scale)
            dispersions = grouped.std() if method == "deviation" else grouped.sem()
            means = grouped.mean().to_numpy()
            half_widths = self._factor * dispersions.fillna(0).to_numpy()
            bounds = means - half_widths, means + half_widths
            return [round_significant(scale * bounds[index]) for index in bound_indices]
        levels = [method[index] / 100 for index in bound_indices]
        if set(levels) <= {0, 1}:
            return [self._reduce_extreme(np.fmax if level else np.fmin, values) for level in levels]
        quantiles = self._group_values(values).quantile(levels).to_numpy()
        return list(round_significant(quantiles).reshape(-1, len(levels)).T)

    def _reduce_extreme(self, ufunc: np.ufunc, values: np.ndarray) -> np.ndarray:
        extremes = np.full(self._group_count, np.nan)
        ufunc.at(extremes, self._group_ids, self.mask_excluded_rows(values))
        return extremes

    def _group_values(self, values: np.ndarray) -> "pd.api.typing.SeriesGroupBy":
        values = self.mask_excluded_rows(values)
        return pd.Series(values, copy=False).groupby(self._grouper, observed=False)

    def mask_excluded_rows(self, values: np.ndarray) -> np.ndarray:
        """Return the (row_count,) `values` with NaN in the excluded rows."""
        return values if self._is_excluded is None else np.where(self._is_excluded, np.nan, values)


def _needs_parsing(column: SourceColumn, extremes: np.ndarray) -> bool:
    """Return whether a numeric column may have oversized values, missing codes or thousands."""
    minimum, maximum = np.fmin.reduce(extremes), np.fmax.reduce(extremes)
    if (
        max(-minimum, maximum) > MAX_MAGNITUDE
        or matches_missing_code_pattern(minimum)
        or matches_missing_code_pattern(maximum)
    ):
        return True
    sample = np.r_[extremes, column.values[:SAMPLE_CELL_COUNT]]
    return column.has_three_decimals and not contradicts_thousands_separator(sample)


def compute_group_unions(
    groups: GroupIndex, codes: np.ndarray, sets: Sequence[frozenset[str]]
) -> np.ndarray:
    """Return the (group_count,) unions as text; `codes` has each row's index in `sets`, or NaN."""
    is_observed = ~np.isnan(codes)
    coordinates = groups.group_ids[is_observed], codes[is_observed].astype(np.intp)
    shape = len(groups), max(1, len(sets))
    counts = sp.csr_array((np.ones(is_observed.sum()), coordinates), shape)
    text_cache, texts = {b"": ""}, []
    for group_codes in np.split(counts.indices, counts.indptr[1:-1]):
        if (key := group_codes.tobytes()) not in text_cache:
            report_progress()
            text_cache[key] = format_set(frozenset[str]().union(*(sets[i] for i in group_codes)))
        texts.append(text_cache[key])
    return np.array(texts, dtype=object)


def find_last_group_values(
    groups: GroupIndex, values: np.ndarray, time_order: np.ndarray | None
) -> np.ndarray:
    """Return each group's last non-missing value, or NaN, from the (row_count,) `values`.

    `time_order` has the row indices sorted by time. None is the order of the table.
    """
    rows = np.arange(len(values)) if time_order is None else time_order
    rows = rows[~np.isnan(values[rows])]
    last_indices = np.full(len(groups), -1)
    np.maximum.at(last_indices, groups.group_ids[rows], np.arange(len(rows)))
    return np.append(values[rows], np.nan)[last_indices]


def find_earlier_rows(
    groups: GroupIndex, row_limit: int, time_order: np.ndarray | None
) -> np.ndarray:
    """Return the (row_count,) mask of the rows before each group's last `row_limit` rows."""
    group_ids = pd.Series(groups.group_ids)
    ordered_ids = group_ids if time_order is None else group_ids.take(time_order)
    later_counts = ordered_ids.groupby(ordered_ids.to_numpy()).cumcount(ascending=False)
    return np.asarray(later_counts.sort_index() >= row_limit)


def compute_group_modes(
    groups: GroupIndex, codes: np.ndarray, time_order: np.ndarray | None
) -> np.ndarray:
    """Return each group's mode, or NaN, of the (row_count,) category `codes`.

    A tie goes to the last code in `time_order`, so the result is independent of the labels.
    """
    observed_rows = np.flatnonzero(~np.isnan(codes))
    group_ids, observed_codes = (
        groups.group_ids[observed_rows],
        codes[observed_rows].astype(np.intp),
    )
    combined_ids, _ = pd.factorize(group_ids * (observed_codes.max(initial=0) + 1) + observed_codes)
    counts = np.bincount(combined_ids)[combined_ids]
    max_counts = np.zeros(len(groups), dtype=np.intp)
    np.maximum.at(max_counts, group_ids, counts)
    modal_codes = np.full(len(codes), np.nan)
    modal_codes[observed_rows] = np.where(counts == max_counts[group_ids], observed_codes, np.nan)
    return find_last_group_values(groups, modal_codes, time_order)


def is_constant_within_groups(groups: GroupIndex, values: np.ndarray) -> bool:
    """Return whether each group has one of the (row_count,) `values`, counting NaN as a value."""

    def is_constant_in(rows: slice) -> bool:
        first_rows: np.ndarray = groups.first_row_indices.take(groups.group_ids[rows])
        row_values, first_values = values[rows], values[first_rows]
        is_both_missing = pd.isna(row_values) & pd.isna(first_values)
        return bool(((row_values == first_values) | is_both_missing).all())

    # Most columns vary within the first rows, which saves the pass over all rows.
    return is_constant_in(slice(SAMPLE_CELL_COUNT)) and is_constant_in(slice(None))

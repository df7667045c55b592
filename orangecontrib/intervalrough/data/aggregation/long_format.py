"""Detection and grouping of long-format data, which has a name column and a value column."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...core.errors import IntervalDataError
from ...core.limits import MAX_ATTRIBUTES, MAX_CELLS
from ...core.messages import format_names
from ...core.preprocessing.sampling import sample_systematically
from ...core.progress import iter_with_progress
from ..cells import ParsedCells
from ..pairing.panel_inference import is_subject_name, is_time_index_name
from ..pairing.plain_columns import is_named_identifier, resolve_column_type
from ..pairing.raw_table import RawTable
from ..parsing.column_name_patterns import split_words
from ..parsing.columns import SourceColumn
from ..parsing.grammar import STORED_NUMBER_MARKER
from ..parsing.missing_values import matches_missing_code_pattern, replace_missing_codes
from ..parsing.vocabulary import ID_WORDS, UNIT_WORDS, VALUE_COLUMN_WORDS, VARIABLE_COLUMN_WORDS
from .groups import GroupIndex, factorize_values, find_first_row_indices
from .reducers import GroupBounds, is_constant_within_groups

# The scales are compared on a systematic sample, and duplicates are counted in the first rows.
_SCALE_SAMPLE_SIZE = 2000
_MAX_DUPLICATE_TEST_ROW_COUNT = 50_000
# Values whose quartiles differ by more than this factor are unlikely to be one quantity.
_MAX_SCALE_RATIO = 5
# The quartiles of fewer values do not estimate a scale.
_MIN_SCALE_VALUE_COUNT = 3
_CODE_COLUMN_WORDS = ID_WORDS | {"code", "itemid"}


def detect_long_format(raw_table: RawTable, columns: list[SourceColumn]) -> tuple[str, str] | None:
    """Return the names of the name column and the value column among `columns`, or None."""
    measurement_columns = [column for column in columns if _is_measurement(raw_table, column)]
    named_value_columns = [
        column
        for column in columns
        if _has_word(column, VALUE_COLUMN_WORDS) and _is_mostly_numeric(raw_table, column)
    ]
    if not named_value_columns and len(measurement_columns) != 1:
        return None
    value_column = (named_value_columns or measurement_columns)[0]
    other_columns = [
        column
        for column in columns
        if column is not value_column and not _has_word(column, UNIT_WORDS)
    ]
    label_columns = [
        column
        for column in other_columns
        if column.is_text and resolve_column_type(raw_table, column) in ("category", "text")
    ]
    # A number identifies a test only if it is a code: "quantity" and "test score" are measurements.
    code_columns = [
        column
        for column in other_columns
        if column not in label_columns and _has_word(column, _CODE_COLUMN_WORDS)
    ]
    variable_columns = [
        column
        for column in label_columns + code_columns
        if _has_word(column, VARIABLE_COLUMN_WORDS)
    ]
    if named_value_columns and len(variable_columns) == 1:
        return variable_columns[0].name, value_column.name

    # Otherwise two of three kinds of evidence are required: headers, scales and repeated keys.
    has_matching_header = bool(variable_columns or named_value_columns)
    candidates = variable_columns or [
        column for column in label_columns if not is_subject_name(column.name)
    ]
    for column in candidates:
        has_different_scales = _has_different_scales(
            column, raw_table.parse_numbers(value_column).lo
        )
        if (has_different_scales and has_matching_header) or (
            (has_different_scales or variable_columns)
            and _has_repeated_keys(raw_table, column, value_column)
        ):
            return column.name, value_column.name
    if variable_columns and named_value_columns:
        return variable_columns[0].name, value_column.name
    return None


def _has_word(column: SourceColumn, words: frozenset[str]) -> bool:
    return not words.isdisjoint(split_words(column.name))


def _is_mostly_numeric(raw_table: RawTable, column: SourceColumn) -> bool:
    column_type = resolve_column_type(raw_table, column)
    if column.is_text:  # Results such as "negative" may occur among the numbers.
        return column_type != "date" and column.sample_cells.readable_fraction > 0.5
    return column_type == "number"


def _is_measurement(raw_table: RawTable, column: SourceColumn) -> bool:
    if is_time_index_name(column.name) or is_subject_name(column.name):
        return False
    is_number = resolve_column_type(raw_table, column) == "number"
    return is_number and not is_named_identifier(raw_table, column)


def _has_repeated_keys(
    raw_table: RawTable, name_column: SourceColumn, value_column: SourceColumn
) -> bool:
    """Return whether the other columns, such as an id and a date, repeat once for each name."""
    keys = pd.DataFrame(
        {
            column.name: column.values[:_MAX_DUPLICATE_TEST_ROW_COUNT]
            for column in raw_table.columns.values()
            if column is not value_column
        }
    )
    if keys.shape[1] < 2:
        return False
    keys_without_name = keys.drop(columns=name_column.name)
    return bool(keys.duplicated().mean() < 0.1 and keys_without_name.duplicated().mean() > 0.4)


def _has_different_scales(name_column: SourceColumn, values: np.ndarray) -> bool:
    """Return whether one name's lower quartile of `abs(values)` far exceeds another's upper one."""
    rows = sample_systematically(len(values), _SCALE_SAMPLE_SIZE)
    magnitudes = pd.Series(np.abs(values[rows])).groupby(name_column.get_texts(rows))
    has_scale = magnitudes.count() >= _MIN_SCALE_VALUE_COUNT
    lower_quartiles = magnitudes.quantile(0.25)[has_scale]
    upper_quartiles = magnitudes.quantile(0.75)[has_scale]
    return bool(
        has_scale.sum() > 1 and lower_quartiles.max() > _MAX_SCALE_RATIO * upper_quartiles.min()
    )


def _factorize_names(column: SourceColumn) -> tuple[np.ndarray, list[str]]:
    """Return the (row_count,) index of each row's measurement name, and the names.

    Only a blank cell is missing here, as "Na" is sodium.
    """
    codes = factorize_values(column.values)
    texts = [
        text.strip().rstrip(STORED_NUMBER_MARKER)
        for text in column.get_texts(find_first_row_indices(codes))
    ]
    prefix = "" if column.is_text else f"{column.name} "
    labels = [prefix + text if text else f"no {column.name}" for text in texts]
    # Stripping can make different texts equal.
    merged_codes, names = pd.factorize(np.array(labels, dtype=object))
    return codes if len(names) == len(labels) else merged_codes[codes], names.tolist()


@dataclass(frozen=True, eq=False)
class MeasurementGroups(GroupIndex):
    """The rows of a long-format table, grouped by the name of their measurement."""

    @classmethod
    def from_column(
        cls, name_column: SourceColumn, other_columns: list[SourceColumn], group_count: int
    ) -> "MeasurementGroups":
        """Group the rows by `name_column`, and by any unit column among `other_columns`.

        `group_count` is the row count of the output, which limits the number of measurements.
        """
        measurement_ids, names = _factorize_names(name_column)
        for column in other_columns:
            if not (column.is_text and _has_word(column, UNIT_WORDS)):
                continue
            unit_codes, units = pd.factorize(column.parse_labels())
            measurement_ids, combined_codes = pd.factorize(
                measurement_ids * len(units) + unit_codes
            )
            name_indices, unit_indices = np.divmod(combined_codes, len(units))
            has_several_units = np.bincount(name_indices) > 1
            names = [
                f"{names[i]} ({units[j] or 'no unit'})" if has_several_units[i] else names[i]
                for i, j in zip(name_indices.tolist(), unit_indices.tolist(), strict=True)
            ]
        if len(names) > min(MAX_ATTRIBUTES, MAX_CELLS / 2 / group_count):
            raise IntervalDataError(
                f"'{name_column.name}' has {len(names):,} different values, too many to make an "
                "interval of each. Choose the column that names what was measured."
            )
        return cls(
            group_ids=measurement_ids,
            first_row_indices=find_first_row_indices(measurement_ids),
            sizes=np.bincount(measurement_ids),
            names=np.array(names, object),
        )

    def is_determinant_of(self, values: np.ndarray) -> bool:
        """Return whether the (row_count,) `values` vary between measurements, and within none."""
        first_values = values[self.first_row_indices]
        return len(pd.unique(first_values)) > 1 and is_constant_within_groups(self, values)

    def replace_missing_codes(self, cells: ParsedCells, extremes: GroupBounds) -> ParsedCells:
        """Return `cells` with the missing codes detected separately for each measurement.

        999 may be a missing code of one test, and a valid value of another. `extremes` has the
        minima and the maxima, each of shape (measurement_count, group_count).
        """
        minima, maxima = np.fmin.reduce(extremes[0], axis=1), np.fmax.reduce(extremes[1], axis=1)
        is_suspect = np.array(
            [
                matches_missing_code_pattern(minimum) or matches_missing_code_pattern(maximum)
                for minimum, maximum in zip(minima, maxima, strict=True)
            ]
        )
        if not is_suspect.any():
            return cells
        lo, rejection_masks = cells.lo.copy(), dict(cells.rejection_masks)
        for measurement_id in iter_with_progress(np.flatnonzero(is_suspect)):
            rows = np.flatnonzero(self.group_ids == measurement_id)
            measurement_cells = replace_missing_codes(
                ParsedCells.from_numbers(lo[rows], replace(cells.notation, codes=None))
            )
            lo[rows] = measurement_cells.lo
            for cause, measurement_mask in measurement_cells.rejection_masks.items():
                mask = np.zeros(len(lo), dtype=bool)
                mask[rows] = measurement_mask
                rejection_masks[f"of {format_names([self.names[measurement_id]])} {cause}"] = mask
        hi = lo if cells.lo is cells.hi else np.where(np.isnan(lo), np.nan, cells.hi)
        return replace(cells, lo=lo, hi=hi, rejection_masks=rejection_masks)

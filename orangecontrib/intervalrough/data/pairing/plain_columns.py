"""Type inference, default roles and output columns for the columns that are in no interval."""

import re
from dataclasses import replace
from datetime import datetime

import numpy as np
import pandas as pd
from Orange.data import StringVariable

from ..cells import CellStyle, Notation, ParsedCells
from ..derived import Category, Number, copy_with_reader
from ..parsing.categories import clean_labels, has_numeric_collisions
from ..parsing.column_name_patterns import is_placeholder_name, split_words
from ..parsing.columns import SourceColumn
from ..parsing.dates import UTC_OFFSET_PATTERN
from ..parsing.grammar import STORED_NUMBER_MARKER
from ..parsing.header_units import split_unit
from ..parsing.numbers import detect_cell_patterns
from ..parsing.units import is_unit
from ..parsing.vocabulary import (
    CODE_WORDS,
    DOCUMENT_WORDS,
    ID_WORDS,
    LOCATION_WORDS,
    ROW_INDEX_WORDS,
    SUBJECT_WORDS,
)
from ..table.tags import get_unit, remove_tag
from ..table.variables import ColumnData, build_categorical_column, build_numeric_column
from .raw_table import RawTable

FEATURE, META, SKIP = "feature", "meta", "skip"
NON_TARGET_ROLES = (FEATURE, META, SKIP)
TARGET = "target"
PLAIN_COLUMN_TYPES = ("number", "date", "category", "text")

# In a shorter table, evenly spaced integers are as likely to be the levels of an experiment.
_MIN_COUNTER_ROW_COUNT = 30
_MAX_COUNTER_P_VALUE = 0.001


def resolve_column_type(raw_table: RawTable, column: SourceColumn) -> str:
    """Return the one of `PLAIN_COLUMN_TYPES` that the user chose for `column`, or infer it."""
    if (read_as := raw_table.get_column_options(column.name).read_as) in PLAIN_COLUMN_TYPES:
        return str(read_as)
    if raw_table.get_date_code(column):
        return "date"
    if not column.is_text:
        return "date" if column.variable.is_time else "number"
    cells = column.sample_cells
    stored_type = "text" if column.variable.is_string else "category"
    # Neither outcome is silent: unreadable cells are reported, and so are numbers kept as text.
    if (
        cells.readable_fraction < 0.9
        or cells.style_counts[CellStyle.NUMBER] < cells.style_counts.total()
    ):
        return stored_type
    if cells.notation.dates or cells.notation.times:
        return "date"
    if column.name not in raw_table.numeric_text_cache:
        raw_table.numeric_text_cache[column.name] = _is_numeric_text_column(column)
    return "number" if raw_table.numeric_text_cache[column.name] else stored_type


def is_number_or_date(raw_table: RawTable, column: SourceColumn) -> bool:
    """Return whether `column` is read as a number or a date."""
    return resolve_column_type(raw_table, column) in ("number", "date")


def _is_numeric_text_column(column: SourceColumn) -> bool:
    """Return whether the cells are text only for a unit, an "n/a", a decimal comma or the like."""
    cells = column.sample_cells
    unit = cells.notation.unit or ""
    texts = [text.strip() for text in pd.unique(column.get_texts())]
    if any(re.match(r"0\d", text) for text in texts):
        return False  # Leading zeros indicate codes.
    first_texts = texts[:100]
    texts_with_letters = [text for text in first_texts if re.search(r"[^\W\d]", text)]
    patterns = detect_cell_patterns(texts_with_letters)
    if 2 * sum(pattern.has_annotation for pattern in patterns) > len(first_texts):
        return False  # Labels, such as "1 (low)".
    if re.search(r"\w", unit):  # 4WD and 2WD are labels, and so are 2D and 3D.
        has_space_before_unit = any(re.search(r"\d\s", text) for text in first_texts)
        is_quantity = has_space_before_unit or (is_unit(unit) and len(texts) > 2)
        return is_quantity and CODE_WORDS.isdisjoint(split_words(column.name))
    if column.variable.is_string and has_numeric_collisions(texts):
        return not _is_key_name(column.name)
    if cells.ambiguous_text and column.variable.is_string:
        return True
    return any(re.search(r"[^\d.eE+-]|^\D+$", text) for text in texts)


def _is_key_name(name: str) -> bool:
    key_words = CODE_WORDS | ROW_INDEX_WORDS | SUBJECT_WORDS | LOCATION_WORDS
    return not key_words.isdisjoint(split_words(name))


def is_row_number(values: np.ndarray) -> bool:
    """Return whether `values` are at least 5 consecutive integers; from 10 on, in any order."""
    if len(values) < 5 or values[0] % 1:
        return False
    return bool((np.diff(np.sort(values) if len(values) >= 10 else values) == 1).all())


def _is_counter(name: str, values: np.ndarray) -> bool:
    """Return whether the distinct integers `values` are issued in row order, as ticket numbers are.

    This is the minimum spacing test. The spacings of a sorted sample are locally exponential, so
    some are ties or far below the median; those of a counter are not. A sparse counter with random
    spacings cannot be told from a sample, and there `name` decides.
    """
    spacings = np.diff(values) * np.sign(values[-1] - values[0])
    if len(values) < _MIN_COUNTER_ROW_COUNT or spacings.min() <= 0 or split_unit(name)[1]:
        return False
    # An upper bound for any density. Half the minimum allows for rounding to that step.
    p_value = 0.5 ** (len(spacings) * spacings.min() / 2 / np.median(spacings))
    return bool(p_value < _MAX_COUNTER_P_VALUE) or split_words(name)[-1] in DOCUMENT_WORDS


def is_named_identifier(raw_table: RawTable, column: SourceColumn) -> bool:
    """Return whether `column` is an identifier, and has a placeholder or identifier name.

    Aggregation requires the name, as raw measurements can be consecutive integers too.
    """
    has_identifier_word = not (ID_WORDS | ROW_INDEX_WORDS | DOCUMENT_WORDS).isdisjoint(
        split_words(column.name)
    )
    has_identifier_name = is_placeholder_name(column.name) or has_identifier_word
    return has_identifier_name and _is_identifier(raw_table, column)


def _is_identifier(raw_table: RawTable, column: SourceColumn) -> bool:
    words = split_words(column.name)
    if ID_WORDS & {*words[:1], *words[-1:]}:
        return True
    column_type = resolve_column_type(raw_table, column)
    if column_type in ("date", "category"):
        values = column.values if column_type == "category" else raw_table.parse_numbers(column).lo
        values = values[pd.notna(values)]
        return len(values) >= 6 and len(pd.unique(values)) >= 0.9 * len(values)
    values = raw_table.parse_numbers(column).lo
    values = values[~np.isnan(values)]
    if column.is_text and column.sample_cells.notation.unit:
        return False
    is_first_column = column.name == next(iter(raw_table.columns))
    has_index_name = (
        (is_first_column and is_placeholder_name(column.name))
        or not words
        or words[-1] in ROW_INDEX_WORDS
    )
    has_unique_integers = len(np.unique(values)) == len(values) > 2 and not np.modf(values)[0].any()
    return is_row_number(values) or (
        has_unique_integers and (has_index_name or _is_counter(column.name, values))
    )


def should_remain_meta(raw_table: RawTable, column: SourceColumn) -> bool:
    """Return whether `column` is text, or a meta that its reader did not just mistake for text."""
    column_type = resolve_column_type(raw_table, column)
    is_mistaken_for_text = column.variable.is_string and column_type in ("number", "category")
    return column_type == "text" or (column.is_meta and not is_mistaken_for_text)


def infer_default_role(raw_table: RawTable, column: SourceColumn) -> str:
    """Return `FEATURE` or `META` for a column to which the user gave no role."""
    if should_remain_meta(raw_table, column):
        return META
    if is_number_or_date(raw_table, column) and raw_table.parse_numbers(column).confirmation_reason:
        return META  # Until the user confirms the notation.
    has_explicit_type = raw_table.get_column_options(column.name).read_as is not None
    # An identifier discerns all rows, so any reduct search would select it.
    return META if not has_explicit_type and _is_identifier(raw_table, column) else FEATURE


def build_feature_column(raw_table: RawTable, column: SourceColumn) -> ColumnData:
    """Return `column` as a numeric or categorical feature that can be read from new data."""
    variable = remove_tag(column.variable)
    if is_number_or_date(raw_table, column):
        cells = raw_table.parse_numbers(column)
        reader = Number(column.name, get_reader_notation(column, cells))
        if column.is_text or cells.notation.date_code:
            variable = build_numeric_column(column.name, cells.lo, cells.notation, reader)[0]
            if variable.is_time and len(offsets := _find_utc_offsets(column)) == 1:
                variable.timezone = datetime.strptime(offsets.pop().ljust(5, "0"), "%z").tzinfo
            return variable, cells.lo
        return copy_with_reader(variable, reader), cells.lo
    codes, has_irregular_labels = column.values, needs_normalization(column)
    if not variable.is_discrete or has_irregular_labels:
        variable, codes = build_categorical_column(column.name, column.parse_labels())
    category_reader = Category(column.name, variable.values, respells=has_irregular_labels)
    return copy_with_reader(variable, category_reader), codes


def build_meta_column(raw_table: RawTable, column: SourceColumn) -> ColumnData:
    """Return `column` as stored, unless it has options or holds another type than it declares."""
    column_type = resolve_column_type(raw_table, column)
    if column_type == "text" and not column.variable.is_string:
        texts = [text.rstrip(STORED_NUMBER_MARKER) for text in column.get_texts()]
        return StringVariable(column.name), np.array(texts, dtype=object)
    has_options = column_type != "text" and column.name in raw_table.column_options
    if has_options or raw_table.get_date_code(column):
        return build_feature_column(raw_table, column)
    # A variable has one time zone, so dates with several offsets would lose their local times.
    if (
        column.is_text
        and column_type in ("number", "date")
        and not raw_table.parse_numbers(column).confirmation_reason
        and len(_find_utc_offsets(column)) <= 1
    ):
        return build_feature_column(raw_table, column)
    return remove_tag(column.variable), column.values


def _find_utc_offsets(column: SourceColumn) -> set[str]:
    return {match[1] for text in column.sample_texts if (match := UTC_OFFSET_PATTERN.search(text))}


def get_reader_notation(column: SourceColumn, cells: ParsedCells) -> Notation:
    """Return the notation with which a `ColumnReader` parses this column in new data.

    A column that is already numeric may still have a reader or a unit from an earlier pairing.
    """
    previous_notation = getattr(column.variable.compute_value, "notation", None)
    unit = get_unit(column.variable) or cells.notation.unit
    return previous_notation or replace(cells.notation, unit=unit)


def needs_normalization(column: SourceColumn) -> bool:
    """Return whether a categorical column has a label such as "n/a", or one with outer spaces."""
    labels = column.variable.values if column.variable.is_discrete else ()
    return tuple(clean_labels(labels)) != labels

"""Inference of column types, from cell texts to an Orange table.

A column whose values depend on further evidence stays text, and is parsed by pairing.
"""

import re

import numpy as np
from Orange.data import StringVariable, Table
from Orange.data.io_util import is_discrete_values

from ...core.preprocessing.sampling import sample_systematically
from ...core.progress import iter_with_progress
from ..cells import CellStyle, Notation, ParsedCells
from ..parsing.categories import clean_labels, has_numeric_collisions
from ..parsing.columns import READER_METADATA_KEY, parse_cells
from ..parsing.dates import UTC_OFFSET_PATTERN
from ..parsing.grammar import STORED_NUMBER_MARKER
from ..parsing.headers import make_column_names
from ..parsing.numbers import detect_cell_patterns, detect_decimal_comma
from ..table.builders import build_table
from ..table.variables import ColumnData, build_categorical_column, build_numeric_column
from .table_detection import OVERFLOW_COLUMN_NAME, RawCellTable

# The first cells usually reveal a text column, which avoids parsing the rest as numbers.
_SAMPLE_SIZE = 200
_YEAR_FIRST_OR_EMPTY = re.compile(r"\d{4}|$")
# As a float, 007 would lose its zeros, and a long identifier its last digits.
_NUMERIC_IDENTIFIER = re.compile(r"\s*(0\d+|\d{16,})\s*")
ROW_LABEL_COLUMN_NAME = "Row"


def _detect_table_decimal_comma(cells: np.ndarray) -> bool | None:
    """Apply `detect_decimal_comma` to a sample of the (row_count, column_count) `cells`."""
    row_indices = sample_systematically(len(cells), max(20, 20_000 // max(1, cells.shape[1])))
    return detect_decimal_comma(cells[row_indices].ravel().tolist())


def parse_plain_floats(texts: np.ndarray, has_decimal_comma: bool | None) -> np.ndarray | None:
    """Parse (row_count,) finite float literals quickly; None if any is invalid or ambiguous."""
    joined = "\0".join(texts)
    if STORED_NUMBER_MARKER in joined:
        unmarked_texts = joined.replace(STORED_NUMBER_MARKER, "").split("\0")
        texts = np.array(unmarked_texts[: len(texts)], dtype=object)
    try:
        for batch in texts[:_SAMPLE_SIZE], texts:  # a text column fails early, on the sample
            values = np.where(batch == "", "nan", batch).astype(float)
    except ValueError:
        return None
    is_ambiguous = has_decimal_comma is not False and re.search(r"\.\d{3} *(\0|$)", joined)
    # `float` also accepts "inf" and "1_000".
    return None if is_ambiguous or np.isinf(values).any() or "_" in joined else values


def _parse_plain_values(
    name: str, texts: np.ndarray, has_decimal_comma: bool | None
) -> ParsedCells | None:
    """Parse single numbers or dates. Return None if pairing needs the text of the column."""
    cells = parse_cells(texts, Notation(european=has_decimal_comma), name)
    notation, sample = cells.notation, texts[:_SAMPLE_SIZE]
    if notation.dates:
        # Whether 01/02 is day first may be evident only from the other column of a pair.
        is_year_first = all(map(_YEAR_FIRST_OR_EMPTY.match, clean_labels(sample)))
        # The UTC offset is needed to recover the local time.
        if not is_year_first or any(map(UTC_OFFSET_PATTERN.search, sample)):
            return None
    has_other_styles = cells.style_counts[CellStyle.NUMBER] < cells.style_counts.total()
    if cells.is_unreadable.any() or cells.confirmation_reason or has_other_styles:
        return None
    has_affixes = (
        notation.unit
        or notation.magnitudes
        or any(pattern.has_annotation for pattern in detect_cell_patterns(sample))
    )
    return None if has_affixes else cells


def infer_column_type(name: str, texts: np.ndarray, has_decimal_comma: bool | None) -> ColumnData:
    """Convert (row_count,) strings to a numeric, time, categorical or string column."""
    unique_texts = set(texts[:_SAMPLE_SIZE].tolist())
    # Identifiers repeat, so most columns of measurements skip the full scan.
    if len(unique_texts) < _SAMPLE_SIZE:
        unique_texts = set(texts.tolist())
    if has_numeric_collisions(unique_texts):
        return StringVariable(name), texts
    if not any(map(_NUMERIC_IDENTIFIER.fullmatch, unique_texts)):
        if (values := parse_plain_floats(texts, has_decimal_comma)) is not None:
            return build_numeric_column(name, values)
        cells = _parse_plain_values(name, texts[:_SAMPLE_SIZE], has_decimal_comma)
        if cells and len(texts) > _SAMPLE_SIZE:
            cells = _parse_plain_values(name, texts, has_decimal_comma)
        if cells and cells.ambiguous_text and has_decimal_comma is None:
            return StringVariable(name), texts
        if cells and cells.style_counts.total():
            return build_numeric_column(name, cells.lo, cells.notation)
    is_high_cardinality = len(set(texts[: 10 * _SAMPLE_SIZE].tolist())) > 5 * _SAMPLE_SIZE
    if not is_high_cardinality and is_discrete_values(labels := clean_labels(texts)):
        return build_categorical_column(name, labels)
    return StringVariable(name), texts


def build_typed_table(raw_table: RawCellTable, separator: str = "") -> Table:
    """Build a table with string columns as metas, and attach the reader metadata."""
    header = raw_table.column_names
    if raw_table.has_row_names:
        header = [ROW_LABEL_COLUMN_NAME, *header[1:]]
    names = make_column_names(header)
    has_decimal_comma = _detect_table_decimal_comma(raw_table.cells)
    features: list[ColumnData] = []
    metas: list[ColumnData] = []
    for index in iter_with_progress(range(len(names))):
        name, texts = names[index], raw_table.cells[:, index].copy()
        is_row_name_column = raw_table.has_row_names and index == 0
        if is_row_name_column or name == OVERFLOW_COLUMN_NAME == names[-1]:
            variable, values = StringVariable(name), texts
        else:
            variable, values = infer_column_type(name, texts, has_decimal_comma)
        (metas if variable.is_string else features).append((variable, values))
    table = build_table(features, (), metas, row_count=len(raw_table.cells))
    reader_metadata = {
        "separator": separator,
        "european": has_decimal_comma,
        "above": dict(zip(names, raw_table.leading_rows.T.tolist(), strict=True)),
        "left out": raw_table.dropped_lines,
    }
    table.attributes = {READER_METADATA_KEY: reader_metadata}
    return table

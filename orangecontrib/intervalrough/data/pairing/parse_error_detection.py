"""Detection of a table whose header or separator Orange's own reader misparsed."""

import re

from ..parsing.column_name_patterns import (
    is_generic_name,
    is_placeholder_name,
    match_column_names,
    parse_column_number,
)
from ..parsing.columns import READER_METADATA_KEY
from ..parsing.headers import HeaderDetector, restore_header_text
from ..parsing.interval_forms import Pair, is_mostly_ordered
from ..parsing.numbers import detect_cell_patterns
from .interval_detection import find_valid_pairings
from .plain_columns import is_row_number
from .raw_table import RawTable

FILE_TYPE_NAME = "Interval data"
MISPARSED_MESSAGE = (
    "The file seems to have been misread: its header or its columns are not where the File widget "
    f"took them to be. There, choose the file type '{FILE_TYPE_NAME}'."
)
# An RSDA variable type marker, or Excel's "sep=" line, that was read as a column name.
_FORMAT_MARKER_PATTERN = re.compile(r"\$[ICSHM]( \(\d+\)|\.\d+)?|[ICSHM];.*|(?i:sep=).*")


def is_misparsed(raw_table: RawTable) -> bool:
    """Return whether another reader than the add-on's misparsed the header or the separator."""
    if READER_METADATA_KEY in raw_table.table.attributes or not len(raw_table.table):
        return False
    if any(
        _FORMAT_MARKER_PATTERN.fullmatch(name) or _is_unsplit_column(raw_table, name)
        for name in raw_table.columns
    ):
        return True
    return (
        _has_lost_all_cells(raw_table)
        or _has_wrong_header_rows(raw_table)
        or _has_shifted_header(raw_table)
    )


def _has_lost_all_cells(raw_table: RawTable) -> bool:
    """Return whether Orange took a title for the header, and cut each row to its empty cells."""
    columns = raw_table.columns
    return any(map(is_placeholder_name, columns)) and not any(
        any(column.sample_texts) for column in columns.values()
    )


def _is_unsplit_column(raw_table: RawTable, name: str) -> bool:
    """Return whether the name and most cells of a column still contain a field separator."""
    column = raw_table.columns[name]
    if not column.is_text or column.sample_cells.readable_fraction >= 0.5:
        return False
    # A separator inside brackets belongs to a range or a set.
    texts = [re.sub(r"[\[({].*?[\])}]", "", text) for text in column.sample_texts[:20] if text]
    separators = (";", "\t", "|", ",", " ") if len(raw_table.columns) == 1 else (";", "\t", "|")
    for separator in separators:
        # Spaces also occur within cells, so a row must have at least as many as the header.
        min_count = name.count(separator) if separator == " " else 1
        unsplit_texts = [
            text for text in texts if text.count(separator) >= min_count and re.search(r"\d", text)
        ]
        if separator in name and 2 * len(unsplit_texts) > len(texts):
            return True
    return False


def _has_wrong_header_rows(raw_table: RawTable) -> bool:
    """Return whether most names are numeric or blank, and `HeaderDetector` finds another header."""
    names = [restore_header_text(name).strip("'") for name in raw_table.columns]
    numeric_name_count = sum(
        bool(pattern.number_tokens and not pattern.unit) for pattern in detect_cell_patterns(names)
    )
    is_suspect = max(numeric_name_count, names.count("")) > max(1, len(names) / 2)
    if not is_suspect or all(map(str.isdigit, names)) or raw_table.table.domain.class_vars:
        return False
    column_texts = [column.get_texts(slice(40)) for column in raw_table.columns.values()]
    rows = list(zip(*column_texts, strict=True))
    if not any(names):
        detector = HeaderDetector(rows, len(names))
        return bool(detector.is_value_column.any() and detector.find_header_span()[1])
    header_start, header_end = HeaderDetector([names, *rows], len(names)).find_header_span()
    return header_start > 0 or not header_end


def _has_shifted_header(raw_table: RawTable) -> bool:
    """Return whether the header was one cell shorter than the rows.

    Orange then gives the first name to the column of row names, and drops the last column.
    """
    columns = raw_table.columns
    names = tuple(columns)
    has_generic_names = all(
        is_generic_name(name) and not is_placeholder_name(name) for name in names
    )
    if has_generic_names and len(names) % 2 == 0 and len(names) > 2:
        return _has_shifted_generic_header(raw_table)
    pairs = [
        Pair(match.name, (names[match.first_index], names[match.second_index]))
        for match in match_column_names(names)
    ]
    for pair in pairs:
        first, second = (columns[name] for name in pair.columns)
        has_row_names = first.variable.is_string and first.sample_cells.readable_fraction == 0
        has_row_numbers = first.name == names[0] and is_row_number(
            raw_table.parse_numbers(first).lo
        )
        if (has_row_names or has_row_numbers) and not second.is_text:
            return any(
                not is_mostly_ordered(*raw_table.count_inverted_and_observed(other))
                for other in pairs
                if other is not pair
            )
    return False


def _has_shifted_generic_header(raw_table: RawTable) -> bool:
    """Return whether V1 holds row labels, and the other columns are bounds with one absent."""
    names = sorted(raw_table.columns, key=parse_column_number)
    first_cells = raw_table.parse_numbers(raw_table.columns[names[0]])
    has_row_labels = is_row_number(first_cells.lo) or first_cells.readable_fraction == 0
    last_texts = raw_table.columns[names[-1]].sample_texts.tolist()
    has_repeats = 2 * len(set(last_texts)) <= len(last_texts)
    if has_repeats and not re.search(r"\d[.,]\d", " ".join(last_texts)):
        return False  # The table is complete: a row number, the bounds and a class.
    bound_names = names[1:]
    middle = len(bound_names) // 2
    # The lower bound of the dropped column is last (adjacent bounds) or in the middle (halves).
    name_subsets = bound_names[:-1], bound_names[:middle] + bound_names[middle + 1 :]
    return has_row_labels and any(find_valid_pairings(raw_table, subset) for subset in name_subsets)

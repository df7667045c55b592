"""Delimiter detection (CSV sniffing), and splitting of delimited text into rows of cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from ...core.errors import IntervalDataError
from ..parsing.numbers import detect_cell_patterns
from ..parsing.sets import is_set_literal
from ..parsing.units import is_unit

TextRow = Sequence[str]
TextRows = Sequence[TextRow]

# A control character that does not occur in text, so that each line is one cell.
_SINGLE_COLUMN_SEPARATOR = "\x1f"
# In order of preference.
_SEPARATORS = ("\t", ";", "|", ",", " ", _SINGLE_COLUMN_SEPARATOR)
# The sample on which each separator is scored: longer than any title, but fast to split.
_SAMPLE_LINE_COUNT = 200
_SAMPLE_CHARACTER_COUNT = 1 << 21
# Fewer lines may have equal word counts by coincidence.
_MIN_ALIGNED_LINE_COUNT = 4
# A cell with an unclosed bracket, a quote or a tab results from splitting at the wrong character.
_MALFORMED_CELL = re.compile(r'[\[({][^\])}\[]*|.*["\t].*')
_JSON_OR_PDF_START = re.compile(r'\s*(\{\s*"|\[\s*[{\["]|%PDF)')
NOT_A_TABLE = "It is not a table: its lines do not split into the same number of cells."


def _compile_unquoted_range_pattern(separator: str) -> re.Pattern[str]:
    """Return a regex for an unquoted cell in brackets that contains `separator`: ``[1, 2]``."""
    escaped, content = re.escape(separator), r'[^\[\](){}"\n]*'
    return re.compile(
        rf"(?:^|(?<={escaped})) *([\[({{]{content}{escaped}{content}[\])}}])(?= *{escaped}| *$)",
        re.MULTILINE,
    )


def _iter_rows(text: str, separator: str) -> Iterator[list[str]]:
    """Split `text`. If it has no double quotes, brackets and single quotes also enclose cells."""
    sample, quote_character = text[:_SAMPLE_CHARACTER_COUNT], '"'
    if '"' not in sample:
        if (unquoted_range := _compile_unquoted_range_pattern(separator)).search(sample):
            text = unquoted_range.sub(r'"\1"', text)
        escaped = re.escape(separator)
        if re.search(rf"(?m)(?:^|{escaped}) *'[^'\n]+'(?={escaped}| *$)", sample[:20_000]):
            quote_character = "'"
    lines = (match[0] for match in re.finditer(r".*\n|.+", text))
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, quotechar=quote_character)


def compute_modal_width(rows: TextRows) -> int:
    """Return the most frequent row length. A tie goes to the length of the later rows."""
    return Counter(len(row) for row in reversed(rows)).most_common(1)[0][0]


def _is_value_cell(cell: str) -> bool:
    return bool(detect_cell_patterns([cell])[0].number_tokens) or is_set_literal(cell)


def _score_single_column(rows: TextRows) -> float:
    """Return the fraction of the lines that are the header, a number, a range or a set."""
    header, *cells = (row[0] for row in rows)
    if re.search(r"[,;|\t]", header) and not _is_value_cell(header):
        return 0
    number_count = sum(bool(pattern.number_tokens) for pattern in detect_cell_patterns(cells))
    set_count = sum(bool(re.fullmatch(r"\{[^{}]*\}", cell)) for cell in cells)
    value_count = max(number_count, set_count)
    return (1 + value_count) / len(rows) if value_count else 0


def _score_separator(sample: str, separator: str) -> float:
    """Return the fraction of the lines with the modal width, less a penalty for malformed cells."""
    try:
        rows = [
            row for row in islice(_iter_rows(sample, separator), _SAMPLE_LINE_COUNT) if any(row)
        ]
    except csv.Error:
        return 0
    if not rows:
        return 0
    if separator == _SINGLE_COLUMN_SEPARATOR:
        return _score_single_column(rows)
    width = max(compute_modal_width(rows), 1)
    if width == 1 and len(multi_cell_rows := [row for row in rows if len(row) > 1]) >= 2:
        width = compute_modal_width(multi_cell_rows)  # a short table under a long title
    if width == 1:
        return 0
    is_aligned = [len(row) == width for row in rows]
    first_index = is_aligned.index(True)
    if first_index and width > 2:  # R omits the header cell of the row names
        is_aligned[first_index - 1] = len(rows[first_index - 1]) == width - 1
    cells = [cell for row in rows[first_index:][:20] for cell in row]
    line_count = len(rows)
    if separator == " ":
        if not (value_count := sum(map(_is_value_cell, cells))):
            return 0
        # Free text above a numeric table does not lower the score.
        if sum(is_aligned) >= _MIN_ALIGNED_LINE_COUNT and 2 * value_count > len(cells):
            line_count -= is_aligned.index(True)
    malformed_count = sum(bool(_MALFORMED_CELL.fullmatch(cell)) for cell in cells)
    return sum(is_aligned) / line_count * (1 - malformed_count / len(cells) / 2)


def _detect_separator(text: str) -> str:
    sample = "\n".join(text[:_SAMPLE_CHARACTER_COUNT].split("\n")[: 5 * _SAMPLE_LINE_COUNT])
    scores = {separator: _score_separator(sample, separator) for separator in _SEPARATORS}
    is_comma_plausible = scores[","] > max(0.6, scores[" "] - 0.25)
    if is_comma_plausible or max(scores["\t"], scores[";"], scores["|"]) >= 0.6:
        scores[" "] = 0  # spaces within cells may align by coincidence
    separator = max(scores, key=scores.__getitem__)
    min_score = 0.6 if separator in (" ", _SINGLE_COLUMN_SEPARATOR) else 0.3
    if scores[separator] < min_score:
        raise IntervalDataError(NOT_A_TABLE)
    return separator


def split_delimited_text(text: str) -> tuple[TextRows, str]:
    """Return the rows and the separator. Blank rows are kept, so that row numbers stay valid."""
    if "\0" in text or _JSON_OR_PDF_START.match(text):
        raise IntervalDataError("It is not a table in plain text.")
    if not text or text.isspace():
        raise IntervalDataError("It is empty.")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "\x1a" in text:  # the DOS end-of-file character
        text = re.sub(r"\x1a[\x1a\s]*\Z", "\n", text)
    if directive := re.match(r'"?sep=(.)"?.*', text, re.IGNORECASE):  # Excel's convention
        separator, text = directive[1], text[directive.end() :]
    else:
        separator = _detect_separator(text)
    try:
        # The garbage collector untracks tuples of strings, but scans lists in every collection.
        rows = list(map(tuple, _iter_rows(text, separator)))
    except (csv.Error, ValueError) as error:
        raise IntervalDataError(f"A cell cannot be read ({error}). Check its quotes.") from None
    _check_not_truncated(rows, text)
    if separator == " ":
        rows[:_SAMPLE_LINE_COUNT] = _align_unit_rows(rows[:_SAMPLE_LINE_COUNT])
    return rows, separator


def _align_unit_rows(rows: TextRows) -> list[tuple[str, ...]]:
    """Pad short rows of units on the left, as space-separated text cannot have empty cells."""
    width = compute_modal_width([row for row in rows if row] or rows)
    return [
        ("",) * (width - len(row)) + tuple(row) if row and all(map(is_unit, row)) else tuple(row)
        for row in rows
    ]


def _check_not_truncated(rows: TextRows, text: str) -> None:
    """Raise if the text ends within quotes, or in a short row that has no line terminator.

    A short last row after a blank line is a footnote, and is accepted.
    """
    if not (last_row := rows[-1] if rows else ()):
        return
    last_cell = last_row[-1].strip()
    if last_cell and text.count('"') % 2 and text.rpartition('"')[2].strip() == last_cell:
        raise IntervalDataError(
            f"It is cut short, or a quote in row {len(rows)} is never closed. Save it again."
        )
    previous_rows = [row for row in rows[-_SAMPLE_LINE_COUNT:-1] if row]
    if previous_rows and rows[-2] and not text.endswith("\n"):
        width = compute_modal_width(previous_rows)
        if len(last_row) < width == len(previous_rows[-1]):
            raise IntervalDataError(
                f"It is cut short: its last row has {len(last_row)} of {width} cells. "
                "Save it again."
            )

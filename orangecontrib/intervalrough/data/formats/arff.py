"""Reader for Weka's ARFF format, and for KEEL's variant of it."""

import re
from collections.abc import Iterator
from datetime import datetime
from itertools import takewhile

import numpy as np
from Orange.data import DiscreteVariable, StringVariable, Table

from ...core.errors import IntervalDataError
from ...core.progress import iter_with_progress
from ..parsing.categories import encode_labels
from ..parsing.column_name_patterns import make_unique_names
from ..parsing.columns import READER_METADATA_KEY
from ..parsing.headers import make_column_names
from ..parsing.sets import format_set, parse_set
from ..table.builders import build_table
from ..table.tags import LOWER, UPPER, add_tag
from ..table.variables import ColumnData, build_numeric_column
from .symbolic_variables import build_set_column, parse_numbers_or_raise
from .type_inference import infer_column_type

# Quoted text, a comment, a brace, KEEL's [1, 2], or a word. Commas and spaces are only delimiters.
_TOKEN = re.compile(
    r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|%.*|[{}]|\[[^\[\]{}'"]*\](?![^\s,}])|[^\s,{}%]+"""
)
_ROW_WEIGHT = re.compile(r"\d*\.?\d+(?i:e-?\d+)?")
_ESCAPE_SEQUENCES = {"n": "\n", "r": "\r", "t": "\t"}
_NUMERIC_TYPES = ("numeric", "real", "integer")
# The fields of Java's SimpleDateFormat: the whole field, or else its letter.
_STRPTIME_DIRECTIVES = {
    **{"yy": "%y", "y": "%Y", "MMMM": "%B", "MMM": "%b", "M": "%m", "d": "%d", "D": "%j"},
    **{"EEEE": "%A", "E": "%a", "H": "%H", "h": "%I", "m": "%M", "s": "%S", "S": "%f"},
    **{"a": "%p", "X": "%z", "Z": "%z", "z": "%Z"},
}
_DATE_FORMAT_FIELD = re.compile(r"'([^']*)'|([A-Za-z])\2*")


def is_arff(text: str) -> bool:
    """Return whether `text` starts with ``@relation``, after any comments."""
    return re.match(r"(?i)(?:\s*%.*\n)*\s*@relation\b", text) is not None


def _iter_token_lines(text: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the 1-based number and the tokens of each line that is not blank or a comment."""
    for line_number, line in enumerate(re.split(r"\r\n|\r|\n", text), 1):
        if tokens := [token for token in _TOKEN.findall(line) if token[0] != "%"]:
            yield line_number, tokens


def _decode_token(token: str) -> str:
    """Remove quotes and escapes. The missing values ``?`` and KEEL's ``<null>`` become ""."""
    if token[0] in "'\"" and token[1:].endswith(token[0]):
        return re.sub(
            r"\\(.)", lambda match: _ESCAPE_SEQUENCES.get(match[1], match[1]), token[1:-1]
        )
    return "" if token in ("?", "<null>") else token


def _merge_set_tokens(tokens: list[str]) -> list[str]:
    """Merge each pair of braces and its content into one token, for KEEL's type ``subset``."""
    merged_tokens, remaining_tokens = [], iter(tokens)
    for token in remaining_tokens:
        if token == "{":
            elements = takewhile(lambda element: element != "}", remaining_tokens)
            merged_tokens.append(format_set(map(_decode_token, elements)))
        else:
            merged_tokens.append(token)
    return merged_tokens


def _parse_data_line(
    line_number: int, tokens: list[str], sparse_defaults: list[str]
) -> tuple[list[str], float]:
    """Return the cells and the weight. A sparse row lists only the cells that are not default."""
    weight = 1.0
    if len(tokens) > 3 and tokens[-3] == "{" and _ROW_WEIGHT.fullmatch(tokens[-2]):
        tokens, weight = tokens[:-3], float(tokens[-2])
    cells = list(map(_decode_token, tokens))
    if tokens[0] == "{" and tokens[-1] == "}" and not len(tokens) % 2:
        cell_by_index = dict(zip(tokens[1:-1:2], cells[2:-1:2], strict=True))
        cells = [cell_by_index.pop(str(i), default) for i, default in enumerate(sparse_defaults)]
        cells += list(cell_by_index)  # invalid indices fail the length check below
    if len(cells) != len(sparse_defaults):
        raise IntervalDataError(
            f"Line {line_number} has {len(cells)} values, and {len(sparse_defaults)} attributes "
            "are declared."
        )
    return cells, weight


def _parse_nominal_values(type_tokens: list[str]) -> list[str]:
    """Return the declared values of a nominal attribute; an empty list for other types."""
    if type_tokens[0] != "{":
        return []
    return list(dict.fromkeys(filter(None, map(_decode_token, type_tokens[1:-1]))))


def _get_sparse_default(type_tokens: list[str]) -> str:
    """Return the cell that a sparse row omits: 0, the first nominal value, or a missing value."""
    if type_tokens[0].lower() in _NUMERIC_TYPES:
        return "0"
    return next(iter(_parse_nominal_values(type_tokens)), "")


def _convert_dates(name: str, texts: np.ndarray, java_format: str) -> np.ndarray:
    """Convert (row_count,) dates in the declared `java_format` to ISO 8601."""

    def convert_field(match: re.Match[str]) -> str:
        if not match[2]:
            return match[1] or "'"
        return _STRPTIME_DIRECTIVES.get(match[0]) or _STRPTIME_DIRECTIVES.get(match[2], match[0])

    date_format = _DATE_FORMAT_FIELD.sub(convert_field, java_format.replace("%", "%%"))
    has_date, has_time = re.search("%[yYmbBdj]", date_format), re.search("%[HIMS]", date_format)
    iso_texts = {"": ""}
    for text in filter(None, dict.fromkeys(texts.tolist())):
        try:
            timestamp = datetime.strptime(text, date_format)
        except (ValueError, re.error):
            raise IntervalDataError(
                f"'{name}' has the value '{text}', which cannot be read in its declared date "
                f"format '{java_format}'."
            ) from None
        value = timestamp if has_time else timestamp.date()
        iso_texts[text] = (value if has_date else timestamp.time()).isoformat()
    return np.array([iso_texts[text] for text in texts], dtype=object)


def _build_bound_columns(name: str, texts: np.ndarray, used_names: list[str]) -> list[ColumnData]:
    """Return the tagged bounds of KEEL's type ``interval``. A single number is a point."""
    ends = [text.strip("[]").split(",") for text in texts]
    for text, parts in zip(texts, ends, strict=True):
        if len(parts) > 2:
            raise IntervalDataError(f"'{name}' has the value '{text}', which is not an interval.")
    columns = []
    names = make_unique_names([f"{name}_lo", f"{name}_hi"], used_names)
    for column_name, role, index in zip(names, (LOWER, UPPER), (0, -1), strict=True):
        bounds = np.array([parts[index].strip() for parts in ends], dtype=object)
        values = parse_numbers_or_raise(bounds, name, has_decimal_comma=False)
        columns.append((add_tag(build_numeric_column(column_name, values)[0], role, name), values))
    return columns


def _check_values_are_declared(name: str, values: set[str], declared_values: list[str]) -> None:
    if undeclared_values := values - {"", *declared_values}:
        raise IntervalDataError(
            f"'{name}' has the value '{min(undeclared_values)}', which is not declared."
        )


def _build_column(name: str, type_tokens: list[str], texts: np.ndarray) -> ColumnData:
    if type_tokens[0].lower() == "subset":
        sets = [sorted(parse_set(text)) if text else None for text in texts]
        members = {member for elements in sets for member in elements or ()}
        values = _parse_nominal_values(type_tokens[1:]) if type_tokens[1:] else sorted(members)
        _check_values_are_declared(name, members, values)
        return build_set_column(name, sets, values)
    if values := _parse_nominal_values(type_tokens):
        _check_values_are_declared(name, set(texts.tolist()), values)
        return DiscreteVariable(name, values), encode_labels(texts, values)
    type_name = type_tokens[0].lower()
    if type_name == "relational":
        raise IntervalDataError(f"'{name}' is relational: a table in each cell. Save it as CSV.")
    if type_name == "string":
        return StringVariable(name), texts
    if type_name == "date" and len(type_tokens) > 1:
        texts = _convert_dates(name, texts, " ".join(map(_decode_token, type_tokens[1:])))
    if type_name.startswith(_NUMERIC_TYPES):  # by declaration, 007 is 7 and not an identifier
        texts = np.array([re.sub(r"^0+(?=\d)", "", text) for text in texts], dtype=object)
    return infer_column_type(name, texts, has_decimal_comma=False)


def _resolve_declared_names(keyword: str, requested: list[str], names: list[str]) -> set[int]:
    """Return the indices of the attributes that KEEL's ``@inputs`` or ``@outputs`` lists."""
    index_by_name = {name.casefold(): index for index, name in enumerate(names)}
    index_by_name |= {name: index for index, name in enumerate(names)}
    indices = set()
    for name in requested:
        if (index := index_by_name.get(name, index_by_name.get(name.casefold()))) is None:
            raise IntervalDataError(f"{keyword} lists '{name}', which no @attribute declares.")
        indices.add(index)
    return indices


def read_arff(text: str) -> Table:
    """Parse dense or sparse ARFF text, with row weights. String attributes become metas.

    KEEL's ``@outputs`` are the targets. If there are ``@inputs``, the other attributes are metas.
    """
    listed_names: dict[str, list[str]] = {"@inputs": [], "@outputs": []}
    lines, names, attribute_types = _iter_token_lines(text), [], []
    for line_number, (keyword, *arguments) in lines:
        if keyword.lower() == "@data":
            break
        if (plural_keyword := keyword.lower().rstrip("s") + "s") in listed_names:
            listed_names[plural_keyword] += map(_decode_token, arguments)
        if keyword.lower() == "@attribute":
            if len(arguments) < 2:
                raise IntervalDataError(
                    f"The attribute in line {line_number} has no name or no type."
                )
            names.append(_decode_token(arguments[0]))
            attribute_types.append(arguments[1:])
    sparse_defaults = list(map(_get_sparse_default, attribute_types))
    has_sets = any(type_tokens[0].lower() == "subset" for type_tokens in attribute_types)
    weighted_rows = [
        _parse_data_line(
            line_number, _merge_set_tokens(tokens) if has_sets else tokens, sparse_defaults
        )
        for line_number, tokens in iter_with_progress(list(lines))
    ]
    if not weighted_rows:
        raise IntervalDataError("It is an ARFF or KEEL file with no rows of data.")
    cells = np.array([row for row, _ in weighted_rows], dtype=object)
    weights = [weight for _, weight in weighted_rows]
    inputs, outputs = (_resolve_declared_names(*item, names) for item in listed_names.items())
    features: list[ColumnData] = []
    targets: list[ColumnData] = []
    metas: list[ColumnData] = []
    names = make_column_names(names)
    for index, (name, type_tokens) in enumerate(zip(names, attribute_types, strict=True)):
        if type_tokens[0].lower().startswith("interval"):
            columns = _build_bound_columns(name, cells[:, index], names)
        else:
            columns = [_build_column(name, type_tokens, cells[:, index])]
        if columns[0][0].is_string or (inputs and index not in inputs | outputs):
            metas += columns
        else:
            (targets if index in outputs else features).extend(columns)
    table = build_table(features, targets, metas, row_count=len(weighted_rows))
    table.attributes = {READER_METADATA_KEY: {"european": False, "separator": ","}}
    if set(weights) != {1}:
        with table.unlocked_reference():
            table.W = np.array(weights)
    return table

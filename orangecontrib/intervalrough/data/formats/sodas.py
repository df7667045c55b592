"""Reader for the XML format of SODAS, a program for symbolic data analysis."""

import re
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

import numpy as np
from Orange.data import StringVariable, Table

from ...core.errors import IntervalDataError
from ..parsing.column_name_patterns import make_unique_names
from ..table.variables import ColumnData, build_interval_columns, build_numeric_column
from .symbolic_variables import (
    build_set_column,
    build_symbolic_table,
    parse_numbers_or_raise,
    warn_unsupported_variables,
)
from .type_inference import ROW_LABEL_COLUMN_NAME

# SODAS writes its missing values as the tags <NA> and <NU>, and does not always close them.
_MISSING_VALUE_TAG = re.compile(rb"</?N[AU]\s*/?>")


def _reject_entity_declaration(*_: object) -> None:
    raise IntervalDataError("It defines XML entities, which a SODAS file never needs.")


def _parse_xml(content: bytes) -> Element:
    """Return the root element. Entity declarations are rejected, to prevent entity expansion."""
    builder, parser = TreeBuilder(), expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler = builder.data
    parser.EntityDeclHandler = _reject_entity_declaration
    try:
        parser.Parse(_MISSING_VALUE_TAG.sub(b"", content.lstrip()), True)
    except IntervalDataError:
        raise
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise IntervalDataError(f"Its XML is cut short or damaged: {error}.") from None
    return builder.close()


def _get_label(element: Element) -> str:
    return (element.findtext("label") or "").strip() or (element.findtext("name") or "").strip()


def _parse_numbers(texts: list[str], name: str) -> np.ndarray:
    cells = ["" if text.strip() == "NU" else text.strip() for text in texts]
    return parse_numbers_or_raise(np.array(cells, dtype=object), name, has_decimal_comma=False)


def _build_nominal_column(name: str, type_element: Element, cells: list[Element]) -> ColumnData:
    """Build a categorical or set column. A cell lists category codes, where 0 is missing."""
    label_by_code = {
        (category.findtext("num") or "").strip(): _get_label(category)
        for category in type_element.iter("list-nom")
    }
    sets: list[list[str] | None] = []
    for row_number, cell in enumerate(cells, 1):
        codes = [text for text in map(str.strip, cell.itertext()) if text.isdigit()]
        if undeclared_codes := set(codes) - label_by_code.keys() - {"0"}:
            raise IntervalDataError(
                f"In row {row_number}, '{name}' has no category {min(undeclared_codes)}."
            )
        sets.append([label_by_code[code] for code in codes if code in label_by_code] or None)
    return build_set_column(name, sets, list(label_by_code.values()))


def read_sodas(content: bytes) -> Table:
    """Parse the interval, continuous and nominal variables of a SODAS file; warn of the others."""
    root = _parse_xml(content)
    variables = root.findall("variables/stvar")
    rows = [row.findall("valmat") for row in root.iterfind("indiv_mat/ligmat")]
    if root.tag != "assofile" or not variables or not rows:
        raise IntervalDataError("It is XML, but not a SODAS table with variables and rows.")
    for row_number, row in enumerate(rows, 1):
        if len(row) != len(variables):
            raise IntervalDataError(f"Row {row_number} has {len(row)} of {len(variables)} values.")

    names = make_unique_names(
        [_get_label(next(variable.iter("ident"), variable)) or "Variable" for variable in variables]
    )
    features: list[ColumnData] = []
    unsupported_variables = []
    for name, variable, *cells in zip(names, variables, *rows, strict=True):
        type_element = next((child for child in variable if child.tag != "ident"), variable)
        if type_element.tag == "inter-cont":
            lo = _parse_numbers([cell.findtext(".//pmin", "") for cell in cells], name)
            hi = _parse_numbers([cell.findtext(".//pmax", "") for cell in cells], name)
            features += build_interval_columns(name, lo, hi)
        elif type_element.tag == "continue":
            values = _parse_numbers(["".join(cell.itertext()) for cell in cells], name)
            features.append(build_numeric_column(name, values))
        elif type_element.tag in ("nominal", "mult_nominal"):
            features.append(_build_nominal_column(name, type_element, cells))
        else:
            unsupported_variables.append(f"'{name}' ({type_element.tag})")
    warn_unsupported_variables(unsupported_variables)

    row_names = np.array([_get_label(row) for row in root.iterfind("individus/stindiv")], object)
    row_name_variable = StringVariable(make_unique_names([ROW_LABEL_COLUMN_NAME], names)[0])
    row_name_column = (row_name_variable, row_names) if len(row_names) == len(rows) else None
    return build_symbolic_table(row_name_column, features, len(rows))

"""Parsing and formatting of set-valued cells: ``{a, b}``, ``[x, f]``, ``['a', 'b']``."""

import re
from collections.abc import Iterable

_SET_LITERAL = re.compile(r"\{(.*)\}|\[(.*)\]", re.DOTALL)
_ELEMENT = re.compile(r"""\s*(?:"((?:[^"]|"")*)"\s*|'([^']*)'\s*|([^,;]*))(?:[,;]|\Z)""")
_NEEDS_QUOTES = re.compile(r"""[,;"]|^['\s]|\s$""")


def is_set_literal(text: str) -> bool:
    """Return whether `text` is enclosed in braces or square brackets."""
    return _SET_LITERAL.fullmatch(text.strip()) is not None


def parse_set(text: str) -> frozenset[str]:
    """Return the elements of a set cell. The enclosing brackets are optional."""
    text = text.strip()
    content = text[1:-1] if is_set_literal(text) else text
    elements = (
        double_quoted.replace('""', '"') or single_quoted or unquoted.strip()
        for double_quoted, single_quoted, unquoted in _ELEMENT.findall(content)
    )
    return frozenset(filter(None, elements))


def format_set(elements: Iterable[str]) -> str:
    """Return the canonical text of a set. This is the inverse of `parse_set`."""
    texts = (
        '"' + element.replace('"', '""') + '"' if _NEEDS_QUOTES.search(element) else element
        for element in sorted(elements)
    )
    return "{" + ", ".join(texts) + "}"

"""Reader for coverings as papers print them: a line for each attribute, with its blocks of objects.

For example, ``price = {{x1, x2}, {x2, x3}}`` or ``price: high = {x1, x2}, low = {x2, x3}``. Each
object becomes a row, whose value is the set of the blocks that contain it.
"""

import re
import unicodedata
import warnings
from typing import NamedTuple

import numpy as np
from Orange.data import StringVariable, Table

from ...core.errors import IntervalDataError, IntervalDataWarning
from ...core.limits import MAX_ROWS
from ...core.messages import format_names
from ..parsing.categories import list_unique_labels
from ..parsing.columns import READER_METADATA_KEY
from ..parsing.headers import make_column_names
from ..table.builders import build_table
from .symbolic_variables import build_set_column

# A name, optionally with a symbol as in "price: C1 =", then a separator and the blocks.
_LINE = re.compile(r'"?([^{}:=,;\t"]+)"?([:=,;\t]|(?<=\s)(?=\{))(.*)')
_OUTER_BRACES = re.compile(r'(?:[^{}:=]*=)?[\s"]*\{((?:[^{}]*\{[^{}]*\})+)\s*\}[\s",;.]*')
_BLOCK = re.compile(r'[\s",;]*(?:([^{}:=,;"\s][^{}:=,;"]*)[:=]\s*)?\{([^{}]*)\}')
_NUMBERED_OBJECT = re.compile(r"(\D*)(\d{1,9})")
_DECISION_NAME = re.compile(r"(?i)(U\s*/.*|d|decision|class)")
_UNIVERSE_NAMES = ("u", "universe")
_MAX_TITLE_LINE_COUNT = 5


class _Covering(NamedTuple):
    name: str
    blocks: dict[str, list[str]]
    """The objects of each block, by its label."""
    is_definition: bool
    """Whether the line has ":", "=" or nested braces, which a table's row does not."""

    @property
    def objects(self) -> set[str]:
        return set().union(*self.blocks.values())


def _join_wrapped_lines(text: str) -> list[str]:
    """Return the non-blank lines, with each continuation of a covering appended to its start."""
    lines: list[str] = []
    depth = 0
    for line in filter(None, map(str.strip, text.splitlines())):
        if lines and (depth > 0 or (line[0] == "{" and lines[-1].endswith(","))):
            lines[-1] += f" {line}"
        else:
            lines.append(line)
        depth = max(0, depth + line.count("{") - line.count("}"))
    return lines


def _parse_objects(text: str) -> list[str]:
    """Split a block into objects, and expand an ellipsis, as in ``x1, ..., x4``."""
    text = unicodedata.normalize("NFKC", text).replace("⋯", "...")  # x₁ is x1, and … is ...
    delimiter = "[,;]" if re.search("[,;]", text) else r"\s"
    tokens = list(filter(None, map(str.strip, re.split(delimiter, text))))
    objects = []
    for index, token in enumerate(tokens):
        if token.strip(". "):
            objects.append(token)
            continue
        ends = [_NUMBERED_OBJECT.fullmatch(end) for end in tokens[index - 1 : index + 2 : 2]]
        first, last = ends if len(ends) == 2 else (None, None)
        if first and last and first[1] == last[1] and 0 < int(last[2]) - int(first[2]) < MAX_ROWS:
            numbers = range(int(first[2]) + 1, int(last[2]))
            objects += [f"{first[1]}{number:0{len(first[2])}}" for number in numbers]
        else:
            objects.append("...")
    return objects


def _parse_line(line: str) -> _Covering | None:
    if not (match := _LINE.fullmatch(line)):
        return None
    name, separator, body = match.groups()
    if outer_match := _OUTER_BRACES.fullmatch(body):
        body = outer_match[1]
    blocks: dict[str, list[str]] = {}
    position = 0
    while block_match := _BLOCK.match(body, position):
        label = (block_match[1] or "").strip()
        if not label or label in blocks:
            label = f"{label or 'block'} {len(blocks) + 1}"
        blocks[label], position = _parse_objects(block_match[2]), block_match.end()
    if not blocks or body[position:].strip(' \t",;.'):
        return None
    return _Covering(name.strip(), blocks, separator in (":", "=") or bool(outer_match))


def _parse_coverings(text: str) -> tuple[list[str], list[_Covering]] | None:
    """Return the title lines and the coverings, or None if `text` may be an ordinary table."""
    head = text[:10_000].strip().splitlines()[: _MAX_TITLE_LINE_COUNT + 1]
    first_index = next((index for index, line in enumerate(head) if "{" in line), None)
    if first_index is None:
        return None
    titles = list(filter(None, map(str.strip, head[:first_index])))
    has_table_header = any(len(re.findall(r"[,;\t]+[^,;\t]", title)) > 1 for title in titles)
    is_first_definition = re.match(r'[^{}:=,;\t"]+[:=]|[^{}]*\{\s*\{', head[first_index])
    if has_table_header and not is_first_definition:
        return None
    coverings: list[_Covering] = []
    for line_index, line in enumerate(_join_wrapped_lines(text)[len(titles) :]):
        if (covering := _parse_line(line)) is None:
            if (
                line_index
                and all(each.is_definition for each in coverings)
                and _has_blocks(coverings)
            ):
                raise IntervalDataError(
                    f"It lists coverings, and the line '{line[:60]}' is not a name followed by "
                    "blocks, as in 'price = {{x1, x2}, {x2, x3}}'."
                )
            return None
        # Without a definition's syntax, the evidence is that all lines cover the same objects.
        if coverings and not covering.is_definition and covering.objects != coverings[0].objects:
            return None
        coverings.append(covering)
    is_evident = len(coverings) > 1 or all(covering.is_definition for covering in coverings)
    return (titles, coverings) if is_evident and _has_blocks(coverings) else None


def _has_blocks(coverings: list[_Covering]) -> bool:
    return any(len(covering.blocks) > 1 for covering in coverings)


def try_read_coverings(text: str) -> Table | None:
    """Return a table with a row for each object, or None unless `text` lists coverings.

    The last covering is the target if it is a partition named as a decision, such as ``U/D``.
    """
    if (parsed := _parse_coverings(text)) is None:
        return None
    titles, coverings = parsed
    for covering in coverings:
        if "..." in covering.objects:
            raise IntervalDataError(
                f"In '{covering.name}', an ellipsis is not between two numbered objects, as in "
                "'x1, ..., x9'. List the objects."
            )
    all_objects = set().union(*(covering.objects for covering in coverings))
    objects = list_unique_labels(np.array(list(all_objects), dtype=object))
    coverings = [
        covering
        for covering in coverings
        if len(covering.blocks) > 1 or covering.name.casefold() not in _UNIVERSE_NAMES
    ]
    *names, object_name = make_column_names([*(covering.name for covering in coverings), "Object"])
    columns = []
    for name, covering in zip(names, coverings, strict=True):
        labels_by_object: dict[str, list[str]] = {}
        for label, block in covering.blocks.items():
            for member in set(block):
                labels_by_object.setdefault(member, []).append(label)
        if uncovered := [member for member in objects if member not in labels_by_object]:
            warnings.warn(
                f"No block of '{name}' has {format_names(uncovered)}, so that value is missing.",
                IntervalDataWarning,
                stacklevel=2,
            )
        sets = [labels_by_object.get(member) for member in objects]
        columns.append(build_set_column(name, sets, list(covering.blocks)))
    last = coverings[-1]
    is_partition = sum(len(set(block)) for block in last.blocks.values()) == len(last.objects)
    has_target = len(columns) > 1 and is_partition and _DECISION_NAME.fullmatch(last.name)
    targets = [columns.pop()] if has_target else []
    metas = [(StringVariable(object_name), np.array(objects, dtype=object))]
    table = build_table(columns, targets, metas, row_count=len(objects))
    dropped_lines = [("of text above the coverings", title) for title in titles]
    table.attributes = {READER_METADATA_KEY: {"european": False, "left out": dropped_lines}}
    return table

"""Resolution of the column names in saved settings against data whose header may have changed."""

import re
from collections import defaultdict
from collections.abc import Iterable

from ...core.errors import IntervalDataError
from ...core.messages import format_names

NameMapping = dict[str, str | None]
"""Saved name -> the name in the data, or None if the data has no such column."""


class MissingColumnsError(IntervalDataError):
    """The data lacks the columns `names`, to which saved settings refer."""

    def __init__(self, names: list[str]) -> None:
        super().__init__(
            f"The saved settings refer to {format_names(names)}, which the data lacks."
        )
        self.names = names


def match_saved_names(saved_names: Iterable[str | None], data_names: Iterable[str]) -> NameMapping:
    """Match each non-empty saved name exactly, or else ignoring case, whitespace and underscores.

    An inexact match must be one-to-one among the names that have no exact match.
    """
    saved, available = dict.fromkeys(filter(None, saved_names)), set(data_names)
    unmatched_saved = _group_by_key(saved.keys() - available)
    unmatched_available = _group_by_key(available - saved.keys())
    mapping: NameMapping = {name: name if name in available else None for name in saved}
    for key, names in unmatched_saved.items():
        if len(names) == len(unmatched_available[key]) == 1:
            mapping[names[0]] = unmatched_available[key][0]
    return mapping


def normalize_column_name(name: str) -> str:
    """Return `name` in lowercase, without whitespace and underscores."""
    return re.sub(r"[\s_]", "", name.casefold())


def _group_by_key(names: Iterable[str]) -> dict[str, list[str]]:
    names_by_key = defaultdict(list)
    for name in names:
        names_by_key[normalize_column_name(name)].append(name)
    return names_by_key


def list_missing_names(*mappings: NameMapping) -> list[str]:
    """Return the distinct saved names that have no match in one of `mappings`."""
    names = (name for mapping in mappings for name, match in mapping.items() if match is None)
    return list(dict.fromkeys(names))

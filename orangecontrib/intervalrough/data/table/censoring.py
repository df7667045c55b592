"""Storage of censored (unbounded) interval ends, such as the lower end of ``≤ 830``.

The bound columns hold imputed finite values, which models and Orange's widgets require. A
categorical meta records which bounds are imputed, so that the flags follow the rows, also into a
saved file. The user interface calls a censored bound an "open end".
"""

from collections.abc import Sequence

import numpy as np
from Orange.data import DiscreteVariable, Table

from ..cells import LEFT_CENSORED, RIGHT_CENSORED, STRICT_BOUND
from ..parsing.categories import encode_labels
from ..parsing.column_name_patterns import make_unique_names
from ..parsing.columns import SourceColumn
from .interval_names import find_renamed_intervals
from .tags import CENSORING, add_tag, get_tag
from .variables import ColumnData

# Saved tables depend on the labels. The flags must be in ascending order, for `searchsorted`.
_FLAGS_BY_LABEL = {
    "no": 0,
    "below": LEFT_CENSORED,
    "above": RIGHT_CENSORED,
    "both": LEFT_CENSORED | RIGHT_CENSORED,
    "strictly below": LEFT_CENSORED | STRICT_BOUND,
    "strictly above": RIGHT_CENSORED | STRICT_BOUND,
}
_LABELS = tuple(_FLAGS_BY_LABEL)
_SORTED_FLAGS = np.array([*_FLAGS_BY_LABEL.values()], dtype=np.int8)


def build_censoring_column(
    name: str, censoring_flags: np.ndarray, existing_names: Sequence[str]
) -> ColumnData:
    """Return the tagged meta that stores the (row_count,) `censoring_flags` of interval `name`."""
    column_name = make_unique_names([f"{name} (open end)"], existing_names)[0]
    variable = add_tag(DiscreteVariable(column_name, _LABELS), CENSORING, name)
    return variable, _SORTED_FLAGS.searchsorted(censoring_flags).astype(float)


def _is_renamed(data: Table, tag_name: str, name: str) -> bool:
    bounds = [variable for variable in data.domain.attributes if get_tag(variable)[1] == tag_name]
    return find_renamed_intervals(bounds).get(tag_name) == name


def get_censoring_flags(data: Table, name: str) -> np.ndarray | None:
    """Return the (row_count,) flags of interval `name`, or None if it has no censoring column.

    Each is a bitwise OR of `LEFT_CENSORED`, `RIGHT_CENSORED` and `STRICT_BOUND`.
    """
    for variable in data.domain.metas + data.domain.attributes:
        role, tag_name = get_tag(variable) if variable.is_discrete else ("", "")
        if role == CENSORING and (tag_name == name or _is_renamed(data, tag_name, name)):
            # Match by label, as loading a file may reorder the variable's values.
            label_indices = encode_labels(SourceColumn(data, variable).get_texts(), _LABELS)
            return _SORTED_FLAGS.take(np.nan_to_num(label_indices).astype(int))
    return None


def open_ends(data: Table, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Return masks of the rows in which an interval is unbounded below, and above.

    A cell such as ``≤ 830`` or ``over 5`` is censored: it states only one bound. The table holds
    an imputed finite value for the other.

    Parameters
    ----------
    data : Table
        An interval table, such as one from `read_intervals` or `pair_intervals`.
    name : str
        Name of the interval, as `interval_bounds` returns it.

    Returns
    -------
    is_left_censored, is_right_censored : ndarray of bool of shape (row_count,)
        Whether the lower bound is imputed, and whether the upper bound is. Both are all False if
        `data` records no censoring for `name`, which includes an unknown `name`.
    """
    flags = get_censoring_flags(data, name)
    if flags is None:
        flags = np.zeros(len(data), dtype=np.int8)
    return flags & LEFT_CENSORED > 0, flags & RIGHT_CENSORED > 0


def get_strict_bound_mask(data: Table, name: str) -> np.ndarray:
    """Return a (row_count,) mask of the cells that exclude their finite bound, as ``<18`` does."""
    flags = get_censoring_flags(data, name)
    return np.zeros(len(data), dtype=bool) if flags is None else flags & STRICT_BOUND > 0


def replace_censored_bounds(
    data: Table, name: str, lo: np.ndarray, hi: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the (row_count,) bounds of interval `name`, with imputed values set to infinity."""
    is_left_censored, is_right_censored = open_ends(data, name)
    is_observed = ~np.isnan(lo + hi)
    return (
        np.where(is_left_censored & is_observed, -np.inf, lo),
        np.where(is_right_censored & is_observed, np.inf, hi),
    )

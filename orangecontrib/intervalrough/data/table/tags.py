"""Tags in `Variable.attributes` that identify interval bounds, sets and units of measurement.

A tag has the form ``<role>:<attribute name>``. The role comes first, as Orange parses a value
that does not start with an ASCII letter as a Python literal. Saved tables depend on this format.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import TypeVar

from Orange.data import Variable

TAG_KEY = "interval"
LOWER, UPPER, SET = "lo", "hi", "set"
NUMBER = "number"
"""Role of a column that is named like a bound, and that the user chose not to pair."""
CENSORING = "open"
"""Role of the meta that holds an interval's censoring flags; see the `censoring` module."""
SCALAR_TARGET_ROLES = ("centre", "lower", "upper", "width")
"""Roles of the class variable that represents an interval target, whose bounds are metas."""
_ROLES = (LOWER, UPPER, SET, NUMBER, CENSORING, *SCALAR_TARGET_ROLES)

UNIT_KEY = "interval_unit"
_NO_UNIT_TEXT = "plain numbers"

VariableT = TypeVar("VariableT", bound=Variable)


def get_tag(variable: Variable) -> tuple[str, str]:
    """Return the role and the attribute name; two empty strings if there is no valid tag."""
    role, separator, name = str(variable.attributes.get(TAG_KEY, "")).partition(":")
    return (role, name) if separator and role in _ROLES else ("", "")


def get_unit(variable: Variable) -> str | None:
    """Return the unit of the parsed cells: empty for plain numbers, and None if none is stored."""
    unit_text = variable.attributes.get(UNIT_KEY)
    if unit_text is None:
        return None
    return str(unit_text).removeprefix("in ").removeprefix(_NO_UNIT_TEXT)


def set_unit(variable: Variable, unit: str) -> None:
    """Store `unit`, which is empty for plain numbers, in `variable` itself."""
    variable.attributes[UNIT_KEY] = f"in {unit or _NO_UNIT_TEXT}"


def find_bound_variables(variables: Iterable[Variable]) -> dict[str, tuple[list[Variable], ...]]:
    """Map each interval name to the variables tagged as its lower bound, and as its upper."""
    bounds_by_name: dict[str, tuple[list[Variable], ...]] = defaultdict(lambda: ([], []))
    for variable in variables:
        role, name = get_tag(variable)
        if role in (LOWER, UPPER):
            bounds_by_name[name][role == UPPER].append(variable)
    return dict(bounds_by_name)


def add_tag(variable: VariableT, role: str, name: str) -> VariableT:
    """Return a tagged copy of `variable`, as other branches of a workflow share the original."""
    copy = variable.copy()
    copy.attributes[TAG_KEY] = f"{role}:{name}"
    return copy


def remove_tag(variable: VariableT) -> VariableT:
    """Return an untagged copy of `variable`, or `variable` itself if it has no tag."""
    if not get_tag(variable)[0]:
        return variable
    copy = variable.copy()
    del copy.attributes[TAG_KEY]
    return copy

"""The intervals of a domain after Edit Domain and Formula, which do not update the tags."""

from collections.abc import Collection, Iterator, Sequence

from Orange.data import Variable

from ..parsing.column_name_patterns import make_unique_names, match_column_names
from .tags import find_bound_variables, get_tag


def iter_lineage(variable: Variable) -> Iterator[Variable]:
    """Yield `variable`, and then each variable that the previous one was computed from."""
    yield variable
    while isinstance(source := getattr(variable.compute_value, "variable", None), Variable):
        yield (variable := source)


def _get_name_when_tagged(variable: Variable) -> str:
    """Return the name that `variable` had when it was given its current tag."""
    tag = get_tag(variable)
    return str([step for step in iter_lineage(variable) if get_tag(step) == tag][-1].name)


def _derive_interval_name(lower_name: str, upper_name: str) -> str:
    matches = match_column_names((lower_name, upper_name))
    return matches[0].name if matches else f"{lower_name}–{upper_name}"


def find_renamed_intervals(variables: Sequence[Variable]) -> dict[str, str]:
    """Return tag name -> new name, for the intervals of which both bounds were renamed."""
    bounds_by_name, new_names = find_bound_variables(variables), dict[str, str]()
    for name, (lower_variables, upper_variables) in bounds_by_name.items():
        if len(lower_variables) != 1 or len(upper_variables) != 1:
            continue
        lower, upper = lower_variables[0], upper_variables[0]
        old_lower_name, old_upper_name = map(_get_name_when_tagged, (lower, upper))
        if lower.name == old_lower_name or upper.name == old_upper_name:
            continue
        new_name = _derive_interval_name(lower.name, upper.name)
        if new_name not in (name, _derive_interval_name(old_lower_name, old_upper_name)):
            new_names[name] = make_unique_names([new_name], [*bounds_by_name, *new_names.values()])[
                0
            ]
    return new_names


def _find_formula_bounds(
    variables: Sequence[Variable], reserved_names: Collection[str]
) -> dict[str, tuple[list[Variable], ...]]:
    """Return the untagged columns from Formula that are named as the bounds of an interval."""
    formulas = [
        variable
        for variable in variables
        if variable.is_continuous
        and not get_tag(variable)[0]
        and any(hasattr(step.compute_value, "expression") for step in iter_lineage(variable))
    ]
    matches = [
        match
        for match in match_column_names(tuple(variable.name for variable in formulas))
        if match.form == "bounds"
        and not (match.confirmation_reason or match.is_unordered or match.is_weak)
    ]
    names = make_unique_names([match.name for match in matches], list(reserved_names))
    return {
        name: ([formulas[match.first_index]], [formulas[match.second_index]])
        for name, match in zip(names, matches, strict=True)
    }


def find_feature_bounds(features: Sequence[Variable]) -> dict[str, tuple[list[Variable], ...]]:
    """Return `find_bound_variables` under the current names, and the bounds from Formula."""
    new_names = find_renamed_intervals(features)
    bounds_by_name = {
        new_names.get(name, name): bounds for name, bounds in find_bound_variables(features).items()
    }
    return bounds_by_name | _find_formula_bounds(features, bounds_by_name)

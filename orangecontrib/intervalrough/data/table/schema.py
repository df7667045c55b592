"""Mapping of a domain's tagged variables to attributes, and detection of invalid bound pairs.

Orange's own widgets treat the two bounds of an interval as unrelated columns, so they can drop,
duplicate, retype or rescale one of them.
"""

from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np
from Orange.data import Domain, Variable
from Orange.preprocess.impute import ReplaceUnknowns, ReplaceUnknownsModel, ReplaceUnknownsRandom
from Orange.preprocess.transformation import Identity

from ...core.dataset import Attribute, AttributeKind
from ...core.errors import IntervalDataError
from ...core.limits import MAX_DISTINCT_SETS
from ...core.messages import format_names
from ..parsing.column_name_patterns import make_unique_names
from ..parsing.sets import parse_set
from .interval_names import find_feature_bounds, iter_lineage
from .tags import SCALAR_TARGET_ROLES, SET, find_bound_variables, get_tag

_SCALE_PRESERVING_TRANSFORMS = (
    Identity,
    ReplaceUnknowns,
    ReplaceUnknownsModel,
    ReplaceUnknownsRandom,
)


@dataclass(frozen=True)
class Schema:
    """The attributes that a domain's features form, and their columns.

    Attributes
    ----------
    attributes : tuple of Attribute
        The valid attributes, in column order.
    lower_columns, upper_columns : tuple of int
        Each attribute's column indices in `Table.X`. They differ only for an interval.
    error_messages : tuple of str, default=()
        One for each invalid attribute.
    """

    attributes: tuple[Attribute, ...]
    lower_columns: tuple[int, ...]
    upper_columns: tuple[int, ...]
    error_messages: tuple[str, ...] = ()

    def validate(self) -> "Schema":
        """Return the schema, or raise `IntervalDataError` with its first error message."""
        if self.error_messages:
            message, *other_messages = self.error_messages
            suffix = f" ({len(other_messages)} more like it.)" if other_messages else ""
            raise IntervalDataError(message + suffix)
        return self


def build_schema(domain: Domain, use_tags_only: bool = False) -> Schema:
    """Return the schema of the features, pairing bounds by tag and never by position.

    Unless `use_tags_only`, an interval follows the renaming of both its bounds, and the columns
    from Formula are paired by name.
    """
    features = domain.attributes
    bounds_by_name = (find_bound_variables if use_tags_only else find_feature_bounds)(features)
    target_names = {
        name for role, name in map(get_tag, domain.class_vars) if role in SCALAR_TARGET_ROLES
    }
    # Each entry is (attribute, lower column index, upper column index).
    entries, error_messages = [], []

    for name, (lower_variables, upper_variables) in bounds_by_name.items():
        if get_tag([*lower_variables, *upper_variables][0])[1] in target_names:
            error_messages.append(
                f"A bound of the target '{name}' is among the features, and would give the "
                "answer away. Make it a meta again in Select Columns."
            )
        elif message := _get_bounds_error_message(name, lower_variables, upper_variables):
            error_messages.append(message)
        else:
            lower_index = domain.index(lower_variables[0].name)
            upper_index = domain.index(upper_variables[0].name)
            entries.append((Attribute(name), lower_index, upper_index))

    bound_names = {
        variable.name for bounds in bounds_by_name.values() for variable in chain(*bounds)
    }
    non_bound_indices = [
        index for index, variable in enumerate(features) if variable.name not in bound_names
    ]
    column_names = [features[index].name for index in non_bound_indices]
    attribute_names = make_unique_names(
        [f"{name} (value)" if name in bounds_by_name else name for name in column_names],
        list(bounds_by_name),
    )
    for index, name in zip(non_bound_indices, attribute_names, strict=True):
        variable = features[index]
        if variable.is_continuous:
            attribute = Attribute(name, AttributeKind.NUMBER)
        elif get_tag(variable)[0] != SET:
            attribute = Attribute(name, AttributeKind.CATEGORY)
        elif len(variable.values) <= MAX_DISTINCT_SETS:
            attribute = Attribute(name, AttributeKind.SET, tuple(map(parse_set, variable.values)))
        else:
            error_messages.append(
                f"'{name}' has {len(variable.values):,} different sets, and the limit is "
                f"{MAX_DISTINCT_SETS:,}. Make it a meta in Select Columns."
            )
            continue
        entries.append((attribute, index, index))

    entries.sort(key=lambda entry: min(entry[1:]))
    attributes, lower_columns, upper_columns = zip(*entries, strict=True) if entries else ((),) * 3
    return Schema(attributes, lower_columns, upper_columns, tuple(error_messages))


def compute_scalar_target(role: str, lo: np.ndarray, hi: np.ndarray) -> np.ndarray:
    """Return the (row_count,) class variable values that represent an interval target in Orange.

    `role` is one of `SCALAR_TARGET_ROLES`; any other value gives the center.
    """
    lo, hi = np.where(np.isnan(lo + hi), np.nan, [lo, hi])
    return {"lower": lo, "upper": hi, "width": hi - lo}.get(role, lo / 2 + hi / 2)


def find_target_bounds(domain: Domain) -> tuple[Variable, Variable] | None:
    """Return the target's lower and upper bound metas, or None unless it is a valid interval."""
    role, name = get_tag(domain.class_var) if domain.has_continuous_class else ("", "")
    lower_variables, upper_variables = find_bound_variables(domain.metas).get(name, ([], []))
    is_paired = role in SCALAR_TARGET_ROLES and len(lower_variables) == len(upper_variables) == 1
    if not is_paired or _get_bounds_error_message(name, lower_variables, upper_variables):
        return None
    return lower_variables[0], upper_variables[0]


def _get_bounds_error_message(
    name: str, lower_variables: list[Variable], upper_variables: list[Variable]
) -> str:
    """Return why the variables are not a valid pair of bounds; an empty string if they are."""
    variables_by_side = {"lower": lower_variables, "upper": upper_variables}
    for side, variables in variables_by_side.items():
        if len(variables) > 1:
            column_names = format_names(variable.name for variable in variables)
            return (
                f"Interval '{name}' has its {side} bound twice, as {column_names}, from Merge "
                "Data, or from Concatenate of tables that were read differently, such as in other "
                "units. Remove one with Select Columns, rename one in Interval Table, or "
                "concatenate before Interval Table."
            )
    for side, variables in variables_by_side.items():
        if not variables:
            return (
                f"Interval '{name}' has lost its {side} bound, probably in Select Columns, Rank "
                "or Discretize. Keep both bounds as features, or remove both."
            )
        if not variables[0].is_continuous:
            return (
                f"The {side} bound of interval '{name}' is no longer numeric, probably from Edit "
                "Domain. Make it numeric again, or add Interval Table after that widget."
            )
    if _list_scaling_transforms(lower_variables[0]) != _list_scaling_transforms(upper_variables[0]):
        return (
            f"The bounds of interval '{name}' were scaled separately, probably by Normalize in "
            "Preprocess or Continuize, or by 'Normalize columns' in k-Means. Switch that off: the "
            "interval widgets scale the data themselves."
        )
    return ""


def _list_scaling_transforms(variable: Variable) -> list[tuple[type, dict[str, float]]]:
    """Return the type and numeric parameters of each transform that may have rescaled it."""
    transforms: list[tuple[type, dict[str, float]]] = []
    for derived, source in pairwise(iter_lineage(variable)):
        transform = derived.compute_value
        if source.is_continuous and not isinstance(transform, _SCALE_PRESERVING_TRANSFORMS):
            parameters = {
                key: value
                for key, value in vars(transform).items()
                if isinstance(value, int | float)
            }
            transforms.append((type(transform), parameters))
    return transforms

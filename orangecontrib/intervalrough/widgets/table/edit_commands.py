"""Pure functions that turn a change of a column's role or type into new `PairingEdits`."""

from dataclasses import replace

from ...data.pairing.configuration import NO_TARGET, PairingEdits
from ...data.pairing.conversion_report import ColumnMapping
from ...data.pairing.plain_columns import FEATURE, META, TARGET


def apply_role(edits: PairingEdits, mapping: ColumnMapping, role: str) -> PairingEdits:
    """Return `edits` with `role` assigned to the column or the interval of `mapping`."""
    if role == TARGET:
        is_range = mapping.read_as == "range"
        return replace(edits, target=mapping.name, target_as="interval" if is_range else "auto")
    if mapping.role == TARGET:
        edits = replace(edits, target=NO_TARGET)
    if mapping.read_as in ("range", "set"):
        return replace(edits, interval_roles={**edits.interval_roles, mapping.name: role})
    if mapping.read_as == "text" and role == FEATURE:  # a text feature must be categorical
        edits = edits.replace_column_options(mapping.column_names, read_as="category")
    return replace(edits, roles={**edits.roles, mapping.name: role})


def apply_column_type(
    edits: PairingEdits, mapping: ColumnMapping, column_type: str
) -> PairingEdits:
    """Return `edits` with the columns of `mapping` read as `column_type`.

    "range" confirms the mapping's pair, and any other type removes it. A target stays the target.
    """
    name, is_range = mapping.column_names[0], column_type == "range"
    if is_range and mapping.pair and mapping.pair.form != "set":
        edits, name = edits.add_pair(mapping.pair), mapping.pair.name
    else:
        edits = edits.remove_pair(mapping.pair) if mapping.pair else edits
        edits = edits.replace_column_options(mapping.column_names, read_as=column_type)
    if mapping.role == TARGET:
        return replace(edits, target=name, target_as="interval" if is_range else "auto")
    if column_type == "text" and edits.roles.get(name) == FEATURE:
        return replace(edits, roles={**edits.roles, name: META})
    return edits

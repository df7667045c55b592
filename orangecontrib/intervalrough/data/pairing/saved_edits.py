"""Application of saved `PairingEdits` to a table whose columns may have been renamed."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import TypeVar

from ..table.saved_names import NameMapping, list_missing_names, match_saved_names
from .configuration import PairingConfiguration, PairingEdits
from .raw_table import RawTable

_Value = TypeVar("_Value")


def resolve_saved_edits(
    edits: PairingEdits, raw_table: RawTable
) -> tuple[PairingEdits, PairingConfiguration, list[str]]:
    """Return `edits` with the names of `raw_table`, their configuration, and the missing names.

    The edits of missing columns and intervals are kept, as they apply if the name is restored.
    """
    saved_columns = [
        *(name for pair in edits.pairs for name in pair.columns),
        *(name for names in sorted(edits.removed_pairs) for name in names),
        *edits.roles,
        *edits.columns,
        *filter(None, (edits.subject, edits.time)),
    ]
    merged_names = [
        name for name in (*saved_columns, edits.target) if name and _has_column(raw_table, name)
    ]
    column_names = [*raw_table.columns, *merged_names]
    column_mapping = match_saved_names(saved_columns, column_names)
    edits = _rename_columns(edits, _drop_missing(column_mapping))
    configuration = edits.resolve_configuration(edits.apply_column_options(raw_table))

    # The names of detected intervals depend on the edits of the columns.
    saved_names = [*edits.interval_roles, edits.target]
    names = [*column_names, *(pair.name for pair in (*edits.pairs, *configuration.pairs))]
    if list_missing_names(match_saved_names(saved_names, names)):
        # An interval that the user has split is not missing.
        unedited = PairingEdits(target="", subject="", time="").resolve_configuration(raw_table)
        names += [pair.name for pair in unedited.pairs]
    interval_mapping = match_saved_names(saved_names, names)
    if (renamed := _rename_intervals(edits, _drop_missing(interval_mapping))) != edits:
        edits = renamed
        configuration = edits.resolve_configuration(edits.apply_column_options(raw_table))
    return edits, configuration, list_missing_names(column_mapping, interval_mapping)


def remove_edits(edits: PairingEdits, names: Collection[str]) -> PairingEdits:
    """Return `edits` without those that refer to a column or an interval in `names`."""
    mapping: NameMapping = dict.fromkeys(names)
    return remove_orphaned_edits(_rename_intervals(_rename_columns(edits, mapping), mapping), edits)


def remove_orphaned_edits(edits: PairingEdits, previous_edits: PairingEdits) -> PairingEdits:
    """Return `edits` without the roles of the explicit pairs that only `previous_edits` have."""
    names = {pair.name for pair in previous_edits.pairs if pair.name not in pair.columns}
    return _rename_intervals(edits, dict.fromkeys(names - {pair.name for pair in edits.pairs}))


def _has_column(raw_table: RawTable, name: str) -> bool:
    return raw_table.resolve_column_name(name) in raw_table.columns


def _drop_missing(mapping: NameMapping) -> NameMapping:
    return {name: match for name, match in mapping.items() if match is not None}


def _rename_keys(values: Mapping[str, _Value], mapping: NameMapping) -> dict[str, _Value]:
    return {
        new_name: value
        for name, value in values.items()
        if (new_name := mapping.get(name, name)) is not None
    }


def _rename_columns(edits: PairingEdits, mapping: NameMapping) -> PairingEdits:
    """Apply `mapping` to the edits of columns. A name that maps to None loses its edits."""

    def rename_all(names: tuple[str, ...]) -> tuple[str, ...]:
        new_names = tuple(filter(None, (mapping.get(name, name) for name in names)))
        return new_names if len(new_names) == len(names) else ()

    return replace(
        edits,
        pairs=tuple(
            replace(pair, columns=names)
            for pair in edits.pairs
            if (names := rename_all(pair.columns))
        ),
        removed_pairs=frozenset(filter(None, map(rename_all, edits.removed_pairs))),
        roles=_rename_keys(edits.roles, mapping),
        columns=_rename_keys(edits.columns, mapping),
        subject=edits.subject and mapping.get(edits.subject, edits.subject),
        time=edits.time and mapping.get(edits.time, edits.time),
    )


def _rename_intervals(edits: PairingEdits, mapping: NameMapping) -> PairingEdits:
    """Apply `mapping` to the interval roles and the target, which may also be a column."""
    target = edits.target and mapping.get(edits.target, edits.target)
    return replace(
        edits,
        interval_roles=_rename_keys(edits.interval_roles, mapping),
        target=target,
        target_as="auto" if edits.target and target is None else edits.target_as,
    )

"""The result of an Interval Table job."""

from dataclasses import dataclass

from ...data.pairing.configuration import PairingConfiguration, PairingEdits
from ...data.pairing.raw_table import RawTable
from ...data.pairing.table_builder import PairingResult


@dataclass(frozen=True, eq=False)
class PairingViewModel:
    """The input of one conversion, its resolved configuration, and its result."""

    source: RawTable
    configuration: PairingConfiguration
    result: PairingResult
    edits: PairingEdits
    """The user's edits, with the input's spelling of each name."""
    missing_names: list[str]
    """The columns and intervals in `edits` that the input lacks."""

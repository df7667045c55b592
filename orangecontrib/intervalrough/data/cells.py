"""The parsers' value types: a column's `Notation`, and its `ParsedCells`.

Pickled models refer to `Notation` by this module's path and by its field names.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, Literal

import numpy as np

from ..core.limits import MAX_MAGNITUDE


class CellStyle(Enum):
    """The syntax of a cell. The value of a readable style is an example of it."""

    MISSING = "missing"
    UNREADABLE = "unreadable"
    NUMBER = "5"
    BRACKETED_NUMBER = "[5]"
    BRACKETS = "[1; 2]"
    TIGHT_BRACKETS = "[1,2]"
    DASH = "1-2"
    LIST = "1, 2"
    PLUS_MINUS = "5 ± 1"
    PLUS_MINUS_PERCENT = "5 ± 1%"
    TOLERANCE = "5 +2/-1"
    TOLERANCE_PERCENT = "5 +2%/-1%"
    BELOW = "<5"
    ABOVE = "5+"


POINT_STYLES = (CellStyle.NUMBER, CellStyle.BRACKETED_NUMBER)
LEFT_CENSORED, RIGHT_CENSORED = 1, 2
"""Censoring flags for an interval that is unbounded below (``<18``) or above (``65+``)."""
STRICT_BOUND = 4
"""Censoring flag for a strict inequality, as in ``<18``. It accompanies one of the other two."""
BlankBoundPolicy = Literal["open", "point", "missing"]
"""How a row with one blank bound is read: as censored, as a point value, or as missing."""


@dataclass(frozen=True, kw_only=True)
class Notation:
    """The parsing parameters of a column, as set by the user or fitted to the training data.

    A model stores them, and parses new data with them.
    """

    european: bool | None = None
    """Whether ambiguous cells have decimal commas, or the day before the month. None infers it."""
    guessed: bool = False
    """Whether `european` is a default that no evidence supports."""
    unit: str | None = None
    """The normalized unit. Cells in other units are converted or rejected. None infers it."""
    magnitudes: bool | None = None
    """Whether ``50k`` is 50,000 (True) or 50 in the unit k (False). None infers it."""
    comma_separates: bool | None = None
    """Whether a comma with no space separates two bounds, as in ``1,2``. None infers it."""
    dates: bool = False
    """Whether the values have a date part. They are then Unix seconds."""
    times: bool = False
    """Whether the values have a time of day. Without `dates`, they are seconds since midnight."""
    date_code: str = ""
    """The encoding of numeric dates (see `parsing.date_formats.detect_date_code`), or ""."""
    floor: float | None = None
    """The user's lower bound for left-censored cells. None keeps them censored, and imputes it."""
    ceiling: float | None = None
    """The user's upper bound for right-censored cells. None keeps them censored, and imputes it."""
    widths: tuple[tuple[float, float], ...] | None = None
    """(center, median width) knots for imputing censored bounds. None until it is fitted."""
    span: tuple[float, float] = (np.nan, np.nan)
    """The minimum and maximum finite bound. It is fitted together with `widths`."""
    has_open_ends: bool = False
    """Whether the column has censored cells."""
    codes: tuple[float, ...] | None = ()
    """The missing-value codes, such as -999. None detects them."""
    blank: BlankBoundPolicy | None = "missing"
    """The policy for rows with one blank bound. None infers it."""
    deviation: float | None = None
    """The column's standard deviation, for the form "deviation". None until it is fitted."""
    typical: float | None = None
    """The median of the absolute nonzero bounds, or the median date. None until it is fitted.

    It resolves ambiguous separators and two-digit years in new data.
    """

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Restore a pickled notation, and migrate it from model formats 1 and 2."""
        migrated_fields = {}
        if state["unit"] and "magnitudes" not in state:
            # Format 1 parsed a magnitude as a unit, so its values are not multiplied.
            migrated_fields["magnitudes"] = False
        if state.get("open_below") or state.get("open_above"):  # formats 1 and 2
            migrated_fields["has_open_ends"] = True
        self.__dict__.update(state | migrated_fields)


@dataclass(frozen=True, eq=False)
class ParsedCells:
    """The bounds parsed from a column, with diagnostics. All arrays have shape (row_count,).

    `lo` may exceed `hi`. A censored bound is infinite until `impute_censored_bounds` replaces it.
    """

    lo: np.ndarray
    """Lower bounds; NaN for a missing or unreadable cell."""
    hi: np.ndarray
    """Upper bounds. For a numeric column, this is the same array object as `lo`."""
    is_unreadable: np.ndarray
    """Mask of the cells that are not missing and could not be parsed."""
    notation: Notation = Notation()
    """The requested notation, completed with the parameters that were inferred."""
    style_counts: Counter[CellStyle] = field(default_factory=Counter)
    """Number of readable cells in each style."""
    ambiguous_text: str = ""
    """A cell whose value depends on `Notation.european`, if the column does not determine that."""
    european_hint: bool | None = None
    """The value of `Notation.european` that the ambiguous cells make more likely."""
    confirmation_reason: str = ""
    """Why the user must confirm or correct the result, or ""."""
    info_message: str = ""
    """An assumption of the parser that the user should know, or ""."""
    censored_count: int = 0
    """Number of censored cells that were given a finite bound."""
    censoring_flags: np.ndarray | None = None
    """Bitwise OR of the censoring flags of the imputed bounds; None if there are none."""
    is_strict: np.ndarray | None = None
    """Mask of the censored cells that are strict inequalities; None if there are none."""
    censoring_thresholds: tuple[np.ndarray, np.ndarray] | None = None
    """For two bound columns, the number in a censored lower and upper cell (100 for ``>100``)."""
    one_sided_count: int = 0
    """Number of rows with exactly one blank bound."""
    rejection_masks: Mapping[str, np.ndarray] = field(default_factory=dict)
    """Masks of the rejected cells by cause. A cause is a phrase that can follow "3 cells"."""
    units: tuple[str, ...] = ()
    """The units in the cells, in order of decreasing frequency."""
    is_unitless: np.ndarray | None = None
    """Mask of the cells without a unit in a column that has one; None if there are none."""
    assumed_unit: str = ""
    """The unit that the unitless cells took from the other cells, if they may be in another."""
    is_outlier: np.ndarray | None = None
    """Mask of the gross outliers that were kept; None if there are none."""
    unit_offsets: np.ndarray | None = None
    """What the conversion between temperature scales added to each cell; None if nothing."""

    @classmethod
    def from_numbers(cls, values: np.ndarray, notation: Notation) -> "ParsedCells":
        """Wrap (row_count,) floats. Finite values beyond `MAX_MAGNITUDE` are unreadable."""
        is_unreadable = (values > MAX_MAGNITUDE) | (values < -MAX_MAGNITUDE)
        if is_unreadable.any():
            is_unreadable &= np.isfinite(values)
            values = np.where(is_unreadable, np.nan, values)
        number_count = len(values) - np.count_nonzero(np.isnan(values))
        return cls(
            values, values, is_unreadable, notation, Counter({CellStyle.NUMBER: number_count})
        )

    @property
    def range_count(self) -> int:
        """Number of readable cells whose style is not a single number."""
        return sum(count for style, count in self.style_counts.items() if style not in POINT_STYLES)

    @property
    def inverted_count(self) -> int:
        """Number of cells with `lo` > `hi`."""
        return 0 if self.lo is self.hi else int((self.lo > self.hi).sum())

    @property
    def is_observed(self) -> np.ndarray:
        """Mask of the cells in which neither bound is NaN."""
        return ~(np.isnan(self.lo) | np.isnan(self.hi))

    @property
    def readable_fraction(self) -> float:
        """The fraction of the non-missing cells that were parsed."""
        readable_count = self.style_counts.total()
        return readable_count / max(1, readable_count + int(self.is_unreadable.sum()))

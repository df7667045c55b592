"""`Pair`, the specification of an interval attribute, and the parser for each of its forms."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...core.errors import IntervalDataError
from ...core.limits import MAX_MAGNITUDE
from ...core.messages import format_names
from ...core.parameter_checks import check_choice, is_number
from ..cells import CellStyle, Notation, ParsedCells
from .censoring import resolve_blank_bounds
from .column_name_patterns import IntervalFormName
from .columns import SourceColumn, SourceColumns, parse_columns
from .dates import unwrap_overnight_ranges
from .missing_values import reject_unitless_outliers, replace_missing_codes
from .notation_inference import resolve_notation
from .numbers import compute_symmetric_bounds


@dataclass(frozen=True)
class IntervalForm:
    """The display labels of one way to encode an interval in columns."""

    label: str
    column_labels: tuple[str, ...]
    """One label for each source column."""
    factor_label: str = ""
    """Label of `Pair.factor`, or "" if the form does not use it."""


INTERVAL_FORMS: dict[str, IntervalForm] = {
    "bounds": IntervalForm("Lower and upper bound", ("Lower", "Upper")),
    "cell": IntervalForm("Range in one cell", ("Cells",)),
    "radius": IntervalForm("Centre ± radius, error or deviation", ("Centre", "Spread"), "Times"),
    "width": IntervalForm("Centre and full width", ("Centre", "Width")),
    "margin": IntervalForm("Value ± x", ("Value",), "x"),
    "percent": IntervalForm("Value ± x%", ("Value",), "x (%)"),
    "deviation": IntervalForm("Value ± k standard deviations", ("Value",), "k"),
    "set": IntervalForm("Set of categories", ("Cells",)),
}


@dataclass(frozen=True)
class Pair:
    """Specification of one interval or set attribute, and of the columns that it is built from.

    Parameters
    ----------
    name : str
        Name of the attribute. It must not be blank.
    columns : str or sequence of str
        Names of the one or two distinct source columns that `form` requires. Stored as a tuple.
    form : {"bounds", "cell", "radius", "width", "margin", "percent", "deviation", "set"}
        How the columns encode the attribute; "bounds" by default:

        - "bounds": columns (lower, upper).
        - "cell": one column of ranges, such as ``1-2`` or ``[1; 2]``.
        - "radius": columns (center, spread), for center ± `factor` * spread.
        - "width": columns (center, width), for center ± width / 2.
        - "margin": one numeric column, for value ± `factor`.
        - "percent": one numeric column, for value ± `factor` percent of its absolute value.
        - "deviation": one numeric column, for value ± `factor` sample standard deviations of the
          whole column, regardless of the class. New data gets the same radius.
        - "set": one column of sets of categories, such as ``{a, b}``.
    factor : float, default=1.0
        Finite and >= 0. Only the forms "radius", "margin", "percent" and "deviation" use it.
    european : bool or None, default=None
        Whether ``1,234`` has a decimal comma and ``01/02`` has the day first. It applies only
        where the cells are ambiguous. None uses the setting for the table, or else infers it.
    confirmation_reason : str, default=""
        Why a detected pair needs the user's confirmation. The pair is not built unless it is empty.
    floor : float or None, default=None
        Lower bound for left-censored cells such as ``<18``. None keeps them censored (open).
    ceiling : float or None, default=None
        Upper bound for right-censored cells such as ``65+``, at least `floor`. None keeps them
        censored (open).

    Raises
    ------
    IntervalDataError
        If a parameter is invalid.

    See Also
    --------
    pair_intervals : Build the attributes from a table.
    read_intervals : Build the attributes from a file.

    Examples
    --------
    >>> Pair("mass", ("mass_mean", "mass_sd"), "radius", 2).columns
    ('mass_mean', 'mass_sd')
    >>> Pair("age", "age group", "cell", floor=0, ceiling=99).columns
    ('age group',)
    """

    name: str
    columns: tuple[str, ...]
    form: IntervalFormName = "bounds"
    factor: float = 1.0
    european: bool | None = None
    confirmation_reason: str = ""
    floor: float | None = None
    ceiling: float | None = None

    def __post_init__(self) -> None:
        """Convert `columns` to a tuple, and validate the parameters."""
        columns = [self.columns] if isinstance(self.columns, str) else self.columns
        object.__setattr__(self, "columns", tuple(columns))
        check_choice("form", self.form, INTERVAL_FORMS)
        if not str(self.name).strip():
            raise IntervalDataError(
                f"The name of the interval of {format_names(self.columns)} must not be blank; "
                f"got {self.name!r}."
            )
        labels = INTERVAL_FORMS[self.form].column_labels
        if len(self.columns) != len(labels) or len(set(self.columns)) != len(labels):
            raise IntervalDataError(
                f"'{self.name}' needs a different column for each of {format_names(labels)}; "
                f"got {format_names(self.columns) or 'none'}."
            )
        if not (is_number(self.factor) and 0 <= self.factor < np.inf):
            raise IntervalDataError(
                f"The factor of '{self.name}' must be a finite number >= 0; got {self.factor!r}."
            )
        limits = [limit for limit in (self.floor, self.ceiling) if limit is not None]
        has_valid_limits = all(is_number(limit) and abs(limit) <= MAX_MAGNITUDE for limit in limits)
        if not has_valid_limits or limits != sorted(limits):
            raise IntervalDataError(
                f"The limits of '{self.name}' must be numbers within ±{MAX_MAGNITUDE:g}, with "
                f"floor <= ceiling; got floor={self.floor!r} and ceiling={self.ceiling!r}."
            )


def _reject_ranges(cells: ParsedCells, *, allow_censored: bool = False) -> ParsedCells:
    """Mark ranges as unreadable, in columns that must hold single numbers."""
    if cells.lo is cells.hi and not np.isinf(cells.lo).any():
        return cells
    is_censored = np.isinf(cells.lo) | np.isinf(cells.hi)
    is_range = (cells.lo != cells.hi) & cells.is_observed
    is_rejected = is_range & ~is_censored if allow_censored else is_range | is_censored
    if not is_rejected.any():
        return cells
    cause = "with a range in place of one number"
    return replace(
        cells,
        lo=np.where(is_rejected, np.nan, cells.lo),
        hi=np.where(is_rejected, np.nan, cells.hi),
        is_unreadable=cells.is_unreadable | is_rejected,
        rejection_masks={**cells.rejection_masks, cause: is_rejected & is_range},
    )


def _compute_standard_deviation(values: np.ndarray) -> float:
    """Return the sample standard deviation of the finite `values`; 0 if they are all equal."""
    values = values[np.isfinite(values)]
    if not len(values) or values.min() == values.max():
        return 0.0
    scale = np.abs(values).max()  # prevents overflow in the squares
    return float((values / scale).std(ddof=1) * scale)


def _parse_form_with_notation(
    form: str,
    columns: Sequence[SourceColumn],
    factor: float,
    table_columns: SourceColumns,
    notation: Notation,
) -> ParsedCells:
    cells = replace_missing_codes(
        parse_columns(columns, notation), columns[0].name, lambda: table_columns.missing_codes
    )
    cells = reject_unitless_outliers(cells)
    if form == "cell":
        return cells
    cells = _reject_ranges(replace(cells, is_strict=None), allow_censored=form == "bounds")
    if form == "number":
        return cells

    def split_by_column(values: np.ndarray) -> np.ndarray:
        return values.reshape(len(columns), -1)

    column_lo, column_hi = split_by_column(cells.lo), split_by_column(cells.hi)
    cells = replace(
        cells,
        is_unreadable=split_by_column(cells.is_unreadable).max(axis=0),
        rejection_masks={
            cause: split_by_column(mask).max(axis=0)
            for cause, mask in cells.rejection_masks.items()
        },
    )
    if form == "bounds":
        # "<5" is censored in the column of lower bounds, and is 5 in the column of upper bounds.
        left_thresholds = np.where(np.isinf(column_lo[0]), column_hi[0], np.nan)
        right_thresholds = np.where(np.isinf(column_hi[1]), column_lo[1], np.nan)
        cells = replace(
            cells,
            lo=column_lo[0],
            hi=column_hi[1],
            censoring_thresholds=(left_thresholds, right_thresholds),
        )
        column_names = [column.name for column in columns]
        return resolve_blank_bounds(unwrap_overnight_ranges(cells), column_names)
    centers, spreads = column_lo[0], column_hi[-1]
    if cells.unit_offsets is not None:  # a spread of 9 °F is 5 °C, and not -12.8 °C
        spreads = (spreads - split_by_column(cells.unit_offsets)[-1]).round(8)
    if form == "deviation":
        deviation = notation.deviation
        deviation = _compute_standard_deviation(centers) if deviation is None else deviation
        cells = replace(cells, notation=replace(cells.notation, deviation=deviation))
        form, factor = "margin", factor * deviation
    with np.errstate(over="ignore"):
        radii = {
            "radius": spreads * factor,
            "width": spreads / 2,
            "margin": np.full(len(centers), float(factor)),
            "percent": np.abs(centers) * factor / 100,
        }[form]
    lo, hi = compute_symmetric_bounds(centers, radii)
    is_too_large = np.maximum(np.abs(lo), np.abs(hi)) > MAX_MAGNITUDE
    lo[is_too_large] = hi[is_too_large] = np.nan
    return replace(cells, lo=lo, hi=hi, is_unreadable=cells.is_unreadable | is_too_large)


def parse_form(
    form: str,
    columns: Sequence[SourceColumn],
    factor: float,
    notation: Notation,
    table_columns: SourceColumns,
) -> ParsedCells:
    """Parse `columns` as one attribute. Censored bounds are infinite in the result.

    `form` is "number", or a key of `INTERVAL_FORMS` other than "set". `table_columns` are all
    columns of the table, which are evidence for the notation.
    """
    is_fitted = notation.typical is not None
    if form == "cell" and columns[0].is_text and not is_fitted:
        style_counts = columns[0].sample_cells.style_counts
        if style_counts[CellStyle.NUMBER] + style_counts[CellStyle.LIST] == style_counts.total():
            notation = replace(notation, comma_separates=True)  # ranges are requested: 1,2 is one
    parse = partial(_parse_form_with_notation, form, columns, factor, table_columns)
    is_unresolved = notation.european is None and not is_fitted
    if is_unresolved and table_columns.has_misparsed_thousands(columns):
        cells = parse(replace(notation, european=True))
        if text := cells.ambiguous_text:
            message = f"'{text}' was read as thousands, as the file has decimal commas."
            return replace(cells, info_message=message)
    return resolve_notation(parse, notation, table_columns)


def resolve_inverted_bounds(
    lo: np.ndarray, hi: np.ndarray, drop_inverted: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Swap the bounds where `lo` > `hi`, or set them to NaN if `drop_inverted`."""
    is_inverted = lo > hi
    return (
        np.where(is_inverted, np.nan if drop_inverted else hi, lo),
        np.where(is_inverted, np.nan if drop_inverted else lo, hi),
    )


def is_mostly_ordered(inverted_count: int, row_count: int) -> bool:
    """Return whether two columns have few enough inverted rows to be the bounds of an interval.

    Published interval data has up to 5% inverted rows, and unrelated columns have far more. A
    single inverted row is tolerated even in a small table.
    """
    return inverted_count <= 0.1 * row_count or inverted_count == 1 < row_count

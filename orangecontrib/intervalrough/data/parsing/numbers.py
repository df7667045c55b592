"""Vectorized parsing of a text column as numbers or ranges.

Cells are grouped by digit mask (see `grammar`), and each group is converted with array operations.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...core.limits import MAX_MAGNITUDE
from ...core.messages import format_names
from ...core.preprocessing.scalers import round_significant
from ..cells import CellStyle, Notation, ParsedCells
from .compound_numbers import convert_feet_and_inches, convert_fractions
from .grammar import STORED_NUMBER_MARKER, SUPERSCRIPTS, CellPattern, NumberToken, parse_digit_mask
from .header_units import infer_header_unit
from .missing_values import matches_missing_code_pattern
from .units import (
    CURRENCIES,
    can_convert_unit,
    convert_to_unit,
    convert_unit_exponents,
    format_unit,
    get_conversion_factor,
    is_convertible_unit,
)
from .vocabulary import FULL_WIDTH_TO_ASCII, PHYSICAL_QUANTITY_WORDS

_DIGITS_TO_NINES = bytes.maketrans(b"012345678", b"999999999")
_DIGITS_TO_SUPERSCRIPTS = str.maketrans("0123456789-", SUPERSCRIPTS)
# Free text has a distinct "unit" in each cell, and units are compared pairwise.
_MAX_UNIT_COUNT = 12
# A float64 represents integers of this many digits, and powers of ten up to this one, exactly.
_MAX_EXACT_DIGIT_COUNT = 15
_MAX_EXACT_EXPONENT = 22
_DECIMAL_POINT_CURRENCIES = ("$", "£", "¥", "₹")
# A model whose training median is above this was not fitted to color temperatures.
_MAX_KELVIN = 1e5


def compute_symmetric_bounds(
    centers: np.ndarray, radii: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return `centers` ∓ `radii`, rounded so that bounds that are equal in decimal are equal."""
    magnitudes = np.maximum(np.abs(centers), np.abs(radii))
    needs_rounding = (radii != 0) & np.isfinite(magnitudes)
    with np.errstate(all="ignore"):
        bounds = np.array([centers - radii, centers + radii])
    lo, hi = np.where(needs_rounding, round_significant(bounds, magnitudes), bounds)
    return lo, hi


def _convert_unit(values: np.ndarray, source_unit: str, target_unit: str) -> np.ndarray:
    """Apply `convert_to_unit`, with NaN for units that do not convert."""
    converted = convert_to_unit(values, source_unit, target_unit)
    return np.full_like(values, np.nan) if converted is None else converted


def _encode_cells(texts: Sequence[str]) -> bytes:
    """Join the cells into one NUL-separated UTF-8 buffer, which is masked and indexed in bulk."""
    joined = "\0".join(texts)
    if joined.count("\0") >= len(texts):
        joined = "\0".join(text.replace("\0", "\ufffd") for text in texts)
    if not joined.isascii() and re.search("[\u3000\u301c\uff01-\uff5e]", joined):
        joined = joined.translate(FULL_WIDTH_TO_ASCII)
    if "^" in joined:  # as superscripts, the digits of an exponent are not masked
        joined = re.sub(
            r"(?<=10\^)-?[0-9]+", lambda match: match[0].translate(_DIGITS_TO_SUPERSCRIPTS), joined
        )
    joined = convert_feet_and_inches(convert_fractions(convert_unit_exponents(joined)))
    return joined.encode(errors="replace")


def _compute_digit_masks(encoded_cells: bytes) -> list[str]:
    return encoded_cells.translate(_DIGITS_TO_NINES).decode().split("\0")


def detect_cell_patterns(texts: Sequence[str] | np.ndarray) -> list[CellPattern]:
    """Return the pattern of each cell, without regard to the other cells."""
    digit_masks = _compute_digit_masks(_encode_cells(list(texts)))[: len(texts)]
    return list(map(parse_digit_mask, digit_masks))


@dataclass(frozen=True, eq=False)
class _DigitMaskGroup:
    """The cells of a column that have the same digit mask."""

    digit_mask: str
    pattern: CellPattern
    row_indices: np.ndarray
    """(cell_count,) indices in the column."""
    byte_offsets: np.ndarray
    """(cell_count,) start of each cell in `buffer`."""
    buffer: np.ndarray
    """The whole encoded column, as uint8."""

    def get_digits(self, token: NumberToken, digit_slice: slice = slice(None)) -> np.ndarray:
        """Return the (cell_count, digit_count) ASCII codes of the digits of `token`."""
        indices = [i for i, byte in enumerate(self.digit_mask.encode()) if byte == ord("9")]
        indices = indices[token.digit_offset :][: token.digit_mask.count("9")][digit_slice]
        return self.buffer.take(self.byte_offsets[:, None] + indices)

    def infer_decimal_separator(self, token: NumberToken) -> str:
        """Return the decimal separator that these cells imply for `token`, or ""."""
        if token.is_ambiguous and self.pattern.unit[:1] in _DECIMAL_POINT_CURRENCIES:
            return "."
        # A number with a thousands separator never starts with 0.
        if token.is_ambiguous and not (self.get_digits(token, slice(1)) == ord("0")).any():
            return ""
        return token.decimal_separator

    def parse_bounds(self, has_decimal_comma: bool) -> tuple[np.ndarray, np.ndarray]:
        """Return the (cell_count,) lower and upper bounds, in the unit of the pattern."""
        style = self.pattern.style
        first_token, last_token = self.pattern.number_tokens[0], self.pattern.number_tokens[-1]
        first_exponent = first_token.magnitude_exponent or 0
        last_exponent = last_token.magnitude_exponent or 0

        def parse_token(token: NumberToken, exponent: int) -> np.ndarray:
            values = self._convert_digits(token, has_decimal_comma, exponent)
            return _convert_unit(values, *token.unit_conversion)

        first = parse_token(first_token, first_exponent)
        if style in (CellStyle.TOLERANCE, CellStyle.TOLERANCE_PERCENT):
            scale = np.abs(first) / 100 if style is CellStyle.TOLERANCE_PERCENT else 1
            lo, hi = np.sort(
                [
                    compute_symmetric_bounds(
                        first, scale * parse_token(token, token.magnitude_exponent or 0)
                    )[1]
                    for token in self.pattern.number_tokens[1:]
                ],
                axis=0,
            )
            return lo, hi
        last = first if first_token is last_token else parse_token(last_token, last_exponent)
        if style is CellStyle.PLUS_MINUS_PERCENT:
            return compute_symmetric_bounds(first, np.abs(first) * last / 100)

        # A single magnitude applies to both bounds of 40-50k, but not to both of 500-1K.
        is_plus_minus = style is CellStyle.PLUS_MINUS
        if last_exponent and not first_exponent:
            scaled = parse_token(first_token, last_exponent)
            if last_exponent > 3 and last_exponent % 3 == 0 and not is_plus_minus:
                scaled = np.where(scaled < last, scaled, scaled / 1000)  # 900-1.1M
            first = np.where((scaled < last) | is_plus_minus, scaled, first)
        elif first_exponent and not last_exponent and not is_plus_minus:
            last = np.where(last < first, parse_token(last_token, first_exponent), last)
        if is_plus_minus:
            return compute_symmetric_bounds(first, last)

        may_be_years = (first_token.digit_mask, last_token.digit_mask) == ("9999", "99")
        if style is CellStyle.DASH and may_be_years and not last_exponent:
            full_year = first + (last - first) % 100  # 1914-18, 1998-02
            last = np.where((first < 2200) & (full_year - first < 60), full_year, last)
        if style is CellStyle.BELOW:
            return np.full(len(last), -np.inf), last
        if style is CellStyle.ABOVE:
            return first, np.full(len(first), np.inf)
        return first, last

    def _convert_digits(
        self, token: NumberToken, has_decimal_comma: bool, exponent: int
    ) -> np.ndarray:
        """Return the (cell_count,) values of `token`, times ``10 ** exponent``."""
        mask = token.digit_mask
        separator = self.infer_decimal_separator(token) or ("," if has_decimal_comma else ".")
        if "9" not in mask:
            return np.full(len(self.row_indices), token.sign * np.inf)
        digits = self.get_digits(token)
        digit_count, shift = digits.shape[1], exponent - mask.partition(separator)[2].count("9")
        is_exact = digit_count <= _MAX_EXACT_DIGIT_COUNT and abs(shift) <= _MAX_EXACT_EXPONENT
        if is_exact and "e" not in mask.lower():
            # Clinger's fast path: both operands are exact, so the result is correctly rounded.
            powers_of_ten = 10 ** np.arange(digit_count, dtype=np.int64)[::-1]
            significands = (digits - ord("0")).astype(np.int64) @ powers_of_ten
            return token.sign * (
                significands * 10.0**shift if shift > 0 else significands / 10.0**-shift
            )
        # Otherwise, write the digits into unsigned float literals for NumPy to parse.
        template = re.sub(rf"^\W*?(?=[9{separator}])|[^9eE+\-{separator}]", "", mask)
        template = template.replace(separator, ".")
        literals = np.tile(np.frombuffer(template.encode(), np.uint8), (len(digits), 1))
        literals[:, literals[0] == ord("9")] = digits
        unsigned_values = literals.view(f"S{len(template)}").ravel().astype(float)
        values = token.sign * unsigned_values * 10.0**exponent
        return np.where(np.isinf(values), np.nan, values)


def _infer_magnitudes(
    patterns: dict[str, CellPattern], notation: Notation, header: str
) -> bool | None:
    """Infer `Notation.magnitudes` from the patterns by digit mask. None if no cell has a suffix."""
    suffixed_tokens = [
        (mask, token)
        for mask, pattern in patterns.items()
        for token in pattern.number_tokens
        if token.magnitude_exponent
    ]
    exponents = {token.magnitude_exponent for _, token in suffixed_tokens}
    if len(exponents) != 1:
        return True if exponents else None
    units = {pattern.unit for pattern in patterns.values()} - {""}
    # An amount of 2700K would be written as 2.7M.
    is_color_temperature = (
        not units
        and (notation.typical or 0) < _MAX_KELVIN
        and all(
            "K" in mask and re.fullmatch(r"99?[, ]?999", token.digit_mask)
            for mask, token in suffixed_tokens
        )
    )
    has_temperature_unit = not {"°c", "°f"}.isdisjoint([*units, notation.unit])
    header_words = set(re.findall("[a-z]+", header.lower()))
    is_physical = not header_words.isdisjoint(PHYSICAL_QUANTITY_WORDS)
    return not (is_color_temperature or has_temperature_unit or is_physical)


def _group_by_digit_mask(
    texts: Sequence[str], notation: Notation, header: str = ""
) -> list[_DigitMaskGroup]:
    if not texts:
        return []
    encoded_cells = _encode_cells(texts)
    codes, digit_masks = pd.factorize(np.array(_compute_digit_masks(encoded_cells), object))
    comma_separates = notation.comma_separates
    if comma_separates is None and any(
        re.match(r"\s*[\[(\]].*9,9.*;", mask[:200]) for mask in digit_masks
    ):
        comma_separates = False  # in a column that has [1,5; 2], [1,5] is one number
    magnitudes = notation.magnitudes
    if magnitudes is None:
        patterns = {mask: parse_digit_mask(mask, comma_separates) for mask in digit_masks}
        magnitudes = _infer_magnitudes(patterns, notation, header)
    buffer = np.frombuffer(encoded_cells, dtype=np.uint8)
    byte_offsets = np.r_[0, np.flatnonzero(buffer == 0) + 1]
    indices_by_mask = np.split(codes.argsort(kind="stable"), np.bincount(codes).cumsum()[:-1])
    return [
        _DigitMaskGroup(
            mask,
            parse_digit_mask(mask, comma_separates, magnitudes),
            row_indices,
            byte_offsets[row_indices],
            buffer,
        )
        for mask, row_indices in zip(digit_masks, indices_by_mask, strict=True)
    ]


def _infer_decimal_comma(groups: list[_DigitMaskGroup]) -> bool | None:
    """Take a vote among the tokens. A majority above 3 to 1 decides, which tolerates typos."""
    separator_counts: Counter[str] = Counter()
    for group in groups:
        for token in group.pattern.number_tokens:
            if STORED_NUMBER_MARKER not in token.digit_mask:
                separator_counts[group.infer_decimal_separator(token)] += len(group.row_indices)
    comma_count, point_count = separator_counts[","], separator_counts["."]
    is_decisive = max(comma_count, point_count) > 3 * min(comma_count, point_count)
    return comma_count > point_count if is_decisive else None


def detect_decimal_comma(texts: Sequence[str]) -> bool | None:
    """Return whether cells from any columns use decimal commas, or None if inconclusive."""
    return _infer_decimal_comma(_group_by_digit_mask(texts, Notation()))


def _find_ambiguous_cell(
    groups: list[_DigitMaskGroup], texts: np.ndarray
) -> tuple[str, bool | None]:
    """Return the first cell such as 1.200 (or ""), and the more likely value of `european`.

    A program that writes 950 without decimals writes the fraction as 1.2, so in a column with
    950, 1.200 has a thousands separator.
    """
    tokens = [(group, token) for group in groups for token in group.pattern.number_tokens]
    ambiguous_tokens = [
        (group, token)
        for group, token in tokens
        if token.is_ambiguous and not group.infer_decimal_separator(token)
    ]
    if not ambiguous_tokens:
        return "", None
    has_nonzero_integer = any(
        not token.decimal_separator
        and "9" in token.digit_mask
        and (group.get_digits(token) != ord("0")).any()
        for group, token in tokens
    )
    zero_padded_separators = {
        token.decimal_separator
        for group, token in ambiguous_tokens
        if ord("0") in group.get_digits(token, slice(-1, None))
    }
    has_hint = has_nonzero_integer and len(zero_padded_separators) == 1
    european_hint = zero_padded_separators == {"."} if has_hint else None
    first_group, _ = ambiguous_tokens[0]
    return texts[first_group.row_indices[0]].strip(), european_hint


def _count_units(groups: list[_DigitMaskGroup]) -> Counter[str]:
    """Count the numeric cells by unit. Keys are sorted, so ties do not depend on row order."""
    unit_counts: Counter[str] = Counter()
    for group in sorted(groups, key=lambda group: group.pattern.unit):
        if group.pattern.number_tokens:
            unit_counts[group.pattern.unit] += len(group.row_indices)
    return unit_counts


def _select_column_unit(unit_counts: Counter[str]) -> str:
    """Return the unit to which the most cells convert, and among those the most frequent."""
    units = [unit for unit in unit_counts if unit]
    if len(units) == 1 and units[0] in {"%", *CURRENCIES}:  # these signs are often omitted
        return units[0]

    def count_convertible_cells(target_unit: str) -> int:
        return sum(
            count for unit, count in unit_counts.items() if can_convert_unit(unit, target_unit)
        )

    candidates = (unit for unit, _ in unit_counts.most_common(_MAX_UNIT_COUNT))
    return max(candidates, key=count_convertible_cells, default="")


def _resolve_units(
    unit_counts: Counter[str], requested_unit: str | None, header_unit: str
) -> tuple[str, dict[str, str]]:
    """Return the column's unit, and the unit to convert from for each cell unit that converts.

    The key of the unitless cells is "".
    """
    is_header_applicable = "" in unit_counts or any(
        can_convert_unit(unit, header_unit) for unit in unit_counts
    )
    # An empty `requested_unit` is inferred too: a column that was unitless in training may have a
    # unit in new data.
    column_unit = (
        requested_unit
        or (header_unit if is_header_applicable else "")
        or _select_column_unit(unit_counts)
    )
    source_units = {
        unit: unit for unit in unit_counts if unit and can_convert_unit(unit, column_unit)
    }
    implied_unit = header_unit or next(iter(source_units), column_unit)
    # With several convertible units, such as cm and m, a unitless cell is ambiguous.
    is_implied = header_unit or all(
        get_conversion_factor(unit, implied_unit) == 1 for unit in source_units
    )
    if is_implied and can_convert_unit(implied_unit, column_unit):
        source_units[""] = implied_unit
    return column_unit, source_units


def _format_unit_cause(units: Sequence[str], column_unit: str) -> str:
    """Return the rejection cause of the cells in `units`, which do not convert to `column_unit`."""
    if not column_unit:
        return "with a unit that the rest lack"
    names = format_names(map(format_unit, units), 3)
    return f"in {names}, which cannot be converted to '{format_unit(column_unit)}'"


def parse_number_cells(texts: np.ndarray, notation: Notation, header: str = "") -> ParsedCells:
    """Parse (row_count,) strings as numbers or ranges. `header` may supply the unit."""
    groups = _group_by_digit_mask(texts.tolist(), notation, header)
    inferred_decimal_comma = _infer_decimal_comma(groups)
    if inferred_decimal_comma is None:
        has_decimal_comma = notation.european
        ambiguous_text, european_hint = _find_ambiguous_cell(groups, texts)
    else:
        has_decimal_comma, ambiguous_text, european_hint = inferred_decimal_comma, "", None
    unit_counts = _count_units(groups)
    header_unit = infer_header_unit(header, {*unit_counts, notation.unit or ""})
    column_unit, source_units = _resolve_units(unit_counts, notation.unit, header_unit)

    lo, hi = np.full((2, len(texts)), np.nan)
    unit_offsets = np.zeros(len(texts))
    is_unreadable, is_inconvertible, is_unit_unknown = np.zeros((3, len(texts)), dtype=bool)
    is_unitless, is_strict, has_magnitude = np.zeros((3, len(texts)), dtype=bool)
    style_counts: Counter[CellStyle] = Counter()
    for group in groups:
        pattern, indices = group.pattern, group.row_indices
        if not pattern.number_tokens:
            is_unreadable[indices] = pattern.style is not CellStyle.MISSING
            continue
        if (source_unit := source_units.get(pattern.unit)) is None:
            is_unreadable[indices] = True
            (is_inconvertible if pattern.unit else is_unit_unknown)[indices] = True
            continue
        with np.errstate(all="ignore"):
            bounds = np.array(group.parse_bounds(bool(has_decimal_comma)))
            bounds = _convert_unit(bounds, source_unit, column_unit)
        if get_conversion_factor(source_unit, column_unit) is None:
            unit_offsets[indices] = _convert_unit(np.zeros(1), source_unit, column_unit)
        lo[indices], hi[indices] = bounds
        is_unreadable[indices] = ~((np.abs(bounds) <= MAX_MAGNITUDE) | np.isinf(bounds)).all(axis=0)
        is_unitless[indices], is_strict[indices] = not pattern.unit, pattern.is_strict
        has_magnitude[indices] = any(token.magnitude_exponent for token in pattern.number_tokens)
        style_counts[pattern.style] += len(indices)
    lo[is_unreadable] = hi[is_unreadable] = np.nan

    other_units = [unit for unit, _ in unit_counts.most_common() if unit not in ("", *source_units)]
    rejection_masks = {
        _format_unit_cause(other_units, column_unit): is_inconvertible,
        "with no unit, in a column with several units": is_unit_unknown,
    }
    magnitudes = notation.magnitudes
    if magnitudes is None and (has_magnitude.any() or column_unit in ("k", "m")):
        magnitudes = bool(has_magnitude.any())
    has_scale_suffix, scale = (~is_unitless, 100) if column_unit == "%" else (has_magnitude, 1000)
    units = tuple(unit for unit, _ in unit_counts.most_common(_MAX_UNIT_COUNT) if unit)
    cells = ParsedCells(
        lo,
        hi,
        is_unreadable,
        replace(notation, european=has_decimal_comma, unit=column_unit, magnitudes=magnitudes),
        style_counts,
        ambiguous_text,
        european_hint,
        confirmation_reason=_describe_scale_ambiguity(
            texts, lo, hi, has_scale_suffix, scale, notation.codes or ()
        ),
        is_strict=is_strict if is_strict.any() else None,
        rejection_masks={cause: mask for cause, mask in rejection_masks.items() if mask.any()},
        unit_offsets=unit_offsets if unit_offsets.any() else None,
        units=units,
    )
    if not column_unit and has_magnitude.any():  # a magnitude marks an amount, as a unit does
        return replace(cells, is_unitless=is_unitless & ~has_magnitude)
    if not (column_unit and is_unitless.any()):
        return cells
    assumed_units = (
        unit
        for unit in units
        if is_convertible_unit(unit) and unit in source_units and not header_unit
    )
    return replace(cells, is_unitless=is_unitless, assumed_unit=next(assumed_units, ""))


def _describe_scale_ambiguity(
    texts: np.ndarray,
    lo: np.ndarray,
    hi: np.ndarray,
    has_scale_suffix: np.ndarray,
    scale: int,
    missing_codes: Sequence[float],
) -> str:
    """Return a message if a cell may lack its suffix (0.05 among 5%, 40-50 among 60-80k), or "".

    `scale` is 100 for percentages, and 1000 for magnitudes.
    """
    if has_scale_suffix.all() or not has_scale_suffix.any():
        return ""
    absolute_values = np.abs(np.where(np.isinf(hi), lo, hi))
    is_code = np.isin(lo, missing_codes)
    if scale != 100 and not ((lo < 0) & np.isfinite(lo) & (has_scale_suffix | (lo != hi))).any():
        is_code |= (lo < 0) & (lo == hi)  # `replace_missing_codes` removes -1 among amounts
    plain_indices = np.flatnonzero(~has_scale_suffix & ~is_code & (absolute_values > 0))
    suffixed_indices = np.flatnonzero(has_scale_suffix & (absolute_values > 0))
    if not len(plain_indices) or not len(suffixed_indices):
        return ""
    plain_values, suffixed_values = (
        absolute_values[plain_indices],
        absolute_values[suffixed_indices],
    )
    if scale == 100:
        ambiguous_indices = plain_indices[(plain_values < 1) & (np.median(suffixed_values) >= 1)]
    else:
        is_much_smaller = plain_values.max() * 100 < suffixed_values.min()
        ambiguous_indices = plain_indices if is_much_smaller else plain_indices[:0]
    if not len(ambiguous_indices):
        return ""
    suffixed_text, plain_text = texts[suffixed_indices[0]], texts[ambiguous_indices[0]]
    value = absolute_values[ambiguous_indices[0]]
    return f"Beside '{suffixed_text}', '{plain_text}' may mean {value:g} or {value * scale:g}."


def contradicts_thousands_separator(values: np.ndarray) -> bool:
    """Return whether any value cannot result from parsing a thousands dot as a decimal point."""
    absolute_values = np.abs(values)
    is_below_one = (absolute_values > 0) & (absolute_values < 1)
    return bool((is_below_one | ((absolute_values >= 1000) & (absolute_values < np.inf))).any())


def restore_misparsed_thousands(values: np.ndarray, notation: Notation) -> ParsedCells:
    """Parse numbers with three decimals from another reader, which may have read 1.200 as 1.2.

    The suspect values are multiplied by 1000 if `notation.european` is true. Either way, the first
    is reported in `ambiguous_text`.
    """
    # The first values usually decide, which avoids a pass over the whole column.
    if contradicts_thousands_separator(values[:1000]) or contradicts_thousands_separator(values):
        return ParsedCells.from_numbers(values, notation)
    absolute_values = np.abs(values)
    if matches_missing_code_pattern(min_value := np.fmin.reduce(values, initial=np.nan)):
        absolute_values[values == min_value] = np.nan  # -999 is no evidence of the notation
    nonzero_values = absolute_values[np.isfinite(absolute_values) & (absolute_values > 0)]
    if not len(nonzero_values):
        return ParsedCells.from_numbers(values, notation)
    small, large = nonzero_values[nonzero_values < 100], nonzero_values[nonzero_values >= 100]
    # As in 950, 1.2, 800, 1.05: integers from 100 up, and well below them the misparsed values.
    is_bimodal = (
        len(small) and len(large) and not (large % 1).any() and 5 * small.max() < large.min()
    )
    if not is_bimodal and not notation.european:
        return ParsedCells.from_numbers(values, notation)
    is_suspect = absolute_values < 100 if is_bimodal else absolute_values > 0
    restored = np.where(is_suspect & bool(notation.european), (values * 1000).round(), values)
    return replace(
        ParsedCells.from_numbers(restored, notation),
        ambiguous_text=f"{values[is_suspect & (absolute_values > 0)][0]:.3f}",
    )

"""Detection of interval column pairs from the column names alone, and column name utilities.

A *marker* is the part of a name that gives the column's role, such as ``min`` or ``sd``. The *stem*
is the rest of the name. Two columns pair if they have the same stem and complementary markers.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain, pairwise
from string import digits
from typing import Literal

from .vocabulary import (
    CENTER_WORDS,
    MARKER_FAMILIES,
    MIN_MAX_MARKERS,
    OPENING_TIME_MARKERS,
    UNCERTAINTY_WORDS,
    strip_accents,
)

IntervalFormName = Literal[
    "bounds", "cell", "radius", "width", "margin", "percent", "deviation", "set"
]

# The first word of each side of a family is the canonical marker for all words of that side.
_CANONICAL_PAIRS = tuple((lower[0], upper[0]) for lower, upper in MARKER_FAMILIES)
_MIN_MAX_PAIRS = _CANONICAL_PAIRS[: len(MIN_MAX_MARKERS)]
_CROSS_FAMILY_PAIRS = [(lower, upper) for lower, _ in _MIN_MAX_PAIRS for _, upper in _MIN_MAX_PAIRS]
_SINGLE_LETTER_PAIRS = (("l", "u"),)
_QUARTILE_PAIR = ("q1", "q3")
_SPREAD_FORMS: dict[str, IntervalFormName] = dict.fromkeys(
    (*UNCERTAINTY_WORDS, "radius", "rad", "halfwidth"), "radius"
)
_SPREAD_FORMS |= dict.fromkeys(("width", "range"), "width")
_SYNONYM_GROUPS = [side for family in MARKER_FAMILIES for side in family]
_SYNONYM_GROUPS += [(word,) for word in (*CENTER_WORDS, *_SPREAD_FORMS, "l", "u", "q4", "c", "r")]
_CANONICAL_MARKERS = {
    word: [synonyms[0] for synonyms in _SYNONYM_GROUPS if word in synonyms]
    for word in chain(*_SYNONYM_GROUPS)
}
_BOUND_MARKERS = {word for family in MARKER_FAMILIES for word in chain(*family)} | {"l", "u"}
# The markers that may be a prefix or suffix of a word, as in "tmin". Short words of other
# languages would match too many names.
_AFFIX_MARKERS = sorted(
    (
        word
        for word in _BOUND_MARKERS
        if len(word) > 4
        or (word in chain(*_CANONICAL_PAIRS, "lu") and word not in ("a", "de", "do", "od"))
    ),
    key=lambda word: (-len(word), word),
)
# Chinese, Japanese and Korean names have no spaces, so these markers match anywhere in a word.
_CJK_MARKERS = [word for word in sorted(_BOUND_MARKERS) if word > "\u3000"]
# A stem with this many "percentiles", such as q1 to q20, names the questions of a survey.
_MIN_SURVEY_QUESTION_COUNT = 20

_PERCENTILE = re.compile(
    r"(?i)(?<![a-z\d.])(?:(?:p|q|pct|perc|percentile|quantile)[ _]?(\d+(?:[._]\d+)?)(?![\d%])"
    r"|(\d+(?:[.,]\d+)?) ?(?:%|(?:th|st|nd|rd)?[ _]?(?:percentile|pctl?)))"
)
_WORD = re.compile(r"[Qq][1-4](?!\d)|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_]+")
_LETTER_RUN = re.compile(r"[^\W\d_]+")
# The text that Group By and pivot tables add to a marker, and the extra word of two-word markers.
_FILLER_WORDS = re.compile(
    r"(?<=\bM(?:in|ax))\. value$|(?<=^M(?:in|ax))(?:\.? (?:of|de|di|von)(?= )|Di(?=[A-Z]))"
    r"|(?i:(?<=lower|upper)[ _.]?(?:bound|limit)\b|(?:standard|std\.?)[ _](?=dev|err)"
    r"|(?<=half)[ _-](?=width)|\ben (?=d[uü][sş][uü]k|y[uü]ksek))"
)
_TRAILING_UNIT = re.compile(r"\s*[(\[]([^()\[\]]*)[)\]]\s*$")
_DEDUPLICATED_NAME = re.compile(r"(.*?\S)(?: \((\d+)\)|\.{3}(\d+)|\.(\d+))")
_PLACEHOLDER_NAME = re.compile(r"Feature \d+|Unnamed: \d+(?:_level_\d+)?|\.{3}\d+|X(?:\.\d+)?")
_GENERIC_NAME = re.compile(
    r"(?i:(?:[vxf]|var|variable|col|column|feature|field|attr|unnamed:)[ _.]?)?\d+"
)


@dataclass(frozen=True)
class NamePairMatch:
    """Two columns whose names suggest that they form an interval."""

    name: str
    """The proposed name of the interval."""
    first_index: int
    """Index of the column of lower bounds or centers."""
    second_index: int
    """Index of the column of upper bounds or spreads."""
    form: IntervalFormName = "bounds"
    confirmation_reason: str = ""
    """Why the user must confirm the pair, or ""."""
    is_unordered: bool = False
    """Whether only the values can show which column is the lower bound."""
    is_weak: bool = False
    """Whether the match is discarded, with no message, unless the values support it."""


@dataclass(frozen=True)
class _MarkerOccurrence:
    """A marker in a column name."""

    column_index: int
    stem: str
    start_index: int
    """Index of the marker's first character in the name."""
    marker_text: str = ""


def is_placeholder_name(name: str) -> bool:
    """Return whether Orange, pandas or R generates `name` for an unnamed column."""
    return _PLACEHOLDER_NAME.fullmatch(name) is not None


def is_generic_name(name: str) -> bool:
    """Return whether `name` is only a column number, such as ``V12``, ``col_3`` or ``7``."""
    return _GENERIC_NAME.fullmatch(name.strip()) is not None


def parse_column_number(name: str) -> int:
    """Return the last number in a generic name: 12 for ``V12``."""
    return int(re.findall(r"\d+", name)[-1])


def strip_duplicate_suffix(name: str) -> str:
    """Remove the suffix that a reader adds to a duplicate name: ``a (2)``, ``a...2``, ``a.1``."""
    return match[1] if (match := _DEDUPLICATED_NAME.fullmatch(name)) else name


def split_words(name: str) -> list[str]:
    """Split `name` at separators, digits and camel case, into lowercase words without accents."""
    return [word.casefold() for word in _WORD.findall(strip_accents(name))]


def is_bound_marker(cell: str) -> bool:
    """Return whether a header cell is only a marker: of a bound, a center or a spread."""
    words = split_words(_TRAILING_UNIT.sub("", _FILLER_WORDS.sub("", cell)))
    if len(words) == 1 and words[0] not in ("q4", "c", "r", "a"):
        return words[0] in _CANONICAL_MARKERS
    return _PERCENTILE.fullmatch(cell.strip()) is not None


def get_bound_side(word: str) -> int | None:
    """Return 0 if `word` is a synonym of minimum, 1 if of maximum, and otherwise None."""
    word = strip_accents(word).casefold().rstrip(".")
    sides = (side for family in MIN_MAX_MARKERS for side in (0, 1) if word in family[side])
    return next(sides, None)


def _remove_marker(name: str, start: int, stop: int) -> str:
    """Return the stem: `name` without ``name[start:stop]`` and its separator or brackets."""
    before, after = name[:start], name[stop:]
    if before[-1:] in ("(", "[") and after[:1] in (")", "]"):
        before, after = before[:-1], after[1:]
    separators = " _-.:–,"
    if not after.strip(separators):
        return before.strip(separators)
    if after.lstrip(separators)[0] in "([" and before.strip(separators):
        return f"{before.strip(separators)} {after.strip(separators)}"
    return (before + after.lstrip(separators)).strip(separators)


def _compute_stem_key(stem: str) -> str:
    """Return a key that ignores letter case, separators and brackets."""
    return "".join(re.findall(r"[^\s_\-.:–,()\[\]]", stem.casefold()))


def _find_markers(names: Sequence[str], allow_affixes: bool) -> dict[str, list[_MarkerOccurrence]]:
    """Return all marker occurrences in `names`, in a defaultdict keyed by canonical marker.

    A marker is a whole word or, if `allow_affixes`, also a prefix or suffix of a word.
    """
    occurrences = defaultdict(list)
    for column_index, name in enumerate(names):
        unaccented_name = strip_accents(name)
        letter_runs = _LETTER_RUN.finditer(unaccented_name) if allow_affixes else ()
        for match in chain(_WORD.finditer(unaccented_name), letter_runs):
            for marker, start, stop in _find_marker_spans(match, allow_affixes):
                stem = _remove_marker(name, start, stop)
                occurrence = _MarkerOccurrence(column_index, stem, start, name[start:stop])
                for canonical_marker in _CANONICAL_MARKERS[marker]:
                    occurrences[canonical_marker].append(occurrence)
    return occurrences


def _find_marker_spans(
    word_match: re.Match[str], allow_affixes: bool
) -> list[tuple[str, int, int]]:
    """Return the distinct (marker, start, stop) within one word. The indices are into its name."""
    word, (start, stop) = word_match[0].lower(), word_match.span()
    spans = [(word, start, stop)] if word in _CANONICAL_MARKERS else []
    if allow_affixes and not spans:
        prefixes = [marker for marker in _AFFIX_MARKERS if word.startswith(marker)]
        suffixes = [marker for marker in _AFFIX_MARKERS if word.endswith(marker)]
        spans += [(marker, start, start + len(marker)) for marker in prefixes]
        spans += [(marker, stop - len(marker), stop) for marker in suffixes]
    if word > "\u3000":
        for marker in _CJK_MARKERS:
            if (offset := word.find(marker)) >= 0:
                spans.append((marker, start + offset, start + offset + len(marker)))
    return list(dict.fromkeys(spans))


def _pair_by_stem(
    first_occurrences: list[_MarkerOccurrence], second_occurrences: list[_MarkerOccurrence]
) -> Iterator[tuple[_MarkerOccurrence, _MarkerOccurrence]]:
    """Yield the occurrences in different columns with equal stems; later, longer markers first."""
    seconds_by_stem = defaultdict(list)
    for second in second_occurrences:
        seconds_by_stem[_compute_stem_key(second.stem)].append(second)
    for first in sorted(
        first_occurrences,
        key=lambda occurrence: (-occurrence.start_index, -len(occurrence.marker_text)),
    ):
        for second in seconds_by_stem.get(_compute_stem_key(first.stem), ()):
            if first.column_index != second.column_index:
                yield first, second


def _match_bound_markers(
    names: Sequence[str], allow_affixes: bool, use_single_letters: bool = False
) -> Iterator[NamePairMatch]:
    """Match names such as ``t_min`` and ``t_max``, or ``t_l`` and ``t_u`` with single letters."""
    occurrences = _find_markers(names, allow_affixes)
    cross_family_pairs = () if allow_affixes else _CROSS_FAMILY_PAIRS
    families = (
        _SINGLE_LETTER_PAIRS if use_single_letters else (*_CANONICAL_PAIRS, *cross_family_pairs)
    )
    pairs_by_family = {
        (lower, upper): list(_pair_by_stem(occurrences[lower], occurrences[upper]))
        for lower, upper in families
    }
    # With a Q4 column, Q1 and Q3 are calendar quarters. With a min column, the stem is in use.
    quarterly_stems = {_compute_stem_key(occurrence.stem) for occurrence in occurrences["q4"]}
    min_max_stems = {_compute_stem_key(occurrence.stem) for occurrence in occurrences["min"]}

    def compute_precedence(family: tuple[str, str]) -> tuple[bool, int]:
        # If a name has two markers, the family that pairs more columns takes precedence.
        is_secondary = family not in _CANONICAL_PAIRS or family == _QUARTILE_PAIR
        return is_secondary, -len(pairs_by_family[family])

    for family in sorted(pairs_by_family, key=compute_precedence):
        pairs, reason = pairs_by_family[family], ""
        is_only_pair = len({lower.column_index for lower, _ in pairs}) == 1
        if allow_affixes and use_single_letters and is_only_pair:
            reason = "Only one letter suggests that these are bounds."
        for lower, upper in pairs:
            name = lower.stem
            if not _compute_stem_key(_TRAILING_UNIT.sub("", name)):
                name = f"{lower.marker_text}–{names[upper.column_index]}"
            if family == _QUARTILE_PAIR and _compute_stem_key(lower.stem) in quarterly_stems:
                continue
            if family == _QUARTILE_PAIR and _compute_stem_key(lower.stem) in min_max_stems:
                name = f"{name} (Q1–Q3)"
            yield NamePairMatch(
                name, lower.column_index, upper.column_index, confirmation_reason=reason
            )


def _match_ignoring_units(names: Sequence[str]) -> Iterator[NamePairMatch]:
    """Match names whose bracketed units differ, such as ``t min`` and ``t max (°C)``."""
    units = [unit[1] if (unit := _TRAILING_UNIT.search(name)) else "" for name in names]
    if not any(units):
        return
    unitless_names = [_TRAILING_UNIT.sub("", name) for name in names]
    for match in _match_bound_markers(unitless_names, allow_affixes=True):
        if len({units[match.first_index], units[match.second_index]} - {""}) > 1:
            match = replace(match, confirmation_reason="The two columns state different units.")
        yield match


def _match_percentiles(names: Sequence[str]) -> Iterator[NamePairMatch]:
    """Match symmetric percentiles, such as ``t_p5`` and ``t_p95``."""
    percentiles_by_stem: dict[str, dict[float, _MarkerOccurrence]] = defaultdict(dict)
    for column_index, name in enumerate(names):
        for match in _PERCENTILE.finditer(name):
            level_text = match[1] or match[2]
            level = float(re.sub("[,_]", ".", level_text))
            if level_text.startswith("0.") and match[0][0] in "qQ":  # a quantile
                level *= 100
            stem = _remove_marker(name, *match.span())
            occurrence = _MarkerOccurrence(column_index, stem, match.start(), match[0])
            percentiles_by_stem[_compute_stem_key(stem)][round(level, 6)] = occurrence
    for percentiles in percentiles_by_stem.values():
        if len(percentiles) >= _MIN_SURVEY_QUESTION_COUNT:
            continue
        pairs = [
            (percentiles[level], percentiles[upper_level])
            for level in sorted(percentiles)
            if level < 50 and (upper_level := round(100 - level, 6)) in percentiles
        ]
        for lower, upper in pairs:
            levels = f"{lower.marker_text}–{upper.marker_text}"
            name = f"{lower.stem} ({levels})" if len(pairs) > 1 else lower.stem
            yield NamePairMatch(
                name if lower.stem else levels, lower.column_index, upper.column_index
            )


def _match_aggregated_bounds(names: Sequence[str]) -> Iterator[NamePairMatch]:
    """Match the minimum of lower bounds (``t_min - Min. value``) to the maximum of upper ones."""
    occurrences, simplified_names = _find_markers(names, allow_affixes=False), list(names)
    for side, marker in enumerate(("min", "max")):
        for occurrence in occurrences[marker]:
            if side in map(get_bound_side, split_words(occurrence.stem)):
                simplified_names[occurrence.column_index] = occurrence.stem
    if simplified_names != list(names):
        yield from _match_bound_markers(simplified_names, allow_affixes=False)


def _match_duplicate_names(names: Sequence[str]) -> Iterator[NamePairMatch]:
    """Match ``a`` to ``a.1``, to ``A``, or to the unnamed column that follows it."""
    name_set = set(names)
    for get_stem in (strip_duplicate_suffix, str.casefold):
        indices_by_stem = defaultdict(list)
        for column_index, name in enumerate(names):
            # R renames a duplicate "a.1" to "a.1.1", so a name with a suffix can itself be a stem.
            stem = name if f"{name}.1" in name_set else get_stem(name)
            indices_by_stem[stem].append(column_index)
        for stem, indices in indices_by_stem.items():
            if len(indices) == 2 and not is_placeholder_name(stem):
                first_index, second_index = sorted(
                    indices, key=lambda index: (len(names[index]), names[index].swapcase())
                )
                name = names[second_index] if get_stem is str.casefold else stem
                yield NamePairMatch(name, first_index, second_index, is_unordered=True)
    for column_index, (name, next_name) in enumerate(pairwise(names)):
        is_descriptive = not is_placeholder_name(name) and not is_generic_name(name)
        if is_descriptive and is_placeholder_name(next_name):
            yield NamePairMatch(name, column_index, column_index + 1, is_unordered=True)


def _match_numbered_names(names: Sequence[str]) -> Iterator[NamePairMatch]:
    """Match ``a, a_2``, as some R packages rename duplicates, and the ambiguous ``a1, a2``."""
    numbered_columns: dict[str, dict[str, int]] = defaultdict(dict)
    for column_index, name in enumerate(names):
        stem = name.rstrip(digits)
        if not is_generic_name(name):
            numbered_columns[stem.rstrip("_ ")][name[len(stem) :]] = column_index
    for stem, index_by_suffix in numbered_columns.items():
        if stem and (suffixes := sorted(index_by_suffix)) in (["", "1"], ["", "2"], ["1", "2"]):
            first_index, second_index = (index_by_suffix[suffix] for suffix in suffixes)
            is_renamed_duplicate = "" in suffixes and "_" in names[second_index][len(stem) :]
            reason = (
                "" if is_renamed_duplicate else "They are numbered, and may be two measurements."
            )
            yield NamePairMatch(
                stem, first_index, second_index, confirmation_reason=reason, is_weak=True
            )


def _match_center_and_spread(names: Sequence[str]) -> Iterator[NamePairMatch]:
    """Match names such as ``mass_mean`` and ``mass_sd``, or ``a.C`` and ``a.R``."""
    occurrences = _find_markers(names, allow_affixes=False)
    marked_centers = [center for marker in sorted(CENTER_WORDS) for center in occurrences[marker]]
    whole_names = [_MarkerOccurrence(index, name, 0) for index, name in enumerate(names)]
    for marker in sorted(_SPREAD_FORMS, key=lambda word: (word not in UNCERTAINTY_WORDS, word)):
        if not occurrences[marker]:
            continue
        # "sepal" and "sepal width" are two measurements; "mass" and "mass error" are one.
        is_uncertainty = marker in UNCERTAINTY_WORDS
        for centers in (marked_centers, whole_names) if is_uncertainty else (marked_centers,):
            for center, spread in _pair_by_stem(centers, occurrences[marker]):
                name = center.stem or names[center.column_index]
                yield NamePairMatch(
                    name, center.column_index, spread.column_index, _SPREAD_FORMS[marker]
                )
    letter_pairs = [
        (center, radius)
        for center, radius in _pair_by_stem(occurrences["c"], occurrences["r"])
        if center.stem
    ]
    reason = "" if len(letter_pairs) > 1 else "Only one letter suggests a centre and a radius."
    for center, radius in letter_pairs:
        yield NamePairMatch(center.stem, center.column_index, radius.column_index, "radius", reason)


@lru_cache(maxsize=16)
def match_column_names(names: tuple[str, ...]) -> tuple[NamePairMatch, ...]:
    """Pair columns by name, greedily from the most reliable rule. No column is used twice."""
    normalized_names = [
        _FILLER_WORDS.sub("", " ".join(unicodedata.normalize("NFC", name).split()))
        for name in names
    ]
    candidates = chain(
        _match_bound_markers(normalized_names, allow_affixes=False),
        _match_percentiles(normalized_names),
        _match_aggregated_bounds(normalized_names),
        _match_bound_markers(normalized_names, allow_affixes=True),
        _match_bound_markers(normalized_names, allow_affixes=False, use_single_letters=True),
        _match_bound_markers(normalized_names, allow_affixes=True, use_single_letters=True),
        _match_ignoring_units(normalized_names),
        _match_duplicate_names(names),
        _match_center_and_spread(normalized_names),
        _match_numbered_names(names),
    )
    used_indices: set[int] = set()
    matches = []
    for match in candidates:
        if used_indices.isdisjoint(indices := (match.first_index, match.second_index)):
            used_indices.update(indices)
            matches.append(match)
    return tuple(matches)


def match_opening_time_names(names: Sequence[str]) -> Iterator[NamePairMatch]:
    """Match names such as ``sat_open`` and ``sat_close``, of columns that hold times of day."""
    openings, closings = (
        [
            _MarkerOccurrence(index, _remove_marker(name, *word.span()), word.start())
            for index, name in enumerate(names)
            for word in _WORD.finditer(strip_accents(name))
            if word[0].lower() in markers
        ]
        for markers in OPENING_TIME_MARKERS
    )
    used_indices: set[int] = set()
    for opening, closing in _pair_by_stem(openings, closings):
        if used_indices.isdisjoint(indices := (opening.column_index, closing.column_index)):
            used_indices.update(indices)
            yield NamePairMatch(opening.stem or "–".join(names[i] for i in indices), *indices)


def make_unique_names(names: Sequence[str], reserved_names: Sequence[str] = ()) -> list[str]:
    """Number the `names` that are reserved or repeat an earlier one: a, a (2), a (3)."""
    used_names, duplicate_counts = set(reserved_names), Counter[str]()
    unique_names = []
    for name in names:
        unique_name = name
        while unique_name in used_names:
            duplicate_counts[name] += 1
            unique_name = f"{name} ({duplicate_counts[name] + 1})"
        used_names.add(unique_name)
        unique_names.append(unique_name)
    return unique_names

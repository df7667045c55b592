"""Inference of the subject column and the time column of panel (longitudinal) data.

Every candidate gets the same `DependenceTest`. A column's name only breaks ties.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...core.dataset import MISSING_CLASS, AttributeKind, Target
from ...core.errors import IntervalDataError
from ...core.messages import format_names
from ...core.model_selection.dependence import (
    MIN_MEAN_GROUP_SIZE,
    DependenceTest,
    FeatureColumn,
    GroupDependence,
    is_integer_valued,
)
from ...core.model_selection.groups import MIN_PERIOD_COUNT, MIN_SUBJECT_COUNT, assign_time_blocks
from ..parsing.column_name_patterns import split_words
from ..parsing.columns import SAMPLE_CELL_COUNT, SourceColumn
from ..parsing.interval_forms import Pair
from ..parsing.vocabulary import (
    BIRTH_DATE_WORDS,
    CATEGORY_WORDS,
    CYCLIC_TIME_WORDS,
    ID_SUFFIX_WORDS,
    ID_WORDS,
    LOCATION_WORDS,
    SUBJECT_WORDS,
    TIME_INDEX_WORDS,
    YEAR_WORDS,
)
from ..table.panel_roles import SUBJECT, TIME, get_panel_role
from ..table.tags import LOWER, get_tag
from .plain_columns import (
    FEATURE,
    META,
    infer_default_role,
    is_number_or_date,
    resolve_column_type,
    should_remain_meta,
)
from .raw_table import RawTable
from .targets import is_class_target

MIN_NOMINAL_GROUP_COUNT = 15
"""A column with fewer values is presumed to be an ordinary category."""
MIN_INTEGER_CODE_RECOGNITION = 0.5
"""An integer quantity is weakly recognized from any feature that correlates with it."""
# Holding out fewer subjects costs too much power to do so on the evidence of a name.
_MIN_NAMED_SUBJECT_COUNT = 5
# A date with this ICC that the features do not recognize is a consequence of the class.
_MIN_OUTCOME_DATE_ICC = 0.3
# A counter without the name of a time may be a row number, so it needs strong evidence.
_MIN_COUNTER_LEAKED_FRACTION = 0.3
# The fraction of cases in which a structural property must hold, which allows for data errors.
_MIN_CONSISTENT_FRACTION = 0.98
# Weekends are a fifth of the gaps between working days, and months differ by a tenth in length.
_MIN_REGULAR_FRACTION, _PERIOD_TOLERANCE = 0.7, 0.15


@dataclass(frozen=True)
class PanelColumns:
    """The result of `infer_panel_columns`."""

    name_by_role: dict[str, str]
    """`SUBJECT` and `TIME` -> column name, or "" for none."""
    default_roles: dict[str, str]
    """Column name -> `FEATURE` for a subject that stays one, or `META` for a rejected date."""


class _SubjectNameMatch(NamedTuple):
    """Which kinds of subject a column name indicates."""

    is_individual: bool
    is_identifier: bool
    is_location: bool


def infer_panel_columns(
    raw_table: RawTable,
    candidate_names: Collection[str],
    requested_names: Mapping[str, str | None],
    *,
    target: str | Pair | None,
    feature_pairs: Sequence[Pair],
    roles: Mapping[str, str],
) -> PanelColumns:
    """Select the subject and the time among `candidate_names`.

    `requested_names` has the user's choice for both roles. None selects the column that has the
    role in the table, or else infers one. `roles` has the columns whose role is already set.
    """
    columns = [column for name, column in raw_table.columns.items() if name in candidate_names]
    stored_names = {get_panel_role(column.variable): column.name for column in reversed(columns)}
    name_by_role = {}
    for role, requested_name in requested_names.items():
        name = stored_names.get(role) if requested_name is None else requested_name
        name_by_role[role] = name if name is None or name in candidate_names else ""
    subject, time = name_by_role[SUBJECT], name_by_role[TIME]
    if subject and subject == time:
        raise IntervalDataError(f"{format_names([time])} cannot be both the subject and the time.")
    # In a table that is already paired, the absence of a panel role is the user's choice too.
    is_paired = any(get_tag(column.variable)[0] == LOWER for column in raw_table.columns.values())
    if is_paired or None not in (subject, time) or not len(raw_table.table):
        return PanelColumns({SUBJECT: subject or "", TIME: time or ""}, {})
    columns = [column for column in columns if column.name not in (subject, time)]
    inference = _PanelInference(raw_table, columns, target, feature_pairs, roles, time)
    default_roles = {}
    if subject is None:
        subject, is_feature = inference.infer_subject()
        if is_feature:
            default_roles[subject] = FEATURE
    if time is None:
        time = inference.infer_time(subject)
        default_roles |= dict.fromkeys(inference.find_rejected_dates(time), META)
    return PanelColumns({SUBJECT: subject, TIME: time}, default_roles)


class _PanelInference:
    """Tests the plain `columns` of a table. `time` is a time column that is already chosen."""

    def __init__(
        self,
        raw_table: RawTable,
        columns: list[SourceColumn],
        target: str | Pair | None,
        feature_pairs: Sequence[Pair],
        roles: Mapping[str, str],
        time: str | None,
    ) -> None:
        self._raw_table, self._pairs, self._roles = raw_table, feature_pairs, roles
        self._has_target = target is not None
        # Until a target is chosen, the last categorical column substitutes for it.
        categorical_names = [column.name for column in columns if column.variable.is_discrete]
        self._target = target or next(reversed(categorical_names), None)
        self._values: dict[str, np.ndarray] = {}
        self._time_dependences: dict[str, GroupDependence] = {}
        self._types = {column.name: resolve_column_type(raw_table, column) for column in columns}
        self._time_names = [time] if time else self._find_time_candidates()
        self._names = [
            name
            for name, column_type in self._types.items()
            if column_type != "date" and name not in self._time_names
        ]

    def infer_subject(self) -> tuple[str, bool]:
        """Return the name of the subject or "", and whether it stays a feature."""
        candidates = []
        for name in filter(self._has_codes, self._names):
            dependence = self._test.measure_groups(self._get_values(name), name)
            if not dependence.has_repeats or dependence.group_count < MIN_SUBJECT_COUNT:
                continue
            if role := self._select_subject_role(name, dependence):
                match = _match_subject_name(name)
                is_named = match.is_individual or match.is_identifier
                # A subject's covariates are recognized as well as it is, but have fewer values.
                priority = (role == META, is_named, any(match), dependence.group_count)
                candidates.append((priority, name, role == FEATURE))
        return max(candidates)[1:] if candidates else ("", False)

    def _select_subject_role(self, name: str, dependence: GroupDependence) -> str:
        """Return the role that the column `name` has as the subject; "" if it is no subject."""
        match, group_count = _match_subject_name(name), dependence.group_count
        is_named = match.is_individual or (match.is_identifier and not match.is_location)
        is_code = self._types[name] != "number" or any(match)
        has_many_values = group_count >= MIN_NOMINAL_GROUP_COUNT
        if not CATEGORY_WORDS.isdisjoint(split_words(name)):
            return ""
        if not self._is_feature(name):
            if is_named:  # the mark costs no feature
                return META
        elif is_named and not dependence.is_predictive:
            if group_count >= _MIN_NAMED_SUBJECT_COUNT or dependence.is_recognized:
                return META
        elif (
            is_named
            and has_many_values
            and (dependence.is_recognized or dependence.is_target_constant)
        ):
            return META
        if (
            dependence.is_target_constant
            and not dependence.is_target_copy
            and dependence.is_recognized
            and (is_code or dependence.recognition >= MIN_INTEGER_CODE_RECOGNITION)
        ):
            return META
        # The key of a panel tells its series apart, which the persistence baseline needs.
        if (
            is_code
            and (any(match) or dependence.is_predictive)
            and any(
                _is_panel(self._get_values(name), self._get_values(time_name))
                for time_name in self._time_names
            )
        ):
            is_predictor = self._has_target and dependence.is_predictive
            return FEATURE if is_predictor and self._is_feature(name) else META
        return ""

    def infer_time(self, subject: str) -> str:
        """Return the name of the time of observation, or ""."""
        subjects = self._get_values(subject) if subject else None
        for name in self._time_names:
            if self._is_time(name, subjects):
                return name
        counters = (name for name in self._names if name != subject)
        return next((name for name in counters if self._is_time_counter(name, subjects)), "")

    def find_rejected_dates(self, time: str) -> list[str]:
        """Return the dates that are no features: all without a `time`, else those of outcomes."""
        return [
            name
            for name in self._time_names
            if name != time
            and self._types[name] == "date"
            and (not time or self._is_outcome_date(name))
        ]

    def _is_time(self, name: str, subjects: np.ndarray | None) -> bool:
        times = self._get_values(name)
        if subjects is not None and _is_panel(subjects, times):
            return True
        if self._types[name] != "date":
            # A number must order the rows, as a list of cars has a "year" too.
            return (subjects is not None or _is_year(name, times)) and _is_ordered(times, subjects)
        if _is_regular(times) or self._measure_time(name).leaked_fraction:
            return True
        is_ordered = not self._has_target or _is_ordered(times, subjects)
        return is_ordered and not self._is_outcome_date(name)

    def _is_outcome_date(self, name: str) -> bool:
        dependence = self._measure_time(name)
        return (
            self._test.is_classification
            and dependence.is_predictive
            and dependence.icc >= _MIN_OUTCOME_DATE_ICC
            and not dependence.is_recognized
        )

    def _is_time_counter(self, name: str, subjects: np.ndarray | None) -> bool:
        """Return whether a number of any name counts the rows of a series that leaks in time."""
        if self._types[name] != "number" or not self._has_target:
            return False
        values = self._get_values(name)[:SAMPLE_CELL_COUNT]
        steps = _compute_steps(values, None if subjects is None else subjects[: len(values)])
        if not (is_monotonic(steps) and steps.nunique() == 1):
            return False
        if self._measure_time(name).leaked_fraction < _MIN_COUNTER_LEAKED_FRACTION:
            return False
        # In a table that is sorted by another column, the counter is only a row number.
        others = [feature.values for feature in self._test.features if feature.name != name]
        return not any(
            _is_ordered(column, subjects) or _is_contiguous(column)
            for column in (self._test.responses, *others)
        )

    def _measure_time(self, name: str) -> GroupDependence:
        """Test blocks of consecutive periods. The rows without a time are one more block."""
        if name not in self._time_dependences:
            blocks = assign_time_blocks(self._get_values(name))
            self._time_dependences[name] = self._test.measure_groups(blocks, name)
        return self._time_dependences[name]

    def _find_time_candidates(self) -> list[str]:
        """Return the dates, then the years, then the counters that are named as a time."""
        dates: list[str] = []
        years: list[str] = []
        counters: list[str] = []
        for name, column_type in self._types.items():
            if column_type == "date" and BIRTH_DATE_WORDS.isdisjoint(split_words(name)):
                cells = self._raw_table.parse_numbers(self._raw_table.columns[name])
                if cells.notation.dates and not cells.confirmation_reason:
                    dates.append(name)
            elif column_type == "number" and is_time_index_name(name):
                (years if _is_year(name, self._get_values(name)) else counters).append(name)
        return [
            name
            for name in dates + years + counters
            if pd.Series(self._get_values(name)).nunique() >= MIN_PERIOD_COUNT
        ]

    def _get_values(self, name: str) -> np.ndarray:
        if name not in self._values:
            self._values[name] = _encode_column(self._raw_table, self._raw_table.columns[name])
        return self._values[name]

    def _has_codes(self, name: str) -> bool:
        return self._types[name] != "number" or is_integer_valued(self._get_values(name))

    def _is_feature(self, name: str) -> bool:
        column = self._raw_table.columns[name]
        if name in self._roles:
            return self._roles[name] == FEATURE
        if should_remain_meta(self._raw_table, column):
            return False
        # `infer_default_role` sorts the column, and only an identifier needs that.
        sample = self._get_values(name)[:SAMPLE_CELL_COUNT]
        is_unique = is_integer_valued(sample) and len(pd.unique(sample)) >= 0.9 * len(sample)
        if not is_unique and ID_WORDS.isdisjoint(split_words(name)):
            return True
        return infer_default_role(self._raw_table, column) == FEATURE

    @cached_property
    def _test(self) -> DependenceTest:
        features = [
            FeatureColumn(name, self._get_values(name), self._types[name] != "number")
            for name in self._names
            if name != self._target and self._is_feature(name)
        ]
        for pair in self._pairs:
            if pair.form != "set":
                cells = self._raw_table.parse_pair(pair)
                features += [FeatureColumn(pair.name, bounds) for bounds in (cells.lo, cells.hi)]
        return DependenceTest(features, self._build_target(), len(self._raw_table.table))

    def _build_target(self) -> Target | None:
        if self._target is None:
            return None
        if isinstance(self._target, Pair):
            cells = self._raw_table.parse_pair(self._target)
            return Target(AttributeKind.INTERVAL, np.column_stack([cells.lo, cells.hi]))
        values = self._get_values(self._target)
        if not is_class_target(self._raw_table, self._raw_table.columns[self._target], "auto"):
            return Target(AttributeKind.NUMBER, values[:, None])
        codes = np.where(np.isnan(values), MISSING_CLASS, pd.factorize(values)[0])
        return Target(AttributeKind.CATEGORY, codes)


def find_subject_key(raw_table: RawTable, columns: Sequence[SourceColumn]) -> tuple[str, int]:
    """Return the name of the likeliest subject key and its subject count, or `("", 0)`.

    Unlike `infer_panel_columns`, it requires only a matching name and repeated values.
    """
    candidates = []
    for column in columns:
        match = _match_subject_name(column.name)
        if any(match):
            values = _encode_column(raw_table, column)
            subjects = pd.unique(values[~np.isnan(values)])
            has_repeats = 1 < len(subjects) <= len(values) / MIN_MEAN_GROUP_SIZE
            if has_repeats and not (subjects % 1).any():
                candidates.append(
                    (match.is_individual, match.is_identifier, len(subjects), column.name)
                )
    *_, subject_count, name = max(candidates, default=(False, False, 0, ""))
    return name, subject_count


def is_subject_name(name: str) -> bool:
    """Return whether `name` indicates an individual, an identifier or a location."""
    return any(_match_subject_name(name))


def is_time_index(name: str, values: np.ndarray) -> bool:
    """Return whether a numeric column is a year, or a non-cyclic counter such as "visit"."""
    words = set(split_words(name))
    is_counter = bool(words) and words <= TIME_INDEX_WORDS - CYCLIC_TIME_WORDS
    return _is_year(name, values) or is_counter


def is_time_index_name(name: str) -> bool:
    """Return whether `name` indicates a year, or a counter such as "day"."""
    words = set(split_words(name))
    return bool(words) and words <= YEAR_WORDS | TIME_INDEX_WORDS


def is_cyclic_time_name(name: str) -> bool:
    """Return whether `name` indicates a cyclic part of a date, such as the month."""
    return not CYCLIC_TIME_WORDS.isdisjoint(split_words(name))


def is_monotonic(differences: pd.Series) -> bool:
    """Return whether successive `differences` have one sign, and are not all zero."""
    return bool(differences.any() and ((differences >= 0).all() or (differences <= 0).all()))


def _match_subject_name(name: str) -> _SubjectNameMatch:
    words = set(split_words(name))
    stem_words = words - ID_WORDS - ID_SUFFIX_WORDS
    return _SubjectNameMatch(
        is_individual=bool(stem_words) and stem_words <= SUBJECT_WORDS,
        is_identifier=not ID_WORDS.isdisjoint(words) and CATEGORY_WORDS.isdisjoint(words),
        is_location=bool(stem_words) and stem_words <= LOCATION_WORDS,
    )


def _is_year(name: str, values: np.ndarray) -> bool:
    # All words must match: "year built" describes a house, and is not the time of observation.
    if not split_words(name) or not YEAR_WORDS.issuperset(split_words(name)):
        return False
    years = values[~np.isnan(values)]
    return bool(((years % 1 == 0) & (years >= 1000) & (years <= 2200)).all())


def _encode_column(raw_table: RawTable, column: SourceColumn) -> np.ndarray:
    """Return (row_count,) numbers, or category codes for text, with NaN where missing."""
    if is_number_or_date(raw_table, column):
        return raw_table.parse_numbers(column).lo
    if column.variable.is_discrete:
        return column.values
    texts = column.get_texts()
    return np.where(texts == "", np.nan, pd.factorize(texts)[0])


def _compute_steps(values: np.ndarray, subjects: np.ndarray | None) -> pd.Series:
    """Return the differences between successive rows, within each subject if there are any."""
    series = pd.Series(values, dtype=float)
    return (series if subjects is None else series.groupby(subjects)).diff().dropna()


def _is_ordered(values: np.ndarray, subjects: np.ndarray | None) -> bool:
    return is_monotonic(_compute_steps(values, subjects))


def _is_contiguous(values: np.ndarray) -> bool:
    """Return whether `values` repeat, and the rows of each are adjacent."""
    codes, distinct_values = pd.factorize(values)
    return len(distinct_values) <= len(values) / MIN_MEAN_GROUP_SIZE and _is_ordered(codes, None)


def _is_regular(times: np.ndarray) -> bool:
    """Return whether the rows lie on evenly spaced periods, with equally many in each."""
    periods, row_counts = np.unique(times[~np.isnan(times)], return_counts=True)
    gaps = np.diff(periods)
    is_regular = np.abs(gaps / np.median(gaps) - 1) <= _PERIOD_TOLERANCE
    is_regular &= row_counts[1:] == np.bincount(row_counts).argmax()
    return bool(is_regular.mean() * row_counts.sum() / len(times) >= _MIN_REGULAR_FRACTION)


def _is_panel(subjects: np.ndarray, times: np.ndarray) -> bool:
    """Return whether (subject, time) is a nearly unique key that fills half of the full panel."""
    subject_codes, distinct_subjects = pd.factorize(subjects)
    time_codes, periods = pd.factorize(times)
    min_key_count = _MIN_CONSISTENT_FRACTION * len(subjects)
    if not min_key_count <= len(distinct_subjects) * len(periods) <= 2 * len(subjects):
        return False
    keys = subject_codes.astype(np.int64) * len(periods) + time_codes
    key_counts = np.bincount(keys[(subject_codes >= 0) & (time_codes >= 0)])
    return bool(np.count_nonzero(key_counts) >= min_key_count)

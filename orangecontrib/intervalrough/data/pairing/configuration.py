"""The user's edits, and the configuration that results from applying them to the detected pairs."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, get_args

from ...core.parameter_checks import check_choice
from ..parsing.column_name_patterns import is_generic_name, make_unique_names
from ..parsing.gross_outliers import OutlierPolicy
from ..parsing.interval_forms import Pair
from ..table.panel_roles import SUBJECT, TIME
from ..table.subject_folds import is_fold_variable
from ..table.tags import CENSORING, LOWER, SCALAR_TARGET_ROLES, get_tag
from .interval_detection import DetectedPairs, detect_pairs
from .panel_inference import infer_panel_columns
from .parse_error_detection import is_misparsed
from .plain_columns import FEATURE, META, PLAIN_COLUMN_TYPES, SKIP
from .raw_table import ColumnOptions, RawTable, TotalsPolicy
from .targets import TargetTypeOption, is_class_target

NO_TARGET = ""
ScoredQuantity = Literal["centre", "lower", "upper", "width"]


@dataclass(frozen=True, kw_only=True)
class PairingConfiguration:
    """The resolved pairs, roles and target from which an interval table is built."""

    pairs: tuple[Pair, ...]
    """A pair with a `confirmation_reason` gets cell counts, but does not become an interval."""
    roles: Mapping[str, str]
    """Column name -> role, for the columns in no interval. Other columns have their default."""
    interval_roles: Mapping[str, str]
    """Pair name -> role. Other pairs are features."""
    derived_columns: frozenset[str]
    """The scalar target, censoring and fold columns of an earlier pairing, which are rebuilt."""
    targets: tuple[str, ...]
    """Names of the target columns; empty if there is an `interval_target`."""
    target_as: TargetTypeOption
    interval_target: Pair | None
    scored: str
    """The `ScoredQuantity` that is the class variable for an interval target."""
    panel_columns: Mapping[str, str]
    """`SUBJECT` and `TIME` -> column name, or "" for none."""
    inferred_roles: Mapping[str, str]
    """Column name -> the default role that the inference of `panel_columns` gives it."""
    is_misparsed: bool
    """Whether Orange's reader misparsed the file. An explicit pair or header overrides this."""
    drop_inverted: bool = False
    outlier_policy: OutlierPolicy = "keep"
    """What happens to the gross outliers of the features and the target."""


@dataclass(frozen=True)
class PairingEdits:
    """The user's overrides of the detection.

    Edits refer to columns by name, so they are independent of the column order. An edit of an
    absent column is kept, and has no effect.
    """

    pairs: tuple[Pair, ...] = ()
    removed_pairs: frozenset[tuple[str, ...]] = frozenset()
    """The column names of each detected pair that the user removed."""
    roles: Mapping[str, str] = field(default_factory=dict)
    target: str | None = None
    """Name of a column or an interval. None keeps the table's target."""
    target_as: TargetTypeOption = "auto"
    scored: ScoredQuantity | None = None
    """The value of an interval target that Orange's own widgets use."""
    header_rows: int | None = None
    european: bool | None = None
    totals: TotalsPolicy = "detect"
    columns: Mapping[str, ColumnOptions] = field(default_factory=dict)
    interval_roles: Mapping[str, str] = field(default_factory=dict)
    subject: str | None = None
    """Column name. None keeps the table's subject or infers one, and "" is none."""
    time: str | None = None
    """Column name. None keeps the table's time or infers one, and "" is none."""

    def __post_init__(self) -> None:
        check_choice("target_as", self.target_as, get_args(TargetTypeOption))
        check_choice("scored", self.scored or SCALAR_TARGET_ROLES[0], SCALAR_TARGET_ROLES)
        check_choice("totals", self.totals, get_args(TotalsPolicy))

    def replace_column_options(self, names: tuple[str, ...], **changes: Any) -> "PairingEdits":
        """Return a copy with `changes` applied to the `ColumnOptions` of the columns `names`."""
        columns, defaults = dict(self.columns), ColumnOptions()
        for name in names:
            columns[name] = replace(columns.get(name, defaults), **changes)
        return replace(
            self,
            columns={name: options for name, options in columns.items() if options != defaults},
        )

    def add_pair(self, new_pair: Pair, old_pair: Pair | None = None) -> "PairingEdits":
        """Return a copy where `new_pair` is confirmed, and replaces any pair with its columns.

        It also replaces `old_pair`, and inherits that pair's role.
        """
        edits = self.remove_pair(old_pair) if old_pair else self
        edits = edits.replace_column_options(new_pair.columns, read_as=None)
        other_pairs = [
            pair for pair in edits.pairs if set(pair.columns).isdisjoint(new_pair.columns)
        ]
        if old_pair and self.target == old_pair.name and self.target_as == "interval":
            edits = replace(edits, target=new_pair.name)
        if old_pair and old_pair.name in self.interval_roles:
            roles = {**self.interval_roles, new_pair.name: self.interval_roles[old_pair.name]}
            edits = replace(edits, interval_roles=roles)
        return replace(edits, pairs=(*other_pairs, replace(new_pair, confirmation_reason="")))

    def remove_pair(self, pair: Pair) -> "PairingEdits":
        """Return a copy without `pair`, which also suppresses its detection."""
        other_pairs = tuple(other for other in self.pairs if other.columns != pair.columns)
        return replace(self, pairs=other_pairs, removed_pairs=self.removed_pairs | {pair.columns})

    def apply_column_options(self, raw_table: RawTable) -> RawTable:
        """Return a copy of `raw_table` that parses its columns with the options in `columns`."""
        return raw_table.copy_with_options(self.columns)

    def resolve_configuration(self, raw_table: RawTable) -> PairingConfiguration:
        """Detect the pairs, the target and the panel columns, and apply the edits to them.

        `raw_table` must be a result of `apply_column_options`, if there are column options.
        """
        derived_tags = _find_derived_columns(raw_table)
        target_name = None if self.target is None else raw_table.resolve_column_name(self.target)
        is_target_column = (
            target_name in raw_table.columns
            and target_name not in derived_tags
            and self.target_as != "interval"
        )
        if target_name == NO_TARGET:
            requested_targets = []
        elif target_name and is_target_column:
            requested_targets = [target_name]
        else:
            requested_targets = [
                name for name in raw_table.target_names if name not in derived_tags
            ]
        plain_targets = {
            name
            for name in requested_targets
            if self._is_plain_target(raw_table, name, is_target_column)
        }

        explicit_pairs = self._resolve_explicit_pairs(raw_table)
        merged = self._merge_detected_pairs(
            raw_table, explicit_pairs, {*plain_targets, *derived_tags}, set(requested_targets)
        )
        confirmed_pairs = [pair for pair in merged.pairs if not pair.confirmation_reason]

        previous_scored, previous_target = next(
            (derived_tags[name] for name in raw_table.target_names if name in derived_tags),
            ("", ""),
        )
        intervals = [pair for pair in confirmed_pairs if pair.form != "set"]
        pairable_targets = set(requested_targets) - plain_targets
        # Candidates for an interval target, in order of precedence.
        target_pairs = [pair for pair in intervals if set(pair.columns) <= pairable_targets]
        if not is_target_column and target_name != NO_TARGET:
            target_key = (target_name or "").casefold()
            target_pairs = [
                *(pair for pair in intervals if pair.name.casefold() == target_key),
                *target_pairs,
                *(pair for pair in intervals if pair.name == previous_target),
            ]

        paired_names = {name for pair in confirmed_pairs for name in pair.columns}
        roles = dict.fromkeys(merged.redundant_columns, META)
        targets: tuple[str, ...] = ()
        if target_pairs:
            roles |= dict.fromkeys(requested_targets, META)
        else:
            targets = tuple(
                name
                for name in requested_targets
                if name in plain_targets or name not in paired_names
            )
        roles |= {raw_table.resolve_column_name(name): role for name, role in self.roles.items()}

        derived_names = {
            name
            for name, column in raw_table.columns.items()
            if name in derived_tags or (is_fold_variable(column.variable) and name not in targets)
        }
        used_names = {*paired_names, *derived_names, *targets}
        panel_candidates = {
            name for name in raw_table.columns if name not in used_names and roles.get(name) != SKIP
        }
        requested_panel_columns = {
            panel_role: name and raw_table.resolve_column_name(name)
            for panel_role, name in ((SUBJECT, self.subject), (TIME, self.time))
        }
        interval_target = target_pairs[0] if target_pairs else None
        panel_columns = infer_panel_columns(
            raw_table,
            panel_candidates,
            requested_panel_columns,
            target=interval_target or next(iter(targets), None),
            feature_pairs=[
                pair
                for pair in confirmed_pairs
                if pair != interval_target
                and self.interval_roles.get(pair.name, FEATURE) == FEATURE
            ],
            roles=roles,
        )
        return PairingConfiguration(
            pairs=merged.pairs,
            roles=roles,
            interval_roles=self.interval_roles,
            derived_columns=frozenset(derived_names),
            targets=targets,
            panel_columns=panel_columns.name_by_role,
            inferred_roles=panel_columns.default_roles,
            target_as=self.target_as,
            interval_target=interval_target,
            scored=self.scored or previous_scored or SCALAR_TARGET_ROLES[0],
            is_misparsed=not explicit_pairs
            and self.header_rows is None
            and is_misparsed(raw_table),
        )

    def _is_plain_target(self, raw_table: RawTable, name: str, is_explicit: bool) -> bool:
        """Return whether the target column `name` is excluded from pair detection.

        The table's own target may be named as a bound, and any text target may hold ranges.
        """
        if raw_table.columns[name].is_text:
            return is_class_target(raw_table, raw_table.columns[name], self.target_as)
        return is_explicit or is_generic_name(name)

    def _resolve_explicit_pairs(self, raw_table: RawTable) -> list[Pair]:
        """Return the pairs from `pairs` and from `read_as` whose columns are in `raw_table`."""
        pairs = [
            replace(pair, columns=tuple(map(raw_table.resolve_column_name, pair.columns)))
            for pair in self.pairs
        ]
        paired_names = {name for pair in pairs for name in pair.columns}
        for name, options in raw_table.column_options.items():
            if options.read_as in ("range", "set") and name not in paired_names:
                pairs.append(Pair(name, (name,), "set" if options.read_as == "set" else "cell"))
        return [pair for pair in pairs if all(name in raw_table.columns for name in pair.columns)]

    def _merge_detected_pairs(
        self,
        raw_table: RawTable,
        explicit_pairs: list[Pair],
        excluded_names: set[str],
        target_names: set[str],
    ) -> DetectedPairs:
        """Return `explicit_pairs` and the pairs detected in the other columns, in column order."""
        plain_names = {
            name
            for name, options in raw_table.column_options.items()
            if options.read_as in PLAIN_COLUMN_TYPES
        }
        paired_names = {name for pair in explicit_pairs for name in pair.columns}
        detection = detect_pairs(raw_table, excluded_names | plain_names | paired_names)
        removed_column_sets = {
            frozenset(map(raw_table.resolve_column_name, names)) for names in self.removed_pairs
        }

        def is_retained(pair: Pair) -> bool:
            is_partly_target = 0 < len(target_names.intersection(pair.columns)) < len(pair.columns)
            # A target that is a mean must not be widened by its standard error.
            if is_partly_target and pair.form != "bounds":
                return False
            return frozenset(pair.columns) not in removed_column_sets

        detected_pairs = list(filter(is_retained, detection.pairs))
        unique_names = make_unique_names(
            [pair.name for pair in detected_pairs], [pair.name for pair in explicit_pairs]
        )
        pairs = explicit_pairs + [
            replace(pair, name=name)
            for pair, name in zip(detected_pairs, unique_names, strict=True)
        ]
        column_indices = {name: index for index, name in enumerate(raw_table.columns)}
        pairs.sort(key=lambda pair: min(column_indices[name] for name in pair.columns))
        return replace(detection, pairs=tuple(pairs))


def _find_derived_columns(raw_table: RawTable) -> dict[str, tuple[str, str]]:
    """Return name -> tag for the scalar target and censoring columns of the tagged intervals."""
    tags = {name: get_tag(column.variable) for name, column in raw_table.columns.items()}
    interval_names = {interval_name for role, interval_name in tags.values() if role == LOWER}
    return {
        name: (role, interval_name)
        for name, (role, interval_name) in tags.items()
        if role in (*SCALAR_TARGET_ROLES, CENSORING) and interval_name in interval_names
    }

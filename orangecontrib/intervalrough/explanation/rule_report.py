"""Reports of a decision list or a rule ensemble: rule statistics and messages for the user."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from Orange.data import Domain

from ..core.dataset import CensoredDataset, IntervalDataset, restore_infinite_bounds
from ..core.estimators.rules.conditions import (
    Condition,
    compute_coverage_mask,
    list_condition_attributes,
    simplify_category_conditions,
)
from ..core.estimators.rules.decision_list import (
    DecisionList,
    DecisionListRule,
    RuleKind,
    find_rule_rows,
)
from ..core.estimators.rules.rule_ensemble import RuleEnsemble, WeightedRule
from ..core.messages import conjugate_verb, format_count, format_names
from ..core.prediction import ClassPrediction
from ..data.table.formatting import ValueFormatter, format_number
from ..data.table.schema import build_schema
from ..data.table.targets import get_target_name, get_target_variable
from ..utils.split_messages import format_split
from .rule_text import (
    AnyRule,
    ClassificationRule,
    RegressionRule,
    RuleClause,
    build_clauses,
    needs_thousands_separator,
)

_MAX_SUMMARY_CLASS_COUNT = 12
# The scores of more classes would dominate the explanation of a row.
_MAX_ROW_MESSAGE_CLASS_COUNT = 4
# With fewer training rows, the absence of rules indicates low power and not a lack of signal.
_MIN_CONCLUSIVE_ROW_COUNT = 30
# Effects that need more decimals are formatted with significant digits instead.
_MAX_EFFECT_DECIMALS = 6
# The outputs of a regression ensemble are the center and, for an interval target, the radius.
_RADIUS_OUTPUT_INDEX = 1


class RuleReport(ABC):
    """A model's rules with their statistics, and messages on how they combine.

    A rule model has it as `book`.

    Parameters
    ----------
    training : IntervalDataset
        The labeled training rows.
    domain : Domain
        The model's domain.

    Attributes
    ----------
    rules : list of ClassificationRule or RegressionRule
        The last is the default rule, for the rows that no other rule covers.
    together : str
        How the prediction is made if several rules cover a row, or none does.
    summary : str
        The numbers of rules and conditions, or that no rule was found.
    validation_message : str
        How the statistics were obtained, and their limitations.
    """

    rules: list[AnyRule]

    def __init__(self, training: IntervalDataset, domain: Domain) -> None:
        self._training, self._domain, self._schema = training, domain, build_schema(domain)

    @property
    def target_name(self) -> str:
        """The name of the target interval, or else of the class variable."""
        return get_target_name(self._domain)

    @property
    @abstractmethod
    def together(self) -> str:
        """A message on how the prediction is made if several rules cover a row, or none does."""

    @property
    @abstractmethod
    def validation_message(self) -> str:
        """A message on how the statistics were obtained, and on their limitations."""

    @property
    def summary(self) -> str:
        """A message with the numbers of rules and conditions, without the default rule."""
        rules = self.rules[:-1]
        if not rules:
            return self._format_no_rules_message()
        rules_text = format_count(len(rules), "rule")
        conditions_text = format_count(sum(len(rule.conditions) for rule in rules), "condition")
        verb = conjugate_verb("describe", len(rules))
        return f"{rules_text} with {conditions_text} {verb} '{self.target_name}'."

    @abstractmethod
    def find_covered_rows(self, dataset: IntervalDataset) -> list[np.ndarray]:
        """Return, for each of `rules`, the indices of the rows of `dataset` that it covers."""

    @abstractmethod
    def find_fired_rules(self, queries: IntervalDataset) -> list[list[AnyRule]]:
        """Return, for each of `queries`, the rules that cover it, the most influential first."""

    @abstractmethod
    def format_row_messages(self, row: IntervalDataset) -> list[str]:
        """Return the main message on a single row's prediction, and then those on its rules."""

    def _format_no_rules_message(self) -> str:
        return f"No rule for '{self.target_name}' does better than chance."

    def _build_clauses(self, conditions: Sequence[Condition]) -> tuple[RuleClause, ...]:
        return build_clauses(conditions, self._domain, self._schema, self._needs_separator)

    def _build_classification_rule(
        self,
        conditions: Sequence[Condition],
        kind: RuleKind,
        class_code: int,
        class_counts: Sequence[int],
    ) -> ClassificationRule:
        class_size, covered_count = self._class_sizes[class_code], sum(class_counts)
        support = class_counts[class_code]
        return ClassificationRule(
            conditions=self._build_clauses(conditions),
            kind=kind,
            prediction=self._domain.class_var.values[class_code],
            counts=tuple(class_counts),
            support=support,
            confidence=support / covered_count if covered_count else np.nan,
            coverage=support / class_size,
            usual=class_size / len(self._training),
        )

    def _count_classes(self, row_indices: np.ndarray | slice) -> list[int]:
        classes = self._training.require_target().values[row_indices]
        return np.bincount(classes, minlength=len(self._domain.class_var.values)).tolist()

    @cached_property
    def _needs_separator(self) -> list[bool]:
        return list(map(needs_thousands_separator, self._training.lo, self._training.hi))

    @cached_property
    def _class_sizes(self) -> list[int]:
        return self._count_classes(slice(None))


class DecisionListReport(RuleReport):
    """Report of a decision list, such as the exact rules from MODLEM."""

    together = "The first rule that a row meets decides."

    def __init__(
        self, decision_list: DecisionList, training: IntervalDataset, domain: Domain
    ) -> None:
        super().__init__(training, domain)
        self._decision_list = decision_list
        self._raw_training = restore_infinite_bounds(training)
        self.rules = list(map(self._build_rule, decision_list.rules))

    @property
    def validation_message(self) -> str:
        """A warning that the statistics are in-sample, and may depend on imputed bounds."""
        message = (
            "The figures count the rows that the rules were made from, which flatters them. "
            "Interval Validation gives the accuracy on new rows."
        )
        if names := self._list_tested_censored_names():
            message += (
                f" Exact rules take each open end of {format_names(names)} at an estimate, so they "
                "may not hold for such a cell as it is written. General rules take it as unbounded."
            )
        return message

    def _list_tested_censored_names(self) -> list[str]:
        """Return the attributes that occur in a condition and have censored training values."""
        training = self._training
        if not isinstance(training, CensoredDataset):
            return []
        conditions = [
            condition for rule in self._decision_list.rules for condition in rule.conditions
        ]
        return [
            training.names[index]
            for index in list_condition_attributes(conditions)
            if training.is_censored[:, index].any()
        ]

    def _get_declared_codes(self, attribute_index: int) -> np.ndarray:
        """Include categories that no training row has, as the rules apply to those too."""
        return np.arange(len(self._domain[self._schema.lower_columns[attribute_index]].values))

    def _build_rule(self, list_rule: DecisionListRule) -> ClassificationRule:
        conditions = simplify_category_conditions(list_rule.conditions, self._get_declared_codes)
        rule = self._build_classification_rule(
            conditions, list_rule.kind, list_rule.class_code, list_rule.class_counts
        )
        if self._raw_training is self._training:  # no bound is censored
            return rule
        is_covered_imputed = compute_coverage_mask(conditions, self._training)
        is_covered_raw = compute_coverage_mask(conditions, self._raw_training)
        return replace(
            rule,
            imputed_covered_count=int((is_covered_imputed & ~is_covered_raw).sum()),
            imputed_excluded_count=int((~is_covered_imputed & is_covered_raw).sum()),
        )

    def find_covered_rows(self, dataset: IntervalDataset) -> list[np.ndarray]:
        """Return, for each of `rules`, the indices of the rows of `dataset` that it covers."""
        return find_rule_rows(self._decision_list.rules, dataset)

    def find_fired_rules(self, queries: IntervalDataset) -> list[list[AnyRule]]:
        """Return, for each of `queries`, the rules that cover it, in list order."""
        fired_rules: list[list[AnyRule]] = [[] for _ in range(len(queries))]
        for rule, row_indices in zip(self.rules, self.find_covered_rows(queries), strict=True):
            for row_index in row_indices:
                fired_rules[row_index].append(rule)
        return fired_rules

    def format_row_messages(self, row: IntervalDataset) -> list[str]:
        """Return the rule that decides a single `row`, and then the others that cover it."""
        deciding_rule, *other_rules = self.find_fired_rules(row)[0]
        return [f"Rule: {deciding_rule}", *(f"Also: {rule}" for rule in other_rules)]


class _RuleEnsembleReport(RuleReport):
    """Report of an additive rule ensemble, whose rules the user interface calls "general"."""

    def __init__(self, ensemble: RuleEnsemble, training: IntervalDataset, domain: Domain) -> None:
        super().__init__(training, domain)
        self._ensemble = ensemble
        *covered_indices, uncovered_indices = self.find_covered_rows(training)
        self.rules = [
            *map(self._build_rule, ensemble.rules, covered_indices),
            self._build_default_rule(uncovered_indices),
        ]

    @abstractmethod
    def _build_rule(self, weighted_rule: WeightedRule, row_indices: np.ndarray) -> AnyRule:
        """Return the rule with the statistics of the training rows that it covers."""

    @abstractmethod
    def _build_default_rule(self, row_indices: np.ndarray) -> AnyRule:
        """Return the default rule with the statistics of the uncovered training rows."""

    @abstractmethod
    def _format_score_message(self, is_fired: np.ndarray) -> str:
        """Return a message on the combined result of the rules in a (rule_count,) mask."""

    def _format_no_rules_message(self) -> str:
        message = super()._format_no_rules_message()
        if len(self._training) >= _MIN_CONCLUSIVE_ROW_COUNT:
            return message
        rows_text = format_count(len(self._training), "row")
        return f"{message} With {rows_text}, even a clear pattern could be luck."

    @property
    def validation_message(self) -> str:
        split_text = format_split(self._ensemble.split, self._ensemble.group_name)
        method_text = f"The search was repeated on parts of the data, and tried {split_text}."
        if not self._ensemble.rules:
            return f"{method_text} What it found there did not clearly beat guessing."
        return (
            f"Each rule counts all the rows that meet it. {method_text} That decided how many "
            "rules to keep, and what to expect of them on new rows."
        )

    def find_covered_rows(self, dataset: IntervalDataset) -> list[np.ndarray]:
        is_covered = self._ensemble.compute_coverage_matrix(dataset)
        return [*map(np.flatnonzero, is_covered.T), np.flatnonzero(~is_covered.any(axis=1))]

    def _compute_rule_ranks(self, queries: IntervalDataset) -> np.ndarray:
        """Return (row_count, rule_count) sort keys that order the rules by decreasing weight."""
        weights = np.array([rule.weight for rule in self._ensemble.rules])
        return np.tile((-weights).argsort(kind="stable").argsort(), (len(queries), 1))

    def find_fired_rules(self, queries: IntervalDataset) -> list[list[AnyRule]]:
        rule_orders = self._compute_rule_ranks(queries).argsort(axis=1)
        coverage_matrix = self._ensemble.compute_coverage_matrix(queries)
        return [
            [self.rules[index] for index in rule_order if is_fired[index]] or self.rules[-1:]
            for rule_order, is_fired in zip(rule_orders, coverage_matrix, strict=True)
        ]

    def format_row_messages(self, row: IntervalDataset) -> list[str]:
        if not (rule_count := len(self._ensemble.rules)):
            return [f"{self.summary} Every row gets the same answer."]
        is_fired = self._ensemble.compute_coverage_matrix(row)[0]
        fired_rules = self.find_fired_rules(row)[0] if is_fired.any() else []
        count_text = f"It meets {len(fired_rules) or 'none'} of {format_count(rule_count, 'rule')}."
        result_text = self._format_undecided_message(row) or self._format_score_message(is_fired)
        return [f"{count_text} {result_text}", *(f"{rule.effect}: {rule}" for rule in fired_rules)]

    def _format_undecided_message(self, row: IntervalDataset) -> str:
        """Return a message on the rules that missing values leave undecided; "" if none is."""
        rule_indices = np.flatnonzero(self._ensemble.compute_undecided_matrix(row)[0]).tolist()
        if not rule_indices:
            return ""
        conditions = [
            condition
            for rule_index in rule_indices
            for condition in self._ensemble.rules[rule_index].conditions
        ]
        missing_names = [
            row.names[index]
            for index in list_condition_attributes(conditions)
            if np.isnan(row.lo[index, 0])
        ]
        return (
            f"{format_count(len(rule_indices), 'rule')} cannot be decided without "
            f"{format_names(missing_names)}, so the answer is the mean over the values that the "
            "training rows have there."
        )


class _ClassificationEnsembleReport(_RuleEnsembleReport):
    @cached_property
    def _class_codes(self) -> list[int]:
        """The class of each output of the ensemble."""
        assert self._ensemble.class_codes is not None
        return self._ensemble.class_codes.tolist()

    @property
    def together(self) -> str:
        if not self._ensemble.rules:
            return "Every row gets the commonest class."
        points_text = self._format_points(self._ensemble.base_scores, _MAX_SUMMARY_CLASS_COUNT)
        return (
            "Every rule that a row meets adds its points to its class, and the class with the "
            f"most points wins. The points start at {points_text}."
        )

    def _format_points(self, scores: np.ndarray, max_class_count: int) -> str:
        """Format the highest of the (output_count,) `scores` with their class names."""
        class_names, order = self._domain.class_var.values, np.argsort(-scores, kind="stable")
        texts = [
            f"{scores[index]:.0f} for {class_names[self._class_codes[index]]}"
            for index in order[:max_class_count]
        ]
        if len(order) > max_class_count:
            texts.append("and so on")
        return ", ".join(texts)

    def _format_score_message(self, is_fired: np.ndarray) -> str:
        scores = self._ensemble.compute_scores(is_fired)
        points_text = self._format_points(scores, _MAX_ROW_MESSAGE_CLASS_COUNT)
        return f"With those that each class starts from, the points come to {points_text}."

    def _build_rule(
        self, weighted_rule: WeightedRule, row_indices: np.ndarray
    ) -> ClassificationRule:
        class_code = self._class_codes[weighted_rule.direction.output_index]
        rule = self._build_classification_rule(
            weighted_rule.conditions, "general", class_code, self._count_classes(row_indices)
        )
        expected = rule.usual + weighted_rule.shrinkage * (rule.confidence - rule.usual)
        return replace(rule, expected=expected, points=int(weighted_rule.weight))

    def _build_default_rule(self, row_indices: np.ndarray) -> ClassificationRule:
        class_code = self._class_codes[self._ensemble.base_scores.argmax()]
        rule = self._build_classification_rule(
            (), "otherwise", class_code, self._count_classes(row_indices)
        )
        return replace(rule, other_rule_count=len(self._ensemble.rules))

    def _compute_rule_ranks(self, queries: IntervalDataset) -> np.ndarray:
        """Rank the rules for each row's predicted class before the others."""
        prediction = self._ensemble.predict(queries, len(self._class_sizes))
        assert isinstance(prediction, ClassPrediction)
        rule_classes = [
            self._class_codes[rule.direction.output_index] for rule in self._ensemble.rules
        ]
        is_other_class = prediction.classes[:, None] != rule_classes
        return super()._compute_rule_ranks(queries) + np.where(is_other_class, len(rule_classes), 0)


class _RegressionEnsembleReport(_RuleEnsembleReport):
    @cached_property
    def _formatter(self) -> ValueFormatter:
        needs_separator = needs_thousands_separator(self._training.require_target().values)
        return ValueFormatter.from_variable(
            get_target_variable(self._domain), always_grouped=needs_separator
        )

    @property
    def _is_multiplicative(self) -> bool:
        transform = self._ensemble.target_transform
        return bool(transform and transform.is_logarithmic)

    def _format_prediction(self, scores: np.ndarray) -> str:
        assert self._ensemble.target_transform is not None
        lo, hi = self._ensemble.target_transform.inverse_transform(scores)
        return self._formatter.format_interval(lo, hi, rounded=True)

    @property
    def together(self) -> str:
        base_text = self._format_prediction(self._ensemble.base_scores)
        if not self._ensemble.rules:
            return f"Every row gets {base_text}."
        verb = "multiplies that by" if self._is_multiplicative else "adds"
        return (
            f"A row that meets no rule gets {base_text}, and every rule that it meets {verb} its "
            "effect, within the extremes of the training rows."
        )

    def _format_score_message(self, is_fired: np.ndarray) -> str:
        base_text = self._format_prediction(self._ensemble.base_scores)
        if not is_fired.any():
            return f"So it gets {base_text}."
        prediction_text = self._format_prediction(self._ensemble.compute_scores(is_fired))
        return f"So it gets {prediction_text}, whereas a row that meets no rule gets {base_text}."

    def _format_effect(self, rule: WeightedRule) -> str:
        signed_weight = rule.direction.sign * rule.weight
        if self._is_multiplicative:
            factor = f"{np.exp(signed_weight):.3g}"
            return f"upper × {factor}, lower ÷ {factor}" if _is_width_rule(rule) else f"× {factor}"
        magnitude_text = self._formatter.format_difference(
            _get_additive_effect(rule), self._format_effect_magnitude
        )
        text = f"+{magnitude_text}" if signed_weight > 0 else f"−{magnitude_text}"
        return f"width {text}" if _is_width_rule(rule) else text

    def _format_effect_magnitude(self, effect: float) -> str:
        """Format with the decimals that show two digits of the smallest effect of any rule."""
        if self._formatter.variable.is_time:
            return format_number(effect)
        min_effect = min(map(_get_additive_effect, self._ensemble.rules))
        decimals = max(0, 1 - int(np.floor(np.log10(min_effect)))) if min_effect else 0
        is_grouped = self._formatter.always_grouped
        if decimals > _MAX_EFFECT_DECIMALS:
            return format_number(effect, always_grouped=is_grouped)
        return f"{effect:{',' if is_grouped else ''}.{decimals}f}"

    def _compute_location(
        self, row_indices: np.ndarray | slice, *, uses_means: bool = False
    ) -> np.ndarray:
        """Return the (2,) median or mean bounds of the target in `row_indices`."""
        values = self._training.require_target().values[row_indices]
        location = values.mean(axis=0) if uses_means else np.median(values, axis=0)
        return location[[0, -1]]

    def _compute_typical_bounds(
        self, row_indices: np.ndarray, *, uses_means: bool = False
    ) -> tuple[float, ...]:
        """Return `RegressionRule.typical` for the training rows in `row_indices`."""
        if not len(row_indices):
            return np.nan, np.nan
        values = self._training.require_target().values[row_indices]
        if values.shape[1] == 1 and not uses_means:
            return tuple(np.quantile(values, [0.25, 0.75]).tolist())
        return tuple(self._compute_location(row_indices, uses_means=uses_means).tolist())

    def _is_effect_hidden_by_medians(self, rule: WeightedRule, row_indices: np.ndarray) -> bool:
        """Return whether the covered rows' median fails to differ in the direction of `rule`.

        That happens if most rows have one value, as in a zero-inflated target.
        """
        assert self._ensemble.target_transform is not None
        medians = [self._compute_location(row_indices), self._compute_location(slice(None))]
        scores = self._ensemble.target_transform.transform(np.array(medians))
        covered_score, overall_score = scores[:, rule.direction.output_index]
        return bool(rule.direction.sign * (covered_score - overall_score) <= 0)

    def _build_rule(self, weighted_rule: WeightedRule, row_indices: np.ndarray) -> RegressionRule:
        uses_means = self._is_effect_hidden_by_medians(weighted_rule, row_indices)
        covered_location = self._compute_location(row_indices, uses_means=uses_means)
        overall_location = self._compute_location(slice(None), uses_means=uses_means)
        width_label = ""
        if _is_width_rule(weighted_rule):
            width_label = "wide" if weighted_rule.direction.sign > 0 else "narrow"
        return RegressionRule(
            conditions=self._build_clauses(weighted_rule.conditions),
            kind="general",
            target_name=self.target_name,
            rows=len(row_indices),
            typical=self._compute_typical_bounds(row_indices, uses_means=uses_means),
            usual=tuple(overall_location.tolist()),
            expected=_shrink_location(covered_location, overall_location, weighted_rule.shrinkage),
            uses_means=uses_means,
            width_label=width_label,
            effect=self._format_effect(weighted_rule),
            formatter=self._formatter,
        )

    def _build_default_rule(self, row_indices: np.ndarray) -> RegressionRule:
        return RegressionRule(
            conditions=(),
            kind="otherwise",
            other_rule_count=len(self._ensemble.rules),
            target_name=self.target_name,
            rows=len(row_indices),
            typical=self._compute_typical_bounds(row_indices),
            usual=tuple(self._compute_location(slice(None)).tolist()),
            default_prediction_text=self._format_prediction(self._ensemble.base_scores),
            formatter=self._formatter,
        )


def _is_width_rule(rule: WeightedRule) -> bool:
    return rule.direction.output_index == _RADIUS_OUTPUT_INDEX


def _get_additive_effect(rule: WeightedRule) -> float:
    """Return the absolute change of the center, or of the width, which is twice the radius."""
    return rule.weight * (2 if _is_width_rule(rule) else 1)


def _shrink_location(
    covered_location: np.ndarray, overall_location: np.ndarray, shrinkage: float
) -> tuple[float, ...]:
    """Return `overall_location` plus the fraction `shrinkage` of the difference from it.

    The result is an estimate, so it is rounded at the second significant digit of the difference.
    """
    differences = covered_location - overall_location
    effect_size = np.abs(differences).max()
    decimals = 1 - int(np.floor(np.log10(effect_size))) if effect_size else 15
    shrunk_bounds = (overall_location + shrinkage * differences).tolist()
    return tuple(round(bound, decimals) for bound in shrunk_bounds)


def build_rule_report(
    predictor: RuleEnsemble | DecisionList, training: IntervalDataset, domain: Domain
) -> RuleReport:
    """Return the report of `predictor`, with statistics from the labeled `training` rows."""
    if isinstance(predictor, DecisionList):
        return DecisionListReport(predictor, training, domain)
    if predictor.target_transform is None:
        return _ClassificationEnsembleReport(predictor, training, domain)
    return _RegressionEnsembleReport(predictor, training, domain)

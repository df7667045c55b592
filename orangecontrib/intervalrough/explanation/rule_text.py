"""Decision rules with their statistics, and their text in the user's names and units."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from Orange.data import Domain

from ..core.estimators.rules.conditions import Condition
from ..core.estimators.rules.decision_list import RuleKind
from ..core.messages import format_count
from ..data.table.formatting import MIN_GROUPED_MAGNITUDE, ValueFormatter, format_percent
from ..data.table.schema import Schema

# For each kind of rule feature: the relation below the threshold, and above it.
_RELATION_TEXTS = {
    "lower": ("reaches below", "is entirely above"),
    "upper": ("is entirely below", "reaches above"),
    "width": ("is narrower than", "is wider than"),
    "value": ("is below", "is above"),
    "is": ("is not", "is"),
    "in": ("is none of", "is one of"),
    "has": ("does not include", "includes"),
}
# A lower limit and an upper limit on one attribute, and the relation that replaces both.
_TWO_SIDED_RELATIONS = (
    ("is entirely above", "is entirely below", "lies between"),
    ("is above", "is below", "is between"),
    ("is wider than", "is narrower than", "has a width between"),
)
_NO_COVERED_ROWS_TEXT = "every training row meets another rule"


@dataclass(frozen=True)
class RuleClause:
    """One condition of a rule, such as ``price is entirely above 30,000``.

    Attributes
    ----------
    attribute : str
        Name of the tested attribute.
    relation : str
        Such as "is entirely above", "is wider than", "is one of" or "includes".
    value : float, str or tuple of str
        The threshold, the category or set element, or the categories.
    value_text : str
        `value` formatted for display, with its unit.
    """

    attribute: str
    relation: str
    value: float | str | tuple[str, ...]
    value_text: str

    def __str__(self) -> str:
        return f"{self.attribute} {self.relation} {self.value_text}"


@dataclass(frozen=True, kw_only=True)
class _BaseRule:
    conditions: tuple[RuleClause, ...]
    kind: RuleKind
    other_rule_count: int | None = None

    @property
    def antecedent(self) -> str:
        """The conditions as text, grouped by attribute."""
        return " AND ".join(
            f"{name} {' and '.join(_format_predicates([*clauses]))}"
            for name, clauses in groupby(self.conditions, lambda clause: clause.attribute)
        )

    @property
    def _statement_prefix(self) -> str:
        """The text that precedes the consequent."""
        if self.other_rule_count:
            return "IF no other rule applies THEN"
        if self.kind == "otherwise" and self.other_rule_count is None:
            return "OTHERWISE"
        prefix = f"IF {self.antecedent} THEN" if self.conditions else "ALWAYS"
        return f"{prefix} possibly" if self.kind == "possible" else prefix


@dataclass(frozen=True, kw_only=True)
class ClassificationRule(_BaseRule):
    """A rule that predicts a class. Converting it to a string gives its text and statistics.

    All statistics except `expected` describe the training rows.

    Attributes
    ----------
    conditions : tuple of RuleClause
        A row is covered if it satisfies all of them. Empty for the default rule.
    kind : {"general", "certain", "possible", "otherwise"}
        "certain" and "possible" are the exact rules for a class's lower and upper approximation.
        "otherwise" is the default rule, for the rows that no other rule covers.
    prediction : str
        The predicted class.
    counts : tuple of int
        Number of covered rows in each class, in the order of the class variable's values.
    rows : int
        Number of covered rows.
    support : int
        Number of covered rows that have the predicted class.
    confidence : float
        `support` divided by `rows` (precision); NaN if the rule covers no rows.
    coverage : float
        `support` divided by the number of rows of the predicted class (recall).
    usual : float
        The predicted class's fraction of all rows (its prior).
    lift : float
        `confidence` divided by `usual`.
    expected : float, default=nan
        The expected confidence on new rows: `confidence` shrunk toward `usual` by a
        cross-validated factor. NaN unless `kind` is "general".
    points : int, default=0
        The score that a general rule adds to its class.
    imputed_covered_count, imputed_excluded_count : int, default=0
        Number of rows that an exact rule covers, and fails to cover, only because of the imputed
        value of a censored bound.
    other_rule_count : int or None, default=None
        For the default rule of a set of general rules, the number of those rules.
    """

    prediction: str
    counts: tuple[int, ...]
    support: int
    confidence: float
    coverage: float
    usual: float
    expected: float = np.nan
    points: int = 0
    imputed_covered_count: int = 0
    imputed_excluded_count: int = 0

    @property
    def rows(self) -> int:
        """The number of covered training rows."""
        return sum(self.counts)

    @property
    def lift(self) -> float:
        """The confidence divided by the prior of the predicted class."""
        return self.confidence / self.usual

    @property
    def effect(self) -> str:
        """The points and the class as text."""
        return f"+{self.points} for {self.prediction}"

    @property
    def statement(self) -> str:
        """The rule's text without its statistics."""
        qualifier = " is more likely than usual" if self.expected <= 0.5 else ""
        return f"{self._statement_prefix} {self.prediction}{qualifier}"

    def __str__(self) -> str:
        if self.other_rule_count and not self.rows:
            statistics = [_NO_COVERED_ROWS_TEXT]
        else:
            statistics = [f"{self.support:,} of {format_count(self.rows, 'row')}"]
        if self.imputed_covered_count:
            count_text = format_count(self.imputed_covered_count, "row")
            statistics.append(f"counts {count_text} by an estimate of an open end")
        if self.imputed_excluded_count:
            count_text = format_count(self.imputed_excluded_count, "row")
            statistics.append(f"leaves out {count_text} by an estimate of an open end")
        if not np.isnan(self.expected):
            statistics.append(
                f"expect {format_percent(self.expected)} on new rows, against "
                f"{format_percent(self.usual)} of all rows"
            )
        return f"{self.statement} ({'; '.join(statistics)})"


@dataclass(frozen=True, kw_only=True)
class RegressionRule(_BaseRule):
    """A rule for a number or an interval. Converting it to a string gives its text and statistics.

    `typical`, `usual` and `expected` are (lower, upper) pairs, whose two values are equal for the
    median or the mean of a numeric target.

    Attributes
    ----------
    conditions : tuple of RuleClause
        A row is covered if it satisfies all of them. Empty for the default rule.
    kind : {"general", "otherwise"}
        "otherwise" is the default rule, for the rows that no other rule covers.
    target_name : str
        Name of the target.
    rows : int
        Number of covered training rows.
    typical : tuple of two floats
        In the covered training rows, the quartiles of a numeric target, or the median bounds of
        an interval target. NaN if the rule covers no rows.
    usual : tuple of two floats
        The median of all training rows.
    expected : tuple of two floats, default=(nan, nan)
        The expected median of new covered rows: that of the covered training rows, shrunk toward
        `usual` by a cross-validated factor. NaN for the default rule.
    uses_means : bool, default=False
        Whether `typical`, `usual` and `expected` are means, because the medians do not show the
        rule's effect.
    width_label : {"", "wide", "narrow"}, default=""
        Not empty if the rule changes the width of an interval target, and not its center.
    effect : str, default=""
        The change to the prediction as text, such as "+2.5" or "× 1.2".
    default_prediction_text : str, default=""
        For the default rule, the formatted prediction.
    other_rule_count : int or None, default=None
        For the default rule, the number of other rules.
    formatter : ValueFormatter
        Formats values of the target.
    """

    target_name: str
    rows: int
    typical: tuple[float, ...]
    usual: tuple[float, ...]
    expected: tuple[float, ...] = (np.nan, np.nan)
    uses_means: bool = False
    width_label: str = ""
    effect: str = ""
    default_prediction_text: str = ""
    formatter: ValueFormatter

    def format_bounds(self, lo: float, hi: float) -> str:
        """Format the bounds of a statistic of the target, such as `typical`."""
        return self.formatter.format_interval(lo, hi, rounded=True)

    @property
    def statement(self) -> str:
        """The rule's text without the statistics in parentheses."""
        prefix = f"{self._statement_prefix} {self.target_name}"
        if self.kind == "otherwise":
            return f"{prefix} is predicted as {self.default_prediction_text}"
        if self.width_label:
            qualifier = "on average" if self.uses_means else "typically"
            predicate = f"has a {self.width_label} range, {qualifier}"
        else:
            predicate = "averages" if self.uses_means else "is typically"
        return f"{prefix} {predicate} {self.format_bounds(*self.typical)}"

    def __str__(self) -> str:
        statistics = [format_count(self.rows, "row") if self.rows else _NO_COVERED_ROWS_TEXT]
        if self.kind == "otherwise" and self.rows:
            statistics[0] += f", typically {self.format_bounds(*self.typical)}"
        if self.kind == "general":
            statistics.append(f"expect about {self.format_bounds(*self.expected)} on new rows")
        if self.other_rule_count != 0:
            statistics.append(f"{self.format_bounds(*self.usual)} for all rows")
        return f"{self.statement} ({'; '.join(statistics)})"


AnyRule = ClassificationRule | RegressionRule


def _format_predicates(clauses: list[RuleClause]) -> Iterator[str]:
    """Yield the relation and value of one attribute's `clauses`, merging two-sided limits."""
    value_texts = {clause.relation: clause.value_text for clause in clauses}
    for above, below, between in _TWO_SIDED_RELATIONS:
        if above in value_texts and below in value_texts:
            clauses = [clause for clause in clauses if clause.relation not in (above, below)]
            yield f"{between} {value_texts[above]} and {value_texts[below]}"
    yield from (f"{clause.relation} {clause.value_text}" for clause in clauses)


def needs_thousands_separator(*arrays: np.ndarray) -> bool:
    """Return whether any finite value in `arrays` is formatted with a thousands separator."""
    return any(
        (np.abs(values[np.isfinite(values)]) >= MIN_GROUPED_MAGNITUDE).any() for values in arrays
    )


def _drop_redundant_conditions(conditions: Sequence[Condition]) -> list[Condition]:
    """Keep the tightest threshold on each side of each feature, grouped by attribute."""
    loosest_first = sorted(
        conditions,
        key=lambda condition: condition.threshold if condition.is_above else -condition.threshold,
    )
    tightest = {(condition.feature, condition.is_above): condition for condition in loosest_first}
    attribute_order = [condition.feature.attribute_index for condition in conditions]

    def get_sort_key(condition: Condition) -> tuple[int, bool]:
        return attribute_order.index(condition.feature.attribute_index), not condition.is_above

    return sorted(tightest.values(), key=get_sort_key)


def build_clauses(
    conditions: Sequence[Condition], domain: Domain, schema: Schema, needs_separator: Sequence[bool]
) -> tuple[RuleClause, ...]:
    """Return the clauses for `conditions`, without redundant ones.

    `needs_separator` has the result of `needs_thousands_separator` for each attribute.
    """

    def build_clause(condition: Condition) -> RuleClause:
        feature, index = condition.feature, condition.feature.attribute_index
        name, variable = schema.attributes[index].name, domain[schema.lower_columns[index]]
        relation = _RELATION_TEXTS[feature.kind][condition.is_above]
        if feature.is_numeric:
            formatter = ValueFormatter.from_variable(
                variable, always_grouped=needs_separator[index]
            )
            text = formatter.format_threshold(condition.threshold, is_width=feature.kind == "width")
            return RuleClause(name, relation, condition.threshold, text)
        if isinstance(feature.category, tuple):
            categories = tuple(variable.values[code] for code in feature.category)
            if len(categories) == 1:
                return RuleClause(name, "is", categories[0], categories[0])
            return RuleClause(name, relation, categories, f"{{{', '.join(categories)}}}")
        value = variable.values[feature.category] if feature.kind == "is" else feature.category
        return RuleClause(name, relation, value, str(value))

    return tuple(map(build_clause, _drop_redundant_conditions(conditions)))

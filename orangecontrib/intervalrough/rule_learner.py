"""The rule learner (boosted rules or MODLEM) and its model. Pickles refer to this module's path."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from Orange.base import Learner
from Orange.data import DiscreteVariable, Domain, Table

from .base import IntervalLearner, IntervalModel
from .core.dataset import (
    AttributeKind,
    IntervalDataset,
    attach_censoring_flags,
    restore_infinite_bounds,
)
from .core.errors import IntervalDataError
from .core.estimators.base import find_labeled_rows
from .core.estimators.rules.decision_list import DecisionList, induce_decision_list
from .core.estimators.rules.rule_ensemble import RuleEnsemble, fit_rule_ensemble
from .core.estimators.training_record import TrainingRecord
from .core.parameter_checks import check_positive_integer
from .core.prediction import Prediction
from .data.domain_conversion import ConvertedData
from .data.parsing.column_name_patterns import make_unique_names
from .data.table.censoring import build_censoring_column, get_censoring_flags, open_ends
from .data.table.schema import build_schema
from .explanation.rule_report import RuleReport, build_rule_report
from .explanation.rule_text import AnyRule

DEFAULT_MAX_RULE_COUNT = 25


def _find_time_attributes(domain: Domain) -> list[int]:
    """Return the indices of the attributes whose values are dates or times."""
    lower_columns = build_schema(domain).lower_columns
    return [index for index, column in enumerate(lower_columns) if domain[column].is_time]


def _select_training_rows(dataset: IntervalDataset) -> IntervalDataset:
    """Return the rows with an observed target and a positive weight."""
    return dataset.select_rows(np.flatnonzero(find_labeled_rows(dataset)[1]))


def _fit_decision_list(dataset: IntervalDataset, domain: Domain) -> DecisionList:
    class_count = len(domain.class_var.values)
    rules = induce_decision_list(dataset, class_count, _find_time_attributes(domain))
    classes = _select_training_rows(dataset).require_target().values
    class_sizes = np.bincount(classes, minlength=class_count)
    return DecisionList(rules, class_sizes / class_sizes.sum())


def _encode_unseen_categories(converted: ConvertedData) -> ConvertedData:
    """Give each attribute's unseen categories one additional code, instead of a missing value."""
    domain, X = converted.table.domain, converted.table.X.copy()
    variables = list(domain.attributes)
    for name, is_unseen in converted.unseen_masks.items():
        if name in domain and (variable := domain[name]).is_discrete:
            column_index = variables.index(variable)
            added_labels = make_unique_names(["(new)"], variable.values)
            variables[column_index] = DiscreteVariable(name, [*variable.values, *added_labels])
            X[is_unseen, column_index] = len(variable.values)
    return replace(converted, table=Table.from_numpy(Domain(variables), X))


def _add_censoring_columns(
    converted: ConvertedData, data: Table, attribute_names: list[str]
) -> ConvertedData:
    """Add the censoring flags of the raw or paired `data` to its converted table, as metas."""
    if converted.table is data:
        return converted
    features, flag_columns = converted.table.domain.attributes, []
    for name in attribute_names:
        flags = (
            converted.censoring_flags[name]
            if name in converted.censoring_flags
            else get_censoring_flags(data, name)
        )
        if flags is not None:
            feature_names = [feature.name for feature in features]
            flag_columns.append(build_censoring_column(name, flags, feature_names))
    if not flag_columns:
        return converted
    variables, values = zip(*flag_columns, strict=True)
    domain, metas = Domain(features, None, variables), np.column_stack(values)
    return replace(converted, table=Table.from_numpy(domain, converted.table.X, metas=metas))


def _copy_censoring_flags(dataset: IntervalDataset, data: Table) -> IntervalDataset:
    """Return `dataset` with the censoring flags of `data`, from which it was built."""
    is_censored = np.zeros((2, *dataset.lo.shape), dtype=bool)
    for index in dataset.find_attributes(AttributeKind.INTERVAL):
        is_censored[:, index] = open_ends(data, dataset.attributes[index].name)
    return attach_censoring_flags(dataset, is_censored)


class IntervalRulesModel(IntervalModel[RuleEnsemble | DecisionList]):
    """The model of `IntervalRulesLearner`. `IntervalModel` has further methods and attributes.

    Attributes
    ----------
    rules : list of ClassificationRule or list of RegressionRule
        The rules with their statistics. The last is the default rule.
    book : RuleReport
        The same rules, with the text that describes how they combine.
    """

    _KIND = "rules"

    @cached_property
    def book(self) -> RuleReport:
        """The human-readable rules, and the description of how they combine."""
        training_rows = _select_training_rows(self._training.dataset)
        return build_rule_report(self._predictor, training_rows, self.domain)

    @property
    def rules(self) -> list[AnyRule]:
        """The rules. The last is the default rule, for the rows that satisfy no other."""
        return self.book.rules

    @property
    def used_attributes(self) -> list[str]:
        """The names of the attributes that occur in a rule's conditions."""
        rules, names = self._predictor.rules, self._training.dataset.names
        indices = {
            condition.feature.attribute_index for rule in rules for condition in rule.conditions
        }
        return [names[index] for index in sorted(indices)]

    def rows_of_rules(self, data: Table) -> list[np.ndarray]:
        """Find the rows that each rule covers.

        Parameters
        ----------
        data : Table
            Raw or paired rows.

        Returns
        -------
        list of ndarray of shape (covered_row_count,)
            For each of `rules`, the indices of its rows in `data`.
        """
        return self.book.find_covered_rows(self._build_queries(self.convert_data(data).table))

    def convert_data(self, data: Table) -> ConvertedData:
        """Convert `data`; for general rules, keep its unseen categories and censoring flags."""
        converted = super().convert_data(data)
        if isinstance(self._predictor, DecisionList):
            return converted
        # An unseen category is not a missing value: it is known to differ from all training ones.
        if converted.unseen_masks:
            converted = _encode_unseen_categories(converted)
        return _add_censoring_columns(converted, data, list(self._training.dataset.names))

    def _build_queries(self, table: Table) -> IntervalDataset:
        queries = super()._build_queries(table)
        if isinstance(self._predictor, DecisionList):
            return queries
        return _copy_censoring_flags(queries, table)

    def predict_perturbed(self, row: IntervalDataset, donors: IntervalDataset) -> Prediction:
        """Predict the perturbed `row`; for general rules, with censored bounds as infinities."""
        if isinstance(self._predictor, DecisionList):
            return super().predict_perturbed(row, donors)
        return super().predict_perturbed(
            restore_infinite_bounds(row), restore_infinite_bounds(donors)
        )

    def find_deciding_missing_values(self, queries: IntervalDataset) -> np.ndarray:
        """Return the (attribute_count, query_count) mask of missing values that rules depend on."""
        return self._predictor.find_influential_missing_values(queries)

    def find_matching_rules(self, row: IntervalDataset) -> list[AnyRule]:
        """Return the rules that fire for the one-row dataset `row`."""
        return self.book.find_fired_rules(row)[0]

    def format_rule_messages(self, row: IntervalDataset) -> list[str]:
        """Return the text that derives the prediction for `row` from its rules."""
        return self.book.format_row_messages(row)

    def _fit_predict(self, train: IntervalDataset, test: IntervalDataset) -> Prediction:
        max_rule_count = max(1, len(self._predictor.rules))
        ensemble = fit_rule_ensemble(train, _find_time_attributes(self.domain), max_rule_count)
        return ensemble.predict(test)


class IntervalRulesLearner(IntervalLearner):
    """A learner of IF–THEN rules on bounds, widths, categories and sets.

    Call it with a table to get an `IntervalRulesModel`.

    Parameters
    ----------
    exact : bool, default=False
        False fits a few general rules by gradient boosting, for a categorical, numeric or interval
        target; each also holds in isolation. True induces the certain and possible rules of rough
        set theory by MODLEM, which describe the classes of the training rows exactly.
    max_rules : int, default=25
        Maximum number of general rules, excluding the default rule.
    equal_priors : bool, default=False
        Whether general rules weight the classes equally, regardless of their frequencies.
    preprocessors : Preprocess or list of Preprocess, optional
        Applied to the training table before fitting.
    """

    __returns__ = IntervalRulesModel
    equal_priors = False  # for learners that release 0.2 pickled

    def __init__(
        self,
        exact: bool = False,
        max_rules: int = DEFAULT_MAX_RULE_COUNT,
        *,
        equal_priors: bool = False,
        preprocessors: Any = None,
    ) -> None:
        super().__init__(preprocessors)
        self.name = "Interval Rules"
        self.exact = exact
        self.max_rules = max_rules
        self.equal_priors = equal_priors

    def incompatibility_reason(self, domain: Domain) -> str | None:
        """Return why the learner cannot fit the target of `domain`, or None if it can."""
        # A preprocessor may discretize a numeric target, so `_fit` checks again.
        return super().incompatibility_reason(domain) or (
            None if self._has_user_preprocessors else self._get_exact_rules_error(domain)
        )

    def _get_exact_rules_error(self, domain: Domain) -> str | None:
        if not (self.exact and domain.has_continuous_class):
            return None
        return (
            f"The target '{domain.class_var.name}' is numeric, and exact rules need classes. "
            "Use general rules, or turn it into classes with Discretize."
        )

    def _build_dataset(self, data: Table) -> IntervalDataset:
        return _copy_censoring_flags(super()._build_dataset(data), data)

    def _fit(self, domain: Domain, training: TrainingRecord) -> IntervalRulesModel:
        if error_message := self._get_exact_rules_error(domain):
            raise IntervalDataError(error_message)
        check_positive_integer("max_rules", self.max_rules)
        if self.exact:
            decision_list = _fit_decision_list(training.dataset, domain)
            return IntervalRulesModel(domain, training, decision_list)
        ensemble = fit_rule_ensemble(
            training.dataset,
            _find_time_attributes(domain),
            int(self.max_rules),
            equal_priors=self.equal_priors,
        )
        return IntervalRulesModel(domain, training, ensemble)

    @property
    def fitted_parameters(self) -> list[Learner.FittedParameter]:
        """The parameters that Orange's Parameter Fitter can vary."""
        return [self.FittedParameter("max_rules", "Rules", int, 1, None)]

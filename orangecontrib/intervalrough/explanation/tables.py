"""Output tables for predictions, neighbors, attribute importances and rules."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from Orange.data import DiscreteVariable, Domain, Table, Variable
from Orange.evaluation import Results

from ..core.dataset import AttributeKind
from ..core.distances.fitted_distance import DistanceWeights
from ..core.errors import IntervalDataError
from ..core.prediction import ClassPrediction, RegressionPrediction
from ..data.domain_conversion import convert_to_domain
from ..data.table.builders import (
    append_metas,
    build_boolean_column,
    build_labeled_table,
    build_statistic_column,
    build_string_column,
    build_table,
    build_table_like,
)
from ..data.table.orange_results import build_orange_results
from ..data.table.schema import build_schema, compute_scalar_target
from ..data.table.tags import get_tag
from ..data.table.variables import (
    ColumnData,
    build_interval_columns,
    build_numeric_column,
    get_notation,
)
from .explanation import Explanation
from .rule_text import AnyRule, ClassificationRule, RegressionRule

PREDICTED_SUFFIX, PREDICTION_INTERVAL_SUFFIX = "(predicted)", "(likely)"


def extract_y_true(explanation: Explanation, data: Table) -> np.ndarray | None:
    """Return the model's target from `data`, or None if it is absent or entirely missing.

    The result is (row_count, 1) class codes or numbers, or (row_count, 2) bounds. A class that
    the training data did not have is -1.
    """
    domain = explanation.model.domain
    try:
        # A model's domain has metas only for the bounds of an interval target.
        converted = convert_to_domain(data, Domain(domain.metas or domain.class_vars))
    except IntervalDataError:
        return None
    is_unseen = np.any([*converted.unseen_masks.values()], axis=0)
    y_true = np.where(is_unseen, -1, converted.table.to_dense().X.T).T
    return None if np.isnan(y_true).all() else np.sort(y_true, axis=1)


def _build_target_columns(
    domain: Domain, values: np.ndarray
) -> tuple[list[ColumnData], list[ColumnData]]:
    """Return the class column, and the bound metas of an interval target."""
    if not domain.metas:
        return [(domain.class_var, values.reshape(len(values), -1)[:, 0])], []
    scalar_values = compute_scalar_target(get_tag(domain.class_var)[0], *values.T)
    return [(domain.class_var, scalar_values)], list(zip(domain.metas, values.T, strict=True))


def _build_prediction_columns(
    explanation: Explanation, prediction_interval: RegressionPrediction | None
) -> list[ColumnData]:
    prediction, variable = explanation.predicted, explanation.target_variable
    name = f"{explanation.target_name} {PREDICTED_SUFFIX}"
    if isinstance(prediction, ClassPrediction):
        class_probabilities = zip(variable.values, prediction.probabilities.T, strict=True)
        return [
            (variable.copy(name=name), prediction.classes),
            build_statistic_column("Probability", prediction.confidence, 3),
            *(
                build_statistic_column(f"Probability ({class_name})", probabilities, 3)
                for class_name, probabilities in class_probabilities
            ),
        ]
    notation = get_notation(variable)
    if explanation.model.domain.metas:
        columns = build_interval_columns(name, prediction.lo, prediction.hi, notation)
    else:
        columns = [build_numeric_column(name, prediction.lo, notation)]
    if prediction_interval is not None:
        interval_name = f"{explanation.target_name} {PREDICTION_INTERVAL_SUFFIX}"
        columns += build_interval_columns(
            interval_name, prediction_interval.lo, prediction_interval.hi, notation
        )
    return columns


def build_neighbors_table(
    explanation: Explanation, row_indices: Sequence[int], training_data: Table | None
) -> Table | None:
    """Return the distinct nearest neighbors of `row_indices`, or None if there are none.

    The rows are taken from `training_data` if it is given, or else from the model.
    """
    usable_indices = [i for i in row_indices if not explanation.converted.is_unusable[i]]
    if not usable_indices:
        return None
    neighbor_indices = pd.unique(explanation.find_neighbors(usable_indices).ravel())
    if not len(neighbor_indices := neighbor_indices[neighbor_indices >= 0]):
        return None
    if training_data is None:
        return _reconstruct_training_rows(explanation, neighbor_indices)
    return training_data[explanation.model.training_rows[neighbor_indices]]


def build_converted_table(
    explanation: Explanation, data: Table, y_true: np.ndarray | None
) -> Table:
    """Return `data` with the model's features and target, and its other columns as metas."""
    converted_table, domain = explanation.converted.table, explanation.model.domain
    features = [
        (variable, converted_table.get_column(index))
        for index, variable in enumerate(converted_table.domain.attributes)
    ]
    if y_true is not None and domain.has_discrete_class and (y_true < 0).any():
        y_true = None  # the input column remains as a meta, which preserves the unseen classes
    targets, bound_metas = ([], []) if y_true is None else _build_target_columns(domain, y_true)
    used_names = {variable.name for variable, _ in features + targets + bound_metas}
    used_tags = {get_tag(variable) for variable, _ in features + bound_metas} - {("", "")}
    other_metas = [
        (variable, data.get_column(variable))
        for variable in data.domain.metas + data.domain.variables
        if variable.name not in used_names and get_tag(variable) not in used_tags
    ]
    return build_table_like(data, features, targets, bound_metas + other_metas)


def build_predictions_table(
    explanation: Explanation,
    converted_table: Table,
    prediction_interval: RegressionPrediction | None,
) -> Table:
    """Return the result of `build_converted_table` with the predictions and flags as metas."""
    flagged_indices = np.flatnonzero(explanation.unfamiliar)
    reasons = np.full(len(converted_table), "", dtype=object)
    reasons[flagged_indices] = [explanation.reason(index) for index in flagged_indices.tolist()]
    new_metas = [
        *_build_prediction_columns(explanation, prediction_interval),
        build_boolean_column("Unfamiliar", explanation.unfamiliar),
        build_string_column("Why", reasons),
    ]
    return append_metas(converted_table, new_metas)


def build_evaluation_results(
    explanation: Explanation, converted_table: Table, model_name: str
) -> Results | None:
    """Return Orange's `Results` for the rows with a target and a prediction; None if none has."""
    if not converted_table.domain.class_vars:
        return None
    prediction = explanation.predicted
    y_true = converted_table.get_column(converted_table.domain.class_var)
    row_indices = np.flatnonzero(prediction.has_prediction & ~np.isnan(y_true))
    if not len(row_indices):
        return None
    predictions = {model_name: prediction.select_rows(row_indices)}
    return build_orange_results(converted_table, row_indices, predictions)


def _reconstruct_training_rows(explanation: Explanation, row_indices: np.ndarray) -> Table:
    """Return rows of `model.training_dataset` as a table. The model stores no row labels."""
    domain = explanation.model.domain
    dataset = explanation.model.training_dataset.select_rows(row_indices)
    schema, columns = build_schema(domain), np.empty((len(domain.attributes), len(row_indices)))
    columns[list(schema.upper_columns)] = dataset.hi
    columns[list(schema.lower_columns)] = dataset.lo
    target = dataset.require_target()
    target_values = target.values
    if target.kind is AttributeKind.CATEGORY:
        target_values = np.where(target.is_observed, target_values, np.nan)
    features = list(zip(domain.attributes, columns, strict=True))
    targets, metas = _build_target_columns(domain, target_values)
    return build_table(features, targets, metas, row_count=len(row_indices))


def is_training_table(explanation: Explanation, table: Table) -> bool:
    """Return whether `table` has the features of the training rows at their original indices."""
    model = explanation.model
    table_indices = model.training_rows
    try:
        x = convert_to_domain(table, model.domain).table.to_dense().X
    except IntervalDataError:
        return False
    if table_indices.max(initial=0) >= len(x):
        return False
    x_train = _reconstruct_training_rows(explanation, np.arange(len(model.training_dataset))).X
    return bool((np.isclose(x[table_indices], x_train) | np.isnan(x_train)).all())


def build_importances_table(importances: dict[str, float]) -> Table:
    """Return a row for each attribute with its importance."""
    return build_labeled_table(
        "Importances",
        build_string_column("Attribute", importances),
        build_statistic_column("Importance", importances.values(), 3),
    )


def build_weights_table(attribute_names: Iterable[str], weights: DistanceWeights) -> Table:
    """Return a row for each attribute with its distance weight and its width factor."""
    return build_labeled_table(
        "Attribute weights",
        build_string_column("Attribute", attribute_names),
        build_statistic_column("Weight", weights.attributes),
        build_statistic_column("Width factor", weights.widths),
    )


def build_rules_table(rules: Sequence[AnyRule], class_var: Variable) -> Table:
    """Return a row for each rule with its text and its statistics."""
    if class_var.is_discrete:
        columns = _build_classification_rule_columns(
            [rule for rule in rules if isinstance(rule, ClassificationRule)], class_var
        )
    else:
        columns = _build_regression_rule_columns(
            [rule for rule in rules if isinstance(rule, RegressionRule)]
        )
    text_column = build_string_column("Rule", map(str, rules))
    order_column = build_statistic_column("Order", range(1, len(rules) + 1), 0)
    return build_labeled_table("Rules", text_column, order_column, *columns)


def _build_rule_size_columns(rules: Sequence[AnyRule]) -> list[ColumnData]:
    return [
        build_statistic_column("Conditions", (len(rule.conditions) for rule in rules), 0),
        build_statistic_column("Rows", (rule.rows for rule in rules), 0),
    ]


def _build_classification_rule_columns(
    rules: Sequence[ClassificationRule], class_var: Variable
) -> list[ColumnData]:
    class_codes = np.array([class_var.to_val(rule.prediction) for rule in rules], dtype=float)
    columns = [
        (DiscreteVariable("Prediction", class_var.values), class_codes),
        *_build_rule_size_columns(rules),
        build_statistic_column("Support", (rule.support for rule in rules), 0),
        build_statistic_column("Confidence", (rule.confidence for rule in rules)),
        build_statistic_column("Coverage", (rule.coverage for rule in rules)),
        build_statistic_column("Lift", (rule.lift for rule in rules)),
    ]
    is_ensemble = rules[-1].other_rule_count is not None
    if is_ensemble:
        columns.append(build_statistic_column("Expected", (rule.expected for rule in rules)))
        columns.append(build_statistic_column("Points", (rule.points for rule in rules), 0))
    return columns


def _build_regression_rule_columns(rules: Sequence[RegressionRule]) -> list[ColumnData]:
    return [
        *_build_rule_size_columns(rules),
        build_statistic_column("Typical lower", (rule.typical[0] for rule in rules)),
        build_statistic_column("Typical upper", (rule.typical[1] for rule in rules)),
        build_statistic_column("Expected lower", (rule.expected[0] for rule in rules)),
        build_statistic_column("Expected upper", (rule.expected[1] for rule in rules)),
    ]

"""The stored formats of models and of Interval Table's settings, with their migrations.

Every stored key and string is written out here, so the core's names can change without affecting
stored files. The keys are frozen, which is why many differ from the fields that they hold.

A model stores every estimated quantity. Loading recomputes only the ranks, ranges and moments of
the training rows, which have fixed definitions. Older formats stored less, so `_migrate_format_3`
estimates the rest; before changing a function that it calls, copy the present version here.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from Orange.data import Domain

from .core.dataset import (
    AttributeKind,
    CensoredDataset,
    GroupLabels,
    IntervalDataset,
    Target,
    attach_censoring_flags,
)
from .core.distances.definitions import DistanceName
from .core.distances.fitted_distance import DistanceWeights, RowOrder
from .core.errors import IntervalDataError
from .core.estimators.base import Predictor, TrainingSet, find_labeled_rows
from .core.estimators.encoders import IndicatorEncoder, TargetMeanEncoder
from .core.estimators.ensemble.base import FittedBaseEstimator, LinearExtrapolator, LinearModel
from .core.estimators.ensemble.classification_stacking import StackedClassifier
from .core.estimators.ensemble.extra_trees import ExtraTreesModel
from .core.estimators.ensemble.mahalanobis_kernel import MahalanobisKernelRidge
from .core.estimators.ensemble.model import KernelEnsemble, StackedEnsemble
from .core.estimators.ensemble.rank_kernel import RankKernelRidge
from .core.estimators.ensemble.regression_stacking import StackedRegressor
from .core.estimators.feature_views import CenterRadiusTransformer, FeatureEncoders, FeatureViews
from .core.estimators.hot_deck import select_imputed_attributes
from .core.estimators.neighbors.knn import KNN
from .core.estimators.neighbors.pnn import PNN
from .core.estimators.rules.conditions import Condition, RuleFeature
from .core.estimators.rules.decision_list import DecisionList, DecisionListRule
from .core.estimators.rules.objectives import RuleDirection, RuleTargetTransform
from .core.estimators.rules.rule_ensemble import RuleEnsemble, WeightedRule
from .core.estimators.training_record import TrainingRecord
from .core.model_selection.cross_validation import OutOfFoldBounds
from .core.preprocessing.legacy_duplicates import find_legacy_duplicates
from .core.preprocessing.target_transform import ShiftedLogTransform, TargetTransform
from .core.stats.pca import PrincipalComponents
from .data.pairing.configuration import PairingEdits
from .data.pairing.raw_table import ColumnOptions
from .data.parsing.interval_forms import Pair
from .data.table.schema import build_schema

MODEL_FORMAT = 4
State = dict[str, Any]
ModelKind = Literal["knn", "pnn", "kernel", "rules"]


# Models


@dataclass(frozen=True, eq=False, kw_only=True)
class ModelRecord:
    """The complete state of a model."""

    name: str
    domain: Domain
    original_domain: Domain
    training: TrainingRecord
    predictor: Predictor | DecisionList | RuleEnsemble
    is_imputed: np.ndarray | None
    calibration: tuple[OutOfFoldBounds, TargetTransform] | None
    """The conformal calibration data, if the model has computed a prediction interval."""


def serialize_model(record: ModelRecord) -> State:
    """Return the model as Orange domains, arrays and Python literals."""
    dataset = record.training.dataset
    state: State = {
        "format": MODEL_FORMAT,
        "name": record.name,
        "domain": record.domain,
        "original_domain": record.original_domain,
        "training": (dataset.lo, dataset.hi, dataset.require_target().values, dataset.weights),
        "training_rows": record.training.row_indices,
        "set_aside": record.training.outlier_indices,
        "grouping": dataset.group_labels and _serialize_group_labels(dataset.group_labels),
        "duplicate_ids": dataset.duplicate_ids,
        "calibration_rows": record.training.calibration_rows,
        "credibility_pseudocount": record.training.credibility_pseudocount,
        "is_open": dataset.is_censored if isinstance(dataset, CensoredDataset) else None,
        "is_imputed": record.is_imputed,
        "calibration": None,
    }
    if record.calibration is not None:
        predictions, transform = record.calibration
        state["calibration"] = _serialize_oof(predictions), _serialize_target_transform(transform)
    if isinstance(record.predictor, Predictor):
        return state | _serialize_predictor(record.predictor)
    return state | _serialize_rules(record.predictor)


def deserialize_model(kind: ModelKind, state: State) -> ModelRecord:
    """Return the model that `state` holds, in the format of this or any earlier release."""
    state = _migrate_model(kind, state)
    dataset, calibration = _deserialize_dataset(state), None
    if state["calibration"] is not None:
        predictions, transform = state["calibration"]
        calibration = _deserialize_oof(predictions), _deserialize_target_transform(transform)
    return ModelRecord(
        name=state["name"],
        domain=state["domain"],
        original_domain=state["original_domain"],
        training=TrainingRecord(
            dataset,
            state["training_rows"],
            outlier_indices=state["set_aside"],
            calibration_rows=state["calibration_rows"],
            credibility_pseudocount=state["credibility_pseudocount"],
        ),
        predictor=(
            _deserialize_rules(dataset, state)
            if kind == "rules"
            else _deserialize_predictor(kind, dataset, state)
        ),
        is_imputed=state["is_imputed"],
        calibration=calibration,
    )


def _check_format(state: State) -> None:
    if state["format"] > MODEL_FORMAT:
        raise IntervalDataError(
            f"The model is from a later version of this add-on: its format is {state['format']}, "
            f"and this version reads formats up to {MODEL_FORMAT}. Update the add-on."
        )


def _serialize_group_labels(labels: GroupLabels) -> tuple[str, np.ndarray, str]:
    """Store the ranks of the keys, because the keys themselves may identify people."""
    ranks = np.unique(labels.keys, return_inverse=True)[1]
    return labels.kind, np.where(np.isnan(labels.keys), np.nan, ranks), labels.name


def _deserialize_dataset(state: State) -> IntervalDataset:
    lo, hi, y, weights = state["training"]
    if y.ndim == 1:
        target = Target(AttributeKind.CATEGORY, y)
    else:
        target = Target(AttributeKind.NUMBER if y.shape[1] == 1 else AttributeKind.INTERVAL, y)
    labels = None
    if state["grouping"] is not None:
        kind, keys, name = state["grouping"]
        labels = GroupLabels(kind=kind, keys=keys, name=name)
    dataset = IntervalDataset(
        build_schema(state["domain"]).attributes,
        lo,
        hi,
        target,
        weights,
        labels,
        state["duplicate_ids"],
    )
    return attach_censoring_flags(dataset, state["is_open"])


def _serialize_log_transform(transform: ShiftedLogTransform) -> tuple[Any, ...]:
    return transform.min_value, transform.max_value, transform.log_strength


def _deserialize_log_transform(state: tuple[Any, ...]) -> ShiftedLogTransform:
    return ShiftedLogTransform(min_value=state[0], max_value=state[1], log_strength=state[2])


def _serialize_target_transform(transform: TargetTransform) -> tuple[Any, ...]:
    log_state = _serialize_log_transform(transform.log_transform)
    return log_state, transform.floor, transform.ceiling, transform.min_width


def _deserialize_target_transform(state: tuple[Any, ...]) -> TargetTransform:
    log_transform = _deserialize_log_transform(state[0])
    return TargetTransform(
        log_transform=log_transform, floor=state[1], ceiling=state[2], min_width=state[3]
    )


def _serialize_oof(predictions: OutOfFoldBounds) -> State:
    return {"predicted": predictions.y_pred, "truth": predictions.y_true}


def _deserialize_oof(state: State) -> OutOfFoldBounds:
    return OutOfFoldBounds(y_pred=state["predicted"], y_true=state["truth"])


# KNN, PNN and the kernel model


def _serialize_predictor(predictor: Predictor) -> State:
    training = predictor.training
    weights = training.distance.learned_weights
    state = {
        "row_order": training.distance.order,
        "scale": training.target_transform
        and _serialize_target_transform(training.target_transform),
        "distance": training.distance_name,
        "learned_weights": weights and (weights.attributes, weights.widths),
    }
    if isinstance(predictor, KNN):
        return state | {"equal_priors": predictor.equal_priors, "k": predictor.k}
    if isinstance(predictor, PNN):
        return state | {
            "equal_priors": predictor.equal_priors,
            "sigma": predictor.sigma,
            "single_precision": predictor.single_precision,
        }
    assert isinstance(predictor, KernelEnsemble)
    return state | {
        "equal_priors": predictor.equal_priors,
        "encoders": predictor.feature_views
        and _serialize_encoders(predictor.feature_views.encoders),
        "blend": predictor.ensemble and _serialize_ensemble(predictor.ensemble),
        "pnn_sigma": predictor.pnn and predictor.pnn.sigma,
    }


def _deserialize_training_set(
    dataset: IntervalDataset, state: State, row_order: RowOrder
) -> TrainingSet:
    weights = state["learned_weights"]
    return TrainingSet(
        dataset,
        state["distance"],
        row_order=row_order,
        target_transform=state["scale"] and _deserialize_target_transform(state["scale"]),
        attribute_weights=weights and DistanceWeights(attributes=weights[0], widths=weights[1]),
    )


def _deserialize_predictor(kind: ModelKind, dataset: IntervalDataset, state: State) -> Predictor:
    training = _deserialize_training_set(dataset, state, state["row_order"])
    equal_priors = state["equal_priors"]
    if kind == "knn":
        return KNN(training, state["k"], equal_priors=equal_priors)
    if kind == "pnn":
        return PNN(
            training,
            state["sigma"],
            equal_priors=equal_priors,
            single_precision=state["single_precision"],
        )
    return KernelEnsemble(
        training,
        state["encoders"] and FeatureViews(training, _deserialize_encoders(state["encoders"])),
        state["blend"] and _deserialize_ensemble(state["blend"], training.has_classes),
        equal_priors=equal_priors,
        pnn_sigma=state["pnn_sigma"],
    )


def _serialize_encoders(encoders: FeatureEncoders) -> State:
    return {
        "indicators": [(encoder.attribute, encoder.categories) for encoder in encoders.indicators],
        "target_means": [
            (encoder.attribute, encoder.codes, encoder.means, encoder.oof_means)
            for encoder in encoders.target_means
        ],
        "center_radius": {
            view: {
                "bound_transform": _serialize_log_transform(transformer.bound_transform),
                "min_radii": transformer.min_radii,
                "max_radii": transformer.max_radii,
                "max_extrapolation": transformer.max_extrapolation,
            }
            for view, transformer in encoders.center_radius.items()
        },
    }


def _deserialize_encoders(state: State) -> FeatureEncoders:
    return FeatureEncoders(
        indicators=[
            IndicatorEncoder(attribute=attribute, categories=categories)
            for attribute, categories in state["indicators"]
        ],
        target_means=[
            TargetMeanEncoder(attribute=attribute, codes=codes, means=means, oof_means=oof_means)
            for attribute, codes, means, oof_means in state["target_means"]
        ],
        center_radius={
            view: CenterRadiusTransformer(
                bound_transform=_deserialize_log_transform(transformer["bound_transform"]),
                min_radii=transformer["min_radii"],
                max_radii=transformer["max_radii"],
                max_extrapolation=transformer["max_extrapolation"],
            )
            for view, transformer in state["center_radius"].items()
        },
    )


def _serialize_ensemble(ensemble: StackedEnsemble) -> State:
    estimators = list(map(_serialize_base_estimator, ensemble.base_estimators))
    if isinstance(ensemble, StackedRegressor):
        return {
            "members": estimators,
            "mixes": ensemble.mixing_matrices,
            "held_out": ensemble.oof_predictions and _serialize_oof(ensemble.oof_predictions),
        }
    return {
        "members": estimators,
        "prior": ensemble.prior,
        "floors": ensemble.probability_floors,
        "weights": ensemble.ensemble_weights,
        "order": ensemble.output_indices,
    }


def _deserialize_ensemble(state: State, has_classes: bool) -> StackedEnsemble:
    estimators = [_deserialize_base_estimator(*estimator) for estimator in state["members"]]
    if not has_classes:
        predictions = state["held_out"] and _deserialize_oof(state["held_out"])
        return StackedRegressor(
            base_estimators=estimators, mixing_matrices=state["mixes"], oof_predictions=predictions
        )
    return StackedClassifier(
        base_estimators=estimators,
        prior=state["prior"],
        probability_floors=state["floors"],
        ensemble_weights=state["weights"],
        output_indices=state["order"],
    )


def _serialize_base_estimator(estimator: FittedBaseEstimator) -> tuple[str, State]:
    state: State = {"view": estimator.view}
    if isinstance(estimator, LinearModel):
        return "line", state | {"slopes": estimator.coefficients, "intercept": estimator.intercept}
    if isinstance(estimator, LinearExtrapolator):
        return "line beyond", state | {
            "slopes": estimator.coefficients,
            "least": estimator.min_values,
            "most": estimator.max_values,
        }
    if isinstance(estimator, RankKernelRidge):
        return "rank kernel", state | {
            "scales": estimator.feature_scales,
            "landmarks": estimator.landmarks,
            "coefficients": estimator.coefficients,
        }
    if isinstance(estimator, MahalanobisKernelRidge):
        return "turned kernel", state | {
            "axes": estimator.projection,
            "landmarks": estimator.landmarks,
            "coefficients": estimator.coefficients,
        }
    assert isinstance(estimator, ExtraTreesModel)
    return "trees", state | {
        "roots": estimator.root_nodes,
        "coordinates": estimator.split_features,
        "thresholds": estimator.thresholds,
        "rights": estimator.right_children,
        "leaves": estimator.leaf_values,
        "offset": estimator.offset,
    }


def _deserialize_base_estimator(kind: str, state: State) -> FittedBaseEstimator:
    view = state["view"]
    if kind == "line":
        return LinearModel(view=view, coefficients=state["slopes"], intercept=state["intercept"])
    if kind == "line beyond":
        return LinearExtrapolator(
            view=view,
            coefficients=state["slopes"],
            min_values=state["least"],
            max_values=state["most"],
        )
    if kind == "rank kernel":
        return RankKernelRidge(
            view=view,
            feature_scales=state["scales"],
            landmarks=state["landmarks"],
            coefficients=state["coefficients"],
        )
    if kind == "turned kernel":
        return MahalanobisKernelRidge(
            view=view,
            projection=state["axes"],
            landmarks=state["landmarks"],
            coefficients=state["coefficients"],
        )
    return ExtraTreesModel(
        view=view,
        root_nodes=state["roots"],
        split_features=state["coordinates"],
        thresholds=state["thresholds"],
        right_children=state["rights"],
        leaf_values=state["leaves"],
        offset=state["offset"],
    )


# Rules


def _serialize_rules(predictor: DecisionList | RuleEnsemble) -> State:
    if isinstance(predictor, DecisionList):
        return {
            "found": [
                (
                    _serialize_conditions(rule.conditions),
                    rule.class_code,
                    rule.kind,
                    rule.class_counts,
                )
                for rule in predictor.rules
            ],
            "prior": predictor.prior,
        }
    transform = predictor.target_transform
    return {
        "scored": [
            (
                _serialize_conditions(rule.conditions),
                (rule.direction.output_index, rule.direction.sign),
                rule.weight,
                rule.shrinkage,
            )
            for rule in predictor.rules
        ],
        "start": predictor.base_scores,
        "typical": (predictor.background_rows.lo, predictor.background_rows.hi),
        "split": predictor.split,
        "group_name": predictor.group_name,
        "codes": predictor.class_codes,
        "scale": transform and (transform.min_value, transform.max_value, transform.is_logarithmic),
    }


def _deserialize_rules(dataset: IntervalDataset, state: State) -> DecisionList | RuleEnsemble:
    if "found" in state:
        ordered_rules = [
            DecisionListRule(
                conditions=_deserialize_conditions(conditions),
                class_code=class_code,
                kind=kind,
                class_counts=class_counts,
            )
            for conditions, class_code, kind, class_counts in state["found"]
        ]
        return DecisionList(ordered_rules, state["prior"])
    rules = [
        WeightedRule(
            conditions=_deserialize_conditions(conditions),
            direction=RuleDirection(output_index=output_index, sign=sign),
            weight=weight,
            shrinkage=shrinkage,
        )
        for conditions, (output_index, sign), weight, shrinkage in state["scored"]
    ]
    target_transform = None
    if state["scale"]:
        min_value, max_value, is_logarithmic = state["scale"]
        target_transform = RuleTargetTransform(
            min_value=min_value, max_value=max_value, is_logarithmic=is_logarithmic
        )
    return RuleEnsemble(
        rules=rules,
        base_scores=state["start"],
        background_rows=IntervalDataset(dataset.attributes, *state["typical"]),
        split=state["split"],
        group_name=state["group_name"],
        class_codes=state["codes"],
        target_transform=target_transform,
    )


def _serialize_conditions(conditions: tuple[Condition, ...]) -> tuple[Any, ...]:
    return tuple(
        (
            (condition.feature.attribute_index, condition.feature.kind, condition.feature.category),
            condition.is_above,
            condition.threshold,
        )
        for condition in conditions
    )


def _deserialize_conditions(state: tuple[Any, ...]) -> tuple[Condition, ...]:
    return tuple(
        Condition(
            feature=RuleFeature(attribute_index=attribute_index, kind=kind, category=category),
            is_above=is_above,
            threshold=threshold,
        )
        for (attribute_index, kind, category), is_above, threshold in state
    )


# Migrations of models

# The keys that formats 2 and 3 added, with the values that keep an older model's behavior.
_DEFAULTS_BEFORE_FORMAT_3 = {
    "set_aside": (),
    "grouping": None,
    "is_open": None,
    "scale": None,
    "distance": "bounds",
    "learned_weights": None,
    "equal_priors": False,
    "single_precision": False,
    "fills_blanks": False,
    "as_in_format_2": True,
    "blend": None,
}
# A kernel classifier of format 2 with at most this many rows is averaged with a PNN.
_FORMAT_2_MAX_PNN_ROW_COUNT = 60
_FORMAT_2_PROBABILITY_FLOOR = 0.1
# Format 3 stored how the rules were cross-validated as the end of a sentence.
_FORMAT_3_SPLIT_PATTERN = r"(?s)on (?:subjects \(|(later) periods of )'(.*)'(?:\) that|, each).*"


def _migrate_model(kind: ModelKind, state: State) -> State:
    """Return `state` in the current format."""
    _check_format(state)
    if state["format"] == MODEL_FORMAT:
        return state
    row_indices = np.arange(state["training"][0].shape[1])
    state = _DEFAULTS_BEFORE_FORMAT_3 | {"training_rows": row_indices} | state
    state |= {
        "is_imputed": None,
        "calibration": None,
        "duplicate_ids": None,
        "credibility_pseudocount": None,
    }
    return _migrate_format_3(kind, state | _migrate_duplicates(_deserialize_dataset(state)))


def _migrate_duplicates(dataset: IntervalDataset) -> State:
    """Return the groups of duplicates and the calibration rows that release 0.3.0 would find."""
    duplicates = find_legacy_duplicates(dataset)
    if duplicates is None:
        return {"duplicate_ids": np.arange(len(dataset)), "calibration_rows": None}
    return {
        "duplicate_ids": duplicates.representative_indices,
        "calibration_rows": (duplicates.row_indices, duplicates.weights),
    }


def _migrate_format_3(kind: ModelKind, state: State) -> State:
    """Add what formats 1 to 3 did not store, as release 0.3.0 estimated it."""
    dataset = _deserialize_dataset(state)
    if kind == "rules":
        if "found" in state:
            classes = dataset.require_target().values[find_labeled_rows(dataset)[1]]
            counts = np.bincount(classes, minlength=len(state["domain"].class_var.values))
            return state | {"prior": counts / counts.sum()}
        match = re.fullmatch(_FORMAT_3_SPLIT_PATTERN, state["checked_on"])
        if match is None:
            return state | {"split": "rows", "group_name": ""}
        return state | {"split": "time" if match[1] else "subjects", "group_name": match[2]}
    if kind == "kernel":
        state["learned_weights"] = None  # format 2 stored them for display only
    # An untuned KNN, which is one without imputation, keeps its rows in input order.
    is_unsorted = kind == "knn" and not state["fills_blanks"]
    training = _deserialize_training_set(dataset, state, "input" if is_unsorted else "canonical")
    state["row_order"] = training.distance.order
    if kind == "kernel":
        state |= _migrate_kernel(training, state)
    if state["fills_blanks"]:
        state["is_imputed"] = select_imputed_attributes(
            _deserialize_predictor(kind, dataset, state)
        )
    return state


def _migrate_kernel(training: TrainingSet, state: State) -> State:
    """Return the keys to add to, or replace in, a kernel model of format 2 or 3."""
    if not len(training):
        return {"encoders": None, "blend": None, "pnn_sigma": None}
    if not state["as_in_format_2"]:
        return {"encoders": _serialize_encoders(FeatureEncoders.fit(training)), "pnn_sigma": None}
    encoders = _build_format_2_encoders(training.dataset)
    has_pnn = training.has_classes and len(training) <= _FORMAT_2_MAX_PNN_ROW_COUNT
    return {
        "encoders": _serialize_encoders(encoders),
        "blend": state["blend"] or _migrate_format_2_ensemble(training, encoders, state["fitted"]),
        "pnn_sigma": PNN(training, None).sigma if has_pnn else None,
    }


def _build_format_2_encoders(dataset: IntervalDataset) -> FeatureEncoders:
    """Return the encoders of format 2: indicators for all categories, and no clipping."""
    numeric = dataset.find_attributes(AttributeKind.INTERVAL, AttributeKind.NUMBER)
    minima = np.fmin.reduce(dataset.lo[numeric], axis=1, keepdims=True)
    maxima = np.fmax.reduce(dataset.hi[numeric], axis=1, keepdims=True)
    unlimited = np.full((len(dataset.find_attributes(AttributeKind.INTERVAL)), 1), np.inf)
    linear_transform = _deserialize_log_transform((minima, maxima, np.zeros_like(minima)))
    transformer = CenterRadiusTransformer(linear_transform, -unlimited, unlimited, np.inf)
    categorical = dataset.find_attributes(AttributeKind.CATEGORY, AttributeKind.SET).tolist()
    indicators = [IndicatorEncoder.fit(dataset, attribute) for attribute in categorical]
    return FeatureEncoders(indicators, [], {"raw": transformer})


def _migrate_format_2_ensemble(
    training: TrainingSet, encoders: FeatureEncoders, fit_state: State
) -> State:
    """Convert format 2's kernel on ranks, and for regression its linear model, to an ensemble."""
    ranks = FeatureViews(training, encoders).training_views["ranks"]
    kernel = {
        "view": "ranks",
        "scales": fit_state["scales"],
        "landmarks": ranks[fit_state["landmarks"]] * fit_state["scales"],
        "coefficients": fit_state["votes"],
    }
    output_count = len(training.prior)
    if training.has_classes:
        return {
            "members": [("rank kernel", kernel)],
            "prior": training.prior,
            "floors": np.full((1, output_count), _FORMAT_2_PROBABILITY_FLOOR),
            "weights": np.array([fit_state["sharpness"]]),
            "order": np.arange(output_count),
        }
    coefficients = np.vstack([fit_state["slopes"], np.zeros(output_count)])
    linear_model = {"view": "raw", "slopes": coefficients, "intercept": fit_state["intercept"]}
    return {
        "members": [("rank kernel", kernel), ("line", linear_model)],
        "mixes": [np.eye(output_count)] * 2,
        "held_out": None,
    }


# Principal components and fitted distances


def serialize_components(components: PrincipalComponents) -> dict[str, np.ndarray]:
    """Return the arrays that the `compute_value` of a principal component stores."""
    return {
        "means": components.means,
        "deviations": components.scales,
        "radii": components.mean_radii,
        "loadings": components.loadings,
        "shares": components.explained_variance_ratio,
    }


def deserialize_components(state: Mapping[str, np.ndarray]) -> PrincipalComponents:
    """Return the components that `serialize_components` stored."""
    return PrincipalComponents(
        means=state["means"],
        scales=state["deviations"],
        mean_radii=state["radii"],
        loadings=state["loadings"],
        explained_variance_ratio=state["shares"],
    )


def serialize_distance(domain: Domain, dataset: IntervalDataset, distance: DistanceName) -> State:
    """Return a fitted distance as the feature values that fix its ranks and ranges."""
    bounds = dataset.lo, dataset.hi
    return {"format": MODEL_FORMAT, "domain": domain, "bounds": bounds, "distance": distance}


def deserialize_distance(state: State) -> tuple[Domain, IntervalDataset, DistanceName]:
    """Return the arguments that `serialize_distance` was given."""
    _check_format(state)
    dataset = IntervalDataset(build_schema(state["domain"]).attributes, *state["bounds"])
    return state["domain"], dataset, state["distance"]


# Interval Table's settings


def serialize_edits(edits: PairingEdits) -> State:
    """Return `edits` as Python literals, which a workflow stores without pickling."""
    return {
        "pairs": [_serialize_pair(pair) for pair in edits.pairs],
        "removed": sorted(edits.removed_pairs),
        "roles": dict(edits.roles),
        "target": edits.target,
        "target_as": edits.target_as,
        "scored": edits.scored,
        "header_rows": edits.header_rows,
        "european": edits.european,
        "totals": edits.totals,
        "columns": {name: _serialize_options(options) for name, options in edits.columns.items()},
        "interval_roles": dict(edits.interval_roles),
        "subject": edits.subject,
        "time": edits.time,
    }


def deserialize_edits(state: Mapping[str, Any]) -> PairingEdits:
    """Return the `PairingEdits` of any settings version. An absent key has its default value."""
    return PairingEdits(
        pairs=tuple(map(_deserialize_pair, state.get("pairs", ()))),
        removed_pairs=frozenset(map(tuple, state.get("removed", ()))),
        roles=dict(state.get("roles", {})),
        target=state.get("target"),
        target_as=state.get("target_as", "auto"),
        scored=state.get("scored"),
        header_rows=state.get("header_rows"),
        european=state.get("european"),
        totals=state.get("totals", "detect"),
        columns={
            name: _deserialize_options(options)
            for name, options in state.get("columns", {}).items()
        },
        interval_roles=dict(state.get("interval_roles", {})),
        subject=state.get("subject"),
        time=state.get("time"),
    )


def migrate_edits(state: Mapping[str, Any], version: int) -> State:
    """Return the serialized edits of settings `version` in the current format."""
    if version < 2:
        # Version 1 stored no `target_as`: choosing a target with few values chose classification.
        state = {**state, "target_as": "class if few"}
    return serialize_edits(deserialize_edits(state))


def _serialize_pair(pair: Pair) -> State:
    return {
        "name": pair.name,
        "columns": pair.columns,
        "form": pair.form,
        "factor": pair.factor,
        "european": pair.european,
        "doubt": pair.confirmation_reason,
        "floor": pair.floor,
        "ceiling": pair.ceiling,
    }


def _deserialize_pair(state: Mapping[str, Any]) -> Pair:
    return Pair(
        name=state["name"],
        columns=state["columns"],
        form=state.get("form", "bounds"),
        factor=state.get("factor", 1.0),
        european=state.get("european"),
        confirmation_reason=state.get("doubt", ""),
        floor=state.get("floor"),
        ceiling=state.get("ceiling"),
    )


def _serialize_options(options: ColumnOptions) -> State:
    return {
        "read_as": options.read_as,
        "european": options.european,
        "unit": options.unit,
        "missing_codes": options.missing_codes,
        "blank": options.blank,
    }


def _deserialize_options(state: Mapping[str, Any]) -> ColumnOptions:
    return ColumnOptions(
        read_as=state.get("read_as"),
        european=state.get("european"),
        unit=state.get("unit"),
        missing_codes=state.get("missing_codes"),
        blank=state.get("blank"),
    )

"""The base classes that adapt the core's estimators to Orange's `Learner` and `Model`."""

import inspect
import warnings
from dataclasses import replace
from functools import cached_property
from typing import Any, Generic, TypeVar, cast

import numpy as np
import pandas as pd
from Orange.base import Learner, Model
from Orange.data import Domain, Instance, Table
from Orange.data.filter import HasClass

from .core.dataset import NO_FEATURES_MESSAGE, IntervalDataset
from .core.distances.fitted_distance import DistanceWeights
from .core.errors import IntervalDataError, IntervalDataWarning
from .core.estimators.base import Predictor, TrainingSet
from .core.estimators.neighbors.search import find_nearest_rows
from .core.estimators.rules.decision_list import DecisionList
from .core.estimators.rules.rule_ensemble import RuleEnsemble
from .core.estimators.target_transform_selection import select_target_transform
from .core.estimators.training_record import TrainingRecord
from .core.inspection.conformal import (
    DEFAULT_COVERAGE_LEVEL,
    ConformalCalibrator,
    check_coverage_level,
    cross_val_predict_bounds,
)
from .core.inspection.feature_importance import (
    build_background_rows,
    compute_permutation_importances,
    make_perturbed_predict_function,
)
from .core.messages import format_count
from .core.model_selection.cross_validation import OutOfFoldBounds
from .core.prediction import ClassPrediction, Prediction, RegressionPrediction
from .core.preprocessing.target_transform import TargetTransform
from .core.progress import ProgressCallback, progress_scope
from .data.domain_conversion import ConvertedData, convert_to_domain
from .data.parsing.categories import normalize_labels
from .data.table.arrays import build_dataset, build_query_dataset, get_target_error_message
from .data.table.schema import build_schema, compute_scalar_target, find_target_bounds
from .data.table.tags import get_tag
from .explanation.explanation import Explanation, NoveltyDetectors
from .serialization import ModelKind, ModelRecord, State, deserialize_model, serialize_model
from .utils.api_context import api_context
from .utils.orange_fold_check import check_orange_fold

# A kernel prediction sums at most this many terms, regardless of the training row count.
_MAX_KERNEL_TERM_COUNT = 4000
_PredictorT = TypeVar("_PredictorT", bound=Predictor | DecisionList | RuleEnsemble)


def _drop_metas(domain: Domain) -> Domain:
    """Keep only the metas that bound an interval target; others may hold personal data."""
    return Domain(domain.attributes, domain.class_vars, find_target_bounds(domain) or ())


class IntervalModel(Model, Generic[_PredictorT]):
    """Base class of the models, which are created by calling a learner with a table.

    A model predicts from raw or paired tables, and finds its features by column name. It is
    pickled as plain arrays and parameters; see `serialization`.

    Parameters
    ----------
    domain : Domain
        The domain of the training table, after preprocessing.
    training : TrainingRecord
        The training rows that the model stores.
    predictor : Predictor, DecisionList or RuleEnsemble
        The fitted estimator.
    is_imputed : ndarray of shape (attribute_count,), optional
        Mask of the attributes whose missing values get hot-deck imputation.

    Attributes
    ----------
    used_attributes : list of str
        Names of the attributes on which the predictions depend.
    importances : dict of str to float
        Permutation importance of each attribute.
    attribute_weights : dict of str to float, or None
        Learned weight of each attribute in the model's distance.
    training_rows : ndarray of shape (stored_row_count,)
        Index of each stored row in the table that was passed to the learner.
    set_aside : ndarray of shape (outlier_count,)
        Indices in that table of the rows that were dropped as target outliers.
    """

    _KIND: ModelKind
    domain: Domain
    name = ""
    original_data: Table | None = None

    def __init__(
        self,
        domain: Domain,
        training: TrainingRecord,
        predictor: _PredictorT,
        is_imputed: np.ndarray | None = None,
    ) -> None:
        super().__init__(_drop_metas(domain))
        self._training = training
        self._schema = build_schema(domain)
        self._predictor = predictor
        self._is_imputed = is_imputed
        self._calibration: tuple[OutOfFoldBounds, TargetTransform] | None = None

    def __repr__(self) -> str:
        """Return the class name and the number of stored rows."""
        return f"<{type(self).__name__} of {len(self._training.dataset):,} rows>"

    # Prediction

    def __call__(self, data: Any, ret: int = Model.Value) -> Any:
        """Predict the target of each row.

        Parameters
        ----------
        data : Table, Instance or array-like
            A raw or paired table, one of its rows, or values in the layout of `domain.attributes`.
        ret : {Model.Value, Model.Probs, Model.ValueProbs}, default=Model.Value
            Whether to return the values, the class probabilities or both.

        Returns
        -------
        values : ndarray of shape (row_count,)
            Class codes or numbers. For an interval target, the quantity that its class variable
            holds, which is the center by default. NaN for a row that cannot be parsed.
        probabilities : ndarray of shape (row_count, class_count)
            For `Model.Probs`, and after `values` for `Model.ValueProbs`.

        Raises
        ------
        IntervalDataError
            If a required column is absent, or more than half of the rows cannot be parsed.

        Warns
        -----
        IntervalDataWarning
            If some rows cannot be parsed.
        """
        if isinstance(data, Instance):
            output = self(Table.from_list(data.domain, [data]), ret)
            if ret == Model.ValueProbs:
                return output[0][0], output[1][0]
            return output[0]
        if not isinstance(data, Table) or not self._can_return(ret):
            return super().__call__(data, ret)
        backmappers, value_counts = self.get_backmappers(data)
        prediction = self._predict_table(data)
        if isinstance(prediction, RegressionPrediction):
            return self._to_scalar_target(prediction)
        probabilities = self.backmap_probs(prediction.probabilities, value_counts, backmappers)
        probabilities[~prediction.has_prediction] = np.nan
        if ret == Model.Probs:
            return probabilities
        codes = np.nan_to_num(prediction.classes)
        classes = self.backmap_value(codes, np.nan_to_num(probabilities), value_counts, backmappers)
        classes = np.where(prediction.has_prediction, classes, np.nan)
        if ret == Model.Value:
            return classes
        return classes, probabilities

    def _can_return(self, ret: int) -> bool:
        if ret in (Model.Probs, Model.ValueProbs):
            return bool(self.domain.has_discrete_class)
        return ret == Model.Value

    def predict_proba(self, data: Any) -> np.ndarray:
        """Predict the class probabilities.

        Parameters
        ----------
        data : Table, Instance or array-like
            As for calling the model.

        Returns
        -------
        ndarray of shape (row_count, class_count)
        """
        return self(data, Model.Probs)

    def predict_interval(self, data: Table) -> tuple[np.ndarray, np.ndarray]:
        """Predict both bounds of an interval target.

        These are point estimates of the bounds. For their uncertainty, see `predict_band`.

        Parameters
        ----------
        data : Table
            Raw or paired rows.

        Returns
        -------
        lo, hi : ndarray of shape (row_count,)
            With ``lo <= hi``; equal for a numeric target. NaN for a row that cannot be parsed.

        Raises
        ------
        IntervalDataError
            If the model is a classifier.
        """
        prediction = self._predict_regression(data)
        return prediction.lo, prediction.hi

    def predict_band(
        self, data: Table, level: float = DEFAULT_COVERAGE_LEVEL
    ) -> tuple[np.ndarray, np.ndarray]:
        """Compute cross-conformal prediction intervals for a numeric or interval target.

        They are calibrated on training rows, each predicted without its own subject, or from
        earlier periods only. An interval target is covered if both of its bounds are.

        Parameters
        ----------
        data : Table
            Raw or paired rows.
        level : float, default=0.9
            Coverage probability, in (0, 1).

        Returns
        -------
        lo, hi : ndarray of shape (row_count,)
            The limits, which contain the result of `predict_interval`.

        Raises
        ------
        IntervalDataError
            If the model is a classifier, or has too few training rows to calibrate.
        """
        interval = self.compute_prediction_interval(self._predict_regression(data), level)
        return interval.lo, interval.hi

    def predict_storage(self, data: Table) -> Any:
        """Predict from a table in the model's domain, for Orange's `Model.__call__`."""
        prediction = self.predict_dataset(self._build_queries(data))
        if isinstance(prediction, RegressionPrediction):
            return self._to_scalar_target(prediction)
        return prediction.classes, prediction.probabilities

    def predict(self, X: np.ndarray) -> Any:
        """Predict from an array with a column for each of `domain.attributes`, for Orange."""
        return self.predict_storage(Table.from_numpy(Domain(self.domain.attributes), X))

    def predict_dataset(self, queries: IntervalDataset) -> Prediction:
        """Return the predictions for `queries`, which have the training attributes."""
        return self._predictor.predict(queries, self._class_count)

    def _predict_table(self, data: Table) -> Prediction:
        with api_context():
            converted = self.convert_data(data)
            # Orange's Predictions widget shows errors but not warnings, so raise if most rows fail.
            if 2 * converted.unusable_count > len(data) - converted.header_row_count:
                raise IntervalDataError(f"The model cannot predict. {converted.error_message}")
            if converted.unusable_count:
                count_text = format_count(converted.unusable_count, "row")
                message = f"No prediction for {count_text}. {converted.error_message}"
                warnings.warn(message, IntervalDataWarning, stacklevel=3)
            prediction = self.predict_dataset(self._build_queries(converted.table))
            return prediction.mask_rows(converted.is_unusable)

    def _predict_regression(self, data: Table) -> RegressionPrediction:
        prediction = self._predict_table(data)
        if isinstance(prediction, ClassPrediction):
            raise IntervalDataError("The model predicts classes, not an interval.")
        return prediction

    @property
    def _class_count(self) -> int:
        return len(self.domain.class_var.values) if self.domain.has_discrete_class else 0

    def _to_scalar_target(self, prediction: RegressionPrediction) -> np.ndarray:
        """Return the quantity that the class variable holds, which Orange's widgets score."""
        role = get_tag(self.domain.class_var)[0] if self.domain.metas else ""
        return compute_scalar_target(role, prediction.lo, prediction.hi)

    # Conversion of new data

    def convert_data(self, data: Table) -> ConvertedData:
        """Convert raw or paired `data` to the training features, and record unparsable cells."""
        unused_names = set(self._training.dataset.names) - set(self.used_attributes)
        return convert_to_domain(data, self.domain, unused_names)

    def _build_queries(self, table: Table) -> IntervalDataset:
        # A converted set attribute may have more sets than the training one.
        has_sets = any(attribute.sets for attribute in self._schema.attributes)
        return build_query_dataset(table, build_schema(table.domain) if has_sets else self._schema)

    def data_to_model_domain(self, data: Table, progress_callback: Any = None) -> Table:
        """Convert `data` to the model's domain, for Orange. An unseen set becomes missing."""
        converted = self.convert_data(data)
        if converted.unreadable_masks:
            raise IntervalDataError(f"The model cannot predict. {converted.error_message}")
        value_counts = [
            len(variable.values) if variable.is_discrete else np.inf
            for variable in self.domain.attributes
        ]
        X = converted.table.to_dense().X
        non_features = data.transform(Domain([], self.domain.class_vars, self.domain.metas))
        X = np.where(np.less(X, value_counts), X, np.nan)
        return Table.from_numpy(
            self.domain, X, non_features.Y, non_features.metas, data.W, ids=data.ids
        )

    def get_backmappers(self, data: Table) -> tuple[Any, list[int]]:
        """Return Orange's class mappers, extended to label variants such as ``YES`` for ``yes``."""
        backmappers, value_counts = super().get_backmappers(data)
        if backmappers and self.domain.has_discrete_class:
            training_variable, input_variable = self.domain.class_var, data.domain.class_var
            training_labels = np.array(training_variable.values, dtype=object)
            labels = normalize_labels(training_labels, input_variable.values).tolist()
            if len(set(labels)) == len(labels):
                relabeled_variable = training_variable.copy(values=labels)
                backmappers = [input_variable.get_mapper_from(relabeled_variable)]
        return backmappers, value_counts

    # Conformal calibration

    def compute_prediction_interval(
        self, prediction: RegressionPrediction, level: float
    ) -> RegressionPrediction:
        """Return the conformal intervals around `prediction`, with coverage `level`."""
        check_coverage_level(level)
        return self._calibrator.compute_prediction_interval(prediction, level)

    @cached_property
    def _calibrator(self) -> ConformalCalibrator:
        with api_context():
            self._calibration = self._calibration or (
                self._compute_oof_predictions(),
                self._get_calibration_transform(),
            )
            return ConformalCalibrator(*self._calibration)

    def _compute_oof_predictions(self) -> OutOfFoldBounds:
        return cross_val_predict_bounds(self._fit_predict, self._training.select_calibration_rows())

    def _fit_predict(self, train: IntervalDataset, test: IntervalDataset) -> Prediction:
        """Fit an estimator with this model's parameters to `train`, and predict `test`."""
        raise NotImplementedError

    def _get_calibration_transform(self) -> TargetTransform:
        return select_target_transform(self._training.dataset).target_transform

    # Inspection

    @property
    def training_dataset(self) -> IntervalDataset:
        """The training rows that the model stores."""
        return self._training.dataset

    @cached_property
    def training_rows(self) -> np.ndarray:
        """The index of each stored row in the table that was passed to the learner."""
        return self._to_original_indices(self._training.row_indices)

    @cached_property
    def set_aside(self) -> np.ndarray:
        """The indices, in the learner's input, of the rows that were dropped as target outliers."""
        return self._to_original_indices(np.array(self._training.outlier_indices, dtype=int))

    def _to_original_indices(self, row_indices: np.ndarray) -> np.ndarray:
        """Map indices in the preprocessed table to `original_data`; -1 for a synthetic row."""
        row_ids, original_data = self._training.row_ids, self.original_data
        if row_ids is None or original_data is None or len(row_ids) == len(original_data):
            return row_indices
        original_ids, first_indices = np.unique(original_data.ids, return_index=True)
        id_indices = pd.Index(original_ids).get_indexer(row_ids[row_indices])
        return np.append(first_indices, -1)[id_indices]

    @property
    def used_attributes(self) -> list[str]:
        """The names of the attributes on which the predictions depend."""
        return list(self._training.dataset.names)

    @cached_property
    def used_attribute_indices(self) -> list[int]:
        """The indices of `used_attributes` in `training_dataset`."""
        used_names = set(self.used_attributes)
        return [i for i, name in enumerate(self._training.dataset.names) if name in used_names]

    @cached_property
    def importances(self) -> dict[str, float]:
        """The permutation importance of each attribute, by name; computed on first access.

        It is the mean absolute change in a training row's prediction when the attribute gets
        another row's value. The importances sum to 1, or are all 0 if no attribute has an effect.
        """
        dataset = self._training.dataset
        with api_context():
            importances = compute_permutation_importances(
                self.predict_perturbed, dataset, self._prediction_cost
            )
        return dict(zip(dataset.names, importances.tolist(), strict=True))

    @property
    def _prediction_cost(self) -> int:
        """The approximate number of terms that one prediction sums."""
        return min(len(self._training.dataset), _MAX_KERNEL_TERM_COUNT)

    @property
    def learned_weights(self) -> DistanceWeights | None:
        """The attribute and width weights of the model's distance; None if it learned none."""
        return None

    @property
    def attribute_weights(self) -> dict[str, float] | None:
        """The learned weight of each attribute, by name, with mean 1; None if it learned none."""
        weights = self.learned_weights
        if weights is None:
            return None
        return dict(zip(self._training.dataset.names, weights.attributes.tolist(), strict=True))

    def explain(self, data: Table, progress: ProgressCallback | None = None) -> Explanation:
        """Predict each row, and explain the prediction.

        Parameters
        ----------
        data : Table
            Raw or paired rows.
        progress : callable, optional
            Called with the completed fraction. It raises an exception to cancel.

        Returns
        -------
        Explanation
            The predictions and novelty flags. The nearest training rows and the attributes'
            contributions are computed on first access.
        """
        with api_context(progress):
            converted = self.convert_data(data)
            return Explanation(self, converted, self._build_queries(converted.table))

    @cached_property
    def novelty_detectors(self) -> NoveltyDetectors:
        """The detectors of rows that are unlike the training rows."""
        return NoveltyDetectors(self._training.dataset, self.used_attribute_indices)

    @cached_property
    def background_rows(self) -> IntervalDataset:
        """The donor rows against which contributions are computed."""
        return build_background_rows(self._training.dataset)

    def predict_perturbed(self, row: IntervalDataset, donors: IntervalDataset) -> Prediction:
        """Predict `row` with each attribute replaced from each of `donors`, donor by donor."""
        predict = make_perturbed_predict_function(self.predict_dataset, self.used_attribute_indices)
        return predict(row, donors)

    def find_neighbors(self, queries: IntervalDataset, count: int) -> np.ndarray:
        """Return the indices of each query's `count` nearest rows in `training_dataset`.

        A model without a distance of its own uses "bounds" on its `used_attributes`.
        """
        return find_nearest_rows(self._neighbor_index, self._select_used_attributes(queries), count)

    @cached_property
    def _neighbor_index(self) -> TrainingSet:
        return TrainingSet(self._select_used_attributes(self._training.dataset))

    def _select_used_attributes(self, dataset: IntervalDataset) -> IntervalDataset:
        """Return the used attributes of `dataset`; all of them if the model uses none."""
        if not self.used_attribute_indices:
            return dataset
        return dataset.select_attributes(self.used_attribute_indices)

    # Pickling

    def __getstate__(self) -> State:
        """Return the model in the stored format of `serialization`."""
        outlier_indices = tuple(self.set_aside.tolist())
        return serialize_model(
            ModelRecord(
                name=self.name,
                domain=self.domain,
                original_domain=_drop_metas(self.original_domain),
                training=replace(
                    self._training,
                    row_indices=self.training_rows,
                    row_ids=None,
                    outlier_indices=outlier_indices,
                ),
                predictor=self._predictor,
                is_imputed=self._is_imputed,
                calibration=self._calibration,
            )
        )

    def __setstate__(self, state: State) -> None:
        """Restore the model from the stored format of this or any earlier release."""
        record = deserialize_model(self._KIND, state)
        predictor = cast(_PredictorT, record.predictor)
        IntervalModel.__init__(self, record.domain, record.training, predictor, record.is_imputed)
        self.name, self.original_domain = record.name, record.original_domain
        self._calibration = record.calibration


def _drop_missing_targets(data: Table) -> Table:
    """Apply `HasClass` only if a target is missing, because it always copies the table."""
    return HasClass()(data) if data.has_missing_class() else data


class IntervalLearner(Learner):
    """Base class of the learners. A subclass implements `_fit`.

    Parameters
    ----------
    preprocessors : Preprocess, list of Preprocess or None
        Applied to the training table before fitting. Rows without a target are always dropped.
    """

    supports_weights = True
    # Imputing or scaling each column separately would corrupt the intervals.
    preprocessors = (_drop_missing_targets,)

    def __init__(self, preprocessors: Any) -> None:
        super().__init__(preprocessors)
        self.use_default_preprocessors = True

    def __call__(self, data: Table, progress_callback: ProgressCallback | None = None) -> Any:
        """Fit a model.

        Parameters
        ----------
        data : Table
            Training rows with one categorical, numeric or interval target. Row weights are used.
        progress_callback : callable, optional
            Called with the completed fraction. It raises an exception to cancel.

        Returns
        -------
        IntervalModel

        Raises
        ------
        IntervalDataError
            If a parameter is invalid, or `data` has no features or no usable target.
        """
        if reason := self.incompatibility_reason(data.domain):
            raise IntervalDataError(reason)
        check_orange_fold()
        with api_context(progress_callback):
            return super().__call__(data)

    @property
    def params(self) -> dict[str, Any]:
        """The constructor arguments, from which Orange's Parameter Fitter rebuilds the learner."""
        names = inspect.signature(type(self)).parameters
        preprocessors = self.preprocessors if self._has_user_preprocessors else None
        return {name: getattr(self, name) for name in names} | {"preprocessors": preprocessors}

    @property
    def _has_user_preprocessors(self) -> bool:
        return self.preprocessors is not type(self).preprocessors

    def incompatibility_reason(self, domain: Domain) -> str | None:
        """Return why the learner cannot fit the target of `domain`, or None if it can."""
        return get_target_error_message(domain)

    def preprocess(self, data: Table, progress_callback: Any = None) -> Table:
        """Apply the preprocessors. The user's get the first half of the progress range."""
        with progress_scope(0.5 if self._has_user_preprocessors else 0):
            return super().preprocess(data, progress_callback)

    def fit_storage(self, data: Table) -> IntervalModel[Any]:
        """Fit a model to the preprocessed `data`, for Orange's `Learner.__call__`."""
        if reason := self.incompatibility_reason(data.domain):
            raise IntervalDataError(reason)
        if not data.domain.attributes:
            raise IntervalDataError(NO_FEATURES_MESSAGE, "features")
        return self._fit(
            data.domain, TrainingRecord(self._build_dataset(data), np.arange(len(data)), data.ids)
        )

    def _build_dataset(self, data: Table) -> IntervalDataset:
        return build_dataset(data)

    def _fit(self, domain: Domain, training: TrainingRecord) -> IntervalModel[Any]:
        raise NotImplementedError

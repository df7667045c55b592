"""The KNN, PNN and kernel learners, and their models. Pickles refer to this module's path."""

from dataclasses import replace
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np
from Orange.base import Learner
from Orange.data import Domain

from .base import IntervalLearner, IntervalModel
from .core.dataset import IntervalDataset
from .core.distances.definitions import DistanceName
from .core.distances.fitted_distance import DistanceWeights, RowOrder
from .core.errors import IntervalDataError
from .core.estimators.base import Predictor, TrainingSet
from .core.estimators.credibility import CredibilityPredictor, estimate_credibility_pseudocount
from .core.estimators.ensemble.model import KernelEnsemble
from .core.estimators.ensemble.regression_stacking import StackedRegressor
from .core.estimators.feature_views import FeatureViewName
from .core.estimators.hot_deck import HotDeckPredictor, select_imputed_attributes
from .core.estimators.neighbors.knn import KNN
from .core.estimators.neighbors.nca import fit_attribute_weights
from .core.estimators.neighbors.pnn import PNN
from .core.estimators.target_transform_selection import select_target_transform
from .core.estimators.training_record import TrainingRecord
from .core.model_selection.cross_validation import OutOfFoldBounds
from .core.prediction import Prediction
from .core.preprocessing.target_transform import TargetTransform
from .core.progress import progress_scope

# Models and learners that release 0.2 pickled look for these two here.
from .rule_learner import IntervalRulesLearner as IntervalRulesLearner
from .rule_learner import IntervalRulesModel as IntervalRulesModel

_MAX_FITTED_K = 50
_NeighborsT = TypeVar("_NeighborsT", KNN, PNN)
_PredictorT = TypeVar("_PredictorT", bound=Predictor)


def _prepare_target(
    training: TrainingRecord,
) -> tuple[TrainingRecord, TargetTransform | None, FeatureViewName]:
    """Return the rows without target outliers, the target transform, and the linear model's view.

    For classification, the rows are unchanged and there is no transform.
    """
    if training.dataset.classes is not None:
        return training, None, "raw"
    with progress_scope(0.1):
        selection = select_target_transform(training.dataset)
    inliers = training.drop_outliers(selection.is_outlier)
    return inliers, selection.target_transform, selection.linear_view


def _fit_credibility(training: TrainingRecord, predictor: Predictor) -> TrainingRecord:
    with progress_scope(0.01):
        pseudocount = estimate_credibility_pseudocount(predictor)
    return replace(training, credibility_pseudocount=pseudocount)


class _InstanceBasedModel(IntervalModel[_PredictorT]):
    """A model that predicts from its training rows, with a distance of its own."""

    @cached_property
    def _wrapped_predictor(self) -> Predictor:
        """The predictor, with the hot-deck imputation and the credibility that the model uses."""
        predictor: Predictor = self._predictor
        if self._is_imputed is not None:
            predictor = HotDeckPredictor(predictor, self._is_imputed)
        if (pseudocount := self._training.credibility_pseudocount) is not None:
            predictor = CredibilityPredictor(predictor, pseudocount)
        return predictor

    def predict_dataset(self, queries: IntervalDataset) -> Prediction:
        return self._wrapped_predictor.predict(queries, self._class_count)

    def predict_perturbed(self, row: IntervalDataset, donors: IntervalDataset) -> Prediction:
        return self._wrapped_predictor.predict_perturbed(row, donors, self._class_count)

    def find_neighbors(self, queries: IntervalDataset, count: int) -> np.ndarray:
        return self._predictor.find_neighbors(queries, count)

    def _get_calibration_transform(self) -> TargetTransform:
        return self._predictor.training.target_transform or super()._get_calibration_transform()


class _NeighborsModel(_InstanceBasedModel[_NeighborsT]):
    """Base class of the KNN and PNN models."""

    @property
    def distance(self) -> str:
        """The name of the distance."""
        return self._predictor.training.distance_name

    @property
    def equal_priors(self) -> bool:
        """Whether all classes have the same prior probability."""
        return self._predictor.equal_priors

    @property
    def weighted(self) -> bool:
        """Whether the distance has learned attribute weights."""
        return self.learned_weights is not None

    @property
    def learned_weights(self) -> DistanceWeights | None:
        return self._predictor.training.distance.learned_weights

    @property
    def _prediction_cost(self) -> int:
        return len(self._training.dataset)

    def _fit_predict(self, train: IntervalDataset, test: IntervalDataset) -> Prediction:
        training_set = TrainingSet(
            train,
            self.distance,
            target_transform=self._predictor.training.target_transform,
            attribute_weights=self.learned_weights,
        )
        return self._predictor.refit(training_set).predict(test)


class IntervalKNNModel(_NeighborsModel[KNN]):
    """The model of `IntervalKNNLearner`. `IntervalModel` has the methods and further attributes.

    Attributes
    ----------
    k : int
        The given or selected number of neighbors.
    distance : str
    weighted, equal_priors : bool
        As passed to the learner.
    """

    _KIND = "knn"

    @property
    def k(self) -> int:
        """The given or selected number of neighbors."""
        return self._predictor.k


class IntervalPNNModel(_NeighborsModel[PNN]):
    """The model of `IntervalPNNLearner`. `IntervalModel` has the methods and further attributes.

    Attributes
    ----------
    sigma : float
        The given or selected kernel bandwidth.
    distance : str
    weighted, equal_priors : bool
        As passed to the learner.
    """

    _KIND = "pnn"

    @property
    def sigma(self) -> float:
        """The given or selected kernel bandwidth."""
        return self._predictor.sigma


class _NeighborsLearner(IntervalLearner, Generic[_NeighborsT]):
    """Base class of the KNN and PNN learners."""

    distance: DistanceName
    weighted: bool
    equal_priors: bool
    _NEEDS_CANONICAL_ORDER = True
    """Whether the predictor requires canonical row order even when nothing is tuned."""

    @property
    def _is_automatic(self) -> bool:
        """Whether k or sigma is to be selected from the data."""
        raise NotImplementedError

    def _fit_predictor(self, training_set: TrainingSet) -> _NeighborsT:
        raise NotImplementedError

    def _fit(self, domain: Domain, training: TrainingRecord) -> IntervalModel[_NeighborsT]:
        is_tuned, target_transform = self._is_automatic or self.weighted, None
        if is_tuned:
            training, target_transform, _ = _prepare_target(training.reduce_duplicates())
        row_order: RowOrder = "canonical" if is_tuned or self._NEEDS_CANONICAL_ORDER else "input"
        training_set = TrainingSet(
            training.dataset, self.distance, row_order=row_order, target_transform=target_transform
        )
        if self.weighted:
            with progress_scope(0.7):
                training_set.distance.set_weights(fit_attribute_weights(training_set))
        predictor = self._fit_predictor(training_set)
        if is_tuned:
            training = _fit_credibility(training, predictor)
        # With fixed parameters the models are those of the papers, which impute nothing.
        is_imputed = select_imputed_attributes(predictor) if is_tuned else None
        return self.__returns__(domain, training, predictor, is_imputed)


class IntervalKNNLearner(_NeighborsLearner[KNN]):
    """A k-nearest-neighbors learner for a categorical, numeric or interval target.

    Call it with a table to get an `IntervalKNNModel`.

    Parameters
    ----------
    k : int or None, default=None
        Number of neighbors. None selects it by leave-one-group-out cross-validation.
    distance : str, default="bounds"
        "bounds", "possible_degree", "hausdorff", "rank", "rbd", "pd" or "iu"; see
        `IntervalDistance`.
    weighted : bool, default=False
        Whether to learn attribute weights by neighborhood component analysis (NCA).
    equal_priors : bool, default=False
        Whether to weight the classes equally, regardless of their frequencies.
    preprocessors : Preprocess or list of Preprocess, optional
        Applied to the training table before fitting.
    """

    __returns__ = IntervalKNNModel
    _NEEDS_CANONICAL_ORDER = False

    def __init__(
        self,
        k: int | None = None,
        *,
        distance: DistanceName = "bounds",
        weighted: bool = False,
        equal_priors: bool = False,
        preprocessors: Any = None,
    ) -> None:
        super().__init__(preprocessors)
        self.name = "Interval KNN"
        self.k = k
        self.distance = distance
        self.weighted = weighted
        self.equal_priors = equal_priors

    @property
    def _is_automatic(self) -> bool:
        return self.k is None

    def _fit_predictor(self, training_set: TrainingSet) -> KNN:
        return KNN(training_set, self.k, equal_priors=self.equal_priors)

    @property
    def fitted_parameters(self) -> list[Learner.FittedParameter]:
        """The parameters that Orange's Parameter Fitter can vary."""
        # Parameter Fitter takes the current value for a missing maximum, and `k` may be None.
        return [self.FittedParameter("k", "Neighbours", int, 1, _MAX_FITTED_K)]


class IntervalPNNLearner(_NeighborsLearner[PNN]):
    """A probabilistic neural network (PNN) for a categorical, numeric or interval target.

    A training row at distance d has the weight exp(-d² / (2 sigma²)). Call the learner with a
    table to get an `IntervalPNNModel`.

    Parameters
    ----------
    sigma : float or None, default=None
        Kernel bandwidth, above 0. None selects it by leave-one-group-out cross-validation.
    distance : str, default="bounds"
        "bounds", "possible_degree", "hausdorff", "rank", "rbd", "pd" or "iu"; see
        `IntervalDistance`.
    weighted : bool, default=False
        Whether to learn attribute weights by neighborhood component analysis (NCA).
    equal_priors : bool, default=False
        Whether to weight the classes equally, regardless of their frequencies.
    preprocessors : Preprocess or list of Preprocess, optional
        Applied to the training table before fitting.
    """

    __returns__ = IntervalPNNModel

    def __init__(
        self,
        sigma: float | None = None,
        *,
        distance: DistanceName = "bounds",
        weighted: bool = False,
        equal_priors: bool = False,
        preprocessors: Any = None,
    ) -> None:
        super().__init__(preprocessors)
        self.name = "Interval PNN"
        self.sigma = sigma
        self.distance = distance
        self.weighted = weighted
        self.equal_priors = equal_priors

    @property
    def _is_automatic(self) -> bool:
        return self.sigma is None

    def _fit_predictor(self, training_set: TrainingSet) -> PNN:
        return PNN(
            training_set,
            self.sigma,
            equal_priors=self.equal_priors,
            single_precision=self._is_automatic,
        )


class IntervalKernelModel(_InstanceBasedModel[KernelEnsemble]):
    """The model of `IntervalKernelLearner`. `IntervalModel` has the methods and further attributes.

    Attributes
    ----------
    equal_priors : bool
        As passed to the learner.
    """

    _KIND = "kernel"

    @property
    def equal_priors(self) -> bool:
        """Whether all classes have the same prior probability."""
        return self._predictor.equal_priors

    @cached_property
    def learned_weights(self) -> DistanceWeights:
        """The attribute and width weights of the kernel on ranks."""
        return self._predictor.get_attribute_weights()

    def _compute_oof_predictions(self) -> OutOfFoldBounds:
        # Stacking has already cross-validated the ensemble.
        ensemble = self._predictor.ensemble
        if isinstance(ensemble, StackedRegressor) and ensemble.oof_predictions is not None:
            return ensemble.oof_predictions
        raise IntervalDataError(
            "The model holds no errors from which to give a likely band. If release 0.2.0 saved "
            "it, fit it again."
        )


class IntervalKernelLearner(IntervalLearner):
    """A stacked ensemble for a categorical, numeric or interval target.

    It combines two kernel ridge models on the bounds and widths, a linear model and extremely
    randomized trees. It selects its hyperparameters, and for regression a shifted-log target
    transform, from the data; see doc/method.md. Call it with a table to get an
    `IntervalKernelModel`.

    Parameters
    ----------
    equal_priors : bool, default=False
        Whether to weight the classes equally, regardless of their frequencies.
    preprocessors : Preprocess or list of Preprocess, optional
        Applied to the training table before fitting.
    """

    __returns__ = IntervalKernelModel

    def __init__(self, *, equal_priors: bool = False, preprocessors: Any = None) -> None:
        super().__init__(preprocessors)
        self.name = "Interval Kernel Model"
        self.equal_priors = equal_priors

    def _fit(self, domain: Domain, training: TrainingRecord) -> IntervalKernelModel:
        training, target_transform, linear_view = _prepare_target(training.reduce_duplicates())
        training_set = TrainingSet(training.dataset, target_transform=target_transform)
        predictor = KernelEnsemble.fit(training_set, linear_view, equal_priors=self.equal_priors)
        training = _fit_credibility(training, predictor)
        return IntervalKernelModel(
            domain, training, predictor, select_imputed_attributes(predictor)
        )

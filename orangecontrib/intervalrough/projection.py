"""Interval principal component analysis (PCA) by the centers method.

Pickles refer to this module's path, and to the class names and instance attributes in it.
"""

from dataclasses import dataclass

import numpy as np
from Orange.data import ContinuousVariable, Domain, Instance, Table
from Orange.data.util import SharedComputeValue
from Orange.preprocess import Preprocess

from .core.dataset import AttributeKind
from .core.errors import IntervalDataError
from .core.parameter_checks import check_positive_integer
from .core.stats.pca import PrincipalComponents, fit_pca
from .data.domain_conversion import convert_to_domain_or_raise
from .data.parsing.column_name_patterns import make_unique_names
from .data.table.arrays import build_dataset, build_query_dataset, check_numeric_dataset
from .data.table.builders import (
    build_statistic_column,
    build_string_column,
    build_table,
    select_table_attributes,
)
from .data.table.schema import build_schema
from .data.table.tags import LOWER, UPPER, add_tag
from .data.table.variables import set_lossless_format
from .serialization import deserialize_components, serialize_components
from .utils.api_context import api_context


class _Projection:
    """The computation that all components share: from raw or paired rows to their bounds."""

    def __init__(self, domain: Domain, components: PrincipalComponents) -> None:
        self.domain, self.arrays = domain, serialize_components(components)

    def __call__(self, data: Table | Instance) -> tuple[np.ndarray, np.ndarray]:
        """Return the (component_count, row_count) lower and upper bounds."""
        table = Table.from_list(data.domain, [data]) if isinstance(data, Instance) else data
        dataset = build_query_dataset(
            convert_to_domain_or_raise(table, self.domain), build_schema(self.domain)
        )
        return deserialize_components(self.arrays).transform(dataset.lo, dataset.hi)

    def _get_equality_key(self) -> tuple[object, ...]:
        return (self.domain, *(array.tobytes() for array in self.arrays.values()))

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, _Projection) and self._get_equality_key() == other._get_equality_key()
        )

    def __hash__(self) -> int:
        return hash(self.arrays["shares"].tobytes())


class _ComponentBound(SharedComputeValue):
    """The `compute_value` of one bound of one component."""

    def __init__(self, projection: _Projection, component_index: int, bound_index: int) -> None:
        super().__init__(projection)
        self.place = bound_index, component_index  # pickled under this name

    def compute(self, data: Table | Instance, bounds: tuple[np.ndarray, ...]) -> np.ndarray:
        bound_index, component_index = self.place
        values = bounds[bound_index][component_index]
        return values[0] if isinstance(data, Instance) else values

    def __eq__(self, other: object) -> bool:
        return super().__eq__(other) and self.place == other.place  # type: ignore[attr-defined]

    def __hash__(self) -> int:
        return hash((super().__hash__(), self.place))


class IntervalPCAModel:
    """Fitted interval principal components, as returned by calling `IntervalPCA`.

    Parameters
    ----------
    domain : Domain
        The interval and numeric features that were analyzed.
    components : PrincipalComponents
    reserved_names : list of str
        Column names with which the components' columns must not collide.

    Attributes
    ----------
    attributes : list of str
        Names of the analyzed attributes.
    names : list of str
        Names of the components.
    components_ : ndarray of shape (component_count, attribute_count)
        The loadings.
    explained_variance_ratio_ : ndarray of shape (component_count,)
        Each component's fraction of the total variance of the standardized centers.
    spectrum : ndarray of shape (rank,)
        The same for all components with nonzero variance.
    """

    def __init__(
        self, domain: Domain, components: PrincipalComponents, reserved_names: list[str]
    ) -> None:
        component_count = len(components.loadings)
        self.attributes = [attribute.name for attribute in build_schema(domain).attributes]
        self.components_, self.spectrum = components.loadings, components.explained_variance_ratio
        self.explained_variance_ratio_ = self.spectrum[:component_count]
        self._projection = _Projection(domain, components)
        # The metas may include the columns of an earlier PCA, such as PC1_lo.
        reserved_stems = [name.rpartition("_")[0] for name in reserved_names]
        default_names = [f"PC{index + 1}" for index in range(component_count)]
        self.names = make_unique_names(default_names, reserved_stems)
        self._variables = []
        for component_index, name in enumerate(self.names):
            for bound_index, role in enumerate((LOWER, UPPER)):
                compute_value = _ComponentBound(self._projection, component_index, bound_index)
                variable = ContinuousVariable(f"{name}_{role}", compute_value=compute_value)
                self._variables.append(
                    add_tag(set_lossless_format(variable, np.array([np.pi])), role, name)
                )

    def __call__(self, data: Table) -> Table:
        """Project rows onto the components.

        Parameters
        ----------
        data : Table
            Raw or paired rows with the analyzed attributes.

        Returns
        -------
        Table
            One interval feature for each component. The targets, metas and weights of `data` are
            kept, and its categorical features become metas.
        """
        with api_context():
            lo, hi = self._projection(data)
        domain = data.domain
        component_columns = {variable.name for variable in self._variables}
        categorical_features = [
            variable
            for variable in domain.attributes
            if variable.name not in self._projection.domain and variable.is_discrete
        ]
        metas = [
            variable
            for variable in (*domain.metas, *categorical_features)
            if variable.name not in component_columns
        ]
        non_features = data.transform(Domain([], domain.class_vars, metas))
        X = np.stack([lo.T, hi.T], axis=2).reshape(len(data), len(self._variables))
        projected = Table.from_numpy(
            Domain(self._variables, domain.class_vars, metas),
            X,
            non_features.Y,
            non_features.metas,
            data.W,
            ids=data.ids,
        )
        projected.name = data.name
        return projected

    def build_loadings_table(self) -> Table:
        """Return a table with each component's loadings, name and explained variance ratio."""
        name_header, ratio_header = make_unique_names(
            ["Component", "Share of variance"], self.attributes
        )
        loadings = list(map(build_statistic_column, self.attributes, self.components_.T))
        metas = [
            build_string_column(name_header, self.names),
            build_statistic_column(ratio_header, self.explained_variance_ratio_),
        ]
        table = build_table(loadings, (), metas, row_count=len(self.names))
        table.name = "Components"
        return table


@dataclass(frozen=True)
class IntervalPCA:
    """Principal component analysis of intervals by the centers method.

    The component with loadings v is an interval with center z · v and radius Σ |v| r / s. Here z
    are a row's standardized centers, r its radii, and s the standard deviations of the centers,
    but at least 0.2 times the total ones, which include the widths. A missing value is imputed
    with its attribute's mean interval. Categories and sets are ignored.

    Parameters
    ----------
    n_components : int, default=2
        Maximum number of components. There are fewer if the centers have a lower rank.
    """

    n_components: int = 2

    def __call__(self, data: Table) -> IntervalPCAModel:
        """Fit the components.

        Parameters
        ----------
        data : Table
            Paired rows with at least one interval or numeric feature.

        Returns
        -------
        IntervalPCAModel

        Raises
        ------
        IntervalDataError
            If `n_components` is invalid, or all rows have the same centers.
        """
        check_positive_integer("n_components", self.n_components)
        with api_context():
            dataset = build_dataset(data)
            dataset = dataset.select_attributes(
                dataset.find_attributes(AttributeKind.INTERVAL, AttributeKind.NUMBER).tolist()
            )
            check_numeric_dataset(dataset)
            components = fit_pca(dataset, int(self.n_components))
        if not len(components.loadings):
            raise IntervalDataError("The rows' centres do not differ, so there are no components.")
        features = select_table_attributes(data[:0], dataset.names).domain.attributes
        meta_names = [variable.name for variable in data.domain.metas]
        return IntervalPCAModel(Domain(features), components, meta_names)

    @property
    def preprocessor(self) -> "IntervalPCAPreprocessor":
        """The same PCA as an Orange preprocessor, for learners and cross-validation."""
        return IntervalPCAPreprocessor(self.n_components)


class IntervalPCAPreprocessor(Preprocess):
    """An Orange preprocessor that fits `IntervalPCA` to each table that it is called with.

    Parameters
    ----------
    n_components : int, default=2
        Maximum number of components.
    """

    def __init__(self, n_components: int = 2) -> None:
        self.n_components = n_components

    def __call__(self, data: Table) -> Table:
        """Fit the components to `data`, and return its projection onto them."""
        return IntervalPCA(self.n_components)(data)(data)

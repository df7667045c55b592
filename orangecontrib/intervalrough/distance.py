"""Distance matrices between the rows of interval tables, as Orange's `DistMatrix`."""

import warnings

import numpy as np
from Orange.data import Domain, Table
from Orange.misc import DistMatrix

from .core.dataset import NO_ROWS_MESSAGE, IntervalDataset
from .core.distances.definitions import DistanceName
from .core.distances.fitted_distance import FittedDistance
from .core.distances.matrix import compute_cross_distances, compute_distance_matrix
from .core.errors import IntervalDataError, IntervalDataWarning
from .core.limits import check_matrix_size
from .core.messages import format_count
from .core.progress import ProgressCallback
from .data.domain_conversion import convert_to_domain_or_raise
from .data.table.arrays import build_dataset, build_query_dataset
from .data.table.schema import build_schema
from .serialization import State, deserialize_distance, serialize_distance
from .utils.api_context import api_context


class IntervalDistance:
    """A distance between rows of intervals, numbers, categories and sets.

    Parameters
    ----------
    distance : str, default="bounds"
        One of the following; doc/method.md has the formulas.

        - "bounds": Euclidean distance between the standardized mid-ranks of the bounds.
        - "possible_degree": Euclidean norm of the possible-degree differences (Dai et al.).
        - "hausdorff": Euclidean norm of the Hausdorff distances, each divided by the range.
        - "rank", "rbd", "pd" or "iu": 1 minus the mean of that similarity measure.
    """

    def __init__(self, distance: DistanceName = "bounds") -> None:
        self.distance = distance

    def __call__(
        self, data: Table, other: Table | None = None, progress: ProgressCallback | None = None
    ) -> DistMatrix:
        """Compute the distances between the rows of `data`, or from them to those of `other`.

        Parameters
        ----------
        data : Table
            Paired rows. They also determine the ranks and ranges.
        other : Table, optional
            Raw or paired rows with the same features. By default, `data`.
        progress : callable, optional
            Called with the completed fraction. It raises an exception to cancel.

        Returns
        -------
        DistMatrix of shape (len(data), len(other))

        Raises
        ------
        IntervalDataError
            If a table is empty, or the matrix exceeds the size limit.

        Warns
        -----
        IntervalDataWarning
            If two rows have no observed attribute in common. They get the mean distance.
        """
        if other is not None and not isinstance(other, Table):
            raise TypeError(
                f"other must be a Table or None; got {type(other).__name__}. Pass a callback as "
                "progress=."
            )
        with api_context(progress):
            if other is not None:
                return self.fit(data)(data, other)
            check_matrix_size(len(data))
            dataset = _build_non_empty_dataset(data)
            return _build_dist_matrix(*compute_distance_matrix(dataset, self.distance), data)

    def fit(self, data: Table) -> "IntervalDistanceModel":
        """Estimate the ranks and ranges, for use with other tables.

        Parameters
        ----------
        data : Table
            Paired rows.

        Returns
        -------
        IntervalDistanceModel
        """
        with api_context():
            return IntervalDistanceModel(data, self.distance)

    def __repr__(self) -> str:
        """Return the constructor call."""
        return f"IntervalDistance(distance={self.distance!r})"


class IntervalDistanceModel:
    """A distance with fixed ranks and ranges, as returned by `IntervalDistance.fit`.

    Parameters
    ----------
    data : Table
        The paired rows that determine the ranks and ranges.
    distance : str
        As for `IntervalDistance`.

    Attributes
    ----------
    domain : Domain
        The features of `data`.
    """

    def __init__(self, data: Table, distance: DistanceName) -> None:
        self._fit(Domain(data.domain.attributes), _build_non_empty_dataset(data), distance)

    def _fit(self, domain: Domain, dataset: IntervalDataset, distance_name: DistanceName) -> None:
        self.domain, self._dataset, self._distance_name = domain, dataset, distance_name
        self._distance = FittedDistance(dataset, distance_name, row_order="input")

    def __getstate__(self) -> State:
        """Return the fitted rows in the stored format of `serialization`."""
        return serialize_distance(self.domain, self._dataset, self._distance_name)

    def __setstate__(self, state: State) -> None:
        """Refit the distance to the stored rows."""
        self._fit(*deserialize_distance(state))

    def __call__(self, data: Table, other: Table | None = None) -> DistMatrix:
        """Compute the distances between the rows of `data`, or from them to those of `other`.

        Parameters
        ----------
        data : Table
            Raw or paired rows with the features of `domain`.
        other : Table, optional
            The same. By default, `data`.

        Returns
        -------
        DistMatrix of shape (len(data), len(other))
        """
        with api_context():
            dataset = self._convert_table(data)
            if other is None:
                matrix, undefined_count = compute_distance_matrix(dataset, self._distance)
            else:
                matrix, undefined_count = compute_cross_distances(
                    self._distance, dataset, self._convert_table(other)
                )
        return _build_dist_matrix(matrix, undefined_count, data, other)

    def _convert_table(self, data: Table) -> IntervalDataset:
        table = convert_to_domain_or_raise(data, self.domain)
        if not len(table):
            raise IntervalDataError(NO_ROWS_MESSAGE)
        return build_query_dataset(table, build_schema(table.domain))


def _build_non_empty_dataset(data: Table) -> IntervalDataset:
    dataset = build_dataset(data)
    dataset.check_not_empty()
    return dataset


def _build_dist_matrix(
    matrix: np.ndarray, undefined_count: int, row_items: Table, column_items: Table | None = None
) -> DistMatrix:
    """Wrap `matrix`. If distances were imputed, warn, and store the message in its `note`."""
    dist_matrix = DistMatrix(matrix, row_items, column_items, axis=1)
    dist_matrix.note = ""
    if undefined_count:
        dist_matrix.note = (
            f"Missing values leave {format_count(undefined_count, 'pair')} of rows with no "
            "attribute in common. They were given the mean distance."
        )
        warnings.warn(dist_matrix.note, IntervalDataWarning, stacklevel=3)
    return dist_matrix

"""The attribute scores of a reduct search, as a scorer for Orange's Rank widget."""

import numpy as np
from Orange.data import Table, Variable
from Orange.preprocess.score import Scorer

from .core.errors import IntervalDataError
from .data.table.schema import build_schema
from .reduction import EntropyReduct


class EntropyReductScorer(Scorer):
    """Scores each attribute by its entropy gain alone, in bits. A higher score is better.

    Both bounds of an interval get the interval's score, and an excluded attribute gets NaN.

    Parameters
    ----------
    reducer : EntropyReduct, optional
        The settings of the search whose `gains` are the scores. None uses the defaults.

    Examples
    --------
    >>> EntropyReductScorer()(Table("iris")).shape
    (4,)
    """

    name = "Entropy gain"
    feature_type = class_type = Variable
    supports_sparse_data = True

    def __init__(self, reducer: EntropyReduct | None = None) -> None:
        self.reducer = reducer

    def __call__(self, data: Table, feature: Variable | str | int | None = None) -> np.ndarray:
        """Score the features.

        Parameters
        ----------
        data : Table
            Paired rows.
        feature : Variable, str or int, optional
            The one column to score. None scores all.

        Returns
        -------
        ndarray of shape (column_count,) or float
            The score of each column of `data.X`, or that of `feature`.
        """
        # Orange's implementation drops the other columns first, which would break the pairs.
        return self.score_data(data, feature)[0]

    def score_data(self, data: Table, feature: Variable | str | int | None = None) -> np.ndarray:
        """Score the features, in the layout that Rank requires.

        Parameters
        ----------
        data : Table
            Paired rows.
        feature : Variable, str or int, optional
            The one column to score. None scores all.

        Returns
        -------
        ndarray of shape (1, column_count) or (1,)
            The scores of all columns of `data.X`, or that of `feature`.
        """
        domain = data.domain
        if feature is not None and not (feature in domain and domain[feature] in domain.attributes):
            raise IntervalDataError(f"feature must be a feature of the data; got {feature!r}.")
        gains = (self.reducer or EntropyReduct()).search(data).gains
        schema, scores = build_schema(domain), np.full((1, len(domain.attributes)), np.nan)
        attribute_scores = [gains.get(attribute.name, np.nan) for attribute in schema.attributes]
        for columns in schema.lower_columns, schema.upper_columns:
            scores[0, list(columns)] = attribute_scores
        return scores if feature is None else scores[:, domain.index(feature)]

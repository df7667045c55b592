"""The explanation of one row's prediction, in the form that Interval Predictions displays."""

import numpy as np
from Orange.data import Table

from ..data.table.formatting import format_interval
from ..data.table.row_labels import create_row_labeler
from .explanation import Explanation
from .messages import summarize_neighbor_classes, summarize_neighbor_range


class RowExplanation:
    """The neighbors, contributions and messages for one row of an `Explanation`.

    Parameters
    ----------
    explanation : Explanation
        The explanation of all rows.
    row_index : int
        The row to explain.
    training_data : Table or None
        Supplies the neighbors' labels. If None, they are labeled by row number.

    Attributes
    ----------
    query, neighbors : IntervalDataset
        The row, and its nearest training rows. A row that cannot be parsed has no neighbors.
    neighbor_labels, neighbor_target_texts : list of str
        Each neighbor's label, and its formatted target.
    contributions : ndarray of shape (attribute_count,)
        See `Explanation.contributions_of`.
    rule_messages : list of str
        See `Explanation.rule_sentences`.
    ranked_attributes : list of int
        The used attributes: flagged ones first, and then by decreasing absolute contribution.
    """

    def __init__(
        self, explanation: Explanation, row_index: int, training_data: Table | None
    ) -> None:
        self.explanation, self.row_index = explanation, row_index
        model, is_usable = explanation.model, not explanation.converted.is_unusable[row_index]
        self.query = explanation.queries.select_rows(np.array([row_index]))

        neighbor_indices = explanation.find_neighbors([row_index])[0]
        neighbor_indices = neighbor_indices[(neighbor_indices >= 0) & is_usable]
        self.neighbors = model.training_dataset.select_rows(neighbor_indices)
        table_indices = model.training_rows[neighbor_indices].tolist()
        if training_data is None:
            self.neighbor_labels = [f"Row {index + 1}" for index in table_indices]
        else:
            self.neighbor_labels = list(map(create_row_labeler(training_data), table_indices))
        self.neighbor_target_texts = [
            format_interval(explanation.target_variable, bounds[0], bounds[-1])
            for bounds in map(np.atleast_1d, self.neighbors.require_target().values)
        ]

        self.contributions = explanation.contributions_of([row_index])[0]
        self.rule_messages = explanation.rule_sentences(row_index) if is_usable else []
        magnitudes = np.nan_to_num(np.abs(self.contributions))
        is_flagged = explanation.find_flagged_attributes(row_index)
        self.ranked_attributes = sorted(
            model.used_attribute_indices,
            key=lambda index: (not is_flagged[index], -magnitudes[index]),
        )

    def _get_bounds(self, attribute_index: int) -> np.ndarray:
        """Return the (2, 1 + neighbor_count) bounds of the row and then of its neighbors."""
        return np.hstack(
            [
                [dataset.lo[attribute_index], dataset.hi[attribute_index]]
                for dataset in (self.query, self.neighbors)
            ]
        )

    def normalize_bounds(self, attribute_index: int) -> np.ndarray:
        """Return the (2, 1 + neighbor_count) bounds of the row and then of its neighbors.

        They are scaled so that the training range is [0, 1], and clipped to [-0.5, 1.5].
        """
        detector = self.explanation.model.novelty_detectors.values
        min_value = detector.min_values[attribute_index]
        max_value = detector.max_values[attribute_index]
        bounds = self._get_bounds(attribute_index)
        with np.errstate(over="ignore"):
            return ((bounds - min_value) / (max_value - min_value or 1)).clip(-0.5, 1.5)

    def _format_values(self, attribute_index: int) -> list[str]:
        """Format the value of the row and then those of its neighbors."""
        return [
            self.explanation.format_value(attribute_index, lo, hi)
            for lo, hi in self._get_bounds(attribute_index).T
        ]

    def format_value(self, attribute_index: int) -> str:
        """Format the row's value of an attribute."""
        return self._format_values(attribute_index)[0]

    def format_neighbor_agreement(self, attribute_index: int) -> str:
        """Format how many neighbors have the same value of an attribute as the row."""
        query_text, *neighbor_texts = self._format_values(attribute_index)
        return f"like {neighbor_texts.count(query_text)} of the {len(neighbor_texts)} nearest"

    def format_tooltip_lines(self, attribute_index: int) -> list[str]:
        """Return a line with the row's value of an attribute, and a line for each neighbor's."""
        query_text, *neighbor_texts = self._format_values(attribute_index)
        neighbors = zip(
            self.neighbor_labels, self.neighbor_target_texts, neighbor_texts, strict=True
        )
        return [
            f"{self.explanation.attributes[attribute_index]} = {query_text}",
            *(f"{label} ({target_text}): {text}" for label, target_text, text in neighbors),
        ]

    def format_messages(self) -> list[str]:
        """Return the messages on the row's flag, its rules and its neighbors, where it has them."""
        messages = []
        if reason := self.explanation.reason(self.row_index):
            messages.append(f"Do not trust it: {reason}.")
        messages += self.rule_messages[:1]
        if self.neighbor_labels:
            messages.append(self._format_neighbor_message())
        return messages

    def _format_neighbor_message(self) -> str:
        labels, target_texts = self.neighbor_labels, self.neighbor_target_texts
        if len(labels) == 1:
            return f"The only similar training row is {labels[0]}, with {target_texts[0]}."
        variable = self.explanation.target_variable
        if variable.is_discrete:
            summary = summarize_neighbor_classes(target_texts)
        else:
            values = self.neighbors.require_target().values
            min_text, max_text = (
                format_interval(variable, value, value) for value in (values.min(), values.max())
            )
            target_name = self.explanation.target_name
            summary = summarize_neighbor_range(len(labels), target_name, min_text, max_text)
        return f"{summary} The nearest is {labels[0]}."

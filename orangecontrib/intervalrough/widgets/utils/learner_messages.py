"""The text that the learner widgets show about a fitted model."""

import numpy as np
from Orange.data import Table

from ...core.messages import format_count, format_names, join_with_and
from ...data.table.formatting import format_percent
from ...data.table.row_labels import create_row_labeler

IMPORTANCE_DEFINITION = (
    "An attribute's importance is its share of how far the answers move when it is given another "
    "row's value."
)
IMPORTANCE_CAVEAT = (
    "That says what the model relies on. Interval Validation says whether it is right to."
)


def format_used_attributes_message(attribute_names: list[str]) -> str:
    """Return a message that counts and lists the attributes that a model uses."""
    if not attribute_names:
        return "It uses no attribute."
    count_text = format_count(len(attribute_names), "attribute")
    return f"It uses {count_text}: {format_names(attribute_names, 8)}."


def format_importances_message(importances: dict[str, float], target_name: str) -> str:
    """Return a message that names up to three attributes with the highest importances."""
    names = sorted(importances, key=lambda name: -importances[name])
    top_names = [name for name in names[:3] if importances[name] > 0]
    if not top_names:
        return "No attribute changes its answers."
    listing = join_with_and(
        [f"'{name}' ({format_percent(importances[name])})" for name in top_names]
    )
    total_text = f" of its {len(names):,} attributes" if len(names) > len(top_names) else ""
    return f"To predict '{target_name}', the model relies most on these{total_text}: {listing}."


def format_target_outliers_message(outlier_indices: np.ndarray, data: Table) -> str:
    """Return a message that names the rows of `data` excluded as target outliers, or ""."""
    if not len(outlier_indices):
        return ""
    get_row_label = create_row_labeler(data)
    labels = [get_row_label(index) for index in outlier_indices.tolist() if index >= 0]
    return (
        f"It did not learn from {format_count(len(outlier_indices), 'row')} whose target looks "
        f"mistyped, being far from what the other rows suggest: {format_names(labels, 5)}."
    )

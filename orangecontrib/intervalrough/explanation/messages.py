"""Codes and messages for why a row is flagged, and messages about its nearest neighbors."""

from collections import Counter
from collections.abc import Sequence
from enum import Enum, auto

from ..core.messages import conjugate_verb, join_with_and

HEADER_ROW_REASON = "part of the header"
EMPTY_ROW_REASON = "no values"


class FlagCause(Enum):
    """Why an attribute makes a row unfamiliar to a model."""

    UNREADABLE = auto()
    UNSEEN_CATEGORY = auto()
    ABOVE_RANGE = auto()
    BELOW_RANGE = auto()
    TOO_WIDE = auto()
    TOO_NARROW = auto()
    MISSING = auto()
    ANOMALOUS_COMBINATION = auto()


_FLAG_TEMPLATES = {
    FlagCause.UNREADABLE: "{name} cannot be read",
    FlagCause.UNSEEN_CATEGORY: "{name} is a new category",
    FlagCause.ABOVE_RANGE: "{name} is far above the training data's {range_text}",
    FlagCause.BELOW_RANGE: "{name} is far below the training data's {range_text}",
    FlagCause.TOO_WIDE: "{name} is far wider than is usual in the training data",
    FlagCause.TOO_NARROW: "{name} is far narrower than is usual in the training data",
    FlagCause.MISSING: "{name} is missing, and the model relies on it",
    FlagCause.ANOMALOUS_COMBINATION: "{name} is unusual beside the row's other values",
}


def format_flag_cause(attribute_name: str, cause: FlagCause, range_text: str = "") -> str:
    """Format one cause of a flag. `range_text` is the training range, for a value outside it."""
    return _FLAG_TEMPLATES[cause].format(name=attribute_name, range_text=range_text)


def summarize_neighbor_classes(class_names: Sequence[str]) -> str:
    """Return a message that counts the classes of two or more neighbors."""
    subject = _format_neighbor_count(len(class_names))
    class_counts = Counter(class_names).most_common()
    if len(class_counts) == 1:
        return f"All of {subject} are {class_names[0]}."
    texts = [f"{count} {conjugate_verb('are', count)} {name}" for name, count in class_counts]
    return f"Of {subject}, {join_with_and(texts)}."


def summarize_neighbor_range(
    neighbor_count: int, target_name: str, min_text: str, max_text: str
) -> str:
    """Return a message on the range of the target among two or more neighbors."""
    predicate = f"is {min_text}" if min_text == max_text else f"runs from {min_text} to {max_text}"
    return f"In {_format_neighbor_count(neighbor_count)}, '{target_name}' {predicate}."


def _format_neighbor_count(neighbor_count: int) -> str:
    return f"the {neighbor_count} most similar training rows"

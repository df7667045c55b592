"""The causes of an empty reduct."""

from enum import Enum, unique

from ..dataset import NO_FEATURES_MESSAGE, NO_ROWS_MESSAGE, NO_VALUES_MESSAGE


@unique
class EmptyReason(Enum):
    """Why a search selected no attribute. A member's value is its user-facing message."""

    ZERO_ROWS = NO_ROWS_MESSAGE
    ZERO_FEATURES = NO_FEATURES_MESSAGE
    ALL_VALUES_MISSING = NO_VALUES_MESSAGE
    NO_ROW_WITH_CLASS = "No row has both a class and a value."
    NO_ROW_WITH_TARGET = "No row has both a target and a value."
    SINGLE_CLASS = "All rows have one class, so there is nothing to separate."
    ALL_ROWS_INDISCERNIBLE = "No attribute tells any two rows apart. A higher α is stricter."
    EMPTY_POSITIVE_REGION = (
        "No row's class is certain, even with all attributes. A higher α is stricter."
    )
    NO_CLASS_EXCLUDED = (
        "All attributes together rule out no class for any row. A higher α is stricter."
    )
    NO_SIGNIFICANT_CLASS_PREDICTOR = (
        "No attribute predicts the class better than chance would explain."
    )
    NO_SIGNIFICANT_TARGET_PREDICTOR = (
        "No attribute predicts the target better than chance would explain."
    )

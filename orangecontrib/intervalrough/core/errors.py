"""The package's exception and warning classes."""

from typing import Literal

HintCode = Literal["features", "target", "fewer rows", "fewer columns"]
WEIGHTS_IGNORED_MESSAGE = "Row weights are ignored: each row counts once."


class IntervalDataError(ValueError):
    """Invalid data or parameters. The message can be shown to the user unchanged.

    Parameters
    ----------
    message : str
        Description of the error.
    hint_code : {"features", "target", "fewer rows", "fewer columns"}, optional
        What would resolve the error. The core names no widgets, so `api_context` appends the
        hint for this code to the message, and then resets the code to None.
    """

    def __init__(self, message: str, hint_code: HintCode | None = None) -> None:
        super().__init__(message)
        self.hint_code = hint_code


class IntervalDataWarning(UserWarning):
    """The data was processed, but a part of it was ignored or needs the user's decision."""

"""Validation of user-supplied parameter values."""

from collections.abc import Collection
from numbers import Real
from typing import Any

from .errors import IntervalDataError
from .messages import format_names


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    """Raise `IntervalDataError` unless the `value` of parameter `name` is one of `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise IntervalDataError(
            f"Unknown {name} {value!r}. Use one of {format_names(choices, 20)}."
        )


def is_number(value: object) -> bool:
    """Return whether `value` is a real number other than a bool. NaN and infinity count."""
    return isinstance(value, Real) and not isinstance(value, bool)


def check_positive_integer(name: str, value: Any, alternative: str = "") -> None:
    """Raise `IntervalDataError` unless the `value` of parameter `name` is integral and >= 1.

    `alternative` describes another value that the caller accepts, for the error message.
    """
    if not (is_number(value) and value >= 1 and value % 1 == 0):
        suffix = f", or {alternative}" if alternative else ""
        raise IntervalDataError(f"{name} must be a whole number from 1{suffix}; got {value!r}.")

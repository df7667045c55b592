"""Progress reporting and cancellation.

The callback is stored in a context variable, not passed from function to function. A caller
installs it with `use_progress_callback`. The code that it calls divides the progress range with
`progress_scope` and `iter_with_progress`, and calls `report_progress`. The callback raises an
exception to cancel.
"""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TypeVar

ProgressCallback = Callable[[float], object]
"""Called frequently with the completed fraction, in [0, 1]. It raises an exception to cancel."""

_Item = TypeVar("_Item")


@dataclass
class _ProgressState:
    """The callback, and the part of the range [0, 1] that remains in the current scope."""

    callback: ProgressCallback
    start: float = 0
    end: float = 1


_current_state: ContextVar[_ProgressState | None] = ContextVar("progress_state", default=None)


@contextmanager
def use_progress_callback(callback: ProgressCallback | None) -> Iterator[None]:
    """Report the progress of the block to `callback`; if None, to the enclosing callback."""
    token = _current_state.set(_ProgressState(callback) if callback else _current_state.get())
    try:
        yield
    finally:
        _current_state.reset(token)


def has_progress_callback() -> bool:
    """Return whether a callback is installed in the current context."""
    return _current_state.get() is not None


def report_progress(fraction: float = 0) -> None:
    """Report `fraction` of the current scope's remainder as complete. The callback may raise."""
    if state := _current_state.get():
        state.callback(state.start + (state.end - state.start) * fraction)


@contextmanager
def progress_scope(fraction: float) -> Iterator[None]:
    """Allocate `fraction` of the enclosing scope's remainder to the block."""
    if (state := _current_state.get()) is None:
        yield
        return
    outer_end, end = state.end, state.start + (state.end - state.start) * fraction
    state.end = end
    try:
        report_progress()
        yield
    finally:
        state.start, state.end = end, outer_end


def iter_with_progress(items: Collection[_Item]) -> Iterator[_Item]:
    """Yield `items`, each in a scope with an equal part of the enclosing scope's remainder."""
    for index, item in enumerate(items):
        with progress_scope(1 / (len(items) - index)):
            yield item

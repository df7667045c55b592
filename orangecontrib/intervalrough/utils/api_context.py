"""The context manager that wraps every call of the public API."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..core.errors import HintCode, IntervalDataError
from ..core.progress import ProgressCallback, has_progress_callback, use_progress_callback
from .orange_cancellation import find_validation_callback

OUT_OF_MEMORY_MESSAGE = "There is not enough memory. Take a sample with Data Sampler."
# The core raises with a hint code, as it must not refer to widgets.
_HINT_MESSAGES: dict[HintCode, str] = {
    "features": "Choose some in Interval Table or Select Columns.",
    "target": "Choose the target in Interval Table.",
    "fewer rows": (
        "Take a sample with Data Sampler, or merge rows with Aggregate to Intervals or Group By."
    ),
    "fewer columns": "Drop some with Select Columns. Data Sampler and Group By reduce only rows.",
}


@contextmanager
def api_context(progress: ProgressCallback | None = None) -> Iterator[None]:
    """Install the `progress` callback, and append the hint text to an `IntervalDataError`.

    If `progress` is None, use the callback of an enclosing context or Orange validation.
    """
    if progress is None and not has_progress_callback():
        progress = find_validation_callback()
    try:
        with use_progress_callback(progress):
            yield
    except IntervalDataError as error:
        if error.hint_code:
            error.args = (f"{error} {_HINT_MESSAGES[error.hint_code]}",)
            error.hint_code = None  # or an enclosing context would append the hint again
        raise

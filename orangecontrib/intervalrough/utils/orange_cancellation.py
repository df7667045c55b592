"""Cancellation of a running fit by Orange's Test & Score.

Test & Score cancels by raising from a callback, which `Orange.evaluation` calls only between fits
and does not pass to learners. This module finds that callback by stack inspection. If a later
Orange has different internals, none is found, and cancellation waits for the end of the fit.
"""

import inspect
from types import FrameType

from Orange.evaluation import testing

from ..core.progress import ProgressCallback


def find_validation_callback() -> ProgressCallback | None:
    """Return a progress callback that polls the calling Orange validation, if there is one."""
    frame = inspect.currentframe()
    while frame is not None and not _is_validation_frame(frame):
        frame = frame.f_back
    if frame is None:
        return None
    callback, validation_progress = frame.f_locals["callback"], _get_validation_progress(frame)
    # Repeating the last reported value leaves the validation's progress bar unchanged.
    return lambda _fit_progress: callback(validation_progress)


def _is_validation_frame(frame: FrameType) -> bool:
    if frame.f_code.co_name != "__call__" or frame.f_globals is not vars(testing):
        return False
    return callable(frame.f_locals.get("callback"))


def _get_validation_progress(frame: FrameType) -> float:
    """Return the fraction that the validation in `frame` last reported; 0 if it is unknown."""
    try:
        finished_fit_count = len(frame.f_locals["part_results"])
        if "parts" not in frame.f_locals:  # one fit for each learner
            return finished_fit_count / len(frame.f_locals["learners"])
        return float(frame.f_locals["parts"][finished_fit_count - 1]) if finished_fit_count else 0
    except (LookupError, TypeError):
        return 0

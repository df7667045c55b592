"""Batching, and a thread pool map with progress reporting and cancellation."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, CancelledError, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

from .progress import iter_with_progress, progress_scope, report_progress, use_progress_callback

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_CPU_COUNT = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
# Each thread allocates its own working arrays, so this limit also bounds the memory use.
THREAD_COUNT = min(_CPU_COUNT or 1, 8)
_POLL_INTERVAL_SECONDS = 0.03

_blas_limit_lock = threading.Lock()
_blas_limit_stack = ExitStack()
_blas_limit_reference_count = 0


def split_into_slices(length: int, max_length: int) -> list[slice]:
    """Split ``range(length)`` into the fewest near-equal slices of at most `max_length` items."""
    count = -(-length // max(1, max_length))
    return [slice(i * length // count, (i + 1) * length // count) for i in range(count)]


@cache
def _get_blas_controller() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def _single_threaded_blas() -> Iterator[None]:
    """Limit BLAS to one thread. The limit is process-wide, so it is reference counted."""
    global _blas_limit_reference_count
    with _blas_limit_lock:
        _blas_limit_reference_count += 1
        if _blas_limit_reference_count == 1:
            _blas_limit_stack.enter_context(_get_blas_controller().limit(limits=1))
    try:
        yield
    finally:
        with _blas_limit_lock:
            _blas_limit_reference_count -= 1
            if _blas_limit_reference_count == 0:
                _blas_limit_stack.close()


def map_in_threads(
    function: Callable[[_Item], _Result], tasks: Sequence[_Item], use_threads: bool = True
) -> list[_Result]:
    """Return ``function(task)`` for each of `tasks`, in order.

    The progress callback runs on the calling thread. If it or a task raises, the other tasks stop
    at their next progress report.
    """
    if not (use_threads and len(tasks) > 1 and THREAD_COUNT > 1):
        return [function(task) for task in iter_with_progress(tasks)]
    task_progress, stop_event = [0.0] * len(tasks), threading.Event()

    def run_task(index: int) -> _Result:
        def record_progress(fraction: float) -> None:
            if stop_event.is_set():
                raise CancelledError
            task_progress[index] = fraction

        with use_progress_callback(record_progress):
            result = function(tasks[index])
        record_progress(1)
        return result

    with _single_threaded_blas(), progress_scope(1):
        executor = ThreadPoolExecutor(THREAD_COUNT)
        futures = [executor.submit(run_task, index) for index in range(len(tasks))]
        pending = set(futures)
        try:
            while pending:
                report_progress(sum(task_progress) / len(tasks))
                completed, pending = wait(pending, _POLL_INTERVAL_SECONDS, FIRST_EXCEPTION)
                for future in completed:
                    future.result()  # re-raises the task's exception
        finally:
            stop_event.set()
            executor.shutdown(cancel_futures=True)
    return [future.result() for future in futures]

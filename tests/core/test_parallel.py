"""The thread pool map: result order, progress, cancellation and the BLAS thread limit."""

import itertools
import threading

import pytest
from threadpoolctl import threadpool_info

from orangecontrib.intervalrough.core.parallel import map_in_threads
from orangecontrib.intervalrough.core.progress import report_progress, use_progress_callback


def get_blas_thread_counts(_task=None):
    return [library["num_threads"] for library in threadpool_info()]


def double_with_progress(value):
    report_progress(0.5)
    return value * 2


def test_map_in_threads_returns_results_in_task_order():
    assert map_in_threads(double_with_progress, range(50)) == list(range(0, 100, 2))


def test_map_in_threads_calls_progress_callback_only_on_calling_thread():
    callback_threads = set()

    with use_progress_callback(lambda _: callback_threads.add(threading.current_thread())):
        map_in_threads(double_with_progress, range(50))

    assert callback_threads == {threading.current_thread()}


def test_map_in_threads_stops_tasks_and_restores_blas_threads_on_cancellation():
    expected_counts, call_counter = get_blas_thread_counts(), itertools.count()

    def loop_forever(_task):
        while True:
            report_progress()

    def cancel_on_fourth_call(_fraction):
        if next(call_counter) > 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), use_progress_callback(cancel_on_fourth_call):
        map_in_threads(loop_forever, range(4))

    assert get_blas_thread_counts() == expected_counts


def test_map_in_threads_does_not_limit_blas_threads_when_run_serially():
    actual_counts = map_in_threads(get_blas_thread_counts, range(2), use_threads=False)

    assert actual_counts == [get_blas_thread_counts()] * 2


def test_map_in_threads_propagates_task_exception():
    with pytest.raises(ZeroDivisionError):
        map_in_threads(lambda task: 1 / task, [3, 2, 1, 0])

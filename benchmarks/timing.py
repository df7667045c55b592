"""Measurement of wall-clock time and peak memory."""

import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

_MAX_RUN_COUNT = 9


def measure_seconds(function: Callable[[], object], budget_seconds: float = 2) -> float:
    """Return the shortest time of `function`, repeating it until `budget_seconds` are used."""
    durations: list[float] = []
    while not durations or (sum(durations) < budget_seconds and len(durations) < _MAX_RUN_COUNT):
        start_time = time.perf_counter()
        function()
        durations.append(time.perf_counter() - start_time)
    return min(durations)


def get_peak_megabytes() -> float:
    """Return the peak resident memory of this process, which includes Orange and the data."""
    # Linux only. getrusage would count the parent's peak as well.
    status = Path("/proc/self/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def run_in_subprocess(function: Callable[..., Any], *arguments: object) -> Any:
    """Return `function(*arguments)` from a new process, which isolates its peak memory."""
    with ProcessPoolExecutor(1, get_context("spawn"), warnings.simplefilter, ("ignore",)) as pool:
        return pool.submit(function, *arguments).result()

"""Division of the progress range among nested scopes."""

import pytest

from orangecontrib.intervalrough.core.progress import (
    iter_with_progress,
    progress_scope,
    report_progress,
    use_progress_callback,
)


def test_progress_scope_and_iter_with_progress_divide_the_remaining_range():
    progress = []

    with use_progress_callback(progress.append):
        with progress_scope(0.2):
            report_progress(0.5)
        for _ in iter_with_progress("ab"):
            report_progress(0.5)
        report_progress()

    assert progress == pytest.approx([0, 0.1, 0.2, 0.4, 0.6, 0.8, 1])


def test_progress_scope_restores_the_range_after_an_exception():
    progress = []

    with use_progress_callback(progress.append):
        with pytest.raises(ValueError, match="failed"), progress_scope(0.5):
            raise ValueError("failed")
        report_progress(1)

    assert progress == [0, 1]

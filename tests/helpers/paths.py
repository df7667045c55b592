"""Directories that the tests read, and access to the optional third-party data."""

import json
from pathlib import Path

import pytest

import tests

PROJECT_DIRECTORY = Path(tests.__file__).parents[1]
TUTORIALS_DIRECTORY = PROJECT_DIRECTORY / "tutorials"
SHARED_DATA_DIRECTORY = PROJECT_DIRECTORY.parent / "shared" / "data"
requires_shared_data = pytest.mark.skipif(
    not SHARED_DATA_DIRECTORY.is_dir(), reason="the third-party data is not in ../shared/data"
)


def load_expected_results(file_name):
    """Return the records of a JSON Lines file in `SHARED_DATA_DIRECTORY`.

    Without that directory, return [None], so that a parametrized test has one case to skip.
    """
    if not SHARED_DATA_DIRECTORY.is_dir():
        return [None]
    lines = (SHARED_DATA_DIRECTORY / file_name).read_text("utf-8").splitlines()
    return [json.loads(line) for line in lines]

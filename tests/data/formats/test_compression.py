"""Compressed files, and known unsupported formats."""

import gzip
import zipfile

import pytest

from orangecontrib.intervalrough import IntervalDataError, read_intervals

from ...helpers.tables import get_bounds

pytestmark = pytest.mark.filterwarnings("error::orangecontrib.intervalrough.IntervalDataWarning")

CSV_TEXT = "t;k\n1-4;a\n2-6;b\n"
EXPECTED_BOUNDS = {"t": [[1, 4], [2, 6]]}


def test_read_intervals_decompresses_gzip(tmp_path):
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(CSV_TEXT.encode()))

    assert get_bounds(read_intervals(tmp_path / "t.csv.gz")) == EXPECTED_BOUNDS


def test_read_intervals_ignores_macos_metadata_in_a_zip_archive(tmp_path):
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        for name in "a/t.csv", "a/.DS_Store", "__MACOSX/a/._t.csv":
            archive.writestr(name, CSV_TEXT)

    assert get_bounds(read_intervals(tmp_path / "t.zip")) == EXPECTED_BOUNDS


def test_read_intervals_names_an_unsupported_format(read_text_as_intervals):
    with pytest.raises(IntervalDataError, match="SODAS .sds file"):
        read_text_as_intervals("SODAS = (", name="t.sds")

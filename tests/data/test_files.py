"""`read_intervals`, the registration of the file formats with Orange, and invalid files."""

import inspect
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from Orange.data import Table
from Orange.data.io import CSVReader, ExcelReader, FileFormat, PickleReader

from orangecontrib.intervalrough import (
    EntropyReduct,
    IntervalDataError,
    examine_intervals,
    read_intervals,
)
from orangecontrib.intervalrough.data import files

from ..helpers.tables import get_bounds, make_interval_table
from .formats.sample_files import DIALECT_TEXTS, RSDA_TEXT, SODAS_TEXT, make_delimited_text


def get_defaults(function):
    """Return the default of each parameter that has one."""
    return {
        name: parameter.default
        for name, parameter in inspect.signature(function).parameters.items()
        if parameter.default is not parameter.empty
    }


def test_read_intervals_has_the_pairing_parameters_and_defaults():
    assert get_defaults(read_intervals) == {"sheet": None, **get_defaults(examine_intervals)}


def test_read_intervals_forwards_every_argument(tmp_path, monkeypatch):
    path = tmp_path / "table.csv"
    path.write_text("a_min,a_max\n1,2\n3,4\n")
    expected_arguments = {name: object() for name in get_defaults(examine_intervals)}
    monkeypatch.setattr(files, "pair_intervals", lambda _, **arguments: arguments)

    assert read_intervals(path, **expected_arguments) == expected_arguments


def test_read_intervals_reads_a_compressed_pickle(tmp_path):
    PickleReader.write(str(tmp_path / "table.pkl.gz"), Table("iris"))

    assert len(read_intervals(tmp_path / "table.pkl.gz")) == 150


def test_read_intervals_rejects_a_pickle_in_a_zip_archive(tmp_path):
    Table("iris").save(str(tmp_path / "table.pkl"))
    with zipfile.ZipFile(tmp_path / "table.zip", "w") as archive:
        archive.write(tmp_path / "table.pkl", "table.pkl")

    with pytest.raises(IntervalDataError, match=r"^Cannot read 'table.zip'\. It is a ZIP archive"):
        read_intervals(tmp_path / "table.zip")


@pytest.mark.parametrize("suffix", [".tab", ".csv", ".pkl"])
def test_table_saved_by_orange_keeps_its_tags_and_precision(suffix, tmp_path):
    columns = {"1-3 温度": [(1234567.891, 1234567.892), (1e-20, 0.1)], "s": ["{a, b}", "{b}"]}
    data, path = make_interval_table(columns, "AB"), tmp_path / f"table{suffix}"
    data.save(str(path))

    for reloaded in Table(str(path)), read_intervals(path):
        assert get_bounds(reloaded) == get_bounds(data)
        assert EntropyReduct().search(reloaded).scores == EntropyReduct().search(data).scores


def test_interval_file_claims_only_extensions_that_orange_does_not_read():
    assert FileFormat.readers[".csv"] is FileFormat.writers[".csv"] is CSVReader
    assert FileFormat.readers[".xlsx"] is ExcelReader
    assert FileFormat.readers[".xml"] is files.IntervalFile


BINARY_FILE_NAMES = ["table.xlsx", "table.xls", "table.pkl", "table.csv.gz"]


@pytest.mark.parametrize("name", BINARY_FILE_NAMES)
def test_read_intervals_rejects_a_missing_file(name, tmp_path):
    with pytest.raises(IntervalDataError, match=f"Cannot open .*{name}"):
        read_intervals(tmp_path / name)


@pytest.mark.parametrize("name", BINARY_FILE_NAMES)
def test_read_intervals_rejects_text_with_a_binary_extension(name, read_text_as_intervals):
    with pytest.raises(IntervalDataError, match=name):
        read_text_as_intervals(make_delimited_text(), name=name)


FUZZ_TOKENS = [
    *("1", "2.5", "3,5", "a", "min", "max", "x_lo", "x_hi", "V1", "V2", "$I", "$S", "$C"),
    *('"', "[", "]", "{", "}", "-", " ", "2020-01-02", "n/a", "<a>", "c#", "d", "class"),
]
random_cells = st.lists(st.sampled_from(FUZZ_TOKENS), max_size=2).map("".join)
random_rows = st.lists(st.lists(random_cells, max_size=5), max_size=6)
random_tables = st.builds(make_delimited_text, st.sampled_from(",;\t "), rows=random_rows)


@st.composite
def draw_corrupted_text(draw):
    """Replace up to 30 characters of a valid file with one token."""
    text = draw(st.sampled_from([RSDA_TEXT, SODAS_TEXT, *DIALECT_TEXTS.values()]))
    start = draw(st.integers(0, len(text)))
    replacement = draw(st.sampled_from(["", *FUZZ_TOKENS, "\n", ";"]))
    return text[:start] + replacement + text[start + draw(st.integers(0, 30)) :]


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::UserWarning")
@given(draw_corrupted_text() | random_tables | st.text())
def test_read_intervals_returns_ordered_bounds_or_raises_interval_data_error(
    tmp_path_factory, text
):
    path = tmp_path_factory.getbasetemp() / "fuzzed.csv"
    path.write_bytes(text.encode())

    try:
        bounds = get_bounds(read_intervals(path))
    except IntervalDataError as error:
        assert str(error).endswith((".", ")"))
    else:
        assert all(lo <= hi for column in bounds.values() for lo, hi in filter(None, column))

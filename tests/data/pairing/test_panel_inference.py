"""Inference, explicit choice and persistence of the subject and the time."""

import numpy as np
import pytest
from Orange.data import Domain, Table
from Orange.preprocess import Continuize, Impute

from orangecontrib.intervalrough import IntervalDataError, pair_intervals, read_intervals
from orangecontrib.intervalrough.data.files import RSDAFile

from ...helpers.pairing import get_panel_names, make_keyed_table
from ...helpers.paths import SHARED_DATA_DIRECTORY, requires_shared_data
from ...helpers.tables import make_raw_table

pytestmark = pytest.mark.filterwarnings("ignore::orangecontrib.intervalrough.IntervalDataWarning")

ROW_INDICES = np.arange(60)
PANEL_YEARS = 2000.0 + ROW_INDICES % 6
RANDOM_YEARS = np.random.default_rng(0).integers(2000, 2004, 60)
DATES = [f"{1 + i % 28}.{1 + i // 28}.2020" for i in ROW_INDICES]
CLASSES_BY_KEY = "A" * 30 + "B" * 30
ALTERNATING_CLASSES = "AB" * 30


def make_patient_table():
    return make_keyed_table("patient", year=PANEL_YEARS, size=[(1, 2)] * 60)


@pytest.mark.parametrize("name", ["patient", "Subject ID", "customer_no", "id", "station"])
def test_infer_panel_columns_makes_repeated_identifier_the_subject_and_a_meta(name):
    actual = pair_intervals(make_keyed_table(name))

    assert get_panel_names(actual) == (name, None)
    assert actual.domain[name] in actual.domain.metas


@pytest.mark.parametrize("name", ["colour", "sex", "maker", "Company Names type", "job title"])
@pytest.mark.parametrize("classes", [CLASSES_BY_KEY, ALTERNATING_CLASSES], ids=["by key", "mixed"])
def test_infer_panel_columns_keeps_ordinary_category_as_feature(name, classes):
    actual = pair_intervals(make_keyed_table(name, classes, year=PANEL_YEARS))

    assert get_panel_names(actual)[0] is None
    assert actual.domain[name] in actual.domain.attributes


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        pytest.param({}, (None, None), id="no evidence"),
        pytest.param({"year": RANDOM_YEARS}, (None, None), id="years that form no panel"),
        pytest.param({"classes": CLASSES_BY_KEY}, (None, None), id="uncorrelated rows"),
        pytest.param(
            {"classes": CLASSES_BY_KEY, "size": ROW_INDICES // 6 + 0.5},
            ("city", None),
            id="correlated rows",
        ),
        pytest.param({"year": PANEL_YEARS}, ("city", "year"), id="panel"),
    ],
)
def test_infer_panel_columns_requires_location_to_determine_target_or_form_panel(columns, expected):
    assert get_panel_names(pair_intervals(make_keyed_table("city", **columns))) == expected


def test_infer_panel_columns_ignores_category_identifier():
    assert get_panel_names(pair_intervals(make_keyed_table("category_id"))) == (None, None)


@pytest.mark.parametrize(
    ("columns", "expected_time"),
    [
        ({"x": ROW_INDICES, "when": DATES}, "when"),
        ({"x": ROW_INDICES, "date of birth": DATES}, None),
        ({"year": np.sort(PANEL_YEARS)}, "year"),
        ({"year built": np.sort(PANEL_YEARS)}, None),
    ],
)
def test_infer_panel_columns_selects_date_or_sorted_year_of_observation(columns, expected_time):
    assert get_panel_names(pair_intervals(make_raw_table(columns))) == (None, expected_time)


@pytest.mark.parametrize("dataset_name", ["iris", "housing", "heart_disease", "zoo", "titanic"])
def test_infer_panel_columns_finds_none_in_orange_dataset(dataset_name):
    assert get_panel_names(pair_intervals(Table(dataset_name))) == (None, None)


@pytest.mark.slow
@requires_shared_data
@pytest.mark.parametrize(
    ("study", "target", "expected"),
    [
        ("county_region", "class", ("state", None)),
        ("office_occupancy", "class", (None, "day")),
        ("texas_housing", "target", ("city", "year")),
        ("pbc_long", "outcome", ("id", "day")),
        ("car_prices", "Cars Prices", (None, None)),
    ],
)
def test_infer_panel_columns_on_study_with_and_without_target(study, target, expected):
    path = SHARED_DATA_DIRECTORY / "studies" / f"{study}.csv"

    assert get_panel_names(read_intervals(path, target)) == expected
    assert get_panel_names(read_intervals(path)) == expected


def test_pair_intervals_with_empty_subject_and_time_disables_inference_for_later_pairing():
    actual = pair_intervals(make_patient_table(), subject="", time="")

    assert get_panel_names(actual) == (None, None)
    assert get_panel_names(pair_intervals(actual)) == (None, None)
    assert actual.domain["patient"] in actual.domain.attributes


def test_pair_intervals_uses_explicit_subject_and_time():
    actual = pair_intervals(make_keyed_table("colour"), subject="Colour", time="x")

    assert get_panel_names(actual) == ("colour", "x")


def test_pair_intervals_keeps_subject_as_feature_for_explicit_role():
    actual = pair_intervals(make_patient_table(), roles={"patient": "feature"})

    assert get_panel_names(actual)[0] == "patient"
    assert actual.domain["patient"] in actual.domain.attributes


@pytest.mark.parametrize(
    "options", [{"subject": "", "time": ""}, {"roles": {"patient": "feature"}}]
)
def test_pair_intervals_does_not_modify_input_variables(options):
    table = make_patient_table()

    pair_intervals(table, **options)

    assert not any(variable.attributes for variable in table.domain)


@pytest.mark.parametrize(
    ("options", "pattern"),
    [
        ({"subject": "class"}, "subject.*'class'"),
        ({"subject": "year", "time": "year"}, "'year'.*both the subject and the time"),
    ],
)
def test_pair_intervals_rejects_invalid_subject(options, pattern):
    with pytest.raises(IntervalDataError, match=pattern):
        pair_intervals(make_patient_table(), **options)


@pytest.fixture
def panel_table():
    return pair_intervals(
        make_keyed_table("colour", year=PANEL_YEARS), subject="colour", time="year"
    )


def test_panel_roles_survive_orange_transformations(panel_table):
    domain = panel_table.domain

    for actual in (
        Table.concatenate([panel_table[:9], panel_table[30:]]),
        panel_table.transform(Domain([], domain.class_var, [domain["year"], domain["colour"]])),
        Continuize()(Impute()(panel_table)),
    ):
        assert get_panel_names(actual) == ("colour", "year")


def test_panel_roles_survive_saving(panel_table, tmp_path):
    tab_path, rsda_path = tmp_path / "table.tab", tmp_path / "table.csv"
    panel_table.save(str(tab_path))
    RSDAFile.write(str(rsda_path), panel_table)

    for actual in Table(str(tab_path)), read_intervals(tab_path), read_intervals(rsda_path):
        assert get_panel_names(actual) == ("colour", "year")


def test_pair_intervals_removes_stored_subject_and_keeps_stored_time(panel_table):
    assert get_panel_names(pair_intervals(panel_table, subject="")) == (None, "year")

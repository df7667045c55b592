"""Coverings as papers print them."""

import numpy as np
import pytest

from orangecontrib.intervalrough import (
    EntropyReduct,
    IntervalDataError,
    IntervalDataWarning,
    read_intervals,
)
from orangecontrib.intervalrough.data.formats.coverings import try_read_coverings

BLOCKS = {
    "price": "{x1, x2, x3}, {x3, x10}",
    "color": "{x1, x3}, {x2, x10}",
    "size": "{x1, x2, x3, x10}, {x1}",
    "U/D": "{x1, x2}, {x3, x10}",
}


def get_cells(data, name):
    return [str(row[name]) for row in data]


@pytest.mark.parametrize(
    "template",
    ["@ = {#}", "@: C1 = {#}.", "@: #", "@ #", "@\t#", '@,"#"', '@,"{#}"', "@ = {#\n}", "@,#"],
)
def test_layouts(tmp_path, template):
    path = tmp_path / "houses.txt"
    lines = [template.replace("@", name).replace("#", blocks) for name, blocks in BLOCKS.items()]
    path.write_text("\n".join(lines))
    data = read_intervals(path)
    assert get_cells(data, "Object") == ["x1", "x2", "x3", "x10"]
    assert get_cells(data, "price") == ["{block 1}", "{block 1}", "{block 1, block 2}", "{block 2}"]
    assert get_cells(data, "color") == ["block 1", "block 2", "block 1", "block 2"]
    assert data.domain.class_var.name == "U/D"
    assert len(data.domain.attributes) == 3
    reducts = EntropyReduct(mode="covering").all_reducts(data)
    # Only price discerns x2 from x10, only color x2 from x3, and only size x1 from x3.
    assert list(reducts) == [("price", "color", "size")]


def test_labels_universe_ellipsis_and_uncovered_objects():
    text = (
        "Example 5\nU = {x₁, …, x₄}\nprice: high = {x1, ..., x3},\n{x3}\nd: {x1, x2}, {x2, x3, x4}"
    )
    with pytest.warns(IntervalDataWarning, match="'price' has 'x4'"):
        data = try_read_coverings(text)
    assert get_cells(data, "price") == ["{high}", "{high}", "{block 2, high}", "?"]
    assert data.domain.class_var is None  # the blocks of d overlap
    np.testing.assert_array_equal(data.X.shape, (4, 2))


@pytest.mark.parametrize(
    "text",
    [
        "name,a,b\nx1,{p},{q}\nx2,{q},{p}",
        "x1,{p},{q}\nx2,{p},{r}",
        'name,a\nx1,"{p, q}"\nx2,"{p, q}"',
        "a,b\n{p},{q}\n{q},{p}",
        '{"a": {"b": 1}}',
    ],
)
def test_set_valued_tables_are_not_coverings(text):
    assert try_read_coverings(text) is None


@pytest.mark.parametrize(
    ("line", "expected"), [("b = {{x1, x2}, {x3", "the line 'b = "), ("b: {x1, ...}", "ellipsis")]
)
def test_errors_name_the_line(line, expected):
    with pytest.raises(IntervalDataError, match=expected):
        try_read_coverings("a = {{x1, x2}, {x3}}\n" + line)

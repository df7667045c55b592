import pytest

from orangecontrib.intervalrough.core.messages import conjugate_verb


@pytest.mark.parametrize(
    ("plural", "singular"),
    [("meet", "meets"), ("match", "matches"), ("are", "is"), ("were", "was"), ("have", "has")],
)
def test_conjugate_verb_returns_singular_only_for_count_of_one(plural, singular):
    assert [conjugate_verb(plural, count) for count in (0, 1, 2)] == [plural, singular, plural]

"""English formatting of lists, counts and verb agreement in messages."""

from collections.abc import Iterable


def format_names(names: Iterable[str], max_count: int = 5) -> str:
    """Quote and join the first `max_count` names, as in ``'a', 'b' and 3 more``."""
    items = [f"'{name}'" for name in names]
    if len(items) > max_count:
        items[max_count:] = [f"{len(items) - max_count} more"]
    return join_with_and(items)


def join_with_and(items: list[str]) -> str:
    """Join `items`, as in ``a, b and c``."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def format_count(count: int, noun: str, plural: str = "") -> str:
    """Return `count` with its noun, as in ``1 row`` or ``1,200 rows``."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def conjugate_verb(plural_verb: str, count: int) -> str:
    """Return the form of `plural_verb` that agrees with a subject of `count` items."""
    if count != 1:
        return plural_verb
    suffix = "es" if plural_verb.endswith(("ch", "sh", "s", "x")) else "s"
    return {"are": "is", "were": "was", "have": "has"}.get(plural_verb, plural_verb + suffix)

"""Keyset pagination."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Page[Item, Cursor]:
    rows: Sequence[Item]
    next: Cursor | None  # the `after` of the next page, or None on the last page


def build_page[Item, Cursor](
    rows: Sequence[Item], limit: int, get_cursor: Callable[[Item], Cursor]
) -> Page[Item, Cursor]:
    """Return the first `limit` of `rows`, which must have been fetched with a limit of `limit + 1`."""
    return Page(rows[:limit], get_cursor(rows[limit - 1]) if len(rows) > limit else None)

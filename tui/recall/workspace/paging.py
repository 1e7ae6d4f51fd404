"""Results for a screen, of which only a few pages are held at a time."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from recall.model.view import View

Row = TypeVar("Row")

PAGE_ROWS = 20
_PAGES_KEPT = 32

HitFinder = Callable[[str], Sequence[tuple[int, int]]]
"""Returns the start and end of each of the query's words in a text."""


def no_hits(_text: str) -> Sequence[tuple[int, int]]:
    return ()


@dataclass
class PagedRows(Generic[Row]):
    view: View = field(default_factory=View)
    total: int = 0
    exact: int = 0  # this many, the first ones, have every word of the query
    find_hits: HitFinder = no_hits
    corrected: str | None = None  # the query as it was searched for, if it was respelt
    complete: bool = True  # the index covers everything
    _pages: dict[int, list[Row]] = field(default_factory=dict)

    def at(self, position: int) -> Row | None:
        """Return a row, or None if its page is not loaded."""
        page, offset = divmod(position, PAGE_ROWS)
        rows = self._pages.get(page, ())
        return rows[offset] if offset < len(rows) else None

    def first_missing_page(self, positions: Iterable[int]) -> int | None:
        pages = (position // PAGE_ROWS for position in positions)
        return next((page for page in pages if page not in self._pages), None)

    def add_page(self, page: int, rows: list[Row]) -> None:
        self._pages[page] = rows
        if len(self._pages) > _PAGES_KEPT:
            del self._pages[next(iter(self._pages))]


def pages_around(cursor: int) -> range:
    middle = cursor // PAGE_ROWS
    return range(max(middle - 1, 0), middle + 2) if cursor else range(1)

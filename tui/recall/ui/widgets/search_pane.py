"""A search box over a table that holds only some pages of its rows, and the loading of both."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, Generic, NamedTuple, TypeVar

from textual import on
from textual.cache import LRUCache
from textual.content import Content
from textual.message import Message
from textual.strip import Strip

from recall.model.errors import Interrupted
from recall.model.text import count, one_line
from recall.model.view import View
from recall.ui.base import RecallWidget
from recall.ui.textual_internals import changing_titles, paint_now
from recall.ui.widgets.lines import CursorList, Frame
from recall.ui.widgets.search_box import SearchBox
from recall.ui.widgets.theme_styles import Piece, ThemeStyles
from recall.workspace.core import Workspace
from recall.workspace.paging import PagedRows

Rows = TypeVar("Rows", bound=PagedRows[Any])
Table = TypeVar("Table", bound="PagedTable[Any]")

_ROWS_AHEAD = 10
_SLOW_SECONDS = 0.25  # a query that takes longer is announced


class ViewPosition(NamedTuple):
    """A view, and where in it the cursor is: on `row_id` if that is among the results."""

    view: View
    cursor: int = 0
    top: int = 0
    row_id: int | None = None


class PagedTable(CursorList, Generic[Rows]):
    """Draws the rows that it is given, and asks for those that it lacks."""

    HEADER_LINES = 1

    class Moved(Message):
        """The cursor is on another row."""

    class NeedsRows(Message):
        """Rows on or near the screen are not loaded."""

    def __init__(self, rows: Rows) -> None:
        super().__init__("table")
        self.rows = rows
        # A move of the cursor then draws two rows, which saves a sixth of its work.
        self.row_cache: LRUCache[tuple[object, ...], Strip] = LRUCache(256)

    @property
    def length(self) -> int:
        return self.rows.total

    @property
    def row_id(self) -> int | None:
        """What the row under the cursor is known by, or None if it is not loaded."""
        raise NotImplementedError

    def missing_page(self) -> int | None:
        """Return a page that is needed for the cursor, the visible rows or a few around them."""
        ahead = _ROWS_AHEAD if self.cursor else 0  # most results are typed past
        end = min(self.top + self.page_height + ahead, self.length)
        wanted = [self.cursor, *range(max(self.top - _ROWS_AHEAD, 0), end)]
        return self.rows.first_missing_page(wanted) if self.length else None

    def show(self, rows: Rows, cursor: int, top: int) -> None:
        self.rows = rows
        self.row_cache.clear()
        self.place(cursor, top)

    def set_empty_lines(self, lines: Sequence[str]) -> None:
        if lines != self.empty_lines:
            self.empty_lines = lines
            self.refresh()

    def show_shifted(self, rows: Rows, shift: int) -> None:
        """Show the same view again, in which the cursor's row has moved by `shift` rows.

        The shift is relative because the user may have moved on while the rows were read.
        """
        self.show(rows, self.cursor + shift, self.top + shift if self.top else 0)

    def cursor_styles(self) -> ThemeStyles:
        searching = self.parent is not None and self.parent.has_pseudo_class("focus-within")
        return self.theme_styles.under_cursor(searching)

    def draw(self, width: int, height: int) -> list[Strip]:
        lines = super().draw(width, height)
        if self.missing_page() is not None:
            self.post_message(self.NeedsRows())
        return lines

    def cursor_moved(self) -> None:
        self.post_message(self.Moved())


class SearchPane(Frame, RecallWidget, Generic[Rows, Table]):
    """Owns a view and its results. A subclass names the use cases that read them."""

    FIND_ROWS: Callable[[Workspace, View, int, int | None], tuple[Rows, int]]
    READ_PAGE: Callable[[Workspace, Rows, int], list[Any]]

    class Loaded(Message):
        """The table has new rows, or at last the row under its cursor."""

    def __init__(self, table: Table, view: View, examples: str) -> None:
        self.table = table
        self.search_box = SearchBox(table, examples)
        super().__init__(self.search_box, table, id="results", classes="pane")
        self.view = replace(view, query=one_line(view.query))
        self._requested: ViewPosition | None = None
        self._outdated = False
        self._idle = asyncio.Event()
        self._idle.set()
        self._slow = False
        self._job_status = ""

    def on_mount(self) -> None:
        self.search_box.set_query(self.view.query)

    # Changing the view

    @on(SearchBox.Changed)
    def _query_typed(self, event: SearchBox.Changed) -> None:
        event.stop()
        paint_now(self.search_box)
        if self.search_box.value != self.view.query:
            self.show(replace(self.view, query=self.search_box.value))

    def show(self, view: View) -> None:
        self.go(ViewPosition(view))

    def go(self, position: ViewPosition) -> None:
        self.search_box.set_query(position.view.query)
        self.view = replace(position.view, query=self.search_box.value)
        self._requested = position._replace(view=self.view)
        self.session.interrupt()
        self._start_loading()

    def reload(self) -> None:
        """Read the view again, keeping the cursor on its row and that row on its line."""
        self._outdated = True
        self._start_loading()

    @property
    def position(self) -> ViewPosition:
        table = self.table
        if table.rows.view != self.view:
            return ViewPosition(self.view)
        return ViewPosition(self.view, table.cursor, table.top, table.row_id)

    # Loading rows

    @property
    def is_idle(self) -> bool:
        return self._idle.is_set()

    async def wait_for_rows(self) -> Rows:
        """Wait until the table shows what was asked for last, and return that."""
        await self._idle.wait()
        rows: Rows = self.table.rows
        return rows

    @on(PagedTable.Moved)
    def _cursor_moved(self) -> None:
        if self.table.row_id is None:
            self._start_loading()

    @on(PagedTable.NeedsRows)
    def _start_loading(self) -> None:
        if self._idle.is_set():
            self._idle.clear()
            self.run_worker(self._load, group="rows")

    async def _load(self) -> None:
        """Run one query at a time, the most urgent first, until the table lacks nothing."""
        timer = asyncio.get_running_loop().call_later(_SLOW_SECONDS, self._set_slow, True)
        try:
            while True:
                with suppress(Interrupted):
                    if self._requested:
                        await self._load_view(self._requested)
                    elif (page := self.table.missing_page()) is not None:
                        await self._load_page(page)
                    elif self._outdated:
                        await self._load_again()
                    else:
                        return
        finally:
            timer.cancel()
            self._set_slow(False)
            self._idle.set()

    async def _find(self, position: ViewPosition) -> tuple[Rows, int]:
        (view, near, _, row_id), height = position, self.table.page_height

        def find(workspace: Workspace) -> tuple[Rows, int]:
            rows, cursor = self.FIND_ROWS(workspace, view, near, row_id)
            for row in range(max(cursor - height, 0), min(cursor + height, rows.total)):
                if (page := rows.first_missing_page([row])) is not None:  # in a tall table
                    rows.add_page(page, self.READ_PAGE(workspace, rows, page))
            return rows, cursor

        return await self.session.query(find)

    async def _load_view(self, position: ViewPosition) -> None:
        self._outdated = False
        try:
            rows, cursor = await self._find(position)
        finally:
            if still_wanted := self._requested is position:
                self._requested = None
        if still_wanted:
            self.table.show(rows, cursor, position.top + cursor - position.cursor)
            self.rows_loaded()

    async def _load_page(self, page: int) -> None:
        rows, had_row = self.table.rows, self.table.row_id is not None
        rows.add_page(page, await self.session.query(self.READ_PAGE, rows, page))
        self.table.refresh()
        if not had_row:
            self.rows_loaded()

    async def _load_again(self) -> None:
        self._outdated, position = False, self.position
        rows, cursor = await self._find(position)
        self.table.show_shifted(rows, cursor - position.cursor)
        self.rows_loaded()

    def rows_loaded(self) -> None:
        if self.table.length:
            paint_now(self.table)
        self.show_titles()
        paint_now(self.table)  # the empty state, which comes with the titles
        self.post_message(self.Loaded())

    # The border

    def show_titles(self) -> None:
        """Set the table's empty state, and call `show_count`."""
        raise NotImplementedError

    def notes(self) -> Sequence[Piece]:
        """List what else the lower border says."""
        return ()

    def show_count(self, noun: str, filters: Sequence[str]) -> None:
        rows = self.table.rows
        parts = [Content(count(rows.total, "result" if rows.view.query.strip() else noun))]
        if rows.corrected:
            parts[0] += Content.styled(f" for “{one_line(rows.corrected)}”", "$text-warning")
        if rows.exact < rows.total:
            words = f"{rows.exact:,} with every word" if rows.exact else "none with every word"
            parts.append(Content.styled(words, "not bold $text-muted"))
        parts += (Content.styled(one_line(word), "$text-secondary") for word in filters)
        with changing_titles(self):
            self.border_title = Content(" · ").join(parts)
        self.show_subtitle()

    def show_job_status(self, status: str) -> None:
        if status != self._job_status:
            self._job_status = status
            self.show_subtitle()

    def _set_slow(self, slow: bool) -> None:
        if slow != self._slow:
            self._slow = slow
            self.show_subtitle()

    def show_subtitle(self) -> None:
        notes = (
            (self._job_status or ("searching…" if self._slow else ""), "$text-muted"),
            ("" if self.table.rows.complete else "results may be incomplete", "$text-warning"),
            *self.notes(),
        )
        with changing_titles(self):
            self.border_subtitle = Content(" · ").join(
                Content.styled(text, style) for text, style in notes if text
            )

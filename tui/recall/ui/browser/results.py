"""The search box above the result table, and the loop that keeps the table filled.

A typed letter changes the view (`ResultsPane.go`), which interrupts the running query. One worker
then runs the newest query on the session's query thread, and hands its rows to the table.
"""

from collections.abc import Sequence

from textual import on, work

from recall.model.entry import Entry
from recall.model.errors import InvalidInput
from recall.model.text import count, one_line
from recall.model.view import EVERYTHING, Archived, Filters, View
from recall.ui import views
from recall.ui.browser.table import ResultTable
from recall.ui.widgets.bars import filter_words
from recall.ui.widgets.search_pane import SearchPane, ViewPosition
from recall.ui.widgets.theme_styles import Piece
from recall.workspace import browsing, entries, find
from recall.workspace.browsing import Facets, ResultRows

_MAX_MARKS = 10_000


class ResultsPane(SearchPane[ResultRows, ResultTable]):
    """Owns the view, its results, and which of the entries are selected."""

    FIND_ROWS, READ_PAGE = staticmethod(browsing.find_rows), staticmethod(browsing.read_page)

    def __init__(self, view: View) -> None:
        super().__init__(ResultTable(), view, "tag:api, is:stale")
        self.followed_id: int | None = None  # an entry that is shown in place of the cursor's
        self._advice: Sequence[str] = ()
        self._conversations = 0  # how many match the query too
        self.new_sources = 0  # in this checkout

    @on(ResultTable.HeadingClicked)
    def _heading_clicked(self, event: ResultTable.HeadingClicked) -> None:
        self.show(views.sort_by(self.view, event.key))

    def go(self, position: ViewPosition, followed_id: int | None = None) -> None:
        self.followed_id = followed_id
        super().go(position)

    @work(group="completions", exclusive=True)
    async def load_completions(self, filters: Filters) -> None:
        self.search_box.set_completions(await self.session.read(browsing.completions, filters))

    def rows_loaded(self) -> None:
        rows = self.table.rows
        if self.table.entry_id == self.followed_id:
            self.followed_id = None
        if rows.total:
            self._advice = ()
        if not rows.view.query.strip():
            self._conversations = 0
        super().rows_loaded()
        if not (rows.total or rows.store_is_empty):
            self._load_advice()
        if rows.refinable:
            self._search_by_meaning()
        if rows.view.query.strip():
            self._count_conversations()

    @work(group="conversations", exclusive=True)
    async def _count_conversations(self) -> None:
        await self.app.wait_for_key_pause()
        view = self.view
        found = await self.session.query(browsing.matching_conversations, view)
        if view == self.view and found != self._conversations:
            self._conversations = found
            self.show_subtitle()

    @work(group="advice", exclusive=True)
    async def _load_advice(self) -> None:
        """Suggest what would find something. The last advice stays meanwhile, against flicker."""
        await self.app.wait_for_key_pause()
        rows = self.table.rows
        if rows.total:
            return
        advice = await self.session.query(find.advice, rows.view)
        if self.table.rows is rows:
            self._advice = advice
            self.show_titles()

    @work(group="meaning", exclusive=True)
    async def _search_by_meaning(self) -> None:
        """Add what the model finds, on another thread so that no text search waits for it."""
        table, by_text = self.table, self.table.rows
        await self.app.wait_for_key_pause()
        if table.rows is not by_text or self.view != by_text.view:
            return
        position = self.position if table.cursor else ViewPosition(self.view)
        rows, cursor = await self.session.background(
            browsing.find_rows, position.view, position.cursor, position.row_id, by_meaning=True
        )
        if table.rows is by_text and self.is_idle:
            table.show_shifted(rows, cursor - position.cursor)
            self.rows_loaded()

    # The selected entries

    @property
    def shown_id(self) -> int | None:
        return self.table.entry_id if self.followed_id is None else self.followed_id

    @on(ResultTable.Moved)
    def _stop_following(self) -> None:
        self.followed_id = None

    async def shown_entry(self) -> Entry:
        await self.wait_for_rows()
        if (entry_id := self.shown_id) is None:
            raise InvalidInput("There is no entry here: change the search or the filters.")
        return await self.session.read(entries.get, entry_id)

    async def selected_entries(self) -> list[Entry]:
        """Return the marked entries, without their details, or else the one that is shown."""
        marked = await self.session.read(entries.many, list(self.table.marked), details_limit=0)
        return marked or [await self.shown_entry()]

    async def toggle_mark(self) -> None:
        await self.wait_for_rows()
        if (entry_id := self.shown_id) is not None:
            self.table.toggle_mark(entry_id)
            if self.screen.focused is self.table:
                self.table.action_move(1)

    async def toggle_all_marks(self) -> None:
        rows = await self.wait_for_rows()
        if self.table.marked:
            self.table.set_marks(())
        elif rows.total > _MAX_MARKS:
            raise InvalidInput(f"At most {_MAX_MARKS:,} entries can be marked: narrow the search.")
        else:
            self.table.set_marks(await self.session.read(browsing.all_ids, rows))

    # The border and the empty state

    def show_facets(self, facets: Facets) -> None:
        self.table.choose_columns(facets)
        self.show_titles()

    def offer_sources(self, number: int) -> None:
        if number != self.new_sources:
            self.new_sources = number
            self.show_titles()

    def _offer(self) -> str:
        waiting = count(self.new_sources, "new source")
        return f"{self.key_for('browser.sync')} takes in {waiting}" if self.new_sources else ""

    def show_titles(self) -> None:
        table, rows = self.table, self.table.rows
        table.set_empty_lines([] if rows.total else self._empty_state(rows))
        file_name = table.file_names.get(rows.view.filters.origin_path or "", "")
        self.show_count("entry", filter_words(rows.view.filters, file_name))

    @on(ResultTable.MarksChanged)
    def _marks_changed(self) -> None:
        self.show_subtitle()

    def notes(self) -> list[Piece]:
        marked, found = len(self.table.marked), self._conversations
        also = f"{count(found, 'conversation')} {'matches' if found == 1 else 'match'} too"
        also += f" ({self.key_for('browser.conversations')})"
        return [
            (also if found else "", "$text-secondary"),
            (self._offer() if self.table.rows.total and not found else "", "$text-secondary"),
            (f"{marked:,} marked" if marked else "", "bold $text-success"),
        ]

    def _empty_state(self, rows: ResultRows) -> list[str]:
        if rows.store_is_empty:
            new, demo, palette = (
                self.key_for(f"browser.{id}") for id in ("new", "demo", "palette")
            )
            return [
                "Nothing is remembered yet.",
                f"{new} writes an entry; {demo} opens a demo.",
                f"{self.key_for('browser.conversations')} shows your conversations with agents.",
                f"Press {palette} to sync your agents' notes, or to wire an agent.",
            ]
        filters = rows.view.filters
        narrowed = rows.view.query or filter_words(filters)
        ways_out = (
            (narrowed, "app.back", "clears the search"),
            (filters.scope != EVERYTHING, "browser.scope", "shows all projects"),
            (filters.archived is Archived.EXCLUDE, "browser.archived", "adds the archive"),
        )
        if self.new_sources and not narrowed:
            return ["This project's memory is not here yet.", f"{self._offer()}."]
        return [
            "Nothing matches." if narrowed else f"Nothing in {one_line(filters.scope.label)} yet.",
            *map(one_line, self._advice),
            " · ".join(f"{self.key_for(id)} {words}" for helps, id, words in ways_out if helps),
        ]

"""The main screen: it lays out the panes, passes messages between them, and binds the keys.

Each pane loads its own data. The screen keeps only the history that Esc goes back through.
"""

import asyncio
import gc
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import Any, NamedTuple

from textual import events, on, work
from textual.app import ComposeResult
from textual.screen import Screen
from textual.widget import Widget

from recall.model.errors import Interrupted, InvalidInput
from recall.model.view import Archived, Jump, Scope, View
from recall.ui import views
from recall.ui.browser import actions
from recall.ui.browser.entry_panel import EntryPanel, PanelPosition, RelatedList
from recall.ui.browser.jobs import BackgroundJobs
from recall.ui.browser.opening import ScreenOpener
from recall.ui.browser.results import ResultsPane
from recall.ui.browser.sidebar import Sidebar, TagList
from recall.ui.browser.table import ResultTable
from recall.ui.browser.title import BrowserTitle
from recall.ui.keymap import key
from recall.ui.syntax import ENTRY_SYNTAX
from recall.ui.widgets.bars import HintLine
from recall.ui.widgets.facets import FacetList
from recall.ui.widgets.search_pane import ViewPosition
from recall.ui.widgets.view_tabs import ViewTabs
from recall.workspace import browsing, entries
from recall.workspace.browsing import EntryDetails

_COUNTED_AT_ONCE = 20_000  # with more entries than this, the sidebar fills after the first paint
_WARM_UP_QUERY = "warm"  # searched for once, so that the first letter typed finds the index loaded
_NOTHING_TO_LIST = {
    "tags": "No entry here has a tag.",
    "projects": "All entries here belong to one project.",
    "files": "No entry here mirrors a file.",
}
_FOR_THE_LIST = ("browser.mark", "browser.scope", "browser.new")
_FOR_AN_ENTRY = ("browser.copy", "browser.mark", "browser.edit")
_find, _copy, _change, _open = (
    partial(key, section=name) for name in ("find", "copy", "change", "open")
)


class _Visit(NamedTuple):
    """The state before a jump or a followed link, which Esc restores."""

    results: ViewPosition
    followed_id: int | None
    panel: PanelPosition
    focused: Widget | None


class BrowserScreen(ScreenOpener):
    """With `welcome`, an empty store opens on the sources that were found."""

    SYNTAX = ENTRY_SYNTAX
    BINDINGS = [
        _find("browser.search", "slash", "search", "Search as you type", "search"),
        _copy("browser.copy", "c", "copy_context", "Copy the context summary", "copy context"),
        _copy("browser.copy_entry", "y", "copy_entry", "Copy this entry whole", "copy entry"),
        _copy("browser.mark", "space", "mark", "Mark or unmark the entry", "mark"),
        _copy("browser.mark_all", "m", "mark_all", "Mark all results, or none"),
        _change("browser.edit", "e", "edit(True)", "Edit the entry, or its file", "edit"),
        _change("browser.edit_here", "E", "edit(False)", "Edit here, even a mirrored entry"),
        _change("browser.archive", "d", "archive", "Archive or restore", "archive"),
        _open("browser.palette", "colon", "app.command_palette", "Find any command", "commands"),
        _open("browser.conversations", "h", "conversations", "Open the conversations"),
        _open("browser.stats", "s", "stats", "Open the statistics"),
        _open("browser.review", "r", "review", "Review changes and conflicts"),
        _find("browser.scope", "p", "scope", "Switch between project and all", "project/all"),
        _copy("browser.preview", "C", "preview", "Preview and trim the summary"),
        _change("browser.new", "n", "new", "Write a new entry", "new"),
        _change("browser.link", "l", "link", "Link to another entry"),
        _change("browser.link_similar", "L", "link_similar", "Link to the similar entry"),
        _change("browser.pin", "asterisk", "pin", "Pin or unpin"),
        _change("browser.move", "w", "move", "Move into AGENTS.md, CLAUDE.md or a rule"),
        _change("browser.revisions", "R", "revisions", "List revisions, to restore one"),
        _find("browser.importance", "i", "importance", "Filter by the next importance"),
        _find("browser.archived", "A", "archived", "Show archived: too, only, or not"),
        _find("browser.tags", "T", "list('tags')", "Go to the tags"),
        _find("browser.projects", "P", "list('projects')", "Go to the projects"),
        _find("browser.files", "F", "list('files')", "Go to the files"),
        _find("browser.sort", "o", "sort", "Sort by the next column"),
        _find("browser.reverse", "O", "reverse", "Reverse the order"),
        _open("browser.ask", "a", "ask", "Ask a question about the project"),
        _open("browser.timeline", "t", "timeline", "Open the timeline of decisions"),
        _open("browser.graph", "v", "graph", "Walk the graph around this entry"),
        _open("browser.inspect", "I", "inspect", "Inspect what the agents load"),
        _open("browser.status", "S", "status", "Show the status of store and agents"),
        _open("browser.sync", "U", "sync", "Sync sources, and choose which (recall sync)"),
        _open("browser.demo", "D", "demo", "Open the demo, on an empty store"),
        _find("browser.next_pane", "tab", "focus_next", "Go to the next pane"),
        _find("browser.previous_pane", "shift+tab", "focus_previous", "Go to the previous pane"),
        key("app.undo", "u", "app.undo", "Undo your last step"),
        key("app.back", "escape", "back", "Go back one step"),
        key("app.close", "q", "app.quit", "Close, or quit", "quit"),
        key("app.help", "question_mark,f1", "app.help", "List the keys", "help"),
    ]

    sidebar: Sidebar

    def __init__(self, view: View, welcome: bool) -> None:
        super().__init__()
        self.title_bar = BrowserTitle(view.filters.scope)
        self.sidebar = Sidebar()
        self.results = ResultsPane(view)
        self.panel = EntryPanel()
        self.hints = HintLine()
        self._jobs = BackgroundJobs(self.results)
        self._welcome = welcome
        self._history: list[_Visit] = []
        self._counted: tuple[Scope, Archived] | None = None
        self._was_covered = False
        self._hinted = False, True  # whether there were marks, and rows

    def compose(self) -> ComposeResult:
        yield from (self.title_bar, ViewTabs("memory"))
        yield from (self.sidebar, self.results, self.panel, self.hints)

    # Starting

    async def on_mount(self) -> None:
        if self.app.printing:
            copy_key = self.key_for("browser.copy")
            self.app.tell(
                f"{copy_key} prints the summary of the view, or of what you mark, and quits."
            )
        if not self.results.view.query:
            await self._fill_first_paint()
        self._finish_starting()

    async def _fill_first_paint(self) -> None:
        """Show what can be read without importing search or the Markdown renderer."""
        rows, _ = await self.session.read(browsing.find_rows, self.results.view)
        if rows.total:
            self.results.table.show(rows, 0, 0)
            self.results.show_titles()
            if rows.total <= _COUNTED_AT_ONCE:
                await self._load_facets()
            if entry := self.results.table.entry:
                self.panel.show(EntryDetails(entry, entry.summary), (), rows.find_hits)

    @work(group="start")
    async def _finish_starting(self) -> None:
        await self.wait_for_refresh()
        self.results.reload()
        rows = await self.results.wait_for_rows()
        if rows.store_is_empty and self._welcome and not self.session.read_only:
            from recall.ui.screens.sync import FirstRunScreen
            from recall.workspace.sources import has_sources

            if await self.session.background(has_sources) and self.is_active:
                self.open(FirstRunScreen())
        await self.panel.detail.load_markdown_renderer()
        await asyncio.to_thread(_finish_imports)
        with suppress(Interrupted):
            warm_up = replace(self.results.view, query=_WARM_UP_QUERY)
            await self.session.query(browsing.find_rows, warm_up)
        self._jobs.start()

    def on_unmount(self) -> None:
        self._jobs.stop()

    # Keeping the panes in step

    @on(ResultsPane.Loaded)
    def _rows_loaded(self) -> None:
        filters = self.results.view.filters
        self.sidebar.mark_chosen(self.results.table.rows.view.filters)
        self._load_entry()
        self._count_tokens()
        if self.sidebar.is_outdated(filters):
            self.run_worker(self._load_facets, group="facets", exclusive=True)
        if (counted := (filters.scope, filters.archived)) != self._counted:
            self._counted = counted
            self.title_bar.count_entries(filters.scope)
            self.results.load_completions(filters)
            self._jobs.set_scope(filters.scope)

    @on(ResultTable.Moved)
    def _cursor_moved(self) -> None:
        self._history = [past for past in self._history if past.results.view != self.results.view]
        if self.results.table.entry:
            self._load_entry()

    @on(ResultTable.MarksChanged)
    def _count_tokens(self) -> None:
        self.title_bar.count_tokens(self.results.view, tuple(self.results.table.marked))
        table = self.results.table
        if (state := (bool(table.marked), bool(table.rows.total))) != self._hinted:
            self._hinted = state
            self.hints.refresh()

    @on(FacetList.Chosen)
    def _facet_chosen(self, event: FacetList.Chosen) -> None:
        self.results.show(event.change(self.results.view))

    @on(TagList.Renamed)
    def _tag_renamed(self, event: TagList.Renamed) -> None:
        if (view := views.retag(self.results.view, event.old, event.new)) != self.results.view:
            self.results.show(view)

    def _load_entry(self) -> None:
        results = self.results
        self.panel.load(results.shown_id, results.table.rows.find_hits, results.view.filters.scope)

    async def _load_facets(self) -> None:
        self.results.show_facets(await self.sidebar.load(self.results.view.filters))

    def _reload(self) -> None:
        self._counted = None
        self.sidebar.mark_outdated()
        self.results.reload()

    def on_store_changed(self) -> None:
        self._jobs.store_changed()
        if self.is_active:
            self._reload()

    def on_screen_suspend(self) -> None:
        self._was_covered = True

    def on_screen_resume(self, event: events.ScreenResume) -> None:
        event.refresh_styles = self._was_covered  # at the start they have just been worked out
        if self._was_covered:
            self._reload()
            if self.results.new_sources:
                self._jobs.look_for_sources()

    def on_descendant_focus(self) -> None:
        self.set_class(self.focused is self.sidebar.files, "-in-files")

    # Going somewhere, and back

    def open(self, screen: Screen[Any]) -> None:
        """Push a screen, and go to the `Jump` that it may dismiss with."""
        self.app.push_screen(screen, self._jump)

    async def _jump(self, jump: object) -> None:
        if not isinstance(jump, Jump):
            return
        self._remember()
        self.set_reading(False)
        target = ViewPosition(jump.view) if jump.view else self.results.position
        self.results.go(target._replace(row_id=jump.entry_id or target.row_id), jump.entry_id)

    @on(RelatedList.Followed)
    def _follow_link(self, event: RelatedList.Followed) -> None:
        self._remember()
        self.results.followed_id = event.entry_id
        self._load_entry()
        self._count_access(event.entry_id)

    @on(RelatedList.ConversationChosen)
    def _open_conversation(self, event: RelatedList.ConversationChosen) -> None:
        self.open(self.app.conversation_screen(event.related))

    @on(ResultTable.Opened)
    def _double_clicked(self) -> None:
        self.run_worker(self.action_read, group="read")

    async def action_read(self) -> None:
        await self.results.wait_for_rows()
        if (entry_id := self.results.shown_id) is not None:
            self.set_reading(True)
            self._count_access(entry_id)

    @work(group="access")
    async def _count_access(self, entry_id: int) -> None:
        await self.session.write(entries.count_accesses, [entry_id])
        self._load_entry()

    def _remember(self) -> None:
        results = self.results
        visit = _Visit(results.position, results.followed_id, self.panel.position, self.focused)
        self._history.append(visit)

    def _go_back(self) -> None:
        visit = self._history.pop()
        self.panel.next_position = visit.panel
        self.results.go(visit.results, visit.followed_id)
        self.set_focus(visit.focused)

    def action_back(self) -> None:
        """Leave one of: the search box, a followed link, a pane, a jump, a search, the marks."""
        results = self.results
        if self.focused is results.search_box:
            self.set_focus(results.table)
        elif results.followed_id is not None and self._history:
            self._go_back()
        elif self.focused is not results.table:
            self.set_reading(False)
        elif self._history:
            self._go_back()
        elif (unfiltered := views.unfiltered(results.view)) != results.view:
            results.show(unfiltered)
        else:
            results.table.set_marks(())

    # Keys that move the focus or change the view

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        # Keys are offered to the screen first, and two panes have their own use for one.
        match action:
            case "mark":
                return not isinstance(self.focused, FacetList)
            case "sync":  # a demo mirrors its own files, and that screen would offer the user's
                return not self.app.demo
            case "demo":
                return self.results.table.rows.store_is_empty
        return super().check_action(action, parameters)

    def hints_at(self, binding_id: str) -> bool:
        table = self.results.table
        if self.has_class("-reading"):
            return binding_id not in ("browser.search", "browser.copy", *_FOR_THE_LIST)
        if table.marked:
            return binding_id not in ("browser.copy_entry", *_FOR_THE_LIST[1:])
        unusable = () if table.rows.total else _FOR_AN_ENTRY
        return binding_id not in ("browser.copy_entry", "browser.archive", *unusable)

    def action_list(self, name: str) -> None:
        self.set_reading(False)
        if self.has_class("-tiny"):
            raise InvalidInput(
                f"The {name} need a wider terminal: search for tag:NAME or project:NAME instead."
            )
        if not (facet_list := self.get_widget_by_id(name)).display:
            raise InvalidInput(_NOTHING_TO_LIST[name])
        self.set_focus(facet_list)

    def action_scope(self) -> None:
        self.results.show(views.toggle_scope(self.results.view, self.session.project.name))

    def action_importance(self) -> None:
        self.results.show(views.next_importance(self.results.view))

    def action_archived(self) -> None:
        self.results.show(views.next_archived(self.results.view))

    def action_sort(self) -> None:
        self.results.show(views.next_sort(self.results.view, self.results.table.sort_keys))

    def action_reverse(self) -> None:
        self.results.show(views.reverse_sort(self.results.view))

    # Keys that act on the selected entries

    async def action_mark(self) -> None:
        await self.results.toggle_mark()

    async def action_mark_all(self) -> None:
        await self.results.toggle_all_marks()

    async def action_copy_context(self) -> None:
        await actions.copy_summary(self.results)

    async def action_copy_entry(self) -> None:
        await actions.copy_entry(self.results)

    async def action_pin(self) -> None:
        await actions.toggle_pin(self.results)

    async def action_archive(self) -> None:
        await actions.toggle_archive(self.results)

    async def action_link_similar(self) -> None:
        await self.panel.related.link_similar((await self.results.shown_entry()).id)


@cache
def _finish_imports() -> None:
    """Import search, then tune the garbage collector so that no collection holds up a key."""
    browsing.import_search()
    gc.freeze()  # modules never become garbage, and need not be walked
    gc.set_threshold(2_000)  # many short collections, where a command has a few long ones

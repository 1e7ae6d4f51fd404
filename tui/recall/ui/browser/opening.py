"""The browser's keys that open another screen, which is imported only then for a quick start."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from textual.screen import Screen

from recall.model.view import Filters, View
from recall.ui.browser.jobs import BackgroundJobs
from recall.ui.browser.results import ResultsPane
from recall.ui.browser.title import BrowserTitle
from recall.ui.widgets.panes import PanesScreen
from recall.workspace import entries


class ScreenOpener(PanesScreen[None]):
    """The part of the browser that knows the other screens."""

    results: ResultsPane
    title_bar: BrowserTitle
    _jobs: BackgroundJobs

    def __init__(self) -> None:
        super().__init__()
        self._opened_on: dict[str, tuple[View, int]] = {}

    def open(self, screen: Screen[Any]) -> None:
        raise NotImplementedError

    def _open_again(self, name: str, view: View, make: Callable[[], Screen[Any]]) -> Screen[Any]:
        """Open a main view as it was left, unless the browser has been searched or moved since."""
        if self._opened_on.get(name) != (view, self.app.purges):
            if name in self._opened_on:
                self.app.get_screen(name).remove()
                self.app.uninstall_screen(name)
            self.app.install_screen(make(), name)
            self._opened_on[name] = view, self.app.purges
        self.open(screen := self.app.get_screen(name))
        return screen

    def action_new(self) -> None:
        from recall.ui.screens.entry_form import EntryForm

        self.open(EntryForm(None, self.session.project.name))

    async def action_edit(self, in_its_file: bool) -> None:
        from recall.system import editor
        from recall.ui.screens.entry_form import BulkEditForm, EntryForm

        ids = [entry.id for entry in await self.results.selected_entries()]
        entry = await self.session.read(entries.get, ids[0])
        if len(ids) > 1:
            self.open(BulkEditForm(ids))
        elif in_its_file and entry.mirrored and entry.origin and _is_text_file(entry.origin.path):
            self.app.in_terminal(editor.open_at, Path(entry.origin.path), entry.origin.line or 1)
            self._jobs.refresh_sources()
        else:
            self.open(EntryForm(entry, self.session.project.name))

    async def action_move(self) -> None:
        from recall.ui.browser.move import choose_destination

        await choose_destination(self.results)

    async def action_link(self) -> None:
        from recall.ui.screens.link import LinkScreen

        self.open(LinkScreen(await self.results.selected_entries()))

    def action_preview(self) -> None:
        from recall.ui.screens.preview import PreviewScreen

        self.open(PreviewScreen(self.results.view, tuple(self.results.table.marked)))

    def action_conversations(self) -> None:
        from recall.ui.conversations.screen import ConversationsScreen

        view = self.results.view
        filters = Filters(scope=view.filters.scope, within=view.filters.within)
        view = View(view.query, filters)
        self._open_again("conversations", view, lambda: ConversationsScreen(view))

    def action_stats(self) -> None:
        from recall.ui.screens.stats import StatsScreen

        self.open(StatsScreen(self.results.view.filters.scope))

    def action_review(self) -> None:
        from recall.ui.screens.review import ReviewScreen

        counts = self.title_bar.counts
        tab = "conflicts" if counts and counts.in_conflict and not counts.totals.new else "inbox"
        self.open(ReviewScreen(self.results.view.filters.scope, tab))

    def action_ask(self) -> None:
        from recall.ui.screens.ask import AskScreen

        filters = self.results.view.filters
        screen = self._open_again("ask", View(filters=filters), lambda: AskScreen(filters))
        screen.call_later(screen.run_action, "edit")  # so that typing starts a new question

    def action_timeline(self) -> None:
        from recall.search.query import parse
        from recall.ui.screens.timeline import TimelineScreen

        view = self.results.view
        files = parse(view.query, view.filters).filters.files
        self.open(TimelineScreen(replace(view.filters, files=files)))

    def action_inspect(self) -> None:
        from recall.ui.screens.inspect import InspectScreen

        self.open(InspectScreen())

    def action_sync(self) -> None:
        from recall.ui.screens.sync import SyncScreen

        self.open(SyncScreen())

    def action_status(self) -> None:
        from recall.ui.screens.status import StatusScreen

        self.open(StatusScreen())

    async def action_graph(self) -> None:
        from recall.ui.screens.graph import GraphScreen

        self.open(GraphScreen((await self.results.shown_entry()).id))

    async def action_revisions(self) -> None:
        from recall.ui.screens.revisions import RevisionsScreen

        self.open(RevisionsScreen((await self.results.shown_entry()).id))

    def action_demo(self) -> None:
        from recall.ui.screens.sync import Reopen

        self.app.exit(Reopen(None))


def _is_text_file(path: str) -> bool:
    """Tell a file that can be edited from another tool's database, which is mirrored too."""
    try:
        with Path(path).open("rb") as file:
            return not file.read(16).startswith(b"SQLite format")
    except OSError:
        return False

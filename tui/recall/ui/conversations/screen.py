"""The conversations screen: it lays out the panes, keeps them in step, and binds the keys."""

from dataclasses import replace
from functools import partial

from textual import on, work
from textual.app import ComposeResult
from textual.content import Content

from recall.conversations import resuming
from recall.conversations.document import agent_title, spoken_text
from recall.model.conversation import Conversation, Message, RelatedConversation
from recall.model.entry import Entry
from recall.model.errors import InvalidInput
from recall.model.progress import Progress
from recall.model.secrets import masked_line
from recall.model.text import count, estimate_tokens
from recall.model.view import EVERYTHING, Filters, Jump, Sort, SortKey, View
from recall.system.process import run_attached
from recall.ui import views
from recall.ui.conversations.panel import ConversationPanel, TouchedList
from recall.ui.conversations.table import ConversationResultsPane, ConversationSidebar
from recall.ui.keymap import key
from recall.ui.screens.picker import Option, Picker
from recall.ui.syntax import CONVERSATION_SYNTAX
from recall.ui.widgets.bars import HintLine, TitleBar
from recall.ui.widgets.facets import FacetList
from recall.ui.widgets.panes import PanesScreen
from recall.ui.widgets.search_pane import PagedTable, SearchPane, ViewPosition
from recall.ui.widgets.view_tabs import ViewTabs
from recall.workspace import conversation_sync, conversations

_REFRESH_SECONDS = 10
_find = partial(key, section="find")


class _AgentPicker(Picker):
    DEFAULT_CSS = "_AgentPicker .dialog { height: 13; }"


class ConversationsScreen(PanesScreen[Jump | None]):
    """With `start_at`, it opens on that conversation, to read it."""

    SYNTAX = CONVERSATION_SYNTAX
    BINDINGS = [
        _find("browser.search", "slash", "search", "Search as you type", "search"),
        key("conversations.resume", "r", "resume", "Resume it in its own agent", "resume"),
        key("conversations.copy", "c", "copy_context", "Copy its hand-off", "copy hand-off"),
        key("conversations.save", "s", "save", "Save this message as a memory", "save"),
        key("conversations.continue", "R", "continue", "Continue it in any agent", "continue in"),
        key("conversations.copy_message", "y", "copy_message", "Copy this message"),
        key("conversations.erase", "X", "erase", "Erase the conversation for good"),
        key("reader.next_hit", "n", "hit(1)", "Go to the next hit"),
        key("reader.previous_hit", "N", "hit(-1)", "Go to the previous hit"),
        _find("browser.scope", "p", "scope", "Switch between project and all", "project/all"),
        _find("browser.projects", "P", "go_to('projects')", "Go to the projects"),
        key("conversations.agents", "A", "go_to('agents')", "Go to the agents"),
        key("conversations.files", "F", "go_to('related')", "Go to its files"),
        key("conversations.sort", "o", "sort", "List hits by date, or best first"),
        key("conversations.entries", "h", "entries", "Search the entries instead", "entries"),
        _find("browser.next_pane", "tab", "focus_next", "Go to the next pane"),
        _find("browser.previous_pane", "shift+tab", "focus_previous", "Go to the previous pane"),
        key("browser.palette", "colon", "app.command_palette", "Find any command", section="open"),
        key("app.back", "escape", "back", "Go back one step", "back"),
        key("app.close", "q", "close", "Close, or quit"),
        key("app.help", "question_mark,f1", "app.help", "List the keys", "help"),
    ]

    sidebar: ConversationSidebar
    results: ConversationResultsPane

    def __init__(self, view: View, start_at: RelatedConversation | None = None) -> None:
        super().__init__()
        self.title_bar = TitleBar("Conversations")
        self.sidebar = ConversationSidebar()
        self.results = ConversationResultsPane(view)
        self.panel = ConversationPanel()
        self._first_view, self._start_at = self.results.view, start_at
        self._history: list[ViewPosition] = []  # before each file that was followed
        self._counted: Filters | None = None
        self._last_change: object = None
        self._progress = Progress()
        self._on_offer = False
        self.set_class(start_at is not None, "-reading")

    def compose(self) -> ComposeResult:
        yield from (self.title_bar, ViewTabs("conversations"))
        yield from (self.sidebar, self.results, self.panel, HintLine())

    def on_mount(self) -> None:
        start = self._start_at
        self.results.go(ViewPosition(self._first_view, row_id=start and start.conversation.number))
        if start:
            self.set_reading(True)
        self.set_interval(_REFRESH_SECONDS, lambda: self.is_current and self._refresh())

    def on_screen_resume(self) -> None:
        self._refresh()

    def on_unmount(self) -> None:
        self._progress.cancel()

    # Keeping the panes in step

    @on(SearchPane.Loaded)
    def _rows_loaded(self) -> None:
        self.call_after_refresh(self._load_conversation)  # so that the rows are painted first
        if self.results.view.filters != self._counted:
            self._count(self.results.view.filters)
        if self.results.table.rows.none_kept and not self.results.offer:
            self._load_offer()

    @on(PagedTable.Moved)
    def _load_conversation(self) -> None:
        self.run_worker(self._show_conversation, group="conversation", exclusive=True)

    async def _show_conversation(self) -> None:
        rows, hit = self.results.table.rows, self.results.table.hit
        if hit is None and rows.total:
            return  # its page is on the way
        found, start = hit and hit.conversation, self._start_at
        hits = rows.results.passages(found.number) if found else []
        if start and start.message_id and found and found.number == start.conversation.number:
            hits = hits or [start.message_id]
        await self.panel.show(found, rows.view.query, rows.find_hits, hits)

    @work(group="facets", exclusive=True)
    async def _count(self, filters: Filters) -> None:
        self._counted = filters
        facets = await self.session.read(conversations.facets, filters)
        self.sidebar.show(facets, filters)
        scope = filters.within or filters.scope
        many_projects = scope == EVERYTHING and len(facets.projects) > 1
        self.results.table.choose_columns(many_projects, len(facets.agents) > 1)
        values = {"project": facets.projects, "agent": facets.agents}
        completions = {name: [value for value, _ in values[name]] for name in values}
        self.results.search_box.set_completions(completions | {"file": facets.paths})
        place = scope.project or ("all projects" if scope.include_projects else "no project")
        mode = ["demo"] if self.app.demo else []
        labels = (Content.styled(masked_line(label), "bold") for label in (*mode, place))
        self.title_bar.show("Conversations", *labels)

    @on(FacetList.Chosen)
    def _facet_chosen(self, event: FacetList.Chosen) -> None:
        self.results.show(event.change(self.results.view))

    @on(TouchedList.Followed)
    def _followed(self, event: TouchedList.Followed) -> None:
        if isinstance(event.row, Entry):
            self.dismiss(Jump(entry_id=event.row.id))
            return
        self._history.append(here := self.results.position)
        filters = replace(here.view.filters, files=(event.row.path,))
        self.set_reading(False)
        self.results.go(ViewPosition(View(filters=filters), row_id=here.row_id))

    def on_store_changed(self) -> None:
        self._load_conversation()  # an entry may have been saved from it

    # Taking conversations in

    @work(group="refresh")
    async def _refresh(self) -> None:
        """Take in what was said since, and show it and whatever another program took in."""
        seen = self._last_change or await self.session.read(conversations.last_change)
        await self.app.wait_for_key_pause()
        await self.session.background(conversation_sync.refresh, self._progress)
        self._last_change = await self.session.read(conversations.last_change)
        if self._last_change != seen:
            self._reload()

    def _reload(self) -> None:
        self._counted = None
        self.panel.mark_outdated()
        self.results.reload()

    @work(group="offer", exclusive=True)
    async def _load_offer(self) -> None:
        can_take_in = not (self.app.demo or self.session.read_only)
        found = await self.session.background(conversation_sync.survey) if can_take_in else []
        self._on_offer = bool(found)
        self.results.offer = (
            "No conversation was found.",
            "recall reads those of Claude Code, Codex, Gemini CLI and OpenCode.",
        )
        if found:
            self.results.offer = (
                f"Your agents hold {count(found[0].entries, 'conversation')}.",
                f"That is {found[0].about}.",
                "Enter takes them in, with secrets masked, and keeps them on this machine.",
            )
        self.results.show_titles()

    @work(group="take in")
    async def _take_in(self) -> None:
        self._on_offer, progress = False, self._progress

        def show_progress() -> None:
            share = progress.done / progress.total if progress.total else 0
            self.results.offer = (f"{progress.label or 'Reading conversations'}… {share:.0%}",)
            self.results.show_titles()

        timer = self.set_interval(0.1, show_progress)
        try:
            report = await self.session.apart(conversation_sync.accept, progress)
        finally:
            timer.stop()
            self.results.offer = ()
            self._reload()
        self.app.tell(f"Synced {report.summary}.", "warning" if report.problems else "information")

    # Keys that move the focus or change the view

    @on(PagedTable.Opened)
    def _double_clicked(self) -> None:
        self.set_reading(True)

    async def action_read(self) -> None:
        rows = await self.results.wait_for_rows()
        if rows.total:
            self.set_reading(True)
        elif rows.none_kept and self._on_offer:
            self._take_in()

    def action_back(self) -> None:
        """Leave one of: the search box, a pane, a followed file, a search, the screen."""
        results, view = self.results, self.results.view
        if self._start_at and self.has_class("-reading") and view == self._first_view:
            self.dismiss()
        elif self.focused is not results.table:
            self.set_reading(False)
        elif self._history:
            results.go(self._history.pop())
        elif view not in (self._first_view, views.unfiltered(view)):
            results.show(views.unfiltered(view))
        else:
            self.dismiss()

    def action_close(self) -> None:
        self.dismiss()

    def action_entries(self) -> None:
        query, scope = self.results.view.query, self.results.view.filters.scope
        changed = query != self._first_view.query
        self.dismiss(Jump(View(query, Filters(scope=scope))) if changed else None)

    def action_go_to(self, name: str) -> None:
        self.set_reading(False)
        pane = self.get_widget_by_id(name)
        if not all(node.display for node in pane.ancestors_with_self):
            raise InvalidInput("That list is not on screen: search with project:, agent: or file:.")
        self.set_focus(pane)

    def action_scope(self) -> None:
        self.results.show(views.toggle_scope(self.results.view, self.session.project.name))

    def action_sort(self) -> None:
        view = self.results.view
        self.results.show(replace(view, sort=None if view.sort else Sort(SortKey.UPDATED)))

    async def action_hit(self, direction: int) -> None:
        await self._conversation()
        if not self.panel.reader.step_to_hit(direction):
            raise InvalidInput("No message here has a word of the search.")

    # Keys that use the conversation

    async def _conversation(self) -> Conversation:
        """Return the conversation under the cursor, once the reader shows it."""
        await self.results.wait_for_rows()
        if (hit := self.results.table.hit) is None:
            raise InvalidInput("There is no conversation here: change the search or the filters.")
        self.workers.cancel_group(self, "conversation")
        await self._show_conversation()
        return hit.conversation

    def _message(self) -> Message:
        turn = self.panel.reader.turn
        if turn is None or turn[0].is_tool_call:
            raise InvalidInput("The cursor is on tool calls: move it to a message in the reader.")
        return turn[0]

    async def action_resume(self) -> None:
        conversation = await self._conversation()
        if cause := resuming.obstacle(conversation):
            self._choose_agent(conversation, f"Not resumable, as {cause}. Continue in")
        else:
            await self._launch(conversation, None)

    async def action_continue(self) -> None:
        self._choose_agent(await self._conversation(), "Continue in")

    def _choose_agent(self, conversation: Conversation, title: str) -> None:
        def option(name: str, installed: bool) -> Option:
            launch = partial(self.run_worker, partial(self._launch, conversation, name))
            about = f"Starts {name} with the hand-off of: {conversation.title}"
            return Option(agent_title(name), launch, about, "" if installed else "not on PATH")

        agents = resuming.continuing_agents()
        options = [option(agent.name, resuming.is_installed(agent)) for agent in agents]
        self.app.push_screen(_AgentPicker(title, options))

    async def _launch(self, conversation: Conversation, agent: str | None) -> None:
        launch = await self.session.read(conversations.launch, conversation, agent)
        if code := self.app.in_terminal(run_attached, launch.arguments, launch.folder):
            self.app.tell(f"{launch.arguments[0]} ended with exit code {code}.", "warning")
        self._refresh()

    async def action_copy_context(self) -> None:
        text = await self.session.read(conversations.handoff, await self._conversation())
        self.app.copy(text, f"the hand-off (~{estimate_tokens(text):,} tokens)")

    async def action_copy_message(self) -> None:
        await self._conversation()
        text = spoken_text(self._message())
        self.app.copy(text, f"the message (~{estimate_tokens(text):,} tokens)")

    async def action_save(self) -> None:
        from recall.ui.screens.entry_form import EntryForm

        conversation = await self._conversation()
        draft = await self.session.read(conversations.draft_from, conversation, self._message())
        self.app.push_screen(EntryForm(None, draft.project_id, draft))

    async def action_erase(self) -> None:
        from recall.ui.screens.dialogs import ConfirmDialog

        conversation = await self._conversation()
        question = f"Erase “{masked_line(conversation.title, 60)}”? No sync or undo brings it back."
        ConfirmDialog("Erase for good", question).ask(lambda _yes: self._erase(conversation))

    @work(group="erase")
    async def _erase(self, conversation: Conversation) -> None:
        notices = await self.session.background(conversations.erase, [conversation])
        self.app.note_purge()
        self.app.tell("\n".join(["Erased the conversation.", *notices]))
        self._reload()
        await self.session.background(conversations.update_index, self._progress)
        self._reload()

"""The screen for `recall setup`: it shows the diff of an agent's settings, then applies it."""

import asyncio
from dataclasses import replace
from typing import NamedTuple

from textual import events, on, work
from textual.app import ComposeResult

from recall.agents import readiness, setup
from recall.agents.agent import Agent, Wired
from recall.agents.registry import AGENTS
from recall.model.errors import InvalidInput, RecallError
from recall.model.view import Jump
from recall.system.config import store_path
from recall.ui.base import RecallScreen
from recall.ui.keymap import key
from recall.ui.widgets.bars import HintLine, TitleBar
from recall.ui.widgets.diff import ADDED, REMOVED
from recall.ui.widgets.rows import Column, RowList, Split
from recall.ui.widgets.text_pane import BLANK, Line, TextPane, prose
from recall.ui.widgets.theme_styles import MUTED, PLAIN, Piece

_COLUMNS = (
    Column("Agent", 12),
    Column("For your user", share=1),
    Column("For this project", share=1),
)
_WARNING = "$text-warning"
_DIFF_STYLES = {"+": ADDED, "-": REMOVED, "@": MUTED}


class _AgentRow(NamedTuple):
    """An agent, and what is wired into it in each scope."""

    agent: Agent
    for_user: Wired | None
    for_project: Wired | None


class AgentsScreen(RecallScreen[Jump | None]):
    BINDINGS = [
        key("agents.apply", "enter", "apply", "Make the change that is shown", "apply"),
        key(
            "agents.scope",
            "p",
            "switch('project')",
            "For this project, or your user",
            "project/user",
        ),
        key("agents.capture", "c", "switch('capture')", "Also keep hand-offs, or not", "capture"),
        key("agents.reminders", "r", "switch('reminders')", "Also remind, or not", "reminders"),
        key("agents.remove", "x", "switch('remove')", "Take recall out, or put it in", "remove"),
    ]

    def __init__(self, first: str = "") -> None:
        """The cursor starts on the agent that is named `first`."""
        super().__init__()
        self._first = first
        self._switches: set[str] = set()
        self._request_shown: setup.SetupRequest | None = None
        self._changes_shown: list[setup.SettingsChange] = []
        self._list = RowList("agents", _COLUMNS, _cells, lambda row: row.agent.name)
        self._list.border_title = "What is wired"
        self._diff = TextPane("diff")

    def compose(self) -> ComposeResult:
        yield TitleBar("Agents")
        yield Split(self._list, self._diff)
        yield HintLine()

    @on(events.Mount)
    async def _load(self) -> None:
        wired = await asyncio.to_thread(readiness.wired, self.session.project.root)
        found = {(each.agent.name, each.scope): each for each in wired}
        self._list.show(
            [
                _AgentRow(agent, found.get((name, "user")), found.get((name, "project")))
                for name, agent in AGENTS.items()
            ]
        )
        if first := self._first:
            self._first = ""
            self._list.move_to(list(AGENTS).index(first))

    def _request(self) -> setup.SetupRequest:
        """Build the request for the agent under the cursor, as the switches stand."""
        session, agent = self.session, self._list.rows[self._list.cursor].agent
        root = session.project.root if "project" in self._switches else None
        request = setup.SetupRequest(agent, root, None)
        if "remove" in self._switches:
            return request
        chosen = session.path != store_path(None, session.config)
        launch = setup.launch_command(session.path, chosen)
        capture, reminders = map(self._switch, ("capture", "reminders"))
        return replace(request, launch=launch, capture=capture, reminders=reminders)

    def _wired(self) -> Wired | None:
        row = self._list.rows[self._list.cursor]
        return row.for_project if "project" in self._switches else row.for_user

    def _switch(self, part: str) -> bool | None:
        """A key turns a part on, or off where it is wired already."""
        wired = self._wired()
        return not (wired and part in wired.parts) if part in self._switches else None

    @work(group="plan", exclusive=True)
    async def on_row_list_moved(self) -> None:
        request, self._changes_shown = self._request(), []
        try:
            changes = await asyncio.to_thread(setup.plan, request)
        except RecallError as error:
            lines = prose(str(error), _WARNING)
        else:
            self._request_shown, self._changes_shown = request, changes
            lines = [line for change in changes for line in _diff_lines(change)]
        verb = "Wire" if request.launch else "Unwire"
        title = f"{verb} {request.agent.title} {_where(request)}"
        for part, wanted in (("capture", request.capture), ("reminders", request.reminders)):
            title += "" if wanted is None else f", {'with' if wanted else 'without'} {part}"
        wired = self._wired()
        advice = [
            line
            for obstacle in (wired.obstacles if wired and request.launch else ())
            for line in (*prose(f"{obstacle.cause} {obstacle.remedy}", _WARNING), BLANK)
        ]
        self._diff.show(title, advice + (lines or prose("Nothing to change.", MUTED)))

    def action_switch(self, name: str) -> None:
        self._switches ^= {name}
        self.on_row_list_moved()

    async def action_apply(self) -> None:
        request, changes = self._request(), self._changes_shown
        if not changes or request != self._request_shown:
            raise InvalidInput("No change is on show, so none was made.")
        try:
            backups = [await asyncio.to_thread(setup.apply, change) for change in changes]
        except OSError as error:
            raise RecallError(f"{error.filename} cannot be written ({error.strerror}).") from error
        finally:
            self._switches -= {"capture", "reminders"}
            await self._load()
        agent, state = request.agent, "wired" if request.launch else "no longer wired"
        sentences = (
            f"{agent.title} is {state} {_where(request)}. Restart it.",
            "Each changed file has a backup beside it." if any(backups) else "",
        )
        self.app.tell(" ".join(filter(None, sentences)))


def _where(request: setup.SetupRequest) -> str:
    return "for this project" if request.root else "for your user"


def _cells(row: _AgentRow) -> list[Piece]:
    return [(row.agent.title, PLAIN), _state(row.for_user), _state(row.for_project)]


def _state(wired: Wired | None) -> Piece:
    if wired is None:
        return "no", MUTED
    parts = ", ".join(wired.parts) or "unknown"
    return (f"! {parts}", _WARNING) if wired.obstacles else (parts, ADDED)


def _diff_lines(change: setup.SettingsChange) -> list[Line]:
    body = change.diff().split("\n")[2:]
    lines = (Line([(line, _DIFF_STYLES.get(line[:1], PLAIN))]) for line in body)
    return [*prose(str(change.path), f"bold {PLAIN}"), *lines, BLANK]

"""The screen that lists this machine's sources to sync, and its variant for the first run."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from textual import on, work
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import ProgressBar, Static

from recall.model import times
from recall.model.conversation import SOURCE_NAME
from recall.model.errors import Interrupted
from recall.model.progress import Progress
from recall.model.text import count, one_line
from recall.model.view import Jump, View
from recall.sources.readers.registry import readers
from recall.sources.sync.report import SourceState, SyncReport
from recall.system.config import save_setting
from recall.system.files import short_path
from recall.ui.base import RecallScreen
from recall.ui.keymap import key
from recall.ui.widgets.bars import HintLine, TitleBar
from recall.ui.widgets.rows import Column, MarkableRows, RowList
from recall.ui.widgets.text_pane import Line, TextPane
from recall.ui.widgets.theme_styles import MUTED, PLAIN, Piece
from recall.workspace import sources
from recall.workspace.core import Workspace

T = TypeVar("T")

_SYNCING = "Taking in"
_COLUMNS = (
    Column("Entries", 7, right=True),
    Column("Project", 16, share=1),
    Column("Source", 18),
    Column("Last read", 10, needs=100),
    Column("Path", 22, share=3),
)


@dataclass(frozen=True, slots=True)
class Reopen:
    """The application's result when it should start again on another store. No `path`: the demo."""

    path: Path | None


class SyncScreen(RecallScreen[Jump | None]):
    """Lets the user mark the sources to mirror, and syncs those."""

    HEADING = "Sources"
    BINDINGS = [
        key("sync.start", "enter", "start", "Take in the marked sources; skip the rest", "take in"),
        key("sync.project", "p", "mark_project", "Mark or unmark the row's project", "project"),
    ]
    DEFAULT_CSS = """
    SyncScreen {
        #about { height: auto; padding: 1 2; }
        #sources { height: 1fr; }
        #problems { display: none; height: 6; }
        #working { display: none; height: 1; margin: 0 2; }
        #doing { width: auto; margin-right: 2; }
        ProgressBar, Bar { width: 1fr; }
        &.-working #working { display: block; }
    }
    """

    def __init__(self) -> None:
        super().__init__()
        self.table = MarkableRows("sources", _COLUMNS, _cells, lambda state: state.source)
        self._doing = ""
        self._progress = Progress()

    def compose(self) -> ComposeResult:
        yield TitleBar(self.HEADING)
        yield Static(self.about(), id="about")
        yield self.table
        yield TextPane("problems")
        with Horizontal(id="working"):
            yield Static(id="doing")
            yield ProgressBar(show_eta=False)
        yield HintLine()

    def about(self) -> Content:
        """Return the text above the table."""
        return Content.styled(
            "Marked sources are mirrored, and kept up to date while recall is open. "
            "Their files are only ever read.",
            MUTED,
        )

    def on_mount(self) -> None:
        self.set_interval(0.1, self._show_progress)
        self.table.empty_lines = ("Looking for other tools' memory…",)
        self._list_sources()

    def on_unmount(self) -> None:
        self._progress.cancel()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "start" or bool(self.table.rows and not self._doing)

    @work(group="sources")
    async def _list_sources(self) -> None:
        states = await self._with_progress("Looking", sources.survey)
        self.table.empty_lines = (
            "No other tool's memory was found",
            "Name folders of notes under markdown_folders in the config, or import a file.",
        )
        states.sort(key=partial(_sort_key, self.session.project.name))
        self.table.show(states)
        self.table.mark({state.source for state in states if state.accepted is not False})
        self.surveyed(states)
        self.refresh_bindings()

    def surveyed(self, states: Sequence[SourceState]) -> None:
        """Called when the sources have been listed."""

    @work(group="sources")
    async def action_start(self) -> None:
        if self._doing:
            return
        choices = {state.source: state.source in self.table.marked for state in self.table.rows}
        report = await self._with_progress(
            _SYNCING, lambda workspace, progress: sources.sync_chosen(workspace, choices, progress)
        )
        self.synced(report)

    def action_mark_project(self) -> None:
        if current := self.table.current:
            label, marked = current.source.label, self.table.marked
            group = {state.source for state in self.table.rows if state.source.label == label}
            self.table.mark(marked - group if group <= marked else marked | group)

    def synced(self, report: SyncReport) -> None:
        """Say what the sync did, and list the sources again."""
        self.app.tell(f"Synced: {report.summary}.", "warning" if report.problems else "information")
        self._list_sources()

    def action_back(self) -> None:
        if self._doing == _SYNCING and not self._progress.cancelled:
            self._progress.cancel()
        else:
            self.dismiss()

    async def _with_progress(self, doing: str, operation: Callable[[Workspace, Progress], T]) -> T:
        """Run an operation under the progress bar, without waiting for the index or a check."""
        self._progress = progress = Progress()
        self._set_doing(doing)
        try:
            return await self.session.apart(operation, progress)
        except Interrupted as stopped:
            self.app.tell(str(stopped))
            raise
        finally:
            progress.cancel()
            self._set_doing("")

    def _set_doing(self, doing: str) -> None:
        self._doing = doing
        self.set_class(bool(doing), "-working")
        self._show_progress()
        self.refresh_bindings()

    def _show_progress(self) -> None:
        if self._doing:
            done, total = self._progress.done, self._progress.total
            self.query_one("#doing", Static).update(f"{self._doing}…")
            self.query_one(ProgressBar).update(total=total or None, progress=done)

    @on(MarkableRows.MarksChanged)
    def _show_totals(self) -> None:
        marked = [state for state in self.table.rows if state.source in self.table.marked]
        entries = _amounts(marked, "entry")
        note = f"{entries} in {len(marked)} of {count(len(self.table.rows), 'source')}"
        self.query_one(TitleBar).show(self.HEADING, note=note if self.table.rows else "")

    @on(RowList.Moved)
    def _show_problems(self) -> None:
        state, pane = self.table.current, self.query_one(TextPane)
        problems = state.problems if state else ()
        pane.display = bool(problems)
        pane.show(count(len(problems), "problem"), list(_problem_lines(state)) if state else [])


class FirstRunScreen(SyncScreen):
    """Opens on an empty store. It also offers specwright's store and the demo."""

    HEADING = "Welcome"
    BINDINGS = [
        key("sync.specwright", "w", "use_specwright", "Work on specwright's store directly"),
        key("sync.demo", "d", "demo", "Try recall on a throwaway store of examples"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._specwright: Path | None = None

    def about(self) -> Content:
        states = self.table.rows
        entries = _amounts(states, "memory")
        if (projects := len({state.project for state in states} - {None})) > 1:
            entries += f", in {projects} projects"
        headline = f"Your tools already hold {entries}." if states else "This store is empty."
        offers = {
            "sync.start": states and "Take in the marked ones. Their files are only ever read.",
            "sync.specwright": self._specwright
            and f"Work on {short_path(self._specwright)} directly, beside specwright.",
            "sync.demo": "Try the demo first.",
            "app.back": "Start with an empty store.",
        }
        labels = {id: self.key_for(id) for id, text in offers.items() if text}
        width = max(map(len, labels.values())) + 2
        lines = (
            Content.assemble((label.ljust(width), "bold $text-primary"), (str(offers[id]), MUTED))
            for id, label in labels.items()
        )
        return Content("\n").join([Content.styled(headline, "bold"), *lines])

    def surveyed(self, states: Sequence[SourceState]) -> None:
        usable = (s.path for s in states if s.tool == "specwright" and not s.problems)
        self._specwright = next(usable, None)
        self.query_one("#about", Static).update(self.about())

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "use_specwright":
            return self._specwright is not None
        return super().check_action(action, parameters)

    def synced(self, report: SyncReport) -> None:
        if not self.is_active:
            super().synced(report)
            return
        where = " 'Sync sources' in the palette lists the problems." if report.problems else ""
        self.app.tell(f"Synced: {report.summary}.{where}")
        # The new entries belong to many projects, so show all of them.
        self.dismiss(Jump(View()) if report.changed else None)

    def action_close(self) -> None:
        """Quit, because this was the first thing on screen."""
        self.app.exit()

    def action_use_specwright(self) -> None:
        save_setting("db", str(self._specwright))
        self.app.exit(Reopen(self._specwright))

    def action_demo(self) -> None:
        self.app.exit(Reopen(None))


def _amounts(states: Sequence[SourceState], noun: str) -> str:
    """Count what the sources hold, as in `40 entries and 273 conversations`."""
    conversations = sum(state.entries for state in states if state.tool == SOURCE_NAME)
    others = sum(state.entries for state in states) - conversations
    amounts = [count(others, noun)] if others or not conversations else []
    return " and ".join([*amounts, *([count(conversations, "conversation")] * bool(conversations))])


def _sort_key(current: str, state: SourceState) -> tuple[bool, bool, bool, str]:
    """Sort the conversations first, then the current project's sources, global ones, the rest."""
    project = state.project or ""
    return state.tool != SOURCE_NAME, project != current, bool(project), project.casefold()


def _cells(state: SourceState) -> Sequence[Piece]:
    age = times.age(state.synced_at)
    synced = "skipped" if state.accepted is False else age if state.synced_at else "never"
    path = one_line(state.about or state.source.path_in_project or short_path(state.path))
    return (
        (f"{state.entries:,}", "$text-primary" if state.entries else MUTED),
        (one_line(state.source.label), f"bold {PLAIN}" if state.project else MUTED),
        ("Conversations" if state.tool == SOURCE_NAME else readers()[state.tool].title, PLAIN),
        (synced, MUTED),
        (f"! {path}", "$text-warning") if state.problems else (path, MUTED),
    )


def _problem_lines(state: SourceState) -> Iterator[Line]:
    for problem in state.problems:
        place = str(replace(problem, message="")).removeprefix(f"{state.path.parent}{os.sep}")
        yield Line([(one_line(place) + " ", "$text-warning"), (problem.message, PLAIN)])

"""The screen for `recall inspect`: what each agent loads here, its problems and their fixes."""

import asyncio
from collections.abc import Hashable
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from textual import on, work
from textual.app import ComposeResult
from textual.content import Content

from recall.agents.loading import When
from recall.agents.registry import AGENTS
from recall.inspection.plain_text import UNCONFIRMED, report_text
from recall.inspection.report import AgentReport
from recall.model.errors import EditConflict
from recall.model.progress import Progress
from recall.model.text import count, one_line
from recall.model.view import Jump
from recall.system.files import short_path
from recall.ui.base import BaseApp, RecallScreen
from recall.ui.keymap import key
from recall.ui.screens.inspect_panes import AgentBars, FileList, Item, legend
from recall.ui.screens.inspect_text import flaw_lines, row_lines
from recall.ui.widgets.bars import HintLine, TitleBar
from recall.ui.widgets.rows import RowList, Split
from recall.ui.widgets.text_pane import TextPane
from recall.ui.widgets.theme_styles import MUTED
from recall.ui.widgets.view_tabs import ViewTabs
from recall.workspace.core import current_folder

if TYPE_CHECKING:
    from recall.workspace.inspecting import Checked, Inspection


@dataclass(slots=True)
class _Visit:
    """What the screen showed last, so that it opens again at once and in the same place."""

    inspection: "Inspection | None" = None
    checked: "Checked | None" = None
    agent: int | None = None
    item: Hashable = None


_VISITS: WeakKeyDictionary[BaseApp, _Visit] = WeakKeyDictionary()


class InspectScreen(RecallScreen[Jump | None]):
    AUTO_FOCUS = "FileList"
    BINDINGS = [
        key("inspect.open", "enter", "open", "Show the file's entries, or the fix", "open"),
        key("inspect.fix", "f", "fix(0)", "Show the fix as a diff", "fix"),
        key("inspect.other_fix", "F", "fix(1)", "Show the other fix as a diff"),
        key("inspect.problem", "n", "problem(1)", "Go to the next problem", "next problem"),
        key("inspect.previous_problem", "N", "problem(-1)", "Go to the previous problem"),
        key("inspect.edit", "e", "edit", "Edit the file at that line", "edit"),
        key("inspect.next", "right,l", "turn(1)", "Show the next agent", "agent"),
        key("inspect.previous", "left,h", "turn(-1)", "Show the previous agent"),
        key("inspect.copy", "c", "copy", "Copy this agent's report", "copy"),
        key("inspect.again", "r", "again", "Read and check the files again"),
        *(
            key(f"inspect.{name}", str(number + 1), f"show({number})", f"Show {agent.title}")
            for number, (name, agent) in enumerate(AGENTS.items())
        ),
    ]
    DEFAULT_CSS = """
    InspectScreen Split {
        & > FileList { height: 3fr; }
        & > TextPane { height: 2fr; }
        &.-wide > FileList { width: 4fr; }
        &.-wide > TextPane { width: 3fr; }
    }
    """

    def __init__(self) -> None:
        super().__init__()
        self._visit = _VISITS.setdefault(self.app, _Visit())
        self._title, self._bars = TitleBar("What the agents load"), AgentBars()
        self._list, self._text = FileList(), TextPane("about")
        self._list.empty_lines = ["Reading…"]
        self._reading, app = Progress(), self.app
        self._checking = Progress(background=True, busy_for=lambda: app.seconds_until_key_pause)
        self._found: Inspection | None = None  # without the false statements
        self._is_checking = self._may_reuse_check = False
        root, self._folder = self.session.project.root, current_folder()
        if not self._folder.is_relative_to(root):
            self._folder = root

    def compose(self) -> ComposeResult:
        yield from (self._title, ViewTabs("inspect"), self._bars)
        yield from (Split(self._list, self._text), HintLine())

    def on_mount(self) -> None:
        if self._visit.inspection:
            item = self._visit.item
            self._show(self._visit.inspection)
            at = [index for index, each in enumerate(self._list.rows) if each.identity == item]
            self._list.move_to(min(at, default=0))
        self._load()

    def on_unmount(self) -> None:
        self._reading.cancel()
        self._checking.cancel()

    def on_store_changed(self) -> None:
        self._load()

    # Loading, in stages of which each is shown when it is ready

    @work(group="load", exclusive=True)
    async def _load(self) -> None:
        self._reading.cancel()
        self._reading = progress = Progress()
        self._note("reading…")
        await asyncio.to_thread(import_module, "recall.workspace.inspecting")
        from recall.workspace import inspecting

        found = await self.session.apart(inspecting.list_loaded, self._folder, self.app.demo)
        if not self._visit.inspection:
            self._show(found)
        found = await asyncio.to_thread(inspecting.with_flaws, found, progress)
        self._found = found
        await self._show_with_false()
        self._note("checking against the code…")
        if not self._is_checking:
            self._is_checking = True
            self.run_worker(self._check, group="check")

    async def _check(self) -> None:
        """Check until the result is that of the latest reading, which never restarts a check."""
        from recall.workspace.inspecting import check

        visit, progress, found = self._visit, self._checking, None
        try:
            while self._found and found is not self._found:
                found, last = self._found, visit.checked if self._may_reuse_check else None
                self._may_reuse_check = True
                visit.checked = await self.session.apart(check, found, progress, last)
                await self._show_with_false()
        finally:
            self._is_checking = False
            self._note("")

    async def _show_with_false(self) -> None:
        from recall.workspace.inspecting import with_false

        found, checked = self._found, self._visit.checked
        shown = await asyncio.to_thread(with_false, found, checked) if found and checked else found
        if shown and found is self._found and checked is self._visit.checked:
            self._show(shown)

    def _note(self, text: str) -> None:
        note = Content.styled(text, MUTED)
        self._title.show("What the agents load", short_path(self._folder), note=note)

    # Showing

    @property
    def _report(self) -> AgentReport:
        assert self._visit.inspection
        return self._visit.inspection.reports[self._visit.agent or 0]

    @property
    def _item(self) -> Item:
        return self._list.current or Item(When.NEVER)

    def _show(self, inspection: "Inspection", from_top: bool = False) -> None:
        visit = self._visit
        visit.inspection = inspection
        if visit.agent is None:
            visit.agent = next((n for n, each in enumerate(inspection.reports) if each.in_use), 0)
        report = self._report
        problems = f" · {count(report.flaw_count, 'problem')}" if report.flaw_count else ""
        unsure = "" if report.agent.loading.confirmed else f" · {UNCONFIRMED}"
        self._list.border_title = report.agent.title + problems + unsure
        self._list.border_subtitle = legend(report)
        self._list.show_report(report, from_top)

    def on_row_list_moved(self) -> None:
        visit, item = self._visit, self._item
        if visit.inspection:
            keys = [self.key_for(f"inspect.{name}") for name in AGENTS]
            self._bars.show(visit.inspection.reports, keys, visit.agent or 0, item.row)
            self._describe(visit.inspection, item)
        self.refresh_bindings()

    @work(group="text", exclusive=True)
    async def _describe(self, inspection: "Inspection", item: Item) -> None:
        if not (row := item.row):
            return
        if item.flaw:
            keys = [self.key_for("inspect.fix"), self.key_for("inspect.other_fix")]
            lines = await asyncio.to_thread(flaw_lines, row, item.flaw, inspection.files, keys)
        else:
            lines = await asyncio.to_thread(row_lines, row, inspection.files)
        place = f":{item.flaw.line}" if item.flaw and item.flaw.line else ""
        self._text.show(row.shown_name + place, lines, keep_place=item.identity == self._visit.item)
        self._visit.item = item.identity

    # Keys

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        row, flaw = self._item.row, self._item.flaw
        match action:
            case "fix":
                return bool(flaw and len(flaw.repairs) > int(str(parameters[0])))
            case "edit":
                return bool(row and row.path)
            case "problem":
                return bool(row and self._report.flaw_count)
            case "open" | "copy":
                return bool(row)
        return True

    def action_show(self, number: int) -> None:
        self._visit.agent = number
        if self._visit.inspection:
            self._show(self._visit.inspection, from_top=True)

    def action_turn(self, steps: int) -> None:
        self.action_show(((self._visit.agent or 0) + steps) % len(AGENTS))

    def action_problem(self, step: int) -> None:
        self._list.go_to_problem(step)

    def action_again(self) -> None:
        self._may_reuse_check = False
        self._load()

    def action_copy(self) -> None:
        report = self._report
        self.app.copy(report_text([report], self._folder), f"the report on {report.agent.title}")

    def action_edit(self) -> None:
        from recall.system import editor

        row, flaw = self._item.row, self._item.flaw
        if row and row.path:
            self.app.in_terminal(editor.open_at, row.path, (flaw and flaw.line) or 1)
            self._load()

    async def action_fix(self, number: int) -> None:
        from recall.ui.screens.file_diff import FileDiffDialog
        from recall.workspace.inspecting import plan

        if (flaw := self._item.flaw) and self._visit.inspection:
            repair = flaw.repairs[number]
            try:
                planned = await self.session.read(plan, repair, self._visit.inspection.files)
            except EditConflict:
                self._load()
                raise
            self.app.push_screen(FileDiffDialog(one_line(repair.title), planned))

    def _after_setup(self, _result: object) -> None:
        self._load()

    @on(RowList.Opened)
    def _double_clicked(self) -> None:
        self.app.call_later(self.app.run_action, "open", self)

    async def action_open(self) -> None:
        """Open a problem's fix, or else the entries of its file, or else the text."""
        from recall.workspace.inspecting import jump_to

        row, flaw = self._item.row, self._item.flaw
        if flaw and flaw.repairs:
            await self.action_fix(0)
        elif row and row.path is None and row.when is When.NEVER:
            from recall.ui.screens.agents import AgentsScreen

            self.app.push_screen(AgentsScreen(self._report.agent.name), self._after_setup)
        elif row and row.path:
            if jump := await self.session.read(jump_to, row.real_path, flaw.line if flaw else None):
                self.dismiss(jump)
            else:
                self.app.tell(f"{row.shown_name} has no entries: a sync has not mirrored it.")
                self._text.focus()
        else:
            self._text.focus()

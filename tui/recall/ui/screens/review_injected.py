"""The review screen's Injected tab: the last brief, and each reminder with its cause."""

from collections.abc import Hashable, Sequence
from functools import partial

from recall.model import times
from recall.model.entry_text import named
from recall.model.text import count, estimate_tokens, one_line
from recall.model.view import Injection
from recall.ui.keymap import key
from recall.ui.screens.review_base import EDIT, ListTab
from recall.ui.widgets.rows import Column
from recall.ui.widgets.text_pane import BLANK, Line, context_lines, labelled
from recall.ui.widgets.theme_styles import MUTED, PLAIN, Piece
from recall.workspace import context, review
from recall.workspace.core import Workspace
from recall.workspace.review import ListedReminder

_Row = Injection | ListedReminder


class InjectedTab(ListTab[_Row]):
    TITLE = "Injected"
    IS_TO_DO = False
    CAPTION = "The last brief, and reminders"
    COLUMNS = (
        Column("Age", 4, right=True),
        Column("Agent", 8, needs=90),
        Column("Gave", share=1),
        Column("For", share=1),
    )
    EMPTY = (
        "The hook has not given an agent anything yet.",
        "`recall setup AGENT --reminders` wires it.",
    )
    BINDINGS = [
        key(
            "injected.stop",
            "x",
            "stop",
            "Stop offering the entry, or offer it again",
            "stop offering",
        ),
        EDIT,
    ]

    def fetch(self, workspace: Workspace) -> tuple[Sequence[_Row], int]:
        brief = context.last_injection(workspace, self.scope)
        rows: list[_Row] = [*filter(None, [brief]), *review.latest_reminders(workspace, self.scope)]
        return rows, len(rows)

    def identity(self, row: _Row) -> Hashable:
        return "brief" if isinstance(row, Injection) else row.reminder

    def entry_id(self, row: _Row) -> int:
        return 0 if isinstance(row, Injection) else row.reminder.entry_id

    def cells(self, row: _Row) -> list[Piece]:
        if isinstance(row, Injection):
            gave = f"The brief, with {count(len(row.entry_ids), 'entry')}"
            start = f"the start in {row.project}"
            return [(times.age(row.at), MUTED), (row.agent, MUTED), (gave, PLAIN), (start, MUTED)]
        reminder, topic, stopped = row
        file_name = reminder.cue.rpartition("/")[2]
        gave = f"#{reminder.entry_id} {'(stopped) ' if stopped else ''}{topic or '(deleted)'}"
        return [
            (times.age(reminder.at), MUTED),
            (reminder.agent, MUTED),
            (gave, MUTED if stopped or topic is None else PLAIN),
            (file_name, "$text-secondary") if reminder.after_file else (reminder.cue, PLAIN),
        ]

    def describe(self, workspace: Workspace, row: _Row) -> tuple[str, list[Line]]:
        if isinstance(row, Injection):
            size = f"{count(len(row.entry_ids), 'entry')}, ~{estimate_tokens(row.text):,} tokens"
            heading = _heading(row.agent, size, row.project, row.at)
            return "The last brief", [heading, BLANK, *context_lines(row.text)]
        reminder, topic, stopped = row
        lines = [
            _heading(reminder.agent, "this reminder", reminder.project, reminder.at),
            labelled("It read" if reminder.after_file else "Prompt", (reminder.cue, PLAIN)),
            labelled("Why", (reminder.reason, PLAIN)),
            *([labelled("Now", ("It is no longer offered.", "$text-warning"))] if stopped else []),
        ]
        title = f"#{reminder.entry_id} {topic or '(deleted)'}"
        return title, [*lines, BLANK, *context_lines(reminder.text)]

    def _chosen_reminders(self) -> list[ListedReminder]:
        return [row for row in self.list.chosen if isinstance(row, ListedReminder) and row.topic]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "stop":
            return bool(self._chosen_reminders())
        return isinstance(self.list.current, ListedReminder)

    def action_stop(self) -> None:
        rows = self._chosen_reminders()
        ids = list(dict.fromkeys(map(self.entry_id, rows)))
        name, stop = named(ids, rows[0].topic or ""), not all(row.stopped for row in rows)
        self.settle((), partial(review.stop_reminders, ids=ids, name=name, stop=stop))


def _heading(agent: str, what: str, project: str, at: str) -> Line:
    return Line(
        [
            (one_line(agent or "An agent"), f"bold {PLAIN}"),
            (f" got {what} in {one_line(project)}", PLAIN),
            (f"  {times.local(at)}", MUTED),
        ]
    )

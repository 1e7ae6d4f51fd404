"""The review screen's three lists: the inbox, the conflicts and the stale entries."""

from collections.abc import Awaitable, Callable, Hashable, Sequence
from functools import partial

from textual import work

from recall.check.resolve import Remedy, remedies
from recall.insight.stale import StaleItem
from recall.model import times
from recall.model.conflict import worst_first
from recall.model.entry import Importance
from recall.model.entry_text import named
from recall.model.errors import InvalidInput
from recall.model.history import InboxItem
from recall.model.progress import Progress
from recall.model.text import count, one_line
from recall.model.view import Filters, Scope
from recall.ui.keymap import key
from recall.ui.screens.dialogs import ConfirmDialog
from recall.ui.screens.review_base import EDIT, ListTab
from recall.ui.widgets.diff import ADDED, REMOVED, action_style, entry_lines, revision_lines
from recall.ui.widgets.rows import Column
from recall.ui.widgets.text_pane import BLANK, Line, labelled, prose
from recall.ui.widgets.theme_styles import (
    IMPORTANCE_COLORS,
    IMPORTANCE_MARKS,
    MUTED,
    PLAIN,
    Piece,
    severity_style,
)
from recall.workspace import entries, mending_entries, reports, review
from recall.workspace.core import Done, Workspace
from recall.workspace.review import ListedConflict

_REVISIONS_SHOWN = 20
_ADVICE_STYLES = {"archive": "$text-error", "watch": MUTED}

_InboxWrite = Callable[[Workspace, Sequence[InboxItem]], Done]
_StaleWrite = Callable[[Sequence[StaleItem], list[int], str], Awaitable[None]]


class InboxTab(ListTab[InboxItem]):
    """What agents and other programs added, changed or deleted since the user last looked."""

    TITLE = "Inbox"
    CAPTION = "Changed by agents and other programs"
    COLUMNS = (
        Column("ID", 6, right=True),
        Column("Topic", share=4),
        Column("Change", 11),
        Column("Who", 4, share=1),
        Column("When", 6, right=True),
    )
    EMPTY = (
        "Nothing new.",
        "What agents and other programs add, change or delete waits here for you.",
    )
    BINDINGS = [
        key("inbox.keep", "a", "keep", "Keep the change", "keep"),
        key("inbox.revert", "x", "revert", "Take the change back", "revert"),
        EDIT,
        key("inbox.archive", "d", "archive", "Archive the entry", "archive"),
        key("inbox.keep_all", "A", "keep_all", "Keep every change in the inbox", "keep all"),
    ]

    def fetch(self, workspace: Workspace) -> tuple[Sequence[InboxItem], int]:
        rows = review.inbox_items(workspace, self.scope)
        return rows, len(rows)

    def entry_id(self, row: InboxItem) -> int:
        return row.entry_id

    def cells(self, row: InboxItem) -> list[Piece]:
        more = len(row.revision_ids) - 1
        return [
            (str(row.entry_id), MUTED),
            (row.topic, f"strike {MUTED}" if row.action == "deleted" else PLAIN),
            (row.action + (f" +{more}" if more else ""), action_style(row.action)),
            (", ".join(row.writers), "$text-secondary"),
            (times.age(row.at), MUTED),
        ]

    def describe(self, workspace: Workspace, row: InboxItem) -> tuple[str, list[Line]]:
        lines: list[Line] = []
        for revision in review.revisions_by_id(workspace, row.revision_ids[:_REVISIONS_SHOWN]):
            lines += [*revision_lines(revision), BLANK]
        if earlier := len(row.revision_ids[_REVISIONS_SHOWN:]):
            lines += prose(f"And {count(earlier, 'earlier change')}.", MUTED)
        if row.action != "added" and (entry := entries.find(workspace, row.entry_id)):
            lines += [*prose("As it is now", f"bold {PLAIN}"), *entry_lines(entry)]
        return f"#{row.entry_id} {row.topic}", lines or prose("No difference.", MUTED)

    def edited(self, rows: Sequence[InboxItem]) -> None:
        # Part of the edit, so not a step of its own.
        self.run_worker(self.session.write(review.mark_reviewed, rows), group="write")

    def action_keep(self) -> None:
        self._settle(self.list.chosen, review.keep_changes)

    def action_keep_all(self) -> None:
        self._settle(self.list.rows, review.keep_changes)

    def action_revert(self) -> None:
        self._settle(self.list.chosen, review.revert_changes)

    async def action_archive(self) -> None:
        rows = [row for row in self.list.chosen if row.action != "deleted"]
        if not rows:
            raise InvalidInput("A deleted entry cannot be archived: keep or revert the deletion.")
        ids = [row.entry_id for row in rows]
        plan = partial(mending_entries.archive, ids=ids)
        write = partial(review.archive_changed, items=rows)
        await self.mend_or_settle(f"Archive {named(ids, rows[0].topic)}", rows, ids, plan, write)

    def _settle(self, rows: Sequence[InboxItem], write: _InboxWrite) -> None:
        self.settle(rows, lambda workspace: write(workspace, rows))


class ConflictsTab(ListTab[ListedConflict]):
    """Entries that the code, or another entry, contradicts."""

    TITLE = "Conflicts"
    CAPTION = "At odds with the code, or with another entry"
    COLUMNS = (
        Column("ID", 6, right=True),
        Column("Topic", share=1),
        Column("Severity", 8),
        Column("Found", 18),
    )
    EMPTY = ("No open conflicts.", "Entries are checked against the code in the background.")
    BINDINGS = [
        key("conflicts.fix", "f", "resolve('fix')", "Apply the fix to the entry", "fix"),
        key("conflicts.cut", "X", "resolve('cut')", "Cut the statement from its file", "cut"),
        key("conflicts.merge", "m", "resolve('merge')", "Merge the duplicates", "merge"),
        key(
            "conflicts.supersede",
            "s",
            "resolve('supersede')",
            "Let the entry that stays supersede the other",
            "supersede",
        ),
        key("conflicts.swap", "w", "swap", "Let the other entry of the pair stay", "swap"),
        key("conflicts.archive", "d", "resolve('archive')", "Archive the entry", "archive"),
        key("conflicts.dismiss", "x", "resolve('dismiss')", "Dismiss it for good", "dismiss"),
        EDIT,
        key("conflicts.check", "c", "check", "Check against the code again", "check"),
    ]

    def __init__(self, id: str, scope: Scope) -> None:
        super().__init__(id, scope)
        self._swapped: set[str] = set()
        self._checking = Progress(background=True)
        self._erased: list[ListedConflict] = []

    def on_unmount(self) -> None:
        self._checking.cancel()

    def fetch(self, workspace: Workspace) -> tuple[Sequence[ListedConflict], int]:
        rows = review.open_conflicts(workspace, self.scope) + self._erased
        return sorted(rows, key=lambda row: worst_first(row.conflict)), len(rows)

    async def load(self) -> None:
        await super().load()
        has_erased = await self.session.read(reports.has_erased_mirrors)
        if has_erased or self._erased:
            self._check_erased()

    @work(group="erased", exclusive=True)
    async def _check_erased(self) -> None:
        found = await self.session.background(reports.check_erased, self.scope, self._checking)
        rows = [
            ListedConflict(c, c.entry_id or 0, f"Erased, but in {c.memory_path}") for c in found
        ]
        if rows != self._erased:
            self._erased = rows
            await super().load()

    def entry_id(self, row: ListedConflict) -> int:
        return row.entry_id

    def identity(self, row: ListedConflict) -> Hashable:
        return row.entry_id, row.conflict.key

    def cells(self, row: ListedConflict) -> list[Piece]:
        conflict, entry_id, topic = row
        return [
            (str(entry_id), MUTED),
            (topic, PLAIN),
            (conflict.severity, severity_style(conflict)),
            (conflict.kind, MUTED),
        ]

    def describe(self, workspace: Workspace, row: ListedConflict) -> tuple[str, list[Line]]:
        conflict, entry_id, topic = row
        lines = [Line([(one_line(conflict.description), f"bold {severity_style(conflict)}")])]
        given_up = entries.find(workspace, entry_id)
        kept = entries.find(workspace, conflict.other_id) if conflict.other_id else None
        if given_up and kept:
            says = {given_up.id: conflict.memory_says, kept.id: conflict.source_shows}
            if conflict.key in self._swapped:
                given_up, kept = kept, given_up
            lines += [
                labelled("Stays", (f"#{kept.id} ", MUTED), (says[kept.id], ADDED)),
                labelled("Gives way", (f"#{given_up.id} ", MUTED), (says[given_up.id], REMOVED)),
            ]
        else:
            lines += [
                labelled("Memory says", (conflict.memory_says, REMOVED)),
                labelled("Found", (conflict.source_shows, ADDED)),
                labelled("Where", (conflict.source_path, PLAIN)),
            ]
        lines.append(labelled("Trust", (conflict.trust_source, PLAIN)))
        lines.append(labelled("Suggested", (conflict.minimal_fix, PLAIN)))
        for entry in filter(None, (kept, given_up)):
            name = f"#{entry.id} {one_line(entry.topic)}" if kept else "The entry"
            heading = Line([(name, f"bold {PLAIN}")])
            lines += [BLANK, heading, *entry_lines(entry)]
        return f"#{entry_id} {topic}", lines

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "resolve":
            return bool(self._resolvable(Remedy(str(parameters[0]))))
        if action == "swap":
            return (row := self.list.current) is not None and row.conflict.other_id is not None
        return action == "check" or super().check_action(action, parameters)

    def action_swap(self) -> None:
        if row := self.list.current:
            self._swapped ^= {row.conflict.key}
            self.show_evidence()

    def _resolvable(self, remedy: Remedy) -> list[ListedConflict]:
        rows = [row for row in self.list.chosen if remedy in remedies(row.conflict)]
        needs_entry = remedy not in (Remedy.FIX, Remedy.CUT)
        return [row for row in rows if not (needs_entry and row in self._erased)]

    async def action_resolve(self, name: str) -> None:
        remedy, swapped = Remedy(name), frozenset(self._swapped)
        rows = self._resolvable(remedy)
        chosen = [row.conflict for row in rows]
        write = partial(review.resolve_conflicts, chosen=chosen, remedy=remedy, swapped=swapped)
        if remedy is Remedy.DISMISS:
            self.settle(rows, write)
            return
        ids = [(c.other_id if c.key in swapped else c.entry_id) or 0 for c in chosen]
        what = count(len(rows), "conflict") if rows[1:] else named(ids, rows[0].topic)
        plan = partial(mending_entries.remedy, chosen=chosen, how=remedy, swapped=swapped)
        title = f"{name.capitalize()} {what}"
        only_in_files = remedy is Remedy.CUT or any(row in self._erased for row in rows)
        await self.mend_or_settle(title, rows, ids, plan, None if only_in_files else write)

    @work(group="check", exclusive=True)
    async def action_check(self) -> None:
        self.list.border_subtitle = "checking…"
        report = await self.session.background(reports.check_recent, self.scope, self._checking)
        total = len(report.conflicts) + len(self._erased)
        self.app.tell(f"Checked: {count(total, 'open conflict')}.")
        self.reload()


class StaleTab(ListTab[StaleItem]):
    """Entries that have not been used for a long time."""

    TITLE = "Stale"
    CAPTION = f"Unused for {times.STALE_DAYS} days or more"
    COLUMNS = (
        Column("ID", 6, right=True),
        Column("Topic", share=1),
        Column("Type", 13, needs=60),
        Column("Days", 5, right=True),
        Column("Notes", 5, right=True, needs=90),
        Column("Advice", 16),
    )
    EMPTY = ("Nothing is stale.", f"Entries unused for {times.STALE_DAYS} days are listed here.")
    BINDINGS = [
        key("stale.keep", "a", "keep", "Keep the entry: it counts as used today", "keep"),
        key("stale.archive", "d", "archive", "Archive the entry", "archive"),
        key(
            "stale.archive_tactical",
            "T",
            "archive_tactical",
            f"Archive tactical entries older than {times.STALE_DAYS} days",
            "archive old tactical",
        ),
        EDIT,
        key("stale.keep_all", "A", "keep_all", "Keep every stale entry", "keep all"),
        key("stale.archive_all", "D", "archive_all", "Archive every stale entry", "archive all"),
    ]

    def fetch(self, workspace: Workspace) -> tuple[Sequence[StaleItem], int]:
        report = reports.stale(workspace, Filters(scope=self.scope), times.STALE_DAYS, self.limit)
        return report.items, report.stale

    def entry_id(self, row: StaleItem) -> int:
        return row.entry.id

    def cells(self, row: StaleItem) -> list[Piece]:
        entry, level = row.entry, row.entry.importance
        return [
            (str(entry.id), MUTED),
            (("★ " if entry.pinned else "") + entry.topic, PLAIN),
            (f"{IMPORTANCE_MARKS[level]} {row.type}", IMPORTANCE_COLORS[level]),
            ("?" if row.age_days is None else str(row.age_days), PLAIN),
            (str(row.observations), MUTED),
            (row.action, _ADVICE_STYLES.get(row.action, "$text-warning")),
        ]

    def describe(self, workspace: Workspace, row: StaleItem) -> tuple[str, list[Line]]:
        entry = row.entry
        last = f", last on {times.local(entry.last_accessed_at)}" if entry.last_accessed_at else ""
        use = f"Created {times.local(entry.created_at)}; used {count(entry.access_count, 'time')}"
        return f"#{entry.id} {entry.topic}", [Line([(use + last, MUTED)]), *entry_lines(entry)]

    async def action_keep(self) -> None:
        await self._settle(self.list.chosen, self._keep)

    async def action_archive(self) -> None:
        await self._settle(self.list.chosen, self._archive)

    async def _settle(self, rows: Sequence[StaleItem], write: _StaleWrite) -> None:
        ids = [row.entry.id for row in rows]
        await write(rows, ids, named(ids, rows[0].entry.topic))

    async def _keep(self, rows: Sequence[StaleItem], ids: list[int], name: str) -> None:
        self.settle(rows, partial(review.keep_stale, ids=ids, name=name))

    async def _archive(self, rows: Sequence[StaleItem], ids: list[int], name: str) -> None:
        plan = partial(mending_entries.archive, ids=ids)
        write = partial(review.archive_stale, ids=ids, name=name)
        await self.mend_or_settle(f"Archive {name}", rows, ids, plan, write)

    async def action_keep_all(self) -> None:
        ids = await self.session.read(review.stale_ids, Filters(scope=self.scope))
        self._confirm_all("Keep", ids, "stale entry", self._keep)

    async def action_archive_all(self) -> None:
        ids = await self.session.read(review.unpinned_stale_ids, Filters(scope=self.scope))
        self._confirm_all("Archive", ids, "unpinned stale entry", self._archive)

    async def action_archive_tactical(self) -> None:
        tactical = Filters(scope=self.scope, importance=(Importance.TACTICAL,))
        ids = await self.session.read(review.unpinned_stale_ids, tactical)
        self._confirm_all("Archive", ids, "unpinned tactical entry", self._archive)

    def _confirm_all(self, verb: str, ids: list[int], noun: str, write: _StaleWrite) -> None:
        unused = f"unused for {times.STALE_DAYS} days or more"
        if not ids:
            raise InvalidInput(f"No {noun} here went {unused}.")
        name, chosen = count(len(ids), noun), set(ids)
        listed = [row for row in self.list.rows if row.entry.id in chosen]
        question = f"{verb} {name} of {self.scope.label}, {unused}? It can be undone."
        dialog = ConfirmDialog(self.TITLE, question)
        dialog.ask(lambda _yes: self.run_worker(partial(write, listed, ids, name), group="all"))

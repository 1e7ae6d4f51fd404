"""Reviewing: the inbox, conflicts, stale entries, revisions and reminders.

Each function that settles something does so in one step of undo.
"""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import NamedTuple

from recall.check.resolve import Remedy, resolve
from recall.insight import stale
from recall.model.conflict import Conflict
from recall.model.entry_text import named
from recall.model.history import EntryState, InboxItem, Revision
from recall.model.reminder import NO_REMINDERS, Reminder
from recall.model.text import count
from recall.model.view import Archived, Filters, Scope
from recall.store import ages, conflicts, entries, history, reminders, undo, writing
from recall.store.steps import in_one_step
from recall.workspace.core import Done, Undo, Workspace
from recall.workspace.entries import edit_many, many


class ListedConflict(NamedTuple):
    """An open conflict, with the id and the topic of its entry."""

    conflict: Conflict
    entry_id: int
    topic: str


def inbox_items(workspace: Workspace, scope: Scope) -> list[InboxItem]:
    """List the entries with unreviewed changes, the most recently changed first."""
    return history.inbox(workspace.db, scope)


def keep_changes(workspace: Workspace, items: Sequence[InboxItem]) -> Done:
    return _settle_inbox(workspace, items, "Kept the changes to", lambda _batch: None)


def revert_changes(workspace: Workspace, items: Sequence[InboxItem]) -> Done:
    def revert(batch: Sequence[InboxItem]) -> None:
        undo.revert(workspace.db, workspace.actor, _revision_ids(batch))

    return _settle_inbox(workspace, items, "Reverted the changes to", revert)


def archive_changed(workspace: Workspace, items: Sequence[InboxItem]) -> Done:
    def archive(batch: Sequence[InboxItem]) -> None:
        _archive(workspace, [item.entry_id for item in batch])

    return _settle_inbox(workspace, items, "Archived", archive)


def mark_reviewed(workspace: Workspace, items: Sequence[InboxItem]) -> None:
    """Take items out of the inbox, without a step of undo."""
    history.mark_reviewed(workspace.db, _revision_ids(items))


def _settle_inbox(
    workspace: Workspace,
    items: Sequence[InboxItem],
    verb: str,
    change: Callable[[Sequence[InboxItem]], None],
) -> Done:
    def write(batch: Sequence[InboxItem]) -> None:
        change(batch)
        mark_reviewed(workspace, batch)

    step_id = in_one_step(workspace.db, workspace.actor, items, write)
    ids = _revision_ids(items)
    take_back = _undo_and(
        step_id, lambda later: history.mark_reviewed(later.db, ids, reviewed=False)
    )
    return Done(take_back, f"{verb} {named([item.entry_id for item in items], items[0].topic)}")


def _revision_ids(items: Sequence[InboxItem]) -> list[int]:
    """Return only the revisions that were listed: one that arrived since stays unreviewed."""
    return [revision_id for item in items for revision_id in item.revision_ids]


def open_conflicts(workspace: Workspace, scope: Scope) -> list[ListedConflict]:
    """List the findings of the last check, the worst first."""
    db = workspace.db
    with db.snapshot():
        found = conflicts.open_conflicts(db, scope)
        ids = [conflict.entry_id or 0 for conflict in found]
        topics = {entry.id: entry.topic for entry in entries.many(db, ids, details_limit=0)}
    return [
        ListedConflict(conflict, entry_id, topics[entry_id])
        for conflict, entry_id in zip(found, ids, strict=True)
    ]


def resolve_conflicts(
    workspace: Workspace, chosen: Sequence[Conflict], remedy: Remedy, swapped: Collection[str]
) -> Done:
    """Apply one remedy to each. `swapped` has the keys of pairs in which the other entry stays."""
    db, actor = workspace.db, workspace.actor
    texts: list[str] = []

    def write(batch: Sequence[Conflict]) -> None:
        for conflict in batch:
            # Settling one conflict may have closed another of the same entry.
            if not texts or conflicts.is_open(db, conflict):
                texts.append(resolve(db, actor, conflict, remedy, conflict.key in swapped).text)

    step_id = in_one_step(db, actor, chosen, write)
    several = f"{remedy.past} {count(len(texts), 'conflict')}"
    return Done(step_id, texts[0] if len(texts) == 1 else several)


def stale_ids(workspace: Workspace, filters: Filters) -> list[int]:
    return stale.stale_ids(workspace.db, filters)


def unpinned_stale_ids(workspace: Workspace, filters: Filters) -> list[int]:
    pinned = set(entries.matching_ids(workspace.db, Filters(scope=filters.scope, pinned=True)))
    return [entry_id for entry_id in stale_ids(workspace, filters) if entry_id not in pinned]


def keep_stale(workspace: Workspace, ids: Sequence[int], name: str) -> Done:
    """Count the entries as used today. `name` is what the notice calls them."""
    db, actor = workspace.db, workspace.actor
    last_used = ages.last_used(db, ids)
    step_id = in_one_step(db, actor, ids, partial(ages.renew, db, actor))
    take_back = _undo_and(step_id, lambda later: ages.set_last_used(later.db, last_used))
    return Done(take_back, f"Kept {name}")


def archive_stale(workspace: Workspace, ids: Sequence[int], name: str) -> Done:
    """Archive the entries. `name` is what the notice calls them."""
    step_id = in_one_step(workspace.db, workspace.actor, ids, partial(_archive, workspace))
    return Done(step_id, f"Archived {name}")


def revisions_by_id(workspace: Workspace, revision_ids: Sequence[int]) -> list[Revision]:
    return history.by_ids(workspace.db, revision_ids)


def current_state(workspace: Workspace, entry_id: int) -> EntryState | None:
    """Return the entry with its links, or None if it has been deleted."""
    return history.current_state(workspace.db, entry_id)


def restore_revision(workspace: Workspace, revision_id: int, before: bool) -> int | None:
    """Make the entry what it was after that revision, or before it. Return the step."""
    return undo.restore_revision(workspace.db, workspace.actor, revision_id, before=before)


def _archive(workspace: Workspace, ids: Sequence[int]) -> None:
    writing.set_archived(workspace.db, workspace.actor, ids, True)


def _undo_and(step_id: int | None, put_back: Callable[[Workspace], None]) -> Undo:
    """Combine the undo of a step with putting back something that no revision records."""

    def take_back(workspace: Workspace) -> None:
        if step_id is not None:
            undo.undo(workspace.db, workspace.actor, step_id)
        put_back(workspace)

    return take_back


class ListedReminder(NamedTuple):
    """`topic` is None once the entry is deleted. A `stopped` entry is no longer offered."""

    reminder: Reminder
    topic: str | None
    stopped: bool


def latest_reminders(workspace: Workspace, scope: Scope | None = None) -> list[ListedReminder]:
    """List the reminders on record, the newest first, by default those of this project."""
    found = reminders.latest(workspace.db, scope or Scope(workspace.project.name))
    ids = tuple({reminder.entry_id for reminder in found})
    topics = {entry.id: entry.topic for entry in many(workspace, ids, details_limit=0)}
    tagged = Filters(ids=ids, tags=(NO_REMINDERS,), archived=Archived.INCLUDE)
    stopped = set(entries.matching_ids(workspace.db, tagged))
    return [ListedReminder(r, topics.get(r.entry_id), r.entry_id in stopped) for r in found]


def stop_reminders(workspace: Workspace, ids: Sequence[int], name: str, stop: bool) -> Done:
    """Keep entries from being offered as reminders or, without `stop`, offer them again."""
    added, removed = ([NO_REMINDERS], []) if stop else ([], [NO_REMINDERS])
    step_id = edit_many(workspace, ids, {}, added, removed)
    return Done(step_id, f"{'No more reminders' if stop else 'Reminders are back on'} for {name}")

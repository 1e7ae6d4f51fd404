"""Reading the revisions that the triggers record, and the inbox of unreviewed ones."""

import json
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import islice
from typing import Any

from recall.agents.registry import usual_name
from recall.model.entry import Entry
from recall.model.errors import StoreError
from recall.model.history import Actor, ActorKind, EntryState, InboxItem, Revision
from recall.model.links import Link
from recall.model.view import Scope
from recall.store.connection import IN_LIST, Database, json_list
from recall.store.entries import entry_from
from recall.store.filters import ALWAYS, Condition, in_scope
from recall.store.metadata import note_change
from recall.store.steps import batches
from recall.store.turns import each_in_turns

_REVISIONS = """
    SELECT v.id, v.step_id, v.entry_id, s.at, s.kind, s.name, v.before,
        CASE WHEN next.id IS NULL THEN (SELECT state FROM recall_states WHERE id = v.entry_id)
            ELSE next.before END,
        v.unreviewed, s.undone, s.undo_of IS NOT NULL,
        EXISTS (SELECT 1 FROM recall_dismissals WHERE step_id = v.step_id),
        EXISTS (SELECT 1 FROM recall_written_files WHERE step_id = v.step_id)
    FROM recall_revisions v
    CROSS JOIN recall_steps s ON s.id = v.step_id
    LEFT JOIN recall_revisions next ON next.id = (
        SELECT min(id) FROM recall_revisions WHERE entry_id = v.entry_id AND id > v.id
    )
"""
# A deleted entry's project is found in its last revision.
_REVISION_PROJECT = """coalesce(
    (SELECT project FROM recall_entries WHERE id = v.entry_id),
    (SELECT json_extract(before, '$.project_id') FROM recall_revisions
        WHERE entry_id = v.entry_id ORDER BY id DESC LIMIT 1),
    ''
)"""

# `first` holds the entry as it was before the changes; `last` holds a deleted one as it ended.
_INBOX = """
    SELECT waiting.entry_id, waiting.ids, s.at, waiting.writers,
        CAST(coalesce(e.topic, json_extract(last.before, '$.topic'), '') AS TEXT),
        CASE
            WHEN e.id IS NULL THEN 'deleted'
            WHEN first.before IS NULL THEN 'added'
            WHEN (json_extract(first.before, '$.archived_at') IS NULL) = (e.archived_at IS NULL)
                THEN 'changed'
            WHEN e.archived_at IS NULL THEN 'restored'
            ELSE 'archived'
        END
    FROM (
        SELECT entry_id, json_group_array(v.id) AS ids, min(v.id) AS oldest, max(v.id) AS newest,
            max(step_id) AS step_id, json_group_array(DISTINCT name) AS writers
        FROM recall_revisions v CROSS JOIN recall_steps ON recall_steps.id = step_id
        WHERE unreviewed = 1 GROUP BY entry_id
    ) waiting
    CROSS JOIN recall_steps s ON s.id = waiting.step_id
    CROSS JOIN recall_revisions first ON first.id = waiting.oldest
    LEFT JOIN recall_entries r ON r.id = waiting.entry_id
    LEFT JOIN memory_entries e ON e.id = waiting.entry_id
    LEFT JOIN recall_revisions last ON e.id IS NULL
        AND last.id = (SELECT max(id) FROM recall_revisions WHERE entry_id = waiting.entry_id)
"""
_INBOX_PROJECT = "coalesce(r.project, json_extract(last.before, '$.project_id'), '')"


def current_state(db: Database, entry_id: int) -> EntryState | None:
    """Read an entry with its links as a revision would keep it, or None if it is deleted."""
    return _state(db.value("SELECT state FROM recall_states WHERE id = ?", entry_id))


def revisions(db: Database, entry_id: int | None = None, limit: int = 50) -> list[Revision]:
    """List the revisions of one entry or of all, newest first."""
    condition = ALWAYS if entry_id is None else Condition("v.entry_id = ?", (entry_id,))
    return _select(db, condition, limit)


def as_deleted(db: Database, entry_id: int) -> Entry | None:
    """Read a deleted entry as it ended. None if it was purged."""
    last = revisions(db, entry_id, limit=1)
    return last[0].before.entry if last and last[0].before else None


def of_step(db: Database, step_id: int) -> list[Revision]:
    """List a step's revisions, newest first."""
    return _select(db, Condition("v.step_id = ?", (step_id,)))


def has_changes(db: Database, step_id: int) -> bool:
    return bool(_select(db, Condition("v.step_id = ?", (step_id,)), limit=1))


def by_ids(db: Database, revision_ids: Sequence[int]) -> list[Revision]:
    return _select(db, Condition(f"v.id {IN_LIST}", (json_list(revision_ids),)))


def unreviewed_entries(db: Database, scope: Scope) -> int:
    """Count the entries that have unreviewed changes."""
    condition = in_scope(scope, _REVISION_PROJECT)
    sql = "SELECT count(DISTINCT entry_id) FROM recall_revisions v WHERE unreviewed = 1 AND "
    return int(db.value(sql + condition.sql, *condition.arguments))


def mark_reviewed(db: Database, revision_ids: Sequence[int], *, reviewed: bool = True) -> None:
    """Take revisions out of the inbox, or put them back."""

    def mark(some: Sequence[int]) -> None:
        sql = f"UPDATE recall_revisions SET unreviewed = ? WHERE id {IN_LIST}"
        db.execute(sql, (not reviewed, json_list(some)))
        note_change(db)

    each_in_turns(db, batches(revision_ids), mark)


def was_revised(db: Database, entry_id: int) -> bool:
    """Tell whether an entry has been changed since it was added."""
    sql = "SELECT 1 FROM recall_revisions WHERE entry_id = ? AND before IS NOT NULL LIMIT 1"
    return bool(db.value(sql, entry_id))


def inbox(db: Database, scope: Scope) -> list[InboxItem]:
    """List one item for each entry that has unreviewed changes, the latest changed first."""
    within = in_scope(scope, _INBOX_PROJECT)
    sql = f"{_INBOX} WHERE {within.sql} ORDER BY waiting.newest DESC"
    return [
        InboxItem(
            entry_id,
            tuple(sorted(json.loads(ids), reverse=True)),
            at,
            tuple(dict.fromkeys(map(usual_name, json.loads(writers)))),
            topic,
            action,
        )
        for entry_id, ids, at, writers, topic, action in db.rows(sql, *within.arguments)
    ]


def drop_damaged(db: Database) -> None:
    """Delete the revisions that cannot be read back."""
    damaged = []
    for revision_id, before in db.execute("SELECT id, before FROM recall_revisions"):
        try:
            _state(before)
        except StoreError:
            damaged.append(revision_id)
    db.execute(f"DELETE FROM recall_revisions WHERE id {IN_LIST}", (json_list(damaged),))


def _select(db: Database, condition: Condition, limit: int | None = None) -> list[Revision]:
    """Read revisions, newest first. Skip those where a program wrote what was already there."""
    sql = f"{_REVISIONS} WHERE {condition.sql} ORDER BY v.id DESC"
    with closing(db.execute(sql, condition.arguments)) as cursor:
        found = map(_revision, cursor)
        return list(islice((r for r in found if not r.idle), limit))


def actor_of(kind: str, name: str) -> Actor:
    """Older steps hold the name that an agent gave itself, such as claude-code."""
    return Actor(ActorKind(kind), usual_name(name))


def _revision(row: tuple[Any, ...]) -> Revision:
    revision_id, step_id, entry_id, at, kind, name, before, after, *flags = row
    with _reporting_damage():
        actor = actor_of(kind, name)
    return Revision(
        revision_id, step_id, entry_id, at, actor, _state(before), _state(after), *map(bool, flags)
    )


def _state(text: str | None) -> EntryState | None:
    if text is None:
        return None
    with _reporting_damage():
        row = json.loads(text)
        ends = tuple(Link(row["id"], *end) for end in row["links"])
        return EntryState(entry_from(row, row["tags"]), ends)


@contextmanager
def _reporting_damage() -> Iterator[None]:
    """Report a value that does not decode as damage. SQLite has no checksums to show it sooner."""
    try:
        yield
    except (ValueError, LookupError, TypeError) as error:
        raise StoreError(
            "A revision in the store's history is damaged: go back to a backup, "
            "or export the entries and import them into a new store."
        ) from error

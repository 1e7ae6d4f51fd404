"""What the hook has given to conversations, and the entries that it may remind them of."""

import json
from collections.abc import Collection, Sequence
from typing import NamedTuple

from recall.model import times
from recall.model.reminder import Reminder
from recall.model.view import Filters, Scope
from recall.store.connection import IN_LIST, Database, json_list
from recall.store.filters import Condition, all_of, in_scope, where

KEPT_REMINDERS = 1_000
KEPT_CONVERSATIONS = 1_000

_COLUMNS = ", ".join(Reminder._fields)


class Given(NamedTuple):
    """A conversation's entries, and where the part of its transcript that it remembers starts."""

    entry_ids: frozenset[int] = frozenset()
    transcript_start: int = 0


def given_to(db: Database, conversation: str) -> Given | None:
    sql = "SELECT entry_ids, transcript_start FROM recall_given WHERE conversation = ?"
    for entry_ids, start in db.rows(sql, conversation):
        return Given(frozenset(json.loads(entry_ids)), start)
    return None


def set_given(db: Database, conversation: str, given: Given) -> None:
    """Replace what a conversation has. Call this inside a transaction."""
    if conversation:
        values = conversation, times.now(), json_list(given.entry_ids), given.transcript_start
        db.execute("INSERT OR REPLACE INTO recall_given VALUES (?, ?, ?, ?)", values)
        _keep_latest(db, "recall_given", KEPT_CONVERSATIONS)


def add_given(db: Database, conversation: str, entry_ids: Collection[int]) -> None:
    had = given_to(db, conversation) or Given()
    set_given(db, conversation, had._replace(entry_ids=had.entry_ids.union(entry_ids)))


def log(db: Database, reminders: Sequence[Reminder]) -> None:
    """Record reminders. Call this inside a transaction."""
    places = ", ".join("?" * len(Reminder._fields))
    db.executemany(f"INSERT INTO recall_reminders({_COLUMNS}) VALUES ({places})", reminders[::-1])
    _keep_latest(db, "recall_reminders", KEPT_REMINDERS)


def _keep_latest(db: Database, table: str, rows: int) -> None:
    db.execute(f"DELETE FROM {table} WHERE rowid <= (SELECT max(rowid) FROM {table}) - ?", (rows,))


def latest(db: Database, scope: Scope) -> list[Reminder]:
    """List the reminders on record, the newest first, and of one reply the best first."""
    condition = in_scope(scope, "project")
    sql = f"SELECT {_COLUMNS} FROM recall_reminders WHERE {condition.sql} ORDER BY id DESC"
    return [Reminder(*row) for row in db.rows(sql, *condition.arguments)]


def erase_prompts(db: Database, conversations: Sequence[str]) -> None:
    """Erase the reminders of these conversations and of their subagents."""
    own_id = "substr(conversation, 1, instr(conversation || '/', '/') - 1)"
    was_on = db.value("PRAGMA secure_delete")
    db.execute("PRAGMA secure_delete = ON")
    with db.transaction():
        sql = f"DELETE FROM recall_reminders WHERE {own_id} {IN_LIST}"
        db.execute(sql, (json_list(conversations),))
    db.execute(f"PRAGMA secure_delete = {was_on}")
    db.rows("PRAGMA wal_checkpoint(TRUNCATE)")


def eligible(
    db: Database, filters: Filters, not_category: str, limit: int, holding: Sequence[str] = ()
) -> list[int]:
    """Pick from the newest `limit` entries that pass the filters those with any of some texts."""
    condition = all_of(where(filters), Condition("r.category IS NOT ?", (not_category,)))
    sql = f"SELECT r.id FROM recall_entries r WHERE {condition.sql} ORDER BY r.id DESC LIMIT ?"
    if holding:
        tests = " OR ".join(
            ["instr(topic, ?) OR instr(summary, ?) OR instr(details, ?)"] * len(holding)
        )
        sql = f"SELECT id FROM memory_entries WHERE id IN ({sql}) AND ({tests}) ORDER BY id DESC"
    return db.column(
        sql, *condition.arguments, limit, *(text for text in holding for _ in range(3))
    )

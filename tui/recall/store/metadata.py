"""State of the store as a whole: its change counter, its settings, and the hook's last summary."""

import json
from typing import Any

from recall.model.view import EVERYTHING, Injection, Scope
from recall.store.connection import Database, json_list
from recall.store.filters import in_scope


def last_change(db: Database) -> int:
    """Return a number that grows with every change by any writer, but not with an access."""
    return int(db.value("SELECT changes FROM recall_state"))


def write_stamp(db: Database) -> tuple[int, int]:
    """Return a value that differs after any write, by this connection or another."""
    return db.value("PRAGMA data_version"), db.total_changes


def note_change(db: Database) -> None:
    """Raise that number for a change that no trigger sees, so that open screens reload."""
    db.execute("UPDATE recall_state SET changes = changes + 1")


def save_injection(db: Database, injection: Injection) -> None:
    """Record what the start hook gave an agent, replacing the project's previous record."""
    with db.transaction(derived=True):
        db.execute(
            "INSERT OR REPLACE INTO recall_injections(at, project, agent, text, entry_ids)"
            " VALUES (?, ?, ?, ?, ?)",
            (*injection[:-1], json_list(injection.entry_ids)),
        )


def latest_injection(db: Database, scope: Scope = EVERYTHING) -> Injection | None:
    condition = in_scope(scope, "project")
    for at, project, agent, text, entry_ids in db.rows(
        "SELECT at, project, agent, text, entry_ids FROM recall_injections"
        f" WHERE {condition.sql} ORDER BY id DESC LIMIT 1",
        *condition.arguments,
    ):
        return Injection(at, project, agent, text, tuple(json.loads(entry_ids)))
    return None


def get_setting(db: Database, key: str) -> Any:
    """Read a JSON value that belongs to this store, or None."""
    text = db.value("SELECT value FROM recall_settings WHERE key = ?", key)
    return None if text is None else json.loads(text)


def set_setting(db: Database, key: str, value: object) -> None:
    """Save a JSON value. It must never hold an entry's text, because purge does not look here."""
    with db.transaction():
        db.execute("INSERT OR REPLACE INTO recall_settings VALUES (?, ?)", (key, json.dumps(value)))

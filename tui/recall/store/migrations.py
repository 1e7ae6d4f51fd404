"""Bringing a file to the current format. Each version is one folder of SQL under schema/."""

import re
import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path

from recall.model.errors import StoreError
from recall.store.connection import Database, damaged_error

VERSION = 2

_SCHEMA = Path(__file__).parent / "schema"
_FIRST_COLUMNS = {"id", "project_id", "topic", "summary", "details", "source"}
_FIRST_COLUMNS |= {"created_at", "updated_at"}
_LATER_COLUMNS = {
    "importance": "TEXT DEFAULT 'operational'",
    "archived_at": "TEXT DEFAULT NULL",
    "access_count": "INTEGER DEFAULT 0",
    "last_accessed_at": "TEXT DEFAULT NULL",
}


def version_of(db: Database) -> int:
    """Read the format version, which is 0 for an empty file or one that only specwright used.

    Another program's file, or one from a newer recall, raises StoreError.
    """
    with db.snapshot():
        empty = not db.value("SELECT 1 FROM sqlite_master")
        state = _columns(db, "recall_state")
        if not (empty or "version" in state or _columns(db, "memory_entries") >= _FIRST_COLUMNS):
            raise StoreError(
                f"{db.path} belongs to another program: choose another file with --db, "
                "or read this one with 'recall import'."
            )
        version = db.value("SELECT version FROM recall_state") if state else 0
    if not isinstance(version, int):
        raise damaged_error(db.path)
    refuse_newer(db, version, VERSION)
    return version


def refuse_newer(db: Database, version: int, known: int) -> None:
    if version > known:
        raise StoreError(
            f"{db.path} was written by a newer recall (format {version}; this one reads up to "
            f"{known}): upgrade recall."
        )


def migrate(db: Database) -> None:
    """Back the file up and migrate it, in one transaction, unless another process just did."""
    db.execute("BEGIN IMMEDIATE")
    try:
        version = version_of(db)
        if version < VERSION and _columns(db, "memory_entries") and not db.private_copy:
            from recall.store.backups import backup_before_migration

            db.upgrade_backup = backup_before_migration(db.path, VERSION)
        if version == 0:
            _complete_core_tables(db)
        if version < VERSION:
            folders = (_SCHEMA / f"v{target}" for target in range(version + 1, VERSION + 1))
            scripts = [script for folder in folders for script in sorted(folder.glob("*.sql"))]
            for statement in _without_replaced_indexes(_statements(*scripts)):
                db.execute(statement)
            db.execute("UPDATE recall_state SET version = ?", (VERSION,))
        db.execute("COMMIT")
    finally:
        db.rollback()


def _columns(db: Database, table: str) -> set[str]:
    return set(db.column("SELECT name FROM pragma_table_info(?)", table))


def _complete_core_tables(db: Database) -> None:
    run_script(db, "core.sql")
    present = _columns(db, "memory_entries")
    for name, definition in _LATER_COLUMNS.items():
        if name not in present:
            db.execute(f"ALTER TABLE memory_entries ADD COLUMN {name} {definition}")


def run_script(db: Database, script: str | Path) -> None:
    """Run a file of SQL under schema/."""
    for statement in _statements(script):  # executescript would commit the transaction first
        db.execute(statement)


def _statements(*scripts: str | Path) -> Iterator[str]:
    for script in scripts:
        statement = ""
        for line in (_SCHEMA / script).read_text(encoding="utf-8").splitlines(keepends=True):
            statement += line
            if ";" in line and sqlite3.complete_statement(statement):
                yield statement
                statement = ""


def _without_replaced_indexes(statements: Iterable[str]) -> list[str]:
    """Leave out each index that one of the statements makes and a later one drops."""
    kept: dict[object, str] = {}
    for number, statement in enumerate(statements):
        found = re.search(r"^(CREATE|DROP) INDEX (\w+)", statement, re.MULTILINE)
        if found and found[1] == "CREATE":
            kept[found[2]] = statement
        elif not (found and kept.pop(found[2], None)):
            kept[number] = statement
    return list(kept.values())

"""Checking a store for damage, and rebuilding the data that is derived from its entries."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from recall.store import metadata, migrations
from recall.store.connection import Database, json_list, translate_errors
from recall.store.opening import add_functions, connect_without_writing
from recall.store.steps import batches
from recall.store.turns import each_in_turns

_MAX_FAULTS = 3
_OBJECTS = "SELECT name FROM sqlite_master WHERE name NOT LIKE 'sqlite%'"

_COPIED = "id, project, level, archived, superseded, updated_at, touched_at, access_count"
_STORED_AND_TRUE = {
    "copied columns": (f"SELECT {_COPIED} FROM recall_entries", "SELECT * FROM recall_copies"),
    "entry counters": (
        "SELECT * FROM recall_counts WHERE entries != 0",
        "SELECT * FROM recall_true_counts",
    ),
    "tag counters": (
        "SELECT * FROM recall_tag_counts WHERE entries != 0",
        "SELECT * FROM recall_true_tag_counts",
    ),
}


@contextmanager
def blank_store() -> Iterator[Database]:
    """Open an empty store in memory, to compare a real one against."""
    with closing(sqlite3.connect(":memory:", isolation_level=None, factory=Database)) as db:
        db.path = Path(":memory:")
        add_functions(db)
        migrations.migrate(db)
        yield db


def file_faults(path: Path) -> list[str]:
    """List SQLite's first complaints about a file, or else our tables that it lacks.

    Nothing is written. Another program's file raises StoreError.
    """
    # A file without a log is read without locks, so a new writer can look like damage.
    return _faults(path, _missing_objects) and _faults(path, _missing_objects)


def page_faults(path: Path) -> list[str]:
    """List SQLite's first complaints about a file that is not a store."""
    return _faults(path, lambda db: []) and _faults(path, lambda db: [])


def all_postings(db: Database) -> Iterator[bytes]:
    return (row[0] for row in db.execute("SELECT CAST(postings AS BLOB) FROM recall_postings"))


def indexed_ids(db: Database) -> list[int]:
    """List the entries that the search index should hold in their current version."""
    return db.column("SELECT id FROM recall_entries EXCEPT SELECT entry_id FROM recall_pending")


def every_text(db: Database) -> Iterator[tuple[int, str]]:
    """Yield each entry's id with all of its text, then each tag with its first entry's id."""
    fields = (f"coalesce({name}, '')" for name in ("topic", "summary", "details", "source"))
    yield from db.execute(f"SELECT id, {' || char(10) || '.join(fields)} FROM memory_entries")
    yield from db.execute(
        "SELECT (SELECT min(entry_id) FROM memory_entry_tags WHERE tag_id = t.id) AS entry,"
        " CAST(name AS TEXT) FROM memory_tags t WHERE entry IS NOT NULL"
    )


def derived_data_faults(db: Database) -> list[str]:
    """Say where the copied columns and the counters disagree with the core tables."""
    with db.snapshot():
        return [
            f"The {name} disagree with the entries."
            for name, (kept, true) in _STORED_AND_TRUE.items()
            if db.rows(f"{kept} EXCEPT {true} LIMIT 1") or db.rows(f"{true} EXCEPT {kept} LIMIT 1")
        ]


def rebuild_derived_data(db: Database) -> None:
    """Recompute the copied columns and the counters from the core tables."""
    copy = "INSERT INTO recall_copy SELECT value FROM json_each(?)"
    ids = db.column("SELECT id FROM memory_entries")
    each_in_turns(db, batches(ids), lambda some: db.execute(copy, (json_list(some),)))
    with db.transaction():
        for statement in (
            "DELETE FROM recall_entries WHERE id NOT IN (SELECT id FROM memory_entries)",
            f"INSERT INTO recall_entries({_COPIED}) SELECT * FROM recall_copies"
            " WHERE id NOT IN (SELECT id FROM recall_entries)",
            "DELETE FROM recall_counts",
            "INSERT INTO recall_counts SELECT * FROM recall_true_counts",
            "DELETE FROM recall_tag_counts",
            "INSERT INTO recall_tag_counts SELECT * FROM recall_true_tag_counts",
        ):
            db.execute(statement)
        metadata.note_change(db)


def _faults(path: Path, own_faults: Callable[[Database], list[str]]) -> list[str]:
    with translate_errors(path), closing(connect_without_writing(path.absolute())) as db:
        try:
            report = "\n".join(db.column(f"PRAGMA integrity_check({_MAX_FAULTS})"))
            faults = [line for line in report.split("\n") if not line.startswith(("ok", "***"))]
            return faults[:_MAX_FAULTS] or own_faults(db)
        except UnicodeDecodeError:  # SQLite quoted a garbled schema in its complaint
            return ["malformed database schema"]
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
                return [str(error)]
            raise


def _missing_objects(db: Database) -> list[str]:
    present = set(db.column(_OBJECTS))
    if "recall_state" in present and not isinstance(
        db.value("SELECT version FROM recall_state"), int
    ):
        return ["its format version is lost"]
    ours = any(name.startswith("recall_") for name in present)
    if migrations.version_of(db) < migrations.VERSION and ("recall_state" in present or not ours):
        return []  # it is brought up to date when it is opened
    with blank_store() as blank:
        missing = sorted(set(blank.column(_OBJECTS)) - present)
    return [f"{name} is missing" for name in missing[:_MAX_FAULTS]]

"""What sync remembers between runs: sources and the states of their files."""

from collections.abc import Iterable
from typing import NamedTuple

from recall.store.connection import Database


class SourceRow(NamedTuple):
    """A row of recall_sources; the schema explains its columns."""

    id: str
    place: str
    accepted: bool
    signature: str = ""
    volume: str = ""
    problems: str = "[]"
    synced_at: str | None = None
    seconds: float = 0


class FileRow(NamedTuple):
    """A row of recall_source_files: the state of one file at the last sync."""

    path: str
    file: str
    signature: str = ""
    damage: str = ""


def known(db: Database) -> dict[str, SourceRow]:
    """Read all sources that the user has accepted or declined, by id."""
    return {row[0]: SourceRow(*row) for row in db.rows("SELECT * FROM recall_sources")}


def save_decision(db: Database, source: str, place: str, accepted: bool) -> None:
    """Record that the user accepted or declined a source."""
    with db.transaction():
        db.execute(
            "INSERT INTO recall_sources(id, place, accepted) VALUES (?1, ?2, ?3)"
            " ON CONFLICT (id) DO UPDATE SET place = ?2, accepted = ?3",
            (source, place, accepted),
        )


def save_sync_result(db: Database, row: SourceRow) -> None:
    """Record a sync, leaving the user's decision as it is."""
    with db.transaction():
        db.execute(
            "UPDATE recall_sources SET place = ?, signature = ?, volume = ?, problems = ?,"
            " synced_at = ?, seconds = ? WHERE id = ?",
            (row.place, *row[3:], row.id),
        )


def files(db: Database, source: str) -> dict[str, FileRow]:
    sql = "SELECT path, file, signature, damage FROM recall_source_files WHERE source = ?"
    return {row[0]: FileRow(*row) for row in db.rows(sql, source)}


def save_files(db: Database, source: str, rows: Iterable[FileRow]) -> None:
    db.executemany(
        "INSERT OR REPLACE INTO recall_source_files VALUES (?, ?, ?, ?, ?)",
        [(source, *row) for row in rows],
    )


def drop_file(db: Database, source: str, path: str) -> None:
    db.execute("DELETE FROM recall_source_files WHERE source = ? AND path = ?", (source, path))


def is_synced(db: Database, file: str) -> bool:
    """Tell whether a file belongs to an accepted source."""
    sql = (
        "SELECT 1 FROM recall_source_files f CROSS JOIN recall_sources s ON s.id = f.source"
        " WHERE file = ? AND accepted"
    )
    return bool(db.value(sql, file))


def holders(db: Database, file: str) -> list[str]:
    """List the sources that held a file at their last sync, or have mirrors from it."""
    return db.column(
        "SELECT source FROM recall_mirrors WHERE file = ?1"
        " UNION SELECT source FROM recall_source_files WHERE file = ?1",
        file,
    )


def entry_count(db: Database, source: str) -> int:
    sql = (
        "SELECT count(*) FROM recall_mirrors m CROSS JOIN recall_entries e ON e.id = m.entry_id"
        " WHERE source = ? AND (NOT retired OR version != '')"
    )
    return int(db.value(sql, source))

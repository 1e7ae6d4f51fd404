"""Copying what can still be read of a damaged store into a new file. The original is only read.

Its pages and its write-ahead log are read directly, because SQLite stops at the first bad page. So
a ruined header or index loses nothing, and a ruined page only the rows on it.
"""

import mmap
import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from recall.model import times
from recall.model.errors import StoreError
from recall.model.stats import SalvageResult
from recall.store import history, index, integrity
from recall.store.connection import IN_LIST, Database, json_list
from recall.store.opening import open_store
from recall.store.sqlite_file_format import Bytes, PageReader, RawRow

_ENTRIES = "memory_entries"
_FIRST_ENTRY_COLUMNS = 8
_DERIVED = re.compile(
    "sqlite_|recall_(state|counts|tag_counts|pending|slots|postings|words|phrases|vectors"
    "|conflicts|outlines|given)"
)
_TYPES: dict[str, type | tuple[type, ...]] = {"INTEGER": int, "TEXT": str, "REAL": (int, float)}
_LOST_IDS = """
    SELECT id FROM recall_entries UNION SELECT entry_id FROM memory_entry_tags
    UNION SELECT source_id FROM recall_all_links UNION SELECT target_id FROM recall_all_links
    EXCEPT SELECT id FROM memory_entries
"""
# Rows that make no sense without one that was lost.
_CLEAN_UP = (
    "DELETE FROM memory_entry_tags WHERE entry_id NOT IN (SELECT id FROM memory_entries)"
    " OR tag_id NOT IN (SELECT id FROM memory_tags)",
    *(
        f"DELETE FROM {table} WHERE source_id NOT IN (SELECT id FROM memory_entries)"
        " OR target_id NOT IN (SELECT id FROM memory_entries)"
        for table in ("memory_relations", "recall_links")
    ),
    *(
        f"DELETE FROM {table} WHERE entry_id NOT IN (SELECT id FROM memory_entries)"
        for table in ("recall_mirror_names", "recall_mirror_links")
    ),
    "DELETE FROM recall_revisions WHERE step_id NOT IN (SELECT id FROM recall_steps)",
    "DELETE FROM recall_revisions WHERE entry_id NOT IN (SELECT id FROM memory_entries)"
    " AND entry_id NOT IN (SELECT entry_id FROM recall_revisions WHERE before IS NOT NULL)",
    "DELETE FROM recall_steps WHERE id NOT IN (SELECT step_id FROM recall_revisions)",
    "DELETE FROM recall_written_files WHERE step_id NOT IN (SELECT id FROM recall_steps)",
    "DELETE FROM recall_settings WHERE NOT json_valid(value)",
    "DELETE FROM recall_injections WHERE NOT json_valid(entry_ids)",
    # The next sync reads every source again, and brings lost mirrors back.
    "DELETE FROM recall_mirrors WHERE NOT json_valid(base)",
    "DELETE FROM recall_sources WHERE NOT json_valid(place)",
    "UPDATE recall_sources SET signature = '', problems = '[]'",
    "UPDATE recall_source_files SET signature = ''",
    "UPDATE recall_state SET changes = (SELECT coalesce(max(revision), 0) FROM recall_entries)",
)


@dataclass(frozen=True, slots=True)
class _Column:
    name: str
    type: str
    required: bool
    is_rowid: bool


def salvage(path: Path) -> SalvageResult:
    """Copy what can be read into a new file beside the store.

    Call this in a process that has no connection to the store: closing the file would drop that
    connection's locks.
    """
    names = (f"{path.stem}.salvaged{f'-{n}' if n > 1 else ''}{path.suffix}" for n in count(1))
    target = next(free for name in names if not (free := path.with_name(name)).exists())
    try:
        with ExitStack() as stack:
            pages = PageReader(_mapped(stack, path), _mapped(stack, Path(f"{path.resolve()}-wal")))
            done = _rebuild(stack.enter_context(open_store(target)), pages)
        if not done.entries:
            raise StoreError(
                f"No entry can be read from {path}: check the path, or go back to a backup."
            )
    except BaseException:
        target.unlink(missing_ok=True)
        raise
    return done


def _mapped(stack: ExitStack, path: Path) -> Bytes:
    if not path.exists() or not path.stat().st_size:
        return b""
    file = stack.enter_context(path.open("rb"))
    return stack.enter_context(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))


def _rebuild(db: Database, pages: PageReader) -> SalvageResult:
    db.execute("PRAGMA foreign_keys = OFF")
    with db.transaction():
        # The rows are copied as they are, which is not a change for the triggers to record.
        triggers = db.rows("SELECT name, sql FROM sqlite_master WHERE type = 'trigger'")
        for name, _ in triggers:
            db.execute(f"DROP TRIGGER {name}")
        cut_short = _copy_rows(db, pages)
        lost = db.column(_LOST_IDS)
        db.execute(f"DELETE FROM recall_mirrors WHERE entry_id {IN_LIST}", (json_list(lost),))
        _keep_ids_unused(db, lost)
        history.drop_damaged(db)
        for statement in (*_CLEAN_UP, *(sql for _, sql in triggers)):
            db.execute(statement)
        integrity.rebuild_derived_data(db)
        index.reset(db)
    totals = (db.value(f"SELECT count(*) FROM {name}") for name in (_ENTRIES, "recall_all_links"))
    return SalvageResult(db.path, next(totals), next(totals), tuple(lost), tuple(cut_short))


def _keep_ids_unused(db: Database, lost: list[int]) -> None:
    db.execute(
        "UPDATE sqlite_sequence SET seq = max(seq, ?,"
        " (SELECT coalesce(max(entry_id), 0) FROM recall_revisions),"
        " (SELECT coalesce(max(entry_id), 0) FROM recall_purged)) WHERE name = ?",
        (max(lost, default=0), _ENTRIES),
    )


def _copy_rows(db: Database, pages: PageReader) -> list[int]:
    """Copy the rows of every table, and return the ids of the entries whose end was lost."""
    names = db.column("SELECT name FROM sqlite_master WHERE type = 'table'")
    schema = _schema(pages)
    walks = {name: pages.walk(root) for name, (root, _) in schema.items()}
    strays = pages.strays({number for walk in walks.values() for number in walk.pages})
    cut_short: list[int] = []
    for table in (name for name in names if not _DERIVED.match(name)):
        ours = _columns(db, table)
        columns = (table in schema and _declared_columns(table, schema[table][1], ours)) or ours
        numbers = walks[table].pages if table in walks else []
        if table not in walks or walks[table].broken:
            # A stray page is taken for the first table whose shape its rows have.
            own = [n for n in strays if _has_shape(pages.records(n), table, columns)]
            numbers, strays = numbers + own, sorted(set(strays) - set(own))
        records = (record for number in numbers for record in pages.records(number))
        db.executemany(
            f"INSERT OR IGNORE INTO {table}({', '.join(column.name for column in columns)})"
            f" VALUES ({', '.join('?' * len(columns))})",
            _rows(records, table, columns, cut_short),
        )
    return cut_short


def _schema(pages: PageReader) -> dict[str, tuple[int, str]]:
    """Find each table's root page and definition, as far as possible."""
    walk = pages.walk(1)
    numbers = walk.pages + (pages.strays(set(walk.pages)) if walk.broken else [])
    found = {}
    for number in reversed(numbers):
        for record in pages.records(number):
            match record.values:
                case ["table", str(name), str(), int(root), str(sql)] if root > 1:
                    found[name] = root, sql
                case ["index" | "trigger" | "view" | "table", *_]:
                    pass
                case _:
                    break
    return found


def _columns(db: sqlite3.Connection, table: str) -> list[_Column]:
    """List a table's columns in the order in which a row holds them."""
    rows = db.execute(
        'SELECT name, upper(type), "notnull", pk FROM pragma_table_info(?)', (table,)
    ).fetchall()
    sql = db.execute("SELECT sql FROM sqlite_master WHERE name = ?", (table,)).fetchone()[0]
    keyed = "WITHOUT ROWID" in sql.upper()
    if keyed:
        rows.sort(key=lambda row: (not row[3], row[3]))  # the key's columns come first
    by_rowid = not keyed and [row[1] for row in rows if row[3]] == ["INTEGER"]
    return [_Column(name, kind, bool(must), by_rowid and bool(pk)) for name, kind, must, pk in rows]


def _declared_columns(table: str, sql: str, ours: list[_Column]) -> list[_Column] | None:
    """Read the damaged file's own column order, which another program may have chosen."""
    if re.match(rf"CREATE TABLE \"?{table}\"?\s*\(", sql):
        with suppress(sqlite3.Error, ValueError), closing(sqlite3.connect(":memory:")) as scratch:
            scratch.execute(sql)
            declared = _columns(scratch, table)
            if {column.name for column in declared} == {column.name for column in ours}:
                return declared
    return None


def _has_shape(records: Iterable[RawRow], table: str, columns: list[_Column]) -> bool:
    first = next(iter(records), None)
    if first is None or (table != _ENTRIES and len(first.values) != len(columns)):
        return False
    return (table.startswith("memory_") or len(columns) > 4) and _fits(first, table, columns)


def _fits(record: RawRow, table: str, columns: list[_Column]) -> bool:
    if len(record.values) < (_FIRST_ENTRY_COLUMNS if table == _ENTRIES else len(columns)):
        return False
    return all(
        (column.is_rowid or not column.required or not record.whole)
        if value is None
        else not column.is_rowid and isinstance(value, _TYPES.get(column.type, object))
        for column, value in zip(columns, record.values, strict=False)
    )


def _rows(
    records: Iterable[RawRow], table: str, columns: list[_Column], cut_short: list[int]
) -> Iterator[list[Any]]:
    for record in records:
        if table == _ENTRIES:
            # Another writer may have put a blob where text belongs.
            record.values[:] = [
                v.decode("utf-8", "replace") if isinstance(v, bytes) else v for v in record.values
            ]
        if not _fits(record, table, columns) or not (record.whole or table == _ENTRIES):
            continue
        values = [*record.values, *[None] * len(columns)]
        row: dict[str, Any] = {
            c.name: record.rowid if c.is_rowid else v for c, v in zip(columns, values, strict=False)
        }
        if table == _ENTRIES:
            if not record.whole and record.rowid is not None:
                cut_short.append(record.rowid)
            blanks = dict.fromkeys(("created_at", "updated_at"), times.now())
            blanks |= {"topic": "Untitled", "summary": "Lost.", "importance": "operational"}
            row |= {name: blank for name, blank in blanks.items() if row[name] is None}
            row["access_count"] = row["access_count"] or 0
        yield list(row.values())

"""Reading other tools' SQLite files while their owners run, and leaving them as they were."""

import sqlite3
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any

from recall.model.errors import StoreError
from recall.sources.protocol import Busy, Unreadable
from recall.sources.readers.files import check_openable
from recall.store import backups
from recall.store.connection import Database
from recall.store.opening import open_store

SUFFIXES = (".db", ".sqlite", ".sqlite3")
MAGIC = b"SQLite format 3\x00"
_PAGE_ROWS = 200
_WAL_FORMAT = b"\x02"


class ForeignDatabase:
    """An open database. `tables` holds the columns of each table."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection
        query = (
            "SELECT name FROM sqlite_master WHERE type = 'table' AND sql NOT LIKE '%VIRTUAL TABLE%'"
        )
        self.tables = {
            name: frozenset(
                column for (column,) in self.query("SELECT name FROM pragma_table_info(?)", name)
            )
            for (name,) in self.query(query)
        }

    def query(self, sql: str, *arguments: object) -> list[Any]:
        return self.connection.execute(sql, arguments).fetchall()

    def require(self, table: str, *columns: str) -> None:
        if not self.tables.get(table, frozenset()).issuperset(columns):
            raise Unreadable(
                f"has no table {table} in a form that recall knows: try a newer recall"
            )

    def rows(self, table: str) -> Iterator[dict[str, Any]]:
        """Yield a table's rows, if it exists, a page at a time so that its owner never waits."""
        last = -(2**63)
        while table in self.tables:
            sql = f"SELECT rowid, * FROM {table} WHERE rowid > ? ORDER BY rowid LIMIT {_PAGE_ROWS}"
            cursor = self.connection.execute(sql, (last,))
            columns = [column[0] for column in cursor.description[1:]]
            page = cursor.fetchall()
            if not page:
                return
            if any(before >= after for before, after in pairwise((last, *(r[0] for r in page)))):
                raise Unreadable("is damaged: let its owner repair it")  # or we might go in circles
            last = page[-1][0]
            yield from (dict(zip(columns, row[1:], strict=True)) for row in page)


@contextmanager
def open_foreign(path: Path) -> Iterator[ForeignDatabase]:
    check_openable(path)
    real = path.resolve()
    with real.open("rb") as file:
        header = file.read(20)
    if not header.startswith(MAGIC):
        raise Unreadable("is not a SQLite database: restore it from a backup")
    # Even a reader creates -wal and -shm files beside an idle WAL database, unless it is immutable.
    idle = header[18:19] == _WAL_FORMAT and not real.with_name(f"{real.name}-wal").exists()
    address = f"{real.as_uri()}?{'immutable=1' if idle else 'mode=ro'}"
    try:
        with closing(sqlite3.connect(address, uri=True, timeout=2)) as connection:
            connection.text_factory = lambda data: data.decode("utf-8", "replace")
            yield ForeignDatabase(connection)
    except sqlite3.Error as error:
        raise Busy(f"cannot be read ({error}): try again, or let its owner repair it") from error


def query_foreign(path: Path, sql: str, arguments: Sequence[object] = ()) -> list[Any]:
    """Ask an agent's database. One that is missing, damaged or of another form gives no rows."""
    try:
        with open_foreign(path) as database:
            return database.query(sql, *arguments)
    except (OSError, Unreadable):
        return []


def count_rows(path: Path, table: str) -> int:
    """Count rows for the progress bar: at least 1, and never an error."""
    try:
        with open_foreign(path) as database:
            return max(int(database.query(f"SELECT count(*) FROM {table}")[0][0]), 1)
    except (OSError, Unreadable):
        return 1


@contextmanager
def open_store_copy(store: Path) -> Iterator[Database]:
    """Open a throwaway copy of one of recall's own stores, for a dry run or to read a backup."""
    with tempfile.TemporaryDirectory(prefix="recall-") as folder:
        copy = Path(folder, "copy.db")
        if store.exists() and store.stat().st_size:
            try:
                with open_foreign(store) as original:
                    backups.copy_database(original.connection, copy)
            except Unreadable as error:
                raise StoreError(f"{store} {error}.") from error
        with open_store(copy) as db:
            db.path = store
            yield db

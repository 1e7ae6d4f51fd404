"""A connection to the store, its transactions, and SQLite's errors in plain words."""

import json
import os
import re
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from recall.model.errors import (
    Interrupted,
    InvalidInput,
    RecallError,
    StoreBusy,
    StoreError,
    StoreReplaced,
)
from recall.store import specwright
from recall.store.file_watch import FileWatch

T = TypeVar("T")

# With `json_list(values)` as its argument: any number of values for one placeholder.
IN_LIST = "IN (SELECT value FROM json_each(?))"
_GARBLED = re.compile(r"malformed|no such (table|column|function)|table \S+ has no column")
# SQLite's own waiting slows to a try every 100 ms, which would miss the pauses between turns.
_RETRY_SECONDS = 0.008
_READ_ONLY = "is read-only: make it writable, or work on a copy."


def json_list(values: Iterable[object]) -> str:
    """Encode values as the one argument of `IN_LIST`."""
    return json.dumps(list(values), ensure_ascii=False)


class Database(sqlite3.Connection):
    """A connection in autocommit mode. Open one with `store.opening`."""

    path: Path
    read_only = False
    why_read_only = _READ_ONLY
    is_backup = False  # one that is only looked at, and so is read-only
    is_stand_in = False  # empty and in memory, for a store that has gone
    private_copy = False  # of a read-only file, so that it can be migrated and indexed
    upgrade_backup: Path | None = None  # set if it was this connection that upgraded the file
    wait = 30.0
    beside: "Database | None" = None  # the store's conversations file, once that is open

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._writing = self._has_written = False
        self._watch: FileWatch | None = None
        self._attached: dict[Callable[[], Any], Any] = {}

    @property
    def file(self) -> Path:
        """The file that is open, which for a private copy is not `path`."""
        return Path(os.fsdecode(self.value("SELECT CAST(file AS BLOB) FROM pragma_database_list")))

    def rows(self, sql: str, *arguments: object) -> list[Any]:
        """Run a query and return all of its rows."""
        return self.execute(sql, arguments).fetchall()

    def column(self, sql: str, *arguments: object) -> list[Any]:
        """Run a query and return its first column."""
        return [row[0] for row in self.execute(sql, arguments)]

    def value(self, sql: str, *arguments: object) -> Any:
        """Run a query and return its first value, or None if it has no rows."""
        found = self.rows(sql, *arguments)
        return found[0][0] if found else None

    def attached(self, make: Callable[[], T]) -> T:
        """Return this connection's one instance of `make`, in which a feature keeps its cache."""
        if make not in self._attached:
            self._attached[make] = make()
        instance: T = self._attached[make]
        return instance

    def watch_files(self) -> None:
        self.value("PRAGMA schema_version")  # the log is made by the first read
        self._watch = FileWatch(self.path)

    def is_replaced(self, beside: bool = True) -> bool:
        """Tell whether the file at the path, or the one `beside` it, is no longer the open one."""
        files = (self, self.beside) if beside else (self,)
        return any(db and db._watch and db._watch.is_replaced() for db in files)

    def merge_log(self, wait: float = 0) -> None:
        """Move the writes from the log into the file, unless others are at work.

        A log that is left full is lost when the file is moved, and ruins a backup put in its place.
        """
        if self.beside:
            self.beside.merge_log(wait)
        if self._watch and not self.read_only and self._watch.has_unmerged_log():
            with suppress(sqlite3.Error), self.waiting(wait):  # the writes are safe in the log
                self.rows("PRAGMA wal_checkpoint(PASSIVE)")  # this part holds up no writer
                self._watch.touch_log()
                self.rows("PRAGMA wal_checkpoint(TRUNCATE)")
            self._watch.note_log()

    def close(self) -> None:
        if self._watch and not self.read_only:
            if self._watch.is_under_a_backup():
                self._watch.discard_log()
            elif self._watch.has_moved():
                self.merge_log(wait=1)
            elif self._has_written:
                self.merge_log()
        if self.beside:
            self.beside.close()
        self._watch = None
        super().close()

    def before_writing(self) -> None:
        specwright.repair_index(self)

    @contextmanager
    def transaction(self, wait: float | None = None, *, derived: bool = False) -> Iterator[None]:
        """Write all or nothing. A transaction inside another one joins it.

        `wait` overrides how many seconds to wait for the lock. `derived` data can be rebuilt, so it
        is written without an fsync.
        """
        if self._writing:
            yield
            return
        if self.read_only and not (derived and self.private_copy):
            raise StoreError(f"{self.path} {self.why_read_only}")
        with translate_errors(self.path):
            self.execute(f"PRAGMA synchronous = {'NORMAL' if derived else 'FULL'}")
            try:
                self._begin(self.wait if wait is None else wait)
                self._refuse_if_replaced()
                self._writing = True
                self.before_writing()
                yield
                self.execute("COMMIT")
            finally:
                self._writing = False
                self._roll_back()
        self._has_written = True
        if self._watch:
            self._watch.note_log()
        self._refuse_if_replaced()

    def _begin(self, wait: float) -> None:
        deadline = time.monotonic() + wait
        with self.waiting(min(wait, _RETRY_SECONDS)):
            while not self.in_transaction:
                try:
                    # A transaction that reads first and writes later fails without waiting.
                    self.execute("BEGIN IMMEDIATE")
                except sqlite3.OperationalError as error:
                    is_busy = error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY
                    if not is_busy or time.monotonic() >= deadline:
                        raise

    def _refuse_if_replaced(self) -> None:
        if self.read_only or not (watch := self._watch):
            return
        if (
            watch.has_moved()
            or watch.is_under_a_backup()
            or (self.in_transaction and watch.looks_overwritten())
        ):
            raise StoreReplaced(
                f"{self.path} was deleted, moved or replaced in the middle of a write: "
                "look at what it holds now, and try again."
            )

    @contextmanager
    def waiting(self, seconds: float) -> Iterator[None]:
        """Wait this long for a lock, instead of the connection's usual time."""
        try:
            self.execute(f"PRAGMA busy_timeout = {int(seconds * 1000)}")
            yield
        finally:
            self.execute(f"PRAGMA busy_timeout = {int(self.wait * 1000)}")

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Let several reads see the store as of one moment. Nothing can be written inside."""
        if self.in_transaction:
            yield
            return
        try:
            self.execute("BEGIN")
            yield
        finally:
            self._roll_back()

    def _roll_back(self) -> None:
        # An interrupt meant for the query can land on the rollback instead.
        while self.in_transaction:
            try:
                self.rollback()
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_INTERRUPT:
                    raise


@contextmanager
def translate_errors(path: Path) -> Iterator[None]:
    """Turn the failures that users can meet into a RecallError. Bugs pass through unchanged."""
    try:
        yield
    except sqlite3.Error as error:
        if (explanation := _explain(error, path)) is None:
            raise
        raise explanation from error
    except UnicodeDecodeError as error:
        # SQLite's complaint quotes a garbled schema, and Python fails on the complaint.
        if not _GARBLED.match(error.object[:100].decode("ascii", "replace")):
            raise
        raise damaged_error(path) from error
    except OverflowError as error:
        raise InvalidInput("That number is too large: check the id or the limit.") from error
    except UnicodeEncodeError as error:
        raise InvalidInput("That text is not valid Unicode: check its encoding.") from error


def _explain(error: sqlite3.Error, path: Path) -> RecallError | None:
    match getattr(error, "sqlite_errorcode", 0) & 0xFF:
        case sqlite3.SQLITE_INTERRUPT:
            return Interrupted("The search was replaced by a newer one.")
        case sqlite3.SQLITE_BUSY | sqlite3.SQLITE_LOCKED | sqlite3.SQLITE_PROTOCOL:
            return StoreBusy(f"Another program keeps {path} locked: close it or try again.")
        case sqlite3.SQLITE_NOTADB:
            return StoreError(
                f"{path} is not a SQLite file, or its start is damaged: "
                "check the path, or run 'recall status --repair'."
            )
        case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_TOOBIG:  # no input is let in at that size
            return damaged_error(path)
        case sqlite3.SQLITE_FULL:
            return StoreError(f"The disk that holds {path} is full: free some space and try again.")
        case sqlite3.SQLITE_IOERR:
            return StoreError(
                f"{path} could not be read or written ({error}): "
                "check that the disk is not full, and that no limit on file sizes is set."
            )
        case sqlite3.SQLITE_READONLY | sqlite3.SQLITE_PERM:
            return StoreError(f"{path} {_READ_ONLY}")
        case sqlite3.SQLITE_CANTOPEN:
            return StoreError(f"{path} cannot be opened: check the path and its permissions.")
        case sqlite3.SQLITE_ERROR if _GARBLED.match(str(error)):
            return damaged_error(path)
    return None


def damaged_error(path: Path) -> StoreError:
    return StoreError(f"{path} is damaged: 'recall status --repair' salvages it into a new file.")

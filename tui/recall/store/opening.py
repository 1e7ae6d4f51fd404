"""Opening the store: creating it, refusing what is not ours, and reading a read-only file."""

import os
import sqlite3
import stat
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

from recall.codebase.globs import scope_covers
from recall.model.errors import NoStore, StoreBusy, StoreError
from recall.store import metadata, migrations, specwright
from recall.store.connection import Database, damaged_error, translate_errors
from recall.text.file_mentions import names_path

_Kind = TypeVar("_Kind", bound=Database)
_JOURNAL_MODE_AT = 18  # in SQLite's header


def is_current(path: Path) -> bool:
    """Tell whether a store exists and can be opened without an upgrade, which takes time."""
    if not (path.is_file() and is_writable(path)):
        return False
    with translate_errors(path), closing(connect_as(Database, path.absolute(), "mode=rw", 0)) as db:
        return migrations.version_of(db) == migrations.VERSION


@contextmanager
def open_store(path: Path, *, create: bool = True, wait: float = 30.0) -> Iterator[Database]:
    """Connect for the length of a block, turning SQLite's errors inside it into ours."""
    with closing(connect(path, create=create, wait=wait)) as db, translate_errors(path):
        yield db


def connect(
    path: Path, *, create: bool = True, wait: float = 30.0, spare_backup: bool = False
) -> Database:
    """Connect to a store, creating or migrating it. `wait` is the seconds to wait for a lock.

    With `spare_backup`, a backup is opened read-only.
    """
    path = path.absolute()
    ensure_file(path, create)
    with translate_errors(path):
        if spare_backup and _is_backup(path):
            db = _connect_read_only(path, wait)
            db.is_backup = True
            db.why_read_only = "is a backup: 'recall import' merges it back, or work on a copy."
            return db
        if not is_writable(path):
            return _connect_read_only(path, wait)
        db = connect_as(Database, path, "mode=rw", wait)
        with closed_on_failure(db):
            _make_current(db)
            db.watch_files()
            if specwright.schema_changed(db):
                with suppress(StoreBusy), db.transaction(wait=0):
                    pass  # every transaction begins by repairing specwright's index
        return db


def connect_if_there(path: Path, spare_backup: bool) -> Database:
    """Connect to a store or, where it has gone, to an empty stand-in that refuses writes.

    Making a new file merely to read it would get in the way of whoever is putting a backup back.
    """
    with suppress(NoStore, FileNotFoundError, NotADirectoryError):
        if path.stat().st_size:  # `cp` begins by emptying the file
            return connect(path, create=False, spare_backup=spare_backup)
    db = connect_as(Database, path.absolute(), "mode=memory", 0)
    migrations.migrate(db)
    db.read_only = db.is_stand_in = True
    db.why_read_only = "is gone: put it back, or add an entry to start anew."
    db.watch_files()
    return db


def _is_backup(path: Path) -> bool:
    """Tell a backup by its name, or by its lying unused where it was written."""
    if path.suffix == ".bak":
        return bool(path.stat().st_size)
    if Path(f"{path.resolve()}-wal").exists():
        return False  # and with that log there may be locks, which closing the file would drop
    with path.open("rb") as file:
        if file.read(_JOURNAL_MODE_AT + 1)[_JOURNAL_MODE_AT:] != b"\x01":
            return False  # the first write switched it to the log
    with suppress(sqlite3.Error, ValueError), closing(connect_without_writing(path)) as db:
        return bool(metadata.get_setting(db, "written_to") == str(path.resolve()))
    return False


def ensure_file(path: Path, create: bool) -> None:
    try:
        if path.is_dir():
            raise StoreError(f"{path} is a folder: name a file, such as {path / 'memory.db'}.")
        if path.exists():
            if not path.is_file():
                raise StoreError(f"{path} is a pipe or a device: name an ordinary file.")
            return
        if not create:
            raise NoStore(f"There is no store at {path} yet: 'recall add' or 'recall' makes one.")
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        # O_EXCL: closing a second descriptor of a live store would drop this process's locks.
        with suppress(FileExistsError):
            os.close(os.open(path.resolve(), os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
    except OSError as error:
        raise StoreError(
            f"{path} cannot be created ({error.strerror}): choose another place with --db."
        ) from error


def is_writable(path: Path) -> bool:
    # The mode is asked too, because root may write to a file that its owner marked read-only.
    marked = path.stat().st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH)
    return bool(marked) and os.access(path, os.W_OK) and os.access(path.resolve().parent, os.W_OK)


def connect_as(kind: type[_Kind], path: Path, options: str, wait: float) -> _Kind:
    """Connect with SQLite's URI `options`, without looking at the file's format."""
    db = sqlite3.connect(
        f"{path.as_uri()}?{options}",
        uri=True,
        timeout=wait,
        isolation_level=None,
        factory=kind,
        check_same_thread=False,
    )
    db.path, db.wait = path, wait
    db.text_factory = lambda data: data.decode("utf-8", "replace")
    add_functions(db)
    db.execute("PRAGMA foreign_keys = ON")
    return db


def add_functions(db: Database) -> None:
    """Give a connection the functions that filters call."""
    db.create_function("casefold", 1, lambda text: text and text.casefold(), deterministic=True)
    db.create_function("names_path", 2, names_path, deterministic=True)
    db.create_function("scope_covers", 2, scope_covers, deterministic=True)


@contextmanager
def closed_on_failure(db: Database) -> Iterator[None]:
    try:
        yield
    except BaseException:
        db.close()
        raise


def _make_current(db: Database) -> None:
    outdated = migrations.version_of(db) < migrations.VERSION
    if outdated and db.value("PRAGMA quick_check(1)") != "ok":
        raise damaged_error(db.path)
    use_wal(db)
    if outdated:
        migrations.migrate(db)


def use_wal(db: Database) -> None:
    db.execute("PRAGMA journal_size_limit = 16777216")
    # Changing the journal mode ignores the busy timeout.
    deadline = time.monotonic() + db.wait
    while True:
        try:
            db.rows("PRAGMA journal_mode = WAL")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
        else:
            return


def connect_without_writing(path: Path, wait: float = 5.0) -> Database:
    """Connect read-only to a file in any format, leaving no other file beside it."""
    return connect_as(Database, path, read_only_options(path), wait)


def read_only_options(path: Path) -> str:
    # Without `immutable`, merely reading would leave -wal and -shm files beside it.
    has_log = Path(f"{path.resolve()}-wal").exists()
    return "mode=ro" if has_log else "mode=ro&immutable=1"


def _connect_read_only(path: Path, wait: float) -> Database:
    db = connect_without_writing(path, wait)
    with closed_on_failure(db):
        from recall.store import index  # only here, so that the hook does not load it

        usable = migrations.version_of(db) == migrations.VERSION and not index.has_backlog(db)
    if not usable:
        db.close()
        db = connect_as(Database, _private_copy(path, path.stat().st_mtime_ns), "mode=rw", wait)
        db.path, db.private_copy = path, True
        with closed_on_failure(db):
            _make_current(db)
    db.read_only = True
    db.watch_files()
    return db


@cache
def _private_copy(path: Path, _changed_at: int) -> Path:
    """Copy a read-only store to a temporary file, once for each time that it changes."""
    import atexit
    import shutil
    import tempfile

    from recall.store.backups import copy_database

    folder = tempfile.mkdtemp(prefix="recall-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    with closing(connect_without_writing(path)) as original:
        copy_database(original, Path(folder, "copy.db"))
    return Path(folder, "copy.db")

"""Consistent copies of the store, made while others may be writing to it."""

import glob
import json
import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from recall.model.errors import InvalidInput, StoreError
from recall.store import metadata
from recall.store.connection import Database, translate_errors
from recall.system.files import default_backup_path


def copy_database(source: sqlite3.Connection, target: Path, *, mark: bool = False) -> None:
    """Copy a database atomically to a file that only its owner can read.

    With `mark`, the copy of a store records its own path, by which it is known for a backup.
    """
    draft = target.with_name(f".{target.name}.{os.urandom(4).hex()}.tmp")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        draft.touch(mode=0o600)
        with translate_errors(target), closing(sqlite3.connect(draft)) as copy:
            source.backup(copy)
            copy.execute("PRAGMA journal_mode = DELETE")
            if mark:
                sql = "INSERT OR REPLACE INTO recall_settings VALUES ('written_to', ?)"
                copy.execute(sql, (json.dumps(str(target.resolve())),))
                copy.commit()
        draft.replace(target)
    except OSError as error:
        raise StoreError(
            f"{target} cannot be written ({error.strerror}): check the folder and its free space."
        ) from error
    finally:
        with suppress(OSError):
            draft.unlink()


def backup(db: Database, target: Path | None = None) -> Path:
    """Copy the store, and record where to, so that purge can name the copy."""
    target = (target or default_backup_path(db.path)).absolute()
    if target.exists():
        raise InvalidInput(f"{target} exists already: choose another name.")
    copy_database(db, target, mark=True)
    with suppress(StoreError), db.transaction(wait=2):
        known = metadata.get_setting(db, "backups") or []
        metadata.set_setting(db, "backups", sorted({*known, str(target)}))
    return target


def backup_before_migration(store: Path, version: int) -> Path:
    """Copy the store to a file beside it, named after the version to come."""
    label = f"before-v{version}."
    for draft in store.parent.glob(f".{glob.escape(store.name)}.before-v*.tmp*"):
        draft.unlink(missing_ok=True)  # of a process that was killed at this point
    # The migrating connection holds the write lock, and SQLite cannot copy from that one.
    target = default_backup_path(store, label)
    with closing(sqlite3.connect(store)) as reader:
        copy_database(reader, target)
    return target


def backups_of(db: Database) -> list[Path]:
    """List the backups beside the store, and those written elsewhere that still exist."""
    beside = db.path.parent.glob(f"{glob.escape(db.path.name)}.*.bak")
    beside = (path for path in beside if not path.stem.endswith(".conversations"))
    elsewhere = map(Path, metadata.get_setting(db, "backups") or [])
    return sorted({path for path in (*beside, *elsewhere) if path.is_file()})

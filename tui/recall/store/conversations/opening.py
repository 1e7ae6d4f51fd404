"""Opening the conversations file that belongs to a store, and bringing it to the current format."""

from pathlib import Path
from typing import cast

from recall.model.errors import StoreError
from recall.store import migrations, opening
from recall.store.connection import Database, translate_errors

VERSION = 1
_APPLICATION_ID = 0x52434C43  # "RCLC"


class ConversationsFile(Database):
    def before_writing(self) -> None:
        """Tell every open search that its cache is outdated."""
        self.execute("UPDATE recall_state SET changes = changes + 1")


def path_beside(store: Path) -> Path:
    """Name the conversations file of a store or a backup: `memory.conversations.db`."""
    return store.with_name(f"{store.stem}.conversations{store.suffix}")


def existing_file(db: Database) -> ConversationsFile | None:
    """Return the store's conversations file if it has one. It is closed with the store."""
    path = path_beside(db.path)
    if db.beside and db.beside.is_replaced():
        close_file(db)
    if db.beside is None and path.exists():
        db.beside = connect(path, db.wait, db.is_backup)
    return cast(ConversationsFile | None, db.beside)


def file_of(db: Database) -> ConversationsFile:
    """Return the store's conversations file, making it if need be."""
    file = existing_file(db) or connect(path_beside(db.path), db.wait)
    db.beside = file
    return file


def close_file(db: Database) -> None:
    if db.beside:
        db.beside.close()
    db.beside = None


def connect(path: Path, wait: float = 30.0, read_only: bool = False) -> ConversationsFile:
    """Connect to a conversations file. A new one can be read by its owner alone."""
    opening.ensure_file(path, create=True)
    writable = not read_only and opening.is_writable(path)
    with translate_errors(path):
        options = "mode=rw" if writable else opening.read_only_options(path)
        file = opening.connect_as(ConversationsFile, path, options, wait)
        with opening.closed_on_failure(file):
            file.read_only = not writable
            if version_of(file) < VERSION:
                _migrate(file)
            if writable:
                opening.use_wal(file)
                # Each checkpoint waits for the disk, and a first sync writes megabytes.
                file.execute("PRAGMA wal_autocheckpoint = 8000")
            file.watch_files()
    return file


def version_of(file: Database) -> int:
    """Read the format, which is 0 for an empty file. Refuse a newer one, or another program's."""
    with file.snapshot():
        version: int = file.value("PRAGMA user_version")
        is_ours = file.value("PRAGMA application_id") == _APPLICATION_ID
        if not is_ours and file.value("SELECT 1 FROM sqlite_master"):
            raise StoreError(f"{file.path} belongs to another program: move it away.")
    migrations.refuse_newer(file, version, VERSION)
    return version


def _migrate(file: Database) -> None:
    file.execute("BEGIN IMMEDIATE")
    try:
        for target in range(version_of(file) + 1, VERSION + 1):
            if target == 1:
                migrations.run_script(file, "side_index.sql")
            migrations.run_script(file, f"conversations/v{target}.sql")
        file.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
        file.execute(f"PRAGMA user_version = {VERSION}")
        file.execute("COMMIT")
    finally:
        file.rollback()

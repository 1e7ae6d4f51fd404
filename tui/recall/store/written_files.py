"""Remembering the files that a step wrote, so that undo can put their former bytes back.

Those bytes are not masked. They are kept in an owner-only folder beside the store and never in it,
so that no export, backup or query holds them.
"""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from recall.model.errors import StoreError
from recall.model.text import storable
from recall.store.connection import Database
from recall.system.files import write_atomically

KEPT_STEPS = 100


class WrittenFile(NamedTuple):
    """A row of recall_written_files; the schema explains its columns."""

    path: str
    before: str | None
    after: str | None
    mode: int | None
    refused: bool = False


def checksum(content: bytes | None) -> str | None:
    import hashlib  # 3 ms that a command which only reads need not pay

    return None if content is None else hashlib.sha256(content).hexdigest()


def folder_of(db: Database) -> Path:
    return db.path.with_name(f"{db.path.name}.undo")


def record(
    db: Database, path: Path, before: bytes | None, after: bytes | None, mode: int | None
) -> None:
    """Note in the open step that a file is about to change, and keep its bytes."""
    if (name := checksum(before)) and before is not None:
        folder = folder_of(db)
        try:
            folder.mkdir(mode=0o700, exist_ok=True)
            (folder / ".gitignore").write_text("*\n")  # a store may lie in a repository
            write_atomically(folder / name, before, mode=0o600)
        except OSError as error:
            raise StoreError(
                f"The copy for undo cannot be kept in {folder} ({error.strerror}), "
                "so nothing was written."
            ) from error
    # As bytes if need be, since a file's name does not have to be valid Unicode.
    stored = str(path) if storable(str(path)) == str(path) else os.fsencode(path)
    db.execute(
        "INSERT INTO recall_written_files SELECT step, ?, ?, ?, ?, 0 FROM recall_state",
        (stored, name, checksum(after), mode),
    )


def mention(db: Database, entry_ids: Iterable[int]) -> None:
    """Give entries a revision in the open step, so that their history shows the write."""
    db.executemany("INSERT INTO recall_record VALUES (?, NULL, 0, 1)", [(i,) for i in entry_ids])


def of_step(db: Database, step_id: int | None) -> list[WrittenFile]:
    sql = "SELECT path, before, after, mode, refused FROM recall_written_files WHERE step_id = ?"
    return [WrittenFile(os.fsdecode(path), *rest) for path, *rest in db.rows(sql, step_id)]


def former_bytes(db: Database, file: WrittenFile) -> bytes | None:
    """Read what a file held before. None if that copy is lost, or there was no file."""
    try:
        content = (folder_of(db) / file.before).read_bytes() if file.before else None
    except OSError:
        return None
    return content if checksum(content) == file.before else None


def note_refusal(db: Database, step_id: int) -> None:
    with db.transaction():
        db.execute("UPDATE recall_written_files SET refused = 1 WHERE step_id = ?", (step_id,))


def drop_unneeded(db: Database) -> None:
    """Remove the copies that no undo can ask for, and those of all but the latest steps."""
    with db.transaction():  # so that no other process is between keeping a copy and its commit
        needed = db.column(
            "SELECT before FROM recall_written_files WHERE step_id IN ("
            " SELECT DISTINCT step_id FROM recall_written_files f CROSS JOIN recall_steps s"
            " ON s.id = f.step_id WHERE NOT undone ORDER BY step_id DESC LIMIT ?)",
            KEPT_STEPS,
        )
        for copy in folder_of(db).glob("[!.]*"):
            if copy.name not in needed:
                copy.unlink(missing_ok=True)


def erase(db: Database) -> None:
    """Forget every file's name and bytes. Any of them may repeat what is being purged."""
    db.execute("UPDATE recall_written_files SET path = '', before = '', after = ''")
    if folder_of(db).exists():
        shutil.rmtree(folder_of(db))

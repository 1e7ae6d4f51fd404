"""Keeping the conversations file: purging from it, merging a backup into it, and repairing it."""

import os
import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from recall.model.conversation import Conversation
from recall.model.errors import StoreError
from recall.model.view import Filters
from recall.store import integrity, purge
from recall.store.backups import backups_of
from recall.store.connection import Database, translate_errors
from recall.store.conversations import opening, reading, writing
from recall.store.opening import connect_without_writing
from recall.system.files import default_backup_path

_PURGES_LOST = " Its list of purged conversations is lost: purge any that come back."


def erase(db: Database, conversations: Sequence[Conversation]) -> list[str]:
    """Erase conversations to the last byte. Return a notice for each file that still holds one."""
    from recall.system.clipboard import fallback_file

    file = opening.file_of(db)
    forks = reading.sharing_messages(file, [each.number for each in conversations])
    writing.erase(file, conversations)
    fallback_file().unlink(missing_ok=True)  # it may hold the hand-off
    transcripts = [each.transcript for each in conversations if os.path.exists(each.transcript)]  # noqa: PTH110
    notices = [f"Its agent still has it: {path}" for path in dict.fromkeys(transcripts)]
    notices += [f"Conversation {each.short_id} has some of the same messages." for each in forks]
    for backup in filter(Path.is_file, map(opening.path_beside, backups_of(db))):
        if _may_hold(backup, conversations):
            notices.append(f"This backup still holds it: {backup}")
    try:
        purge.scrub(file)
    except StoreError as error:
        notices.append(f"Its bytes are still in the file until the next purge. {error}")
    return notices


def _may_hold(backup: Path, conversations: Sequence[Conversation]) -> bool:
    try:
        with closing(connect_without_writing(backup)) as copy:
            return any(reading.find(copy, each.agent, each.id) for each in conversations)
    except sqlite3.Error:
        return True


def merge_backup(db: Database, backup: Path, dry_run: bool) -> int:
    """Add what the conversations file beside a backup has and ours lacks. Count what changed."""
    theirs = opening.path_beside(backup)
    if not theirs.is_file() or theirs.resolve() == opening.path_beside(db.path).resolve():
        return 0
    with translate_errors(theirs), closing(connect_without_writing(theirs)) as source:
        opening.version_of(source)
        numbers = reading.numbers_passing(source, Filters())
        if dry_run:
            ours, found = opening.existing_file(db), reading.many(source, numbers)
            return sum(not (ours and _is_known(ours, each)) for each in found)
        target = opening.file_of(db)
        with target.transaction():
            writing.copy_purged(source, target)
        return sum(_copy(source, number, target) for number in numbers)


def _is_known(file: Database, conversation: Conversation) -> bool:
    agent, its_id = conversation.agent, conversation.id
    return bool(reading.find(file, agent, its_id)) or writing.is_purged(file, agent, its_id)


def _copy(source: Database, number: int, target: Database, skip_damaged: bool = False) -> bool:
    (theirs,) = reading.many(source, [number])
    with target.transaction(derived=True):
        if writing.is_purged(target, theirs.agent, theirs.id):
            return False
        # The next sync says whether it can be resumed here.
        ours = reading.find(target, theirs.agent, theirs.id)
        ours = ours or writing.save(target, replace(theirs, transcript=""))
        if not writing.copy_conversation(source, number, target, ours.number, skip_damaged):
            return False
        first, last, spoken = reading.extent(target, ours.number)
        first, last = first or ours.started_at, last or ours.updated_at
        writing.save(target, replace(ours, started_at=first, updated_at=last, messages=spoken))
    return True


def reset_index(db: Database) -> None:
    with translate_errors(opening.path_beside(db.path)):
        if file := opening.existing_file(db):
            writing.reset_index(file)


def salvage(db: Database) -> str | None:
    """If the file is damaged, move it aside, save what can be read of it, and say so."""
    path = opening.path_beside(db.path)
    if not (path.is_file() and integrity.page_faults(path)):
        return None
    opening.close_file(db)
    aside = default_backup_path(path, "damaged.").with_suffix("")
    for suffix in ("", "-wal", "-shm"):
        with suppress(FileNotFoundError):
            Path(f"{path}{suffix}").rename(f"{aside}{suffix}")
    target, saved, warning = opening.file_of(db), 0, _PURGES_LOST
    with suppress(sqlite3.Error), closing(connect_without_writing(aside)) as source:
        reading.tolerate_damage(source)
        with suppress(sqlite3.Error, StoreError), target.transaction():
            writing.copy_purged(source, target)
            warning = ""
        for number in range(1, reading.last_number(source) + 1):
            with suppress(sqlite3.Error, StoreError, ValueError):
                saved += _copy(source, number, target, skip_damaged=True)
    return f"Moved the damaged conversations file to {aside}, and saved {saved:,} from it.{warning}"

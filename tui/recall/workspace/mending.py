"""Mending the files that agents read: writing planned changes as one step, and taking them back."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from recall.mend.change import (
    FileChange,
    mode_of,
    name_files,
    put_back,
    read_if_there,
    write_changes,
)
from recall.model.conflict import Conflict
from recall.model.errors import EditConflict, InvalidInput, RecallError
from recall.model.history import ActorKind, Step
from recall.sources.sync.rewritten import MirroredFiles, ReadFile
from recall.store import conflicts, entries, mirrors, writing, written_files
from recall.store import undo as undoing
from recall.store.steps import step
from recall.system.files import short_path
from recall.text.decoding import decode
from recall.workspace.core import Done, Workspace


@dataclass(frozen=True, slots=True)
class Mending:
    """What one step will do: `changes` to files, and `in_store` whatever goes with them.

    `done` begins the notice, as in "Removed the dead link". `entry_ids` are the entries whose
    history shows the step. `notes` say what is left as it is, and where to mend that, and
    `refusals` say the same of what was asked for. `archived` are the entries that go, `settled` the
    keys of the conflicts that end, and `twins` counts the entries that only go along.
    `read` holds the files that the plan has parsed already.
    """

    done: str
    changes: Sequence[FileChange]
    entry_ids: Sequence[int] = ()
    notes: Sequence[str] = ()
    in_store: Callable[[Workspace], object] | None = None
    refusals: Sequence[str] = ()
    archived: Sequence[int] = ()
    settled: Collection[str] = ()
    twins: int = 0
    read: Mapping[str, ReadFile] = field(default_factory=dict)


def write(workspace: Workspace, mending: Mending) -> Done:
    """Write the files as one step of undo, and bring their mirrors up to date."""
    db, files = workspace.db, _files_of_the_user(workspace)
    changes = [change for change in mending.changes if change.before != change.after]
    with _guarding_files(workspace) as written, step(db, workspace.actor) as current:
        if mending.in_store:
            mending.in_store(workspace)
        for change in changes:
            written_files.record(db, change.path, change.before, change.after, mode_of(change.path))
        written_files.mention(db, mending.entry_ids if changes else ())
        found = conflicts.close(db, mending.entry_ids if changes else ())
        left = _write_keeping_entries(files, changes, written, mending.read)
        # Sync archives the mirrors that left their files, and restores them if their text returns.
        going = entries.many(db, mending.archived, details_limit=0)
        others = [entry.id for entry in going if not (entry.id in left and entry.mirrored)]
        writing.set_archived(db, workspace.actor, others, True)
    if not changes:
        return Done(current.id, f"{mending.done}.")
    files.sync([str(change.path) for change in changes])
    _reopen(workspace, (c for c in found if c.key not in mending.settled and _may_last(c, changes)))
    written_files.drop_unneeded(db)
    names = name_files(workspace.project.root, (change.path for change in changes))
    return Done(current.id, f"{mending.done}; wrote {names}.")


def undo(workspace: Workspace, step_id: int) -> Step:
    """Take back a step that wrote files. If one of them cannot be restored, change nothing."""
    db, files = workspace.db, _files_of_the_user(workspace)
    try:
        with _guarding_files(workspace) as written, db.transaction():
            found = conflicts.closed_by(db, step_id)
            undone = undoing.undo(db, workspace.actor, step_id)
            _write_keeping_entries(files, reversals(workspace, step_id), written, {})
    except EditConflict:
        written_files.note_refusal(db, step_id)
        raise
    found += (c for each in undone.revisions for c in conflicts.for_entry(db, each.entry_id))
    files.sync(undone.files)
    _reopen(workspace, found)
    written_files.drop_unneeded(db)
    return undone


def _may_last(conflict: Conflict, changes: Sequence[FileChange]) -> bool:
    """Tell whether a written file still has the name that a conflict is about."""
    texts = (decode(change.after).lower() for change in changes if change.after)
    return bool(conflict.name) and any(conflict.name.lower() in text for text in texts)


def _reopen(workspace: Workspace, found: Iterable[Conflict]) -> None:
    """Keep conflicts open that the sync has closed. The next check has the last word on them."""
    db = workspace.db
    with db.transaction(derived=True):
        conflicts.put(db, [c for c in found if mirrors.is_in_a_note(db, c.entry_id or 0)])


def reversals(workspace: Workspace, step_id: int) -> list[FileChange]:
    """Plan to put back the files that a step wrote. Raise EditConflict with why one cannot be."""
    changes = []
    for file in written_files.of_step(workspace.db, step_id):
        if not file.path:
            raise _not_restorable("A purge has erased the copy of the file that this step wrote")
        path = Path(file.path)
        present, former = read_if_there(path), written_files.former_bytes(workspace.db, file)
        if written_files.checksum(present) == file.before:  # as after `git restore`
            continue
        if written_files.checksum(present) != file.after:
            raise _not_restorable(f"{short_path(path)} has changed since recall wrote it")
        if file.before and former is None:
            raise _not_restorable(f"The copy of {short_path(path)} is no longer kept")
        changes.append(FileChange(path, present, former, file.mode))
    return changes


def _not_restorable(cause: str) -> EditConflict:
    return EditConflict(
        f"{cause}, so nothing was undone: put it back by hand or with git. "
        "The next undo goes on to the step before."
    )


def _files_of_the_user(workspace: Workspace) -> MirroredFiles:
    if workspace.actor.kind is not ActorKind.USER:
        raise InvalidInput("Only the user can have recall write the files that agents read.")
    return MirroredFiles(workspace.db, workspace.config, workspace.project)


@contextmanager
def _guarding_files(workspace: Workspace) -> Iterator[list[FileChange]]:
    """Put the files back if the store cannot record their change, as after Ctrl+C."""
    written: list[FileChange] = []
    try:
        yield written
    except BaseException:
        put_back(written)
        with suppress(RecallError):
            written_files.drop_unneeded(workspace.db)
        raise


def _write_keeping_entries(
    files: MirroredFiles,
    changes: Sequence[FileChange],
    written: list[FileChange],
    parsed: Mapping[str, ReadFile],
) -> set[int]:
    """Write the files. Return the ids of the entries that they no longer hold."""
    read = [parsed.get(str(c.path)) or files.read(str(c.path)) for c in changes]
    written += write_changes(changes)
    left: set[int] = set()
    for change, before in zip(changes, read, strict=True):
        if before:
            held = set(files.by_entry(before))
            if after := files.read(str(change.path)):
                files.keep_entries(before, after)
                held -= files.by_entry(after).keys()
            left |= held
    return left

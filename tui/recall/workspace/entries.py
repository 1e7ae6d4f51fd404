"""Reading and changing entries, their links and their tags. Each change is one step of undo."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from recall.model.entry import Changes, Draft, Entry, effective_changes, tags_without
from recall.model.errors import EditConflict, NotFound, saying_what_was_done
from recall.model.history import EntryState, Retagged, Revision, Step, Written, changed_fields
from recall.model.links import RELATED, Related
from recall.store import entries, history, links, projects, tags, writing, written_files
from recall.store import undo as undoing
from recall.store.steps import in_one_step, step
from recall.workspace.core import Workspace

TEXT_FIELDS = ("topic", "summary", "details")


def get(workspace: Workspace, entry_id: int) -> Entry:
    """Return an entry, or raise NotFound."""
    return entries.get(workspace.db, entry_id)


def find(workspace: Workspace, entry_id: int) -> Entry | None:
    return entries.find(workspace.db, entry_id)


def many(workspace: Workspace, ids: Sequence[int], details_limit: int | None = None) -> list[Entry]:
    """Return those that exist, with at most `details_limit` characters of their details."""
    return entries.many(workspace.db, ids, details_limit)


def related(workspace: Workspace, entry_id: int) -> list[Related]:
    return links.related(workspace.db, entry_id)


def with_related(workspace: Workspace, entry_id: int) -> tuple[Entry, list[Related]]:
    with workspace.db.snapshot():
        return entries.get(workspace.db, entry_id), links.related(workspace.db, entry_id)


def count_accesses(workspace: Workspace, ids: Iterable[int], wait: float = 0.03) -> None:
    """Count one access each, or a Counter's. If the store is locked, they go with the next call."""
    entries.touch(workspace.db, ids, wait)


def project_name(workspace: Workspace, name: str | None) -> str | None:
    """Return the name that a project is stored under, given any of its folders' names."""
    return projects.canonical(workspace.db, name) if name else None


def add(workspace: Workspace, draft: Draft, *, allow_secret: bool = False) -> Written:
    draft = replace(draft, project_id=project_name(workspace, draft.project_id))
    return writing.add(workspace.db, workspace.actor, draft, allow_secret=allow_secret)


def edit(
    workspace: Workspace,
    entry_id: int,
    changes: Changes,
    *,
    add_tags: Sequence[str] = (),
    remove_tags: Sequence[str] = (),
    link_to: Sequence[int] = (),
    expected_revision: int | None = None,
    allow_secret: bool = False,
) -> Written:
    """Change an entry. Raise EditConflict if it is no longer at `expected_revision`."""
    db, actor, changes = workspace.db, workspace.actor, changes.copy()
    if "project_id" in changes:
        changes["project_id"] = project_name(workspace, changes["project_id"])
    with step(db, actor) as current:
        if add_tags or remove_tags:
            kept = changes["tags"] if "tags" in changes else entries.get(db, entry_id).tags
            changes["tags"] = tags_without((*kept, *add_tags), remove_tags)
        written = writing.update(
            db,
            actor,
            entry_id,
            changes,
            expected_revision=expected_revision,
            allow_secret=allow_secret,
        )
        for other_id in link_to:
            links.link(db, actor, entry_id, other_id)
    return written._replace(step_id=current.id)


def has_new_text(entry: Entry, changes: Changes) -> bool:
    return not effective_changes(entry, changes).keys().isdisjoint(TEXT_FIELDS)


def edit_many(
    workspace: Workspace,
    ids: Sequence[int],
    changes: Changes,
    add_tags: Sequence[str] = (),
    remove_tags: Sequence[str] = (),
) -> int | None:
    """Make the same change to those that still exist. Return the step, if anything changed."""

    def write(batch: Sequence[int]) -> None:
        for entry in many(workspace, batch, details_limit=0):
            edit(workspace, entry.id, changes, add_tags=add_tags, remove_tags=remove_tags)

    return in_one_step(workspace.db, workspace.actor, ids, write)


class Saved(NamedTuple):
    """A saved edit. `theirs` names other fields, which another writer changed meanwhile."""

    written: Written
    theirs: tuple[str, ...] = ()


class Race(NamedTuple):
    """An unsaved edit: `writer` changed the same `fields` or, with no `present`, deleted it."""

    entry_id: int
    writer: str
    present: Entry | None
    fields: tuple[str, ...] = ()


def find_race(workspace: Workspace, base: Entry, changes: Changes) -> Race | None:
    """Tell whether an edit of `base`, the entry as the user saw it, would overwrite another's."""
    db, clashing = workspace.db, tuple[str, ...]()
    if present := entries.find(db, base.id):
        theirs = changed_fields(EntryState(base), EntryState(present))
        mine = changed_fields(EntryState(present), EntryState(replace(present, **changes)))
        if not (clashing := tuple(name for name in mine if name in theirs)):
            return None
    last = history.revisions(db, base.id, limit=1)
    return Race(base.id, last[0].actor.name if last else "another program", present, clashing)


def edit_unless_raced(workspace: Workspace, base: Entry, changes: Changes) -> Saved | Race:
    with workspace.db.transaction():
        if race := find_race(workspace, base, changes):
            return race
        theirs = changed_fields(EntryState(base), EntryState(get(workspace, base.id)))
        return Saved(edit(workspace, base.id, changes), theirs)


def set_pinned(workspace: Workspace, ids: Sequence[int], pinned: bool) -> int | None:
    db, actor = workspace.db, workspace.actor
    entries.require(db, ids)
    return in_one_step(db, actor, ids, lambda batch: writing.set_pinned(db, actor, batch, pinned))


def set_archived(workspace: Workspace, ids: Sequence[int], archived: bool) -> int | None:
    db, actor = workspace.db, workspace.actor
    entries.require(db, ids)
    return in_one_step(db, actor, ids, lambda some: writing.set_archived(db, actor, some, archived))


def delete(workspace: Workspace, ids: Sequence[int]) -> int | None:
    """Delete entries. Their history stays, so undo brings them back."""
    db, actor = workspace.db, workspace.actor
    entries.require(db, ids)
    return in_one_step(
        db, actor, list(dict.fromkeys(ids)), lambda some: writing.delete(db, actor, some)
    )


def link(
    workspace: Workspace, pairs: Sequence[tuple[int, int]], relation_type: str = RELATED
) -> int | None:
    """Link each (source, target). Return the step, or None if all were linked already."""
    db, actor = workspace.db, workspace.actor
    entries.require(db, [end for pair in pairs for end in pair])

    def write(batch: Sequence[tuple[int, int]]) -> None:
        for ends in batch:
            links.link(db, actor, *ends, relation_type)

    return in_one_step(db, actor, pairs, write)


def unlink(
    workspace: Workspace, pairs: Sequence[tuple[int, int]], relation_type: str | None = None
) -> int | None:
    """Remove the link of each (source, target); without a type, every link in that direction."""
    db, actor = workspace.db, workspace.actor
    entries.require(db, [end for pair in pairs for end in pair])

    def write(batch: Sequence[tuple[int, int]]) -> None:
        for ends in batch:
            links.unlink(db, actor, *ends, relation_type)

    return in_one_step(db, actor, pairs, write)


def retag(workspace: Workspace, old: str, new: str | None) -> Retagged:
    """Rename a tag in every project, merge it into `new`, or with None remove it."""
    db, actor = workspace.db, workspace.actor
    return tags.remove(db, actor, old) if new is None else tags.rename(db, actor, old, new)


def revisions(workspace: Workspace, entry_id: int | None, limit: int) -> list[Revision]:
    """List the latest changes, to one entry (even a deleted one) or to any."""
    found = history.revisions(workspace.db, entry_id, limit)
    if entry_id is not None and not found:
        entries.require(workspace.db, [entry_id])
    return found


def revisions_of_step(workspace: Workspace, step_id: int | None) -> list[Revision]:
    return history.of_step(workspace.db, step_id) if step_id else []


def undo(workspace: Workspace, step_id: int | None = None) -> Step:
    """Take back a step, with the files that it wrote: by default the newest by anyone but sync."""
    db = workspace.db
    chosen = step_id or _next_to_undo(workspace)
    if not written_files.of_step(db, chosen):
        return undoing.undo(db, workspace.actor, chosen, check_later_changes=bool(step_id))
    from recall.workspace import mending  # slow to load, as it brings sync with it

    return mending.undo(workspace, chosen)


def _next_to_undo(workspace: Workspace) -> int:
    db = workspace.db
    try:
        chosen = undoing.newest_step(db)
        while _stays_refused(workspace, chosen):
            chosen = undoing.newest_step(db, before=chosen)
    except NotFound:
        undoing.stop_at_purge(db, 0)
        raise
    undoing.stop_at_purge(db, chosen)
    return chosen


def undo_purge(_workspace: Workspace) -> None:
    """Stand for a purge among the screen's own steps."""
    raise NotFound(undoing.PURGE_STAYS)


def _stays_refused(workspace: Workspace, step_id: int) -> bool:
    """Tell whether an undo has said that it cannot restore a step's files, and still cannot."""
    if not any(file.refused for file in written_files.of_step(workspace.db, step_id)):
        return False
    from recall.workspace import mending

    try:
        mending.reversals(workspace, step_id)
    except EditConflict:
        return True
    return False


def last_known(workspace: Workspace, entry_id: int) -> Entry | None:
    """Return an entry as it is, or was before it was deleted. None if it was purged."""
    from recall.store import purge  # slow to load, and every command that reads comes here

    return purge.last_known(workspace.db, entry_id)


def erase(workspace: Workspace, ids: Sequence[int]) -> list[str]:
    """Begin a purge, which `scrub` completes. Return a sentence for each copy that may remain."""
    from recall.sources.transfer.shared_folder import shared_files_of  # slow to load
    from recall.store import purge

    known = filter(None, (last_known(workspace, entry_id) for entry_id in ids))
    files = shared_files_of(workspace.db, [entry.uid for entry in known])
    copies = purge.erase_with_copies(workspace.db, ids)
    return [*copies, *(f"This shared file still holds it: {path}" for path in files)]


def scrub(workspace: Workspace, erased: Sequence[int]) -> None:
    """Rewrite the store's file without the free space that still holds erased text."""
    from recall.store import purge

    again = f"recall purge {' '.join(map(str, erased))}"
    left = f"The purged text is still in the store's free space until you run '{again}' again."
    with saying_what_was_done(lambda: left):
        purge.scrub(workspace.db)

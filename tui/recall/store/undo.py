"""Undoing changes. An undo is itself recorded as a step, so it loses nothing."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any, cast

from recall.model import times
from recall.model.entry import MAX_ID, Changes, Entry, effective_changes, is_edit, tags_without
from recall.model.errors import EditConflict, NotFound, saying_what_was_done
from recall.model.history import Actor, EntryState, Revision, Step, changed_fields
from recall.model.text import count
from recall.store import entries, history, links, rows, written_files
from recall.store.connection import Database
from recall.store.metadata import get_setting, note_change, set_setting
from recall.store.steps import BATCH, LongStep, entries_changed, record, step

PURGE_STAYS = (
    "The last change was a purge, which cannot be undone, so nothing was changed. "
    "The next undo goes on to the step before."
)
_NEWEST_STEP = """
    SELECT max(id) FROM recall_steps
    WHERE id < ? AND NOT undone AND undo_of IS NULL AND kind != 'sync'
"""
_HALF_UNDONE = """
    SELECT s.id FROM recall_steps u CROSS JOIN recall_steps s ON s.id = u.undo_of
    WHERE u.undo_of IS NOT NULL AND NOT s.undone ORDER BY u.id DESC
"""
_REVISION_AT = "SELECT id FROM recall_revisions WHERE step_id = ? ORDER BY id LIMIT 1 OFFSET ?"
_REVISED_BY_OTHERS = """
    SELECT 1 FROM recall_revisions
    WHERE entry_id = ? AND id > ? AND step_id != (SELECT step FROM recall_state) LIMIT 1
"""
_PURGES = "purges_after_steps"
_MERGED_FIELDS = {"tags", "links"}


def undo(
    db: Database, actor: Actor, step_id: int | None = None, *, check_later_changes: bool = True
) -> Step:
    """Undo a step, unless later changes built on it. The default is the newest not made by sync.

    A large step is taken back in turns, and a later call finishes what was interrupted. Putting
    back the files that the step wrote is up to the caller.
    """
    chosen = step_id or newest_step(db)
    is_small = not db.value(_REVISION_AT, chosen, BATCH)
    with db.transaction() if is_small else nullcontext():
        with db.snapshot():
            # Another undo may have got the lock first.
            undone = _read_step(db, chosen := step_id or newest_step(db))
            resumed = db.value("SELECT id FROM recall_steps WHERE id > ?1 AND undo_of = ?1", chosen)
            # A step that wrote files is judged by them, since sync has changed their mirrors since.
            if step_id and check_later_changes and not (undone.files or resumed):
                _check_not_built_upon(db, undone.revisions)
            undoing = _Undoing(db, actor, undone, resumed)
        with saying_what_was_done(undoing.so_far):
            undoing.run()
    return undone


class _Undoing:
    """The turns of one undo. Each reads its revisions again, since a purge may come between."""

    def __init__(self, db: Database, actor: Actor, undone: Step, resumed: int | None) -> None:
        self._db, self._undone, self._step = db, undone, LongStep(db, actor, resumed)
        self._latest = {r.entry_id: r.id for r in reversed(undone.revisions)}
        self._spellings: set[str] = set()
        self._began_after = db.value(_REVISION_AT, resumed, 0) or db.value(
            "SELECT max(id) FROM recall_revisions"
        )
        self._left_alone: set[int] = set()

    def run(self) -> None:
        db, revisions = self._db, self._undone.revisions
        self._step.write([r.id for r in revisions], self._reverse_fields)
        self._step.write([r.id for r in revisions if _has_links(r)], self._reverse_links)
        with self._step.part():
            for tag in self._spellings:
                rows.respell_tag(db, tag)
            self._mark_as_undo()
            db.execute("UPDATE recall_steps SET undone = 1 WHERE id = ?", (self._undone.id,))
            note_change(db)

    def so_far(self) -> str:
        if not (done := entries_changed(self._db, self._step.id)):
            return ""
        share = f"{done:,} of {count(max(done, len(self._latest)), 'entry')}"
        return f"The undo has taken back {share}: undo again to finish it."

    def _reverse_fields(self, revision_ids: Sequence[int]) -> None:
        db = self._db
        self._mark_as_undo()
        for revision in history.by_ids(db, revision_ids):
            entry_id = revision.entry_id
            if revision.id == self._latest[entry_id] and self._was_changed_meanwhile(revision):
                self._left_alone.add(entry_id)
            if entry_id not in self._left_alone:
                _reverse_fields(db, revision)
            if spellings := _former_spellings(revision):
                self._spellings.update(spellings)
                record(db, [entry_id])
        history.mark_reviewed(db, revision_ids)

    def _reverse_links(self, revision_ids: Sequence[int]) -> None:
        self._mark_as_undo()
        for revision in history.by_ids(self._db, revision_ids):
            _reverse_links(self._db, revision)

    def _was_changed_meanwhile(self, revision: Revision) -> bool:
        """Tell whether someone has built on the entry since the undo began. Their write stays."""
        db, entry_id = self._db, revision.entry_id
        return bool(db.value(_REVISED_BY_OTHERS, entry_id, self._began_after)) and _built_upon(
            revision, history.current_state(db, entry_id)
        )

    def _mark_as_undo(self) -> None:
        sql = "UPDATE recall_steps SET undo_of = ? WHERE id = (SELECT step FROM recall_state)"
        self._db.execute(sql, (self._undone.id,))


def newest_step(db: Database, before: int | None = None) -> int:
    """Find the step that an undo would take back, or the one that comes after `before`."""
    for half_undone in [] if before else db.column(_HALF_UNDONE):
        if history.has_changes(db, half_undone):
            return int(half_undone)
    step_id = before or MAX_ID
    while (step_id := db.value(_NEWEST_STEP, step_id)) is not None:
        if written_files.of_step(db, step_id) or history.has_changes(db, step_id):
            return int(step_id)
    raise NotFound("There is nothing to undo.")


def note_purge(db: Database) -> None:
    """Mark the place of a purge among the steps, so that an undo stops there once."""
    with db.transaction():
        newest = db.value("SELECT coalesce(max(id), 0) FROM recall_steps")
        set_setting(db, _PURGES, [*(get_setting(db, _PURGES) or []), newest])


def stop_at_purge(db: Database, step_id: int) -> None:
    """Refuse once if a purge came after this step: it is the purge that the user wants back."""
    if any(after >= step_id for after in get_setting(db, _PURGES) or []):
        with db.transaction():
            set_setting(db, _PURGES, [s for s in get_setting(db, _PURGES) if s < step_id])
        raise NotFound(PURGE_STAYS)


def revert(db: Database, actor: Actor, revision_ids: Sequence[int]) -> int | None:
    """Put back what these revisions changed, and leave the entries' other fields as they are."""
    with step(db, actor) as current:
        chosen = history.by_ids(db, revision_ids)
        _reverse(db, chosen)
        for revision in chosen:
            if revision.after is None:
                _relink_neighbours(db, revision)
        history.mark_reviewed(db, revision_ids)
    return current.id


def restore_revision(
    db: Database, actor: Actor, revision_id: int, *, before: bool = False
) -> int | None:
    """Make the entry what it was after that revision, or before it."""
    with step(db, actor) as current:
        found = history.by_ids(db, [revision_id])
        if not found:
            raise NotFound(f"There is no revision {revision_id}: 'recall log' lists them.")
        revision = found[0]
        wanted = (
            (revision.before if before else revision.after) or revision.before or revision.after
        )
        assert wanted is not None
        present = history.current_state(db, revision.entry_id)
        changes: Changes = {"updated_at": times.now()}
        if present and not is_edit(changed_fields(wanted, present)):
            changes["updated_at"] = present.entry.updated_at
        if present and wanted.entry.origin and present.entry.origin:
            # Going back to an old text is an edit, which must not tie a mirror to its source again.
            changes["origin"] = present.entry.origin
        wanted = wanted._replace(entry=replace(wanted.entry, **changes))
        if present is None or changed_fields(wanted, present):
            _reverse(db, [revision._replace(before=wanted, after=present)], review=False)
    return current.id


def _read_step(db: Database, step_id: int) -> Step:
    found = db.rows("SELECT at, kind, name FROM recall_steps WHERE id = ? AND NOT undone", step_id)
    revisions = tuple(history.of_step(db, step_id))
    files = tuple(file.path for file in written_files.of_step(db, step_id))
    if not (found and (revisions or files)):
        raise NotFound("That step has been undone already.")
    at, kind, name = found[0]
    return Step(step_id, at, history.actor_of(kind, name), revisions, files)


def _check_not_built_upon(db: Database, revisions: Sequence[Revision]) -> None:
    latest = {revision.entry_id: revision for revision in reversed(revisions)}
    for revision in latest.values():
        if _built_upon(revision, history.current_state(db, revision.entry_id)):
            raise EditConflict(
                f"#{revision.entry_id} has been changed since, so that step stays: "
                "restore one of its revisions instead."
            )


def _built_upon(revision: Revision, present: EntryState | None) -> bool:
    if present is None or revision.after is None:
        return (present is None) != (revision.after is None)
    since = set(changed_fields(revision.after, present)) - _MERGED_FIELDS
    return bool(since if revision.before is None else since & set(revision.fields))


def _reverse(db: Database, revisions: Sequence[Revision], review: bool = True) -> None:
    """Reverse revisions, given newest first. Links come last, when both of their ends are back."""
    for revision in revisions:
        _reverse_fields(db, revision)
        for tag in _former_spellings(revision):
            rows.respell_tag(db, tag)
    for revision in revisions:
        _reverse_links(db, revision)
    if review:
        history.mark_reviewed(db, [revision.id for revision in revisions])


def _reverse_fields(db: Database, revision: Revision) -> None:
    if revision.before is None:
        rows.remove(db, revision.entry_id)
    elif (present := entries.find(db, revision.entry_id)) is None:
        _reinsert(db, revision.before.entry)
    elif revision.after is not None:
        rows.put(db, present.id, _reversal(revision, present))


def _former_spellings(revision: Revision) -> list[str]:
    if not (revision.before and revision.after):
        return []
    spelt = {tag.casefold(): tag for tag in revision.after.entry.tags}
    return [tag for tag in revision.before.entry.tags if spelt.get(tag.casefold(), tag) != tag]


def _has_links(revision: Revision) -> bool:
    return any(state and state.links for state in (revision.before, revision.after))


def _reinsert(db: Database, entry: Entry) -> None:
    imported_since = entries.id_for_uid(db, entry.uid) is not None
    rows.insert(db, [replace(entry, uid="") if imported_since else entry], entry.id)


def _reversal(revision: Revision, present: Entry) -> Changes:
    """Work out the changes that reverse a revision, keeping tags that were added since."""
    assert revision.before is not None
    assert revision.after is not None
    before, after = revision.before.entry, revision.after.entry
    changes: dict[str, Any] = {n: getattr(before, n) for n in revision.fields if n != "links"}
    if "tags" in changes:
        added = tags_without(after.tags, before.tags)
        removed = tags_without(before.tags, after.tags)
        changes["tags"] = (*tags_without(present.tags, added), *removed)
    if not effective_changes(present, cast(Changes, changes)):
        return {}
    for name in ("created_at", "updated_at"):
        if getattr(before, name) != getattr(after, name) == getattr(present, name):
            changes[name] = getattr(before, name)
    return cast(Changes, changes)


def _reverse_links(db: Database, revision: Revision, only_to: int | None = None) -> None:
    before = revision.before.links if revision.before else ()
    after = revision.after.links if revision.after else ()
    for link in after:
        if link not in before and only_to is None:
            links.drop_link(db, link)
    for link in before:
        lost = link not in after and only_to in (None, link.target_id)
        if lost and len(entries.many(db, [link.source_id, link.target_id], details_limit=0)) == 2:
            links.put_link(db, link)


def _relink_neighbours(db: Database, deletion: Revision) -> None:
    for revision in history.of_step(db, deletion.step_id):
        _reverse_links(db, revision, only_to=deletion.entry_id)

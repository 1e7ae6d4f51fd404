"""Resolving a conflict. Each remedy is one undo step, and undoing it reopens the conflict."""

import re
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import cast

from recall.model.conflict import Conflict, ConflictKind, Fix
from recall.model.entry import Changes, Entry
from recall.model.errors import EditConflict, InvalidInput
from recall.model.history import Actor
from recall.model.links import SUPERSEDES
from recall.store import conflicts, entries, links, writing
from recall.store.connection import Database
from recall.store.steps import step


class Remedy(StrEnum):
    FIX = "fix"
    CUT = "cut"
    MERGE = "merge"
    SUPERSEDE = "supersede"
    ARCHIVE = "archive"
    DISMISS = "dismiss"

    @property
    def past(self) -> str:
        """The words before "2 conflicts" in a notice."""
        return {
            Remedy.FIX: "Fixed",
            Remedy.CUT: "Cut",
            Remedy.MERGE: "Merged",
            Remedy.SUPERSEDE: "Settled",
            Remedy.ARCHIVE: "Archived the entries of",
            Remedy.DISMISS: "Dismissed",
        }[self]


@dataclass(frozen=True, slots=True)
class Resolution:
    """The undo step of a remedy, and a sentence that says what was done."""

    step_id: int | None
    text: str


def remedies(conflict: Conflict) -> tuple[Remedy, ...]:
    """List the remedies that apply, the best first. Contradicting entries are never merged."""
    applies = {
        Remedy.FIX: conflict.fix is not None,
        Remedy.CUT: conflict.in_file and conflict.other_id is None,
        Remedy.MERGE: conflict.kind is ConflictKind.DUPLICATE,
        Remedy.SUPERSEDE: conflict.other_id is not None,
    }
    return tuple(remedy for remedy in Remedy if applies.get(remedy, True))


def resolve(
    db: Database, actor: Actor, conflict: Conflict, remedy: Remedy, swap: bool = False
) -> Resolution:
    """Apply a remedy. Of a pair, `other_id` is kept, or with `swap` the conflict's own entry."""
    if remedy not in remedies(conflict):
        ways = ", ".join(remedies(conflict))
        raise InvalidInput(f"'{remedy}' does not apply to this conflict: choose from {ways}.")
    with step(db, actor) as current:
        if conflict.entry_id is None or not conflicts.is_open(db, conflict):
            raise EditConflict("That conflict is no longer open: check again to see what is left.")
        loser = entries.get(db, conflict.entry_id)
        kept = entries.get(db, conflict.other_id or loser.id)
        if swap:
            loser, kept = kept, loser
        match remedy:
            case Remedy.FIX:
                text = _apply_fix(db, actor, loser, conflict)
            case Remedy.CUT:
                raise InvalidInput("A statement can only be cut from a Markdown file.")
            case Remedy.MERGE:
                _merge(db, actor, loser, kept)
                text = f"Merged #{loser.id} into #{kept.id}."
            case Remedy.SUPERSEDE:
                links.link(db, actor, kept.id, loser.id, SUPERSEDES)
                text = f"#{kept.id} now supersedes #{loser.id}."
            case Remedy.ARCHIVE:
                writing.set_archived(db, actor, [loser.id], True)
                text = f"Archived #{loser.id}."
            case Remedy.DISMISS:
                conflicts.dismiss(db, actor, conflict)
                text = f"Dismissed the conflict of #{conflict.entry_id} for good."
    return Resolution(current.id, text)


def with_fix(text: str, fix: Fix) -> str:
    """Replace whole names only: `src/a.py` is neither in `lib/src/a.py` nor in `src/a.pyi`."""
    if fix.old.isidentifier():
        start, end = r"(?<![\w-])", r"(?![\w-]|/|\.[a-z]{1,3}\b(?!\())"
    else:
        start, end = r"(?<![\w-])(?<![\w~-][/.])", r"(?![\w-]|\.\w|:[a-z])"
    return re.sub(start + re.escape(fix.old) + end, lambda _: fix.new, text, flags=re.ASCII)


def _apply_fix(db: Database, actor: Actor, entry: Entry, conflict: Conflict) -> str:
    fix = cast(Fix, conflict.fix)
    changes: Changes = {
        "topic": with_fix(entry.topic, fix),
        "summary": with_fix(entry.summary, fix),
        "details": entry.details and with_fix(entry.details, fix),
    }
    others = [other for other in conflicts.for_entry(db, entry.id) if other.key != conflict.key]
    if writing.update(db, actor, entry.id, changes).entry.revision == entry.revision:
        raise InvalidInput(f"#{entry.id} does not spell '{fix.old}' that way: edit it by hand.")
    # The edit closed the entry's other conflicts with the code, which it has not settled.
    unsettled = (other for other in others if other.other_id is None and other.fix != fix)
    conflicts.put(db, (replace(c, memory_says=with_fix(c.memory_says, fix)) for c in unsettled))
    return f"#{entry.id} now says {fix.new}."


def _merge(db: Database, actor: Actor, duplicate: Entry, kept: Entry) -> None:
    """Move a duplicate's tags and links to the kept entry. Archive it, to keep its wording."""
    changes: Changes = {
        "tags": (*kept.tags, *duplicate.tags),
        "importance": min(kept.importance, duplicate.importance, key=lambda rank: rank.level),
        "pinned": kept.pinned or duplicate.pinned,
        "category": kept.category or duplicate.category,
    }
    if kept.project_id is not None and duplicate.project_id is None:
        changes["project_id"] = None
    if not kept.mirrored:
        changes["details"] = kept.details or duplicate.details
    writing.update(db, actor, kept.id, changes)
    for other in links.related(db, duplicate.id):
        if other.id != kept.id:
            source, target = (kept.id, other.id) if other.outgoing else (other.id, kept.id)
            links.link(db, actor, source, target, other.relation_type)
    links.link(db, actor, kept.id, duplicate.id, SUPERSEDES)
    writing.set_archived(db, actor, [duplicate.id], True)

"""Pairing an entry from an export or a shared folder with what the store knows of it."""

import json
from collections.abc import Callable, Sequence
from typing import NamedTuple

from recall.model.entry import Entry
from recall.sources.merge import Fingerprint, digest, state_of
from recall.sources.sync.read import (
    FoundEntry,
)
from recall.store import entries, history, mirrors, sources
from recall.store.connection import Database
from recall.store.mirrors import Mirror

_FORMER_STATES = 100


class EntryMatch(NamedTuple):
    """A portable entry with the `entry` of the same uid, and what a three-way merge needs.

    `bases` maps the id of each folder that the entry was shared through to its state there, the
    latest first. `stays_deleted` says that it was here before and must not be added again.
    """

    found: FoundEntry
    row: Mirror | None
    entry: Entry | None
    bases: dict[str, Fingerprint]
    former_states: Sequence[Fingerprint] = ()
    has_other_version: bool = False
    stays_deleted: bool = False


def match_entry(db: Database, found: FoundEntry, may_return: Callable[[int], bool]) -> EntryMatch:
    draft = found.portable.draft
    row = mirrors.find(db, found.row.identity) if found.row else None
    shared = sources.merge_bases(db, digest(draft.uid)) if found.folder else []
    bases = {base.folder: json.loads(base.base) for base in shared}
    entry = entries.by_uid(db, draft.uid)
    if entry is None:
        stays_deleted = bool(shared) and not may_return(shared[0].entry_id)
        return EntryMatch(found, row, None, bases, stays_deleted=stays_deleted)
    if (theirs := state_of(draft)) == state_of(entry):  # no merge, so no history is needed
        return EntryMatch(found, row, entry, bases)
    former = former_states(db, entry.id)
    return EntryMatch(found, row, entry, bases, former, has_other_version(db, entry, theirs))


def former_states(db: Database, entry_id: int) -> list[Fingerprint]:
    """List what an entry was before each of its revisions, newest first."""
    if not history.was_revised(db, entry_id):
        return []
    revisions = history.revisions(db, entry_id, _FORMER_STATES)
    return [state_of(revision.before.entry) for revision in revisions if revision.before]


def has_other_version(db: Database, entry: Entry, state: Fingerprint) -> bool:
    """Tell whether the text of `state` is stored already, as another version of the entry."""
    return entries.id_for_uid(db, other_version_uid(entry, state)) is not None


def other_version_uid(entry: Entry, state: Fingerprint) -> str:
    """Derive the uid that every store gives this other version, so that it is added only once."""
    return digest(entry.uid, state["text"])

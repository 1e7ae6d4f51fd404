"""Pairing an entry from an export or a shared folder with what the store knows of it."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from recall.model.entry import Entry
from recall.sources.lineage import Lineage, read_lineage
from recall.sources.merge import Fingerprint, digest, other_version_uid, text_of
from recall.sources.protocol import PortableEntry, PortableLink
from recall.sources.sync.read import FoundEntry
from recall.store import entries, exchanges, history, links, mirrors
from recall.store.connection import Database
from recall.store.mirrors import Mirror

_FORMER_VERSIONS = 100


@dataclass(frozen=True, slots=True)
class OurCopy:
    """A stored entry with all that a merge needs to know of it.

    `links` include those that await their target. `bases` maps the id of each folder that the entry
    was shared through to its state there, the latest first. `former` reads its past versions,
    newest first, which few merges need.
    """

    entry: Entry
    links: Sequence[PortableLink]
    bases: Mapping[str, Fingerprint]
    former: Callable[[], Sequence[PortableEntry]]
    lineage: Lineage | None = None
    by_hand: Mapping[str, str] = field(default_factory=dict)


class EntryMatch(NamedTuple):
    """A portable entry, and `ours` of the same uid.

    `stays_deleted` says that it was here before and must not be added again. `asked` says that the
    user imports it, and `revert` that it is to replace ours.
    """

    found: FoundEntry
    row: Mirror | None
    ours: OurCopy | None
    has_other_version: bool = False
    stays_deleted: bool = False
    asked: bool = True
    revert: bool = False


def match_entry(db: Database, found: FoundEntry, may_return: Callable[[int], bool]) -> EntryMatch:
    draft = found.portable.draft
    row = mirrors.find(db, found.row.identity) if found.row else None
    if entry := entries.by_uid(db, draft.uid):
        is_kept = text_of(draft) != text_of(entry) and entries.id_for_uid(
            db, other_version_uid(draft)
        )
        return EntryMatch(found, row, our_copy(db, entry), has_other_version=bool(is_kept))
    shared = exchanges.merge_bases(db, digest(draft.uid)) if found.folder else []
    stays_deleted = bool(shared) and not may_return(shared[0].entry_id)
    return EntryMatch(found, row, None, stays_deleted=stays_deleted)


def our_copy(db: Database, entry: Entry) -> OurCopy:
    rows = (*links.links_by_uid(db, entry.id), *exchanges.unmade_links(db, entry.id))
    bases = exchanges.merge_bases(db, digest(entry.uid))
    line, by_hand = exchanges.lineage(db, entry.id)
    return OurCopy(
        entry,
        [PortableLink(*row) for row in rows],
        {base.folder: json.loads(base.base) for base in bases},
        cache(lambda: former_versions(db, entry.id)),
        read_lineage(line),
        json.loads(by_hand),
    )


def former_versions(db: Database, entry_id: int) -> list[PortableEntry]:
    """List what an entry was before each of its revisions, newest first."""
    if not history.was_revised(db, entry_id):
        return []
    states = [r.before for r in history.revisions(db, entry_id, _FORMER_VERSIONS) if r.before]
    uids = entries.uids(db, {link.target_id for state in states for link in state.links})
    return [
        PortableEntry(
            state.entry,
            tuple(
                PortableLink(link.relation_type, uids[link.target_id])
                for link in state.links
                if link.target_id in uids
            ),
        )
        for state in states
    ]

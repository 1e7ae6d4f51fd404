"""Deciding what an entry from an export or a shared folder changes in the store."""

from collections.abc import Iterator
from dataclasses import replace

from recall.sources.entry_limits import fit
from recall.sources.lineage import NEVER_SET, advance, edited
from recall.sources.merge import TEXT_PARTS, digest, marks_of, other_version_uid
from recall.sources.protocol import PortableEntry
from recall.sources.sync.changes import (
    AddEntry,
    Change,
    SaveExchange,
    SaveMirror,
    SetLinks,
    UpdateEntry,
)
from recall.sources.sync.match_entries import EntryMatch, OurCopy
from recall.sources.sync.merge_entries import Merged, base_of, is_news, merge
from recall.sources.sync.report import SyncEffect

OTHER_VERSION_TAG = "other-version"


def plan_entry(matched: EntryMatch, now: str) -> Iterator[Change]:
    """Add an entry that has a uid, or merge it with the one that is here."""
    (theirs, folder, row), ours = matched.found, matched.ours
    if matched.stays_deleted:
        yield SyncEffect.DELETED
        return
    uid, folder_id = theirs.draft.uid, folder and digest(folder)
    if ours is None:
        merged = _as_new(theirs)
        yield AddEntry(theirs.draft, theirs.verbatim)
        yield SyncEffect.ADDED
    else:
        merged = merge(matched, ours, folder_id)
        yield from _plan_merge(matched, ours, merged, now)
    if folder_id:
        base = None if merged.is_older and ours and folder_id in ours.bases else base_of(theirs)
        exchange = SaveExchange(uid, folder_id, base, merged.lineage, merged.by_hand)
        if not (ours and _is_saved(exchange, ours)):
            yield exchange
    if merged.links != (ours.links if ours else ()) or (folder and merged.links):
        yield SetLinks(uid, merged.links)
    if row:
        yield SaveMirror(row, uid=uid)


def _is_saved(exchange: SaveExchange, ours: OurCopy) -> bool:
    is_latest = [*ours.bases.items()][:1] == [(exchange.folder_id, exchange.base)]
    return is_latest and (exchange.lineage, exchange.by_hand) == (ours.lineage, ours.by_hand)


def _as_new(theirs: PortableEntry) -> Merged:
    if not (written := theirs.lineage):
        return Merged({}, theirs.links)
    marks = marks_of(theirs.draft, theirs.links)
    by_hand = {part: written.get(part, NEVER_SET).current for part in edited(written, marks)}
    return Merged({}, theirs.links, lineage=advance(written, marks), by_hand=by_hand)


def _plan_merge(matched: EntryMatch, ours: OurCopy, merged: Merged, now: str) -> Iterator[Change]:
    (theirs, folder, _), entry, fields = matched.found, ours.entry, merged.fields
    draft, is_rewritten = theirs.draft, not fields.keys().isdisjoint(TEXT_PARTS)
    if merged.keeps_both:
        uid, tags = other_version_uid(draft), (OTHER_VERSION_TAG, *draft.tags)
        other = replace(draft, uid=uid, tags=tags, origin=None, pinned=False)
        yield AddEntry(other, theirs.verbatim, other_version_of=entry.id)
    elif is_rewritten:  # details that have outgrown one entry go on in further ones
        for part in fit(replace(draft, uid=other_version_uid(draft)))[1:]:
            yield AddEntry(part, theirs.verbatim)
    if fields:
        fields["updated_at"] = draft.updated_at if draft.updated_at > entry.updated_at else now
        yield UpdateEntry(entry.id, fields, theirs.verbatim)
    if entry.origin and is_rewritten:
        # The newer text of the same mirror keeps it one; any other text is an edit.
        detached = not draft.origin or draft.origin.detached or entry.origin.detached
        yield UpdateEntry(entry.id, {"origin": replace(entry.origin, detached=detached)})
    if merged.keeps_both:
        yield SyncEffect.FORKED
    elif (
        merged.is_older and not theirs.conflict and is_news(theirs, ours.bases.get(digest(folder)))
    ):
        yield SyncEffect.OLDER
    else:
        yield SyncEffect.UPDATED if fields else SyncEffect.UNCHANGED
    archived_at = fields.get("archived_at", entry.archived_at)
    if matched.row and matched.row.archived_by_sync(archived_at):  # its file is back
        yield UpdateEntry(entry.id, {"archived_at": None})
        yield SyncEffect.RESTORED

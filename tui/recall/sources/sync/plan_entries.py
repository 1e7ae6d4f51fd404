"""Deciding what an entry from an export or a shared folder changes in the store."""

from collections.abc import Iterator
from dataclasses import replace

from recall.model.entry import MAX_TAGS, Changes, Draft, Entry
from recall.sources.entry_limits import fit
from recall.sources.merge import (
    SHARED_FIELDS,
    Fingerprint,
    comparable,
    digest,
    merge_fields,
    state_of,
    text_of,
    version_mark,
)
from recall.sources.sync.changes import (
    AddEntry,
    Change,
    MergeLinks,
    SaveMergeBase,
    SaveMirror,
    UpdateEntry,
)
from recall.sources.sync.match_entries import EntryMatch, other_version_uid
from recall.sources.sync.report import SyncEffect

OTHER_VERSION_TAG = "other-version"


def plan_entry(matched: EntryMatch, now: str) -> Iterator[Change]:
    """Add an entry that has a uid, or merge it with the one that is here."""
    (portable, folder, row), entry = matched.found, matched.entry
    if matched.stays_deleted:
        yield SyncEffect.DELETED
        return
    draft, folder_id = portable.draft, folder and digest(folder)
    base = matched.bases.get(folder_id) if entry and folder_id else None
    if entry is None:
        yield AddEntry(draft, portable.verbatim)
        yield SyncEffect.ADDED
    else:
        fields, other_version = _merge(matched, entry, base)
        if other_version:
            yield AddEntry(other_version, portable.verbatim, other_version_of=entry.id)
        if fields:
            fields["updated_at"] = draft.updated_at if draft.updated_at > entry.updated_at else now
            yield UpdateEntry(entry.id, fields, portable.verbatim)
        if entry.origin and "topic" in fields:
            # The newer text of the same mirror keeps it one; any other text is an edit.
            detached = not draft.origin or draft.origin.detached or entry.origin.detached
            yield UpdateEntry(entry.id, {"origin": replace(entry.origin, detached=detached)})
        effect = SyncEffect.UPDATED if fields else SyncEffect.UNCHANGED
        yield SyncEffect.FORKED if other_version else effect
        archived_at = fields.get("archived_at", entry.archived_at)
        if matched.row and matched.row.archived_by_sync(archived_at):  # its file is back
            yield UpdateEntry(entry.id, {"archived_at": None})
            yield SyncEffect.RESTORED
    linked = base.get("links", []) if base else []
    if folder_id:
        yield SaveMergeBase(draft.uid, folder_id, state_of(draft) | {"links": linked})
    if portable.links or linked:
        yield MergeLinks(draft.uid, folder_id, linked, portable.links)
    if row:
        yield SaveMirror(row, uid=draft.uid)


def _merge(
    matched: EntryMatch, entry: Entry, base: Fingerprint | None
) -> tuple[Changes, Draft | None]:
    """Merge three ways. Return the fields to change, and their text as a new entry if both did."""
    portable = matched.found.portable
    ours, theirs = state_of(entry), state_of(portable.draft)
    if ours == theirs:
        return {}, None
    versions = [ours, *matched.former_states]
    their_versions = {version_mark(theirs), *portable.lineage}
    base = base or next((v for v in versions if version_mark(v) in their_versions), {})
    # In a folder met for the first time, such as a fresh clone, another folder's base serves.
    if not base and portable.draft.updated_at >= entry.updated_at:
        base = next(iter(matched.bases.values()), {})
    draft = fit(portable.draft)[0]
    fields = merge_fields(base, comparable(entry), comparable(draft), SHARED_FIELDS)
    if entry.origin:
        fields.pop("source", None)
    if "tags" in fields:
        fields["tags"] = (*fields["tags"], *entry.derived_tags)[:MAX_TAGS]
    base_text = None if portable.contested else base.get("text")
    if theirs["text"] in (ours["text"], base_text):
        return fields, None
    if ours["text"] == base_text:
        return fields | text_of(draft), None
    if matched.has_other_version or any(v["text"] == theirs["text"] for v in versions):
        return fields, None
    uid, tags = other_version_uid(entry, theirs), (OTHER_VERSION_TAG, *draft.tags)
    return fields, replace(draft, uid=uid, tags=tags, origin=None, pinned=False)

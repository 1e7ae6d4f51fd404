"""The third stage of a sync: deciding what to change. Nothing here reads a file or the store.

Two rules hold throughout: what the user did here is never undone, and no version of a text is lost.
"""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace

from recall.model.entry import MAX_NAME, Draft, Entry
from recall.model.secrets import mask, shorten_safely
from recall.model.text import storable
from recall.sources.merge import (
    MIRRORED_FIELDS,
    digest,
    fingerprint,
    merge_fields,
    shareable,
    state_of,
    text_of,
)
from recall.sources.sync.changes import (
    AddMirror,
    Change,
    ClearPlace,
    ForgetMirror,
    ForgetOutline,
    MoveEntry,
    SaveMirror,
    UpdateEntry,
)
from recall.sources.sync.match import (
    Matched,
    MissingMatch,
    RecordMatch,
)
from recall.sources.sync.match_entries import EntryMatch
from recall.sources.sync.plan_entries import plan_entry
from recall.sources.sync.read import FileGone, FileRead, FoundRecord, MissingRecord
from recall.sources.sync.report import SyncEffect
from recall.store.mirrors import LinkRequest, Mirror


def plan(matches: Iterable[Matched], now: str) -> list[Change]:
    """List the changes that bring the store up to date with these findings, in order."""
    changes: list[Change] = []
    for matched in matches:
        match matched:
            case RecordMatch() if matched.found.purged_as:
                changes += _plan_purged(matched, now)
            case RecordMatch():
                changes += _plan_record(matched)
            case MissingMatch():
                changes += _plan_missing(matched, now)
            case EntryMatch():
                changes += plan_entry(matched, now)
            case FileRead() | FileGone():
                changes.append(matched)
    return changes


def _plan_record(matched: RecordMatch) -> Iterator[Change]:
    found, old, entry = matched.found, matched.row, matched.entry
    draft = found.record.draft
    if old is None and entry:  # it came by import, and is a mirror from now on
        old = found.row._replace(entry_id=entry.id, base=_base(draft))
        if entry.origin is None and _same_text(entry, draft):
            yield UpdateEntry(entry.id, {"origin": draft.origin})
            entry = replace(entry, origin=draft.origin)
    if old and (matched.may_return or old.identity != found.row.identity):
        yield ForgetMirror(old)
    if old is None and draft.uid and matched.uid_taken:  # our own export in a foreign format
        yield SyncEffect.UNCHANGED
    elif old is None or matched.may_return:
        row = found.row._replace(base=_base(draft), archived_at=draft.archived_at)
        uid = "" if matched.uid_taken else found.uid  # by an entry that was renamed since
        yield AddMirror(replace(draft, uid=uid), row, _names(found), _links(found))
        yield SyncEffect.ADDED
    elif entry and entry.mirrored and _is_as_it_was(matched.row, found.row):
        yield SyncEffect.UNCHANGED
    elif entry and entry.mirrored:
        yield from _plan_update(found, old, entry)
    else:  # edited or deleted here: only the row follows the source
        retired = found.row.retired or bool(old.retired and old.archived_at)
        row = found.row._replace(
            entry_id=old.entry_id, base=old.base, retired=retired, archived_at=old.archived_at
        )
        if entry and entry.origin and draft.origin and entry.origin.path != draft.origin.path:
            yield UpdateEntry(entry.id, {"origin": replace(draft.origin, detached=True)})
        yield SaveMirror(row, _names(found) if entry else None)
        yield SyncEffect.DETACHED if entry else SyncEffect.DELETED


def _is_as_it_was(old: Mirror | None, new: Mirror) -> bool:
    kept = ("identity", "source", "file", "version", "line")
    return old is not None and all(getattr(old, name) == getattr(new, name) for name in kept)


def _plan_purged(matched: RecordMatch, now: str) -> Iterator[Change]:
    """Keep the place of a purged text. An entry whose own text has given way to it is archived."""
    found, old = matched.found, matched.row
    if old and old.entry_id != found.purged_as:
        missing = MissingRecord(old.identity, old.file)
        yield from _plan_missing(MissingMatch(missing, old, matched.entry), now)
        yield ClearPlace(found.row)
    elif old:
        yield ForgetMirror(old)
    yield SaveMirror(found.row._replace(entry_id=found.purged_as))
    yield SyncEffect.DELETED


def _plan_update(found: FoundRecord, old: Mirror, entry: Entry) -> Iterator[Change]:
    """Take the source's text, and those of its other changes that the user has not overridden."""
    draft, base = found.record.draft, json.loads(old.base)
    assert draft.origin and entry.origin
    fields = merge_fields(base, entry, draft, MIRRORED_FIELDS)
    if not _same_text(entry, draft):
        fields.update(text_of(draft))
    elif not old.version and text_of(masked := shareable(entry)) != text_of(entry):
        fields.update(text_of(masked))  # a secret that the rules of an earlier release missed
    effect = SyncEffect.UPDATED if fields else SyncEffect.UNCHANGED
    fields["updated_at"] = draft.updated_at if fields else entry.updated_at
    if not old.version:  # read afresh, perhaps after a release that dated it by the checkout
        fields["found_at"] = entry.found_at or (draft.found_at and entry.created_at)
        fields["created_at"] = min(entry.created_at, draft.created_at or entry.created_at)
        fields["updated_at"] = draft.updated_at or entry.updated_at
    origin = replace(draft.origin, line=entry.origin.line)
    yield UpdateEntry(entry.id, {**fields, "source": draft.source, "origin": origin})
    if "topic" in fields:  # the store takes an import's new text for an edit, and detaches it
        yield UpdateEntry(entry.id, {"origin": origin})
    if draft.origin.line != entry.origin.line:
        yield MoveEntry(entry.id, draft.origin.line)
    if "tags" in fields:  # without any from its source, it needs derived ones
        yield ForgetOutline(entry.id)

    archived_at = old.archived_at if old.retired and draft.archived_at else None
    if draft.archived_at and not old.retired and not entry.archived:
        effect, archived_at = SyncEffect.ARCHIVED, draft.archived_at
        yield UpdateEntry(entry.id, {"archived_at": archived_at})
    elif not draft.archived_at and old.archived_by_sync(entry.archived_at):
        effect = SyncEffect.RESTORED
        yield UpdateEntry(entry.id, {"archived_at": None})

    # A choice stays the user's even while the source happens to agree with it.
    here = fingerprint(entry, MIRRORED_FIELDS)
    chosen = [name for name in MIRRORED_FIELDS if here.get(name) != base.get(name)]
    row = found.row._replace(entry_id=entry.id, base=_base(draft, chosen), archived_at=archived_at)
    yield SaveMirror(row, _names(found), _links(found))
    yield effect


def _plan_missing(matched: MissingMatch, now: str) -> Iterator[Change]:
    """Archive the entry of a record that is gone, unless it was edited here."""
    found, row, entry = matched
    if row is None or row.retired or row.file != found.file_id:  # it was renamed or moved
        return
    archived_at = None
    if entry and not entry.archived and not (entry.origin and entry.origin.detached):
        archived_at = now
        yield UpdateEntry(entry.id, {"archived_at": now})
        yield SyncEffect.ARCHIVED
    yield SaveMirror(row._replace(retired=True, archived_at=archived_at, version=""))


def _same_text(entry: Entry, draft: Draft) -> bool:
    return bool(state_of(entry)["text"] == state_of(draft)["text"])


def _base(draft: Draft, chosen_by_user: Iterable[str] = ()) -> str:
    """Record what the source says now, to tell its later changes from the user's."""
    base = fingerprint(draft, MIRRORED_FIELDS) | dict.fromkeys(chosen_by_user, "chosen")
    return json.dumps(base, separators=(",", ":"))


def _names(found: FoundRecord) -> list[str]:
    return [digest(found.row.source, name) for name in found.record.names]


def _links(found: FoundRecord) -> list[LinkRequest]:
    requests = (
        (shorten_safely(mask(storable(kind)).text, MAX_NAME), digest(found.row.source, name), into)
        for kind, name, into in found.record.pointers
    )
    return list(dict.fromkeys(requests))

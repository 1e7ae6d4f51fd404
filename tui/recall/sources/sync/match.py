"""The second stage of a sync: pairing each finding with what the store holds for it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from recall.model.entry import Entry
from recall.model.text import storable
from recall.sources.sync.match_entries import EntryMatch, match_entry
from recall.sources.sync.read import (
    FileGone,
    FileRead,
    Finding,
    FoundEntry,
    FoundRecord,
    MissingRecord,
)
from recall.store import entries, history, mirrors
from recall.store.connection import Database
from recall.store.mirrors import Mirror


@dataclass(frozen=True, slots=True)
class MatchRules:
    """What differs between a sync and an import.

    An entry that was deleted here stays away, unless `readd_deleted` is set, or `readd_undone` is
    and it went when its import was undone.
    """

    readd_undone: bool = False
    readd_deleted: bool = False
    revert: bool = False  # their copy of an entry replaces ours, even if it is older


class RecordMatch(NamedTuple):
    """A record with its `row` from an earlier sync, and the `entry` that is its own.

    A row without an entry means that the user deleted it. An entry without a row came by import.
    `uid_taken` says that some other entry has the uid that a new one would get.
    """

    found: FoundRecord
    row: Mirror | None
    entry: Entry | None
    may_return: bool = False
    uid_taken: bool = False


class MissingMatch(NamedTuple):
    found: MissingRecord
    row: Mirror | None
    entry: Entry | None


# `mirrors.imported_entries` for a path. Asking it anew for each record of a file is quadratic.
Imported = Callable[[str], Mapping[str, Sequence[int]]]
Matched = RecordMatch | EntryMatch | MissingMatch | FileRead | FileGone


def match(
    db: Database, findings: Sequence[Finding], rules: MatchRules, imported: Imported
) -> list[Matched]:
    """Match as many of the first findings as can be planned together, and at least one.

    That is a run of new records and entries, since they are inserted much faster together.
    The run ends with the first finding that touches a stored entry: what follows must see the
    result.
    """
    matches: list[Matched] = []
    claimed: set[object] = set()
    for found in findings:
        if isinstance(found, FileRead | FileGone):
            matches.append(found)
            continue
        if isinstance(found, MissingRecord):
            return matches or [_match_missing(db, found)]
        claims = _claims(found)
        if not claimed.isdisjoint(claims):
            break
        if isinstance(found, FoundEntry):
            if (entry := _match_entry(db, found, rules)).ours or entry.row:
                return matches if claimed else [*matches, entry]
            matches.append(entry)
        else:
            matches.append(record := _match_record(db, found, rules, imported))
            if record.row or record.entry:
                break
        claimed |= claims
    return matches


def _claims(found: FoundRecord | FoundEntry) -> set[object]:
    if isinstance(found, FoundEntry):
        return {found.portable.draft.uid}
    return {found.uid, found.row.identity, (found.row.file, found.row.part)}


def _match_record(
    db: Database, found: FoundRecord, rules: MatchRules, imported: Imported
) -> RecordMatch:
    row = mirrors.find(db, found.row.identity, found.row.file, found.row.part)
    if found.purged_as:
        return RecordMatch(found, row, entries.find(db, row.entry_id) if row else None)
    if found.replaces_purged:  # with a uid of its own, which no other store knows as purged
        return RecordMatch(found, row, None, may_return=True, uid_taken=True)
    same_uid = entries.id_for_uid(db, found.row.identity)
    entry_id = row.entry_id if row else _imported_entry(db, found, same_uid, imported)
    if entry_id and (entry := entries.find(db, entry_id)):
        return RecordMatch(found, row, entry)
    if found.uid != found.row.identity:
        same_uid = entries.id_for_uid(db, found.uid)
    may_return = row is not None and _may_return(db, row.entry_id, rules)
    return RecordMatch(found, row, None, may_return, same_uid is not None)


def _imported_entry(
    db: Database, found: FoundRecord, same_uid: int | None, imported: Imported
) -> int | None:
    """Find this very mirror, if an export brought it here before its first sync."""
    draft, ids = found.record.draft, [same_uid] if same_uid else []
    if not ids and found.row.body and draft.origin:
        ids += imported(storable(draft.origin.path)).get(draft.topic, ())
    return next((entry_id for entry_id in ids if not mirrors.is_mirror(db, entry_id)), None)


def _match_missing(db: Database, found: MissingRecord) -> MissingMatch:
    row = mirrors.find(db, found.identity)
    return MissingMatch(found, row, entries.find(db, row.entry_id) if row else None)


def _match_entry(db: Database, found: FoundEntry, rules: MatchRules) -> EntryMatch:
    matched = match_entry(db, found, lambda entry_id: _may_return(db, entry_id, rules))
    return matched._replace(asked=rules.readd_undone, revert=rules.revert)


def _may_return(db: Database, entry_id: int, rules: MatchRules) -> bool:
    if rules.readd_deleted:
        return True
    return rules.readd_undone and any(last.is_undo for last in history.revisions(db, entry_id, 1))

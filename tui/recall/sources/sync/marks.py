"""Passing the user's marks on when a section is split, or joined to another."""

import json
from dataclasses import replace
from typing import NamedTuple

from recall.model.entry import MAX_TAGS, Changes, Entry, tags_without, tidy_tags
from recall.sources.merge import fingerprint
from recall.sources.sync.batches import BatchWriter
from recall.store import entries, links, mirrors, writing
from recall.store.connection import Database
from recall.store.mirrors import Mirror


class Bequest(NamedTuple):
    """An entry and its row as they were, and the identity of a record that has some of its text.

    After a split the entry lives on, and keeps its links. After a join the heir shows as before.
    """

    entry: Entry
    row: Mirror
    heir: str
    is_split: bool


def has_marks(db: Database, entry: Entry, row: Mirror) -> bool:
    is_marked = entry.pinned or _is_archived_by_user(entry, row) or _own_tags(entry, row)
    return bool(is_marked or mirrors.links_by_hand(db, entry.id))


def pass_on(writer: BatchWriter, bequest: Bequest) -> None:
    db, (entry, row, identity, is_split) = writer.db, bequest
    found = mirrors.find(db, identity)
    if not (heir := found and entries.find(db, found.entry_id)):
        return
    changes: Changes = {
        "pinned": heir.pinned or entry.pinned,
        "tags": tidy_tags((*heir.tags, *_own_tags(entry, row)))[:MAX_TAGS],
        "updated_at": heir.updated_at,
    }
    if is_split and _is_archived_by_user(entry, row):
        changes["archived_at"] = entry.archived_at
    with writer.undo_step():
        writing.update(db, writer.actor, heir.id, changes)
        for *ends, kind in () if is_split else mirrors.links_by_hand(db, entry.id):
            if heir.id not in ends:
                source, target = (heir.id if end == entry.id else end for end in ends)
                links.link(db, writer.actor, source, target, kind)


def _is_archived_by_user(entry: Entry, row: Mirror) -> bool:
    return entry.archived and not row.archived_by_sync(entry.archived_at)


def _own_tags(entry: Entry, row: Mirror) -> list[str]:
    given = json.loads(row.base).get("tags", ())
    return [
        tag
        for tag in tags_without(entry.tags, entry.derived_tags)
        if fingerprint(replace(entry, tags=(tag,)), ())["tags"][0] not in given
    ]

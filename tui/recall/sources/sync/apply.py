"""The last stage of a sync: writing the planned changes."""

import json
from collections.abc import Sequence

from recall.sources.entry_limits import fit
from recall.sources.lineage import write_lineage
from recall.sources.merge import digest
from recall.sources.sync.batches import BatchWriter
from recall.sources.sync.changes import (
    AddEntry,
    AddMirror,
    Change,
    ClearPlace,
    ForgetMirror,
    ForgetOutline,
    MoveEntry,
    SaveExchange,
    SaveMirror,
    SetLinks,
    UpdateEntry,
)
from recall.sources.sync.linking import set_links
from recall.sources.sync.read import FileGone, FileRead
from recall.sources.sync.report import SourceOutcome, SyncEffect
from recall.store import entries, exchanges, links, mirrors, outlines, sources, writing
from recall.store.connection import Database
from recall.store.exchanges import MergeBase

_OTHER_VERSION_OF = "other_version_of"


def apply(
    writer: BatchWriter, changes: Sequence[Change], source_id: str, outcome: SourceOutcome
) -> None:
    """Write the changes in order, in the caller's transaction, and count them in `outcome`."""
    db, actor = writer.db, writer.actor
    new: list[AddMirror] = []
    with writer.undo_step():
        for change in changes:
            match change:
                case AddMirror():
                    new.append(change)
                case SaveMirror():
                    _save_mirror(db, change)
                case ClearPlace(row):
                    mirrors.move(db, None, row)
                case ForgetMirror(row):
                    mirrors.forget(db, row)
                case AddEntry():
                    outcome.masked += _add_entry(writer, change)
                case UpdateEntry(entry_id, fields, verbatim):
                    unmasked = writer.allow_secret or verbatim
                    written = writing.update(db, actor, entry_id, fields, allow_secret=unmasked)
                    outcome.masked += bool(written.masked)
                case ForgetOutline(entry_id):
                    outlines.forget(db, entry_id)
                case SaveExchange():
                    save_exchange(db, change)
                case SetLinks():
                    outcome.relinked += set_links(writer, change)
                case FileRead(row=file) if file:
                    sources.save_files(db, source_id, [file])
                case FileGone(path_id):
                    sources.drop_file(db, source_id, path_id)
                case SyncEffect():
                    outcome.effects[change] += 1
        if new:
            outcome.masked += _add_mirrors(writer, new)
    moves = (change for change in changes if isinstance(change, MoveEntry))
    mirrors.move_lines(db, [(move.line, move.entry_id) for move in moves])


def save_exchange(db: Database, change: SaveExchange) -> None:
    if (entry_id := entries.id_for_uid(db, change.uid)) is None:
        return
    if change.base:
        base = MergeBase(change.folder_id, entry_id, json.dumps(change.base))
        exchanges.save_merge_base(db, digest(change.uid), base)
    if change.lineage:
        line, by_hand = write_lineage(change.lineage), json.dumps(change.by_hand)
        exchanges.save_lineage(db, entry_id, line, by_hand)


def _add_mirrors(writer: BatchWriter, new: Sequence[AddMirror]) -> int:
    """Insert the entries together. Return how many had secrets masked."""
    db, drafts = writer.db, [change.draft for change in new]
    written = writing.insert_all(db, writer.actor, drafts, allow_secret=writer.allow_secret)
    added = {entry_id: change for (entry_id, _), change in zip(written, new, strict=True)}
    mirrors.save(db, [one.row._replace(entry_id=id_) for id_, one in added.items()])
    mirrors.add_names(db, {id_: one.names for id_, one in added.items()})
    mirrors.add_link_requests(
        db, ((id_, one.row.source, link) for id_, one in added.items() for link in one.links)
    )
    return sum(bool(masked) for _, masked in written)


def _save_mirror(db: Database, change: SaveMirror) -> None:
    row = change.row
    if change.uid and (entry_id := entries.id_for_uid(db, change.uid)):
        row = row._replace(entry_id=entry_id)
    mirrors.save(db, [row])
    if change.names is not None:
        mirrors.set_names(db, row.entry_id, change.names)
    if change.links is not None:
        mirrors.set_link_requests(db, row.entry_id, row.source, change.links)


def _add_entry(writer: BatchWriter, change: AddEntry) -> bool:
    """Insert an entry, in several parts if it is too long. Return whether secrets were masked."""
    db, actor, unmasked = writer.db, writer.actor, writer.allow_secret or change.verbatim
    first, *more = fit(change.draft)
    if entries.id_for_uid(db, first.uid):  # a further part that an earlier merge added
        return False
    entry_id, masked = writing.insert(db, actor, first, allow_secret=unmasked)
    for part in more:
        if entries.id_for_uid(db, part.uid) is None:
            writing.insert(db, actor, part, allow_secret=unmasked)
    if change.other_version_of:
        links.link(db, actor, entry_id, change.other_version_of, _OTHER_VERSION_OF)
    return bool(masked)

"""The last stage of a sync: writing the planned changes."""

import json
from collections.abc import Sequence
from itertools import groupby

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
    """Write the changes in the caller's transaction, and count them in `outcome`.

    New entries come first and new mirrors last, each in one go. The rest keep their order.
    """
    db, actor = writer.db, writer.actor
    new: list[AddMirror] = []
    outcome.effects.update(change for change in changes if isinstance(change, SyncEffect))
    if not (changes := [change for change in changes if not isinstance(change, SyncEffect)]):
        return
    with writer.undo_step():
        added = (change for change in changes if isinstance(change, AddEntry))
        for verbatim, run in groupby(added, lambda change: change.verbatim):
            outcome.masked += _add_entries(writer, list(run), writer.allow_secret or verbatim)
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


def _add_entries(writer: BatchWriter, new: Sequence[AddEntry], unmasked: bool) -> int:
    """Insert entries, each in several parts if it is too long. Count those with masked secrets."""
    db, actor, fitted = writer.db, writer.actor, [fit(change.draft) for change in new]
    # A further part may have been added by an earlier merge.
    taken = entries.ids_for_uids(db, [part.uid for parts in fitted for part in parts])
    drafts = {
        part.uid: part
        for parts in fitted
        for part in parts
        if parts[0].uid not in taken and part.uid not in taken
    }
    written = (
        writing.insert_all(db, actor, [*drafts.values()], allow_secret=unmasked) if drafts else []
    )
    by_uid, masked = dict(zip(drafts, written, strict=True)), 0
    for change in new:
        if change.draft.uid in by_uid:
            entry_id, kinds = by_uid[change.draft.uid]
            masked += bool(kinds)
            if change.other_version_of:
                links.link(db, actor, entry_id, change.other_version_of, _OTHER_VERSION_OF)
    return masked

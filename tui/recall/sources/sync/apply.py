"""The last stage of a sync: writing the planned changes, and then the links between the entries."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress

from recall.model.entry import MAX_NAME
from recall.model.errors import InvalidInput, NotFound
from recall.model.secrets import shorten_safely
from recall.sources.entry_limits import fit
from recall.sources.merge import digest, link_mark
from recall.sources.protocol import PortableLink
from recall.sources.sync.batches import BatchWriter
from recall.sources.sync.changes import (
    AddEntry,
    AddMirror,
    Change,
    ForgetMirror,
    ForgetOutline,
    MergeLinks,
    MoveEntry,
    SaveMergeBase,
    SaveMirror,
    UpdateEntry,
)
from recall.sources.sync.read import FileGone, FileRead
from recall.sources.sync.report import SourceOutcome, SyncEffect
from recall.store import entries, links, mirrors, outlines, sources, writing
from recall.store.connection import Database
from recall.store.mirrors import OutdatedLink
from recall.store.sources import MergeBase

_OTHER_VERSION_OF = "other_version_of"


def apply(
    writer: BatchWriter, changes: Sequence[Change], source_id: str, outcome: SourceOutcome
) -> None:
    """Write the changes in order, in the caller's transaction, and count them in `outcome`.

    `MergeLinks` is left to the caller, since a link's target may not have been read yet.
    """
    db, actor = writer.db, writer.actor
    new: list[AddMirror] = []
    with writer.undo_step():
        for change in changes:
            match change:
                case AddMirror():
                    new.append(change)
                case SaveMirror():
                    _save_mirror(db, change)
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
                case SaveMergeBase():
                    save_merge_base(db, change)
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


def save_merge_base(db: Database, change: SaveMergeBase) -> None:
    if entry_id := entries.id_for_uid(db, change.uid):
        base = MergeBase(change.folder_id, entry_id, json.dumps(change.base))
        sources.save_merge_base(db, digest(change.uid), base)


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
    entry_id, masked = writing.insert(db, actor, first, allow_secret=unmasked)
    for part in more:
        if entries.id_for_uid(db, part.uid) is None:
            writing.insert(db, actor, part, allow_secret=unmasked)
    if change.other_version_of:
        links.link(db, actor, entry_id, change.other_version_of, _OTHER_VERSION_OF)
    return bool(masked)


def update_links(
    writer: BatchWriter, merges: Iterable[MergeLinks], source_id: str, outcome: SourceOutcome
) -> None:
    """Make and remove a source's links. Call it when the entries at both their ends are in."""

    def write(link: MergeLinks | OutdatedLink) -> None:
        with writer.undo_step():
            if isinstance(link, MergeLinks):
                outcome.relinked += _merge_links(writer, link)
            else:
                outcome.relinked += _relink(writer, link)

    writer.write(merges, write)
    writer.write(mirrors.outdated_links(writer.db, source_id), write)


def _relink(writer: BatchWriter, link: OutdatedLink) -> int:
    """Point a record's link at the entry that now bears the name. Count the links changed."""

    def ends(other_id: int) -> tuple[int, int]:
        return (other_id, link.entry_id) if link.incoming else (link.entry_id, other_id)

    db, kind, removed, made = writer.db, link.relation_type, False, False
    if link.made and link.other_id and not mirrors.hand_over_link(db, link):
        links.unlink(db, writer.actor, *ends(link.other_id), kind)
        removed = True
    if link.wanted_id and not links.are_linked(db, *ends(link.wanted_id), kind):
        with suppress(InvalidInput, NotFound):  # to itself, in a circle, or deleted meanwhile
            links.link(db, writer.actor, *ends(link.wanted_id), kind)
            made = True
    mirrors.resolve_link(db, link, made)
    return removed + made


def _merge_links(writer: BatchWriter, merge: MergeLinks) -> bool:
    """Repeat the links that the other side made or removed. Return whether any changed here."""
    db, actor = writer.db, writer.actor
    if (entry_id := entries.id_for_uid(db, merge.uid)) is None:
        return False
    before = [PortableLink(*row) for row in links.links_by_uid(db, entry_id)]
    base, offered = set(merge.base), {link_mark(link) for link in merge.links}
    for link in before:
        if link_mark(link) in base - offered and (target := entries.id_for_uid(db, link.target)):
            links.unlink(db, actor, entry_id, target, link.relation_type)
    for link in merge.links:
        if (target := entries.id_for_uid(db, link.target)) is None:
            offered.discard(link_mark(link))  # to be made when its target arrives
        elif link_mark(link) not in base:
            with suppress(InvalidInput):  # to itself, or closing a circle of successors
                kind = shorten_safely(link.relation_type, MAX_NAME)
                links.link(db, actor, entry_id, target, kind, link.created_at)
    for saved in sources.merge_bases(db, digest(merge.uid)):
        if saved.folder == merge.folder_id:
            state = json.loads(saved.base) | {"links": sorted(offered)}
            save_merge_base(db, SaveMergeBase(merge.uid, saved.folder, state))
    return before != links.links_by_uid(db, entry_id)

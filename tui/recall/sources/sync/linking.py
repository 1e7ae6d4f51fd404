"""Making and removing the links that sources and other stores ask for."""

from contextlib import suppress

from recall.model.entry import MAX_NAME
from recall.model.errors import InvalidInput, NotFound
from recall.model.links import SUPERSEDES, closing_links
from recall.model.secrets import shorten_safely
from recall.sources.merge import link_mark
from recall.sources.protocol import PortableLink, Problem
from recall.sources.sync.batches import BatchWriter
from recall.sources.sync.changes import SetLinks
from recall.sources.sync.report import SourceOutcome
from recall.store import entries, exchanges, links, mirrors
from recall.store.exchanges import AwaitedLink
from recall.store.mirrors import OutdatedLink


def set_links(writer: BatchWriter, change: SetLinks) -> int:
    """Remove an entry's other links, and count them. New ones wait for `update_links`."""
    db, wanted, removed = writer.db, set(map(link_mark, change.links)), 0
    if (entry_id := entries.id_for_uid(db, change.uid)) is None:
        return 0
    for link in map(PortableLink._make, links.links_by_uid(db, entry_id)):
        if link_mark(link) not in wanted and (target := entries.id_for_uid(db, link.target)):
            links.unlink(db, writer.actor, entry_id, target, link.relation_type)
            removed += 1
    exchanges.save_links(db, entry_id, change.links)
    return removed


def update_links(
    writer: BatchWriter, source_id: str, outcome: SourceOutcome, has_uids: bool
) -> None:
    """Make and remove a source's links. Call it when the entries at both their ends are in.

    `has_uids` says that the source holds entries of another store, which link by uid.
    Circles of `supersedes` are looked for once at the end: a search for each link is quadratic.
    """
    db = writer.db
    new: dict[tuple[int, int], OutdatedLink | None] = {}

    def make(ends: tuple[int, int], kind: str, at: str, request: OutdatedLink | None) -> bool:
        if links.are_linked(db, *ends, kind):
            return False
        with suppress(InvalidInput, NotFound):  # to itself, or deleted meanwhile
            links.link(db, writer.actor, *ends, kind, at, refuse_circle=False)
            new[ends] = request
            outcome.relinked += 1
            return True
        return False

    def make_awaited(link: AwaitedLink) -> None:
        kind = shorten_safely(link.relation_type, MAX_NAME)
        make((link.entry_id, link.target_id), kind, link.created_at, None)
        exchanges.settle_link(db, link)

    def relink(link: OutdatedLink) -> None:
        """Point a record's link at the entry that now bears the name."""
        kind, wanted = link.relation_type, link.wanted_id
        if link.made and link.other_id and not mirrors.hand_over_link(db, link):
            links.unlink(db, writer.actor, *_ends(link, link.other_id), kind)
            outcome.relinked += 1
        made = wanted is not None and make(_ends(link, wanted), kind, "", link)
        mirrors.resolve_link(db, link, made)

    def break_circle(ends: tuple[int, int]) -> None:
        with writer.undo_step():
            links.unlink(db, writer.actor, *ends, SUPERSEDES)
        if request := new.get(ends):  # to be tried again, since its source may be mended
            mirrors.resolve_link(db, request._replace(wanted_id=None), False)
        successor, replaced = ends
        message = (
            f"#{successor} and #{replaced} would supersede each other, so the link "
            f"from #{successor} to #{replaced} was removed: check that the right one stands"
        )
        outcome.note(Problem(str(outcome.source.path), None, message))

    try:
        writer.change(exchanges.awaited_links(db) if has_uids else (), make_awaited)
        writer.change(mirrors.outdated_links(db, source_id), relink)
    finally:  # even when stopped, since every entry in a circle leaves the context
        newest_first = [target for _, target in reversed(new)]
        for ends in closing_links(links.superseding(db), newest_first) if new else ():
            with db.transaction():
                break_circle(ends)


def _ends(link: OutdatedLink, other_id: int) -> tuple[int, int]:
    return (other_id, link.entry_id) if link.incoming else (link.entry_id, other_id)

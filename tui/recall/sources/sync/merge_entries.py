"""Merging another store's copy of an entry into ours. Nothing here reads a file or the store.

A file of a shared folder carries a lineage, which settles every part. An export, and a file that
0.1.0 wrote, have none: they are merged three ways, from the best base that can be found.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, cast

from recall.model.entry import MAX_TAGS, Changes
from recall.sources.entry_limits import fit
from recall.sources.lineage import NEVER_SET, Lineage, Order, advance, begin
from recall.sources.merge import (
    PARTS,
    SHARED_FIELDS,
    TEXT_PARTS,
    Fingerprint,
    comparable,
    is_same,
    link_mark,
    link_part,
    marks_of,
    merge_fields,
    state_of,
    state_with_links,
    tag_part,
    text_of,
    version_mark,
)
from recall.sources.protocol import PortableEntry, PortableLink
from recall.sources.sync.match_entries import EntryMatch, OurCopy


@dataclass(frozen=True, slots=True)
class Merged:
    """The `fields` to change, and all the `links` that the entry then has.

    With `keeps_both`, their text is to be added beside ours. `is_older` says that their copy has
    nothing but what ours has left behind.
    """

    fields: Changes
    links: Sequence[PortableLink]
    keeps_both: bool = False
    is_older: bool = False
    lineage: Lineage | None = None
    by_hand: Mapping[str, str] = field(default_factory=dict)

    def changes(self, ours: OurCopy) -> bool:
        relinked = set(map(link_mark, self.links)) != set(map(link_mark, ours.links))
        return bool(self.fields) or self.keeps_both or relinked


def merge(matched: EntryMatch, ours: OurCopy, folder_id: str | None) -> Merged:
    theirs, entry = matched.found.portable, ours.entry
    if theirs.lineage:
        merged = _by_lineage(ours, theirs, theirs.lineage, folder_id)
    else:
        merged = _by_base(ours, theirs, folder_id, matched.asked)
    if matched.revert and not theirs.conflict:
        marks, wanted = marks_of(entry, ours.links), marks_of(theirs.draft, theirs.links)
        taken = _take({part for part, _ in marks.items() ^ wanted.items()}, ours, theirs)
        merged = replace(taken, lineage=merged.lineage)
    fields = merged.fields.copy()
    if entry.origin:
        fields.pop("source", None)
    if "tags" in fields:
        fields["tags"] = (*fields["tags"], *entry.derived_tags)[:MAX_TAGS]
    keeps_both = merged.keeps_both and not matched.has_other_version
    return replace(merged, fields=fields, keeps_both=keeps_both)


def current_lineage(ours: OurCopy, folder_id: str | None) -> Lineage:
    """Bring the lineage up to the entry as it is now, beginning one if it has none."""
    marks = marks_of(ours.entry, ours.links)
    if ours.lineage:
        return advance(ours.lineage, marks)
    # It begins at the version that 0.1.0 last shared, where the other stores begin too.
    base = ours.bases.get(folder_id or "") or next(iter(ours.bases.values()), {})
    versions = [PortableEntry(ours.entry, tuple(ours.links)), *ours.former()]
    shared = (v for v in versions if base and _is_version(state_with_links(v), base))
    first = next(shared, versions[0])
    former = (marks_of(version.draft, version.links) for version in versions[1:])
    return advance(begin(marks_of(first.draft, first.links), former), marks)


def _by_lineage(
    ours: OurCopy, theirs: PortableEntry, written: Lineage, folder_id: str | None
) -> Merged:
    here = current_lineage(ours, folder_id)
    there = advance(written, marks_of(theirs.draft, theirs.links))  # what was edited by hand
    in_conflict = theirs.conflict.texts if theirs.conflict else frozenset()
    lineage, by_hand, orders, keeps_both = {}, {}, {}, False
    for part in {*here, *there}:
        mine, other = here.get(part, NEVER_SET), there.get(part, NEVER_SET)
        replaced = written.get(part, NEVER_SET).current
        is_by_hand, contested = replaced != other.current, other.current in in_conflict
        order = mine.order(other)
        our_hand = ours.by_hand.get(part) if mine == (ours.lineage or {}).get(part) else None
        # A file that is edited again and again keeps its lineage until the next export.
        if order is Order.APART and is_by_hand and our_hand == replaced and not contested:
            order = Order.NEWER
        # But a conflict shows that such edits were made apart after all.
        is_disputed = order is Order.APART or (order is Order.OLDER and is_by_hand and contested)
        keeps_both |= is_disputed and part in TEXT_PARTS
        lineage[part] = other.joined(mine) if order is Order.NEWER else mine.joined(other)
        orders[part] = order
        if order is Order.NEWER and is_by_hand:
            by_hand[part] = replaced
        elif our_hand and order is not Order.NEWER:
            by_hand[part] = our_hand
    merged = _take({part for part in orders if orders[part] is Order.NEWER}, ours, theirs)
    is_older = set(orders.values()) - {Order.SAME} == {Order.OLDER} and not keeps_both
    return Merged(merged.fields, merged.links, keeps_both, is_older, lineage, by_hand)


def _take(parts: set[str], ours: OurCopy, theirs: PortableEntry) -> Merged:
    """Make these parts of ours as they are in theirs."""
    draft = fit(theirs.draft)[0]
    fields: dict[str, Any] = {PARTS[part]: getattr(draft, PARTS[part]) for part in parts & {*PARTS}}
    if any(part.startswith("tag-") for part in parts):
        kept = (tag for tag in comparable(ours.entry).tags if tag_part(tag) not in parts)
        fields["tags"] = (*kept, *(t for t in comparable(draft).tags if tag_part(t) in parts))
    links = [link for link in ours.links if link_part(link) not in parts]
    links += (link for link in theirs.links if link_part(link) in parts)
    return Merged(cast(Changes, fields), links)


def _by_base(ours: OurCopy, theirs: PortableEntry, folder_id: str | None, asked: bool) -> Merged:
    entry, draft = ours.entry, fit(theirs.draft)[0]
    base = _folder_base(ours, theirs, folder_id, asked) if folder_id else {}
    if base is None:
        return Merged({}, ours.links, is_older=True)
    offered, shared = set(map(link_mark, theirs.links)), set(base.get("links", ()))
    links = [link for link in ours.links if link_mark(link) not in shared - offered]
    shared |= set(map(link_mark, ours.links))
    links += (link for link in theirs.links if link_mark(link) not in shared)
    if is_same(entry, draft):
        return Merged({}, links)
    mine, other = state_of(entry), state_of(draft)
    versions = [mine, *(state_of(version.draft) for version in ours.former())]
    their_versions = {version_mark(other), *theirs.former_versions}
    if not (base or theirs.conflict):
        base = next((v for v in versions if version_mark(v) in their_versions), {})
    # In a folder met for the first time, such as a fresh clone, another folder's base serves.
    if not (base or theirs.conflict) and folder_id and draft.updated_at >= entry.updated_at:
        base = next(iter(ours.bases.values()), {})
    fields = merge_fields(base, comparable(entry), comparable(draft), SHARED_FIELDS)
    was_here = any(version["text"] == other["text"] for version in versions)
    # An export says that it went back to a text on purpose. A file without a lineage cannot.
    if other["text"] in (mine["text"], base.get("text")) or (was_here and folder_id):
        return Merged(fields, links)
    if mine["text"] == base.get("text"):
        return Merged(fields | text_of(draft), links)
    return Merged(fields, links, keeps_both=not was_here)


def _folder_base(
    ours: OurCopy, theirs: PortableEntry, folder_id: str, asked: bool
) -> Fingerprint | None:
    """Find the version that a file without a lineage was made from. None: it is just older."""
    if theirs.conflict:
        return state_with_links(theirs.conflict.base) if theirs.conflict.base else {}
    base, state, updated = (
        ours.bases.get(folder_id),
        state_with_links(theirs),
        theirs.draft.updated_at,
    )
    if not base or _is_version(state, base):
        return base or {}
    # Unpinning or unlinking also leads back to a former version, and leaves the time as it is.
    if base.get("has_lineage") or updated < ours.entry.updated_at:
        since = (version for version in ours.former() if version.draft.updated_at >= updated)
        if any(state_with_links(version) == state for version in since):
            return None
    if updated >= base.get("updated", ""):
        return base
    # It is from another branch, and either edited by hand or older than all that we have had.
    same_time = (version for version in ours.former() if version.draft.updated_at == updated)
    return next(map(state_with_links, same_time), {} if asked else None)


def _is_version(state: Fingerprint, base: Fingerprint) -> bool:
    return state == {key: base[key] for key in base.keys() - {"updated", "has_lineage"}}


def base_of(shared: PortableEntry) -> Fingerprint:
    """Describe a file's version, as the base for a next one that has no lineage."""
    about = {"updated": shared.draft.updated_at, "has_lineage": bool(shared.lineage)}
    return state_with_links(shared) | about


def is_news(shared: PortableEntry, base: Fingerprint | None) -> bool:
    """Tell whether a file differs from what the folder held when it was last read or written."""
    return not (base and _is_version(state_with_links(shared), base))

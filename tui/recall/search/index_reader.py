"""Read the inverted index for a search. `index_format` explains slots, records and postings.

A search sees the saved index plus the entries that still wait for the indexer, which are encoded in
memory. What is costly to read is cached per connection and updated in place after a write, because
at a million entries reading it again would hold up a key press.
"""

import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from recall.model import times
from recall.model.view import Filters, Sort
from recall.search import bm25
from recall.search.index_format import (
    DELETED,
    POSTING,
    RECORD,
    TokenCache,
    encode_entries,
)
from recall.store import entries, index, links, metadata, projects
from recall.store.connection import Database
from recall.store.index import IndexBatch

Slots = NDArray[np.intp]
Ids = NDArray[np.int64]  # of entries
Mask = NDArray[np.bool_]  # a flag for each slot
Scores = NDArray[np.float32]  # a score for each slot, 0 where it does not match

_BM25_K1, _BM25_B = 0.9, 0.4
_IMPORTANCE_GAIN = np.array([0.04, 0.02, 0.0], np.float32)
_RECENCY_GAIN = 0.02
_RECENCY_SECONDS = 180 * 86_400
_SAME_SITTING_SECONDS = 1_800
_CACHED_FILTERS = 8
_IDS_AT_ONCE = 10_000
# With more changed entries than these, a cache is filled anew rather than updated.
_MAX_FILTER_UPDATES = 20_000
_MAX_LINK_UPDATES = 1_000
_EMPTY_BATCH = IndexBatch(b"", {}, {}, [])


class SlotTable:
    """The record of each slot, and the current slot of each entry.

    It holds the slots of `earlier`, then those of `records`. It never changes, so results can
    keep it.
    """

    def __init__(self, records: bytes = b"", earlier: "SlotTable | None" = None) -> None:
        added = np.frombuffer(records, RECORD)
        self.columns: dict[str, NDArray[Any]] = {
            name: np.append(earlier.columns[name], added[name]) if earlier else added[name].copy()
            for name in RECORD.names or ()
        }
        self.ids: Ids = self.columns["id"]
        self.size = len(self.ids)

        # Only the added slots are sorted: at a million, sorting all would hold up a key.
        by_id = np.argsort(added["id"], kind="stable")
        newest = by_id[np.diff(added["id"][by_id], append=-1) != 0]
        current = newest[added["level"][newest] != DELETED] + (self.size - len(added))
        if earlier:
            earlier_live = earlier.live.copy()
            replaced = earlier.slots_of(added["id"])
            earlier_live[replaced[replaced >= 0]] = False
            kept = earlier.in_id_order[earlier_live[earlier.in_id_order]]
            current = np.insert(kept, np.searchsorted(self.ids[kept], self.ids[current]), current)
        self.in_id_order: Slots = current
        self._sorted_ids = self.ids[current]
        self.count = len(current)  # of entries; `size` also counts outdated slots
        self.live: Mask = self.mask_of(current)

    def mask_of(self, slots: Slots) -> Mask:
        mask = np.zeros(self.size, np.bool_)
        mask[slots] = True
        return mask

    def slots_of(self, entry_ids: Sequence[int] | Ids) -> Slots:
        """Return each entry's current slot, or -1 if it is not indexed."""
        ids = np.asarray(entry_ids, np.int64)
        if not self.count:
            return np.full(len(ids), -1)
        places = np.minimum(np.searchsorted(self._sorted_ids, ids), self.count - 1)
        return np.where(self._sorted_ids[places] == ids, self.in_id_order[places], -1)

    def known_slots(self, entry_ids: Sequence[int] | Ids) -> Slots:
        """Return the current slots of those entries that are indexed."""
        slots = self.slots_of(entry_ids)
        return slots[slots >= 0]

    @cached_property
    def length_norms(self) -> Scores:
        """BM25's length normalisation for each slot."""
        lengths: Scores = self.columns["length"]
        average = max(float(lengths[self.live].mean()), 1.0) if self.count else 1.0
        return bm25.length_norm(lengths, average, k1=_BM25_K1, b=_BM25_B)

    @cached_property
    def prior(self) -> Scores:
        """A factor a little over 1, by which importance and recency break near-ties."""
        updated = self.columns["updated"].astype(np.float32)
        ages = (updated.max(initial=0) - updated) / _RECENCY_SECONDS
        gain = _IMPORTANCE_GAIN.take(self.columns["level"]) + _RECENCY_GAIN / (1 + ages)
        return np.asarray(1 + gain, np.float32)

    @cached_property
    def sittings(self) -> tuple[Slots, list[Mask]]:
        """The slots of entries that were written soon after or before another, in order of ids.

        With them, whether each is of one sitting with the next, and with the next but one.
        """
        created = self.columns["created"][self.in_id_order]
        kept, together = np.zeros(self.count, np.bool_), np.zeros((2, self.count), np.bool_)
        for distance, flags in enumerate(together, 1):
            apart = np.abs((created[distance:] - created[:-distance]).view(np.int32))
            flags[:-distance] = apart <= _SAME_SITTING_SECONDS
            for place in range(distance + 1):  # both of a pair, and what lies between them
                kept |= np.roll(flags, place)
        return self.in_id_order[kept], [together[0][kept][:-1], together[1][kept][:-2]]


class IndexReader:
    """The index at one moment: its slots, postings, vocabulary and phrases."""

    def __init__(self, db: Database, saved: SlotTable, unsaved: IndexBatch = _EMPTY_BATCH) -> None:
        self._db, self._unsaved, self._saved_slots = db, unsaved, saved.size
        self.table = SlotTable(unsaved.records, saved) if unsaved.records else saved

    def passing(self, filters: Filters) -> Mask:
        """Flag the slots that pass the filters. Only a subclass knows what they apply to."""
        return self.table.live

    def supersedes(self) -> Slots:
        """Return two rows: the successors' slots, and the slots of what each supersedes."""
        return np.empty((2, 0), np.intp)

    def postings(self, terms: Sequence[str]) -> NDArray[np.uint32]:
        saved = index.postings_of(self._db, terms, self._saved_slots)
        unsaved = filter(None, map(self._unsaved.postings.get, terms))
        return np.frombuffer(b"".join([*saved, *unsaved]), POSTING)

    def words_starting(self, prefix: str, limit: int = -1) -> dict[str, str]:
        """Map the words with this prefix to their terms."""
        unsaved = {word: t for word, t in self._unsaved.words.items() if word.startswith(prefix)}
        return dict(index.words_starting(self._db, prefix, limit)) | unsaved

    def words_containing(self, piece: str, limit: int) -> dict[str, str]:
        unsaved = {word: term for word, term in self._unsaved.words.items() if piece in word}
        return dict(index.words_containing(self._db, piece, limit)) | unsaved

    def words_of_length(self, shortest: int, longest: int) -> list[str]:
        unsaved = [word for word in self._unsaved.words if shortest <= len(word) <= longest]
        return index.words_of_length(self._db, shortest, longest) + unsaved

    def with_phrase(self, phrases: Sequence[tuple[str, bool]]) -> Mask:
        """Flag the slots with any of these `(terms in a row, whether the last is a prefix)`."""
        mask = self.table.mask_of(parse_integers(index.phrase_slots_csv(self._db, phrases)))
        needles = [f" {terms}" if is_prefix else f" {terms} " for terms, is_prefix in phrases]
        for slot, sequence in enumerate(self._unsaved.sequences, self._saved_slots):
            mask[slot] = any(needle in f"{sequence} " for needle in needles)
        return mask


class EntryReader(IndexReader):
    """The store's index, in which a slot is an entry."""

    def __init__(self, db: Database, saved: "_SavedIndex", unsaved: IndexBatch) -> None:
        super().__init__(db, saved.table, unsaved)
        self._saved = saved
        self._last_sorted: tuple[object, Slots] = None, np.empty(0, np.intp)

    def sorted_by(self, sort: Sort, hits: Mask) -> Slots:
        """Order the flagged slots by a column.

        That reads each one's entry. A typed letter mostly narrows the hits, and then the last order
        serves again.
        """
        key, (last_key, slots) = (sort, metadata.write_stamp(self._db)), self._last_sorted
        if key == last_key and len(kept := slots[hits.take(slots)]) == np.count_nonzero(hits):
            return kept
        ids = np.sort(self.table.ids[hits])
        in_order = parse_integers(entries.sorted_ids_csv(self._db, _csv_of(ids), sort))
        slots = self.table.known_slots(in_order)
        self._last_sorted = key, slots
        return slots

    def passing(self, filters: Filters) -> Mask:
        return self._saved.filters.passing(filters, self.table, self._saved_slots)

    def supersedes(self) -> Slots:
        return self._saved.supersedes.slots_in(self.table)


def open_index(db: Database, whole: bool) -> tuple[EntryReader, bool]:
    """Return a reader, and whether it covers every entry. Call this inside a snapshot.

    Entries that wait for the indexer are included if they are few, or if it must be `whole`.
    """
    cache, state = db.attached(_ReaderCache), index.state(db)
    complete = not state.has_pending or whole or not index.has_backlog(db)
    with_unsaved = state.has_pending and complete
    key = (state.epoch, state.slots, state.changes if with_unsaved else None)
    if cache.latest is None or cache.latest[0] != key:
        if cache.saved is None or cache.saved.epoch != state.epoch:
            index.widen_cache(db)
            cache.saved = _SavedIndex(db, state.epoch)
        saved = cache.saved
        if added := index.records_from(db, saved.table.size):
            saved.table = SlotTable(added, saved.table)
        pending = index.read_pending(db, -1, sys.maxsize) if with_unsaved else []
        unsaved = encode_entries(pending, state.slots, TokenCache()) if pending else _EMPTY_BATCH
        cache.latest = key, EntryReader(db, saved, unsaved)
    return cache.latest[1], complete


class _SavedIndex:
    """What a connection keeps between searches, until the index is reset and its epoch changes."""

    def __init__(self, db: Database, epoch: int) -> None:
        self.epoch, self.table = epoch, SlotTable()
        self.filters, self.supersedes = _FilterCache(db), _SupersedesCache(db)


class _ReaderCache:
    saved: _SavedIndex | None = None
    latest: tuple[object, EntryReader] | None = None


class _CachedMask(NamedTuple):
    table: SlotTable
    saved_slots: int  # the slots after these may be numbered otherwise next time
    changes: int
    aliases: str
    mask: Mask
    write_stamp: object


class _FilterCache:
    """The masks of the latest few filters. SQL is asked again only about changed entries."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._cached: dict[Filters, _CachedMask] = {}

    def passing(self, filters: Filters, table: SlotTable, saved_slots: int) -> Mask:
        changes, cached = metadata.last_change(self._db), self._cached.get(filters)
        stamp = self._write_stamp() if _changes_without_revision(filters) else None
        if cached and cached.write_stamp != stamp:
            cached = None
        if cached and cached.table is table and cached.changes == changes:
            return cached.mask
        aliases = projects.aliases_fingerprint(self._db)
        mask = (
            self._updated(filters, table, cached) if cached and cached.aliases == aliases else None
        )
        untagged = replace(filters, tags=())
        if mask is None and filters.tags and untagged in self._cached:  # a tag was just added
            mask = self.passing(untagged, table, saved_slots)
            for tag in filters.tags:
                holders = parse_integers(entries.tagged_ids_csv(self._db, tag))
                mask = mask & table.mask_of(table.known_slots(holders))
        if mask is None:
            mask = table.mask_of(table.known_slots(self._ids_passing(filters)))
        self._cached.pop(filters, None)
        if len(self._cached) >= _CACHED_FILTERS:
            del self._cached[next(iter(self._cached))]
        self._cached[filters] = _CachedMask(table, saved_slots, changes, aliases, mask, stamp)
        return mask

    def _write_stamp(self) -> object:
        """Return a value that differs after any write by anyone, and in the next minute."""
        return metadata.write_stamp(self._db), times.now()[:-3]

    def _updated(self, filters: Filters, table: SlotTable, cached: _CachedMask) -> Mask | None:
        """Bring a cached mask up to date. Return None if it must be computed anew."""
        # An entry can become reviewed or superseded without a revision of its own.
        if filters.new or filters.superseded is not None or filters.ids is not None:
            return None
        changed = entries.changed_since(self._db, cached.changes, _MAX_FILTER_UPDATES + 1)
        if len(changed) + table.size - cached.saved_slots > _MAX_FILTER_UPDATES:
            return None
        recheck = (*changed, *table.ids[cached.saved_slots :].tolist())
        mask = np.zeros(table.size, np.bool_)
        mask[: cached.saved_slots] = cached.mask[: cached.saved_slots]
        mask[table.known_slots(recheck)] = False
        mask[table.known_slots(self._ids_passing(replace(filters, ids=recheck)))] = True
        return mask & table.live

    def _ids_passing(self, filters: Filters) -> Ids:
        return np.sort(parse_integers(entries.matching_ids_csv(self._db, filters)))


def _changes_without_revision(filters: Filters) -> bool:
    """Tell whether an entry can start or stop passing these filters without a revision."""
    by_origin = filters.origin_path is not None or filters.origin_tool is not None
    return by_origin or filters.stale or filters.conflict or filters.doubled or filters.unused


class _SupersedesCache:
    """The `supersedes` links. After a write, only those of changed entries are read again.

    Reading 2,000 of them takes about 8 ms, which is more than a whole search.
    """

    def __init__(self, db: Database) -> None:
        self._db = db
        self._changes: int | None = None
        self._pairs: Ids = np.empty((0, 2), np.int64)
        self._found: tuple[SlotTable, Slots] | None = None

    def slots_in(self, table: SlotTable) -> Slots:
        if (changes := metadata.last_change(self._db)) != self._changes:
            self._pairs, self._changes, self._found = self._current_pairs(), changes, None
        if self._found is None or self._found[0] is not table:
            slots = table.slots_of(self._pairs.T.ravel()).reshape(2, -1)
            self._found = table, slots.compress((slots >= 0).all(axis=0), axis=1)
        return self._found[1]

    def _current_pairs(self) -> Ids:
        if self._changes is not None:
            # A link belongs to the revisions of the entry that it starts at.
            changed = entries.changed_since(self._db, self._changes, _MAX_LINK_UPDATES)
            if len(changed) < _MAX_LINK_UPDATES:
                kept = self._pairs[~np.isin(self._pairs[:, 0], changed)]
                return np.concatenate([kept, self._read(changed)])
        return self._read(None)

    def _read(self, successors: list[int] | None) -> Ids:
        return parse_integers(links.supersedes_csv(self._db, successors)).reshape(-1, 2)


def _csv_of(ids: Ids) -> str:
    """Join ids by commas, in pieces: one long call would keep the screen's thread waiting."""
    pieces = np.array_split(ids, len(ids) // _IDS_AT_ONCE + 1)
    return ",".join([str(piece.tolist())[1:-1] for piece in pieces])


def parse_integers(text: str) -> Ids:
    """Parse comma-separated integers, which SQLite hands over much faster than as rows."""
    return np.fromstring(text, dtype=np.int64, sep=",")

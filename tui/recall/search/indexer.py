"""Bring the search index up to date, one short transaction at a time."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from recall.model.errors import StoreError
from recall.model.progress import Progress
from recall.model.view import Archived, Filters
from recall.store import entries, index, vectors
from recall.store.connection import Database

if TYPE_CHECKING:
    from recall.search.index_format import TokenCache

_SPARE_SLOTS = 10_000  # outdated slots that are tolerated beyond one for each entry
# Other programs wait for the write lock, so a batch is sized to hold it for about this long.
_LOCK_SECONDS = 0.12
_MIN_CHARACTERS, _MAX_CHARACTERS = 200_000, 1_000_000
_MAX_ENTRIES = 2_048
_MAX_CACHED_TOKENS = 60_000


class _IndexerState:
    """The batch size and the token cache, which a connection keeps between batches."""

    def __init__(self) -> None:
        self.characters = _MIN_CHARACTERS
        self.epoch = -1
        self.tokens: TokenCache | None = None

    def resize_batch(self, seconds: float) -> None:
        wanted = self.characters * min(_LOCK_SECONDS / max(seconds, 1e-6), 1.1)
        self.characters = int(min(max(wanted, _MIN_CHARACTERS), _MAX_CHARACTERS))


def index_some(db: Database) -> int:
    """Index one batch or, once the text is done, embed one. Return how many entries are left."""
    if not _can_save(db):
        return 0
    if index.state(db).has_pending:
        _reset_if_mostly_outdated(db)
        index_batch(db, None)
        return index.pending_count(db) or (vectors.missing_count(db) if vectors.model(db) else 0)
    if vectors.model(db):
        from recall.search.semantic import embed_some

        return embed_some(db)
    return 0


def catch_up(db: Database, progress: Progress | None = None) -> None:
    """Index every waiting entry. The last few are left if another process holds the write lock."""
    if not _can_save(db) or not index.state(db).has_pending:
        return
    with suppress(StoreError):
        _reset_if_mostly_outdated(db, wait=0)
    total = left = index.pending_count(db)
    while left > index.IN_MEMORY:
        if progress:
            progress.report(max(total - left, 0), total)
        index_batch(db, None)
        left = index.pending_count(db)
    with suppress(StoreError):
        for _ in range(left):
            if not index_batch(db, 0):
                break


def _can_save(db: Database) -> bool:
    return not db.in_transaction and (db.private_copy or not db.read_only)


def _reset_if_mostly_outdated(db: Database, wait: float | None = None) -> None:
    live = entries.count(db, Filters(archived=Archived.INCLUDE))
    if index.state(db).slots > 2 * live + _SPARE_SLOTS:
        index.reset(db, wait)


def index_batch(
    db: Database,
    wait: float | None,
    read_pending: Callable[[Database, int, int], list[index.UnindexedEntry]] = index.read_pending,
    more_to_come: bool = False,
) -> bool:
    """Append one batch of waiting texts to a file's index. Return False if there were none."""
    from recall.search.index_format import TokenCache, encode_entries

    state = db.attached(_IndexerState)
    with db.snapshot():
        seen = index.state(db)
        pending = read_pending(db, _MAX_ENTRIES, state.characters)
    if not pending:
        return False
    if (
        state.tokens is None
        or state.epoch != seen.epoch
        or len(state.tokens.lengths) > _MAX_CACHED_TOKENS
    ):
        state.epoch, state.tokens = seen.epoch, TokenCache()
    batch = encode_entries(pending, seen.slots, state.tokens)
    postings, words = sorted(batch.postings.items()), sorted(batch.words.items())
    index.widen_cache(db)
    index.clear_leftovers(db, wait)
    with db.transaction(wait, derived=True):
        if index.state(db)[:2] != seen[:2]:
            return True  # another process got there first
        start = time.perf_counter()
        index.append(db, pending, batch.records, postings, words, batch.sequences)
        state.resize_batch(time.perf_counter() - start)
    state.tokens.unsaved_words.clear()
    if not (more_to_come or index.state(db).has_pending):
        state.tokens = None  # give the memory back
    return True

"""Bring the search index up to date, one short transaction at a time."""

import sys
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from recall.model.errors import StoreError
from recall.model.progress import Progress
from recall.model.view import Archived, Filters
from recall.store import entries, index, steps, vectors
from recall.store.connection import Database
from recall.store.index import IndexBatch, UnindexedEntry
from recall.store.opening import connect_as
from recall.store.turns import chunks

if TYPE_CHECKING:
    from recall.search.index_format import TokenCache

_SPARE_SLOTS = 10_000  # outdated slots that are tolerated beyond one for each entry
# A batch costs a row for each of its terms, so large ones are much cheaper. But the first results
# should come soon, and a batch is lost if another process is quicker.
_MIN_CHARACTERS, _MAX_CHARACTERS = 200_000, 1_200_000
_MAX_ENTRIES = 2_048
# A backlog of more than a block is encoded in a second process, a block at a time. Where
# entries are longer than this, it takes fewer of them.
_ENTRY_BYTES = 1_000
_MAX_CACHED_TOKENS = 60_000
_PATIENCE_SECONDS = 2.0


class _Encoder:
    """Encodes one batch after another. A word comes only with the first, so none may be lost."""

    tokens: "TokenCache | None" = None

    def encode(self, pending: list[UnindexedEntry], slot: int) -> tuple[dict[int, int], IndexBatch]:
        from recall.search.index_format import TokenCache, encode_entries

        if self.tokens is None or len(self.tokens.lengths) > _MAX_CACHED_TOKENS:
            self.tokens = TokenCache()
        marks = {entry.entry_id: entry.mark for entry in pending}
        return marks, encode_entries(pending, slot, self.tokens)


class _Kept:
    """What a connection keeps from one batch to the next, while it is the one that indexes."""

    encoder: _Encoder | None = None
    epoch = -1
    overtaken: tuple[int, float] | None = None  # the slots that were last seen to grow, and when

    def leaves_it_to_another(self, slots: int) -> bool:
        """Tell whether the process that overtook this one is still at work.

        Two that competed would spoil each other's batches.
        """
        if self.overtaken and self.overtaken[0] != slots:
            self.overtaken = slots, time.monotonic()
        if self.overtaken and time.monotonic() > self.overtaken[1] + _PATIENCE_SECONDS:
            self.overtaken = None
        return bool(self.overtaken)

    def note_overtaken(self) -> None:
        self.overtaken = -1, time.monotonic()


class _Block(NamedTuple):
    newest_id: int
    entries: int
    first_slot: int


def index_some(db: Database) -> int:
    """Index one batch or, once the text is done, embed one. Return how many entries are left."""
    if not _can_save(db):
        return 0
    if index.state(db).has_pending:
        _reset_if_mostly_outdated(db)
        index_batch(db, None, in_turns=True)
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
    with closing(_index_backlog(db, total)) as batches:
        while left > index.IN_MEMORY:
            if progress:
                progress.report(max(total - left, 0), total)
            next(batches)
            left = index.pending_count(db)
    with suppress(StoreError):
        for _ in range(left):
            if not index_batch(db, 0):
                break


def _index_backlog(db: Database, waiting: int) -> Generator[None, None, None]:
    """Index one more batch whenever asked."""
    if waiting > index.BLOCK_SLOTS:
        yield from _index_blocks(db)
    while True:
        index_batch(db, None, in_turns=True)
        yield


def _index_blocks(db: Database) -> Iterator[None]:
    """Write what a second process reads and encodes, until another indexer gets in between."""
    from recall.system.side_process import map_aside

    steps.tune_for_bulk_writes(db)
    index.clear_leftovers(db)
    with db.snapshot():
        seen = index.state(db)
        blocks = list(_blocks(db, seen.slots))
    work = partial(_encode_block, db.file, _Encoder())
    with closing(map_aside(work, blocks, ahead=1)) as encoded:
        for block, found in zip(blocks, encoded, strict=True):
            if not (found and index.append(db, seen._replace(slots=block.first_slot), *found)):
                db.attached(_Kept).note_overtaken()
                return
            yield


def _blocks(db: Database, slot: int) -> Iterator[_Block]:
    sizes = index.pending_sizes(db)
    for rows in chunks(
        sizes, index.BLOCK_SLOTS * _ENTRY_BYTES, lambda row: max(row[1], _ENTRY_BYTES)
    ):
        yield _Block(rows[0][0], len(rows), slot)
        slot += len(rows)


def _encode_block(
    file: Path, encoder: _Encoder, block: _Block
) -> tuple[dict[int, int], IndexBatch] | None:
    with closing(connect_as(Database, file, "mode=ro", 30)) as db:
        pending = index.read_pending(db, block.entries, sys.maxsize, block.newest_id)
    return encoder.encode(pending, block.first_slot) if pending else None


def _can_save(db: Database) -> bool:
    return not db.in_transaction and (db.private_copy or not db.read_only)


def _reset_if_mostly_outdated(db: Database, wait: float | None = None) -> None:
    live = entries.count(db, Filters(archived=Archived.INCLUDE))
    if index.state(db).slots > 2 * live + _SPARE_SLOTS:
        index.reset(db, wait)


def index_batch(
    db: Database,
    wait: float | None,
    read_pending: Callable[[Database, int, int], list[UnindexedEntry]] = index.read_pending,
    more_to_come: bool = False,
    in_turns: bool = False,
) -> bool:
    """Append one batch of waiting texts to a file's index. Return False if there were none.

    `in_turns` is for the store, whose write lock agents wait for.
    """
    kept = db.attached(_Kept)
    if in_turns and index.has_backlog(db) and kept.leaves_it_to_another(index.state(db).slots):
        time.sleep(0.05)
        return True
    with db.snapshot():
        seen = index.state(db)
        size = _MAX_CHARACTERS if kept.encoder and wait is None else _MIN_CHARACTERS
        pending = read_pending(db, _MAX_ENTRIES, size)
    if not pending:
        return False
    index.widen_cache(db)
    index.clear_leftovers(db, wait)
    # What the encoder knows is handed back only once it is saved.
    known, kept.encoder = kept.encoder if kept.epoch == seen.epoch else None, None
    encoder = known or _Encoder()
    marks, batch = encoder.encode(pending, seen.slots)
    with nullcontext() if in_turns else db.transaction(wait, derived=True):
        is_saved = index.append(db, seen, marks, batch, wait)
    if not is_saved:
        kept.note_overtaken()
    elif more_to_come or index.state(db).has_pending:
        kept.encoder, kept.epoch = encoder, seen.epoch
    return True

"""The tables of the search index. `recall.search` decides what their bytes mean."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from typing import Any, NamedTuple

from recall.store.connection import IN_LIST, Database, json_list
from recall.store.turns import chunks, delete_some, give_way, take_turns

# A term's postings are one blob for each block of slots, so an append rewrites only a little.
BLOCK_SLOTS = 8192
# Up to this many waiting entries are analysed in memory, so a search needs no write lock.
IN_MEMORY = 500
_ROWS_AT_ONCE = 2_000
_PHRASES_AT_ONCE, _ROW_SIZE = 200_000, 100  # in characters
_LAST_CHARACTER = "\U0010ffff"


class IndexState(NamedTuple):
    """`epoch` grows with each reset, and `slots` with each version of an entry that is indexed."""

    epoch: int
    slots: int
    changes: int
    has_pending: bool


class UnindexedEntry(NamedTuple):
    """An entry that is waiting to be indexed. Its `topic` is None if it has been deleted."""

    entry_id: int
    mark: int
    topic: str | None
    summary: str
    details: str
    tags: str
    level: int
    created: int
    updated: int


class IndexBatch(NamedTuple):
    """Entries in the form that is appended to the index."""

    records: bytes
    postings: dict[str, bytes]  # by term
    words: dict[str, str]  # the term of each word that is new to the vocabulary
    sequences: list[str]  # for each slot, its terms in order, each with a space before it


def widen_cache(db: Database) -> None:
    """Let SQLite cache the block being written, or the upper levels of those being read."""
    db.execute("PRAGMA cache_size = -8000")


def state(db: Database) -> IndexState:
    sql = (
        "SELECT index_epoch, index_slots, changes, EXISTS (SELECT 1 FROM recall_pending)"
        " FROM recall_state"
    )
    return IndexState(*db.rows(sql)[0])


def pending_count(db: Database) -> int:
    return int(db.value("SELECT count(*) FROM recall_pending"))


def pending_ids(db: Database) -> list[int]:
    return db.column("SELECT entry_id FROM recall_pending")


def has_backlog(db: Database) -> bool:
    """Tell whether more entries are waiting than a search can analyse in memory."""
    return bool(db.value("SELECT 1 FROM recall_pending LIMIT 1 OFFSET ?", IN_MEMORY))


def pending_sizes(db: Database) -> Iterable[tuple[int, int]]:
    """Give each waiting entry's id and the bytes of its text, newest first."""
    return db.execute(
        "SELECT entry_id, coalesce(length(CAST(summary AS BLOB)), 0)"
        " + coalesce(length(CAST(details AS BLOB)), 0)"
        " FROM recall_pending LEFT JOIN memory_entries ON id = entry_id ORDER BY entry_id DESC"
    )


def read_pending(
    db: Database, max_entries: int, max_characters: int, newest: int = 2**63 - 1
) -> list[UnindexedEntry]:
    """Read a batch of waiting entries, newest first, since people look for those first."""
    cursor = db.execute(
        "SELECT entry_id, mark, CASE WHEN e.id NOTNULL THEN coalesce(CAST(topic AS TEXT), '') END,"
        " coalesce(CAST(summary AS TEXT), ''), coalesce(CAST(details AS TEXT), ''),"
        " coalesce((SELECT group_concat(name, ' ') FROM memory_entry_tags et"
        "  CROSS JOIN memory_tags t ON t.id = tag_id WHERE et.entry_id = e.id), ''),"
        " coalesce(level, 0),"
        " coalesce(CAST(strftime('%s', coalesce(observed_at, created_at || '')) AS INTEGER), 0),"
        " coalesce(CAST(strftime('%s', e.updated_at) AS INTEGER), 0)"
        " FROM recall_pending LEFT JOIN recall_entries r ON r.id = entry_id"
        " LEFT JOIN memory_entries e ON e.id = r.id"
        " WHERE entry_id <= ? ORDER BY entry_id DESC LIMIT ?",
        (newest, max_entries),
    )
    found = []
    with closing(cursor):
        for row in cursor:
            found.append(UnindexedEntry._make(row))
            max_characters -= len(row[3]) + len(row[4])
            if max_characters <= 0:
                break
    return found


def append(
    db: Database,
    seen: IndexState,
    marks: Mapping[int, int],
    batch: IndexBatch,
    wait: float | None = None,
) -> bool:
    """Add, in turns, a batch that was encoded for the slots after those `seen`.

    `marks` has the mark of each of its entries. Return False if another process got in between.

    An entry stops waiting only once its slot is whole, and while nobody has taken a later one.
    So a batch that is given up halfway leaves nothing but outdated slots.
    """
    slots, writes = seen.slots, deque(_writes(seen.slots, marks, batch))
    still_waiting = f"SELECT count(*) FROM recall_pending WHERE entry_id {IN_LIST}"

    def write_some() -> bool:
        nonlocal slots
        if state(db)[:2] != (seen.epoch, slots):
            return False
        if slots == seen.slots:
            if db.value(still_waiting, json_list(marks)) < len(marks):
                return False
            slots += len(marks)
            db.execute("INSERT INTO recall_slots VALUES (?, ?)", (seen.slots, batch.records))
            db.execute("UPDATE recall_state SET index_slots = ?", (slots,))
        for sql, rows in writes.popleft():
            db.executemany(sql, rows)
        return bool(writes)

    take_turns(db, write_some, wait=wait, derived=True)
    return not writes


def _writes(
    first_slot: int, marks: Mapping[int, int], batch: IndexBatch
) -> Iterator[list[tuple[str, Sequence[Any]]]]:
    """Cut a batch into statements with their rows. Each list takes a fraction of a turn."""
    add_postings = (
        f"INSERT INTO recall_postings VALUES ({first_slot // BLOCK_SLOTS}, ?, ?)"
        " ON CONFLICT (block, term)"
        " DO UPDATE SET postings = CAST(postings || excluded.postings AS BLOB)"
    )
    add_words = "INSERT OR IGNORE INTO recall_words VALUES (?, ?)"
    for sql, values in ((add_postings, batch.postings), (add_words, batch.words)):
        for keys in chunks(sorted(values), _ROWS_AT_ONCE):
            yield [(sql, [(key, values[key]) for key in keys])]
    slots = zip(enumerate(batch.sequences, first_slot), marks.items(), strict=True)
    for some in chunks(slots, _PHRASES_AT_ONCE, lambda slot: len(slot[0][1]) + _ROW_SIZE):
        sequences, done = zip(*some, strict=True)
        yield [
            ("DELETE FROM recall_pending WHERE entry_id = ? AND mark = ?", done),
            ("INSERT INTO recall_phrases(rowid, terms) VALUES (?, ?)", sequences),
        ]


def reset(db: Database, wait: float | None = None, table: str = "recall_entries") -> None:
    """Empty the index. It is built again from the rows of `table` when it is next needed.

    Nothing reads the postings of an index without slots, so those can go in turns afterwards.
    Inside a transaction, that is left to `clear_leftovers`, which comes before any indexing.
    """
    with db.transaction(wait, derived=True):
        db.execute("DELETE FROM recall_slots")
        db.execute("DELETE FROM recall_pending")
        db.execute(f"INSERT INTO recall_pending(entry_id) SELECT id FROM {table}")
        db.execute("UPDATE recall_state SET index_epoch = index_epoch + 1, index_slots = 0")
    if not db.in_transaction:
        give_way(db)
        clear_leftovers(db, wait)


def clear_leftovers(db: Database, wait: float | None = None) -> None:
    """Delete what an emptied index still holds, unless another process has begun to fill it."""

    def clear_some() -> bool:
        if state(db).slots:
            return False
        if delete_some(db, "recall_postings") or delete_some(db, "recall_words", "word"):
            return True
        db.execute("INSERT INTO recall_phrases(recall_phrases) VALUES ('delete-all')")
        return False

    if not state(db).slots:
        take_turns(db, clear_some, wait=wait, derived=True)


def records_from(db: Database, first_slot: int) -> bytes:
    """Read the records of all slots from `first_slot` on."""
    sql = "SELECT records FROM recall_slots WHERE first_slot >= ? ORDER BY first_slot"
    return b"".join(db.column(sql, first_slot))


def record_starts(db: Database, slots: Sequence[int], record_size: int, size: int) -> list[bytes]:
    """Read the first `size` bytes of these slots' records."""
    sql = (
        "SELECT (SELECT substr(records, (s.value - first_slot) * ? + 1, ?) FROM recall_slots"
        " WHERE first_slot <= s.value ORDER BY first_slot DESC LIMIT 1) FROM json_each(?) s"
    )
    return db.column(sql, record_size, size, json_list(slots))


def postings_of(db: Database, terms: Sequence[str], slots: int) -> list[bytes]:
    """Read the postings of these distinct terms in the first `slots` slots."""
    sql = (
        "SELECT postings FROM json_each(?) b CROSS JOIN json_each(?) t"
        " CROSS JOIN recall_postings ON block = b.value AND term = t.value"
    )
    return db.column(sql, str([*range(-(-slots // BLOCK_SLOTS))]), json_list(terms))


def words_starting(db: Database, prefix: str, limit: int = -1) -> list[tuple[str, str]]:
    """List the vocabulary's words that have this prefix, each with its term."""
    sql = "SELECT word, term FROM recall_words WHERE word >= ? AND word < ? LIMIT ?"
    return db.rows(sql, prefix, prefix + _LAST_CHARACTER, limit)


def words_containing(db: Database, piece: str, limit: int) -> list[tuple[str, str]]:
    """List the vocabulary's words that contain `piece`, each with its term."""
    return db.rows("SELECT word, term FROM recall_words WHERE instr(word, ?) LIMIT ?", piece, limit)


def words_of_length(db: Database, shortest: int, longest: int) -> list[str]:
    sql = "SELECT group_concat(word, ' ') FROM recall_words WHERE length(word) BETWEEN ? AND ?"
    return str(db.value(sql, shortest, longest) or "").split()


def phrase_slots_csv(db: Database, phrases: Iterable[tuple[str, bool]]) -> str:
    """Return the slots that hold any of the phrases, as one comma-separated text.

    A phrase is its terms, and whether the last of them is only a prefix.
    """
    quoted = ('"' + terms.replace('"', '""') + ('"*' if open_ else '"') for terms, open_ in phrases)
    sql = "SELECT group_concat(rowid) FROM recall_phrases WHERE recall_phrases MATCH ?"
    return (state(db).slots and db.value(sql, " OR ".join(quoted))) or ""

"""Which entries hold some terms, read from the index without numpy, which a hook cannot wait for.

`index_format` explains slots, records and postings.
"""

import struct
from collections.abc import Sequence

from recall.store import index
from recall.store.connection import Database

SLOT_SHIFT = 8
IN_TOPIC = 0x80
RECORD_SIZE = 26

_POSTING_SIZE = 4
_RECORD_START = struct.Struct("<qf")  # the entry's id and its length


def postings_by_term(db: Database, terms: Sequence[str]) -> dict[str, bytes]:
    slots = index.state(db).slots
    return {term: b"".join(index.postings_of(db, [term], slots)) for term in terms}


def count(postings: bytes) -> int:
    return len(postings) // _POSTING_SIZE


def slots_in(postings: bytes) -> list[tuple[int, int]]:
    """List each posting's slot, and whether the term is in its topic."""
    numbers = struct.unpack(f"<{count(postings)}I", postings)
    return [(number >> SLOT_SHIFT, number & IN_TOPIC) for number in numbers]


def ids_and_lengths(db: Database, slots: Sequence[int]) -> list[tuple[int, float]]:
    """Give each slot's entry and its number of words. The entry may have changed or gone since."""
    starts = index.record_starts(db, slots, RECORD_SIZE, _RECORD_START.size)
    return list(map(_RECORD_START.unpack, starts))

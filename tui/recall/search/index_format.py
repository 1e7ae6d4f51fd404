"""The bytes of the inverted index: encode a batch of entries, and verify what is stored.

Each indexed version of an entry has a *slot*, its position in the index (Lucene's document number).
The index is append-only: a changed entry gets a new slot, and only its last one counts. It holds

- for each slot, a fixed-size *record*, and its terms in order for matching phrases;
- for each term, its *postings*: the slots that contain it, each with a weight;
- the vocabulary: each word with its term, for prefixes and spelling.

A change to these bytes needs a migration that resets the index.
"""

import zlib
from array import array
from collections.abc import Iterable, Sequence
from itertools import pairwise
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from recall.model.text import count
from recall.search.holders import IN_TOPIC, SLOT_SHIFT
from recall.store import index, integrity
from recall.store.connection import Database
from recall.store.index import IndexBatch, UnindexedEntry
from recall.text.terms import (
    ATOM,
    LONGEST_WORD,
    UNSPACED_RUN,
    atoms_of,
    compounds,
    fold,
    pairs_of,
    parts_of,
    stem,
)

RECORD = np.dtype(
    [
        ("id", "<i8"),
        ("length", "<f4"),
        ("created", "<u4"),
        ("updated", "<u4"),
        ("topic_key", "<u4"),
        ("topic_length", "u1"),
        ("level", "i1"),
    ]
)
DELETED = -1  # as a record's level

# A posting: 24 bits of slot, one bit for "in the topic", and 7 for the term's weight in eighths.
POSTING = np.dtype("<u4")
WEIGHT_MASK = 0x7F
WEIGHT_STEPS = 8

_FIELDS = _TOPIC, _TAGS, _SUMMARY, _DETAILS = range(4)
_FIELD_BITS, _FIELD_MASK = 2, 3
_FIELD_WEIGHTS = np.array([1.0, 2.0, 1.0, 0.5])
_FIELD_STEPS = (_FIELD_WEIGHTS * WEIGHT_STEPS).astype(np.uint8)
# Long details neither win by repeating a word nor drown a hit in the summary.
_MAX_IN_DETAILS = 5
_MAX_DETAILS_LENGTH = 300

SHORT_PREFIX = 2  # prefixes up to this length are terms of their own; longer ones are looked up
_AT_ONCE = 16_384  # so that the arrays stay in the processor's cache
_END_OF_TEXT = " "  # which no split at spaces can give
_AROUND_WORDS = "\"'`.,:;!?*=|/()[]{}<>"  # none of these starts or ends a word


class _Atom(NamedTuple):
    """What one atom adds to the index, with its terms by their numbers."""

    term: str  # what phrases are matched against
    terms: list[int]
    prefixes: set[int]


def prefix_term(prefix: str) -> str:
    """Return the term under which all words with this short prefix are indexed."""
    return f"*{prefix}"


def part_term(term: str) -> str:
    """Return the term for a word as a part of an identifier, like `user` in `getUserById`."""
    return f"^{term}"


def topic_key(topic: str) -> int:
    """Hash a topic, ignoring case, accents and punctuation."""
    if topic.isascii() and topic.replace(" ", "").isalnum():
        words = topic.lower().split()
    else:
        words = [fold(atom) for each in compounds(topic) for atom in ATOM.findall(each) or [each]]
    return zlib.crc32(" ".join(words).encode("utf-8", "replace"))


class _TermNumbers(dict[str, int]):
    def __missing__(self, term: str) -> int:
        self[term] = number = len(self)
        return number


class TokenCache(dict[str, int]):
    """Numbers each distinct run of characters between spaces, and analyses it once for all batches.

    Paths and identifiers are many, but made of few atoms, so those are analysed once too.
    """

    def __init__(self) -> None:
        # Token 0 ends a text. "#" is no word's term, so no phrase runs on into the next field.
        self[_END_OF_TEXT] = 0
        # Each token's terms in order, for phrases, as UTF-8.
        self.sequences, self.sequence_edges = bytearray(b" #"), array("i", [0, 2])
        self.lengths = array("i", [0])
        self.terms = _TermNumbers()
        # Token n's terms are those numbered in term_numbers[term_edges[n] : term_edges[n + 1]].
        self.term_numbers, self.term_edges = array("i"), array("i", [0, 0])
        self.new_words: dict[str, str] = {}
        self._atoms: dict[str, _Atom] = {}

    def __missing__(self, text: str) -> int:
        bare = text.strip(_AROUND_WORDS)
        self[text] = number = self[bare] if bare != text else self._add_token(text)
        return number

    def _add_token(self, text: str) -> int:
        sequence: list[str] = []
        numbers, prefixes = self.term_numbers, set()
        for compound in (text,) if text.isascii() and text.isalnum() else compounds(text):
            if not compound.isascii() and UNSPACED_RUN.match(compound):
                sequence += compound
                numbers.extend(map(self.terms.__getitem__, (*compound, *pairs_of(compound))))
                continue
            atoms = [compound] if compound.isalnum() else atoms_of(compound)
            for each in atoms:
                atom = self._atoms.get(each) or self._add_atom(each)
                sequence.append(atom.term)
                numbers.fromlist(atom.terms)
                prefixes |= atom.prefixes
            if atoms != [compound] and len(compound) <= LONGEST_WORD:
                numbers.append(self.terms[self._add_word(fold(compound), prefixes)])
        numbers.extend(prefixes)
        self.term_edges.append(len(numbers))
        self.sequences += " ".join(["", *sequence]).encode()
        self.sequence_edges.append(len(self.sequences))
        self.lengths.append(len(sequence))
        return len(self.lengths) - 1

    def _add_atom(self, text: str) -> _Atom:
        prefixes: set[int] = set()
        terms = [self._add_word(fold(text), prefixes)]
        for part in () if text.islower() and text.isalpha() else parts_of(text):
            term = self._add_word(part, prefixes)
            terms += (term, part_term(term))
        self._atoms[text] = atom = _Atom(terms[0], [self.terms[term] for term in terms], prefixes)
        return atom

    def _add_word(self, word: str, prefixes: set[int]) -> str:
        """Put a word in the vocabulary and its short prefixes in `prefixes`. Return its term."""
        prefixes.add(self.terms[prefix_term(word[:1])])
        prefixes.add(self.terms[prefix_term(word[:SHORT_PREFIX])])
        self.new_words[word[:LONGEST_WORD]] = term = stem(word)
        return term


def encode_entries(
    entries: Sequence[UnindexedEntry], first_slot: int, tokens: TokenCache
) -> IndexBatch:
    """Encode entries for the slots from `first_slot` on."""
    numbers = array("I")
    for entry in entries:
        words: list[str] = []
        for text in (entry.topic or "", entry.tags, entry.summary, entry.details):
            words += text.split()
            words.append(_END_OF_TEXT)
        numbers.fromlist(list(itemgetter(*words)(tokens)))  # quicker than `map`
    # For each occurrence of a token: which token, and in which text (entry * 4 + field).
    token_at = np.frombuffer(numbers, np.uintc)
    ends = np.flatnonzero(token_at == 0)
    text_at = np.repeat(np.arange(len(ends), dtype=np.uint32), np.diff(ends, prepend=-1))
    lengths = np.diff(np.array(tokens.lengths).take(token_at).cumsum()[ends], prepend=0)
    words_now, tokens.new_words = tokens.new_words, {}
    return IndexBatch(
        _encode_records(entries, lengths.reshape(-1, len(_FIELDS))).tobytes(),
        _encode_postings(tokens, token_at, text_at, first_slot),
        words_now,
        _sequences(tokens, token_at, ends[len(_FIELDS) - 1 :: len(_FIELDS)]),
    )


def _sequences(
    tokens: TokenCache, token_at: NDArray[np.uintc], ends: NDArray[np.intp]
) -> list[str]:
    spelt, sizes = _expand(np.array(tokens.sequences), tokens.sequence_edges, token_at)
    data, edges = spelt.tobytes(), [0, *sizes.cumsum()[ends].tolist()]
    return [data[start:end].decode() for start, end in pairwise(edges)]


def _expand(
    values: NDArray[Any], edges: Sequence[int], token_at: NDArray[np.uintc]
) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """Put `values[edges[n] : edges[n + 1]]` for each token n. Also give the size of each."""
    bounds = np.array(edges, np.intp)
    sizes, found = np.diff(bounds).take(token_at), []
    for at in range(0, len(token_at), _AT_ONCE):
        some = sizes[at : at + _AT_ONCE]
        places = np.repeat(bounds[1:].take(token_at[at : at + len(some)]) - some.cumsum(), some)
        places += np.arange(len(places))
        found.append(values.take(places))
    return np.concatenate(found), sizes


def _encode_records(
    entries: Sequence[UnindexedEntry], lengths: NDArray[np.generic]
) -> NDArray[np.void]:
    records = np.zeros(len(entries), RECORD)
    counted = np.minimum(lengths, [np.inf, np.inf, np.inf, _MAX_DETAILS_LENGTH])
    records["id"] = [entry.entry_id for entry in entries]
    records["length"] = (counted * np.minimum(_FIELD_WEIGHTS, 1)).sum(axis=1)
    records["topic_key"] = [topic_key(entry.topic) if entry.topic else 0 for entry in entries]
    records["topic_length"] = np.minimum(lengths[:, _TOPIC], 255)
    records["level"] = [DELETED if entry.topic is None else entry.level for entry in entries]
    records["created"] = np.clip([entry.created for entry in entries], 0, 2**32 - 1)
    records["updated"] = np.clip([entry.updated for entry in entries], 0, 2**32 - 1)
    return records


def _encode_postings(
    tokens: TokenCache, token_at: NDArray[np.uintc], text_at: NDArray[np.uint32], first_slot: int
) -> dict[str, bytes]:
    # Each occurrence of a term becomes one number: that of the term, then that of its text.
    text_bits = int(text_at[-1]).bit_length()
    kind = np.uint32 if len(tokens.terms) << text_bits <= 2**32 else np.uint64
    shifted = np.left_shift(np.array(tokens.term_numbers, kind), text_bits)
    keys, repeats = _expand(shifted, tokens.term_edges, token_at)
    keys |= np.repeat(text_at, repeats)
    keys.sort()
    # Whole terms at a time, so that the arrays stay small.
    firsts = np.searchsorted(keys, keys[::_AT_ONCE] >> text_bits << text_bits)
    cuts = sorted({*firsts.tolist(), len(keys)})
    names = list(tokens.terms)
    return {
        names[term]: postings
        for start, end in pairwise(cuts)
        for term, postings in _postings_by_term(keys[start:end], text_bits, first_slot)
    }


def _postings_by_term(
    keys: NDArray[Any], text_bits: int, first_slot: int
) -> Iterable[tuple[int, bytes]]:
    fields = keys.astype(np.uint8) & _FIELD_MASK
    steps = _FIELD_STEPS.take(fields)
    is_repeated = keys[_MAX_IN_DETAILS:] == keys[:-_MAX_IN_DETAILS]
    steps[_MAX_IN_DETAILS:] *= ~is_repeated | (fields[_MAX_IN_DETAILS:] != _DETAILS)

    # Sum the fields into one posting for each term and entry, then cut the bytes by term.
    keys = keys >> _FIELD_BITS
    starts = _run_starts(keys)
    keys, entry_bits = keys.take(starts), text_bits - _FIELD_BITS
    packed = ((keys & (1 << entry_bits) - 1).astype(POSTING) + first_slot) << SLOT_SHIFT
    sums = steps.cumsum(dtype=POSTING)
    before = sums.take(starts) - steps.take(starts)
    packed |= np.minimum(np.diff(before, append=sums[-1:]), WEIGHT_MASK)
    packed |= (fields.take(starts) == _TOPIC) * np.uint8(IN_TOPIC)
    data = packed.astype(POSTING, copy=False).tobytes()
    keys >>= entry_bits
    firsts = _run_starts(keys)
    edges = [*(firsts * POSTING.itemsize).tolist(), len(data)]
    blobs = map(data.__getitem__, map(slice, edges, edges[1:]))
    return zip(keys[firsts].tolist(), blobs, strict=True)


def _run_starts(values: NDArray[Any]) -> NDArray[np.intp]:
    return np.flatnonzero(np.concatenate([[True], values[1:] != values[:-1]]))


def index_faults(db: Database) -> list[str]:
    """Check that the index is whole and covers every indexed entry. Describe what is wrong."""
    with db.snapshot():
        slots, packed = index.state(db).slots, index.records_from(db, 0)
        postings = b"".join(integrity.all_postings(db))
        expected = np.array(integrity.indexed_ids(db), np.int64)
    if len(packed) != slots * RECORD.itemsize or len(postings) % POSTING.itemsize:
        return ["Part of the search index is missing."]
    posted = np.frombuffer(postings, POSTING) >> SLOT_SHIFT
    if posted.max(initial=0) >= max(slots, 1):
        return ["The search index points at entries that it does not hold."]
    records = np.frombuffer(packed, RECORD)
    findable = records["length"] == 0  # an entry without a word has no posting
    findable[posted] = True
    known = records["id"][findable & (records["level"] != DELETED)]
    missed = int(np.isin(expected, known, invert=True).sum())
    return [f"The search index misses {count(missed, 'entry')}."] if missed else []

"""Rank conversations with the engine that ranks entries.

The index holds messages. `_ConversationReader` sums their postings, so that the engine sees each
conversation as one text, in which a query's words may stand anywhere. Its best message then adds
to its score, and is the passage that is shown.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from recall.model.conversation import MessageKind
from recall.model.progress import Progress
from recall.model.view import Filters
from recall.search import bm25
from recall.search.holders import IN_TOPIC, SLOT_SHIFT
from recall.search.index_format import (
    POSTING,
    RECORD,
    WEIGHT_MASK,
    topic_key,
)
from recall.search.index_reader import IndexReader, Mask, Scores, SlotTable, parse_integers
from recall.search.indexer import index_batch
from recall.search.matching import Matcher
from recall.search.query import AllOf, FilterNode, Query, positive_leaves
from recall.search.ranking import Ranking, WordScores, rank
from recall.store import index
from recall.store.connection import Database
from recall.store.conversations import reading
from recall.text.terms import STOP_WORDS, fold, stem

# How much a word counts towards its conversation, and how good a passage its message makes.
_WEIGHTS = {
    MessageKind.PERSON: (1.0, 1.0),
    MessageKind.CHOICE: (1.0, 1.0),
    MessageKind.TITLE: (0.0, 0.0),
    MessageKind.AGENT: (0.125, 0.6),
    MessageKind.PROPOSAL: (0.125, 0.6),
}
_OTHER_WEIGHTS = (0.0625, 0.4)
_BATCH_CHARACTERS = 800_000
_PAIR_SHARE = 0.4  # of a word, for two that stand side by side as in the query
_FAVOURED_WORDS = 3
_MAX_PAIRS = 6
_BM25_K1, _BM25_B = 1.2, 0.75

Passing = Callable[[Filters], Sequence[int]]
"""Lists the numbers of the conversations that pass some filters."""


def update_index(file: Database, progress: Progress, wait: float | None = None) -> None:
    """Index every message that waits."""
    progress.begin("Indexing conversations", "Stopped. The next sync goes on from here.")
    total = index.pending_count(file)
    while index_some(file, wait):
        progress.report(max(total - index.pending_count(file), 0), total)


def index_some(file: Database, wait: float | None, more_to_come: bool = False) -> bool:
    """Index a batch of messages. It is large, as no agent's write waits for this file's lock."""
    return index_batch(
        file, wait, lambda db, *_: reading.read_pending(db, _BATCH_CHARACTERS), more_to_come
    )


class _Tables:
    """The messages' slots and their conversations, kept between searches and added to."""

    def __init__(self) -> None:
        self.state: index.IndexState | None = None
        self.messages = self.conversations = SlotTable()
        self.last_passing: tuple[Filters, Mask] | None = None
        self._owners = np.empty((0, 3), np.int64)  # a message's id, conversation and kind

    def update(self, file: Database) -> None:
        state, before = index.state(file), self.state
        if state == before:
            return
        same_index = before is not None and before.epoch == state.epoch
        messages, owners = (self.messages, self._owners) if same_index else (SlotTable(), None)
        if added := index.records_from(file, messages.size):
            messages = SlotTable(added, messages)
        last_id = 0 if owners is None else int(owners[:, 0].max(initial=0))
        new = parse_integers(reading.owners_csv(file, last_id, list(_WEIGHTS))).reshape(-1, 3)
        owners = new if owners is None else np.concatenate([owners, new])

        facts = reading.dates_and_titles(file)
        records = np.zeros(len(facts), RECORD)
        for place, column in enumerate(("id", "created", "updated")):
            records[column] = [row[place] for row in facts]
        records["topic_key"] = [topic_key(row[3]) for row in facts]
        records["topic_length"] = [min(len(row[3].split()), 255) for row in facts]

        slots = messages.slots_of(owners[:, 0])
        indexed, slots = owners[slots >= 0], slots[slots >= 0]
        weights = np.array([*_WEIGHTS.values(), _OTHER_WEIGHTS], np.float32)
        # An outdated slot weighs nothing, so it does not matter whose it is.
        self.owner = np.zeros(messages.size, np.intp)
        self.owner[slots] = np.searchsorted(records["id"], indexed[:, 1])
        self.word_weight, self.passage_weight = np.zeros((2, messages.size), np.float32)
        self.word_weight[slots], self.passage_weight[slots] = weights[indexed[:, 2]].T
        lengths = np.bincount(self.owner, messages.columns["length"] * self.word_weight, len(facts))
        records["length"] = lengths
        self.conversations = SlotTable(records.tobytes())
        self.conversations.length_norms = bm25.length_norm(
            records["length"], max(lengths.sum() / max(len(facts), 1), 1), k1=_BM25_K1, b=_BM25_B
        ).astype(np.float32)
        self.state, self.messages, self._owners = state, messages, owners
        self.last_passing = None


class _ConversationReader(IndexReader):
    """The index of the messages, with a slot for each conversation."""

    def __init__(self, file: Database, tables: _Tables, passing: Passing) -> None:
        super().__init__(file, tables.messages)
        self.messages, self.table = IndexReader(file, tables.messages), tables.conversations
        self._tables, self._passing = tables, passing

    def passing(self, filters: Filters) -> Mask:
        last = self._tables.last_passing  # typing changes the words, and seldom the filters
        if last is None or last[0] != filters:
            mask = self.table.mask_of(self.table.known_slots(self._passing(filters)))
            self._tables.last_passing = last = filters, mask
        return last[1]

    def postings(self, terms: Sequence[str]) -> NDArray[np.uint32]:
        found = self.messages.postings(terms)
        found = found.compress(self.messages.table.live.take(found >> SLOT_SHIFT))
        slots = (found >> SLOT_SHIFT).astype(np.intp)
        owners = self._tables.owner.take(slots)
        weights = (found & WEIGHT_MASK) * self._tables.word_weight.take(slots)
        sums = np.ceil(np.bincount(owners, weights, self.table.size))
        flags = np.minimum(sums, WEIGHT_MASK).astype(POSTING)
        flags[owners.compress(found & IN_TOPIC)] |= IN_TOPIC
        matching = flags.nonzero()[0]
        return np.asarray(matching.astype(POSTING) << SLOT_SHIFT | flags.take(matching), POSTING)

    def with_phrase(self, phrases: Sequence[tuple[str, bool]]) -> Mask:
        holding = self.messages.with_phrase(phrases) & self.messages.table.live
        return self.table.mask_of(self._tables.owner[holding])


@dataclass(frozen=True, slots=True)
class RankedConversations:
    """The ranking, and the messages that hold a word of the query."""

    ranking: Ranking
    _numbers: NDArray[np.int64]
    _message_ids: NDArray[np.int64]
    _scores: Scores
    _word_counts: NDArray[np.int16]

    def numbers(self) -> list[int]:
        return self.ranking.best_ids(self.ranking.total)

    def partial_numbers(self) -> set[int]:
        return set(self.ranking.table.ids[list(self.ranking.partial)].tolist())

    def passages(self, number: int) -> list[int]:
        """List the matching messages, the best first. Those with few of its words are left out."""
        own = (self._numbers == number).nonzero()[0]
        counts = self._word_counts.take(own)
        order = np.lexsort((-self._scores.take(own), -counts))
        good = np.count_nonzero(2 * counts > counts.max(initial=0) - (not counts.any()))
        return list(self._message_ids.take(own.take(order[:good])).tolist())


def rank_conversations(
    file: Database, query: Query, passing: Passing, favoured: Filters | None
) -> RankedConversations:
    """Rank the conversations that match a query with words. Call this inside a snapshot.

    Passing the `favoured` filters counts like having a few more of the words.
    """
    tables = file.attached(_Tables)
    tables.update(file)
    reader = _ConversationReader(file, tables, passing)
    matcher = Matcher(reader.messages)
    passages = WordScores(matcher, query)
    for leaf in positive_leaves(AllOf(query.strict)):
        if not isinstance(leaf, FilterNode):
            passages.require(matcher.node(leaf))
    for pair in _word_pairs(query):
        together = reader.messages.with_phrase([(pair, False)])
        passages.scores[together] += _PAIR_SHARE * matcher.idf(int(together.sum()))
    scores = passages.scores * tables.passage_weight
    hits = scores.nonzero()[0]
    owners, scores = tables.owner.take(hits), scores.take(hits)
    best = np.zeros(reader.table.size, np.float32)
    np.maximum.at(best, owners, scores)
    if favoured:
        passes = reader.passing(favoured)
        best[passes] += _FAVOURED_WORDS * bm25.idf(int(passes.sum()), reader.table.count)
    ranking = rank(reader, query, bonus=best)
    return RankedConversations(
        ranking,
        reader.table.ids.take(owners),
        tables.messages.ids.take(hits),
        scores,
        passages.counts.take(hits),
    )


def _word_pairs(query: Query) -> list[str]:
    """List the terms of each two plain words that stand side by side in the query."""
    words = [fold(word.text).strip(".,?!") for word in query.words]
    stop_words = STOP_WORDS[query.language]
    terms = [stem(word) if word.isalpha() and word not in stop_words else "" for word in words]
    return [" ".join(pair) for pair in pairwise(terms) if all(pair)][:_MAX_PAIRS]

"""Rank all the entries that match a query. docs/queries.md states the rules."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import takewhile
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from recall.model.entry import Entry
from recall.model.view import Hit
from recall.search import bm25
from recall.search.highlight import MatchedTerms
from recall.search.index_format import topic_key
from recall.search.index_reader import Ids, IndexReader, Mask, Scores, Slots, SlotTable
from recall.search.matching import TOPIC_GAIN, Matcher, ScoreSum, hit_count, maximum, scaled
from recall.search.query import AllOf, Phrase, Query, Word
from recall.text import thesaurus
from recall.text.periods import MONTHS
from recall.text.terms import (
    ATOM,
    STOP_WORDS,
    UNSPACED_RUN,
    compounds,
    fold,
    keywords,
    pairs_of,
    stem,
)

_MAX_PARTIAL = 200
_QUESTION_TOPIC_GAIN = 0.35
_STOP_WORD_SHARE = 0.2
_CHARACTER_SHARE = 0.5
_RELATED_WORD_SHARE = 0.6
_MAX_SUPERSEDES_CHAIN = 32
_MAX_CORRECTIONS = 3
_GROUP_SIZE = 64

_DATE = re.compile(
    rf"(?:(?P<day>\d\d?)(?:st|nd|rd|th)?\.? (?:of )?)?\b(?P<month>{'|'.join(MONTHS)})\b"
    r"(?: (?P<day_after>\d\d?)(?:st|nd|rd|th)?\b)?,? ?(?P<year>20\d\d)?"
    r"|\b(?P<iso>20\d\d-\d\d-\d\d)\b|\b(?:in|during|of) (?P<year_alone>20\d\d)\b",
    re.IGNORECASE | re.ASCII,
)
# Things are often written down some days after they happened.
_REPORTING_DELAY = timedelta(days=7)
# The share of an entry's score that goes to those written 1 and 2 places (after, before) it.
_NEIGHBOUR_SHARES = ((0.4, 0.25), (0.3, 0.15))
# An entry of more words than this says enough by itself, and borrows less.
_SELF_CONTAINED_WORDS = 50

# Adds closeness in meaning to the text scores, for the slots that may be returned.
Blend = Callable[[Scores, Mask], Scores]


@dataclass(frozen=True, slots=True)
class Ranking:
    """A score for each slot, 0 where it is no hit. Only the hits asked for are sorted."""

    table: SlotTable
    scores: Scores
    partial: frozenset[int]  # slots
    terms: MatchedTerms
    corrections: dict[str, str]  # each misspelt word, with the word that was searched for instead

    @property
    def total(self) -> int:
        return hit_count(self.scores)

    def best_ids(self, count: int) -> list[int]:
        return list(self.table.ids[top_slots(self.scores, self.table.ids, count)].tolist())

    def hits(self, found: list[Entry], corrected: str | None) -> list[Hit]:
        slots = self.table.slots_of([entry.id for entry in found]).tolist()
        return [
            Hit(entry, float(self.scores[slot]), slot in self.partial, corrected)
            for entry, slot in zip(found, slots, strict=True)
        ]

    def among(self, ids: list[int]) -> list[int]:
        """Return those of these entries that are hits, the best first."""
        slots = self.table.known_slots(ids)
        slots = slots[self.scores[slots] > 0]
        return list(self.table.ids[_sorted_slots(self.scores, self.table.ids, slots)].tolist())


def top_slots(scores: Scores, ids: Ids, count: int) -> Slots:
    """Return the slots of the best hits, in order."""
    # Each group's maximum is a distinct hit, so the count-th largest of those is a lower bound for
    # the result. For a common word this is five times as fast as partitioning all the hits.
    groups = len(scores) // _GROUP_SIZE
    maxima = scores[: groups * _GROUP_SIZE].reshape(_GROUP_SIZE, groups).max(0)
    floor = np.partition(maxima, -count)[-count] if 0 < count <= groups else 0
    slots = (scores >= floor if floor else scores > 0).nonzero()[0]
    return _sorted_slots(scores, ids, slots)[:count]


def _sorted_slots(scores: Scores, ids: Ids, slots: Slots) -> Slots:
    """Sort slots by score, and equal ones newest first."""
    return slots[np.lexsort((-ids[slots], -scores[slots]))]


class _Piece(NamedTuple):
    """A compound of a query's plain words."""

    text: str
    being_typed: bool
    required: bool


class _Finished(NamedTuple):
    """The sum of a query's words before the one that is being typed."""

    manner: tuple[bool, str]  # whether it is a question, and its language
    pieces: list[_Piece]
    scores: Scores
    counts: NDArray[np.int16]
    required: int
    corrections: dict[str, str]
    highlights: MatchedTerms


# A typed letter changes only the last word, so each reader's latest sum is kept for the next key.
_finished: WeakKeyDictionary[IndexReader, _Finished] = WeakKeyDictionary()


class WordScores(ScoreSum):
    """The scores of a query's plain words. An entry without a required one is a partial hit.

    With `resuming`, it goes on from the sum of the last such query. Its arrays are then read-only.
    With `near_words`, a word of an English question is also matched by those of like meaning.
    """

    def __init__(
        self, matcher: Matcher, query: Query, resuming: bool = False, near_words: bool = False
    ) -> None:
        super().__init__(matcher.table.size)
        self.corrections: dict[str, str] = {}
        self._matcher, self._query = matcher, query
        self._near_words = near_words and query.question and query.language == "english"
        pieces = _pieces_of(query)
        finished = list(takewhile(lambda piece: not piece.being_typed, pieces)) if resuming else []
        if finished:
            self._resume(finished)
        for piece in pieces[len(finished) :]:
            self._add(*piece)

    def _resume(self, pieces: list[_Piece]) -> None:
        matcher, manner = self._matcher, (self._query.question, self._query.language)
        last, done = _finished.get(matcher.reader), 0
        if last and last.manner == manner and last.pieces == pieces[: len(last.pieces)]:
            self.scores, self.counts, self.required = last.scores, last.counts, last.required
            self.corrections, done = dict(last.corrections), len(last.pieces)
            matcher.highlight(last.highlights)
        for piece in pieces[done:]:
            self._add(*piece)
        self.scores.flags.writeable = False
        sums = self.scores, self.counts, self.required
        _finished[matcher.reader] = _Finished(
            manner, pieces, *sums, dict(self.corrections), matcher.highlights
        )

    def _add(self, text: str, being_typed: bool, required: bool) -> None:
        matcher, question = self._matcher, self._query.question
        if UNSPACED_RUN.match(text):
            self._add_unspaced(text)
        elif required:
            self.require(self._match(text, being_typed))
        elif being_typed and not question:  # `in` may be about to become `index`
            self.boost(matcher.word(fold(text), prefix=True), _STOP_WORD_SHARE)
        elif not question:
            self.boost(matcher.terms([stem(fold(text))]), _STOP_WORD_SHARE)

    def _add_unspaced(self, run: str) -> None:
        for piece in dict.fromkeys(pairs_of(run) or [run]):
            self.require(self._matcher.piece(piece))
        for character in dict.fromkeys(run) if self._query.question else ():
            self.boost(self._matcher.terms([character]), _CHARACTER_SHARE)

    def _match(self, text: str, prefix: bool) -> Scores:
        """Match a required word with its variants or, if no entry has it, its correction."""
        matcher, query, word = self._matcher, self._query, fold(text)
        match = matcher.compound(text, prefix)
        if not word.isalpha():
            # `rate-limit` in a question is two everyday words as well.
            atoms = keywords(text) if query.question else []
            for atom in atoms:
                self.boost(matcher.word(atom), 1 / len(atoms))
            return match
        if query.language != "english":
            match = maximum(scaled(match, 0.5), matcher.inflections(word, query.language))
        if query.question:
            related = matcher.related_terms(word, query.language)
            match = matcher.with_variant(match, related, _RELATED_WORD_SHARE)
        if self._near_words:
            near = {*map(stem, thesaurus.synonyms(word) + thesaurus.near_words(word))}
            match = matcher.with_variant(match, sorted(near - {stem(word)}), _RELATED_WORD_SHARE)
        if match.max(initial=0) or len(self.corrections) >= _MAX_CORRECTIONS:
            return match
        if meant := matcher.correct_spelling(word, cautious=query.question):
            self.corrections[word] = meant
            return matcher.word(meant)
        return match


def _pieces_of(query: Query) -> list[_Piece]:
    """List each compound once. A stop word is required only if there are no others."""
    typing: dict[str, bool] = {}
    for word in query.words:
        found = compounds(word.text)
        typing |= {text: word.being_typed and at == len(found) for at, text in enumerate(found, 1)}
    stop_words = {text for text in typing if fold(text) in STOP_WORDS[query.language]}
    optional = stop_words if len(stop_words) < len(typing) else ()
    return [_Piece(text, typed, text not in optional) for text, typed in typing.items()]


def rank(
    reader: IndexReader,
    query: Query,
    blend: Blend | None = None,
    bonus: Scores | None = None,
    near_words: bool = False,
) -> Ranking:
    """Score the words and the strict syntax, filter, then apply the boosts in turn.

    `bonus` is added to each hit's score, and makes no hit by itself.
    """
    matcher = Matcher(reader, _QUESTION_TOPIC_GAIN if query.question else TOPIC_GAIN)
    table, allowed = reader.table, reader.passing(query.filters)
    words = WordScores(matcher, query, resuming=True, near_words=near_words)
    scores = words.scores
    if query.strict:
        strict = matcher.node(AllOf(query.strict))
        allowed = allowed & (strict > 0)
        scores = np.add(strict, scores, out=strict)
    scores = scores * allowed
    if bonus is not None:
        scores += bonus * (scores > 0)
    if query.question and words.required:
        coverage = np.divide(words.counts, words.required, dtype=np.float32)
        scores = _boost_answers(table, query.text, scores, coverage)
    if blend and words.required:
        scores = blend(scores, allowed)
    scores *= table.prior
    partial = _keep_best_partial(table, scores, words, loose=query.question or bool(blend))
    if len(partial) and not query.question:
        # Raise the full hits above every partial one.
        lowered = scores[partial]
        scores += np.multiply(scores > 0, lowered.max(), dtype=np.float32)
        scores[partial] = lowered
    _lift_exact_topics(table, query, scores)
    _put_successors_first(reader, scores)
    return Ranking(
        table, scores, frozenset(partial.tolist()), matcher.highlights, words.corrections
    )


def _boost_answers(table: SlotTable, question: str, scores: Scores, coverage: Scores) -> Scores:
    """Boost a question's hits, adding none. `coverage` is each slot's share of its words."""
    matching = scores > 0
    coverage += 1
    scores *= coverage
    scores = with_neighbours(table, scores)
    if (dated := _written_at_named_time(table, question)) is not None:
        scores[dated] += bm25.idf(int(dated.sum()), table.count)
    scores *= matching
    return scores


def _written_at_named_time(table: SlotTable, question: str) -> Mask | None:
    """Flag the entries from the day, month or year that the question names, if it names one."""
    created = table.columns["created"]
    for found in _DATE.finditer(question):
        if found[0].strip(", ").lower() == "may" and "in may" not in question.lower():
            continue  # the verb
        year = found["year"] or found["year_alone"]
        newest = datetime.fromtimestamp(int(created.max(initial=0)), UTC).year
        mask = np.zeros(table.size, np.bool_)
        for candidate in [int(year)] if year else range(newest - 2, newest + 1):
            try:
                start, end = _period(found, candidate)
            except ValueError:
                continue
            end += _REPORTING_DELAY
            mask |= (created >= start.timestamp()) & (created < end.timestamp())
        return mask & table.live
    return None


def _period(found: re.Match[str], year: int) -> tuple[datetime, datetime]:
    if found["iso"]:
        start = datetime.fromisoformat(found["iso"]).replace(tzinfo=UTC)
        return start, start + timedelta(days=1)
    if not found["month"]:
        return datetime(year, 1, 1, tzinfo=UTC), datetime(year + 1, 1, 1, tzinfo=UTC)
    month, day = MONTHS.index(found["month"].lower()) + 1, found["day"] or found["day_after"]
    start = datetime(year, month, int(day or 1), tzinfo=UTC)
    return start, start + timedelta(days=1 if day else 31)


def with_neighbours(table: SlotTable, scores: Scores) -> Scores:
    """Add a share of each entry's score to the entries written just before and after it.

    Notes from one sitting explain each other: one names the subject, the next the answer.
    """
    slots, together = table.sittings
    own = scores.take(slots)
    borrowed = np.zeros_like(own)
    for distance, (forward, backward) in enumerate(_NEIGHBOUR_SHARES, 1):
        borrowed[distance:] += np.float32(forward) * own[:-distance] * together[distance - 1]
        borrowed[:-distance] += np.float32(backward) * own[distance:] * together[distance - 1]
    lengths = np.maximum(table.columns["length"].take(slots), _SELF_CONTAINED_WORDS)
    result = scores.copy()
    result[slots] = own + borrowed * (_SELF_CONTAINED_WORDS / lengths)
    return result


def _keep_best_partial(table: SlotTable, scores: Scores, words: WordScores, loose: bool) -> Slots:
    """Zero all but the best partial hits and return those. Unless `loose`, they need a word."""
    whole = words.counts == words.required
    partial: Slots = np.empty(0, np.intp)
    if words.required > 1 or loose:
        some = ~whole if loose else ~whole & (words.counts > 0)
        partial = top_slots(scores * some, table.ids, _MAX_PARTIAL)
    whole[partial] = True
    scores *= whole
    return partial


def _lift_exact_topics(table: SlotTable, query: Query, scores: Scores) -> None:
    """Put first the hits whose topic is exactly the query."""
    nodes = query.words or query.strict
    text = " ".join(node.text for node in nodes if isinstance(node, Word | Phrase))
    named = (table.columns["topic_key"] == topic_key(text)).nonzero()[0]
    if text and len(named):
        scores[named[scores[named] > 0]] += scores.max()


def _put_successors_first(reader: IndexReader, scores: Scores) -> None:
    """Raise a successor to just above what it supersedes, where both are hits."""
    newer, older = reader.supersedes()
    hits = (scores.take(newer) > 0).nonzero()[0]
    newer, older = newer.take(hits), older.take(hits)
    for _ in range(_MAX_SUPERSEDES_CHAIN):
        floor = scores.take(older)
        behind = (scores.take(newer) <= floor).nonzero()[0]
        if not len(behind):
            break
        np.maximum.at(scores, newer.take(behind), floor.take(behind) * np.float32(1.0001))


def corrected_query(text: str, corrections: dict[str, str]) -> str | None:
    """Rewrite a query with its spelling corrections. Return None if there are none."""

    def meant(atom: re.Match[str]) -> str:
        return corrections.get(fold(atom[0]), atom[0])

    return ATOM.sub(meant, text) if corrections else None

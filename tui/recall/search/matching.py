"""Score every entry against a word, a phrase or a tree of query syntax, by BM25.

A *match* is an array with a score for each slot, 0 where it does not match. Whole-array arithmetic
is quicker than tracking the hits alone. Matches are changed in place and used up one at a time, so
a long query needs little memory.
"""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from recall.search import bm25
from recall.search.highlight import MatchedTerms
from recall.search.holders import IN_TOPIC, SLOT_SHIFT
from recall.search.index_format import (
    SHORT_PREFIX,
    WEIGHT_MASK,
    WEIGHT_STEPS,
    part_term,
    prefix_term,
)
from recall.search.index_reader import IndexReader, Mask, Scores, Slots
from recall.search.query import (
    UNFILTERED,
    AllOf,
    AnyOf,
    FilterNode,
    Node,
    Not,
    Phrase,
    Word,
    apply_filter,
)
from recall.text.terms import UNSPACED_RUN, atoms_of, compounds, fold, pairs_of, parts_of, stem

Postings = NDArray[np.uint32]

# The rest of an entry gives a word less than 1, so a hit in the topic always outweighs it.
TOPIC_GAIN = 0.7
_SHORT_TOPIC_GAIN = 0.3
_PREFIX_SHARE = 0.7
_LOOSE_SHARE = 0.6  # for an identifier that is matched by its parts
_MAX_EXPANSIONS = 5_000
_MAX_FORMS = 400
_MIN_ROOT = 5
_SCORED_AT_ONCE = 32_768
_MIN_RESPELT, _LONG_WORD = 4, 8  # lengths from which one typo, and two, are corrected
# What `-word` or a filter scores: enough to be a hit, ordered by importance and recency.
_MIN_SCORE = np.float32(1e-6)


def hit_count(match: Scores) -> int:
    return int(np.count_nonzero(match > 0))


def scaled(match: Scores, share: float) -> Scores:
    match *= np.float32(share)
    return match


def maximum(one: Scores, other: Scores) -> Scores:
    return np.maximum(one, other, out=one)


class ScoreSum:
    """For each slot: the sum of its scores, and how many of the `required` matches it is in.

    Each match becomes the new sum, so the arrays of an earlier sum stay as they were.
    """

    def __init__(self, size: int) -> None:
        self.scores: Scores = np.zeros(size, np.float32)
        self.counts = np.zeros(size, np.int16)
        self.required = 0

    def require(self, match: Scores) -> None:
        self.counts = self.counts + (match > 0)
        self.required += 1
        self.scores = np.add(match, self.scores, out=match)

    def boost(self, match: Scores, share: float = 1) -> None:
        self.scores = np.add(scaled(match, share), self.scores, out=match)


class Matcher:
    """Scores the parts of one query, and collects the terms to highlight."""

    def __init__(self, reader: IndexReader, topic_gain: float = TOPIC_GAIN) -> None:
        self.reader, self.table = reader, reader.table
        self._topic_gain = np.float32(topic_gain)
        self._stems: set[str] = set()
        self._prefixes: set[str] = set()
        self._pieces: set[str] = set()

    @property
    def highlights(self) -> MatchedTerms:
        pieces = sorted(self._pieces, key=len, reverse=True)
        return MatchedTerms(frozenset(self._stems), tuple(sorted(self._prefixes)), tuple(pieces))

    def highlight(self, terms: MatchedTerms) -> None:
        self._stems.update(terms.stems)
        self._prefixes.update(terms.prefixes)
        self._pieces.update(terms.pieces)

    def idf(self, matching: int) -> float:
        return bm25.idf(matching, self.table.count)

    def no_match(self) -> Scores:
        return np.zeros(self.table.size, np.float32)

    def terms(self, terms: Sequence[str]) -> Scores:
        """Match any of these index terms, scored together as one word."""
        match, postings = self.no_match(), self._postings(terms)
        for slots, scores in self._scored(postings):
            match[slots] = scores
        return match

    def _postings(self, terms: Sequence[str]) -> Postings:
        """Read the strongest posting of each live slot that has any of these terms."""
        table, postings = self.table, self.reader.postings(terms)
        if len(terms) > 1:
            postings = np.sort(postings)
            is_last = np.ones(len(postings), np.bool_)
            is_last[:-1] = (postings[:-1] ^ postings[1:]) >= 1 << SLOT_SHIFT
            postings = postings[is_last]
        if table.count < table.size:
            postings = postings[table.live.take(postings >> SLOT_SHIFT)]
        return postings

    def _scored(self, postings: Postings) -> Iterator[tuple[Slots, Scores]]:
        """Yield the slots and their scores, in pieces that fit in the processor's cache."""
        table, idf = self.table, self.idf(len(postings))
        lengths = np.maximum(np.arange(256, dtype=np.uint8), 1)
        topic_gains = self._topic_gain * (1 + _SHORT_TOPIC_GAIN / lengths)
        for start in range(0, len(postings), _SCORED_AT_ONCE):
            some = postings[start : start + _SCORED_AT_ONCE]
            slots, flags = (some >> SLOT_SHIFT).astype(np.intp), some.astype(np.uint8)
            frequencies = scaled((flags & WEIGHT_MASK).astype(np.float32), 1 / WEIGHT_STEPS)
            scores = bm25.saturate(frequencies, table.length_norms.take(slots))
            in_topic = (flags >= IN_TOPIC).nonzero()[0]
            topic_lengths = table.columns["topic_length"].take(slots.take(in_topic))
            scores[in_topic] += topic_gains.take(topic_lengths)
            yield slots, scaled(scores, idf)

    def word(self, word: str, prefix: bool = False) -> Scores:
        """Match a folded word by its stem. With `prefix`, also the words it begins, for less."""
        term = stem(word)
        self._stems.add(term)
        whole = self.terms([term])
        if not prefix:
            return whole
        self._prefixes.add(word)
        if len(word) <= SHORT_PREFIX:
            longer = {prefix_term(word)}
        else:
            longer = set(self.reader.words_starting(word, _MAX_EXPANSIONS).values()) - {term}
        return self.with_variant(whole, sorted(longer), _PREFIX_SHARE)

    def with_variant(self, typed: Scores, terms: Sequence[str], share: float) -> Scores:
        """Merge other terms into a match. However rare, they must not outrank the word as typed."""
        if terms and (others := len(postings := self._postings(terms))):
            as_typed = hit_count(typed)
            ceiling = self.idf(max(as_typed, others)) / self.idf(others)
            for slots, scores in self._scored(postings):
                scaled(scores, share * ceiling)
                typed[slots] = maximum(scores, typed.take(slots)) if as_typed else scores
        return typed

    def piece(self, piece: str) -> Scores:
        """Match one or two characters of a script that is written without spaces."""
        self._pieces.add(piece)
        return self.terms([piece])

    def compound(self, text: str, prefix: bool = False) -> Scores:
        """Match a word or an identifier as written or, for less, as its parts in a row."""
        if UNSPACED_RUN.match(text):
            return self.piece(text) if len(text) <= 2 else self.phrase(text)
        atoms = atoms_of(text)
        whole = self.word(fold(text), prefix)
        if atoms != [text]:
            return maximum(whole, scaled(self.phrase(text, prefix), _LOOSE_SHARE / len(atoms)))
        if parts := parts_of(text):
            in_identifiers = self.all_of(self.terms([part_term(stem(p))]) for p in parts)
            loose = maximum(in_identifiers, self.phrase(" ".join(parts), prefix))
            return maximum(whole, scaled(loose, _LOOSE_SHARE / len(parts)))
        return whole

    def phrase(self, text: str, prefix: bool = False) -> Scores:
        """Match these words in a row."""
        words: list[str] = []  # as they must stand in a row
        units: list[str] = []  # as they are scored: words, and pairs of characters
        for compound in compounds(text):
            unspaced = UNSPACED_RUN.match(compound)
            atoms = list(compound) if unspaced else list(map(fold, atoms_of(compound)))
            words.extend(atoms)
            units.extend((unspaced and pairs_of(compound)) or atoms)
        candidates = self.all_of(
            self.piece(unit)
            if UNSPACED_RUN.match(unit)
            else self.word(unit, prefix and number == len(units))
            for number, unit in enumerate(units, 1)
        )
        if len(words) < 2 or not hit_count(candidates):
            return candidates
        head, last = " ".join(map(stem, words[:-1])), words[-1]
        phrases = [(f"{head} {stem(last)}", False)]
        if prefix:
            # `runni` begins `running`, but not its stem.
            terms = set(self.reader.words_starting(last, 200).values())
            phrases += [(f"{head} {term}", False) for term in terms if not term.startswith(last)]
            phrases.append((f"{head} {last}", True))
        candidates *= self.reader.with_phrase(phrases)
        return candidates

    def node(self, node: Node) -> Scores:
        """Match explicit syntax. It is strict: no partial hits and no spelling correction."""
        match node:
            case Word(text, starred, being_typed) if found := compounds(text):
                return self.all_of(
                    self.compound(compound, (starred or being_typed) and number == len(found))
                    for number, compound in enumerate(found, 1)
                )
            case Phrase(text, prefix):
                return self.phrase(text, prefix)
            case FilterNode():
                filters = apply_filter(node, UNFILTERED) or UNFILTERED
                return _unscored(self.reader.passing(filters))
            case Not(operand) if not isinstance(operand, Word) or compounds(operand.text):
                # What is excluded is neither highlighted nor taken as a prefix while it is typed.
                if isinstance(operand, Word):
                    operand = Word(operand.text, operand.starred)
                return _unscored(self.table.live & (Matcher(self.reader).node(operand) == 0))
            case AllOf(operands):
                return self.all_of(map(self.node, operands))
            case AnyOf((first, *others)):
                total = self.node(first)
                for operand in others:
                    total += self.node(operand)
                return total
        return _unscored(self.table.live)  # punctuation alone matches everything

    def all_of(self, matches: Iterable[Scores]) -> Scores:
        """Sum the matches, keeping only the slots that are in all of them."""
        total = None
        for match in matches:
            if total is None:
                total = match
            else:
                in_both = np.minimum(total, match) > 0
                total += match
                total *= in_both
        return self.no_match() if total is None else total

    def correct_spelling(self, word: str, cautious: bool) -> str | None:
        """Find the commonest indexed word that is one typo away, or two for a long word.

        Be `cautious` in a question, whose everyday words are often rightly spelt and in no entry.
        """
        if len(word) < _MIN_RESPELT or not word.isalpha():
            return None
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        typos = 2 if len(word) >= _LONG_WORD and not cautious else 1
        vocabulary = self.reader.words_of_length(len(word) - typos, len(word) + typos)
        near = process.extract(word, vocabulary, scorer=OSA.distance, score_cutoff=typos, limit=20)
        choices = [
            (distance, sorted(other) != sorted(word), -matching, other)
            for other, distance, _ in near
            if _is_likely_typo(word, other, cautious)
            and (matching := len(self._postings([stem(other)])))
        ]
        return min(choices)[-1] if choices else None

    def inflections(self, word: str, language: str) -> Scores:
        """Match every form of a word in its language. The index has only English stems."""
        root = stem(word, language)
        vocabulary = self.reader.words_starting(root, _MAX_FORMS) if len(root) > 2 else {}
        terms = {term for other, term in vocabulary.items() if stem(other, language) == root}
        self._stems.update(terms)
        return self.terms(sorted(terms | {stem(word)}))

    def related_terms(self, word: str, language: str) -> list[str]:
        """List the terms with the same root: `deployment` and `deploy`, or German compounds."""
        root = stem(word, language)
        if len(root) < _MIN_ROOT:
            return []
        pieces = [word[:end] for end in range(_MIN_ROOT, len(word))]
        if language == "german":
            longer = self.reader.words_containing(root, _MAX_FORMS)
            pieces += [word[start:] for start in range(3, len(word) - _MIN_ROOT + 1)]
        else:
            longer = self.reader.words_starting(root, _MAX_FORMS)
        return sorted({*longer.values(), *map(stem, pieces)} - {stem(word)})


def _is_likely_typo(typed: str, meant: str, cautious: bool) -> bool:
    """Judge a correction. Many short words differ by a letter, and the first is rarely mistyped."""
    if sorted(typed) == sorted(meant):
        return True
    long_enough = max(len(typed), len(meant)) >= (_LONG_WORD if cautious else _MIN_RESPELT + 1)
    return long_enough and meant.isalpha() and typed[0] == meant[0]


def _unscored(mask: Mask) -> Scores:
    return np.multiply(mask, _MIN_SCORE, dtype=np.float32)

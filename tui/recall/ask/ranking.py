"""Rank passages against a question, and judge whether each bears on it or answers it."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recall.ask.evidence import statements_of
from recall.ask.question import Intent, Question, QuestionTerm
from recall.model.passage import Passage, PassageKind
from recall.search import bm25
from recall.search.passages import PassageIndex
from recall.store.connection import Database
from recall.text.terms import UNSPACED_RUN, stem, stems

_Values = NDArray[np.float64]

# How likely each kind is to hold the answer, for each Intent in its order.
_PRIORS = {
    PassageKind.MEMORY: (1.2, 1.0, 0.85, 0.6, 1.0),
    PassageKind.GUIDE: (1.1, 0.9, 0.7, 0.5, 1.0),
    PassageKind.DOC: (1.0, 0.9, 0.7, 0.5, 0.3),
    PassageKind.DECISION: (1.0, 1.15, 1.15, 1.0, 0.3),
    PassageKind.RECORD: (0.65, 0.85, 0.85, 0.75, 0.2),
    PassageKind.ASIDE: (0.75, 0.7, 0.6, 0.4, 0.1),
    PassageKind.MANIFEST: (0.9, 0.5, 0.5, 0.4, 0.1),
    PassageKind.COMMIT: (0.55, 1.0, 1.1, 1.1, 0.1),
    PassageKind.CONVERSATION: (0.65, 0.95, 0.85, 0.6, 0.1),
    PassageKind.NOT_IN_FORCE: (0.65, 0.85, 0.85, 0.75, 0.1),
}
_SHORTLIST, _OLDEST_READ = 30, 100
_MANY_SUBJECTS = 3
_GENERIC_SHARE, _NEAR_SHARE = 0.5, 0.7
_RARITY_POWER, _COVERAGE_POWER = 0.6, 0.5
_PAIR_SHARE = 0.08  # of a word, for two that stand side by side as in the question
_REASON_GAIN, _CODE_GAIN = 1.25, 1.15
# A name such as `go-git` is searched for by its parts, which by themselves mean something else.
_COMPOUND, _COMPOUND_GAIN = re.compile(r"\b[a-z0-9]++(?:-[a-z0-9]++)+"), 1.5
_FOLDER_SHARE, _MAX_FOLDERS = 0.93, 4
_OPENING_GAIN, _OPENING_LINES = 0.3, 50
_REASON = re.compile(
    r"(?i)\b(?:because|since|so that|due to|caus\w+|reasons?|rationale|why|motivation|problem"
    r"|otherwise|avoid\w*|prevent\w*|in order to|therefore|decision|decided|chosen?)\b"
    r"|, so\b|因为|原因|避免|为了"
)
_YEAR_OR_VERSION = re.compile(r"(?<!\d)20\d\d|\d\.\d+\.\d|\bv\d")
_DATED_TEXT = re.compile(r"(?i)\b20\d\d-\d\d|\b(?:in|since) (?:\w+ )?(?:20\d\d|v?\d+\.\d)")
# A word is weighed as if among this many more passages, or in a small store none would be rare.
_UNSEEN_PASSAGES = 500
_RARE_NAME = 0.01  # of the passages
# The share of the question that a passage must cover to bear on it, to answer it, and to answer it
# although it has only one of the subjects, or has few and the project never uses another.
_BEARS, _ANSWERS, _ANSWERS_ANYWAY = 0.3, 0.4, 0.65


class RankedPassage(NamedTuple):
    passage: Passage
    score: float
    terms: frozenset[QuestionTerm]
    answers: bool


class _TermMatches:
    """For each term of a question, its score in each slot and its weight in the question."""

    def __init__(self, question: Question, index: PassageIndex) -> None:
        table = index.table
        found = [
            index.word(term.name or term.word, term.words, term.near_words, question.language)
            for term in question.terms
        ]
        question.add_corrections(index.corrections)
        self.terms = terms = question.terms
        scores = np.array([scores for scores, _ in found])
        exact = np.array([as_asked for _, as_asked in found])
        counts, with_near = exact.sum(1), (scores > 0).sum(1)

        def rarity(matching: NDArray[np.int64]) -> _Values:
            return np.array([bm25.idf(n, table.count + _UNSEEN_PASSAGES) for n in matching])

        # Of the pairs of characters in a Chinese question, many only straddle two words.
        is_pair = np.array([bool(UNSPACED_RUN.match(term.word)) for term in terms])
        is_weak = np.array([term.generic for term in terms]) | is_pair & (counts == 0)
        # A word is less telling than its rarity says if the project has another for the same.
        telling = rarity((counts + with_near) // 2)
        self.weights = np.where(is_weak, _GENERIC_SHARE, 1) * telling
        self.presence = np.maximum(exact, (scores > 0) * _NEAR_SHARE)
        self.coverage: _Values = self.weights @ self.presence / self.weights.sum()
        # Rarity counts for less than in a search: many a rare word is only the asker's wording.
        shares = self.weights / telling ** (1 - _RARITY_POWER) / rarity(counts)
        self.scores: _Values = shares @ scores
        # An unknown noun is a subject that the project lacks. A verb is just the asker's wording.
        is_noun = np.array([not term.word.endswith(("ed", "ing", "ly")) for term in terms])
        self._unknown = (counts == 0) & ~is_weak & is_noun
        is_name = np.array([len(t.name) > 2 or t.name[1:].isdigit() for t in terms])
        self._needed = is_name & (counts <= _RARE_NAME * table.count + 1)
        self._subjects = ~is_weak

    def bears(self) -> NDArray[np.bool_]:
        """Flag the passages that have the question's rare names, and more than one stray word."""
        has = self.presence > 0
        subjects = int(self._subjects.sum())
        enough = has[self._subjects].sum(0) >= min(subjects, 1 + (subjects > 2))
        covers = self.coverage >= (_BEARS if subjects else _ANSWERS_ANYWAY)
        flags: NDArray[np.bool_] = has[self._needed].all(0) & enough & covers
        return flags

    def answers(self, slot: int, in_one_statement: float, kind: PassageKind) -> bool:
        has = self.presence[:, slot] > 0
        is_thin = has[self._subjects].sum() < min(self._subjects.sum(), 2)
        lacks_a_subject = self._unknown.any() and has[self._subjects].sum() < _MANY_SUBJECTS
        # Conversations touch on everything, so some passage of them has a few of any words.
        is_doubtful = is_thin or lacks_a_subject or kind is PassageKind.CONVERSATION
        least = _ANSWERS_ANYWAY if is_doubtful else _ANSWERS
        is_scattered = self.coverage[slot] + in_one_statement < 2 * _ANSWERS
        is_one_word = is_thin and has.sum() < 2
        return bool(self.coverage[slot] >= least and not (is_scattered or is_one_word))


def rank(
    cache: Database,
    question: Question,
    more: Sequence[Passage],
    admit: Callable[[Passage], Passage | None],
) -> list[RankedPassage]:
    """List the passages that bear on a question, best first. `admit` may reject or alter one."""
    with cache.snapshot():
        index = PassageIndex(cache, more)
        table = index.table
        if not (question.terms and table.count):
            return []
        matches = _TermMatches(question, index)
        scores = matches.scores
        for first, second in pairwise(term.word for term in question.terms):
            adjacent = index.with_pair(first, second) & table.live
            scores[adjacent] += _PAIR_SHARE * bm25.idf(int(adjacent.sum()), table.count)
        priors = np.array([_PRIORS[kind][question.intent] for kind in sorted(_PRIORS)])
        scores *= matches.coverage**_COVERAGE_POWER * priors.take(table.columns["level"])
        slots = matches.bears().nonzero()[0]
        newest = -table.columns["created"][slots].astype(np.int64)
        slots = slots[np.lexsort((newest, -scores[slots]))[:_SHORTLIST]]
        passages = index.passages(slots.tolist())
        beginning = _first_commit(question, index, matches)
    found, compounds = [], set(_COMPOUND.findall(question.text.casefold()))
    for slot, read in zip(slots.tolist(), passages, strict=True):
        passage = read and admit(read)
        if passage and (question.intent is not Intent.WHEN or _is_dated(passage)):
            together = _in_one_statement(question, matches.weights, passage)
            score = scores[slot] * (1 + together)
            score *= _form_gain(question, passage) * _prominence(passage)
            score *= _COMPOUND_GAIN ** sum(each in passage.whole.casefold() for each in compounds)
            present = zip(question.terms, matches.presence[:, slot], strict=True)
            terms = frozenset(term for term, share in present if share)
            answers = matches.answers(slot, together, passage.kind)
            found.append(RankedPassage(passage, score, terms, answers))
    found.sort(key=lambda each: -each.score)
    if beginning:  # later commits say more about a thing, but only the first one dates it
        best = found[0].score if found else 1
        found.insert(0, RankedPassage(beginning, best, frozenset(question.terms), answers=True))
    return found


def _first_commit(question: Question, index: PassageIndex, matches: _TermMatches) -> Passage | None:
    """Find the oldest commit whose subject line names the thing whose beginning is asked for."""
    if not (subjects := question.beginning_of):
        return None
    columns = index.table.columns
    has_all = (matches.presence[[term in subjects for term in matches.terms]] == 1).all(0)
    slots = (has_all & (columns["level"] == PassageKind.COMMIT)).nonzero()[0]
    oldest = slots[np.lexsort((slots, columns["created"][slots]))[:_OLDEST_READ]]
    commits = filter(None, index.passages(oldest.tolist()))
    return next((each for each in commits if subjects <= question.terms_in(each.title)), None)


def _is_dated(passage: Passage) -> bool:
    """Tell whether a passage can say when. A file's own time says nothing about its text."""
    in_heading = _YEAR_OR_VERSION.search(f"{passage.place} {passage.above} {passage.title}")
    return not passage.is_in_file or bool(in_heading or _DATED_TEXT.search(passage.text))


def _in_one_statement(question: Question, weights: _Values, passage: Passage) -> float:
    """Return the largest share of a question that one statement covers, with the title."""
    near = [set(map(stem, term.near_words)) for term in question.terms]
    in_title = set(stems(passage.title))

    def covered(statement: str) -> float:
        words = in_title.union(stems(statement))
        shares = [
            1 if term.stems & words else _NEAR_SHARE * bool(others & words)
            for term, others in zip(question.terms, near, strict=True)
        ]
        return float(weights @ shares / weights.sum())

    return max(map(covered, statements_of(passage.text) or [""]))


def _form_gain(question: Question, passage: Passage) -> float:
    """Favour the form of an answer: a reason for "why", and code for "how"."""
    if question.intent in (Intent.WHY, Intent.WHY_CHANGED):
        is_code = passage.text.startswith("```")
        return 1 / _REASON_GAIN if is_code else _REASON_GAIN if _REASON.search(passage.whole) else 1
    return _CODE_GAIN if question.intent is Intent.HOW and "`" in passage.whole else 1


def _prominence(passage: Passage) -> float:
    """Favour what a reader meets first: the files near the root, and the start of each."""
    if not passage.is_in_file or Path(passage.place).is_absolute():
        return 1
    folders = min(passage.place.count("/"), _MAX_FOLDERS)
    return _FOLDER_SHARE**folders * (1 + _OPENING_GAIN / (1 + passage.line / _OPENING_LINES))

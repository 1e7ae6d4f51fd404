"""Finding the memories that clearly bear on a prompt.

A search ranks, and always has a first hit. Here the question is whether the words that an entry
shares with the prompt could be chance, so each entry gets odds, and most prompts get nothing. The
weights below were fitted to labelled prompts; docs/agents.md has the data and the results.
"""

import heapq
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property
from itertools import chain, pairwise
from typing import NamedTuple

from recall.model.entry import Entry
from recall.model.view import Filters, Scope
from recall.reminders import rarity
from recall.reminders.candidates import DETAILS_READ, Candidate, eligible_ids, read_current
from recall.search import holders
from recall.store import entries, index
from recall.store.connection import Database
from recall.text import terms
from recall.text.overlap import body_of


class Signs(NamedTuple):
    """What speaks for or against an entry. The last six are the same for all entries."""

    shared: float  # the weights of the shared words, each further one counting less
    pairs: float  # words that stand side by side in both, up to two
    topic: float  # the share of its topic that the prompt has
    repeated: float  # telling words that it uses more than once, up to three
    lone_word: float
    vague: float  # at most one telling word, and no question
    entry_size: float  # in doublings, like the next two: more words meet more often by chance
    prompt_size: float
    crowd: float  # the entries that share any word
    question: float  # it opens with a question word
    follow_up: float  # it points at something in the conversation: "this", "again"
    reply: float  # it opens like an answer or an order: "ok", "can you"
    usual_size: float = 0  # of the entries that were read: among long notes, length counts less


_WEIGHTS = Signs(
    shared=0.36,
    pairs=1.23,
    topic=0.87,
    repeated=0.46,
    lone_word=-1.89,
    vague=-1.56,
    entry_size=-0.9,
    prompt_size=-1.62,
    crowd=-0.49,
    question=1.06,
    follow_up=-0.77,
    reply=-0.75,
    usual_size=0.5,
)
_BAR = -8.3
# Beside a much better entry, a weaker one is noise.
_BEHIND_THE_BEST = 2.0

_TOPIC_GAIN, _EACH_FURTHER_WORD = 1.4, 0.7
_FOLLOW_UP = {"this", "that", "these", "those", "here", "now", "again", "also", "too", "still"}
_FOLLOW_UP |= {"then", "just", "instead"}
_REPLY = {"can", "could", "would", "ok", "okay", "yes", "yeah", "no", "so", "and", "but", "i"}
_REPLY |= {"let", "lets"}
_EXTENSION = re.compile(r"(?<=\w\w)\.[a-z]{1,4}$")
_ADDRESS = re.compile(r"https?://\S+")
_BREAK = re.compile(r"\n|(?<=[.!?])\s|[。！？]")

_PROMPT_READ = 1_500
_POSTINGS_READ = 30_000
_SLOTS_LOOKED_UP, _ENTRIES_READ = 200, 16
_WORDS_NAMED = 6


def bearing_on(db: Database, project: str, text: str) -> list[Candidate]:
    """List the entries that bear on a prompt, the best first."""
    prompt = Prompt(text)
    found = sorted(matches(db, project, prompt), key=lambda match: -match.odds)
    least = max(0, found[0].odds - _BEHIND_THE_BEST) if found else 0
    return [
        Candidate(match.entry, prompt.reason(match), prompt.weight_in)
        for match in found
        if match.odds >= least
    ]


class Match(NamedTuple):
    entry: Entry
    shared: list[str]  # the telling terms, the weightiest first
    signs: Signs

    @property
    def odds(self) -> float:
        """How far it is over the bar, as the logarithm of a factor."""
        return sum(map(math.prod, zip(_WEIGHTS, self.signs, strict=True))) - _BAR


class Prompt:
    """A prompt's terms. Their `weights` and the `crowd` are known once the store has been asked."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._atoms = terms.ATOM.findall(terms.fold(text[:_PROMPT_READ]))
        words = list(_subject_words(text[:_PROMPT_READ], terms.language_of(self._atoms)))
        sequence = list(map(terms.stem, words))
        self.words = dict(zip(sequence, words, strict=True))  # by their terms
        self._pairs = {
            pair for pair in pairwise(sequence) if not all(map(rarity.is_everyday, pair))
        }
        self.weights: dict[str, float] = {}
        self.crowd = 0.0

    @cached_property
    def starts(self) -> dict[str, str]:
        """For each term, how all of its words start: `retri` is also the stem of "retry"."""
        return {term: term.removesuffix("i") if len(term) > 3 else term for term in self.words}

    def weight_in(self, text: str) -> float:
        return sum(self.weights[term] for term in self.words.keys() & self._stems(text))

    def _stems(self, text: str) -> list[str]:
        folded = terms.fold(text)
        return terms.stems(text) if any(map(folded.__contains__, self.starts.values())) else []

    def match(self, entry: Entry) -> Match:
        own, body = self.words.keys(), body_of(entry)
        topic, title = terms.stems(entry.topic), set(terms.stems(entry.topic.partition(" · ")[0]))
        sentences = list(map(self._stems, _BREAK.split(body)))
        uses = Counter(chain(topic, *sentences))
        held = own & {*uses, *terms.stems(" ".join(entry.tags))}
        weights = {t: self.weights[t] * (_TOPIC_GAIN if t in topic else 1) for t in sorted(held)}
        shared = sorted(weights, key=lambda term: -weights[term])
        telling = [term for term in shared if not rarity.is_everyday(term)]
        pairs = {pair for each in (topic, *sentences) for pair in pairwise(each)} & self._pairs
        signs = Signs(
            sum(weights[term] * _EACH_FURTHER_WORD**rank for rank, term in enumerate(shared)),
            min(len(pairs), 2),
            sum(not rarity.is_everyday(term) for term in own & title) / max(len(title), 1),
            min(sum(uses[term] > 1 for term in telling), 3),
            len(shared) < 2,
            len(telling) < 2 and not self._text.endswith(("?", "？")),
            min(math.log2(len(f"{entry.topic}{body}".encode(errors="replace")) / 9 + 10), 8),
            *self._own_signs,
        )
        return Match(entry, telling or shared, signs)

    @cached_property
    def _own_signs(self) -> tuple[float, float, bool, bool, bool]:
        unspaced = sum(map(len, terms.UNSPACED_RUN.findall(self._text[:_PROMPT_READ])))
        return (
            math.log2(len(self._atoms) + unspaced / 3 + 4),
            math.log2(self.crowd + 4),
            not terms.QUESTION_WORDS.isdisjoint(self._atoms[:2]),
            not _FOLLOW_UP.isdisjoint(self._atoms),
            not _REPLY.isdisjoint(self._atoms[:1]),
        )

    def reason(self, match: Match) -> str:
        words = ", ".join(f"“{self.words[term]}”" for term in match.shared[:_WORDS_NAMED])
        notes = (
            f"It shares {words} with the prompt.",
            "Some stand side by side in both." if match.signs.pairs else "",
            "The prompt names its topic." if match.signs.topic >= 0.5 else "",
        )
        return " ".join(filter(None, notes))


def _subject_words(text: str, language: str) -> Iterable[str]:
    """Yield the words that may tell the subject. `GitHub` and `README.md` are one word each."""
    ignored = terms.STOP_WORDS["english"] | terms.STOP_WORDS[language]
    for compound in terms.compounds(_ADDRESS.sub(" ", text)):
        if terms.UNSPACED_RUN.match(compound):
            yield from terms.pairs_of(compound)
        elif terms.fold(compound) not in ignored:
            for word in map(terms.fold, terms.atoms_of(_EXTENSION.sub("", compound))):
                if word not in ignored and len(word) > (2 if word.isdigit() else 1):
                    yield word


def matches(db: Database, project: str, prompt: Prompt) -> list[Match]:
    """Weigh the prompt's words by the store, and judge the few entries that share the most."""
    if all(map(rarity.is_everyday, prompt.words)):
        return []
    with db.snapshot():
        postings = holders.postings_by_term(db, list(prompt.words))
        waiting = _terms_of_waiting(db, project, prompt)
        total = entries.count(db, Filters())
        for term, own in postings.items():
            holding = holders.count(own) + sum(term in held for held, _ in waiting.values())
            prompt.weights[term] = rarity.weight(term, holding, total)
        sums = _sums_by_slot(postings, prompt.weights)
        indexed = max(len(sums), *map(holders.count, postings.values()))
        share = entries.count(db, Filters(scope=Scope(project))) / max(total, 1)
        prompt.crowd = indexed * share + len(waiting)

        best = heapq.nlargest(_SLOTS_LOOKED_UP, sums, key=sums.__getitem__)
        rough = {
            entry_id: sums[slot] - math.log2(length + 10)
            for slot, (entry_id, length) in zip(
                best, holders.ids_and_lengths(db, best), strict=True
            )
        }
        for entry_id, (held, length) in waiting.items():
            rough[entry_id] = sum(map(prompt.weights.__getitem__, held)) - math.log2(length + 10)
        ids = heapq.nlargest(
            _ENTRIES_READ, eligible_ids(db, project, list(rough)), key=rough.__getitem__
        )
        found = list(map(prompt.match, read_current(db, ids)))
    usual_size = sum(match.signs.entry_size for match in found) / max(len(found), 1)
    return [match._replace(signs=match.signs._replace(usual_size=usual_size)) for match in found]


def _sums_by_slot(postings: dict[str, bytes], weights: dict[str, float]) -> dict[int, float]:
    """Sum the weights of each slot's terms. In a large store the commonest terms are left out."""
    sums: defaultdict[int, float] = defaultdict(float)
    room = _POSTINGS_READ
    for term in sorted(postings, key=lambda term: len(postings[term])):
        if (room := room - holders.count(postings[term])) < 0:
            break
        plain, gained = weights[term], weights[term] * _TOPIC_GAIN
        for slot, in_topic in holders.slots_in(postings[term]):
            sums[slot] += gained if in_topic else plain
    return sums


def _terms_of_waiting(
    db: Database, project: str, prompt: Prompt
) -> dict[int, tuple[set[str], int]]:
    """For each entry that the index has yet to see, guess its terms and its number of words."""
    found = {}
    waiting = index.pending_ids(db)
    for entry in entries.many(db, waiting and eligible_ids(db, project, waiting), DETAILS_READ):
        text = terms.fold(f"{entry.topic} {' '.join(entry.tags)} {entry.summary} {entry.details}")
        if held := {term for term, start in prompt.starts.items() if _starts_word(start, text)}:
            found[entry.id] = held, text.count(" ")
    return found


def _starts_word(start: str, text: str) -> bool:
    at = text.find(start)
    while at > 0 and "a" <= text[at - 1] <= "z" and start.isascii():
        at = text.find(start, at + 1)
    return at >= 0

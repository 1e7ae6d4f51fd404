"""Score passages with the engine that ranks entries.

The index is that of a project's cache. Passages from elsewhere, such as entries and messages, are
encoded in memory and follow its slots, so that all are scored on one scale.
"""

from collections.abc import Sequence

from recall.model.passage import Passage
from recall.search.index_format import TokenCache, encode_entries
from recall.search.index_reader import IndexReader, Mask, Scores, SlotTable
from recall.search.matching import Matcher
from recall.search.query import UNFILTERED, Query, Word
from recall.search.ranking import WordScores
from recall.store import index, passage_cache
from recall.store.connection import Database
from recall.text.terms import fold, stem, stems

_TITLE_GAIN = 0.15
_NEAR_SHARE = 0.6


class PassageIndex:
    """The cached passages and some `more`. Use it inside a snapshot of the cache."""

    def __init__(self, cache: Database, more: Sequence[Passage]) -> None:
        saved = SlotTable(index.records_from(cache, 0))
        first_id = int(saved.ids.max(initial=0)) + 1
        self._cache, self._more = cache, dict(enumerate(more, first_id))
        added = [passage_cache.as_entry(*each) for each in self._more.items()]
        unsaved = [encode_entries(added, saved.size, TokenCache())] if added else []
        self._matcher = Matcher(IndexReader(cache, saved, *unsaved), _TITLE_GAIN)
        self.table = self._matcher.table
        self.corrections: dict[str, str] = {}

    def word(
        self, text: str, same: Sequence[str], near: Sequence[str], language: str
    ) -> tuple[Scores, Mask]:
        """Score a word of a question, the words that mean the `same` and, for less, `near` ones.

        Also flag the passages that have more than a near word, or one of the same root.
        """
        found = WordScores(self._matcher, Query(UNFILTERED, (), (Word(text),), True, language))
        self.corrections |= found.corrections
        meant = found.corrections.get(fold(text), text)
        as_asked = self._with_others(self._matcher.compound(meant), same, 1) > 0
        match = self._with_others(found.scores, same, 1)
        as_asked = as_asked if language == "english" else match > 0
        return self._with_others(match, near, _NEAR_SHARE), as_asked

    def _with_others(self, match: Scores, words: Sequence[str], share: float) -> Scores:
        terms = sorted({term for word in words for term in stems(word)[:1]})
        return self._matcher.with_variant(match, terms, share)

    def with_pair(self, first: str, second: str) -> Mask:
        """Flag the passages in which these two words stand side by side."""
        return self._matcher.reader.with_phrase([(f"{stem(first)} {stem(second)}", False)])

    def passages(self, slots: Sequence[int]) -> list[Passage | None]:
        """Read passages. One that another process has just deleted is None."""
        ids = self.table.ids[list(slots)].tolist()
        saved = passage_cache.many(self._cache, ids)
        return [self._more.get(each) or saved.get(each) for each in ids]

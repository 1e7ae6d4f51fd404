"""Searching and listing conversations, for every front end."""

import re
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from recall.model.conversation import Conversation, ConversationHit, Message
from recall.model.errors import InvalidInput, NotFound
from recall.model.secrets import mask
from recall.model.text import one_line, storable
from recall.model.view import Filters, Scope, View
from recall.search import highlight
from recall.search.highlight import MatchedTerms
from recall.search.query import Query, parse
from recall.store import index, projects
from recall.store.connection import Database
from recall.store.conversations import reading
from recall.store.conversations.opening import existing_file
from recall.text.periods import Period, named_period

_SNIPPET_WIDTH = 200
_AMBIGUOUS_SHOWN = 3
_MARKUP = re.compile(r"\*\*|```\w* ?|(?:^|(?<= ))#{2,6} |^# |\|[-|: ]{3,}\| ?")


@dataclass(frozen=True, slots=True)
class ConversationResults:
    """The numbers of the conversations that were found, in order. `hits` reads some of them.

    `passages` lists the ids of a conversation's messages that match, the best first.
    """

    numbers: Sequence[int] = ()
    partial: Container[int] = ()
    exact: int = 0  # how many have every word
    passages: Callable[[int], list[int]] = lambda number: []
    terms: MatchedTerms = field(default_factory=MatchedTerms)
    corrected: str | None = None
    period: Period | None = None  # the time that was asked for, if no subject was
    complete: bool = True  # whether the index covers every message yet

    def hits(self, db: Database, offset: int, limit: int) -> list[ConversationHit]:
        file = existing_file(db)
        if file is None:
            return []
        with file.snapshot():
            found = reading.many(file, self.numbers[offset : offset + limit])
            best = {each.number: self.passages(each.number)[:1] for each in found}
            messages = reading.messages_by_id(file, (at for ids in best.values() for at in ids))
        return [
            self._hit(each, *filter(None, map(messages.get, best[each.number]))) for each in found
        ]

    def _hit(self, conversation: Conversation, passage: Message | None = None) -> ConversationHit:
        partial = conversation.number in self.partial
        if passage is None:
            return ConversationHit(conversation, partial=partial)
        text = f"{passage.text}\n{passage.output}\n{passage.changed}".strip()
        line, lead = highlight.best_snippet(mask(text).text, self.terms, _SNIPPET_WIDTH)
        snippet, lead = _MARKUP.sub("", line), len(_MARKUP.sub("", line[:lead]))
        return ConversationHit(conversation, snippet, passage.id, partial, lead)


def search(db: Database, view: View, now: datetime | None = None) -> ConversationResults:
    """Rank the conversations that match a view, or list them if its query has only filters.

    With any `sort`, those that have every word are listed newest first.
    """
    results = _search_in_period(db, view, now or datetime.now())
    if view.sort and (file := existing_file(db)):
        newest_first = reading.numbers_passing(file, Filters())
        places = {number: place for place, number in enumerate(newest_first)}
        numbers = sorted(results.numbers, key=lambda n: (n in results.partial, places.get(n, 0)))
        return replace(results, numbers=numbers)
    return results


def _search_in_period(db: Database, view: View, now: datetime) -> ConversationResults:
    text, query = view.query, parse(view.query, view.filters)
    file = existing_file(db)
    if file is None:
        return ConversationResults()
    period = named_period(query.text, now)
    if period is None or (period.rest and not query.question):
        return _search(db, file, query, text)
    asked = replace(parse(period.rest, query.filters), strict=query.strict, question=query.question)
    during = replace(query.filters, since=period.since, before=period.before)
    if period.rest:  # it may have been talked about later, so the time only counts in its favour
        return _search(db, file, asked, period.rest, during)
    return replace(_search(db, file, replace(asked, filters=during), text), period=period)


def _search(
    db: Database, file: Database, query: Query, text: str, favoured: Filters | None = None
) -> ConversationResults:
    def passing(filters: Filters) -> list[int]:
        return reading.numbers_passing(file, under_own_names(db, filters))

    with file.snapshot():
        if not query.ranked:
            numbers = passing(query.filters)
            return ConversationResults(numbers, exact=len(numbers))
        from recall.search.conversations import rank_conversations  # numpy is slow to load
        from recall.search.ranking import corrected_query

        ranked = rank_conversations(file, query, passing, favoured)
        numbers, partial = ranked.numbers(), ranked.partial_numbers()
        return ConversationResults(
            numbers,
            partial,
            len(numbers) - len(partial),
            ranked.passages,
            ranked.ranking.terms,
            corrected_query(text, ranked.ranking.corrections),
            complete=not index.state(file).has_pending,
        )


def under_own_names(db: Database, filters: Filters) -> Filters:
    """Replace a project's alias, which only the store knows, by its own name."""

    def named(scope: Scope) -> Scope:
        return replace(scope, project=scope.project and projects.canonical(db, scope.project))

    within = filters.within and named(filters.within)
    return replace(filters, scope=named(filters.scope), within=within)


def by_id(db: Database, start: str) -> Conversation:
    """Find the one conversation whose id begins like this."""
    file, start = existing_file(db), storable(start.strip())
    found = reading.starting_with(file, start, _AMBIGUOUS_SHOWN + 1) if file and start else []
    if not found:
        raise NotFound(
            f"No conversation's id starts with '{one_line(start[:80])}':"
            " 'recall conversations --all' lists them."
        )
    if len(found) > 1 and found[0].id != start:
        ids = ", ".join(each.id for each in found[:_AMBIGUOUS_SHOWN])
        more = ", …" if found[_AMBIGUOUS_SHOWN:] else ""
        raise InvalidInput(f"Several ids start with '{start}' ({ids}{more}): give more of one.")
    return found[0]

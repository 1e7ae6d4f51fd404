"""Search the entries, for every front end, and suggest what to try when nothing is found."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from recall.model.progress import Progress
from recall.model.text import count
from recall.model.view import EVERYTHING, Archived, Filters, Hit, View
from recall.search.highlight import MatchedTerms
from recall.search.indexer import catch_up
from recall.search.query import AllOf, Phrase, Query, Word, parse, positive_leaves
from recall.store import entries, vectors
from recall.store.connection import Database

if TYPE_CHECKING:
    from recall.search.ranking import Ranking


@dataclass(slots=True)
class Results:
    """The results of a search. `hits` holds the first few, and `page` fetches any others."""

    total: int
    exact: int  # how many are not partial
    ids: Callable[[Database, int, int], list[int]]  # from an offset on, up to a limit
    hits: list[Hit] = field(default_factory=list)
    terms: MatchedTerms = field(default_factory=MatchedTerms)
    corrected: str | None = None  # the query as it was searched for, if its spelling was corrected
    complete: bool = True  # whether the index covers every entry yet
    refinable: bool = False  # whether searching again with `meaning` may find more
    _ranking: Ranking | None = None

    def among(self, ids: list[int]) -> list[int]:
        """Return those of `ids` that a query with words found, the best first."""
        return self._ranking.among(ids) if self._ranking else []

    def page(self, db: Database, offset: int, limit: int) -> list[Hit]:
        with db.snapshot():
            found = entries.many(db, self.ids(db, offset, limit))
        return self._ranking.hits(found, self.corrected) if self._ranking else list(map(Hit, found))


def search(
    db: Database,
    view: View,
    limit: int = 20,
    wait: bool = True,
    progress: Progress | None = None,
    meaning: bool = True,
    rerank: bool = True,
) -> Results:
    """Rank the entries that match a view, or just list them if its query has only filters.

    Without `wait`, use the index as far as it is built. Without `meaning`, use no model. Without
    `rerank`, spare the model's slow second look at the best hits of a question.
    """
    query = parse(view.query, view.filters)
    if query.ranked and wait:
        catch_up(db, progress)
        if meaning and query.words and vectors.model(db) and not db.in_transaction:
            from recall.search.semantic import embed_newest

            embed_newest(db)
    with db.snapshot():
        results = (
            _rank_entries(db, view, query, wait, meaning, rerank)
            if query.ranked
            else _list_entries(db, view, query)
        )
        results.hits = results.page(db, 0, limit) if limit else []
    return results


def _list_entries(db: Database, view: View, query: Query) -> Results:
    def ids(db: Database, offset: int, limit: int) -> list[int]:
        return entries.matching_ids(db, query.filters, view.listing_order, limit, offset)

    total = entries.count(db, query.filters)
    return Results(total, total, ids)


def _rank_entries(
    db: Database, view: View, query: Query, wait: bool, meaning: bool, rerank: bool
) -> Results:
    # numpy takes a while to load, and listing has no need of it.
    from recall.search.index_reader import open_index
    from recall.search.ranking import corrected_query, rank

    reader, complete = open_index(db, whole=wait)
    has_model = bool(query.words and vectors.model(db))
    blend = None
    if has_model and meaning:
        from recall.search.semantic import blend_for

        blend = blend_for(db, reader, query, rerank)
    ranking = rank(reader, query, blend, near_words=True)
    by_column = reader.sorted_by(view.sort, ranking.scores > 0) if view.sort else None

    def ids(_db: Database, offset: int, limit: int) -> list[int]:
        if by_column is None:
            return ranking.best_ids(offset + limit)[offset:]
        return list(ranking.table.ids[by_column[offset : offset + limit]].tolist())

    total = ranking.total
    return Results(
        total=total,
        exact=total - len(ranking.partial),
        ids=ids,
        terms=ranking.terms,
        corrected=corrected_query(view.query, ranking.corrections),
        complete=complete,
        refinable=has_model and not meaning,
        _ranking=ranking,
    )


def advise(db: Database, view: View) -> list[str]:
    """Suggest what to add to or drop from a query that found nothing, a sentence each."""
    query = parse(view.query, view.filters)
    filters = query.filters

    def found(text: str, within: Filters) -> int:
        return search(db, View(text, within), limit=0, wait=False, meaning=False).total

    advice = []
    if filters.scope != EVERYTHING and (n := found(f"{view.query} project:all", view.filters)):
        advice.append(f"{count(n, 'result')} in other projects: add project:all.")
    if filters.archived is Archived.EXCLUDE and (
        n := found(f"is:archived {view.query}", view.filters)
    ):
        advice.append(f"{count(n, 'result')} in the archive: add is:archived.")

    leaves = positive_leaves(AllOf((*query.strict, *query.words)))
    words = " ".join(leaf.text.strip("*") for leaf in leaves if isinstance(leaf, Word | Phrase))
    unnarrowed = Filters(scope=filters.scope, archived=filters.archived)
    if words and query.strict:
        loose = search(db, View(words, filters), limit=0, wait=False, meaning=False)
        if loose.total:
            advice.append(
                f"{count(loose.total, 'result')} for plain words: {loose.corrected or words}"
            )
    if not advice and filters != unnarrowed and (n := found(words, unnarrowed)):
        advice.append(f"{count(n, 'result')} without the filters.")
    if not advice and words and (n := found(words, Filters(archived=Archived.INCLUDE))):
        advice.append(f"{count(n, 'result')} in all of the store: add project:all is:archived.")
    return advice or (["Try fewer or other words."] if words else [])

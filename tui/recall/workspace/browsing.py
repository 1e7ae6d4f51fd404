"""Reads that only the browser needs: pages of results, counts, and the details of one entry.

The browser imports this module before its first paint, so search and the summary are imported only
by the functions that use them.
"""

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from importlib import import_module
from typing import NamedTuple

from recall.model.conflict import Conflict, Severity
from recall.model.conversation import RelatedConversation
from recall.model.entry import Entry, Twin
from recall.model.entry_text import distinct_summary
from recall.model.history import Revision
from recall.model.links import Related
from recall.model.stats import FileCount, TagCount, Totals
from recall.model.view import EVERYTHING, Archived, Filters, Scope, View
from recall.store import (
    conflicts,
    entries,
    history,
    index,
    links,
    metadata,
    origins,
    stats,
    vectors,
)
from recall.store.connection import Database
from recall.workspace.core import Workspace
from recall.workspace.paging import PAGE_ROWS, PagedRows, pages_around

_SNIPPET_WIDTH = 120
_SNIPPET_REACH = 20_000  # characters of the details that are searched for a snippet
_REVISIONS_SHOWN = 3
_BLOCK_IDS = 16 * PAGE_ROWS


class ResultRow(NamedTuple):
    """One result, its details cut short. `snippet` is the text around a hit outside the topic."""

    entry: Entry
    partial: bool = False
    conflict: Severity | None = None
    snippet: str | None = None


@dataclass
class ResultRows(PagedRows[ResultRow]):
    read_ids: Callable[[Database, int, int], list[int]] = lambda _db, _offset, _limit: []
    snippet: Callable[[str], str | None] | None = None
    refinable: bool = False  # a search by meaning may find more
    by_meaning: bool = False
    widened: bool = False  # the query reaches into every project
    store_is_empty: bool = False
    id_digits: int = 0  # of the longest id so far

    def add_page(self, page: int, rows: list[ResultRow]) -> None:
        super().add_page(page, rows)
        self.id_digits = max([self.id_digits, *(len(str(row.entry.id)) for row in rows)])


def find_rows(
    workspace: Workspace,
    view: View,
    cursor: int = 0,
    entry_id: int | None = None,
    by_meaning: bool = False,
) -> tuple[ResultRows, int]:
    """Search or list a view. Return the results, loaded around the new cursor, and that cursor.

    The cursor goes to `entry_id` if that is among the results, else to the row nearest `cursor`.
    """
    db = workspace.db
    rows = _search(db, view, by_meaning) if view.query.strip() else _list(db, view)
    if not rows.total:
        rows.store_is_empty = not entries.count(db, Filters(archived=Archived.INCLUDE))
        return rows, 0
    found = None if entry_id is None else _position_of(db, rows, entry_id, cursor)
    cursor = min(cursor, rows.total - 1) if found is None else found
    for page in pages_around(cursor):
        rows.add_page(page, read_page(workspace, rows, page))
    return rows, cursor


def read_page(workspace: Workspace, rows: ResultRows, page: int) -> list[ResultRow]:
    db, start = workspace.db, page * PAGE_ROWS
    ids = rows.read_ids(db, start, PAGE_ROWS)
    severities = conflicts.worst_severities(db, ids)
    found = entries.many(db, ids, details_limit=_SNIPPET_REACH if rows.snippet else 0)
    return [
        ResultRow(entry, position >= rows.exact, severities.get(entry.id), _snippet(rows, entry))
        for position, entry in enumerate(found, start)
    ]


def all_ids(workspace: Workspace, rows: ResultRows) -> list[int]:
    return rows.read_ids(workspace.db, 0, rows.total)


def _list(db: Database, view: View) -> ResultRows:
    total, order = entries.count(db, view.filters), view.listing_order

    @lru_cache(4)
    def block(db: Database, number: int) -> list[int]:
        """Read many pages at once, since each sort by a text reads every entry."""
        return entries.matching_ids(db, view.filters, order, _BLOCK_IDS, number * _BLOCK_IDS)

    def read_ids(db: Database, offset: int, limit: int) -> list[int]:
        number, start = divmod(offset, _BLOCK_IDS)
        if start + limit > _BLOCK_IDS:
            return entries.matching_ids(db, view.filters, order, limit, offset)
        return block(db, number)[start : start + limit]

    return ResultRows(view, total, total, read_ids=read_ids)


def _search(db: Database, view: View, by_meaning: bool) -> ResultRows:
    from recall.search import engine, highlight
    from recall.search.query import parse

    results = engine.search(db, view, limit=0, wait=False, meaning=by_meaning)
    searched_scope = parse(view.query, view.filters).filters.scope
    rows = ResultRows(
        view,
        results.total,
        results.exact,
        read_ids=results.ids,
        corrected=results.corrected,
        complete=results.complete,
        refinable=results.refinable,
        by_meaning=by_meaning,
        widened=searched_scope == EVERYTHING != view.filters.scope,
    )
    if results.terms:
        rows.find_hits = partial(highlight.spans, terms=results.terms)
        rows.snippet = partial(highlight.snippet, terms=results.terms, width=_SNIPPET_WIDTH)
    return rows


def _position_of(db: Database, rows: ResultRows, entry_id: int, near: int) -> int | None:
    """Find an entry among the results, looking around `near` before reading them all."""
    for offset, limit in ((max(near - PAGE_ROWS, 0), 2 * PAGE_ROWS), (0, rows.total)):
        if entry_id in (ids := rows.read_ids(db, offset, limit)):
            return offset + ids.index(entry_id)
    return None


def _snippet(rows: ResultRows, entry: Entry) -> str | None:
    if rows.snippet is None or rows.find_hits(entry.topic):
        return None
    return rows.snippet(entry.summary) or rows.snippet(entry.details or "")


def matching_conversations(workspace: Workspace, view: View) -> int:
    from recall.workspace.conversations import count_matching

    return count_matching(workspace, view)


def related_conversations(workspace: Workspace, entry: Entry) -> list[RelatedConversation]:
    from recall.workspace.conversations import related_to

    return related_to(workspace, entry)


def import_search() -> None:
    """Import what searching and the summary need, so that no key has to wait for it."""
    for module in ("recall.search.engine", "recall.search.ranking", "recall.search.similar"):
        import_module(module)
    import_module("recall.workspace.context")
    import_module("recall.workspace.conversations")


class Facets(NamedTuple):
    """What the sidebar can narrow by. Each list is counted within the choices of the other two."""

    filters: Filters = Filters()
    tags: Sequence[TagCount] = ()
    derived_tag_ids: Container[int] = ()
    projects: Sequence[tuple[str, int]] = ()
    files: Sequence[FileCount] = ()
    with_any_tag: int | None = None  # the number of entries if no tag were chosen
    total: int = 0
    last_change: int | None = None


def facet_filters(filters: Filters) -> Filters:
    """Keep only the filters that the sidebar's counts depend on."""
    return Filters(
        scope=filters.scope,
        archived=filters.archived,
        tags=filters.tags,
        within=filters.within,
        origin_path=filters.origin_path,
    )


def facets(workspace: Workspace, filters: Filters, earlier: Facets) -> Facets:
    """Count the tags, projects and files.

    Finding the derived tags is slow, so those of `earlier` are reused until the store changes.
    """
    db, chosen = workspace.db, facet_filters(filters)
    any_tag = replace(chosen, tags=())
    with db.snapshot():
        change = metadata.last_change(db)
        unchanged = earlier.last_change == change
        return Facets(
            chosen,
            stats.tags_among(db, any_tag),
            earlier.derived_tag_ids if unchanged else stats.derived_only_tag_ids(db),
            # Choosing another project drops the chosen file.
            stats.projects_among(db, replace(chosen, within=None, origin_path=None)),
            origins.file_counts(db, replace(chosen, origin_path=None)),
            entries.count(db, any_tag),
            entries.count(db, chosen),
            change,
        )


class ScopeCounts(NamedTuple):
    totals: Totals
    in_conflict: int


def scope_counts(workspace: Workspace, scope: Scope) -> ScopeCounts:
    db = workspace.db
    with db.snapshot():
        in_conflict = entries.count(db, Filters(scope=scope, conflict=True))
        return ScopeCounts(stats.overview(db, scope), in_conflict)


def completions(workspace: Workspace, filters: Filters) -> dict[str, list[str]]:
    """List the values in use of each filter that the search box completes."""
    db, names = workspace.db, ("project", "category", "agent", "source")
    whole = Filters(scope=filters.scope, archived=filters.archived)
    tags = [tag.name for tag in stats.tags_among(db, whole)]
    return {"tag": tags} | {name: stats.filter_values(db, name) for name in names}


def summary_tokens(workspace: Workspace, view: View, marked: Sequence[int]) -> int:
    from recall.workspace.context import summary

    return summary(workspace, view, marked, wait=False).tokens


class EntryDetails(NamedTuple):
    """Everything that the browser shows of one entry."""

    entry: Entry
    summary: str  # empty if the details begin with it
    location: str = ""  # a mirror's file and line
    twins: Sequence[Twin] = ()
    related: Sequence[Related] = ()
    conflicts: Sequence[Conflict] = ()
    revisions: Sequence[Revision] = ()


def entry_details(workspace: Workspace, entry_id: int) -> EntryDetails | None:
    db = workspace.db
    with db.snapshot():
        entry = entries.find(db, entry_id)
        if entry is None:
            return None
        revisions = history.revisions(db, entry_id, limit=_REVISIONS_SHOWN)
        untouched = entry.origin and all(map(_is_routine_sync, revisions))
        return EntryDetails(
            entry,
            distinct_summary(entry),
            origins.location_of(db, entry),
            origins.twins_of(db, entry_id),
            links.related(db, entry_id),
            conflicts.for_entry(db, entry_id),
            () if untouched else revisions,
        )


def _is_routine_sync(revision: Revision) -> bool:
    """Tell whether sync only created or labelled the mirror, which is not worth listing."""
    labelled = revision.action == "edited" and {"tags", "importance"}.issuperset(revision.fields)
    by_sync = revision.actor.kind == "sync" and not revision.unreviewed
    return by_sync and (revision.action == "added" or labelled)


def last_change(workspace: Workspace) -> int:
    """Return a number that differs after every change to an entry, by any program."""
    return metadata.last_change(workspace.db)


def unindexed_count(workspace: Workspace) -> int:
    return index.pending_count(workspace.db)


def uses_semantic_model(workspace: Workspace) -> bool:
    return bool(vectors.model(workspace.db))

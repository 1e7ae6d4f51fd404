"""Searching and listing entries and tags, and keeping the search index current.

The search engine loads numpy, so it is imported only by the functions that need it.
"""

from typing import TYPE_CHECKING, NamedTuple

from recall.model.entry import Entry
from recall.model.progress import Progress
from recall.model.stats import TagCount
from recall.model.view import EVERYTHING, Archived, Filters, Hit, Scope, View
from recall.store import entries, index, stats, vectors
from recall.workspace.core import Workspace

if TYPE_CHECKING:
    from recall.search.engine import Results


def search(
    workspace: Workspace,
    view: View,
    limit: int = 20,
    *,
    wait: bool = True,
    progress: Progress | None = None,
) -> "Results":
    """Search. Without `wait`, use the index as far as it is built, and do not rerank."""
    from recall.search import engine

    if progress:
        progress.begin("Indexing")
    return engine.search(workspace.db, view, limit, wait, progress, rerank=wait)


def advice(workspace: Workspace, view: View) -> list[str]:
    """Suggest what would help a search that found nothing."""
    from recall.search.engine import advise

    return advise(workspace.db, view)


def similar(workspace: Workspace, entry: Entry, scope: Scope, limit: int) -> list[Hit]:
    from recall.search.similar import similar as similar_entries

    return similar_entries(workspace.db, entry, scope, limit=limit)


def listing(workspace: Workspace, filters: Filters, limit: int) -> list[Entry]:
    """List the entries that pass the filters, newest first."""
    return entries.listing(workspace.db, filters, limit=limit)


def matching_ids(workspace: Workspace, filters: Filters, limit: int = -1) -> list[int]:
    """List the ids of the entries that pass the filters, newest first."""
    return entries.matching_ids(workspace.db, filters, limit=limit)


def tags(workspace: Workspace, filters: Filters) -> list[TagCount]:
    """Count the tags of the entries that pass the filters, largest first."""
    return stats.tags_among(workspace.db, filters)


def all_tags(workspace: Workspace, scope: Scope) -> list[TagCount]:
    """List the tags as specwright does, the unused ones too."""
    return stats.all_tags(workspace.db, scope)


def tag_names(
    workspace: Workspace, scope: Scope = EVERYTHING, archived: Archived = Archived.EXCLUDE
) -> list[str]:
    return [tag.name for tag in tags(workspace, Filters(scope=scope, archived=archived))]


def filter_values(workspace: Workspace, name: str) -> list[str]:
    """List the values in use of a filter, such as `project` or `category`."""
    return stats.filter_values(workspace.db, name)


def update_index(workspace: Workspace, progress: Progress | None = None) -> None:
    from recall.search.indexer import catch_up

    if progress:
        progress.begin("Indexing")
    catch_up(workspace.db, progress)


def index_some(workspace: Workspace, *, text_only: bool = False) -> int:
    """Index or embed one short batch, and return how many entries are left."""
    from recall.search import indexer

    if text_only and not index.state(workspace.db).has_pending:
        return 0
    return indexer.index_some(workspace.db)


def index_is_behind(workspace: Workspace) -> bool:
    """Tell whether a search would have to wait for the index."""
    return index.has_backlog(workspace.db)


class SemanticState(NamedTuple):
    """The model for search by meaning, if any, and the entries that lack a vector."""

    model: str | None
    missing: int
    loadable: bool


def semantic_state(workspace: Workspace) -> SemanticState:
    from recall.search import embedding

    model = vectors.model(workspace.db)
    loadable = model is not None and embedding.available(model) is not None
    return SemanticState(model, vectors.missing_count(workspace.db), loadable)


def turn_semantic_on(workspace: Workspace, model: str | None) -> None:
    """Use a model, downloading it if need be: by default the one in use, else the English one."""
    from recall.search import embedding

    db = workspace.db
    vectors.use_model(db, embedding.fetch(model or vectors.model(db) or "english"))


def turn_semantic_off(workspace: Workspace) -> None:
    vectors.use_model(workspace.db, None)


def embed_all(workspace: Workspace, progress: Progress) -> None:
    from recall.search import semantic

    progress.begin("Embedding")
    semantic.embed_all(workspace.db, progress)

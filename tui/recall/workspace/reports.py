"""Reports on the store: stats, the graph, stale entries and the check against code."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from recall.insight import graph as graphs
from recall.insight import stale as staleness
from recall.model.conflict import Conflict, merge_copies
from recall.model.entry import Entry
from recall.model.errors import NotFound
from recall.model.graph import LinkGraph, Neighbourhood
from recall.model.progress import Progress
from recall.model.stats import FigureGroup, Stats
from recall.model.view import Filters, Scope
from recall.store import conflicts, entries, mirrors, projects
from recall.store import stats as counters
from recall.store.filters import is_in_scope
from recall.store.stats import figure_groups
from recall.store.steps import in_one_step
from recall.workspace.core import Workspace

if TYPE_CHECKING:
    from recall.check.run import CheckReport


def stats(workspace: Workspace, filters: Filters) -> Stats:
    return counters.stats_among(workspace.db, filters)


def stats_with_charts(workspace: Workspace, filters: Filters) -> tuple[Stats, list[FigureGroup]]:
    with workspace.db.snapshot():
        return stats(workspace, filters), figure_groups(workspace.db, filters)


def graph(
    workspace: Workspace,
    filters: Filters,
    centre: int | str | None = None,
    depth: int | None = None,
    kind: str | None = None,
    limit: int = 50,
) -> LinkGraph:
    """Return the linked entries, or those within `depth` links of `centre`: an id or a topic."""
    if isinstance(centre, str):
        centre = graphs.find_entity(workspace.db, centre, filters)
    return graphs.graph_of(workspace.db, filters, centre, depth, kind, limit)


def neighbourhood(workspace: Workspace, entry_id: int) -> Neighbourhood:
    return graphs.neighbourhood(workspace.db, entry_id)


def stale(workspace: Workspace, filters: Filters, days: int, limit: int) -> staleness.StaleReport:
    return staleness.stale_report(workspace.db, filters, days, limit)


def check(workspace: Workspace, scope: Scope, progress: Progress) -> "CheckReport":
    """Check every active entry against its project's code, and keep the findings."""
    from recall.check import run

    progress.begin("Checking")
    in_files = still_in_files(workspace, scope, deleted_too=True)
    return run.check(workspace.db, scope, workspace.project, progress, in_files)


def check_recent(workspace: Workspace, scope: Scope, progress: Progress) -> "CheckReport":
    """Check only the most recently changed entries, as the screen does in the background."""
    from recall.check import run

    in_files = still_in_files(workspace, scope)
    return run.refresh(workspace.db, scope, progress, workspace.project, in_files)


def has_erased_mirrors(workspace: Workspace) -> bool:
    ids = mirrors.diverged(workspace.db)
    return len(entries.many(workspace.db, ids, details_limit=0)) < len(set(ids))


def check_erased(workspace: Workspace, scope: Scope, progress: Progress) -> list[Conflict]:
    """Check what files still hold of deleted or purged mirrors. The store keeps none of it."""
    from recall.check import run

    db, here, found = workspace.db, workspace.project, []
    held = still_in_files(workspace, scope, deleted_too=True)
    erased = [entry for entry in held if entries.find(db, entry.id) is None]
    for name, root in (projects.checkouts(db) | {here.name: here.root}).items():
        if own := [entry for entry in erased if entry.project_id == name]:
            found += run.check_unsaved(db, own, root, progress)
    return merge_copies(each for each in found if each.other_id is None)


def still_in_files(workspace: Workspace, scope: Scope, *, deleted_too: bool = False) -> list[Entry]:
    """Read the mirrors that were edited or hidden in recall alone, as their files have them.

    The store cannot keep the findings of a deleted one, so those come only on request.
    """
    db = workspace.db
    ids = mirrors.diverged(db)
    if not ids:
        return []
    from recall.sources.sync.rewritten import MirroredFiles

    files = MirroredFiles(db, workspace.config, workspace.project)
    changed = entries.many(db, ids, details_limit=0)
    if deleted_too:
        changed += filter(None, map(files.as_if_kept, sorted(set(ids) - {e.id for e in changed})))
    names = {
        name: name and projects.canonical(db, name)
        for name in {entry.project_id for entry in changed}
        if is_in_scope(db, scope, name or "")
    }
    chosen = (replace(e, project_id=names[e.project_id]) for e in changed if e.project_id in names)
    return list(files.as_written(chosen))


def fix_and_dismiss(
    workspace: Workspace, found: Sequence[Conflict], fix: bool, dismissed: Collection[int]
) -> list[str]:
    """Apply the certain fixes and dismiss these entries' conflicts, in one step. Say what was done.

    A mirror is not fixed, because its file is what needs the fix.
    """
    from recall.check.resolve import Remedy, resolve

    found = [each for conflict in found for each in conflict.with_copies]
    if unknown := set(dismissed) - {conflict.entry_id for conflict in found}:
        raise NotFound(f"#{min(unknown)} has no open conflict here: 'recall check' lists them.")
    if not (fix or dismissed):
        return []
    db, done = workspace.db, list[str]()

    def settle(some: Sequence[Conflict]) -> None:
        for conflict in some:
            remedy = Remedy.DISMISS if conflict.entry_id in dismissed else Remedy.FIX
            fixable = fix and conflict.fix and not conflict.in_file
            if (remedy is Remedy.DISMISS or fixable) and conflicts.is_open(db, conflict):
                done.append(resolve(db, workspace.actor, conflict, remedy).text)

    in_one_step(db, workspace.actor, found, settle)
    return list(dict.fromkeys(done))

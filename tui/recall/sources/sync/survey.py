"""Listing the sources and how the last sync of each went, without mirroring anything."""

from collections.abc import Iterator
from pathlib import Path

from recall.model.progress import Progress
from recall.model.view import Project
from recall.sources.protocol import Item, Places, Problem, Record, Source, Unreadable
from recall.sources.readers.files import explain, list_files
from recall.sources.readers.registry import plugin_problems, readers
from recall.sources.sync.discovery import (
    discovery_rounds,
    entry_count,
    find_sources,
    needs_withdrawing,
    places_for,
    source_id,
)
from recall.sources.sync.report import MAX_PROBLEMS, SourceState, stored_problems
from recall.store import sources
from recall.store.connection import Database
from recall.system.config import Config


def has_sources(db: Database, config: Config, project: Project) -> bool:
    rounds = discovery_rounds(db, places_for(db, config, project))
    return any(not source.aside for found, _ in rounds for source in found)


def undecided_here(db: Database, config: Config, project: Project) -> int:
    """Count the sources of this checkout that the user has neither taken in nor skipped."""
    places, known = places_for(db, config, project), sources.known(db)
    places.checkouts = {project.name: project.root}
    own = (s for s in find_sources(db, places) if s.in_project and s.project == project.name)
    return sum(not source.aside and source_id(source) not in known for source in own)


def broken_plugins(db: Database, config: Config, project: Project) -> list[Problem]:
    return list(plugin_problems(places_for(db, config, project)).values())


def survey(
    db: Database, config: Config, project: Project, progress: Progress | None = None
) -> list[SourceState]:
    """List every source on this machine. Those that were never synced are read, to count them."""
    places, rows = places_for(db, config, project), sources.known(db)
    progress = progress or Progress()
    states: dict[str, SourceState] = {}
    for found, fresh in discovery_rounds(db, places):
        others = {str(source.path) for source in found if not source.aside}
        for source in fresh:
            row = rows.get(source_id(source))
            if source.aside and not needs_withdrawing(source, row):
                continue
            if row and row.synced_at:
                entries, problems = entry_count(db, source), stored_problems(row)
            else:
                entries, problems = _count(source, places, others, progress)
            accepted, synced_at = (bool(row.accepted), row.synced_at) if row else (None, None)
            states[source.key] = SourceState(source, accepted, synced_at, entries, tuple(problems))
    return [states[source.key] for source in found if source.key in states]


def _count(
    source: Source, places: Places, others: set[str], progress: Progress
) -> tuple[int, list[Problem]]:
    listing = list_files(readers()[source.tool], source, others)
    entries, problems = 0, listing.problems
    for path in listing.files:
        keys = set()
        for item in _items(Path(path), source, places):
            progress.check()
            if isinstance(item, Problem):
                problems += [item] if len(problems) < MAX_PROBLEMS else []
            else:
                keys.add(hash(item.key if isinstance(item, Record) else item.draft.uid))
        entries += len(keys)
    return entries, problems


def _items(file: Path, source: Source, places: Places) -> Iterator[Item]:
    try:
        yield from readers()[source.tool].read(file, source, places)
    except (OSError, Unreadable) as error:
        yield Problem(str(file), None, explain(error))

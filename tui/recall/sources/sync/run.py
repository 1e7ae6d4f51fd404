"""Starting a sync: choosing the sources to hand to the pipeline."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from recall.model import times
from recall.model.errors import NotFound
from recall.model.progress import Progress
from recall.model.view import Project
from recall.sources.protocol import Source
from recall.sources.readers.registry import is_tool, plugin_problems
from recall.sources.sync.discovery import (
    decide,
    discovery_rounds,
    dump_source,
    find_sources,
    known_sources,
    needs_withdrawing,
    one_for_each_file,
    places_for,
    source_id,
)
from recall.sources.sync.instruction_files import without_samples
from recall.sources.sync.pipeline import sync_sources
from recall.sources.sync.report import SyncReport
from recall.store import sources
from recall.store.connection import Database
from recall.store.sources import SourceRow
from recall.system.config import Config
from recall.system.files import expanded

# A big source that changes all the time may take this share of the background's time.
_BACKGROUND_SHARE = 0.05
_SLOW_SECONDS = 1.0


def sync(
    db: Database,
    config: Config,
    project: Project,
    *,
    only: Sequence[str] = (),
    skip: Sequence[str] = (),
    progress: Progress | None = None,
) -> SyncReport:
    """Find the sources, accept those that were not skipped before, and bring them up to date.

    `only` and `skip` name tools or parts of paths. Both are remembered as decisions.
    """
    places = places_for(db, config, project)
    broken = plugin_problems(places)
    reported = (name for name in broken if name not in skip and (name in only or not only))
    report = SyncReport(plugin_problems=[broken[name] for name in reported])
    for number, (found, new) in enumerate(discovery_rounds(db, places)):
        known, asked = sources.known(db), _asked_for(new, only)
        for source in asked.values():  # not `decide`, which would leave an accepted one aside
            sources.save_decision(db, source_id(source), dump_source(source), accepted=True)
        found, new = ([asked.get(source, source) for source in some] for some in (found, new))
        report.set_aside += (source for source in new if source.aside)
        due = [s for s in new if not s.aside or needs_withdrawing(s, known.get(source_id(s)))]
        wanted = _named(due, only) if only else due
        if number == 0:
            _check_names(new, [name for name in skip if name not in broken])
            _check_names(wanted, [name for name in only if name not in broken])
        decide(db, (s for s in wanted if only or source_id(s) not in known), accepted=True)
        decide(db, _named(new, skip), accepted=False)
        report.outcomes += sync_sources(db, places, wanted, found, progress).outcomes
    return report


def sync_checkout(
    db: Database, config: Config, project: Project, progress: Progress | None = None
) -> SyncReport:
    """Mirror only the files in the project's own folder, except those that were skipped before."""
    if db.read_only:
        return SyncReport()
    places = places_for(db, config, project)
    found, known = find_sources(db, places), sources.known(db)
    own = [
        source
        for source in found
        if source.in_project and source.project == project.name and not source.aside
    ]
    decide(db, (source for source in own if source_id(source) not in known), accepted=True)
    return sync_sources(db, places, own, found, progress)


def sync_chosen(
    db: Database,
    config: Config,
    project: Project,
    choices: Mapping[Source, bool],
    progress: Progress | None = None,
) -> SyncReport:
    """Remember which of these sources the user wants, and bring those up to date."""
    for accepted in (True, False):
        decide(db, (source for source in choices if choices[source] == accepted), accepted)
    listed = list(choices)
    return sync_sources(db, places_for(db, config, project), listed, listed, progress)


def refresh(
    db: Database, config: Config, project: Project, progress: Progress | None = None
) -> SyncReport:
    """Bring the accepted sources up to date without looking for new ones."""
    rows = sources.known(db)
    if db.read_only or not rows:
        return SyncReport()
    places = places_for(db, config, project)

    def claim(source: Source) -> tuple[str, bool, bool]:
        """Rank by right to a file: of two that have held it, the one synced last holds it now."""
        row = rows.get(source_id(source))
        return (row and row.synced_at) or "", source.is_global, source.in_project

    known = [source for source in known_sources(db, places) if not source.aside]
    known = without_samples(one_for_each_file(db, sorted(known, key=claim, reverse=True)))
    due = [source for source in known if _is_due(rows.get(source_id(source)))]
    return sync_sources(db, places, due, known, progress)


def _asked_for(found: Sequence[Source], names: Sequence[str]) -> dict[Source, Source]:
    """Take back what was set aside if a name means only that, not a tool or a whole project."""
    matches = (_named(found, [name]) for name in names if not is_tool(name))
    return {
        source: replace(source, aside=False, asked=True)
        for named in matches
        if all(source.aside or source.asked for source in named)
        for source in named
    }


def _named(found: Sequence[Source], names: Sequence[str]) -> list[Source]:
    """Pick the sources that one of these names means, as a tool or as part of a path."""

    def matches(source: Source, name: str) -> bool:
        if is_tool(name):
            return source.tool == name
        paths = (expanded(name), expanded(name).resolve())
        return name in str(source.path) or any(map(source.path.is_relative_to, paths))

    return [source for source in found if any(matches(source, name) for name in names)]


def _check_names(found: Sequence[Source], names: Sequence[str]) -> None:
    for name in names:
        if not _named(found, [name]):
            raise NotFound(f"No source matches '{name}': 'recall sync --dry-run' lists them.")


def _is_due(row: SourceRow | None) -> bool:
    """Tell whether to refresh a source now. A slow one rests in proportion to its last sync."""
    if row is None or not row.accepted:
        return False
    synced = times.from_stamp(row.synced_at)
    if synced is None or row.seconds < _SLOW_SECONDS:
        return True
    return abs((datetime.now(UTC) - synced).total_seconds()) * _BACKGROUND_SHARE > row.seconds

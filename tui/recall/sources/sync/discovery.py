"""Finding the sources on this machine, and remembering what the user decided about each."""

import json
import os
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

from recall.agents.registry import AGENTS
from recall.agents.tools import IMPORTED
from recall.model.text import storable
from recall.model.view import Project
from recall.sources.merge import digest
from recall.sources.protocol import Places, Source
from recall.sources.readers.files import is_same_file, refused_link
from recall.sources.readers.foreign_db import query_foreign
from recall.sources.readers.registry import readers
from recall.sources.sync.instruction_files import imported_by, with_files_above, without_samples
from recall.store import exchanges, projects, sources
from recall.store.connection import Database
from recall.store.sources import SourceRow
from recall.system.config import Config, setting_path
from recall.system.git import find_repository
from recall.text.json_values import as_text


def entry_count(db: Database, source: Source) -> int:
    if source.tool == "shared":  # whose entries are no mirrors
        return exchanges.entry_count(db, digest(source.path))
    return sources.entry_count(db, source_id(source))


def source_id(source: Source) -> str:
    return digest(source.key)


def dump_source(source: Source) -> str:
    """Serialize a source for the store. `load_source` reads it back."""
    anchor = source.anchor and str(source.anchor)
    fields = (source.tool, str(source.path), source.project, anchor)
    reach = (source.below, source.scope, source.aside, source.asked)
    is_plain = reach == (None, (), False, False)
    return json.dumps([*fields, source.in_project, source.listed, *(() if is_plain else reach)])


def load_source(place: str) -> Source:
    tool, path, project, anchor, in_project, listed, *reach = json.loads(place)
    reach = [tuple(value) if isinstance(value, list) else value for value in reach]
    return Source(tool, Path(path), project, anchor and Path(anchor), in_project, listed, *reach)


def needs_withdrawing(source: Source, row: SourceRow | None) -> bool:
    """Tell whether a source that is now set aside still has its entries here."""
    return bool(source.aside and row and row.accepted and not load_source(row.place).aside)


def decide(db: Database, chosen: Iterable[Source], accepted: bool) -> None:
    """Remember a choice: accepted sources are kept up to date, and the others skipped."""
    known = sources.known(db)
    for source in chosen:
        row = known.get(source_id(source))
        if row is None or row.accepted != accepted:
            sources.save_decision(db, source_id(source), dump_source(source), accepted)


def places_for(db: Database, config: Config, project: Project) -> Places:
    checkouts = projects.checkouts(db) | {project.name: project.root}

    @cache
    def project_at(folder: Path) -> str:
        found = projects.identify(db, folder)
        checkouts.setdefault(found.name, found.root)
        return found.name

    @cache
    def project_named(name: str) -> str:
        return projects.canonical(db, storable(name))

    known = (load_source(row.place) for row in sources.known(db).values())
    placed = {source.path: source.project for source in known}
    return Places(Path.home(), config, project.name, checkouts, project_at, project_named, placed)


def known_sources(db: Database, places: Places) -> Iterator[Source]:
    """Yield the sources decided on before. One in a checkout that is gone follows its project."""
    config = places.config
    listed = set(map(setting_path, (*config.markdown_folders, *config.graph_files)))
    for row in sources.known(db).values():
        source = load_source(row.place)
        root = places.checkouts.get(source.project or "")
        if source.in_project and source.anchor and root and not os.path.isdir(source.anchor):  # noqa: PTH112
            source = replace(
                source, path=root / source.path.relative_to(source.anchor), anchor=root
            )
        if source.tool in readers() and (not source.listed or source.path in listed):
            yield source


def find_sources(db: Database, places: Places) -> list[Source]:
    """List all that exist or were known, each file under one source only. Some are set aside."""
    known = {source.key: source for source in known_sources(db, places)}
    found: dict[str, Source] = {}

    def add(discovered: Iterable[Source]) -> None:
        for source in discovered:
            old = known.get(source.key, source)
            # Other projects stay with the checkout that they were synced from, be it a worktree.
            if source.in_project and source.project != places.current:
                source = replace(source, path=old.path, anchor=old.anchor)
            is_aside = source.aside and not old.asked
            found.setdefault(source.key, replace(source, aside=is_aside, asked=old.asked))

    def claim(source: Source) -> tuple[bool, ...]:
        """Rank by right to a file. The user's own stays global even if it links into a project."""
        is_local = source.in_project or source.below is not None
        is_link = os.path.islink(source.path)  # noqa: PTH114
        return source.aside, is_local, source.key not in found, source.key not in known, is_link

    add(without_samples(with_files_above(_discover(places), places)))
    missed = [s for key, s in known.items() if key not in found and s.tool != IMPORTED]
    holders = one_for_each_file(db, sorted([*found.values(), *without_samples(missed)], key=claim))
    imported, unsure = imported_by(holders)
    add(imported)
    holders += (found[source.key] for source in imported)
    for key, source in known.items():
        if source.tool == IMPORTED and key not in found:
            is_sure = source.project not in unsure and os.path.isdir(source.anchor or "")  # noqa: PTH112
            holders.append(replace(source, aside=source.aside or (is_sure and not source.asked)))
    return one_for_each_file(db, sorted(holders, key=claim))


def one_for_each_file(db: Database, candidates: Iterable[Source]) -> list[Source]:
    """Keep the first source for each real path, and none for the store itself."""
    by_path: dict[str, Source] = {}
    for source in candidates:
        real = os.path.realpath(source.path)
        # A link that is not followed takes its target from no other source.
        is_refused = real != str(source.path) and refused_link(source, source.path)
        by_path.setdefault(str(source.path) if is_refused else real, source)
    return _in_sync_order(
        source for source in by_path.values() if not is_same_file(source.path, db.path)
    )


def discovery_rounds(db: Database, places: Places) -> Iterator[tuple[list[Source], list[Source]]]:
    """Yield all sources and the new ones among them, until reading reveals no new project."""
    known_roots = set(places.checkouts.values())
    for root in _worked_in(places.home):
        if root not in known_roots:
            places.project_at(root)
    met: set[str] = set()
    projects_seen = 0
    while projects_seen != len(places.checkouts):
        found = find_sources(db, places)
        projects_seen = len(places.checkouts)
        yield found, [source for source in found if source.key not in met]
        met.update(source.key for source in found)


def _in_sync_order(chosen: Iterable[Source]) -> list[Source]:
    """Sort sources, shared folders last: an entry that is also a mirror is then up to date."""
    tools = [tool for tool in readers() if tool != "shared"] + ["shared"]
    return sorted(chosen, key=lambda s: (tools.index(s.tool), s.project or "", s.path))


def _discover(places: Places) -> list[Source]:
    """Ask every reader, again while one reveals a project in which another may have files."""
    while True:
        projects_before = len(places.checkouts)
        found = [
            source
            for reader in readers().values()
            for source in reader.discover(places)
            if source.listed or os.path.exists(source.path)  # noqa: PTH110 (Path's may raise)
        ]
        if len(places.checkouts) == projects_before:
            return found


def _worked_in(home: Path) -> list[Path]:
    """List the projects that agents have worked in, each once: repositories, then plain folders."""
    named = dict.fromkeys(
        as_text(f) for agent in AGENTS.values() for f in agent.worked_in(query_foreign)
    )
    repositories: dict[Path, Path] = {}
    plain: list[Path] = []
    for folder in map(Path, filter(os.path.isdir, filter(os.path.isabs, named))):
        if found := find_repository(folder):
            # A worktree comes and goes. Only a bare repository has nothing else.
            has_main = os.path.lexists(found.main_root / ".git")
            repositories.setdefault(found.git_dir, found.main_root if has_main else found.root)
        else:
            plain.append(folder.resolve())
    home, scratch = home.resolve(), Path(tempfile.gettempdir()).resolve()
    roots = dict.fromkeys((*repositories.values(), *plain))
    return [root for root in roots if not home.is_relative_to(root) and root != scratch]

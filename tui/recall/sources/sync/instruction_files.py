"""Discovering instruction files above projects and through imports, and setting samples aside."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from recall.agents.loading import follow_imports
from recall.agents.tools import FILE_SETS, IMPORTED
from recall.codebase.samples import is_sample, marked_as_copies
from recall.model.private_blocks import without_private
from recall.sources.protocol import Places, Source, Unreadable
from recall.sources.readers.agent_files import AGENT_FILES, within
from recall.sources.readers.files import is_walked, list_files, read_text
from recall.sources.readers.registry import readers
from recall.system.git import find_repository
from recall.system.secret_paths import is_secret_file
from recall.text.markdown_lines import drop_comments
from recall.text.rule_syntax import rule_globs

_ABOVE = [
    (row.tool, name) for row in FILE_SETS if row.above for name in row.names if name[-3:] == ".md"
]


def with_files_above(found: Sequence[Source], places: Places) -> list[Source]:
    """Add the instruction files above projects, and say for each which projects lie below it."""
    home = places.home.resolve()
    under: dict[Path, list[str]] = defaultdict(list)
    for project, root in sorted(places.project_roots().items()):
        repository = find_repository(root)
        for folder in (repository.main_root if repository else root).parents:
            if folder == home:
                break
            under[folder].append(project)
    # A file in home itself is the user's own.
    own = [Source(tool, home / name, None, home) for tool, name in _ABOVE if "/" not in name]
    above = {
        folder / name: Source(tool, folder / name, None, folder, below=tuple(projects))
        for folder, projects in under.items()
        for tool, name in _ABOVE
        if os.path.isfile(f"{folder}/{name}")  # noqa: PTH113 (never raises)
    }

    def reaching(source: Source) -> Source:
        if not source.in_project or source.path not in above:
            return source
        below = above.pop(source.path).below or ()
        return replace(source, below=tuple(name for name in below if name != source.project))

    return [*map(reaching, found), *above.values(), *(s for s in own if os.path.isfile(s.path))]  # noqa: PTH113


def without_samples(found: Sequence[Source]) -> list[Source]:
    """Set aside what lies in fixtures, samples and vendored copies, unless it was asked for."""
    by_root: dict[Path, dict[Source, str]] = defaultdict(dict)
    for source in found:
        row = AGENT_FILES.get(source.tool)
        if row and source.anchor and not source.asked and (folder := row.subfolder(source)):
            by_root[source.anchor][source] = folder
    samples = set()
    for root, folders in by_root.items():
        copies = marked_as_copies(root, set(folders.values()))
        for source, folder in folders.items():
            if folder in copies or is_sample(root, folder, source.path_in_project or ""):
                samples.add(source)
    return [replace(source, aside=True) if source in samples else source for source in found]


def imported_by(found: Sequence[Source]) -> tuple[list[Source], set[str | None]]:
    """Find the imported files that no source holds, and the projects where some may be missed."""
    unsure: set[str | None] = set()
    holders = {os.path.realpath(s.path): s for s in found if not s.aside}
    imported: dict[Path, Source] = {}
    for importer in holders.values():
        for source in _imports(importer, unsure):
            if not _is_held(source.path, holders):
                imported[source.path] = _joined(imported.get(source.path, source), source)
    return list(imported.values()), unsure


def _imports(importer: Source, unsure: set[str | None]) -> Iterator[Source]:
    def read(file: Path) -> str:
        # Code and data may be imported too, but they are no memory.
        if not file.name.lower().endswith(AGENT_FILES[IMPORTED].suffixes) or is_secret_file(file):
            return ""
        try:
            return drop_comments(without_private(read_text(file)))
        except (OSError, Unreadable):
            unsure.add(importer.project)
            return "\n"  # it is still a source, whose sync reports the problem

    row = AGENT_FILES.get(importer.tool)
    if not row or not row.files.hops:
        return
    listing = list_files(row, importer)
    if not listing.complete:
        unsure.add(importer.project)
    boundary = None if importer.is_global else importer.anchor
    for file in map(Path, sorted(listing.files)):
        text = read(file)
        scope = within(row.subfolder(importer), rule_globs(text))
        for path, *_ in follow_imports(file, text, row.files.hops, boundary, read):
            anchor = boundary.resolve() if boundary else path.parent
            place = (path, importer.project, anchor, importer.in_project)
            yield Source(IMPORTED, *place, below=importer.below, scope=scope)


def _is_held(path: Path, holders: dict[str, Source]) -> bool:
    """Tell whether one of these sources, given by their real paths, lists the file already."""
    for folder in path.parents:
        holder = holders.get(str(folder))
        if holder and is_walked(path, folder, readers()[holder.tool].suffixes):
            return True
    return str(path) in holders


def _joined(one: Source, other: Source) -> Source:
    """Merge the projects and scopes of a file that is imported twice."""
    if one.is_global != other.is_global:
        return one if one.is_global else other
    scope = tuple(dict.fromkeys(one.scope + other.scope)) if one.scope and other.scope else ()
    owner = other if other.in_project and not one.in_project else one
    reached = {name for s in (one, other) for name in (s.project, *(s.below or ())) if name}
    below = tuple(sorted(reached - {owner.project})) or owner.below
    return replace(owner, scope=scope, below=below)

"""Finding false statements: `check` is run on the loaded files as they are now, synced or not."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import fields
from itertools import count
from pathlib import Path
from typing import NamedTuple

from recall.agents.claude import CLAUDE
from recall.agents.tools import IMPORTED
from recall.check.resolve import Remedy, remedies, with_fix
from recall.check.run import check_unsaved
from recall.inspection.project_files import ProjectFiles
from recall.inspection.report import Edit, Flaw, FlawKind, Part, Repair, Row
from recall.mend.notes import NoteEdit, locate
from recall.mend.statements import cut_statements
from recall.model.conflict import Conflict, ConflictKind, ConflictType, merge_copies, split_location
from recall.model.entry import Draft, Entry, Origin
from recall.model.progress import Progress
from recall.model.view import Project
from recall.sources.entry_limits import fit
from recall.sources.protocol import Places, Record, Source, Unreadable
from recall.sources.readers.agent_files import AGENT_FILES, within
from recall.sources.sync.discovery import places_for
from recall.sources.sync.rewritten import MirroredFiles
from recall.store import entries
from recall.store.connection import Database
from recall.system.config import Config


class Statement(NamedTuple):
    """A finding of `check`, with the `text` of its line, by which it is found after an edit."""

    path: Path
    line: int
    text: str
    conflict: Conflict


def find_false(
    db: Database,
    config: Config,
    project: Project,
    rows: Sequence[Row],
    files: ProjectFiles,
    progress: Progress,
) -> list[list[Statement]]:
    """Check these files against the code, and list each false statement with its copies."""
    mirrored, places = MirroredFiles(db, config, project), places_for(db, config, project)
    unsaved_ids, given = count(-1, -1), []
    for done, row in enumerate(rows):
        progress.report(done, len(rows))
        path, is_memory = row.real_path, row.part is Part.MEMORY
        # A mirror lends its identity, by which the user has dismissed findings.
        if (file := mirrored.read(str(path))) and (records := mirrored.by_entry(file)):
            uids = {entry.id: entry.uid for entry in entries.many(db, [*records], details_limit=0)}
            ids = {found.row.identity: id_ for id_, found in records.items() if id_ in uids}
            drafts = [(found.record.draft, ids.get(found.row.identity)) for found in file.records]
        else:
            uids, drafts = {}, [(each, None) for each in _read(path, is_memory, files, places)]
        for draft, id_ in drafts:
            values = {field.name: getattr(draft, field.name) for field in fields(Draft)}
            values |= {"project_id": project.name, "uid": uids.get(id_ or 0, "")}
            given.append(Entry(**values, id=id_ or next(unsaved_ids)))
    found = merge_copies(filter(_is_false, check_unsaved(db, given, files.root, progress)))
    return [[_statement(copy, files) for copy in conflict.with_copies] for conflict in found]


def _read(path: Path, is_memory: bool, files: ProjectFiles, places: Places) -> Iterator[Draft]:
    """Split a file that no source holds into drafts, as a sync would."""
    tool = CLAUDE.memory.tool if is_memory and CLAUDE.memory else IMPORTED
    folder = files.folder_of.get(path, files.root)
    place = files.name(folder) if folder in files.start.below else ""
    source = Source(tool, path, places.current, files.root, path.is_relative_to(files.root))
    for record in _records(source, places):
        scope = ", ".join(within(place, record.scope)) or None
        yield from fit(record.draft, Origin(tool, str(path), record.line, scope=scope))


def _records(source: Source, places: Places) -> Iterator[Record]:
    """Read a note. Code and data may be imported too, but they make no statements."""
    path, reader = source.path, AGENT_FILES[source.tool]
    if path.name.lower().endswith(reader.suffixes) or not path.suffix:
        with suppress(OSError, Unreadable):
            yield from (item for item in reader.read(path, source, places) if type(item) is Record)


def _is_false(conflict: Conflict) -> bool:
    is_outdated = conflict.type is ConflictType.STALE and conflict.kind is not ConflictKind.MOMENT
    return is_outdated or conflict.kind is ConflictKind.CONTRADICTION


def _statement(conflict: Conflict, files: ProjectFiles) -> Statement:
    name, number = split_location(conflict.memory_path)
    path, line = files.root / name, number or 1
    return Statement(path, line, "".join(files.lines(path)[line - 1 : line]), conflict)


def as_flaws(found: Sequence[Sequence[Statement]], files: ProjectFiles) -> dict[Path, list[Flaw]]:
    """Turn the statements that still stand into problems, by real path: one for each cause."""
    by_cause: dict[object, dict[Statement, Sequence[Statement]]] = defaultdict(dict)
    for group in found:
        present = {(s.path, s.line): s for each in group for s in _where_it_is_now(each, files)}
        copies = [*present.values()]
        for each in copies:
            by_cause[each.conflict.description, each.conflict.fix][each] = copies
    flaws: dict[Path, list[Flaw]] = defaultdict(list)
    for copies_of in by_cause.values():
        replacing = list(_replacement([*copies_of], files))
        for path, own in _by_file(copies_of).items():
            flaws[path].append(_flaw(own, [*replacing, *_cut(copies_of[own[0]], files)]))
    return flaws


def _by_file(statements: Iterable[Statement]) -> dict[Path, list[Statement]]:
    found: dict[Path, list[Statement]] = defaultdict(list)
    for each in sorted(statements, key=lambda each: each.line):
        found[each.path].append(each)
    return found


def _flaw(own: Sequence[Statement], repairs: Sequence[Repair]) -> Flaw:
    conflict, (line, *more) = own[0].conflict, dict.fromkeys(each.line for each in own)
    shows = f"{conflict.source_path}: {conflict.source_shows}".removeprefix(": ")
    evidence = [("says", conflict.memory_says), ("but", shows)]
    if more:
        evidence.append(("also", f"on line{'s' * (len(more) > 1)} {', '.join(map(str, more))}"))
    text = conflict.description.removesuffix(".") + (f" ({len(more) + 1} times)" if more else "")
    advice = "" if conflict.fix and repairs else conflict.minimal_fix
    return Flaw(FlawKind.FALSE, text, line, advice, evidence, repairs)


def _where_it_is_now(statement: Statement, files: ProjectFiles) -> Iterator[Statement]:
    same = [n for n, line in enumerate(files.lines(statement.path), 1) if line == statement.text]
    if same:
        yield statement._replace(line=min(same, key=lambda number: abs(number - statement.line)))


def _replacement(everywhere: Sequence[Statement], files: ProjectFiles) -> Iterator[Repair]:
    """Offer to make the certain fix on every line that needs it."""
    fix = everywhere[0].conflict.fix
    if fix and (fixable := [each for each in everywhere if with_fix(each.text, fix) != each.text]):
        changes = [
            files.edit(path, *(Edit(s.line, s.line, [with_fix(s.text, fix)]) for s in own))
            for path, own in _by_file(fixable).items()
        ]
        swap, found = str(fix), [each.conflict for each in fixable]
        yield Repair(f"Replace {swap}", f"Replaced {swap}", changes, found)


def _cut(copies: Sequence[Statement], files: ProjectFiles) -> Iterator[Repair]:
    """Offer to cut one statement out of all its copies."""
    found = [each.conflict for each in copies]
    if Remedy.CUT in remedies(found[0]) and all(map(_name_as_written, copies)):
        changes = [
            files.edit(path)._replace(
                cuts=[(_name_as_written(s), s.line, s.conflict.memory_says) for s in own]
            )
            for path, own in _by_file(copies).items()
        ]
        yield Repair("Cut the statement out", "Cut the statement", changes, found)


def _name_as_written(statement: Statement) -> str:
    """Find the wrong name on its line, in any case. A heading cannot be cut out by itself."""
    text = "" if statement.text.startswith("#") else statement.text
    found = re.search(re.escape(statement.conflict.name), text, re.IGNORECASE)
    return found[0] if found else ""


def cut_out(note: NoteEdit, cuts: Sequence[tuple[str, int, str]], places: Places) -> None:
    """Plan to remove the statement that holds each name, on its line."""
    path = note.file.path
    records = list(_records(Source(IMPORTED, path, places.current, path.parent), places))
    starts = sorted({record.line or 1 for record in records} | {len(note.file.lines) + 1})
    for record in records:
        end = starts[starts.index(record.line or 1) + 1]
        if own := [cut for cut in cuts if (record.line or 1) <= cut[1] < end]:
            cut_statements(locate(note, record, end), own)

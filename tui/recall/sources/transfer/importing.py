"""`recall import`: one file or folder, in whichever format its content shows."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from recall.model.errors import InvalidInput, saying_what_was_done
from recall.model.history import USER
from recall.model.progress import Progress
from recall.model.text import count
from recall.model.view import Archived, Filters, Project
from recall.sources.merge import digest
from recall.sources.protocol import (
    Item,
    Places,
    PortableEntry,
    Problem,
    Record,
    Sample,
    Source,
    Unreadable,
)
from recall.sources.readers import foreign_db
from recall.sources.readers.files import (
    check_openable,
    count_lines,
    explain,
    is_same_file,
    list_folder,
    open_text,
)
from recall.sources.readers.project_lookup import project_around
from recall.sources.readers.registry import plugin_suffixes, readers
from recall.sources.sync.batches import BatchWriter
from recall.sources.sync.derive import Deriver
from recall.sources.sync.discovery import decide, places_for
from recall.sources.sync.follow import Follower
from recall.sources.sync.match import MatchRules
from recall.sources.sync.pipeline import store_findings
from recall.sources.sync.read import (
    FileRead,
    Finding,
    FoundEntry,
    IdentitySet,
    ResolvedFile,
    counted,
    identify,
)
from recall.sources.sync.report import SourceOutcome, SyncReport
from recall.sources.transfer.csv_table import is_table, table_entries
from recall.sources.transfer.json_format import portable_of, read_export
from recall.store import entries, sources, steps
from recall.store.connection import Database, translate_errors
from recall.system.config import Config
from recall.system.links import refuse_leaving_link
from recall.text import loose_json

EXPORT, BACKUP, CSV = "export", "backup", "csv"
_SAMPLE_CHARACTERS = 65_536
_MARKDOWN = (".md", ".markdown")
_SUFFIXES = (*_MARKDOWN, ".json", ".jsonl", ".csv", ".tsv", *foreign_db.SUFFIXES)
_OUR_JSON = re.compile(
    r'\s*(?:\{\s*"format"\s*:\s*"recall"|[\[{].{0,20000}?"topic"\s*:)', re.DOTALL
)
_ARCHIVES = {
    b"PK\x03\x04": "is a workbook or a zip file: save it as CSV, or unpack it",
    b"\xd0\xcf\x11\xe0": "is an old Office file: save it as CSV",
    b"\x1f\x8b": "is compressed: unpack it",
}


class UnknownFormat(Unreadable):
    """A file that no reader takes. Inside a folder it is passed over in silence."""


@dataclass(frozen=True, slots=True)
class ImportOptions:
    """With `place`, everything goes to `project` (None: global), whatever the file says.

    `day_first` says how to read dates in CSV, and `again` brings back what was deleted here.
    With `revert`, an entry becomes what the file says, even if the file is older.
    """

    place: bool = False
    project: str | None = None
    day_first: bool | None = None
    again: bool = False
    allow_secret: bool = False
    revert: bool = False


def import_path(
    db: Database,
    config: Config,
    project: Project,
    path: Path,
    options: ImportOptions | None = None,
    progress: Progress | None = None,
) -> SyncReport:
    """Import a file or folder as one step of undo. Raise if nothing at all could be read."""
    path, options = path.absolute(), options or ImportOptions()
    refuse_leaving_link(project.root, path)
    if not path.exists():
        raise InvalidInput(f"There is nothing at {path}: check the path.")
    places = places_for(db, config, project)
    home = project_around(path, places) or project.name
    outcome, progress = SourceOutcome(Source("import", path, home)), progress or Progress()
    formats = dict(_formats(db, path, outcome))
    shares = {file: _estimate(file, name) for file, name in formats.items()}
    progress.report(0, sum(shares.values()))
    writer = BatchWriter(db, USER, progress, options.allow_secret)
    follower = Follower(writer, places)
    source_id = digest("import", path.resolve())
    shared_folders: dict[str, None] = {}

    def findings(seen: IdentitySet) -> Iterator[Finding | Problem]:
        for name, tool in formats.items():
            file = ResolvedFile(Source(tool, path, home), source_id, name, os.path.realpath(name))
            items = _in_project(_read(db, file, places, options), options, places)
            try:
                held = identify(counted(items, progress, shares[name]), file, seen)
                for found in held if options.again else follower.follow_import(file, held):
                    if isinstance(found, FoundEntry) and found.folder:
                        shared_folders[found.folder] = None
                    yield found
            except (OSError, Unreadable) as error:
                yield Problem(str(name), None, explain(error))
            yield FileRead(file.real_path)

    # An export or a backup arrives as it was; only notes get tags.
    has_notes = any(f.suffix in _MARKDOWN and name != "shared" for f, name in formats.items())
    deriver = Deriver(writer, places, [path]) if has_notes else None
    rules = MatchRules(readd_undone=True, readd_deleted=options.again, revert=options.revert)
    with saying_what_was_done(lambda: _so_far(writer)), translate_errors(db.path):
        with closing(IdentitySet()) as seen:
            store_findings(writer, findings(seen), source_id, rules, outcome, deriver)
        if deriver:
            deriver.finish()
    outcome.entries = outcome.effects.total()
    outcome.source = replace(outcome.source, tool=", ".join(dict.fromkeys(formats.values())))
    if not outcome.entries and (outcome.problems or not formats):
        raise InvalidInput(_refusal(path, outcome.problems))
    if path.is_dir() and not options.place:
        decide(db, (Source("shared", Path(folder)) for folder in shared_folders), accepted=True)
    return SyncReport([outcome], writer.step_id)


def _so_far(writer: BatchWriter) -> str:
    if not (taken := steps.entries_changed(writer.db, writer.step_id)):
        return "Nothing was imported."
    return (
        f"It had taken in {count(taken, 'entry')} by then: import it again for the rest, "
        "or take that back with 'recall undo'."
    )


def format_of(file: Path) -> str:
    """Detect a file's format: a reader's tool, or one of EXPORT, BACKUP and CSV."""
    sample = _sample(file)
    if "recall_entries" in sample.tables:
        return BACKUP
    is_markdown = file.suffix.lower() in _MARKDOWN
    if not is_markdown and _OUR_JSON.match(sample.head):
        return EXPORT
    is_json = not is_markdown and sample.head.lstrip().startswith(("{", "["))
    if sample.head and not is_markdown and not is_json and is_table(file):
        return CSV
    for reader in readers().values():
        suits = not is_json if ".md" in reader.suffixes else not is_markdown
        if suits and reader.recognizes(sample):
            return reader.tool
    if sample.tables:
        raise UnknownFormat(
            "is a database of a program that recall does not know: export it as CSV"
        )
    if not sample.head.strip():
        raise UnknownFormat("is empty: check the path")
    if sample.head.lstrip().startswith("```"):
        raise UnknownFormat("is wrapped in a code fence: remove its first and last lines")
    if file.suffix.lower() in (".csv", ".tsv"):
        raise UnknownFormat("has no header row that recall knows: name a column topic or summary")
    raise UnknownFormat("is in no format that recall knows: 'recall import --help' lists them")


def _sample(file: Path) -> Sample:
    check_openable(file)
    with file.open("rb") as opened:
        start = opened.read(len(foreign_db.MAGIC))
    if start == foreign_db.MAGIC:
        with foreign_db.open_foreign(file) as database:
            return Sample(file, tables=database.tables)
    for magic, message in _ARCHIVES.items():
        if start.startswith(magic):
            raise UnknownFormat(message)
    with open_text(file) as opened_text:
        head = opened_text.read(_SAMPLE_CHARACTERS).lstrip("\ufeff")
    may_be_json = head.lstrip().startswith(("{", "[", "//", "/*"))
    return Sample(file, loose_json.to_strict(head) if may_be_json else head)


def _formats(db: Database, path: Path, outcome: SourceOutcome) -> Iterator[tuple[Path, str]]:
    files = [path]
    if path.is_dir():
        listing = list_folder(path, _SUFFIXES + plugin_suffixes())
        files = [Path(file) for file in sorted(listing.files)]
        outcome.problems += listing.problems
    for file in files:
        try:
            # Opening and closing the store's file would also drop this process's locks on it.
            if is_same_file(file, db.path):
                raise UnknownFormat("is the store itself: name another file, or another --db")
            yield file, format_of(file)
        except (OSError, Unreadable) as error:
            if file == path or not isinstance(error, UnknownFormat):
                outcome.note(Problem(str(file), None, explain(error)))


def _estimate(file: Path, name: str) -> int:
    if name == BACKUP:
        return foreign_db.count_rows(file, "memory_entries")
    return readers()[name].estimate(str(file)) if name in readers() else count_lines(file)


def _read(
    db: Database, source_file: ResolvedFile, places: Places, options: ImportOptions
) -> Iterator[Item]:
    file, source = source_file.path, source_file.source
    if source.tool == EXPORT:
        yield from read_export(file, source.project)
    elif source.tool == CSV:
        project = options.project if options.place else source.project
        yield from table_entries(
            file, project, places, partial(entries.by_uid, db), options.day_first
        )
    elif source.tool == BACKUP:
        with foreign_db.open_store_copy(file) as other:
            everything = entries.each(other, Filters(archived=Archived.INCLUDE))
            yield from (portable_of(other, entry) for entry in everything)
    elif source.tool != "shared" and sources.is_synced(db, source_file.id):
        raise Unreadable("is mirrored already: 'recall sync' brings it up to date")
    else:
        yield from readers()[source.tool].read(file, source, places)


def _in_project(items: Iterable[Item], options: ImportOptions, places: Places) -> Iterator[Item]:
    project = options.project and places.project_named(options.project)
    for item in items:
        if options.place and isinstance(item, Record | PortableEntry):
            item = replace(item, draft=replace(item.draft, project_id=project))
        yield item


def _refusal(path: Path, problems: list[Problem]) -> str:
    if not problems:
        return f"{path} holds no file in a format that recall knows: check the path."
    first = problems[0]
    return f"Nothing was imported: {first if first.line else f'{first.path} {first.message}'}."

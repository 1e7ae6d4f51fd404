"""The first stage of a sync: finding a source's changed files, and reading them into records."""

import os
import sqlite3
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, TypeVar

from recall.model.entry import MAX_SOURCE, Origin, tidy_tags
from recall.model.progress import Progress
from recall.model.secrets import mask, shorten_safely
from recall.model.text import storable
from recall.sources.entry_limits import fit
from recall.sources.merge import MIRRORED_FIELDS, digest, short_digest
from recall.sources.protocol import (
    MAX_UID,
    Busy,
    Item,
    Places,
    PortableEntry,
    Problem,
    Record,
    Source,
    Unreadable,
)
from recall.sources.readers.files import (
    NOTE_ENDINGS,
    FileListing,
    explain,
    is_settled,
    is_unchanged,
    list_files,
    refused_link,
)
from recall.sources.readers.registry import readers
from recall.sources.sync.git_dates import GitDates
from recall.sources.sync.now_private import now_private
from recall.store import mirrors, sources, tags
from recall.store.connection import Database
from recall.store.mirrors import Mirror
from recall.store.sources import FileRow, SourceRow

T = TypeVar("T")


class FoundRecord(NamedTuple):
    """A record that fits an entry's limits, and the mirror row it would get, without an entry id.

    `former_identities` are those that it may have had. If all of its text was purged, `purged_as`
    is that entry. With `replaces_purged`, it is another text in the place of a purged one.
    """

    record: Record
    row: Mirror
    former_identities: tuple[str, ...]
    purged_as: int = 0
    replaces_purged: bool = False

    @property
    def uid(self) -> str:
        return storable(self.record.draft.uid[:MAX_UID]) or self.row.identity


class FoundEntry(NamedTuple):
    """An entry with a uid of its own, from an export or from the shared `folder`.

    With a `row`, the entry follows its file: it is archived when the file goes.
    """

    portable: PortableEntry
    folder: str | None
    row: Mirror | None


class MissingRecord(NamedTuple):
    """A record that its file no longer holds."""

    identity: str
    file_id: str


class FileRead(NamedTuple):
    """The end of a file. A sync saves `row`, to tell next time whether the file has changed."""

    real_path: str
    row: FileRow | None = None


class FileGone(NamedTuple):
    path_id: str


Finding = FoundRecord | FoundEntry | MissingRecord | FileRead | FileGone
# Takes purged text out of what a note holds.
Screen = Callable[[Source, Iterable[Finding | Problem]], Iterator[Finding | Problem]]


class ResolvedFile(NamedTuple):
    """A file of a source. `real_path` has its symlinks resolved, and is what `id` stands for."""

    source: Source
    source_id: str
    path: Path
    real_path: str

    @property
    def id(self) -> str:
        return digest(self.real_path)

    @property
    def is_note(self) -> bool:
        return self.path.name.lower().endswith(NOTE_ENDINGS)


@dataclass(frozen=True, slots=True)
class SourceScan:
    """How a source's files compare with the last sync, judged without opening any.

    `volume` is None for a source that is out of reach. `signature` stands for the whole listing.
    `known` holds the files of the last sync by the hashes of their paths, and `changed` maps each
    path to read to its share of the progress bar. `gone` are the known paths that are no longer
    listed. With symlinks, paths are not files: `changed_file_ids` are the files that the changed
    paths lead to now, and `gone_file_ids` those that only the gone paths led to.
    """

    source: Source
    row: SourceRow
    volume: str | None
    listing: FileListing
    signature: str
    known: Mapping[str, FileRow] = field(default_factory=dict)
    changed: Mapping[str, int] = field(default_factory=dict)
    changed_file_ids: Collection[str] = ()
    gone: Sequence[FileRow] = ()
    gone_file_ids: Collection[str] = ()

    @property
    def is_current(self) -> bool:
        return self.signature == self.row.signature and self.listing.complete


def scan_source(db: Database, source: Source, row: SourceRow, others: Container[str]) -> SourceScan:
    """List a source's files and pick out the changed ones. `others` are other sources' paths."""
    reader, volume = readers()[source.tool], _volume(source, row.volume)
    listing = list_files(reader, source, others) if volume else FileListing()
    listed = ("\0".join(listing.files), "\0".join(listing.files.values()), *listing.problems)
    signature = digest(*_reach(source), *listed)
    scan = SourceScan(source, row, volume, listing, signature)
    if scan.is_current:
        return scan
    known, paths = sources.files(db, row.id), set(map(digest, listing.files))
    changed = {path: reader.estimate(path) for path in sorted(_changed_paths(scan, known))}
    gone = [file for file in known.values() if file.path not in paths and listing.complete]
    kept = {file.file for file in known.values() if file.path in paths}
    changed_ids = {digest(os.path.realpath(path)) for path in changed}
    gone_ids = {file.file for file in gone} - kept - changed_ids
    return SourceScan(
        source, row, volume, listing, signature, known, changed, changed_ids, gone, gone_ids
    )


def is_fully_read(db: Database, scan: SourceScan) -> bool:
    """Tell whether every file is stored as listed, so that the next sync may pass them all by."""
    return scan.listing.complete and not _changed_paths(scan, sources.files(db, scan.row.id))


def _changed_paths(scan: SourceScan, known: Mapping[str, FileRow]) -> list[str]:
    return [
        path
        for path in scan.listing.files
        if not (old := known.get(digest(path))) or old.signature != _file_signature(scan, path)
    ]


def _file_signature(scan: SourceScan, path: str) -> str:
    return short_digest(scan.listing.files[path], *_reach(scan.source))


def _reach(source: Source) -> tuple[str | None, ...]:
    """List the projects and globs that a source is meant for. If they change, it is read again."""
    return source.project, *(source.below or ()), *source.scope


def _volume(source: Source, before: str) -> str | None:
    """Identify the folder that the source depends on. Return None if it is out of reach.

    A bare mount point is an empty folder too, but not the same one as last time.
    """
    folder = source.anchor or source.path
    try:
        is_dangling = source.path.is_symlink() and not source.path.exists()
        if is_dangling and not refused_link(source, source.path):
            return None
        status = folder.stat()
        volume = f"{status.st_dev} {status.st_ino}"
        if before not in ("", volume) and folder.is_dir():
            with os.scandir(folder) as children:
                return volume if next(children, None) else None
    except (OSError, ValueError):
        return None
    return volume


class IdentitySet:
    """A set of strings that spills to a temporary file: a file's records may not fit in memory."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("")
        self._db.execute("CREATE TABLE seen (identity TEXT PRIMARY KEY) WITHOUT ROWID")

    def __contains__(self, identity: object) -> bool:
        sql = "SELECT 1 FROM seen WHERE identity = ?"
        return bool(self._db.execute(sql, (identity,)).fetchone())

    def add(self, identity: str) -> bool:
        """Add an identity, and return whether it is new."""
        return self._db.execute("INSERT OR IGNORE INTO seen VALUES (?)", (identity,)).rowcount > 0

    def clear(self) -> None:
        self._db.execute("DELETE FROM seen")

    def close(self) -> None:
        self._db.close()


def read_items(db: Database, file: ResolvedFile, places: Places) -> Iterable[Item]:
    source = file.source
    if file.is_note and mirrors.has_other_parts(db, file.id, digest("")):
        source = replace(source, in_sections=True)
    return readers()[source.tool].read(file.path, source, places)


def read_source(
    db: Database,
    scan: SourceScan,
    places: Places,
    progress: Progress,
    read_ahead: dict[tuple[str, Path], list[Item]],
    screen: Screen,
) -> Iterator[Finding | Problem]:
    """Yield the records of the changed files, and those that have gone from the source."""
    dates = GitDates(scan.source.path, scan.changed)
    tag_renames = tags.renames(db)

    def items_in(file: ResolvedFile) -> Iterator[Item]:
        items = read_ahead.pop((file.source_id, file.path), None) or read_items(db, file, places)
        for item in dates.dated(file.path, file.real_path, items):
            yield _with_renamed_tags(item, tag_renames)

    with closing(dates), closing(IdentitySet()) as seen:
        for path, share in scan.changed.items():
            file = ResolvedFile(scan.source, scan.row.id, Path(path), os.path.realpath(path))
            items = counted(items_in(file), progress, share)
            found: Iterator[Finding | Problem] = identify(items, file, seen)
            found = screen(scan.source, found) if file.is_note else found
            yield from _read_file(db, scan, path, file, found, seen)
    for row in scan.gone:
        if row.file in scan.gone_file_ids:
            yield from records_of(db, scan.row.id, row.file)
        yield FileGone(row.path)


def _read_file(
    db: Database,
    scan: SourceScan,
    path: str,
    file: ResolvedFile,
    identified: Iterable[Finding | Problem],
    seen: IdentitySet,
) -> Iterator[Finding | Problem]:
    """Yield a file's records, then those that it no longer holds, then its state."""
    before, damage = scan.known.get(digest(path), FileRow("", "")), ""
    is_final = is_settled(scan.listing.files[path])
    try:
        for found in identified:
            if isinstance(found, Problem) and found.damage:
                damage = digest(damage, found.damage)
            yield found
    except (OSError, Unreadable) as error:
        yield Problem(path, None, explain(error))
        if isinstance(error, OSError | Busy):  # without a new state it is tried again
            return
        damage = before.damage
    else:
        is_steady = is_unchanged(file.path, scan.listing.files[path])
        is_final &= is_steady
        # Archive nothing if new damage, or a write under way, may be hiding records.
        if is_steady and damage in ("", before.damage):
            for identity, _ in mirrors.live_in_file(db, file.id):
                if identity not in seen:
                    yield MissingRecord(identity, file.id)
            if before.file and before.file not in scan.changed_file_ids:  # a link was changed
                yield from records_of(db, file.source_id, before.file)
            if file.is_note and (problem := now_private(db, file.path, file.id, seen)):
                is_final = False  # so that it is said until they are purged, and no longer
                yield problem
    signature = _file_signature(scan, path) if is_final else ""
    yield FileRead(file.real_path, FileRow(digest(path), file.id, signature, damage))


def _with_renamed_tags(item: Item, renames: Mapping[str, str | None]) -> Item:
    if not (renames and isinstance(item, Record)):
        return item
    return replace(item, draft=replace(item.draft, tags=renamed_tags(item.draft.tags, renames)))


def renamed_tags(names: Iterable[str], renames: Mapping[str, str | None]) -> tuple[str, ...]:
    """Give tags the names that the user chose for them, and drop those that the user removed."""
    return tidy_tags(renames.get(tag.casefold(), tag) or "" for tag in tidy_tags(names))


def records_of(db: Database, source_id: str, file_id: str) -> Iterator[MissingRecord]:
    """Yield all the records that a source has from one file, as missing."""
    for identity, holder in mirrors.live_in_file(db, file_id):
        if holder == source_id:
            yield MissingRecord(identity, file_id)


def counted(items: Iterable[T], progress: Progress, share: int) -> Iterator[T]:
    """Pass items through, and advance the progress bar by `share` in all, even if they fail."""
    end = progress.done + share
    try:
        with progress.part(share) as tick:
            for item in items:
                tick()
                yield item
    finally:
        progress.done = end


def identify(
    items: Iterable[Item], file: ResolvedFile, seen: IdentitySet
) -> Iterator[FoundRecord | FoundEntry | Problem]:
    """Give one file's items the identities that the store knows them by, and drop repeats.

    Afterwards `seen` holds those alone. They are hashes, so a purge leaves no word behind.
    """
    seen.clear()
    relative = str(file.path).removeprefix(str(file.source.path)).replace(os.sep, "/")
    prefix = digest(file.source.key, relative)
    for item in items:
        if isinstance(item, Problem):
            yield item
        elif isinstance(item, PortableEntry):
            identity = digest(file.source_id, item.draft.uid)
            seen.add(identity)
            row = Mirror(identity, file.source_id, file.id, identity, entry_id=0)
            folder = os.path.realpath(file.path.parent) if file.is_note else None
            yield FoundEntry(item, folder, row if file.source.listed else None)
        else:
            for record in _fit_record(item, file):
                if seen.add(identity := digest(prefix, record.key)):
                    former = tuple(digest(prefix, k) for k in record.formerly if k != record.key)
                    yield FoundRecord(record, _mirror_row(record, identity, file), former)


def _fit_record(record: Record, file: ResolvedFile) -> Iterator[Record]:
    """Give a record its origin, and split it if it is too long."""
    scope = shorten_safely(mask(storable(", ".join(record.scope))).text, MAX_SOURCE) or None
    origin = Origin(file.source.tool, file.real_path, record.line, scope=scope)
    first, *more = fit(record.draft, origin)
    yield replace(record, draft=first)
    for number, part in enumerate(more, 2):
        yield Record(f"{record.key}\npart {number}", part, record.line)


def _mirror_row(record: Record, identity: str, file: ResolvedFile) -> Mirror:
    draft = record.draft
    content = (
        *(draft.topic, draft.summary, draft.details, draft.tags, draft.source),
        *(getattr(draft, name) for name in MIRRORED_FIELDS),
        *(bool(draft.archived_at), record.names, record.pointers, *record.scope),
    )
    return Mirror(
        identity,
        file.source_id,
        file.id,
        part=digest(record.key),
        entry_id=0,
        version=digest(*content),
        body=digest(draft.summary, draft.details) if file.is_note else None,
        line=record.line,
        retired=bool(draft.archived_at),
    )

"""Reading single mirrored files outside a sync, and following those that recall has written."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import fields, replace
from difflib import SequenceMatcher
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from recall.model.entry import Entry
from recall.model.view import Project
from recall.sources.merge import digest, shareable, text_of
from recall.sources.protocol import Source, Unreadable
from recall.sources.readers.files import list_files
from recall.sources.readers.registry import readers
from recall.sources.sync import discovery
from recall.sources.sync.pipeline import sync_sources
from recall.sources.sync.purged import PurgedTexts
from recall.sources.sync.read import FoundRecord, IdentitySet, ResolvedFile, identify, read_items
from recall.store import mirrors, sources
from recall.store.connection import Database
from recall.system.config import Config


class ReadFile(NamedTuple):
    """A mirrored file as it is now. `path` is the one that its source lists, and may be a link."""

    source: Source
    path: Path
    records: list[FoundRecord]


class MirroredFiles:
    """The files of the accepted sources, by their real paths."""

    def __init__(self, db: Database, config: Config, project: Project) -> None:
        self._db = db
        self._places = discovery.places_for(db, config, project)
        self._listings: dict[str, dict[str, list[str]]] = {}

    @cached_property
    def _sources(self) -> dict[str, Source]:
        rows = sources.known(self._db)
        known = {discovery.source_id(s): s for s in discovery.known_sources(self._db, self._places)}
        return {id_: s for id_, s in known.items() if id_ in rows and rows[id_].accepted}

    @cached_property
    def _purged(self) -> PurgedTexts:
        return PurgedTexts(self._db)

    def read(self, real_path: str) -> ReadFile | None:
        """Read a file as a sync would. None if no source holds it, or it cannot be read."""
        # Through links several sources can hold one file, and each may word its topics differently.
        owners = {source for _, source in mirrors.live_in_file(self._db, digest(real_path))}
        holders = sources.holders(self._db, digest(real_path))
        for id_ in sorted(holders, key=lambda id_: id_ not in owners):
            source = self._sources.get(id_)
            if source and not source.aside and (listed := self._listed(id_).get(real_path)):
                file = ResolvedFile(source, id_, Path(listed[-1]), real_path)
                try:
                    items = read_items(self._db, file, self._places)
                    with closing(IdentitySet()) as seen:
                        held = self._purged.screen(source, identify(items, file, seen))
                        found = [each for each in held if type(each) is FoundRecord]
                except (OSError, Unreadable):
                    return None
                return ReadFile(source, file.path, found)
        return None

    def _listed(self, source_id: str) -> dict[str, list[str]]:
        if source_id not in self._listings:
            source = self._sources[source_id]
            listing = self._listings[source_id] = {}
            for path in list_files(readers()[source.tool], source).files:
                listing.setdefault(os.path.realpath(path), []).append(path)
        return self._listings[source_id]

    def is_disposable(self, real_path: str) -> bool:
        """Tell whether a file is one of a folder of notes or rules, and no link leads to it."""
        holders = [i for i in sources.holders(self._db, digest(real_path)) if i in self._sources]
        listed = [path for id_ in holders for path in self._listed(id_).get(real_path, ())]
        return (
            bool(listed)
            and all(self._sources[id_].path.is_dir() for id_ in holders)
            and not any(
                Path(path).is_symlink() or Path(path).name == "MEMORY.md" for path in listed
            )
        )

    def by_entry(self, file: ReadFile) -> dict[int, FoundRecord]:
        """Map the id of each entry that mirrors one of the file's records to that record."""
        return {
            row.entry_id: found
            for found in file.records
            if (row := mirrors.find(self._db, found.row.identity, found.row.file, found.row.part))
        }

    def as_written(self, changed: Iterable[Entry]) -> Iterator[Entry]:
        """Give entries the text that their files hold, and make them active mirrors again."""
        by_file: dict[str, list[Entry]] = {}
        for entry in changed:
            by_file.setdefault(entry.origin.path if entry.origin else "", []).append(entry)
        for path, own in by_file.items():
            records = self.by_entry(file) if (file := self.read(path)) else {}
            for entry in own:
                if entry.id in records:
                    draft = records[entry.id].record.draft
                    text = text_of(shareable(draft)) | {"origin": draft.origin, "archived_at": None}
                    yield replace(entry, superseded=False, **text)

    def as_if_kept(self, entry_id: int) -> Entry | None:
        """Make the entry that a deleted or purged mirror would be, from its file."""
        row = mirrors.of_entry(self._db, entry_id)
        listed = self._listed(row.source) if row and row.source in self._sources else ()
        path = next((path for path in listed if row and digest(path) == row.file), "")
        found = self.by_entry(file).get(entry_id) if (file := self.read(path)) else None
        if found is None:
            return None
        draft = replace(found.record.draft, uid=found.uid, **text_of(shareable(found.record.draft)))
        return Entry(
            id=entry_id, **{field.name: getattr(draft, field.name) for field in fields(draft)}
        )

    def keep_entries(self, before: ReadFile, after: ReadFile) -> None:
        """Tie each record of a file that we rewrote to the entry that it had.

        A sync goes by texts and headings, so it could not tell after both were replaced.
        """
        rows = {
            f.row: mirrors.find(self._db, f.row.identity, f.row.file, f.row.part)
            for f in before.records
        }
        for old, new in _pairs(before.records, after.records):
            if old.row.identity != new.row.identity and rows[old.row]:
                mirrors.move(self._db, rows[old.row], new.row)

    def sync(self, real_paths: Collection[str]) -> None:
        """Sync the sources that hold these files. One that the user has not met yet is accepted."""
        db, everything = self._db, list(self._sources.values())
        holders = {path: sources.holders(db, digest(path)) for path in real_paths}
        ids = {id_ for held in holders.values() for id_ in held}
        chosen = [source for id_, source in self._sources.items() if id_ in ids]
        if new := [Path(path) for path, held in holders.items() if not held]:
            everything, known = discovery.find_sources(db, self._places), sources.known(db)
            around = [s for s in everything if any(p.is_relative_to(s.path.resolve()) for p in new)]
            discovery.decide(db, (s for s in around if discovery.source_id(s) not in known), True)
            chosen += (source for source in around if source not in chosen)
        sync_sources(db, self._places, [s for s in chosen if not s.aside], everything)


def _pairs(
    old: Sequence[FoundRecord], new: Sequence[FoundRecord]
) -> Iterable[tuple[FoundRecord, FoundRecord]]:
    """Pair a file's records before and after an edit: by their text, their topic or their order."""
    before, after = ([found.row.body for found in side] for side in (old, new))
    for tag, a, a_end, b, b_end in SequenceMatcher(None, before, after, False).get_opcodes():
        gone, come = list(old[a:a_end]), list(new[b:b_end])
        for found in list(gone) if tag == "replace" else ():
            topic = found.record.draft.topic
            if same := next((f for f in come if f.record.draft.topic == topic), None):
                gone.remove(found)
                come.remove(same)
                yield found, same
        yield from zip(gone, come, strict=False)

"""Exporting to a shared folder: one Markdown file for each entry, for git to carry."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from recall.model.entry import Entry
from recall.model.errors import InvalidInput
from recall.model.history import SYNC
from recall.model.progress import Progress
from recall.model.secrets import mask
from recall.sources.merge import digest, marks_of, shareable
from recall.sources.protocol import PortableEntry, Problem, Source, Unreadable
from recall.sources.readers.files import explain, list_folder
from recall.sources.readers.shared_file import file_name, render_shared
from recall.sources.readers.shared_folder import as_new_entry, files_by_uid, is_copy, read_shared
from recall.sources.sync.apply import save_exchange
from recall.sources.sync.batches import BatchWriter
from recall.sources.sync.changes import SaveExchange
from recall.sources.sync.discovery import decide
from recall.sources.sync.match_entries import OurCopy, match_entry, our_copy
from recall.sources.sync.merge_entries import base_of, current_lineage, merge
from recall.sources.sync.read import FoundEntry
from recall.store import entries, exchanges
from recall.store.connection import Database
from recall.system.files import write_atomically
from recall.system.links import refuse_leaving_link

_CHANGED_THERE = "was changed in the folder and stays as it is: import it, then export again"


class SharedFolderWriter:
    """Never overwrites a file that holds something this store has not taken in."""

    def __init__(self, db: Database, folder: Path) -> None:
        if folder.exists() and not folder.is_dir():
            raise InvalidInput(f"{folder} is a file: name a folder for the Markdown files.")
        folder.mkdir(parents=True, exist_ok=True)
        self.entries = self.files_written = 0
        self.problems: list[Problem] = []
        self._db, self._folder, self._id = db, folder, digest(folder)
        self._files: dict[str, Path] = {}
        self._copies: set[Path] = set()
        self._in_conflict: set[str] = set()
        self._survey()

    def _survey(self) -> None:
        by_uid = files_by_uid(self._folder)
        listed = map(Path, list_folder(self._folder, (".md",), recursive=False).files)
        for path in sorted(set(listed).difference(*by_uid.values())):
            self._read(path)  # to report it if it is damaged
        for path in (path for paths in by_uid.values() for path in paths):
            if (sides := self._read(path)) and is_copy(path, sides[0], lambda: by_uid):
                self._copies.add(path)
                sides = as_new_entry(path, sides)
            for side in sides:
                self._files.setdefault(side.draft.uid, path)
                if side.conflict:
                    self._in_conflict.add(side.draft.uid)

    def file_of(self, entry: Entry) -> Path | None:
        return self._files.get(entry.uid)

    def export(self, chosen: Iterable[Entry], progress: Progress) -> None:
        """Write the entries' files, and make the folder a source that sync keeps reading."""
        db = self._db

        def save(written: tuple[OurCopy, SaveExchange]) -> None:
            ours, exchange = written
            save_exchange(db, exchange)
            exchanges.save_links(db, ours.entry.id, ours.links)

        written = filter(None, map(self._export_one, self._with_conflicts(chosen)))
        if db.read_only:
            list(written)
            return
        BatchWriter(db, SYNC, progress).write(written, save)
        decide(db, [Source("shared", self._folder)], accepted=True)

    def _with_conflicts(self, chosen: Iterable[Entry]) -> Iterable[Entry]:
        """Add the entries whose files hold conflict markers: the merge may have moved them."""
        for entry in chosen:
            self._in_conflict.discard(entry.uid)
            yield entry
        yield from filter(None, (entries.by_uid(self._db, uid) for uid in self._in_conflict))

    def _export_one(self, entry: Entry) -> tuple[OurCopy, SaveExchange] | None:
        """Write one file if it differs. Return what the folder now shares with us."""
        # The notes that this folder holds anyway need no second copy in it.
        if entry.origin and entry.mirrored and Path(entry.origin.path).parent == self._folder:
            return None
        draft, path = shareable(entry), self.file_of(entry)
        sides = self._read(path) if path else []
        if path in self._copies and path and sides:
            sides = as_new_entry(path, sides)
        path = path or self._free_path(file_name(draft), entry)
        ours = self._after_merging(our_copy(self._db, entry), sides)
        if ours is None or (path.exists() and not sides):
            self.problems.append(Problem(str(path), None, _CHANGED_THERE))
            return None
        links = [link._replace(relation_type=mask(link.relation_type).text) for link in ours.links]
        shared = PortableEntry(draft, tuple(links), lineage=current_lineage(ours, self._id))
        if len(sides) == 1 and path not in self._copies and _is_current(sides[0], shared, ours):
            shared = sides[0]
        else:
            refuse_leaving_link(self._folder, path)
            write_atomically(path, render_shared(shared))
            self.files_written += 1
        self.entries += 1
        return ours, SaveExchange(entry.uid, self._id, base_of(shared), shared.lineage, {})

    def _after_merging(self, ours: OurCopy, sides: Sequence[PortableEntry]) -> OurCopy | None:
        """Join the file's lineage to ours. Return None if a sync would change more than that."""
        for side in sides:
            found = FoundEntry(side, str(self._folder), None)
            merged = merge(match_entry(self._db, found, lambda _: False), ours, self._id)
            if merged.changes(ours):
                return None
            ours = replace(ours, lineage=merged.lineage or ours.lineage)
        return ours

    def _read(self, path: Path) -> list[PortableEntry]:
        try:
            return read_shared(path)
        except (OSError, Unreadable) as error:
            self.problems.append(Problem(str(path), None, explain(error)))
            return []

    def _free_path(self, name: str, entry: Entry) -> Path:
        """Avoid another entry's file. An unreadable one may be this entry's, and gets no twin."""
        path = self._folder / name
        with suppress(OSError, Unreadable):
            if read_shared(path):
                return path.with_stem(f"{path.stem}-{digest(entry.uid)[:8]}")
        return path


def _is_current(written: PortableEntry, due: PortableEntry, ours: OurCopy) -> bool:
    """A file from 0.1.0 gets its lineage only with its next change, so an upgrade rewrites none."""
    same_parts = marks_of(written.draft, written.links) == marks_of(due.draft, due.links)
    return same_parts and written.lineage == (ours.lineage and due.lineage)

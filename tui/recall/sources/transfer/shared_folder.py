"""Exporting to a shared folder: one Markdown file for each entry, for git to carry."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path

from recall.model.entry import Entry
from recall.model.errors import InvalidInput
from recall.model.history import SYNC
from recall.model.progress import Progress
from recall.model.secrets import mask
from recall.sources.merge import digest, marks_of, shareable, text_of
from recall.sources.protocol import PortableEntry, Problem, Source, Unreadable
from recall.sources.readers.files import explain, list_folder
from recall.sources.readers.shared_file import file_name, render_shared
from recall.sources.readers.shared_folder import files_by_uid, identified, read_shared
from recall.sources.sync.apply import save_exchange
from recall.sources.sync.batches import BatchWriter
from recall.sources.sync.changes import SaveExchange
from recall.sources.sync.discovery import decide, load_source
from recall.sources.sync.match_entries import OurCopy, match_entry, our_copy
from recall.sources.sync.merge_entries import base_of, current_lineage, merge
from recall.sources.sync.read import FoundEntry
from recall.store import entries, exchanges, sources
from recall.store.connection import Database
from recall.system.files import write_atomically
from recall.system.links import refuse_leaving_link

_CHANGED_THERE = "was changed in the folder and stays as it is: import it, then export again"


def shared_files_of(db: Database, uids: Sequence[str]) -> list[Path]:
    """List these entries' files in all the shared folders that the store knows."""
    known = (load_source(row.place) for row in sources.known(db).values())
    folders = (files_by_uid(source.path) for source in known if source.tool == "shared")
    return [path for files in folders for uid in uids for path in files.get(uid, ())]


class SharedFolderWriter:
    """Never overwrites a file that holds something this store has not taken in."""

    def __init__(self, db: Database, folder: Path) -> None:
        if folder.exists() and not folder.is_dir():
            raise InvalidInput(f"{folder} is a file: name a folder for the Markdown files.")
        folder.mkdir(parents=True, exist_ok=True)
        self.entries = self.files_written = 0
        self.problems: list[Problem] = []
        self._db, self._folder, self._id = db, folder, digest(folder)
        self._by_uid = files_by_uid(folder)
        self._files: dict[str, list[Path]] = {}  # an entry's own file, then others to be mended
        self._in_conflict: set[str] = set()
        self.with_secrets: set[Path] = set()  # files that hold one, and were not written anew
        listed = map(Path, list_folder(folder, (".md",), recursive=False).files)
        unreadable = sorted(set(listed).difference(*self._by_uid.values()))
        for path in chain(unreadable, *self._by_uid.values()):
            written, sides = self._read(path)
            if any(mask(str(t)).kinds for side in sides for t in text_of(side.draft).values()):
                self.with_secrets.add(path)
            for uid in (side.draft.uid for side in sides[:1]):
                if uid not in self._files or len(sides) > 1 or sides != written:
                    self._files.setdefault(uid, []).append(path)
                if len(sides) > 1:
                    self._in_conflict.add(uid)

    def file_of(self, entry: Entry) -> Path | None:
        return self._files[entry.uid][0] if entry.uid in self._files else None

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
        """Write an entry's file if it differs. Return what the folder now shares with us."""
        # The notes that this folder holds anyway need no second copy in it.
        if entry.origin and entry.mirrored and Path(entry.origin.path).parent == self._folder:
            return None
        ours, shared = our_copy(self._db, entry), None
        for path in self._files.get(entry.uid) or [self._free_path(entry)]:
            written, sides = self._read(path) if entry.uid in self._files else ([], [])
            if (path.exists() and not sides) or not (merged := self._after_merging(ours, sides)):
                self.problems.append(Problem(str(path), None, _CHANGED_THERE))
                return None
            ours, shared = merged, self._write(path, merged, written)
        self.entries += 1
        assert shared
        return ours, SaveExchange(entry.uid, self._id, base_of(shared), shared.lineage, {})

    def _write(self, path: Path, ours: OurCopy, written: Sequence[PortableEntry]) -> PortableEntry:
        links = tuple(link._replace(relation_type=mask(link[0]).text) for link in ours.links)
        due = PortableEntry(shareable(ours.entry), links, lineage=current_lineage(ours, self._id))
        if len(written) == 1 and _is_current(written[0], due, ours):
            return written[0]
        refuse_leaving_link(self._folder, path)
        write_atomically(path, render_shared(due))
        self.files_written += 1
        self.with_secrets.discard(path)
        return due

    def _after_merging(self, ours: OurCopy, sides: Sequence[PortableEntry]) -> OurCopy | None:
        """Join the file's lineage to ours. Return None if a sync would change more than that."""
        for side in sides:
            found = FoundEntry(side, str(self._folder), None)
            matched = match_entry(self._db, found, lambda _: False)
            is_ours = side.draft.uid == ours.entry.uid  # a conflict may be with a copy
            if not (other := ours if is_ours else matched.ours):
                return None
            if (merged := merge(matched, other, self._id)).changes(other):
                return None
            if is_ours:
                ours = replace(ours, lineage=merged.lineage or ours.lineage)
        return ours

    def _read(self, path: Path) -> tuple[list[PortableEntry], list[PortableEntry]]:
        """Return a file's sides as they are written, and under the uids that they stand for."""
        try:
            written = read_shared(path)
            return written, identified(path, written, lambda: self._by_uid)
        except (OSError, Unreadable) as error:
            self.problems.append(Problem(str(path), None, explain(error)))
            return [], []

    def _free_path(self, entry: Entry) -> Path:
        """Avoid another entry's file. An unreadable one may be this entry's, and gets no twin."""
        path = self._folder / file_name(shareable(entry))
        with suppress(OSError, Unreadable):
            if read_shared(path):
                return path.with_stem(f"{path.stem}-{digest(entry.uid)[:8]}")
        return path


def _is_current(written: PortableEntry, due: PortableEntry, ours: OurCopy) -> bool:
    """A file from 0.1.0 gets its lineage only with its next change, so an upgrade rewrites none."""
    # Marks are of masked text, so they would not show a secret that stands in the file.
    return (
        (written.draft.uid, text_of(written.draft)) == (due.draft.uid, text_of(due.draft))
        and written.lineage == (ours.lineage and due.lineage)
        and marks_of(written.draft, written.links) == marks_of(due.draft, due.links)
    )

"""Exporting to a shared folder: one Markdown file for each entry, for git to carry."""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from recall.model.entry import Entry
from recall.model.errors import InvalidInput
from recall.model.history import SYNC
from recall.model.progress import Progress
from recall.model.secrets import mask
from recall.sources.merge import Fingerprint, digest, link_mark, shareable, state_of
from recall.sources.protocol import PortableEntry, PortableLink, Problem, Source, Unreadable
from recall.sources.readers.files import explain, list_folder
from recall.sources.readers.shared_folder import file_name, read_shared, render_shared
from recall.sources.sync.apply import save_merge_base
from recall.sources.sync.batches import BatchWriter
from recall.sources.sync.changes import SaveMergeBase
from recall.sources.sync.discovery import decide
from recall.sources.sync.match_entries import former_states, has_other_version
from recall.store import entries, links, sources
from recall.store.connection import Database
from recall.system.files import write_atomically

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
        for path in sorted(list_folder(folder, (".md",), recursive=False).files):
            for portable in self._read(Path(path)):
                self._files.setdefault(portable.draft.uid, Path(path))

    def holds(self, entry: Entry) -> bool:
        return entry.uid in self._files

    def export(self, chosen: Iterable[Entry], progress: Progress) -> None:
        """Write the entries' files, and make the folder a source that sync keeps reading."""
        db, bases = self._db, filter(None, map(self._export_one, chosen))
        if db.read_only:
            list(bases)
            return
        BatchWriter(db, SYNC, progress).write(bases, lambda base: save_merge_base(db, base))
        decide(db, [Source("shared", self._folder)], accepted=True)

    def _export_one(self, entry: Entry) -> SaveMergeBase | None:
        """Write one file if it differs. Return the state that the folder now shares with us."""
        # The notes that this folder holds anyway need no second copy in it.
        if entry.origin and entry.mirrored and Path(entry.origin.path).parent == self._folder:
            return None
        draft, stored_links = shareable(entry), links.links_by_uid(self._db, entry.id)
        ours = [PortableLink(mask(kind).text, uid) for kind, uid, _ in stored_links]
        state = state_of(entry) | {"links": sorted({link_mark(link) for link in ours})}
        path = self._files.get(entry.uid) or self._free_path(file_name(draft), entry)
        theirs = self._read(path) if self.holds(entry) else []
        if [self._state_in_file(side) for side in theirs] != [state]:
            if path.exists() and not (theirs and all(self._is_merged(entry, s) for s in theirs)):
                self.problems.append(Problem(str(path), None, _CHANGED_THERE))
                return None
            ours += (link for side in theirs for link in side.links if not self._has_target(link))
            write_atomically(path, render_shared(PortableEntry(draft, tuple(ours))))
            self.files_written += 1
        self.entries += 1
        return SaveMergeBase(entry.uid, self._id, state)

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

    def _has_target(self, link: PortableLink) -> bool:
        return entries.id_for_uid(self._db, link.target) is not None

    def _state_in_file(self, side: PortableEntry) -> Fingerprint:
        marks = {link_mark(link) for link in side.links if self._has_target(link)}
        return state_of(side.draft) | {"links": sorted(marks)}

    def _is_merged(self, entry: Entry, side: PortableEntry) -> bool:
        """Tell whether this store has had the file's version, so that overwriting loses nothing."""
        db, theirs = self._db, self._state_in_file(side)
        versions, text = (state_of(entry), *former_states(db, entry.id)), theirs["text"]
        has_text = any(v["text"] == text for v in versions) or has_other_version(db, entry, theirs)
        for saved in sources.merge_bases(db, digest(entry.uid)):
            base = json.loads(saved.base) | ({"text": text} if has_text else {})
            if saved.folder == self._id and base == theirs:
                return True
        ours = {link_mark(PortableLink(*row)) for row in links.links_by_uid(db, entry.id)}
        has_links = ours.issuperset(theirs.pop("links"))
        return has_links and theirs in versions

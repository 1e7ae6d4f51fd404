"""Planning what becomes of mirrored entries' files, their twins and the indexes that list them."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote

from recall.agents.tools import FILE_SETS
from recall.mend.change import CannotMend, FileChange
from recall.mend.notes import NoteEdit, Passage, locate
from recall.model.entry import Changes, Draft, Entry
from recall.model.errors import InvalidInput
from recall.model.secrets import mask
from recall.sources.merge import shareable, text_of
from recall.sources.sync.read import FoundRecord
from recall.sources.sync.rewritten import MirroredFiles, ReadFile
from recall.store import history, mirrors, origins
from recall.store.connection import Database
from recall.text.markdown_lines import BULLET
from recall.text.overlap import SeenText
from recall.text.purpose import is_hard_rule

_INDEX_NAMES = ("MEMORY.md", "index.md", "_index.md")
_LINK = re.compile(
    r"""\[[^\[\]\n]*\]\(<?([^()<>#:"\n]+?)(?:#[^()\n]*?)?>?(?: "[^"\n]*")?\)"""
    r"|\[\[([^\[\]|#\n]+)[^\[\]\n]*\]\]|(?<![\w./:-])([\w./-]+\.md)\b"
)
# An item or a row, and what stands before its link. More than a label is a memory of its own.
_INDEX_ROW = re.compile(rf"\s*(?:{BULLET}\s|\|)(.*?)(?:{_LINK.pattern})")
_LABEL_WORDS = 5
_REVISIONS_READ = 200
_REWRITTEN_BY = {files.tool: files.title for files in FILE_SETS if files.lessons}


class Plan:
    """The edits of several files. Nothing is written.

    `refusals` say what was asked for and cannot be written, and `notes` what else is left as it is.
    `entry_ids` are the entries whose lines change, and `twins` counts those that go along.
    """

    def __init__(self, db: Database, files: MirroredFiles, *, with_twins: bool = True) -> None:
        self._db, self.files, self._with_twins = db, files, with_twins
        self._notes: dict[str, NoteEdit] = {}
        self._read: dict[str, tuple[ReadFile, dict[int, FoundRecord]]] = {}
        self.refusals: list[str] = []
        self.notes: list[str] = []
        self.entry_ids: list[int] = []
        self.twins = 0

    @contextmanager
    def trying(self, entry: Entry, *, is_twin: bool = False) -> Iterator[None]:
        """Plan one entry's edit. If that cannot be, record why and go on."""
        try:
            yield
        except (CannotMend, InvalidInput) as error:
            (self.notes if is_twin else self.refusals).append(str(error))
        else:
            self.twins += is_twin and entry.id not in self.entry_ids
            self.entry_ids.append(entry.id)

    @property
    def read(self) -> dict[str, ReadFile]:
        return {path: file for path, (file, _) in self._read.items()}

    def note(self, path: Path) -> NoteEdit:
        real = os.path.realpath(path)
        if real not in self._notes:
            self._notes[real] = NoteEdit(Path(real), disposable=self.files.is_disposable(real))
        return self._notes[real]

    def passage(self, entry: Entry, *, as_seen: bool = True) -> Passage:
        """Find an entry's lines. With `as_seen`, refuse if a mirror no longer agrees with them."""
        assert entry.origin
        path, note = entry.origin.path, self.note(Path(entry.origin.path))
        if entry.origin.tool in _REWRITTEN_BY:
            raise CannotMend(
                f"{note.name} is generated, as {_REWRITTEN_BY[entry.origin.tool]}: "
                "tell that agent what has changed."
            )
        if path not in self._read and (file := self.files.read(path)):
            self._read[path] = file, self.files.by_entry(file)
        if path not in self._read or entry.id not in self._read[path][1]:
            raise _outdated(entry, note)
        file, records = self._read[path]
        record = records[entry.id].record
        if as_seen and entry.mirrored and _texts(entry) != _texts(record.draft):
            raise _outdated(entry, note)
        if sum(found.record.line == record.line for found in file.records) > 1 and any(
            found.record.draft.topic.endswith(" (part 2)") for found in file.records
        ):
            raise CannotMend(f"#{entry.id} is one part of a very long text: edit {note.name}.")
        starts = (found.record.line or 0 for found in file.records)
        end = min((n for n in starts if n > (record.line or 1)), default=len(note.file.lines) + 1)
        return locate(note, record, end)

    def check_not_moved_on(self, entry: Entry, passage: Passage) -> None:
        """Refuse to write a detached entry over what its file has gained since."""
        if entry.mirrored:
            return
        states = (each.before for each in history.revisions(self._db, entry.id, _REVISIONS_READ))
        known = [entry, *(state.entry for state in states if state)]
        if _body(passage.draft) not in map(_body, known):
            raise CannotMend(
                f"#{entry.id} was edited in recall, and {passage.note.name} has changed since: "
                "edit the file itself."
            )

    def twins_of(self, entry: Entry, own: Passage) -> Iterator[tuple[Entry, Passage]]:
        """Yield the entries of other files that say the same, or most of it under that heading."""
        if not (self._with_twins and own.text):
            return
        for twin in origins.possible_twins(self._db, entry):
            if not mirrors.is_in_a_note(self._db, twin.id):
                continue
            try:
                passage = self.passage(twin, as_seen=False)
            except CannotMend:
                continue
            if passage.note is not own.note and _are_alike(own.text, passage.text):
                yield twin, passage

    def remove(self, entry: Entry, spare: Callable[[Entry], bool] = lambda twin: False) -> None:
        """Take an entry out of its file, and the twins that say no more out of theirs."""
        with self.trying(entry):
            passage = self.passage(entry)
            self.check_not_moved_on(entry, passage)
            passage.drop()
            if passage.description and not passage.text and not passage.note.is_deleted:
                raise CannotMend(
                    f"#{entry.id} only describes {passage.note.name}: archive it together with "
                    "that file's sections."
                )
            said = SeenText(passage.text)  # with its secrets, in which a twin may differ
            for twin, other in self.twins_of(entry, passage):
                if not spare(twin):
                    with self.trying(twin, is_twin=True):
                        if not all(part in said for part in other.text.split("\n\n")):
                            raise CannotMend(
                                f"#{twin.id} in {other.note.name} says this too, but also more, "
                                "and is left."
                            )
                        other.drop()

    def index_lines(self, note: NoteEdit) -> Iterator[tuple[NoteEdit, int]]:
        """Find the lines that list a note in the indexes of its folder and those above."""
        path = note.file.path
        top = self._read[str(path)][0].source.path.resolve() if str(path) in self._read else path
        for folder in (folder for folder in path.parents if folder.is_relative_to(top)):
            for index in (folder / name for name in _INDEX_NAMES):
                if index != path and index.is_file():
                    edit = self.note(index)
                    for number, line in edit.visible.items():
                        targets = (name.replace("\0", "") for name in _linked(line))
                        if any(os.path.realpath(folder / each) == str(path) for each in targets):
                            yield edit, number

    def reword_index(self, passage: Passage, reword: Callable[[str], str]) -> None:
        """Change what the indexes repeat of a note. Their links stay."""
        try:
            for index, number in self.index_lines(passage.note) if passage.opening else ():
                parts = re.split(r"(\]\([^()\n]*\))", line := index.file.planned(number)[0])
                parts[::2] = map(reword, parts[::2])
                if "".join(parts) != line:
                    index.file.replace(number, number, ["".join(parts)])
        except CannotMend as error:
            self.notes.append(str(error))

    def changes(self) -> list[FileChange]:
        for note in [note for note in self._notes.values() if note.is_deleted]:
            if note.comments:
                self.notes.append(f"The comments in {note.name} go with that file.")
            try:
                for index, number in self.index_lines(note):
                    if index.keeps(number):
                        self._unlist(note, index, number)
            except CannotMend as error:
                self.notes.append(str(error))
        planned = (note.change() for note in self._notes.values())
        return [c for c in planned if c.before != c.after and (c.before is not None or c.after)]

    def _unlist(self, note: NoteEdit, index: NoteEdit, number: int) -> None:
        line = index.visible[number]
        row = _INDEX_ROW.match(line)
        if (
            not row
            or len(re.findall(r"\w+", row[1])) > _LABEL_WORDS
            or is_hard_rule(row[1])
            or _linked(line)[1:]
        ):
            self.notes.append(
                f"Line {number} of {index.name} still links to {note.file.path.name}."
            )
            return
        margin, end = len(line) - len(line.lstrip()), number + 1
        while (below := index.visible.get(end, "")).strip() and not below[: margin + 1].strip():
            if _linked(below) or re.match(rf"\s*{BULLET}\s", below):
                break
            end += 1  # the line is wrapped
        index.drop(range(number, end))


def _linked(line: str) -> list[str]:
    """List the files that a line links to or, if it has no link, that it names."""
    found = _LINK.findall(line)
    links = [
        unquote(path) or f"{wiki.removesuffix('.md')}.md" for path, wiki, name in found if not name
    ]
    return list(dict.fromkeys(links or (name for _, _, name in found)))


def _texts(draft: Draft) -> Changes:
    return text_of(shareable(draft))


def _body(draft: Draft) -> str:
    return mask(draft.details or draft.summary).text


def _outdated(entry: Entry, note: NoteEdit) -> CannotMend:
    return CannotMend(
        f"{note.name} has changed since #{entry.id} was read from it: run 'recall sync', "
        "and look at the entry again."
    )


def _are_alike(one: str, other: str) -> bool:
    """Tell whether the longer text holds most of the shorter, however each is wrapped."""
    shorter, longer = sorted((mask(one).text, mask(other).text), key=len)
    seen = SeenText(longer)
    held = sum(len(line) for line in shorter.split("\n") if line in seen)
    return bool(shorter) and (shorter in seen or 2 * held > len(shorter))

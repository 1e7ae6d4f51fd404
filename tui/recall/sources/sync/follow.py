"""Following notes' sections to where their texts are now, before any entry is written.

A row of recall_mirrors ties an entry to a place: a heading in a file. Here the changed notes of all
sources are read ahead, `assign` pairs their records with the rows, and the rows are moved. From
then on the place tells the rest of a sync which entry a record is.
"""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from recall.model.entry import Entry
from recall.sources.merge import digest
from recall.sources.protocol import Item, Places, Problem, Record, Source, Unreadable
from recall.sources.readers.files import is_unchanged
from recall.sources.sync import discovery
from recall.sources.sync.assign import Assignment, Part
from recall.sources.sync.batches import BatchWriter
from recall.sources.sync.marks import Bequest, has_marks, pass_on
from recall.sources.sync.purged import PurgedTexts
from recall.sources.sync.read import (
    Finding,
    FoundRecord,
    IdentitySet,
    ResolvedFile,
    SourceScan,
    identify,
    read_items,
)
from recall.store import entries, history, mirrors, sources, traces
from recall.store.mirrors import Mirror
from recall.text.likeness import whole_text

_KEPT_CHARACTERS = 20_000_000  # of what is read ahead; the rest is read again
_GONE_COMPARED = 1_000  # of each source, the latest; an unchanged text is found among all
_REVISIONS_READ = 50


class Follower:
    """Follows the notes of one sync or import. `read_ahead` holds their items, by path."""

    def __init__(self, writer: BatchWriter, places: Places) -> None:
        self._writer, self._db, self._places = writer, writer.db, places
        self.read_ahead: dict[tuple[str, Path], list[Item]] = {}
        self._bequests: list[Bequest] = []
        self._rows: dict[str, Mirror] = {}
        self._settled: set[str] = set()
        self._new: list[Part] = []

    def follow_sources(self, scans: Sequence[SourceScan], withdrawn: Iterable[str]) -> None:
        """Move the rows of these sources, and take over those of sources that are set aside."""
        db, changed = self._db, [s for s in scans if s.changed and s.source.tool != "shared"]
        gone = [file for scan in scans for file in scan.gone_file_ids]
        gone += (file.file for source in withdrawn for file in sources.files(db, source).values())
        if not (changed or gone) or not mirrors.has_notes(db):
            return
        self._rows = {row.identity: row for file in gone for row in mirrors.of_note(db, file)}
        has_lost = bool(self._rows) or any(scan.known for scan in changed) or bool(self._vanished)
        room, read = _KEPT_CHARACTERS, set()
        for scan in changed:
            if not (has_lost or self._has_rows(scan)):
                continue
            for path in scan.changed:
                file = ResolvedFile(scan.source, scan.row.id, Path(path), os.path.realpath(path))
                if file.is_note and file.id not in read:
                    read.add(file.id)
                    room -= self._read(file, scan.listing.files[path], keep=room > 0)
        self._move_rows()

    def follow_import(
        self, file: ResolvedFile, found: Iterable[Finding | Problem]
    ) -> Iterable[Finding | Problem]:
        """Move the rows of one imported note, and pass on what it holds but for purged text."""
        if not file.is_note:
            return found
        found = list(found)
        if mirrors.of_note(self._db, file.id):
            self._add(file, [each for each in found if isinstance(each, FoundRecord)])
            self._move_rows(within_file=True)
        return self.purged.screen(file.source, found)

    @cached_property
    def purged(self) -> PurgedTexts:
        return PurgedTexts(self._db)

    def finish(self) -> None:
        """Give the user's marks to the entries that took over part of a marked one's text."""
        self._writer.write(self._bequests, lambda bequest: pass_on(self._writer, bequest))

    @cached_property
    def _sources(self) -> Mapping[str, Source]:
        rows = sources.known(self._db).values()
        return {row.id: discovery.load_source(row.place) for row in rows}

    @cached_property
    def _vanished(self) -> list[str]:
        """The sources with entries that were moved away. An unmounted one leaves nothing behind."""
        return [
            id_
            for id_, source in self._sources.items()
            if not os.path.lexists(source.path)
            and _has_children(source.path.parent if not source.in_project else source.anchor)
            and mirrors.has_notes(self._db, id_)
        ]

    def _has_rows(self, scan: SourceScan) -> bool:
        """Tell whether a source that is read for the first time could continue any entry."""
        own = (id_ for id_, s in self._sources.items() if s.project == scan.source.project)
        return any(mirrors.gone_from(self._db, id_, 1) for id_ in own) or any(
            mirrors.of_note(self._db, file, gone_too=True) for file in scan.changed_file_ids
        )

    def _read(self, file: ResolvedFile, signature: str, keep: bool) -> int:
        """Read a note ahead, and return its size. The sync itself reports what goes wrong."""
        self._writer.progress.check()
        try:
            items = list(read_items(self._db, file, self._places))
        except (OSError, Unreadable):
            return 0
        if not is_unchanged(file.path, signature):
            return 0
        with closing(IdentitySet()) as seen:
            self._add(file, [f for f in identify(items, file, seen) if type(f) is FoundRecord])
        if keep:
            self.read_ahead[file.source_id, file.path] = items
        return sum(len(i.draft.details or "") + 1_000 for i in items if isinstance(i, Record))

    def _add(self, file: ResolvedFile, records: Sequence[FoundRecord]) -> None:
        """Note a file's rows and records, except for those that are as they were."""
        db, rows = self._db, mirrors.of_note(self._db, file.id, gone_too=True)
        self._rows |= {row.identity: row for row in rows if not row.is_gone}
        if len(rows) == 1 and records and rows[0].part == digest(""):
            self._learn(rows[0], [_text(found) for found in records])
        for found in records:
            row = mirrors.find(db, found.row.identity, found.row.file, found.row.part)
            if row and not row.is_gone:
                self._rows[row.identity] = row
                if row.body == found.row.body:
                    self._settled.add(row.identity)
                    self._learn(row, [_text(found)])
                    continue
            draft, source = found.record.draft, file.source
            project = draft.project_id if source.below else source.project
            own = (project, file.path.name, _heading(draft.topic), _text(found))
            self._new.append(Part(found.row, *own, found.former_identities))

    def _learn(self, row: Mirror, texts: list[str]) -> None:
        """Trace a text that was purged by a release which kept no traces."""
        db = self._db
        if traces.is_purged(db, row.entry_id) and not traces.is_traced(db, row.entry_id):
            with db.transaction():
                traces.save(db, row, texts)

    def _move_rows(self, within_file: bool = False) -> None:
        db, new = self._db, self._new
        rows = [row for row in self._rows.values() if row.identity not in self._settled]
        taken = set(self._rows)
        self._rows, self._settled, self._new = {}, set(), []
        if not (new or rows):
            return
        old = dict(map(self._as_part, rows))

        def earlier() -> Iterator[Part]:
            for row in () if within_file else self._earlier_rows(new):
                if row.identity not in taken:
                    taken.add(row.identity)
                    yield replace(self._as_part(row)[0], gone=True)

        assignment = Assignment(list(old), new, earlier)
        deleted = self._share_out(assignment, old)
        moves = {part: None if part in deleted else assignment.continues.get(part) for part in new}
        for part, before in moves.items():
            if before and not before.text:
                self._learn(before.row, [part.text])

        def move(part: Part) -> None:
            before = moves[part]
            mirrors.move(db, before.row if before else None, part.row)
            if part in deleted:
                mirrors.save(db, [part.row._replace(entry_id=deleted[part], version=mirrors.MOVED)])

        self._writer.write((p for p in new if self._must_move(p, moves[p]) or p in deleted), move)

    def _must_move(self, new: Part, old: Part | None) -> bool:
        if old:
            return old.row.identity != new.row.identity
        return bool(mirrors.find(self._db, new.row.identity, new.row.file, new.row.part))

    def _share_out(
        self, assignment: Assignment, old: Mapping[Part, Entry | None]
    ) -> dict[Part, int]:
        """Plan who inherits marks after a split or a join. Return the pieces of deleted entries."""
        marked = {p: e for p, e in old.items() if e and has_marks(self._db, e, p.row)}
        deleted: dict[Part, int] = {}
        if not marked and not any(part.hidden for part in old):
            return deleted
        for part, piece in assignment.split_off():
            if part in marked:
                self._bequests.append(Bequest(marked[part], part.row, piece.row.identity, True))
            elif old[part] is None:
                deleted[piece] = part.row.entry_id
        heirs = {part: whole.row for part, whole in assignment.joined()}
        for part in marked.keys() - assignment.continues.values():
            if heir := heirs.get(part) or self._copy_of(part):
                self._bequests.append(Bequest(marked[part], part.row, heir.identity, False))
        return deleted

    def _copy_of(self, part: Part) -> Mirror | None:
        """Find the copy of a text that was pasted in one sync and cut in a later one."""
        for row in () if part.is_short else mirrors.with_body(self._db, part.row.body or ""):
            is_other = row.entry_id != part.row.entry_id and not row.retired
            if is_other and self._as_part(row)[0].project == part.project:
                return row
        return None

    def _earlier_rows(self, new: Sequence[Part]) -> Iterator[Mirror]:
        db, projects = self._db, {part.project for part in new}
        for id_ in self._vanished:
            for file in sources.files(db, id_).values():
                yield from mirrors.of_note(db, file.file)
        for part in new:
            at_place = mirrors.find(db, part.row.identity, part.row.file, part.row.part)
            yield from filter(None, [at_place])
            yield from mirrors.with_body(db, part.row.body or "", gone=True)
        for id_, source in self._sources.items():
            if source.project in projects or source.below:
                yield from mirrors.gone_from(db, id_, _GONE_COMPARED)

    def _as_part(self, row: Mirror) -> tuple[Part, Entry | None]:
        entry = said = entries.find(self._db, row.entry_id)
        if not (entry and entry.mirrored):  # what its file said is in the history
            revisions = history.revisions(self._db, row.entry_id, _REVISIONS_READ)
            states = (revision.before.entry for revision in revisions if revision.before)
            said = next((state for state in states if state.mirrored), entry)
        source = self._sources.get(row.source) or Source("", Path())
        project = said.project_id if said and (source.below or not source.tool) else source.project
        if said is None:
            return Part(row, project, source.path.name, "", ""), None
        name = Path(said.origin.path).name if said.origin else ""
        hidden = entry is None or (entry.archived and not row.archived_by_sync(entry.archived_at))
        text = whole_text(said.summary, said.details)
        return Part(row, project, name, _heading(said.topic), text, hidden=hidden), entry


def _text(found: FoundRecord) -> str:
    return whole_text(found.record.draft.summary, found.record.draft.details)


def _heading(topic: str) -> str:
    return topic.partition(" · ")[0].casefold()


def _has_children(folder: Path | None) -> bool:
    try:
        return bool(folder and any(folder.iterdir()))
    except OSError:
        return False

"""Keeping purged text out of the records of notes, wherever in them it stands now."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain

from recall.model.secrets import mask
from recall.sources.entry_limits import summary_and_details
from recall.sources.merge import digest
from recall.sources.protocol import Problem, Source
from recall.sources.readers.notes import LINKS_TO
from recall.sources.sync import discovery
from recall.sources.sync.read import Finding, FoundRecord
from recall.store import entries, mirrors, sources, traces
from recall.store.connection import Database
from recall.store.mirrors import Mirror
from recall.text.likeness import whole_text
from recall.text.traces import Hit, Trace, Traces, without_sentences


class PurgedTexts:
    """All purged texts. One counts in its project and in the user's files, a global one in all."""

    def __init__(self, db: Database) -> None:
        self._db, self._purged = db, traces.every(db)
        self._traces = Traces([Trace(each.tiles, each.blur) for each in self._purged])
        known = sources.known(db) if self._purged else {}
        projects = {id_: discovery.load_source(row.place).project for id_, row in known.items()}
        self._projects = [projects.get(each.source) for each in self._purged]
        self._by_place: dict[str | int, list[int]] = defaultdict(list)
        for index, each in enumerate(self._purged):
            for place in (each.identity, each.file, each.entry_id):
                self._by_place[place].append(index)
        self._in_any = set(self._projects)

    def screen(
        self, source: Source, found: Iterable[Finding | Problem]
    ) -> Iterator[Finding | Problem]:
        """Pass on what one note holds, without purged sentences. A record of no other is withheld.

        What a record's own entry holds already stays: that twin was not purged.
        """
        project = source.project
        if not self._purged or (project and self._in_any.isdisjoint((project, None))):
            yield from found
            return
        found = list(found)
        records = [each for each in found if isinstance(each, FoundRecord) and each.row.body]
        texts = [
            mask(whole_text(r.record.draft.summary, r.record.draft.details)).text for r in records
        ]
        hits = [self._hits(text, project) for text in texts]
        in_all: dict[int, list[Hit]] = defaultdict(list)
        for own in hits:
            for index, some in own.items():
                in_all[index] += some
        in_file = {index for index in in_all if self._traces.is_mostly_in(index, in_all[index])}
        for file in {each.row.file for each in records}:
            ids = (row.entry_id for row in mirrors.of_note(self._db, file))
            in_file.update(self._by_place.get(file, ()), *(self._by_place.get(i, ()) for i in ids))
        screened = map(partial(self._screen, in_file), records, texts, hits)
        yield from (each for each in found if not (isinstance(each, FoundRecord) and each.row.body))
        yield from screened

    def _hits(self, text: str, project: str | None) -> dict[int, list[Hit]]:
        found = self._traces.hits(text).items()
        return {i: own for i, own in found if not project or self._projects[i] in (project, None)}

    def _screen(
        self, in_file: set[int], found: FoundRecord, text: str, hits: dict[int, list[Hit]]
    ) -> FoundRecord:
        db, place = self._db, found.row
        row = mirrors.find(db, place.identity, place.file, place.part)
        by_row = self._by_place.get(row.entry_id, []) if row else []
        if row and by_row and row.body == place.body:
            return found._replace(purged_as=row.entry_id)
        if row and row.version == place.version:  # nothing was cut from it, and it is as it was
            return found
        here = {*by_row, *self._by_place.get(place.identity, ())}
        numbers = {
            index: set(
                self._traces.sentences_of(
                    index,
                    text,
                    hits.get(index, ()),
                    in_file=index in in_file,
                    in_place=index in here,
                )
            )
            for index in sorted({*here, *hits, *(() if row and not by_row else in_file)})
        }
        purges = [self._purged[index].changes for index in numbers if numbers[index]]
        held = self._held(row, max(purges)) if row and purges else ""
        rest = without_sentences(text, chain(*numbers.values()), held)
        if rest == text:
            return found._replace(replaces_purged=bool(by_row))
        if rest:
            return _with_text(found, rest)._replace(replaces_purged=bool(by_row))
        index = by_row[0] if by_row else max(numbers, key=lambda index: len(numbers[index]))
        return found._replace(purged_as=self._purged[index].entry_id)

    def _held(self, row: Mirror, purged_at: int) -> str:
        """Return the text of a row's entry, unless that had left its file before the purge."""
        entry = entries.find(self._db, row.entry_id)
        if entry is None or (row.is_gone and entry.revision <= purged_at):
            return ""
        return mask(whole_text(entry.summary, entry.details)).text


def _with_text(found: FoundRecord, text: str) -> FoundRecord:
    """Give a record what is left of its text, and only the tags and typed links that this names."""
    record, (summary, details) = found.record, summary_and_details(text)
    before = whole_text(record.draft.summary, record.draft.details)
    tags = tuple(tag for tag in record.draft.tags if (tag in text) >= (tag in before))
    pointers = tuple(p for p in record.pointers if p.relation_type in f"{LINKS_TO} {text}")
    draft = replace(record.draft, summary=summary, details=details, tags=tags)
    row = found.row._replace(version=mirrors.CUT + digest(found.row.version, text))
    return found._replace(record=replace(record, draft=draft, pointers=pointers), row=row)

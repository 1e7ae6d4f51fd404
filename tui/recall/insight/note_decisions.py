"""The decisions in mirrored notes: each once, dated by its own text or else by git."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from recall.codebase.file_history import FirstSeen
from recall.insight.events import DatedBy, Event, Kind
from recall.model.entry import Entry
from recall.model.view import Filters
from recall.store import decisions, entries
from recall.store.connection import Database
from recall.system.git import find_repository
from recall.text import decision_words as words
from recall.text.decisions import decisions_in, record_fields
from recall.text.file_mentions import names_path

_RECORDS = "adr"
_RECORD_NUMBER = re.compile(r"^(?:(?:[a-z]{1,4}|decision)[- ]?)?\d+\W+", re.IGNORECASE)
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+")  # Chinese and Japanese by character
_SLUG = re.compile(r"[a-z0-9]+(?:[-_][a-z0-9]+){2,}")
_COMPARED = 200
_ENOUGH_WORDS = 25


class _Found(NamedTuple):
    """A decision, and the line by which git dates it. A whole file has none."""

    event: Event
    file: Path
    line: str


def note_decisions(db: Database, filters: Filters) -> list[Event]:
    """List the decisions in the notes that pass the filters, whatever their date."""
    with db.snapshot():
        declared = decisions.in_notes(db, filters, words.STEMS)
        mirrors = entries.many(db, decisions.whole_notes(db, declared))
    notes = groupby(mirrors, lambda entry: (_file(entry), entry.archived))
    found = [
        each
        for _, note in notes
        for each in _in_note(list(note), declared)
        if any(part in declared for part in (each.event.subject.id, *each.event.parts))
        and all(_is_about(each, path) for path in filters.files)
    ]
    return _each_once(list(_dated_by_git(found)))


def place_of(entry: Entry) -> str:
    """Name the file that an entry mirrors, from its repository's root if it has one."""
    if entry.origin is None:
        return ""
    root = _repository_of(_file(entry).parent)
    return (_file(entry).relative_to(root) if root else _file(entry)).as_posix()


def _file(entry: Entry) -> Path:
    assert entry.origin
    return Path(entry.origin.path)


def _repository_of(folder: Path) -> Path | None:
    repository = find_repository(folder)
    return repository.root if repository and folder.is_relative_to(repository.root) else None


def _text(entry: Entry) -> str:
    return entry.details or entry.summary


def _in_note(note: Sequence[Entry], declared: Mapping[int, bool]) -> Iterator[_Found]:
    first, file = note[0], _file(note[0])
    assert first.origin
    is_numbered = bool(_RECORD_NUMBER.match(file.stem))
    is_log = words.announces_decisions(file.stem) and not is_numbered
    is_record = not is_log and all(declared.get(entry.id) for entry in note)
    if first.origin.tool == _RECORDS and not (is_log or is_record):
        return  # a template or a sample
    # The first record of many a project is called "Record architecture decisions".
    if is_record and (is_numbered or not _heads_a_list(first) or any(record_fields(_text(first)))):
        yield _whole(note, "")
        return
    stated = decisions_in([(entry.topic, _text(entry)) for entry in note], is_log)
    for each in stated:
        entry = note[each.section]
        if len(note) == 1 and each.line == entry.topic:
            yield _whole(note, "")
            continue
        event = Event(Kind.DECISION, entry, each.title, each.text, each.date, DatedBy.TEXT)
        event = replace(event, status=each.status, parts=tuple(note[at].id for at in each.parts))
        yield _Found(event, file, each.line)
    holders = {index for each in stated for index in (each.section, *each.parts)}
    for index, entry in enumerate(() if is_log or is_record else note):
        if declared.get(entry.id) and index not in holders and not _heads_a_list(entry):
            yield _whole([entry], entry.topic.partition(" · ")[0])


def _heads_a_list(entry: Entry) -> bool:
    return any(map(words.announces_decisions, entry.topic.split(" · ")))


def _whole(parts: Sequence[Entry], line: str) -> _Found:
    """Make one decision of entries. `line` is their heading, if they are not the whole file."""
    entry = parts[0]
    date, status = record_fields("\n\n".join(map(_text, parts)))
    topic = entry.topic if line else entry.topic.rpartition(" · ")[2]
    in_title, title = words.split_date(topic)
    at = entry.observed_at or date or in_title or words.date_in_name(_file(entry).stem)
    if _SLUG.fullmatch(title):  # an agent's name for its file says less than its description
        title = entry.summary
    event = Event(Kind.DECISION, entry, title or topic, entry.summary, at, DatedBy.TEXT, status)
    return _Found(replace(event, parts=tuple(each.id for each in parts)), _file(entry), line)


def _is_about(found: _Found, path: str) -> bool:
    """Narrow `file:` from an entry to one decision: the row beside it may be about another file."""
    event = found.event
    assert event.entry and event.entry.origin
    is_whole = not found.line or event.entry.origin.scope or f"/{path}/" in f"{found.file}/"
    return bool(is_whole) or names_path(f"{event.title}\n{event.text}", path)


def _dated_by_git(found: Sequence[_Found]) -> Iterator[Event]:
    repository_of = cache(_repository_of)
    placed = [(each, repository_of(each.file.parent)) for each in found]
    undated: defaultdict[Path, set[str]] = defaultdict(set)
    for each, root in placed:
        if root and _lacks_a_day(each.event):
            undated[root].add(each.file.relative_to(root).as_posix())
    first_seen = {root: FirstSeen.read(root, paths) for root, paths in undated.items()}
    for (event, file, line), root in placed:
        event = replace(event, place=(file.relative_to(root) if root else file).as_posix())
        if root and _lacks_a_day(event):
            at = first_seen[root].of(event.place, line)
            if at.startswith(event.at):  # git may narrow a given month, but not overrule it
                event = replace(event, at=at, dated_by=DatedBy.GIT)
        yield event


def _lacks_a_day(event: Event) -> bool:
    return not event.at or words.is_period(event.at)


def _each_once(events: Sequence[Event]) -> list[Event]:
    """Of a decision that several places state, keep the record, else the dated, else the first."""

    def preference(event: Event) -> tuple[bool, bool, bool, str]:
        return not _is_record(event), event.dated_by is not DatedBy.TEXT, not event.at, event.at

    kept: set[int] = set()
    by_title: defaultdict[object, list[Event]] = defaultdict(list)
    by_day: defaultdict[object, list[_Wording]] = defaultdict(list)
    for event in sorted(events, key=preference):
        assert event.entry
        title = _WORD.findall(_RECORD_NUMBER.sub("", event.title).casefold())
        own = _Wording(event, set(title), set(_WORD.findall(event.text[:2_000].casefold())))
        project = event.entry.project_id
        namesakes, that_day = by_title[project, *title], by_day[project, event.day]
        is_repeated = any(_may_be_one(event, other) for other in namesakes[-_COMPARED:])
        if not (is_repeated or any(map(own.rewords, that_day[-_COMPARED:]))):
            kept.add(id(event))
            namesakes.append(event)
            that_day.append(own)
    return [event for event in events if id(event) in kept]


def _is_record(event: Event) -> bool:
    return bool(event.entry and event.text == event.entry.summary and event.status)


def _may_be_one(event: Event, namesake: Event) -> bool:
    """Two with one title differ if each is a record, or gives another day: it was decided anew."""
    if _is_record(event):
        return event.text == namesake.text
    return event.dated_by is not DatedBy.TEXT or not event.at or event.day == namesake.day


class _Wording(NamedTuple):
    event: Event
    title: set[str]
    text: set[str]

    def rewords(self, other: "_Wording") -> bool:
        """Tell whether another place has this title with a few words more, or nearly this text."""
        if _is_record(self.event) or self.event.subject is other.event.subject:
            return False
        shorter, longer = sorted((self.title, other.title), key=len)
        is_within = shorter <= longer and len(shorter) >= max(3, len(longer) / 2)
        if is_within and self.event.place != other.event.place:
            return True
        if self.event.at != other.event.at or len(shorter & longer) * 3 < len(shorter) * 2:
            return False
        return len(self.text & other.text) >= max(_ENOUGH_WORDS, 0.7 * len(self.text | other.text))

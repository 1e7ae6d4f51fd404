"""Find the entries and the messages that may answer a question, and split them into passages."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from recall.ask.memory_bank import is_listing
from recall.ask.project_texts import is_record
from recall.ask.question import Question
from recall.ask.splitting import split_passages
from recall.ask.statements import MAX_FILE_BYTES, modified_at
from recall.check.note_files import NoteFile
from recall.model import times
from recall.model.conversation import Conversation, Message, MessageKind
from recall.model.entry import Entry
from recall.model.errors import StoreError
from recall.model.links import SUPERSEDES
from recall.model.passage import Passage, PassageKind
from recall.model.secrets import mask
from recall.model.text import one_line, shorten
from recall.model.view import Filters, View
from recall.search.conversations import rank_conversations
from recall.search.engine import search
from recall.search.query import parse
from recall.sources.merge import digest
from recall.store import entries, graph, mirrors, projects, traces
from recall.store.connection import Database, translate_errors
from recall.store.conversations import reading
from recall.store.conversations.opening import existing_file, path_beside
from recall.text.overlap import normalized
from recall.text.traces import Trace, Traces

_MAX_ENTRIES, _MAX_HITS = 30, 100
_MAX_SUPERSEDES_CHAIN = 10
_MAX_CONVERSATIONS, _MESSAGES_OF_EACH = 8, 5
_MAX_MESSAGE = 5_000  # characters
_SHORT_PROMPT = 300


def entry_passages(
    db: Database, question: Question, filters: Filters, root: Path | None, read: set[str]
) -> Iterator[Passage]:
    """Split the best entries, or their successors. Mirrors of the files in `read` are left out."""
    hits = search(db, View(question.query, filters), limit=0, rerank=False).ids(db, 0, _MAX_HITS)
    taken: set[int] = set()
    for hit in entries.many(db, hits, MAX_FILE_BYTES):
        entry = _successor(db, hit, filters)
        if entry is None or entry.id in taken or len(taken) == _MAX_ENTRIES:
            continue
        source = _source_of(entry, root)
        if source.place not in read and not is_listing(source.place):
            taken.add(entry.id)
            about = [*entry.tags, entry.category or ""]
            about += [] if entry is hit else [hit.topic, hit.summary]
            yield from _split_entry(entry, source._replace(above=_line(" ".join(about))))


def _line(text: str) -> str:
    return one_line(mask(text).text)


def _source_of(entry: Entry, root: Path | None) -> Passage:
    """Cite a mirrored note by its file, and any other entry by its id."""
    is_decision = entry.category == "decision"
    kind = PassageKind.DECISION if is_decision else PassageKind.MEMORY
    kind = PassageKind.RECORD if entry.category == "hand-off" else kind
    place, line, time = f"recall:#{entry.id}", 0, _seconds(entry.updated_at)
    if entry.origin and entry.mirrored and entry.origin.is_note:
        file = Path(entry.origin.path)
        if modified := modified_at(file):
            in_project = root and file.is_relative_to(root)
            place = (file.relative_to(root) if root and in_project else file).as_posix()
            line, time = entry.origin.line or 1, modified
            kind = PassageKind.RECORD if is_record(place if in_project else file.name) else kind
    return Passage(kind, place, line, time, _line(entry.topic), "", "", entry)


def _seconds(stamp: str | None) -> int:
    moment = times.from_stamp(stamp)
    return int(moment.timestamp()) if moment else 0


def _split_entry(entry: Entry, source: Passage) -> list[Passage]:
    summary, details = mask(entry.summary).text, mask(entry.details or "").text
    # A mirror's summary is made from its details, and is no quotation from the file.
    is_repeat = details and (source.is_in_file or normalized(summary) in normalized(details))
    text = details if is_repeat else f"{summary}\n\n{details}".strip()
    passages = list(split_passages(text, source))
    if passages or source.is_in_file:
        return passages
    return [source._replace(title=shorten(source.title, 120), text=shorten(summary, 600))]


def _successor(db: Database, entry: Entry, filters: Filters) -> Entry | None:
    """Follow `supersedes` links to the current entry. Return None if the filters exclude it."""
    for _ in range(_MAX_SUPERSEDES_CHAIN):
        if not entry.superseded:
            return entry
        links = graph.links_touching(db, [entry.id])
        newer = {link.source_id for link in links if link.relation_type == SUPERSEDES} - {entry.id}
        ids = entries.matching_ids(db, replace(filters, ids=tuple(newer)), limit=1)
        if not ids:
            return None
        (entry,) = entries.many(db, ids, MAX_FILE_BYTES)
    return None


class Mirrors:
    """The entries that mirror a project's files. Each file's are looked up when it is first met."""

    def __init__(self, db: Database, root: Path | None) -> None:
        self._db, self._root = db, root
        self._by_file: dict[str, list[tuple[int, Entry | None]]] = {}
        self._purged = mirrors.files_with_purged(db)
        kept = [Trace(each.tiles, each.blur) for each in traces.every(db)]
        self._traces = Traces(kept) if kept else None

    def quotes_purged(self, passage: Passage) -> bool:
        """Know purged sentences by their words, as in a file that has moved since the last sync."""
        known, text = self._traces, passage.text
        return known is not None and any(
            is_verbatim
            for index, hits in known.hits(text).items()
            for _, is_verbatim in known.sentences_of(
                index, text, hits, in_file=False, in_place=False
            )
        )

    def holds_purged(self, path: str) -> bool:
        """Tell whether a file may hold a purged section. Then only its entries speak for it."""
        return bool(self._purged) and self._id_of(path) in self._purged

    def _id_of(self, path: str) -> str:
        return digest(os.path.realpath(Path(self._root or "", path)))

    def attach(self, passage: Passage) -> Passage | None:
        """Give a file's passage its entry. Return None if the user has withdrawn that."""
        if not passage.is_in_file:
            return passage
        opening = passage.text.rpartition("\n…\n")[2].partition("\n")[0]
        if passage.entry and passage.entry.origin:  # which knows only the line of its heading
            line = NoteFile(passage.entry.origin.path).find_line(opening, "", passage.line)
            return passage._replace(line=line or passage.line)
        if self.is_withdrawn(passage.place, passage.line) or self.quotes_purged(passage):
            return None
        # The file may have changed since the last sync.
        holding = (e for e in self._at(passage.place, passage.line) if e and _holds(e, opening))
        return passage._replace(entry=next(holding, None))

    def is_withdrawn(self, path: str, line: int) -> bool:
        """Tell whether this line's entry was purged, deleted, archived, superseded or edited."""
        return self.holds_purged(path) or any(
            entry is None or entry.archived or entry.superseded or not entry.mirrored
            for entry in self._at(path, line)
        )

    def _at(self, path: str, line: int) -> list[Entry | None]:
        """List the one entry of this line, if it ever had any. None stands for a deleted one."""
        if self._root and path not in self._by_file:
            rows = mirrors.first_lines(self._db, self._id_of(path))
            found = entries.many(self._db, [entry_id for _, entry_id in rows], MAX_FILE_BYTES)
            by_id = {entry.id: entry for entry in found}
            self._by_file[path] = [(first, by_id.get(entry_id)) for first, entry_id in rows]
        return [entry for first, entry in self._by_file.get(path, ()) if first <= line][-1:]


def _holds(entry: Entry, line: str) -> bool:
    return one_line(line) in one_line(mask(f"{entry.summary} {entry.details}").text)


def conversation_passages(db: Database, question: Question, filters: Filters) -> list[Passage]:
    """Split the best messages of the best conversations. A damaged file gives none."""
    with suppress(StoreError), translate_errors(path_beside(db.path)):
        if file := existing_file(db):
            best = _best_conversations(db, file, question, filters)
            return [
                passage
                for conversation, ids in best
                for prompt, reply in _exchanges(file, conversation, ids)
                for passage in _split_message(conversation, prompt, reply)
            ]
    return []


def _best_conversations(
    db: Database, file: Database, question: Question, filters: Filters
) -> list[tuple[Conversation, list[int]]]:
    """List the conversations, each with the ids of its messages that match, the best first."""
    scope = filters.within or filters.scope
    scope = replace(scope, project=scope.project and projects.canonical(db, scope.project))
    query = parse(question.query, replace(filters, scope=scope, within=None))
    with file.snapshot():
        ranked = rank_conversations(file, query, partial(reading.numbers_passing, file), None)
        best = reading.many(file, ranked.numbers()[:_MAX_CONVERSATIONS])
    return [(each, ranked.passages(each.number)) for each in best]


def _exchanges(
    file: Database, conversation: Conversation, ids: list[int]
) -> Iterator[tuple[str, Message]]:
    """Yield the best things that were said, each with the short prompt that it replies to.

    A prompt that matches stands for the agent's last word on it.
    """
    spoken = reading.spoken_messages(file, conversation.number)
    places = {message.id: place for place, message in enumerate(spoken)}
    prompts = [place for place, each in enumerate(spoken) if each.kind == MessageKind.PERSON]
    chosen: dict[int, None] = {}
    for place in [places[each] for each in ids if each in places][:_MESSAGES_OF_EACH]:
        chosen[place] = None
        if place in prompts:
            chosen[next((later for later in prompts if later > place), len(spoken)) - 1] = None
    for place in chosen:
        before = max((earlier for earlier in prompts if earlier <= place), default=place)
        prompt = "" if before == place else spoken[before].text
        yield prompt if len(prompt) <= _SHORT_PROMPT else "", spoken[place]


def _split_message(conversation: Conversation, prompt: str, message: Message) -> Iterator[Passage]:
    time = _seconds(message.at or conversation.updated_at)
    source = Passage(PassageKind.CONVERSATION, conversation.id, 0, time, "", "", "")
    text = f"{message.text}\n\n{message.output}".strip()[:_MAX_MESSAGE]
    for passage in split_passages(text, source):
        is_a_question = message.kind == MessageKind.PERSON and "?" in passage.text
        if not is_a_question:
            yield passage._replace(line=message.id, above=f"{one_line(prompt)}\n{passage.above}")

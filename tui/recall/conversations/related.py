"""Finding the conversation that wrote an entry, and those about the files that it names."""

from collections import Counter
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

from recall.model import times
from recall.model.conversation import SAME_FILES, Conversation, RelatedConversation, parse_link
from recall.model.entry import Entry
from recall.search import bm25
from recall.store import projects
from recall.store.connection import Database
from recall.store.conversations import reading
from recall.text.file_mentions import file_names_in

_WROTE, _EDITED = "written in", "edited in"
_TEXT_SEARCHED = 20_000  # characters
_TIME_TO_COMMIT = timedelta(days=2)  # a mirror is dated by git
_NAMES_TRIED = 20
_READING_WORTH = 0.25  # of changing a file


def related_conversations(
    db: Database, file: Database, entry: Entry, limit: int
) -> list[RelatedConversation]:
    found: dict[int, RelatedConversation] = {}
    with file.snapshot():
        for each in (*_writers(db, file, entry), *_about(file, entry, limit)):
            found.setdefault(each.conversation.number, each)
    return list(found.values())[:limit]


def _writers(db: Database, file: Database, entry: Entry) -> Iterator[RelatedConversation]:
    """Yield where it was saved from, made from, stored in, or where its file was written."""
    if link := parse_link(entry.source):
        for conversation in reading.starting_with(file, link[0], 1):
            yield RelatedConversation(
                _WROTE, conversation, reading.id_of(file, conversation.number, link[1])
            )
    elif entry.origin:
        root = projects.checkouts(db).get(entry.project_id or "")
        path = Path(entry.origin.path)
        inside = root is not None and path.is_relative_to(root)
        name = (path.relative_to(root) if root and inside else path).as_posix()
        touches = reading.touching(file, entry.project_id if inside else None, name)
        writers = [number for number, touched, changed in touches if changed and touched == name]
        for conversation in _at_its_dates(entry, reading.many(file, writers)):
            yield RelatedConversation(_EDITED if entry.instruction else _WROTE, conversation)
    elif entry.source and (made_from := reading.with_transcript(file, entry.source)):
        yield RelatedConversation(_WROTE, made_from[0])
    elif entry.agent and (call := reading.storing_call(file, entry.topic, entry.created_at)):
        for conversation in reading.many(file, call[:1]):
            yield RelatedConversation(_WROTE, conversation, call[1])


def _at_its_dates(entry: Entry, writers: list[Conversation]) -> Iterator[Conversation]:
    """Of those that changed its file, yield the last before each of the entry's own dates."""
    for stamp in (entry.updated_at, entry.created_at):
        moment = times.from_stamp(stamp)
        earliest = times.to_stamp(moment - _TIME_TO_COMMIT) if moment else stamp
        near = [
            each for each in writers if each.started_at <= stamp and each.updated_at >= earliest
        ]
        if near:
            yield max(near, key=lambda each: each.started_at)


def _about(file: Database, entry: Entry, limit: int) -> Iterator[RelatedConversation]:
    """Rank by the named files that each touched. A file that few touched says the most."""
    text = f"{entry.topic} {entry.summary} {(entry.details or '')[:_TEXT_SEARCHED]}"
    scores: Counter[int] = Counter()
    total = 0
    for name in file_names_in(text)[:_NAMES_TRIED] if entry.project_id else ():
        touches = reading.touching(file, entry.project_id, name)
        worth = {number: _READING_WORTH for number, _, _ in touches}
        worth |= {number: 1 for number, _, changed in touches if changed}
        total = total or reading.totals(file)[0]
        for number, share in worth.items():
            scores[number] += round(1_000 * share * bm25.idf(len(worth), total))
    best = [number for number, _ in scores.most_common(limit)]
    return (RelatedConversation(SAME_FILES, each) for each in reading.many(file, best))

"""Finding a project's newest transcript, and opening any transcript as a stream of events."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path
from pkgutil import resolve_name

from recall.agents.agent import Agent, TranscriptPlace
from recall.agents.registry import AGENTS
from recall.agents.transcript import (
    JsonObject,
    Metadata,
    ToolCall,
    ToolResult,
    TranscriptEvent,
    TranscriptParser,
    UserMessage,
    modified_time,
    recorded_folder,
)
from recall.model.errors import InvalidInput, NotFound
from recall.model.progress import Progress
from recall.sources.readers.foreign_db import query_foreign
from recall.system.git import find_repository
from recall.system.streamed_files import Gaps, read_records, read_text

# A file that shows no known record this early is refused without reading the rest.
_RECORDS_TO_RECOGNIZE = 2_000
# The rest of a time limit is for what follows the file's end: buffered messages and subagents.
_READING_SHARE = 0.7

_TRANSCRIPTS = {name: agent.transcripts for name, agent in AGENTS.items() if agent.transcripts}
_PARSERS: dict[str, TranscriptParser] = {
    name: resolve_name(transcripts.parser) for name, transcripts in _TRANSCRIPTS.items()
}
_LEADING_TYPES = [kind for parser in _PARSERS.values() for kind in parser.leading_types]
_LONG_LISTS = [path for parser in _PARSERS.values() for path in parser.long_lists]
_TITLES = [AGENTS[name].title for name in _PARSERS]
_ANY_AGENT = f"{', '.join(_TITLES[:-1])} or {_TITLES[-1]}"


@dataclass(frozen=True, slots=True)
class Transcript:
    """An open transcript. `events` can be read once, and `gaps` is filled in on the way."""

    agent: Agent
    events: Iterator[TranscriptEvent]
    gaps: Gaps = field(default_factory=Gaps)
    deadline: float | None = None

    def in_time(self) -> bool:
        """Tell whether there is time for more work. If not, that counts as a gap."""
        late = self.deadline is not None and time.monotonic() > self.deadline
        self.gaps.out_of_time |= late
        return not late


def open_transcript(
    path: Path, seconds: float | None = None, progress: Progress | None = None
) -> Transcript:
    """Open a transcript, telling its agent by its content. `seconds` limits the reading.

    A conversation in a database is named as if it were a file in it: `opencode.db/ID`.
    """
    gaps = Gaps()
    deadline = None if seconds is None else time.monotonic() + seconds
    if os.path.isfile(path.parent):  # noqa: PTH113 (never raises)
        return _open_in_database(TranscriptPlace(path.parent, session=path.name), deadline)
    name: str | None = None

    def on_read(done: int, total: int) -> None:
        if name is None and gaps.broken_lines > _RECORDS_TO_RECOGNIZE:
            raise _not_a_transcript(path)
        if progress:
            progress.report(done >> 20, total >> 20)

    text = read_text(path, gaps, seconds and seconds * _READING_SHARE, on_read)
    records = read_records(text, gaps, _LONG_LISTS)
    leading: list[JsonObject] = []
    for record in islice(records, _RECORDS_TO_RECOGNIZE):
        if name := next((key for key, each in _PARSERS.items() if each.recognizes(record)), None):
            events = chain(
                _PARSERS[name].parse(chain(leading, [record], records)),
                _subagent_work(_PARSERS[name], path, gaps, deadline),
            )
            return Transcript(AGENTS[name], events, gaps, deadline)
        if record.get("type") in _LEADING_TYPES:
            leading = [*leading[-2:], record]
    raise _not_a_transcript(path)


def _open_in_database(place: TranscriptPlace, deadline: float | None) -> Transcript:
    for name, parser in _PARSERS.items():
        if parser.query_records:
            events = parser.parse(parser.query_records(place, query_foreign))
            return Transcript(AGENTS[name], events, deadline=deadline)
    raise _not_a_transcript(place.path)


def _subagent_work(
    parser: TranscriptParser, path: Path, gaps: Gaps, deadline: float | None
) -> Iterator[TranscriptEvent]:
    """Yield the subagents' tool calls. Their messages are not part of the conversation."""
    for file in parser.subagent_files(path):
        seconds = None if deadline is None else deadline - time.monotonic()
        if seconds is not None and seconds <= 0:
            gaps.out_of_time = True
            return
        own = Gaps()
        try:
            for event in parser.parse(read_records(read_text(file, own, seconds), own)):
                if isinstance(event, ToolCall):
                    yield replace(event, in_order=False)
                elif isinstance(event, ToolResult):
                    yield event
        except InvalidInput:
            continue
        gaps.out_of_time |= own.out_of_time


def _not_a_transcript(path: Path) -> InvalidInput:
    return InvalidInput(
        f"{path} holds no {_ANY_AGENT} conversation: give one of their transcript files."
    )


def newest_transcript(root: Path) -> Path:
    """Find the latest transcript in which a person spoke, in any folder or worktree of `root`."""
    root = root.resolve()
    candidates = [
        (place, transcripts.records_folder)
        for transcripts in _TRANSCRIPTS.values()
        for place in transcripts.find(root, query_foreign)
    ]
    candidates.sort(key=lambda each: each[0].modified or modified_time(each[0].path), reverse=True)
    for place, records_folder in candidates:
        path = place.path / place.session
        folder = (recorded_folder(path) if records_folder else None) or place.folder
        if folder and _is_in_project(folder, root) and _has_user_message(path):
            return path
    raise NotFound(
        f"No {_ANY_AGENT} conversation was found for {root}: name one with --transcript PATH."
    )


def _is_in_project(folder: Path, root: Path) -> bool:
    try:
        if not folder.is_absolute():
            return False
        ours, theirs = find_repository(root), find_repository(folder)
        return bool(theirs and theirs.git_dir == ours.git_dir) if ours else folder.resolve() == root
    except (OSError, RuntimeError, ValueError):
        return False


def _has_user_message(path: Path) -> bool:
    """Tell whether a person spoke. A subagent's prompt does not count."""
    with suppress(InvalidInput):
        for event in open_transcript(path).events:
            if isinstance(event, Metadata) and event.delegated:
                return False
            if isinstance(event, UserMessage) and event.text.strip():
                return True
    return False

"""Reading what is new in one transcript. It writes nothing, and may run in another process."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple

from recall.agents.agent import TranscriptPlace
from recall.agents.registry import AGENTS
from recall.agents.transcript import (
    AgentMessage,
    JsonObject,
    Metadata,
    SubagentReport,
    ToolCall,
    ToolResult,
    TranscriptEvent,
    TranscriptParser,
    modified_time,
)
from recall.conversations.messages import Recorder
from recall.model.conversation import Message, ReadState
from recall.model.errors import InvalidInput
from recall.sources.readers.foreign_db import query_foreign
from recall.system.growing_files import Position, checksum_before, read_from
from recall.system.streamed_files import Gaps

# The next reading starts this many records back, since a parser needs a little of what came before.
_OVERLAP = 64
_ID_IN_NAME = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}(?=\.jsonl)")


class DueTranscript(NamedTuple):
    """A transcript that has changed, with its new stamp and how far it was read `before`."""

    agent: str
    place: TranscriptPlace
    stamp: str
    before: ReadState

    @property
    def named_id(self) -> str:
        """The conversation's id, if the transcript's place tells it."""
        named = _ID_IN_NAME.search(self.place.path.name)
        return self.place.session or (named[0] if named else "")


@dataclass(slots=True)
class News:
    """The messages by their keys, and how far it is read now. `cut` counts those too long."""

    facts: Metadata = field(default_factory=Metadata)
    messages: dict[int, Message] = field(default_factory=dict)
    state: ReadState = field(default_factory=ReadState)
    gaps: Gaps = field(default_factory=Gaps)
    cut: int = 0
    last_folder: str = ""
    failure: str = ""


def read_news(due: DueTranscript) -> News:
    """Read from where the last reading stopped, or all again if the file was rewritten."""
    try:
        return _read(due)
    except OSError as error:
        return News(failure=f"cannot be read ({error.strerror})")
    except InvalidInput as error:
        return News(failure=str(error))


def _read(due: DueTranscript) -> News:
    transcripts, path, before = AGENTS[due.agent].transcripts, due.place.path, due.before
    assert transcripts
    parser: TranscriptParser = resolve_name(transcripts.parser)
    if before.offset and before.checksum != checksum_before(path, before.offset):
        before = ReadState()
    recorder, gaps, modified = Recorder(), Gaps(), modified_time(path)
    if parser.query_records:
        end = Position()
        for event in parser.parse(parser.query_records(due.place, query_foreign)):
            recorder.add(event)
    else:
        end = _read_file(path, Position(before.offset, before.line), parser, recorder, gaps)
    for each in parser.subagent_files(path):
        if each.is_file() and modified_time(each) >= before.modified:
            found = read_from(each, Position(), Gaps(), parser.skips, parser.long_lists)
            for event in _as_subagent(parser.parse(record for _, record in found)):
                recorder.add(event)
    facts = recorder.facts
    its_id = due.named_id or before.conversation_id or facts.conversation or path.stem
    checksum = checksum_before(path, end.offset) if end.offset else 0
    state = ReadState(due.stamp, its_id, modified, *end, checksum)
    return News(facts, recorder.messages, state, gaps, recorder.cut_messages, recorder.last_folder)


def _read_file(
    path: Path, start: Position, parser: TranscriptParser, recorder: Recorder, gaps: Gaps
) -> Position:
    """Record a file's events, and return where the next reading should start."""
    recent = deque([start], _OVERLAP)

    def records() -> Iterator[JsonObject]:
        for position, record in read_from(path, start, gaps, parser.skips, parser.long_lists):
            recent.append(position)
            yield record

    # A call that is still running is read again, with its result, however long that takes.
    running: dict[str, Position] = {}
    for event in parser.parse(records()):
        recorder.add(event)
        if type(event) is ToolCall and event.in_order:
            running[event.id] = recent[-1]
        elif type(event) is AgentMessage:
            running.clear()
    return min([recent[0], *(at for call, at in running.items() if call in recorder.open_calls)])


def _as_subagent(events: Iterable[TranscriptEvent]) -> Iterator[TranscriptEvent]:
    """Keep a subagent's work and its report. Its other messages are not the conversation."""
    for event in events:
        if isinstance(event, Metadata):
            yield Metadata(time=event.time)
        elif isinstance(event, ToolCall):
            yield replace(event, in_order=False)
        elif isinstance(event, ToolResult | SubagentReport):
            yield event

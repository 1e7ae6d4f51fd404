"""The events that every agent's transcript is parsed into, and helpers for the parsers."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from recall.agents.agent import QueryDatabase, TranscriptPlace
from recall.model.errors import InvalidInput
from recall.system.streamed_files import CHUNK, Gaps, read_text
from recall.text.json_values import as_string, as_tables

JsonObject = dict[str, Any]
_Value = TypeVar("_Value")

_FOLDER_SEARCH_BYTES = 4 << 20
# The arguments that best say what a call was about, the best first.
_SUBJECT_KEYS = ("topic", "pattern", "query", "url", "title", "subject", "description", "skill")
_MAX_WAITING = 500

# The output of a call that was refused or called off. It says nothing about the code.
NOT_RUN = "The call was stopped or refused."


class StepStatus(StrEnum):
    PENDING = "pending"
    IN_PROGRESS = "in progress"
    DONE = "done"
    CANCELLED = "cancelled"
    DELETED = "deleted"

    @classmethod
    def parse(cls, value: object) -> "StepStatus | None":
        word = as_string(value).replace("_", " ").replace("completed", "done")
        return next((status for status in cls if status == word), None)


@dataclass(frozen=True, slots=True)
class PlanStep:
    text: str
    status: StepStatus = StepStatus.PENDING


# The commonest events are not frozen, since that makes them three times as slow to create.
@dataclass(slots=True)
class Metadata:
    """Facts about the conversation itself. A field that this record doesn't give is empty."""

    conversation: str = ""
    folder: str = ""
    branch: str = ""
    title: str = ""
    named_by_hand: bool = False  # the person chose the title, so the agent's own don't replace it
    time: str = ""
    delegated: bool = False  # a subagent's conversation, not a person's


@dataclass(frozen=True, slots=True)
class UserMessage:
    """What the person typed."""

    text: str


@dataclass(frozen=True, slots=True)
class AgentMessage:
    text: str


@dataclass(frozen=True, slots=True)
class SubagentReport:
    """What a subagent answered the agent that started it."""

    text: str


@dataclass(frozen=True, slots=True)
class CompactionSummary:
    """The agent's own summary, written when its context was compacted."""

    text: str


@dataclass(frozen=True, slots=True)
class UserChoice:
    """The person's answer to a question that the agent put through a tool."""

    question: str
    answer: str


@dataclass(slots=True)
class ToolCall:
    """A tool call. What it did counts unless its ToolResult is a failure."""

    id: str
    changed: tuple[str, ...] = ()
    deleted: tuple[str, ...] = ()
    read: tuple[str, ...] = ()
    command: str = ""
    proposal: str = ""  # a plan in prose, put to the person
    in_order: bool = True  # False where it is not known when, among the others, it was made
    tool: str = ""  # its name, as the agent calls it
    subject: str = ""  # what it was given, where that is no file or command: a pattern, a page


@dataclass(slots=True)
class ToolResult:
    """The result of the call with the id `call`. `ok` is None where the transcript doesn't say."""

    call: str
    ok: bool | None
    output: str = ""


@dataclass(frozen=True, slots=True)
class PlanUpdate:
    """The whole plan, in place of the one before."""

    steps: tuple[PlanStep, ...]


@dataclass(frozen=True, slots=True)
class StepUpdate:
    """One step of a plan that is kept step by step."""

    id: str
    text: str = ""
    status: StepStatus | None = None


TranscriptEvent = (
    Metadata
    | UserMessage
    | AgentMessage
    | SubagentReport
    | CompactionSummary
    | UserChoice
    | ToolCall
    | ToolResult
    | PlanUpdate
    | StepUpdate
)


class TranscriptParser(NamedTuple):
    """Turns the JSON records of one agent's transcripts into events."""

    # Tells whether a record can only be from this agent.
    recognizes: Callable[[JsonObject], bool]
    parse: Callable[[Iterator[JsonObject]], Iterator[TranscriptEvent]]
    # Types of record that matter, yet may come before the first one that `recognizes` knows.
    leading_types: tuple[str, ...] = ()
    # Paths of the lists that can hold a whole conversation, and so are parsed item by item.
    long_lists: tuple[tuple[str, ...], ...] = ()
    # Lists the transcripts of a conversation's subagents.
    subagent_files: Callable[[Path], Iterable[Path]] = lambda path: ()
    # Tells by a line's bytes that it holds nothing of use, which spares decoding it.
    skips: Callable[[bytes], object] = lambda line: False
    # Reads one conversation's records from the agent's database, if it keeps them in one.
    query_records: Callable[[TranscriptPlace, QueryDatabase], Iterator[JsonObject]] | None = None


def modified_time(path: Path) -> int:
    try:
        return path.stat().st_mtime_ns
    except OSError:
        return 0


def recorded_value(path: Path, key: str, chunks: int) -> str:
    """Find the first text under a key in a transcript's first chunks, without parsing it."""
    # Inside a JSON string the quotes are escaped, so this finds only a key.
    pattern = re.compile(rf'"{key}"\s*:\s*("(?:[^"\\\n]|\\.){{1,4096}}")')
    with suppress(OSError, InvalidInput, ValueError):
        pieces, text = read_text(path, Gaps()) if path.is_file() else iter(()), ""
        for piece in islice(pieces, chunks):
            text = text[-CHUNK:] + piece
            if found := pattern.search(text):
                return str(json.loads(found[1]))
    return ""


def recorded_folder(path: Path) -> Path | None:
    folder = recorded_value(path, "cwd", _FOLDER_SEARCH_BYTES // CHUNK)
    return Path(folder) if folder else None


def id_of(value: object) -> str:
    return value[:200] if type(value) is str else str(value)[:200] if type(value) is int else ""


def texts_of(content: object) -> list[str]:
    """List the texts of a content field, which is a string or a list of blocks."""
    if isinstance(content, str):
        return [content]
    return [
        text
        for block in as_tables(content)
        if (text := as_string(block.get("text"))) and not block.get("thought")
    ]


def text_of(content: object) -> str:
    return content if type(content) is str else "\n".join(texts_of(content))


def paths_of(arguments: JsonObject, *keys: str) -> tuple[str, ...]:
    return tuple([path for key in keys if type(path := arguments.get(key)) is str and path])


def subject_of(arguments: JsonObject) -> str:
    """Say what a call was about: by a telling argument, else by its first text."""
    values = (*map(arguments.get, _SUBJECT_KEYS), *arguments.values())
    return next((value for value in values if value and isinstance(value, str)), "")


def hold(waiting: dict[str, _Value], key: str, value: _Value) -> None:
    """Keep a value for a later record, forgetting the oldest when too many wait."""
    waiting[key] = value
    if len(waiting) > _MAX_WAITING:
        del waiting[next(iter(waiting))]


def plan_of(items: object, text_key: str) -> PlanUpdate:
    return PlanUpdate(
        tuple(
            PlanStep(text, StepStatus.parse(item.get("status")) or StepStatus.PENDING)
            for item in as_tables(items)
            if (text := as_string(item.get(text_key)))
        )
    )

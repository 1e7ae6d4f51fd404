"""Turning a transcript's events into the masked messages that are kept, and back into events."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from recall.agents.transcript import (
    AgentMessage,
    CompactionSummary,
    Metadata,
    PlanStep,
    PlanUpdate,
    StepStatus,
    StepUpdate,
    SubagentReport,
    ToolCall,
    ToolResult,
    TranscriptEvent,
    UserChoice,
    UserMessage,
)
from recall.conversations.checks import check_verdict
from recall.conversations.digest import MAX_STEPS
from recall.model import times
from recall.model.conversation import Conversation, Message
from recall.model.conversation import MessageKind as Kind
from recall.model.gates import incoming
from recall.model.text import shorten, without_terminal_codes

MAX_MESSAGE = 100_000  # characters
MAX_COMMAND = 2_000
MAX_ERROR = 400
_MAX_LINE = 300
_MAX_PATHS, _MAX_PATH = 500, 1_000
_MAX_OPEN_CALLS = 500

_EVENT_OF: dict[str, type[UserMessage | AgentMessage | SubagentReport | CompactionSummary]] = {
    Kind.PERSON: UserMessage,
    Kind.AGENT: AgentMessage,
    Kind.REPORT: SubagentReport,
    Kind.SUMMARY: CompactionSummary,
}
_SPOKEN = {event: kind for kind, event in _EVENT_OF.items()}


def clean(text: str, limit: int) -> str:
    """Mask a text and cut it, in that order, since half a secret would not be recognised."""
    if not text:
        return text
    return shorten(incoming(without_terminal_codes(text[: limit + 4_096])).text, limit)


@lru_cache(4_096)  # the same few files are touched again and again
def _path_lines(paths: tuple[str, ...]) -> str:
    usable = (path for path in paths[:_MAX_PATHS] if len(path) <= _MAX_PATH and path.isprintable())
    return clean("\n".join(usable), MAX_MESSAGE)


@dataclass(slots=True)
class Recorder:
    """Gathers the messages of one transcript by their keys.

    `open_calls` are the tool calls that wait for their results, by the calls' ids.
    """

    at: str = ""
    last_folder: str = ""
    facts: Metadata = field(default_factory=Metadata)
    messages: dict[int, Message] = field(default_factory=dict)
    open_calls: dict[str, tuple[int, Message]] = field(default_factory=dict)
    cut_messages: int = 0
    _time: str = ""
    _repeats: Counter[str] = field(default_factory=Counter)

    def add(self, event: TranscriptEvent) -> None:
        match event:
            case Metadata():
                self._note_facts(event)
            case ToolCall():
                self._start_call(event)
            case ToolResult():
                self._finish_call(event)
            case UserChoice(question, answer) if answer:
                asked, answer = clean(question, MAX_COMMAND), clean(answer, MAX_COMMAND)
                # Only the question tells that the answer is a password.
                lead = f"{asked.rstrip('? ')}: "
                answer = clean(lead + answer, 3 * MAX_COMMAND).removeprefix(lead)
                self._keep(Message(Kind.CHOICE, self.at, asked, output=answer))
            case PlanUpdate(steps):
                plan = [(clean(step.text, _MAX_LINE), step.status) for step in steps[:MAX_STEPS]]
                self._keep(Message(Kind.PLAN, self.at, json.dumps(plan)))
            case StepUpdate(step, text, status):
                change = json.dumps((clean(step, _MAX_LINE), clean(text, _MAX_LINE), status))
                self._keep(Message(Kind.STEP, self.at, change))
            case UserMessage() | AgentMessage() | SubagentReport() | CompactionSummary():
                if text := event.text.strip():
                    self.cut_messages += len(text) > MAX_MESSAGE
                    self._keep(Message(_SPOKEN[type(event)], self.at, clean(text, MAX_MESSAGE)))

    def _note_facts(self, new: Metadata) -> None:
        if new.time and new.time != self._time:
            self._time, self.at = new.time, _stamp(new.time) or self.at
            self._repeats.clear()
        old, self.last_folder = self.facts, new.folder or self.last_folder
        is_news = new.title or new.delegated or (new.branch and new.branch != old.branch)
        if (
            is_news
            or (new.conversation and not old.conversation)
            or (new.folder and not old.folder)
        ):
            titled = new if new.title and new.named_by_hand >= old.named_by_hand else old
            self.facts = Metadata(
                conversation=old.conversation or new.conversation,
                folder=old.folder or new.folder,
                branch=new.branch or old.branch,
                title=titled.title,
                named_by_hand=titled.named_by_hand,
                delegated=old.delegated or new.delegated,
            )

    def _keep(self, message: Message, call: str = "") -> int:
        """Keep a message under a key that it gets again whenever the transcript is read."""
        if call:
            identity = f"{call} {message.tool} {message.text}"
        elif message.kind is Kind.REPORT:  # the agent's transcript and the subagent's both have it
            identity = message.text
        else:
            identity = f"{self._time} {message.kind} {message.text} {message.changed}{message.read}"
            self._repeats[identity] += 1
            identity += str(self._repeats[identity])
        digest = hashlib.blake2b(identity.encode(errors="replace"), digest_size=8).digest()
        key = int.from_bytes(digest, signed=True)
        self.messages[key] = message
        return key

    def _start_call(self, call: ToolCall) -> None:
        if call.proposal:
            kind, text = Kind.PROPOSAL, clean(call.proposal, MAX_MESSAGE)
        elif call.command:
            kind, text = Kind.TOOL, clean(call.command, MAX_COMMAND)
        else:
            kind, text = Kind.USE, clean(call.subject, _MAX_LINE)
        changed, deleted, read = map(_path_lines, (call.changed, call.deleted, call.read))
        tool = _tool_name(call.tool)
        message = Message(kind, self.at, text, tool, changed, deleted, read, not call.in_order)
        self.open_calls[call.id] = self._keep(message, call.id), message
        if len(self.open_calls) > _MAX_OPEN_CALLS:
            del self.open_calls[next(iter(self.open_calls))]

    def _finish_call(self, result: ToolResult) -> None:
        if found := self.open_calls.pop(result.call, None):
            key, call = found
            output = ""
            if call.kind is Kind.TOOL:
                output = clean(check_verdict(call.text, result.output), MAX_ERROR)
            if result.ok is False:
                start = clean(result.output.strip(), MAX_ERROR)
                output = start if output in start else f"{start}\n{output}"
            self.messages[key] = Message._make((*call[:-3], result.ok, output, 0))


@lru_cache(256)
def _tool_name(name: str) -> str:
    return clean(name, 100)


def _stamp(time: str) -> str:
    """Convert a transcript's time to the stored form, or to nothing if it is no time."""
    moment = times.from_stamp(time)
    if moment is None or not 1970 < moment.year < 9999:
        return ""
    # Nearly all are in UTC already, and cutting them is five times as quick as converting.
    return (
        f"{time[:10]} {time[11:19]}"
        if time[-1] == "Z" and time[16] == ":"
        else times.to_stamp(moment)
    )


def replay(conversation: Conversation, messages: Iterable[Message]) -> Iterator[TranscriptEvent]:
    """Yield the events of a kept conversation, as a parser would those of its transcript."""
    yield Metadata(
        conversation=conversation.id,
        folder=conversation.folder,
        branch=conversation.branch,
        title=conversation.given_title,
        named_by_hand=conversation.named_by_hand,
    )
    for message in messages:
        yield Metadata(time=message.at)
        yield from _events_of(message)
    yield Metadata(time=conversation.updated_at)


def _events_of(message: Message) -> Iterator[TranscriptEvent]:
    kind, text = message.kind, message.text
    if kind in _EVENT_OF:
        yield _EVENT_OF[kind](text)
    elif kind == Kind.CHOICE:
        yield UserChoice(text, message.output)
    elif kind == Kind.PLAN:
        steps = (PlanStep(words, StepStatus(status)) for words, status in json.loads(text))
        yield PlanUpdate(tuple(steps))
    elif kind == Kind.STEP:
        step, words, status = json.loads(text)
        yield StepUpdate(step, words, StepStatus.parse(status))
    elif kind != Kind.TITLE:
        yield ToolCall(
            str(message.id),
            changed=tuple(message.changed.splitlines()),
            deleted=tuple(message.deleted.splitlines()),
            read=tuple(message.read.splitlines()),
            command=text if kind == Kind.TOOL else "",
            proposal=text if kind == Kind.PROPOSAL else "",
            in_order=not message.by_subagent,
            tool=message.tool,
            subject=text if kind == Kind.USE else "",
        )
        yield ToolResult(str(message.id), message.ok, message.output)

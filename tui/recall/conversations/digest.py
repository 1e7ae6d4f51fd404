"""Gathering what a hand-off needs from a transcript's events, in bounded memory."""

import re
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import TypeVar

from recall.agents.transcript import (
    NOT_RUN,
    AgentMessage,
    CompactionSummary,
    Metadata,
    PlanStep,
    PlanUpdate,
    StepStatus,
    StepUpdate,
    ToolCall,
    ToolResult,
    TranscriptEvent,
    UserChoice,
    UserMessage,
)
from recall.model.secrets import masked_line
from recall.text.cues import masked_lines, may_hold_a_decision

MAX_FILES = 5_000
MAX_STEPS = 200
_MAX_TEXT = 16_000
_MAX_PATH = 1_000
_FIRST_REQUESTS = 50
_KEPT_MESSAGES = 300
_RECENT_MESSAGES = 40
_MAX_OPEN_CALLS = 200
_KEPT_CHECKS = 3
_CHECK_COMMAND = re.compile(
    r"(?:^|[;&|] *)(?:\w+=\S+ +)*(?:(?:uv|poetry) run |npx |python3? -m |bundle exec |\S*/)?"
    r"(?:pytest|unittest|tox|nox|ruff check|mypy|pyright|jest|vitest|tsc|eslint|rspec|phpunit|ctest"
    r"|mvn|gradlew?|(?:npm|pnpm|yarn|bun|make|just|cargo|go|dotnet|mix)(?: run)?"
    r" (?:test|check|build|lint|typecheck|clippy|vet))(?![\w./-])"
)

_VERDICT = re.compile(r"\d+ (?:passed|failed|errors?|tests?|problems?)|^(?:ok|FAIL)\b|passed", re.I)
_VERDICT_REACH = 2_000

_Value = TypeVar("_Value")


@dataclass(frozen=True, slots=True)
class Message:
    number: int
    by_person: bool
    text: str


@dataclass(frozen=True, slots=True)
class CheckRun:
    """A run of tests, a linter or a build. `changes` is how many file changes came before it."""

    command: str
    ok: bool | None
    verdict: str
    changes: int


def is_check(command: str) -> bool:
    """Tell whether a command runs tests, a linter or a build."""
    return bool(_CHECK_COMMAND.search(command[:500].partition("\n")[0]))


def check_verdict(command: str, output: str) -> str:
    """Pick the masked line of a check's output that says how it went. Other commands have none."""
    if not (output and is_check(command)):
        return ""
    lines = output.splitlines()
    near_an_end = (*lines[:_VERDICT_REACH], *lines[_VERDICT_REACH:][-_VERDICT_REACH:])
    verdict = next((line for line in reversed(near_an_end) if _VERDICT.search(line[:300])), "")
    return masked_line("".join(masked_lines(verdict)).strip("=- "), 160)


@dataclass(slots=True)
class Digest:
    """The messages, plan, files and checks of one conversation.

    Texts are as in the transcript, not yet masked. Files are in the order of their last use.
    """

    metadata: Metadata = field(default_factory=Metadata)
    recap: str = ""
    proposal: str = ""
    message_count: int = 0
    change_count: int = 0
    # The person's messages. Of a very long conversation, only the first and the latest.
    first_requests: list[Message] = field(default_factory=list)
    later_requests: deque[Message] = field(default_factory=lambda: deque(maxlen=_KEPT_MESSAGES))
    # The agent's messages that may state a decision.
    deciding: deque[Message] = field(default_factory=lambda: deque(maxlen=_KEPT_MESSAGES))
    recent: deque[Message] = field(default_factory=lambda: deque(maxlen=_RECENT_MESSAGES))
    choices: deque[UserChoice] = field(default_factory=lambda: deque(maxlen=_RECENT_MESSAGES))
    steps: dict[str, PlanStep] = field(default_factory=dict)
    changed: dict[str, bool] = field(default_factory=dict)  # path -> it was deleted
    read: dict[str, None] = field(default_factory=dict)
    checks: dict[str, CheckRun] = field(default_factory=dict)
    _open_calls: dict[str, ToolCall] = field(default_factory=dict)

    @classmethod
    def of(cls, events: Iterable[TranscriptEvent]) -> "Digest":
        digest = cls()
        for event in events:
            digest._add(event)
        for call in list(digest._open_calls):
            digest._finish_call(ToolResult(call, None))
        return digest

    def _add(self, event: TranscriptEvent) -> None:
        match event:
            case Metadata():
                self._merge_metadata(event)
            case UserMessage(text) | AgentMessage(text) if text.strip():
                self._add_message(text, by_person=isinstance(event, UserMessage))
            case ToolCall():
                self._start_call(event)
            case ToolResult():
                self._finish_call(event)
            case CompactionSummary(text) if not self.message_count:
                self.recap = _clip(text)
            case UserChoice(question, answer) if answer:
                self.choices.append(UserChoice(_clip(question), _clip(answer)))
            case PlanUpdate(steps):
                self.steps = {
                    f"#{number}": replace(step, text=_clip(step.text))
                    for number, step in enumerate(steps[:MAX_STEPS])
                }
            case StepUpdate():
                self._update_step(event)

    def _merge_metadata(self, new: Metadata) -> None:
        old = self.metadata
        self.metadata = Metadata(
            # A forked conversation opens with its parent's records, so the last id is its own.
            conversation=new.conversation or old.conversation,
            folder=old.folder or new.folder,
            branch=new.branch or old.branch,
            title=new.title or old.title,
            time=new.time or old.time,
        )

    def _add_message(self, text: str, by_person: bool) -> None:
        message = Message(self.message_count, by_person, _clip(text))
        self.message_count += 1
        self.recent.append(message)
        if message.by_person:
            early = len(self.first_requests) < _FIRST_REQUESTS
            (self.first_requests if early else self.later_requests).append(message)
        elif may_hold_a_decision(message.text):
            self.deciding.append(message)

    def _start_call(self, call: ToolCall) -> None:
        self._finish_call(ToolResult(call.id, None))  # an earlier one with the same id
        self._open_calls[call.id] = replace(
            call,
            changed=_bounded_paths(call.changed),
            deleted=_bounded_paths(call.deleted),
            read=_bounded_paths(call.read),
            command=_clip(call.command),
            proposal=_clip(call.proposal),
        )
        if len(self._open_calls) > _MAX_OPEN_CALLS:
            self._finish_call(ToolResult(next(iter(self._open_calls)), None))

    def _finish_call(self, outcome: ToolResult) -> None:
        call = self._open_calls.pop(outcome.call, None)
        if call is None:
            return
        if outcome.ok is not False:
            self.change_count += call.in_order and bool(call.changed or call.deleted)
            self.proposal = call.proposal or self.proposal
            for path in (*call.deleted, *call.changed):
                _put_last(self.changed, path, path not in call.changed, MAX_FILES)
            for path in call.read:
                _put_last(self.read, path, None, MAX_FILES)
        if call.in_order and outcome.output != NOT_RUN and is_check(call.command):
            # After a pipe or a `;` the exit code is that of some other program.
            ok = None if re.search("[|;\n]", call.command.strip()) else outcome.ok
            verdict = check_verdict(call.command, outcome.output)
            check = CheckRun(call.command, ok, verdict, self.change_count)
            _put_last(self.checks, call.command, check, _KEPT_CHECKS)

    def _update_step(self, change: StepUpdate) -> None:
        step = self.steps.get(change.id, PlanStep(""))
        step = PlanStep(_clip(change.text) or step.text, change.status or step.status)
        if step.status is StepStatus.DELETED:
            self.steps.pop(change.id, None)
        elif step.text:
            self.steps[change.id] = step
            if len(self.steps) > MAX_STEPS:
                del self.steps[next(iter(self.steps))]


def _put_last(table: dict[str, _Value], key: str, value: _Value, limit: int) -> None:
    table.pop(key, None)
    table[key] = value
    if len(table) > limit:
        del table[next(iter(table))]


def _bounded_paths(paths: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(path for path in paths[:500] if len(path) <= _MAX_PATH)


def _clip(text: str) -> str:
    """Shorten a text between words, since half a secret would no longer be recognised."""
    if len(text) <= _MAX_TEXT:
        return text
    return text[: max(text.rfind(" ", 0, _MAX_TEXT), text.rfind("\n", 0, _MAX_TEXT), 0)] + "…"

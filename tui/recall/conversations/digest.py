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
from recall.conversations import checks
from recall.model import times
from recall.text.cues import may_hold_a_decision

MAX_FILES = 5_000
MAX_STEPS = 200
_MAX_TEXT = 16_000
_MAX_PATH = 1_000
_FIRST_REQUESTS = 50
_KEPT_MESSAGES = 300
_RECENT_MESSAGES = 40
_MAX_OPEN_CALLS = 200
_KEPT_CHECKS = 3
_KEPT_COMMITS = 3
_KEPT_REPORTS = 8

_Value = TypeVar("_Value")


@dataclass(frozen=True, slots=True)
class Message:
    number: int
    by_person: bool
    text: str
    after: str = ""  # of a person's message: the reply that came just before it
    worked: bool = False  # of the agent's: files were changed since the person last spoke


@dataclass(frozen=True, slots=True)
class CheckRun:
    """A run of tests, a linter or a build. `changes` is how many file changes came before it."""

    command: str
    ok: bool | None
    verdict: str
    changes: int


@dataclass(frozen=True, slots=True)
class Commit:
    """`changes` is how many file changes came before it."""

    id: str
    subject: str
    changes: int
    pushed: bool = False


@dataclass(slots=True)
class Digest:
    """The messages, plan, files and checks of one conversation.

    Texts are as in the transcript, not yet masked. Files are in the order of their last use.
    """

    metadata: Metadata = field(default_factory=Metadata)
    recap: str = ""
    proposal: str = ""
    first_reply: str = ""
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
    plan_written: int = 0  # how many messages came before the last change to `steps`
    changed: dict[str, bool] = field(default_factory=dict)  # path -> it was deleted
    read: dict[str, None] = field(default_factory=dict)
    checks: dict[str, CheckRun] = field(default_factory=dict)
    commits: deque[Commit] = field(default_factory=lambda: deque(maxlen=_KEPT_COMMITS))
    pull_request: str = ""
    # The agent's last words of each turn but the latest.
    reports: deque[Message] = field(default_factory=lambda: deque(maxlen=_KEPT_REPORTS))
    # The call that came after the last message, and its result once that is known.
    last_call: ToolCall | None = None
    last_result: ToolResult | None = None
    _changes_before_turn: int = 0
    _open_calls: dict[str, ToolCall] = field(default_factory=dict)

    @classmethod
    def of(cls, events: Iterable[TranscriptEvent]) -> "Digest":
        digest = cls()
        for event in events:
            digest._add(event)
        for call in list(digest._open_calls):
            digest._give_up(call)
        return digest

    @property
    def last_active(self) -> str | None:
        """The time of the last record, in the stored form."""
        moment = times.from_stamp(self.metadata.time)
        return times.to_stamp(moment) if moment and 1970 < moment.year < 9999 else None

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
                self.plan_written = self.message_count
                self.steps = {
                    f"#{number}": replace(step, text=_clip(step.text))
                    for number, step in enumerate(steps[:MAX_STEPS])
                }
            case StepUpdate():
                self.plan_written = self.message_count
                self._update_step(event)

    def _merge_metadata(self, new: Metadata) -> None:
        old = self.metadata
        # A forked conversation opens with its parent's records, so the last id is its own.
        old.conversation = new.conversation or old.conversation
        old.folder = old.folder or new.folder
        old.branch = new.branch or old.branch
        old.title = new.title or old.title
        old.time = max(new.time, old.time)  # a queued message bears the time when it was typed

    def _add_message(self, text: str, by_person: bool) -> None:
        last = self.recent[-1] if self.recent else None
        ends_a_turn = by_person and last and not last.by_person and not self.last_call
        if last and ends_a_turn:
            self.reports.append(last)
        after = last.text if last and ends_a_turn else ""
        worked = self.change_count > self._changes_before_turn
        message = Message(self.message_count, by_person, _clip(text), after, worked)
        if by_person:
            self._changes_before_turn = self.change_count
        self.last_call = self.last_result = None
        self.message_count += 1
        self.recent.append(message)
        if not (by_person or self.first_reply):
            self.first_reply = message.text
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
        if call.in_order:
            self.last_call, self.last_result = self._open_calls[call.id], None
        if len(self._open_calls) > _MAX_OPEN_CALLS:
            self._give_up(next(iter(self._open_calls)))

    def _give_up(self, key: str) -> None:
        """Count a call whose result is missing, but not as if it came after all the others."""
        call = self._open_calls[key]
        call.in_order = call is self.last_call
        self._finish_call(ToolResult(key, None))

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
        if call is self.last_call:
            self.last_result = outcome
        if call.in_order and call.command and outcome.output != NOT_RUN:
            self._note_command(call.command, outcome)

    def _note_command(self, command: str, outcome: ToolResult) -> None:
        verdict = checks.check_verdict(command, outcome.output)
        if checks.is_check(command):
            # After a pipe or a `;` the exit code is that of some other program.
            ok = None if re.search("[|;\n]", command.strip()) else outcome.ok
            check = CheckRun(command, ok, checks.outcome_in(verdict), self.change_count)
            _put_last(self.checks, command, check, _KEPT_CHECKS)
        if commit := checks.commit_in(verdict):
            self.commits.append(Commit(*commit, self.change_count))
        if outcome.ok and checks.is_push(command):
            self.commits = deque((replace(c, pushed=True) for c in self.commits), _KEPT_COMMITS)
        self.pull_request = checks.request_in(verdict) or self.pull_request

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

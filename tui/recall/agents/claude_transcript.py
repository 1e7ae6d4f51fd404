"""Parsing Claude Code's transcripts: `projects/<slug>/<session>.jsonl`."""

import html
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from recall.agents.shell_commands import looks_like_a_file, shell_call
from recall.agents.transcript import (
    NOT_RUN,
    AgentMessage,
    CompactionSummary,
    JsonObject,
    Metadata,
    PlanUpdate,
    StepStatus,
    StepUpdate,
    SubagentReport,
    ToolCall,
    ToolResult,
    TranscriptEvent,
    TranscriptParser,
    UserChoice,
    UserMessage,
    hold,
    id_of,
    paths_of,
    plan_of,
    subject_of,
    text_of,
)
from recall.text.json_values import as_string, as_table, as_tables

_INJECTED_PREFIXES = (
    *("<command-", "<local-command-", "<task-notification>", "<agent-notification>", "<bash-"),
    *("<ide_", "<user-prompt-submit-hook>", "[Request interrupted", "Operation stopped by hook:"),
    "Stop hook feedback:",
)
_REMINDER = re.compile(r"<system-reminder>.*?(?:</system-reminder>|\Z)", re.DOTALL)
_AFTER_A_PLAN = "\n\nIf you need specific details from before exiting plan mode"
_AFTER_A_SUMMARY = "\n\nIf you need specific details from before compaction"
_BEFORE_A_SUMMARY = re.compile(
    r"\AThis session is being continued.*\s+(?:Analysis:(?s:.*?)\nSummary:|Summary:)?"
)
_SLASH_COMMAND = re.compile(r"/[\w:-]+(?: |$)")
_TASK_STARTED = re.compile(r'\{"task_id":.*"task_type":"\w+"\}$')  # queued beside what is typed
_NOT_RUN_PREFIXES = (
    *("The user doesn't want to", "[Request interrupted", "Permission to use"),
    *("<tool_use_error>Sibling tool call", "<tool_use_error>Cancelled"),
)
_BEFORE_A_REASON = "To tell you how to proceed, the user said:\n"
_NO_REASON = "The user wants to clarify these questions."
_TASK_NUMBER = re.compile(r'(?:Task #|"id": *"?)(\w+)')
_TOOL_LINE = re.compile(r"^\[Tool: .*\n?", re.MULTILINE)
_PLAN_TOOLS = ("TodoWrite", "TaskCreate", "TaskUpdate")
_TITLES = {"summary": "summary", "ai-title": "aiTitle", "custom-title": "customTitle"}
_RECORDS_REMEMBERED = 20_000

_BULK_STARTS = (b'{"type":"file-history-snapshot"', b'{"type":"api-request', b'{"type":"call-')
_HEAD = 1_000  # bytes, within which a record names its type unless its message comes first


def _recognizes(record: JsonObject) -> bool:
    return record.get("type") in ("user", "assistant") and isinstance(record.get("message"), dict)


def _skips(line: bytes) -> bool:
    if (at := line.find(b'"type":"progress","data":{', 0, _HEAD)) >= 0:
        # Of all progress, only a subagent's calls and their failures matter.
        if not line.startswith(b'"message":{', at + 26):
            return line.find(b'"agent_progress"', at, at + 60) < 0
        return line.startswith(b'"type":"user"', at + 37) and b'"is_error":true' not in line
    if (at := line.find(b',"attachment":{"type":"', 0, 200)) >= 0:
        return not line.startswith(b"queued_command", at + 23)
    return line.startswith(_BULK_STARTS)


@dataclass(slots=True)
class _Reading:
    """What the later records of a transcript need of the earlier ones."""

    named_by_hand: bool = False
    records: deque[str] = field(default_factory=lambda: deque(maxlen=_RECORDS_REMEMBERED))
    titles_ahead: dict[str, str] = field(default_factory=dict)  # by the record that they sum up
    plan_changes: dict[str, PlanUpdate | StepUpdate] = field(default_factory=dict)  # by call
    queue: deque[tuple[str, str]] = field(default_factory=lambda: deque(maxlen=100))  # text, time
    delivered: dict[str, str] = field(default_factory=dict)  # text -> the type of its record

    def events(self, records: Iterator[JsonObject]) -> Iterator[TranscriptEvent]:
        for record in records:
            kind = as_string(record.get("type"))
            if kind in ("user", "assistant"):
                if record.get("isSidechain"):
                    yield from _subagent_work(record, record)
                else:
                    yield from self._message(record)
            elif kind == "progress":
                if inner := as_table(as_table(record.get("data")).get("message")):
                    yield from _subagent_work(inner, record)
            elif kind in _TITLES:
                yield from self._title(kind, record)
            elif kind == "queue-operation":
                yield from self._queue_change(record)
            elif kind == "attachment" and not record.get("isSidechain"):
                yield from self._attachment(record)
            if type(key := record.get("uuid")) is str:
                self.records.append(key[:40])
                if key in self.titles_ahead and not self.named_by_hand:
                    yield Metadata(title=self.titles_ahead.pop(key))

    def _title(self, kind: str, record: JsonObject) -> Iterator[TranscriptEvent]:
        title, last = as_string(record.get(_TITLES[kind])), as_string(record.get("leafUuid"))
        if kind == "summary" and last[:40] not in self.records:
            # Unless that record is still to come, this sums up some other conversation.
            hold(self.titles_ahead, last, title[:1_000])
        elif title and (kind == "custom-title" or not self.named_by_hand):
            self.named_by_hand = kind == "custom-title"
            yield Metadata(title=title, named_by_hand=self.named_by_hand)

    def _queue_change(self, record: JsonObject) -> Iterator[TranscriptEvent]:
        """Follow what was typed while the agent worked. Older versions record it only here."""
        text, operation = text_of(record.get("content")), record.get("operation")
        if operation == "enqueue":
            self.queue.append((text, as_string(record.get("timestamp"))))
        elif operation == "popAll":  # taken back, to be edited
            self.queue.clear()
        elif found := next((each for each in self.queue if text in ("", each[0])), None):
            self.queue.remove(found)
            # What is dequeued comes as an ordinary message, and versions that give a reason for
            # a removal write an attachment.
            if operation == "remove" and "reason" not in record:
                yield from self._delivered(*found, "queue-operation")

    def _attachment(self, record: JsonObject) -> Iterator[TranscriptEvent]:
        attached = as_table(record.get("attachment"))
        if attached.get("type") == "queued_command":
            text = text_of(attached.get("prompt"))
            if text.startswith("<task-notification>") or _is_typed(attached):
                yield from self._delivered(text, as_string(record.get("timestamp")), "attachment")

    def _delivered(self, text: str, time: str, kind: str) -> Iterator[TranscriptEvent]:
        """Yield a queued message once, though two types of record may tell of it."""
        is_message = not (_SLASH_COMMAND.match(text) or _TASK_STARTED.match(text))
        if self.delivered.pop(text[:500], kind) == kind and is_message:
            hold(self.delivered, text[:500], kind)
            yield Metadata(time=time)
            yield from _from_the_person([text])

    def _message(self, record: JsonObject) -> list[TranscriptEvent]:
        # Most of a first sync is spent here, hence a list and one pass over the blocks.
        message, folder = as_table(record.get("message")), as_string(record.get("cwd"))
        content = message.get("content")
        events: list[TranscriptEvent] = []
        texts = [content] if type(content) is str else []
        for block in content if type(content) is list else ():
            kind = block.get("type") if type(block) is dict else None
            if kind == "tool_use":
                events.append(call := _tool_call(block, folder))
                if call.tool in _PLAN_TOOLS:
                    hold(self.plan_changes, call.id, _plan_change(call.tool, block))
            elif kind == "tool_result":
                details = as_table(record.get("toolUseResult"))
                events.append(result := _tool_result(block, details))
                if not result.ok or result.call in self.plan_changes or _tells_more(details):
                    events += self._outcome(result, block, details)
            elif kind == "text":
                texts.append(as_string(block.get("text")))
        if texts and not record.get("isMeta"):
            events[:0] = _spoken(record, message, texts)
        if events:
            session, branch = id_of(record.get("sessionId")), as_string(record.get("gitBranch"))
            time = as_string(record.get("timestamp"))
            events.insert(0, Metadata(session, folder, branch, time=time))
        return events

    def _outcome(
        self, result: ToolResult, block: JsonObject, details: JsonObject
    ) -> Iterator[TranscriptEvent]:
        """Yield what a result holds besides: a reason, a plan's change, a report or answers."""
        change = self.plan_changes.pop(result.call, None)
        if result.output == NOT_RUN:
            reason = text_of(block.get("content")).partition(_BEFORE_A_REASON)[2]
            if not reason.startswith(_NO_REASON):
                yield from _from_the_person([reason])
        if result.ok is False:
            return
        task = as_table(details.get("task"))
        if isinstance(change, StepUpdate) and not change.id:  # a new task gets its id only now
            numbered = _TASK_NUMBER.search(result.output)
            number = id_of(task.get("id")) or (numbered[1] if numbered else result.call)
            yield replace(change, id=number)
        elif change:
            yield change
        elif "totalToolUseCount" in details:
            yield SubagentReport(text_of(details.get("content")))
        elif task.get("task_type") == "local_agent" and task.get("status") == "completed":
            yield SubagentReport(_TOOL_LINE.sub("", as_string(task.get("result"))))
        elif "answers" in details:
            for question, answer in as_table(details["answers"]).items():
                yield UserChoice(question, as_string(answer))


def _tells_more(details: JsonObject) -> bool:
    return "totalToolUseCount" in details or "task" in details or "answers" in details


def _is_typed(record: JsonObject) -> bool:
    """Tell whether a prompt is the person's. Newer versions name any other sender."""
    sender = as_table(record.get("origin")).get("kind", "human")
    is_prompt = record.get("commandMode", "prompt") == "prompt"
    return sender == "human" and is_prompt and not record.get("isMeta")


def _spoken(record: JsonObject, message: JsonObject, texts: list[str]) -> Iterator[TranscriptEvent]:
    if record.get("isCompactSummary"):
        summary = _REMINDER.sub("", "\n".join(texts)).partition(_AFTER_A_SUMMARY)[0]
        yield CompactionSummary(_BEFORE_A_SUMMARY.sub("", summary).strip())
    elif record["type"] == "assistant":
        if message.get("model") != "<synthetic>" and not record.get("isApiErrorMessage"):
            yield AgentMessage("\n".join(texts))
    elif texts[0].startswith("<bash-input>"):  # a command that the person ran with `!`
        command, folder = _inside("bash-input", texts[0]), as_string(record.get("cwd"))
        yield shell_call(id_of(record.get("uuid")), command, folder, "Bash")
    elif texts[0].startswith("<bash-stdout>"):
        yield ToolResult(id_of(record.get("parentUuid")), None, _inside("bash-stdout", texts[0]))
    elif texts[0].startswith("<task-notification>") or _is_typed(record):
        yield from _from_the_person(texts)


def _from_the_person(texts: list[str]) -> Iterator[TranscriptEvent]:
    """Take what was typed out of a message that is sent in the person's name."""
    typed = []
    for text in (_REMINDER.sub("", each).strip() for each in texts):
        if text.startswith("<task-notification>"):
            if report := _inside("result", text):
                yield SubagentReport(html.unescape(report))
        elif text.startswith("<command-message>"):  # a built-in command opens with its name
            name = _inside("command-name", text).lstrip("/")
            typed.append(f"/{name} {_inside('command-args', text)}".strip())
        elif text and not text.startswith(_INJECTED_PREFIXES):
            typed.append(text.partition(_AFTER_A_PLAN)[0].rstrip())
    if typed:
        yield UserMessage("\n".join(typed))


def _inside(tag: str, text: str) -> str:
    return text.partition(f"<{tag}>")[2].rpartition(f"</{tag}>")[0].strip()


def _subagent_work(inner: JsonObject, record: JsonObject) -> Iterator[TranscriptEvent]:
    """Yield a subagent's calls. Its messages are not part of the conversation."""
    for block in as_tables(as_table(inner.get("message")).get("content")):
        if (kind := block.get("type")) == "tool_use":
            yield Metadata(id_of(record.get("sessionId")), time=as_string(record.get("timestamp")))
            call = _tool_call(block, as_string(record.get("cwd")))
            call.in_order = False
            yield call
        elif kind == "tool_result":
            yield _tool_result(block, as_table(inner.get("toolUseResult")))


def _tool_call(block: JsonObject, folder: str) -> ToolCall:
    call, given = id_of(block.get("id")), as_table(block.get("input"))
    match tool := as_string(block.get("name")):
        case "Bash":
            return shell_call(call, as_string(given.get("command")), folder, tool)
        case "Read":
            return ToolCall(call, read=paths_of(given, "file_path"), tool=tool)
        case "Write" | "Edit" | "MultiEdit" | "NotebookEdit":
            return ToolCall(call, paths_of(given, "file_path", "notebook_path"), tool=tool)
        case "Grep":
            files = tuple(filter(looks_like_a_file, paths_of(given, "path")))
            return ToolCall(call, read=files, tool=tool, subject=as_string(given.get("pattern")))
        case "ExitPlanMode" | "exit_plan_mode":
            return ToolCall(call, proposal=as_string(given.get("plan")), tool=tool)
    return ToolCall(call, tool=tool, subject=subject_of(given))


def _plan_change(tool: str, block: JsonObject) -> PlanUpdate | StepUpdate:
    given = as_table(block.get("input"))
    if tool == "TodoWrite":
        return plan_of(given.get("todos"), "content")
    subject = as_string(given.get("subject"))[:2_000]
    if tool == "TaskCreate":
        return StepUpdate("", subject, StepStatus.PENDING)
    return StepUpdate(id_of(given.get("taskId")), subject, StepStatus.parse(given.get("status")))


def _tool_result(block: JsonObject, details: JsonObject) -> ToolResult:
    call, output = id_of(block.get("tool_use_id")), text_of(block.get("content"))
    if not block.get("is_error"):
        unfinished = details.get("interrupted") or details.get("backgroundTaskId")
        return ToolResult(call, None if unfinished else True, output)
    if output.startswith(_NOT_RUN_PREFIXES):
        return ToolResult(call, False, NOT_RUN)
    return ToolResult(call, False, _inside("tool_use_error", output) or output)


def _subagent_files(path: Path) -> list[Path]:
    return sorted((path.parent / path.stem / "subagents").rglob("*.jsonl"))


PARSER = TranscriptParser(
    _recognizes,
    lambda records: _Reading().events(records),
    leading_types=tuple(_TITLES),
    subagent_files=_subagent_files,
    skips=_skips,
)

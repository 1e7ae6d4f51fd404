"""Parsing Codex's transcripts: `sessions/YYYY/MM/DD/rollout-*.jsonl`, or `.jsonl.zst`."""

import json
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from functools import lru_cache
from pathlib import Path
from urllib.parse import unquote

from recall.agents.codex import titles_file
from recall.agents.shell_commands import patch_call, shell_call
from recall.agents.transcript import (
    NOT_RUN,
    AgentMessage,
    CompactionSummary,
    JsonObject,
    Metadata,
    PlanUpdate,
    SubagentReport,
    ToolCall,
    ToolResult,
    TranscriptEvent,
    TranscriptParser,
    UserMessage,
    hold,
    id_of,
    modified_time,
    plan_of,
    recorded_value,
    subject_of,
    text_of,
    texts_of,
)
from recall.model.errors import InvalidInput
from recall.system.streamed_files import Gaps, read_records, read_text
from recall.text.json_values import as_string, as_table

_INJECTED = re.compile(
    r"# AGENTS\.md|</?image\b|Warning: (?:apply_patch was|The maximum number)"
    r"|<(?:environment_context|INSTRUCTIONS|user_instructions|user_shell_command|user_action"
    r"|turn_aborted|skill|subagent_notification|hook_prompt)\b"
)
# The editor extension puts the open files and the selection before what was typed.
_AFTER_EDITOR_CONTEXT = "## My request for Codex:"
_EXIT_CODE = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d+)$", re.MULTILINE)
_FAILED = re.compile(r"apply_patch verification failed|unsupported |failed to parse|Script failed")
_REFUSED = re.compile(r"(?:patch|exec command) rejected|(?:Wall time: .*\n)?aborted")
_BULK = re.compile(
    rb'"type":"(?:token_count|reasoning|agent_reasoning|turn_context|world_state|additional_tools)"'
)
_SUBAGENT_DAYS = 60


def _recognizes(record: JsonObject) -> bool:
    return record.get("type") in ("session_meta", "response_item") and "payload" in record


@dataclass(slots=True)
class _Reading:
    """What the later records of a transcript need of the earlier ones."""

    header: Metadata | None = None
    sought_title: bool = False
    # The calls that wait for their output, each with the plan that it sets.
    calls: dict[str, PlanUpdate | None] = field(default_factory=dict)
    answered: dict[str, None] = field(default_factory=dict)
    # Scripts call the other tools. One counts as a call only until one of those is recorded.
    scripts: dict[str, str] = field(default_factory=dict)

    def events(self, records: Iterator[JsonObject]) -> Iterator[TranscriptEvent]:
        for record in records:
            payload = as_table(record.get("payload"))
            inherited = as_table(record.get("metadata")).get("inherited_user_message")
            if inherited and self.header and self.header.delegated:
                continue
            if events := list(self._record(record.get("type"), payload)):
                yield Metadata(time=as_string(record.get("timestamp")))
                yield from events
            own = self.header.conversation if self.header else id_of(payload.get("thread_id"))
            if own and not self.sought_title:
                self.sought_title, file = True, titles_file()
                yield Metadata(title=_titles(file, modified_time(file)).get(own, ""))

    def _record(self, kind: object, payload: JsonObject) -> Iterator[TranscriptEvent]:
        match kind, payload.get("type"):
            # A second header is the parent's, in a fork's copied history.
            case "session_meta", _ if not self.header:
                self.header = Metadata(
                    conversation=id_of(payload.get("id")),
                    folder=as_string(payload.get("cwd")),
                    branch=as_string(as_table(payload.get("git")).get("branch")),
                    delegated=bool(payload.get("parent_thread_id"))
                    or "subagent" in as_table(payload.get("source")),
                )
                yield self.header
            case "compacted", _:
                yield CompactionSummary(as_string(payload.get("message")))
            case "event_msg", "item_completed":
                yield from self._completed(as_table(payload.get("item")))
            case "response_item", "message":
                yield from _message(payload)
            case "response_item", "agent_message":
                head, _, report = text_of(payload.get("content")).partition("\nPayload:\n")
                if "FINAL_ANSWER" in head:
                    yield SubagentReport(report)
            case "response_item", "function_call":
                yield from self._call(payload, _json_object(payload.get("arguments")))
            case "response_item", "custom_tool_call":
                yield from self._call(payload, {"input": payload.get("input")})
            case "response_item", ("function_call_output" | "custom_tool_call_output"):
                yield from self._output(id_of(payload.get("call_id")), payload.get("output"))

    def _call(self, item: JsonObject, given: JsonObject) -> Iterator[TranscriptEvent]:
        call, tool = id_of(item.get("call_id")), as_string(item.get("name"))
        if tool == "exec":
            hold(self.scripts, call, subject_of(given)[:2_000])
            return
        self.answered.pop(call, None)
        plan = plan_of(given.get("plan"), "step") if tool == "update_plan" else None
        hold(self.calls, call, plan)
        if tool == "apply_patch":
            yield patch_call(call, as_string(given.get("input")))
        elif tool in ("exec_command", "shell", "shell_command"):
            command = _command_line(given.get("cmd") or given.get("command"))
            yield shell_call(call, command, as_string(given.get("workdir")), "exec_command")
        else:
            yield ToolCall(call, tool=tool, subject=subject_of(given))

    def _output(self, call: str, output: object) -> Iterator[TranscriptEvent]:
        result = _tool_result(call, output)
        if call in self.scripts:
            yield ToolCall(call, tool="exec", subject=self.scripts.pop(call))
            yield result
        elif call in self.calls and call not in self.answered:
            yield result
            if (plan := self.calls[call]) and result.ok is not False:
                yield plan

    def _completed(self, item: JsonObject) -> Iterator[TranscriptEvent]:
        """Yield a finished call. The other items repeat messages."""
        key, status = id_of(item.get("id")), item.get("status")
        ok = status == "completed" if status in ("completed", "failed", "declined") else None
        match item.get("type"):
            case "CommandExecution":
                command, folder = _command_line(item.get("command")), _folder(item.get("cwd"))
                call = shell_call(key, command, folder, "exec_command")
                output = as_string(item.get("aggregated_output"))
            case "FileChange":
                call = _file_change(key, as_table(item.get("changes")))
                output = as_string(item.get("stderr"))
            case "McpToolCall":
                subject = subject_of(as_table(item.get("arguments")))
                tool = f"mcp__{id_of(item.get('server'))}__{id_of(item.get('tool'))}"
                call = ToolCall(key, tool=tool, subject=subject)
                output = text_of(as_table(item.get("result")).get("content"))
            case "WebSearch":
                call, output = ToolCall(key, tool="web_search", subject=subject_of(item)), ""
            case "Plan":
                call, output = ToolCall(key, proposal=as_string(item.get("text")), tool="plan"), ""
            case _:
                return
        if key not in self.calls:
            self.scripts.clear()
            yield call
        hold(self.answered, key, None)
        yield ToolResult(key, ok, NOT_RUN if status == "declined" else output)


def _message(item: JsonObject) -> Iterator[TranscriptEvent]:
    if item.get("role") == "assistant":
        yield AgentMessage(text_of(item.get("content")))
    elif item.get("role") == "user":
        texts = (text.strip() for text in texts_of(item.get("content")))
        if typed := "\n".join(text for text in texts if not _INJECTED.match(text)):
            yield UserMessage(typed.rpartition(_AFTER_EDITOR_CONTEXT)[2].strip())


def _file_change(call: str, changes: JsonObject) -> ToolCall:
    changed, deleted = [], []
    for path, change in changes.items():
        moved_to = as_string(as_table(change).get("move_path"))
        if moved_to or as_table(change).get("type") == "delete":
            deleted.append(path)
        if as_table(change).get("type") != "delete":
            changed.append(moved_to or path)
    return ToolCall(call, tuple(changed), tuple(deleted), tool="apply_patch")


def _folder(value: object) -> str:
    text = as_string(value)
    return unquote(re.sub("^file://(?:/(?=[A-Za-z]:))?", "", text)) if "://" in text else text


def _command_line(command: object) -> str:
    match command:
        case [_, *_, "-c" | "-lc" | "-Command", str(script)] if _is_a_shell(command[0]):
            return script
        case ["apply_patch", str(patch)]:
            return f"apply_patch\n{patch}"
        case [*words]:
            return shlex.join(map(as_string, words))
    return as_string(command)


def _is_a_shell(program: object) -> bool:
    return as_string(program).removesuffix(".exe").endswith(("sh", "shell"))


def _tool_result(call: str, value: object) -> ToolResult:
    output = text_of(value)
    wrapped = _json_object(output) if output.startswith('{"') else as_table(value)
    if isinstance(code := as_table(wrapped.get("metadata")).get("exit_code"), int):
        return ToolResult(call, code == 0, as_string(wrapped.get("output")))
    header, marker, body = output.partition("\nOutput:\n")
    if exited := _EXIT_CODE.search(header, 0, 500):
        return ToolResult(call, exited[1] == "0", body if marker else output)
    if _REFUSED.match(output):
        return ToolResult(call, False, NOT_RUN)
    return ToolResult(call, False if _FAILED.match(output) else None, body or output)


def _json_object(value: object) -> JsonObject:
    """Return an object that may have been stored as a JSON string."""
    try:
        return as_table(json.loads(value) if isinstance(value, str) else value)
    except (ValueError, RecursionError):
        return {}


@lru_cache(1)
def _titles(file: Path, modified: int) -> dict[str, str]:
    """Read the conversations' titles, which Codex keeps apart from their transcripts."""
    gaps = Gaps()
    try:
        rows = read_records(read_text(file, gaps), gaps) if file.is_file() else iter(())
        return {id_of(row.get("id")): as_string(row.get("thread_name")) for row in rows}
    except (OSError, InvalidInput):
        return {}


def _subagent_files(path: Path) -> Iterator[Path]:
    """Find the transcripts that name this one as their parent, among those begun while it ran."""
    try:
        first = date(*map(int, path.parts[-4:-1])).toordinal()
        last = date.fromtimestamp(modified_time(path) / 1e9).toordinal()
        days = range(first, min(max(first, last), first + _SUBAGENT_DAYS) + 1)
        folders = [path.parents[3] / f"{date.fromordinal(day):%Y/%m/%d}" for day in days]
    except (TypeError, ValueError, OverflowError, IndexError):  # not filed by date
        return
    family = {path.name.partition(".")[0][-36:]}
    for folder in folders:
        for other, parent in _children_in(folder, modified_time(folder)):
            if parent in family and other != path:
                family.add(other.name.partition(".")[0][-36:])
                yield other


@lru_cache(1_024)
def _children_in(folder: Path, modified: int) -> list[tuple[Path, str]]:
    """List a day's subagent transcripts, each with its parent's id."""
    paths = sorted(folder.glob("rollout-*.jsonl*"))
    return [(path, key) for path in paths if (key := recorded_value(path, "parent_thread_id", 1))]


PARSER = TranscriptParser(
    _recognizes,
    lambda records: _Reading().events(records),
    subagent_files=_subagent_files,
    skips=lambda line: _BULK.search(line, 0, 140),
)

"""Parsing Gemini CLI's transcripts: `tmp/<project>/chats/session-*.jsonl`, or `.json`."""

import pickle
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from recall.agents.gemini import AFTER_COMPACTION
from recall.agents.shell_commands import shell_call
from recall.agents.transcript import (
    NOT_RUN,
    AgentMessage,
    CompactionSummary,
    JsonObject,
    Metadata,
    SubagentReport,
    ToolCall,
    ToolResult,
    TranscriptEvent,
    TranscriptParser,
    UserMessage,
    id_of,
    paths_of,
    plan_of,
    subject_of,
    text_of,
    texts_of,
)
from recall.model.errors import RecallError
from recall.model.text import storable
from recall.text.json_values import as_string, as_table, as_tables, decoded

_INJECTED = re.compile(r"<session_context>|/[a-z-]+\s*$|System: Please continue")
# What our own hooks, and others, add before a prompt or after it.
_HOOK_CONTEXT = re.compile(r"<hook_context>.*?(?:</hook_context>|\Z)", re.DOTALL)
_UNTRUSTED = re.compile("</?untrusted_context>")
_MOST_COPIES = 2_000
_ATTACHED_FILES = "--- Content from referenced files ---"
_EXIT_CODE = re.compile(r"^Exit Code: (-?\d+)$", re.MULTILINE)
_SHELL_FRAME = re.compile(r"^(?:Output: |(?:Exit Code|Process Group PGID|Signal): .*)", re.M)


def _recognizes(record: JsonObject) -> bool:
    return (
        "projectHash" in record
        or isinstance(record.get("messages"), list)
        or record.get("type") == "gemini"
    )


def _parse(records: Iterator[JsonObject]) -> Iterator[TranscriptEvent]:
    # A later line can replace or take back any earlier message, so messages wait until the end,
    # in a temporary database that SQLite moves to disk as it grows.
    try:
        with closing(sqlite3.connect("")) as buffer:
            buffer.execute("CREATE TABLE message (position INTEGER PRIMARY KEY, id UNIQUE, events)")
            for record in _without_copies(records):
                yield from _apply(buffer, record)
            for (events,) in buffer.execute("SELECT events FROM message ORDER BY position"):
                yield from pickle.loads(events)
    except sqlite3.Error as error:
        raise RecallError(
            f"The transcript needs temporary space ({error}): free some, or set TMPDIR."
        ) from error


def _without_copies(records: Iterator[JsonObject]) -> Iterator[JsonObject]:
    """Drop the latest messages where a compaction records them again, under new ids.

    They follow its closing words at once, and a patch that removes the originals ends them.
    """
    held: list[JsonObject] = []
    for record in records:
        if "$patch" in record:
            held.clear()
        elif "type" not in record or len(held) > _MOST_COPIES:
            yield from (*held, record)
            held.clear()
        elif held or text_of(record.get("content")) == AFTER_COMPACTION:
            held.append(record)
        else:
            yield record
    yield from held


def _apply(buffer: sqlite3.Connection, record: JsonObject) -> Iterator[TranscriptEvent]:
    if "$rewindTo" in record:
        buffer.execute(
            "DELETE FROM message WHERE position >= (SELECT position FROM message WHERE id = ?)",
            (storable(id_of(record["$rewindTo"])),),
        )
    elif "type" in record:
        _buffer_message(buffer, record)
    else:
        header = as_table(record.get("$set", record))
        yield Metadata(
            conversation=id_of(header.get("sessionId")),
            title=as_string(header.get("summary")),
            delegated=header.get("kind") == "subagent",
        )
        if isinstance(header.get("messages"), list):
            buffer.execute("DELETE FROM message")
            for message in as_tables(header["messages"]):
                _buffer_message(buffer, message)


def _buffer_message(buffer: sqlite3.Connection, message: JsonObject) -> None:
    buffer.execute(
        "INSERT INTO message (id, events) VALUES (?, ?)"
        " ON CONFLICT (id) DO UPDATE SET events = excluded.events",
        (storable(id_of(message.get("id"))) or None, pickle.dumps(list(_message(message)))),
    )


def _message(message: JsonObject) -> Iterator[TranscriptEvent]:
    text = text_of(message.get("content")).strip()
    events: list[TranscriptEvent] = []
    if message.get("type") == "user":
        typed = _HOOK_CONTEXT.sub("", text.partition(_ATTACHED_FILES)[0]).strip()
        if "<state_snapshot>" in typed and typed.endswith("</state_snapshot>"):
            events.append(CompactionSummary(typed))
        elif typed and not _INJECTED.match(typed):
            events.append(UserMessage(typed))
    elif message.get("type") == "gemini":
        if text and text != AFTER_COMPACTION:
            events.append(AgentMessage(text))
        for call in as_tables(message.get("toolCalls")):
            events += _call_and_result(call)
    if events:
        yield Metadata(time=as_string(message.get("timestamp")))
        yield from events


def _call_and_result(recorded: JsonObject) -> Iterator[TranscriptEvent]:
    given, status = as_table(recorded.get("args")), recorded.get("status")
    yield (call := _tool_call(id_of(recorded.get("id")), as_string(recorded.get("name")), given))
    output = _output(recorded.get("result"))
    if status == "cancelled":
        yield ToolResult(call.id, False, NOT_RUN)
    elif call.command and status == "success":
        # "success" only says that the shell started; the exit code is in the text.
        exited = _EXIT_CODE.search(output)
        yield ToolResult(call.id, not exited or exited[1] == "0", _SHELL_FRAME.sub("", output))
    elif status in ("success", "error"):
        yield ToolResult(call.id, status == "success", output)
    if status == "success" and call.tool == "write_todos":
        yield plan_of(given.get("todos"), "description")
    elif status == "success" and output.startswith("Subagent '"):
        report = output.partition("\nResult:\n")[2]
        yield SubagentReport(as_string(as_table(decoded(report)).get("response")) or report)


def _tool_call(call: str, tool: str, given: JsonObject) -> ToolCall:
    match tool:
        case "read_file":
            return ToolCall(call, read=paths_of(given, "file_path", "absolute_path"), tool=tool)
        case "write_file" | "replace":
            return ToolCall(call, paths_of(given, "file_path"), tool=tool)
        case "run_shell_command":
            command = as_string(given.get("command"))
            return shell_call(call, command, as_string(given.get("dir_path")), tool)
    return ToolCall(call, tool=tool, subject=subject_of(given))


def _output(result: object) -> str:
    responses = (
        as_table(as_table(part.get("functionResponse")).get("response"))
        for part in as_tables(result)
    )
    answers = (as_string(each.get("output") or each.get("error")) for each in responses)
    text = _HOOK_CONTEXT.sub("", "\n".join([*texts_of(result), *answers]))
    return _UNTRUSTED.sub("", text).strip()


def _subagent_files(path: Path) -> list[Path]:
    """They are in a folder named by the conversation's id, whose start ends the file's name."""
    start = path.name.partition(".")[0].rpartition("-")[2]
    is_an_id = len(start) == 8 and start.isalnum()
    return sorted(path.parent.glob(f"{start}*/*.jsonl")) if is_an_id else []


PARSER = TranscriptParser(
    _recognizes,
    _parse,
    long_lists=(("messages",), ("$set", "messages")),
    subagent_files=_subagent_files,
    # A patch trims what the model is shown of earlier messages. What was said stays.
    skips=lambda line: line.startswith(b'{"$patch"') and b'"removeIds":' not in line,
)

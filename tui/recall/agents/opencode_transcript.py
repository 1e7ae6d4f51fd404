"""Parsing OpenCode's conversations, which are rows of its `opencode.db`."""

import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime

from recall.agents.agent import QueryDatabase, TranscriptPlace
from recall.agents.shell_commands import patch_call, shell_call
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
    UserChoice,
    UserMessage,
    id_of,
    paths_of,
    plan_of,
    subject_of,
)
from recall.model.errors import InvalidInput
from recall.text.json_values import as_list, as_string, as_table, as_tables, as_texts, decoded

_PARTS_PER_QUERY = 200
_SESSION = "SELECT directory, title FROM session WHERE id = ?"
# The session's parts and its subagents', in order. The join leaves a row even if there are none.
_PART_IDS = """
WITH RECURSIVE family(id) AS (
    SELECT ? UNION SELECT session.id FROM session JOIN family ON session.parent_id = family.id
)
SELECT part.id FROM family
LEFT JOIN message ON message.session_id = family.id
LEFT JOIN part ON part.message_id = message.id
ORDER BY message.time_created, message.id, part.id
"""
_PARTS = """
SELECT part.session_id, part.time_created, message.data, part.data FROM json_each(?) AS wanted
JOIN part ON part.id = wanted.value JOIN message ON message.id = part.message_id
ORDER BY wanted.key
"""
_NO_TITLE = re.compile(r"(?:New|Child) session - \d{4}-")
# `opencode run` puts quotes around a prompt that holds a space.
_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*+)"', re.DOTALL)
_REFUSED = ("The user rejected permission", "The user dismissed", "Tool execution aborted")
_BEFORE_A_REASON = "with the following feedback: "


def _query_records(place: TranscriptPlace, query: QueryDatabase) -> Iterator[JsonObject]:
    def rows(sql: str, argument: str) -> list[tuple[object, ...]]:
        # Without this a database that is locked would pass for an empty conversation.
        if found := query(place.path, sql, (argument,)):
            return found
        raise InvalidInput(
            f"OpenCode's conversation {place.session} cannot be read: check its id, or try again."
        )

    folder, title = rows(_SESSION, place.session)[0]
    yield {"session": place.session, "directory": folder, "title": title}
    parts = [part for (part,) in rows(_PART_IDS, place.session) if isinstance(part, str)]
    for start in range(0, len(parts), _PARTS_PER_QUERY):
        page = json.dumps(parts[start : start + _PARTS_PER_QUERY])
        for session, time, message, part in rows(_PARTS, page):
            own = session == place.session
            yield {"own": own, "time": time, "message": decoded(message), "part": decoded(part)}


def _parse(records: Iterator[JsonObject]) -> Iterator[TranscriptEvent]:
    for record in records:
        part = as_table(record.get("part"))
        if "session" in record:
            title = as_string(record.get("title"))
            folder = as_string(record.get("directory"))
            yield Metadata(record["session"], folder, title="" if _NO_TITLE.match(title) else title)
        elif part.get("type") == "tool":
            yield Metadata(time=_time(record.get("time")))
            yield from _tool(part, own=bool(record.get("own")))
        elif part.get("type") == "text" and record.get("own"):
            yield Metadata(time=_time(record.get("time")))
            yield from _text(part, as_table(record.get("message")))


def _time(milliseconds: object) -> str:
    if not (isinstance(milliseconds, int) and 0 < milliseconds < 10**14):
        return ""
    return f"{datetime.fromtimestamp(milliseconds // 1000, UTC):%Y-%m-%dT%H:%M:%S}Z"


def _text(part: JsonObject, message: JsonObject) -> Iterator[TranscriptEvent]:
    text = as_string(part.get("text")).strip()
    if part.get("synthetic") or part.get("ignored"):
        return
    if message.get("role") == "user":
        quoted = _QUOTED.fullmatch(text)
        yield UserMessage(quoted[1].replace('\\"', '"') if quoted else text)
    elif message.get("summary") is True:
        yield CompactionSummary(text)
    elif as_table(part.get("time")).keys() != {"start"}:  # else it is still being written
        yield AgentMessage(text)


def _tool(part: JsonObject, own: bool) -> Iterator[TranscriptEvent]:
    state = as_table(part.get("state"))
    if state.get("status") == "pending":  # its arguments are still being written
        return
    given, details = as_table(state.get("input")), as_table(state.get("metadata"))
    call = _tool_call(id_of(part.get("callID")), as_string(part.get("tool")), given)
    call.in_order = own
    yield call
    if state.get("status") == "error":
        error = as_string(state.get("error"))
        yield ToolResult(call.id, False, NOT_RUN if error.startswith(_REFUSED) else error)
        if error.startswith(_REFUSED) and _BEFORE_A_REASON in error:
            yield UserMessage(error.partition(_BEFORE_A_REASON)[2])
    elif state.get("status") == "completed":
        output, code = as_string(state.get("output")), details.get("exit", 0)
        yield ToolResult(call.id, None if code is None else code == 0, output)
        if call.tool == "todowrite" and own:
            yield plan_of(given.get("todos"), "content")
        elif call.tool == "task" and own:
            report = output.split("<task_result>")[-1].partition("</task_result>")[0]
            yield SubagentReport(report.partition("<task_metadata>")[0].strip())
        elif call.tool == "question":
            questions, answers = as_tables(given.get("questions")), as_list(details.get("answers"))
            for asked, chosen in zip(questions, answers, strict=False):
                yield UserChoice(as_string(asked.get("question")), ", ".join(as_texts(chosen)))


def _tool_call(call: str, tool: str, given: JsonObject) -> ToolCall:
    match tool:
        case "bash":
            command = as_string(given.get("command"))
            return shell_call(call, command, as_string(given.get("workdir")), tool)
        case "read":
            return ToolCall(call, read=paths_of(given, "filePath"), tool=tool)
        case "write" | "edit" | "multiedit":
            return ToolCall(call, paths_of(given, "filePath"), tool=tool)
        case "apply_patch" | "patch":
            return patch_call(call, as_string(given.get("patchText")))
    return ToolCall(call, tool=tool, subject=subject_of(given))


PARSER = TranscriptParser(lambda record: False, _parse, query_records=_query_records)

"""The demo's conversations, played into the conversations file from their data file."""

import uuid
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from recall.agents.transcript import (
    AgentMessage,
    Metadata,
    ToolCall,
    ToolResult,
    TranscriptEvent,
    UserMessage,
)
from recall.conversations.intake import add_messages
from recall.conversations.messages import Recorder
from recall.model import times
from recall.model.conversation import Conversation
from recall.model.progress import Progress
from recall.search.conversations import update_index
from recall.store.connection import Database
from recall.store.conversations import writing
from recall.store.conversations.opening import file_of

_DAYS_A_STEP = 0.01
_DAYS_KEPT_BY_AGENTS = 30


def add_conversations(db: Database, checkout: Path, tables: Sequence[dict[str, Any]]) -> None:
    file = file_of(db)
    with file.transaction():
        for table in tables:
            recorder, root = Recorder(), checkout.with_name(table.get("project", checkout.name))
            for event in _events(table["steps"], table["days"]):
                recorder.add(event)
            conversation = Conversation(
                agent=table["agent"],
                id=str(uuid.uuid5(uuid.NAMESPACE_URL, table["title"])),
                project=root.name,
                folder=str(root),
                root=str(root),
                branch=table["branch"],
                title=table["title"],
                given_title=table["title"],
                started_at=times.days_ago(table["days"]),
                updated_at=recorder.at,
                messages=sum(step[0] in ("person", "agent") for step in table["steps"]),
                transcript="(demo)" if table["days"] < _DAYS_KEPT_BY_AGENTS else "",
            )
            add_messages(file, writing.save(file, conversation), recorder.messages)
    update_index(file, Progress())


def _events(steps: Sequence[Sequence[str]], days: float) -> Iterator[TranscriptEvent]:
    for number, (kind, text, *result) in enumerate(steps):
        yield Metadata(time=times.days_ago(days - number * _DAYS_A_STEP))
        if kind in ("person", "agent"):
            yield UserMessage(text) if kind == "person" else AgentMessage(text)
            continue
        call = str(number)
        yield {
            "read": ToolCall(call, tool="Read", read=(text,)),
            "edit": ToolCall(call, tool="Edit", changed=(text,)),
            "run": ToolCall(call, tool="Bash", command=text),
            "store": ToolCall(call, tool="memory_store", subject=text),
        }[kind]
        yield ToolResult(call, "failed" not in result, "".join(result[:1]))

"""A kept conversation as turns, and as Markdown for `recall read` and for agents."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from recall.agents.registry import AGENTS
from recall.model import times
from recall.model.conversation import Conversation, Message, MessageKind, TouchedFile
from recall.model.text import count, one_line, shorten
from recall.text.markdown_writing import code, with_fence_closed

_COMMAND_SHOWN = 300
_FILES_SHOWN = 30
_PATHS_SHOWN = 5

Turn = Sequence[Message]
"""One message, or a run of tool calls."""


class WholeConversation(NamedTuple):
    conversation: Conversation
    turns: Sequence[Turn]
    files: Sequence[TouchedFile]


def turns_of(messages: Sequence[Message]) -> list[Turn]:
    turns: list[Turn] = []
    shown = (message for message in messages if message.is_shown)
    for are_calls, group in groupby(shown, lambda message: message.is_tool_call):
        run = list(group)
        turns += [run] if are_calls else ([message] for message in run)
    return turns


def agent_title(name: str) -> str:
    return AGENTS[name].title if name in AGENTS else name


def speaker(conversation: Conversation, message: Message) -> str:
    agent = agent_title(conversation.agent)
    refused = ", turned down" if message.ok is False else ""
    names: dict[str, str] = {
        MessageKind.PERSON: "User",
        MessageKind.CHOICE: "User, answering",
        MessageKind.PROPOSAL: f"{agent}'s plan{refused}",
        MessageKind.REPORT: "Subagent's report",
        MessageKind.SUMMARY: f"{agent}'s summary at a compaction",
    }
    return names.get(message.kind, agent)


def spoken_text(message: Message) -> str:
    is_choice = message.kind == MessageKind.CHOICE
    return f"{message.text}\n\n→ {message.output}" if is_choice else message.text


def call_subject(conversation: Conversation, call: Message) -> str:
    """Say on one line what a tool was called on: its command, its files, or else its subject."""
    if call.kind == MessageKind.TOOL or not call.paths:
        return shorten(one_line(call.text), _COMMAND_SHOWN)
    paths = [path.removeprefix(f"{conversation.root}/") for path in call.paths]
    return one_line(", ".join(paths[:_PATHS_SHOWN]) + (", …" if paths[_PATHS_SHOWN:] else ""))


def tool_name(call: Message) -> str:
    """Shorten `mcp__server__tool` to the tool."""
    return one_line(call.tool.rpartition("__")[2]) or "Tool"


def describe_calls(calls: Turn) -> str:
    """Sum up a run of tool calls, as in `Read 3 · Edit 2 · Bash`."""
    tally = Counter(map(tool_name, calls)).items()
    return " · ".join(name if number == 1 else f"{name} {number}" for name, number in tally)


def facts_of(conversation: Conversation) -> list[tuple[str, str]]:
    start, end = times.local(conversation.started_at), times.local(conversation.updated_at)
    until = end[11:] if end[:10] == start[:10] else end
    facts = {
        "Agent": agent_title(conversation.agent)
        + ("" if conversation.resumable else " (no longer resumable)"),
        "When": start if start == end else f"{start} to {until}",
        "Project": conversation.project,
        "Branch": conversation.branch,
        "Id": conversation.id,
        "Folder": conversation.folder,
    }
    return [(label, one_line(value)) for label, value in facts.items() if value]


def markdown_parts(whole: WholeConversation) -> Iterator[tuple[Turn, str]]:
    """Yield the heading, and then each turn with its text. Together they are the document."""
    conversation = whole.conversation
    lines = [f"- {label}: {value}" for label, value in facts_of(conversation)]
    if changed := [code(one_line(file.path)) for file in whole.files if file.changed]:
        more = len(changed) - _FILES_SHOWN
        listed = [*changed[:_FILES_SHOWN], *([count(more, "more file")] if more > 0 else [])]
        lines.append(f"- Changed: {', '.join(listed)}")
    yield (), f"# {conversation.title}\n\n" + "\n".join(lines) + "\n"
    last_speaker = ""
    for turn in whole.turns:
        name = speaker(conversation, turn[0])
        time = turn[0].at and f" ({times.local(turn[0].at)})"
        heading = "" if name == last_speaker != "User" else f"\n## {name}{time}\n"
        last_speaker = name
        if turn[0].is_tool_call:
            text = "\n".join(_call_line(conversation, call) for call in turn)
        else:
            text = with_fence_closed(spoken_text(turn[0]))
        yield turn, f"{heading}\n{text}\n"


def _call_line(conversation: Conversation, call: Message) -> str:
    subject = call_subject(conversation, call)
    words = [
        f"- {tool_name(call)}",
        "(subagent)" if call.by_subagent else "",
        subject and code(subject),
        "failed" if call.ok is False else "",
        call.output and f"→ {code(one_line(call.output))}",
    ]
    return " ".join(filter(None, words))

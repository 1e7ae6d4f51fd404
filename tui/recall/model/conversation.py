"""A conversation with a coding agent as recall keeps it, and its messages."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

SOURCE_NAME = "conversations"  # what `sync --only` and `--skip` call them
SHORT_ID = 8
SAME_FILES = "same files"  # the wording of a conversation that only touched what an entry names
_LINK = re.compile(r"conversation:([^#\s]+)(?:#([0-9a-f]{16}))?")


class MessageKind(StrEnum):
    PERSON = "person"
    AGENT = "agent"
    CHOICE = "choice"  # the agent's question, with the person's answer as its `output`
    PROPOSAL = "proposal"  # a plan that was put to the person
    REPORT = "report"  # a subagent's answer
    SUMMARY = "summary"  # the agent's own, written at a compaction
    TOOL = "tool"  # a command
    USE = "use"  # any other tool call
    # Never shown: a plan's text is JSON, and the title is a message so that it is indexed.
    PLAN = "plan"
    STEP = "step"
    TITLE = "title"


class Message(NamedTuple):
    """One thing that was said or done. Every text is masked, and paths are one to a line.

    Of a tool's `output`, only the start of an error or the verdict of a check is kept.
    """

    kind: str
    at: str
    text: str
    tool: str = ""
    changed: str = ""
    deleted: str = ""
    read: str = ""
    by_subagent: bool = False
    ok: bool | None = None
    output: str = ""
    id: int = 0

    @property
    def is_tool_call(self) -> bool:
        return self.kind in (MessageKind.TOOL, MessageKind.USE)

    @property
    def is_shown(self) -> bool:
        return self.kind not in (MessageKind.PLAN, MessageKind.STEP, MessageKind.TITLE)

    @property
    def paths(self) -> list[str]:
        return "\n".join(filter(None, (self.changed, self.deleted, self.read))).splitlines()


@dataclass(frozen=True, slots=True, kw_only=True)
class Conversation:
    """`number` is ours and `id` the agent's own. `transcript` is empty once that is gone."""

    number: int = 0
    agent: str
    id: str
    project: str = ""
    folder: str = ""
    root: str = ""  # what its files are named from: the checkout around `folder`
    branch: str = ""
    title: str = ""
    given_title: str = ""  # the agent's or, if `named_by_hand`, the person's
    named_by_hand: bool = False
    started_at: str = ""
    updated_at: str = ""
    messages: int = 0  # of the person and the agent
    transcript: str = ""

    @property
    def short_id(self) -> str:
        # Codex's and OpenCode's ids begin with the time, so a short start would be ambiguous.
        starts_with_time = self.id.startswith("ses_") or self.id[13:15] == "-7"
        return self.id[: 2 * SHORT_ID + 2 if starts_with_time else SHORT_ID]

    @property
    def resumable(self) -> bool:
        return bool(self.transcript)

    @property
    def own_file(self) -> str:
        """Its transcript, unless that is a database with other conversations in it."""
        return "" if self.transcript.endswith(".db") else self.transcript


class ReadState(NamedTuple):
    """A transcript as it was last read, and where to go on unless it was rewritten."""

    stamp: str = ""
    conversation_id: str = ""
    modified: int = 0  # in nanoseconds
    offset: int = 0
    line: int = 0
    checksum: int = 0


class TouchedFile(NamedTuple):
    """A path from the project's root, or a whole one if it lies outside."""

    path: str
    changed: bool


class ConversationHit(NamedTuple):
    """A search result. `message_id` is that of its best passage, from which `snippet` is cut.

    `lead` is the number of the snippet's characters before its first hit.
    """

    conversation: Conversation
    snippet: str = ""
    message_id: int | None = None
    partial: bool = False
    lead: int = 0

    def to_json(self, files: Sequence[TouchedFile]) -> dict[str, Any]:
        found = self.conversation
        return {
            "id": found.id,
            "agent": found.agent,
            "project_id": found.project or None,
            "title": found.title,
            "branch": found.branch or None,
            "started_at": found.started_at,
            "updated_at": found.updated_at,
            "snippet": self.snippet,
            "files": [file.path for file in files],
            "resumable": found.resumable,
        }


class RelatedConversation(NamedTuple):
    """A conversation that has to do with an entry. `wording` says how, as in `written in`."""

    wording: str
    conversation: Conversation
    message_id: int | None = None


def link_to(conversation: Conversation, key: int) -> str:
    """Write the `source` of an entry that was saved from a message. A key holds in any file."""
    return f"conversation:{conversation.id}#{key.to_bytes(8, signed=True).hex()}"


def parse_link(source: str | None) -> tuple[str, int] | None:
    """Read the conversation's id, and the message's key, from an entry's `source`."""
    found = _LINK.fullmatch(source or "")
    return found and (found[1], int.from_bytes(bytes.fromhex(found[2] or ""), signed=True))

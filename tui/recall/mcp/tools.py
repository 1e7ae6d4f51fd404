"""The tools on offer, and what an agent is taught about each. Purge is not one of them."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from recall.mcp import arguments


class ToolKind(Enum):
    """What a tool does, which decides the connection that it runs on."""

    READS = auto()
    SEARCHES = auto()
    ANSWERS = auto()  # searches, and then reads files
    ADDS = auto()
    OVERWRITES = auto()


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    title: str
    kind: ToolKind
    arguments: type[arguments.Arguments]
    description: str

    @property
    def writes(self) -> bool:
        return self.kind in (ToolKind.ADDS, ToolKind.OVERWRITES)

    def listing(self) -> dict[str, Any]:
        """Describe the tool as the protocol does."""
        return {
            "name": self.name,
            "title": self.title,
            "description": self.description,
            "inputSchema": self.arguments.input_schema(),
            "annotations": {
                "readOnlyHint": not self.writes,
                "destructiveHint": self.kind is ToolKind.OVERWRITES,
                "openWorldHint": False,
            },
        }


_ALL = (
    Tool(
        "memory_store",
        "Store a memory",
        ToolKind.ADDS,
        arguments.StoreArguments,
        "Save one fact for later conversations.\n"
        "Save: a decision and its reason, a stated preference, the cause of a hard bug, a "
        "constraint that the code does not show.\n"
        "Do not save: what the code or git says, progress, guesses, logs, secrets, personal data.\n"
        "Search first, and update an entry that covers it. Storing a topic again on the same day "
        "replaces its summary.",
    ),
    Tool(
        "memory_search",
        "Search memories",
        ToolKind.SEARCHES,
        arguments.SearchArguments,
        "Search memories, best first. Use it before a design decision, for an error that may be "
        "known, and when the user refers to earlier work. A partial hit lacks some words, a "
        "superseded one was replaced, and memory_recall has the rest of a truncated one.",
    ),
    Tool(
        "memory_recall",
        "Recall memories",
        ToolKind.READS,
        arguments.RecallArguments,
        "Fetch a memory by id, or list memories, newest first. If you have no Memory Context, "
        "start with format context and your project_id.",
    ),
    Tool(
        "memory_ask",
        "Ask about the project",
        ToolKind.ANSWERS,
        arguments.AskArguments,
        "Answer a question from a project's memory, docs and history, with any conflict with the "
        "code. Prefer it to memory_search when you will rely on the answer.",
    ),
    Tool(
        "memory_list_tags",
        "List tags",
        ToolKind.READS,
        arguments.ScopedArguments,
        "List the tags in use.",
    ),
    Tool(
        "memory_stats",
        "Memory statistics",
        ToolKind.READS,
        arguments.ScopedArguments,
        "Count the memories.",
    ),
    Tool(
        "memory_update",
        "Update a memory",
        ToolKind.OVERWRITES,
        arguments.UpdateArguments,
        "Correct a memory. Each field given is replaced whole; an empty text clears it. For a "
        "changed decision, store the new one and link it with supersedes.",
    ),
    Tool(
        "memory_link",
        "Link two memories",
        ToolKind.ADDS,
        arguments.LinkArguments,
        "Link two memories: source relation_type target. A superseded target leaves the context.",
    ),
    Tool(
        "memory_delete",
        "Archive or delete a memory",
        ToolKind.OVERWRITES,
        arguments.DeleteArguments,
        "Archive a memory that no longer holds. Only the user can erase a leaked secret, with "
        "`recall purge ID`.",
    ),
    Tool(
        "conversation_search",
        "Search past conversations",
        ToolKind.ANSWERS,
        arguments.ConversationSearchArguments,
        "Search past conversations with any coding agent. Use it when the user refers to one, or "
        "to learn why a file was changed.",
    ),
    Tool(
        "conversation_read",
        "Read a past conversation",
        ToolKind.ANSWERS,
        arguments.ConversationReadArguments,
        "Read one page of a past conversation.",
    ),
)
TOOLS = {tool.name: tool for tool in _ALL}

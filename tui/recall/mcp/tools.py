"""The tools on offer, and what an agent is taught about each. Purge is not one of them."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from mcp import types

from recall.mcp import arguments, conversations, operations
from recall.mcp.replies import Reply
from recall.workspace.core import Workspace

# Codex shows the first 250 characters or so, and nothing else until it looks for a tool.
INSTRUCTIONS = (
    "Long-term memory; project_id here is {project}. Use memory_search before a decision, "
    "conversation_search for earlier work, and memory_store for what the code does not show. "
    "If a memory and the code disagree, trust the code."
)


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
    run: Callable[[Workspace, Any], Reply]
    description: str

    @property
    def writes(self) -> bool:
        return self.kind in (ToolKind.ADDS, ToolKind.OVERWRITES)

    def listing(self) -> types.Tool:
        return types.Tool(
            name=self.name,
            title=self.title,
            description=self.description,
            input_schema=self.arguments.input_schema(),
            annotations=types.ToolAnnotations(
                read_only_hint=not self.writes,
                destructive_hint=self.kind is ToolKind.OVERWRITES,
                open_world_hint=False,
            ),
        )


_ALL = (
    Tool(
        "memory_store",
        "Store a memory",
        ToolKind.ADDS,
        arguments.StoreArguments,
        operations.store,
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
        operations.search,
        "Search memories, best first. Use it before a design decision, for an error that may be "
        "known, and when the user refers to earlier work. A partial hit lacks some words, a "
        "superseded one was replaced, and memory_recall has the rest of a truncated one.",
    ),
    Tool(
        "memory_recall",
        "Recall memories",
        ToolKind.READS,
        arguments.RecallArguments,
        operations.recall,
        "Fetch a memory by id, or list memories, newest first. If you have no Memory Context, "
        "start with format context and your project_id.",
    ),
    Tool(
        "memory_ask",
        "Ask about the project",
        ToolKind.ANSWERS,
        arguments.AskArguments,
        operations.ask,
        "Answer a question from a project's memory, docs and history, with any conflict with the "
        "code. Prefer it to memory_search when you will rely on the answer.",
    ),
    Tool(
        "memory_list_tags",
        "List tags",
        ToolKind.READS,
        arguments.ScopedArguments,
        operations.list_tags,
        "List the tags in use.",
    ),
    Tool(
        "memory_stats",
        "Memory statistics",
        ToolKind.READS,
        arguments.ScopedArguments,
        operations.statistics,
        "Count the memories.",
    ),
    Tool(
        "memory_update",
        "Update a memory",
        ToolKind.OVERWRITES,
        arguments.UpdateArguments,
        operations.update,
        "Correct a memory. Each field given is replaced whole; an empty text clears it. For a "
        "changed decision, store the new one and link it with supersedes.",
    ),
    Tool(
        "memory_link",
        "Link two memories",
        ToolKind.ADDS,
        arguments.LinkArguments,
        operations.link,
        "Link two memories: source relation_type target. A superseded target leaves the context.",
    ),
    Tool(
        "memory_delete",
        "Archive or delete a memory",
        ToolKind.OVERWRITES,
        arguments.DeleteArguments,
        operations.delete,
        "Archive a memory that no longer holds. Only the user can erase a leaked secret, with "
        "`recall purge ID`.",
    ),
    Tool(
        "conversation_search",
        "Search past conversations",
        ToolKind.ANSWERS,
        arguments.ConversationSearchArguments,
        conversations.search,
        "Search past conversations with any coding agent. Use it when the user refers to one, or "
        "to learn why a file was changed.",
    ),
    Tool(
        "conversation_read",
        "Read a past conversation",
        ToolKind.ANSWERS,
        arguments.ConversationReadArguments,
        conversations.read,
        "Read one page of a past conversation.",
    ),
)
TOOLS = {tool.name: tool for tool in _ALL}

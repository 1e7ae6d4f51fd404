"""The tools on offer, and what an agent is taught about each. Purge is not one of them."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from mcp import types

from recall.mcp import arguments, conversations, operations
from recall.mcp.replies import Reply
from recall.workspace.core import Workspace

INSTRUCTIONS = (
    "Long-term memory, shared by the user's coding agents and reviewed by the user. "
    "Search it before you decide something that may have been decided before. "
    "Store what a later conversation would need and could not read from the code. "
    "Memories can be out of date: when the code disagrees, trust the code and update the memory. "
    "This project's project_id is {project}."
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
        "Save: a decision and its reason; a convention or preference that the user stated; the "
        "cause of a bug that was hard to find; a constraint that the code does not show.\n"
        "Do not save: what the code, its docs or git already say; progress reports; guesses; "
        "logs or long code; secrets or personal data.\n"
        "Search first. If an entry already covers it, use memory_update; if it replaces an older "
        "decision, store it and use memory_link with supersedes.\n"
        "The same topic and project on the same day, with a shared tag, continues that entry: the "
        "summary is replaced, details are appended and tags are added.",
    ),
    Tool(
        "memory_search",
        "Search memories",
        ToolKind.SEARCHES,
        arguments.SearchArguments,
        operations.search,
        "Search memories by words or by a question, best first. Use it before a design decision, "
        "when an error may have been seen before, when the user refers to earlier work, and "
        'before storing. A hit marked "partial" lacks some of the words; one marked "superseded" '
        'has been replaced; for one marked "truncated", memory_recall by id has more.',
    ),
    Tool(
        "memory_recall",
        "Recall memories",
        ToolKind.READS,
        arguments.RecallArguments,
        operations.recall,
        "Fetch one memory by id, or list memories by topic, tag or project, newest first. With "
        'format "context" it returns a short summary of what matters most: call that with your '
        "project_id at the start of a conversation, unless you already have a Memory Context.",
    ),
    Tool(
        "memory_ask",
        "Ask about the project",
        ToolKind.ANSWERS,
        arguments.AskArguments,
        operations.ask,
        "Answer a question about a project from its memories and memory bank: a short summary, "
        "quoted evidence, conflicts between memory and the code, and what memory does not cover. "
        "Use it instead of memory_search when you will rely on the answer.",
    ),
    Tool(
        "memory_list_tags",
        "List tags",
        ToolKind.READS,
        arguments.ScopedArguments,
        operations.list_tags,
        "List the tags with their numbers of entries. Look here before you invent a new tag.",
    ),
    Tool(
        "memory_stats",
        "Memory statistics",
        ToolKind.READS,
        arguments.ScopedArguments,
        operations.statistics,
        "Count the memories by state, importance, tag and project, and name the most used ones.",
    ),
    Tool(
        "memory_update",
        "Update a memory",
        ToolKind.OVERWRITES,
        arguments.UpdateArguments,
        operations.update,
        "Correct a memory that is wrong or incomplete. Only the fields that you give change, and "
        "each is replaced whole. When a decision was changed rather than misrecorded, store the "
        "new one and link it with supersedes, so that the history stays.",
    ),
    Tool(
        "memory_link",
        "Link two memories",
        ToolKind.ADDS,
        arguments.LinkArguments,
        operations.link,
        "Link two memories, read as: source relation_type target. With supersedes, the source is "
        "the newer one, and the target drops out of the context summary.",
    ),
    Tool(
        "memory_delete",
        "Archive or delete a memory",
        ToolKind.OVERWRITES,
        arguments.DeleteArguments,
        operations.delete,
        "Archive a memory that no longer holds. Use permanent only for a mistake or when the user "
        "asks. The user can undo both; only they can erase a leaked secret, by `recall purge ID`.",
    ),
    Tool(
        "conversation_search",
        "Search past conversations",
        ToolKind.ANSWERS,
        arguments.ConversationSearchArguments,
        conversations.search,
        "Search the user's past conversations with any coding agent, best first, each with its "
        "best passage. Use it when the user refers to an earlier conversation, or to learn why a "
        "file was changed, and memory_search has nothing.",
    ),
    Tool(
        "conversation_read",
        "Read a past conversation",
        ToolKind.ANSWERS,
        arguments.ConversationReadArguments,
        conversations.read,
        "Read one page of a past conversation, as a quotation.",
    ),
)
TOOLS = {tool.name: tool for tool in _ALL}

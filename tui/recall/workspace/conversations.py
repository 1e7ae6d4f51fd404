"""Finding, reading, resuming and erasing the conversations that recall keeps."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Concatenate, NamedTuple, ParamSpec, TypeVar

from recall.agents.registry import AGENTS
from recall.conversations import document, finding, resuming
from recall.conversations.document import WholeConversation
from recall.conversations.finding import ConversationResults
from recall.conversations.resuming import Launch
from recall.model.conversation import (
    Conversation,
    ConversationHit,
    Message,
    RelatedConversation,
    TouchedFile,
    link_to,
)
from recall.model.entry import Draft, Entry
from recall.model.errors import StoreError
from recall.model.progress import Progress
from recall.model.text import shorten
from recall.model.view import EVERYTHING, Filters, View
from recall.search import highlight
from recall.store import entries, index, projects, reminders, undo
from recall.store.connection import translate_errors
from recall.store.conversations import reading
from recall.store.conversations.opening import existing_file, file_of, path_beside
from recall.workspace.core import Workspace
from recall.workspace.paging import PAGE_ROWS, PagedRows, pages_around

if TYPE_CHECKING:
    from recall.conversations.transcripts import Transcript

P = ParamSpec("P")
T = TypeVar("T")

_RELATED_SHOWN = 3
_PATHS_COMPLETED = 2_000
_SUMMARY_LENGTH = 300


def _naming_the_file(
    use_case: Callable[Concatenate[Workspace, P], T],
) -> Callable[Concatenate[Workspace, P], T]:
    """Blame the conversations file for its own errors, and not the store."""

    @wraps(use_case)
    def run(workspace: Workspace, /, *args: P.args, **kwargs: P.kwargs) -> T:
        with translate_errors(path_beside(workspace.db.path)):
            return use_case(workspace, *args, **kwargs)

    return run


@_naming_the_file
def search(workspace: Workspace, view: View) -> ConversationResults:
    return finding.search(workspace.db, view)


@_naming_the_file
def hits(
    workspace: Workspace, results: ConversationResults, offset: int, limit: int
) -> list[ConversationHit]:
    return results.hits(workspace.db, offset, limit)


@dataclass
class ConversationRows(PagedRows[ConversationHit]):
    results: ConversationResults = field(default_factory=ConversationResults)
    none_kept: bool = False
    elsewhere: int = 0  # where nothing matches, how many do in other projects


def find_rows(
    workspace: Workspace, view: View, cursor: int = 0, number: int | None = None
) -> tuple[ConversationRows, int]:
    """Return the results, loaded around the cursor, which goes to the conversation `number`."""
    results = search(workspace, view)
    found = results.numbers
    rows = ConversationRows(view, len(found), results.exact, results=results)
    rows.corrected, rows.complete = results.corrected, results.complete
    if results.terms:
        rows.find_hits = partial(highlight.spans, terms=results.terms)
    if not found:
        rows.none_kept, rows.elsewhere = not total(workspace), count_anywhere(workspace, view)
        return rows, 0
    cursor = found.index(number) if number in found else min(cursor, len(found) - 1)
    for page in pages_around(cursor):
        rows.add_page(page, read_page(workspace, rows, page))
    return rows, cursor


def read_page(workspace: Workspace, rows: ConversationRows, page: int) -> list[ConversationHit]:
    return hits(workspace, rows.results, page * PAGE_ROWS, PAGE_ROWS)


def count_anywhere(workspace: Workspace, view: View) -> int:
    """Count what a search would find in all projects."""
    filters = replace(view.filters, scope=EVERYTHING, within=None)
    return len(search(workspace, View(view.query, filters)).numbers)


@_naming_the_file
def last_change(workspace: Workspace) -> object:
    """Return a value that differs after every change to the conversations, by any program."""
    file = existing_file(workspace.db)
    return file and index.state(file)


def count_matching(workspace: Workspace, view: View) -> int:
    """Count the conversations that have every word of a search for entries, as it is spelt."""
    with suppress(StoreError):  # a search of entries must not fail with the other file
        filters = Filters(scope=view.filters.scope, within=view.filters.within)
        if view.query.strip():
            found = search(workspace, View(view.query, filters))
            return 0 if found.corrected else found.exact
    return 0


@_naming_the_file
def total(workspace: Workspace) -> int:
    file = existing_file(workspace.db)
    return reading.totals(file)[0] if file else 0


@_naming_the_file
def get(workspace: Workspace, start_of_id: str) -> Conversation:
    """Return the conversation whose id begins like this, or raise NotFound or InvalidInput."""
    return finding.by_id(workspace.db, start_of_id)


@_naming_the_file
def files(workspace: Workspace, conversation: Conversation) -> list[TouchedFile]:
    return reading.files_of(file_of(workspace.db), conversation.number)


@_naming_the_file
def read(workspace: Workspace, conversation: Conversation) -> WholeConversation:
    turns = document.turns_of(reading.messages(file_of(workspace.db), conversation.number))
    return WholeConversation(conversation, turns, files(workspace, conversation))


class ConversationFacets(NamedTuple):
    """What can be narrowed by. Each list is counted within the other's choice."""

    projects: Sequence[tuple[str, int]] = ()
    agents: Sequence[tuple[str, int]] = ()
    paths: Sequence[str] = ()  # for completing `file:`


@_naming_the_file
def facets(workspace: Workspace, filters: Filters) -> ConversationFacets:
    if (file := existing_file(workspace.db)) is None:
        return ConversationFacets()
    filters = finding.under_own_names(workspace.db, filters)
    return ConversationFacets(
        reading.counts_by(file, "project", Filters(agent=filters.agent)),
        reading.counts_by(file, "agent", replace(filters, agent=None)),
        reading.common_paths(file, filters, _PATHS_COMPLETED),
    )


def related_to(workspace: Workspace, entry: Entry) -> list[RelatedConversation]:
    """List the conversation that wrote an entry, and those about its files."""
    from recall.conversations.related import related_conversations

    with suppress(StoreError), translate_errors(path_beside(workspace.db.path)):
        if file := existing_file(workspace.db):
            return related_conversations(workspace.db, file, entry, _RELATED_SHOWN)
    return []


def memories_from(workspace: Workspace, conversation: Conversation) -> list[Entry]:
    """List the entries that were saved from a conversation, and its hand-off."""
    sources = filter(None, (conversation.id, conversation.own_file))
    found = (
        entry
        for each in sources
        for entry in entries.listing(workspace.db, Filters(source=each), 50)
    )
    return list({entry.id: entry for entry in found}.values())


@_naming_the_file
def draft_from(workspace: Workspace, conversation: Conversation, message: Message) -> Draft:
    """Make a memory of a message, with a source that leads back to it."""
    from recall.conversations.titles import title_of

    text = document.spoken_text(message)
    summary = shorten(" ".join(text.split()), _SUMMARY_LENGTH)
    return Draft(
        topic=title_of("", [text], "", "") or conversation.title,
        summary=summary,
        details=None if summary == text else text,
        project_id=conversation.project or None,
        source=link_to(conversation, reading.key_of(file_of(workspace.db), message.id)),
        observed_at=message.at or None,
    )


def handoff(workspace: Workspace, conversation: Conversation) -> str:
    """Write a conversation's hand-off as Markdown, without storing it."""
    from recall.conversations.compact import handoff_text

    return handoff_text(as_transcript(workspace, conversation), Path(conversation.root))


@_naming_the_file
def as_transcript(workspace: Workspace, conversation: Conversation) -> "Transcript":
    from recall.conversations.messages import replay
    from recall.conversations.transcripts import Transcript

    messages = reading.messages(file_of(workspace.db), conversation.number)
    return Transcript(AGENTS[conversation.agent], replay(conversation, messages))


def launch(workspace: Workspace, conversation: Conversation, other_agent: str | None) -> Launch:
    """Build the command that resumes a conversation, or starts another agent on its hand-off."""
    if other_agent is None:
        return resuming.resume(conversation)
    root = projects.checkouts(workspace.db).get(conversation.project, workspace.project.root)
    text = handoff(workspace, conversation)
    return resuming.continue_in(AGENTS[other_agent], conversation, text, root)


@_naming_the_file
def erase(workspace: Workspace, conversations: Sequence[Conversation]) -> list[str]:
    """Erase conversations for good. Return a notice for each place that still holds some."""
    from recall.conversations import upkeep

    notices = upkeep.erase(workspace.db, conversations)
    undo.note_purge(workspace.db)
    reminders.erase_prompts(workspace.db, [each.id for each in conversations])
    made = (entry for each in conversations for entry in memories_from(workspace, each))
    return notices + [f"Entry #{entry.id} was made from it, and stays." for entry in made]


@_naming_the_file
def update_index(workspace: Workspace, progress: Progress) -> None:
    """Index what waits, as everything does after an erasure."""
    from recall.search.conversations import update_index

    update_index(file_of(workspace.db), progress)

"""The history of a project's decisions, and the story of one file."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from recall.codebase.file_history import former_names
from recall.insight import timeline
from recall.insight.events import DatedBy, Event, History, Kind, newest_first
from recall.model.conversation import Conversation, RelatedConversation
from recall.model.errors import InvalidInput
from recall.model.secrets import masked_line
from recall.model.text import count, storable
from recall.model.view import Filters, View
from recall.search.query import FILTER_NAMES, FilterNode, apply_filter
from recall.store import projects
from recall.text.file_mentions import path_from_root
from recall.workspace import conversations
from recall.workspace.core import Workspace

CHANGED, READ = "changed it", "read it"
_FILES_NAMED = 5


def narrowed(filters: Filters, words: Iterable[str]) -> Filters:
    """Apply arguments such as `file:src/a b.py`, each one filter of the query language."""
    for word in words:
        name, _, value = storable(word).partition(":")
        known = name.lower() in FILTER_NAMES and value.strip('"')
        result = known and apply_filter(FilterNode(name.lower(), value.strip('"')), filters)
        if not result:
            given = masked_line(word, 80)
            raise InvalidInput(f"'{given}' is not a filter: name a file or folder as file:PATH.")
        filters = result
    return filters


def about_file(filters: Filters, path: str) -> Filters:
    return apply_filter(FilterNode("file", storable(path)), filters) or filters


def history(workspace: Workspace, filters: Filters, limit: int) -> History:
    """Return the newest decisions or, with `filters.files`, the newest events of their story."""
    if not filters.files:
        return timeline.timeline(workspace.db, filters, limit)
    here = workspace.project
    checkouts = projects.checkouts(workspace.db) | {here.name: here.root}
    root = checkouts.get((filters.within or filters.scope).project or here.name)
    files = tuple(path_from_root(path, str(root), root) if root else path for path in filters.files)
    formerly = _formerly(root, files[0]) if root and len(files) == 1 else ()
    found: dict[object, Event] = {}
    for names in (files, *((old,) for old in formerly)):
        named = replace(filters, files=names)
        for event in (*timeline.memories_about(workspace.db, named), *_talks(workspace, named)):
            found.setdefault((event.subject.id, event.title, event.at), event)
    # Most conversations only read a file, and would crowd out the rest.
    kept = sorted(newest_first(list(found.values())), key=lambda event: event.status == READ)
    return History(newest_first(kept[:limit]), len(found), files, formerly)


def _formerly(root: Path, path: str) -> tuple[str, ...]:
    """List a file's former names, but for one that another file has taken since."""
    names = () if os.path.isdir(root / path) else former_names(root, [path])  # noqa: PTH112
    return tuple(name for name in names if not os.path.lexists(root / name))


def _talks(workspace: Workspace, filters: Filters) -> Iterator[Event]:
    """Yield the conversations that touched the files, and say whether they changed one."""
    results = conversations.search(workspace, View(filters=filters))
    for hit in conversations.hits(workspace, results, 0, len(results.numbers)):
        talk = hit.conversation
        changed = [file.path for file in conversations.files(workspace, talk) if file.changed]
        own = [path for path in changed if _is_among(path, filters.files)]
        text = f"A conversation of {count(talk.messages, 'message')} with {talk.agent}"
        text += f", on the branch {talk.branch}." if talk.branch else "."
        if named := list(dict.fromkeys([*own, *changed])):
            more = f" and {len(named) - _FILES_NAMED:,} more" if named[_FILES_NAMED:] else ""
            text += f"\nIt changed {', '.join(named[:_FILES_NAMED])}{more}."
        status = CHANGED if own else READ
        at = talk.started_at
        yield Event(Kind.CONVERSATION, talk, talk.title, text, at, DatedBy.CONVERSATION, status)


def where_touched(
    workspace: Workspace, talk: Conversation, files: Sequence[str]
) -> RelatedConversation:
    """Point at the call that first changed one of the files, or else first read one."""
    calls = [
        message
        for turn in conversations.read(workspace, talk).turns
        for message in turn
        if any(_is_among(path, files) for path in message.paths)
    ]
    first = min(calls, key=lambda message: not (message.changed or message.deleted), default=None)
    return RelatedConversation("", talk, first.id if first else None)


def _is_among(path: str, files: Sequence[str]) -> bool:
    return any(f"/{each}/" in f"/{path}/" for each in files)

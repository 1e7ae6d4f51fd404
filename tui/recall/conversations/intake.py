"""Adding what was read from a transcript to its conversation in the conversations file."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace

from recall.conversations.messages import clean
from recall.conversations.news import DueTranscript, News
from recall.conversations.titles import title_of
from recall.model import times
from recall.model.conversation import SHORT_ID, Conversation, Message, MessageKind
from recall.model.text import storable
from recall.sources.sync.report import SyncEffect
from recall.store.connection import Database
from recall.store.conversations import reading, writing
from recall.text.file_mentions import path_from_root

_REQUESTS_FOR_TITLE = 5
_SPOKEN = (MessageKind.PERSON, MessageKind.AGENT, MessageKind.SUMMARY)

Locate = Callable[[str, Collection[str]], tuple[str, str]]
"""Gives the project of a working folder and of the files touched there, and its root."""


def take_in(file: Database, due: DueTranscript, news: News, locate: Locate) -> SyncEffect | None:
    """Add the news, and note how far the transcript is read. Call this inside a transaction."""
    state = news.state._replace(conversation_id=storable(news.state.conversation_id))
    agent, its_id, effect = due.agent, state.conversation_id, None
    left_out = news.facts.delegated or writing.is_purged(file, agent, its_id)
    known = None if left_out else reading.find(file, agent, its_id)
    if not (left_out or known) and any(each.kind in _SPOKEN for each in news.messages.values()):
        folder = storable(news.facts.folder or str(due.place.folder or ""))
        touched = {path for each in news.messages.values() for path in each.paths}
        project, root = locate(folder, touched)
        new = Conversation(agent=agent, id=its_id, project=project, folder=folder, root=root)
        known, effect = writing.save(file, new), SyncEffect.ADDED
    if known:
        known = _relocated(known, storable(news.last_folder), locate)
        if add_messages(file, known, news.messages):
            effect = effect or SyncEffect.UPDATED
        writing.save(file, _described(file, known, due, news))
    else:  # it is read from its head again, which says whose it is
        state = state._replace(conversation_id="", modified=0, offset=0, line=0, checksum=0)
    writing.save_read_state(file, (storable(str(due.place.path)), due.place.session), state)
    return effect


def _relocated(old: Conversation, folder: str, locate: Locate) -> Conversation:
    """Follow a conversation whose folder is gone, and which went on in a project that is here."""
    if os.path.isdir(old.folder) or not (os.path.isabs(folder) and os.path.isdir(folder)):  # noqa: PTH112, PTH117
        return old
    project, root = locate(folder, ())
    return replace(old, project=project, folder=root, root=root)


def _described(file: Database, old: Conversation, due: DueTranscript, news: News) -> Conversation:
    """Bring a conversation's title, dates and branch up to date."""
    facts, path = news.facts, due.place.path
    if facts.title and facts.named_by_hand >= old.named_by_hand:
        old = replace(old, given_title=clean(facts.title, 300), named_by_hand=facts.named_by_hand)
    branch = clean(facts.branch, 200) if facts.branch not in ("", "HEAD") else old.branch
    requests = reading.first_texts(file, old.number, MessageKind.PERSON, _REQUESTS_FOR_TITLE)
    reply = "".join(reading.first_texts(file, old.number, MessageKind.AGENT, 1))
    first, last, spoken = reading.extent(file, old.number)
    last = last or times.from_seconds(news.state.modified / 1e9)
    # Older versions of Claude Code give a subagent a file like its parent's, and the same id.
    is_own = old.id[:SHORT_ID] in path.name or due.place.session or not old.transcript
    return replace(
        old,
        branch=branch,
        title=title_of(old.given_title, requests, reply, branch) or "Untitled",
        started_at=first or old.started_at or last,
        updated_at=last,
        messages=spoken,
        transcript=storable(str(path)) if is_own else old.transcript,
    )


def add_messages(
    file: Database, conversation: Conversation, messages: Mapping[int, Message]
) -> int:
    """Add messages by their keys, with the files that they touched. Count what changed."""
    writing.add_files(file, conversation.number, _touched(conversation, messages.values()))
    return writing.add_messages(file, conversation.number, messages)


def _touched(conversation: Conversation, messages: Iterable[Message]) -> list[tuple[str, bool]]:
    """List the files of the calls that did not fail, each with whether it was changed."""
    touched: dict[str, bool] = {}
    for message in messages:
        if message.ok is not False:
            for path in message.read.splitlines():
                touched.setdefault(path, False)
            for path in (*message.changed.splitlines(), *message.deleted.splitlines()):
                touched[path] = True
    folder, root = conversation.folder, conversation.root
    return [(path_from_root(path, folder, root), changed) for path, changed in touched.items()]

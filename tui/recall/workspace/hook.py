"""Answering an agent's hook: the brief, reminders, and a hand-off before memory is lost.

It runs with every prompt and every file read, so each event imports only what it needs.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from recall.agents.agent import SESSION_START, START_SECONDS, Agent, HookEvent
from recall.agents.hooks import (
    START_EVENTS,
    conversation_key,
    event_folder,
    forgets_context,
    guess_agent,
    reply_text,
    transcript_of,
)
from recall.model.errors import StoreBusy, StoreError
from recall.store import metadata, reminders
from recall.store.connection import Database
from recall.store.opening import is_current, open_store
from recall.store.projects import identify

_LOCK_SECONDS = 0.2
# The agent waits for a reminder, which is worth less than its time.
_REMINDER_LOCK_SECONDS = 0.05
# The least that an agent allows at the end of a conversation to a hook that sets no timeout.
_UNSET_END_SECONDS = 1.5


def respond(store: Path, event: HookEvent, agent: Agent | None, budget: int) -> Iterator[str]:
    """Yield the reply to print, if any. `agent` is None for a hook that was wired by hand."""
    wired_by_setup, agent = agent is not None, agent or guess_agent(event)
    name = str(event.get("hook_event_name") or SESSION_START)
    if name in START_EVENTS:
        yield from _start(store, agent, event, budget)
    elif name in agent.hooks.reminder_events:
        yield from _remind(store, agent, event, name)
    elif name in agent.hooks.capture_seconds:
        if forgets_context(event, agent):
            with suppress(StoreError), open_store(store, create=False, wait=_LOCK_SECONDS) as db:
                _forget(db, event)
        if transcript := transcript_of(event):
            has_timeout = wired_by_setup or name != "SessionEnd"
            seconds = agent.hooks.capture_seconds[name] if has_timeout else _UNSET_END_SECONDS
            session = str(event.get("session_id"))
            _capture(store, agent, event_folder(event), transcript, session, seconds)


def time_allowed(event: HookEvent, agent: Agent | None) -> float:
    """Return a little less than the time that `recall setup` has the agent wait for this event."""
    hooks, name = (agent or guess_agent(event)).hooks, str(event.get("hook_event_name"))
    return 0.8 * max(hooks.seconds(name), 0 if name in hooks.reminder_events else START_SECONDS)


def _start(store: Path, agent: Agent, event: HookEvent, budget: int) -> Iterator[str]:
    """Yield the brief. It is logged afterwards, so that logging cannot delay it."""
    from recall.workspace.brief import injection_for

    conversation = conversation_key(event)
    with open_store(store, create=False, wait=_LOCK_SECONDS) as db:
        has_brief = event.get("source") == "resume" and agent.hooks.resumes_with_brief
        given = reminders.given_to(db, conversation) if has_brief else None
        injection = injection_for(db, agent, event_folder(event), budget, given and given.entry_ids)
        if not injection.text:
            return
        yield reply_text(agent, SESSION_START, injection.text)
        with suppress(StoreError), db.transaction(derived=True):
            metadata.save_injection(db, injection)
            if forgets_context(event, agent):
                _forget(db, event)
            reminders.add_given(db, conversation, injection.entry_ids)


def _forget(db: Database, event: HookEvent) -> None:
    size = 0
    with suppress(OSError, ValueError):
        size = os.path.getsize(transcript_of(event) or "")  # noqa: PTH202
    with db.transaction(derived=True):
        reminders.set_given(db, conversation_key(event), reminders.Given(transcript_start=size))


def _remind(store: Path, agent: Agent, event: HookEvent, name: str) -> Iterator[str]:
    from recall.workspace.reminders import remind

    with suppress(StoreBusy):
        if is_current(store):
            with open_store(store, create=False, wait=_REMINDER_LOCK_SECONDS) as db:
                if text := remind(db, agent, event):
                    yield reply_text(agent, name, text)


def _capture(
    store: Path, agent: Agent, folder: Path, transcript: Path, session: str, seconds: float
) -> None:
    """Store a hand-off, allowing a third of the time each for start-up, reading and the lock.

    Then keep the conversation, since its agent may delete it before recall is next opened.
    """
    from recall.conversations.compact import compact_transcript
    from recall.conversations.sync import is_purged, keep_transcript
    from recall.model.conversation import SOURCE_NAME
    from recall.model.history import Actor, ActorKind

    with open_store(store, wait=seconds / 3) as db:
        with suppress(StoreError):
            if is_purged(db, session, transcript):
                return
        actor, project = Actor(ActorKind.AGENT, agent.name), identify(db, folder)
        compact_transcript(db, transcript, project, actor=actor, time_limit=seconds / 3)
        if metadata.get_setting(db, SOURCE_NAME):
            with suppress(StoreError):  # the next sync reports it
                keep_transcript(db, project.root, transcript, _LOCK_SECONDS)

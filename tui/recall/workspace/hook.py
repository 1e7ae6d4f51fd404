"""Answering an agent's hook: the context at the start, a hand-off before memory is lost."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from recall.agents.agent import SESSION_START, START_SECONDS, Agent, HookEvent
from recall.agents.hooks import START_EVENTS, event_folder, guess_agent
from recall.context.handoff import latest_handoff, render_handoff
from recall.context.summary import Known, known_to, summarize
from recall.model import times
from recall.model.errors import StoreError
from recall.model.text import estimate_tokens
from recall.model.view import Filters, Injection, Project, Scope, View
from recall.store import metadata
from recall.store.connection import Database
from recall.store.opening import open_store
from recall.store.projects import identify
from recall.system.files import expanded

_LOCK_SECONDS = 0.2
# The least that an agent allows at the end of a conversation to a hook that sets no timeout.
_UNSET_END_SECONDS = 1.5
_HANDOFF_SHARE = 3
_ROOM_FOR_JSON = 300


def respond(store: Path, event: HookEvent, agent: Agent | None, budget: int) -> Iterator[str]:
    """Yield the reply to print, if any. It is logged afterwards, so that logging cannot delay it.

    `agent` is None for a hook that was wired by hand, without `--agent`.
    """
    wired_by_setup, agent = agent is not None, agent or guess_agent(event)
    name = str(event.get("hook_event_name") or SESSION_START)
    folder = event_folder(event)
    if name in START_EVENTS:
        with open_store(store, create=False, wait=_LOCK_SECONDS) as db:
            injection = injection_for(db, agent, folder, budget)
            yield _reply(agent, injection.text)
            with suppress(StoreError):
                metadata.save_injection(db, injection, _LOCK_SECONDS)
    elif name in agent.hooks.capture_seconds and (transcript := event.get("transcript_path")):
        has_timeout = wired_by_setup or name != "SessionEnd"
        seconds = agent.hooks.capture_seconds[name] if has_timeout else _UNSET_END_SECONDS
        _capture(
            store, agent, folder, expanded(str(transcript)), str(event.get("session_id")), seconds
        )


def time_allowed(event: HookEvent, agent: Agent | None) -> float:
    """Return a little less than the time that `recall setup` has the agent wait for this event."""
    hooks = (agent or guess_agent(event)).hooks
    seconds = hooks.capture_seconds.get(str(event.get("hook_event_name")), 0)
    return 0.8 * max(seconds, START_SECONDS)


def injection_for(db: Database, agent: Agent, folder: Path, budget: int) -> Injection:
    project = identify(db, folder)
    known = known_to(agent, folder)
    budget = min(budget, agent.hooks.max_tokens or budget)
    max_chars = agent.hooks.max_chars - _ROOM_FOR_JSON
    while True:
        text, ids = _context(db, project, known, budget, max_chars)
        # Agents count UTF-16 units, and to be safe the JSON around the text counts too.
        size = len(_reply(agent, text).encode("utf-16-le")) // 2 + len("\r\n")
        if size <= agent.hooks.max_chars:
            return Injection(times.now(), project.name, agent.name, text, ids)
        max_chars = min(max_chars, len(text)) * agent.hooks.max_chars // size - 1


def _context(
    db: Database, project: Project, known: Known, budget: int, max_chars: int
) -> tuple[str, tuple[int, ...]]:
    handoff = latest_handoff(db, project.name, project.root)
    section = handoff and render_handoff(
        handoff, budget // _HANDOFF_SHARE, max_chars // _HANDOFF_SHARE
    )
    tail = f"\n\n{section}" if section else ""
    shown = (handoff.entry_id,) if handoff and section and handoff.entry_id else ()
    summary = summarize(
        db,
        View(filters=Filters(scope=Scope(project.name))),
        known=known,
        dropped=shown,
        budget=budget - estimate_tokens(tail),
        max_chars=max_chars - len(tail),
        explain=False,
    )
    return summary.text + tail, (*(entry.id for entry in summary.included), *shown)


def _reply(agent: Agent, text: str) -> str:
    return json.dumps(agent.hooks.reply(SESSION_START, text), ensure_ascii=False)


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

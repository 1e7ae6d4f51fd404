"""The brief: what the start hook gives an agent."""

import json
from collections.abc import Collection
from pathlib import Path

from recall.agents.agent import SESSION_START, Agent
from recall.agents.hooks import reply_text
from recall.context.handoff import latest_handoff, render_handoff
from recall.context.summary import Known, known_to, summarize
from recall.model import times
from recall.model.text import estimate_tokens
from recall.model.view import Filters, Injection, Project, Scope, View
from recall.store.connection import Database
from recall.store.projects import identify

_HANDOFF_SHARE = 3
_ROOM_FOR_JSON = 300


def injection_for(
    db: Database, agent: Agent, folder: Path, budget: int, had: Collection[int] | None = None
) -> Injection:
    """Write the brief. A resumed conversation that `had` one gets only what is new, or no text."""
    project = identify(db, folder)
    known = known_to(agent, folder)
    budget = min(budget, agent.hooks.max_tokens or budget)
    max_chars = agent.hooks.max_chars - _ROOM_FOR_JSON
    while True:
        text, ids = _context(db, project, known, budget, max_chars, had)
        # Agents count UTF-16 units, and to be safe the JSON around the text counts too.
        size = len(reply_text(agent, SESSION_START, text).encode("utf-16-le")) // 2 + len("\r\n")
        if size <= agent.hooks.max_chars:
            return Injection(times.now(), project.name, agent.name, text, ids)
        max_chars = min(max_chars, len(text)) * agent.hooks.max_chars // size - 1


def _context(
    db: Database,
    project: Project,
    known: Known,
    budget: int,
    max_chars: int,
    had: Collection[int] | None,
) -> tuple[str, tuple[int, ...]]:
    handoff = latest_handoff(db, project.name, project.root)
    section = handoff and render_handoff(
        handoff, budget // _HANDOFF_SHARE, max_chars // _HANDOFF_SHARE
    )
    tail = "".join(f"\n\n{part}" for part in (section, _how_to_search(project)) if part)
    shown = (handoff.entry_id,) if handoff and section and handoff.entry_id else ()
    view = View(filters=Filters(scope=Scope(project.name)))
    budget, max_chars = budget - estimate_tokens(tail), max_chars - len(tail)
    summary = summarize(
        db, view, dropped=shown, budget=budget, max_chars=max_chars, known=known, explain=False
    )
    ids = tuple(entry.id for entry in summary.included)
    if had is None:
        return summary.text + tail, (*ids, *shown)
    if not (new := [entry_id for entry_id in ids if entry_id not in had]):
        return "", ()
    news = summarize(db, view, new, budget=budget, max_chars=max_chars, known=known, explain=False)
    return news.text, tuple(entry.id for entry in news.included)


def _how_to_search(project: Project) -> str:
    name = json.dumps(project.name, ensure_ascii=False)
    return (
        f"_More can be searched with recall's tools memory_search and conversation_search "
        f"(project_id {name})._"
    )

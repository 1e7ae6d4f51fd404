"""Finding and rendering a project's latest hand-off. The start hook loads this: import little."""

import math
import os
from dataclasses import dataclass
from pathlib import Path

from recall.context.budget import Budget, fit_section
from recall.model import times
from recall.model.entry import Entry
from recall.model.secrets import masked_line
from recall.model.view import Filters, Scope
from recall.store import entries
from recall.store.connection import Database

CATEGORY = "hand-off"
_CHAIN_FOLDER = ".claude/chain"
_MAX_DETAILS = 50_000
_CANDIDATES = 50


@dataclass(frozen=True, slots=True)
class Handoff:
    """Where work was left off. `source` is `recall:#12`, or the files of an orchestkit chain."""

    title: str
    at: str
    summary: str
    details: str
    source: str
    entry_id: int | None = None


def latest_handoff(db: Database, project: str, root: Path | None) -> Handoff | None:
    """Return the newer of the store's latest hand-off and the orchestkit chain under `root`."""
    own = Filters(scope=Scope(project, include_global=False), category=CATEGORY, superseded=False)
    # The hand-off of an old conversation may have been written last.
    recent = entries.many(db, entries.matching_ids(db, own, limit=_CANDIDATES), 0)
    newest = sorted(recent, key=_time_of, reverse=True)[:1]
    stored = entries.many(db, [entry.id for entry in newest], _MAX_DETAILS)
    chain = _from_chain(root) if root else None
    # The mirror of one chain file says less than the files do together.
    ours = [e for e in stored if not (chain and e.origin and e.origin.tool == "orchestkit")]
    found = filter(None, (*map(_from_entry, ours), chain))
    return max(found, key=lambda handoff: handoff.at, default=None)


def render_handoff(handoff: Handoff, budget: int, max_chars: float = math.inf) -> str:
    """Write a masked Markdown section within both limits, or nothing if none of it fits."""
    title = masked_line(handoff.title, 100)
    age = times.age(handoff.at)
    when = {"now": "just now", "?": "undated"}.get(age, f"{age} ago")
    source = masked_line(handoff.source)
    heading = f"# Latest Hand-off\n\n**{title}** ({when}, {source})"
    rest = f"recall show {handoff.entry_id}" if handoff.entry_id else _CHAIN_FOLDER
    # A summary made from the sections would only say them twice.
    opening = _letters(handoff.summary.partition(". ")[0][:40])
    start = handoff.details[:500]
    extracted = start.startswith("## Objective\n") and opening in _letters(start)
    body = handoff.details if extracted else f"{handoff.summary}\n\n{handoff.details}"
    return fit_section(heading, body, rest, Budget(budget, max_chars))


def _time_of(entry: Entry) -> str:
    """Return when the conversation ended, or else when its entry was last written."""
    return entry.observed_at or entry.updated_at


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))


def _from_entry(entry: Entry) -> Handoff:
    details, source = entry.details or "", f"recall:#{entry.id}"
    return Handoff(entry.topic, _time_of(entry), entry.summary, details, source, entry.id)


def _from_chain(root: Path) -> Handoff | None:
    if not os.path.isdir(root / _CHAIN_FOLDER):  # noqa: PTH112 (Path's can raise)
        return None
    from recall.context.orchestkit_chain import read_chain  # few projects have one

    if (chain := read_chain(root, _CHAIN_FOLDER)) is None:
        return None
    title = f"{chain.skill or 'Unnamed'} chain"
    source = f"{_CHAIN_FOLDER}/{' and '.join(chain.files)}"
    return Handoff(title, chain.updated_at, chain.summary, chain.details, source)

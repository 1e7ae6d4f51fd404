"""The context that `recall load` prints: memory index, hand-off and summary, in one budget."""

from dataclasses import asdict, dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from recall.agents.claude import default_memory_folder
from recall.codebase.files import read_text
from recall.context import handoff as handoffs
from recall.context.budget import Budget, fit_section
from recall.context.summary import Known, Summary, summarize
from recall.model.text import estimate_tokens
from recall.model.view import Filters, Project, View
from recall.store import entries, projects
from recall.store.connection import Database
from recall.system.git import find_repository
from recall.text import markdown
from recall.text.outline import cut_points

_INDEX_PATHS = (
    "memory-bank/MEMORY.md",
    "MEMORY.md",
    ".claude/MEMORY.md",
    ".claude/memory/MEMORY.md",
)
# The shares of the budget that are reserved. What a layer does not use goes to the others.
_HANDOFF_SHARE, _STORE_SHARE = 0.25, 0.35
_OLD_HANDOFFS = 200


@dataclass(frozen=True, slots=True)
class Layer:
    name: str
    source: str
    text: str


@dataclass(frozen=True, slots=True)
class LayeredContext:
    """The layers that fit. `crowded_out` names the sources for which there was no room at all."""

    layers: tuple[Layer, ...]
    budget: int
    entry_ids: tuple[int, ...]
    crowded_out: tuple[str, ...]

    @property
    def text(self) -> str:
        return "\n".join(layer.text for layer in self.layers).rstrip("\n")

    def to_json(self) -> dict[str, Any]:
        return {
            "budget": self.budget,
            "tokens": estimate_tokens(self.text),
            "layers": [asdict(layer) for layer in self.layers],
            "entry_ids": list(self.entry_ids),
        }


@dataclass(frozen=True, slots=True)
class _MemoryIndex:
    file: Path
    name: str
    body: str

    def render(self, budget: int) -> str:
        heading = f"# Memory Index ({self.name})"
        return fit_section(heading, self.body, self.name, Budget(budget), cut_points)


def load(db: Database, filters: Filters, here: Project, budget: int, limit: int) -> LayeredContext:
    """Fit the project's MEMORY.md, its latest hand-off and the store's summary into the budget."""
    root = projects.scope_folder(db, filters.scope, here)
    index = _find_index(root) if root else None
    name = filters.scope.project or here.name
    handoff = handoffs.latest_handoff(db, name, root) if filters.scope.include_projects else None

    def handoff_within(tokens: int) -> str:
        return handoffs.render_handoff(handoff, tokens) if handoff else ""

    # A blank line follows each layer, and the store's heading and count always have room.
    left = budget - 3
    summary = _store_summary(db, filters, Known(), int(budget * _STORE_SHARE), limit)
    kept_for_handoff = estimate_tokens(handoff_within(int(budget * _HANDOFF_SHARE)))
    index_text = index.render(left - summary.tokens - kept_for_handoff) if index else ""
    left -= estimate_tokens(index_text)
    handoff_text = handoff_within(left - summary.tokens)
    left -= estimate_tokens(handoff_text)
    whole = (str(index.file),) if index and index_text == index.render(budget * 2) else ()
    summary = _store_summary(db, filters, Known(index_text, whole), left, limit)

    layers = [
        Layer("index", index.name if index else "", index_text),
        Layer("hand-off", handoff.source if handoff else "", handoff_text),
        Layer("store", filters.scope.label, f"{summary.text}\n"),
    ]
    shown = [handoff.entry_id] if handoff and handoff.entry_id and handoff_text else []
    return LayeredContext(
        tuple(layer for layer in layers if layer.text),
        budget,
        (*shown, *(entry.id for entry in summary.included)),
        tuple(layer.source for layer in layers if layer.source and not layer.text),
    )


def _store_summary(
    db: Database, filters: Filters, known: Known, budget: int, limit: int
) -> Summary:
    """Summarise the store, without hand-offs and without what is `known` from the layers above."""
    dropped: set[int] = set()
    if filters.category is None:
        kind = replace(filters, category=handoffs.CATEGORY)
        dropped.update(entries.matching_ids(db, kind, limit=_OLD_HANDOFFS))
    view = View(filters=filters)
    return summarize(db, view, (), dropped, budget=budget, limit=limit, known=known, explain=False)


def _find_index(root: Path) -> _MemoryIndex | None:
    """Read the project's own MEMORY.md, or else the one that Claude Code keeps for it."""
    repository = find_repository(root)
    own = default_memory_folder(repository.main_root if repository else root)
    places = [
        *((root, name, name) for name in _INDEX_PATHS),
        (own, "MEMORY.md", str(own / "MEMORY.md")),
    ]
    for folder, path, name in places:
        body = markdown.without_comments(markdown.parse(read_text(folder, path) or "").body)
        if body.strip():
            return _MemoryIndex((folder / path).resolve(), name, _collapse_blank_lines(body))
    return None


def _collapse_blank_lines(text: str) -> str:
    """Keep one of each run of blank lines: comments leave them behind, and each costs a token."""
    pairs = pairwise(["", *text.split("\n")])
    return "\n".join(line for before, line in pairs if before.strip() or line.strip())

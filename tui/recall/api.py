"""The store for Python scripts: the few operations that are promised to stay."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Self

from recall.model.entry import Draft, Entry, Importance
from recall.model.errors import RecallError
from recall.model.history import USER, Actor, ActorKind
from recall.model.view import Filters, Hit, Scope, View
from recall.system.config import load_config, store_path
from recall.workspace import context, entries, find
from recall.workspace.kept_open import KeptOpen

__all__ = ["Entry", "Hit", "Importance", "Memory", "RecallError"]


class Memory:
    """An open store, for one thread. Without `path`, the one that the `recall` command uses.

    With `agent`, writes carry that name and wait in the review inbox. No `project` means every
    project; with one, global entries are included. Expected failures raise RecallError.
    """

    def __init__(self, path: str | PathLike[str] | None = None, *, agent: str | None = None):
        config = load_config()
        actor = Actor(ActorKind.AGENT, agent) if agent else USER
        store = store_path(None if path is None else Path(path), config)
        self._store = KeptOpen(store, config, actor)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._store.close()

    def add(
        self,
        topic: str,
        summary: str,
        *,
        details: str | None = None,
        tags: Iterable[str] = (),
        importance: str = Importance.OPERATIONAL,
        category: str | None = None,
        project: str | None = None,
    ) -> Entry:
        """Store a new entry, with its secrets masked. Without `project` it is global."""
        with self._store.using(writes=True) as workspace:
            draft = Draft(
                topic=topic,
                summary=summary,
                details=details,
                tags=(tags,) if isinstance(tags, str) else tuple(tags),
                importance=Importance.parse(importance),
                category=category,
                project_id=project,
            )
            return entries.add(workspace, draft).entry

    def get(self, entry_id: int) -> Entry:
        """Return an entry, archived or not."""
        with self._store.using() as workspace:
            return entries.get(workspace, entry_id)

    def search(self, query: str = "", *, project: str | None = None, limit: int = 20) -> list[Hit]:
        """Return the best hits for a query, or the newest entries for none."""
        with self._store.using() as workspace:
            return find.search(workspace, _view(query, project), max(limit, 0)).hits

    def context(
        self, query: str = "", *, project: str | None = None, budget: int | None = None
    ) -> str:
        """Return the importance-grouped summary, within `budget` tokens."""
        with self._store.using() as workspace:
            return context.summary(workspace, _view(query, project), budget=budget).text


def _view(query: str, project: str | None) -> View:
    return View(query, Filters(scope=Scope(project)))

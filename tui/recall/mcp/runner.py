"""Running tools on an open store, with indexing and access counts in the pauses between calls."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from recall.mcp import operations
from recall.mcp.arguments import Arguments
from recall.mcp.replies import Reply
from recall.mcp.tools import Tool, ToolKind
from recall.model.errors import RecallError
from recall.model.history import Actor
from recall.model.view import View
from recall.workspace import entries, find
from recall.workspace.core import Workspace
from recall.workspace.session import Session

_PAUSE_SECONDS = 0.05
_LONGEST_DELAY_SECONDS = 3.0
_ACCESS_BATCH = 200


def _conversations() -> ModuleType:
    """Import these tools only when one is called, or every first call would wait for them."""
    return import_module("recall.mcp.conversations")


# Not in tools.py, so that the tools can be listed before any of this is loaded.
_OPERATIONS: dict[str, Callable[[Workspace, Any], Reply]] = {
    "memory_store": operations.store,
    "memory_search": operations.search,
    "memory_recall": operations.recall,
    "memory_ask": operations.ask,
    "memory_list_tags": operations.list_tags,
    "memory_stats": operations.statistics,
    "memory_update": operations.update,
    "memory_link": operations.link,
    "memory_delete": operations.delete,
    "conversation_search": lambda *given: _conversations().search(*given),
    "conversation_read": lambda *given: _conversations().read(*given),
}


class ToolRunner:
    def __init__(self, session: Session, folder: Path) -> None:
        self._session = session
        # An agent knows its project by the name of the folder that it works in.
        self._names_for_here = (folder.name, session.project.root.name)
        self._accesses = _AccessCounts(session)
        self._indexing = asyncio.create_task(self._index())

    async def call(self, tool: Tool, actor: Actor, asked: Arguments) -> Reply:
        session = self._session
        if getattr(asked, "project_id", None) in self._names_for_here:
            asked = asked.model_copy(update={"project_id": session.project.name})

        def run(workspace: Workspace) -> Reply:
            return _OPERATIONS[tool.name](workspace.acting_as(actor), asked)

        def run_if_indexed(workspace: Workspace) -> Reply | None:
            return None if find.index_is_behind(workspace) else run(workspace)

        if tool.writes:
            reply = await session.write(run)
            if self._indexing.done():
                self._indexing = asyncio.create_task(self._index())
        elif tool.kind is ToolKind.SEARCHES:
            # With the index built, a search is so short that a change of threads adds a sixth.
            reply = session.query_here_if_idle(run_if_indexed) or await session.query(run)
        elif tool.kind is ToolKind.ANSWERS:
            reply = await session.query(run)
        else:
            if tool.name == "memory_stats" or getattr(asked, "id", None):
                await self._accesses.save()  # these two replies show the access counts
            reply = await session.read(run)
        self._accesses.add(reply.accessed)
        return reply

    async def close(self) -> None:
        self._indexing.cancel()
        try:
            await self._accesses.close()
        finally:
            await self._session.close()

    async def _index(self) -> None:
        """Keep the index current and the engine warm, so that a search finds both ready."""
        with suppress(RecallError):
            # On the searches' own thread, so that a search takes the work over and none is doubled.
            while await self._session.query(find.index_some, text_only=True):
                pass
            await self._session.query(find.search, View("memory"), limit=1)
            while await self._session.background(find.index_some):  # the vectors, if any
                pass


class _AccessCounts:
    """Accesses that are saved between calls, so that no reply waits for a write."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._unsaved: Counter[int] = Counter()
        self._added_at = 0.0
        self._saving: asyncio.Task[None] | None = None

    def add(self, ids: Sequence[int]) -> None:
        if ids:
            self._unsaved.update(ids)
            self._added_at = time.monotonic()
            if self._saving is None or self._saving.done():
                self._saving = asyncio.create_task(self._save_in_pauses())

    async def save(self) -> None:
        """Save now. If the store is locked, the counts go with the next save."""
        unsaved, self._unsaved = list(self._unsaved.items()), Counter()
        for start in range(0, len(unsaved), _ACCESS_BATCH):
            batch = Counter(dict(unsaved[start : start + _ACCESS_BATCH]))
            await self._session.write(entries.count_accesses, batch)

    async def close(self) -> None:
        if self._saving is not None:
            await self._saving
            await self._session.write(entries.count_accesses, (), wait=0.5)

    async def _save_in_pauses(self) -> None:
        while self._unsaved:
            latest = time.monotonic() + _LONGEST_DELAY_SECONDS
            while (rest := min(self._added_at + _PAUSE_SECONDS, latest) - time.monotonic()) > 0:
                await asyncio.sleep(rest)
            await self.save()

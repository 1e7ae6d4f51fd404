"""The store for asynchronous front ends: each kind of work on its own connection and thread."""

import asyncio
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from enum import Enum
from functools import partial
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from recall.model.errors import Interrupted, RecallError
from recall.model.view import Project
from recall.store.connection import Database, translate_errors
from recall.store.opening import connect, connect_if_there
from recall.store.projects import identify
from recall.system.config import Config
from recall.workspace.connection_thread import ConnectionThread
from recall.workspace.core import MERGE_AFTER_SECONDS, Workspace

P = ParamSpec("P")
T = TypeVar("T")

_WATCH_SECONDS = 0.5
_APART_SECONDS = 5.0
_STEPS_BETWEEN_LOOKS = 1_000  # of SQLite's virtual machine


class _Lane(Enum):
    WRITES, READS, QUERIES, BACKGROUND = range(4)


class Session:
    """Each method runs `operation(workspace, *args)` off the event loop, in the order of calls.

    When the store is deleted, moved or replaced, the session goes on with what is at its path, and
    `replacements` grows. With `spare_backup`, a backup is opened read-only.
    """

    project: Project
    read_only: bool

    def __init__(self, path: Path, config: Config, spare_backup: bool = False) -> None:
        self.path, self.config, self._spare_backup = path, config, spare_backup
        self.replacements = 0
        self._threads = {lane: self._new_thread(lane) for lane in _Lane}
        self._threads[_Lane.READS] = ConnectionThread(partial(self._connect, create=True))
        self._apart: set[asyncio.Future[Any]] = set()
        self._reopening: asyncio.Task[None] | None = None
        self._wrote = asyncio.Event()
        self._watching = asyncio.create_task(self._watch())
        self._interrupts = 0
        self._closed = False

    @classmethod
    async def open(
        cls, path: Path, config: Config, folder: Path, spare_backup: bool = False
    ) -> Self:
        session = cls(path, config, spare_backup)
        try:
            session.project, session.read_only = await session._run(
                _Lane.READS, lambda db: (identify(db, folder), db.read_only)
            )
        except BaseException:
            await session.close()
            raise
        return session

    async def close(self) -> None:
        """Finish the user's writes, and stop the rest."""
        self._closed = True
        self._watching.cancel()
        self.interrupt()
        self._threads[_Lane.BACKGROUND].stop_statement()
        if self._reopening:
            await self._reopening
        for thread in self._threads.values():
            await thread.finish()

    async def read(
        self, operation: Callable[Concatenate[Workspace, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run a quick look-up."""
        return await self._run(_Lane.READS, lambda db: operation(self._on(db), *args, **kwargs))

    async def write(
        self, operation: Callable[Concatenate[Workspace, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run one of the user's writes, which may have to wait for another process."""
        return await self._run(_Lane.WRITES, lambda db: operation(self._on(db), *args, **kwargs))

    async def background(
        self, operation: Callable[Concatenate[Workspace, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run long work, such as indexing, syncing or checking."""
        return await self._run(
            _Lane.BACKGROUND, lambda db: operation(self._on(db), *args, **kwargs)
        )

    async def query(
        self, operation: Callable[Concatenate[Workspace, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run a search. Raise Interrupted if `interrupt` is called before it is done."""
        interrupts_before = self._interrupts

        def is_replaced() -> bool:
            return self._interrupts != interrupts_before

        def unless_interrupted(db: Database) -> T:
            if is_replaced():
                raise Interrupted("The search was replaced by a newer one.")
            # SQLite forgets an interrupt that comes between two statements, and a sort may follow.
            db.set_progress_handler(is_replaced, _STEPS_BETWEEN_LOOKS)
            try:
                return operation(self._on(db), *args, **kwargs)
            finally:
                db.set_progress_handler(None, 0)

        return await self._run(_Lane.QUERIES, unless_interrupted)

    async def apart(
        self, operation: Callable[Concatenate[Workspace, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run work that can take minutes on a new connection, so that nothing waits for it."""

        def run() -> T:
            with closing(self._connect(create=False)) as db, translate_errors(self.path):
                return operation(self._on(db), *args, **kwargs)

        await self._follow(self._threads.values())
        running = asyncio.get_running_loop().run_in_executor(None, run)
        self._apart.add(running)
        running.add_done_callback(self._apart.discard)
        try:
            return await running
        except OSError as error:
            raise RecallError(f"{error.filename or 'A file'}: {error.strerror}.") from error

    def _on(self, db: Database) -> Workspace:
        return Workspace(db, self.config, self.project)

    def query_here_if_idle(self, operation: Callable[[Workspace], T | None]) -> T | None:
        """Run a search on the caller's thread, or return None if its connection is in use."""
        thread = self._threads[_Lane.QUERIES]
        if self._closed or self._reopening or thread.is_replaced():
            return None
        return thread.run_here_if_idle(lambda db: operation(self._on(db)))

    def interrupt(self) -> None:
        """Stop the running query and those waiting behind it."""
        self._interrupts += 1
        self._threads[_Lane.QUERIES].stop_statement()

    async def _run(self, lane: _Lane, operation: Callable[[Database], T]) -> T:
        own = self._threads[lane]
        await self._follow([own] if own.is_open else self._threads.values())
        if self._closed:
            raise Interrupted("The store has been closed.")
        thread = self._threads[lane]
        try:
            return await thread.run(operation)
        finally:
            if lane is _Lane.WRITES:
                self._wrote.set()
            # The next call tries again, since the file may have been only half copied.
            if thread.failed_to_open and self._threads[lane] is thread:
                self._threads[lane] = self._new_thread(lane)
                await thread.finish()

    def _new_thread(self, lane: _Lane) -> ConnectionThread:
        return ConnectionThread(partial(self._connect, create=lane is _Lane.WRITES))

    def _connect(self, create: bool) -> Database:
        if create:
            return connect(self.path, spare_backup=self._spare_backup)
        return connect_if_there(self.path, self._spare_backup)

    async def _follow(self, threads: Iterable[ConnectionThread]) -> None:
        if not (self._reopening or self._closed) and any(t.is_replaced() for t in threads):
            self._reopening = asyncio.create_task(self._close_all())
        if self._reopening:
            await asyncio.shield(self._reopening)

    async def _close_all(self) -> None:
        """Close every connection before any opens the new file, which has the same side files."""
        old, self._threads = self._threads, {lane: self._new_thread(lane) for lane in _Lane}
        self.replacements += any(thread.has_lost_its_store() for thread in old.values())
        try:
            await asyncio.gather(*(thread.finish() for thread in old.values()))
            if self._apart:
                await asyncio.wait(self._apart, timeout=_APART_SECONDS)
        finally:
            self._reopening = None

    async def _watch(self) -> None:
        """Empty the log in the pauses, and let go of a replaced file, whose locks hinder others."""
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(_WATCH_SECONDS):
                    await self._wrote.wait()
            while self._wrote.is_set():
                self._wrote.clear()
                await asyncio.sleep(MERGE_AFTER_SECONDS)
            await self._follow(self._threads.values())
            if self._threads[_Lane.BACKGROUND].is_idle:
                with suppress(RecallError):
                    await self._run(_Lane.BACKGROUND, Database.merge_log)

"""A connection to the store with a thread of its own. Only this module uses aiosqlite."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import aiosqlite

from recall.store.connection import Database, translate_errors

T = TypeVar("T")


class ConnectionThread(aiosqlite.Connection):
    """Runs whole operations rather than statements, so that no cancel can split a transaction.

    aiosqlite offers no public way to do that, hence its private `_execute` and `_thread`.
    """

    def __init__(self, connect: Callable[[], Database]) -> None:
        super().__init__(self._open, iter_chunk_size=64)
        self._make_connection = connect
        self._opening: asyncio.Future[aiosqlite.Connection] | None = None
        self._started = self._finished = 0  # each is counted by one thread only
        self._db: Database | None = None

    async def run(self, operation: Callable[[Database], T]) -> T:
        """Run `operation` after those that came before it, connecting first if need be."""
        self._opening = self._opening or asyncio.ensure_future(self)
        await self._wait_until_open()
        self._started += 1
        result: T = await self._execute(self._call_and_count, operation)  # type: ignore[no-untyped-call]
        return result

    def run_here_if_idle(self, operation: Callable[[Database], T]) -> T | None:
        return self._call(operation) if self.is_open and self.is_idle else None

    @property
    def is_open(self) -> bool:
        return self._db is not None

    @property
    def is_idle(self) -> bool:
        return self._started == self._finished

    @property
    def failed_to_open(self) -> bool:
        return bool(self._opening and self._opening.done() and not self.is_open)

    def is_replaced(self) -> bool:
        return self._db is not None and self._db.is_replaced()

    def has_lost_its_store(self) -> bool:
        return bool(self._db and not self._db.is_stand_in and self._db.is_replaced(beside=False))

    def stop_statement(self) -> None:
        if self._db is not None:
            with suppress(aiosqlite.ProgrammingError):  # it is just being closed
                self._db.interrupt()

    async def finish(self) -> None:
        """Wait for the queued operations, then close the connection and end its thread."""
        if self._opening is not None:
            with suppress(Exception):  # a failure to open went to whoever asked first
                await self._wait_until_open()
            await self.close()
            # After a failure to open, aiosqlite does not wait for its thread, which needs the loop.
            await asyncio.to_thread(self._thread.join)
            self._db = None

    async def _wait_until_open(self) -> None:
        """All wait in the same way, so that `finish` cannot overtake an earlier `run`."""
        assert self._opening is not None
        await asyncio.shield(self._opening)

    def _open(self) -> Database:
        self._db = self._make_connection()
        return self._db

    def _call_and_count(self, operation: Callable[[Database], T]) -> T:
        try:
            return self._call(operation)
        finally:
            self._finished += 1

    def _call(self, operation: Callable[[Database], T]) -> T:
        assert self._db is not None
        with translate_errors(self._db.path):
            return operation(self._db)

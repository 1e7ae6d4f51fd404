import asyncio
import threading

import aiosqlite
import pytest

from recall.model.entry import Draft
from recall.model.errors import Interrupted
from recall.model.view import Filters
from recall.system.config import Config
from recall.workspace import entries, find
from recall.workspace.session import Session


@pytest.fixture
async def session(db, home):
    session = await Session.open(db.path, Config(), home)
    yield session
    await session.close()


async def test_aiosqlite_still_has_the_private_names_that_we_use():
    changed = "aiosqlite has changed: adapt recall/workspace/connection_thread.py"
    async with aiosqlite.connect(":memory:") as connection:
        thread = getattr(connection, "_thread", None)
        assert isinstance(thread, threading.Thread) and hasattr(connection, "_execute"), changed
        assert await connection._execute(threading.current_thread) is thread, changed


async def test_a_cancelled_write_is_finished_whole_and_holds_up_no_read(session):
    begun, go_on = threading.Event(), threading.Event()

    def add_two(workspace):
        with workspace.db.transaction():
            entries.add(workspace, Draft(topic="First", summary="One."))
            begun.set()
            go_on.wait(30)
            entries.add(workspace, Draft(topic="Second", summary="Two."))

    writing = asyncio.create_task(session.write(add_two))
    assert await asyncio.to_thread(begun.wait, 30)
    writing.cancel()
    seen_meanwhile = await session.read(find.listing, Filters(), 10)
    go_on.set()
    assert seen_meanwhile == []
    assert len(await session.write(find.listing, Filters(), 10)) == 2


async def test_interrupt_stops_the_running_query_and_those_that_wait(session):
    begun = threading.Event()

    def count_for_ever(workspace):
        workspace.db.create_function("begun", 0, begun.set)
        workspace.db.value(
            "WITH RECURSIVE n(i) AS (SELECT begun() UNION ALL SELECT 1 FROM n) SELECT max(i) FROM n"
        )

    running = asyncio.create_task(session.query(count_for_ever))
    waiting = asyncio.create_task(session.query(find.listing, Filters(), 10))
    assert await asyncio.to_thread(begun.wait, 30)
    session.interrupt()
    for query in (running, waiting):
        with pytest.raises(Interrupted):
            await query
    assert await session.query(find.listing, Filters(), 10) == []


async def test_an_interrupt_between_two_statements_stops_the_second(session):
    begun, interrupted = threading.Event(), threading.Event()

    def count_later(workspace):
        begun.set()
        interrupted.wait(30)
        numbers = "SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1e6"
        return workspace.db.value(f"WITH RECURSIVE n(i) AS ({numbers}) SELECT max(i) FROM n")

    running = asyncio.create_task(session.query(count_later))
    assert await asyncio.to_thread(begun.wait, 30)
    session.interrupt()
    interrupted.set()
    with pytest.raises(Interrupted):
        await running

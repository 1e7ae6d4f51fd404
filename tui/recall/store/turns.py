"""Long work in turns: short transactions with a pause between, in which other writers get in."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from recall.store.connection import Database

T = TypeVar("T")

# The last item and the commit come on top of this, and all must stay well under 200 ms.
_HOLD_SECONDS = 0.05
_PAUSE_SECONDS = 0.008
_ROWS_AT_ONCE = 200


def take_turns(
    db: Database,
    work: Callable[[], object],
    check: Callable[[], None] = lambda: None,
    *,
    wait: float | None = None,
    derived: bool = False,
) -> None:
    """Call `work` in a transaction for as long as it says that more is left.

    `check` is called between the turns, and may cancel. Inside a transaction, all is one turn.
    """
    while True:
        check()
        with db.transaction(wait, derived=derived):
            deadline = time.monotonic() + _HOLD_SECONDS
            while (more := work()) and time.monotonic() < deadline:
                pass
        if not more:
            return
        give_way(db)


def give_way(db: Database) -> None:
    if not db.in_transaction:
        time.sleep(_PAUSE_SECONDS)


def each_in_turns(
    db: Database,
    items: Iterable[T],
    write: Callable[[T], object],
    check: Callable[[], None] = lambda: None,
) -> None:
    waiting = deque(items)

    def write_next() -> bool:
        write(waiting.popleft())
        return bool(waiting)

    if waiting:
        take_turns(db, write_next, check)


def delete_some(db: Database, table: str, key: str = "rowid") -> bool:
    """Delete a few rows of a table that is being emptied. Tell whether there were any."""
    sql = f"DELETE FROM {table} WHERE {key} IN (SELECT {key} FROM {table} LIMIT {_ROWS_AT_ONCE})"
    return db.execute(sql).rowcount > 0


def chunks(
    items: Iterable[T], limit: int, size: Callable[[T], int] = lambda _: 1
) -> Iterator[list[T]]:
    """Split items into lists whose sizes add up to at most `limit`. A larger item is alone."""
    chunk: list[T] = []
    total = 0
    for item in items:
        own = size(item)
        if chunk and total + own > limit:
            yield chunk
            chunk, total = [], 0
        chunk.append(item)
        total += own
    if chunk:
        yield chunk

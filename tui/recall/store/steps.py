"""Steps. A step is one action by one actor, and one undo takes it back."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

from recall.model.history import Actor
from recall.model.text import storable
from recall.store.connection import Database

T = TypeVar("T")

BATCH = 200
_HAS_CHANGES = """
    SELECT EXISTS (SELECT 1 FROM recall_revisions WHERE step_id = ?1)
        OR EXISTS (SELECT 1 FROM recall_written_files WHERE step_id = ?1)
"""


@dataclass(slots=True)
class OpenStep:
    """The step being written. After the block, `id` is None if nothing changed."""

    id: int | None


@contextmanager
def step(db: Database, actor: Actor, resume: int | None = None) -> Iterator[OpenStep]:
    """Open a transaction whose changes the triggers record as one step.

    A step inside another one joins it. `resume` continues an earlier step.
    """
    with db.transaction():
        if (outer := db.value("SELECT step FROM recall_state")) is not None:
            yield OpenStep(outer)
            return
        current = OpenStep(resume or _begin(db, actor))
        db.execute("UPDATE recall_state SET step = ?", (current.id,))
        yield current
        db.execute("UPDATE recall_state SET step = NULL")
        if not db.value(_HAS_CHANGES, current.id):
            db.execute("DELETE FROM recall_steps WHERE id = ?", (current.id,))
            current.id = None


def backdate(db: Database, step_id: int, at: str) -> None:
    """Give a step an earlier time, so that the demo store has a past."""
    with db.transaction():
        db.execute("UPDATE recall_steps SET at = ? WHERE id = ?", (at, step_id))


def tune_for_bulk_writes(db: Database) -> None:
    """Prepare for thousands of writes, by keeping the statement journals in memory."""
    db.execute("PRAGMA temp_store = MEMORY")
    db.execute("PRAGMA cache_size = -8000")


def batches(items: Sequence[T]) -> Iterator[Sequence[T]]:
    return (items[start : start + BATCH] for start in range(0, len(items), BATCH))


def in_one_step(
    db: Database, actor: Actor, items: Sequence[T], write: Callable[[Sequence[T]], object]
) -> int | None:
    """Call `write` on batches of items, in short transactions that form one step.

    Return the step's id, or None if nothing changed.
    """
    step_id = None
    for batch in batches(items):
        with step(db, actor, resume=step_id) as current:
            write(batch)
        step_id = current.id
    return step_id


def _begin(db: Database, actor: Actor) -> int | None:
    sql = "INSERT INTO recall_steps(kind, name) VALUES (?, ?)"
    return db.execute(sql, (actor.kind.value, storable(actor.name))).lastrowid

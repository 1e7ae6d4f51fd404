"""Steps. A step is one action by one actor, and one undo takes it back."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

from recall.model.errors import saying_what_was_done
from recall.model.gates import incoming
from recall.model.history import Actor
from recall.model.text import count
from recall.store.connection import Database, translate_errors
from recall.store.turns import each_in_turns

T = TypeVar("T")

BATCH, SMALL_BATCH = 200, 25
_HAS_CHANGES = """
    SELECT EXISTS (SELECT 1 FROM recall_revisions WHERE step_id = ?1)
        OR EXISTS (SELECT 1 FROM recall_written_files WHERE step_id = ?1)
"""
_SYNCED_SINCE = """
    SELECT count(*) FROM recall_entries e WHERE revision > ? AND 'sync' = (
        SELECT kind FROM recall_revisions v CROSS JOIN recall_steps s ON s.id = v.step_id
        WHERE v.entry_id = e.id ORDER BY v.id DESC LIMIT 1
    )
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
    """Prepare for thousands of writes, which change the same pages again and again."""
    db.execute("PRAGMA wal_autocheckpoint = 4000")
    db.execute("PRAGMA temp_store = MEMORY")
    db.execute("PRAGMA cache_size = -8000")


def batches(items: Sequence[T]) -> Iterator[Sequence[T]]:
    """Keep up to `BATCH` items together, and cut more into pieces that are quick to write."""
    size = BATCH if len(items) <= BATCH else SMALL_BATCH
    return (items[start : start + size] for start in range(0, len(items), size))


class LongStep:
    """One step that is written in many transactions. `id` is None until something has changed."""

    def __init__(self, db: Database, actor: Actor, resume: int | None = None) -> None:
        self._db, self._actor, self.id = db, actor, resume

    @contextmanager
    def part(self) -> Iterator[OpenStep]:
        with step(self._db, self._actor, self.id) as current:
            yield current
        self.id = current.id

    def write(self, items: Sequence[T], write: Callable[[Sequence[T]], object]) -> None:
        """Call `write` on batches of items, in turns. One batch is all or nothing."""

        def write_batch(batch: Sequence[T]) -> None:
            with self.part():
                write(batch)

        each_in_turns(self._db, batches(items), write_batch)


def in_one_step(
    db: Database, actor: Actor, items: Sequence[T], write: Callable[[Sequence[T]], object]
) -> int | None:
    """Call `write` on batches of items, in short transactions that form one step.

    Return the step's id, or None if nothing changed.
    """
    long_step = LongStep(db, actor)

    def done() -> str:
        changed = entries_changed(db, long_step.id)
        rest = "do it again for the rest, or take that back with 'recall undo'"
        return f"It had changed {count(changed, 'entry')} by then: {rest}." if changed else ""

    with saying_what_was_done(done):
        long_step.write(items, write)
    return long_step.id


def entries_changed(db: Database, step_id: int | None) -> int:
    """Count the entries that a step has changed for good, after a failure in the middle of it."""
    if db.in_transaction or db.is_replaced(beside=False):
        return 0
    with translate_errors(db.path):
        sql = "SELECT count(DISTINCT entry_id) FROM recall_revisions WHERE step_id = ?"
        return int(db.value(sql, step_id))


def synced_since(db: Database, changes: int) -> int:
    """Count the entries whose last change was sync's, and later than that `last_change`."""
    with translate_errors(db.path):
        return int(db.value(_SYNCED_SINCE, changes))


def record(db: Database, entry_ids: Iterable[int]) -> None:
    """Give entries a revision in the open step, for a change that no trigger will record."""
    db.executemany("INSERT INTO recall_record VALUES (?, NULL, 1, 0)", [(i,) for i in entry_ids])


def _begin(db: Database, actor: Actor) -> int | None:
    sql = "INSERT INTO recall_steps(kind, name) VALUES (?, ?)"
    return db.execute(sql, (actor.kind.value, incoming(actor.name).text)).lastrowid

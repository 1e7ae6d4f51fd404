"""Writing many items as one step of undo, in transactions short enough to let other writers in."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from recall.model.history import Actor
from recall.model.progress import Progress
from recall.store import steps
from recall.store.connection import Database
from recall.store.turns import chunks, each_in_turns

T = TypeVar("T")

_ITEMS_IN_MEMORY = 1_000


class BatchWriter:
    """Writes for one actor, masking secrets unless `allow_secret`.

    `step_id` is the step that undoes it all, once there is one.
    """

    def __init__(
        self, db: Database, actor: Actor, progress: Progress, allow_secret: bool = False
    ) -> None:
        self.db, self.actor, self.progress, self.allow_secret = db, actor, progress, allow_secret
        self.step_id: int | None = None
        steps.tune_for_bulk_writes(db)

    def write(self, items: Iterable[T], write_one: Callable[[T], object]) -> None:
        """Call `write_one` for each item, inside a transaction. Cancel between transactions.

        Items are drawn only between transactions, so reading files never holds the write lock.
        """
        for chunk in chunks(items, _ITEMS_IN_MEMORY):
            each_in_turns(self.db, chunk, write_one, self.progress.check)

    def change(self, items: Iterable[T], change_one: Callable[[T], object]) -> None:
        """Like `write`, for many small changes that belong to this writer's step."""

        def change_some(some: list[T]) -> None:
            with self.undo_step():
                for item in some:
                    change_one(item)

        for chunk in chunks(items, _ITEMS_IN_MEMORY):
            self.write(chunks(chunk, steps.SMALL_BATCH), change_some)

    @contextmanager
    def undo_step(self) -> Iterator[None]:
        """Record the changes inside the block under this writer's one step."""
        with steps.step(self.db, self.actor, self.step_id) as step:
            yield
        self.step_id = step.id

"""How old entries are: by their last use, or by `observed_at` for knowledge-graph entities."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from recall.model import times
from recall.model.history import Actor
from recall.model.view import Filters
from recall.store import metadata
from recall.store.connection import IN_LIST, Database, json_list
from recall.store.filters import IS_INSTRUCTION, where
from recall.store.steps import batches, step
from recall.store.turns import each_in_turns

_IS_ENTITY = (
    "coalesce(r.origin_tool = 'mcp-graph'"
    " OR (r.origin_tool = 'orchestkit' AND r.origin_path GLOB '*memory.json'), 0)"
)
# Every row in scope is needed, and reading them in order beats a look-up for each.
_ENTRIES = "recall_entries r NOT INDEXED"
# No date is the empty text, which sorts before every date. An instruction never ages.
_DATE = (
    f"CASE WHEN {_IS_ENTITY} THEN coalesce(datetime(r.observed_at), '')"
    f" WHEN {IS_INSTRUCTION} THEN '9999' ELSE r.touched_at END"
)


class DatedEntry(NamedTuple):
    """An entry's id and the date that its age counts from, which is empty if it has none."""

    id: int
    date: str
    is_entity: bool


def count_older_than(db: Database, filters: Filters, moment: str) -> int:
    """Count the entries that are undated, or dated `moment` or earlier."""
    condition = where(filters)
    sql = f"SELECT count(*) FROM {_ENTRIES} WHERE {condition.sql} AND {_DATE} <= ?"
    return int(db.value(sql, *condition.arguments, moment))


def list_older_than(
    db: Database, filters: Filters, moment: str, limit: int = -1
) -> list[DatedEntry]:
    """List the undated entries, then those dated `moment` or earlier, oldest first."""
    condition = where(filters)
    sql = (
        f"SELECT r.id, {_DATE} AS date, {_IS_ENTITY} FROM {_ENTRIES}"
        f" WHERE {condition.sql} AND date <= ? ORDER BY date, r.id LIMIT ?"
    )
    return [DatedEntry(*row) for row in db.rows(sql, *condition.arguments, moment, limit)]


def renew(db: Database, actor: Actor, ids: list[int]) -> int | None:
    """Date entries today. Return a step to undo only if an entity's `observed_at` changed."""
    arguments = times.now(), json_list(ids)
    with step(db, actor) as current:
        db.execute(f"UPDATE memory_entries SET last_accessed_at = ? WHERE id {IN_LIST}", arguments)
        db.execute(
            f"UPDATE recall_entries AS r SET observed_at = ? WHERE id {IN_LIST} AND {_IS_ENTITY}",
            arguments,
        )
        metadata.note_change(db)
    return current.id


def last_used(db: Database, ids: Sequence[int]) -> dict[int, str | None]:
    """Read when entries were last used. No revision keeps that, so undo needs it from here."""
    sql = f"SELECT id, last_accessed_at FROM memory_entries WHERE id {IN_LIST}"
    return dict(db.rows(sql, json_list(ids)))


def set_last_used(db: Database, moments: Mapping[int, str | None]) -> None:
    """Set when each entry was last used."""

    def write(batch: Sequence[tuple[int, str | None]]) -> None:
        db.executemany(
            "UPDATE memory_entries SET last_accessed_at = :at WHERE id = :id",
            ({"id": entry_id, "at": at} for entry_id, at in batch),
        )
        metadata.note_change(db)

    each_in_turns(db, batches(list(moments.items())), write)

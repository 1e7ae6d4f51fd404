"""The entries' embeddings: a row holds the vectors of one entry's passages, end to end.

A trigger drops the row when its entry's text changes.
"""

from collections.abc import Iterator, Sequence

from recall.store import metadata
from recall.store.connection import IN_LIST, Database, json_list
from recall.store.turns import delete_some, take_turns


def model(db: Database) -> str | None:
    """Return the name or folder of the store's embedding model, if semantic search is on."""
    name = metadata.get_setting(db, "semantic_model")
    return name if isinstance(name, str) else None


def use_model(db: Database, name: str | None) -> None:
    """Choose a model, or None for no semantic search. Another model's vectors are deleted."""

    def clear_some() -> bool:
        if name and name == model(db):
            return False
        more = delete_some(db, "recall_vectors")
        # While old vectors are left, there is no model that could take them for its own.
        metadata.set_setting(db, "semantic_model", None if more else name)
        metadata.note_change(db)
        return more

    take_turns(db, clear_some)


def missing_count(db: Database) -> int:
    stored = db.value("SELECT coalesce(sum(entries), 0) FROM recall_counts")
    return max(0, int(stored - db.value("SELECT count(*) FROM recall_vectors")))


def missing_ids(db: Database, limit: int) -> list[int]:
    return db.column(
        "SELECT id FROM recall_entries r WHERE NOT EXISTS"
        " (SELECT 1 FROM recall_vectors WHERE entry_id = r.id) ORDER BY id DESC LIMIT ?",
        limit,
    )


def save(
    db: Database, name: str, rows: Sequence[tuple[int, int, bytes]], wait: float | None = None
) -> None:
    """Save rows of `(entry id, revision embedded, vector)`, except for entries changed since."""
    with db.transaction(wait, derived=True):
        if model(db) == name:
            db.executemany(
                "INSERT OR IGNORE INTO recall_vectors(entry_id, vector)"
                " SELECT id, ?3 FROM recall_entries WHERE id = ?1 AND revision = ?2",
                rows,
            )


def of_entries(db: Database, ids: Sequence[int]) -> dict[int, bytes]:
    sql = f"SELECT entry_id, vector FROM recall_vectors WHERE entry_id {IN_LIST}"
    return dict(db.rows(sql, json_list(ids)))


def saved_after(db: Database, last_id: int) -> Iterator[list[tuple[int, int, bytes]]]:
    """Yield `(id, entry id, vector)` for the vectors after this id, a few thousand at a time."""
    sql = "SELECT id, entry_id, vector FROM recall_vectors WHERE id > ? ORDER BY id LIMIT 4096"
    while rows := db.rows(sql, last_id):
        yield rows
        last_id = rows[-1][0]

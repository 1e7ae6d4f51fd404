"""Renaming and removing a tag everywhere, and recording which tags sync gave."""

from collections.abc import Sequence

from recall.model.entry import tags_without, tidy_tags
from recall.model.errors import InvalidInput, NotFound
from recall.model.gates import incoming
from recall.model.history import Actor, Retagged
from recall.model.text import storable
from recall.store import entries, rows, steps, writing
from recall.store.connection import IN_LIST, Database, json_list


def rename(db: Database, actor: Actor, old: str, new: str) -> Retagged:
    """Rename a tag on every entry, or merge it into `new`. Sync follows the new name."""
    names = tidy_tags([incoming(new).text])
    if not names or "," in new:
        raise InvalidInput("The new name must be one tag: not empty, and without a comma.")
    return _replace(db, actor, old, names[0])


def remove(db: Database, actor: Actor, name: str) -> Retagged:
    """Take a tag off every entry. Sync never derives it again."""
    return _replace(db, actor, name, None)


def _replace(db: Database, actor: Actor, old: str, new: str | None) -> Retagged:
    old_id = rows.known_tag(db, " ".join(storable(old).split()))
    ids = _tagged_ids(db, old_id)
    if not ids:
        raise NotFound(f"No entry has the tag '{old}': 'recall tags --all' lists those in use.")
    new_id = rows.known_tag(db, new) if new else None
    if new and new_id == old_id:
        return Retagged(_respell(db, actor, new, ids), len(ids))
    merged = bool(_tagged_ids(db, new_id))
    old = db.value("SELECT CAST(name AS TEXT) FROM memory_tags WHERE id = ?", old_id)

    def write(some: Sequence[int]) -> None:
        for entry in entries.many(db, some, details_limit=0):
            others = tags_without(entry.tags, [old])
            tags = (*others, new) if new else others
            writing.update(db, actor, entry.id, {"tags": tags, "updated_at": entry.updated_at})
            if new and old in entry.derived_tags and others == tags_without(others, [new]):
                mark_derived(db, entry.id, [new])

    step_id = steps.in_one_step(db, actor, ids, write)
    with db.transaction():
        new_id = rows.known_tag(db, new) if new else None
        db.execute("INSERT INTO recall_tag_renames VALUES (?, ?, ?)", (old_id, new_id, step_id))
    return Retagged(step_id, len(ids), merged)


def _respell(db: Database, actor: Actor, name: str, ids: Sequence[int]) -> int | None:
    if db.value("SELECT 1 FROM memory_tags WHERE name = ? COLLATE BINARY", name):
        return None
    long_step = steps.LongStep(db, actor)
    long_step.write(ids, lambda some: steps.record(db, some))
    with long_step.part():
        rows.respell_tag(db, name)
    return long_step.id


def _tagged_ids(db: Database, tag_id: int | None) -> list[int]:
    return db.column("SELECT entry_id FROM memory_entry_tags WHERE tag_id = ?", tag_id)


def renames(db: Database) -> dict[str, str | None]:
    """Map each renamed tag, casefolded, to its present name, and a removed one to None."""
    found: dict[str, str | None] = {}
    for old, new in db.rows(
        "SELECT CAST(old.name AS TEXT), CAST(new.name AS TEXT) FROM recall_tag_renames r"
        " JOIN memory_tags old ON old.id = r.tag_id LEFT JOIN memory_tags new ON new.id = r.new_id"
        " WHERE step_id NOT IN (SELECT id FROM recall_steps WHERE undone) ORDER BY r.rowid"
    ):
        found = {first: new if last == old else last for first, last in found.items()}
        found.pop((new or "").casefold(), None)
        found[old.casefold()] = new
    return found


def mark_derived(db: Database, entry_id: int, names: Sequence[str]) -> None:
    """Record that sync gave an entry these tags."""
    db.executemany(
        "INSERT OR REPLACE INTO recall_derived_tags SELECT ?1, ?2, 0 WHERE ?2 NOT NULL",
        [(entry_id, rows.known_tag(db, name)) for name in names],
    )


def unmark_derived(db: Database, entry_id: int, names: Sequence[str]) -> None:
    db.execute(
        f"DELETE FROM recall_derived_tags WHERE entry_id = ? AND tag_id {IN_LIST}",
        (entry_id, json_list(rows.known_tag(db, name) for name in names)),
    )

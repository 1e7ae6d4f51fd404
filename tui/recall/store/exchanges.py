"""What the store remembers of the entries that it shares: merge bases, lineages and links."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from recall.store.connection import IN_LIST, Database, json_list

# A link's type, its target's uid and its time.
LinkRow = tuple[str, str, str]


class MergeBase(NamedTuple):
    """What an entry looked like when it was last exchanged with a shared folder."""

    folder: str
    entry_id: int
    base: str


class AwaitedLink(NamedTuple):
    """A link from another store that can now be made, since both its ends are here."""

    entry_id: int
    relation_type: str
    target: str
    created_at: str
    target_id: int


def merge_bases(db: Database, uid: str) -> list[MergeBase]:
    """List an entry's merge bases, the latest first."""
    sql = "SELECT folder, entry_id, base FROM recall_exchanges WHERE uid = ? ORDER BY rowid DESC"
    return [MergeBase(*row) for row in db.rows(sql, uid)]


def entry_count(db: Database, folder: str) -> int:
    """Count the entries that were exchanged with a folder and are still here."""
    sql = "SELECT count(*) FROM recall_exchanges CROSS JOIN recall_entries ON id = entry_id"
    return int(db.value(f"{sql} WHERE folder = ?", folder))


def save_merge_base(db: Database, uid: str, exchanged: MergeBase) -> None:
    db.execute("INSERT OR REPLACE INTO recall_exchanges VALUES (?, ?, ?, ?)", (uid, *exchanged))


def lineage(db: Database, entry_id: int) -> tuple[str, str]:
    """Read an entry's `lineage` and `by_hand`, which the schema explains."""
    rows = db.rows("SELECT lineage, by_hand FROM recall_lineages WHERE entry_id = ?", entry_id)
    return rows[0] if rows else ("", "{}")


def save_lineage(db: Database, entry_id: int, line: str, by_hand: str) -> None:
    db.execute("INSERT OR REPLACE INTO recall_lineages VALUES (?, ?, ?)", (entry_id, line, by_hand))


def unmade_links(db: Database, entry_id: int) -> list[LinkRow]:
    """List the entry's shared links that are missing here through no choice of the user's."""
    return db.rows(
        "SELECT relation_type, target, created_at FROM recall_shared_links WHERE entry_id = ?"
        " AND NOT EXISTS (SELECT 1 FROM recall_entries WHERE uid = target AND id = target_id)",
        entry_id,
    )


def save_links(db: Database, entry_id: int, links: Iterable[LinkRow]) -> None:
    """Note all the links that an entry should have. Those that it lacks are awaited."""
    db.execute("DELETE FROM recall_shared_links WHERE entry_id = ?", (entry_id,))
    db.executemany(
        "INSERT OR IGNORE INTO recall_shared_links VALUES (?1, ?2, ?3, ?4, ("
        " SELECT id FROM recall_entries WHERE uid = ?3 AND EXISTS (SELECT 1 FROM recall_all_links"
        " WHERE source_id = ?1 AND target_id = id AND relation_type = ?2)))",
        [(entry_id, *link) for link in links],
    )


def awaited_links(db: Database) -> list[AwaitedLink]:
    sql = (
        "SELECT entry_id, relation_type, target, created_at, t.id FROM recall_shared_links"
        " CROSS JOIN recall_entries t ON t.uid = target"
        " WHERE target_id IS NOT t.id AND entry_id IN (SELECT id FROM recall_entries)"
    )
    return [AwaitedLink(*row) for row in db.rows(sql)]


def settle_link(db: Database, link: AwaitedLink) -> None:
    db.execute(
        "UPDATE recall_shared_links SET target_id = ?5"
        " WHERE entry_id = ?1 AND relation_type = ?2 AND target = ?3",
        link,
    )


def erase(db: Database, ids: Sequence[int]) -> None:
    """Forget purged entries, except for the merge bases that keep them away."""
    for table in ("recall_lineages", "recall_shared_links"):
        db.execute(f"DELETE FROM {table} WHERE entry_id {IN_LIST}", (json_list(ids),))

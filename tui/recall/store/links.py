"""Reading and writing the links between entries.

specwright's `memory_relations` holds one link for each pair of entries. Further types for the same
pair go into `recall_links`, and the view `recall_all_links` joins the two.
"""

from collections.abc import Sequence

from recall.model import times
from recall.model.entry import MAX_NAME
from recall.model.errors import InvalidInput
from recall.model.gates import incoming, safe_uid
from recall.model.history import Actor
from recall.model.links import RELATED, SUPERSEDES, Link, Related, normalize_relation
from recall.store import entries
from recall.store.connection import Database
from recall.store.steps import step

# Another writer may have left links to entries that are gone.
_LINKS = """
    SELECT DISTINCT source_id, target_id, CAST(relation_type AS TEXT), CAST(created_at AS TEXT)
    FROM recall_all_links
    WHERE +source_id IN (SELECT id FROM recall_entries)
        AND +target_id IN (SELECT id FROM recall_entries)
"""
_RELATED = """
    SELECT DISTINCT e.id, CAST(e.topic AS TEXT), CAST(l.relation_type AS TEXT), l.outgoing,
        e.archived_at IS NOT NULL
    FROM (
        SELECT target_id AS other, relation_type, 1 AS outgoing FROM recall_all_links
        WHERE source_id = ?1
        UNION ALL
        SELECT source_id, relation_type, relation_type = 'related' AND EXISTS (
            SELECT 1 FROM recall_all_links back WHERE back.source_id = ?1
                AND back.target_id = this.source_id AND back.relation_type = 'related'
        ) FROM recall_all_links this WHERE target_id = ?1
    ) l CROSS JOIN memory_entries e ON e.id = l.other
    ORDER BY l.relation_type != 'supersedes', e.id
"""
_SUPERSEDES_TRANSITIVELY = """
    WITH RECURSIVE older(id) AS (
        SELECT ?1
        UNION SELECT target_id FROM older JOIN memory_relations ON source_id = older.id
            WHERE relation_type = 'supersedes'
        UNION SELECT target_id FROM older JOIN recall_links ON source_id = older.id
            WHERE relation_type = 'supersedes'
    )
    SELECT 1 FROM older WHERE id = ?2
"""


def related(db: Database, entry_id: int) -> list[Related]:
    """List the entries at the other end of an entry's links, `supersedes` links first."""
    return [
        Related(other, topic, kind, bool(outgoing), bool(archived))
        for other, topic, kind, outgoing, archived in db.rows(_RELATED, entry_id)
    ]


def all_links(db: Database) -> list[Link]:
    return [Link(*row) for row in db.rows(f"{_LINKS} ORDER BY 1, 2")]


def links_from(db: Database, entry_id: int) -> list[Link]:
    return [Link(*row) for row in db.rows(f"{_LINKS} AND source_id = ?", entry_id)]


def supersedes_csv(db: Database, successors: Sequence[int] | None = None) -> str:
    """Return `successor,superseded,...` as one text, which is faster to fetch than rows."""
    # Either end is narrowed by a list of ids, so that neither table is scanned.
    end, ids = "target_id", "SELECT id FROM recall_entries WHERE superseded = 1"
    if successors is not None:
        end, ids = "source_id", ", ".join(str(int(entry_id)) for entry_id in successors)
    pairs = (
        f"SELECT source_id || ',' || target_id AS pair FROM {table} WHERE {end} IN ({ids})"
        " AND relation_type = 'supersedes' AND source_id != target_id"
        " AND typeof(source_id) = 'integer' AND typeof(target_id) = 'integer'"
        for table in ("memory_relations", "recall_links")
    )
    return db.value(f"SELECT group_concat(pair) FROM ({' UNION ALL '.join(pairs)})") or ""


def superseding(db: Database) -> list[tuple[int, int]]:
    """List each successor with the entry that it supersedes."""
    return db.rows(
        "SELECT source_id, target_id FROM recall_all_links"
        " WHERE relation_type = 'supersedes' AND source_id != target_id"
    )


def link(
    db: Database,
    actor: Actor,
    source_id: int,
    target_id: int,
    relation_type: str = RELATED,
    created_at: str = "",
    *,
    refuse_circle: bool = True,
) -> int | None:
    """Link two entries. Return the step, if one was needed."""
    kind = normalize_relation(relation_type)
    if not kind or len(kind) > MAX_NAME:
        raise InvalidInput(f"A relation type needs 1 to {MAX_NAME} characters, such as 'related'.")
    if source_id == target_id:
        raise InvalidInput(f"#{source_id} cannot be linked to itself: name two different entries.")
    kind = incoming(kind).text
    with step(db, actor) as current:
        entries.require(db, [source_id, target_id])
        checked = refuse_circle and kind == SUPERSEDES
        if checked and db.value(_SUPERSEDES_TRANSITIVELY, target_id, source_id):
            raise InvalidInput(
                f"#{target_id} already supersedes #{source_id}: remove that link first."
            )
        if not (kind == RELATED and are_linked(db, target_id, source_id, kind)):
            put_link(db, Link(source_id, target_id, kind, created_at or times.now()))
    return current.id


def unlink(
    db: Database, actor: Actor, source_id: int, target_id: int, relation_type: str | None = None
) -> int | None:
    """Remove the links of that type, or all, from source to target. `related` has no direction."""
    spellings = (relation_type, normalize_relation(relation_type or ""))
    with step(db, actor) as current:
        back = [old for old in links_from(db, target_id) if old.relation_type == RELATED]
        for old in (*links_from(db, source_id), *back):
            between = {old.source_id, old.target_id} == {source_id, target_id}
            if between and (relation_type is None or old.relation_type in spellings):
                drop_link(db, old)
    return current.id


def put_link(db: Database, new: Link) -> None:
    """Insert a link without any checks, unless it exists."""
    if are_linked(db, new.source_id, new.target_id, new.relation_type):
        return
    pair_taken = db.value(
        "SELECT 1 FROM memory_relations WHERE source_id = ? AND target_id = ?",
        new.source_id,
        new.target_id,
    )
    db.execute(
        f"INSERT INTO {'recall_links' if pair_taken else 'memory_relations'}"
        "(source_id, target_id, relation_type, created_at) VALUES (?, ?, ?, ?)",
        (new.source_id, new.target_id, new.relation_type, new.created_at),
    )


def drop_link(db: Database, old: Link) -> None:
    """Delete one link, keeping the pair's links of other types."""
    # The pair's other types are put back, so that one of them is in the table specwright reads.
    kept = [
        other
        for other in links_from(db, old.source_id)
        if other.target_id == old.target_id and other.relation_type != old.relation_type
    ]
    for table in ("memory_relations", "recall_links"):
        db.execute(
            f"DELETE FROM {table} WHERE source_id = ? AND target_id = ?",
            (old.source_id, old.target_id),
        )
    for other in kept:
        put_link(db, other)


def are_linked(db: Database, source_id: int, target_id: int, relation_type: str) -> bool:
    sql = (
        "SELECT 1 FROM recall_all_links WHERE source_id = ? AND target_id = ? AND relation_type = ?"
    )
    return bool(db.value(sql, source_id, target_id, relation_type))


def links_by_uid(db: Database, entry_id: int) -> list[tuple[str, str, str]]:
    """List the type, the target's uid and the time of each link that starts at an entry."""
    rows = db.rows(
        "SELECT DISTINCT CAST(relation_type AS TEXT), uid, CAST(created_at AS TEXT)"
        " FROM recall_all_links CROSS JOIN recall_entries ON id = target_id"
        " WHERE source_id = ? AND target_id != source_id ORDER BY 1, 2",
        entry_id,
    )
    return [(kind, safe_uid(uid), at) for kind, uid, at in rows]

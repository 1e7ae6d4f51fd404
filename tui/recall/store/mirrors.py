"""Which entry mirrors which record of a source, and the links that those records ask for."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from recall.store.connection import Database

# A link that a record asks for: its type, the name at its other end, and whether it is incoming.
LinkRequest = tuple[str, str, bool]


class Mirror(NamedTuple):
    """A row of recall_mirrors; the schema explains its columns."""

    identity: str
    source: str
    file: str
    part: str
    entry_id: int
    version: str = ""
    body: str | None = None
    base: str = "{}"
    line: int | None = None
    retired: bool = False
    archived_at: str | None = None

    @property
    def is_gone(self) -> bool:
        """Whether its record has left the source, and is not just archived there."""
        return bool(self.retired) and not self.version

    def archived_by_sync(self, archived_at: str | None) -> bool:
        """Tell sync's archiving, which it may take back, from the user's, which stands."""
        return bool(self.retired) and archived_at is not None and archived_at == self.archived_at


class OutdatedLink(NamedTuple):
    """A requested link whose other end is not the entry that now has the requested name."""

    id: int
    entry_id: int
    relation_type: str
    incoming: bool
    other_id: int | None
    made: bool
    wanted_id: int | None


# The version of a row that has yet to be written at its new place.
MOVED = "moved"
# The version of a record that is stored without its purged sentences starts with this.
CUT = "cut"
_IS_GONE = "(retired AND version = '')"
_SELECT = f"SELECT {', '.join(Mirror._fields)} FROM recall_mirrors"
_IN_NOTES = """
    FROM recall_mirrors m CROSS JOIN recall_sources s ON s.id = m.source
    WHERE m.body IS NOT NULL AND NOT m.retired AND s.accepted
"""
_SUPERSEDED_AT_THE_SOURCE = """
    SELECT CASE WHEN incoming THEN entry_id ELSE other_id END FROM recall_mirror_links
    WHERE relation_type = 'supersedes' AND other_id IS NOT NULL
"""
_OUTDATED_LINKS = """
    SELECT id, entry_id, relation_type, incoming, other_id, made, (
        SELECT n.entry_id FROM recall_mirror_names n
        CROSS JOIN recall_entries e ON e.id = n.entry_id
        WHERE n.name = l.name ORDER BY e.archived, n.rank, n.entry_id LIMIT 1
    ) AS wanted_id
    FROM recall_mirror_links l
    WHERE source = ? AND id > ? AND (wanted_id IS NOT other_id OR name = '')
    ORDER BY id LIMIT 500
"""


def find(db: Database, identity: str, file: str = "", part: str = "") -> Mirror | None:
    """Find a mirror by identity, or as the same record of the same file in another source."""
    found = db.rows(f"{_SELECT} WHERE identity = ?", identity)
    if file and not found:
        found = db.rows(f"{_SELECT} WHERE file = ? AND part = ?", file, part)
    return Mirror(*found[0]) if found else None


def has_notes(db: Database, source: str | None = None) -> bool:
    """Tell whether any note was ever mirrored or, of one source, is mirrored now."""
    sql = "SELECT 1 FROM recall_mirrors WHERE body IS NOT NULL"
    if source is None:
        return bool(db.value(f"{sql} LIMIT 1"))
    return bool(db.value(f"{sql} AND source = ? AND NOT {_IS_GONE} LIMIT 1", source))


def of_note(db: Database, file: str, *, gone_too: bool = False) -> list[Mirror]:
    sql = f"{_SELECT} WHERE file = ? AND body IS NOT NULL AND (? OR NOT {_IS_GONE}) ORDER BY line"
    return [Mirror(*row) for row in db.rows(sql, file, gone_too)]


def gone_from(db: Database, source: str, limit: int) -> list[Mirror]:
    """List the rows whose sections have left a source's notes, the latest first."""
    sql = f"{_SELECT} WHERE source = ? AND body IS NOT NULL AND {_IS_GONE} ORDER BY rowid DESC"
    return [Mirror(*row) for row in db.rows(f"{sql} LIMIT ?", source, limit)]


def with_body(db: Database, body: str, *, gone: bool = False) -> list[Mirror]:
    """List the rows whose text has this digest, and is still in its file or else `gone`."""
    sql = f"{_SELECT} WHERE body = ? AND {_IS_GONE} = ? ORDER BY rowid DESC LIMIT 100"
    return [Mirror(*row) for row in db.rows(sql, body, gone)]


def live_in_file(db: Database, file: str) -> Iterator[tuple[str, str]]:
    """Yield the identity and source of each of a file's records that is not retired."""
    sql = (
        "SELECT identity, source, part FROM recall_mirrors"
        " WHERE file = ? AND part > ? AND NOT retired ORDER BY part LIMIT 1000"
    )
    last = ""
    while page := db.rows(sql, file, last):
        last = page[-1][2]
        yield from ((identity, source) for identity, source, _ in page)


def first_lines(db: Database, file: str) -> list[tuple[int, int]]:
    """List the line and the entry of each record that a file holds, though that entry is gone."""
    sql = "SELECT coalesce(line, 1), entry_id FROM recall_mirrors WHERE file = ? AND NOT retired"
    return sorted(db.rows(sql, file))


def files_with_purged(db: Database) -> set[str]:
    """List the files that held purged text when they were last read."""
    sql = (
        "SELECT file FROM recall_purged JOIN recall_mirrors USING (entry_id) WHERE NOT retired"
        f" UNION SELECT file FROM recall_mirrors WHERE version GLOB '{CUT}*'"
    )
    return set(db.column(sql))


def has_other_parts(db: Database, file: str, part: str) -> bool:
    """Tell whether a note has a record besides this one that is not retired."""
    sql = "SELECT 1 FROM recall_mirrors WHERE file = ? AND part != ? AND NOT retired LIMIT 1"
    return bool(db.value(sql, file, part))


def forget(db: Database, mirror: Mirror) -> None:
    db.execute("DELETE FROM recall_mirrors WHERE identity = ?", (mirror.identity,))


def save(db: Database, rows: Iterable[Mirror]) -> None:
    marks = ", ".join("?" * len(Mirror._fields))
    db.executemany(f"INSERT OR REPLACE INTO recall_mirrors VALUES ({marks})", rows)


def move(db: Database, row: Mirror | None, place: Mirror) -> None:
    """Clear a record's place, and put a row there. One that held it is left without a record.

    The row is found by what clearing does not change, so moves can be made in any order.
    """
    own = row and db.value(
        "SELECT rowid FROM recall_mirrors WHERE entry_id = ? AND file = ? AND body IS ?"
        " ORDER BY identity != ? LIMIT 1",
        *(row.entry_id, row.file, row.body, row.identity),
    )
    if row and own is None:  # another sync was quicker
        return
    db.execute(
        "UPDATE recall_mirrors SET identity = hex(randomblob(16)), part = hex(randomblob(16))"
        " WHERE (identity = ? OR (file = ? AND part = ?)) AND rowid IS NOT ?",
        (place.identity, place.file, place.part, own),
    )
    db.execute(
        "UPDATE recall_mirrors SET identity = ?, source = ?, file = ?, part = ?,"
        " version = CASE version WHEN '' THEN '' ELSE ? END WHERE rowid = ?",
        (*place[:4], MOVED, own),
    )


def is_mirror(db: Database, entry_id: int) -> bool:
    return bool(db.value("SELECT 1 FROM recall_mirrors WHERE entry_id = ?", entry_id))


def is_in_a_note(db: Database, entry_id: int) -> bool:
    """Tell whether a Markdown file that is kept in sync still holds this entry's record."""
    return bool(db.value(f"SELECT 1 {_IN_NOTES} AND m.entry_id = ?", entry_id))


def of_entry(db: Database, entry_id: int) -> Mirror | None:
    found = db.rows(f"{_SELECT} WHERE entry_id = ? ORDER BY retired LIMIT 1", entry_id)
    return Mirror(*found[0]) if found else None


def diverged(db: Database) -> list[int]:
    """List the entries that were edited, hidden or deleted here while a note still holds them."""
    return db.column(
        f"SELECT m.entry_id {_IN_NOTES} AND NOT EXISTS ("
        " SELECT 1 FROM recall_entries r WHERE r.id = m.entry_id AND NOT (detached OR archived)"
        f" AND (NOT superseded OR r.id IN ({_SUPERSEDED_AT_THE_SOURCE})))"
    )


def imported_entries(db: Database, origin_path: str) -> dict[str, list[int]]:
    """Map topics to this file's entries that arrived by import, and that sync has not met."""
    found: dict[str, list[int]] = {}
    for topic, entry_id in db.rows(
        "SELECT e.topic, r.id FROM recall_entries r CROSS JOIN memory_entries e ON e.id = r.id"
        " WHERE r.origin_path = ? AND r.id NOT IN (SELECT entry_id FROM recall_mirrors)",
        origin_path,
    ):
        found.setdefault(topic, []).append(entry_id)
    return found


def move_lines(db: Database, moves: Iterable[tuple[int | None, int]]) -> None:
    """Update line numbers from `(line, entry id)`. Call it outside a step: it is no revision."""
    db.executemany("UPDATE recall_entries SET origin_line = ? WHERE id = ?", moves)


def set_names(db: Database, entry_id: int, names: Sequence[str]) -> None:
    """Replace the names by which other records can link to an entry."""
    db.execute("DELETE FROM recall_mirror_names WHERE entry_id = ?", (entry_id,))
    add_names(db, {entry_id: names})


def add_names(db: Database, names: Mapping[int, Sequence[str]]) -> None:
    """Add names for each entry id, the best first."""
    db.executemany(
        "INSERT OR IGNORE INTO recall_mirror_names VALUES (?, ?, ?)",
        [
            (entry_id, name, rank)
            for entry_id, own in names.items()
            for rank, name in enumerate(own)
        ],
    )


def links_by_hand(db: Database, entry_id: int) -> list[tuple[int, int, str]]:
    """List the source, target and type of each of an entry's links that no record asks for."""
    return db.rows(
        "SELECT source_id, target_id, relation_type FROM recall_all_links l"
        " WHERE (source_id = ?1 OR target_id = ?1) AND NOT EXISTS ("
        "  SELECT 1 FROM recall_mirror_links WHERE entry_id IN (source_id, target_id)"
        "  AND other_id = source_id + target_id - entry_id AND relation_type = l.relation_type)",
        entry_id,
    )


def set_link_requests(
    db: Database, entry_id: int, source: str, wanted: Iterable[LinkRequest]
) -> None:
    """Replace an entry's link requests. A dropped one loses its name until it is resolved."""
    sql = "SELECT id, relation_type, name, incoming FROM recall_mirror_links WHERE entry_id = ?"
    had = {
        (kind, name, bool(incoming)): row for row, kind, name, incoming in db.rows(sql, entry_id)
    }
    new = [(entry_id, source, request) for request in wanted if not had.pop(request, None)]
    for row in had.values():
        db.execute(
            "UPDATE recall_mirror_links SET name = '', source = ? WHERE id = ?", (source, row)
        )
    add_link_requests(db, new)


def add_link_requests(db: Database, requests: Iterable[tuple[int, str, LinkRequest]]) -> None:
    """Add link requests, each with the id and the source of the entry that makes it."""
    db.executemany(
        "INSERT INTO recall_mirror_links(entry_id, source, relation_type, name, incoming)"
        " VALUES (?, ?, ?, ?, ?)",
        [(entry_id, source, *request) for entry_id, source, request in requests],
    )


def outdated_links(db: Database, source: str) -> Iterator[OutdatedLink]:
    """Yield a source's link requests that have to be resolved again."""
    last = 0
    while page := db.rows(_OUTDATED_LINKS, source, last):
        last = page[-1][0]
        yield from (OutdatedLink(*row) for row in page)


def hand_over_link(db: Database, link: OutdatedLink) -> bool:
    """Make another record that asks for the same link its owner. Tell whether there is one."""
    cursor = db.execute(
        "UPDATE recall_mirror_links SET made = 1 WHERE id != ?1 AND relation_type = ?2 AND ("
        " (entry_id = ?3 AND other_id = ?4 AND incoming = ?5)"
        " OR (entry_id = ?4 AND other_id = ?3 AND incoming != ?5))",
        (link.id, link.relation_type, link.entry_id, link.other_id, link.incoming),
    )
    return cursor.rowcount > 0


def resolve_link(db: Database, link: OutdatedLink, made: bool) -> None:
    """Record where a request now points, and whether sync `made` the link itself."""
    if link.wanted_id is None:
        db.execute("DELETE FROM recall_mirror_links WHERE id = ? AND name = ''", (link.id,))
    db.execute(
        "UPDATE recall_mirror_links SET other_id = ?1, made = ?2 WHERE id = ?3"
        " AND other_id IS NOT ?1",
        (link.wanted_id, made, link.id),
    )

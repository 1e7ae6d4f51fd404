"""Writing an entry's values into the tables exactly as given. writing.py applies the rules."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any

from recall.model.entry import Changes, Draft, Origin
from recall.store.connection import IN_LIST, Database, json_list

_CORE_COLUMNS = (
    *("project_id", "topic", "summary", "details", "source", "importance"),
    *("created_at", "updated_at", "archived_at", "access_count", "last_accessed_at"),
)
_OUR_COLUMNS = ("uid", "pinned", "category", "agent", "observed_at", "found_at")
_core_values = attrgetter(*_CORE_COLUMNS)


def insert(db: Database, drafts: Sequence[Draft], first_id: int | None = None) -> range:
    """Insert up to a few dozen drafts. One statement sets up its triggers only once."""
    row = ", ?" * len(_CORE_COLUMNS)
    last_id = db.execute(
        f"INSERT INTO memory_entries(id, {', '.join(_CORE_COLUMNS)})"
        f" VALUES (?{row}){f', (NULL{row})' * (len(drafts) - 1)}",
        [first_id, *(value for draft in drafts for value in _core_values(draft))],
    ).lastrowid
    assert last_id is not None
    ids = range(last_id - len(drafts) + 1, last_id + 1)
    added = list(zip(ids, drafts, strict=True))
    _annotate(db, added)
    names = dict.fromkeys(name for draft in drafts for name in draft.tags)
    sql = "SELECT value, t.id FROM json_each(?) CROSS JOIN memory_tags t ON name = value"
    known = dict(db.rows(sql, json_list(names))) if names else {}
    tag_ids = {name: known.get(name) or _tag_id(db, name) for name in names}
    _attach_tags(db, [(id_, tag_ids[name]) for id_, draft in added for name in draft.tags])
    return ids


def _annotate(db: Database, added: Sequence[tuple[int, Draft]]) -> None:
    """Set our own columns of new entries. Those that set the same ones share a statement."""
    groups: dict[tuple[str, ...], list[Any]] = {}
    for entry_id, draft in added:
        ours = {name: value for name in _OUR_COLUMNS if (value := getattr(draft, name))}
        if draft.origin:
            ours |= _origin(draft.origin)
        if ours:
            groups.setdefault(tuple(ours), []).extend((entry_id, *ours.values()))
    for names, values in groups.items():
        rows = [f"(?{', ?' * len(names)})"] * (len(values) // (len(names) + 1))
        columns = (f"column{number + 2}" for number in range(len(names)))
        db.execute(
            f"WITH given AS (VALUES {', '.join(rows)})"
            f" UPDATE recall_entries SET ({', '.join(names)}) ="
            f" (SELECT {', '.join(columns)} FROM given WHERE column1 = id)"
            " WHERE id IN (SELECT column1 FROM given)",
            values,
        )


def put(db: Database, entry_id: int, changes: Changes) -> None:
    """Update an entry's fields.

    The order matters: `updated_at` alone makes no revision, and new text detaches a mirror.
    """
    values: dict[str, Any] = dict(changes)
    if "tags" in changes:
        tag_ids = [_tag_id(db, name) for name in changes["tags"]]
        db.execute(
            f"DELETE FROM memory_entry_tags WHERE entry_id = ? AND tag_id NOT {IN_LIST}",
            (entry_id, json_list(tag_ids)),
        )
        _attach_tags(db, [(entry_id, tag_id) for tag_id in tag_ids])
    for table, columns in (("recall_entries", _OUR_COLUMNS), ("memory_entries", _CORE_COLUMNS)):
        _update(db, table, entry_id, {name: values[name] for name in columns if name in values})
    if "origin" in changes:
        _update(db, "recall_entries", entry_id, _origin(changes["origin"]))


def adopt_tags(db: Database, entry_id: int, names: tuple[str, ...]) -> None:
    """Mark tags that sync once gave as the user's own, so that sync never removes them."""
    db.execute(
        f"UPDATE recall_derived_tags SET adopted = 1 WHERE entry_id = ? AND tag_id {IN_LIST}",
        (entry_id, json_list(_tag_id(db, name) for name in names)),
    )


def respell_tag(db: Database, name: str) -> None:
    """Change the case in which an existing tag is spelt."""
    db.execute("UPDATE memory_tags SET name = ? WHERE id = ?", (name, known_tag(db, name)))


def remove(db: Database, entry_id: int) -> None:
    db.execute("DELETE FROM memory_entries WHERE id = ?", (entry_id,))


def _update(db: Database, table: str, entry_id: int, values: dict[str, Any]) -> None:
    if values:
        assignments = ", ".join(f"{name} = ?" for name in values)
        db.execute(f"UPDATE {table} SET {assignments} WHERE id = ?", (*values.values(), entry_id))


def _origin(origin: Origin | None) -> dict[str, Any]:
    return {
        "origin_tool": origin and origin.tool,
        "origin_path": origin and origin.path,
        "origin_line": origin and origin.line,
        "origin_scope": origin and origin.scope,
        "detached": bool(origin and origin.detached),
    }


def known_tag(db: Database, name: str) -> int | None:
    """Find a tag's id, ignoring case."""
    tag_id: int | None = db.value("SELECT id FROM memory_tags WHERE name = ?", name)
    # The table is case-blind for ASCII alone.
    if tag_id is None and any(c.lower() != c.upper() for c in name if not c.isascii()):
        tag_id = db.value(
            "SELECT t.id FROM json_each(?) CROSS JOIN memory_tags t"
            " ON name >= value AND name < value || char(1114111)"
            " WHERE casefold(CAST(name AS TEXT)) = ?",
            json_list({name[0], name[0].upper()[0], name[0].casefold()[0]}),
            name.casefold(),
        )
    return tag_id


def _tag_id(db: Database, name: str) -> int:
    """Find a tag's id, creating the tag if it is new."""
    sql = "INSERT INTO memory_tags(name) VALUES (?)"
    return known_tag(db, name) or db.execute(sql, (name,)).lastrowid or 0


def _attach_tags(db: Database, pairs: list[tuple[int, int]]) -> None:
    """Insert `(entry id, tag id)` pairs."""
    if pairs:
        db.execute(
            "INSERT OR IGNORE INTO memory_entry_tags(entry_id, tag_id)"
            " SELECT json_extract(value, '$[0]'), json_extract(value, '$[1]') FROM json_each(?)",
            (json_list(pairs),),
        )

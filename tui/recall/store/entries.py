"""Reading and counting entries, and recording that one was used."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from recall.model import times
from recall.model.entry import LEVELS, Entry, Origin
from recall.model.errors import NotFound, StoreError
from recall.model.gates import STAND_IN_UID, safe_uid
from recall.model.view import Filters, Sort, SortKey
from recall.store import specwright
from recall.store.connection import IN_LIST, Database, json_list
from recall.store.filters import (
    BY_TEXT,
    CANONICAL_PROJECT,
    counter_condition,
    holders_of,
    order_by,
    row_conditions,
    where,
)

_PLAIN_COLUMNS = (
    *("id", "project_id", "topic", "summary", "details", "source", "category", "agent"),
    *("created_at", "updated_at", "archived_at", "access_count", "last_accessed_at"),
    *("observed_at", "revision"),
)
_COLUMNS = (
    *_PLAIN_COLUMNS,
    *("uid", "level", "pinned", "superseded", "tags", "derived_tags", "found_at"),
    *("origin_tool", "origin_path", "origin_line", "origin_scope", "detached"),
)
_BATCH = 200


def entry_from(row: Mapping[str, Any], tags: Iterable[str]) -> Entry:
    """Build an entry from a row of `recall_rows`, or from the same columns in a revision."""
    tool, tags, derived = row["origin_tool"], tuple(tags), row.get("derived_tags")
    place = row["origin_path"], row["origin_line"], bool(row["detached"]), row.get("origin_scope")
    return Entry(
        **{name: row[name] for name in _PLAIN_COLUMNS},
        uid=safe_uid(row["uid"] or ""),
        importance=LEVELS[row["level"]],
        pinned=bool(row["pinned"]),
        superseded=bool(row["superseded"]),
        found_at=row.get("found_at"),
        tags=tags,
        derived_tags=tuple(tag for tag in derived or () if tag in tags),
        origin=tool and Origin(tool, *place),
    )


def many(db: Database, ids: Sequence[int], details_limit: int | None = None) -> list[Entry]:
    """Read those of `ids` that exist, in that order. `details_limit` truncates the details."""
    columns = ", ".join(_COLUMNS)
    if details_limit is not None:
        columns = columns.replace("details", f"substr(details, 1, {int(details_limit)})")
    found = {}
    for values in db.rows(f"SELECT {columns} FROM recall_rows WHERE id {IN_LIST}", json_list(ids)):
        row = dict(zip(_COLUMNS, values, strict=True))
        row["derived_tags"] = row["derived_tags"] and json.loads(row["derived_tags"])
        found[row["id"]] = entry_from(row, json.loads(row["tags"]))
    return [found[entry_id] for entry_id in ids if entry_id in found]


def find(db: Database, entry_id: int) -> Entry | None:
    """Read an entry, or return None."""
    return next(iter(many(db, [entry_id])), None)


def get(db: Database, entry_id: int) -> Entry:
    """Read an entry, or raise NotFound."""
    if (entry := find(db, entry_id)) is None:
        raise _no_such_entry(entry_id)
    return entry


def require(db: Database, ids: Sequence[int]) -> None:
    """Raise NotFound unless all of these entries exist."""
    sql = "SELECT key FROM json_each(?) WHERE value NOT IN (SELECT id FROM recall_entries) LIMIT 1"
    if (missing := db.value(sql, json_list(ids))) is not None:
        raise _no_such_entry(ids[missing])


def id_for_uid(db: Database, uid: str) -> int | None:
    """Find an entry by its uid. One that holds a secret is the same as its stand-in."""
    uid = safe_uid(uid)
    found: int | None = db.value("SELECT id FROM recall_entries WHERE uid = ?", uid)
    if found is None and uid.startswith(STAND_IN_UID):  # an older release may have stored it whole
        sql = "SELECT id, uid FROM recall_entries WHERE uid GLOB '*[^0-9a-f]*' AND uid NOT LIKE ?"
        others = db.rows(sql, f"{STAND_IN_UID}%")
        return next((entry_id for entry_id, each in others if safe_uid(each) == uid), None)
    return found


def ids_for_uids(db: Database, wanted: Sequence[str]) -> dict[str, int]:
    """Do what `id_for_uid` does for many uids, leaving out those that no entry has."""
    sql = f"SELECT uid, id FROM recall_entries WHERE uid {IN_LIST}"
    found = dict(db.rows(sql, json_list(wanted))) if wanted else {}
    stand_ins = (uid for uid in wanted if safe_uid(uid).startswith(STAND_IN_UID))
    return found | {uid: id_ for uid in stand_ins if (id_ := id_for_uid(db, uid))}


def uids(db: Database, ids: Iterable[int]) -> dict[int, str]:
    return dict(db.rows(f"SELECT id, uid FROM recall_entries WHERE id {IN_LIST}", json_list(ids)))


def by_uid(db: Database, uid: str) -> Entry | None:
    entry_id = id_for_uid(db, uid)
    return None if entry_id is None else find(db, entry_id)


def matching_ids(
    db: Database, filters: Filters, sort: Sort | None = None, limit: int = -1, offset: int = 0
) -> list[int]:
    """List the ids of the entries that pass the filters, by default the latest updated first."""
    condition = where(filters)
    # No index has a text's order, and in the order of one each look-up would read another page.
    scan = "NOT INDEXED" if sort and sort.key in BY_TEXT and not row_conditions(filters) else ""
    return db.column(
        f"SELECT r.id FROM recall_entries r {scan} WHERE {condition.sql}"
        f" ORDER BY {order_by(sort)} LIMIT ? OFFSET ?",
        *condition.arguments,
        limit,
        offset,
    )


def matching_ids_csv(db: Database, filters: Filters) -> str:
    """Return the matching ids, unordered, in one comma-separated text: far faster than rows."""
    condition = where(filters)
    sql = f"SELECT group_concat(r.id) FROM recall_entries r WHERE {condition.sql}"
    return db.value(sql, *condition.arguments) or ""


def tagged_ids_csv(db: Database, tag: str) -> str:
    """Return the ids of all entries with a tag, which takes no look-up for each."""
    query = holders_of(tag)
    return db.value(f"SELECT group_concat(entry_id) FROM ({query.sql})", *query.arguments) or ""


def sorted_ids_csv(db: Database, ids_csv: str, sort: Sort) -> str:
    """Put those of these comma-separated ids that exist in order."""
    sql = (
        "SELECT group_concat(id) FROM (SELECT r.id FROM json_each(?) j"
        f" CROSS JOIN recall_entries r ON r.id = j.value ORDER BY {order_by(sort)} LIMIT -1)"
    )
    return db.value(sql, f"[{ids_csv}]") or ""


def ids_by_project(db: Database, ids: Sequence[int]) -> dict[str, list[int]]:
    """Group entries by their project's canonical name. Global entries are under ""."""
    sql = f"SELECT {CANONICAL_PROJECT}, id FROM recall_entries r WHERE id {IN_LIST} ORDER BY id"
    grouped: dict[str, list[int]] = {}
    for project, entry_id in db.rows(sql, json_list(ids)):
        grouped.setdefault(project, []).append(entry_id)
    return grouped


def ids_within_size(db: Database, ids: Sequence[int], total: int, max_each: int) -> list[int]:
    """Take the first `ids` whose texts fit in `total` characters, each capped at `max_each`."""
    sql = "SELECT length(summary) + coalesce(length(details), 0) FROM memory_entries WHERE id = ?"
    for taken, entry_id in enumerate(ids):
        total -= min(db.value(sql, entry_id) or 0, max_each)
        if total < 0:
            return list(ids[:taken])
    return list(ids)


def changed_since(db: Database, changes: int, limit: int) -> list[int]:
    """List the entries revised since `metadata.last_change` returned `changes`."""
    sql = "SELECT id FROM recall_entries WHERE revision > 0 AND revision > ? LIMIT ?"
    return db.column(sql, changes, limit)


def listing(db: Database, filters: Filters, limit: int = 20) -> list[Entry]:
    """Read the latest updated of the entries that pass the filters."""
    with db.snapshot():
        return many(db, matching_ids(db, filters, limit=limit))


def each(db: Database, filters: Filters) -> Iterator[Entry]:
    """Yield the entries that pass the filters in order of id, holding only a few at a time."""
    ids = matching_ids(db, filters, Sort(SortKey.ID, reverse=True))
    for start in range(0, len(ids), _BATCH):
        yield from many(db, ids[start : start + _BATCH])


def count(db: Database, filters: Filters) -> int:
    """Count the entries that pass the filters, from the counters where they can answer."""
    if paths := filters.without_origin_paths:  # the few that are left out are quicker to count
        rest = replace(filters, without_origin_paths=())
        condition = where(rest)
        sql = (
            "SELECT count(*) FROM recall_entries r INDEXED BY recall_by_origin"
            f" WHERE r.origin_path {IN_LIST} AND NOT r.detached AND {condition.sql}"
        )
        return count(db, rest) - int(db.value(sql, json_list(paths), *condition.arguments))
    if row_conditions(filters):
        condition, source = where(filters), "count(*) FROM recall_entries"
    else:
        condition, source = counter_condition(filters), "sum(entries) FROM recall_counts"
    return db.value(f"SELECT {source} r WHERE {condition.sql}", *condition.arguments) or 0


def retired_ids(db: Database, archived_too: bool) -> list[int]:
    """List the superseded entries, and optionally the archived ones too."""
    sql = "SELECT json_group_array(id) FROM recall_entries WHERE superseded = 1"
    return list(json.loads(db.value(f"{sql} OR archived = 1" if archived_too else sql)))


def serious_conflicts(db: Database, ids: Sequence[int]) -> dict[int, list[tuple[bool, str, str]]]:
    """List each entry's open conflicts that are severe or contradict the code.

    Each is a tuple: whether its severity is high, what the entry says, and the finding.
    """
    found: dict[int, list[tuple[bool, str, str]]] = {}
    for entry_id, high, says, finding in db.rows(
        "SELECT entry_id, severity = 'high' AS high, json_extract(report, '$.memory_says'),"
        " json_extract(report, '$.description') FROM recall_conflicts"
        f" WHERE NOT dismissed AND entry_id {IN_LIST}"
        " AND (high OR json_extract(report, '$.trust_source') = 'source code')",
        json_list(ids),
    ):
        found.setdefault(entry_id, []).append((bool(high), says, finding))
    return found


def touch(db: Database, ids: Iterable[int], wait: float = 0.03) -> None:
    """Count one access to each entry, or as many as a Counter gives.

    If the store is locked, the counts are kept and saved with the next call.
    """
    unsaved = db.attached(_UnsavedAccesses)
    unsaved.update(ids if isinstance(ids, Counter) else set(ids))
    if not unsaved or db.read_only:
        return
    with suppress(StoreError):
        with db.transaction(wait, derived=True), specwright.skip_index_updates(db):
            for accesses in set(unsaved.values()):
                alike = json_list(i for i in unsaved if unsaved[i] == accesses)
                db.execute(
                    "UPDATE memory_entries SET access_count = coalesce(access_count, 0) + ?,"
                    f" last_accessed_at = ? WHERE id {IN_LIST}",
                    (accesses, times.now(), alike),
                )
        unsaved.clear()


def _no_such_entry(entry_id: int) -> NotFound:
    return NotFound(f"There is no entry #{entry_id}: search for it to find its id.")


class _UnsavedAccesses(Counter[int]):
    """The accesses that a connection could not save yet, by entry id."""

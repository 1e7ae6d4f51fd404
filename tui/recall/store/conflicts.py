"""The conflicts that the last check found, and those that the user has dismissed."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict

from recall.model.conflict import (
    Conflict,
    ConflictKind,
    Fix,
    Severity,
    Trust,
    merge_copies,
    worst_first,
)
from recall.model.history import Actor
from recall.model.view import Scope
from recall.store import metadata
from recall.store.connection import IN_LIST, Database, json_list
from recall.store.filters import in_scope
from recall.store.steps import step
from recall.store.turns import give_way

_OPEN = "FROM recall_conflicts c WHERE NOT dismissed"
_BATCH = 500


def for_entry(db: Database, entry_id: int) -> list[Conflict]:
    """List an entry's open conflicts, worst first."""
    return _parse_reports(db.column(f"SELECT report {_OPEN} AND entry_id = ?", entry_id))


def worst_severities(db: Database, ids: Iterable[int]) -> dict[int, Severity]:
    """Map each of these entries that has an open conflict to its worst severity."""
    sql = f"SELECT entry_id, max(severity = 'high') {_OPEN} AND entry_id {IN_LIST} GROUP BY 1"
    return {
        entry_id: Severity.HIGH if high else Severity.MEDIUM
        for entry_id, high in db.rows(sql, json_list(ids))
    }


def open_conflicts(db: Database, scope: Scope) -> list[Conflict]:
    """List the open conflicts in a scope, worst first, with the copies of each under it."""
    within = in_scope(scope)
    sql = (
        f"SELECT report {_OPEN} AND EXISTS"
        f" (SELECT 1 FROM recall_entries r WHERE r.id = c.entry_id AND {within.sql})"
    )
    return merge_copies(map(_parse_report, db.column(sql, *within.arguments)))


def is_open(db: Database, conflict: Conflict) -> bool:
    sql = f"SELECT 1 {_OPEN} AND entry_id = ? AND key = ?"
    return bool(db.value(sql, conflict.entry_id, conflict.key))


def undismissed(db: Database, found: Iterable[Conflict]) -> list[Conflict]:
    """Leave out the conflicts that the user has dismissed."""
    dismissed = set(db.column("SELECT key FROM recall_dismissals"))
    return [conflict for conflict in found if conflict.key not in dismissed]


def dismiss(db: Database, actor: Actor, conflict: Conflict) -> int | None:
    """Dismiss a conflict and its copies for good, and return the step that undoes it.

    The step holds a revision that changes nothing. When it is undone, a trigger reopens the
    conflict.
    """
    with step(db, actor) as current:
        for each in conflict.with_copies:
            db.execute("INSERT INTO recall_record VALUES (?, NULL, 0, 1)", (each.entry_id,))
            db.execute(
                "INSERT OR IGNORE INTO recall_dismissals VALUES (?, ?)", (each.key, current.id)
            )
            db.execute(
                "UPDATE recall_conflicts SET dismissed = 1, closed_by = ?"
                " WHERE entry_id = ? AND key = ?",
                (current.id, each.entry_id, each.key),
            )
    return current.id


def close(db: Database, entry_ids: Iterable[int]) -> list[Conflict]:
    """Close these entries' conflicts in the open step, and return them."""
    found = [conflict for entry_id in entry_ids for conflict in for_entry(db, entry_id)]
    closed = [(conflict.entry_id,) for conflict in found]
    db.executemany("INSERT INTO recall_close_conflicts VALUES (?, 1)", closed)
    return found


def closed_by(db: Database, step_id: int) -> list[Conflict]:
    sql = "SELECT report FROM recall_conflicts WHERE closed_by = ?"
    return _parse_reports(db.column(sql, step_id))


def put(db: Database, found: Iterable[Conflict]) -> None:
    """Save conflicts as open, unless they have been dismissed."""
    db.executemany(
        "INSERT OR REPLACE INTO recall_conflicts(entry_id, key, severity, report, other_id)"
        " SELECT ?, ?2, ?, ?, ? WHERE ?2 NOT IN (SELECT key FROM recall_dismissals)",
        [(c.entry_id, c.key, c.severity.value, _to_report(c), c.other_id) for c in found],
    )


def save_run(
    db: Database,
    revisions: Mapping[int, int],
    found: Sequence[Conflict],
    kinds: Sequence[ConflictKind] = tuple(ConflictKind),
) -> bool:
    """Replace the checked entries' open conflicts of these `kinds`. Tell if anything changed.

    `revisions` maps each checked entry to the revision that was read. An entry that has changed
    since is left for the next run. The work is split into short transactions.
    """
    fresh = {(conflict.entry_id or 0, conflict.key): conflict for conflict in found}
    outdated = []
    for entry_id, key, other_id, report in db.rows(
        f"SELECT entry_id, key, other_id, report {_OPEN}"
        f" AND json_extract(report, '$.kind') {IN_LIST}",
        json_list(kinds),
    ):
        if (same := fresh.get((entry_id, key))) and _to_report(same) == report:
            del fresh[entry_id, key]
        elif not same and entry_id in revisions and (other_id or entry_id) in revisions:
            outdated.append((entry_id, key))
    new = list(fresh.values())
    for start in range(0, max(len(outdated), len(new)), _BATCH):
        give_way(db)
        with db.transaction(derived=True):
            gone = outdated[start : start + _BATCH]
            db.executemany("DELETE FROM recall_conflicts WHERE entry_id = ? AND key = ?", gone)
            put(db, _still_current(db, revisions, new[start : start + _BATCH]))
            metadata.note_change(db)
    return bool(outdated or new)


def _still_current(
    db: Database, revisions: Mapping[int, int], found: Sequence[Conflict]
) -> list[Conflict]:
    ids = {party for c in found for party in (c.entry_id, c.other_id) if party}
    sql = (
        f"SELECT id, revision FROM recall_entries WHERE id {IN_LIST}"
        " AND (NOT superseded OR origin_path IS NOT NULL)"
    )
    unchanged = {i for i, revision in db.rows(sql, json_list(ids)) if revisions[i] == revision}
    return [c for c in found if {c.entry_id, c.other_id or c.entry_id} <= unchanged]


def _to_report(conflict: Conflict) -> str:
    fields = asdict(conflict)
    del fields["copies"]
    return json.dumps(fields, ensure_ascii=False)


def _parse_reports(reports: Iterable[str]) -> list[Conflict]:
    return sorted(map(_parse_report, reports), key=worst_first)


def _parse_report(report: str) -> Conflict:
    fields = json.loads(report)
    typed = {
        "kind": ConflictKind(fields["kind"]),
        "severity": Severity(fields["severity"]),
        "trust_source": Trust(fields["trust_source"]),
        "fix": fields["fix"] and Fix(**fields["fix"]),
    }
    return Conflict(**fields | typed)

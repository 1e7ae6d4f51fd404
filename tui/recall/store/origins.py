"""The files that entries mirror: their short names and counts, and entries with the same text."""

import os
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from recall.model.entry import Entry, Twin
from recall.model.stats import MAX_FILES, FileCount
from recall.model.view import Filters
from recall.store import entries
from recall.store.connection import Database
from recall.store.filters import CANONICAL_PROJECT, IS_INSTRUCTION, where
from recall.system.files import short_path

_MAX_TWINS = 5


def file_counts(db: Database, filters: Filters) -> list[FileCount]:
    """Count the entries of the `MAX_FILES` largest files. Filters never change a file's name."""
    whole = Filters(scope=filters.scope, archived=filters.archived)
    every = _count_by_file(db, whole)
    found = every if filters == whole else _count_by_file(db, filters)
    roots = _roots(db)
    names = _short_names(
        {
            path: (project, _from_root(path, roots.get(project, [])))
            for path, project, _ in (*every, *found)
        }
    )
    namesakes = Counter(names[path] for path, _, _ in found)
    return [
        FileCount(path, name, f"{project}/{name}" if project and namesakes[name] > 1 else name, n)
        for path, project, n in found
        for name in [names[path]]
    ]


def tool_counts(db: Database, filters: Filters) -> list[tuple[str, int]]:
    """Count each tool's mirrors, largest first. Entries that mirror nothing are under ""."""
    condition = where(filters)
    found = db.rows(
        "SELECT origin_tool, count(*) FROM recall_entries r WHERE origin_path IS NOT NULL"
        f" AND {condition.sql} GROUP BY 1",
        *condition.arguments,
    )
    found.append(("", entries.count(db, replace(filters, origin_tool=""))))
    return sorted(found, key=lambda tool: -tool[1])


def location_of(db: Database, entry: Entry) -> str:
    """Return a mirror's `file:line`, relative to its project's root if the file lies there."""
    if entry.origin is None:
        return ""
    path = _from_root(entry.origin.path, _roots(db).get(entry.project_id or "", []))
    return f"{path}:{entry.origin.line}" if entry.origin.line else path


def twins_of(db: Database, entry_id: int) -> list[Twin]:
    """Find the entry that this one duplicates, and the other duplicates of either."""
    ids = db.column(
        "WITH first(id) AS (SELECT coalesce(twin_of, id) FROM recall_entries WHERE id = ?1)"
        " SELECT id FROM first WHERE id != ?1 UNION ALL SELECT id FROM recall_entries"
        " WHERE twin_of = (SELECT id FROM first) AND id != ?1 LIMIT ?2",
        entry_id,
        _MAX_TWINS,
    )
    found = entries.many(db, ids, details_limit=0) if ids else []
    return [Twin(twin.id, twin.topic, location_of(db, twin)) for twin in found]


def possible_twins(db: Database, entry: Entry) -> list[Entry]:
    """List the mirrors in the project's other files that may be copies of this one.

    Those have its topic and scope or, among instructions, its heading and scope or the same text.
    """
    if entry.origin is None:
        return []
    ids = db.column(
        "WITH own AS (SELECT id, coalesce(twin_of, id) AS first, project, origin_path, origin_scope"
        " FROM recall_entries WHERE id = ?1)"
        " SELECT r.id FROM own CROSS JOIN recall_entries r"
        " CROSS JOIN memory_entries e ON e.id = r.id"
        " WHERE r.project = own.project AND r.origin_path != own.origin_path AND ("
        f" (?2 AND {IS_INSTRUCTION} AND coalesce(r.twin_of, r.id) = own.first)"
        " OR (r.origin_scope IS own.origin_scope AND (e.topic = ?3"
        f" OR (?2 AND {IS_INSTRUCTION} AND instr(e.topic || ' · ', ?4) = 1))))",
        entry.id,
        entry.instruction,
        entry.topic,
        f"{entry.topic.partition(' · ')[0]} · ",
    )
    return entries.many(db, ids, details_limit=0)


def _count_by_file(db: Database, filters: Filters) -> list[tuple[str, str, int]]:
    condition = where(filters)
    return db.rows(
        f"SELECT path, {CANONICAL_PROJECT}, entries FROM (SELECT origin_path AS path,"
        " min(project) AS project, count(*) AS entries FROM recall_entries r"
        " INDEXED BY recall_by_origin"
        f" WHERE origin_path IS NOT NULL AND {condition.sql} GROUP BY origin_path"
        " ORDER BY entries DESC, path LIMIT ?) r",
        *condition.arguments,
        MAX_FILES,
    )


def _roots(db: Database) -> dict[str, list[str]]:
    roots: dict[str, list[str]] = {}
    for project, path in db.rows("SELECT project, path FROM recall_checkouts WHERE path != ''"):
        roots.setdefault(project, []).append(path + os.sep)
    return roots


def _from_root(path: str, roots: list[str]) -> str:
    root = max((root for root in roots if path.startswith(root)), key=len, default=None)
    return (path.removeprefix(root) if root else short_path(Path(path))).replace(os.sep, "/")


def _short_names(files: Mapping[str, tuple[str, str]]) -> dict[str, str]:
    """Name each file by the shortest end of its path that is unique in its project.

    Global files are listed beside any project's, so they must differ from all.
    """

    def ends(relative: str) -> list[str]:
        parts = relative.split("/")
        return ["/".join(parts[start:]) for start in reversed(range(len(parts)))]

    own = Counter((project, end) for project, path in files.values() for end in ends(path))
    anywhere = Counter(end for _, path in files.values() for end in ends(path))

    def name(project: str, relative: str) -> str:
        for end in ends(relative):
            if (own[project, end] if project else anywhere[end]) == 1:
                return relative if relative == f"~/{end}" else end
        return relative

    return {path: name(*place) for path, place in files.items()}

"""Filters and sort orders as SQL over `recall_entries r`, shared by listing and search."""

from typing import NamedTuple

from recall.model import times
from recall.model.entry import INSTRUCTION
from recall.model.view import Archived, Filters, Scope, Sort, SortKey
from recall.store.connection import IN_LIST, Database, json_list

IS_INSTRUCTION = f"(r.category IS '{INSTRUCTION}' AND r.origin_tool IS NOT NULL)"
_SAME_BUT_FOR_CASE = "length({0}) = length({1}) AND casefold({0}) = casefold({1})"
# A name's project: by an alias, or else the only checkout that is so named in any case.
CANONICAL = (
    "coalesce((SELECT a.project FROM recall_aliases a WHERE alias = {0}),"
    " (SELECT CASE min(c.project) WHEN max(c.project) THEN min(c.project) END"
    f" FROM recall_checkouts c WHERE {_SAME_BUT_FOR_CASE.format('c.project', '{0}')}), {{0}})"
)
_NAME_AND_ALIASES = (
    f"WITH own(name) AS (SELECT {CANONICAL.format('given')} FROM (SELECT ? AS given))"
    " SELECT name FROM own UNION ALL SELECT alias FROM own, recall_aliases WHERE project = name"
    " UNION ALL SELECT n.project FROM own, recall_counts n WHERE n.project != name"
    f" AND {_SAME_BUT_FOR_CASE.format('n.project', 'name')}"
    f" AND {CANONICAL.format('n.project')} = name"
)
_TAGGED = (
    "SELECT entry_id FROM memory_entry_tags WHERE tag_id IN "
    f"(SELECT id FROM memory_tags WHERE casefold(CAST(name AS TEXT)) {IN_LIST})"
)
_ORDERS = {
    SortKey.ID: ("r.id DESC",),
    SortKey.UPDATED: (
        "r.updated_at DESC",
        "(CASE WHEN r.origin_line IS NULL THEN r.id ELSE -r.id END) DESC",
    ),
    SortKey.IMPORTANCE: (
        *("r.pinned DESC", "r.level ASC", "r.worth ASC"),
        *("r.updated_at DESC", "r.id DESC"),
    ),
    SortKey.TOPIC: (
        "(SELECT topic FROM memory_entries WHERE id = r.id) COLLATE NOCASE ASC",
        "r.id DESC",
    ),
    SortKey.SUMMARY: (
        "(SELECT substr(summary, 1, 60) FROM memory_entries WHERE id = r.id) COLLATE NOCASE ASC",
        "r.id DESC",
    ),
    SortKey.PROJECT: ("r.project COLLATE NOCASE ASC", "r.updated_at DESC", "r.id DESC"),
    SortKey.FILE: (
        "r.origin_path IS NULL ASC",
        "r.origin_path ASC",
        "r.origin_line ASC",
        "r.id ASC",
    ),
    SortKey.TAGS: (
        "coalesce((SELECT min(name) FROM memory_entry_tags JOIN memory_tags t ON t.id = tag_id"
        " WHERE entry_id = r.id), char(1114111)) COLLATE NOCASE ASC",
        "r.id DESC",
    ),
}
BY_TEXT = (SortKey.TOPIC, SortKey.SUMMARY, SortKey.TAGS, SortKey.PROJECT, SortKey.FILE)

CANONICAL_PROJECT = CANONICAL.format("r.project")


class Condition(NamedTuple):
    """A piece of a WHERE clause, with the values of its placeholders."""

    sql: str
    arguments: tuple[object, ...] = ()


ALWAYS = Condition("1")


def all_of(*conditions: Condition) -> Condition:
    return Condition(
        " AND ".join(condition.sql for condition in conditions) or "1",
        tuple(argument for condition in conditions for argument in condition.arguments),
    )


def in_scope(scope: Scope, column: str = "r.project") -> Condition:
    """Match the rows whose project is in the scope, under its own name or an alias."""
    if not scope.include_projects:
        return Condition(f"{column} = ''")
    if scope.project is None:
        return ALWAYS if scope.include_global else Condition(f"{column} != ''")
    names = _NAME_AND_ALIASES + (" UNION ALL SELECT ''" if scope.include_global else "")
    return Condition(f"{column} IN ({names})", (scope.project,))


def is_in_scope(db: Database, scope: Scope, project: str) -> bool:
    condition = in_scope(scope)
    sql = f"SELECT 1 FROM (SELECT ? AS project) r WHERE {condition.sql}"
    return bool(db.value(sql, project, *condition.arguments))


def counter_condition(filters: Filters) -> Condition:
    """Build the part of the filters that `recall_counts` can answer too."""
    conditions = [in_scope(filters.scope)]
    if filters.archived is not Archived.INCLUDE:
        conditions.append(Condition(f"r.archived = {int(filters.archived is Archived.ONLY)}"))
    if filters.within:
        conditions.append(in_scope(filters.within))
    if filters.importance:
        levels = ", ".join(str(importance.level) for importance in filters.importance)
        conditions.append(Condition(f"r.level IN ({levels})"))
    if filters.superseded is not None:
        conditions.append(Condition(f"r.superseded = {int(filters.superseded)}"))
    return all_of(*conditions)


def row_conditions(filters: Filters) -> list[Condition]:
    """Build the rest of the filters, which need the entries' own rows."""
    parts = [_tagged("IN", (tag,)) for tag in filters.tags]
    if filters.any_tags:
        parts.append(_tagged("IN", filters.any_tags))
    if filters.without_tags:
        parts.append(_tagged("NOT IN", filters.without_tags))
    if filters.agent:
        from recall.agents.registry import all_names

        names = all_names(filters.agent)
        parts.append(Condition(f"r.agent IN ({', '.join('?' * len(names))})", names))
    for sql, value in (
        ("r.category = ?", filters.category),
        ("r.origin_path = ?", filters.origin_path),
        ("r.origin_tool = ?", filters.origin_tool),
        ("r.updated_at >= ?", filters.since),
        ("r.updated_at < ?", filters.before),
        (
            f"r.archived = 0 AND r.touched_at <= ? AND NOT {IS_INSTRUCTION}",
            filters.stale and times.days_ago(times.STALE_DAYS),
        ),
        (f"r.id {IN_LIST}", filters.ids is not None and json_list(filters.ids)),
        (
            f"(r.origin_path IS NULL OR r.detached OR r.origin_path NOT {IN_LIST})",
            filters.without_origin_paths and json_list(filters.without_origin_paths),
        ),
    ):
        if value:
            parts.append(Condition(sql, (value,)))
    for sql, wanted in (
        ("r.pinned = 1", filters.pinned),
        ("r.origin_tool IS NULL", filters.origin_tool == ""),
        (IS_INSTRUCTION, filters.instruction),
        (f"NOT {IS_INSTRUCTION}", filters.learned or filters.unused),
        ("r.access_count <= 0", filters.unused),
        ("r.id IN (SELECT id FROM recall_entries WHERE twin_of IS NOT NULL)", filters.doubled),
        ("r.id IN (SELECT entry_id FROM recall_conflicts WHERE NOT dismissed)", filters.conflict),
        ("r.id IN (SELECT entry_id FROM recall_revisions WHERE unreviewed = 1)", filters.new),
    ):
        if wanted:
            parts.append(Condition(sql))
    parts += map(_about_file, filters.files)
    for column, part in (("source", filters.source), ("topic", filters.topic)):
        if part:
            parts.append(_containing(column, part))
    return parts


def where(filters: Filters) -> Condition:
    """Build the condition for all of the filters."""
    return all_of(counter_condition(filters), *row_conditions(filters))


def order_by(sort: Sort | None) -> str:
    """Build the terms of an ORDER BY clause. The default is the latest updated first."""
    terms = _ORDERS[sort.key if sort else SortKey.UPDATED]
    if not (sort and sort.reverse):
        return ", ".join(terms)
    flipped = (term.rsplit(" ", 1) for term in terms)
    return ", ".join(f"{key} {'ASC' if way == 'DESC' else 'DESC'}" for key, way in flipped)


def holders_of(tag: str) -> Condition:
    """Build a query for the `entry_id` of each entry that has a tag."""
    return Condition(_TAGGED, (json_list([tag.casefold()]),))


def _tagged(operator: str, names: tuple[str, ...]) -> Condition:
    return Condition(f"r.id {operator} ({_TAGGED})", (json_list(n.casefold() for n in names),))


def _about_file(path: str) -> Condition:
    """Match the mirrors of a file, the rules whose scope covers it, and the texts that name it."""
    text = "(topic || ' ' || summary || ' ' || coalesce(details, ''))"
    return Condition(
        "(EXISTS (SELECT 1 FROM recall_checkouts c WHERE r.origin_path IS NOT NULL"
        "  AND instr(r.origin_path || '/', c.path || '/' || ? || '/') = 1)"
        " OR (r.origin_scope IS NOT NULL AND scope_covers(r.origin_scope, ?))"
        " OR r.id IN (SELECT id FROM memory_entries"
        f"  WHERE CASE WHEN instr({text}, ?) THEN names_path({text}, ?) END))",
        (path, path, path.rpartition("/")[2], path),
    )


def _containing(column: str, part: str) -> Condition:
    # SQLite's lower() knows only ASCII, but spares a call into Python for every row.
    fold = "lower" if part.isascii() else "casefold"
    holds = f"{column} IS NOT NULL AND instr({fold}(CAST({column} AS TEXT)), ?)"
    return Condition(f"r.id IN (SELECT id FROM memory_entries WHERE {holds})", (part.casefold(),))

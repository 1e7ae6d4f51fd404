"""Finding the entries that are decisions, and the notes that may state some."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from recall.model.view import Archived, Filters
from recall.store.connection import IN_LIST, Database, json_list
from recall.store.filters import Condition, all_of, row_conditions, where

_LABELS = ("decision", "decisions", "adr")
# An entry of one of these kinds is no decision merely for being strategic or superseded.
_OTHER_KINDS = (
    *("preference", "feedback", "overview", "focus", "instruction", "learning", "tip", "bugfix"),
    *("progress", "hand-off"),
)
_IN_A_NOTE = (
    "(r.origin_path IS NOT NULL AND r.origin_path NOT LIKE '%.db'"
    " AND r.origin_path NOT LIKE '%.json' AND r.origin_path NOT LIKE '%.jsonl')"
)
_SUPERSEDING = "SELECT source_id FROM recall_all_links WHERE relation_type = 'supersedes'"
# A JSON record without a time of its own was given that of its file.
_DATE = (
    "coalesce(datetime(r.observed_at), (SELECT datetime(created_at) FROM memory_entries"
    " WHERE id = r.id AND coalesce(r.origin_path, '') NOT LIKE '%.json%'), '')"
)


def outside_notes(db: Database, filters: Filters) -> list[tuple[int, str]]:
    """List the id and date of each decision that is not the mirror of a note, newest first."""
    condition = all_of(_passing(filters), Condition(f"NOT {_IN_A_NOTE}"), _declared())
    if filters.since:
        condition = all_of(condition, Condition("taken >= ?", (filters.since,)))
    return db.rows(
        f"SELECT r.id, {_DATE} AS taken FROM recall_entries r WHERE {condition.sql}"
        " ORDER BY taken DESC, r.id DESC",
        *condition.arguments,
    )


def in_notes(db: Database, filters: Filters, stems: Sequence[str]) -> dict[int, bool]:
    """Map the mirrors of notes that are declared decisions, or hold one of `stems`, to which."""
    declared, passing = _declared(), _passing(filters)
    text = "r.origin_path || topic || summary || coalesce(details, '')"
    holds = " OR ".join("whole LIKE ?" for _ in stems)
    rows = db.rows(
        f"SELECT r.id, coalesce({declared.sql}, 0) AS declared"
        " FROM recall_entries r INDEXED BY recall_by_origin"
        f" WHERE {_IN_A_NOTE} AND {passing.sql} AND (declared OR EXISTS (SELECT 1 FROM"
        f" (SELECT {text} AS whole FROM memory_entries WHERE id = r.id LIMIT 1) WHERE {holds}))",
        *declared.arguments,
        *passing.arguments,
        *(f"%{stem}%" for stem in stems),
    )
    return {entry_id: bool(is_declared) for entry_id, is_declared in rows}


def whole_notes(db: Database, ids: Collection[int]) -> list[int]:
    """List the mirrors of these entries' files: the last name first, and each in its order."""
    return db.column(
        "SELECT id FROM recall_entries WHERE origin_path IN"
        f" (SELECT origin_path FROM recall_entries WHERE id {IN_LIST})"
        " ORDER BY origin_path DESC, archived, origin_line, id",
        json_list(ids),
    )


def listed(db: Database, filters: Filters) -> list[int]:
    """List the entries that pass the filters of a history, whatever their date."""
    condition = _passing(filters)
    return db.column(f"SELECT id FROM recall_entries r WHERE {condition.sql}", *condition.arguments)


def _passing(filters: Filters) -> Condition:
    """Ignore `since`, let `category` match a tag too, and keep the superseded though archived."""
    shown = Archived.INCLUDE if filters.archived is Archived.EXCLUDE else filters.archived
    conditions = [where(replace(filters, since=None, category=None, archived=shown))]
    if filters.archived is Archived.EXCLUDE:
        conditions.append(Condition("(NOT r.archived OR r.superseded)"))
    if filters.category and filters.category.lower() not in _LABELS:
        (tagged,) = row_conditions(Filters(any_tags=(filters.category,)))
        sql = f"(r.category = ? OR {tagged.sql})"
        conditions.append(Condition(sql, (filters.category, *tagged.arguments)))
    return all_of(*conditions)


def _declared() -> Condition:
    """Match what its writer marked as a decision, and not what sync only tagged or ranked so."""
    labels = json_list(_LABELS)
    tagged = (
        "SELECT entry_id FROM memory_entry_tags t WHERE tag_id IN"
        f" (SELECT id FROM memory_tags WHERE lower(name) {IN_LIST}) AND NOT EXISTS"
        " (SELECT 1 FROM recall_derived_tags WHERE entry_id = t.entry_id AND tag_id = t.tag_id)"
    )
    return Condition(
        f"(lower(r.category) {IN_LIST} OR r.id IN ({tagged})"
        f" OR (lower(coalesce(r.category, '')) NOT {IN_LIST} AND (r.superseded"
        f" OR r.id IN ({_SUPERSEDING})"
        " OR (r.level = 0 AND (r.origin_path IS NULL OR r.category IS NULL)))))",
        (labels, labels, json_list(_OTHER_KINDS)),
    )

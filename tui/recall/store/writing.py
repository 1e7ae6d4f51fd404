"""Changing entries. Each call checks the limits, masks secrets, and is one step of undo."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

from recall.model import times
from recall.model.entry import (
    Changes,
    Draft,
    check_limits,
    effective_changes,
    is_edit,
    tags_without,
    tidy_tags,
)
from recall.model.errors import EditConflict, InvalidInput
from recall.model.gates import incoming, safe_uid
from recall.model.history import Actor, ActorKind, Written
from recall.model.text import storable
from recall.store import entries, rows
from recall.store.connection import IN_LIST, Database, json_list
from recall.store.steps import step

_TEXTS = ("topic", "summary", "details", "source", "category", "agent", "project_id")
_REQUIRED = ("topic", "summary")


def add(db: Database, actor: Actor, draft: Draft, *, allow_secret: bool = False) -> Written:
    """Add an entry. `allow_secret` stores its text unmasked."""
    with step(db, actor) as current:
        entry_id, masked = insert(db, actor, draft, allow_secret=allow_secret)
        entry = entries.get(db, entry_id)
    return Written(entry, current.id, masked)


def insert(
    db: Database, actor: Actor, draft: Draft, *, allow_secret: bool = False
) -> tuple[int, tuple[str, ...]]:
    """Add an entry inside an open step. Return its id and the kinds of secrets that were masked."""
    return insert_all(db, actor, [draft], allow_secret=allow_secret)[0]


def insert_all(
    db: Database, actor: Actor, drafts: Sequence[Draft], *, allow_secret: bool = False
) -> list[tuple[int, tuple[str, ...]]]:
    """Insert a few dozen drafts with distinct uids, much faster than one by one."""
    for uid in entries.ids_for_uids(db, [draft.uid for draft in drafts if draft.uid]):
        raise InvalidInput(f"An entry with the uid {uid} exists already: edit that one.")
    valid, masked = zip(
        *(_validate_draft(actor, draft, allow_secret) for draft in drafts), strict=True
    )
    return list(zip(rows.insert(db, valid), masked, strict=True))


def update(
    db: Database,
    actor: Actor,
    entry_id: int,
    changes: Changes,
    *,
    expected_revision: int | None = None,
    allow_secret: bool = False,
) -> Written:
    """Change an entry. With `expected_revision`, refuse if it has changed since it was read."""
    with step(db, actor) as current:
        entry = entries.get(db, entry_id)
        if expected_revision not in (None, entry.revision):
            raise EditConflict(
                f"#{entry_id} was changed by another writer meanwhile: look at it, then edit again."
            )
        fields, masked = _validate(effective_changes(entry, changes), allow_secret)
        fields = effective_changes(entry, fields)
        if is_edit(fields):
            fields["updated_at"] = changes.get("updated_at") or times.now()
        if fields:
            rows.put(db, entry_id, fields)
            if "tags" in fields and entry.origin and actor.kind is not ActorKind.SYNC:
                rows.adopt_tags(db, entry_id, tags_without(fields["tags"], entry.tags))
            entry = entries.get(db, entry_id)
    return Written(entry, current.id, masked)


def set_archived(db: Database, actor: Actor, ids: Sequence[int], archived: bool) -> int | None:
    sql = (
        "UPDATE memory_entries SET archived_at = ?"
        f" WHERE (archived_at IS NOT NULL) != ? AND id {IN_LIST}"
    )
    return _for_all(db, actor, ids, sql, times.now() if archived else None, archived)


def set_pinned(db: Database, actor: Actor, ids: Sequence[int], pinned: bool) -> int | None:
    sql = f"UPDATE recall_entries SET pinned = ? WHERE pinned != ? AND id {IN_LIST}"
    return _for_all(db, actor, ids, sql, pinned, pinned)


def delete(db: Database, actor: Actor, ids: Sequence[int]) -> int | None:
    """Delete entries. The history keeps them, so that this can be undone."""
    return _for_all(db, actor, ids, f"DELETE FROM memory_entries WHERE id {IN_LIST}")


def _for_all(
    db: Database, actor: Actor, ids: Sequence[int], sql: str, *arguments: object
) -> int | None:
    with step(db, actor) as current:
        entries.require(db, ids)
        db.execute(sql, (*arguments, json_list(ids)))
    return current.id


def _validate_draft(
    actor: Actor, draft: Draft, allow_secret: bool
) -> tuple[Draft, tuple[str, ...]]:
    given = {name: getattr(draft, name) for name in (*_TEXTS, "tags", "origin")}
    if actor.kind is ActorKind.AGENT:
        given["agent"] = draft.agent or actor.name
    fields, masked = _validate(cast(Changes, given), allow_secret)
    fields["created_at"] = draft.created_at or draft.updated_at or times.now()
    fields["updated_at"] = draft.updated_at or fields["created_at"]
    changed = {name: value for name, value in fields.items() if value != getattr(draft, name)}
    if (uid := safe_uid(draft.uid)) != draft.uid:
        changed["uid"] = uid
    return replace(draft, **cast(Changes, changed)) if changed else draft, masked


def _validate(given: Changes, allow_secret: bool) -> tuple[Changes, tuple[str, ...]]:
    """Check and mask fields. Return them as they will be stored, and the secrets' kinds."""
    kinds: dict[str, None] = {}

    def clean(text: str) -> str:
        if allow_secret:
            return storable(text)
        masked = incoming(text)
        for kind in masked.kinds:
            kinds[kind] = None
        return masked.text

    fields: dict[str, Any] = dict(given)
    if "tags" in fields:
        fields["tags"] = tidy_tags(fields["tags"])
    check_limits(cast(Changes, fields))
    for name in _TEXTS:
        if (text := fields.get(name)) is not None:
            kept = name in _REQUIRED or text.strip()
            fields[name] = clean(text) if kept else None
    if "tags" in fields and (tags := tuple(map(clean, fields["tags"]))) != fields["tags"]:
        fields["tags"] = tidy_tags(tags)
    if (origin := fields.get("origin")) and (path := storable(origin.path)) != origin.path:
        fields["origin"] = replace(origin, path=path)
    return cast(Changes, fields), tuple(kinds)

"""Reading the conversations file: conversations by id or by filter, their messages and files."""

import posixpath
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import fields, replace
from typing import Any

from recall.model.conversation import Conversation, Message, MessageKind, TouchedFile
from recall.model.view import Archived, Filters, Scope
from recall.store.connection import IN_LIST, Database, json_list
from recall.store.filters import ALWAYS, Condition, all_of
from recall.store.index import UnindexedEntry

_FIELDS = [field.name for field in fields(Conversation)]
_NEWEST_FIRST = "updated_at DESC, number DESC"
_MESSAGE = f"SELECT {', '.join(Message._fields)} FROM messages"
# "0" is the character after "/", so this range is a folder's content.
_AT_OR_UNDER = "(path = ? OR (path >= ? || '/' AND path < ? || '0'))"
_MESSAGE_COST = 20  # characters, so that a batch of empty messages ends too
_LAST_CHARACTER = "\U0010ffff"


def _conversations(file: Database, clause: str, *arguments: object) -> list[Conversation]:
    rows = file.rows(f"SELECT {', '.join(_FIELDS)} FROM conversations {clause}", *arguments)
    return [Conversation(**dict(zip(_FIELDS, row, strict=True))) for row in rows]


def find(file: Database, agent: str, conversation_id: str) -> Conversation | None:
    found = _conversations(file, "WHERE id = ? AND agent = ?", conversation_id, agent)
    return found[0] if found else None


def starting_with(file: Database, start: str, limit: int) -> list[Conversation]:
    """List the conversations whose id begins like this, an exact match first."""
    clause = "WHERE id >= ? AND id < ? ORDER BY id LIMIT ?"
    return _conversations(file, clause, start, start + _LAST_CHARACTER, limit)


def many(file: Database, numbers: Sequence[int]) -> list[Conversation]:
    """Return those that exist, in the order given."""
    found = _conversations(file, f"WHERE number {IN_LIST}", json_list(numbers))
    by_number = {each.number: each for each in found}
    return [by_number[number] for number in numbers if number in by_number]


def totals(file: Database) -> tuple[int, int]:
    """Count the conversations, and those of them that can no longer be resumed."""
    sql = "SELECT count(*), count(*) FILTER (WHERE transcript = '') FROM conversations"
    total, kept = file.rows(sql)[0]
    return total, kept


def numbers_passing(file: Database, filters: Filters) -> list[int]:
    """List what passes the filters, newest first; with `file:`, first those that changed it."""
    condition = _where(file, filters)
    first = _touching(file, filters.files[0], "changed") if filters.files else Condition("NULL")
    order = f"{first.sql} DESC, {_NEWEST_FIRST}"
    sql = f"SELECT number FROM conversations WHERE {condition.sql} ORDER BY {order}"
    return file.column(sql, *condition.arguments, *first.arguments)


def counts_by(file: Database, column: str, filters: Filters) -> list[tuple[str, int]]:
    """Count the conversations of each `project` or `agent`, largest first."""
    condition = _where(file, filters)
    return file.rows(
        f"SELECT {column}, count(*) FROM conversations WHERE {condition.sql}"
        " GROUP BY 1 ORDER BY 2 DESC, 1",
        *condition.arguments,
    )


def _where(file: Database, filters: Filters) -> Condition:
    """Build the filters' SQL. No conversation has a tag or a state, so those let none pass."""
    shared = Filters(
        scope=filters.scope,
        within=filters.within,
        agent=filters.agent,
        since=filters.since,
        before=filters.before,
        files=filters.files,
    )
    archived = Archived.EXCLUDE if filters.archived is Archived.INCLUDE else filters.archived
    if replace(filters, without_tags=(), archived=archived) != shared:
        return Condition("0")
    parts = [_in_scope(filters.scope), _in_scope(filters.within or Scope())]
    for sql, value in (
        ("agent = lower(?)", filters.agent),
        ("updated_at >= ?", filters.since),
        ("started_at < ?", filters.before),
    ):
        parts += [Condition(sql, (value,))] if value else []
    return all_of(*parts, *(_touching(file, path) for path in filters.files))


def _touching(file: Database, path: str, also: str = "1") -> Condition:
    """Match by a path from the project's root or, if none is that, by a whole path or its end."""
    roots = "SELECT root FROM conversations WHERE instr(?1, root || '/') = 1 ORDER BY 1 DESC"
    if path.startswith("/") and (root := file.value(roots, path)):
        path = path[len(root) + 1 :]
    match = Condition(_AT_OR_UNDER, (path,) * 3)
    if not file.value(f"SELECT 1 FROM files WHERE {match.sql}", *match.arguments):
        ending = (posixpath.basename(path), -len(path) - 1, f"/{path}")
        match = Condition("name = ? AND substr(path, ?) = ?", ending)
    touching = f"number IN (SELECT conversation FROM files WHERE {also} AND {match.sql})"
    return Condition(touching, match.arguments)


def _in_scope(scope: Scope) -> Condition:
    if not scope.include_projects:
        return Condition("project = ''")
    return Condition("project = ?", (scope.project,)) if scope.project else ALWAYS


def messages(file: Database, number: int) -> list[Message]:
    """List a conversation's messages in the order in which they were said."""
    rows = file.rows(f"{_MESSAGE} WHERE conversation = ? ORDER BY at, id", number)
    return list(map(_message, rows))


def spoken_messages(file: Database, number: int) -> list[Message]:
    """List what the person and the agents said in a conversation, without the tool calls."""
    kinds = "('person', 'agent', 'choice', 'proposal', 'report')"
    sql = f"{_MESSAGE} WHERE conversation = ? AND kind IN {kinds} ORDER BY at, id"
    return list(map(_message, file.rows(sql, number)))


def messages_by_id(file: Database, ids: Iterable[int]) -> dict[int, Message]:
    rows = file.rows(f"{_MESSAGE} WHERE id {IN_LIST}", json_list(ids))
    return {message.id: message for message in map(_message, rows)}


def _message(row: Sequence[Any]) -> Message:
    message = Message(*row)
    return message if message.ok is None else message._replace(ok=bool(message.ok))


def first_texts(file: Database, number: int, kind: MessageKind, limit: int) -> list[str]:
    sql = "SELECT text FROM messages WHERE conversation = ? AND kind = ? ORDER BY at, id LIMIT ?"
    return file.column(sql, number, kind, limit)


def extent(file: Database, number: int) -> tuple[str, str, int]:
    """Return when a conversation began and ended, and how often the person and the agent spoke."""
    first, last, spoken = file.rows(
        "SELECT min(nullif(at, '')), max(at), count(*) FILTER (WHERE kind IN ('person', 'agent'))"
        " FROM messages WHERE conversation = ?",
        number,
    )[0]
    return first or "", last or "", spoken


def files_of(file: Database, number: int) -> list[TouchedFile]:
    """List the files that a conversation touched: the changed ones first, the project's first."""
    sql = (
        "SELECT path, changed FROM files WHERE conversation = ?"
        " ORDER BY changed DESC, path LIKE '/%', path"
    )
    return [TouchedFile(path, bool(changed)) for path, changed in file.rows(sql, number)]


def common_paths(file: Database, filters: Filters, limit: int) -> list[str]:
    """List the paths in the project that the most conversations touched."""
    condition = _where(file, filters)
    return file.column(
        "SELECT path FROM files JOIN conversations ON number = conversation"
        f" WHERE path NOT LIKE '/%' AND {condition.sql}"
        " GROUP BY path ORDER BY count(*) DESC, path LIMIT ?",
        *condition.arguments,
        limit,
    )


def touching(file: Database, project: str | None, ending: str) -> list[tuple[int, str, bool]]:
    """List `(number, path, changed)` for the files whose path is `ending`, or ends with it."""
    rows = file.rows(
        "SELECT number, path, changed FROM files JOIN conversations ON number = conversation"
        f" WHERE name = ? AND project = coalesce(?, project) ORDER BY {_NEWEST_FIRST}",
        posixpath.basename(ending),
        project,
    )
    return [row for row in rows if row[1] == ending or row[1].endswith(f"/{ending}")]


def storing_call(file: Database, topic: str, at: str) -> tuple[int, int] | None:
    """Find the conversation and the call of `memory_store` that wrote an entry at this time."""
    rows = file.rows(
        "SELECT conversation, id FROM messages WHERE tool LIKE '%memory_store' AND ok IS NOT 0"
        # The call is recorded before the person is asked to allow it.
        " AND at BETWEEN datetime(?1, '-1 hour') AND datetime(?1, '+5 seconds')"
        " AND (text = ?2 OR at >= datetime(?1, '-5 seconds'))"
        " ORDER BY text = ?2 DESC, at DESC LIMIT 1",
        at,
        topic,
    )
    return rows[0] if rows else None


def with_transcript(file: Database, source: str) -> list[Conversation]:
    """Find the conversation that a hand-off's source, `AGENT:PATH`, names."""
    agent, _, path = source.partition(":")
    clause = "WHERE agent = ?1 AND (instr(?2, id) OR (transcript = ?2 AND ?2 LIKE '%.json%'))"
    return _conversations(file, clause, agent, path)


def sharing_messages(file: Database, numbers: Sequence[int]) -> list[Conversation]:
    """List the other conversations that have something that was said in these, as a fork does."""
    said = f"SELECT key FROM messages WHERE conversation {IN_LIST} AND kind IN ('person', 'agent')"
    sql = f"SELECT DISTINCT conversation FROM messages WHERE key IN ({said})"
    return many(file, sorted(set(file.column(sql, json_list(numbers))) - set(numbers)))


def key_of(file: Database, message_id: int) -> int:
    return int(file.value("SELECT key FROM messages WHERE id = ?", message_id) or 0)


def id_of(file: Database, number: int, key: int) -> int | None:
    sql = "SELECT id FROM messages WHERE conversation = ? AND key = ?"
    found: int | None = file.value(sql, number, key)
    return found


def tolerate_damage(file: Database) -> None:
    """Make SQLite read a file that is shorter than its header says."""
    file.execute("PRAGMA writable_schema = ON")


def last_number(file: Database) -> int:
    return int(file.value("SELECT seq FROM sqlite_sequence WHERE name = 'conversations'") or 0)


# For the search index


def read_pending(file: Database, max_characters: int) -> list[UnindexedEntry]:
    """Read a batch of messages that wait for the index, each in the form of an entry."""
    cursor = file.execute(
        "SELECT id, mark, kind, text, output, changed"
        " FROM recall_pending JOIN messages ON id = entry_id ORDER BY entry_id"
    )
    found = []
    with closing(cursor):
        for message_id, mark, kind, text, output, changed in cursor:
            topic, text = (text, "") if kind == MessageKind.TITLE else ("", text)
            names = changed and " ".join(map(posixpath.basename, changed.splitlines()))
            words = f"{text} {output} {names}"
            found.append(UnindexedEntry(message_id, mark, topic, words, "", "", 0, 0, 0))
            if (max_characters := max_characters - len(words) - _MESSAGE_COST) <= 0:
                break
    return found


def owners_csv(file: Database, after_id: int, kinds: Sequence[str]) -> str:
    """Return the later messages' id, conversation and place in `kinds`, as one text of numbers."""
    place = " ".join(f"WHEN '{kind}' THEN {number}" for number, kind in enumerate(kinds))
    return (
        file.value(
            "SELECT group_concat(id || ',' || conversation || ',' ||"
            f" CASE kind {place} ELSE {len(kinds)} END) FROM messages WHERE id > ?",
            after_id,
        )
        or ""
    )


def dates_and_titles(file: Database) -> list[tuple[int, int, int, str]]:
    """List each conversation's number, its start and end in seconds, and its title."""
    seconds = "max(coalesce(CAST(strftime('%s', {}) AS INTEGER), 0), 0) % 4294967296".format
    return file.rows(
        f"SELECT number, {seconds('started_at')}, {seconds('updated_at')}, title"
        " FROM conversations ORDER BY number"
    )

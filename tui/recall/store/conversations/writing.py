"""Adding to the conversations file, and erasing from it. Nothing else ever takes a message out."""

import posixpath
import sqlite3
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import fields, replace
from operator import attrgetter

from recall.model.conversation import SHORT_ID, Conversation, Message, MessageKind, ReadState
from recall.store import index
from recall.store.connection import IN_LIST, Database, json_list

_TITLE_KEY = 0
_FACTS = [field.name for field in fields(Conversation) if field.name != "number"]
_ADD_MESSAGE = f"""
    INSERT INTO messages (conversation, key, {", ".join(Message._fields[:-1])})
    VALUES (?, ?{", ?" * (len(Message._fields) - 1)})
    ON CONFLICT (conversation, key) DO UPDATE
"""


def read_states(file: Database) -> dict[tuple[str, str], ReadState]:
    """Map the path and session of each transcript to how far it was read."""
    sql = f"SELECT path, session, {', '.join(ReadState._fields)} FROM transcripts"
    return {row[:2]: ReadState(*row[2:]) for row in file.rows(sql)}


def save_read_state(file: Database, place: tuple[str, str], state: ReadState) -> None:
    sql = "INSERT OR REPLACE INTO transcripts VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
    file.execute(sql, (*place, *state))


def forget_transcripts(
    file: Database, gone: Mapping[tuple[str, str], ReadState], wait: float | None
) -> int:
    """Mark the conversations of transcripts that are gone as not resumable, and count them."""
    with file.transaction(wait, derived=True):
        file.executemany("DELETE FROM transcripts WHERE path = ? AND session = ?", gone)
        sql = (
            "UPDATE conversations SET transcript = coalesce((SELECT path FROM transcripts"
            f" WHERE conversation_id = ?1 AND instr(path, substr(?1, 1, {SHORT_ID}))), '')"
            " WHERE id = ?1 AND transcript = ?2 RETURNING transcript"
        )
        places = ((state.conversation_id, path) for (path, _), state in gone.items())
        return sum(file.column(sql, *place).count("") for place in places)


def is_purged(file: Database, agent: str, conversation_id: str) -> bool:
    sql = "SELECT 1 FROM purged WHERE id = ? AND agent = ?"
    return bool(file.value(sql, conversation_id, agent))


def names_a_purged(file: Database, text: str) -> bool:
    return bool(file.value("SELECT 1 FROM purged WHERE instr(?, id)", text))


def save(file: Database, conversation: Conversation) -> Conversation:
    """Add a conversation or replace its facts, and return it with its number."""
    number = file.value(
        f"INSERT INTO conversations ({', '.join(_FACTS)}) VALUES ({', '.join('?' * len(_FACTS))})"
        f" ON CONFLICT DO UPDATE SET {', '.join(f'{name} = excluded.{name}' for name in _FACTS)}"
        " RETURNING number",
        *attrgetter(*_FACTS)(conversation),
    )
    if conversation.title:
        title = Message(MessageKind.TITLE, "", conversation.title, output=conversation.branch)
        update = "SET text = excluded.text, output = excluded.output"
        update += " WHERE (text, output) != (excluded.text, excluded.output)"
        _upsert(file, number, {_TITLE_KEY: title}, update)
    return replace(conversation, number=number)


def add_messages(file: Database, number: int, messages: Mapping[int, Message]) -> int:
    """Add messages by their keys, and count what changed. A known one can only gain its result."""
    update = "SET ok = excluded.ok, output = excluded.output"
    update += " WHERE excluded.ok IS NOT NULL AND ok IS NOT excluded.ok"
    return _upsert(file, number, messages, update)


def _upsert(file: Database, number: int, messages: Mapping[int, Message], update: str) -> int:
    last = file.value("SELECT coalesce(max(id), 0) FROM messages")
    rows = [(number, key, *message[:-1]) for key, message in messages.items()]
    changes = file.executemany(f"{_ADD_MESSAGE} {update}", rows).rowcount
    queue = "INSERT OR IGNORE INTO recall_pending(entry_id) SELECT id FROM searchable WHERE id > ?"
    file.execute(queue, (last,))
    return changes


def add_files(file: Database, number: int, touched: Iterable[tuple[str, bool]]) -> None:
    file.executemany(
        "INSERT INTO files VALUES (?, ?, ?, ?)"
        " ON CONFLICT DO UPDATE SET changed = max(changed, excluded.changed)",
        [(number, path, posixpath.basename(path), changed) for path, changed in touched],
    )


def erase(file: Database, conversations: Iterable[Conversation]) -> None:
    """Take conversations out of every table, and keep only their ids, so that they stay away."""
    with file.transaction():
        numbers = []
        for each in conversations:
            numbers.append(each.number)
            file.execute("INSERT OR IGNORE INTO purged VALUES (?, ?)", (each.agent, each.id))
        columns = {"conversations": "number", "messages": "conversation", "files": "conversation"}
        for table, column in columns.items():
            file.execute(f"DELETE FROM {table} WHERE {column} {IN_LIST}", (json_list(numbers),))
        reset_index(file)  # it keeps their words until it is built again


def reset_index(file: Database) -> None:
    index.reset(file, table="searchable")


def copy_conversation(
    source: Database, number: int, target: Database, new_number: int, skip_damaged: bool
) -> int:
    """Add one conversation's messages and files from another file, and count what changed."""
    passing_over = suppress(*[sqlite3.DatabaseError] * skip_damaged)
    sql = f"SELECT {', '.join(Message._fields[:-1])} FROM messages WHERE id = ?"
    keys = "SELECT id, key FROM messages WHERE conversation = ? AND key != ?"
    messages: dict[int, Message] = {}
    for message_id, key in sorted(source.rows(keys, number, _TITLE_KEY)):
        with passing_over:
            messages.update((key, Message(*row)) for row in source.rows(sql, message_id))
    with passing_over:
        files = source.rows("SELECT path, changed FROM files WHERE conversation = ?", number)
        add_files(target, new_number, files)
    return add_messages(target, new_number, messages)


def copy_purged(source: Database, target: Database) -> None:
    """Keep away what was purged there. What is here already stays."""
    target.executemany(
        "INSERT OR IGNORE INTO purged SELECT ?1, ?2"
        " WHERE NOT EXISTS (SELECT 1 FROM conversations WHERE agent = ?1 AND id = ?2)",
        source.rows("SELECT agent, id FROM purged"),
    )

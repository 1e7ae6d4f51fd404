"""Erasing entries so that no byte of them is left in the store's files."""

import json
import shutil
import sqlite3
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from itertools import chain, repeat
from pathlib import Path

from recall.model.entry import Entry
from recall.model.errors import NotFound, StoreBusy, saying_what_was_done
from recall.model.history import USER
from recall.store import (
    entries,
    exchanges,
    history,
    index,
    metadata,
    specwright,
    traces,
    undo,
    written_files,
)
from recall.store.backups import backups_of
from recall.store.connection import IN_LIST, Database, json_list, translate_errors
from recall.store.opening import connect_without_writing
from recall.store.steps import batches, step
from recall.store.turns import each_in_turns, give_way, take_turns
from recall.system.config import data_dir, passages_dir

_TAGS_EVER_HELD = f"""
    SELECT tag.value FROM recall_revisions, json_each(before, '$.tags') tag WHERE entry_id {IN_LIST}
"""
_LINKS_TO = f"""
    SELECT json_extract(link.value, '$[0]') AS target, v.id
    FROM recall_revisions v, json_each(before, '$.links') link WHERE v.id > ? AND target {IN_LIST}
"""
_HAS_WORDS_OF_THE_PURGED = """
    SELECT 1 FROM temp.recall_their_words WHERE doc IN (SELECT entry_id FROM recall_purged) LIMIT 1
"""
_ENTRIES_REBUILT_AT_ONCE = 2_000
_PAGES_MERGED_AT_ONCE = 64


def last_known(db: Database, entry_id: int) -> Entry | None:
    """Read an entry as it is, or as it was when deleted. None if it is purged already."""
    if entry := entries.find(db, entry_id) or history.as_deleted(db, entry_id):
        return entry
    if db.value("SELECT 1 FROM recall_purged WHERE entry_id = ?", entry_id):
        return None
    raise NotFound(f"There is no entry #{entry_id}, nor a deleted one: 'recall log' lists those.")


def erase(db: Database, ids: Sequence[int]) -> None:
    """Take the entries out of every table. Their bytes stay in the files until `scrub`."""
    with db.snapshot():  # the whole history is read before the lock is taken
        known = [entry_id for entry_id in dict.fromkeys(ids) if last_known(db, entry_id)]
        newest = db.value("SELECT coalesce(max(id), 0) FROM recall_revisions")
        linking: defaultdict[int, list[int]] = defaultdict(list)
        for target, revision_id in db.rows(_LINKS_TO, 0, json_list(known)):
            linking[target].append(revision_id)

    def erase_some(some: Sequence[int]) -> None:
        listed = json_list(some)
        db.execute(
            "INSERT OR IGNORE INTO recall_purged(entry_id) SELECT value FROM json_each(?)",
            (listed,),
        )
        with step(db, USER):
            db.execute(f"DELETE FROM memory_entries WHERE id {IN_LIST}", (listed,))
        for entry_id in some:
            traces.keep(db, entry_id)
        _erase_unused_tags(db, db.column(_TAGS_EVER_HELD, listed))
        db.execute(f"DELETE FROM recall_revisions WHERE entry_id {IN_LIST}", (listed,))
        later = [revision_id for _, revision_id in db.rows(_LINKS_TO, newest, listed)]
        _erase_links_from_history(db, set(some), [*later, *(r for i in some for r in linking[i])])
        exchanges.erase(db, some)
        undo.note_purge(db)
        if some[-1] == known[-1]:
            db.execute("DELETE FROM recall_injections")
            db.execute("DELETE FROM recall_reminders")
            written_files.erase(db)
            index.reset(db)  # it keeps a deleted entry's words until it is built again
        metadata.note_change(db)

    def so_far() -> str:
        sql = f"SELECT count(*) FROM recall_purged WHERE entry_id {IN_LIST}"
        gone = db.value(sql, json_list(known))
        rest = "but not yet from the file's free space: run the same purge again"
        return f"It had erased {gone:,} of {len(known):,} by then, {rest}." if gone else ""

    with saying_what_was_done(so_far):
        each_in_turns(db, batches(known), erase_some)


def erase_with_copies(db: Database, ids: Sequence[int]) -> list[str]:
    """Erase entries and our loose copies. Return a notice for each file that may hold one."""
    from recall.system.clipboard import fallback_file  # 2 ms that only a purge should pay

    known = [last_known(db, entry_id) for entry_id in ids]
    erase(db, ids)
    # The last unconfirmed copy to the clipboard, and edits that could not be saved.
    for path in (fallback_file(), *(data_dir() / f"unsaved-{entry_id}.md" for entry_id in ids)):
        path.unlink(missing_ok=True)
    sources = {entry.origin.path for entry in known if entry and entry.origin}
    shutil.rmtree(passages_dir(), ignore_errors=True)  # an index keeps even deleted words
    backups = (path for path in backups_of(db) if _may_hold(path, ids))
    return [
        *(f"This backup still holds it: {path}" for path in backups),
        *(f"Its source may still hold it: {path}" for path in sorted(sources)),
    ]


def scrub(db: Database, wait: float = 10.0) -> None:
    """Rewrite the file without its free pages, and empty the write-ahead log."""
    with translate_errors(db.path):
        index.clear_leftovers(db, wait)
        _erase_from_specwright_index(db, wait)
    give_way(db)
    with translate_errors(db.path), db.waiting(wait):
        db.execute("VACUUM")
        # SQLite does not wait for another connection's checkpoint.
        deadline = time.monotonic() + wait
        while (
            blocked := db.value("PRAGMA wal_checkpoint(TRUNCATE)")
        ) and time.monotonic() < deadline:
            give_way(db)
    if blocked:
        raise StoreBusy(f"Another program is in the middle of reading {db.path}: close it.")


def _erase_from_specwright_index(db: Database, wait: float) -> None:
    """FTS5 keeps deleted words until a merge, which unlike a rebuild can go in turns."""
    if not db.value("SELECT 1 FROM sqlite_master WHERE name = 'memory_fts'"):
        return
    if db.value("SELECT count(*) FROM recall_entries") > _ENTRIES_REBUILT_AT_ONCE:
        # The minus sign begins a merge of everything.
        pages = chain([-_PAGES_MERGED_AT_ONCE], repeat(_PAGES_MERGED_AT_ONCE))

        def merge_some() -> bool:
            before = db.total_changes
            db.execute(
                "INSERT INTO memory_fts(memory_fts, rank) VALUES ('merge', ?)", (next(pages),)
            )
            return db.total_changes - before > 1

        began_with = db.value("SELECT count(DISTINCT segid) FROM memory_fts_idx")
        take_turns(db, merge_some, wait=wait)
        db.execute(
            "CREATE VIRTUAL TABLE IF NOT EXISTS temp.recall_their_words"
            " USING fts5vocab(main, memory_fts, instance)"
        )
        # A lone segment is not merged, and a REPLACE by another program leaves words behind.
        if began_with > 1 and not db.value(_HAS_WORDS_OF_THE_PURGED):
            return
    with db.transaction(wait):
        specwright.rebuild_index(db)


def _erase_unused_tags(db: Database, names: list[str]) -> None:
    db.execute(
        f"DELETE FROM memory_tags WHERE name {IN_LIST}"
        " AND NOT EXISTS (SELECT 1 FROM memory_entry_tags WHERE tag_id = memory_tags.id)",
        (json_list(names),),
    )


def _erase_links_from_history(db: Database, ids: set[int], revision_ids: list[int]) -> None:
    """Edit the neighbours' revisions, which would show an unlinking that cannot be undone."""
    neighbours = set()
    sql = f"SELECT id, entry_id, before FROM recall_revisions WHERE id {IN_LIST}"
    for revision_id, entry_id, before in db.rows(sql, json_list(revision_ids)):
        state = json.loads(before)
        state["links"] = [link for link in state["links"] if link[0] not in ids]
        text = json.dumps(state, ensure_ascii=False)
        db.execute("UPDATE recall_revisions SET before = ? WHERE id = ?", (text, revision_id))
        neighbours.add(entry_id)
    for entry_id in neighbours:
        # The history leaves out the revisions that now change nothing.
        meaningful = [revision.id for revision in history.revisions(db, entry_id, limit=2**31)]
        db.execute(
            f"DELETE FROM recall_revisions WHERE entry_id = ? AND id NOT {IN_LIST}",
            (entry_id, json_list(meaningful)),
        )


def _may_hold(backup: Path, ids: Sequence[int]) -> bool:
    """Tell whether a backup holds any of the entries. One that cannot be read might."""
    places = {"memory_entries": "id", "recall_revisions": "entry_id"}
    try:
        with closing(connect_without_writing(backup)) as copy:
            return any(
                copy.value(f"SELECT 1 FROM {table} WHERE {places[table]} {IN_LIST}", json_list(ids))
                for table in copy.column("SELECT name FROM sqlite_master")
                if table in places
            )
    except sqlite3.Error:
        return True

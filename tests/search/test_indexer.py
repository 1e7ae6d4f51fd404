"""Building the index: in batches, beside other writers, and never in a search's way."""

import random
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest

from recall.model.history import USER
from recall.model.progress import Progress
from recall.model.view import Filters, Scope, View
from recall.search import indexer
from recall.search.engine import search
from recall.search.index_format import TokenCache, encode_entries, index_faults
from recall.store import index, links, metadata, turns, writing
from recall.store.opening import open_store
from tests.support import add

MANY = index.BLOCK_SLOTS + 8  # more than one block of slots


@pytest.fixture
def large(db):
    with db.transaction():
        db.executemany(
            "INSERT INTO memory_entries(topic, summary) VALUES (?, ?)",
            [(f"note {n}", f"shared words, word{n % 10}x") for n in range(MANY)],
        )
    return db


def test_the_screen_searches_what_is_built_and_a_command_waits_for_the_rest(large):
    assert 0 < indexer.index_some(large) < MANY
    early = search(large, View("shared"), wait=False)
    assert not early.complete
    assert 0 < early.total < MANY
    assert early.hits[0].entry.id == MANY  # the newest are indexed first

    reports = []
    whole = search(
        large,
        View('"shared words"'),
        progress=Progress(lambda p: reports.append((p.done, p.total))),
    )
    assert (whole.complete, whole.total) == (True, MANY)
    assert reports[0] == (0, MANY - early.total)
    assert search(large, View("word7x ")).total == MANY // 10


def test_two_connections_building_at_once_find_each_entry_once(large):
    def build(_):
        with open_store(large.path) as db:
            return search(db, View("shared")).total

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(build, range(2))) == [MANY, MANY]
    assert index_faults(large) == []


def test_an_overtaken_indexer_waits_for_as_long_as_the_other_gets_on(
    large, short_turns, monkeypatch
):
    with open_store(large.path) as other:
        short_turns.append(lambda: indexer.index_some(other))
        monkeypatch.setattr(indexer, "_PATIENCE_SECONDS", 1_000)
        left = indexer.index_some(large)
        assert indexer.index_some(large) == left < MANY
    monkeypatch.setattr(indexer, "_PATIENCE_SECONDS", 0)
    assert indexer.index_some(large) < left


def test_a_search_finds_new_entries_while_another_program_holds_the_write_lock(db):
    add(db, "Fresh", "kafka")
    with closing(sqlite3.connect(db.path, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert search(db, View("kafka")).total == 1
    assert index.pending_count(db) == 1


def test_an_entry_that_changes_while_it_is_analysed_is_indexed_again(db, monkeypatch):
    from recall.search import index_format

    entry, encode_entries = add(db, "Note", "before"), index_format.encode_entries

    def edit_meanwhile(*arguments):
        monkeypatch.setattr(index_format, "encode_entries", encode_entries)
        writing.update(db, USER, entry.id, {"summary": "afterwards"})
        return encode_entries(*arguments)

    monkeypatch.setattr(index_format, "encode_entries", edit_meanwhile)
    assert indexer.index_some(db) == 1
    assert [search(db, View(word)).total for word in ("before", "afterwards")] == [0, 1]


def test_an_index_of_mostly_outdated_slots_is_built_anew(db, monkeypatch):
    monkeypatch.setattr(indexer, "_SPARE_SLOTS", 5)
    entry = add(db, "Note")
    for number in range(30):
        writing.update(db, USER, entry.id, {"summary": f"version {number}"})
        assert search(db, View(f'"version {number}"')).total == 1
    assert index.state(db).slots <= 8


def test_a_connection_that_keeps_searching_sees_what_a_new_one_does(db):
    """Its slots and filters are updated in place, where a new one works them out afresh."""
    chance = random.Random(3)
    views = [
        View(f"shared {query}", Filters(scope=Scope(project)))
        for query in ("", "tag:hot", "is:pinned", "is:superseded")
        for project in (None, "shop")
    ]
    for round_number in range(80):
        ids = db.column("SELECT id FROM memory_entries")
        one, other = (chance.choice(ids or [0]) for _ in range(2))
        action = chance.randrange(10) if len(ids) > 3 else 0
        if action <= 1:
            add(db, "Note", "shared", project_id=chance.choice([None, "shop", "blog", "old"]))
        elif action == 2:
            writing.set_archived(db, USER, [one], chance.random() < 0.5)
        elif action == 3:
            writing.update(db, USER, one, {"project_id": chance.choice(["shop", "blog"])})
        elif action == 4:
            writing.update(db, USER, one, {"tags": chance.choice([("hot",), ()])})
        elif action == 5:
            writing.update(db, USER, one, {"pinned": chance.random() < 0.5})
        elif action == 6:
            writing.delete(db, USER, [one])
        elif one > other:
            links.link(db, USER, one, other, "supersedes")
        else:
            db.execute("DELETE FROM memory_relations WHERE source_id = ?", (one,))
        if round_number == 60:
            db.execute("INSERT INTO recall_aliases VALUES ('old', 'shop')")
            metadata.note_change(db)
        if chance.random() < 0.3:
            indexer.catch_up(db)
        with open_store(db.path) as fresh:
            for view in views:
                kept, anew = (search(each, view, 99, wait=False) for each in (db, fresh))
                assert kept.hits == anew.hits, (round_number, view)


class _Stop(Exception):
    pass


@pytest.fixture
def short_turns(monkeypatch):
    """Make every turn of a batch as short as can be. Return what is called between two."""
    between = []
    monkeypatch.setattr(turns, "_HOLD_SECONDS", 0)
    monkeypatch.setattr(index, "_ROWS_AT_ONCE", 20)
    monkeypatch.setattr(index, "_PHRASES_AT_ONCE", 1_000)
    monkeypatch.setattr(turns, "give_way", lambda _db: between and between.pop(0)())
    return between


def _add_notes(db, number):
    with db.transaction():
        db.executemany(
            "INSERT INTO memory_entries(topic, summary) VALUES (?, ?)",
            [(f"note {n}", f"before word{n}x") for n in range(number)],
        )


@pytest.mark.parametrize("turn", range(0, 16, 3))
@pytest.mark.parametrize("is_killed", [True, False])
def test_a_batch_that_is_stopped_or_overtaken_in_any_turn_loses_nothing(
    db, short_turns, turn, is_killed
):
    def interfere():
        if is_killed:
            raise _Stop
        with open_store(db.path) as other:
            indexer.catch_up(other)

    _add_notes(db, 50)
    short_turns += [lambda: None] * turn + [interfere]
    with suppress(_Stop):
        indexer.index_some(db)
    assert not short_turns
    indexer.catch_up(db)
    assert (index.pending_count(db), index_faults(db)) == (0, [])
    assert len(index.words_starting(db, "word")) == 50
    assert [search(db, View(f'"before word{n}x"')).total for n in range(50)] == [1] * 50


def test_a_text_that_was_indexed_and_edited_since_it_was_read_still_waits(db):
    _add_notes(db, 1)
    seen, pending = index.state(db), index.read_pending(db, 1, 100)
    db.execute("DELETE FROM recall_pending")  # the last turn of another process's batch
    writing.update(db, USER, 1, {"summary": "afterwards"})
    assert index.append(db, seen, {1: pending[0].mark}, encode_entries(pending, 0, TokenCache()))
    assert search(db, View("afterwards")).total == 1


@pytest.mark.parametrize("has_second_process", [True, False])
def test_a_backlog_is_indexed_in_blocks_while_entries_change(
    large, monkeypatch, has_second_process
):
    def edit(progress):
        if progress.done and not edited:
            edited.append(writing.update(large, USER, 3, {"summary": "afterwards"}))
            writing.delete(large, USER, [4])

    edited = []
    monkeypatch.setattr(index, "IN_MEMORY", 0)
    if not has_second_process:
        monkeypatch.setattr(sys, "executable", str(large.path.with_name("no-python")))
    indexer.catch_up(large, Progress(edit))
    assert edited
    assert large.column("SELECT first_slot FROM recall_slots")[:2] == [0, index.BLOCK_SLOTS]
    assert search(large, View('"shared words"')).total == MANY - 2
    assert search(large, View("afterwards")).total == 1

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager

import pytest

from recall.model.entry import Origin
from recall.model.errors import NotFound, StoreBusy
from recall.model.history import SYNC, USER, Actor, ActorKind
from recall.model.view import Filters, Injection, View
from recall.search.engine import search
from recall.sources.sync.run import sync
from recall.store import (
    backups,
    entries,
    integrity,
    links,
    metadata,
    purge,
    stats,
    writing,
)
from recall.store.opening import open_store
from recall.store.projects import identify
from recall.store.undo import undo
from recall.system.clipboard import fallback_file
from recall.system.config import Config
from tests.support import SHARED, add, make_repository, recall, unreviewed, write_files

AGENT = Actor(ActorKind.AGENT, "claude")
# An index shares a word's start with its neighbour, so it is the ends that are looked for.
WORDS = ("zqtopicwombat", "yqsummarynumbat", "xqdetailsquokka", "wqtagbilby", "vqoldtagpotoroo")
HOLDER = """
import sqlite3, sys
db = sqlite3.connect(sys.argv[1], isolation_level=None)
db.execute(sys.argv[2])
print(db.execute("SELECT count(*) FROM memory_entries").fetchall(), flush=True)
sys.stdin.read()
"""


@contextmanager
def held_open(path, statement="SELECT 1"):
    command = [sys.executable, "-c", HOLDER, path, statement]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        yield


def words_on_disk(path):
    # Read by another process: closing the file in this one would drop SQLite's locks on it.
    files = [file for file in path.parent.glob(f"{path.name}*") if file.suffix != ".bak"]
    data = subprocess.run(["cat", *files], capture_output=True).stdout.lower()
    return {word for word in WORDS if word[4:].encode() in data}


def add_leak(db, **fields):
    """An entry whose words have reached the history, the index and the injection record."""
    topic, summary, details, tag, old_tag = WORDS
    leak = add(db, topic, summary, details=f"{details} " * 2_000, tags=[old_tag, "api"], **fields)
    assert search(db, View(summary)).total == 1
    writing.update(db, AGENT, leak.id, {"tags": (tag, "api"), "details": "Rewritten."})
    metadata.save_injection(db, Injection("", "shop", "claude", summary, (leak.id,)))
    assert words_on_disk(db.path) == set(WORDS)
    return leak


@pytest.mark.parametrize("deleted_first", [False, True])
def test_no_byte_is_left_while_another_process_has_the_store_open(db, deleted_first):
    kept = add(db, "Webhooks", "Retry five times.", tags=["api"])
    with held_open(db.path):
        leak = add_leak(db)
        links.link(db, AGENT, kept.id, leak.id, "depends_on")
        links.link(db, AGENT, leak.id, kept.id, "supersedes")
        if deleted_first:
            writing.delete(db, AGENT, [leak.id])
        purge.erase(db, [leak.id])
        purge.scrub(db)
        assert words_on_disk(db.path) == set()

    assert [hit.entry.id for hit in search(db, View("retry")).hits] == [kept.id]
    assert search(db, View(WORDS[1])).total == 0
    assert not entries.get(db, kept.id).superseded
    assert [tag.name for tag in stats.all_tags(db)] == ["api"]
    assert integrity.derived_data_faults(db) == []
    assert unreviewed(db) == []
    assert undo(db, USER).description == "added #1 Webhooks"
    assert add(db, "Next").id > leak.id


def test_specwrights_index_forgets_too_and_keeps_working(home):
    sample = SHARED / "data/specwright/sample.db"
    if not sample.exists():
        pytest.skip("needs the shared specwright sample")
    path = shutil.copyfile(sample, home / "memory.db")
    with open_store(path) as db:
        purge.erase(db, [add_leak(db).id])
        purge.scrub(db)
        assert words_on_disk(path) == set()
    with closing(sqlite3.connect(path)) as other:
        other.execute("INSERT INTO memory_fts(memory_fts, rank) VALUES ('integrity-check', 1)")
        assert other.execute("SELECT rowid FROM memory_fts('redis')").fetchall() == [(1,)]


def test_a_reader_in_the_way_is_reported_and_a_second_run_finishes(db):
    leak = add_leak(db)
    with held_open(db.path, "BEGIN"):
        purge.erase(db, [leak.id])
        with pytest.raises(StoreBusy, match="in the middle of reading"):
            purge.scrub(db, wait=0.05)
        assert words_on_disk(db.path)
    assert "purged before" in recall("purge", leak.id, "--yes").stderr
    assert words_on_disk(db.path) == set()


def test_a_purged_mirror_stays_away_though_its_source_changes(db, home):
    notes = f"# {WORDS[0]}\n\n{WORDS[1]}\n\n# Builds\n\nUse pnpm.\n"
    project = identify(db, make_repository(home / "shop", {"AGENTS.md": notes}))
    sync(db, Config(), project)
    purge.erase(db, entries.matching_ids(db, Filters(topic=WORDS[0])))
    purge.scrub(db)
    write_files(project.root, {"AGENTS.md": notes.replace("pnpm", "yarn")})
    sync(db, Config(), project)
    assert [entry.summary for entry in entries.listing(db, Filters())] == ["Use yarn."]
    assert words_on_disk(db.path) == set()


def test_one_unknown_id_erases_nothing(db):
    entry = add(db, "Kept")
    with pytest.raises(NotFound, match="#99"):
        purge.erase(db, [entry.id, 99])
    assert entries.find(db, entry.id)


def test_the_command_asks_and_names_the_copies_that_remain(db, home):
    too_early = backups.backup(db)
    leak = add_leak(db, actor=SYNC, origin=Origin("markdown", str(home / "notes.md")))
    beside = backups.backup(db)
    writing.delete(db, AGENT, [leak.id])
    elsewhere = backups.backup(db, home / "safe" / "copy.db")
    for copy in (fallback_file(), db.path.with_name(f"unsaved-{leak.id}.md")):
        copy.write_text(WORDS[1])

    assert "Nothing was done" in recall("purge", leak.id, stdin="n\n", code=1).stderr
    assert words_on_disk(db.path) == set(WORDS)

    report = recall("purge", f"#{leak.id}", stdin="y\n").stdout
    assert report.splitlines() == [
        "Erased #1.",
        *(f"This backup still holds it: {path}" for path in sorted([beside, elsewhere])),
        f"Its source may still hold it: {home / 'notes.md'}",
    ]
    assert too_early.exists()
    assert words_on_disk(db.path) == set()
    assert not list(db.path.parent.glob("*.md"))

"""A store of format 1 opens whole. Neither the file nor these expectations may change."""

import shutil
from contextlib import closing

import pytest

from recall.model.history import USER
from recall.model.view import EVERYTHING, Archived, Filters
from recall.sources.merge import digest
from recall.sources.sync.discovery import load_source
from recall.store import (
    conflicts,
    entries,
    exchanges,
    history,
    links,
    metadata,
    projects,
    purge,
    sources,
)
from recall.store.integrity import blank_store
from recall.store.opening import open_store
from recall.store.undo import restore_revision, undo
from tests.store.second_writer import SecondWriter, faults, found
from tests.support import ROOT, unreviewed

FIXTURE = ROOT / "tests/fixtures/store-v1.db"
OUR_SCHEMA = "SELECT name, sql FROM sqlite_master WHERE name LIKE 'recall%'"
ENTRIES = [
    (1, "shop", "Sessions", "They live in Redis.", ("backend",)),
    (2, None, "Commits", "Imperative subjects.", ("convention",)),
    (3, "shop", "Cache", "The cache is set up in src/cache.py.", ("backend",)),
    (4, "shop", "Queue", "The queue is set up in src/queue.py.", ()),
    (5, "billing", "部署", "部署前先清缓存。", ("ops", "运维")),
    (8, "shop", "Cookies", "Sessions were kept in signed cookies.", ()),
    (9, None, "Deploys", "Deploy on Tuesdays, see rollbacks.", ("ops",)),
    (10, None, "Rollbacks", "Roll back by commit.", ()),
    (11, None, "Unindexed", "Written after the last search.", ()),
]
EVERY_FIELD = {
    "details": "## Why\n\nÄnderungen need a `flush` 🚀",
    "source": "design review",
    "importance": "strategic",
    "category": "decision",
    "agent": "claude",
    "pinned": True,
    "uid": "5" * 32,
    "observed_at": "2026-01-01 08:00:00",
    "created_at": "2026-01-02 09:00:00",
    "updated_at": "2026-01-03 10:00:00",
    "access_count": 7,
    "last_accessed_at": "2026-01-04 11:00:00",
}
LOG = """\
another program added #11
you dismissed a conflict of #4
you edited #10
sync added #10
sync added #9
you edited #2
you edited #2
you archived #8
you linked #1
you linked #1
you added #8
claude deleted #6
you added #6
claude added #5
you added #4
you added #3"""


@pytest.fixture
def old(tmp_path):
    with open_store(shutil.copyfile(FIXTURE, tmp_path / "old.db")) as db:
        yield db


each_format = pytest.mark.parametrize("name", ["store-v1.db", "store-v2.db"])


@each_format
def test_it_has_the_schema_of_a_new_store(tmp_path, name):
    copy = shutil.copyfile(FIXTURE.with_name(name), tmp_path / "old.db")
    with open_store(copy) as old, blank_store() as new:
        assert dict(old.rows(OUR_SCHEMA)) == dict(new.rows(OUR_SCHEMA)), "this needs a migration"


@each_format
def test_every_table_is_filled_but_that_of_the_models_vectors(tmp_path, name):
    copy = shutil.copyfile(FIXTURE.with_name(name), tmp_path / "old.db")
    with closing(SecondWriter(copy)) as raw:
        tables = raw.sql("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage")
        empty = [table for (table,) in tables if not raw.sql(f"SELECT 1 FROM {table}")]
    assert empty == ["recall_vectors"]


def test_its_entries_and_links(old):
    every = {entry.id: entry for entry in entries.each(old, Filters(archived=Archived.INCLUDE))}
    assert [(e.id, e.project_id, e.topic, e.summary, e.tags) for e in every.values()] == ENTRIES
    assert every[5].to_json().items() >= EVERY_FIELD.items()
    assert (every[8].archived, every[8].superseded, every[8].importance) == (True, True, "tactical")
    assert (every[9].mirrored, every[10].origin.detached) == (True, True)
    assert {(x.source_id, x.relation_type, x.target_id) for x in links.all_links(old)} == {
        (1, "supersedes", 8),
        (1, "depends_on", 8),
        (9, "links_to", 10),
    }


def test_its_search_index(old):
    queries = ("redis", "缓存", "anderungen", '"signed cookies"', "unindexed", "purged")
    assert [found(old, query) for query in queries] == [[1], [5], [5], [8], [11], []]
    assert faults(old) == []


def test_its_history(old):
    log = history.revisions(old)
    assert "\n".join(f"{r.actor.name} {r.action} #{r.entry_id}" for r in log) == LOG
    assert {revision.entry_id for revision in unreviewed(old)} == {5, 6, 11}
    for _ in range(3):
        undo(old, USER)
    assert entries.get(old, 10).summary == "Roll back by tag."
    restore_revision(old, USER, history.revisions(old, 6)[0].id)
    assert entries.get(old, 6).summary == "Only the history holds this."


def test_what_its_features_remembered(old):
    (conflict,) = conflicts.open_conflicts(old, EVERYTHING)
    assert (conflict.entry_id, conflict.kind) == (3, "file deleted")
    assert projects.canonical(old, "hotfix") == "shop"
    assert "- **Sessions** (backend): They live in Redis." in metadata.latest_injection(old).text
    by_tool = {load_source(row.place).tool: row.id for row in sources.known(old).values()}
    assert sources.entry_count(old, by_tool["basic-memory"]) == 2
    assert [shared.entry_id for shared in exchanges.merge_bases(old, digest("5" * 32))] == [5]
    assert purge.last_known(old, 7) is None

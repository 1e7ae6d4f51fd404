"""A store and a shared file of format 2 open whole. Once released, none of this may change."""

import shutil

import pytest

from recall.model.view import EVERYTHING
from recall.sources.readers.shared_file import edited_parts
from recall.sources.readers.shared_folder import read_shared
from recall.sources.sync.match_entries import our_copy
from recall.store import entries, history, reminders, tags, written_files
from recall.store.opening import open_store
from tests.sources.samples import everything, run_import, run_sync
from tests.store.second_writer import faults, found
from tests.support import ROOT, write_files

STORE, SHARED = ROOT / "tests/fixtures/store-v2.db", ROOT / "tests/fixtures/shared-v2.md"


@pytest.fixture
def old(tmp_path):
    with open_store(shutil.copyfile(STORE, tmp_path / "old.db")) as db:
        yield db


def test_its_entries_and_their_index(old):
    assert [entry.id for entry in everything(old)] == [1, 2, 3, 4, 5, 8, 9, 10, 11, 12, 14, 15]
    rule = entries.get(old, 11)
    assert (rule.origin.scope, set(rule.derived_tags)) == ("db/**", {"database", "rules"})
    queries = ("重启", "pnpm", '"signed cookies"', "unindexed", "boiler")
    assert [found(old, query) for query in queries] == [[5], [12], [8], [15], []]
    assert faults(old) == []


def test_what_its_features_remembered(old):
    assert tags.renames(old) == {"ops": "operations"}
    assert [(each.entry_id, each.agent) for each in reminders.latest(old, EVERYTHING)] == [
        (14, "claude")
    ]
    assert 14 in reminders.given_to(old, "one").entry_ids
    steps = (revision.step_id for revision in history.revisions(old, 12))
    (mended,) = (file for step in steps for file in written_files.of_step(old, step))
    assert str(mended.path).endswith("AGENTS.md")


def test_its_purged_note_stays_away(old, home):
    text = "The old vault is kept in the cellar behind the boiler.\n\nThe new one is in the attic."
    write_files(home / "shop", {"CLAUDE.md": text})
    run_sync(old, home / "shop")
    assert (len(found(old, "attic")), found(old, "boiler")) == (1, [])


def test_its_shared_file_still_means_what_it_meant(old):
    (shared,) = read_shared(SHARED)
    assert edited_parts(shared) == set(), "the hashes of a lineage have changed"
    assert shared.lineage == our_copy(old, entries.get(old, 5)).lineage
    assert run_import(old, SHARED).summary == "nothing changed"

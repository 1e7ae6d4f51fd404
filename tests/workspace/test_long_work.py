"""Work that goes in turns: others write between them, and a failure says how far it got."""

import itertools
import re
import subprocess
import sys
from contextlib import closing

import pytest

from recall.model.errors import Interrupted, NotFound
from recall.model.history import USER
from recall.model.progress import Progress
from recall.model.view import Archived, Filters
from recall.search import indexer
from recall.store import entries as stored
from recall.store import index, links, purge, steps, turns, vectors
from recall.store.opening import open_store
from recall.system.config import Config
from recall.workspace import entries, sources
from recall.workspace.core import Workspace
from tests.store.second_writer import SecondWriter, faults, found, make_file
from tests.store.test_purge import WORDS, add_leak, words_on_disk
from tests.support import RECALL, add, recall, write_files
from tests.ui.driving import browsing

MANY = steps.BATCH + 50
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs ulimit")


@pytest.fixture
def between_turns(monkeypatch):
    """Make each turn as short as can be, and run a function in the nth pause from now."""
    monkeypatch.setattr(turns, "_HOLD_SECONDS", 0)

    def at(pause, happen):
        pauses = itertools.count(1)
        monkeypatch.setattr(turns, "give_way", lambda _db: next(pauses) == pause and happen())

    return at


def ctrl_c():
    raise KeyboardInterrupt


@pytest.fixture
def ids(db):
    with steps.step(db, USER):
        made = [add(db, f"Note {number}", tags=["api"]).id for number in range(MANY)]
        for source, target in itertools.pairwise(made):
            links.link(db, USER, source, target, "depends_on")
    return made


def everything(db):
    every = stored.each(db, Filters(archived=Archived.INCLUDE))
    ends = [(link.source_id, link.target_id) for link in links.all_links(db)]
    return {e.id: (e.topic, e.tags, e.archived, e.updated_at) for e in every}, sorted(ends)


BULK = {
    "archive": lambda workspace, ids: entries.set_archived(workspace, ids, True),
    "delete": entries.delete,
    "rename": lambda workspace, _: entries.retag(workspace, "api", "web"),
    "respell": lambda workspace, _: entries.retag(workspace, "api", "API"),
}


@pytest.mark.parametrize(
    ("name", "pause"),
    [*((name, 1) for name in BULK), ("delete", MANY // steps.SMALL_BATCH + 1), ("respell", 2)],
)
def test_the_next_undo_finishes_an_interrupted_one(workspace, ids, between_turns, name, pause):
    db, before = workspace.db, everything(workspace.db)
    BULK[name](workspace, ids)
    assert everything(db) != before
    between_turns(pause, ctrl_c)
    with pytest.raises(Interrupted, match=rf"back \d+ of {MANY} entries: undo again to finish"):
        entries.undo(workspace)
    later = add(db, "Written meanwhile").id
    assert f"{MANY} entries" in entries.undo(workspace).description
    now, ends = everything(db)
    assert now.pop(later) and (now, ends) == before
    assert faults(db) == []
    assert "Written meanwhile" in entries.undo(workspace).description


def test_an_edit_between_the_turns_of_an_undo_stays(workspace, ids, between_turns):
    with closing(SecondWriter(workspace.db.path)) as other:
        between_turns(1, lambda: other.sql("UPDATE memory_entries SET topic = 'Mine' WHERE id = 1"))
        entries.undo(workspace)
    assert [topic for topic, *_ in everything(workspace.db)[0].values()] == ["Mine"]


def test_an_entry_purged_between_the_turns_of_an_undo_stays_away(workspace, ids, between_turns):
    entries.delete(workspace, ids)
    between_turns(1, lambda: purge.erase(workspace.db, [1]))
    entries.undo(workspace)
    assert sorted(everything(workspace.db)[0]) == ids[1:]


def test_an_interrupted_bulk_action_says_how_far_it_got(workspace, ids, between_turns):
    before = everything(workspace.db)
    between_turns(1, ctrl_c)
    with pytest.raises(Interrupted, match=f"changed {steps.SMALL_BATCH} entries .* 'recall undo'"):
        entries.set_archived(workspace, ids, True)
    entries.undo(workspace)
    assert everything(workspace.db) == before


def test_an_interrupted_purge_is_finished_by_the_same_purge(workspace, ids, between_turns):
    between_turns(1, ctrl_c)
    with pytest.raises(Interrupted, match=f"erased {steps.SMALL_BATCH} of {MANY - 1}"):
        entries.erase(workspace, ids[1:])
    entries.erase(workspace, ids[1:])
    assert list(everything(workspace.db)[0]) == [1]
    assert [revision.action for revision in entries.revisions(workspace, None, 9)] == ["added"]


def test_a_half_emptied_index_answers_rightly_and_is_finished(db, ids, between_turns):
    indexer.catch_up(db)
    between_turns(1, ctrl_c)
    with pytest.raises(KeyboardInterrupt):
        index.reset(db)
    with db.transaction():  # which keeps the search from indexing
        assert len(found(db, '"note 7"')) == 1 and len(found(db, "note")) == MANY
    indexer.catch_up(db)
    assert len(found(db, '"note 7"')) == 1 and faults(db) == []


def test_no_model_takes_the_vectors_that_another_left(db, ids, between_turns):
    vectors.use_model(db, "first")
    db.execute("INSERT INTO recall_vectors(entry_id, vector) SELECT id, x'00' FROM recall_entries")
    between_turns(1, ctrl_c)
    with pytest.raises(KeyboardInterrupt):
        vectors.use_model(db, "second")
    assert vectors.model(db) is None
    vectors.use_model(db, "second")
    assert (vectors.model(db), vectors.missing_count(db)) == ("second", MANY)


@pytest.mark.parametrize("replaced", [False, True])
def test_a_purge_leaves_no_word_in_a_large_specwright_file(home, replaced):
    with open_store(make_file(home / "large.db", filler=2_100)) as db:
        leak = add_leak(db).id
        if replaced:
            sql = "REPLACE INTO memory_entries(id, topic, summary) VALUES (?, 'Other', 'Text.')"
            db.execute(sql, (leak,))
        assert words_on_disk(db.path) == set(WORDS)
        entries.erase(Workspace(db, Config()), [leak])
        purge.scrub(db)
        assert words_on_disk(db.path) == set() and faults(db) == []


def test_undo_stops_once_at_a_purge(workspace):
    for topic in ("Older", "Leak"):
        add(workspace.db, topic)
    recall("purge", 2, "--yes")
    add(workspace.db, "Newer")
    assert "Newer" in recall("undo").stdout
    assert "purge, which cannot be undone" in recall("undo", code=1).stderr
    assert entries.find(workspace, 1)
    assert "Older" in recall("undo").stdout


def test_undo_names_a_purge_that_left_nothing_else(workspace):
    entries.erase(workspace, [add(workspace.db, "Leak").id])
    for words in ("purge", "nothing to undo"):
        with pytest.raises(NotFound, match=words):
            entries.undo(workspace)


async def test_the_undo_key_stops_once_at_a_purge(db):
    add(db, "Older")
    add(db, "Leak")
    async with browsing(db.path) as ui:
        await ui.press("j", "*", "g", ":")
        await ui.burst(*"erase", "enter")
        await ui.press("y", "u")
        assert "purge, which cannot be undone" in ui.notices[-1]
        assert stored.find(db, 2) is None and stored.get(db, 1).pinned
        await ui.press("u")
        assert not stored.get(db, 1).pinned


def under_a_size_limit(*arguments):
    command = ["bash", "-c", 'ulimit -f 1500; exec "$@"', "-", *RECALL, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1 and "Traceback" not in done.stderr, done.stderr
    return done.stderr


def rows_csv(home, size):
    rows = (f"Topic {n},Summary {n}.,{f'word{n} ' * 150}\n" for n in range(size))
    (home / "rows.csv").write_text("topic,summary,details\n" + "".join(rows))
    return home / "rows.csv"


@posix_only
@pytest.mark.parametrize("way_out", ["import", "undo"])
def test_an_import_that_runs_out_of_room_says_how_many_are_in(db, home, way_out):
    add(db, "Older")
    db.merge_log()
    message = under_a_size_limit("import", rows_csv(home, 1_500))
    taken = re.search(r"taken in ([\d,]+) entries .* import it again .* 'recall undo'", message)
    assert 0 < int(taken[1].replace(",", "")) == stored.count(db, Filters()) - 1 < 1_500
    recall(*(("undo",) if way_out == "undo" else ("import", home / "rows.csv")))
    assert stored.count(db, Filters()) == (1 if way_out == "undo" else 1_501)
    assert faults(db) == []


def test_ctrl_c_in_a_sync_says_how_many_are_in(workspace, home, between_turns):
    notes = {f"n{n}.md": f"# Note {n}\n\nText {n}.\n" for n in range(100)}
    write_files(home / "shop" / ".serena" / "memories", notes)
    between_turns(1, ctrl_c)
    with pytest.raises(Interrupted, match="next sync goes on") as stopped:
        sources.sync(workspace, Progress())
    assert f"synced {stored.count(workspace.db, Filters())} entries" in str(stopped.value)
    sources.sync(workspace, Progress())
    assert stored.count(workspace.db, Filters()) == 100


def test_ctrl_c_in_an_export_says_how_many_files_are_written(workspace, ids, home):
    folder, progress = home / ".memory", Progress(lambda p: p.done > 0 and ctrl_c())
    with pytest.raises(Interrupted, match="export again for the rest") as stopped:
        sources.export(workspace, folder, Filters(), progress)
    assert f"written {len(list(folder.glob('*.md')))} file" in str(stopped.value)
    assert not sources.export(workspace, folder, Filters(), Progress()).problems
    assert len(list(folder.glob("*.md"))) == MANY

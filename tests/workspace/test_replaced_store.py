"""A store that is deleted, moved or replaced while it is open, and a backup that is looked at."""

import json
import shutil
import subprocess
import sys
import time

import pytest

from recall import Memory
from recall.model.errors import StoreReplaced
from recall.model.progress import Progress
from recall.store.conversations.opening import path_beside
from recall.store.opening import open_store
from recall.workspace import sources
from tests.conversations.homes import person
from tests.mcp.serving import over_a_pipe
from tests.store.second_writer import faults
from tests.support import add, recall
from tests.ui.driving import browsing

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="an open file cannot be replaced")

BACKED_UP = [f"Backed up {number}" for number in range(60)]


def copy_over(store, backup):
    # In another process: closing the file in this one would drop SQLite's locks on it.
    subprocess.run(["sh", "-c", 'cat "$0" > "$1"', backup, store], check=True)


WAYS = {
    "folder deleted": (lambda store, _: shutil.rmtree(store.parent), []),
    "file deleted": (lambda store, _: store.unlink(), []),
    "file moved": (lambda store, backup: store.rename(backup.with_name("moved.db")), []),
    "folder moved": (lambda store, backup: store.parent.rename(backup.with_name("moved")), []),
    "backup moved in": (lambda store, backup: backup.replace(store), BACKED_UP),
    "backup copied over": (copy_over, BACKED_UP),
}
each_way = pytest.mark.parametrize(("replace", "then_there"), WAYS.values(), ids=WAYS)


@pytest.fixture
def store(home):
    return home / "data" / "memory.db"


@pytest.fixture
def backup(home):
    """Larger than the store that it replaces, which SQLite's side files would take for damage."""
    with open_store(home / "earlier.db") as db:
        for topic in BACKED_UP:
            add(db, topic, details="Long ago. " * 500)
    recall("--db", home / "earlier.db", "backup", home / "backup.db")
    return home / "backup.db"


def wait_for_an_empty_log(store):
    while store.with_name(f"{store.name}-wal").stat().st_size:
        time.sleep(0.02)
    time.sleep(0.02)  # files' times go in ticks


def topics_in(path):
    hits = json.loads(recall("--db", path, "search", "--all", "--json", "--limit", 999).stdout)
    with open_store(path) as db:
        assert faults(db) == []
    return sorted(hit["topic"] for hit in hits)


@each_way
def test_the_python_api_follows(store, backup, replace, then_there):
    with Memory(store) as memory:
        memory.add("Before", "A note.")
        assert len(memory.search("note")) == 1
        replace(store, backup)
        assert sorted(hit.entry.topic for hit in memory.search("note", limit=99)) == sorted(
            then_there
        )
        assert store.exists() == bool(then_there), "reading makes no new store"
        memory.add("After", "A note.")
        assert topics_in(store) == sorted(["After", *then_there])


@each_way
async def test_the_server_follows(store, backup, replace, then_there):
    async with over_a_pipe(store) as agent:
        await agent.store("Before")
        assert await agent.ids("search", query="before") == [1]
        await agent.call("stats")  # which waits for the access to be counted
        replace(store, backup)
        assert await agent.ids("search", query="before") == []
        await agent.store("After")
        assert topics_in(store) == sorted(["After", *then_there])


async def test_an_idle_server_lets_others_use_the_backup_that_was_copied_in(store, backup):
    async with over_a_pipe(store) as agent:
        await agent.ids("recall")
        copy_over(store, backup)
        recall("--db", store, "add", "From the shell", "A note.")
    assert topics_in(store) == sorted(["From the shell", *BACKED_UP])


def test_writes_that_are_still_in_the_log_do_not_ruin_a_backup_copied_in(store, backup):
    with open_store(store) as db:
        add(db, "Before")
        copy_over(store, backup)
        with pytest.raises(StoreReplaced):
            add(db, "After")
    assert topics_in(store) == sorted(BACKED_UP)


def test_a_copy_made_by_hand_is_noticed_too(store, home):
    with Memory(store) as memory:
        memory.add("Kept", "A note.")
        wait_for_an_empty_log(store)
        copy_over(home / "copy.db", store)
        memory.add("Dropped", "A note.", details="Long. " * 5_000)
        wait_for_an_empty_log(store)
        copy_over(store, home / "copy.db")
        memory.add("After", "A note.")
    assert topics_in(store) == ["After", "Kept"]


def test_a_moved_file_takes_every_acknowledged_write_with_it(store, home):
    with Memory(store) as memory:
        memory.add("From the script", "A note.")
        recall("--db", store, "add", "From the shell", "A note.")
        store.rename(home / "moved.db")
        assert topics_in(home / "moved.db") == ["From the script", "From the shell"]


def test_a_write_whose_file_goes_before_the_commit_is_not_acknowledged(db):
    with pytest.raises(StoreReplaced), db.transaction():
        add(db, "Lost")
        db.path.unlink()


async def test_the_screen_follows_and_forgets_its_steps(store, backup):
    recall("--db", store, "add", "Before", "A note.")
    async with browsing(store) as ui:
        await ui.press("*")
        backup.replace(store)
        await ui.until("Backed up 59")
        assert any("deleted, moved or replaced" in notice for notice in ui.notices)
        await ui.press("u")
        assert "Nothing to undo" in ui.notices[-1]
    assert topics_in(store) == sorted(BACKED_UP)


async def test_the_screen_starts_anew_and_can_undo_there(store):
    recall("--db", store, "add", "Before", "A note.")
    async with browsing(store) as ui:
        shutil.rmtree(store.parent)
        await ui.until("Nothing is remembered")
        assert not store.parent.exists()
        await ui.burst("n", *"After", "tab", *"Text", "ctrl+s")
        assert topics_in(store) == ["After"]
        await ui.press("u")
    assert topics_in(store) == []


def test_a_backup_that_was_written_to_or_copied_is_a_store(backup, home):
    recall("--db", shutil.copy(backup, home / "copy.db"), "show", 1)
    recall("--db", backup, "add", "Mine", "A note.")
    recall("--db", backup, "show", 1)
    for path in (backup, home / "copy.db"):
        with Memory(path) as memory:
            assert memory.get(1).access_count == 1


def test_a_replaced_conversations_file_is_followed(kept, home):
    kept.put([person("Where do webhooks retry?")])
    kept.sync()
    _, earlier = sources.back_up(kept.workspace, home / "backup.db")
    kept.put([person("Why is the invoice late?")], number=2)
    kept.sync()
    kept.workspace.db.merge_log()
    assert kept.find("invoice")
    earlier.replace(path_beside(kept.workspace.db.path))
    assert kept.find("webhooks") and not kept.find("invoice")


@pytest.mark.parametrize("name", [None, "snapshot.db"])
async def test_looking_at_a_backup_leaves_it_as_it_is(kept, home, name):
    from tests.support import RECALL
    from tests.ui.terminal import Terminal

    add(kept.workspace.db, "Webhook retries")
    kept.put([person("Where do webhooks retry?")])
    sources.sync(kept.workspace, Progress())
    copies = sources.back_up(kept.workspace, name and home / name)
    kept.put([person("Why is the invoice late?")], number=2)

    def on_disk():
        return {p: p.read_bytes() for copy in copies for p in copy.parent.glob(f"{copy.name}*")}

    before = on_disk()
    for command in ("search webhook", "show 1", "context", "check", "status", "ask webhook"):
        recall("--db", copies[0], *command.split())
    listed = recall("--db", copies[0], "conversations").stdout
    assert "webhooks" in listed and "invoice" not in listed
    assert "webhooks" in recall("--db", copies[0], "conversations", "webhooks").stdout
    with Terminal([*RECALL, "--db", copies[0]]) as terminal:
        terminal.until("Webhook retries")
        terminal.send("*")
        terminal.until("is a backup")
    assert on_disk() == before
    recall("--db", copies[0], "purge", 1, "--yes")
    assert topics_in(copies[0]) == []

import json
import sqlite3
from contextlib import closing

import pytest

from recall.model.entry import Draft
from recall.model.errors import StoreError
from recall.model.history import USER
from recall.model.view import View
from recall.search.engine import search
from recall.search.indexer import catch_up
from recall.store import writing
from recall.store.opening import open_store
from recall.system.config import Config
from recall.workspace.core import Workspace
from recall.workspace.status import discard_derived, status_at
from tests.support import add, recall, write_files

TOKEN = "ghp_" + "a1B2" * 9


def checked(path, home):
    status = status_at(path, Config(), home / "shop")
    return status.state, {check.name: check for check in status.checks}


def test_sources_agents_and_secrets(db, home):
    add(db, "Fine")
    assert checked(db.path, home)[0] == "healthy"

    entry = writing.add(db, USER, Draft(topic="CI", summary=TOKEN), allow_secret=True).entry
    server = {"mcpServers": {"recall": {"command": "recall", "args": ["mcp"]}}}
    files = {
        ".claude/memory/decisions.jsonl": '{"content": {"what": "Use pnpm"}}\n{"content": {"wh',
        ".claude/memory/graph-queue.jsonl": "{}\n" * 51,
        ".mcp.json": json.dumps(server),
    }
    write_files(home / "shop", files)
    state, checks = checked(db.path, home)
    assert state == "degraded"
    found, bad_line, queue = checks["Sources"].details
    assert (
        "1 entry, not synced yet" in found
        and "decisions.jsonl:2" in bad_line
        and ": 51 writes" in queue
    )
    wired, *obstacles = checks["Agents"].details
    assert wired == "claude (project): server" and "approve recall" in obstacles[-1]
    assert checks["Secrets"].details == (f"#{entry.id}: GitHub token",)
    assert "clipboard.md" in checks["Clipboard"].summary


@pytest.mark.parametrize(
    "harm",
    [
        "DELETE FROM recall_postings",
        "DELETE FROM recall_slots",
        "UPDATE recall_postings SET postings = x'01'",
        "UPDATE recall_postings SET postings = x'ffffffff'",
        "UPDATE recall_counts SET entries = 7",
        "DELETE FROM recall_entries",
    ],
)
def test_a_faulty_index_is_found_and_rebuilt(db, home, harm):
    add(db, "Webhook retries")
    catch_up(db)
    db.execute(harm)
    assert checked(db.path, home)[1]["Index"].level == "warning"
    discard_derived(Workspace(db, Config()))
    assert search(db, View("webhook")).total == 1
    assert checked(db.path, home)[0] == "healthy"


def test_a_missing_foreign_or_incomplete_store(db, home):
    assert checked(home / "none.db", home)[0] == "unavailable" and not (home / "none.db").exists()
    with closing(sqlite3.connect(home / "other.db")) as other:
        other.execute("CREATE TABLE invoices (id)")
    with pytest.raises(StoreError, match="belongs to another program"):
        checked(home / "other.db", home)
    db.execute("DROP TRIGGER recall_entry_added")
    assert checked(db.path, home)[1]["Store"].details == ("recall_entry_added is missing",)


def test_the_command_salvages_a_damaged_store_and_leaves_it_as_it_was(home):
    path = home / "memory.db"
    with open_store(path) as db:
        add(db, "Webhook retries", tags=["api"])
    assert "Rebuilt the index" in recall("--db", path, "status", "--repair").stderr
    damaged = b"\xff" * 100 + path.read_bytes()[100:]
    path.write_bytes(damaged)

    assert "✗ Store" in recall("--db", path, "status", code=1).stdout
    done = json.loads(recall("--db", path, "status", "--repair", "--json").stdout)
    assert (done["state"], done["salvaged"]["entries"]) == ("healthy", 1)
    assert path.read_bytes() == damaged
    with open_store(home / "memory.salvaged.db") as db:
        assert search(db, View("webhook tag:api")).total == 1

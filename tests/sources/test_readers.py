"""What each format becomes, and which project it lands in."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from recall.model.view import Filters
from recall.sources.readers.kinds import KINDS
from recall.sources.readers.registry import readers
from recall.store import entries, metadata
from tests.sources.samples import (
    GRAPH,
    by_topic,
    claude_memory,
    everything,
    furnish,
    make_database,
    named_links,
    run_sync,
)
from tests.support import ROOT, SHARED, git, make_repository, unreviewed, write_files

EXPECTED = {
    "Login flow": ("shop", "feedback", "strategic", "Auth: use PKCE"),
    "Token lifetime": ("shop", "note", "operational", "Tokens last an hour."),
    "Habits": ("shop", "note", "operational", "Check migrations first."),
    "CLAUDE.md": (None, "instruction", "operational", "Answer briefly."),
    "Running the tests": ("shop", "instruction", "operational", "Run `make test` before each"),
    "Flaky ones · Running the tests": ("shop", "instruction", "strategic", "Freeze the clock; N"),
    "Style · CLAUDE.md": ("shop", "instruction", "operational", "Use pnpm."),
    "Reviews · AGENTS.md": (None, "instruction", "operational", "Ask before force-pushing."),
    "api/AGENTS.md": ("shop", "instruction", "operational", "Handlers stay thin."),
    "Units · GEMINI.md": (None, "instruction", "operational", "Use metric units."),
    "Project Snapshot": ("shop", "overview", "strategic", "A web shop for tea."),
    "Current Focus 当前焦点": ("shop", "focus", "operational", "Moving checkout"),
    "Decision Highlights": ("shop", "decision", "strategic", "Prices in cents · 2026-01-05"),
    "User notes": ("shop", "note", "strategic", "Never deploy on Fridays."),
    "Old cart": ("shop", "note", "operational", "The cart was in cookies."),
    "Runtime · Tech Context": ("shop", "tech", "operational", "Node 20."),
    "1. Use MySQL": ("shop", "decision", "tactical", "Superseded: Orders live in MySQL."),
    "Use Postgres": ("shop", "decision", "strategic", "Chosen option: Postgres"),
    "fix-issue: cause": ("shop", "hand-off", "tactical", "Status: completed; root_cause: a race"),
    "fix-issue: chain state": ("shop", "hand-off", "tactical", "Task: 456; Current phase: 3"),
    "Page with cursors": ("shop", "decision", "strategic", "Page with cursors. Why: Offsets"),
    "Queue": ("shop", "Tool", "operational", "holds jobs"),
    "Api": ("shop", "Decision", "strategic", "serves JSON"),
    "Sessions": ("shop", None, "operational", "In Redis."),
    "Commits": (None, None, "operational", "Imperative."),
    "Did VAT": ("shop", "hand-off", "tactical", "Did VAT."),
    "N+1 query": ("shop", "bugfix", "tactical", "What: joined it"),
    "Editor": (None, "note", "operational", "Uses vim"),
    "Slow index": ("shop", "learning", "operational", "It lacks a column"),
    "Speed up search": ("shop", "hand-off", "tactical", "Added the index. Next: Measure it."),
    "Warm the cache before a deploy": ("shop", "tip", "tactical", "Warm the cache"),
    "Split the tax module": ("shop", "hand-off", "tactical", "Split the tax module"),
    "Cache design": (None, "note", "operational", "[risk] Cache is cold at boot"),
    "Redis setup": (None, "note", "operational", "One node."),
}


def foreign_files(home):
    files = (path for path in home.rglob("*") if path.is_file() and not path.is_symlink())
    return {p: (p.read_bytes(), p.stat().st_mtime_ns) for p in files if "recall" not in p.parts}


def test_every_tools_memory_arrives_and_none_of_it_is_touched(db, home):
    furnish(home)
    before = foreign_files(home)
    report = run_sync(db)
    found = by_topic(db)

    assert report.problems == []
    assert foreign_files(home) == before
    assert found.keys() == EXPECTED.keys()
    for topic, (*facts, summary) in EXPECTED.items():
        entry = found[topic]
        assert [entry.project_id, entry.category, entry.importance] == facts, topic
        assert entry.summary.startswith(summary)
    assert {topic for topic in found if found[topic].archived} == {
        "Old cart",
        "Split the tax module",
    }
    assert named_links(db) == {
        ("Login flow", "links_to", "Token lifetime"),
        ("Use Postgres", "supersedes", "1. Use MySQL"),
        ("Api", "USES", "Queue"),
        ("Api", "FEEDS", "Queue"),
        ("Page with cursors", "mentions", "Api"),
        ("Page with cursors", "CONSTRAINS", "Queue"),
        ("Sessions", "depends_on", "Commits"),
        ("Cache design", "depends_on", "Redis setup"),
    }
    assert all(1 <= len(entry.tags) <= 3 for entry in found.values() if not entry.archived)
    assert {t: set(e.tags) for t, e in found.items() if e.tags and not e.derived_tags} == {
        "Login flow": {"auth", "1.10", "no"},
        "Use Postgres": {"database", "backend"},
        "Page with cursors": {"backend", "Api", "paging"},
        "Sessions": {"backend"},
        "Slow index": {"gotcha"},
        "Warm the cache before a deploy": {"cache", "deploy"},
        "Cache design": {"perf", "infra", "startup"},
    }
    style = found["Style · CLAUDE.md"]
    assert (style.source, style.origin.line) == (f"claude-md:{home}/shop/CLAUDE.md", 25)
    assert entries.count(db, Filters(source="engram:")) == 3
    assert found["Habits"].agent == "reviewer"
    assert found["Queue"].details.count("- ") == 4
    assert (found["Queue"].observed_at[:7], found["Api"].observed_at) == ("2026-03", None)
    assert found["Login flow"].updated_at == "2026-03-14 09:30:00"
    assert found["Slow index"].created_at == "2026-03-01 10:00:00"
    assert "## Step one" in found["Split the tax module"].details
    assert "example.com" not in repr(found)
    assert unreviewed(db) == []

    change = metadata.last_change(db)
    assert not run_sync(db).changed
    assert metadata.last_change(db) == change


def test_claude_slugs_find_their_real_folders_and_never_become_global(db, home):
    folders = {
        "api": make_repository(home / "work/acme/api", {"CLAUDE.md": "Acme's rules."}),
        "globex/api": make_repository(home / "work/globex/api"),
        "my_app.v2": home / "a-b" / "my_app.v2",
        "deep": home / ("x" * 210) / "deep",
    }
    for name, folder in folders.items():
        folder.mkdir(parents=True, exist_ok=True)
        memory = claude_memory(home, folder)
        if name == "deep":
            memory = memory.parent.with_name(memory.parent.name[:200] + "-1a2b3c") / "memory"
        write_files(memory, {"note.md": f"# Of {name}\nText."})
    write_files(claude_memory(home, home / "work/sold-off"), {"note.md": "# Of gone\nText."})
    run_sync(db)
    placed = {topic: entry.project_id for topic, entry in by_topic(db).items()}
    assert placed.pop("Of deep") is not None
    assert placed == {
        "Of api": "api",
        "Of globex/api": "globex/api",
        "Of my_app.v2": "my_app.v2",
        "Of gone": "sold-off",
        "CLAUDE.md": "api",
    }


def test_a_projects_files_follow_it_to_a_worktree_and_a_new_name(db, home):
    files = {"CLAUDE.md": "Use pnpm.", "web/CLAUDE.md": "No jQuery.", ".gitignore": "vendor\n"}
    shop = make_repository(home / "tea", files)
    write_files(shop, {"vendor/CLAUDE.md": "Not ours."})
    write_files(claude_memory(home, shop), {"note.md": "Remembered."})
    run_sync(db, shop)
    before = {entry.id: entry.project_id for entry in everything(db)}
    assert list(before.values()) == ["tea"] * 3

    git(shop, "worktree", "add", "-q", str(home / "tea-fix"))
    run_sync(db, home / "tea-fix")
    assert by_topic(db)["CLAUDE.md"].origin.path == str(home / "tea-fix/CLAUDE.md")
    git(shop, "worktree", "remove", str(home / "tea-fix"))
    run_sync(db, shop.rename(home / "store"))
    assert {e.id: e.project_id for e in everything(db) if not e.archived} == before
    assert by_topic(db)["web/CLAUDE.md"].origin.path == str(home / "store/web/CLAUDE.md")


def test_variables_and_settings_say_where_a_tool_keeps_its_memory(db, home, monkeypatch):
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "ENGRAM_DATA_DIR"):
        monkeypatch.setenv(name, str(home / "moved"))
    server = {"mcpServers": {"memory": {"env": {"MEMORY_FILE_PATH": str(home / "graph.jsonl")}}}}
    write_files(
        home,
        {
            "moved/AGENTS.md": "Codex.",
            "moved/settings.json": json.dumps({"autoMemoryDirectory": "~/auto"}),
            "auto/a.md": "Claude.",
            ".basic-memory/config.json": json.dumps({"projects": {"shop": {"path": "~/wiki"}}}),
            "wiki/b.md": "Wiki.",
            ".claude-mem/settings.json": json.dumps({"CLAUDE_MEM_DATA_DIR": "~/moved"}),
            "shop/.mcp.json": json.dumps(server),
            "graph.jsonl": GRAPH,
        },
    )
    make_database(home / "moved/engram.db", "engram")
    make_database(home / "moved/claude-mem.db", "claude-mem")
    assert {(o.source.tool, o.source.project, o.entries) for o in run_sync(db).outcomes} == {
        ("claude-memory", None, 1),
        ("agents-md", None, 1),
        ("mcp-graph", "shop", 2),
        ("engram", None, 3),
        ("claude-mem", None, 2),
        ("basic-memory", "shop", 1),
    }


def test_a_database_is_read_while_its_owner_writes(db, home):
    path = make_database(home / ".engram/engram.db", "engram")
    insert = "INSERT INTO observations(title, content) VALUES (?, 'Text')"
    with closing(sqlite3.connect(path, isolation_level=None)) as owner:
        run_sync(db)
        owner.execute(insert, ("Committed",))
        owner.execute("UPDATE observations SET deleted_at = '2026-03-01' WHERE id = 1")
        owner.execute("BEGIN IMMEDIATE")
        owner.execute(insert, ("Not yet",))
        assert run_sync(db).summary == "1 added, 1 archived"
    assert "Committed" in by_topic(db)


def test_a_database_whose_rows_are_out_of_order_is_reported_as_damaged(db, home):
    path = make_database(home / ".engram/engram.db", "engram")
    with closing(sqlite3.connect(path)) as owner:
        where = "FROM sqlite_master, pragma_page_size WHERE name = 'observations'"
        (start,) = owner.execute(f"SELECT (rootpage - 1) * page_size {where}").fetchone()
    data, first = bytearray(path.read_bytes()), start + 8  # where the page lists its rows
    data[first : first + 4] = data[first + 2 : first + 4] + data[first : first + 2]
    path.write_bytes(data)
    assert "is damaged" in run_sync(db).problems[0].message


def test_specwrights_store_is_not_mirrored_into_itself(home):
    from recall.store.opening import open_store

    with open_store(home / ".specwright/memory.db") as db:
        assert run_sync(db).outcomes == []


@pytest.mark.skipif(not (SHARED / "data").is_dir(), reason="needs ../shared/data")
def test_a_store_written_by_specwright_itself(db, home):
    (home / ".specwright").mkdir()
    copy = shutil.copy(SHARED / "data/specwright/sample.db", home / ".specwright/memory.db")
    run_sync(db)
    with closing(sqlite3.connect(copy)) as original:
        rows = original.execute("SELECT topic, importance, archived_at FROM memory_entries")
        assert [(e.topic, e.importance, e.archived_at) for e in everything(db)] == rows.fetchall()
        relations = original.execute("SELECT count(*) FROM memory_relations").fetchone()[0]
    assert len(named_links(db)) == relations > 0


def test_the_manual_lists_every_tool_and_every_type():
    rows = (ROOT / "docs/sources.md").read_text(encoding="utf-8").splitlines()
    for tool in readers():
        assert any(row.startswith(f"| `{tool}`") for row in rows), tool
    for category, (importance, others) in KINDS.items():
        (row,) = (row for row in rows if row.startswith(f"| {importance} |"))
        assert (f" {category} ({', '.join(others)})" if others else f" {category},") in row

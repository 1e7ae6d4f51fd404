"""Other memory tools' states, settings and ignore files, as their own source defines them."""

import json
import sqlite3
from contextlib import closing

import pytest

from recall.model.history import USER
from recall.store import writing
from recall.store.opening import open_store
from tests import release
from tests.sources.samples import GRAPH, by_topic, everything, make_database, named_links, run_sync
from tests.support import recall, write_files

NEWER_ENGRAM = """
    ALTER TABLE observations ADD sync_id;
    ALTER TABLE observations ADD pinned;
    CREATE TABLE memory_relations (source_id, target_id, relation, judgment_status, updated_at);
    INSERT INTO observations (id, session_id, title, content, project, scope, sync_id, pinned)
    VALUES
        (4, 's', 'Old', 'Use MySQL.', 'shop', 'project', 'obs-4', 0),
        (5, 's', 'New', 'Use Postgres.', 'shop', 'project', 'obs-5', 1),
        (6, 's', 'Everywhere', 'Sign commits.', 'shop', 'global', 'obs-6', 0),
        (7, 's', 'Unnamed', 'Has no project.', NULL, 'project', 'obs-7', 0);
    INSERT INTO memory_relations VALUES
        ('obs-5', 'obs-4', 'supersedes', 'judged', '2026-03-02 10:00:00'),
        ('obs-4', 'obs-5', 'supersedes', 'judged', '2026-03-01 10:00:00'),
        ('obs-6', 'obs-5', 'supersedes', 'ignored', NULL),
        ('obs-7', 'obs-5', 'pending', 'pending', NULL),
        ('obs-7', 'obs-6', 'not_conflict', 'judged', NULL),
        ('obs-7', 'obs-4', 'compatible', 'judged', NULL);
"""
NEWER_CLAUDE_MEM = """
    ALTER TABLE observations ADD memory_session_id;
    CREATE TABLE sdk_sessions (memory_session_id, platform_source);
    INSERT INTO sdk_sessions VALUES ('m', 'codex'), (NULL, 'cursor');
    INSERT INTO observations (id, project, type, title, subtitle, narrative, memory_session_id)
        VALUES (3, 'shop', 'discovery', 'Fridays', 'Manual memory', 'Never deploy then.', 'm');
"""
ACTIVITY = (
    "<claude-mem-context>\n# Recent Activity\n\n### Mar 1, 2026\n\n| ID | Title |\n|---|---|\n"
    "| #7 | Read the cart |\n</claude-mem-context>\n"
)


def change(path, sql):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(sql)
    return path


@pytest.fixture
def engram(home):
    return change(make_database(home / ".engram/engram.db", "engram"), NEWER_ENGRAM)


@pytest.fixture
def shop(home):
    return home / "shop"


def active(db):
    return {entry.topic for entry in everything(db) if not entry.archived}


def test_engram_states_carry_over(db, engram):
    run_sync(db)
    found = by_topic(db)
    assert [topic for topic, entry in found.items() if entry.pinned] == ["New"]
    assert [topic for topic, entry in found.items() if entry.superseded] == ["Old"]
    assert (found["Everywhere"].project_id, found["Unnamed"].project_id) == (None, "shop")
    assert named_links(db) == {("New", "supersedes", "Old"), ("Unnamed", "related", "Old")}


@pytest.mark.parametrize(
    "sql",
    [
        "UPDATE memory_relations SET relation = 'not_conflict'",
        "UPDATE observations SET deleted_at = '2026-04-01' WHERE id = 5",
        "DELETE FROM observations WHERE id = 5",
    ],
)
def test_an_observation_is_in_force_again_when_engram_says_so(db, engram, sql):
    run_sync(db)
    change(engram, sql)
    run_sync(db)
    assert not by_topic(db)["Old"].superseded


def test_pins_follow_engram_unless_they_were_chosen_here(db, engram):
    def pinned_after(sql):
        change(engram, sql)
        run_sync(db)
        return {entry.topic for entry in everything(db) if entry.pinned}

    run_sync(db)
    assert pinned_after("UPDATE observations SET pinned = (id = 6)") == {"Everywhere"}
    writing.update(db, USER, by_topic(db)["Everywhere"].id, {"pinned": False})
    writing.update(db, USER, by_topic(db)["Old"].id, {"pinned": True})
    assert pinned_after("UPDATE observations SET content = content || '!'") == {"Old"}
    assert pinned_after("UPDATE observations SET pinned = (id = 4)") == {"Old"}
    assert pinned_after("UPDATE observations SET pinned = (id = 6)") == {"Old"}


def test_claude_mem_under_env_with_a_manual_memory_from_codex(db, home):
    settings = {"env": {"CLAUDE_MEM_DATA_DIR": "~/moved"}}
    write_files(home, {".claude-mem/settings.json": json.dumps(settings)})
    change(make_database(home / "moved/claude-mem.db", "claude-mem"), NEWER_CLAUDE_MEM)
    run_sync(db)
    manual, other = by_topic(db)["Fridays"], by_topic(db)["Slow index"]
    assert (manual.summary, manual.details, manual.agent) == ("Never deploy then.", None, "codex")
    assert (other.summary, other.agent) == ("It lacks a column", "claude")


def test_claude_mem_activity_is_no_instruction(db, shop):
    example = f"## Example\n\nIt writes:\n\n```\n{ACTIVITY}```\n"
    files = {
        "CLAUDE.md": f"## Use pnpm\nNever npm.\n\n{ACTIVITY}\nNor yarn.\n\n{example}",
        "api/CLAUDE.md": ACTIVITY,
        ".cursor/rules/claude-mem-context.mdc": "# Memory Context from Past Sessions\nRead it.",
    }
    write_files(shop, files)
    run_sync(db, shop)
    found = by_topic(db)
    assert set(found) == {"Use pnpm", "Example · CLAUDE.md"}
    assert found["Use pnpm"].details.split() == ["Never", "npm.", "Nor", "yarn."]
    assert "Read the cart" in found["Example · CLAUDE.md"].details


def test_what_the_release_mirrored_is_corrected_and_keeps_its_ids(home, shop, engram):
    if (released := release.unpack(home / "release")) is None:
        pytest.skip("the history lacks the release")
    change(make_database(home / ".claude-mem/claude-mem.db", "claude-mem"), NEWER_CLAUDE_MEM)
    write_files(shop, {"CLAUDE.md": f"## Use pnpm\nNever npm.\n\n{ACTIVITY}"})
    store = home / "old.db"
    recall("--db", store, "sync", cwd=shop, env=released)
    listed = recall("--db", store, "search", "--json", cwd=shop, env=released).stdout
    summaries = {entry["id"]: entry["summary"] for entry in json.loads(listed)}
    with open_store(store) as db:
        run_sync(db, shop)
        found = by_topic(db)
        assert summaries[found["Fridays"].id] == "Manual memory"
        summaries[found["Fridays"].id] = "Never deploy then."
        assert {entry.id: entry.summary for entry in found.values()} == summaries
        assert found["New"].pinned and found["Old"].superseded
        assert found["Everywhere"].project_id is None
        assert found["Fridays"].agent == "codex"
        assert [e.archived for e in found.values() if "Read the cart" in str(e.details)] == [True]


def test_basic_memory_follows_its_ignore_files(db, home):
    names = ("kept", "drafts/a", "b.private", "build/c", "deep/top", "top", "later")
    write_files(home / "basic-memory", {f"{name}.md": f"# {name}\nText." for name in names})
    write_files(
        home, {"basic-memory/.gitignore": "# notes\r\ndrafts/\r\n/top.md\n!drafts/a.md\n[\\"}
    )
    run_sync(db)
    assert active(db) == {"kept", "b.private", "deep/top", "later"}
    write_files(home, {".basic-memory/.bmignore": "*.private.md\nlater.md\n"})
    run_sync(db)
    assert active(db) == {"kept", "build/c", "deep/top"}


def test_a_cloud_project_of_basic_memory_is_read_only_from_its_local_copy(db, home, monkeypatch):
    projects = {"a": {"path": "research"}, "b": {"path": "b", "local_sync_path": f"{home}/copy"}}
    files = {"research/x.md": "# Not its\nText.", "copy/y.md": "# Copied\nText."}
    write_files(home, files | {".basic-memory/config.json": json.dumps({"projects": projects})})
    monkeypatch.chdir(home)
    run_sync(db)
    assert active(db) == {"Copied"}


def server(path, table="mcpServers", key="env"):
    return {table: {"memory": {"command": "npx", key: {"MEMORY_FILE_PATH": path}}}}


@pytest.mark.parametrize(
    ("file", "settings", "project"),
    [
        (".claude.json", server("${HOME}/graph.jsonl"), None),
        (".claude.json", {"projects": {"@/shop": server("@/graph.jsonl")}}, "shop"),
        (".claude.json", {"projects": {"@": server("@/graph.jsonl")}}, None),
        (".gemini/settings.json", server("$HOME/graph.jsonl"), None),
        (".cursor/mcp.json", server("${userHome}/graph.jsonl"), None),
        (
            ".config/opencode/opencode.json",
            server("{env:HOME}/graph.jsonl", "mcp", "environment"),
            None,
        ),
        (".config/Claude/claude_desktop_config.json", server("~/graph.jsonl"), None),
        (".codex/config.toml", '[mcp_servers.m.env]\nMEMORY_FILE_PATH = "@/graph.jsonl"', None),
        (
            ".claude.json",
            {"mcpServers": {"m": {"args": ['MEMORY_FILE_PATH="$HOME/graph.jsonl" npx']}}},
            None,
        ),
        ("shop/.mcp.json", server("${UNSET_FOLDER:-@}/graph.jsonl"), "shop"),
        ("shop/.vscode/mcp.json", server("${workspaceFolder}/../graph.jsonl", "servers"), "shop"),
    ],
)
def test_a_graph_is_found_through_any_agents_settings(db, home, shop, file, settings, project):
    text = settings if isinstance(settings, str) else json.dumps(settings)
    write_files(home, {file: text.replace("@", str(home)), "graph.jsonl": GRAPH})
    run_sync(db, shop)
    assert {e.topic: e.project_id for e in everything(db)} == {"Queue": project, "Api": project}


@pytest.mark.parametrize("path", ["graph.jsonl", "${UNSET_FOLDER}@/graph.jsonl", "@", "\0", 7])
def test_a_graph_path_that_leads_nowhere_certain_is_passed_over(db, home, path, monkeypatch):
    settings = json.dumps(server(path)).replace("@", str(home))
    write_files(home, {".claude.json": settings, "graph.jsonl": GRAPH})
    monkeypatch.chdir(home)
    run_sync(db)
    assert not everything(db)


def test_only_the_users_own_settings_move_a_tools_folder(db, home, shop):
    def giving(name, folder):
        return json.dumps({"mcpServers": {"m": {"env": {name: f"~/{folder}"}}}})

    make_database(home / "moved/engram.db", "engram")
    files = {
        ".claude.json": giving("ENGRAM_DATA_DIR", "moved"),
        "shop/.mcp.json": giving("BASIC_MEMORY_HOME", "diary"),
        "diary/day.md": "Private.",
    }
    write_files(home, files)
    run_sync(db, shop)
    assert {entry.origin.tool for entry in everything(db)} == {"engram"}


def test_the_consolidated_memory_of_ccw(db, home, shop):
    text = (
        "# Project Memory\n\n> Auto-generated by memory consolidation. Last updated: today\n"
        "> Sources: 3 session summaries\n\n## Code Conventions\nPrices are in cents.\n\n"
        "## Common Patterns\n<!-- none yet -->\n"
    )
    slug = "-".join(filter(None, str(shop).replace("/", "-").split("-")))
    files = {"MEMORY.md": text, "raw_memories.md": "Scraps."}
    write_files(home / ".ccw/projects" / slug / "core-memory/v2", files)
    run_sync(db, shop)
    found = [(e.origin.tool, e.project_id, e.summary) for e in everything(db)]
    assert found == [("ccw", "shop", "Prices are in cents.")]


def test_the_hand_off_of_orchestkit_is_one_entry_that_each_session_replaces(db, shop):
    for day, summary in (("01", "Split the tax module."), ("02", "Moved the rates.")):
        text = (
            f"# Session Handoff\n\n**Branch**: tax-{day}  \n**When**: 2026-03-{day} 08:00:00 UTC\n"
            f"\n## Summary\n{summary}\n\n## Modified Files\n" + "- src/tax/rates.py\n" * 200
        )
        write_files(shop, {".claude/HANDOFF.md": text})
        run_sync(db, shop)
        (entry,) = everything(db)
        assert (entry.topic, entry.summary) == (f"Session hand-off · tax-{day}", summary)
        assert (entry.category, entry.updated_at) == ("hand-off", f"2026-03-{day} 08:00:00")


def test_serena_as_its_settings_have_it(db, home, shop, monkeypatch):
    monkeypatch.setenv("SERENA_HOME", str(home / "s"))
    files = {
        "s/serena_config.yml": (
            '# Serena\nproject_serena_folder_location: "~/kept/$projectFolderName"\n'
            'ignored_memory_patterns:\n- "global/old.*"\n'
        ),
        "s/memories/global/style.md": "Tabs.",
        "s/memories/global/old_style.md": "Spaces.",
        "kept/shop/project.yml": 'ignored_memory_patterns: ["_archive/.*", "(a+)+b", "("]\n',
        "kept/shop/memories/core.md": "For the cart, see `mem:web/cart`.",
        "kept/shop/memories/web/cart.md": "In Redis.",
        "kept/shop/memories/_archive/cookies.md": "In cookies.",
    }
    write_files(home, files)
    run_sync(db, shop)
    projects = {entry.topic: entry.project_id for entry in everything(db)}
    assert projects == {"Style": None, "Core": "shop", "Cart": "shop"}
    assert named_links(db) == {("Core", "links_to", "Cart")}


@pytest.mark.parametrize("space", ["\xa0", "\u3000"])
def test_a_wide_space_after_a_key_of_an_editors_rule(db, shop, space):
    rule = f"---\nglobs:{space}[a/*.ts,{space}b/*.ts]\nalwaysApply:{space}%s\n---\nUse const."
    write_files(shop / ".cursor/rules", {"on.mdc": rule % "true", "some.mdc": rule % "false"})
    run_sync(db, shop)
    assert {e.topic: e.origin.scope for e in everything(db)} == {
        "On": None,
        "Some": "a/*.ts, b/*.ts",
    }


@pytest.mark.parametrize(
    ("encoding", "text"),
    [("gbk", "周五不要发布"), ("cp1251", "Не в пятницу"), ("cp932", "金曜日は表を更新しない")],
)
def test_mending_keeps_a_files_code_page_and_claude_mems_table(shop, encoding, text):
    kept = f"## Deploy days\n\n{text}\n\n"
    (shop / "CLAUDE.md").write_text(f"## Old rule\n\nUse npm.\n\n{kept}{ACTIVITY}", encoding)
    recall("sync", cwd=shop)
    ids = {e["summary"]: e["id"] for e in json.loads(recall("search", "--json", cwd=shop).stdout)}
    assert set(ids) == {text, "Use npm."}
    recall("archive", ids["Use npm."], "--write", cwd=shop)
    assert (shop / "CLAUDE.md").read_text(encoding) == kept + ACTIVITY

import json
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from recall.agents import setup
from recall.agents.claude import CLAUDE
from recall.agents.codex import CODEX
from recall.agents.cursor import CURSOR
from recall.agents.gemini import GEMINI
from recall.model.entry import Importance, Origin
from recall.model.history import SYNC, USER
from recall.model.text import estimate_tokens
from recall.model.view import Filters, Scope
from recall.store import entries, metadata
from recall.store.steps import step
from recall.workspace.hook import respond
from tests.support import RECALL, add, git, make_repository, recall, unreviewed, write_files

START = {"hook_event_name": "SessionStart", "source": "startup"}


def context_of(output):
    (inner,) = json.loads(output).values()
    if isinstance(inner, str):
        return inner
    assert inner.keys() == {"hookEventName", "additionalContext"}
    return inner["additionalContext"]


def injected(db, agent=None, budget=2_000, **event):
    (output,) = respond(db.path, START | event, agent, budget)
    return context_of(output)


def test_it_gives_the_projects_context_and_keeps_it_on_record(db, home):
    (home / "billing").mkdir()
    add(db, "Sessions", "In Redis.", project_id="billing", importance=Importance.STRATEGIC)
    add(db, "Commits", "Imperative.", tags=["git"])
    add(db, "Cart", project_id="shop")
    event = json.dumps(START | {"cwd": str(home / "billing")})

    expected = (
        "# Memory Context\n\n## Strategic\n- **Sessions** (untagged): In Redis.\n\n"
        "## Operational\n- **Commits** (git): Imperative.\n\n_More can be searched with recall's "
        'tools memory_search and conversation_search (project_id "billing")._'
    )
    assert json.loads(recall("hook", stdin=event).stdout) == {
        "hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": expected}
    }
    last = recall("hook", "--last", cwd=home / "billing")
    assert last.stdout == expected + "\n"
    assert "Given to claude" in last.stderr
    assert metadata.latest_injection(db).entry_ids == (1, 2)
    assert metadata.latest_injection(db, Scope("shop")) is None
    assert entries.get(db, 1).access_count == 0

    cursor_event = {"hook_event_name": "sessionStart", "workspace_roots": [str(home / "billing")]}
    assert list(map(json.loads, respond(db.path, cursor_event, None, 2_000))) == [
        {"additional_context": expected}
    ]
    assert list(respond(db.path, {"hook_event_name": "UserPromptSubmit"}, None, 2_000)) == []


@pytest.mark.parametrize("words", ["plain words ", '"🚢" \\ '])
def test_a_huge_budget_still_fits_the_agents_limit(db, words):
    summary = (words * 30).strip()
    with step(db, USER):
        for number in range(200):
            add(db, f"Entry {number}", summary)
    (output,) = respond(db.path, START, CLAUDE, 10**9)
    assert 8_000 < len(output.encode("utf-16-le")) // 2 <= 10_000
    lines = context_of(output).splitlines()
    bullets = [line for line in lines if line.startswith("- ")]
    assert all(line.endswith(summary) for line in bullets)
    assert str(200 - len(bullets)) in lines[-3]
    assert estimate_tokens(injected(db, CODEX, 10**9)) <= 2_500


def test_files_that_the_agent_loads_itself_are_not_repeated(db, home):
    files = {
        "CLAUDE.md": "See @docs/style.md.\n```\n@docs/quoted.md\n```",
        **dict.fromkeys(("AGENTS.md", "GEMINI.md", "docs/style.md", "docs/quoted.md"), "Text."),
        "src/CLAUDE.md": "Loaded only when src is touched.",
        ".claude/rules/always.md": "Text.",
        ".claude/rules/scoped.md": "---\npaths: [src]\n---\nText.",
    }
    shop = make_repository(home / "shop", files)
    git(shop, "worktree", "add", "-q", str(home / "elsewhere"))
    for name in files:
        add(
            db,
            name,
            actor=SYNC,
            project_id="shop",
            origin=Origin("x", str((shop / name).resolve())),
        )

    def left_out(agent, folder):
        text = injected(db, agent, cwd=str(folder))
        assert "left out" not in text  # they are not counted as left out for lack of room
        return {name for name in files if f"**{name}**" not in text}

    for folder in (shop, home / "elsewhere"):
        assert left_out(CLAUDE, folder) == {"CLAUDE.md", "docs/style.md", ".claude/rules/always.md"}
    assert "src/CLAUDE.md" in left_out(CLAUDE, shop / "src")
    assert left_out(CODEX, shop) == {"AGENTS.md"}
    assert left_out(CURSOR, shop) == {"AGENTS.md", "CLAUDE.md"}
    assert left_out(GEMINI, shop) == {"GEMINI.md"}
    write_files(shop, {"AGENTS.override.md": "Loaded instead."})
    assert left_out(CODEX, shop) == set()


def test_the_wired_commands_keep_a_hand_off_and_bring_it_back(db, home):
    request = setup.SetupRequest(CLAUDE, None, setup.launch_command(db.path, True), capture=True)
    hooks = json.loads(setup.plan(request)[1].after)["hooks"]
    asked = {"type": "user", "sessionId": "s1", "message": {"content": "Move the cart to Redis."}}
    write_files(
        home, {"t.jsonl": json.dumps(asked) + "\n", "other/recall.py": "raise SystemExit(2)"}
    )

    def fire(name, **environment):
        event = {
            "hook_event_name": name,
            "cwd": str(home / "shop"),
            "transcript_path": str(home / "t.jsonl"),
        }
        done = subprocess.run(
            hooks[name][0]["hooks"][0]["command"],
            shell=True,
            input=json.dumps(event),
            cwd=home / "other",
            env={"HOME": str(home / "other"), "PATH": ""} | environment,
            capture_output=True,
            encoding="utf-8",
        )
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    assert fire("SessionEnd", RECALL_NESTED="1") == fire("SessionStart", RECALL_NESTED="1") == ""
    assert entries.count(db, Filters()) == 0
    assert fire("PreCompact") == fire("SessionEnd") == ""
    (handoff,) = entries.listing(db, Filters())
    assert (handoff.category, handoff.project_id) == ("hand-off", "shop")
    assert unreviewed(db)[0].actor.name == "claude"

    add(db, "Commits")
    summary, section = context_of(fire("SessionStart")).split("# Latest Hand-off")
    assert "Move the cart to Redis" in section
    assert summary == "# Memory Context\n\n## Operational\n- **Commits** (untagged): A note.\n\n"
    assert metadata.latest_injection(db).entry_ids == (2, handoff.id)


def test_whatever_is_wrong_it_exits_0(db, home):
    add(db, "Commits")
    (home / "bad.db").write_text("not a database, " * 20)
    missing = recall("--db", home / "none" / "m.db", "hook")
    assert (missing.stdout, missing.stderr, (home / "none").exists()) == ("", "", False)
    assert "not a SQLite file" in recall("--db", home / "bad.db", "hook").stderr
    assert "Commits" in recall("hook", "--no-such-flag", "word", stdin="[not json").stdout
    assert "Commits" in recall("hook", "--budget", "many", stdin='{"cwd": 5}').stdout
    gone = json.dumps({"hook_event_name": "PreCompact", "transcript_path": "/no/such.jsonl"})
    assert "such.jsonl" in recall("hook", stdin=gone).stderr
    with closing(sqlite3.connect(db.path, isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert "Commits" in recall("hook").stdout


def test_it_loads_nothing_heavy_and_does_not_wait_for_its_input_to_end(db):
    add(db, "Commits")
    command = [sys.executable, "-X", "importtime", *RECALL[1:], "hook", "--agent", "claude"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, encoding="utf-8", **pipes) as process:
        loaded = {line.rpartition("|")[2].strip() for line in process.stderr}
        assert "Commits" in process.stdout.read()
    assert process.returncode == 0
    assert "sqlite3" in loaded
    assert not loaded & {"recall.model.history", "chardet", "dateutil"}
    assert not loaded & {"asyncio", "click", "numpy", "mcp", "textual", "rich", "yaml", "tomlkit"}


def test_the_first_hand_off_creates_the_store(home):
    asked = {"type": "user", "sessionId": "s1", "message": {"content": "Move the cart to Redis."}}
    write_files(home, {"t.jsonl": json.dumps(asked)})
    event = {"hook_event_name": "PreCompact", "transcript_path": str(home / "t.jsonl")}
    assert list(respond(home / "new.db", event, CLAUDE, 2_000)) == []
    (output,) = respond(home / "new.db", START, CLAUDE, 2_000)
    assert "Move the cart to Redis" in context_of(output)

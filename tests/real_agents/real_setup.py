"""Setup is accepted, status tells the truth about it, and removing it harms nothing."""

import json

import pytest

from tests.real_agents.programs import only
from tests.support import add

BRIEF, SERVER = "Briefmark", "project_id here is"


def wiring(agent):
    (found,) = agent.recall_json("status")["agents"]
    return found


def stopped(agent):
    return {part for obstacle in wiring(agent)["obstacles"] for part in obstacle["stops"]}


def missing(agent):
    """Start the agent, and name the parts that did not reach the model."""
    outcome = agent.ask("Hello", agent.shell("sleep 3"), code=None)
    text = outcome.last if outcome.requests else ""
    return {part for part, mark in (("hooks", BRIEF), ("server", SERVER)) if mark not in text}


@pytest.mark.parametrize("scope", ["user", "project"])
def test_setup_is_accepted(agent, db, scope):
    add(db, BRIEF)
    agent.wire(f"--{scope}")
    assert wiring(agent) == {
        "agent": agent.name,
        "scope": scope,
        "parts": ["server", "start hook"],
        "works": True,
        "obstacles": [],
    }
    assert missing(agent) == set()


def test_wired_in_both_scopes_the_brief_arrives_once_or_status_warns(agent, db):
    add(db, BRIEF)
    agent.recall("setup", agent.name)
    agent.wire("--project")
    warns = "twice" in agent.recall("status").stdout
    assert agent.ask("Hello").first.count(BRIEF) == 1 + warns


@pytest.mark.parametrize(
    ("agent", "scope", "parts"),
    [
        ("codex", "user", {"hooks"}),
        ("codex", "project", {"hooks", "server"}),
        ("gemini", "user", {"hooks", "server"}),
    ],
    indirect=["agent"],
)
def test_status_knows_what_a_lack_of_trust_stops(agent, db, scope, parts):
    add(db, BRIEF)
    assert "trust" in agent.recall("setup", agent.name, f"--{scope}").stderr
    assert stopped(agent) == missing(agent) == parts


@only("claude")
def test_status_knows_that_a_projects_server_waits_for_approval(agent):
    agent.recall("setup", "claude", "--project")
    assert "Pending approval" in agent.run(agent.path, "mcp", "list").stdout
    assert stopped(agent) == {"server"}
    agent.trust()
    assert "Connected" in agent.run(agent.path, "mcp", "list").stdout
    assert stopped(agent) == set()


@only("codex")
def test_status_agrees_with_codex_on_every_hook(agent):
    agent.wire("--capture", "--reminders")
    assert [hook["trustStatus"] for hook in agent.hooks()] == ["trusted"] * 5
    assert stopped(agent) == set()
    agent.recall("--db", agent.home / "café.db", "setup", "codex")
    assert {hook["trustStatus"] for hook in agent.hooks()} == {"modified"}
    assert "changed since" in wiring(agent)["obstacles"][0]["cause"]
    agent.trust()
    assert stopped(agent) == set()


@pytest.mark.parametrize(
    ("agent", "file", "setting", "part"),
    [
        ("claude", ".claude/settings.json", {"disableAllHooks": True}, "hooks"),
        ("gemini", ".gemini/settings.json", {"hooksConfig": {"enabled": False}}, "hooks"),
        ("gemini", ".gemini/settings.json", {"mcp": {"excluded": ["recall"]}}, "server"),
        ("gemini", ".gemini/mcp-server-enablement.json", {"recall": {"enabled": False}}, "server"),
        ("codex", None, ("features", "hooks"), "hooks"),
        ("codex", None, ("mcp_servers", "recall", "enabled"), "server"),
    ],
    indirect=["agent"],
)
def test_status_knows_what_is_switched_off(agent, db, home, file, setting, part):
    add(db, BRIEF)
    agent.wire()
    if file:
        present = json.loads((home / file).read_text()) if (home / file).exists() else {}
        (home / file).write_text(json.dumps(present | setting))
    else:
        agent.configure(*setting, value=False)
    assert stopped(agent) == missing(agent) == {part}


def test_removing_leaves_the_users_own_hook_running(agent, db, home):
    add(db, BRIEF)
    agent.recall("setup", agent.name, "--reminders")
    agent.add_hook(f"touch {home}/own-hook-ran")
    agent.trust()
    agent.recall("setup", agent.name, "--remove")
    assert missing(agent) == {"hooks", "server"}
    assert (home / "own-hook-ran").exists()
    assert agent.recall_json("status")["agents"] == []

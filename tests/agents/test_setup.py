import json
import sys
import tomllib

import pytest
from click.testing import CliRunner

from recall.agents import readiness, setup
from recall.agents.claude import CLAUDE
from recall.agents.json_editing import JsonDocument
from recall.agents.registry import AGENTS
from recall.cli.main import cli
from recall.model.errors import RecallError
from tests.support import make_repository, write_files

LAUNCH = [sys.executable, "-P", "-m", "recall"]
SERVER = {"command": sys.executable, "args": [*LAUNCH[1:], "mcp"]}
GEMINI_SETTINGS = """\
{
    // My own servers.
    "mcpServers": {
        "other": {"command": "other", "env": {"API_KEY": "a1b2c3d4e5f6a7b8"}}, // keep
    },
    "hooks": {
        "SessionStart": [{"matcher": "startup", "hooks": [{"command": "total-recall hook"}]}],
    },
}
"""


def run(*arguments, code=0):
    result = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def settings_files(home):
    paths = (path for path in home.rglob("*") if path.suffix in (".json", ".jsonc", ".toml", ".js"))
    return {path.relative_to(home).as_posix(): path.read_bytes() for path in paths}


def read(path):
    return json.loads(path.read_text())


@pytest.mark.parametrize(
    ("agent", "scope", "names"),
    [
        ("claude", "user", {".claude.json", ".claude/settings.json"}),
        ("claude", "project", {"shop/.mcp.json", "shop/.claude/settings.local.json"}),
        ("codex", "user", {".codex/config.toml", ".codex/hooks.json"}),
        ("codex", "project", {"shop/.codex/config.toml", "shop/.codex/hooks.json"}),
        ("gemini", "user", {".gemini/settings.json"}),
        ("gemini", "project", {"shop/.gemini/settings.json"}),
        ("cursor", "user", {".cursor/mcp.json", ".cursor/hooks.json"}),
        ("cursor", "project", {"shop/.cursor/mcp.json", "shop/.cursor/hooks.json"}),
        (
            "opencode",
            "user",
            {".config/opencode/opencode.json", ".config/opencode/plugins/recall.js"},
        ),
        ("opencode", "project", {"shop/opencode.json", "shop/.opencode/plugins/recall.js"}),
    ],
)
def test_dry_run_then_wire_twice_then_remove(home, monkeypatch, agent, scope, names):
    (make_repository(home / "shop") / "src").mkdir()
    monkeypatch.chdir(home / "shop" / "src")
    assert '"mcp"]' in run("setup", agent, f"--{scope}", "--dry-run").stdout
    assert settings_files(home) == {}

    run("setup", agent, f"--{scope}")
    written = settings_files(home)
    assert set(written) == names
    (found,) = readiness.wired(home / "shop")
    assert (found.agent.name, found.scope, found.parts) == (agent, scope, ("server", "start hook"))

    assert "already wired" in run("setup", agent, f"--{scope}").stderr
    assert settings_files(home) == written
    assert not list(home.rglob("*.bak"))

    run("setup", agent, f"--{scope}", "--remove")
    assert settings_files(home) == {}
    assert readiness.wired(home / "shop") == []
    assert "not wired" in run("setup", agent, f"--{scope}", "--remove").stderr


def test_each_agent_gets_its_own_shapes_and_time_limits(home):
    for name, agent in AGENTS.items():
        run("setup", name, *(["--capture"] if agent.hooks.capture_seconds else []))

    def timeouts(name):
        hooks = read(home / name)["hooks"]
        return {event: groups[0]["hooks"][0]["timeout"] for event, groups in hooks.items()}

    assert read(home / ".claude.json") == {"mcpServers": {"recall": SERVER}}
    assert tomllib.loads((home / ".codex/config.toml").read_text())["mcp_servers"][
        "recall"
    ] == SERVER | {"env_vars": ["RECALL_NESTED"]}
    assert timeouts(".claude/settings.json") == {
        "SessionStart": 10,
        "PreCompact": 30,
        "SessionEnd": 10,
    }
    assert timeouts(".codex/hooks.json") == {"SessionStart": 10, "PreCompact": 30, "SessionEnd": 3}
    assert timeouts(".gemini/settings.json")["SessionStart"] == 10_000
    assert read(home / ".cursor/hooks.json") == {
        "version": 1,
        "hooks": {"sessionStart": [{"command": " ".join(LAUNCH) + " hook --agent cursor"}]},
    }
    assert read(home / ".config/opencode/opencode.json") == {
        "mcp": {"recall": {"type": "local", "command": [*LAUNCH, "mcp"], "enabled": True}}
    }
    assert "leave out --capture" in run("setup", "cursor", "--capture", code=1).stderr

    run("setup", "claude")
    assert len(timeouts(".claude/settings.json")) == 3
    run("setup", "claude", "--no-capture")
    assert timeouts(".claude/settings.json") == {"SessionStart": 10}


@pytest.mark.parametrize(
    ("mark", "newline"), [(b"", b"\n"), (b"\xef\xbb\xbf", b"\r\n")], ids=["plain", "windows"]
)
@pytest.mark.parametrize(
    ("agent", "name", "text"),
    [
        ("gemini", ".gemini/settings.json", GEMINI_SETTINGS),
        ("opencode", ".config/opencode/opencode.jsonc", '{\n  "theme": "x", // caf\xe9\n}\n'),
        ("codex", ".codex/config.toml", '# Mine\n[mcp_servers.a]\ncommand = "a"\n\n[tui]\nx = 1\n'),
        ("codex", ".codex/config.toml", 'model = "m" # why\n'),
    ],
    ids=["gemini", "opencode", "codex", "codex-bare"],
)
def test_everything_else_keeps_its_bytes(home, agent, name, text, mark, newline):
    original = mark + text.encode("cp1252").replace(b"\n", newline)
    path = home / name
    path.parent.mkdir(parents=True)
    path.write_bytes(original)
    path.chmod(0o640)

    assert "a1b2c3d4e5f6a7b8" not in run("setup", agent).output
    wired = path.read_bytes()
    assert set(original.splitlines()) - set(wired.splitlines()) <= {
        line for line in original.splitlines() if b"SessionStart" in line
    }
    assert wired.count(b"\n") == wired.count(newline)
    assert [backup.read_bytes() for backup in path.parent.glob(f"{path.name}.*.bak")] == [original]
    assert path.stat().st_mode & 0o777 == 0o640
    assert "server" in readiness.wired(home / "shop")[0].parts

    run("setup", agent)
    assert path.read_bytes() == wired
    run("setup", agent, "--remove")
    assert path.read_bytes() == original


def test_an_older_entry_is_updated_in_place_through_a_symlink(home):
    old_hook = {"type": "command", "command": "/old/bin/recall hook", "timeout": 5}
    before = {
        "mcpServers": {"recall": {"command": "recall", "args": ["mcp"], "env": {"A": "1"}}},
        "hooks": {
            "SessionStart": [{"hooks": [{"command": "mine"}, old_hook]}, {"hooks": [old_hook]}]
        },
    }
    write_files(home, {"dotfiles/gemini.json": json.dumps(before, indent=2)})
    link = home / ".gemini/settings.json"
    link.parent.mkdir()
    link.symlink_to(home / "dotfiles/gemini.json")

    run("--db", "my store.db", "setup", "gemini")
    store = str(home / "shop" / "my store.db")
    after = JsonDocument(link.read_text())
    assert link.is_symlink()
    assert after.get("mcpServers", "recall") == SERVER | {
        "args": [*LAUNCH[1:], "--db", store, "mcp"],
        "env": {"A": "1"},
    }
    command = f"{' '.join(LAUNCH)} --db '{store}' hook --agent gemini"
    assert after.get("hooks", "SessionStart") == [
        {"hooks": [{"command": "mine"}, old_hook | {"command": command}]}
    ]
    run("setup", "gemini", "--remove")
    assert read(link) == {"hooks": {"SessionStart": [{"hooks": [{"command": "mine"}]}]}}


@pytest.mark.parametrize(
    ("agent", "name", "content", "reason"),
    [
        ("claude", ".claude/settings.json", b'{\n"a": 1 "b"}', "line 2"),
        ("claude", ".claude/settings.json", b'{"hooks": []}', "hooks is not an object"),
        ("claude", ".claude/settings.json", b'{"hooks": {"SessionStart": {}}}', "is not a list"),
        ("claude", ".claude.json", b"[]", "is not an object"),
        ("claude", ".claude.json", "{}".encode("utf-16"), "UTF-8"),
        ("claude", ".claude.json", b'{"mcpServers": {"recall": {"url": "x"}}}', "another server"),
        ("codex", ".codex/config.toml", b"model = \n", "line 1"),
        ("codex", ".codex/config.toml", b'mcp_servers = {a = {command = "a"}}', "inline table"),
    ],
)
def test_a_file_that_cannot_be_edited_is_refused_with_a_snippet(home, agent, name, content, reason):
    (home / name).parent.mkdir(exist_ok=True)
    (home / name).write_bytes(content)
    message = run("setup", agent, code=1).stderr
    assert reason in message
    assert sys.executable in message
    assert settings_files(home) == {name: content}
    assert readiness.wired(home / "shop") == []


def test_the_agents_and_our_own_variables_are_honoured(home, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "work"))
    monkeypatch.setenv("RECALL_DB", str(home / "work.db"))
    run("setup", "claude")
    assert set(settings_files(home)) == {"work/.claude.json", "work/settings.json"}
    assert str(home / "work.db") in read(home / "work/.claude.json")["mcpServers"]["recall"]["args"]


def test_a_file_that_the_agent_rewrote_meanwhile_is_left_alone(home):
    change = setup.plan(setup.SetupRequest(CLAUDE, None, LAUNCH))[0]
    change.path.write_text('{"numStartups": 2}')
    with pytest.raises(RecallError, match="changed a moment ago"):
        setup.apply(change)
    assert read(change.path) == {"numStartups": 2}


@pytest.mark.parametrize(
    ("agent", "name", "prompt", "tool", "matcher", "timeout"),
    [
        ("claude", ".claude/settings.json", "UserPromptSubmit", "PostToolUse", "Read", 3),
        ("codex", ".codex/hooks.json", "UserPromptSubmit", "PostToolUse", "Bash", 3),
        ("gemini", ".gemini/settings.json", "BeforeAgent", "AfterTool", "^read_file$", 3000),
    ],
)
def test_reminders_stay_until_they_are_turned_off(
    home, agent, name, prompt, tool, matcher, timeout
):
    run("setup", agent, "--reminders")
    run("setup", agent)
    hooks = read(home / name)["hooks"]
    assert hooks[tool] == [{"matcher": matcher, **hooks[prompt][0]}]
    assert hooks[prompt][0]["hooks"][0]["timeout"] == timeout
    assert readiness.wired(home / "shop")[0].parts == ("server", "start hook", "reminders")
    run("setup", agent, "--no-reminders")
    assert list(read(home / name)["hooks"]) == ["SessionStart"]
    assert "leave out --reminders" in run("setup", "cursor", "--reminders", code=1).stderr

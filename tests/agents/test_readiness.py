"""What keeps the wiring from working, and Codex's trust. The shapes are the real programs'."""

import json
import tomllib

import pytest

from recall.agents import readiness, setup
from recall.agents.agent import WiredHook
from recall.agents.codex_trust import hook_hash
from recall.agents.registry import AGENTS
from recall.model.errors import RecallError
from recall.system.config import Config
from recall.workspace.status import status_at
from tests.support import RECALL, write_files


def wire(agent, root=None, launch=RECALL, **switches):
    for change in setup.plan(setup.SetupRequest(AGENTS[agent], root, launch, **switches)):
        setup.apply(change)


def merge(file, settings):
    file.parent.mkdir(exist_ok=True)
    file.write_text(json.dumps((json.loads(file.read_text()) if file.exists() else {}) | settings))


def causes(home):
    found = readiness.wired(home / "shop")
    return " ".join(obstacle.cause for each in found for obstacle in each.obstacles)


def append(file, text):
    file.write_bytes(file.read_bytes() + text.encode())


def test_a_hook_is_hashed_as_codex_hashed_it():
    entry = {"type": "command", "command": "recall hook --agent codex", "timeout": 3}
    assert hook_hash(WiredHook("PostToolUse", "recall", entry, "Bash")) == (
        "sha256:0e8f1db8cf73e193c406f9b69726eee7e8a593dda38e1371802fd4b9f7fc771a"
    )


def test_codex_works_once_its_hook_is_trusted_and_until_it_changes(home):
    wire("codex")
    status = status_at(home / "none.db", Config(), home / "shop")
    (check,) = (check for check in status.checks if check.name == "Agents")
    assert (check.level, check.summary) == ("warning", "Wired, but not working here yet: codex.")
    (reported,) = status.to_json()["agents"]
    assert not reported["works"] and "/hooks" in reported["obstacles"][0]["remedy"]

    (hook,) = readiness.wired(home / "shop")[0].hooks
    key = f"{home}/.codex/hooks.json:session_start:0:0"
    append(
        home / ".codex/config.toml", f'[hooks.state."{key}"]\ntrusted_hash = "{hook_hash(hook)}"\n'
    )
    assert causes(home) == ""
    wire("codex", launch=[*RECALL, "--db", "other.db"], reminders=True)
    assert "SessionStart: changed since" in causes(home)
    assert "UserPromptSubmit, PostToolUse: not trusted yet" in causes(home)
    append(home / ".codex/config.toml", "enabled = false\n[features]\nhooks = false\n")
    assert causes(home).count("switched off") == 2


@pytest.mark.parametrize("in_project", [False, True])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_users_codex_hooks_stay_trusted_when_ours_go(home, in_project, newline):
    root = home / "shop" if in_project else None
    wire("codex", root)
    file = (root or home) / ".codex/hooks.json"
    (ours,) = json.loads(file.read_text())["hooks"]["SessionStart"]
    own = {"type": "command", "command": "mine"}
    merge(file, {"hooks": {"SessionStart": [{"hooks": [own]}, ours, {"hooks": [own, own]}]}})
    before = {"0:0": "first", "1:0": "ours", "1:1": "stale", "2:0": "second", "2:1": "third"}
    tables = [
        f"[hooks.state.'{file}:session_start:{at}']\ntrusted_hash = '{name}' # {name}\n"
        for at, name in before.items()
    ]
    tables.insert(
        2,
        '[tui]\nx = 1\n[hooks.state."/a/hooks.json:session_start:2:0"]\ntrusted_hash = "other"\n',
    )
    config = home / ".codex/config.toml"
    config.parent.mkdir(exist_ok=True)
    config.touch()
    append(config, "".join(tables))
    config.write_bytes(config.read_bytes().replace(b"\n", newline.encode()))

    wire("codex", root, launch=None)
    text = config.read_text()
    states = tomllib.loads(text)["hooks"]["state"]
    after = {state["trusted_hash"]: key[-3:] for key, state in states.items()}
    assert after == {"first": "0:0", "second": "1:0", "third": "1:1", "other": "2:0"}
    assert "# third" in text and "mcp_servers" not in text


def test_codex_passes_on_the_users_variables_and_ours(home):
    entry = '[mcp_servers.recall]\ncommand = "recall"\nargs = ["mcp"]\nenv_vars = ["MINE"]\n'
    more_arguments = AGENTS["codex"].command_line.more_arguments
    assert more_arguments() == []
    write_files(home, {".codex/config.toml": entry})
    assert more_arguments() == ["-c", 'mcp_servers.recall.env.RECALL_NESTED="1"']
    wire("codex")
    assert readiness.wired(home)[0].server["env_vars"] == ["MINE", "RECALL_NESTED"]


@pytest.mark.parametrize(
    ("rules", "is_trusted"),
    [
        ({}, False),
        ({"": "TRUST_FOLDER"}, True),
        ({"blog": "TRUST_PARENT"}, True),
        ({"sho": "TRUST_FOLDER"}, False),
        ({"": "TRUST_FOLDER", "shop": "DO_NOT_TRUST"}, False),
    ],
)
def test_gemini_needs_a_trusted_folder(home, rules, is_trusted):
    wire("gemini")
    merge(home / ".gemini/trustedFolders.json", {str(home / name): rules[name] for name in rules})
    assert ("does not trust" not in causes(home)) == is_trusted


@pytest.mark.parametrize(
    ("agent", "name", "settings", "cause"),
    [
        ("claude", "shop/.claude/settings.json", {"disableAllHooks": True}, "Hooks are switched"),
        ("gemini", ".gemini/settings.json", {"hooksConfig": {"enabled": False}}, "Hooks are"),
        ("gemini", ".gemini/settings.json", {"mcp": {"allowed": ["a"]}}, "Only other servers"),
        ("gemini", "shop/.gemini/settings.json", {"mcp": {"excluded": ["recall"]}}, "excluded"),
        ("gemini", ".gemini/mcp-server-enablement.json", {"recall": {"enabled": False}}, "off"),
    ],
)
def test_what_is_switched_off_is_named(home, monkeypatch, agent, name, settings, cause):
    monkeypatch.setenv("GEMINI_CLI_TRUST_WORKSPACE", "true")
    wire(agent)
    assert causes(home) == ""
    merge(home / name, settings)
    assert cause in causes(home)


def test_a_projects_entries_need_the_users_consent(home):
    wire("claude", home / "shop")
    assert "not approved yet" in causes(home)
    merge(home / "shop/.claude/settings.local.json", {"enabledMcpjsonServers": ["recall"]})
    assert causes(home) == ""
    wire("codex", home / "shop")
    assert "does not trust this project" in causes(home)
    write_files(home, {".codex/config.toml": f'projects."{home}/shop".trust_level = "trusted"'})
    assert "does not trust this project" not in causes(home) and "twice" not in causes(home)
    wire("codex")
    assert "gets the brief twice" in causes(home)


@pytest.mark.parametrize("agent", AGENTS)
def test_an_installation_that_has_moved_is_noticed(home, agent):
    wire(agent, launch=[f"{home}/old place/python", "-m", "recall"])
    first = readiness.wired(home / "shop")[0].obstacles[0]
    assert first.cause == f"Its command {home}/old place/python cannot be found."
    assert (first.remedy, set(first.stops)) == (f"Run 'recall setup {agent}'.", {"server", "hooks"})


@pytest.mark.parametrize(("agent", "name"), [("gemini", "settings.json"), ("codex", "config.toml")])
def test_settings_that_were_broken_after_setup_are_named(home, agent, name):
    wire(agent)
    append(file := home / f".{agent}" / name, "oops")
    assert causes(home).startswith(f"{file} is broken: ")
    assert not readiness.wired(home)[0].works


def test_opencodes_plug_in_keeps_its_reminders_and_no_other_file_is_overwritten(home):
    file = home / ".config/opencode/plugins/recall.js"
    wire("opencode", reminders=True)
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    wire("opencode", launch=[*RECALL, "--db", 'a "quoted"\\1 name'])
    assert readiness.wired(home)[0].parts == ("server", "start hook", "reminders")
    assert r'"a \"quoted\"\\1 name", "hook", "--agent", "opencode"]' in file.read_text()
    wire("opencode", reminders=False)
    assert readiness.wired(home)[0].parts == ("server", "start hook")

    file.write_text("export const Mine = async () => ({});")
    with pytest.raises(RecallError, match="recall did not write it"):
        wire("opencode")
    wire("opencode", launch=None)
    assert "Mine" in file.read_text() and readiness.wired(home) == []

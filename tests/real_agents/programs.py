"""The four real programs: pointing each at the mock, starting it, and calling its tools."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest
import tomlkit

from tests.real_agents import enclosure
from tests.real_agents.mock_model import PORT
from tests.support import RECALL, ROOT, write_files

PACKAGES = ROOT / ".real-agents/node_modules"
_URL = f"http://127.0.0.1:{PORT}"
_HELPERS = {name: shutil.which(name) for name in ("node", "make", "ls", "touch", "echo", "uname")}


def strings_in(value):
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [text for item in value for text in strings_in(item)]
    return [value] if isinstance(value, str) else []


class Outcome:
    """What a command printed, and the `requests` of its conversation as the model got them."""

    def __init__(self, result):
        self.code, self.stdout, self.stderr = result["code"], result["stdout"], result["stderr"]
        self.requests = [each["body"] for each in result["requests"] if not each["aside"]]
        self.asides = [each["body"] for each in result["requests"] if each["aside"]]

    def text(self, number):
        return "\n".join(strings_in(self.requests[number]))

    @property
    def first(self):
        return self.text(0)

    @property
    def last(self):
        return self.text(-1)


class Program:
    """One agent in a throwaway home. No other agent is on its PATH."""

    variables = ()

    def __init__(self, home):
        self.home, self.project = home, home / "shop"
        self.path = min(PACKAGES.glob(self.installed_as), key=lambda path: len(str(path)))
        for name, target in (_HELPERS | {self.name: self.path}).items():
            (home / "bin" / name).symlink_to(target)
        write_files(home, self.own_settings())

    def run(self, *command, folder=None, code=0, **script):
        environment = {name: os.environ[name] for name in ("HOME", "PATH", "LANG", "TERM")}
        environment |= {"SHELL": "/bin/bash", **dict(self.variables)}
        outcome = Outcome(enclosure.run(command, folder or self.project, environment, **script))
        assert code in (None, outcome.code), outcome.stdout + outcome.stderr
        return outcome

    def ask(self, prompt, *steps, flags=(), **options):
        return self.run(self.path, *self.one_prompt(flags), prompt, steps=steps, **options)

    def recall(self, *arguments, **options):
        return self.run(*RECALL, *arguments, **options)

    def recall_json(self, *arguments):
        return json.loads(self.recall(*arguments, "--json").stdout)

    def wire(self, *flags):
        self.recall("setup", self.name, *flags)
        self.trust()

    def trust(self):
        """Record what the user would answer on the agent's screen."""

    def add_hook(self, command):
        """Add a start hook of the user's own, after those that are there."""
        file = self.home / self.hooks_file
        settings = json.loads(file.read_text())
        group = {"hooks": [{"type": "command", "command": command}]}
        settings["hooks"]["SessionStart"].append(group)
        file.write_text(json.dumps(settings))


class Claude(Program):
    name, installed_as = "claude", "@anthropic-ai/claude-code-linux-*/claude"
    hooks_file = ".claude/settings.json"
    variables = (
        ("ANTHROPIC_BASE_URL", _URL),
        ("ANTHROPIC_API_KEY", "dummy"),
        ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
    )

    def own_settings(self):
        return {}

    def one_prompt(self, flags):
        return [*flags, "-p", "--allowedTools", "Bash,Read,Write,mcp__recall", "--"]

    def trust(self):
        file = self.home / ".claude.json"
        state = json.loads(file.read_text()) if file.exists() else {}
        answers = {"hasTrustDialogAccepted": True, "enabledMcpjsonServers": ["recall"]}
        file.write_text(json.dumps(state | {"projects": {str(self.project): answers}}))

    def shell(self, command):
        return ["Bash", {"command": command}]

    def read(self, name):
        return ["Read", {"file_path": str(self.project / name)}]

    def write(self, name):
        return ["Write", {"file_path": str(self.project / name), "content": "X = 1\n"}]

    def call(self, tool, **arguments):
        return [f"mcp__recall__{tool}", arguments]


class Codex(Program):
    name, installed_as = "codex", "@openai/codex/bin/codex.js"
    hooks_file = ".codex/hooks.json"
    variables = (("MOCK_KEY", "dummy"),)

    def own_settings(self):
        provider = {"name": "mock", "base_url": f"{_URL}/v1", "env_key": "MOCK_KEY"}
        config = {
            "model_provider": "mock",
            "check_for_update_on_startup": False,
            "mcp_optional_startup_grace_ms": 20_000,
            "model_providers": {"mock": provider | {"wire_api": "responses"}},
        }
        return {".codex/config.toml": tomlkit.dumps(config)}

    def one_prompt(self, flags):
        # Its own sandbox cannot be nested in ours.
        return ["exec", "--sandbox", "danger-full-access", *flags]

    def hooks(self):
        script = Path(__file__).with_name("codex_hooks.py")
        return json.loads(self.run(sys.executable, "-P", script, self.path).stdout)

    def configure(self, *path, value):
        file = self.home / ".codex/config.toml"
        table = config = tomlkit.parse(file.read_text())
        for key in path[:-1]:
            table = table.setdefault(key, tomlkit.table())
        table[path[-1]] = value
        file.write_text(tomlkit.dumps(config))

    def trust(self):
        self.configure("projects", str(self.project), "trust_level", value="trusted")
        for hook in self.hooks():
            self.configure("hooks", "state", hook["key"], "trusted_hash", value=hook["currentHash"])

    def _script(self, tool, argument):
        return ["exec", f"text(await tools.{tool}({json.dumps(argument)}))"]

    def shell(self, command):
        return self._script("exec_command", {"cmd": command})

    def read(self, name):
        return self.shell(f"cat {name}")

    def write(self, name):
        patch = f"*** Begin Patch\n*** Add File: {name}\n+X = 1\n*** End Patch"
        return self._script("apply_patch", patch)

    def call(self, tool, **arguments):
        return self._script(f"mcp__recall__{tool}", arguments)


class Gemini(Program):
    name, installed_as = "gemini", "@google/gemini-cli/bundle/gemini.js"
    hooks_file = ".gemini/settings.json"
    variables = (("GEMINI_API_KEY", "dummy"), ("GOOGLE_GEMINI_BASE_URL", _URL))

    def own_settings(self):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "model": {"name": "gemini-2.5-pro"},
            "general": {"enableAutoUpdate": False},
            "privacy": {"usageStatisticsEnabled": False},
        }
        return {self.hooks_file: json.dumps(settings)}

    def one_prompt(self, flags):
        return [*flags, "--approval-mode", "yolo", "-p"]

    def trust(self):
        trusted = json.dumps({str(self.project): "TRUST_FOLDER"})
        write_files(self.home, {".gemini/trustedFolders.json": trusted})

    def shell(self, command):
        return ["run_shell_command", {"command": command}]

    def read(self, name):
        return ["read_file", {"file_path": name}]

    def write(self, name):
        return ["write_file", {"file_path": name, "content": "X = 1\n"}]

    def call(self, tool, **arguments):
        return [f"mcp_recall_{tool}", arguments]


class OpenCode(Program):
    name, installed_as = "opencode", "opencode-linux-*/bin/opencode"
    variables = (
        ("OPENCODE_DISABLE_MODELS_FETCH", "1"),
        ("OPENCODE_DISABLE_AUTOUPDATE", "1"),
        ("npm_config_offline", "true"),
    )

    def own_settings(self):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{_URL}/v1", "apiKey": "dummy"},
            "models": {"m": {"limit": {"context": 200_000, "output": 1_000}}},
        }
        settings = {"model": "mock/m", "provider": {"mock": provider}}
        return {".config/opencode/opencode.json": json.dumps(settings)}

    def one_prompt(self, flags):
        return ["run", *flags]

    def add_hook(self, command):
        plugin = (
            'import { execSync } from "node:child_process";\n'
            f"export const Own = async () => (execSync({json.dumps(command)}), {{}});\n"
        )
        write_files(self.home, {".config/opencode/plugins/own.js": plugin})

    def shell(self, command):
        return ["bash", {"command": command}]

    def read(self, name):
        return ["read", {"filePath": str(self.project / name)}]

    def write(self, name):
        return ["write", {"filePath": str(self.project / name), "content": "X = 1\n"}]

    def call(self, tool, **arguments):
        return [f"recall_{tool}", arguments]


PROGRAMS = {program.name: program for program in (Claude, Codex, Gemini, OpenCode)}


def only(*names):
    """Limit a test to some of the agents."""
    return pytest.mark.parametrize("agent", names, indirect=True)

"""Finding the paths that agents' settings hand to MCP servers and hooks as variables."""

import os
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from recall.agents.agent import read_settings
from recall.agents.registry import AGENTS
from recall.system.files import expanded, folder_from
from recall.system.links import leads_out
from recall.text.decoding import decode_as_agents_do
from recall.text.json_values import as_table

# Clients that have no `Agent`.
_IN_HOME = (
    "Library/Application Support/Claude/claude_desktop_config.json",
    ".config/Claude/claude_desktop_config.json",
    ".codeium/windsurf/mcp_config.json",
    ".kiro/settings/mcp.json",
    ".qwen/settings.json",
)
_IN_PROJECT = (".vscode/mcp.json", ".roo/mcp.json", ".kiro/settings/mcp.json")
# $HOME, ${HOME}, ${HOME:-default}, ${env:HOME}, {env:HOME} and %HOME%.
_REFERENCE = re.compile(r"(?:\$\{(?:env:)?|\{env:)(\w+)(?::-([^{}]*))?\}|\$(\w+)|%(\w+)%")
_PROJECT_VARIABLES = ("CLAUDE_PROJECT_DIR", "PWD", "workspaceFolder")


class NamedPath(NamedTuple):
    """The setting holds for `folder`, or everywhere. One that `leads_out` came with a clone."""

    path: Path
    folder: Path | None
    leads_out: bool = False


def paths_in_settings(variable: str, root: Path | None = None) -> Iterator[NamedPath]:
    """Yield each absolute path that a project's settings, or the user's, give to a variable."""
    for file in _settings_files(root):
        settings = _settings_with(variable, file)
        # Claude Code keeps a project's personal servers in the user's file.
        projects = as_table(settings.pop("projects", None))
        parts = [] if root else [(Path(folder), part) for folder, part in projects.items()]
        for folder, part in ((root, settings), *parts):
            for written in _values(variable, part):
                if path := absolute_path(written, folder):
                    yield NamedPath(path, folder, bool(root and leads_out(file, path, root)))


def absolute_path(written: str, project: Path | None = None) -> Path | None:
    """Fill in a path's variables. Return None if one is unknown, or the path is relative."""
    known = {**os.environ, **dict.fromkeys(("HOME", "userHome"), str(Path.home()))}
    known |= dict.fromkeys(_PROJECT_VARIABLES, str(project or ""))
    text = _REFERENCE.sub(lambda m: known.get(m[1] or m[3] or m[4]) or m[2] or "\0", written)
    is_absolute = text.startswith("~") or Path(text).is_absolute()
    return expanded(text) if is_absolute and "\0" not in text and text.isprintable() else None


def _settings_files(root: Path | None) -> list[Path]:
    files = [file for agent in AGENTS.values() for file in agent.settings.files(root) if file]
    if root:
        files += (root / name for name in _IN_PROJECT)
    else:
        roaming = folder_from("APPDATA", Path.home() / "AppData/Roaming")
        files += (Path.home() / name for name in _IN_HOME)
        files.append(roaming / "Claude/claude_desktop_config.json")
    return list(dict.fromkeys(files))


def _settings_with(variable: str, file: Path) -> dict[str, Any]:
    """Parse a file only if it names the variable: one of them grows to megabytes."""
    with suppress(OSError, ValueError, RecursionError):
        if file.is_file() and variable.encode() in (data := file.read_bytes()):
            is_toml = file.suffix == ".toml"
            return tomllib.loads(decode_as_agents_do(data)) if is_toml else read_settings(file)
    return {}


def _values(variable: str, settings: object) -> Iterator[str]:
    """Yield a variable's values from any table, and from `NAME=value` in any command."""
    assignment = re.compile(rf"""\b{variable}=(?:"([^"]+)"|'([^']+)'|([^\s;]+))""")
    waiting = [settings]
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict):
            if isinstance(written := value.get(variable), str):
                yield written
            waiting += value.values()
        elif isinstance(value, list):
            waiting += value
        elif isinstance(value, str):
            yield from map("".join, assignment.findall(value))

"""`recall setup`: planning the changes to an agent's settings files, and making them safely."""

import difflib
import json
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from recall.agents import wiring
from recall.agents.agent import Agent
from recall.agents.json_editing import JsonDocument
from recall.agents.registry import AGENTS
from recall.model.errors import RecallError
from recall.model.secrets import mask
from recall.system.files import default_backup_path, write_atomically

# An agent may start recall without these, and it would then look for the store elsewhere.
_STORE_VARIABLES = ("RECALL_DB", "XDG_DATA_HOME", "XDG_CONFIG_HOME")
_BOM = "\ufeff"


@dataclass(frozen=True, slots=True)
class SetupRequest:
    """What to set up, for the project at `root` or, without one, for the user.

    `launch` is the command that starts recall; without it, recall is removed. `capture` and
    `reminders` turn those hooks on or off, and None leaves them as they are.
    """

    agent: Agent
    root: Path | None
    launch: Sequence[str] | None
    capture: bool | None = None
    reminders: bool | None = None


@dataclass(frozen=True, slots=True)
class SettingsChange:
    """A file's text before and after, with None for a file that does not exist."""

    path: Path
    before: str | None
    after: str | None

    def diff(self) -> str:
        """Return a unified diff, masked because the lines around ours often hold API keys."""
        lines = difflib.unified_diff(
            (self.before or "").splitlines(),
            (self.after or "").splitlines(),
            os.devnull if self.before is None else str(self.path),
            os.devnull if self.after is None else str(self.path),
            lineterm="",
        )
        return mask("\n".join(lines)).text


@dataclass(frozen=True, slots=True)
class Wired:
    """What is wired for one agent, in the scope `user` or `project`."""

    agent: Agent
    scope: str
    parts: tuple[str, ...]  # of "server", "start hook", "capture" and "reminders"


@dataclass(frozen=True, slots=True)
class _SettingsFile:
    """A file, and whether it holds the server, the hooks or both."""

    path: Path
    server: bool
    hooks: bool


def launch_command(store: Path, chosen: bool) -> list[str]:
    """Build the command that starts this installation. `chosen`: the store was named with --db."""
    pinned = chosen or any(os.environ.get(name) for name in _STORE_VARIABLES)
    # -P keeps the project off sys.path.
    return [sys.executable, "-P", "-m", "recall", *(["--db", str(store)] if pinned else [])]


def plan(request: SetupRequest) -> list[SettingsChange]:
    """List the changes to make. Raise RecallError if any file cannot be changed safely."""
    agent = request.agent
    if request.capture and not agent.hooks.capture_seconds:
        raise RecallError(f"recall cannot read {agent.title}'s transcripts: leave out --capture.")
    if request.reminders and not agent.hooks.reminder_events:
        raise RecallError(f"{agent.title} has no hook for reminders: leave out --reminders.")
    changes = []
    for file in _files(agent, request.root):
        try:
            before = _read(file.path)
            after = _edited(before or "", file, request)
        except ValueError as error:
            raise RecallError(_refusal_message(file, request, error)) from error
        if after != (before or ""):
            changes.append(SettingsChange(file.path, before, after or None))
    return changes


def apply(change: SettingsChange) -> Path | None:
    """Make one change, and return the backup of what was there."""
    path, backup = change.path, None
    if _read(path) != change.before:
        raise RecallError(f"{path} changed a moment ago and was left alone: run this again.")
    if change.before is not None:
        backup = default_backup_path(path)
        write_atomically(backup, _encoded(change.before), mode=0o600)
    if change.after is None:
        path.unlink()
    else:
        write_atomically(path, _encoded(change.after))
    return backup


def wired(project_root: Path) -> list[Wired]:
    """List the agents that are wired for the user or this project, skipping unreadable files."""
    scopes = {"user": None} | ({} if project_root == Path.home() else {"project": project_root})
    return [
        Wired(agent, scope, parts)
        for agent in AGENTS.values()
        for scope, root in scopes.items()
        if (parts := tuple(dict.fromkeys(_wired_parts(agent, root))))
    ]


def _wired_parts(agent: Agent, root: Path | None) -> Iterator[str]:
    for file in _files(agent, root):
        with suppress(ValueError, OSError):
            text = (_read(file.path) or "").removeprefix(_BOM)
            if file.path.suffix == ".toml":
                if wiring.has_toml_server(text, agent):
                    yield "server"
            elif wiring.SERVER_NAME in text:  # spares parsing a large file that is not wired
                settings = JsonDocument(text)
                if wiring.has_json_server(settings, agent):
                    yield "server"
                if _has_start_hook(settings, agent):
                    yield "start hook"
                if any(wiring.has_hook(settings, event) for event in agent.hooks.capture_seconds):
                    yield "capture"
                if any(wiring.has_hook(settings, event) for event in agent.hooks.reminder_events):
                    yield "reminders"


def _files(agent: Agent, root: Path | None) -> list[_SettingsFile]:
    server, hooks, shared_hooks = agent.settings.files(root)
    with suppress(ValueError, OSError):
        if shared_hooks and _has_start_hook(JsonDocument(_read(shared_hooks) or "{}"), agent):
            hooks = shared_hooks
    paths = dict.fromkeys(filter(None, (server, hooks)))
    return [_SettingsFile(path, server=path == server, hooks=path == hooks) for path in paths]


def _has_start_hook(settings: JsonDocument, agent: Agent) -> bool:
    return wiring.has_hook(settings, agent.hooks.start_event or "")


def _edited(text: str, file: _SettingsFile, request: SetupRequest) -> str:
    """Return the file's new text, which is empty if nothing would be left in it."""
    mark, text = (_BOM if text.startswith(_BOM) else ""), text.removeprefix(_BOM)
    if file.path.suffix == ".toml":
        edited = wiring.set_toml_server(text, request.agent, request.launch)
        is_empty = not edited.strip()
    elif text.strip() or request.launch:
        settings = JsonDocument(text if text.strip() else "{}\n")
        _edit_json(settings, file, request)
        edited = settings.text
        header = json.dumps(request.agent.settings.hooks_header, separators=(",", ":"))
        is_empty = "".join(edited.split()) in ("{}", header)
    else:
        return mark + text
    if is_empty and edited != text and not file.path.is_symlink():
        return ""
    return mark + edited


def _edit_json(settings: JsonDocument, file: _SettingsFile, request: SetupRequest) -> None:
    agent = request.agent
    if file.server:
        wiring.set_json_server(settings, agent, request.launch)
    if file.hooks and agent.hooks.start_event:
        wiring.set_hook(settings, agent, agent.hooks.start_event, request.launch)
        switches = dict.fromkeys(agent.hooks.capture_seconds, request.capture)
        switches |= dict.fromkeys(agent.hooks.reminder_events, request.reminders)
        for event, wanted in switches.items():
            if wanted is None:
                wanted = wiring.has_hook(settings, event)
            wiring.set_hook(settings, agent, event, request.launch if wanted else None)


def _refusal_message(file: _SettingsFile, request: SetupRequest, error: ValueError) -> str:
    cause = f"Nothing was changed, because {file.path} cannot be edited safely ({error})"
    if request.launch is None:
        return f"{cause}: mend it and run this again, or delete recall's entries from it."
    snippet = _edited("", file, request).rstrip()
    return f"{cause}: mend it and run this again, or merge this into it:\n\n{snippet}"


def _read(path: Path) -> str | None:
    """Read a file exactly as saved, so that what we leave alone keeps its bytes."""
    try:
        data = path.read_bytes()
    except FileNotFoundError:
        return None
    if b"\0" in data:  # as in UTF-16 and UTF-32
        raise ValueError("it is not saved as UTF-8")
    return data.decode("utf-8", "surrogateescape")


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")

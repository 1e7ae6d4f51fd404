"""`recall setup`: planning the changes to an agent's settings files, and making them safely."""

import difflib
import json
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from recall.agents import plugin_file, wiring
from recall.agents.agent import Agent
from recall.agents.json_editing import JsonDocument
from recall.model.errors import RecallError
from recall.model.secrets import mask
from recall.system.files import default_backup_path, write_atomically
from recall.system.links import refuse_leaving_link

# An agent may start recall without these, and it would then look for the store elsewhere.
_STORE_VARIABLES = ("RECALL_DB", "XDG_DATA_HOME", "XDG_CONFIG_HOME")
BOM = "\ufeff"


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
class SettingsFile:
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
        raise RecallError(f"{agent.title} has no hook for hand-offs: leave out --capture.")
    if request.reminders and not agent.hooks.reminder_events:
        raise RecallError(f"{agent.title} has no hook for reminders: leave out --reminders.")
    changes = []
    for file in settings_files(agent, request.root):
        if request.root:
            refuse_leaving_link(request.root, file.path)
        try:
            before = read_exactly(file.path)
            after = _edited(before or "", file, request)
        except ValueError as error:
            raise RecallError(_refusal_message(file, request, error)) from error
        if after != (before or ""):
            changes.append(SettingsChange(file.path, before, after or None))
    return _with_hook_records(changes, request)


def _with_hook_records(
    changes: list[SettingsChange], request: SetupRequest
) -> list[SettingsChange]:
    """Keep the user's own hooks trusted where they move up because ours go."""
    records = request.agent.settings.hook_records
    hooks_file = request.agent.settings.files(request.root).hooks
    by_path = {change.path: change for change in changes}
    if records is None or (hooks := by_path.get(hooks_file)) is None:
        return changes
    texts = (hooks.before, hooks.after)
    moves = wiring.moves(
        *(JsonDocument((text or "").strip(f"{BOM} \t\r\n") or "{}") for text in texts)
    )
    if not moves:
        return changes
    path = records.file()
    try:
        before = read_exactly(path)
        planned = (by_path[path].after if path in by_path else before) or ""
        mark, text = _split_mark(planned)
        after = records.follow(text, hooks_file, moves)
    except ValueError as error:
        raise RecallError(f"{_cause(path, error)}: mend it and run this again.") from error
    if after != text:
        by_path[path] = SettingsChange(path, before, mark + after)
    return list(by_path.values())


def apply(change: SettingsChange) -> Path | None:
    """Make one change, and return the backup of what was there."""
    path, backup = change.path, None
    if read_exactly(path) != change.before:
        raise RecallError(f"{path} changed a moment ago and was left alone: run this again.")
    if change.before is not None:
        backup = default_backup_path(path)
        write_atomically(backup, _encoded(change.before), mode=0o600)
    if change.after is None:
        path.unlink()
    else:
        write_atomically(path, _encoded(change.after))
    return backup


def settings_files(agent: Agent, root: Path | None) -> list[SettingsFile]:
    server, hooks, shared_hooks = agent.settings.files(root)
    with suppress(ValueError, OSError):
        if shared_hooks and wiring.has_hook(
            JsonDocument(read_exactly(shared_hooks) or "{}"), agent.hooks.start_event
        ):
            hooks = shared_hooks
    paths = dict.fromkeys((server, hooks))
    return [SettingsFile(path, server=path == server, hooks=path == hooks) for path in paths]


def _split_mark(text: str) -> tuple[str, str]:
    return BOM if text.startswith(BOM) else "", text.removeprefix(BOM)


def _edited(text: str, file: SettingsFile, request: SetupRequest) -> str:
    """Return the file's new text, which is empty if nothing would be left in it."""
    mark, text = _split_mark(text)
    if file.path.suffix == ".js":
        edited = plugin_file.edited(text, request.agent, request.launch, request.reminders)
        return edited and mark + edited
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


def _edit_json(settings: JsonDocument, file: SettingsFile, request: SetupRequest) -> None:
    agent = request.agent
    if file.server:
        wiring.set_json_server(settings, agent, request.launch)
    if file.hooks:
        wiring.set_hook(settings, agent, agent.hooks.start_event, request.launch)
        switches = dict.fromkeys(agent.hooks.capture_seconds, request.capture)
        switches |= dict.fromkeys(agent.hooks.reminder_events, request.reminders)
        for event, wanted in switches.items():
            if wanted is None:
                wanted = wiring.has_hook(settings, event)
            wiring.set_hook(settings, agent, event, request.launch if wanted else None)


def _cause(path: Path, error: ValueError) -> str:
    return f"Nothing was changed, because {path} cannot be edited safely ({error})"


def _refusal_message(file: SettingsFile, request: SetupRequest, error: ValueError) -> str:
    cause = _cause(file.path, error)
    if file.path.suffix == ".js":
        return f"{cause}: give it another name and run this again."
    if request.launch is None:
        return f"{cause}: mend it and run this again, or delete recall's entries from it."
    snippet = _edited("", file, request).rstrip()
    return f"{cause}: mend it and run this again, or merge this into it:\n\n{snippet}"


def read_exactly(path: Path) -> str | None:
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

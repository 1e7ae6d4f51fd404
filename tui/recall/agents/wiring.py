"""Adding recall's server and hooks to the text of an agent's settings, and taking them out.

Each function raises ValueError, with the reason, for settings that it cannot change safely.
"""

import os
import re
import shlex
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import tomlkit

from recall.agents.agent import Agent, HookPlace, WiredHook
from recall.agents.json_editing import JsonDocument, JsonKey
from recall.text.json_values import as_table

SERVER_NAME = "recall"
_OUR_COMMAND = r"""(?:^|[\s/\\"'])recall(?:\.exe)?["']?\s+(?:--db[\s=].+\s)?{}(?:\s|$)"""


def set_json_server(settings: JsonDocument, agent: Agent, launch: Sequence[str] | None) -> None:
    """Add or update our server. `launch` is the command that starts recall; None removes it."""
    path = (agent.settings.servers_key, SERVER_NAME)
    present = settings.get(*path)
    if launch is None:
        if _is_our_server(present):
            _remove_and_prune(settings, path)
    elif present is None:
        settings.set(
            *path, value={**_server_fields(agent, launch), **agent.settings.server_defaults}
        )
    else:
        _require_our_server(present)
        # Whatever the user added to the entry, or switched off in it, stays.
        for key, value in _server_fields(agent, launch).items():
            settings.set(*path, key, value=value)


def json_server(settings: JsonDocument, agent: Agent) -> dict[str, Any] | None:
    entry = settings.get(agent.settings.servers_key, SERVER_NAME)
    return entry if _is_our_server(entry) else None


def set_toml_server(text: str, agent: Agent, launch: Sequence[str] | None) -> str:
    """Do as `set_json_server` does, and return the new text."""
    table = agent.settings.servers_key
    present = _toml_server(text, table)
    if launch is None and not _is_our_server(present):
        return text
    document: Any = tomlkit.parse(text)
    if launch is None:
        del document[table][SERVER_NAME]
        return _without_added_gap(tomlkit.dumps(document), text)
    fields = _server_fields(agent, launch)
    if present is None:
        return _with_toml_server(text, table, fields)
    _require_our_server(present)
    for key, value in fields.items():
        if key == "env_vars" and isinstance(listed := present.get(key), list):  # the user's stay
            value = listed + [name for name in value if name not in listed]
        if present.get(key) != value:
            document[table][SERVER_NAME][key] = value
    return tomlkit.dumps(document)


def toml_server(text: str, agent: Agent) -> dict[str, Any] | None:
    entry = _toml_server(text, agent.settings.servers_key)
    return entry if _is_our_server(entry) else None


def server_words(entry: Mapping[str, Any]) -> list[str]:
    parts = (entry.get("command"), entry.get("args", []))
    return [str(word) for part in parts for word in (part if isinstance(part, list) else [part])]


def set_hook(
    settings: JsonDocument, agent: Agent, event: str, launch: Sequence[str] | None
) -> None:
    """Leave exactly one hook of ours on the event, or with no `launch`, none."""
    ours = list(_our_hooks(settings, event))
    for path in reversed(ours[1:] if launch else ours):
        _remove_and_prune(settings, path)
    if launch is None:
        return
    command = _shell_line([*launch, "hook", "--agent", agent.name])
    if ours:
        settings.set(*ours[0], "command", value=command)
        return
    for key, value in agent.settings.hooks_header.items():
        if settings.get(key) is None:
            settings.set(key, value=value)
    present = settings.get("hooks", event)
    position = len(present) if isinstance(present, list) else 0
    matcher = {"matcher": agent.hooks.matchers[event]} if event in agent.hooks.matchers else {}
    entry = agent.hooks.entry(command, agent.hooks.seconds(event))
    settings.set("hooks", event, position, value=matcher | entry)


def has_hook(settings: JsonDocument, event: str) -> bool:
    return any(_our_hooks(settings, event))


def hooks_in(settings: JsonDocument) -> tuple[WiredHook, ...]:
    """List our hooks, on whichever events they are."""
    found = []
    for event in as_table(settings.get("hooks")):
        for path in _our_hooks(settings, event):
            entry, matcher = settings.get(*path), settings.get(*path[:3], "matcher")
            program = _first_word(str(entry["command"]))
            found.append(WiredHook(event, program, entry, matcher, _place(path)[1:]))
    return tuple(found)


def moves(before: JsonDocument, after: JsonDocument) -> dict[HookPlace, HookPlace | None]:
    """Give the new place of each hook that an edit of ours has moved, and None if it is gone."""
    found: dict[HookPlace, HookPlace | None] = {}
    for event in as_table(before.get("hooks")):
        old, new = _grouped_hooks(before, event), _grouped_hooks(after, event)
        if len(new) < len(old):
            ours = list(_our_hooks(before, event))
            gone = ours[has_hook(after, event) :]  # the first one stays, if any does
            found |= dict.fromkeys(map(_place, gone))
            kept = zip((path for path in old if path not in gone), new, strict=False)
            found |= {_place(was): _place(now) for was, now in kept if was != now}
    return found


def _grouped_hooks(settings: JsonDocument, event: str) -> list[tuple[JsonKey, ...]]:
    groups = _item_paths(settings, ("hooks", event))
    return [path for group in groups for path in _item_paths(settings, (*group, "hooks"))]


def _place(path: tuple[JsonKey, ...]) -> HookPlace:
    return str(path[1]), int(path[2]), int(path[4]) if path[3:] else 0


def _server_fields(agent: Agent, launch: Sequence[str]) -> dict[str, Any]:
    return agent.settings.server_entry([*launch, "mcp"])


def _is_our_server(entry: Any) -> bool:
    return bool(re.search(_OUR_COMMAND.format("mcp"), " ".join(server_words(as_table(entry)))))


def _require_our_server(entry: Any) -> None:
    if not _is_our_server(entry):
        raise ValueError(f"another server in it is already named {SERVER_NAME}")


def _toml_server(text: str, table: str) -> Any:
    servers = tomllib.loads(text).get(table, {})
    if not isinstance(servers, dict):
        raise ValueError(f"{table} is not a table")
    return servers.get(SERVER_NAME)


def _with_toml_server(text: str, table: str, fields: dict[str, Any]) -> str:
    """Append our server to the file. At the end it separates no comment from its subject."""
    section = f"[{table}.{SERVER_NAME}]\n{tomlkit.dumps(fields)}"
    gap = "" if not text else "\n" if text.endswith("\n") else "\n\n"
    longer = text + (gap + section).replace("\n", "\r\n" if "\r\n" in text else "\n")
    try:
        tomllib.loads(longer)
    except tomllib.TOMLDecodeError:
        raise ValueError(f"{table} is written as an inline table") from None
    return longer


def _without_added_gap(shorter: str, text: str) -> str:
    """Drop the blank line that stood before a table that was removed from the end of the file."""
    was_last = text.startswith(shorter)
    return re.sub(r"(?<=\n)\r?\n\Z", "", shorter) if was_last else shorter


def _our_hooks(settings: JsonDocument, event: str) -> Iterator[tuple[JsonKey, ...]]:
    """Yield the path of each hook of ours, be it directly under the event or in a group."""
    for group in _item_paths(settings, ("hooks", event)):
        for path in (group, *_item_paths(settings, (*group, "hooks"))):
            if re.search(_OUR_COMMAND.format("hook"), str(settings.get(*path, "command"))):
                yield path


def _item_paths(settings: JsonDocument, path: tuple[JsonKey, ...]) -> list[tuple[JsonKey, ...]]:
    value = settings.get(*path)
    return [(*path, index) for index in range(len(value))] if isinstance(value, list) else []


def _remove_and_prune(settings: JsonDocument, path: tuple[JsonKey, ...]) -> None:
    """Remove a value, then each container that held nothing else."""
    settings.remove(*path)
    while (path := path[:-1]) and settings.is_empty(*path):
        if len(path) > 1 and path[-1] == "hooks":
            path = path[:-1]  # A group's matcher goes with its last hook.
        settings.remove(*path)


def _first_word(line: str) -> str:
    try:
        return shlex.split(line, posix=os.name != "nt")[0].strip('"')
    except ValueError:  # a quote that is never closed, which no shell runs either
        return line


def _shell_line(words: Sequence[str]) -> str:
    if os.name != "nt":
        return shlex.join(words)
    # Forward slashes and double quotes mean the same to cmd and to Git Bash.
    words = [word.replace("\\", "/") for word in words]
    return " ".join(word if re.fullmatch(r"[\w/:.-]+", word) else f'"{word}"' for word in words)

"""What Codex trusts. Its config.toml keeps a hash for each hook, under the hook's position."""

import hashlib
import json
import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import tomlkit

from recall.agents.agent import (
    HOOKS,
    SERVER,
    HookPlace,
    Obstacle,
    StartFolder,
    Wired,
    WiredHook,
)
from recall.text.json_values import as_table

_QUOTED_KEY = re.compile(r""""(?:[^"\\\n]|\\.)*:\d+:\d+"|'[^'\n]*:\d+:\d+'""")
_DEFAULT_SECONDS = 600
_REVIEW = "Start codex, type /hooks, and {} recall's."


def obstacles(wired: Wired, start: StartFolder, config_text: str) -> Iterator[Obstacle]:
    try:
        config = tomllib.loads(config_text)
    except (ValueError, RecursionError) as error:
        yield Obstacle(
            f"Its config.toml is not valid: {error}.", "Mend that file.", (SERVER, HOOKS)
        )
        return
    if wired.scope == "project" and not _trusts_project(config, start):
        cause = "It does not trust this project, and so ignores the project's .codex folder."
        yield Obstacle(cause, "Start codex here and trust the folder.", (SERVER, HOOKS))
    if not wired.hooks or not wired.hooks_file:
        return
    features = as_table(config.get("features"))
    if features.get("hooks", features.get("codex_hooks")) is False:
        yield Obstacle("Hooks are switched off.", "Run 'codex features enable hooks'.", (HOOKS,))
    states = _states(config)
    by_place = {place: states[key] for place, key in _keys(states, wired.hooks_file).items()}
    waiting: dict[tuple[str, str], list[str]] = {}
    for hook in wired.hooks:
        state = as_table(by_place.get(_label((hook.event, *hook.position))))
        if state.get("enabled") is False:
            fault = ("switched off", "enable")
        elif "trusted_hash" not in state:
            fault = ("not trusted yet", "trust")
        elif state["trusted_hash"] != hook_hash(hook):
            fault = ("changed since you trusted it", "trust")
        else:
            continue
        waiting.setdefault(fault, []).append(hook.event)
    for (why, action), events in waiting.items():
        cause = f"It skips the hook on {', '.join(events)}: {why}."
        yield Obstacle(cause, _REVIEW.format(action), (HOOKS,))


def hook_hash(hook: WiredHook) -> str:
    """Hash a hook as Codex does: with its defaults filled in, as compact JSON with sorted keys."""
    known = ("type", "command", "timeout", "async", "statusMessage", "additionalContextLimit")
    given = {key: hook.entry[key] for key in known if hook.entry.get(key) is not None}
    identity = {
        "event_name": _snake_case(hook.event),
        "hooks": [{"timeout": _DEFAULT_SECONDS, "async": False} | given],
    } | ({} if hook.matcher is None else {"matcher": hook.matcher})
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{hashlib.sha256(text.encode(errors='replace')).hexdigest()}"


def follow_moves(text: str, hooks_file: Path, moves: Mapping[HookPlace, HookPlace | None]) -> str:
    """Have what config.toml says of each hook follow it to its new place, or with None, go."""
    states = _states(tomllib.loads(text))
    keys = _keys(states, hooks_file)
    targets = {_label(old): new and _label(new) for old, new in moves.items()}
    # A record may be left over from a hook that is long gone, where another now arrives.
    targets = dict.fromkeys(filter(None, targets.values())) | targets
    renamed = {
        keys[old]: new and keys[old].removesuffix(old) + new
        for old, new in targets.items()
        if old in keys
    }
    if not renamed:
        return text
    document: Any = tomlkit.parse(text)
    for key in (key for key, new in renamed.items() if new is None):
        del document["hooks"]["state"][key]

    def rename(found: re.Match[str]) -> str:
        new = renamed.get(tomllib.loads(f"key = {found[0]}")["key"])
        if not new:
            return found[0]
        return ":".join((found[0].rsplit(":", 2)[0], *new.rsplit(":", 2)[1:])) + found[0][-1]

    after = _QUOTED_KEY.sub(rename, tomlkit.dumps(document))
    wanted = {new: state for key, state in states.items() if (new := renamed.get(key, key))}
    if _states(tomllib.loads(after)) != wanted:
        raise ValueError("the trust in your other hooks cannot be kept")
    return after


def _states(config: dict[str, Any]) -> dict[str, Any]:
    return as_table(as_table(config.get("hooks")).get("state"))


def _keys(states: Mapping[str, Any], hooks_file: Path) -> dict[str, str]:
    """Map the label of each place in one file to its key, which is `FILE:LABEL`."""
    real = os.path.realpath(hooks_file)
    split = ((key, *key.rsplit(":", 3)) for key in states if "\0" not in key)
    return {":".join(label): key for key, file, *label in split if os.path.realpath(file) == real}


def _label(place: HookPlace) -> str:
    event, group, index = place
    return f"{_snake_case(event)}:{group}:{index}"


def _snake_case(event: str) -> str:
    return re.sub(r"\B([A-Z])", r"_\1", event).lower()


def _trusts_project(config: dict[str, Any], start: StartFolder) -> bool:
    projects = as_table(config.get("projects"))
    roots = (start.root, start.main_root)
    levels = (as_table(projects.get(str(root))).get("trust_level") for root in roots)
    return next(filter(None, levels), None) == "trusted"

"""The plug-in file that runs our hook in an agent that has no command hooks."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from recall.agents.agent import Agent, WiredHook
from recall.text.json_values import as_table, as_texts, decoded

_SIGNATURE = "// Written by `recall setup"
# Everything that differs between installations stands on this one line.
_WIRING = re.compile(r"(?m)^const WIRING = (\{.*\});\r?$")


def edited(text: str, agent: Agent, launch: Sequence[str] | None, reminders: bool | None) -> str:
    """Return the file's new text. Raise ValueError if someone else's file is in the way."""
    is_foreign = bool(text.strip()) and not text.startswith(_SIGNATURE)
    if launch is None:
        return text if is_foreign else ""
    if is_foreign:
        raise ValueError("recall did not write it")
    hooks = agent.hooks
    if reminders is None:
        reminders = any(hook.event in hooks.reminder_events for hook in hooks_in(text))
    events = (hooks.start_event, *(hooks.reminder_events if reminders else ()))
    wiring = {
        "command": [*launch, "hook", "--agent", agent.name],
        "seconds": {event: hooks.seconds(event) for event in events},
    }
    template = Path(__file__).with_name(f"{agent.name}_plugin.js").read_text(encoding="utf-8")
    return _WIRING.sub(lambda _: f"const WIRING = {json.dumps(wiring)};", template)


def hooks_in(text: str) -> list[WiredHook]:
    found = _WIRING.search(text) if text.startswith(_SIGNATURE) else None
    wiring = as_table(decoded(found[1])) if found else {}
    program = next(iter(as_texts(wiring.get("command"))), "")
    return [WiredHook(event, program) for event in as_table(wiring.get("seconds"))]

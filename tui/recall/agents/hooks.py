"""What an agent tells a process that it starts: the hook's event and the working folder."""

import json
import os
import re
import threading
from contextlib import suppress
from pathlib import Path

from recall.agents.agent import NESTED_VARIABLE, Agent, HookEvent
from recall.agents.registry import AGENTS
from recall.model.gates import outgoing
from recall.system.files import expanded
from recall.text.decoding import decode_as_agents_do
from recall.text.json_values import as_list, as_string, as_table

START_EVENTS = {agent.hooks.start_event for agent in AGENTS.values()}

_WAIT_SECONDS = 0.5
_MAX_BYTES = 16 * 1024 * 1024
# What hooks, editors and the agents themselves put around the typed words. Compiled on first use.
_ADDED = (
    r"(?s)<(hook_context|system-reminder|ide_\w+)>.*?(?:</\1>|\Z)"
    r"|\A.*## My request for Codex:|--- Content from referenced files ---.*"
)
# Agents open their own prompts with a tag of several words, such as <task-notification>.
_MACHINE_MADE = (
    r"<[a-z]+[-_][\w-]+[ >]|\[Request interrupted|Stop hook feedback:|System: Please continue"
    r"|This session is being continued"
)


def read_event(descriptor: int) -> HookEvent:
    """Read a hook's event, without waiting for input that stays open."""
    chunks: list[bytes] = []
    if not os.isatty(descriptor):
        reader = threading.Thread(target=_read_into, args=(chunks, descriptor), daemon=True)
        reader.start()
        reader.join(_WAIT_SECONDS)
    text = decode_as_agents_do(b"".join(chunks))
    try:
        return as_table(json.loads(text))
    except (ValueError, RecursionError):
        # An event that came too late or too large keeps its name, or it would pass for a start.
        return dict(re.findall(r'"(hook_event_name)"\s*:\s*"(\w+)"', text)[:1])


def _read_into(chunks: list[bytes], descriptor: int) -> None:
    room = _MAX_BYTES
    with suppress(OSError):
        while room > 0 and (chunk := os.read(descriptor, 65_536)):
            chunks.append(chunk)
            room -= len(chunk)


def guess_agent(event: HookEvent) -> Agent:
    """Guess the agent behind a hook that was set up without `--agent`.

    The first agent is the default. The later ones have the surer signs, so they are asked first.
    """
    default, *others = AGENTS.values()
    return next((agent for agent in reversed(others) if agent.hooks.recognizes(event)), default)


def working_folder(*candidates: object) -> Path:
    """Find the folder that the agent works in, which need not be the one it started us in."""
    variables = filter(None, (agent.hooks.folder_variable for agent in AGENTS.values()))
    for folder in (*map(os.environ.get, variables), *candidates):
        if isinstance(folder, str) and os.path.isdir(folder):  # noqa: PTH112 (never raises)
            return Path(folder).absolute()
    return Path.cwd()


def event_folder(event: HookEvent) -> Path:
    """Find the working folder for a hook's event, under whichever key an agent names it."""
    keys = filter(None, (agent.hooks.folders_key for agent in AGENTS.values()))
    listed = (folder for key in keys for folder in as_list(event.get(key)))
    return working_folder(event.get("cwd"), *listed)


def prompt_of(event: HookEvent) -> str:
    """Return what the person typed, which is nothing if the agent made the prompt itself."""
    typed = re.sub(_ADDED, "", as_string(event.get("prompt"))).strip()
    return "" if re.match(_MACHINE_MADE, typed) else typed


def files_read(event: HookEvent, agent: Agent, folder: Path) -> list[Path]:
    """List the files whose text the event's tool has shown. `folder` stands in for its `cwd`."""
    tool, given = event.get("tool_name"), as_table(event.get("tool_input"))
    # An absolute path replaces what it is joined to.
    base = folder / as_string(event.get("cwd")) / as_string(given.get("dir_path"))
    if tool == agent.hooks.read_tool:
        found = [base / name] if (name := as_string(given.get("file_path"))) else []
    elif tool == agent.hooks.shell_tool:
        from recall.agents.shell_commands import shown_files

        # Claude Code's `cwd` is the folder after the line's `cd`, the others' the one before it.
        shown = shown_files(as_string(given.get("command")))
        places = ((base / moved / name, base / name) for moved, name in shown)
        found = [path for both in places if (path := next(filter(os.path.isfile, both), None))]
    else:
        return []
    return list(dict.fromkeys(Path(os.path.normpath(path)) for path in found))


def conversation_key(event: HookEvent) -> str:
    """Name the context that a reply goes into. A subagent has one of its own.

    Where only the transcript tells of a compaction, each one begins a new context.
    """
    key = "/".join(filter(None, (as_string(event.get(key)) for key in ("session_id", "agent_id"))))
    if key and (mark := guess_agent(event).hooks.compaction_mark):
        file = Path(as_string(event.get("transcript_path")))
        with suppress(OSError, ValueError):
            if file.is_file() and (compactions := file.read_bytes().count(mark)):
                return f"{key}/{compactions}"
    return key


def transcript_of(event: HookEvent) -> Path | None:
    """Find the transcript of the context that an event is for. A subagent names its parent's."""
    path = as_string(event.get("transcript_path"))
    return expanded(path) if path and not event.get("agent_id") else None


def reply_text(agent: Agent, event_name: str, context: str) -> str:
    """Write the JSON that adds a text to the agent's context."""
    return json.dumps(agent.hooks.reply(event_name, outgoing(context)), ensure_ascii=False)


def forgets_context(event: HookEvent, agent: Agent) -> bool:
    """Tell whether the conversation is compacted or cleared, and so loses what it was given."""
    name = event.get("hook_event_name")
    if name == agent.hooks.start_event:
        return event.get("source") in ("compact", "clear")
    # Gemini CLI does not start again after a compaction, and announces one before every request.
    return name == "PreCompress" and event.get("trigger") == "manual"


def is_nested() -> bool:
    """Tell whether recall itself started the agent, through `--tool`."""
    return os.environ.get(NESTED_VARIABLE) == "1"

"""What is wired into each agent, and what still keeps it from working there."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from recall.agents import plugin_file, setup, wiring
from recall.agents.agent import HOOKS, SERVER, Agent, Obstacle, StartFolder, Wired
from recall.agents.json_editing import JsonDocument
from recall.agents.loading import start_folder
from recall.agents.registry import AGENTS
from recall.model.secrets import masked_line

_LONGEST_CAUSE = 400


def wired(folder: Path) -> list[Wired]:
    """List what is wired for the user or the project around `folder`. Nothing is run."""
    start = start_folder(folder)
    is_home = start.root == Path.home().resolve()
    scopes = {"user": None} | ({} if is_home else {"project": start.root})
    found = (_read(agent, *scope) for agent in AGENTS.values() for scope in scopes.items())
    return [_examined(each, start) for each in found if each.parts or each.obstacles]


def _examined(found: Wired, start: StartFolder) -> Wired:
    obstacles = found.obstacles or _obstacles(found, start)
    # A cause may quote the settings, which anyone can have written.
    shown = (each._replace(cause=masked_line(each.cause, _LONGEST_CAUSE)) for each in obstacles)
    return found._replace(obstacles=tuple(shown))


def _read(agent: Agent, scope: str, root: Path | None) -> Wired:
    """Read our entries from the agent's settings. A broken file counts only if it names us."""
    found = Wired(agent, scope)
    for file in setup.settings_files(agent, root):
        text = ""
        with suppress(ValueError, OSError):
            text = (setup.read_exactly(file.path) or "").removeprefix(setup.BOM)
        if wiring.SERVER_NAME in text:  # also spares parsing a large file
            try:
                found = _with_entries(found, file, text)
            except ValueError as error:
                stops = (SERVER,) * file.server + (HOOKS,) * file.hooks
                broken = Obstacle(f"{file.path} is broken: {error}.", "Mend that file.", stops)
                found = found._replace(obstacles=(*found.obstacles, broken))
    return found


def _with_entries(found: Wired, file: setup.SettingsFile, text: str) -> Wired:
    if file.path.suffix == ".toml":
        return found._replace(server=wiring.toml_server(text, found.agent))
    if file.path.suffix == ".js":
        return found._replace(hooks=tuple(plugin_file.hooks_in(text)), hooks_file=file.path)
    settings = JsonDocument(text)
    if file.server:
        found = found._replace(server=wiring.json_server(settings, found.agent))
    if file.hooks:
        found = found._replace(hooks=wiring.hooks_in(settings), hooks_file=file.path)
    return found


def _obstacles(found: Wired, start: StartFolder) -> Iterator[Obstacle]:
    programs = [(hook.program, HOOKS) for hook in found.hooks]
    programs += [(wiring.server_words(found.server)[0], SERVER)] if found.server else []
    again = f"recall setup {found.agent.name}{' --project' if found.scope == 'project' else ''}"
    for program in dict(programs):
        if _is_missing(program, start.root):
            stops = tuple({part: None for name, part in programs if name == program})
            yield Obstacle(f"Its command {program} cannot be found.", f"Run '{again}'.", stops)
    if found.server and found.server.get("enabled") is False:
        remedy = "Set 'enabled' to true in the server's entry."
        yield Obstacle("The server is switched off.", remedy, (SERVER,))
    settings = found.agent.settings
    may_repeat = settings.repeats_hooks and found.scope == "project" and found.hooks
    if may_repeat and _read(found.agent, "user", None).hooks:
        cause = "It is wired for your user too, and so gets the brief twice."
        yield Obstacle(cause, f"Run '{again} --remove'.", ())
    yield from settings.obstacles(found, start)


def _is_missing(program: str, root: Path) -> bool:
    if any(sign in program for sign in "$~%={\0"):  # only the agent or its shell can tell
        return False
    return not (shutil.which(program) or shutil.which(root / program))

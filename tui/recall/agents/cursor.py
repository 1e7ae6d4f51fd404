"""Cursor: its rules, hooks and settings."""

from collections.abc import Iterator
from pathlib import Path

from recall.agents.agent import (
    Agent,
    FileSet,
    Hooks,
    Loading,
    LoadStep,
    Settings,
    SettingsFiles,
    StartFolder,
)
from recall.text.rule_syntax import listed_under

_START_EVENT = "sessionStart"


def _settings_files(root: Path | None) -> SettingsFiles:
    folder = (root or Path.home()) / ".cursor"
    return SettingsFiles(folder / "mcp.json", folder / "hooks.json")


def _load_steps(start: StartFolder) -> Iterator[LoadStep]:
    yield LoadStep(StartFolder.from_project_root, ("AGENTS.md", ".cursor/rules/*.mdc"), nested=True)
    yield LoadStep(lambda _: [start.root], ("CLAUDE.md", ".cursorrules"))


def _rule_globs(text: str) -> tuple[str, ...]:
    return tuple(glob.removeprefix("./") for glob in listed_under(text, "globs"))


CURSOR = Agent(
    name="cursor",
    title="Cursor",
    instructions=FileSet(
        "cursor", "Cursor rules", (".cursorrules", ".cursor/rules"), suffixes=(".mdc", ".md")
    ),
    loading=Loading(_load_steps, _rule_globs, rules_opt_in=True, confirmed=False),
    hooks=Hooks(
        start_event=_START_EVENT,
        prompt_event=None,
        tool_event=None,
        entry=lambda command, seconds: {"command": command},
        reply=lambda event, context: {"additional_context": context},
        recognizes=lambda event: event.get("hook_event_name") == _START_EVENT,
        folders_key="workspace_roots",
    ),
    settings=Settings(_settings_files, hooks_header={"version": 1}),
)

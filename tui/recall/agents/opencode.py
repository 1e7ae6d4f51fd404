"""OpenCode: its instruction files, settings, conversations and command line."""

import os
from collections.abc import Iterator
from pathlib import Path

from recall.agents.agent import (
    Agent,
    CommandLine,
    Hooks,
    Loading,
    LoadStep,
    QueryDatabase,
    Settings,
    SettingsFiles,
    StartFolder,
    TranscriptPlace,
    Transcripts,
    read_settings,
)
from recall.system.files import folder_from
from recall.text.json_values import as_texts

_NO_TOOLS = '{"agent": {"recall": {"mode": "primary", "permission": {"*": "deny"}}}}'


def _user_folder() -> Path:
    return folder_from("XDG_CONFIG_HOME", Path.home() / ".config") / "opencode"


def _settings_files(root: Path | None) -> SettingsFiles:
    commented = (root or _user_folder()) / "opencode.jsonc"
    plugin = (root / ".opencode" if root else _user_folder()) / "plugins/recall.js"
    return SettingsFiles(
        commented if commented.exists() else commented.with_suffix(".json"), plugin
    )


def _load_steps(start: StartFolder) -> Iterator[LoadStep]:
    yield LoadStep(
        lambda _: [_user_folder()],
        ("AGENTS.md",),
        otherwise=LoadStep(lambda _: [Path.home() / ".claude"], ("CLAUDE.md",)),
    )
    yield LoadStep(
        StartFolder.up_to_project_root,
        ("AGENTS.md",),
        otherwise=LoadStep(StartFolder.up_to_project_root, ("CLAUDE.md",)),
        nested=True,
    )
    yield LoadStep(
        StartFolder.up_to_project_root,
        tuple(_listed_instructions(start)),
        "listed under instructions in its settings",
    )


def _listed_instructions(start: StartFolder) -> Iterator[str]:
    """Yield the files that its settings name, and the project's files that their globs match."""
    for root in (None, *start.from_project_root()):
        for name in as_texts(read_settings(_settings_files(root).server).get("instructions")):
            if "*" in name or "{" in name:
                from recall.codebase.files import list_tree
                from recall.codebase.globs import matching

                yield from matching(f"/{name.removeprefix('./')}", list_tree(start.root).files)
            else:
                yield os.path.expanduser(name)  # noqa: PTH111 (Path's raises on ~nobody)


def _database() -> Path:
    return folder_from("XDG_DATA_HOME", Path.home() / ".local/share") / "opencode/opencode.db"


def _worked_in(query: QueryDatabase) -> Iterator[object]:
    return (folder for (folder,) in query(_database(), "SELECT DISTINCT directory FROM session"))


def _find_transcripts(root: Path, query: QueryDatabase) -> Iterator[TranscriptPlace]:
    sql = """
        SELECT CAST(id AS TEXT), CAST(directory AS TEXT), CAST(time_updated AS INTEGER), title,
            (SELECT count(*) FROM part WHERE session_id = session.id)
        FROM session WHERE parent_id IS NULL AND id || directory || time_updated IS NOT NULL
    """
    for session, folder, updated, title, parts in query(database := _database(), sql):
        stamp = f"{updated} {parts} {len(str(title))}"
        yield TranscriptPlace(database, Path(folder), session, stamp, updated * 1_000_000)


OPENCODE = Agent(
    name="opencode",
    title="OpenCode",
    personal_agents_md=lambda: [_user_folder() / "AGENTS.md"],
    loading=Loading(_load_steps),
    hooks=Hooks(),
    settings=Settings(
        _settings_files,
        servers_key="mcp",
        server_entry=lambda command: {"type": "local", "command": [*command]},
        server_defaults={"enabled": True},
    ),
    worked_in=_worked_in,
    transcripts=Transcripts(
        _find_transcripts,
        "recall.agents.opencode_transcript:PARSER",
        resume=("--session",),
        start=("--prompt",),
        records_folder=False,
    ),
    # An agent of its own, because the user's settings for a built-in one outrank the general ones.
    command_line=CommandLine(
        ("run", "--agent", "recall", "--title", "recall"),
        prints_json=False,
        variables={"OPENCODE_CONFIG_CONTENT": _NO_TOOLS, "OPENCODE_DB": ":memory:"},
    ),
)

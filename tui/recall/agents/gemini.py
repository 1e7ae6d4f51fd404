"""Gemini CLI: its files, hooks, settings, transcripts and command line."""

import os
from collections.abc import Iterator
from pathlib import Path

from recall.agents.agent import (
    HOOKS,
    SERVER,
    Agent,
    CommandLine,
    FileSet,
    HookEvent,
    Hooks,
    Loading,
    LoadStep,
    McpClient,
    MemoryFolder,
    Obstacle,
    ProjectFinder,
    QueryDatabase,
    Settings,
    SettingsFiles,
    StartFolder,
    TranscriptPlace,
    Transcripts,
    Wired,
    memory_folders_in,
    read_settings,
    standard_hook_entry,
)
from recall.system.files import folder_from
from recall.text.json_values import as_table, as_texts

_IMPORT_HOPS = 5
_IMPORT = r"(?<!\S)@(\S{1,300})"  # a full stop after the path is taken for a part of it
_BEFORE_COMPACTION = "PreCompress"
AFTER_COMPACTION = "Got it. Thanks for the additional context!"


def _user_folder() -> Path:
    return folder_from("GEMINI_CLI_HOME", Path.home()) / ".gemini"


def _working_folders() -> dict[str, Path]:
    """Map the name of each folder under `tmp/` to the folder that Gemini was started in."""
    listed = as_table(read_settings(_user_folder() / "projects.json").get("projects"))
    return {name: Path(folder) for folder, name in listed.items() if isinstance(name, str)}


def _loaded_memory_folder(start: StartFolder) -> list[Path]:
    # There is a memory for each folder that it is started in, not for each repository.
    names = (name for name, folder in _working_folders().items() if folder == start.folder)
    return [_user_folder() / "tmp" / name / "memory" for name in names]


def _load_steps(start: StartFolder) -> Iterator[LoadStep]:
    files = (start.folder / ".gemini/settings.json", _user_folder() / "settings.json")
    named = (as_texts(as_table(read_settings(f).get("context")).get("fileName")) for f in files)
    names = tuple(dict.fromkeys((*next(filter(None, named), ()), "GEMINI.md")))
    yield LoadStep(lambda _: [_user_folder()], names, hops=_IMPORT_HOPS)
    yield LoadStep(
        _loaded_memory_folder, ("MEMORY.md",), "the index of its own memory", is_index=True
    )
    yield LoadStep(StartFolder.from_project_root, names, hops=_IMPORT_HOPS, nested=True)


def _memory_folders(projects: ProjectFinder) -> Iterator[MemoryFolder]:
    parent, working = _user_folder() / "tmp", _working_folders()
    for folder in memory_folders_in(parent):
        name = folder.parent.name
        if name in working:
            project = projects.by_folder(str(working[name]))
        else:
            project = projects.by_name(folder, name)
        yield MemoryFolder(folder, project, parent)


def _is_own_event(event: HookEvent) -> bool:
    transcript = str(event.get("transcript_path"))
    own_events = (_BEFORE_COMPACTION, "BeforeAgent", "AfterTool")
    return event.get("hook_event_name") in own_events or ".gemini" in transcript


def _settings_files(root: Path | None) -> SettingsFiles:
    file = (root / ".gemini" if root else _user_folder()) / "settings.json"
    return SettingsFiles(file, file)


def _trusted_folders() -> dict[str, object]:
    file = folder_from("GEMINI_CLI_TRUSTED_FOLDERS_PATH", _user_folder() / "trustedFolders.json")
    return read_settings(file)


def _is_trusted(folder: Path) -> bool:
    """Follow its order: the variable, the setting, the longest entry that covers the folder."""
    if (forced := os.environ.get("GEMINI_CLI_TRUST_WORKSPACE")) in ("true", "false"):
        return forced == "true"
    security = as_table(read_settings(_user_folder() / "settings.json").get("security"))
    if as_table(security.get("folderTrust")).get("enabled") is False:
        return True
    for name, level in sorted(_trusted_folders().items(), key=lambda rule: -len(rule[0])):
        covered = Path(name).parent if level == "TRUST_PARENT" else Path(name)
        if "\0" not in name and folder.is_relative_to(os.path.realpath(covered)):
            return level in ("TRUST_FOLDER", "TRUST_PARENT")
    return False


def _obstacles(wired: Wired, start: StartFolder) -> Iterator[Obstacle]:
    if not _is_trusted(start.folder):
        cause = "It does not trust this folder, and so runs no server and no hook here."
        yield Obstacle(cause, "Start gemini here and trust the folder.", (SERVER, HOOKS))
    layers = [read_settings(_settings_files(root).server) for root in (None, start.folder)]

    def values(section: str, key: str) -> list[object]:
        tables = (as_table(layer.get(section)) for layer in layers)
        return [table[key] for table in tables if key in table]

    if wired.hooks and values("hooksConfig", "enabled")[-1:] == [False]:
        remedy = "Set hooksConfig.enabled to true in its settings."
        yield Obstacle("Hooks are switched off.", remedy, (HOOKS,))
    disabled = [name for names in values("hooksConfig", "disabled") for name in as_texts(names)]
    if any((hook.entry.get("name") or hook.entry["command"]) in disabled for hook in wired.hooks):
        remedy = "Take its command out of hooksConfig.disabled in the settings."
        yield Obstacle("The hook is switched off.", remedy, (HOOKS,))
    if not wired.server:
        return
    switches = read_settings(_user_folder() / "mcp-server-enablement.json")
    if as_table(switches.get("recall")).get("enabled") is False:
        yield Obstacle("The server is switched off.", "Run 'gemini mcp enable recall'.", (SERVER,))
    if any("recall" in as_texts(names) for names in values("mcp", "excluded")):
        remedy = "Take recall out of mcp.excluded in its settings."
        yield Obstacle("The server is excluded.", remedy, (SERVER,))
    if any("recall" not in as_texts(names) for names in values("mcp", "allowed") if names):
        remedy = "Add recall to mcp.allowed in its settings."
        yield Obstacle("Only other servers are allowed.", remedy, (SERVER,))


def _find_transcripts(root: Path, query: QueryDatabase) -> Iterator[TranscriptPlace]:
    import hashlib

    from recall.system.config import data_dir

    # Older versions name a folder under `tmp/` by the hash of the working folder.
    folders = _working_folders()
    for folder in (root, Path.cwd(), *folders.values()):
        folders[hashlib.sha256(str(folder).encode(errors="replace")).hexdigest()] = folder
    ours = data_dir().resolve()  # where `--tool` runs it, and it cannot be told to record nothing
    for path in (_user_folder() / "tmp").glob("*/chats/session-*.json*"):
        place = TranscriptPlace(path, folders.get(path.parent.parent.name))
        if not (place.folder and place.folder.parent == ours):
            yield place


def _worked_in(query: QueryDatabase) -> Iterator[object]:
    yield from _working_folders().values()
    yield from (folder for folder, level in _trusted_folders().items() if level != "DO_NOT_TRUST")


GEMINI = Agent(
    name="gemini",
    title="Gemini CLI",
    instructions=FileSet(
        "gemini-md",
        "GEMINI.md",
        ("GEMINI.md", ".gemini/GEMINI.md"),
        personal=lambda: [_user_folder() / "GEMINI.md"],
        above=True,
        hops=_IMPORT_HOPS,
    ),
    memory=FileSet("gemini-memory", "Gemini memory", author="gemini", folders=_memory_folders),
    loading=Loading(_load_steps, import_syntax=_IMPORT),
    hooks=Hooks(
        prompt_event="BeforeAgent",
        tool_event="AfterTool",
        # The automatic PreCompress fires before every request, whether it will compress or not.
        matchers={"AfterTool": "^read_file$", _BEFORE_COMPACTION: "manual"},
        compaction_mark=f'"{AFTER_COMPACTION}"'.encode(),
        read_tool="read_file",
        shell_tool="run_shell_command",
        capture_seconds={_BEFORE_COMPACTION: 30, "SessionEnd": 3},
        entry=lambda command, seconds: standard_hook_entry(command, seconds * 1000),
        recognizes=_is_own_event,
    ),
    settings=Settings(_settings_files, obstacles=_obstacles),
    client=McpClient(("gemini-cli-mcp-client",)),
    worked_in=_worked_in,
    # A `cwd` in one of its transcripts would be a tool's argument.
    transcripts=Transcripts(
        _find_transcripts,
        "recall.agents.gemini_transcript:PARSER",
        resume=("--resume",),
        start=("--prompt-interactive",),
        records_folder=False,
    ),
    # Not the plan mode: without a terminal Gemini can leave the plan and approve everything.
    # The folder that it is told to trust is an empty one of ours, but it reads .env files above it.
    command_line=CommandLine(
        ("--approval-mode", "default", "-o", "json", "--skip-trust"),
        project_variables=("GEMINI_PROJECT_DIR",),
        needs_private_folder=True,
    ),
)

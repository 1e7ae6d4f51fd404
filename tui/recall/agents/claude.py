"""Claude Code: its files, hooks, settings, transcripts and command line."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from recall.agents.agent import (
    HOOKS,
    SERVER,
    Agent,
    CommandLine,
    FileSet,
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
)
from recall.system.files import expanded, folder_from
from recall.system.links import leads_out
from recall.text.json_values import as_table, as_texts
from recall.text.markdown_lines import split_raw_front_matter
from recall.text.rule_syntax import ANY_IMPORT, UNQUOTED_GLOB, listed_under

if TYPE_CHECKING:
    from recall.text.front_matter import FrontMatter

_CONFIG_VARIABLE = "CLAUDE_CONFIG_DIR"
_PROJECT_VARIABLE = "CLAUDE_PROJECT_DIR"
_IMPORT_HOPS = 4
# Not straight after a bracket, and not before Chinese or Japanese punctuation.
_IMPORT = rf"""(?!\(){ANY_IMPORT}(?=[.,;:!?)*_"']*(?:[\s#\]]|$))"""
_SLUG_LENGTH = 200
_NOTE_TYPES = ("user", "feedback", "project", "reference")
# Each working folder has its own folder of transcripts, so the newest few are enough to name it.
_TRANSCRIPTS_PER_FOLDER = 3


def folder_slug(folder: Path) -> str:
    """Return Claude Code's name for a working folder, without the hash that ends a long one."""
    # JavaScript counts an emoji as two characters.
    slug = re.sub("[^A-Za-z0-9]", lambda found: "--" if found[0] > "\uffff" else "-", str(folder))
    return slug[:_SLUG_LENGTH]


def default_memory_folder(main_root: Path) -> Path:
    """Return the folder of Claude Code's memory for a repository and all its worktrees."""
    return _projects_folder() / folder_slug(main_root) / "memory"


def _user_folder() -> Path:
    return folder_from(_CONFIG_VARIABLE, Path.home() / ".claude")


def _projects_folder() -> Path:
    return _user_folder() / "projects"


def _state_file() -> Path:
    return folder_from(_CONFIG_VARIABLE, Path.home()) / ".claude.json"


def _configured_memory_folder(root: Path | None) -> Path | None:
    """Find the memory folder that a project's settings name, or without a root the user's."""
    file = root / ".claude/settings.local.json" if root else _user_folder() / "settings.json"
    named = read_settings(file).get("autoMemoryDirectory")
    if not (isinstance(named, str) and named.startswith(("~", "/"))):
        return None
    return None if root and leads_out(file, expanded(named), root) else expanded(named)


def _loaded_memory_folder(start: StartFolder) -> list[Path]:
    configured = _configured_memory_folder(start.root) or _configured_memory_folder(None)
    return [configured or default_memory_folder(start.main_root)]


def _setting(start: StartFolder, key: str) -> list[object]:
    """List the values that the user's, the project's and the local settings give a key."""
    project = start.root / ".claude"
    files = (_user_folder() / "settings.json", project / "settings.json")
    layers = map(read_settings, (*files, project / "settings.local.json"))
    return [layer[key] for layer in layers if key in layer]


def _excludes(start: StartFolder) -> list[str]:
    return [glob for value in _setting(start, "claudeMdExcludes") for glob in as_texts(value)]


def _rule_globs(text: str) -> tuple[str, ...]:
    """Read `paths` and no other key. Front matter must open the file, and be valid YAML."""
    globs = listed_under(text, "paths") if text.startswith("---") else ()
    is_valid = globs and not re.search(UNQUOTED_GLOB, split_raw_front_matter(text)[0])
    return globs if is_valid and set(globs) != {"**"} else ()


def _load_steps(start: StartFolder) -> Iterator[LoadStep]:
    yield LoadStep(
        lambda _: [_user_folder()], ("CLAUDE.md", "rules/*.md"), hops=_IMPORT_HOPS, personal=True
    )
    yield LoadStep(
        StartFolder.from_filesystem_root,
        ("CLAUDE.md", ".claude/CLAUDE.md", ".claude/rules/*.md", "CLAUDE.local.md"),
        hops=_IMPORT_HOPS,
        otherwise=LoadStep(
            StartFolder.from_filesystem_root, ("AGENTS.md", ".claude/AGENTS.md"), hops=_IMPORT_HOPS
        ),
        nested=True,
        decides_once=True,
    )
    is_off = _setting(start, "autoMemoryEnabled")[-1:] == [False]
    memory = LoadStep(
        _loaded_memory_folder,
        ("MEMORY.md",),
        "the index of its own memory",
        max_bytes=25_000,
        max_lines=200,
        is_index=True,
        switched_off="autoMemoryEnabled is false" if is_off else "",
    )
    yield memory
    yield memory._replace(folders=_subagent_folders, occasion="when that subagent starts")


def _subagent_folders(start: StartFolder) -> Iterator[Path]:
    project = start.root / ".claude"
    parents = (project / "agent-memory", project / "agent-memory-local")
    for parent in (_user_folder() / "agent-memory", *parents):
        yield from sorted(parent.glob("*/"))


def _memory_folders(projects: ProjectFinder) -> Iterator[MemoryFolder]:
    parent = _projects_folder()
    renamed = os.environ.get(_CONFIG_VARIABLE) and os.environ.get("CLAUDE_CODE_PROJECT_DIR_NAME")
    for folder in memory_folders_in(parent):
        if folder.parent.name == renamed:
            project = projects.by_name(folder, None)
        else:
            project = projects.by_slug(folder, folder.parent.name[:_SLUG_LENGTH], folder_slug)
        yield MemoryFolder(folder, project, parent)
    for owner, root in ((None, None), *projects.checkouts.items()):
        if configured := _configured_memory_folder(root):
            yield MemoryFolder(configured, owner)


def _is_memory_file(path: Path, front: "FrontMatter") -> bool:
    is_index = path.name == "MEMORY.md" and path.parent.name == "memory"
    is_typed = front.text("type") in _NOTE_TYPES
    return is_index or (is_typed and bool(front.get("name", "description")))


def _settings_files(root: Path | None) -> SettingsFiles:
    if root is None:
        return SettingsFiles(_state_file(), _user_folder() / "settings.json")
    # The hook's command holds this machine's paths, so it goes in the file that is not committed.
    local, shared = root / ".claude/settings.local.json", root / ".claude/settings.json"
    return SettingsFiles(root / ".mcp.json", local, shared)


def _obstacles(wired: Wired, start: StartFolder) -> Iterator[Obstacle]:
    if wired.hooks and _setting(start, "disableAllHooks")[-1:] == [True]:
        remedy = "Take disableAllHooks out of its settings."
        yield Obstacle("Hooks are switched off.", remedy, (HOOKS,))
    if not wired.server:
        return
    projects = as_table(read_settings(_state_file()).get("projects"))
    states = [as_table(projects.get(root.as_posix())) for root in (start.root, start.main_root)]

    def lists_us(key: str) -> bool:
        values = (*_setting(start, key), *(state.get(key) for state in states))
        return any("recall" in as_texts(value) for value in values)

    if lists_us("disabledMcpServers"):
        remedy = "Start claude here, type /mcp, and enable recall."
        yield Obstacle("The server is switched off in this project.", remedy, (SERVER,))
    if wired.scope != "project":
        return
    allows_all = _setting(start, "enableAllProjectMcpServers")[-1:] == [True]
    if lists_us("disabledMcpjsonServers"):
        remedy = "Take recall out of disabledMcpjsonServers in its settings."
        yield Obstacle("The project's server was rejected.", remedy, (SERVER,))
    elif not (allows_all or lists_us("enabledMcpjsonServers")):
        remedy = "Start claude here and approve recall when it asks."
        yield Obstacle("The project's server is not approved yet.", remedy, (SERVER,))


def _transcript_files() -> Iterator[Path]:
    return _projects_folder().glob("*/*.jsonl")


def _find_transcripts(root: Path, query: QueryDatabase) -> Iterator[TranscriptPlace]:
    # Different folders can share a slug, so it only counts where the file records no folder.
    slug = folder_slug(root)
    for path in _transcript_files():
        yield TranscriptPlace(path, root if path.parent.name == slug else None)


def _worked_in(query: QueryDatabase) -> Iterator[object]:
    from recall.agents.transcript import modified_time, recorded_folder

    yield from as_table(read_settings(_state_file()).get("projects"))
    by_slug = defaultdict(list)
    for path in _transcript_files():
        by_slug[path.parent.name].append(path)
    for slug in sorted(by_slug):
        newest = sorted(by_slug[slug], key=modified_time)[-_TRANSCRIPTS_PER_FOLDER:]
        yield from map(recorded_folder, newest)


CLAUDE = Agent(
    name="claude",
    title="Claude Code",
    instructions=FileSet(
        "claude-md",
        "CLAUDE.md",
        ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md", ".claude/rules"),
        personal=lambda: [_user_folder() / "CLAUDE.md", _user_folder() / "rules"],
        above=True,
        hops=_IMPORT_HOPS,
    ),
    memory=FileSet(
        "claude-memory",
        "Claude Code memory",
        (".claude/agent-memory", ".claude/agent-memory-local"),
        personal=lambda: [_user_folder() / "agent-memory"],
        author="claude",
        folders=_memory_folders,
        subagent_folders=("agent-memory", "agent-memory-local"),
        recognizes=_is_memory_file,
    ),
    loading=Loading(
        _load_steps,
        _rule_globs,
        drops_comments=True,
        import_syntax=_IMPORT,
        excludes=_excludes,
        defers_tools=True,
    ),
    hooks=Hooks(
        resumes_with_brief=True,
        matchers={"PostToolUse": "Read"},
        capture_seconds={"PreCompact": 30, "SessionEnd": 10},
        folder_variable=_PROJECT_VARIABLE,
    ),
    settings=Settings(_settings_files, obstacles=_obstacles),
    client=McpClient(("claude-code",), shows_text=False, shows_structured=True),
    worked_in=_worked_in,
    transcripts=Transcripts(
        _find_transcripts, "recall.agents.claude_transcript:PARSER", resume=("--resume",)
    ),
    command_line=CommandLine(
        (
            *("-p", "--output-format", "json", "--no-session-persistence"),
            *("--strict-mcp-config", "--tools", ""),
        ),
        project_variables=(_PROJECT_VARIABLE,),
    ),
)

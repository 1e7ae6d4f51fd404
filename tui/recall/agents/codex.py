"""Codex: its files, hooks, settings, transcripts and command line."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from recall.agents.agent import (
    NESTED_VARIABLE,
    Agent,
    CommandLine,
    FileSet,
    HookPlace,
    HookRecords,
    Hooks,
    Lesson,
    Loading,
    LoadStep,
    McpClient,
    Obstacle,
    QueryDatabase,
    Settings,
    SettingsFiles,
    StartFolder,
    TranscriptPlace,
    Transcripts,
    Wired,
    standard_server_entry,
)
from recall.system.files import folder_from
from recall.text.decoding import decode_as_agents_do
from recall.text.json_values import as_table, as_text

_SERVERS = "mcp_servers"
_INSTRUCTION_NAMES = ("AGENTS.override.md", "AGENTS.md")
# Transcripts are filed by date, so only reading one tells its folder.
_MAX_TRANSCRIPTS_READ = 2_000
# How the memory headings that are worth mirroring start. The others list tasks, files and keywords.
_LESSON_KINDS = {
    "user p": "preference",
    "reusable knowledge": "learning",
    "failures": "learning",
    "general tips": "learning",
}


def _user_folder() -> Path:
    return folder_from("CODEX_HOME", Path.home() / ".codex")


def _config_file() -> Path:
    return _user_folder() / "config.toml"


def _config_text() -> str:
    file = _config_file()
    try:
        return decode_as_agents_do(file.read_bytes()) if file.is_file() else ""
    except OSError:
        return ""


def _load_steps(start: StartFolder) -> Iterator[LoadStep]:
    # Searched, not parsed: the start hook has no time to load a TOML parser.
    config = _config_text()
    limit = re.search(r"(?m)^ *project_doc_max_bytes *= *(\d[\d_]{0,15})", config)
    listed = re.search(r"(?m)^ *project_doc_fallback_filenames *= *\[([^]]*)", config)
    fallbacks = re.findall(r"[\"']([^\"'\n]+)[\"']", listed[1]) if listed else ()
    has_memories = re.search(r"(?m)(?:^|[ .{,])memories *= *true", config)
    yield LoadStep(lambda _: [_user_folder()], _INSTRUCTION_NAMES, first_only=True)
    yield LoadStep(
        StartFolder.from_project_root,
        (*_INSTRUCTION_NAMES, *fallbacks),
        first_only=True,
        max_bytes=int(limit[1].replace("_", "")) if limit else 32_768,
    )
    yield LoadStep(
        lambda _: [_user_folder() / "memories"],
        ("memory_summary.md",),
        "the summary of its own memory",
        switched_off="" if has_memories else "memories are not enabled in config.toml",
    )


def _memory_files() -> list[Path]:
    return [_user_folder() / "memories" / name for name in ("memory_summary.md", "MEMORY.md")]


def _lessons(body: str, first_line: int) -> Iterator[Lesson]:
    """Split a memory file into the lessons of its task groups. Each group names its folder."""
    from recall.text.markdown import sections

    group, folder = "", None
    for section in sections(re.sub(r" ?\[Task \d+\]", "", body), first_line, 2):
        heading = section.title.lower()
        kind = next((kind for key, kind in _LESSON_KINDS.items() if heading.startswith(key)), "")
        if section.level == 1:
            group = section.title.removeprefix("Task Group:").strip()
            applies_to = re.search(r"(?m)^applies_to:.*?cwd=([^;\n]+)", section.text)
            folder = _pick_folder(applies_to[1]) if applies_to else None
        elif kind and section.text:
            title = " · ".join(filter(None, (section.title.partition(" and ")[0], group)))
            yield Lesson(title, kind, section.text, section.line, folder)


def _pick_folder(written: str) -> str | None:
    """Pick from a list of folders that a model wrote: the first that exists, else the first."""
    is_absolute = re.compile(r"[/~\\]|[A-Za-z]:[/\\]").match
    parts = (part.strip(" `\"'") for part in re.split(r",| (?:and|or|plus) | \(|cwd=", written))
    folders = [os.path.expanduser(part) for part in parts if is_absolute(part)]  # noqa: PTH111
    folder = next(filter(os.path.isdir, (written.strip(), *folders)), folders[0] if folders else "")
    return folder if is_absolute(folder) else None


def _settings_files(root: Path | None) -> SettingsFiles:
    folder = root / ".codex" if root else _user_folder()
    return SettingsFiles(folder / "config.toml", folder / "hooks.json")


def _obstacles(wired: Wired, start: StartFolder) -> Iterator[Obstacle]:
    from recall.agents import codex_trust

    return codex_trust.obstacles(wired, start, _config_text())


def _follow_moves(text: str, file: Path, moves: Mapping[HookPlace, HookPlace | None]) -> str:
    from recall.agents import codex_trust

    return codex_trust.follow_moves(text, file, moves)


def _read_only_server() -> list[str]:
    """Tell our server that it is nested, also where its entry does not pass the variable on."""
    import tomllib

    with suppress(ValueError, RecursionError):
        if "command" in as_table(
            as_table(tomllib.loads(_config_text()).get(_SERVERS)).get("recall")
        ):
            return ["-c", f'{_SERVERS}.recall.env.{NESTED_VARIABLE}="1"']
    return []


def titles_file() -> Path:
    return _user_folder() / "session_index.jsonl"


def _transcript_files() -> Iterator[Path]:
    for folder in ("sessions", "archived_sessions"):
        yield from (_user_folder() / folder).rglob("rollout-*.jsonl*")


def _worked_in(query: QueryDatabase) -> Iterator[object]:
    import tomllib

    from recall.agents.transcript import recorded_folder

    with suppress(ValueError, RecursionError):
        yield from as_table(tomllib.loads(_config_text()).get("projects"))
    indexed = set()
    for index in sorted(_user_folder().glob("state*.sqlite")):
        for folder, transcript in query(index, "SELECT cwd, rollout_path FROM threads"):
            indexed.add(Path(as_text(transcript)).name.removesuffix(".zst"))
            yield folder
    rest = (path for path in _transcript_files() if path.name.removesuffix(".zst") not in indexed)
    newest = sorted(rest, key=lambda path: path.name)[-_MAX_TRANSCRIPTS_READ:]
    yield from map(recorded_folder, newest)


CODEX = Agent(
    name="codex",
    title="Codex",
    personal_agents_md=lambda: [_user_folder() / name for name in sorted(_INSTRUCTION_NAMES)],
    memory=FileSet(
        "codex-memory",
        "Codex memory",
        personal=_memory_files,
        author="codex",
        lessons=_lessons,
        cross_project_files=("MEMORY.md",),
    ),
    loading=Loading(_load_steps, defers_tools=True),
    hooks=Hooks(
        matchers={"PostToolUse": "Bash"},  # it reads files only through the shell
        capture_seconds={"PreCompact": 30, "SessionEnd": 3},
        resumes_with_brief=True,
        max_tokens=2_400,
        recognizes=lambda event: "rollout-" in str(event.get("transcript_path")),
    ),
    settings=Settings(
        _settings_files,
        servers_key=_SERVERS,
        # It hands a server only the variables that are listed.
        server_entry=lambda words: standard_server_entry(words) | {"env_vars": [NESTED_VARIABLE]},
        obstacles=_obstacles,
        hook_records=HookRecords(_config_file, _follow_moves),
        repeats_hooks=True,
    ),
    client=McpClient(("codex-mcp-client",), shows_structured=True),
    worked_in=_worked_in,
    transcripts=Transcripts(
        lambda root, query: map(TranscriptPlace, _transcript_files()),
        "recall.agents.codex_transcript:PARSER",
        resume=("resume",),
    ),
    command_line=CommandLine(
        ("exec", "-s", "read-only", "--skip-git-repo-check", "--ephemeral", "-"),
        prints_json=False,
        more_arguments=_read_only_server,
    ),
)

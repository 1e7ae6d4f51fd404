"""The files and programs of all tools: the agents', and those of tools that have no `Agent`."""

from collections.abc import Callable
from pathlib import Path

from recall.agents.agent import CommandLine, FileSet
from recall.agents.claude import CLAUDE
from recall.agents.codex import CODEX
from recall.agents.cursor import CURSOR
from recall.agents.gemini import GEMINI
from recall.agents.registry import AGENTS
from recall.system.files import folder_from

IMPORTED = "imported"
_WITH_TEXT = (".md", ".markdown", ".txt")


def _home(name: str) -> Callable[[], list[Path]]:
    return lambda: [Path.home() / name]


def serena_home() -> Path:
    return folder_from("SERENA_HOME", Path.home() / ".serena")


SERENA = FileSet(
    "serena",
    "Serena memory",
    (".serena/memories",),
    lambda: [serena_home() / "memories/global"],
    author="serena",
)
# Sync takes the sources in this order, and `recall import` picks the first that knows a file.
_FILE_SETS = (
    CLAUDE.memory,
    CLAUDE.instructions,
    FileSet(
        "agents-md",
        "AGENTS.md",
        ("AGENTS.md", "AGENTS.override.md", ".claude/AGENTS.md", ".codex/AGENTS.md"),
        lambda: [path for agent in AGENTS.values() for path in agent.personal_agents_md()],
        above=True,
        hops=4,
    ),
    GEMINI.instructions,
    FileSet(
        "qwen-md",
        "QWEN.md",
        ("QWEN.md", ".qwen/QWEN.md", ".qwen/QWEN.local.md"),
        _home(".qwen/QWEN.md"),
        hops=5,
    ),
    CURSOR.instructions,
    FileSet(
        "copilot",
        "Copilot rules",
        (".github/copilot-instructions.md", ".github/instructions"),
        suffixes=(".instructions.md",),
    ),
    FileSet("cline", "Cline rules", (".clinerules",), suffixes=_WITH_TEXT),
    FileSet(
        "roo", "Roo rules", (".roorules", ".roo/rules"), _home(".roo/rules"), suffixes=_WITH_TEXT
    ),
    FileSet(
        "junie", "Junie guidelines", (".junie/guidelines.md", ".junie/AGENTS.md", ".junie/rules")
    ),
    FileSet(
        "windsurf",
        "Windsurf rules",
        (".windsurfrules", ".windsurf/rules"),
        _home(".codeium/windsurf/memories/global_rules.md"),
    ),
    FileSet("kiro", "Kiro steering", (".kiro/steering",), _home(".kiro/steering")),
    FileSet(IMPORTED, "Imported with @", suffixes=(*_WITH_TEXT, ".mdc")),
    SERENA,
    GEMINI.memory,
    CODEX.memory,
)
FILE_SETS = [files for files in _FILE_SETS if files]
CROSS_PROJECT_FILES = {(each.tool, name) for each in FILE_SETS for name in each.cross_project_files}

# The programs that `--tool` can name, and those that are tried next when that one fails.
PROGRAMS = {name: agent.command_line for name, agent in AGENTS.items() if agent.command_line} | {
    "qwen": CommandLine(("--approval-mode", "plan", "-o", "json"))
}
FALLBACK_PROGRAMS = (GEMINI.name, "qwen", CODEX.name)

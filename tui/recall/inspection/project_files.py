"""The files around the inspected folder, each found, read and parsed once for all agents."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from recall.agents.agent import Agent, LoadStep, StartFolder
from recall.agents.loading import read_file, start_folder
from recall.agents.tools import FILE_SETS
from recall.codebase.files import find_nested, list_tree
from recall.codebase.samples import is_sample
from recall.inspection.report import Edit, FileEdits
from recall.mend.masking import masked_lines
from recall.model.private_blocks import without_private
from recall.model.text import estimate_tokens
from recall.system.files import short_path
from recall.system.git import git
from recall.system.links import leaving_link
from recall.system.secret_paths import inside, is_secret_path
from recall.text.decoding import decode, decode_as_agents_do
from recall.text.markdown_lines import drop_comments

MAIN_NAMES = ("AGENTS.md", "CLAUDE.md", "GEMINI.md")
_NAMES = [name for files in FILE_SETS if not files.author for name in files.names]
_ANY_NAME = re.compile(f"/({'|'.join(map(re.escape, _NAMES))})(?=/|$)")
_IGNORED_ON_PURPOSE = [name for name in _NAMES if name.startswith(".") or ".local." in name]
_MAX_PARSED = 500_000
_RULE_SUFFIXES = (".md", ".mdc")


class InstructionFile(NamedTuple):
    """Some tool's file for `folder`. It is `name` there, or lies in a folder of that name."""

    path: Path
    folder: Path
    name: str


class ProjectFiles:
    """`start` is the inspected folder, with its subfolders that hold instructions."""

    def __init__(self, folder: Path) -> None:
        start = start_folder(folder)
        self.root = start.root
        self.instructions = list(_instruction_files(start))
        self.folder_of = {file.path: file.folder for file in self.instructions}
        folders = set(self.folder_of.values()) - {start.folder}
        below = sorted(path for path in folders if path.is_relative_to(start.folder))
        self.start = start._replace(below=tuple(below))
        self._steps: dict[str, list[LoadStep]] = {}
        self.text, self.tokens = cache(self._read), cache(estimate_tokens)
        self.shown = cache(lambda path: masked_lines(self.text(path))[: len(self.lines(path))])

    def leaving_link(self, path: Path) -> Path | None:
        above = self.folder_of.get(path, path)
        return leaving_link(self.root if path.is_relative_to(self.root) else above, path)

    def _read(self, path: Path) -> str:
        return "" if self.leaving_link(path) else _read(path)

    def steps(self, agent: Agent) -> list[LoadStep]:
        """List the agent's steps that look in the project, with those that are taken otherwise."""
        if agent.name not in self._steps:
            both = (s for step in agent.loading.steps(self.start) for s in (step, step.otherwise))
            self._steps[agent.name] = [s for s in both if s and self.root in s.folders(self.start)]
        return self._steps[agent.name]

    def lines(self, path: Path) -> list[str]:
        text = self.text(path)
        return text.removesuffix("\n").split("\n") if text else []

    def quote(self, path: Path, numbers: Iterable[int]) -> list[tuple[str, str]]:
        """Return these lines after their numbers, with secrets masked."""
        lines = self.shown(path)
        return [(str(number), lines[number - 1]) for number in numbers if number <= len(lines)]

    def visible_text(self, path: Path) -> str:
        """Return a file's text without comments and private text. Each line keeps its number."""
        return drop_comments(without_private(self.text(path)), keep_lines=True)

    def is_huge(self, path: Path) -> bool:
        """Tell whether a file is too long to be parsed, which takes seconds for a megabyte."""
        return len(self.text(path)) > _MAX_PARSED

    def may_open(self, path: Path) -> bool:
        """Tell whether a path that a file names leads to one in the project that is no secret."""
        real = inside(self.root, path)
        return bool(real and not is_secret_path(real.relative_to(self.root).as_posix()))

    def name(self, path: Path) -> str:
        """Write a path from the project's root, or else from the home folder."""
        is_inside = path.is_relative_to(self.root) and self.root != Path.home()
        return path.relative_to(self.root).as_posix() if is_inside else short_path(path)

    def edit(self, path: Path, *edits: Edit) -> FileEdits:
        return FileEdits(path, self.lines(path), edits)

    def append(self, path: Path, lines: Sequence[str]) -> FileEdits:
        end = len(self.lines(path))
        return self.edit(path, Edit(end + 1, end, lines))

    @cached_property
    def tree(self) -> list[str]:
        """The project's files, from its root."""
        tree = list_tree(self.root)
        return [*tree.files, *tree.withheld]

    def is_ignored(self, paths: Collection[Path]) -> bool:
        """Tell whether git would ignore one of these, so that a checkout need not have it."""
        own = [str(path) for path in paths if path.is_relative_to(self.root)]
        return bool(own and git(self.root, "check-ignore", "--no-index", "--", *own))

    def is_sample(self, path: Path, folder: Path) -> bool:
        """Tell whether a file for `folder` belongs to a fixture, a template or a vendored copy."""
        if folder not in self.start.below or not path.is_relative_to(self.root):
            return False
        place, file = (each.relative_to(self.root).as_posix() for each in (folder, path))
        return is_sample(self.root, place, file)


def _read(path: Path) -> str:
    """Read a file as its author means it, which takes a guess only if it is not UTF-8."""
    data = read_file(path)
    text = decode_as_agents_do(data)
    return decode(data) if "\ufffd" in text or "\0" in text else text


def _instruction_files(start: StartFolder) -> Iterator[InstructionFile]:
    root = start.root
    places = [(folder, name) for folder in reversed(root.parents) for name in MAIN_NAMES]
    places += ((root, name) for name in (*_NAMES, "MEMORY.md"))
    nested = find_nested(root, _NAMES, _IGNORED_ON_PURPOSE, ())
    found = (_ANY_NAME.search(f"/{path}") for path in nested)
    places += sorted({(root / m.string[1 : m.start()], m[1]) for m in found if m and m.start()})
    for folder, name in places:
        path = folder / name
        if os.path.isdir(path):  # noqa: PTH112 (never raises)
            rules = (rule for rule in sorted(path.rglob("*")) if rule.suffix in _RULE_SUFFIXES)
            yield from (InstructionFile(rule, folder, name) for rule in rules if not rule.is_dir())
        elif os.path.lexists(path):
            yield InstructionFile(path, folder, name)

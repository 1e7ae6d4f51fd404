"""The pages of `recall guides`: only what an agent does not see at a glance, or load anyway.

That is how to build and test, counted conventions, and rules and gotchas from memory.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping

from recall.agents.command_line import BUILTIN
from recall.codebase.conventions import counted_patterns, generated_files
from recall.codebase.describe import commands
from recall.codebase.manifests import ManifestCommand
from recall.codebase.modules import Module, ModuleIndex
from recall.codebase.paths import folder_of, join, name_of
from recall.guides.memories import Memories
from recall.guides.neighbours import Neighbours
from recall.guides.pages import PageSet, command_lines
from recall.guides.prose import Prose
from recall.model.progress import Progress
from recall.model.text import count, estimate_tokens
from recall.store.connection import Database
from recall.text.markdown_writing import bullets, code, paragraphs, section
from recall.text.overlap import SeenText

_MEMORY_TOKENS = 600
_TEST_SUITES = 4
# A convention that few follow is not worth a file of its own.
_FOLLOWERS, _FOLLOWERS_IF_ALONE = 5, 10
# The names of the commands that a change needs, by kind.
_KINDS = (
    ("test", "tests", "e2e"),
    ("build",),
    ("lint",),
    ("typecheck", "type-check", "check-types", "mypy", "tsc"),
    ("check", "ci", "verify", "validate"),
    ("fmt", "format", "fix"),
    ("generate", "codegen"),
)
_TEST_SUITE = re.compile(r"tests?[:_-].+")
_NEVER_ENDS = re.compile(r"\b(?:watch|ui|debug|headed|serve|server)\b")


class GuidePages(PageSet):
    """A guide called `file_name`, such as CLAUDE.md, for each module that has something to say."""

    command = "guides"

    def __init__(
        self, index: ModuleIndex, file_name: str, db: Database, progress: Progress
    ) -> None:
        super().__init__(index)
        self._file_name = file_name
        self._neighbours = Neighbours(index.codebase.tree, file_name)
        self._memories = Memories(db, index, progress)
        self._crowded_out: set[int] = set()

    def main_path(self, module_path: str) -> str:
        return join(module_path, self._file_name)

    def folder_described_by(self, path: str) -> str | None:
        return folder_of(path) if name_of(path) == self._file_name else None

    def body(self, module: Module, prose: Mapping[str, Prose]) -> str:
        own = prose[module.path]
        text = paragraphs(own.markdown if own.writer != BUILTIN else "", self.facts(module, {}))
        if text and (obstacle := self._neighbours.obstacle(module.path, text)):
            self.withheld[module.path] = f"Left out {self.main_path(module.path)}: {obstacle}"
            return ""
        return text and paragraphs(self._neighbours.pointer(module.path), text)

    def facts(self, module: Module, purposes: Mapping[str, str]) -> str:
        loaded = self._neighbours.loaded_text(module.path)
        listed = command_lines(self._commands(module, loaded))
        memories = "\n".join(self._memory_bullets(module, loaded))
        least = _FOLLOWERS if listed or memories else _FOLLOWERS_IF_ALONE
        conventions = counted_patterns(self.index, module, least)
        if not module.path:
            files = self.index.files_under(module)
            conventions += _test_tags(self.index, loaded)
            conventions += generated_files(module, (f for f in files if f.name not in loaded))
        return paragraphs(
            section("Commands", bullets(listed)),
            section("Conventions", bullets([c for c in conventions if c not in loaded])),
            section("Memories", memories),
        )

    def notes(self) -> list[str]:
        reasons = self._memories.left_out + Counter({"past a guide's size": len(self._crowded_out)})
        listed = "; ".join(f"{number} {reason}" for reason, number in reasons.items())
        return [f"Memories left out: {listed}."] if listed else []

    def _commands(self, module: Module, loaded: str) -> list[ManifestCommand]:
        """Pick the everyday commands of each kind that the agent has not been told how to run."""
        index = self.index
        offered = [each for each in commands(index, module) if not _NEVER_ENDS.search(each.name)]
        # A package that is built and tested by the same words as the root needs no telling.
        usual = {each.invocation for each in commands(index, index.modules[""]) if module.path}
        chosen = []
        for kind in _KINDS:
            main = [each for each in offered if each.name in kind]
            suites = [e for e in offered if kind is _KINDS[0] and _TEST_SUITE.fullmatch(e.name)]
            if not any(
                _is_told(each, loaded) or each.invocation in usual for each in main or suites
            ):
                # Beside the main command, another helps only if its author says what it is for.
                useful = (each for each in suites if each.description or not main)
                chosen += main + [e for e in useful if not _is_told(e, loaded)][:_TEST_SUITES]
        is_needed = not usual or any(c.description or c.name.startswith("test") for c in chosen)
        return chosen if is_needed else []

    def _memory_bullets(self, module: Module, loaded: str) -> Iterator[str]:
        seen, room = SeenText(loaded), _MEMORY_TOKENS
        for memory in self._memories.quotable:
            if memory.module != module.path or memory.bullet in seen:
                continue
            texts = [part.text for unit in memory.units for part in unit]
            # With half of it said already, the rest would not be worth the repeat.
            if 2 * sum(len(text) for text in texts if text in seen) >= sum(map(len, texts)):
                continue
            if (tokens := estimate_tokens(memory.bullet)) > room:
                self._crowded_out.add(memory.entry.id)
                continue
            room -= tokens
            seen.add("\n".join(texts))
            yield memory.bullet


def _is_told(command: ManifestCommand, loaded: str) -> bool:
    """Tell whether a text names a command, or all that it runs. `pnpm test` is `npm run test`."""
    if " " in command.body and command.body in loaded:
        return True
    program = command.runner.split()[0]
    program = "npm|pnpm|yarn|bun" if command.path.endswith("package.json") else program
    return bool(re.search(rf"\b(?:{program})(?: run)? {re.escape(command.name)}(?![\w:-])", loaded))


def _test_tags(index: ModuleIndex, loaded: str) -> Iterator[str]:
    """Report the Go tests that a plain `go test` skips without a word."""
    tests = [file for path, file in index.files.items() if path.endswith("_test.go")]
    for tag, number in Counter(file.build_constraint for file in tests).most_common():
        if (
            re.fullmatch(r"\w*(?:integration|e2e|test|slow|acceptance)\w*", tag)
            and tag not in loaded
        ):
            total = count(len(tests), "Go test file")
            yield f"{code(f'go test -tags {tag}')} is needed for {number} of {total}."

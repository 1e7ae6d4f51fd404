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
from recall.codebase.paths import folders_above, join
from recall.guides.memories import Memories
from recall.guides.neighbours import Neighbours
from recall.guides.pages import PageSet, command_lines
from recall.guides.prose import Prose
from recall.model.progress import Progress
from recall.model.text import count, estimate_tokens
from recall.store.connection import Database
from recall.text.markdown_writing import bullets, code, paragraphs, section, some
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
_USUAL = re.compile(r"[:_-](?:unit|integration|e2e|all|ci|run)$")
_NEVER_ENDS = re.compile(r"\b(?:watch|ui|debug|headed|serve|server)\b")

_WATCHES = re.compile(r"(?<![\w./])(?<!no-)watch(?:All|exec)?(?![\w./]|[= ]false)")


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

    def main_path(self, module_path: str) -> str:
        return join(module_path, self._file_name)

    def possible_pages(self) -> dict[str, str]:
        files = self.index.codebase.tree.files
        return {self.main_path(above): above for path in files for above in folders_above(path)}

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
            conventions += _test_tags(self.index, loaded)
            conventions += generated_files(module, self.index.files_under(module), loaded)
        return paragraphs(
            section("Commands", bullets(listed)),
            section("Conventions", bullets([c for c in conventions if c not in loaded])),
            section("Memories", memories),
        )

    def notes(self) -> list[str]:
        return [
            f"Memories left out, {reason}: {some((f'#{each}' for each in sorted(ids)), 5)}."
            for reason, ids in self._memories.left_out.items()
        ]

    def _commands(self, module: Module, loaded: str) -> list[ManifestCommand]:
        """Pick the everyday commands of each kind that the agent has not been told how to run."""
        index = self.index
        ending = (each for each in commands(index, module) if not _WATCHES.search(each.body))
        offered = [each for each in ending if not _NEVER_ENDS.search(each.name)]
        # A package that is built and tested by the same words as the root needs no telling.
        usual = {each.invocation for each in commands(index, index.modules[""]) if module.path}
        chosen = []
        for kind in _KINDS:
            main = [each for each in offered if each.name in kind]
            suites = [e for e in offered if kind is _KINDS[0] and _TEST_SUITE.fullmatch(e.name)]
            if not any(
                _is_told(each, loaded) or each.invocation in usual for each in main or suites
            ):
                # Only its author's words or a usual name tell what a command such as `test-x` does.
                known = (e for e in suites if e.description or (not main and _USUAL.search(e.name)))
                chosen += main + [e for e in known if not _is_told(e, loaded)][:_TEST_SUITES]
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
                self._memories.left_out["past a guide's size"].add(memory.entry.id)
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

"""Describe the project around a task's files: architecture, stack, importers and rules."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice

from recall.codebase.analysis import Codebase
from recall.codebase.conventions import conventions
from recall.codebase.describe import commands, stated_purpose
from recall.codebase.manifests import DependencyRole
from recall.codebase.modules import ModuleIndex, own_sources
from recall.codebase.paths import (
    folder_of,
    folders_above,
    is_test,
    join,
    language_of,
    name_of,
    stem_of,
)
from recall.model.text import count
from recall.task_package.file_ranking import FileMatch, FileRanking
from recall.task_package.task_terms import TaskTerm
from recall.text import cues
from recall.text.markdown_writing import names, some

_RULE_FILES = ("AGENTS.md", "CLAUDE.md", "GEMINI.md", "CONTRIBUTING.md")
# Parsed first in a large folder, since such a file may say what the folder is for.
_LIKELY_INDEX_STEMS = ("__init__", "index", "mod", "lib")
_IMPORT_SPELLINGS = (".{} ", "/{}", "::{}", "import {}", "from {} ", ", {}")
_CHECK_COMMANDS = ("test", "check", "lint", "typecheck")
_NEIGHBOURS_PARSED = 80
_CALLERS_PARSED = 30


class ProjectFacts:
    """Facts about a project. Only the folders of the best files are parsed, however large it is."""

    def __init__(
        self, name: str, codebase: Codebase, ranking: FileRanking, best: list[FileMatch]
    ) -> None:
        self._codebase, self._texts = codebase, ranking.texts
        self._sources = [path for path in own_sources(codebase, "") if not is_test(path)]
        self._best = [match for match in best if match.path in self._sources][:4]
        self._folders = list(dict.fromkeys(folder_of(match.path) for match in self._best))[:3]
        paths = chain.from_iterable(map(self._sources_in, dict.fromkeys([*self._folders, ""])))
        self._index = ModuleIndex(name, codebase, filter(None, map(codebase.source, paths)))

    def architecture(self) -> str:
        """Describe the project's purpose, its size, and what the task's folders are for."""
        if not self._sources:
            return "No source code was found."
        near = {path: text for path in self._folders if path and (text := self._purpose(path))}
        whole = "" if self._purpose("") in near.values() else self._purpose("")
        parts = (whole, self._layout(), *(f"{path}/: {text}" for path, text in near.items()))
        return " ".join(filter(None, parts))

    def tech_stack(self) -> list[str]:
        """List the languages, then the dependencies, first those that the task's files import."""
        languages = Counter(filter(None, map(language_of, self._sources)))
        imports = (self._codebase.imports_of(match.path) for match in self._best)
        used = {package.lower() for each in imports for package in each.packages}
        declared = {
            each.name: f"{each.name} {each.version}".strip()
            for manifest in reversed(self._codebase.manifests)
            for each in manifest.declared(DependencyRole.MAIN)
        }
        ordered = sorted(declared, key=lambda name: name.lower().replace("-", "_") not in used)
        packages = [declared[name] for name in ordered] if declared else sorted(used)
        return [*(language for language, _ in languages.most_common(3)), *packages]

    def patterns(self) -> list[str]:
        modules = (self._index.modules.get(folder) for folder in self._folders[:2])
        return [
            f"{module.path}/: {convention}" if module.path else convention
            for module in modules
            if module and len(module.files) < _NEIGHBOURS_PARSED
            for convention in conventions(self._index, module)[:2]
        ]

    def integration_points(self) -> Iterator[str]:
        """Say which files import the best files, and which tests cover them."""
        for match in self._best:
            callers = self._importers(match.path)
            wanted = {name.partition(".")[0] for name, _ in match.symbols}
            closest = sorted(callers, key=lambda path: wanted.isdisjoint(callers[path]))
            users = [
                _with_names(path, callers[path], wanted) for path in closest if not is_test(path)
            ]
            tests = [path for path in closest if is_test(path)]
            parts = [f"imported by {_join_first(users, 2)}"] if users else []
            if tests:
                parts.append(f"tested in {_join_first(tests, 1)}")
            if parts:
                yield f"{match.path} is {'; '.join(parts)}"

    def rules(self, terms: list[TaskTerm]) -> list[str]:
        """List the rules in the instruction files above the task's files, the relevant first."""
        above = (f for match in self._best for f in folders_above(match.path))
        paths = [join(f, name) for f in dict.fromkeys([*above, ""]) for name in _RULE_FILES]
        found = {
            rule: path
            for path in reversed(paths)
            for rule in cues.constraints(self._texts.get(path, "")[:50_000])
        }
        ordered = sorted(found, key=lambda rule: -sum(term.within(rule) for term in terms))
        return [f"{rule} ({found[rule]})" for rule in ordered]

    def requirements(self) -> Iterator[str]:
        """Yield the runtime versions and the check commands that any change must satisfy."""
        folders = {"", *(f for match in self._best for f in folders_above(match.path))}
        for manifest in self._codebase.manifests:
            for each in manifest.declared(DependencyRole.RUNTIME):
                if each.version and folder_of(each.path) in folders:
                    yield f"Runs on {each.name} {each.version} ({each.path})"
        listed = commands(self._index, self._index.modules[""])
        if checks := [each.invocation for each in listed if each.name in _CHECK_COMMANDS]:
            yield f"Checked with {names(checks, 3)}"

    def _purpose(self, folder: str) -> str:
        """Give only the authors' own words: others would be made up from the few folders parsed."""
        if (module := self._index.modules.get(folder)) is None:
            return ""
        stated = stated_purpose(self._index, module)
        return self._purpose(module.children[0]) if module.is_wrapper and not stated else stated

    def _sources_in(self, folder: str) -> list[str]:
        own = [path for path in self._sources if folder_of(path) == folder]
        best = {match.path for match in self._best}
        own.sort(key=lambda path: path not in best and stem_of(path) not in _LIKELY_INDEX_STEMS)
        return own[:_NEIGHBOURS_PARSED]

    def _layout(self) -> str:
        """Count the source files, and name the folders at the first level where they branch."""
        base, parts = "", [path.split("/") for path in self._sources]
        for depth in range(6):
            sizes = Counter(each[depth] for each in parts if len(each) > depth + 1)
            if not sizes or (largest := sizes.most_common(1)[0])[1] < len(parts) * 0.9:
                break
            base += f"{largest[0]}/"
            parts = [each for each in parts if each[depth : depth + 1] == [largest[0]]]
        folders = some((f"{name}/" for name, _ in sizes.most_common()), 8)
        place = (f" under {base}" if base else "") + (f", in {folders}" if folders else "")
        return f"{count(len(self._sources), 'source file')}{place}."

    def _importers(self, path: str) -> dict[str, list[str]]:
        """Map each importer to the names it imports. Only files that mention it are parsed."""
        file, name = self._codebase.source(path), stem_of(path)
        if file and file.imported_by_folder:
            name = name_of(folder_of(path))
        elif file and file.index_of is not None:
            name = name_of(file.index_of)
        spellings = [each.format(name) for each in _IMPORT_SPELLINGS]
        likely = (
            other
            for other, text in self._texts.items()
            if name in text and any(each in text for each in spellings)
        )
        imports = {p: self._codebase.imports_of(p).files for p in islice(likely, _CALLERS_PARSED)}
        return {other: files[path] for other, files in imports.items() if path in files}


def _with_names(path: str, imported: list[str], wanted: set[str]) -> str:
    shown = sorted(imported, key=lambda name: name not in wanted)[:2]
    return f"{path} ({', '.join(shown)})" if shown else path


def _join_first(items: list[str], limit: int) -> str:
    """Join the first items. The rest are not counted, since not every importer is looked for."""
    return ", ".join(items[:limit]) + (" and others" if len(items) > limit else "")

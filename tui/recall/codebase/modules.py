"""A project's modules, which are its folders of source code, and how they import each other.

A module is known by its folder's path. The root module's path is the empty string.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable
from dataclasses import dataclass

from recall.codebase.analysis import Codebase
from recall.codebase.languages.source_file import SourceFile, Symbol
from recall.codebase.manifests import Manifest
from recall.codebase.paths import (
    folder_of,
    folders_above,
    is_test,
    is_test_case,
    is_vendored,
    is_within,
    language_of,
)
from recall.system.secret_paths import has_secret_name

# Skipped only beside a manifest. Deeper down they are ordinary names: pip has a module `build`.
_OUTPUT_OR_SAMPLES = re.compile(r"dist|build|target|coverage|venv|tmp|examples?|bench(?:es|marks?)")
_MIN_SUBSTANTIAL_LINES = 30


@dataclass(frozen=True, slots=True)
class Module:
    """A folder of code. `files` include those of subfolders that are too small to be modules."""

    path: str
    files: tuple[SourceFile, ...]
    children: tuple[str, ...]

    @property
    def depth(self) -> int:
        return self.path.count("/") + bool(self.path)

    @property
    def layer(self) -> int:
        """1 for the root, 2 for depths 1 and 2, and 3 for anything deeper."""
        return 3 if self.depth >= 3 else 2 if self.depth else 1

    @property
    def is_wrapper(self) -> bool:
        """Whether it only holds one other module, as `src` often does."""
        has_api = any(file.public_symbols or file.reexports for file in self.files)
        return len(self.children) == 1 and not has_api

    @property
    def handwritten_files(self) -> list[SourceFile]:
        return [file for file in self.files if not file.generated]

    def relative(self, path: str) -> str:
        return path.removeprefix(f"{self.path}/") if self.path else path


class ModuleIndex:
    """The modules that some source files form, with their importers, tests and main symbols.

    `modules` is ordered deepest first. `definitions` lists where each public name is defined.
    A folder with fewer than `min_files` source files counts as part of its parent.
    """

    def __init__(
        self, name: str, codebase: Codebase, files: Iterable[SourceFile], min_files: int = 1
    ) -> None:
        self.name, self.codebase = name, codebase
        self.files = {file.path: file for file in files}
        packages = {folder_of(manifest.path) for manifest in codebase.manifests if manifest.name}
        self.modules = _find_modules(self.files.values(), packages, min_files)
        self.definitions: dict[str, list[tuple[SourceFile, Symbol]]] = defaultdict(list)
        for file in (file for module in self.modules.values() for file in module.files):
            for symbol in file.public_symbols:
                self.definitions[symbol.name].append((file, symbol))
        self._importers: dict[str, list[str]] = defaultdict(list)
        self._import_counts: dict[str, Counter[str]] = defaultdict(Counter)
        self._other_files: dict[str, list[str]] = defaultdict(list)
        self._tests: dict[str, list[str]] = defaultdict(list)
        for path in self.files:
            if is_test_case(path):
                self._tests[folder_of(path)].append(path)
            for target, names in codebase.imports_of(path).files.items():
                self._importers[target].append(path)
                self._import_counts[target].update(() if is_test(path) else names)
        for path in (*codebase.tree.files, *codebase.tree.withheld):
            if path not in self.files:
                self._other_files[folder_of(path)].append(path)

    def title(self, module: Module) -> str:
        return module.path or self.name

    def module_of(self, path: str) -> str:
        return _nearest_module(path, self.modules)

    def manifests_in(self, module: Module) -> list[Manifest]:
        return [each for each in self.codebase.manifests if folder_of(each.path) == module.path]

    def other_files(self, module: Module) -> list[str]:
        """List the files in a module's folder that were not analysed."""
        return self._other_files[module.path]

    def skipped_sources(self, module: Module) -> list[str]:
        """List the source files that are too large to analyse, or whose names suggest secrets."""
        return [path for path in self.other_files(module) if language_of(path)]

    def files_under(self, module: Module) -> list[SourceFile]:
        """List the files of a module and of all its descendants."""
        below = (f for child in module.children for f in self.files_under(self.modules[child]))
        return [*module.files, *below]

    def importers(self, path: str) -> list[str]:
        """List the files, other than tests, that import a file."""
        return [each for each in self._importers[path] if not is_test(each)]

    def imported_names(self, path: str) -> list[str]:
        """List the names that other files import from a file, the most imported first."""
        return [name for name, _ in self._import_counts[path].most_common()]

    def times_imported(self, path: str, name: str) -> int:
        """Count the files, other than tests, that take a name from a file."""
        return self._import_counts[path][name]

    def dependencies(self, module: Module) -> list[str]:
        """List the other modules that a module imports, the most imported first."""
        targets = (path for f in module.files for path in self.codebase.imports_of(f.path).files)
        own = (path for path in targets if path in self.files or has_secret_name(path))
        return self._other_modules(module, (path for path in own if not is_test(path)))

    def dependents(self, module: Module) -> list[str]:
        """List the other modules that import a module, those that do so most often first."""
        importers = (path for file in module.files for path in self.importers(file.path))
        return self._other_modules(module, importers)

    def tests_of(self, module: Module) -> list[str]:
        """List the test files that import a module or lie in it, the closest first."""
        scores = Counter(path for file in module.files for path in self._importers[file.path])
        scores.update(self._tests[module.path])
        tests = filter(is_test_case, scores)
        return sorted(tests, key=lambda path: (not is_within(path, module.path), -scores[path]))

    def ranked_files(self, module: Module) -> list[SourceFile]:
        """Sort a module's files by importance: by their importers and their size."""

        def weight(file: SourceFile) -> float:
            reach = 1 + len(self.importers(file.path)) + 3 * file.entry_point
            return 0.0 if file.generated else float(reach * file.lines**0.3)

        return sorted(module.files, key=weight, reverse=True)

    def ranked_symbols(self, file: SourceFile) -> list[Symbol]:
        """Sort a file's public symbols: the most imported first, then the largest types."""
        symbols = (s for s in file.public_symbols if s.kind not in ("module", "method"))
        return sorted(
            (symbol for symbol in symbols if not symbol.deprecated),
            key=lambda s: (-self.times_imported(file.path, s.name), -len(s.members)),
        )

    def _other_modules(self, module: Module, paths: Iterable[str]) -> list[str]:
        counts = Counter(map(self.module_of, paths))
        return [path for path, _ in counts.most_common() if path != module.path]


def own_sources(codebase: Codebase, requested: str) -> list[str]:
    """List the source files, tests included, that are not vendored, built, hidden or samples.

    The `requested` folder and the folders above it are never left out.
    """
    packages = {"", *(folder_of(manifest.path) for manifest in codebase.manifests)}

    def is_skipped(folder: str) -> bool:
        parent, _, name = folder.rpartition("/")
        is_output = parent in packages and _OUTPUT_OR_SAMPLES.fullmatch(name)
        is_foreign = is_output or name.startswith(".") or is_vendored(f"{name}/")
        return bool(is_foreign) and not is_within(requested, folder)

    return [
        path
        for path in codebase.tree.files
        if language_of(path) and not any(map(is_skipped, folders_above(path)))
    ]


def _find_modules(
    files: Iterable[SourceFile], packages: Container[str], min_files: int
) -> dict[str, Module]:
    """Group files into modules, deepest first. `packages` are the folders with a manifest."""
    files = [file for file in files if not is_test(file.path)]
    written = Counter(folder_of(file.path) for file in files if _is_substantial(file))
    generated = Counter(folder_of(file.path) for file in files if file.generated)
    paths = {"", *(folder for folder in written if written[folder] * 4 > generated[folder])}
    # A folder without code of its own is a module if it is a package, or has several subfolders.
    subfolders = Counter(map(folder_of, {f for p in paths for f in (p, *folders_above(p)) if f}))
    paths |= {folder for folder, number in subfolders.items() if number > 1 or folder in packages}
    sizes = Counter(folder for file in files for folder in folders_above(file.path))
    paths = {path for path in paths if sizes[path] >= min_files or path in packages or not path}
    members: dict[str, list[SourceFile]] = defaultdict(list)
    children: dict[str, list[str]] = defaultdict(list)
    for file in files:
        members[_nearest_module(file.path, paths)].append(file)
    for path in sorted(paths - {""}):
        children[_nearest_module(path, paths)].append(path)
    modules = (Module(path, tuple(members[path]), tuple(children[path])) for path in paths)
    return {each.path: each for each in sorted(modules, key=lambda m: (-m.depth, m.path))}


def _nearest_module(path: str, modules: Container[str]) -> str:
    return next((folder for folder in folders_above(path) if folder in modules), "")


def _is_substantial(file: SourceFile) -> bool:
    has_code = file.symbols or file.reexports or file.todos or file.entry_point
    return bool(has_code or file.lines >= _MIN_SUBSTANTIAL_LINES) and not file.generated

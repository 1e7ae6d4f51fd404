"""The pages of `recall docs`: a README and an API page for each module, and the architecture."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set

from recall.codebase.conventions import conventions
from recall.codebase.describe import commands
from recall.codebase.files import list_tree
from recall.codebase.languages.comments import first_sentence
from recall.codebase.languages.source_file import SourceFile
from recall.codebase.manifests import Dependency, DependencyRole
from recall.codebase.modules import Module, ModuleIndex
from recall.codebase.paths import as_folder, folder_of, is_test, is_within, join, name_of
from recall.guides.api_pages import API, api_files, api_pages
from recall.guides.import_graph import build_graphs, cycles, diagram, layers
from recall.guides.pages import PageSet, command_lines
from recall.model.text import count
from recall.text.markdown_writing import (
    bullets,
    code,
    folded,
    link,
    names,
    paragraphs,
    plain,
    section,
    some,
)

_README, _ARCHITECTURE = "README.md", "ARCHITECTURE.md"
_PAGE = re.compile(r"(?:README|API(?:-\d+)?)\.md")
_SHOWN, _TREE_LINES = 12, 30
_MARKERS_BY_SEVERITY = ("BUG", "FIXME", "HACK", "XXX", "TODO")
# Not a URL, a path, or Go's pseudo-version of a commit.
_READABLE_VERSION = re.compile(r"[\^~<>=! v]*\d[\w.,<>=!*^~| ]{0,24}")


class DocPages(PageSet):
    """A tree of pages under `folder` that mirrors the modules. The root's README is the overview.

    Pages link only to the modules that are `planned`, or that have a page already.
    """

    command = "docs"

    def __init__(self, index: ModuleIndex, folder: str, planned: Set[str]) -> None:
        super().__init__(index)
        self._folder = folder
        root = index.codebase.tree.root
        existing = {path for path in index.modules if (root / self.main_path(path)).exists()}
        self._documented = existing | planned
        self._architecture_path = join(folder, _ARCHITECTURE)

    def main_path(self, module_path: str) -> str:
        return join(self._folder, module_path, _README)

    def possible_pages(self) -> dict[str, str]:
        files = list_tree(self.index.codebase.tree.root / self._folder).files
        return {join(self._folder, p): folder_of(p) for p in files if _PAGE.fullmatch(name_of(p))}

    def facts(self, module: Module, purposes: Mapping[str, str]) -> str:
        index, page = self.index, self.main_path(module.path)
        navigation = (
            link("API", join(folder_of(page), API), page) if api_files(module) else "",
            link("Overview", self.main_path(""), page) if module.path else "",
            link("Architecture", self._architecture_path, page),
        )
        files = [
            link(code(module.relative(file.path)), file.path, page) + _note(index, module, file)
            for file in index.ranked_files(module)
            if file.lines
        ]
        for path in index.skipped_sources(module):
            files.append(f"{code(module.relative(path))} — not analysed")
        return paragraphs(
            " · ".join(filter(None, navigation)),
            section("Commands", folded(command_lines(commands(index, module)), _SHOWN)),
            section("Modules", self._module_tree(module, purposes, page)),
            section("Files", folded(files, _SHOWN)),
            section("Connections", bullets(self._connections(module, page))),
            section("Conventions", bullets(conventions(index, module))),
            section("Tech stack", _tech_stack(index, module)),
            section("To-dos and known issues", folded(_known_issues(module), 5)),
        )

    def _module_tree(self, top: Module, purposes: Mapping[str, str], page: str) -> str:
        """List the modules below one, as many levels deep as stays short."""
        index = self.index

        def lines(parent: Module, levels: int) -> Iterator[str]:
            for path in parent.children if levels else ():
                module, name = index.modules[path], parent.relative(path)
                size = count(len(index.files_under(module)), "source file")
                about = f": {purposes[path]}" if purposes[path] else ""
                yield f"- {self._module_link(path, page, name)} ({size}){about}"
                yield from (f"  {line}" for line in lines(module, levels - 1))

        trees = ([*lines(top, levels)] for levels in (4, 3, 2))
        if short := next((tree for tree in trees if len(tree) <= _TREE_LINES), None):
            return "\n".join(short)
        return folded([line.removeprefix("- ") for line in lines(top, 1)], _TREE_LINES)

    def extra_pages(self, module: Module) -> dict[str, str]:
        pages = api_pages(self.index, module, join(self._folder, module.path))
        if not module.path:
            pages[self._architecture_path] = self._architecture_page()
        return pages

    def _module_link(self, path: str, page: str, name: str = "") -> str:
        label = code(as_folder(name or path))
        return link(label, self.main_path(path), page) if path in self._documented else label

    def _connections(self, module: Module, page: str) -> list[str]:
        index = self.index
        imported, importing = index.dependencies(module), index.dependents(module)
        lines = [
            f"{label} {some((self._module_link(path, page) for path in paths), 8)}."
            for label, paths in (("Imports", imported), ("Imported by", importing))
            if paths
        ]
        if tests := index.tests_of(module):
            lines.append(f"Tests that lie in it or import it: {names(tests, 5)}.")
        return lines

    def _architecture_page(self) -> str:
        index, page = self.index, self._architecture_path
        exact, graph = build_graphs(index)

        def listed(nodes: list[str]) -> str:
            return ", ".join(
                self._module_link(node, page) if node in index.modules else code(node)
                for node in nodes
            )

        numbered = [f"{number}. {listed(nodes)}" for number, nodes in enumerate(layers(graph), 1)]
        layered = ("From the foundation up.", "\n".join(numbered)) if len(numbered) > 1 else ()
        circles = [listed(nodes) for nodes in cycles(exact)]
        programs = [p for p, file in index.files.items() if file.entry_point and not is_test(p)]
        programs.sort(key=lambda path: -len(index.codebase.imports_of(path).files))
        entry_points = [link(code(path), path, page) for path in programs]
        return paragraphs(
            f"# {code(index.name)} architecture",
            link("Overview", self.main_path(""), page),
            section("Entry points", folded(entry_points, 8)),
            section("Most used files", bullets(list(_most_used_files(index, page)))),
            section("Imports", diagram(graph, index.name)),
            section("Layers", *layered),
            section("Parts that import each other", bullets(circles)),
            section("Outside packages", folded(self._package_users(page), _SHOWN)),
        )

    def _package_users(self, page: str) -> list[str]:
        """List each external package with the modules that import it."""
        users: dict[str, list[str]] = {}
        for path, module in sorted(self.index.modules.items()):
            for package in _imported_packages(self.index, module.files):
                users.setdefault(package, []).append(self._module_link(path, page))
        ranked = sorted(users.items(), key=lambda item: (-len(item[1]), item[0]))
        return [f"{package}: {some(links, 3)}" for package, links in ranked]


def _most_used_files(index: ModuleIndex, page: str) -> Iterator[str]:
    for path in sorted(index.files, key=lambda path: -len(index.importers(path)))[:10]:
        if (number := len(index.importers(path))) > 1:
            line = f"{link(code(path), path, page)}, by {number} files"
            file = index.files[path]
            own = {*file.reexports, *(symbol.name for symbol in file.symbols)}
            imported = names([name for name in index.imported_names(path) if name in own][:3], 3)
            yield f"{line}: {imported}" if imported else line


def _note(index: ModuleIndex, module: Module, file: SourceFile) -> str:
    """Write what follows a file's name in a list: what it says it is for, and its main symbols."""
    # An index file's description already serves as the module's purpose.
    about = "" if file.index_of == module.path else plain(first_sentence(file.doc, 160))
    listed = names((symbol.name for symbol in index.ranked_symbols(file)), 3)
    text = f"{about} ({listed})" if about and listed else about or listed
    role = " (entry point)" if file.entry_point else ""
    return f"{role} — {text}" if text else role


def _tech_stack(index: ModuleIndex, module: Module) -> str:
    """Name a module's languages and the packages that it imports. The root covers the project."""
    files = module.files if module.path and module.files else index.files_under(module)
    lines: Counter[str] = Counter()
    for file in files:
        lines[file.language] += file.lines
    runtimes = [
        _with_version(each)
        for manifest in index.manifests_in(module)
        for each in manifest.declared(DependencyRole.RUNTIME)
    ]
    languages = some((language for language, _ in lines.most_common()), 4)
    languages += f" ({', '.join(dict.fromkeys(runtimes))})" if runtimes else ""
    packages = some(_imported_packages(index, files), 8)
    return f"{languages}, with {packages}." if packages else f"{languages}."


def _imported_packages(index: ModuleIndex, files: Sequence[SourceFile]) -> list[str]:
    """List the imported packages, the most used first. One that no manifest has may be an alias."""
    used: Counter[str] = Counter()
    for file in files:
        manifests = reversed(index.codebase.manifests)
        nearest = (m for m in manifests if is_within(file.path, folder_of(m.path)))
        declared = [each for manifest in nearest for each in manifest.dependencies]
        for package in sorted(index.codebase.imports_of(file.path).packages):
            if found := next((each for each in declared if each.provides(package)), None):
                used[_with_version(found)] += 1
    return [package for package, _ in used.most_common()]


def _with_version(package: Dependency) -> str:
    is_readable = _READABLE_VERSION.fullmatch(package.version)
    return code(f"{package.name} {package.version}" if is_readable else package.name)


def _known_issues(module: Module) -> list[str]:
    """List a module's deprecated symbols, then its to-dos, the most serious first."""
    files = module.handwritten_files
    todos = sorted(
        ((todo, file) for file in files for todo in file.todos),
        key=lambda pair: _MARKERS_BY_SEVERITY.index(pair[0].marker),
    )
    places: dict[str, list[str]] = {}
    for todo, file in todos:
        text = f"{todo.marker}: {plain(todo.text)}"
        places.setdefault(text, []).append(f"{module.relative(file.path)}:{todo.line}")
    issues = [f"{names(where, 2)} {text}" for text, where in places.items()]
    deprecated = dict.fromkeys(s.name for f in files for s in f.public_symbols if s.deprecated)
    return [f"Deprecated: {names(deprecated, 8)}.", *issues] if deprecated else issues

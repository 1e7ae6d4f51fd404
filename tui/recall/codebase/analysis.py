"""Analysing a project's source files and resolving their imports, once each and only on demand."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from recall.codebase.files import FileTree, ProjectReader
from recall.codebase.languages import generic, go, javascript, python, rust
from recall.codebase.languages.base import (
    ImportContext,
    ImportResolver,
    SyntaxTree,
    line_of,
    text_of,
)
from recall.codebase.languages.comments import find_todos
from recall.codebase.languages.source_file import SourceFile
from recall.codebase.manifests import Manifest, read_manifests
from recall.codebase.paths import language_of

MAX_SOURCE_BYTES = 1024 * 1024

# The languages that have a parser. Of the others, only the comments are read.
_PARSED_LANGUAGES = {
    "Python": python.SUPPORT,
    "TypeScript": javascript.TYPESCRIPT_SUPPORT,
    "JavaScript": javascript.JAVASCRIPT_SUPPORT,
    "Go": go.SUPPORT,
    "Rust": rust.SUPPORT,
}


@dataclass(frozen=True, slots=True)
class ResolvedImports:
    """What one file imports.

    `files` maps each of the project's files to the names imported from it, and `eager` holds those
    that are imported on loading. `packages` are external, without the standard library.
    """

    files: dict[str, list[str]] = field(default_factory=dict)
    eager: set[str] = field(default_factory=set)
    packages: set[str] = field(default_factory=set)


class Codebase:
    """A project's manifests, analysed source files and resolved imports, cached by path."""

    def __init__(self, tree: FileTree) -> None:
        self.tree = tree
        self._reader = ProjectReader(tree.root, max_bytes=MAX_SOURCE_BYTES)
        self._sources: dict[str, SourceFile | None] = {}
        self._imports: dict[str, ResolvedImports] = {}

    @cached_property
    def manifests(self) -> list[Manifest]:
        return read_manifests(self.tree)

    def text(self, path: str) -> str | None:
        return self._reader.read_and_forget(path)

    def source(self, path: str) -> SourceFile | None:
        """Analyse a file. Return None if it is no source code, secret, unreadable or too large."""
        if path not in self._sources:
            text = self.text(path) if language_of(path) else None
            self._sources[path] = None if text is None else analyse(path, text)
        return self._sources[path]

    def imports_of(self, path: str) -> ResolvedImports:
        if path not in self._imports:
            file = self.source(path)
            self._imports[path] = self._resolve_imports(file) if file else ResolvedImports()
        return self._imports[path]

    def _resolve_imports(self, file: SourceFile) -> ResolvedImports:
        resolved = ResolvedImports()
        for found in file.imports:
            for target in self._resolvers[file.language].resolve(file.path, found):
                if target.package:
                    resolved.packages.add(target.package)
                elif target.path != file.path:
                    names = resolved.files.setdefault(target.path, [])
                    names += [name for name in target.names if name not in names]
                    if not found.deferred:
                        resolved.eager.add(target.path)
        return resolved

    @cached_property
    def _resolvers(self) -> dict[str, ImportResolver]:
        # A withheld file such as secrets.py is not opened, but an import of it is still internal.
        files = frozenset((*self.tree.files, *self.tree.withheld))
        context = ImportContext(self.tree.root.name, files, self.manifests, self.text, self.source)
        return {name: support.resolver(context) for name, support in _PARSED_LANGUAGES.items()}


def analyse(path: str, text: str) -> SourceFile | None:
    """Analyse a file's text, as far as syntax errors allow. Return None if it is no source code."""
    language = language_of(path)
    if language is None:
        return None
    lines = text.count("\n") + (text[-1:] not in "\n")
    minified = generic.is_minified(text, lines)
    marked = generic.is_marked_generated(text)
    file = SourceFile(
        path=path,
        language=language,
        lines=lines,
        generated=minified or marked,
        marked_generated=marked,
    )
    if minified:
        return file
    support = _PARSED_LANGUAGES.get(language)
    if support is None:
        return generic.read_comments(file, text)
    syntax = SyntaxTree(support.grammar_for(path), text, support.comment_pattern)
    file = replace(
        file,
        todos=find_todos((line_of(comment), text_of(comment)) for comment in syntax.comments),
        environment_variables=generic.environment_variables(syntax.code),
    )
    try:
        return support.read(syntax, file)
    except RecursionError:
        return file

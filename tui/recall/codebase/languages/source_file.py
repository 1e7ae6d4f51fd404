"""The facts about a source file, in the same shape for every language."""

from dataclasses import dataclass

from recall.codebase.paths import name_of, stem_of


@dataclass(frozen=True, slots=True, kw_only=True)
class Symbol:
    """A class, function, constant or member that a file defines."""

    name: str
    kind: str
    signature: str
    line: int
    doc: str = ""  # the first paragraph of its doc comment
    public: bool = True
    deprecated: bool = False
    decorators: tuple[str, ...] = ()
    bases: tuple[str, ...] = ()  # what it extends or implements
    members: tuple["Symbol", ...] = ()

    @property
    def inherits(self) -> bool:
        """Whether `bases` are parents in its signature, rather than traits implemented apart."""
        return self.kind in ("class", "interface")


@dataclass(frozen=True, slots=True)
class Import:
    """An import as it is written."""

    target: str
    names: tuple[str, ...] = ()
    deferred: bool = False  # lazy or only for types, so it does not run when the file is loaded


@dataclass(frozen=True, slots=True)
class Todo:
    """A comment marked TODO, FIXME, BUG, HACK or XXX."""

    marker: str
    text: str
    line: int


@dataclass(frozen=True, slots=True, kw_only=True)
class SourceFile:
    """What static analysis found in one file."""

    path: str
    language: str
    lines: int = 0
    doc: str = ""
    symbols: tuple[Symbol, ...] = ()
    reexports: tuple[str, ...] = ()
    imports: tuple[Import, ...] = ()
    todos: tuple[Todo, ...] = ()
    environment_variables: tuple[str, ...] = ()
    build_constraint: str = ""
    index_of: str | None = None  # the folder that it speaks for, as `__init__.py` and `mod.rs` do
    private: bool = False  # its symbols are API only where another file re-exports them
    imported_by_folder: bool = False  # imports name its folder, never the file
    entry_point: bool = False
    generated: bool = False  # minified, or marked so
    marked_generated: bool = False

    @property
    def name(self) -> str:
        return name_of(self.path)

    @property
    def stem(self) -> str:
        return stem_of(self.path)

    @property
    def public_symbols(self) -> list[Symbol]:
        return [symbol for symbol in self.symbols if symbol.public]

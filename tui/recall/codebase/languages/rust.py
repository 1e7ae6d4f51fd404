"""Rust: symbols, paths, and the files that paths lead to. Macros are not expanded."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import tree_sitter_rust
from tree_sitter import Language, Node

from recall.codebase.languages.base import (
    MAX_SIGNATURE,
    MAX_VALUE_SIGNATURE,
    ImportContext,
    ImportTarget,
    LanguageSupport,
    SyntaxTree,
    ancestors,
    children,
    comment_text,
    comments_above,
    field_text,
    line_of,
    text_of,
)
from recall.codebase.languages.comments import first_paragraph
from recall.codebase.languages.generic import environment_variables
from recall.codebase.languages.source_file import Import, SourceFile, Symbol
from recall.codebase.paths import folder_of, folders_above, join, name_of

_GRAMMAR = Language(tree_sitter_rust.language())
_KINDS = {
    **dict.fromkeys(("function_item", "function_signature_item"), "function"),
    **dict.fromkeys(("struct_item", "union_item"), "struct"),
    **dict.fromkeys(("type_item", "associated_type"), "type"),
    **dict.fromkeys(("const_item", "static_item"), "constant"),
    **dict.fromkeys(("field_declaration", "enum_variant"), "field"),
    "enum_item": "enum",
    "trait_item": "trait",
    "macro_definition": "macro",
    "mod_item": "module",
}
_PATHS = ("scoped_identifier", "scoped_type_identifier")

_UNIT_TESTS = re.compile(r"#\[cfg\(test\)\]\s*mod \w+ \{")
_CRATE_ROOTS = ("lib.rs", "main.rs")
_FOLDER_MODULES = ("mod.rs", *_CRATE_ROOTS)


def _read(syntax: SyntaxTree, file: SourceFile) -> SourceFile:
    symbols = _symbols(syntax, syntax.root)
    comments = children(syntax.root, "line_comment", "block_comment")
    docs = [each for each in comments if text_of(each).startswith(("//!", "/*!"))]
    public_uses = [node for node in children(syntax.root, "use_declaration") if _is_pub(node)]
    return replace(
        file,
        doc=first_paragraph(comment_text(docs)),
        symbols=symbols,
        reexports=tuple(
            path[-1]
            for node in public_uses
            for path in _use_paths(node.child_by_field_name("argument"))
            if path and path[-1] != "*"
        ),
        imports=tuple(dict.fromkeys(_imports(syntax))),
        environment_variables=environment_variables(_UNIT_TESTS.split(syntax.code)[0]),
        index_of=_module_of(file.path),
        entry_point=any(s.name == "main" and s.kind == "function" for s in symbols),
    )


def _module_of(path: str) -> str:
    """Name a module by the folder that would hold its submodules: `src/db.rs` is `src/db`."""
    return folder_of(path) if name_of(path) in _FOLDER_MODULES else path.removesuffix(".rs")


def _attributes(node: Node) -> list[str]:
    above = comments_above(node, "attribute_item")
    return [text_of(each) for each in above if each.type == "attribute_item"]


def _is_for_tests(node: Node) -> bool:
    return any(re.search(r"cfg\((?:all\()?test\b|\btest\]", each) for each in _attributes(node))


def _is_pub(node: Node) -> bool:
    """Tell whether the rest of the project may use an item, so `pub(crate)` counts too."""
    return bool(children(node, "visibility_modifier"))


def _symbols(
    syntax: SyntaxTree, block: Node | None, *, all_public: bool = False
) -> tuple[Symbol, ...]:
    nodes = [node for node in children(block, *_KINDS, "impl_item") if not _is_for_tests(node)]
    methods: dict[str, list[Symbol]] = defaultdict(list)
    traits: dict[str, list[str]] = defaultdict(list)
    for node in (node for node in nodes if node.type == "impl_item"):
        owner = field_text(node, "type").partition("<")[0]
        if trait := field_text(node, "trait"):
            traits[owner].append(trait.partition("<")[0].rpartition("::")[2])
        else:
            methods[owner] += _symbols(syntax, node.child_by_field_name("body"))
    own = [_symbol(syntax, node, all_public) for node in nodes if node.type != "impl_item"]
    owners = [
        replace(
            symbol,
            members=(*symbol.members, *methods.pop(symbol.name, ())),
            bases=tuple(dict.fromkeys(traits[symbol.name])),
        )
        for symbol in own
    ]
    orphans = [
        replace(each, name=f"{owner}::{each.name}", kind="method")
        for owner, group in methods.items()
        for each in group
    ]
    return (*owners, *orphans)


def _symbol(syntax: SyntaxTree, node: Node, public: bool) -> Symbol:
    kind, name, attributes = _KINDS[node.type], field_text(node, "name"), _attributes(node)
    body = node.child_by_field_name("body")
    if kind == "field" or (body and body.type == "ordered_field_declaration_list"):
        body = None
    limit = MAX_VALUE_SIGNATURE if kind == "constant" else MAX_SIGNATURE
    above = comments_above(node, "attribute_item")
    docs = [each for each in above if text_of(each).startswith(("///", "/**"))]
    has_members = kind in ("struct", "enum", "trait", "module")
    return Symbol(
        name=name,
        kind=kind,
        signature=f"macro_rules! {name}"
        if kind == "macro"
        else syntax.signature(node, body, limit),
        line=line_of(node),
        doc=first_paragraph(comment_text(docs)),
        public=(public or _is_pub(node) or "#[macro_export]" in attributes)
        and "#[doc(hidden)]" not in attributes,
        deprecated=any(each.startswith("#[deprecated") for each in attributes),
        decorators=tuple(
            " ".join(each.split()) for each in attributes if each.startswith(("#[derive", "#[cfg("))
        ),
        members=_symbols(syntax, body, all_public=kind in ("enum", "trait")) if has_members else (),
    )


def _use_paths(node: Node | None, prefix: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    """Flatten a `use` tree into its paths."""
    if node is None or node.type.endswith("comment"):
        return
    if node.type == "scoped_use_list":
        prefix += _split(field_text(node, "path"))
        yield from _use_paths(node.child_by_field_name("list"), prefix)
    elif node.type == "use_list":
        for child in children(node):
            yield from _use_paths(child, prefix)
    else:
        path = _split(field_text(node, "path") if node.type == "use_as_clause" else text_of(node))
        yield prefix if prefix and path == ("self",) else prefix + path


def _split(path: str) -> tuple[str, ...]:
    return tuple(filter(None, (part.strip().removeprefix("r#") for part in path.split("::"))))


def _imports(syntax: SyntaxTree) -> Iterator[Import]:
    """Yield `use` declarations, and paths written out in the code, such as `crate::db::open()`."""
    for node in syntax.find("[(use_declaration) (scoped_identifier) (scoped_type_identifier)] @it"):
        is_use = node.type == "use_declaration"
        if not is_use and not re.match(r"[a-z_]\w*::", text_of(node)):
            continue
        above = list(ancestors(node))
        if not is_use and any(each.type in (*_PATHS, "use_declaration") for each in above):
            continue
        modules = [each for each in above if each.type == "mod_item"]
        if any(map(_is_for_tests, modules)):
            continue
        for path in _use_paths(node.child_by_field_name("argument") if is_use else node):
            # Inside `mod name { }`, the first `super` is still this file.
            inner = sum(part == "super" for part in path[: len(modules)])
            parts = ("self", *path[inner:]) if inner else path
            yield Import("::".join(parts), deferred=not is_use)


class _RustResolver:
    """Follows a path through the module tree, as far as there are files for it."""

    def __init__(self, context: ImportContext) -> None:
        crates = context.package_folders("rust")
        declared = (each.name for manifest in context.manifests for each in manifest.dependencies)
        self._files = context.files
        self._crates = {name.replace("-", "_"): folder for name, folder in crates.items()}
        self._dependencies = {name.replace("-", "_") for name in declared}

    def resolve(self, importer: str, found: Import) -> Iterator[ImportTarget]:
        first, *rest = found.target.split("::")
        module = self._first_module(importer, first)
        if module is None:
            if first in self._dependencies:
                yield ImportTarget(package=first)
            return
        while rest and (rest[0] == "super" or self._file_of(join(module, rest[0]), submodule=True)):
            module = folder_of(module) if rest[0] == "super" else join(module, rest[0])
            rest = rest[1:]
        if path := self._file_of(module):
            yield ImportTarget(path, tuple(name for name in rest[:1] if name != "*"))

    def _first_module(self, importer: str, first: str) -> str | None:
        """Return the module that a path's first segment names, or None if it is external."""
        own = _module_of(importer)
        if first in ("self", "super"):
            return own if first == "self" else folder_of(own)
        if first == "crate":
            roots = (f for f in folders_above(importer) if self._first_existing(f, _CRATE_ROOTS))
            return next(roots, own)
        if first and self._file_of(join(own, first), submodule=True):
            return join(own, first)
        return join(self._crates[first], "src") if first in self._crates else None

    def _file_of(self, module: str, *, submodule: bool = False) -> str | None:
        """Find a module's file. A `submodule` is never the root of a crate."""
        if f"{module}.rs" in self._files:
            return f"{module}.rs"
        return self._first_existing(module, ("mod.rs",) if submodule else _FOLDER_MODULES)

    def _first_existing(self, folder: str, names: tuple[str, ...]) -> str | None:
        return next((join(folder, n) for n in names if join(folder, n) in self._files), None)


SUPPORT = LanguageSupport(
    lambda _: _GRAMMAR, _read, _RustResolver, "[(line_comment) (block_comment)]"
)

"""TypeScript and JavaScript, as ES modules or CommonJS: symbols, imports and their targets."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import tree_sitter_javascript
import tree_sitter_typescript
from tree_sitter import Language, Node

from recall.codebase.languages.base import (
    MAX_DECORATOR,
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
    last_line_of,
    line_of,
    text_of,
)
from recall.codebase.languages.comments import first_paragraph, is_marked_deprecated
from recall.codebase.languages.source_file import Import, SourceFile, Symbol
from recall.codebase.paths import folder_of, folders_above, join
from recall.text import loose_json
from recall.text.json_values import as_table, as_texts

_JAVASCRIPT = Language(tree_sitter_javascript.language())
_TYPESCRIPT = Language(tree_sitter_typescript.language_typescript())
_TSX = Language(tree_sitter_typescript.language_tsx())

_FUNCTIONS = ("arrow_function", "function_expression", "generator_function")
_KINDS = {
    **dict.fromkeys(("function_declaration", "generator_function_declaration"), "function"),
    **dict.fromkeys(("function_signature", *_FUNCTIONS), "function"),
    **dict.fromkeys(("class_declaration", "abstract_class_declaration", "class"), "class"),
    **dict.fromkeys(("method_definition", "method_signature"), "method"),
    **dict.fromkeys(("public_field_definition", "field_definition", "property_signature"), "field"),
    "abstract_method_signature": "method",
    "interface_declaration": "interface",
    "type_alias_declaration": "type",
    "enum_declaration": "enum",
    "internal_module": "namespace",
    "variable_declarator": "constant",
}
_WRAPPERS = (
    "export_statement",
    "ambient_declaration",
    "lexical_declaration",
    "variable_declaration",
)
_OBJECT_MEMBERS = ("pair", "shorthand_property_identifier", "method_definition")
_IMPORT_CALLS = """(call_expression function: [(import) (identifier)] @name
    arguments: (arguments . (string)) (#any-of? @name "import" "require")) @it"""

_INDEX_FILE = re.compile(r"index\.[mc]?[jt]sx?")
_SUFFIXES = (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs", ".d.ts")
_CONFIGS = ("tsconfig.json", "tsconfig.app.json", "jsconfig.json")
_NODE_BUILTINS = re.compile(
    "assert|async_hooks|buffer|child_process|cluster|crypto|dgram|dns|events|fs|http|http2|https"
    "|module|net|os|path|perf_hooks|process|querystring|readline|stream|string_decoder|timers"
    "|tls|tty|url|util|v8|vm|worker_threads|zlib"
)


def _read(syntax: SyntaxTree, file: SourceFile) -> SourceFile:
    symbols = _symbols(syntax, syntax.root)
    exported = dict.fromkeys(_exported_names(syntax.root))
    defined = {symbol.name for symbol in symbols}
    return replace(
        file,
        doc=_file_doc(syntax.root),
        symbols=tuple(replace(s, public=s.public or s.name in exported) for s in symbols),
        reexports=tuple(name for name in exported if name not in defined),
        imports=(*_static_imports(syntax.root), *_dynamic_imports(syntax)),
        index_of=folder_of(file.path) if _INDEX_FILE.fullmatch(file.name) else None,
        entry_point=bool(children(syntax.root, "hash_bang_line")),
    )


def _file_doc(root: Node) -> str:
    """Return the comment at the top of a file, unless it belongs to the first declaration."""
    for node in children(root):
        if node.type not in ("comment", "hash_bang_line"):
            break
        below = node.next_named_sibling
        is_block = text_of(node).startswith("/*")
        detached = not below or line_of(below) > last_line_of(node) + 1
        detached |= is_block and bool(below and "import" in below.type)
        comments = [*comments_above(node), node]
        # Below the second line, a `//` comment is a note to the maintainer.
        is_doc = is_block or line_of(comments[0]) <= 2
        doc = first_paragraph(comment_text(comments)) if node.type == "comment" else ""
        if doc and detached and is_doc:
            return doc
    return ""


def _symbols(syntax: SyntaxTree, block: Node | None) -> tuple[Symbol, ...]:
    found: dict[str, Symbol] = {}
    for statement in children(block):
        for name, node in _declarations(statement):
            symbol = _symbol(syntax, name, node, statement)
            # Keep the first overload that is not deprecated, and the first doc comment.
            first = found.setdefault(name, symbol)
            found[name] = first if first.doc else replace(first, doc=symbol.doc)
            if not symbol.deprecated and first.deprecated:
                found[name] = symbol
    return tuple(found.values())


def _declarations(node: Node) -> Iterator[tuple[str, Node]]:
    """Yield the name and node of everything that a statement declares."""
    if node.type in _WRAPPERS:
        for child in children(node):
            yield from _declarations(child)
    elif node.type == "expression_statement":
        for child in children(node, "internal_module"):
            yield from _declarations(child)
        for target, value in _assigned_exports(node):
            if value.type in _KINDS:
                yield target or field_text(value, "name") or "default", value
    elif node.type in _KINDS and not field_text(node, "value").startswith("require("):
        name = field_text(node, "name") or field_text(node, "property") or "default"
        if not name.startswith(("{", "[")):
            yield name, node


def _symbol(syntax: SyntaxTree, name: str, node: Node, statement: Node) -> Symbol:
    kind, value = _KINDS[node.type], node.child_by_field_name("value")
    body = node.child_by_field_name("body")
    if value and value.type in _FUNCTIONS:
        kind, body = "method" if kind == "field" else "function", value.child_by_field_name("body")
    above = comments_above(statement, "decorator")
    doc = comment_text([each for each in above if text_of(each).startswith("/**")][-1:])
    decorators = [
        *(each for each in above if each.type == "decorator"),
        *dict.fromkeys((*children(statement, "decorator"), *children(node, "decorator"))),
    ]
    signature = _signature(syntax, node, statement, None if kind == "enum" else body, kind)
    if node == statement and node.parent and node.parent.type.endswith("_body"):
        public = not re.match(r"(?:private|protected) ", signature) and name[0] not in "#_"
    else:
        public = statement.type == "export_statement" or bool(list(_assigned_exports(statement)))
    heritage = " ".join(map(text_of, children(node, "class_heritage", "extends_type_clause")))
    return Symbol(
        name=name,
        kind=kind,
        signature=signature,
        line=line_of(node),
        doc=first_paragraph(doc),
        public=public and "@internal" not in doc,
        deprecated=is_marked_deprecated(doc),
        decorators=tuple(syntax.signature(each, limit=MAX_DECORATOR) for each in decorators),
        bases=tuple(re.findall(r"(?:extends|implements) ([\w.]+)", heritage)),
        members=_symbols(syntax, body) if kind in ("class", "interface", "namespace") else (),
    )


def _signature(
    syntax: SyntaxTree, node: Node, statement: Node, body: Node | None, kind: str
) -> str:
    if statement.type == "expression_statement":
        return syntax.signature(statement, body)
    limit = MAX_VALUE_SIGNATURE if kind in ("constant", "field") else MAX_SIGNATURE
    text = syntax.signature(node, body, limit)
    for decorator in children(node, "decorator"):
        text = text.removeprefix(syntax.signature(decorator)).lstrip()
    if node.type == "variable_declarator" and node.parent:
        return f"{text_of(node.parent.child(0))} {text}"
    is_default = any(child.type == "default" for child in statement.children)
    return f"export default {text}" if is_default else text


def _assigned_exports(statement: Node) -> Iterator[tuple[str, Node]]:
    """Yield the name and value of `exports.name = value`. `module.exports` has an empty name."""
    for node in children(statement, "assignment_expression"):
        target = re.fullmatch(r"(?:module\.)?exports(?:\.(\w+))?", field_text(node, "left"))
        if target and (value := node.child_by_field_name("right")):
            yield target[1] or "", value


def _exported_names(root: Node) -> Iterator[str]:
    """Yield the names in `export { ... }`, `export default name` and `module.exports`."""
    for statement in children(root, "export_statement"):
        for clause in children(statement, "export_clause"):
            for each in children(clause, "export_specifier"):
                alias = field_text(statement, "source") and field_text(each, "alias")
                yield alias or field_text(each, "name")
        yield from map(text_of, children(statement, "identifier"))
    for statement in children(root, "expression_statement"):
        for target, value in _assigned_exports(statement):
            if value.type == "object" and not target:
                for part in children(value, *_OBJECT_MEMBERS):
                    yield field_text(part, "key") or field_text(part, "name") or text_of(part)
            elif value.type == "identifier" or target:
                yield text_of(value) if value.type == "identifier" else target


def _static_imports(root: Node) -> Iterator[Import]:
    for node in children(root, "import_statement", "export_statement"):
        clauses = [node, *children(node, "import_clause", "import_require_clause")]
        if source := next(filter(None, (field_text(each, "source") for each in clauses)), None):
            lists = [n for c in clauses for n in children(c, "named_imports", "export_clause")]
            names = [field_text(each, "name") for listed in lists for each in children(listed)]
            names += [text_of(each) for c in clauses for each in children(c, "identifier")]
            for_types = any(child.type == "type" for child in node.children)
            yield Import(source[1:-1], tuple(filter(None, names)), for_types)


def _dynamic_imports(syntax: SyntaxTree) -> Iterator[Import]:
    """Yield the calls of `require()` and `import()`."""
    for call in syntax.find(_IMPORT_CALLS):
        target = text_of(children(call.child_by_field_name("arguments"), "string")[0])[1:-1]
        pattern = call.parent and call.parent.child_by_field_name("name")
        names = children(pattern, "shorthand_property_identifier_pattern")
        names += [pattern] if pattern and pattern.type == "identifier" else []
        lazy = field_text(call, "function") == "import" or any(
            above.type == "statement_block" for above in ancestors(call)
        )
        yield Import(target, tuple(map(text_of, names)), lazy)


def read_tsconfig(text: str | None) -> dict[str, Any]:
    """Parse a tsconfig.json, which may have comments. A malformed one gives an empty table."""
    try:
        return as_table(loose_json.loads(text or ""))
    except (ValueError, RecursionError):
        return {}


class _JavaScriptResolver:
    """Follows relative paths, the aliases of tsconfig.json, and a monorepo's own packages."""

    def __init__(self, context: ImportContext) -> None:
        self._files, self._text = context.files, context.text
        self._workspace = context.package_folders("npm")
        self._aliases: dict[str, list[tuple[str, str]]] = {}

    def resolve(self, importer: str, found: Import) -> Iterator[ImportTarget]:
        specifier = found.target
        package = "/".join(specifier.split("/")[: 1 + specifier.startswith("@")])
        if specifier.startswith("."):
            candidates = [join(folder_of(importer), specifier)]
        else:
            candidates = list(self._expand_aliases(importer, specifier))
            if (folder := self._workspace.get(package)) is not None:
                rest = specifier.removeprefix(package).lstrip("/")
                candidates += [join(folder, "src", rest), join(folder, rest)]
        if path := next(filter(None, map(self._file_of, candidates)), None):
            yield ImportTarget(path, found.names)
        elif re.fullmatch(r"@?\w[\w./-]*", package) and not _NODE_BUILTINS.fullmatch(package):
            yield ImportTarget(package=package)

    def _file_of(self, candidate: str) -> str | None:
        # TypeScript imports `./a.js` to mean `./a.ts`.
        stems = (re.sub(r"\.[mc]?jsx?$", "", candidate), join(candidate, "index"))
        paths = (candidate, *(stem + suffix for stem in stems for suffix in _SUFFIXES))
        return next((path for path in paths if path in self._files), None)

    def _expand_aliases(self, importer: str, specifier: str) -> Iterator[str]:
        for folder in folders_above(importer):
            for name in _CONFIGS:
                for pattern, candidate in self._aliases_in(join(folder, name)):
                    start, star, end = pattern.partition("*")
                    if specifier == pattern:
                        yield candidate
                    elif star and specifier.startswith(start) and specifier.endswith(end):
                        middle = specifier.removeprefix(start).removesuffix(end)
                        yield candidate.replace("*", middle)

    def _aliases_in(self, path: str) -> list[tuple[str, str]]:
        """List the patterns of a tsconfig.json and of those it extends, each with a target."""
        if path not in self._files:
            return []
        if path not in self._aliases:
            # Set first, so that configs that extend each other do not recurse forever.
            self._aliases[path] = []
            self._aliases[path] = list(self._read_aliases(path))
        return self._aliases[path]

    def _read_aliases(self, path: str) -> Iterator[tuple[str, str]]:
        config = read_tsconfig(self._text(path))
        options = as_table(config.get("compilerOptions"))
        base = join(folder_of(path), str(options.get("baseUrl", "")))
        for pattern, candidates in as_table(options.get("paths")).items():
            yield from ((pattern, join(base, candidate)) for candidate in as_texts(candidates))
        if "baseUrl" in options:
            yield "*", join(base, "*")
        for parent in as_texts(config.get("extends")):
            name = parent.removesuffix(".json") + ".json"
            yield from self._aliases_in(join(folder_of(path), name))


JAVASCRIPT_SUPPORT = LanguageSupport(lambda _: _JAVASCRIPT, _read, _JavaScriptResolver)
TYPESCRIPT_SUPPORT = LanguageSupport(
    lambda path: _TSX if path.endswith(".tsx") else _TYPESCRIPT, _read, _JavaScriptResolver
)

"""What can be counted in a module's code, and the checks that are configured for it."""

import re
import tomllib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from recall.codebase.languages.javascript import read_tsconfig
from recall.codebase.languages.source_file import SourceFile, Symbol
from recall.codebase.modules import Module, ModuleIndex
from recall.codebase.paths import folder_of, folders_above, join
from recall.text.json_values import as_table
from recall.text.markdown_writing import code, names, some

# A convention is followed by nearly all, in more files than one takes in at a glance.
_MIN_SHARE, _MIN_FILES = 0.8, 3
_TYPE_KINDS = ("class", "struct", "interface", "trait", "enum")
_FIRST_PARAMETER = re.compile(r"^[^(<\[]*\(((?:[^,()\[<{]|\[[^\]]*\]|<[^>]*>)*)[,)]")

_CHECKER_CONFIGS = {
    r"\.?ruff\.toml": "Ruff",
    r"\.?mypy\.ini": "mypy",
    r"\.flake8": "flake8",
    r"eslint\.config\.\w+|\.eslintrc.*": "ESLint",
    r"prettier\.config\.\w+|\.prettierrc.*": "Prettier",
    r"biome\.jsonc?": "Biome",
    r"\.golangci\.\w+": "golangci-lint",
    r"\.?rustfmt\.toml": "rustfmt",
    r"\.?clippy\.toml": "Clippy",
    r"\.pre-commit-config\.yaml": "pre-commit",
}
_PYPROJECT_TOOLS = ("ruff", "black", "isort", "mypy", "pyright", "pylint", "importlinter", "pytest")


def conventions(index: ModuleIndex, module: Module) -> list[str]:
    """List, as Markdown sentences, the patterns, checks and special files of a module's code."""
    lines = counted_patterns(index, module)
    if checks := some(_configured_checks(index, module), 8):
        lines.append(f"Configured checks: {checks}.")
    if variables := sorted({name for file in module.files for name in file.environment_variables}):
        lines.append(f"Reads {names(variables, 10)} from the environment.")
    constrained = [
        f"{code(module.relative(file.path))} ({code(file.build_constraint)})"
        for file in module.files
        if file.build_constraint
    ]
    if constrained:
        lines.append(f"Built only under a constraint: {some(constrained, 4)}.")
    return lines + generated_files(module, module.files)


def generated_files(module: Module, files: Sequence[SourceFile], told: str = "") -> list[str]:
    """Name the generated files, or their folder if it has no others, unless `told` names them."""
    mixed = {above for f in files if not f.marked_generated for above in folders_above(f.path)}
    sizes = Counter(above for file in files for above in folders_above(file.path))
    paths: dict[str, None] = {}
    for file in (each for each in files if each.marked_generated and each.name not in told):
        whole = [f for f in folders_above(file.path) if f not in mixed and sizes[f] > 1]
        inside = [f"{folder}/" for folder in whole if len(folder) > len(module.path)]
        paths[module.relative(min(inside, key=len, default=file.path))] = None
    return [f"Generated, so not to be edited: {names(paths, 5)}."] if paths else []


def counted_patterns(index: ModuleIndex, module: Module, least: int = 5) -> list[str]:
    """List what nearly all, and `least` or more, of a module's classes or functions share."""

    def is_own_type(written: str) -> bool:
        found = (
            each
            for name in re.findall(r"(?<![\w.])\w+", written)
            for each in index.definitions.get(name, ())
        )
        return any(symbol.kind in _TYPE_KINDS for _, symbol in found)

    def traits(symbol: Symbol) -> Iterator[str]:
        if symbol.kind == "class":
            implemented = re.findall(r"[\w.]+", symbol.signature.partition(" implements ")[2])
            for base in filter(is_own_type, symbol.bases):
                yield f"{'implement' if base in implemented else 'extend'} {code(base)}"
        for decorator in symbol.decorators:
            if decorator.startswith("@"):
                yield f"are decorated with {code(decorator.partition('(')[0])}"
        first = _FIRST_PARAMETER.match(symbol.signature) if symbol.kind == "function" else None
        if first and is_own_type(first[1].partition(" ")[2]):
            yield f"take {code(first[1])} first"

    files = [file for file in module.handwritten_files if folder_of(file.path) == module.path]
    return [
        *_shared_traits(files, "class", "classes", traits, least),
        *_shared_traits(files, "function", "functions", traits, least),
    ]


def _shared_traits(
    files: Sequence[SourceFile],
    kind: str,
    plural: str,
    traits: Callable[[Symbol], Iterable[str]],
    least: int,
) -> Iterator[str]:
    symbols = [(file, each) for file in files for each in file.public_symbols if each.kind == kind]
    shown = [(trait, file.path) for file, each in symbols for trait in dict.fromkeys(traits(each))]
    for trait, number in Counter(trait for trait, _ in shown).most_common(2):
        is_spread = len({path for other, path in shown if other == trait}) >= _MIN_FILES
        if is_spread and number >= max(least, len(symbols) * _MIN_SHARE):
            share = f"All {number}" if number == len(symbols) else f"{number} of {len(symbols)}"
            yield f"{share} public {plural} directly in this folder {trait}."


def _configured_checks(index: ModuleIndex, module: Module) -> Iterator[str]:
    """Yield the linters, formatters and type checkers that are configured in a module's folder."""
    for path in (*index.other_files(module), *(file.path for file in module.files)):
        name = module.relative(path)
        for pattern, checker in _CHECKER_CONFIGS.items():
            if re.fullmatch(pattern, name):
                yield f"{checker} ({code(name)})"
    tsconfig = read_tsconfig(index.codebase.text(join(module.path, "tsconfig.json")))
    if as_table(tsconfig.get("compilerOptions")).get("strict") is True:
        yield "TypeScript (strict)"
    try:
        table = tomllib.loads(index.codebase.text(join(module.path, "pyproject.toml")) or "")
    except (ValueError, RecursionError):
        return
    tools = as_table(table.get("tool"))
    for name in _PYPROJECT_TOOLS:
        if isinstance(tools.get(name), dict):
            yield name + _notable_setting(tools[name])


def _notable_setting(settings: dict[str, Any]) -> str:
    if isinstance(width := settings.get("line-length"), int):
        return f" ({width} columns)"
    return " (strict)" if settings.get("strict") is True else ""

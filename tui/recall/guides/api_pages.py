"""A module's API pages: a line for each public name, on pages short enough to read."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

from recall.codebase.languages.comments import first_sentence
from recall.codebase.languages.source_file import SourceFile, Symbol
from recall.codebase.modules import Module, ModuleIndex
from recall.codebase.paths import join
from recall.text.markdown_writing import (
    bullets,
    code,
    folded,
    link,
    names,
    paragraphs,
    plain,
    section,
)

API = "API.md"
_MAX_LINES = 250
_MOST_USED = 10
_SHOWN_MEMBERS = 12


def api_files(module: Module) -> list[SourceFile]:
    """List the files that have an API. A private one keeps only its re-exported symbols."""
    reexported = {name for file in module.files for name in file.reexports}
    files = (
        replace(file, symbols=tuple(s for s in file.symbols if s.name in reexported))
        if file.private
        else file
        for file in module.handwritten_files
    )
    return [file for file in files if file.public_symbols or file.reexports]


def api_pages(index: ModuleIndex, module: Module, folder: str) -> dict[str, str]:
    """Write API.md in `folder`. For a long API it is an index of numbered pages beside it."""
    first, title = join(folder, API), f"# {code(index.title(module))} API"
    about = link("About this module", join(folder, "README.md"), first)
    parts: list[list[str]] = [[]]
    places: dict[str, dict[int, None]] = {}
    lines = 0
    for file in api_files(module):
        heading = f"## {link(code(module.relative(file.path)), file.path, first)}"
        blocks = [*filter(None, _blocks(file))]
        # A file starts on a new page if it then need not be split.
        sizes = [block.count("\n") + 2 for block in blocks]
        for number, (block, size) in enumerate(zip(blocks, sizes, strict=True)):
            if lines and lines + (size if number else sum(sizes)) > _MAX_LINES:
                parts, lines = [*parts, []], 0
            if not (number and lines):
                parts[-1].append(heading + (", continued" if number else ""))
                places.setdefault(file.path, {})[len(parts)] = None
                lines += 2
            parts[-1].append(block)
            lines += size
    if len(parts) == 1:
        return {first: paragraphs(title, about, *parts[0])} if places else {}

    def page(number: int) -> str:
        return join(folder, f"API-{number}.md")

    contents = [
        f"{code(module.relative(path))}: "
        + ", ".join(link(f"page {number}", page(number), first) for number in numbers)
        for path, numbers in places.items()
    ]
    most_used = section("Most used", bullets(_most_used(index, module)))
    back = link("Contents", first, first)
    return {first: paragraphs(title, about, most_used, section("Files", folded(contents, 30)))} | {
        page(number): paragraphs(f"{title}, page {number} of {len(parts)}", back, *part)
        for number, part in enumerate(parts, 1)
    }


def _most_used(index: ModuleIndex, module: Module) -> list[str]:
    counted = [
        (uses, f"{code(symbol.name)} in {code(module.relative(file.path))}{_summary(symbol)}")
        for file in api_files(module)
        for symbol in file.public_symbols
        if (uses := index.times_imported(file.path, symbol.name)) > 1
    ]
    return [line for _, line in sorted(counted, key=lambda pair: -pair[0])[:_MOST_USED]]


def _blocks(file: SourceFile) -> Iterator[str]:
    """Yield a file's part of the API, in the pieces between which a page may end."""
    yield plain(file.doc)
    if file.reexports:
        yield f"Re-exports {names(file.reexports, len(file.reexports))}."
    simple = [_line(each) for each in file.public_symbols if not _members(each)]
    for start in range(0, len(simple), _MAX_LINES - 10):
        yield bullets(simple[start : start + _MAX_LINES - 10])
    for symbol in file.public_symbols:
        if members := _members(symbol):
            declaration = "\n".join((*_decorators(symbol), symbol.signature))
            traits = () if symbol.inherits else symbol.bases
            yield paragraphs(
                f"### {code(symbol.name)}{' (deprecated)' * symbol.deprecated}",
                f"```{file.language.lower()}\n{declaration}\n```",
                plain(symbol.doc),
                f"Implements {names(traits, 12)}." if traits else "",
                folded(members, _SHOWN_MEMBERS),
            )


def _members(symbol: Symbol) -> list[str]:
    return [_line(member) for member in symbol.members if member.public]


def _line(symbol: Symbol) -> str:
    return code(" ".join((*_decorators(symbol), symbol.signature))) + _summary(symbol)


def _decorators(symbol: Symbol) -> list[str]:
    """Keep the first ones that are short: a command may have one for each of twenty options."""
    kept = takewhile(lambda decorator: not decorator.endswith("…"), symbol.decorators)
    return list(kept)[: 2 if len(symbol.decorators) <= 2 else 1]


def _summary(symbol: Symbol) -> str:
    about = f" — {plain(first_sentence(symbol.doc))}" if symbol.doc else ""
    return " (deprecated)" * symbol.deprecated + about

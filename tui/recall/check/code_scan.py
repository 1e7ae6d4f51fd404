"""The one pass over a project's code, which finds the symbols and packages that entries name."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from recall.codebase.languages.generic import defined_name, is_comment
from recall.codebase.paths import language_family

# Prose may repeat an entry's claim without proving it, and the rest define no names.
_NOT_CODE = re.compile(
    r"\.(?:md|mdx|mdc|markdown|rst|txt|adoc|lock|sum|map|log|csv|tsv|jsonl|snap|patch|diff|svg|png"
    r"|jpe?g|gif|webp|ico|pdf|zip|gz|tar|jar|woff2?|ttf|mp[34]|db|sqlite3?|parquet|bin|wasm|so|pyc"
    r"|bak|backup|orig|old)$|[-.]lock\.\w+$|(?:^|/)(?:\.\w+rules|changelog|license)$"
    r"|^\.(?:claude|cursor)/(?!hooks/|scripts/|settings)|^\.specwright/|^docs?/(?:.*/)?[^./]+$",
    re.IGNORECASE,
)
_MARKUP = (".xml", ".html", ".htm")
_TEXT_BETWEEN_TAGS = re.compile(r">([^<>{}=;]*(?:[A-Za-z]+,? ){3}[^<>{}=;]*)<")
_TRAILING_COMMENT = re.compile(r"\s(?://|#) .*")
_WORD_BYTES = bytes(
    code if code < 128 and (chr(code).isalnum() or chr(code) == "_") else 32 for code in range(256)
)
_MAX_DEFINITIONS = 12
_MAX_LINES_TRIED = 50


@dataclass(frozen=True, slots=True)
class SourceLine:
    path: str
    line: int
    text: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"


@dataclass(slots=True)
class ScanRequest:
    """What the rules want the scan to look for."""

    symbols: set[str] = field(default_factory=set)
    cited_files: set[str] = field(default_factory=set)
    packages: dict[str, re.Pattern[str]] = field(default_factory=dict)  # name -> a line using it


@dataclass
class ScanResult:
    """What the scan found outside comments.

    `words` are all the words of the code, comments included. `unread` lists the source files that
    were skipped.
    """

    symbols: set[str] = field(default_factory=set)
    definitions: dict[str, list[SourceLine]] = field(default_factory=dict)
    in_cited_file: dict[str, set[str]] = field(default_factory=dict)
    packages: set[str] = field(default_factory=set)
    words: set[str] = field(default_factory=set)
    unread: list[str] = field(default_factory=list)

    def add_file(self, request: ScanRequest, path: str, text: str) -> None:
        words = set(ascii_words(text))
        self.words |= words
        words &= request.symbols
        if path in request.cited_files:
            self.in_cited_file[path] = words
        for word in words:
            self._add_symbol(word, path, text)
        if len(self.packages) < len(request.packages):
            self._add_packages(request, text.lower())

    def has_word_like(self, name: str) -> bool:
        """Tell whether a word of the code ends in the name, whatever its case and underscores."""
        return f"{_folded(name)}\n" in self._folded_words

    def has_word_from(self, name: str) -> bool:
        """Tell whether a word of the code goes on from the name, as `JOB_START` does from `JOB`."""
        return f"\n{name}_" in self._all_words

    @cached_property
    def _all_words(self) -> str:
        return "\n".join(["", *self.words, ""])

    @cached_property
    def _folded_words(self) -> str:
        return _folded(self._all_words)

    def _add_symbol(self, symbol: str, path: str, text: str) -> None:
        places = self.definitions.setdefault(symbol, [])
        is_source = language_family(path)
        if len(places) >= _MAX_DEFINITIONS or (symbol in self.symbols and not is_source):
            return
        for tried, (start, line) in enumerate(_lines_with(symbol, text), 1):
            if symbol not in self.symbols:
                if tried < _MAX_LINES_TRIED and not uses_name(line, symbol, path):
                    continue
                self.symbols.add(symbol)
            if not is_source:
                return
            if not is_comment(line) and defined_name(line) == symbol:
                places.append(SourceLine(path, text.count("\n", 0, start) + 1, line[:200]))
                return

    def _add_packages(self, request: ScanRequest, text: str) -> None:
        for name, use in request.packages.items():
            lines = _lines_with(max(name.split("-"), key=len), text)
            if name not in self.packages and any(
                use.search(line) and not is_comment(line) for _, line in lines
            ):
                self.packages.add(name)


def may_use_names(path: str) -> bool:
    """Tell code and configuration from prose, media and backups."""
    return not _NOT_CODE.search(path)


def uses_name(line: str, name: str, path: str) -> bool:
    """Tell whether a line has a name as code: not in a comment, or in a sentence between tags."""
    if is_comment(line):
        return False
    prose = _TEXT_BETWEEN_TAGS if path.endswith(_MARKUP) else _TRAILING_COMMENT
    return name in ascii_words(prose.sub(" ", line) if len(line) < 1_000 else line)


def ascii_words(text: str) -> list[str]:
    """Split code at all but ASCII letters, digits and `_`, several times faster than a pattern."""
    return text.encode(errors="replace").translate(_WORD_BYTES).decode().split()


def _folded(text: str) -> str:
    return text.lower().replace("_", "")


def _lines_with(part: str, text: str) -> Iterator[tuple[int, str]]:
    """Yield the offset and text of the first lines that contain `part`."""
    end = 0
    for _ in range(_MAX_LINES_TRIED):
        if (at := text.find(part, end)) < 0:
            return
        start, end = text.rfind("\n", 0, at) + 1, text.find("\n", at)
        end = len(text) if end < 0 else end
        yield start, text[start:end]

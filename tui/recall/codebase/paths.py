"""Paths within a project, and what a path alone says: its language, and whose code it is.

Paths are relative to the project's root and written with `/`. The root is the empty string.
"""

import posixpath
import re
from collections.abc import Iterator

# Each language's family and suffixes. Files of one family can use each other's symbols.
_LANGUAGES = {
    "Python": ("python", "py pyi"),
    "TypeScript": ("javascript", "ts tsx mts cts"),
    "JavaScript": ("javascript", "js jsx mjs cjs"),
    "Astro": ("javascript", "astro"),
    "Svelte": ("javascript", "svelte"),
    "Vue": ("javascript", "vue"),
    "Go": ("go", "go"),
    "Rust": ("rust", "rs"),
    "C": ("c", "c h"),
    "C++": ("c", "cc cpp cxx hh hpp"),
    "Objective-C": ("c", "m mm"),
    "Swift": ("c", "swift"),
    "C#": ("dotnet", "cs"),
    "F#": ("dotnet", "fs"),
    "Groovy": ("jvm", "groovy"),
    "Java": ("jvm", "java"),
    "Kotlin": ("jvm", "kt kts"),
    "Scala": ("jvm", "scala"),
    "Dart": ("dart", "dart"),
    "Elixir": ("elixir", "ex exs"),
    "Lua": ("lua", "lua"),
    "PHP": ("php", "php"),
    "Ruby": ("ruby", "rb rake"),
    "Shell": ("shell", "sh bash zsh"),
    "Zig": ("zig", "zig"),
    "SQL": (None, "sql"),  # its symbols are not traced
}
_LANGUAGE_BY_SUFFIX = {
    suffix: name for name, (_, suffixes) in _LANGUAGES.items() for suffix in suffixes.split()
}
# Git pathspecs for the files that have a language family.
SOURCE_PATTERNS = tuple(
    f"*.{suffix}"
    for family, suffixes in _LANGUAGES.values()
    if family
    for suffix in suffixes.split()
)

_TEST = re.compile(
    r"(?:^|/)(?:tests?|__tests__|spec|e2e)/"
    r"|(?:^|/)(?:test_[^/]*\.py|conftest\.py|tests\.(?:py|rs))$|_test\.\w+$|\.(?:test|spec)\.\w+$"
)
_VENDORED = re.compile(
    r"(?:^|/)(?:_?vendor(?:ed)?|third[_-]party|_*fixtures_*|testdata|__mocks__)/"
)
_ARCHIVE = re.compile(r"(?i)(?:[^/:]+/)*[._]?archived?/")
_SIDE_CODE = re.compile(
    r"(?:^|/)(?:_*(?:tests?|specs?|mocks?|examples?|vendor|generated)_*|docs?|migrations|dist|build"
    r"|benchmarks?|node_modules|\.output|\.next)/|(?:^|/)(?:test_|conftest)|[._](?:test|spec|stories|min|d|pb)\.|\.pyi$"
)


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def name_of(path: str) -> str:
    return path.rpartition("/")[2]


def stem_of(path: str) -> str:
    """Return a file's name up to its first dot."""
    return name_of(path).partition(".")[0]


def join(*parts: str) -> str:
    joined = posixpath.normpath("/".join(filter(None, parts)))
    return "" if joined == "." else joined


def folders_above(path: str) -> Iterator[str]:
    """Yield the folders that hold a path, the nearest first and the root last."""
    while path:
        path = folder_of(path)
        yield path


def is_within(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(f"{folder}/")


def as_folder(path: str) -> str:
    """Write a folder for people to read: `src/db/`, or `./` for the root."""
    return f"{path or '.'}/"


def language_of(path: str) -> str | None:
    """Return the name of a source file's language, or None for any other file."""
    stem, _, suffix = path.rpartition(".")  # several times as quick as splitext
    return _LANGUAGE_BY_SUFFIX.get(suffix) if stem and stem[-1] != "/" else None


def language_family(path: str) -> str | None:
    """Return one name for all the languages that can share a symbol with this file."""
    language = language_of(path)
    return _LANGUAGES[language][0] if language else None


def is_test(path: str) -> bool:
    return bool(_TEST.search(path))


def is_test_case(path: str) -> bool:
    """Tell a file of tests from a test helper. Only Python's file names show the difference."""
    name = name_of(path)
    return is_test(path) and (not name.endswith(".py") or bool(re.search(r"^test|_test\.", name)))


def is_vendored(path: str) -> bool:
    """Tell whether a path lies in a folder of other people's code, or of fixtures."""
    return bool(_VENDORED.search(path))


def is_archived(path: str) -> bool:
    return bool(_ARCHIVE.match(path))


def is_side_code(path: str) -> bool:
    """Tell whether a file is a test, an example, vendored or generated: not the product itself."""
    return is_test(path) or is_vendored(path) or bool(_SIDE_CODE.search(path))

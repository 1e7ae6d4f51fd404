"""Telling a project's own subfolders from the fixtures, samples and copies that it carries."""

import os
import re
from collections.abc import Collection
from pathlib import Path, PurePosixPath

from recall.codebase.files import read_text
from recall.codebase.manifests import is_package_manifest
from recall.system.git import git

# Wider than `paths.is_vendored`: whatever lies in one of these is made up, or someone else's.
_FOREIGN = re.compile(
    r"/(?:[_.]?vendor(?:ed)?|(?:third|3rd)[_-]?party|bower_components|ios/pods"
    r"|(?:[^/]*[_.-])?fixtures?_*|test[_-]?(?:data|resources)|__(?:mocks|snapshots)__"
    r"|(?:sample|example|dummy|fake|mock|test)[_-](?:app|project|repo|workspace)s?"
    r"|[^/]*\{\{[^/]*|\.[^/]+/(?:skills|plugins|extensions)/[^/]+)/"
)
_TESTS = re.compile(r"_*(?:tests?|specs?|e2e|evals?|bench(?:marks?)?)_*")
_TEST_SUITE = re.compile(r"test|spec|e2e|end|integration|unit|perf|load|smoke|playwright|cypress")
_TEST_INPUT = re.compile(r"data|resources|assets|inputs?|golden|snapshots|projects|repos|dummy")
_TEMPLATES = re.compile(r"[_.]?(?:(?:project|app)[_-])?(?:template|scaffold|skeleton|starter)s?")
_TEMPLATE_SETTINGS = re.compile(r"(?:template|meta(?:data)?|manifest)\.(?:json|ya?ml|toml)")
_EXAMPLES = re.compile(r"_?(?:example|sample|demo|boilerplate)s?")
_PLACEHOLDER = re.compile(r"[{\[<] ?(?:your[ _-])?project[ _-]?name", re.IGNORECASE)
_LINGUIST_ATTRIBUTES = ("linguist-vendored", "linguist-generated")


def is_sample(root: Path, folder: str, file: str) -> bool:
    """Tell whether the agents' `file` for `folder` belongs to something else than the project.

    Both are relative to `root`. A file in `tests/` or `templates/` itself is about that folder.
    """
    if _FOREIGN.search(f"/{folder}/".lower()):
        return True
    parts = folder.split("/")
    for index, part in enumerate(map(str.lower, parts)):
        below = [name.lower() for name in parts[index + 1 :]]
        folders = [root.joinpath(*parts[:end]) for end in range(index + 1, len(parts) + 1)]
        if _TESTS.fullmatch(part):
            unknown = (path for path in folders[1:] if not _TEST_SUITE.search(path.name.lower()))
            if any(map(_TEST_INPUT.fullmatch, below)) or any(map(_is_package, unknown)):
                return True
        elif part in ("java", "kotlin", "scala") and "src" in parts[:index]:
            break  # com/example is a package's name
        elif (is_example := _EXAMPLES.fullmatch(part)) or _TEMPLATES.fullmatch(part):
            # templates/email/ holds pages; a folder with only Markdown is there to be copied.
            if below and (is_example or _holds_only_markdown(folders[-1])):
                return True
            if any(map(_is_package, folders)) or _PLACEHOLDER.search(read_text(root, file) or ""):
                return True
    return False


def marked_as_copies(root: Path, folders: Collection[str]) -> set[str]:
    """Pick the folders that .gitattributes calls vendored or generated as a whole."""
    above = {path for folder in folders for path in PurePosixPath(folder, "_").parents}
    files = (f"{path}/.gitattributes" for path in above)
    # Few projects use these attributes, and the others are spared a git process on each sync.
    if not any("linguist-" in (read_text(root, file) or "") for file in files):
        return set()
    # Asked about a made-up file, since a generated AGENTS.md is still the project's own.
    probes = ("_", *(f"{folder}/_" for folder in folders))
    fields = (git(root, "check-attr", "-z", *_LINGUIST_ATTRIBUTES, "--", *probes) or "").split("\0")
    answers = zip(fields[0::3], fields[2::3], strict=False)
    marked = {path for path, value in answers if value in ("set", "true")}
    return set() if "_" in marked else {path.removesuffix("/_") for path in marked}


def _names_in(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)  # noqa: PTH208 (only the names are needed)
    except OSError:
        return []


def _is_package(folder: Path) -> bool:
    return any(map(is_package_manifest, _names_in(folder)))


def _holds_only_markdown(folder: Path) -> bool:
    names = (name for name in _names_in(folder) if not _TEMPLATE_SETTINGS.fullmatch(name))
    return all(name.startswith(".") or name.endswith(".md") for name in names)

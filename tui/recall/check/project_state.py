"""The evidence that entries are checked against: a project's files, manifests and git history."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain

from recall.check.code_scan import ScanRequest, ScanResult, may_use_names
from recall.check.findings import Claim
from recall.check.known_packages import LOCK_FILES, canonical_name
from recall.codebase.files import FileTree, ProjectReader, list_tree
from recall.codebase.git_history import MAX_DIFFED_COMMITS, Commit, GitHistory
from recall.codebase.manifests import (
    MANIFEST_PATTERNS,
    Dependency,
    Manifest,
    is_manifest,
    manifest_paths,
    parse_manifest,
)
from recall.codebase.paths import SOURCE_PATTERNS, language_family
from recall.model.progress import Progress
from recall.text.decoding import decode

_MAX_FORMER_MANIFESTS = 4
_INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md")
_LARGE_TREE = 2_000
_BUDGETED_MANIFESTS = 4
_BUDGETED_SOURCES = 2
BUDGETED_COMMITS = 200


class ProjectState:
    """One checkout of a project. Each part is loaded when a rule first needs it.

    It is `budgeted` if the reader may open only a few files, as for `recall ask`. Then fewer
    manifests, sources and commits are read. Rules add to `wanted` before `scan_code` is called.
    """

    def __init__(
        self, reader: ProjectReader, progress: Progress, history: GitHistory | None = None
    ):
        self.root = reader.root
        self.reader = reader
        self.progress = progress
        self.wanted = ScanRequest()
        self.budgeted = reader.max_files is not None
        depth = BUDGETED_COMMITS if self.budgeted else MAX_DIFFED_COMMITS
        self.history = history or GitHistory(self.root, progress, depth)
        self._former: dict[tuple[Commit, str], Manifest] = {}

    @cached_property
    def tree(self) -> FileTree:
        return list_tree(self.root)

    @cached_property
    def paths(self) -> "PathIndex":
        return PathIndex((*self.tree.files, *self.tree.withheld))

    @cached_property
    def deleted(self) -> "PathIndex":
        return PathIndex(self.history.deletions)

    @cached_property
    def manifests(self) -> list[Manifest]:
        paths = manifest_paths(self.tree)
        within_budget = _BUDGETED_MANIFESTS if self.budgeted else len(paths)
        unread = (*paths[within_budget:], *filter(is_manifest, self.tree.withheld))
        return [
            *(parse_manifest(path, self.reader.read(path)) for path in paths[:within_budget]),
            *(parse_manifest(path, None) for path in unread),
        ]

    @cached_property
    def dependencies(self) -> dict[str, list[Dependency]]:
        """Map each canonical package name to its declarations."""
        declared: dict[str, list[Dependency]] = {}
        for manifest in self.manifests:
            for dependency in manifest.dependencies:
                declared.setdefault(canonical_name(dependency.name), []).append(dependency)
        return declared

    def lock_files(self, manager: str) -> list[str]:
        return [path for name in LOCK_FILES.get(manager, ()) for path in self.paths.ending_in(name)]

    def find_declaration(self, name: str) -> str | None:
        """Return where the project declares a package, or has a package manager's lock file."""
        declared = (f"{each.path}:{each.line}" for each in self.dependencies.get(name, ()))
        return next(chain(self.lock_files(name), declared), None)

    def has_all_manifests(self, ecosystem: str) -> bool:
        """Tell whether all of an ecosystem's manifests were read, so that an absence is real."""
        own = [manifest for manifest in self.manifests if manifest.ecosystem == ecosystem]
        return self.tree.complete and all(manifest.complete for manifest in own)

    def last_declared(self, name: str) -> Iterator[tuple[Commit, Manifest]]:
        """Yield each commit that removed a name from a manifest, with that manifest before it.

        The newest comes first.
        """
        for commit, path in self.dropped_words.get(name, ())[:_MAX_FORMER_MANIFESTS]:
            if (commit, path) not in self._former:
                text = decode(self.history.text_at(commit.parent, path).encode())
                self._former[commit, path] = parse_manifest(path, text)
            yield commit, self._former[commit, path]

    @cached_property
    def dropped_words(self) -> dict[str, list[tuple[Commit, str]]]:
        """Map each word that left a manifest, also in its canonical spelling, to where it left."""
        dropped: dict[str, list[tuple[Commit, str]]] = {}
        for hunk in self.history.hunks(MANIFEST_PATTERNS):
            if is_manifest(hunk.path):
                words = _names(hunk.removed) - _names(hunk.added)
                for word in words | set(map(canonical_name, words)):
                    places = dropped.setdefault(word, [])
                    if (hunk.commit, hunk.path) not in places[-1:]:
                        places.append((hunk.commit, hunk.path))
        return dropped

    @cached_property
    def _scanned_files(self) -> dict[str, bool]:
        """Map each file that may use a name to whether it is source code."""
        return {
            path: bool(language_family(path)) for path in filter(may_use_names, self.tree.files)
        }

    def scan_code(self) -> ScanResult:
        """Search the code, reading each file once. If budgeted, read only a few cited files."""
        request = self.wanted
        scan = ScanResult(unread=[path for path in self.tree.withheld if language_family(path)])
        if not request.symbols and not request.packages:
            return scan
        if len(self.tree.files) > _LARGE_TREE and not self.budgeted:
            self.history.prefetch(SOURCE_PATTERNS)  # git works while the files are read
        within_budget = sorted(request.cited_files)[:_BUDGETED_SOURCES]
        for path, is_source in self._scanned_files.items():
            self.progress.check()
            allowed = not self.budgeted or path in within_budget or path in self.reader.opened
            text = self.reader.read_and_forget(path) if allowed else None
            if text is not None:
                scan.add_file(request, path, text)
            elif is_source:
                scan.unread.append(path)
        return scan

    def named_before(self, claim: Claim, written: str, commit: Commit) -> bool | None:
        """Tell whether the claim's note had this name before a commit, which then made it false.

        Return None for a note that git does not track.
        """
        note = claim.ref.file
        if self.budgeted or note not in self.paths.files or note in self.history.untracked:
            return None
        folder, name = posixpath.split(note)
        former = (posixpath.join(folder, other) for other in _INSTRUCTION_FILES)
        # The note may have had another name or place then.
        for path in dict.fromkeys((note, *former, *self.deleted.ending_in(name)[:3])):
            if " ".join(written.split()) in " ".join(
                self.history.text_at(commit.parent, path).split()
            ):
                return True
        return False

    def said_before(self, claim: Claim, commit: Commit) -> bool:
        """Tell whether the claim's very words are older than a commit, and so cannot tell of it."""
        return bool(self.named_before(claim, claim.says, commit))


def _names(lines: list[str]) -> set[str]:
    """Return the words in these lines, and whole quoted keys such as `test:e2e`."""
    text = "\n".join(lines)
    return {*re.findall(r"[\w@][\w./-]*", text), *re.findall(r'"([\w:-]+)"', text)}


class PathIndex:
    """Files and their folders, found by any tail of their path, since entries shorten paths."""

    def __init__(self, files: Iterable[str]):
        self.files = set(files)
        self.folders: set[str] = set()
        for path in self.files:
            while (path := path.rpartition("/")[0]) and path not in self.folders:
                self.folders.add(path)
        self._by_name: dict[str, list[str]] = {}
        for path in (*self.files, *self.folders):
            self._by_name.setdefault(path.rpartition("/")[2], []).append(path)

    def __contains__(self, path: str) -> bool:
        return path in self.files or path in self.folders

    def ending_in(self, tail: str) -> list[str]:
        named = self._by_name.get(tail.rpartition("/")[2], ())
        return sorted(path for path in named if path == tail or path.endswith(f"/{tail}"))

"""A project's git history: changed, deleted and renamed files, and removed lines."""

import re
import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from recall.codebase.paths import name_of, stem_of
from recall.model.progress import Progress
from recall.model.text import shorten
from recall.system.git import git
from recall.system.secret_paths import is_secret_path

MAX_COMMITS = 20_000
MAX_DIFFED_COMMITS = 2_000
_MAX_DIFF_CHARACTERS = 100_000_000
_BATCH_SIZE = 100
_FEW_NAMES = 50
_FORMAT = "--format=%x01%h %as %s"
_PLAIN_DIFF = ("--relative", "--no-color", "--no-ext-diff", "--no-textconv")
_NAMES = (*_PLAIN_DIFF, "-z", "--name-only", "--no-renames")
_SETTINGS = (
    "protocol.allow=never",  # a partial clone must not fetch what it lacks
    "log.showSignature=false",
    "log.follow=false",
    "core.bigFileThreshold=2m",
)
# Files of these names come and go everywhere, so an added one is no sign of a move.
_COMMON_STEMS = ("index", "__init__", "mod", "main", "README", "page")
_NO_SECRETS = (":(exclude,icase,glob)**/*secret*", ":(exclude,icase,glob)**/*credentials*")


@dataclass(frozen=True, slots=True)
class Commit:
    """A commit, or without an `id` the uncommitted changes in the working tree."""

    id: str = ""
    date: str = ""
    subject: str = ""

    @classmethod
    def parse(cls, line: str) -> "Commit":
        return cls(*line.strip().split(" ", 2))

    @property
    def parent(self) -> str:
        return f"{self.id}^" if self.id else "HEAD"

    @property
    def label(self) -> str:
        return f"commit {self.id}" if self.id else "an uncommitted change"

    @property
    def citation(self) -> str:
        if not self.id:
            return self.label
        return f'{self.label} ({self.date}, "{shorten(self.subject, 60)}")'


@dataclass(slots=True)
class Hunk:
    """The lines that one commit removed from and added to one place in a file."""

    commit: Commit
    path: str
    removed: list[str] = field(default_factory=list)
    added: list[str] = field(default_factory=list)


def offline_git(root: Path, *arguments: str, timeout: float = 30) -> str | None:
    """Run git so that it never fetches, and the user's settings cannot reshape a log."""
    settings = (part for setting in _SETTINGS for part in ("-c", setting))
    return git(root, *settings, *arguments, timeout=timeout)


def split_log(log: str) -> Iterator[tuple[str, list[str]]]:
    """Split the output of `git log -z --format=%x01...` into each commit's head and its fields."""
    for record in log.split("\x01")[1:]:
        head, _, rest = record.partition("\0")
        yield head, _split_fields(rest)


def changed_files(root: Path, counts: Callable[[str], bool]) -> list[str] | None:
    """List the uncommitted and untracked files for which `counts` is true.

    If there are none, list those of the last commit. Return None if git cannot tell.
    """
    status = offline_git(
        root, "status", "--porcelain", "-z", "--untracked-files=all", "--no-renames"
    )
    if status is None:
        return None
    if uncommitted := [line[3:] for line in _split_fields(status) if counts(line[3:])]:
        return uncommitted
    options = ("-1", "-m", "--first-parent", "--root", "--name-only", "--no-renames", "--format=")
    return list(filter(counts, _split_fields(offline_git(root, "log", "-z", *options) or "")))


class GitHistory:
    """Cached queries of a repository. Without git, a repository or a commit, results are empty."""

    def __init__(self, root: Path, progress: Progress, max_diffed: int = MAX_DIFFED_COMMITS):
        self.root = root
        self._progress = progress
        self._max_diffed = max_diffed
        self._renames: dict[Commit, dict[str, str]] = {}
        self._outputs: dict[tuple[str, ...], Future[str]] = {}

    def run(self, *arguments: str) -> str:
        """Return a git command's output. Each command runs once, on the first thread to need it."""
        self._progress.check()
        mine: Future[str] = Future()
        output = self._outputs.setdefault(arguments, mine)
        if output is mine:
            mine.set_result(offline_git(self.root, *arguments) or "")
        return output.result()

    def walk(self, command: Sequence[str], paths: Sequence[str] = ()) -> str:
        """Run a command that lists the commits up to HEAD, the newest first."""
        return self.run(*command, "HEAD", "--", *paths)

    def log_of(self, ids: Sequence[str], options: Sequence[str], paths: Sequence[str] = ()) -> str:
        """Return the log of just these commits."""
        return self.run("log", "--no-walk=unsorted", *options, _FORMAT, *ids, "--", *paths)

    def prefetch(self, patterns: Iterable[str]) -> None:
        """Start the likeliest git commands on a thread, while the caller reads files.

        With 10,000 files they take 0.4 s of a check's 2 s.
        """
        background = GitHistory(self.root, Progress(), self._max_diffed)
        background._outputs = self._outputs

        def run_early() -> object:
            return background.deletions, next(background.hunks(patterns), None)

        threading.Thread(target=run_early, daemon=True).start()

    @property
    def is_shallow(self) -> bool:
        return self.run("rev-parse", "--is-shallow-repository").strip() == "true"

    @cached_property
    def deletions(self) -> dict[str, Commit]:
        """The last commit that deleted or renamed each path."""
        options = (*_NAMES, "--diff-filter=D")
        found = dict.fromkeys(_split_fields(self.run("diff", *options, "HEAD", "--")), Commit())
        log = self.walk(("log", *options, _FORMAT, f"^HEAD~{MAX_COMMITS}"))
        # That range is an error in a shorter history, which is then read whole.
        for commit, paths in _parse_log(log or self.walk(("log", *options, _FORMAT))):
            for path in paths:
                found.setdefault(path, commit)
        return found

    @cached_property
    def untracked(self) -> list[str]:
        return _split_fields(self.run("ls-files", "-z", "--others", "--exclude-standard"))

    @cached_property
    def on_other_branches(self) -> set[str]:
        """The paths added by commits that this checkout does not have."""
        options = (*_NAMES, "--diff-filter=A", _FORMAT)
        log = self.run("log", *options, f"-{MAX_DIFFED_COMMITS}", "--all", "--not", "HEAD")
        return {path for _, paths in _parse_log(log) for path in paths}

    def load_renames(self, commits: Iterable[Commit]) -> None:
        """Detect the renames in these commits. That compares contents, so it is done on demand."""
        options = (*_PLAIN_DIFF, "-z", "--name-status", "-M", "-l5000", "--diff-filter=ADR")
        new = {commit for commit in commits if commit not in self._renames}
        self._renames |= {commit: {} for commit in new}
        if Commit() in new:
            changes = _split_fields(self.run("diff", *options, "HEAD", "--"))
            self._renames[Commit()] = _parse_renames(changes, self.untracked)
        for batch in _batches([commit.id for commit in new if commit.id]):
            log = self.log_of(batch, options)
            self._renames |= {
                commit: _parse_renames(changes, []) for commit, changes in _parse_log(log)
            }

    def renamed_to(self, path: str) -> str | None:
        """Return the new name of a path in `deletions`, or None if it was really deleted."""
        commit = self.deletions[path]
        self.load_renames([commit])
        return self._renames[commit].get(path)

    def hunks(self, patterns: Iterable[str], naming: Collection[str] = ()) -> Iterator[Hunk]:
        """Yield the changes to matching files, newest first, beginning with the working tree.

        Those that have none of the names in `naming`, if a few are given, may be left out.
        """
        naming = naming if len(naming) <= _FEW_NAMES else ()
        paths = (*patterns, *_NO_SECRETS)
        options = (*_PLAIN_DIFF, "-p", "-U0", "-M", "--diff-filter=MDR", "--no-prefix")
        yield from self._parse_hunks(self.run("diff", *options, "HEAD", "--", *paths), naming)
        listed = self.walk(("rev-list", "--no-merges", f"-{self._max_diffed}"), paths)
        budget = _MAX_DIFF_CHARACTERS
        for batch in _batches(listed.split()[: self._max_diffed]):
            log = self.log_of(batch, options, paths)
            yield from self._parse_hunks(log, naming)
            if (budget := budget - len(log)) < 0:
                return

    def text_at(self, revision: str, path: str) -> str:
        return self.run("cat-file", "blob", f"{revision}:./{path}")

    def changed_in(self, commit: Commit) -> set[str]:
        """Return the paths that a commit changed."""
        if commit.id:
            return set(_split_fields(self.run("diff", *_NAMES, commit.parent, commit.id, "--")))
        return {*_split_fields(self.run("diff", *_NAMES, "HEAD", "--")), *self.untracked}

    def ignored(self, paths: Iterable[str]) -> set[str]:
        """Pick the paths that a .gitignore covers, whether or not they exist."""
        found: set[str] = set()
        for batch in _batches(sorted(paths)):
            found.update(self.run("check-ignore", "--no-index", "--", *batch).split("\n"))
        return found

    def _parse_hunks(self, log: str, naming: Collection[str]) -> Iterator[Hunk]:
        if naming and not (naming := [name for name in naming if name in log]):
            return
        commit, path = Commit(), ""
        for part in re.split(r"\n(?=\x01|diff --git |@@ )", log):
            if naming and part.startswith("@@") and not any(map(part.__contains__, naming)):
                continue
            self._progress.check()
            head, *lines = part.split("\n")
            if head.startswith("\x01"):
                commit = Commit.parse(head[1:])
            elif head.startswith("diff"):
                path = next((line[4:].rstrip("\t") for line in lines if line[:4] == "--- "), "")
            elif path and not is_secret_path(path):
                removed = [line[1:] for line in lines if line[:1] == "-"]
                yield Hunk(commit, path, removed, [line[1:] for line in lines if line[:1] == "+"])


def _batches(items: list[str]) -> Iterator[list[str]]:
    return (items[start : start + _BATCH_SIZE] for start in range(0, len(items), _BATCH_SIZE))


def _split_fields(output: str) -> list[str]:
    return [name for part in output.split("\0") if (name := part.strip("\n"))]


def _parse_log(log: str) -> Iterator[tuple[Commit, list[str]]]:
    return ((Commit.parse(head), fields) for head, fields in split_log(log))


def _parse_renames(changes: list[str], untracked: list[str]) -> dict[str, str]:
    """Collect git's renames, and each deleted file whose name occurs once among the added ones."""
    renames: dict[str, str] = {}
    by_name: dict[str, dict[str, list[str]]] = {}
    fields = iter([*changes, *(part for path in untracked for part in ("A", path))])
    for status in fields:
        path = next(fields, "")
        if status.startswith("R"):
            renames[path] = next(fields, "")
        else:
            by_name.setdefault(name_of(path), {}).setdefault(status, []).append(path)
    for name, paths in by_name.items():
        common = stem_of(name) in _COMMON_STEMS
        if not common and len(paths.get("D", ())) == len(paths.get("A", ())) == 1:
            renames[paths["D"][0]] = paths["A"][0]
    return renames

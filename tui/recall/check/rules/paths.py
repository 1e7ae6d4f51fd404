"""Finding files and folders that were deleted or renamed, or whose name fits several."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from recall.check.entry_text import ParsedEntry
from recall.check.findings import Claim, Finding, to_conflict
from recall.check.project_state import PathIndex, ProjectState, ScanResult
from recall.check.rules.ambiguity import (
    MAX_NAMESAKES,
    context_words,
    is_disambiguated,
    several_places_finding,
)
from recall.check.rules.base import CodeRule
from recall.codebase.git_history import Commit
from recall.codebase.paths import is_side_code, language_family
from recall.model.conflict import Conflict, ConflictKind, Fix, Severity
from recall.system.secret_paths import inside, is_secret_path

_POINTS_AT = re.compile(
    r"\b(?:see|(?:is|are|lives?|sits?|defined|implemented|configured|handled|found|kept|set)"
    r" (?:in|at|under))$"
)
_REFERS_TO = re.compile(r"\b(?:see|in|to|edit|open|check|look at)$")
_CONVENTIONAL = re.compile(r"(?:index|__init__|__main__|mod|lib|main|conftest|page|layout|route)\.")
_MAX_RENAMES = 8


@dataclass(frozen=True, slots=True)
class _PathClaim(Claim):
    written: str
    pointed_at: bool
    base_folder: str  # the folder of the file that the entry mirrors
    named: frozenset[str]  # everything that the entry names


class PathRule(CodeRule):
    def __init__(self, project: ProjectState):
        super().__init__(project)
        self._missing: list[_PathClaim] = []
        self._ambiguous: list[Conflict] = []

    def collect(self, parsed: ParsedEntry) -> None:
        base_folder = posixpath.dirname(parsed.ref.location)
        named = frozenset(mention.name for mention in parsed.mentions)
        for mention in parsed.claimed_mentions:
            path = mention.name
            if path.startswith("../") and parsed.entry.origin:
                path = posixpath.normpath(posixpath.join(base_folder, path))
            if not mention.is_path or path in self.project.paths or ".." in path.split("/"):
                continue
            pointed_at = bool(_POINTS_AT.search(mention.before))
            says = mention.sentence.text
            ref = parsed.ref_at(mention.sentence, mention.start, mention.end)
            claim = _PathClaim(ref, path, says, mention.written, pointed_at, base_folder, named)
            namesakes = self.project.paths.ending_in(path)
            if "/" in path or not namesakes:
                self._missing.append(claim)
            elif (pointed_at or _REFERS_TO.search(mention.before)) and (
                finding := _several_files(parsed, claim, namesakes)
            ):
                self._ambiguous.append(to_conflict(claim, finding))

    def conflicts(self, scan: ScanResult) -> Iterator[Conflict]:
        yield from self._ambiguous
        missing = [claim for claim in self._missing if not self._may_exist(claim)]
        if not missing or not self.project.tree.complete:
            return
        history = self.project.history
        former = {claim.name: self._former_path(claim.name) for claim in missing}
        history.load_renames(
            history.deletions[p] for p in former.values() if p in history.deletions
        )
        findings = [
            (claim, former[claim.name] or claim.name, finding)
            for claim in missing
            if (finding := self._finding(claim, former[claim.name]))
        ]
        # A path that git ignores may be on other machines, though it is not here.
        suspects = {path for _, path, _ in findings}
        ignored = history.ignored(suspects | {f"{p}/" for p in suspects & self._deleted.folders})
        for claim, path, finding in findings:
            if ignored.isdisjoint({path, f"{path}/"}):
                yield to_conflict(claim, finding)

    @cached_property
    def _deleted(self) -> PathIndex:
        return PathIndex(self.project.history.deletions)

    def _may_exist(self, claim: _PathClaim) -> bool:
        """Tell whether a path exists or cannot be checked: a secret file, or one in a submodule."""
        self.project.progress.check()
        root, path = self.project.root, claim.name
        folders = ("/".join(path.split("/")[:depth]) for depth in range(1, path.count("/") + 1))
        if is_secret_path(path) or any(folder in self.project.paths.files for folder in folders):
            return True
        places = (inside(root, posixpath.join(base, path)) for base in {"", claim.base_folder})
        return any(place and os.path.lexists(place) for place in places)

    def _former_path(self, name: str) -> str | None:
        """Find the deleted path that a name stands for, in full or by its tail."""
        if name in self._deleted and not (name in self._deleted.folders and "." in name):
            return name
        candidates = self._deleted.ending_in(name)
        # The tail of a folder's path is too often plain prose, such as "client/server".
        only = candidates[0] if len(candidates) == 1 else None
        usable = only in self._deleted.files and not (is_side_code(only) and "/" not in name)
        return only if usable else None

    def _finding(self, claim: _PathClaim, former: str | None) -> Finding | None:
        self.project.progress.check()
        elsewhere = self.project.paths.ending_in(claim.name)
        if former is None:
            return None if elsewhere else self._never_existed(claim)
        follow = self._follow_file if former in self._deleted.files else self._follow_folder
        commit, new = follow(former)
        # An entry that also gives the new path knows of the change.
        if new in claim.named or (elsewhere and (former != claim.name or new not in elsewhere)):
            return None
        if new:
            return _rename_finding(claim, former, commit, new)
        return Finding(
            kind=ConflictKind.FILE_DELETED,
            severity=Severity.HIGH,
            description=f"{former} was deleted in {commit.label}.",
            source_path=former,
            source_shows=f"Deleted in {commit.citation}.",
            minimal_fix=f"Remove the reference to {claim.written}, or archive the entry.",
        )

    def _follow_file(self, path: str) -> tuple[Commit, str | None]:
        """Return the commit that first moved a file and its path now, or its deletion and None."""
        history = self.project.history
        first = commit = history.deletions[path]
        for _ in range(_MAX_RENAMES):
            path = history.renamed_to(path) or ""
            if path in self.project.paths:
                return first, path
            if path not in history.deletions:
                break
            commit = history.deletions[path]
        return commit, None

    def _follow_folder(self, folder: str) -> tuple[Commit, str | None]:
        """Do the same for a folder. It moved if most of its last files went to one other folder."""
        deletions = self.project.history.deletions
        files = [path for path in deletions if path.startswith(f"{folder}/")]
        last = [path for path in files if deletions[path] == deletions[files[0]]]
        homes: Counter[str] = Counter()
        for path in last:
            tail, new = path.removeprefix(folder), self._follow_file(path)[1]
            if new and new.endswith(tail):
                homes[new.removesuffix(tail)] += 1
        moved = [home for home, files_there in homes.items() if files_there * 2 > len(last)]
        return deletions[files[0]], moved[0] if moved else None

    def _never_existed(self, claim: _PathClaim) -> Finding | None:
        """Report a path without history only if it is a plain pointer into a real folder."""
        folder = posixpath.dirname(claim.name)
        if not (claim.pointed_at and folder and language_family(claim.name)):
            return None
        real_folder = inside(self.project.root, folder)
        if not (real_folder and os.path.isdir(real_folder)):  # noqa: PTH112 (Path's can raise)
            return None
        if claim.name in self.project.history.on_other_branches:
            return None
        return Finding(
            kind=ConflictKind.FILE_DELETED,
            severity=Severity.MEDIUM,
            description=f"{claim.name} does not exist.",
            source_path=f"{folder}/",
            source_shows="No such file, and no history here that says what became of it.",
            minimal_fix=f"Correct the path {claim.name}, or say that the file is only planned.",
        )


def _rename_finding(claim: _PathClaim, former: str, commit: Commit, new: str) -> Finding:
    spelled_relative = claim.name not in claim.written.replace("\\", "/")
    replacement = posixpath.relpath(new, claim.base_folder) if spelled_relative else new
    return Finding(
        kind=ConflictKind.FILE_RENAMED,
        # A file that only moved deeper is still found by the old path's words.
        severity=Severity.MEDIUM if new.endswith(f"/{claim.name}") else Severity.HIGH,
        description=f"{former} was renamed in {commit.label} and is now {new}.",
        source_path=new,
        source_shows=f"{former} → {new}, since {commit.citation}.",
        minimal_fix=f"Replace {claim.written} with {replacement}.",
        fix=Fix(claim.written, replacement),
    )


def _several_files(parsed: ParsedEntry, claim: _PathClaim, namesakes: list[str]) -> Finding | None:
    files = [path for path in namesakes if not is_side_code(path)]
    if not 1 < len(files) <= MAX_NAMESAKES or not language_family(claim.name):
        return None
    if _CONVENTIONAL.match(claim.name) or is_disambiguated(claim, context_words(parsed), files):
        return None
    return several_places_finding(claim, files)

"""Finding files and folders that were deleted or renamed, or whose name fits several."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from recall.check.code_scan import ScanResult
from recall.check.entry_text import ParsedEntry
from recall.check.findings import Finding, to_conflict
from recall.check.mentions import Mention
from recall.check.project_state import PathIndex, ProjectState
from recall.check.rules.ambiguity import (
    MAX_NAMESAKES,
    context_words,
    is_disambiguated,
    several_places_finding,
)
from recall.check.rules.base import CodeRule, listed
from recall.check.rules.path_claim import PathClaim
from recall.check.sentence import Style
from recall.codebase.git_history import Commit
from recall.codebase.paths import (
    as_folder,
    folder_of,
    folders_above,
    is_archived,
    is_side_code,
    is_within,
    join,
    language_family,
    name_of,
)
from recall.model.conflict import Conflict, ConflictKind, Fix, Severity
from recall.system.secret_paths import inside, is_secret_path

_REFERS_TO = re.compile(r"\b(?:see|in|to|edit|open|check|look at)$")
_CONVENTIONAL = re.compile(r"(?:index|__init__|__main__|mod|lib|main|conftest|page|layout|route)\.")
_IS_SHARED = re.compile(r"\.(?:example|sample|template)$")
_NO_HISTORY = "No such file, and no history here that says what became of it."
_MAX_UNTRACED = 8
_MAX_RENAMES = 8
_MIN_REAL_PEERS = 2


class PathRule(CodeRule):
    def __init__(self, project: ProjectState):
        super().__init__(project)
        self._missing: list[PathClaim] = []
        self._ambiguous: list[Conflict] = []

    def collect(self, parsed: ParsedEntry) -> None:
        # An agent's own memory lies outside the project, and its links lead to its other notes.
        is_outside = os.path.isabs(parsed.ref.file)  # noqa: PTH117
        paths, base_folder = self.project.paths, "" if is_outside else folder_of(parsed.ref.file)
        named = frozenset(mention.name for mention in parsed.mentions)
        mentions = [
            (mention, self._path_of(mention, base_folder if parsed.entry.origin else None))
            for mention in parsed.possible_mentions
            if mention.is_path and not (is_outside and mention.is_link)
        ]
        distinct = {path for _, path in mentions}
        real = sum(bool(paths.ending_in(path)) for path in distinct)
        for mention, path in mentions:
            if path in paths or path[0] == "/" or ".." in path.split("/"):
                continue
            sentence = mention.sentence
            claim = PathClaim(
                parsed.ref_at(sentence, mention.start, mention.end),
                path,
                sentence.text,
                is_doubted=mention.is_doubted,
                mention=mention,
                base_folder=base_folder,
                named=named,
                among_real=real >= max(_MIN_REAL_PEERS, len(distinct) / 2),
            )
            namesakes = paths.ending_in(path)
            # A tree gives a name's place, and a file that went to an archive is as good as gone.
            if "/" in path or claim.style is Style.TREE or all(map(is_archived, namesakes)):
                self._missing.append(claim)
            elif (
                (claim.pointed_at or _REFERS_TO.search(mention.before))
                and not claim.is_doubted
                and (finding := _several_files(parsed, claim, namesakes))
            ):
                self._ambiguous.append(to_conflict(claim, finding))

    def conflicts(self, scan: ScanResult) -> Iterator[Conflict]:
        yield from self._ambiguous
        missing = [claim for claim in self._missing if not self._may_exist(claim)]
        if not missing or not self.project.tree.complete:
            return
        history = self.project.history
        formers = [self._former_path(claim) for claim in missing]
        history.load_renames(history.deletions[p] for p in formers if p in history.deletions)
        findings = [
            (claim, [former] if former else self._places_of(claim), finding)
            for claim, former in zip(missing, formers, strict=True)
            if (finding := self._finding(claim, former))
        ]
        # A path that git ignores may be on other machines, though it is not here.
        # One path behind a link or in a submodule would fail git's answer for all.
        files = self.project.paths.files
        suspects = {path for _, places, _ in findings for path in places}
        suspects = {path for path in suspects if files.isdisjoint(folders_above(path))}
        folders = {f"{path}/" for path in suspects if path not in history.deletions}
        ignored = history.ignored(suspects | folders)
        ignored = {path.rstrip("/") for path in ignored}
        untraced: dict[str, list[tuple[PathClaim, Finding]]] = {}
        for claim, places, finding in findings:
            if not ignored.isdisjoint(places):
                continue
            if finding.source_shows.startswith(_NO_HISTORY):
                untraced.setdefault(claim.ref.file, []).append((claim, finding))
            else:
                yield to_conflict(claim, finding)
        for in_one_note in untraced.values():
            yield from _few_or_one(in_one_note)

    def _path_of(self, mention: Mention, base_folder: str | None) -> str:
        path = mention.name
        if path.startswith("../") and base_folder is not None:
            return posixpath.normpath(posixpath.join(base_folder, path))
        top, _, rest = path.partition("/")
        if not top:  # `/src/a.py` starts at the root, and `/api/users` is no file
            is_file = "." in name_of(rest) and rest.partition("/")[0] in self.project.paths.folders
            return rest if is_file or rest in self.project.deleted else path
        # A tree often starts at the name of the repository, or at some "project-root".
        if mention.sentence.style is Style.TREE and rest:
            is_only_at_root = rest in self.project.paths and top not in self.project.paths
            is_root = is_only_at_root and not self._was_ever(path)
            return rest if is_root or not self._was_ever(top) else path
        return path

    def _was_ever(self, tail: str) -> bool:
        return bool(self.project.paths.ending_in(tail) or self.project.deleted.ending_in(tail))

    def _may_exist(self, claim: PathClaim) -> bool:
        """Tell whether a path exists or cannot be checked: a secret file, or one in a submodule."""
        self.project.progress.check()
        root, path = self.project.root, claim.name
        if any(manifest.name == path for manifest in self.project.manifests):
            return True
        is_private = is_secret_path(path) and not _IS_SHARED.search(path)
        if is_private or not self.project.paths.files.isdisjoint(folders_above(path)):
            return True
        bases = ("", *folders_above(f"{claim.base_folder}/"))
        places = (inside(root, posixpath.join(base, path)) for base in dict.fromkeys(bases))
        return any(place and os.path.lexists(place) for place in places)

    def _former_path(self, claim: PathClaim) -> str | None:
        """Find the deleted path that a name stands for, in full or by its tail."""
        deleted, name = self.project.deleted, claim.name
        for path in claim.whole_paths:
            if path in deleted and path not in self.project.paths:
                return path
        is_bare = "/" not in name
        candidates = [
            path
            for path in deleted.ending_in(name)
            if (path in deleted.files or (claim.is_folder if is_bare else claim.is_marked))
            and not (
                (is_bare or "node_modules/" in path or (path in deleted.files and "." not in name))
                and is_side_code(path)
                and not is_side_code(name)
            )
            and path not in self.project.paths
            and claim.may_shorten(path)
        ]
        if is_bare and (_CONVENTIONAL.match(name) or len(candidates) > MAX_NAMESAKES):
            return None
        return min(candidates, key=self._age, default=None)

    def _age(self, deleted: str) -> int:
        """Rank a deleted file or folder, the most recently deleted first."""
        paths = enumerate(self.project.history.deletions)
        return next(rank for rank, path in paths if is_within(path, deleted))

    def _finding(self, claim: PathClaim, former: str | None) -> Finding | None:
        self.project.progress.check()
        elsewhere = self.project.paths.ending_in(claim.name)
        if former is None:
            return None if elsewhere else self._never_existed(claim)
        is_file = former in self.project.deleted.files
        commit, new = (self._follow_file if is_file else self._follow_folder)(former)
        # An entry that also gives the new path knows of the change.
        if new in claim.named or (elsewhere and (former != claim.name or new not in elsewhere)):
            return None
        if elsewhere and self.project.named_before(claim, claim.written, commit) is False:
            return None  # it only moved deeper, and the note shortens its new path
        # A part of a path that was written after the deletion may well mean another file.
        is_bare, is_tail = "/" not in claim.name, former not in claim.whole_paths
        came_later = (is_bare or is_tail) and (
            self.project.named_before(claim, claim.written, commit) is False
        )
        is_common = is_bare and not claim.has_several_words
        if is_bare and is_file and "create " in claim.mention.before:
            return None  # a name for a new file
        if came_later and is_common:
            return None
        is_bare_folder = is_bare and is_tail and not is_file
        needs_proof = claim.is_doubted or (is_bare_folder and is_common)
        if needs_proof and not self.project.said_before(claim, commit):
            return None
        finding = (
            _rename_finding(claim, former, commit, new)
            if new
            else _deletion_finding(claim, former, commit)
        )
        return (
            replace(finding, severity=Severity.MEDIUM) if came_later or is_bare_folder else finding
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

    def _places_of(self, claim: PathClaim) -> list[str]:
        """List where a path could be, if it leads into a real folder. Shorter places come first."""
        paths, name = self.project.paths, claim.name
        if claim.mention.is_link and "." in name_of(name):
            return list(claim.whole_paths)
        if "/" not in name:
            return list(claim.whole_paths) if claim.heads_an_item or claim.is_run else []
        # A file of code may also lie in a folder that is missing.
        for folder in list(folders_above(name))[: None if language_family(name) else 1]:
            if homes := [home for home in paths.ending_in(folder) if home in paths.folders]:
                places = (home + name.removeprefix(folder) for home in sorted(homes, key=len))
                return [*places, join(claim.base_folder, name)]
        return []

    @cached_property
    def _loosely_spelled(self) -> PathIndex:
        """Index the files in lower case and without their suffixes, as imports name them."""
        lower = [path.lower() for path in self.project.paths.files]
        return PathIndex((*lower, *(posixpath.splitext(path)[0] for path in lower)))

    def _misspelt(self, claim: PathClaim) -> str | None:
        """Find a file in the named folder whose name differs by a letter: `task.md`, `tasks.md`."""
        folder, name = posixpath.split(claim.name)
        is_file = re.fullmatch(r"\D{4,}\.[a-z]+", name)  # numbered files differ by a digit anyway
        if claim.is_doubted or claim.ref.is_design or not (claim.is_marked and is_file):
            return None
        beside = self._files_by_folder.get(folder, ()) if folder else ()
        from rapidfuzz.distance.OSA import distance  # slow to load, and seldom needed

        return next((path for path in beside if distance(name_of(path), name) == 1), None)

    @cached_property
    def _files_by_folder(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self.project.tree.files:
            found.setdefault(posixpath.dirname(path), []).append(path)
        return found

    def _never_existed(self, claim: PathClaim) -> Finding | None:
        """Report a path without history if it leads into a real folder, and is surely meant."""
        near = self._misspelt(claim)
        places = self._places_of(claim) if near or claim.is_surely_a_file_here else []
        if not places or self._loosely_spelled.ending_in(claim.name.lower()):
            return None
        if not self.project.history.on_other_branches.isdisjoint(places):
            return None
        folders = self.project.paths.folders
        folder = next((above for above in folders_above(places[0]) if above in folders), "")
        namesakes = [near] if near else self.project.paths.ending_in(name_of(claim.name))
        hint = f" There is {namesakes[0]}." if len(namesakes) == 1 else ""
        return Finding(
            kind=ConflictKind.FILE_DELETED,
            severity=Severity.MEDIUM,
            description=f"{claim.name} does not exist.",
            source_path=as_folder(folder),
            source_shows=_NO_HISTORY + hint,
            minimal_fix=f"Correct the path {claim.name}, or say that the file is only planned.",
        )


def _few_or_one(found: list[tuple[PathClaim, Finding]]) -> list[Conflict]:
    """Make one finding of a note's many paths that never existed: it draws what was not built."""
    if len(found) > _MAX_UNTRACED:
        claim, finding = found[0]
        names = listed(list(dict.fromkeys(each.name for each, _ in found)), 3)
        advice = "Correct these paths, or say that they are only planned."
        found = [
            (claim, replace(finding, description=f"{names} do not exist.", minimal_fix=advice))
        ]
    return [to_conflict(*pair) for pair in found]


def _deletion_finding(claim: PathClaim, former: str, commit: Commit) -> Finding:
    return Finding(
        kind=ConflictKind.FILE_DELETED,
        severity=Severity.HIGH,
        description=f"{former} was deleted in {commit.label}.",
        source_path=former,
        source_shows=f"Deleted in {commit.citation}.",
        minimal_fix=f"Remove the reference to {claim.written}, or archive the entry.",
    )


def _rename_finding(claim: PathClaim, former: str, commit: Commit, new: str) -> Finding:
    is_beside = claim.mention.is_link and former != claim.name and claim.base_folder
    is_relative = claim.written.startswith("..") or is_beside
    replacement = posixpath.relpath(new, claim.base_folder) if is_relative else new
    fix: Fix | None = Fix(claim.written, replacement)
    if claim.style is Style.TREE:  # where only a name can be changed, and not a place
        in_place = posixpath.dirname(new) == posixpath.dirname(former) and "/" not in claim.written
        fix = Fix(claim.written, posixpath.basename(new)) if in_place else None
    return Finding(
        kind=ConflictKind.FILE_RENAMED,
        # A file that only moved deeper is still found by the old path's words.
        severity=Severity.MEDIUM if new.endswith(f"/{claim.name}") else Severity.HIGH,
        description=f"{former} was renamed in {commit.label} and is now {new}.",
        source_path=new,
        source_shows=f"{former} → {new}, since {commit.citation}.",
        minimal_fix=f"Replace {fix.old} with {fix.new}." if fix else f"Draw {new} in its place.",
        fix=fix,
    )


def _several_files(parsed: ParsedEntry, claim: PathClaim, namesakes: list[str]) -> Finding | None:
    files = [path for path in namesakes if not (is_side_code(path) or is_archived(path))]
    if not 1 < len(files) <= MAX_NAMESAKES or not language_family(claim.name):
        return None
    if _CONVENTIONAL.match(claim.name) or is_disambiguated(claim, context_words(parsed), files):
        return None
    return several_places_finding(claim, files)

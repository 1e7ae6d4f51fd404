"""Running the checks: entries against their project's code, and against each other."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from recall.check.contradictions import ContradictionFinder
from recall.check.duplicates import find_duplicates
from recall.check.entry_text import MAX_CHARACTERS, ParsedEntry, is_current
from recall.check.note_files import NoteFile
from recall.check.project_state import ProjectState
from recall.check.rules.ambiguity import VaguenessRule
from recall.check.rules.branches import BranchRule
from recall.check.rules.commands import CommandRule
from recall.check.rules.moments import MomentRule
from recall.check.rules.packages import PackageRule
from recall.check.rules.paths import PathRule
from recall.check.rules.pins import PinRule
from recall.check.rules.releases import ReleaseRule
from recall.check.rules.symbols import SymbolRule
from recall.check.statements import EntryProfile
from recall.codebase.files import ProjectReader
from recall.model.conflict import Conflict, ConflictKind, merge_copies, worst_first
from recall.model.entry import Entry
from recall.model.progress import Progress
from recall.model.view import Filters, Project, Scope
from recall.store import conflicts, entries, projects
from recall.store.connection import Database

_MAX_FILE_BYTES = 32 * 1024 * 1024
BACKGROUND_ENTRIES = 5_000
BACKGROUND_CHARACTERS = 5_000_000
_BATCH = 100
_RULES = (
    PackageRule,
    PathRule,
    SymbolRule,
    CommandRule,
    BranchRule,
    VaguenessRule,
    MomentRule,
    ReleaseRule,
    PinRule,
)


@dataclass(slots=True)
class CheckReport:
    """The result of a run.

    A conflict that several files share is listed once, with its `copies`.
    `without_checkout` and `shallow` name the projects whose code or history was missing.
    `changed` says that the store's open conflicts are not what they were before.
    """

    conflicts: list[Conflict] = field(default_factory=list)
    checked: int = 0
    without_checkout: list[str] = field(default_factory=list)
    shallow: list[str] = field(default_factory=list)
    changed: bool = False


def check(
    db: Database,
    scope: Scope,
    here: Project | None = None,
    progress: Progress | None = None,
    in_files: Sequence[Entry] = (),
) -> CheckReport:
    """Check every active entry in scope, and store the conflicts.

    `here` is the user's current checkout, which is preferred to any other of that project.
    `in_files` are the mirrors that were changed or hidden here, as agents still read them.
    """
    ids = entries.matching_ids(db, Filters(scope=scope, superseded=False))
    return _check_stored(db, ids, here, progress or Progress(), in_files)


def refresh(
    db: Database,
    scope: Scope,
    progress: Progress | None = None,
    here: Project | None = None,
    in_files: Sequence[Entry] = (),
) -> CheckReport:
    """Check the most recently changed entries only, as the screen does in the background."""
    return _check_stored(db, _recent_ids(db, scope), here, progress or Progress(), in_files)


def check_paths(db: Database, name: str, root: Path, in_files: Sequence[Entry] = ()) -> None:
    """Check a project only for deleted and renamed files, in a fraction of a full check's time."""
    progress = Progress()
    project = _open_project(root, progress)
    rule = PathRule(project)
    recent = [*entries.many(db, _recent_ids(db, Scope.only(name)), MAX_CHARACTERS), *in_files]
    for parsed in _parse(recent, project, progress):
        rule.collect(parsed)
    revisions = {entry.id: entry.revision for entry in recent}
    kinds = (ConflictKind.FILE_DELETED, ConflictKind.FILE_RENAMED)
    found = [each for each in rule.conflicts(project.scan_code()) if each.kind in kinds]
    conflicts.save_run(db, revisions, conflicts.undismissed(db, found), kinds)


def check_entries(
    given: Iterable[Entry], project: ProjectState | None, db: Database | None = None
) -> list[Conflict]:
    """Check a few entries or unsaved passages within the project's budget, and store nothing.

    All but global entries are compared with the project. With `db`, dismissed conflicts
    are left out.
    """
    given, progress = list(given), Progress()
    shared = (entry for entry in given if entry.project_id is None and entry.id)
    own = (entry for entry in given if entry.project_id is not None or not entry.id)
    found, global_profiles = _check_project(shared, None, [], progress)
    found += _check_project(own, project, global_profiles, progress)[0]
    return sorted(conflicts.undismissed(db, found) if db else found, key=worst_first)


def check_unsaved(
    db: Database, given: Iterable[Entry], root: Path, progress: Progress
) -> list[Conflict]:
    """Check one project's entries in full, as they are given, and store nothing."""
    found = _check_project(given, _open_project(root, progress), [], progress)[0]
    return conflicts.undismissed(db, found)


def _recent_ids(db: Database, scope: Scope) -> list[int]:
    ids = entries.matching_ids(db, Filters(scope=scope, superseded=False), limit=BACKGROUND_ENTRIES)
    return entries.ids_within_size(db, ids, BACKGROUND_CHARACTERS, MAX_CHARACTERS)


def _open_project(root: Path, progress: Progress) -> ProjectState:
    return ProjectState(ProjectReader(root, max_bytes=_MAX_FILE_BYTES), progress)


def _check_stored(
    db: Database,
    ids: list[int],
    here: Project | None,
    progress: Progress,
    in_files: Sequence[Entry],
) -> CheckReport:
    """Check one project at a time, so that only its entries and files are in memory."""
    roots = projects.checkouts(db) | ({here.name: here.root} if here else {})
    revisions = {entry.id: entry.revision for entry in in_files}

    def read(name: str, some: list[int]) -> Iterator[Entry]:
        yield from (entry for entry in in_files if (entry.project_id or "") == name)
        for start in range(0, len(some), _BATCH):
            for entry in entries.many(db, some[start : start + _BATCH], MAX_CHARACTERS):
                revisions[entry.id] = entry.revision
                yield entry
            progress.report(len(revisions), report.checked)

    report = CheckReport(checked=len({*ids, *revisions}))
    by_project = {e.project_id or "": list[int]() for e in in_files}
    by_project |= entries.ids_by_project(db, ids)
    found, global_profiles = _check_project(read("", by_project.pop("", [])), None, [], progress)
    for name, own in sorted(by_project.items()):
        project = _open_project(roots[name], progress) if name in roots else None
        if project is None:
            report.without_checkout.append(name)
        elif project.history.is_shallow:
            report.shallow.append(name)
        found += _check_project(read(name, own), project, global_profiles, progress)[0]
    # A detached mirror is checked twice, as it is here and in its file, and is no pair.
    found = conflicts.undismissed(db, (each for each in found if each.entry_id != each.other_id))
    if not db.read_only or db.private_copy:
        report.changed = conflicts.save_run(db, revisions, found)
    report.conflicts = merge_copies(found)
    return report


def _parse(
    given: Iterable[Entry], project: ProjectState | None, progress: Progress
) -> Iterator[ParsedEntry]:
    """Parse the entries that are about the present, each mirror together with its file."""
    open_note = lru_cache(maxsize=16)(NoteFile)
    for entry in given:
        origin = entry.origin if entry.mirrored and entry.id else None
        file = open_note(origin.path) if origin and origin.is_note else None
        if is_current(entry, file):
            yield ParsedEntry(entry, project.root if project else None, progress, file)


def _check_project(
    given: Iterable[Entry],
    project: ProjectState | None,
    global_profiles: list[EntryProfile],
    progress: Progress,
) -> tuple[list[Conflict], list[EntryProfile]]:
    """Return the conflicts and the profiles of one project's entries, or of the global ones.

    An entry can duplicate a global one, but not contradict it: a project may overrule those.
    """
    rules = [rule(project) for rule in _RULES] if project else []
    contradictions = ContradictionFinder(progress)
    profiles: list[EntryProfile] = []
    for parsed in _parse(given, project, progress):
        profiles.append(profile := EntryProfile.of(parsed))
        contradictions.add(parsed, profile)
        for rule in rules:
            progress.check()
            rule.collect(parsed)
    if not profiles:
        return [], []

    own = {profile.ref.location for profile in profiles}
    duplicates = find_duplicates([*global_profiles, *profiles], progress)
    found = [conflict for conflict in duplicates if conflict.memory_path in own]
    repeated = {conflict.memory_path for conflict in found}
    if project:
        scan = project.scan_code()
        found += (conflict for rule in rules for conflict in rule.conflicts(scan))
    # A sentence that the manifests have refuted needs no second finding.
    refuted = {
        (c.memory_path, c.memory_says) for c in found if c.kind is ConflictKind.DEPENDENCY_DROPPED
    }
    pairs = contradictions.conflicts(project, repeated)
    found += (pair for pair in pairs if (pair.memory_path, pair.memory_says) not in refuted)
    first_by_key = {conflict.key: conflict for conflict in reversed(found)}
    return list(first_by_key.values()), profiles

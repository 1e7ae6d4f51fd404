"""Bringing memory in and out: sync, import, export and backup.

The readers are slow to load, so each use case imports what it needs.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from recall.model.conversation import SOURCE_NAME
from recall.model.errors import InvalidInput, saying_what_was_done
from recall.model.progress import Progress
from recall.model.text import count
from recall.model.view import Filters, Scope
from recall.sources.protocol import Source
from recall.sources.readers.foreign_db import open_store_copy
from recall.sources.sync.report import SourceState, SyncReport
from recall.store import backups, metadata, projects, steps
from recall.store.connection import translate_errors
from recall.store.conversations.opening import file_of, path_beside
from recall.system.config import Config
from recall.system.files import default_backup_path, expanded
from recall.system.git import git
from recall.workspace import conversation_sync
from recall.workspace.core import Workspace

if TYPE_CHECKING:
    from recall.sources.transfer.exporting import Exported, ExportFormat
    from recall.sources.transfer.importing import ImportOptions

_CHECKED_HEADS = "paths_checked_at"


@contextmanager
def dry_run_copy(path: Path, config: Config) -> Iterator[Workspace]:
    """Open a throwaway copy of the store, so that a dry run is the real thing."""
    with open_store_copy(path) as db:
        yield Workspace(db, config)


def has_sources(workspace: Workspace) -> bool:
    from recall.sources.sync import survey as source_status

    found = source_status.has_sources(workspace.db, workspace.config, workspace.project)
    return found or any(state.accepted is None for state in conversation_sync.survey(workspace))


def undecided_here(workspace: Workspace) -> int:
    from recall.sources.sync import survey as source_status

    return source_status.undecided_here(workspace.db, workspace.config, workspace.project)


def survey(workspace: Workspace, progress: Progress) -> list[SourceState]:
    """List every source on this machine with its size and problems, and mirror nothing."""
    from recall.sources.sync import survey as source_status

    states = source_status.survey(workspace.db, workspace.config, workspace.project, progress)
    return conversation_sync.survey(workspace) + states


def sync(
    workspace: Workspace,
    progress: Progress,
    only: Sequence[str] = (),
    skip: Sequence[str] = (),
    *,
    dry_run: bool = False,
) -> SyncReport:
    """Find the sources and mirror them. `only` and `skip` name tools or paths, and are remembered.

    A `dry_run` must be made on a `dry_run_copy`, which has the store's own conversations file.
    """
    report = SyncReport()
    others, skipped = ([name for name in names if name != SOURCE_NAME] for names in (only, skip))
    if others or skipped or not only:
        from recall.sources.sync import run as syncing

        db, config, project = workspace.db, workspace.config, workspace.project
        with _syncing(workspace, progress, dry_run):
            report = syncing.sync(db, config, project, only=others, skip=skipped, progress=progress)
            if not dry_run:
                _check_paths(workspace, report)
    wanted = SOURCE_NAME not in skip if SOURCE_NAME in (*only, *skip) else None
    if wanted is not None or not only:
        report.outcomes += conversation_sync.sync(workspace, progress, wanted, dry_run=dry_run)
    return report


@contextmanager
def _syncing(workspace: Workspace, progress: Progress, dry_run: bool = False) -> Iterator[None]:
    db = workspace.db
    start = metadata.last_change(db)

    def so_far() -> str:
        if dry_run or db.is_replaced(beside=False) or not (done := steps.synced_since(db, start)):
            return ""
        return (
            f"It had synced {count(done, 'entry')} by then, and the next sync goes on from there."
        )

    progress.begin("Syncing", "Stopped.")
    with saying_what_was_done(so_far), translate_errors(db.path):
        yield


def _check_paths(workspace: Workspace, report: SyncReport) -> None:
    """Check the paths in each synced project whose memory changed, or that has new commits."""
    db, here, changed = workspace.db, workspace.project, report.changed_projects
    roots = projects.checkouts(db) | {here.name: here.root}
    before = metadata.get_setting(db, _CHECKED_HEADS) or {}
    heads = {name: git(roots[name], "rev-parse", "HEAD") for name in report.projects & roots.keys()}
    due = [n for n, head in heads.items() if head and (n in changed or head != before.get(n))]
    if due:
        from recall.check.run import check_paths  # slow to load, and most syncs do not need it
        from recall.workspace.reports import still_in_files

        for name in sorted(due):
            check_paths(db, name, roots[name], still_in_files(workspace, Scope.only(name)))
        metadata.set_setting(db, _CHECKED_HEADS, before | heads)


def sync_checkout(workspace: Workspace, progress: Progress) -> SyncReport:
    """Mirror the notes in the current checkout, and nothing else of this machine."""
    from recall.sources.sync import run as syncing

    with _syncing(workspace, progress):
        return syncing.sync_checkout(workspace.db, workspace.config, workspace.project, progress)


def sync_chosen(
    workspace: Workspace, choices: Mapping[Source, bool], progress: Progress
) -> SyncReport:
    """Remember which of these sources the user wants, and mirror those."""
    from recall.sources.sync import run as syncing

    db, config, project = workspace.db, workspace.config, workspace.project
    mirrored = {source: choices[source] for source in choices if source.tool != SOURCE_NAME}
    with _syncing(workspace, progress):
        report = syncing.sync_chosen(db, config, project, mirrored, progress)
    for source in choices.keys() - mirrored.keys():
        report.outcomes += conversation_sync.sync(workspace, progress, choices[source])
    return report


def refresh(workspace: Workspace, progress: Progress) -> SyncReport:
    """Bring the accepted sources up to date without looking for new ones."""
    from recall.sources.sync import run as syncing

    return syncing.refresh(workspace.db, workspace.config, workspace.project, progress)


def import_path(
    workspace: Workspace, path: Path, options: ImportOptions, progress: Progress
) -> SyncReport:
    """Take in a file or folder in any known format, as one step of undo."""
    from recall.sources.transfer import importing

    progress.begin("Importing", "Stopped.")
    db, config = workspace.db, workspace.config
    return importing.import_path(db, config, workspace.project, path, options, progress)


def import_conversations(
    workspace: Workspace, backup: Path, progress: Progress, *, dry_run: bool
) -> int:
    """Merge the conversations file that lies beside a backup, and count what it added to."""
    from recall.conversations.upkeep import merge_backup
    from recall.search.conversations import update_index

    rest = (
        "Its entries are in, but perhaps not all of its conversations: import it again for those."
    )
    with saying_what_was_done(lambda: "" if dry_run else rest):
        changed = merge_backup(workspace.db, backup, dry_run)
        if changed and not dry_run:
            update_index(file_of(workspace.db), progress)
    return changed


def destination(typed: str, start: Path | None = None) -> Path:
    """Turn a typed path into one to write to. `backups/` is a folder, and is made if need be."""
    path = expanded(typed, start) if start else Path(typed)
    if typed.endswith(("/", os.sep)):
        path.mkdir(parents=True, exist_ok=True)
    return path


def export(
    workspace: Workspace,
    path: Path,
    filters: Filters,
    progress: Progress,
    form: ExportFormat | None = None,
    *,
    mirrors: bool = True,
    personal: bool = False,
) -> Exported:
    """Write entries to a file or folder, in the format that its name suggests if none is given."""
    from recall.sources.transfer import exporting

    progress.begin("Exporting", "Stopped.")
    form = form or _format_for(path)
    return exporting.export_to(
        workspace.db, filters, form, path, progress, mirrors=mirrors, personal=personal
    )


def _format_for(path: Path) -> ExportFormat:
    from recall.sources.transfer.exporting import ExportFormat

    # A new `.memory` is a folder to share. Other names get the format that loses nothing.
    if path.is_dir() or (path.name.startswith(".") and not path.suffix and not path.exists()):
        return ExportFormat.MARKDOWN
    by_ending = {".jsonl": ExportFormat.GRAPH, ".md": ExportFormat.MARKDOWN}
    return by_ending.get(path.suffix.lower(), ExportFormat.JSON)


def export_text(
    workspace: Workspace,
    write: Callable[[str], object],
    filters: Filters,
    form: ExportFormat | None,
    *,
    mirrors: bool = True,
) -> None:
    from recall.sources.transfer import exporting

    form = form or exporting.ExportFormat.JSON
    exporting.export_stream(
        workspace.db, filters, form, write, None, lambda e: mirrors or not e.mirrored
    )


def back_up(workspace: Workspace, path: Path | None) -> list[Path]:
    """Copy the store to a file, into a folder, or beside itself, and its conversations beside that.

    Return the copies, the store's first.
    """
    if path and path.is_dir():
        path = default_backup_path(path / workspace.db.path.name)
    conversations = path_beside(workspace.db.path)
    if conversations.exists() and path and path_beside(path).exists():
        raise InvalidInput(f"{path_beside(path)} exists already: choose another name.")
    copy = backups.backup(workspace.db, path)
    if not conversations.exists():
        return [copy]
    half = f"The store is in {copy}, but not its conversations."
    with saying_what_was_done(lambda: half), translate_errors(conversations):
        backups.copy_database(file_of(workspace.db), path_beside(copy))
    return [copy, path_beside(copy)]

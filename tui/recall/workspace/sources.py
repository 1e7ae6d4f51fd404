"""Bringing memory in and out: sync, import, export and backup."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from recall.model.progress import Progress
from recall.model.view import Filters, Scope
from recall.sources.protocol import Source
from recall.sources.readers.foreign_db import open_store_copy
from recall.sources.sync import run as syncing
from recall.sources.sync import survey as source_status
from recall.sources.sync.report import SyncReport
from recall.sources.sync.survey import SourceState
from recall.sources.transfer import exporting, importing
from recall.sources.transfer.exporting import Exported, ExportFormat
from recall.store import backups, metadata, projects
from recall.system.config import Config
from recall.system.files import default_backup_path, expanded
from recall.system.git import git
from recall.workspace.core import Workspace

_CHECKED_HEADS = "paths_checked_at"


@contextmanager
def dry_run_copy(path: Path, config: Config) -> Iterator[Workspace]:
    """Open a throwaway copy of the store, so that a dry run is the real thing."""
    with open_store_copy(path) as db:
        yield Workspace(db, config)


def has_sources(workspace: Workspace) -> bool:
    return source_status.has_sources(workspace.db, workspace.config, workspace.project)


def survey(workspace: Workspace, progress: Progress) -> list[SourceState]:
    """List every source on this machine with its size and problems, and mirror nothing."""
    return source_status.survey(workspace.db, workspace.config, workspace.project, progress)


def sync(
    workspace: Workspace,
    progress: Progress,
    only: Sequence[str] = (),
    skip: Sequence[str] = (),
    *,
    check_paths: bool = True,
) -> SyncReport:
    """Find the sources and mirror them. `only` and `skip` name tools or paths, and are remembered.

    `check_paths` then looks for files that are gone, so that the next summary marks them.
    """
    db, config, project = workspace.db, workspace.config, workspace.project
    progress.begin("Syncing")
    report = syncing.sync(db, config, project, only=only, skip=skip, progress=progress)
    if check_paths:
        _check_paths(workspace, report)
    return report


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
    progress.begin("Syncing")
    return syncing.sync_checkout(workspace.db, workspace.config, workspace.project, progress)


def sync_chosen(
    workspace: Workspace, choices: Mapping[Source, bool], progress: Progress
) -> SyncReport:
    """Remember which of these sources the user wants, and mirror those."""
    return syncing.sync_chosen(workspace.db, workspace.config, workspace.project, choices, progress)


def refresh(workspace: Workspace, progress: Progress) -> SyncReport:
    """Bring the accepted sources up to date without looking for new ones."""
    return syncing.refresh(workspace.db, workspace.config, workspace.project, progress)


def import_path(
    workspace: Workspace, path: Path, options: importing.ImportOptions, progress: Progress
) -> SyncReport:
    """Take in a file or folder in any known format, as one step of undo."""
    progress.begin("Importing", "Stopped. Import it again for the rest.")
    db, config = workspace.db, workspace.config
    return importing.import_path(db, config, workspace.project, path, options, progress)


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
) -> Exported:
    """Write entries to a file or folder, in the format that its name suggests if none is given."""
    progress.begin("Exporting", "Stopped.")
    return exporting.export_to(workspace.db, filters, form or _format_for(path), path, progress)


def _format_for(path: Path) -> ExportFormat:
    # A new `.memory` is a folder to share. Any other new name gets the format that loses nothing.
    if path.is_dir() or (path.name.startswith(".") and not path.suffix and not path.exists()):
        return ExportFormat.MARKDOWN
    return ExportFormat.GRAPH if path.suffix == ".jsonl" else ExportFormat.JSON


def export_text(
    workspace: Workspace,
    write: Callable[[str], object],
    filters: Filters,
    form: ExportFormat | None,
) -> None:
    exporting.export_stream(workspace.db, filters, form or ExportFormat.JSON, write)


def back_up(workspace: Workspace, path: Path | None) -> Path:
    """Copy the store to a file, into a folder, or beside itself. Return the copy."""
    if path and path.is_dir():
        path = default_backup_path(path / workspace.db.path.name)
    return backups.backup(workspace.db, path)

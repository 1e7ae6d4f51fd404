"""Conversations as a source of sync: whether the user wants them, and keeping them up to date."""

from contextlib import suppress

from recall.conversations import sync as syncing
from recall.model import times
from recall.model.conversation import SOURCE_NAME
from recall.model.errors import StoreBusy, StoreError
from recall.model.progress import Progress
from recall.sources.protocol import Problem
from recall.sources.sync.report import SourceOutcome, SourceState, SyncReport, SyncState
from recall.store import metadata
from recall.store.connection import translate_errors
from recall.store.conversations import reading
from recall.store.conversations.opening import existing_file
from recall.system.git import git
from recall.workspace.core import Workspace

_UNIGNORED = ("--others", "--exclude-standard", "--")
_COULD_BE_COMMITTED = "is in a git repository, and private: add it to .gitignore"


def is_accepted(workspace: Workspace) -> bool | None:
    """Tell whether the user wants conversations taken in. None means that they were not asked."""
    accepted: bool | None = metadata.get_setting(workspace.db, SOURCE_NAME)
    return accepted


def decide(workspace: Workspace, accepted: bool) -> None:
    if is_accepted(workspace) != accepted:
        metadata.set_setting(workspace.db, SOURCE_NAME, accepted)


def survey(workspace: Workspace) -> list[SourceState]:
    """Describe the source with its size, unless there are no conversations at all."""
    found = syncing.find_transcripts(workspace.project.root)
    source, kept, synced_at = syncing.source_of(workspace.db), 0, None
    with suppress(StoreError), translate_errors(source.path):  # `status` reports it
        if file := existing_file(workspace.db):
            kept = reading.totals(file)[0]
            synced_at = times.from_seconds(source.path.stat().st_mtime)
    agents = ", ".join(dict.fromkeys(each.agent.title for each in found))
    about = f"{syncing.total_size(found) / 1e6:,.1f} MB from {agents}" if found else ""
    state = SourceState(source, is_accepted(workspace), synced_at, kept or len(found), (), about)
    return [state] if state.entries else []


def sync(
    workspace: Workspace, progress: Progress, wanted: bool | None = None, *, dry_run: bool = False
) -> list[SourceOutcome]:
    """Take the conversations in, and remember whether they are `wanted`.

    Without that choice, they are taken in unless they were skipped before.
    """
    source, found = (
        syncing.source_of(workspace.db),
        syncing.find_transcripts(workspace.project.root),
    )
    there_are_any = bool(found) or source.path.exists()
    if wanted is None and there_are_any:
        wanted = is_accepted(workspace) is not False
    try:
        if not there_are_any:
            return []
        if not wanted:
            return [SourceOutcome(source, SyncState.SKIPPED)]
        return [_take_in(workspace, found, progress, dry_run)]
    finally:
        if wanted is not None:  # only now, or a refresh could take them in unreported
            decide(workspace, wanted)


def _take_in(
    workspace: Workspace, found: list[syncing.FoundTranscript], progress: Progress, dry_run: bool
) -> SourceOutcome:
    source = syncing.source_of(workspace.db)
    is_first = not source.path.exists()
    try:
        with translate_errors(source.path):
            outcome = syncing.sync_conversations(workspace.db, found, progress, dry_run=dry_run)
    except StoreError as error:  # the other sources do not depend on this file
        problem = Problem(str(source.path), None, str(error).removeprefix(f"{source.path} "))
        return SourceOutcome(source, SyncState.UNREACHABLE, problems=[problem])
    if is_first and git(source.path.parent, "ls-files", *_UNIGNORED, source.path.name):
        outcome.note(Problem(str(source.path), None, _COULD_BE_COMMITTED))
    return outcome


def accept(workspace: Workspace, progress: Progress) -> SyncReport:
    """Take the conversations in, even if they were skipped before."""
    return SyncReport(sync(workspace, progress, True))


def refresh(workspace: Workspace, progress: Progress) -> bool:
    """Take in what is new if they are accepted and nobody else is at it. Tell whether any was."""
    db = workspace.db
    if db.read_only or not is_accepted(workspace):
        return False
    found = syncing.find_transcripts(workspace.project.root)
    with suppress(StoreBusy), translate_errors(syncing.source_of(db).path):
        if not ((file := existing_file(db)) and file.read_only):
            return syncing.sync_conversations(db, found, progress, wait=0).changed
    return False

"""What the agents load in a folder, in three stages that each take longer, and planning a fix."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from recall.agents import readiness
from recall.inspection import run
from recall.inspection.project_files import ProjectFiles
from recall.inspection.report import AgentReport, FileEdits, Repair
from recall.mend.change import CannotMend, FileChange
from recall.mend.notes import NoteEdit
from recall.model.conflict import split_location
from recall.model.errors import EditConflict
from recall.model.progress import Progress
from recall.model.view import Filters, Jump, Scope, View
from recall.sources.sync.discovery import places_for
from recall.store import entries
from recall.system.links import refuse_leaving_link
from recall.workspace.brief import injection_for
from recall.workspace.core import Workspace
from recall.workspace.mending import Mending

if TYPE_CHECKING:
    from recall.inspection.statements import Statement


class Inspection(NamedTuple):
    files: ProjectFiles
    reports: Sequence[AgentReport]


class Checked(NamedTuple):
    """The false statements that were found when the files had these `texts`."""

    texts: Mapping[Path, str]
    found: "Sequence[Sequence[Statement]]"


def list_loaded(workspace: Workspace, folder: Path, project_only: bool = False) -> Inspection:
    """List what each agent loads when it is started in `folder`, with our own brief and tools.

    `project_only` is for the demo: it leaves out the user's files, and what they have set up.
    """
    files = ProjectFiles(folder)
    reports, wired = run.list_reports(files), readiness.wired(folder)
    for report in reports:
        own = [each for each in wired if each.agent is report.agent]
        if project_only:
            report.rows = [row for row in report.rows if row.real_path.is_relative_to(files.root)]
            continue
        brief = None
        if any("start hook" in each.parts for each in own):
            brief = injection_for(workspace.db, report.agent, folder, workspace.config.budget).text
        run.add_own_rows(report, brief, own, files)
    return Inspection(files, reports)


def with_flaws(listed: Inspection, progress: Progress) -> Inspection:
    """Add the problems that the files alone show."""
    return listed._replace(reports=run.with_flaws(listed.reports, listed.files, progress))


def check(
    workspace: Workspace, so_far: Inspection, progress: Progress, last: Checked | None = None
) -> Checked:
    """Check the loaded files against the code, unless they are as they were the `last` time."""
    from recall.inspection.statements import find_false  # slow to load

    files, rows = so_far.files, run.about_the_project(so_far.reports, so_far.files)
    texts = {row.real_path: files.text(row.real_path) for row in rows}
    if last and last.texts == texts:
        return last
    progress.begin("Checking")
    db, config = workspace.db, workspace.config
    return Checked(texts, find_false(db, config, workspace.project, rows, files, progress))


def with_false(so_far: Inspection, checked: Checked) -> Inspection:
    """Add the false statements that are still in the files."""
    from recall.inspection.statements import as_flaws

    files, reports = so_far
    return Inspection(files, run.with_false(reports, as_flaws(checked.found, files)))


def inspect(workspace: Workspace, folder: Path, progress: Progress) -> Inspection:
    """Run all the stages. Nothing is stored."""
    so_far = with_flaws(list_loaded(workspace, folder), progress)
    return with_false(so_far, check(workspace, so_far, progress))


def jump_to(workspace: Workspace, real_path: Path, line: int | None) -> Jump | None:
    """Lead to a file's entries, if it has any, and among them to the one that holds this line."""
    filters = Filters(scope=Scope(workspace.project.name), origin_path=str(real_path))
    found = entries.many(workspace.db, entries.matching_ids(workspace.db, filters), details_limit=0)
    starts = {entry.id: entry.origin.line or 0 for entry in found if entry.origin}
    above = [id_ for id_, start in starts.items() if line and start <= line]
    entry_id = max(above, key=starts.__getitem__, default=None)
    return Jump(View(filters=filters), entry_id) if found else None


def plan(workspace: Workspace, repair: Repair, files: ProjectFiles) -> Mending:
    """Turn a repair into changes of bytes. Refuse if a file is no longer as it was inspected."""
    changes, refusals = [], []
    for edits in repair.files:
        try:
            changes.append(_change(workspace, edits, files))
        except CannotMend as error:
            if not repair.conflicts:
                raise
            refusals.append(str(error))
    written = {change.path for change in changes}
    places = ((c, files.root / split_location(c.memory_path)[0]) for c in repair.conflicts)
    stored = [c for c, path in places if path in written and (c.entry_id or 0) > 0]
    ids, keys = list({c.entry_id or 0 for c in stored}), {c.key for c in stored}
    return Mending(repair.done, changes, ids, refusals=refusals, settled=keys)


def _change(workspace: Workspace, edits: FileEdits, files: ProjectFiles) -> FileChange:
    from recall.inspection.statements import cut_out

    refuse_leaving_link(files.root, edits.path)
    note, name = NoteEdit(edits.path), files.name(edits.path)
    if list(note.file.lines) != list(edits.lines):
        raise EditConflict(f"{name} has changed since it was inspected: try again.")
    for first, last, new in edits.edits:
        if last < first:
            note.file.insert_after(last, new)
        else:
            note.file.replace(first, last, new)
    if edits.cuts:
        cut_out(note, edits.cuts, places_for(workspace.db, workspace.config, workspace.project))
    if edits.deletes:
        note.file.delete()
    change = note.change()
    if change.after == change.before:
        raise CannotMend(f"This is no statement of its own in {name}: edit the file.")
    return change

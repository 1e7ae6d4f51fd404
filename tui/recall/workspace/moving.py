"""Moving learned memories into the instruction files that agents load by themselves."""

from collections.abc import Sequence
from pathlib import Path

from recall.agents.loading import start_folder
from recall.agents.registry import AGENTS
from recall.mend import destinations
from recall.mend.change import CannotMend, path_from
from recall.mend.destinations import Destination
from recall.mend.editing import EditedFile
from recall.mend.plan import Plan
from recall.model.entry import Entry
from recall.model.entry_text import named
from recall.model.errors import InvalidInput
from recall.store import entries, projects
from recall.system.links import refuse_leaving_link
from recall.workspace.core import Workspace
from recall.workspace.mending import Mending
from recall.workspace.mending_entries import finish, new_plan
from recall.workspace.mirrored import in_files, in_other_tools


def choices(workspace: Workspace, ids: Sequence[int]) -> tuple[list[Destination], str]:
    """List where these entries can go, and propose the globs of a scoped rule."""
    moved = _learned(workspace, ids)
    if (root := _root(workspace, moved)) is None:
        return destinations.for_every_project(), ""
    return destinations.in_project(root), destinations.suggested_globs(moved, root)


def move(workspace: Workspace, ids: Sequence[int], to: Destination, globs: str = "") -> Mending:
    """Plan to add the entries to a destination, and to take them from where they are."""
    moved, plan = _learned(workspace, ids), new_plan(workspace, twins=False)
    checkout = _root(workspace, moved)
    for path in to.paths if checkout else ():
        refuse_leaving_link(checkout or path, path)
    root = checkout or Path.home()
    paths = [destinations.new_rule(to.paths[0], moved[0].topic)] if to.rule else to.paths
    files = [plan.note(path).file for path in paths]
    for file in files:
        if to.rule:
            destinations.open_rule(file, globs)
        else:
            destinations.open_instructions(file)
        for entry in moved:
            destinations.add_section(file, entry)
        plan.notes += _past_a_limit(file, root)
    mirrors = {entry.id for entry in in_files(workspace, ids)}
    gone = [entry.id for entry in moved if entry.id not in mirrors or _take(plan, entry)]
    plan.entry_ids += gone
    plan.notes += in_other_tools(workspace, ids)
    return finish(plan, f"Moved {named(ids, moved[0].topic)}", archived=gone)


def _take(plan: Plan, entry: Entry) -> bool:
    """Take an entry out of its own file. Tell whether it goes."""
    if entry.origin and entry.origin.tool == "adr":
        plan.notes.append(f"#{entry.id} is the record of a decision, so its file stays.")
        return False
    try:
        passage = plan.passage(entry)
        plan.check_not_moved_on(entry, passage)
        passage.drop()
    except CannotMend as error:
        plan.notes.append(str(error))
    return True


def _learned(workspace: Workspace, ids: Sequence[int]) -> list[Entry]:
    entries.require(workspace.db, ids)
    found = entries.many(workspace.db, ids)
    if loaded := next((e for e in in_files(workspace, ids) if e.instruction), None):
        raise InvalidInput(f"#{loaded.id} is an instruction already: only learned memory moves.")
    return found


def _root(workspace: Workspace, moved: Sequence[Entry]) -> Path | None:
    """Find the checkout of the entries' project, or None for global ones."""
    db, here = workspace.db, workspace.project
    name, *others = {e.project_id and projects.canonical(db, e.project_id) for e in moved}
    if others:
        raise InvalidInput("The marked entries belong to several projects: move one's at a time.")
    roots = projects.checkouts(db) | {here.name: here.root}
    if name and name not in roots:
        raise InvalidInput(f"No checkout is known for {name}: run recall once in its folder.")
    return roots[name] if name else None


def _past_a_limit(file: EditedFile, root: Path) -> list[str]:
    """Name the agents that stop reading this file before its new end."""
    size, start = len(file.change().after or b""), start_folder(root)
    return [
        f"{agent.title} reads only the first {step.max_bytes:,} bytes of "
        f"{path_from(root, file.path)}, so it will not get all of this."
        for agent in AGENTS.values()
        for step in agent.loading.steps(start)
        if step.max_bytes and step.max_bytes < size and file.path.name in step.names
    ]

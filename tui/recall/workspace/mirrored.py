"""Telling which entries stand in a file or in another tool's records too, and saying so."""

from collections.abc import Sequence
from pathlib import Path

from recall.model.entry import Entry
from recall.store import entries, mirrors
from recall.system.files import short_path
from recall.workspace.core import Workspace


def in_files(workspace: Workspace, ids: Sequence[int]) -> list[Entry]:
    """Return those whose text still stands in a Markdown file that is kept in sync."""
    db = workspace.db
    return entries.many(db, [entry_id for entry_id in ids if mirrors.is_in_a_note(db, entry_id)])


def left_unchanged(workspace: Workspace, ids: Sequence[int]) -> list[str]:
    """Say which files and databases still hold these entries, after a change in recall alone."""
    said = in_other_tools(workspace, ids)
    if paths := {Path(e.origin.path): None for e in in_files(workspace, ids) if e.origin}:
        from recall.mend.change import name_files

        names = name_files(workspace.project.root, paths)
        said.insert(0, f"Only recall's copy changed: the agent still loads {names}.")
    return said


def left_their_files(workspace: Workspace, ids: Sequence[int]) -> list[str]:
    """Say, after a restore, that these entries' files did not get their text back."""
    rows = (mirrors.of_entry(workspace.db, entry_id) for entry_id in ids)
    if gone := [row.entry_id for row in rows if row and row.body and row.retired]:
        subject = f"#{gone[0]} is" if len(gone) == 1 else f"{len(gone):,} entries are"
        return [f"{subject} back in recall alone: only undo puts text back into a file."]
    return []


def in_other_tools(workspace: Workspace, ids: Sequence[int]) -> list[str]:
    """Say where to mend those of these entries that another tool's database or log holds."""
    db = workspace.db
    found = entries.many(db, [id_ for id_ in ids if mirrors.is_mirror(db, id_)], details_limit=0)
    tools = {e.origin.path: e.origin.tool for e in found if e.origin and not e.origin.is_note}
    if not tools:
        return []
    from recall.sources.readers.registry import readers  # slow to load

    titles = {tool: reader.title for tool, reader in readers().items()}
    return [
        f"recall does not write {short_path(Path(path))}: mend it in {titles.get(tool, tool)}."
        for path, tool in tools.items()
    ]

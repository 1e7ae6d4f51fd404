"""The flags with which a command changes mirrored files, and what it prints of that."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from functools import wraps
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from recall.cli.console import notice, print_lines
from recall.model.errors import RecallError
from recall.model.text import count, escape_controls

if TYPE_CHECKING:
    from recall.model.conflict import Conflict
    from recall.workspace.core import Workspace
    from recall.workspace.mending import Mending

_COLORS = {"+": "green", "-": "red", "@": "cyan"}


class WriteFlags(NamedTuple):
    """`wanted` is set by --write and by --dry-run, which only prints what --write would do."""

    wanted: bool
    dry_run: bool
    twins: bool


def write_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the flags, and pass them on as `files`."""

    @click.option("--write", is_flag=True, help="Make the change in the mirrored file itself.")
    @click.option("--dry-run", is_flag=True, help="Print the diff of --write, and change nothing.")
    @click.option("--no-twins", is_flag=True, help="With --write, leave copies in other files.")
    @wraps(command)
    def with_flags(*, write: bool, dry_run: bool, no_twins: bool, **others: Any) -> None:
        if dry_run and others.get("as_json"):
            raise click.UsageError("Use only one of --dry-run and --json.")
        command(files=WriteFlags(write or dry_run, dry_run, not no_twins), **others)

    return with_flags


def carry_out(
    workspace: Workspace, planned: Mending | None, flags: WriteFlags, *, whole: bool = True
) -> str:
    """Write a plan and return what was done, or print its diff.

    With `whole`, nothing is written unless all that was asked for can be.
    """
    from recall.workspace import mending

    if planned and planned.refusals and whole:
        raise RecallError(" ".join([*planned.refusals, "Nothing was changed."]))
    for note in (*planned.refusals, *planned.notes) if planned else ():
        notice(note)
    if planned and not flags.dry_run:
        done = mending.write(workspace, planned)
        return done.text if done.undo else ""
    changes = planned.changes if planned else ()
    for change in changes:
        lines = map(escape_controls, change.unified_diff(workspace.project.root))
        print_lines([click.style(line, fg=_COLORS.get(line[0])) for line in lines])
    notice("Nothing was written." if changes else "No file would change.")
    return ""


def settle_conflicts(
    workspace: Workspace,
    found: Sequence[Conflict],
    fix: bool,
    dismissed: Collection[int],
    flags: WriteFlags,
) -> list[str]:
    """Apply `check`'s --fix and --dismiss as one step. Return a sentence for each thing done."""
    from recall.workspace import reports

    fixable = [each for each in found if fix and each.fix and each.entry_id not in dismissed]
    in_files = [each for each in fixable if each.in_file]
    done: list[str] = []

    def in_store(later: Workspace) -> None:
        done.extend(reports.fix_and_dismiss(later, found, fix, dismissed))

    if flags.wanted:
        from recall.workspace import mending_entries, mirrored

        planned = mending_entries.fix(workspace, in_files, in_store, twins=flags.twins)
        for line in () if planned else mirrored.in_other_tools(workspace, _ids(in_files)):
            notice(line)
        if planned or flags.dry_run:
            text = carry_out(workspace, planned, flags, whole=False)
            return [*done, *([text] if planned and planned.changes and text else ())]
    elif in_files:
        notice(
            f"Left {count(len(in_files), 'conflict')} in mirrored files, which --write would fix."
        )
    in_store(workspace)
    return done


def _ids(found: Sequence[Conflict]) -> list[int]:
    return [conflict.entry_id or 0 for conflict in found]


def refuse_other_tools(workspace: Workspace, ids: Sequence[int]) -> None:
    """Stop a --write that concerns another tool's records."""
    from recall.workspace import mirrored

    if said := mirrored.in_other_tools(workspace, ids):
        raise RecallError(" ".join([*said, "Without --write, recall's own copy changes."]))


def say_files_unchanged(workspace: Workspace, ids: Sequence[int]) -> None:
    """After a change without --write, say which files still hold the entries."""
    from recall.workspace import mirrored

    if said := mirrored.left_unchanged(workspace, ids):
        hint = [" --write changes the file itself."] if mirrored.in_files(workspace, ids) else []
        notice("\n".join([said[0] + "".join(hint), *said[1:]]))

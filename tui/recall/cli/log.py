"""The commands over the history of changes: log and undo."""

from collections.abc import Sequence
from itertools import takewhile
from operator import eq

import click

from recall.cli.console import notice, print_json, print_lines, print_text
from recall.cli.options import (
    ENTRY_ID,
    json_option,
    limit_option,
    opened,
)
from recall.model import times
from recall.model.history import EntryState, Revision
from recall.model.secrets import mask, masked_line
from recall.model.text import one_line, shorten

_SHOWN_VALUE = 70
_LEAD_IN = 20


@click.command(
    "log",
    epilog="""\b
Examples:
  recall log       the latest changes, by anyone
  recall log 12    the changes to one entry, also a deleted one""",
)
@click.argument("entry_id", metavar="[ID]", type=ENTRY_ID, required=False)
@limit_option(20)
@json_option
def log_command(entry_id: int | None, limit: int, as_json: bool) -> None:
    """Show what changed, when and by whom."""

    from recall.workspace import entries

    with opened() as workspace:
        revisions = entries.revisions(workspace, entry_id, limit)
    if as_json:
        print_json([revision.to_json() for revision in revisions])
    elif revisions:
        print_lines([line for revision in revisions for line in _lines(revision)])
    else:
        notice("No changes are on record yet.")


def _lines(revision: Revision) -> list[str]:
    from recall.cli.formatting import bold, dim

    note = " (undone)" if revision.undone else " (by undo)" if revision.is_undo else ""
    lines = [
        f"{dim(times.local(revision.at))}  {masked_line(revision.actor.name)} "
        f"{bold(revision.action)} #{revision.entry_id} {masked_line(revision.topic)}{dim(note)}"
    ]
    if revision.before and revision.after and revision.action in ("edited", "linked", "unlinked"):
        for name in revision.fields:
            label = name.removesuffix("_id").removesuffix("_at")
            lines.append(f"    {dim(label + ':')} {_change(name, revision.before, revision.after)}")
    return lines


def _change(name: str, before: EntryState, after: EntryState) -> str:
    if name not in ("tags", "links"):
        return " → ".join(_from_difference(_value(before, name), _value(after, name)))
    old, new = _members(before, name), _members(after, name)
    lost = [f"-{member}" for member in old if member not in new]
    return one_line(", ".join([*lost, *(f"+{member}" for member in new if member not in old)]))


def _members(state: EntryState, name: str) -> Sequence[str]:
    if name == "tags":
        return list(map(masked_line, state.entry.tags))
    return [f"{masked_line(link.relation_type)} #{link.target_id}" for link in state.links]


def _value(state: EntryState, name: str) -> str:
    value = getattr(state.entry, name)
    if value is None:
        return "global" if name == "project_id" else ""
    if name == "origin":
        place = f"{masked_line(value.path)}:{value.line or 1}"
        return "edited here" if value.detached else f"mirror of {place}"
    return times.local(value) if name.endswith("_at") else mask(str(value)).text


def _from_difference(old: str, new: str) -> list[str]:
    """Shorten two long texts to the part where they begin to differ."""
    start = 0
    if max(len(old), len(new)) > _SHOWN_VALUE:
        shared = sum(takewhile(bool, map(eq, old, new)))
        start = max(0, shared - _LEAD_IN)
    cut = (one_line(text[start : start + 4 * _SHOWN_VALUE]) for text in (old, new))
    return [("…" if start else "") + shorten(text, _SHOWN_VALUE) or "(none)" for text in cut]


@click.command("undo", epilog="Each call goes one step further back. 'recall log' shows the steps.")
def undo_command() -> None:
    """Take back the newest change by anyone but sync."""
    from recall.workspace import entries

    with opened() as workspace:
        step = entries.undo(workspace)
    print_text(f"Undid: {one_line(step.actor.name)} {step.description} ({times.local(step.at)})")

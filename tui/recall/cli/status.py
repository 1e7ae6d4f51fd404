"""The `status` command: the health of the store and of what surrounds it, and repair."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from recall.cli.console import (
    notice,
    print_json,
    print_lines,
    progress_bar,
)
from recall.cli.options import (
    configured,
    json_option,
    only_looks,
)
from recall.model.text import count, one_line

if TYPE_CHECKING:
    from recall.model.stats import SalvageResult
    from recall.workspace.status import Status


_COLOURS = {"ok": "green", "note": "blue", "warning": "yellow", "error": "red"}
_LISTED_IDS = 20
_SLOW_FROM_BYTES = 50_000_000


@click.command(
    "status",
    epilog="""\b
Examples:
  recall status
  recall status --repair     rebuild the index, or salvage a damaged store into a new file""",
)
@click.option("--repair", is_flag=True, help="Rebuild the index; salvage a damaged store.")
@json_option
def status_command(repair: bool, as_json: bool) -> None:
    """Check the store, its index, the sources, the agents and the clipboard."""

    from recall.workspace.status import repair_conversations, repair_store, status_at

    path, config = configured()
    salvaged = None
    if repair and path.is_file():
        with progress_bar() as progress:
            salvaged = repair_store(path, config, progress)
            moved = None if salvaged else repair_conversations(path, config, progress)
        if moved:
            notice(moved)
        if not salvaged:
            notice("Rebuilt the index.")
    if path.is_file() and path.stat().st_size > _SLOW_FROM_BYTES:
        notice("Reading the whole store…")
    status = status_at(salvaged.path if salvaged else path, config, Path.cwd(), only_looks())
    if as_json:
        print_json(status.to_json() | _salvage_json(salvaged))
    else:
        print_lines([*(_salvage_lines(path, salvaged) if salvaged else ()), *_lines(status)])
    if status.damaged:
        click.get_current_context().exit(1)


def _lines(status: Status) -> list[str]:
    from recall.cli.formatting import bold, dim

    lines = [f"Status: {bold(status.state)}", ""]
    width = max(10, *(len(check.name) for check in status.checks))
    for check in status.checks:
        mark = click.style(check.level.mark, fg=_COLOURS[check.level])
        name = bold(check.name.ljust(width))
        lines.append(f"{mark} {name} {one_line(check.summary)}")
        lines += [" " * (width + 3) + dim(one_line(detail)) for detail in check.details]
    return lines


def _salvage_lines(original: Path, done: SalvageResult) -> list[str]:
    lines = [
        f"Salvaged {count(done.entries, 'entry')} and {count(done.links, 'link')} into {done.path}"
    ]
    for what, ids in (("Known to be lost", done.lost), ("Cut short", done.cut_short)):
        if ids:
            listed = ", ".join(f"#{entry_id}" for entry_id in ids[:_LISTED_IDS])
            more = ", …" if len(ids) > _LISTED_IDS else ""
            lines.append(f"{what}: {count(len(ids), 'entry')} ({listed}{more})")
    lines += [
        f"{original} is unchanged. To go on with the new file, pass it as --db, or close all",
        "programs that use the old one, move that and its -wal and -shm files away, and rename.",
        "",
    ]
    return list(map(one_line, lines))


def _salvage_json(done: SalvageResult | None) -> dict[str, Any]:
    from dataclasses import asdict

    return {"salvaged": asdict(done) | {"path": str(done.path)}} if done else {}

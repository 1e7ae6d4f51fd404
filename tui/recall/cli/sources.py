"""The commands that bring memory in and out: sync, import, export and backup."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from recall.cli.console import (
    notice,
    print_json,
    print_text,
    progress_bar,
    write_export,
)
from recall.cli.options import (
    FilterFlags,
    allow_secret_option,
    dry_run_option,
    filter_options,
    json_option,
    opened,
)
from recall.model.text import count, one_line
from recall.model.view import EVERYTHING, Archived
from recall.system.files import short_path

if TYPE_CHECKING:
    from recall.sources.protocol import Problem
    from recall.sources.sync.report import SourceOutcome, SyncReport


_SHOWN_PROBLEMS = 50


def report_problems(problems: Sequence[Problem], total: int) -> None:
    for problem in problems[:_SHOWN_PROBLEMS]:
        notice(one_line(str(problem)))
    if total > _SHOWN_PROBLEMS:
        notice(f"… and {count(total - _SHOWN_PROBLEMS, 'more problem')}.")


@click.command(
    "sync",
    epilog="""\b
Examples:
  recall sync --dry-run               list what there is, and what would change
  recall sync                         take it all in; run it again at any time
  recall sync --skip claude-mem       leave that tool out, from now on
  recall sync --only docs/adr         just that source, even if it was skipped
  recall sync --only conversations    just what you and your agents said
  recall search "source:engram"       what came from one tool
""",
)
@dry_run_option
@click.option("--only", metavar="NAME", multiple=True, help="Only this tool or path; repeatable.")
@click.option("--skip", metavar="NAME", multiple=True, help="Stop syncing this tool or path.")
@json_option
def sync_command(dry_run: bool, only: Sequence[str], skip: Sequence[str], as_json: bool) -> None:
    """Mirror the memory that other tools keep.

    Looks in every project that your agents have worked in. Finds the memory of Claude Code, Codex,
    Gemini CLI and Serena; CLAUDE.md, AGENTS.md, editors' rules and what they import; memory banks,
    decision records, MCP knowledge graphs, orchestkit, specwright, engram, claude-mem, CCW,
    basic-memory and the folders named in the config; and the conversations of Claude Code, Codex,
    Gemini CLI and OpenCode. It never writes to them.
    """
    from recall.workspace import sources

    with opened(dry_run=dry_run) as workspace, progress_bar() as progress:
        report = sources.sync(workspace, progress, only, skip, dry_run=dry_run)
    report_problems(report.problems, report.problem_count)
    _explain_merges(report)
    if dry_run or report.changed or not report.outcomes:
        _explain_set_aside(report, in_full=dry_run)
    if as_json:
        print_json([outcome.to_json() for outcome in report.outcomes])
    elif not report.outcomes:
        notice(
            "No other tool's memory was found: name notes under markdown_folders in the config, "
            "or use 'recall import PATH'."
        )
    else:
        _print_table(report.outcomes)
        closing = "Dry run over {}: {}. Nothing was stored." if dry_run else "Synced {}: {}."
        print_text(closing.format(count(len(report.outcomes), "source"), report.summary))


def _explain_set_aside(report: SyncReport, in_full: bool) -> None:
    reasons = ("as fixtures or samples", "since committed settings name them outside their project")
    for is_graph, reason in enumerate(reasons):
        left = (each for each in report.set_aside if (each.tool == "mcp-graph") == is_graph)
        if paths := [one_line(short_path(source.path)) for source in left]:
            named = ", ".join(paths if in_full or len(paths) < 4 else [*paths[:3], "…"])
            notice(f"Left out {reason} (--only PATH takes one in): {named}")


def _explain_merges(report: SyncReport) -> None:
    from recall.sources.sync.report import SyncEffect

    if report.effects[SyncEffect.FORKED]:
        notice("Both sides had changed: 'recall search tag:other-version --all' shows theirs.")
    if report.effects[SyncEffect.OLDER]:
        notice("Older files change nothing. To go back to one: recall import FILE --revert")


def _print_table(outcomes: Sequence[SourceOutcome]) -> None:
    from recall.cli.formatting import aligned

    rows = [("Source", "Project", "Entries", "Change", "Path")] + [
        (
            outcome.source.tool,
            one_line(outcome.source.label),
            f"{outcome.entries:,}",
            _change(outcome),
            one_line(short_path(outcome.source.path)),
        )
        for outcome in outcomes
    ]
    print_text(aligned(rows, right={2}))


def _change(outcome: SourceOutcome) -> str:
    from recall.sources.sync.report import SyncState, describe

    if outcome.state is not SyncState.SYNCED:
        return outcome.state
    problems = count(len(outcome.problems), "problem") if outcome.problems else ""
    return ", ".join(filter(None, (describe(outcome.effects), problems))) or "–"


def _destination(_context: object, _parameter: object, typed: str | None) -> Path | None:
    from recall.workspace.sources import destination

    return destination(typed) if typed and typed != "-" else None


_destination_argument = click.argument(
    "path", type=click.Path(readable=False), required=False, callback=_destination
)


@click.command(
    "import",
    epilog="""\b
Examples:
  recall import memory.json               an export; importing it again adds nothing
  recall import .memory/                  a folder that a team shares
  recall import notes.csv --global        columns such as topic, summary, tags
  recall import memory.jsonl --dry-run    an MCP knowledge graph
""",
)
@click.argument("path", type=click.Path(path_type=Path, readable=False))
@click.option("--project", metavar="NAME", help="Put everything into this project.")
@click.option("--global", "is_global", is_flag=True, help="Make everything global.")
@click.option(
    "--dates",
    type=click.Choice(["day-first", "month-first"]),
    help="How to read a date such as 01/02/2026 in CSV.",
)
@click.option("--again", is_flag=True, help="Also bring back entries that were deleted here.")
@click.option("--revert", is_flag=True, help="Make entries what the files say, even older files.")
@allow_secret_option
@dry_run_option
@json_option
def import_command(
    path: Path,
    project: str | None,
    is_global: bool,
    dates: str | None,
    again: bool,
    revert: bool,
    allow_secret: bool,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Take in a file or folder, in any format that recall knows.

    The format is told by the content: an export or a backup of recall, CSV, Markdown, an MCP
    knowledge graph, orchestkit's files, or the database of specwright, engram, claude-mem or CCW.
    `recall undo` takes an import back.
    """
    from recall.sources.sync.report import SyncEffect
    from recall.sources.transfer.importing import ImportOptions
    from recall.workspace import sources

    if project and is_global:
        raise click.UsageError("Use only one of --project and --global.")
    day_first = None if dates is None else dates == "day-first"
    place = bool(project) or is_global
    options = ImportOptions(place, project, day_first, again, allow_secret, revert)
    with opened(dry_run=dry_run) as workspace, progress_bar() as progress:
        report = sources.import_path(workspace, path, options, progress)
        is_backup = report.outcomes[0].source.tool == "backup"
        merged = is_backup and sources.import_conversations(
            workspace, path, progress, dry_run=dry_run
        )
    if merged:
        did, what = "Would take" if dry_run else "Took", count(merged, "conversation")
        notice(f"{did} in {what} from the file beside it. Undo does not take those out.")
    outcome = report.outcomes[0]
    report_problems(report.problems, report.problem_count)
    if report.effects[SyncEffect.DELETED]:
        notice("To bring back what was deleted here, import with --again.")
    _explain_merges(report)
    if as_json:
        print_json(outcome.to_json())
    else:
        read = f"{count(outcome.entries, 'entry')} ({outcome.source.tool}): {report.summary}."
        print_text(f"Dry run over {read} Nothing was stored." if dry_run else f"Read {read}")


@click.command(
    "export",
    epilog="""\b
Examples:
  recall export memory.json                                 everything, without loss
  recall export .memory --project shop --no-global --no-mirrors    files to commit
  recall export --format graph --tag api > memory.jsonl     for the MCP memory server
""",
)
@_destination_argument
@click.option(
    "--format",
    "form",
    type=click.Choice(["json", "markdown", "graph", "jsonl"]),
    help="Default: json; markdown for a folder or a new .name; graph (jsonl) for NAME.jsonl.",
)
@click.option("--no-mirrors", is_flag=True, help="Leave out what mirrors other tools' files.")
@click.option(
    "--personal",
    is_flag=True,
    help="Let Markdown in a repository have the mirrors of ignored and personal files too.",
)
@filter_options
def export_command(
    path: Path | None, form: str | None, no_mirrors: bool, personal: bool, where: FilterFlags
) -> None:
    """Write entries as JSON, Markdown or an MCP graph.

    Without filters that is everything, archive included. Without PATH it goes to standard output.
    Markdown has its secrets masked; the other formats hold the text as it is stored.
    """
    from recall.sources.transfer.exporting import ExportFormat
    from recall.workspace import sources

    chosen = ExportFormat("graph" if form == "jsonl" else form) if form else None
    with opened() as workspace, progress_bar() as progress:
        filters = where.filters(workspace, EVERYTHING)
        if not where.narrows:
            filters = replace(filters, archived=Archived.INCLUDE)
        if path is None:
            sources.export_text(workspace, write_export, filters, chosen, mirrors=not no_mirrors)
            return
        exported = sources.export(
            workspace, path, filters, progress, chosen, mirrors=not no_mirrors, personal=personal
        )
    report_problems(exported.problems, len(exported.problems))
    for line in exported.notices:
        notice(one_line(line))
    notice(f"Exported {exported.summary} to {path}.")
    if exported.problems:
        raise SystemExit(1)


@click.command(
    "backup",
    epilog="""\b
Examples:
  recall backup                   beside the store, named by the time
  recall backup ~/backups/        into that folder
  recall --db BACKUP              look at one; 'recall import BACKUP' merges it back
""",
)
@_destination_argument
def backup_command(path: Path | None) -> None:
    """Copy the store, its history and the conversations, even while others write."""
    from recall.workspace import sources

    with opened(create=False) as workspace:
        copy, *conversations = sources.back_up(workspace, path)
    print_text(str(copy))
    for each in conversations:
        notice(f"The conversations are beside it, in {each}.")

"""The commands that report on the memory: check, stale, history and viz."""

from __future__ import annotations

from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

import click

from recall.cli.annotations import github_annotations
from recall.cli.console import (
    notice,
    print_json,
    print_lines,
    print_text,
    progress_bar,
)
from recall.cli.mending import WriteFlags, settle_conflicts, write_options
from recall.cli.options import (
    ENTRY_ID,
    FilterFlags,
    filter_options,
    json_option,
    limit_option,
    opened,
    scope_options,
)
from recall.cli.sources import report_problems
from recall.model.errors import NoStore
from recall.model.gates import outgoing
from recall.model.secrets import masked_line
from recall.model.text import count, one_line
from recall.model.times import STALE_DAYS

if TYPE_CHECKING:
    from recall.check.run import CheckReport
    from recall.insight.events import Event, History
    from recall.model.conflict import Conflict


@click.command(
    "check",
    epilog="""\b
Examples:
  recall check                  this project and the global entries
  recall check --format github  in CI: annotate the lines, and exit 1 if one is false
  recall check --fix            follow renames and version changes
  recall check --fix --write    in CLAUDE.md and the other files too
  recall check --dismiss 12     never report these conflicts of #12 again""",
)
@click.option("--fix", is_flag=True, help="Apply the certain fixes; to files only with --write.")
@click.option(
    "--dismiss",
    "dismissed",
    metavar="ID",
    type=ENTRY_ID,
    multiple=True,
    help="Dismiss this entry's conflicts for good; repeatable.",
)
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "json", "github"]),
    help="Default: text. github prints annotations for GitHub Actions.",
)
@scope_options
@json_option
@write_options
def check_command(
    where: FilterFlags,
    fix: bool,
    dismissed: tuple[int, ...],
    form: str | None,
    as_json: bool,
    files: WriteFlags,
) -> None:
    """Find memories that the code has made false.

    The notes in this checkout are synced first. Exits with 1 if a high conflict is open.
    """
    from recall.workspace import reports, sources

    if as_json and form not in (None, "json"):
        raise click.UsageError(f"--json and --format {form} exclude each other.")
    if files.wanted and not fix:
        raise click.UsageError("--write and --dry-run go with --fix.")
    with opened() as workspace, progress_bar() as progress:
        scope = where.filters(workspace).scope
        if scope.include_projects and scope.project in (None, workspace.project.name):
            synced = sources.sync_checkout(workspace, progress)
            report_problems(synced.problems, synced.problem_count)
        report = reports.check(workspace, scope, progress)
        if done := settle_conflicts(workspace, report.conflicts, fix, dismissed, files):
            report = reports.check(workspace, scope, progress)
    if files.dry_run:
        raise click.exceptions.Exit(any(conflict.high for conflict in report.conflicts))
    if done:
        notice("\n".join([*done, "'recall undo' takes this back."]))
    if as_json or form == "json":
        print_json([conflict.to_json() for conflict in report.conflicts])
    elif form == "github":
        for annotation in github_annotations(report.conflicts):
            print_text(annotation)
    else:
        for conflict in report.conflicts:
            _print_conflict(conflict)
    _print_check_totals(report, scope.label)
    if any(conflict.high for conflict in report.conflicts):
        raise click.exceptions.Exit(1)


def _print_conflict(conflict: Conflict) -> None:
    severity = click.style(
        conflict.severity.ljust(6), fg="red" if conflict.high else "yellow", bold=True
    )
    description = click.style(conflict.description, bold=True)
    lines = [f"{severity}  #{conflict.entry_id} {conflict.type}: {description}"]
    for label, place, text in (
        ("memory", conflict.memory_path, conflict.memory_says),
        *(("also", place, "") for place in conflict.other_places),
        ("source", conflict.source_path, conflict.source_shows),
        ("fix", "", f"{conflict.minimal_fix} (trust: {conflict.trust_source})"),
    ):
        where = f"{click.style(one_line(place), fg='cyan')}  " if place else ""
        lines.append(f"        {click.style(label.ljust(6), dim=True)}  {where}{text}".rstrip())
    print_lines([*lines, ""])


def _print_check_totals(report: CheckReport, scope: str) -> None:
    if not report.checked:
        notice(f"No entries to check in {scope}: 'recall sync' or 'recall import' brings them in.")
        return
    high = sum(conflict.high for conflict in report.conflicts)
    found = f"{high:,} high, {len(report.conflicts) - high:,} medium"
    checked = count(report.checked, "entry")
    notice(f"Checked {checked} in {scope}: {found if report.conflicts else 'no conflicts'}.")
    if report.without_checkout:
        names = ", ".join(report.without_checkout)
        notice(f"No checkout is known for {names}: run recall once in a project's folder.")
    for project in report.shallow:
        notice(f"{project} is a shallow clone, which hides most evidence: 'git fetch --unshallow'.")


@click.command(
    "stale",
    epilog="""\b
Examples:
  recall stale                              print the report
  recall stale reports --threshold-days 60  write reports/memory-staleness-YYYY-MM-DD.md
  recall stale --all --importance tactical --json""",
)
@click.argument(
    "folder", metavar="[DIR]", required=False, type=click.Path(file_okay=False, path_type=Path)
)
@click.option(
    "--threshold-days",
    metavar="N",
    type=click.IntRange(0, 36_500),
    default=STALE_DAYS,
    help=f"Stale from this age on (default: {STALE_DAYS}).",
)
@limit_option(50)
@filter_options
@json_option
def stale_command(
    folder: Path | None, threshold_days: int, limit: int, where: FilterFlags, as_json: bool
) -> None:
    """Report the entries that have gone unused for longest."""
    from recall.system.files import write_atomically
    from recall.workspace import reports

    try:
        with opened(create=False) as workspace:
            report = reports.stale(workspace, where.filters(workspace), threshold_days, limit)
    except NoStore as error:
        notice(f"Warning: nothing to report. {error}")
        return
    today = date.today()
    output = report.markdown(today)
    if folder is not None:
        file = folder / f"memory-staleness-{today}.md"
        write_atomically(file, outgoing(output))
        notice(f"{report.stale:,} of {report.total:,} entries are stale.")
        output = str(file)
    if as_json:
        print_json(report.to_json())
    else:
        print_text(output.rstrip("\n"))


@click.command(
    "history",
    epilog="""\b
Examples:
  recall history --since 90d
  recall history file:src/billing.py   its decisions, memories and conversations
  recall history --category security --json
  recall history --mermaid > decisions.mmd""",
)
@click.argument("words", metavar="[file:PATH]", nargs=-1)
@click.option("--mermaid", is_flag=True, help="Print a Mermaid timeline.")
@limit_option(20)
@filter_options
@json_option
def history_command(
    words: tuple[str, ...], mermaid: bool, limit: int, where: FilterFlags, as_json: bool
) -> None:
    """List the decisions, newest first, or tell the story of one file or folder."""
    from recall.workspace import timeline

    if mermaid and as_json:
        raise click.UsageError("Use only one of --mermaid and --json.")
    with opened() as workspace:
        filters = timeline.narrowed(where.filters(workspace), words)
        history = timeline.history(workspace, filters, limit)
    if as_json:
        print_json([event.to_json() for event in history.events])
    elif mermaid:
        print_text(history.mermaid())
    elif history.events:
        print_text(_history_table(history))
    if history.formerly:
        notice(f"Formerly {one_line(', '.join(history.formerly))}.")
    if not history.events:
        notice(history.why_empty)
    elif history.total > limit:
        which = "Showing" if history.files else "The newest"
        notice(f"{which} {limit:,} of {history.size}; --limit shows more.")


def _history_table(history: History) -> str:
    from recall.cli.formatting import aligned

    def category(event: Event) -> str:
        entry = event.entry
        if history.files or entry is None or entry.origin:
            return event.kind
        return masked_line(entry.category or entry.importance, 16)

    titles = ("What", "Kind", "Status") if history.files else ("Decision", "Category", "Succession")
    rows = [
        (each.day, each.id, masked_line(each.title, 60), category(each), each.standing(named=True))
        for each in history.events
    ]
    return aligned([("Date", "ID", *titles), *rows])


@click.command(
    "viz",
    epilog="""\b
Examples:
  recall viz > memory.mmd
  recall viz --entity "Webhook retries" --depth 1
  recall viz --type supersedes --all""",
)
@click.option("--entity", metavar="NAME", help="Only what is near this entry: its topic or id.")
@click.option(
    "--depth", metavar="N", type=click.IntRange(0), help="Links away from --entity (default: 2)."
)
@click.option("--type", "kind", metavar="TYPE", help="Only this category, or this type of link.")
@click.option(
    "--limit",
    metavar="N",
    type=click.IntRange(1, 200),
    default=50,
    help="At most this many entries (default: 50).",
)
@filter_options
@json_option
def viz_command(
    entity: str | None,
    depth: int | None,
    kind: str | None,
    limit: int,
    where: FilterFlags,
    as_json: bool,
) -> None:
    """Print the graph of linked entries as Mermaid."""
    from recall.insight.graph import flowchart
    from recall.workspace import reports

    with opened() as workspace:
        graph = reports.graph(workspace, where.filters(workspace), entity, depth, kind, limit)
    text, note = flowchart(graph)
    if as_json:
        print_json(graph.to_json())
    else:
        print_text(text)
    if note:
        notice(note)

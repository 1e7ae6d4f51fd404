"""The commands that read: search, show, tags, context and stats."""

import click

from recall.agents.registry import AGENTS
from recall.cli.console import notice, print_json, print_lines, print_text, progress_bar
from recall.cli.options import (
    FilterFlags,
    QueryCommand,
    budget_option,
    count_accesses,
    filter_options,
    ids_argument,
    json_option,
    limit_option,
    opened,
)
from recall.model.gates import own_text_as_stored
from recall.model.text import count, one_line
from recall.model.view import View


@click.command(
    "search",
    cls=QueryCommand,
    epilog="""\b
Examples:
  recall search webhook retry
  recall search '"signed cookies" OR jwt -legacy' --all
  recall search tag:api since:7d --json
  recall search -- git push --force""",
)
@click.argument("words", metavar="[QUERY]", nargs=-1)
@filter_options
@limit_option(20)
@json_option
def search_command(words: tuple[str, ...], where: FilterFlags, limit: int, as_json: bool) -> None:
    """Find entries; without a query, list the recent ones."""
    from recall.workspace import conversations, find

    query = " ".join(words)
    with opened() as workspace:
        view = View(query, where.filters(workspace))
        with progress_bar() as progress:
            results = find.search(workspace, view, limit, progress=progress)
        count_accesses(workspace, [hit.entry.id for hit in results.hits])
        if results.corrected:
            notice(f"Searched for: {results.corrected}")
        if as_json:
            print_json([own_text_as_stored(hit.to_json()) for hit in results.hits])
        else:
            from recall.cli.formatting import hit_lines

            width = max((len(f"#{hit.entry.id}") for hit in results.hits), default=0)
            mixed = (
                len({hit.entry.project_id for hit in results.hits} | {workspace.project.name}) > 1
            )
            for hit in results.hits:
                print_lines(hit_lines(hit, results.terms, width, with_project=mixed))
        if not results.total:
            advice = find.advice(workspace, view)
            notice(" ".join([f"Nothing found in {view.filters.scope.label}.", *advice]))
        elif results.total > limit and not as_json:
            notice(f"{limit:,} of {count(results.total, 'result')}; --limit shows more.")
        if not as_json and (also := conversations.count_matching(workspace, view)):
            verb = "matches" if also == 1 else "match"
            notice(f"{count(also, 'conversation')} {verb} too: 'recall conversations' finds them.")


@click.command("show", epilog="Example: recall show 12 97")
@ids_argument
@json_option
def show_command(ids: tuple[int, ...], as_json: bool) -> None:
    """Print entries in full, with their related entries."""
    from recall.workspace import entries

    with opened() as workspace:
        found = [entries.with_related(workspace, entry_id) for entry_id in dict.fromkeys(ids)]
        count_accesses(workspace, ids)
    if as_json:
        print_json(
            [
                own_text_as_stored(entry.to_json())
                | {"related_entries": [other.to_json() for other in related]}
                for entry, related in found
            ]
        )
        return
    from recall.cli.formatting import dim, entry_lines

    for number, (entry, related) in enumerate(found):
        print_lines([*(["", dim("─" * 40), ""] if number else []), *entry_lines(entry, related)])


@click.command(
    "tags",
    epilog="""\b
Examples:
  recall tags --all
  recall tags --rename db database""",
)
@click.option(
    "--rename", nargs=2, metavar="OLD NEW", help="Rename a tag, or merge it, in every project."
)
@click.option("--remove", metavar="NAME", help="Take a tag off every entry, in every project.")
@filter_options
@limit_option(None)
@json_option
def tags_command(
    rename: tuple[str, str] | None,
    remove: str | None,
    where: FilterFlags,
    limit: int | None,
    as_json: bool,
) -> None:
    """List the tags with their counts, largest first; or rename or remove one."""
    if rename or remove is not None:
        if (rename and remove is not None) or limit or where.narrows:
            raise click.UsageError(
                "--rename and --remove change one tag in every project: give one, and no filter."
            )
        old, new = rename or (remove or "", None)
        _retag(old, new, as_json)
        return
    from recall.cli.formatting import bar_lines
    from recall.workspace import find

    with opened() as workspace:
        filters = where.filters(workspace)
        tags = find.tags(workspace, filters)[:limit]
    if as_json:
        print_json([tag.to_json() for tag in tags])
    elif tags:
        print_lines(bar_lines([(tag.name, tag.count) for tag in tags]))
    else:
        notice(f"No tags in {filters.scope.label}.")


def _retag(old: str, new: str | None, as_json: bool) -> None:
    from recall.model.entry_text import describe_retagging
    from recall.workspace import entries

    with opened() as workspace:
        done = entries.retag(workspace, old, new)
    if as_json:
        print_json({"tag": old, "new_name": new, "entries": done.entries, "merged": done.merged})
    else:
        print_text(f"{describe_retagging(old, new, done.entries, done.merged)}.")


@click.command(
    "context",
    cls=QueryCommand,
    epilog="""\b
Examples:
  recall context --copy
  recall context --for codex
  recall context payments --budget 800 | some-agent""",
)
@click.argument("words", metavar="[QUERY]", nargs=-1)
@budget_option
@click.option("--copy", "to_clipboard", is_flag=True, help="Copy it instead of printing it.")
@click.option(
    "--for",
    "reader",
    type=click.Choice(list(AGENTS), case_sensitive=False),
    help="Leave out what this agent loads by itself.",
)
@filter_options
@limit_option(50)
@json_option
def context_command(
    words: tuple[str, ...],
    budget: int | None,
    to_clipboard: bool,
    reader: str | None,
    where: FilterFlags,
    limit: int,
    as_json: bool,
) -> None:
    """Print the importance-grouped summary for a conversation."""
    from recall.workspace import context

    with opened() as workspace, progress_bar() as progress:
        view = View(" ".join(words), where.filters(workspace))
        summary = context.summary(
            workspace, view, budget=budget, limit=limit, for_agent=reader, progress=progress
        )
        empty = not (summary.included or summary.left_out_count)
        if reader and empty and not view.query:
            from recall.workspace.find import listing

            if listing(workspace, view.filters, limit=1):
                title = AGENTS[reader].title
                notice(f"There is nothing here that {title} does not load by itself.")
        count_accesses(workspace, [entry.id for entry in summary.included])
    if as_json:
        print_json(summary.to_json())
    elif not to_clipboard:
        print_text(summary.text)
    if to_clipboard:
        from recall.system.clipboard import copy

        notice(copy(summary.text).sentence(summary.size))


@click.command("stats", epilog="Example: recall stats --all --json")
@filter_options
@json_option
def stats_command(where: FilterFlags, as_json: bool) -> None:
    """Show where the memory lives, how old it is, and what is wrong or unused."""
    from recall.cli.formatting import bar_lines, bold, sparkline
    from recall.workspace import reports

    with opened() as workspace:
        filters = where.filters(workspace)
        if as_json:
            print_json(reports.stats(workspace, filters).to_json())
            return
        stats, found = reports.stats_with_charts(workspace, filters)
    lines = [
        f"{bold(one_line(filters.scope.label))}: {count(stats.total, 'entry')}, "
        f"{stats.active:,} active, {stats.archived:,} archived, {stats.stale:,} stale"
    ]
    charts = {a.question: [(f.label, f.entries) for f in a.figures] for a in found}
    charts["What is used most"] = [
        (f"#{entry.id} {entry.topic}", entry.access_count) for entry in stats.most_accessed
    ]
    for title, rows in charts.items():
        if rows:
            cut = f" (the largest 10 of {len(rows):,})" if len(rows) > 10 else ""
            lines += ["", bold(title) + cut, *bar_lines(rows[:10])]
    if any(weeks := [number for _, number in stats.activity]):
        lines += ["", bold(f"Activity in the last {len(weeks)} weeks"), f"  {sparkline(weeks)}"]
    print_lines(lines)
    if stats.stale:
        notice("\n'recall stale' lists the stale entries, and 'r' on the screen tidies them.")

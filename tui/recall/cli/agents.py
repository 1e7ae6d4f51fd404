"""The commands for agents: mcp, hook, setup and load."""

import gc
import json
import sys
from itertools import groupby
from pathlib import Path

import click

from recall.cli.console import notice, print_json, print_lines, print_text, progress_bar
from recall.cli.options import (
    AGENT,
    FilterFlags,
    budget_option,
    configured,
    count_accesses,
    filter_options,
    given_store,
    json_option,
    limit_option,
    opened,
    tool_option,
)
from recall.cli.process import answer_hook, complain, never_failing
from recall.model import times
from recall.model.text import count, escape_controls

_DIFF_COLORS = {"+": "green", "-": "red", "@": "cyan"}


@click.command(
    "mcp",
    epilog="""\b
Examples:
  recall setup claude      have an agent start this server
  recall --db PATH mcp     the command line, for an agent that setup does not know""",
)
def mcp_command() -> None:
    """Serve the memory tools to an agent over stdio."""
    from recall.agents.hooks import working_folder
    from recall.mcp.handshake import Client

    path, config = configured()
    for problem in config.problems:
        notice(problem)
    if sys.stdin.isatty():
        notice("Waiting for an MCP client; 'recall setup AGENT' wires one. Ctrl+D ends this.")
    folder = working_folder()
    gc.disable()  # the imports make many objects and no garbage
    client = Client(folder)  # it answers the first requests while the rest is imported

    import asyncio

    from recall.mcp.server import serve

    gc.freeze()
    gc.enable()
    asyncio.run(serve(client, path, config, folder))


class _Forgiving(click.Command):
    """A command that survives wrong flags, because an agent takes a failure as a veto."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, list(args))
        except click.UsageError as error:
            complain(f"{error.format_message()} Going on with the defaults.")
            ctx.params.clear()
            return super().parse_args(ctx, [])


@click.command(
    "hook",
    cls=_Forgiving,
    epilog="""\b
Examples:
  recall setup claude      have an agent run this at the start of each conversation
  recall hook              see what it would be given here
  recall hook --last       see what it was given last""",
    context_settings={"ignore_unknown_options": True, "allow_extra_args": True},
)
@click.option("--agent", type=AGENT, help="Whose form and limits (default: told from the event).")
@budget_option
@click.option(
    "--last", is_flag=True, help="Show this project's last brief, and the reminders since."
)
def hook_command(agent: str | None, budget: int | None, last: bool) -> None:
    """Answer an agent's hook event: give it the brief or a reminder, or keep a hand-off."""
    if unknown := click.get_current_context().args:
        complain(f"Ignoring {' '.join(unknown)}.")
    if last:
        with never_failing():
            _show_last()
    else:
        answer_hook(given_store(), agent, budget)


def _show_last() -> None:
    from recall.workspace import context, review

    with opened(create=False) as workspace:
        brief, name = context.last_injection(workspace), workspace.project.name
        listed = [each.reminder for each in review.latest_reminders(workspace)]
    if brief:
        entries = count(len(brief.entry_ids), "entry")
        notice(f"Given to {brief.agent} at {times.local(brief.at)} ({entries}):")
        print_text(brief.text)
    elif not listed:
        notice(f"Nothing is on record for {name}: 'recall setup' wires the hook.")
    since = (each for each in listed if brief is None or each.at >= brief.at)
    replies = [list(reply) for _, reply in groupby(since, lambda each: (each.at, each.cue))]
    for first, *others in reversed(replies):
        cause = "after it read" if first.after_file else "for the prompt:"
        print_text(f"\nReminded {first.agent} {cause} {first.cue}")
        print_text("\n".join(each.text for each in (first, *others)))


@click.command(
    "setup",
    epilog="""\b
Examples:
  recall setup claude --dry-run        show what would change
  recall setup claude --capture        also keep a hand-off of each conversation
  recall setup claude --reminders      also hand over notes that bear on a prompt or a file
  recall setup codex --project         only for this project
  recall --db ~/work.db setup gemini   wire another store
  recall setup cursor --remove""",
)
@click.argument("agent", type=AGENT)
@click.option("--project/--user", help="For this project only, or for every one (the default).")
@click.option(
    "--capture/--no-capture",
    default=None,
    help="Save a hand-off before each compaction and at the end. Default: leave as it is.",
)
@click.option(
    "--reminders/--no-reminders",
    default=None,
    help="Give notes that bear on each prompt and on each file read. Default: leave as it is.",
)
@click.option("--dry-run", is_flag=True, help="Show the diff and write nothing.")
@click.option("--remove", is_flag=True, help="Take recall's server and hooks out again.")
def setup_command(
    agent: str,
    project: bool,
    capture: bool | None,
    reminders: bool | None,
    dry_run: bool,
    remove: bool,
) -> None:
    """Give an agent this memory, through MCP and a start hook."""
    from recall.agents import readiness, setup
    from recall.agents.registry import AGENTS

    for name, switch in (("capture", capture), ("reminders", reminders)):
        if remove and switch is not None:
            raise click.UsageError(
                f"--remove takes everything out; use --no-{name} for {name} alone."
            )
    host = AGENTS[agent]
    chosen = bool(given_store())
    launch = None if remove else setup.launch_command(configured()[0], chosen)
    changes = setup.plan(
        setup.SetupRequest(host, _project_root() if project else None, launch, capture, reminders)
    )
    for change in changes:
        _print_diff(change.diff())
    where = "for this project" if project else "for your user"
    if not changes:
        notice(
            f"{host.title} is {'not' if remove else 'already'} wired {where}: nothing to change."
        )
    elif dry_run:
        notice(f"Dry run: {count(len(changes), 'file')} would change.")
    else:
        for change in changes:
            backup = setup.apply(change)
            action = "Removed" if change.after is None else "Wrote"
            notice(f"{action} {change.path}" + (f" (backup: {backup.name})" if backup else ""))
        notice(f"{host.title} is {'no longer ' if remove else ''}wired {where}. Restart it.")
    if not (remove or dry_run):
        for wired in readiness.wired(Path.cwd()):
            if wired.agent is host and (wired.scope == "project") == project:
                for obstacle in wired.obstacles:
                    notice(f"A step is left. {obstacle.cause} {obstacle.remedy}")


def _project_root() -> Path:
    from recall.system.git import find_repository

    repository = find_repository(Path.cwd())
    return repository.root if repository else Path.cwd()


def _print_diff(diff: str) -> None:
    lines = escape_controls(diff).split("\n")
    print_lines([click.style(line, fg=_DIFF_COLORS.get(line[:1])) for line in lines])


@click.command(
    "load",
    epilog="""\b
Examples:
  recall load                          MEMORY.md, the latest hand-off, the top of the store
  recall load --budget 800 --no-global
  recall load "add refunds to the checkout"   a JSON package for that task""",
)
@click.argument("task", required=False)
@budget_option
@limit_option(50)
@tool_option
@filter_options
@json_option
def load_command(
    task: str | None,
    budget: int | None,
    limit: int,
    tool: str | None,
    where: FilterFlags,
    as_json: bool,
) -> None:
    """Print what a new conversation needs, or a package for one task."""
    from recall.workspace import context

    if task is None and tool:
        raise click.UsageError("--tool writes the package for a TASK: name the task.")
    if task is not None and budget:
        raise click.UsageError("A TASK's package is always under 5 KB: leave --budget out.")
    with opened() as workspace:
        filters = where.filters(workspace)
        if task is not None:
            with progress_bar() as progress:
                package = context.task_package(workspace, task, filters, tool, progress)
            print_json(json.loads(package))
            return
        loaded = context.load(workspace, filters, budget, limit)
        count_accesses(workspace, loaded.entry_ids)
    for source in loaded.crowded_out:
        notice(f"There is no room for {source}: raise --budget.")
    if as_json:
        print_json(loaded.to_json())
    else:
        print_text(loaded.text)

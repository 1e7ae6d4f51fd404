"""The commands that write from notes, conversations and code: tips, compact, guides and more."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from recall.cli.console import (
    confirm,
    notice,
    print_json,
    print_text,
    progress_bar,
    read_stdin,
    report_masked,
)
from recall.cli.conversations import opened_and_refreshed
from recall.cli.options import (
    Command,
    QueryCommand,
    allow_secret_option,
    configured,
    json_option,
    opened,
    tool_option,
    yes_option,
)
from recall.model.entry import MAX_DETAILS_BYTES, split_tags

_FOLDER = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)
_GUIDE_FLAGS = (
    click.option("--changed", is_flag=True, help="Only modules changed in git, and their parents."),
    tool_option,
    click.option("--force", is_flag=True, help="Do not keep the prose that a tool wrote earlier."),
    click.option("--dry-run", is_flag=True, help="Show the plan and write nothing."),
    yes_option,
)


@click.command(
    "tips",
    cls=QueryCommand,
    epilog="""\b
Examples:
  recall tips "Restart the worker after changing a task's signature"
  recall tips "Stripe retries for 3 days" --tag billing,webhooks --context "from their docs"
  git log -1 --format=%B | recall tips - --file""",
)
@click.argument("text")
@click.option("--tag", "tags", metavar="A,B", multiple=True, help="Tags, between commas.")
@click.option("--context", metavar="TEXT", default="", help="Where or when it applies.")
@click.option(
    "--file/--no-file",
    "to_file",
    default=None,
    help="Add it to AGENTS.md or the like too (default: `tips_to_file` in the config).",
)
@click.option("--global", "is_global", is_flag=True, help="For every project, not just this one.")
@allow_secret_option
@json_option
def tips_command(
    text: str,
    tags: tuple[str, ...],
    context: str,
    to_file: bool | None,
    is_global: bool,
    allow_secret: bool,
    as_json: bool,
) -> None:
    """Keep a quick note; with - as TEXT it is read from stdin."""
    from recall.workspace.tips import append_to_file, describe_file, save_tip

    if text == "-":
        text = read_stdin(MAX_DETAILS_BYTES)
    with opened() as workspace:
        project = None if is_global else workspace.project.name
        tip = save_tip(workspace, text, project, split_tags(tags), context, allow_secret)
        report_masked(tip.written.masked)
        if as_json:
            print_json(tip.written.entry.to_json())
        else:
            print_text(tip.sentence)
        if to_file is None:
            to_file = workspace.config.tips_to_file and not is_global
        if to_file:
            path = append_to_file(workspace, tip.written.entry)
            notice(describe_file(workspace, path))


@click.command(
    "compact",
    epilog="""\b
Examples:
  recall compact                            this project's newest conversation
  recall compact "Webhook retries, day 2"   the same, with your own topic
  recall compact --conversation 3f2a91c0    also one whose transcript is gone
  recall compact --transcript rollout.jsonl.zst --tool gemini""",
)
@click.argument("description", default="")
@click.option(
    "--transcript",
    metavar="PATH",
    type=click.Path(readable=False, path_type=Path),
    help="A Claude Code, Codex or Gemini CLI transcript (default: this project's newest).",
)
@click.option("--conversation", metavar="ID", help="One that 'recall conversations' lists.")
@tool_option
@json_option
def compact_command(
    description: str,
    transcript: Path | None,
    conversation: str | None,
    tool: str | None,
    as_json: bool,
) -> None:
    """Turn a conversation into a hand-off for the next one."""
    from recall.conversations.compact import as_markdown
    from recall.workspace import conversations, generate

    if transcript and conversation is not None:
        raise click.UsageError("Give either --transcript or --conversation.")
    with opened() if conversation is None else opened_and_refreshed() as workspace:
        source = transcript if conversation is None else conversations.get(workspace, conversation)
        if source is None:
            source = generate.newest_transcript(workspace)
            notice(f"Reading {source}")
        with progress_bar() as progress:
            done = generate.compact(workspace, source, description, tool, progress)
    for note in (*done.notes, done.sentence):
        notice(note)
    entry = done.written.entry
    if as_json:
        print_json(entry.to_json() | {"written_by": done.writer})
    else:
        print_text(as_markdown(entry))


def _guide_options(command: Command) -> Command:
    for flag in reversed(_GUIDE_FLAGS):
        command = flag(command)
    return command


@click.command(
    "guides",
    epilog="""\b
Examples:
  recall guides --dry-run
  recall guides --changed --yes
  recall guides --path src/api --name AGENTS.md --tool codex""",
)
@click.option("--path", "folder", metavar="DIR", type=_FOLDER, help="Only the modules under it.")
@click.option("--name", default="CLAUDE.md", metavar="FILE", help="Default: CLAUDE.md.")
@_guide_options
def guides_command(**options: Any) -> None:
    """Write a short guide for agents in each module that needs one.

    It holds commands, counted conventions and learned rules, if the agent lacks them.
    Only a marked block is written: your own text in the same file stays as it is.
    """
    _write_guides(kind="guides", **options)


@click.command(
    "docs",
    epilog="""\b
Examples:
  recall docs --dry-run
  recall docs src/api --output docs/api
  recall docs --changed --yes""",
)
@click.argument("folder", metavar="[PATH]", type=_FOLDER, required=False)
@click.option(
    "--output",
    metavar="DIR",
    default="docs/generated",
    type=click.Path(path_type=Path),
    help="Where, from the project's root (default: docs/generated).",
)
@_guide_options
def docs_command(**options: Any) -> None:
    """Write module, API and architecture pages from the code.

    With PATH, only the modules under it, the overview and the architecture.
    """
    _write_guides(kind="docs", **options)


def _write_guides(
    folder: Path | None, tool: str | None, dry_run: bool, yes: bool, **options: Any
) -> None:
    from recall.guides.plan import GuideRequest, describe_plan
    from recall.guides.run import describe_report
    from recall.system.process import cancelled_by_signals
    from recall.workspace import generate
    from recall.workspace.core import blank_workspace

    path, config = configured()
    request = GuideRequest(folder=folder or Path.cwd(), tool=tool or config.tool, **options)
    # Guides quote memories if there are any, but are no reason to create a store.
    store = opened() if path.exists() else blank_workspace(config)
    with store as workspace, progress_bar() as progress:
        plan = generate.plan_guides(workspace, request, progress)
    print_text(describe_plan(plan))
    for reason in plan.refused.values():
        notice(reason)
    failed = bool(plan.refused)
    if plan.has_work and not dry_run:
        confirm(f"Go ahead, with {request.tool}?", yes)
        with progress_bar() as progress, cancelled_by_signals(progress):
            report = generate.write_guides(plan, progress)
        print_text(describe_report(report))
        for reason in report.failed.values():
            notice(reason)
        failed = bool(failed or report.failed or report.left)
    if failed:
        raise SystemExit(1)


@click.command(
    "style-skill",
    epilog="""\b
Examples:
  recall style-skill brand                  from .workflow/reference_style/brand/
  recall style-skill brand --from src/styles
  recall style-skill brand --from app/globals.css --regenerate""",
)
@click.argument("name")
@click.option(
    "--from",
    "source",
    metavar="DIR",
    type=click.Path(readable=False, path_type=Path),
    help="A folder of token files or stylesheets, or one such file.",
)
@click.option("--regenerate", is_flag=True, help="Replace the skill if it exists.")
def style_skill_command(name: str, source: Path | None, regenerate: bool) -> None:
    """Turn design tokens or CSS variables into a skill for agents."""
    from recall.workspace import generate

    with opened() as workspace:
        print_text(generate.style_skill(workspace, name, source, regenerate).sentence)

"""The commands for past conversations: conversations, read and resume."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from recall.cli.console import confirm, notice, print_json, print_lines, print_text, progress_bar
from recall.cli.options import (
    AGENT,
    FilterFlags,
    QueryCommand,
    conversation_filter_options,
    json_option,
    limit_option,
    opened,
)
from recall.model import times
from recall.model.text import count, one_line
from recall.model.view import View

if TYPE_CHECKING:
    from recall.workspace.core import Workspace


@contextmanager
def opened_and_refreshed() -> Iterator[Workspace]:
    """Open the store, and take in what was said since the last sync."""
    from recall.workspace import conversation_sync

    with opened() as workspace:
        with progress_bar() as progress:
            conversation_sync.refresh(workspace, progress)
        yield workspace


@click.command(
    "conversations",
    cls=QueryCommand,
    epilog="""\b
Examples:
  recall conversations flaky rebase test
  recall conversations what did we discuss last week?
  recall conversations file:src/billing --agent codex --since 30d
  recall conversations '"permission denied"' --all --json""",
)
@click.argument("words", metavar="[QUERY]", nargs=-1)
@conversation_filter_options
@limit_option(20)
@json_option
def conversations_command(
    words: tuple[str, ...], where: FilterFlags, limit: int, as_json: bool
) -> None:
    """Find conversations with your agents; without a query, list the recent ones."""
    from recall.workspace import conversations

    with opened_and_refreshed() as workspace:
        view = View(" ".join(words), where.filters(workspace))
        results = conversations.search(workspace, view)
        hits = conversations.hits(workspace, results, 0, limit)
        if results.corrected:
            notice(f"Searched for: {results.corrected}")
        if period := results.period:
            notice(f"From {times.local(period.since)} to {times.local(period.before)}:")
        if as_json:
            print_json([h.to_json(conversations.files(workspace, h.conversation)) for h in hits])
        else:
            from recall.cli.formatting import conversation_lines

            mixed = any(hit.conversation.project != workspace.project.name for hit in hits)
            width = max((len(hit.conversation.short_id) for hit in hits), default=0)
            for hit in hits:
                print_lines(conversation_lines(hit, results.terms, width, with_project=mixed))
        if not hits:
            notice(_why_nothing(workspace, view))
        elif len(results.numbers) > limit and not as_json:
            notice(f"{limit:,} of {count(len(results.numbers), 'result')}; --limit shows more.")


def _why_nothing(workspace: Workspace, view: View) -> str:
    from recall.workspace import conversations

    if not conversations.total(workspace):
        return "No conversation is kept yet: 'recall sync --only conversations' takes them in."
    others = conversations.count_anywhere(workspace, view)
    advice = f" {count(others, 'result')} in other projects: add --all." if others else ""
    return f"No conversation was found in {view.filters.scope.project or 'any project'}.{advice}"


@click.command("read", epilog="\b\nExample:\n  recall read 3f2a91c0 | less\n")
@click.argument("conversation_id", metavar="ID")
def read_command(conversation_id: str) -> None:
    """Print one conversation as Markdown. The start of its id will do."""
    from recall.conversations.document import markdown_parts
    from recall.text.markdown_writing import without_html
    from recall.workspace import conversations

    with opened_and_refreshed() as workspace:
        whole = conversations.read(workspace, conversations.get(workspace, conversation_id))
    print_text("".join(without_html(text) for _, text in markdown_parts(whole)).rstrip("\n"))


@click.command(
    "resume",
    epilog="""\b
Examples:
  recall resume 3f2a91c0               in its own agent and folder
  recall resume 3f2a91c0 --in codex    a new conversation there, with its hand-off
  recall resume 3f2a91c0 --print""",
)
@click.argument("conversation_id", metavar="ID")
@click.option("--in", "agent", type=AGENT, help="Start this agent with the hand-off instead.")
@click.option("--print", "printing", is_flag=True, help="Only print the command.")
def resume_command(conversation_id: str, agent: str | None, printing: bool) -> None:
    """Go on with a conversation, in its own agent or in another."""
    from recall.system.process import run_attached
    from recall.workspace import conversations

    with opened_and_refreshed() as workspace:
        conversation = conversations.get(workspace, conversation_id)
        launch = conversations.launch(workspace, conversation, agent)
    if printing:
        print_text(str(launch))
    else:
        code = run_attached(launch.arguments, launch.folder)
        raise SystemExit(code if code >= 0 else 128 - code)


def purge_conversations(ids: Sequence[str], yes: bool) -> None:
    from recall.workspace import conversations

    with opened_and_refreshed() as workspace:
        chosen = list(dict.fromkeys(conversations.get(workspace, each) for each in ids))
        for each in chosen:
            notice(one_line(f"{each.short_id} {each.title}"))
        confirm(f"Erase {count(len(chosen), 'conversation')} for good? There is no undo.", yes)
        notices = conversations.erase(workspace, chosen)
        for line in (f"Erased {', '.join(each.short_id for each in chosen)}.", *notices):
            print_text(one_line(line))
        with progress_bar() as progress:
            conversations.update_index(workspace, progress)

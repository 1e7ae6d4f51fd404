"""The `ask` command."""

import click

from recall.cli.console import notice, print_json, print_text, progress_bar
from recall.cli.options import FilterFlags, count_accesses, filter_options, json_option, opened
from recall.system.config import TOOLS


@click.command(
    "ask",
    epilog="""\b
Examples:
  recall ask "How do we retry failed webhooks?"
  recall ask "Why did we drop Redis?" --tool claude
  recall ask "Which state library do we use?" --no-global --json""",
)
@click.argument("words", metavar="QUESTION", nargs=-1, required=True)
@filter_options
@click.option(
    "--tool",
    type=click.Choice(TOOLS),
    default="builtin",
    help="An agent program that also phrases the answer, with verified citations.",
)
@json_option
def ask_command(words: tuple[str, ...], where: FilterFlags, tool: str, as_json: bool) -> None:
    """Answer a question from memory, docs, git history and conversations."""
    from recall.workspace import context

    with opened() as workspace, progress_bar() as progress:
        answer = context.ask(workspace, " ".join(words), where.filters(workspace), progress, tool)
        count_accesses(workspace, answer.entry_ids)
    if as_json:
        if answer.phrasing and answer.phrasing.failure:
            notice(answer.phrasing.credit)
        print_json(answer.to_json())
    else:
        print_text(answer.text.rstrip("\n"))

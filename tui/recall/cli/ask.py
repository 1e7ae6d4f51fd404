"""The `ask` command."""

import click

from recall.cli.console import print_json, print_text, progress_bar
from recall.cli.options import FilterFlags, count_accesses, filter_options, json_option, opened


@click.command(
    "ask",
    epilog="""\b
Examples:
  recall ask "How do we retry failed webhooks?"
  recall ask "Which state library do we use?" --no-global --json""",
)
@click.argument("words", metavar="QUESTION", nargs=-1, required=True)
@filter_options
@json_option
def ask_command(words: tuple[str, ...], where: FilterFlags, as_json: bool) -> None:
    """Answer a question with quoted evidence, conflicts and open questions."""
    from recall.workspace import context

    with opened() as workspace, progress_bar() as progress:
        answer = context.ask(workspace, " ".join(words), where.filters(workspace), progress)
        count_accesses(workspace, answer.entry_ids)
    if as_json:
        print_json(answer.to_json())
    else:
        print_text(answer.text.rstrip("\n"))

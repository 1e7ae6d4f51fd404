"""The commands that set recall itself up: semantic and completion."""

import click

from recall.cli.console import notice, print_text, progress_bar
from recall.cli.options import opened
from recall.model.text import count


@click.command(
    "semantic",
    epilog="""\b
Examples:
  recall semantic                    is it on, and how far has it got?
  recall semantic on                 download the small English model (23 MB)
  recall semantic on multilingual
  recall semantic on ~/models/my-model
  recall semantic off""",
)
@click.argument("switch", type=click.Choice(["on", "off"]), required=False)
@click.argument("model", required=False)
@click.option("--later", is_flag=True, help="Leave the vectors to the screen or the MCP server.")
def semantic_command(switch: str | None, model: str | None, later: bool) -> None:
    """Turn search by meaning on or off.

    MODEL is english (the default), multilingual, a name on Hugging Face, or a folder with an ONNX
    model and its tokenizer.json. It needs recall installed with its [semantic] extra.
    """
    from recall.workspace import find

    with opened() as workspace, progress_bar() as progress:
        if switch == "off":
            find.turn_semantic_off(workspace)
        elif switch == "on":
            find.turn_semantic_on(workspace, model)
            if not later:
                find.embed_all(workspace, progress)
        name, missing, loadable = find.semantic_state(workspace)
    if name is None:
        print_text("Search by meaning is off.")
        return
    left = f"{count(missing, 'entry')} to go" if missing else "every entry has its vector"
    print_text(f"Search by meaning is on, with {name}; {left}.")
    if not loadable:
        notice(
            "The model cannot be loaded here, so only words are searched: run 'recall semantic on'."
        )


@click.command(
    "completion",
    epilog="""\b
Examples:
  eval "$(recall completion bash)"    in ~/.bashrc
  eval "$(recall completion zsh)"     in ~/.zshrc
  recall completion fish > ~/.config/fish/completions/recall.fish""",
)
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion_command(ctx: click.Context, shell: str) -> None:
    """Print the script that lets a shell complete commands."""
    from click.shell_completion import get_completion_class

    completer = get_completion_class(shell)
    assert completer is not None
    name = str(ctx.find_root().info_name)
    variable = f"_{name.upper().replace('-', '_')}_COMPLETE"
    print_text(completer(ctx.find_root().command, {}, name, variable).source())

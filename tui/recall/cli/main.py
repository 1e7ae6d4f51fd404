"""The `recall` command, its help, and errors as exit codes.

Start-up time matters, so a subcommand's module is imported only when it is used, and each command
imports the use cases that it calls in its own body.
"""

import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from recall import __version__
from recall.cli.console import print_text, shown
from recall.cli.process import drop_unwritten_output, prepare
from recall.model.errors import RecallError

# The groups of --help, each with its modules under recall.cli and the commands in those.
_LAYOUT = {
    "Browse": {"browse": "browse demo"},
    "Read": {"read": "search show tags context stats"},
    "Conversations": {"conversations": "conversations read resume"},
    "Write": {"write": "add edit link archive restore purge", "log": "log undo"},
    "Agents": {"agents": "mcp hook setup load", "inspect": "inspect"},
    "Sources": {"sources": "sync import export backup"},
    "Insight": {"ask": "ask", "insight": "check stale history viz", "status": "status"},
    "Capture": {"generate": "tips compact guides docs style-skill"},
    "Set up": {"settings": "semantic completion"},
}
COMMANDS = {
    group: {name: module for module, names in modules.items() for name in names.split()}
    for group, modules in _LAYOUT.items()
}
_FIRST_COMMANDS = ("sync", "search", "context", "check", "setup")
_MODULES = {name: module for group in COMMANDS.values() for name, module in group.items()}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        module = importlib.import_module(f"recall.cli.{_MODULES[cmd_name]}")
        command: click.Command = getattr(module, f"{cmd_name.replace('-', '_')}_command")
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in _MODULES and not args[0].startswith("-") and not ctx.resilient_parsing:
            from difflib import get_close_matches

            near = get_close_matches(args[0], _MODULES, n=1)
            hint = f"Did you mean '{near[0]}'?" if near else "To search, use 'recall search WORDS'."
            ctx.fail(f"No such command {args[0]!r}. {hint}")
        return super().resolve_command(ctx, args)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Fit a small terminal: describe five commands, and only name the rest."""
        described = COMMANDS if ctx.meta.get("all") else {"Start with": _FIRST_COMMANDS}
        for title, names in described.items():
            rows = [
                (name.ljust(13), command.get_short_help_str(limit=200))
                for name in names
                if (command := self.get_command(ctx, name))
            ]
            with formatter.section(title):
                formatter.write_dl(rows)
        if not ctx.meta.get("all"):
            with formatter.section("All commands"):
                formatter.write_dl([(f"{g}:", " ".join(names)) for g, names in COMMANDS.items()])
        click.Command.format_options(self, ctx, formatter)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _errors_shown_safely():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _errors_shown_safely():
            return self._run(ctx)

    def _run(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.NoSuchOption as error:
            if error.option_name != "--db":
                raise
            example = f"recall --db PATH {ctx.invoked_subcommand}"
            raise click.UsageError(f"--db goes before the command: {example}", ctx) from error
        except RecallError as error:
            raise click.ClickException(str(error)) from error
        except BrokenPipeError:
            # The reader, such as `head`, has what it wanted.
            drop_unwritten_output()
            return None
        except OSError as error:
            drop_unwritten_output()
            cause = error.strerror or str(error)
            message = f"{error.filename}: {cause}." if error.filename else f"{cause}."
            raise click.ClickException(message) from error


@contextmanager
def _errors_shown_safely() -> Iterator[None]:
    """Pass the errors that click prints through the gate: they quote arguments and paths."""
    try:
        yield
    except click.ClickException as error:
        error.message = shown(error.message)  # type: ignore[misc]
        raise


def _help_on_all(ctx: click.Context, _option: click.Parameter, wanted: bool) -> None:
    if wanted and not ctx.resilient_parsing:
        ctx.meta["all"] = True
        print_text(ctx.get_help())
        ctx.exit()


@click.group(
    "recall",
    cls=_Commands,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.option(
    "--db",
    metavar="PATH",
    type=click.Path(readable=False),
    help="The store. Default: RECALL_DB, else `db` in the config, else the user data folder.",
)
@click.option(
    "--help-all",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_help_on_all,
    help="Describe every command and exit.",
)
@click.version_option(__version__, prog_name="recall", message="%(prog)s %(version)s")
@click.pass_context
def cli(ctx: click.Context, db: str | None) -> None:
    """One keyboard-driven window on everything your coding agents remember.

    Run it alone to open the screen, or try `recall demo`.
    """
    if ctx.invoked_subcommand is None:
        from recall.cli.browse import browse_command

        ctx.invoke(browse_command)


def main() -> None:
    prepare()
    # On Windows click would expand a query's `pre*` to file names.
    name = "recall-tui" if "recall-tui" in Path(sys.argv[0]).name else "recall"
    cli(prog_name=name, windows_expand_args=False)

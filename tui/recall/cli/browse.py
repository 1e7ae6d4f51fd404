"""The commands that open the screen: browse and demo."""

from collections.abc import Callable
from pathlib import Path

import click

from recall.cli.console import print_text
from recall.cli.options import (
    FilterFlags,
    QueryCommand,
    configured,
    filter_options,
    only_looks,
)
from recall.model.view import Filters, Scope, View


@click.command(
    "browse",
    epilog="""\b
Examples:
  recall browse webhook --all
  recall browse --print | some-agent    mark entries, then press c to print their summary
""",
    cls=QueryCommand,
)
@click.argument("query", nargs=-1)
@click.option("--print", "printing", is_flag=True, help="Print what you copy, and quit.")
@filter_options
def browse_command(query: tuple[str, ...], printing: bool, where: FilterFlags) -> None:
    """Open the screen, as `recall` alone does."""
    from recall.ui.launch import on_terminal

    def view_for(project: str) -> View:
        return View(" ".join(query), where.filters_in(where.scope(project)))

    with on_terminal():
        text = _browse(configured()[0], view_for, printing)
    if isinstance(text, str):
        print_text(text.rstrip("\n"))
    elif printing:
        raise click.ClickException("Nothing was printed: press c to print the summary of a view.")


@click.command("demo", epilog="\b\nExample:\n  recall demo\n")
def demo_command() -> None:
    """Try the screen on a throwaway store of examples."""
    from recall.ui.launch import on_terminal

    with on_terminal():
        _demo(printing=False)


def _browse(path: Path, view_for: Callable[[str], View], printing: bool) -> object:
    from recall.ui.launch import run_screen

    result = run_screen(
        path, configured()[1], Path.cwd(), view_for, printing, spare_backup=only_looks()
    )
    if result is None or isinstance(result, str):
        return result
    from recall.ui.screens.sync import Reopen

    assert isinstance(result, Reopen)
    return _browse(result.path, view_for, printing) if result.path else _demo(printing)


def _demo(printing: bool) -> object:
    from tempfile import TemporaryDirectory

    from recall.demo.store import make_demo
    from recall.ui.launch import run_screen

    def view_for(project: str) -> View:
        return View(filters=Filters(scope=Scope(project)))

    with TemporaryDirectory(prefix="recall-demo-", ignore_cleanup_errors=True) as folder:
        path, checkout = make_demo(Path(folder))
        return run_screen(path, configured()[1], checkout, view_for, printing, demo=True)

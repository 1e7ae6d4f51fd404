"""Write docs/commands.md from the commands themselves: `make docs`."""

import inspect
import re
from pathlib import Path
from textwrap import dedent

import click

from recall.cli.main import COMMANDS, cli
from recall.cli.options import filter_options

PAGE = Path(__file__).resolve().parent.parent / "docs" / "commands.md"
INTRODUCTION = """\
# Commands

<!-- Written by `make docs` from the code; a test fails when it is out of date. -->

`recall` alone opens the screen, and `recall --db PATH COMMAND` chooses the store. Data goes to
stdout, notices and progress to stderr. The exit code is 0 on success (no hits included), 1 on
failure and 2 on wrong usage."""
SHARED = """\
## Scope and filter flags

Without a scope flag, a command reads this project and the global entries."""


def flag_rows(command: click.Command) -> list[str]:
    rows = []
    for option in command.params:
        if isinstance(option, click.Option) and not option.hidden:
            flag = " / ".join([", ".join(option.opts), *option.secondary_opts])
            if isinstance(option.type, click.Choice):
                flag += " " + "\\|".join(option.type.choices)
            elif not option.is_flag:
                flag += f" {option.metavar or 'TEXT'}"
            rows.append(f"| `{flag}` | {option.help} |")
    return rows


def table(rows: list[str]) -> str:
    return "\n".join(["| flag | meaning |", "|---|---|", *rows]) if rows else ""


def examples(command: click.Command) -> str:
    epilog = inspect.cleandoc(command.epilog or "").replace("\b", "").strip()
    if found := re.fullmatch(r"Examples?:\n?(.*)", epilog, re.DOTALL):
        return f"```text\n{dedent(found[1])}\n```"
    return epilog


def section(name: str, command: click.Command, shared: list[str]) -> list[str]:
    # Not `collect_usage_pieces`, after which the command would keep this context's help flags.
    context = click.Context(command)
    usage = " ".join(
        [name, *(p for each in command.params for p in each.get_usage_pieces(context))]
    )
    rows = flag_rows(command)
    takes_shared = set(shared) <= set(rows)
    return [
        f"### {name}",
        f"`recall {usage}`",
        inspect.cleandoc(command.help or ""),
        table([row for row in rows if not (takes_shared and row in shared)]),
        "It takes the [scope and filter flags](#scope-and-filter-flags)." * takes_shared,
        examples(command),
    ]


def page() -> str:
    shared = flag_rows(click.command()(filter_options(lambda where: None)))
    index, sections = ["| group | commands |", "|---|---|"], []
    for group, names in COMMANDS.items():
        index.append(f"| {group} | {' · '.join(f'[{name}](#{name})' for name in names)} |")
        sections.append(f"## {group}")
        for name in names:
            sections += section(name, cli.get_command(click.Context(cli), name), shared)
    parts = [INTRODUCTION, "\n".join(index), SHARED, table(shared), *sections]
    return "\n\n".join(filter(None, parts)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")

"""Write docs/commands.md from the commands themselves: `make docs`."""

import inspect
import re
from collections import Counter
from pathlib import Path

import click

from recall.cli.main import COMMANDS, cli
from recall.cli.options import filter_options

PAGE = Path(__file__).resolve().parent.parent / "docs" / "commands.md"
INTRODUCTION = """\
# Commands

<!-- Written by `make docs` from the code; a test fails when it is out of date. -->

`recall` alone opens the screen, and `recall --db PATH COMMAND` chooses the store. Data goes to
stdout, notices and progress to stderr. The exit code is 0 on success (no hits included), 1 on
failure and 2 on wrong usage. `recall COMMAND --help` has more examples."""
SHARED = """\
## Scope and filter flags

Without a scope flag, a command reads this project and the global entries."""
COMMON = """\
## Common flags

A command that names one of these without describing it takes it in this meaning."""
COMMON_FROM = 3  # commands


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


def first_example(command: click.Command) -> str:
    """The command alone, without the remark that --help puts beside it."""
    epilog = inspect.cleandoc(command.epilog or "").replace("\b", "").strip()
    if found := re.match(r"Examples?:\s*(.*)", epilog):
        example = found[1].partition("  ")[0]
        return f"Example: `{example}`" * (example != f"recall {command.name}")
    return epilog


def section(name: str, command: click.Command, shared: list[str], common: list[str]) -> list[str]:
    # Not `collect_usage_pieces`, after which the command would keep this context's help flags.
    context = click.Context(command)
    usage = " ".join(
        [name, *(p for each in command.params for p in each.get_usage_pieces(context))]
    )
    rows, others = flag_rows(command), []
    if set(shared) <= set(rows):
        rows = [row for row in rows if row not in shared]
        others.append("the [scope and filter flags](#scope-and-filter-flags)")
    named = [row for row in rows if row in shared or row in common]
    others[:0] = [f"`{re.findall(r'--[a-z-]+', row)[0]}`" for row in named]
    listed = " and ".join(filter(None, [", ".join(others[:-1]), *others[-1:]]))
    return [
        f"### {name}",
        f"`recall {usage}`",
        inspect.cleandoc(command.help or ""),
        table([row for row in rows if row not in named]),
        listed and f"It takes {listed}.",
        first_example(command),
    ]


def page() -> str:
    shared = flag_rows(click.command()(filter_options(lambda where: None)))
    context = click.Context(cli)
    commands = {name: cli.get_command(context, name) for each in COMMANDS.values() for name in each}
    uses = Counter(row for command in commands.values() for row in flag_rows(command))
    usual: dict[str, str] = {}  # a flag's other meanings are described under their commands
    for row, count in uses.most_common():
        if count >= COMMON_FROM and row not in shared:
            usual.setdefault(row.split()[1], row)
    common = list(usual.values())
    parts = [INTRODUCTION, SHARED, table(shared), COMMON, table(common)]
    for group, names in COMMANDS.items():
        parts.append(f"## {group}")
        for name in names:
            parts += section(name, commands[name], shared, common)
    return "\n\n".join(filter(None, parts)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")

"""The flags that commands share, and the workspace and filters that those select."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import wraps
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from recall.cli.console import (
    notice,
)
from recall.model import times
from recall.model.entry import LEVELS, MAX_ID, Importance, split_tags
from recall.model.errors import InvalidInput
from recall.model.text import escape_controls, storable
from recall.model.view import GLOBAL_ONLY, Archived, Filters, Scope
from recall.system.config import MIN_BUDGET, TOOLS, Config, load_config, store_path

if TYPE_CHECKING:
    from recall.workspace.core import Workspace


Command = Callable[..., Any]
_ACCESS_WAIT = 0.5  # an access is not worth keeping a reader waiting for longer
_LOOKING = (
    *(None, "browse", "search", "show", "tags", "context", "stats", "conversations", "read"),
    *("resume", "log", "load", "inspect", "export", "ask", "check", "stale", "history", "viz"),
    "status",
)
_WRITING_OPTIONS = ("rename", "remove", "fix", "dismissed")
_LARGEST_LIMIT = 10**9  # as good as any larger one, and safe to compute with


def given_store() -> str | None:
    """Return the value of --db, if it was given."""
    return click.get_current_context().find_root().params.get("db")


def only_looks() -> bool:
    """Tell whether a backup must stay as it is: it was named by --db, and not in order to write."""
    context = click.get_current_context()
    looks = context.find_root().invoked_subcommand in _LOOKING
    return bool(given_store()) and looks and not any(map(context.params.get, _WRITING_OPTIONS))


def configured() -> tuple[Path, Config]:
    """Return the store's path and the config, without opening the store."""
    config = load_config()
    return store_path(given_store(), config), config


@contextmanager
def opened(*, create: bool = True, dry_run: bool = False) -> Iterator[Workspace]:
    """Open the store, or for a dry run a throwaway copy of it."""
    from recall.workspace.core import open_workspace

    path, config = configured()
    for problem in config.problems:
        notice(problem)
    if dry_run:
        from recall.workspace.sources import dry_run_copy

        with dry_run_copy(path, config) as workspace:
            yield workspace
        return
    with open_workspace(path, config, create=create, spare_backup=only_looks()) as workspace:
        if backup := workspace.upgrade_backup:
            notice(f"Upgraded {path.name}, after backing it up to {backup}.")
        yield workspace


def count_accesses(workspace: Workspace, ids: Iterable[int]) -> None:
    from recall.workspace import entries

    entries.count_accesses(workspace, ids, _ACCESS_WAIT)


@dataclass(frozen=True)
class FilterFlags:
    """The scope and filter flags as they were given."""

    project: str | None = None
    every_project: bool = False
    global_only: bool = False
    no_global: bool = False
    tags: Sequence[str] = ()
    importance: Sequence[str] = ()
    category: str | None = None
    agent: str | None = None
    since: str | None = None
    archived: bool = False

    def __post_init__(self) -> None:
        if sum((self.project is not None, self.every_project, self.global_only)) > 1:
            raise click.UsageError("Use only one of --project, --all and --global.")
        if self.global_only and self.no_global:
            raise click.UsageError("Use only one of --global and --no-global.")

    @property
    def narrows(self) -> bool:
        """Whether any flag but --all was given."""
        return self not in (FilterFlags(), FilterFlags(every_project=True))

    def scope(self, here: str, default: Scope | None = None) -> Scope:
        """Return the scope. Without a scope flag it is `default`, else the project `here`."""
        if self.global_only:
            return GLOBAL_ONLY
        unnamed = default.project if default else here
        name = None if self.every_project else self.project or unnamed
        return Scope(name and storable(name), include_global=not self.no_global)

    def filters_in(self, scope: Scope) -> Filters:
        return Filters(
            scope=scope,
            tags=split_tags(self.tags),
            importance=tuple(map(Importance.parse, self.importance)),
            category=self.category,
            agent=self.agent,
            since=self.since,
            archived=Archived.INCLUDE if self.archived else Archived.EXCLUDE,
        )

    def filters(self, workspace: Workspace, default: Scope | None = None) -> Filters:
        """Return the filters. The scope defaults to this project and the global entries."""
        return self.filters_in(self.scope(workspace.project.name, default))


class QueryCommand(click.Command):
    """A command that takes `-word` as text, but refuses an unknown `--flag` before `--`."""

    ignore_unknown_options = True
    flag_shape = re.compile(r"--\w[\w-]*")

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # With -h among the options, `-http` would be read as -h and more.
        ctx.help_option_names = ["--help"]
        options = [each for each in self.get_params(ctx) if isinstance(each, click.Option)]
        flags = {flag: each for each in options for flag in (*each.opts, *each.secondary_opts)}
        words = takewhile(lambda word: word != "--", args)
        for word in words:
            if word in flags and not flags[word].is_flag:
                next(words, None)  # its value
            name = word.partition("=")[0]
            if word == "-h":
                return super().parse_args(ctx, ["--help"])
            if self.flag_shape.fullmatch(name) and name not in flags and not ctx.resilient_parsing:
                from difflib import get_close_matches

                near = get_close_matches(name, flags, n=1, cutoff=0.8)
                hint = f"Did you mean '{near[0]}'?" if near else "To use it as text, put -- first."
                raise click.NoSuchOption(name, f"No such option {name!r}. {hint}", ctx=ctx)
        return super().parse_args(ctx, args)


class TextCommand(QueryCommand):
    """A command that takes "- a sentence" as text, but refuses an unknown `-t` as well."""

    flag_shape = re.compile(r"--?[^\W\d][\w-]*")


class _EntryId(click.ParamType[int]):
    name = "id"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        digits = str(value).removeprefix("#")
        if not (digits.isdecimal() and len(digits) < 20 and int(digits) <= MAX_ID):
            self.fail(f"{value!r} is not an entry's id, such as 12.", param, ctx)
        return int(digits)


def _parse_since(_ctx: click.Context, _param: click.Parameter, text: str | None) -> str | None:
    try:
        return None if text is None else times.parse_since(text)
    except InvalidInput as error:
        raise click.BadParameter(escape_controls(str(error))) from error


ENTRY_ID = _EntryId()
AGENT = click.Choice(("claude", "codex", "gemini", "cursor", "opencode"), case_sensitive=False)
IMPORTANCE = click.Choice([level.value for level in LEVELS], case_sensitive=False)
_SCOPE_FLAGS = (
    click.option("--project", metavar="NAME", help="That project instead of this one."),
    click.option("--all", "every_project", is_flag=True, help="Every project."),
    click.option("--global", "global_only", is_flag=True, help="Global entries only."),
    click.option("--no-global", is_flag=True, help="Leave the global entries out."),
)
_SINCE_FLAG = click.option(
    "--since", metavar="WHEN", callback=_parse_since, help="Changed since 7d or 2026-03-01."
)
_FILTER_FLAGS = (
    click.option("--tag", "tags", metavar="TAG", multiple=True, help="With this tag; repeatable."),
    click.option("--importance", type=IMPORTANCE, multiple=True, help="Of this importance."),
    click.option("--category", metavar="NAME", help="Of this category, such as decision."),
    click.option("--agent", metavar="NAME", help="Written by this agent."),
    _SINCE_FLAG,
    click.option("--archived", is_flag=True, help="Include archived entries."),
)


def _with_flags(command: Command, flags: Sequence[Callable[[Command], Command]]) -> Command:
    @wraps(command)
    def gathered(*args: Any, **options: Any) -> Any:
        given = {name: options.pop(name) for name in FilterFlags.__annotations__ if name in options}
        return command(*args, where=FilterFlags(**given), **options)

    decorated: Command = gathered
    for flag in reversed(flags):
        decorated = flag(decorated)
    return decorated


def scope_options(command: Command) -> Command:
    """Add --project, --all, --global and --no-global, which are passed as `where`."""
    return _with_flags(command, _SCOPE_FLAGS)


def filter_options(command: Command) -> Command:
    """Add the scope flags and the filter flags, which are passed as `where`."""
    return _with_flags(command, (*_SCOPE_FLAGS, *_FILTER_FLAGS))


def conversation_filter_options(command: Command) -> Command:
    """Add the scope flags, --agent and --since, which are passed as `where`."""
    agent = click.option("--agent", type=AGENT, help="Held with this agent.")
    return _with_flags(command, (*_SCOPE_FLAGS, agent, _SINCE_FLAG))


def limit_option(default: int | None) -> Callable[[Command], Command]:
    return click.option(
        "--limit",
        metavar="N",
        type=click.IntRange(min=1),
        default=default,
        callback=lambda _ctx, _param, limit: limit and min(limit, _LARGEST_LIMIT),
        help=f"At most this many (default: {default or 'all'}).",
    )


ids_argument = click.argument("ids", metavar="ID...", nargs=-1, required=True, type=ENTRY_ID)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
allow_secret_option = click.option(
    "--allow-secret", is_flag=True, help="Store what looks like a secret without masking it."
)
budget_option = click.option(
    "--budget",
    metavar="TOKENS",
    type=click.IntRange(min=MIN_BUDGET),
    help="At most this many tokens (default: `budget` in the config, else 2,000).",
)
tool_option = click.option(
    "--tool",
    type=click.Choice(TOOLS),
    help="Who writes the prose (default: `tool` in the config, else builtin).",
)

dry_run_option = click.option(
    "--dry-run", is_flag=True, help="Say what would be taken in, and change nothing."
)

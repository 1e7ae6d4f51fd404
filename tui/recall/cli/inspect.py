"""The `inspect` command: what each agent loads in this folder, and what is wrong with it."""

from typing import Any

import click

from recall.cli.console import print_json, print_lines, progress_bar
from recall.cli.options import AGENT, configured, json_option, opened


@click.command(
    "inspect",
    epilog="""\b
Examples:
  recall inspect             all five agents; the key I shows the same, with fixes
  recall inspect codex       one of them
  recall inspect --json | jq '.[] | select(.problems != [])'""",
)
@click.argument("agent", type=AGENT, metavar="[AGENT]", required=False)
@json_option
def inspect_command(agent: str | None, as_json: bool) -> None:
    """Show what each agent loads in this folder, and what is wrong with it.

    AGENT is claude, codex, gemini, cursor or opencode. This needs no sync, and changes nothing.
    """
    from recall.inspection.plain_text import Role, report_lines
    from recall.workspace import inspecting
    from recall.workspace.core import blank_workspace, current_folder

    path, config = configured()
    store = opened(create=False) if path.exists() else blank_workspace(config)
    with store as workspace, progress_bar() as progress:
        folder = current_folder()
        found = inspecting.inspect(workspace, folder, progress)
    reports = [report for report in found.reports if agent in (None, report.agent.name)]
    if as_json:
        print_json([row for report in reports for row in report.to_json()])
        return
    styles: dict[Role, dict[str, Any]] = {
        Role.PLAIN: {},
        Role.TITLE: {"bold": True},
        Role.ASIDE: {"dim": True},
        Role.BAR: {"fg": "blue"},
        Role.PROBLEM: {"fg": "yellow"},
    }
    lines = report_lines(reports, folder)
    print_lines(["".join(click.style(t, **styles[role]) for t, role in line) for line in lines])

"""Inspecting a folder: first the rows of every agent, which is quick, and then their problems."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from recall.agents.agent import HOOKS, SERVER, Agent, Wired
from recall.agents.loading import When
from recall.agents.registry import AGENTS
from recall.inspection import imports, indexes, repeats, rules, unread
from recall.inspection.listing import list_files
from recall.inspection.project_files import ProjectFiles
from recall.inspection.report import AgentReport, Flaw, FlawKind, Part, Row
from recall.model.progress import Progress

# Listing the tools would load the MCP SDK, which takes a second. A test keeps this near the truth.
TOOL_TOKENS = 2_700
# `check` would report the same line again, as a file that is gone.
_DEAD = (FlawKind.DEAD_IMPORT, FlawKind.DEAD_LINK)


def list_reports(files: ProjectFiles) -> list[AgentReport]:
    return [
        AgentReport(agent, _is_in_use(agent, files.root), list_files(agent, files))
        for agent in AGENTS.values()
    ]


def _is_in_use(agent: Agent, root: Path) -> bool:
    scopes = map(agent.settings.files, (None, root))
    files = [file for each in scopes for file in (each.hooks, each.server)]
    # A project's .mcp.json is read by many programs, so it is a sign of none.
    own = (file for file in files if file.name != ".mcp.json")
    return any((f if f.parent in (root, Path.home()) else f.parent).exists() for f in own)


def add_own_rows(
    report: AgentReport, brief: str | None, wired: Sequence[Wired], files: ProjectFiles
) -> None:
    """Add what recall gives the agent. `brief` is None if the start hook is not set up."""
    agent = report.agent
    absent = f"until you run 'recall setup {agent.name}'"
    stopped = {part for each in wired for obstacle in each.obstacles for part in obstacle.stops}
    caveats = dict.fromkeys(stopped, "; but 'recall status' names a step that is still missing")
    own = []
    if brief is not None:
        reason = "from the start hook, without what the files above say" + caveats.get(HOOKS, "")
        own.append(Row("recall's brief", None, When.START, reason, files.tokens(brief), brief))
    else:
        own.append(Row("recall's brief", None, When.NEVER, absent, 0))
    if not any(each.server for each in wired):
        own.append(Row("recall's tools", None, When.NEVER, absent, 0))
    elif agent.loading.defers_tools:
        reason = "their definitions, once it looks for a tool" + caveats.get(SERVER, "")
        own.append(Row("recall's tools", None, When.ON_DEMAND, reason, TOOL_TOKENS))
    else:
        reason = "their definitions, from the MCP server" + caveats.get(SERVER, "")
        own.append(Row("recall's tools", None, When.START, reason, TOOL_TOKENS))
    own = [replace(row, part=Part.RECALL) for row in own]
    report.rows = sorted([*report.rows, *own], key=lambda row: list(When).index(row.when))


def with_flaws(
    reports: Sequence[AgentReport], files: ProjectFiles, progress: Progress
) -> list[AgentReport]:
    """Copy the reports, with all the problems that the files alone show."""
    reports = [_copy(report) for report in reports]
    families = (unread, imports, indexes, rules)
    found = chain(
        *(family.find_flaws(report, files) for report in reports for family in families),
        *(repeats.find_repeats(report, reports, files) for report in reports),
        repeats.find_drift(reports, files),
    )
    for row, flaw in found:
        progress.check()
        if not _is_sample(row, files):
            row.add(flaw)
    return reports


def about_the_project(reports: Sequence[AgentReport], files: ProjectFiles) -> list[Row]:
    """List each file that speaks of this project once. Other tools' are mended as twins."""
    every = [row for report in reports for row in report.rows if row.path]
    others = (row for row in every if row.path in files.folder_of and files.may_open(row.real_path))
    loaded = (row for row in every if row.text and row.when is not When.NEVER)
    rows = {row.real_path: row for row in (*others, *loaded)}
    own = (
        row
        for path, row in rows.items()
        if row.part is not Part.PERSONAL and not files.is_huge(path)
    )
    return [row for row in own if not _is_sample(row, files)]


def with_false(
    reports: Sequence[AgentReport], found: Mapping[Path, Sequence[Flaw]]
) -> list[AgentReport]:
    """Copy the reports, with the false statements that reach each agent. Keys are real paths."""
    reports = [_copy(report) for report in reports]
    for row in (row for report in reports for row in report.loaded):
        end, taken = row.cut_after_line, {flaw.line for flaw in row.flaws if flaw.kind in _DEAD}
        for flaw in found.get(row.real_path, ()):
            if flaw.line not in taken and (end is None or (flaw.line or 0) <= end):
                row.add(flaw)
    return reports


def _is_sample(row: Row, files: ProjectFiles) -> bool:
    folder = row.file.folder if row.file else files.folder_of.get(row.path or Path())
    return bool(row.path and folder and files.is_sample(row.path, folder))


def _copy(report: AgentReport) -> AgentReport:
    """Copy a report, since a screen may be drawing it while problems are added."""
    return replace(report, rows=[replace(row, flaws=[*row.flaws]) for row in report.rows])

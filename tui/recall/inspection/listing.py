"""Listing what an agent loads: the files of its table, the notes of its indexes, and the rest."""

import os
from collections.abc import Iterator
from pathlib import Path

from recall.agents.agent import Agent, LoadStep
from recall.agents.loading import LoadedFile, When, files_met, is_rule
from recall.inspection.imports import rows_not_imported
from recall.inspection.indexes import note_rows
from recall.inspection.project_files import InstructionFile, ProjectFiles
from recall.inspection.report import Part, Row


def list_files(agent: Agent, files: ProjectFiles) -> list[Row]:
    """List every file once: those of the start in their order, then on demand, then never."""
    met = files_met(agent, files.start)
    rows: list[Row] = []
    depths: dict[Path | None, int] = {None: -1}
    for file in met:
        depths[file.path] = depths[file.found_at] = depth = depths.get(file.importer, 0) + 1
        rows.append(_row(file, depth, files))
    rows += note_rows(agent, met, files)
    rows += rows_not_imported(agent, met, files)
    rows += _rows_passed_by(agent, files)
    first: dict[Path, Row] = {}
    for row in sorted(rows, key=lambda row: list(When).index(row.when)):
        first.setdefault(row.real_path, row)
    return list(first.values())


def _row(file: LoadedFile, depth: int, files: ProjectFiles) -> Row:
    reason = _reason(file, files)
    if file.found_at.is_symlink() and not file.leaves:
        reason += f"; a link to {files.name(file.path)}"
    tokens = files.tokens(files.text(file.path) if file.when is When.NEVER else file.text)
    name = files.name(file.found_at)
    part = Part.PROJECT if _is_the_projects(file, files) else Part.PERSONAL
    part = Part.MEMORY if file.step.is_index else part
    return Row(name, file.found_at, file.when, reason, tokens, file.text, depth, file, part)


def _is_the_projects(file: LoadedFile, files: ProjectFiles) -> bool:
    """Tell by the step too, since the user's own files lie below the root if that is their home."""
    is_users = files.root == Path.home() and files.root not in file.step.folders(files.start)
    return file.folder.is_relative_to(files.root) and not is_users


def _reason(file: LoadedFile, files: ProjectFiles) -> str:
    if file.importer:
        return f"imported by {files.name(file.importer)}"
    if file.replaced_by:
        return f"it takes {files.name(file.replaced_by)} instead"
    if reason := file.reason or file.step.reason:
        return reason
    if file.folder == files.root:
        return "a rule that always applies" if is_rule(file) else "the project's instructions"
    if _is_the_projects(file, files):
        return f"the instructions for {files.name(file.folder)}/"
    above = files.root.is_relative_to(file.folder)
    return "from a folder above the project" if above else "your own, for every project"


def _rows_passed_by(agent: Agent, files: ProjectFiles) -> Iterator[Row]:
    """List all the instruction files here as never loaded. Those that are have a row already."""
    steps = files.steps(agent)
    for file in files.instructions:
        reason, tokens = _why_not(agent, steps, file, files), files.tokens(files.text(file.path))
        yield Row(files.name(file.path), file.path, When.NEVER, reason, tokens)


def steps_naming(steps: list[LoadStep], file: InstructionFile) -> list[LoadStep]:
    return [step for step in steps if any(n.partition("/*")[0] == file.name for n in step.names)]


def wanted_suffix(steps: list[LoadStep], file: InstructionFile) -> str:
    """Return the suffix that the agent asks for, if the file lies in its folder of rules."""
    names = (name.partition("/*") for step in steps for name in step.names)
    return next((suffix for folder, _, suffix in names if folder == file.name), "")


def _why_not(
    agent: Agent, steps: list[LoadStep], file: InstructionFile, files: ProjectFiles
) -> str:
    start = files.start
    if not os.path.exists(file.path):  # noqa: PTH110 (never raises)
        return "a link that leads nowhere"
    if file.name == "MEMORY.md":
        return "no agent loads a MEMORY.md from a project's root"
    if not file.path.name.endswith(suffix := wanted_suffix(steps, file)):
        return f"it reads only {suffix} files in {file.name}"
    if not (own := steps_naming(steps, file)):
        return f"{agent.title} does not read {file.name}"
    if not file.folder.is_relative_to(start.root):
        return "it reads nothing above the project's root"
    if any(file.folder in step.folders(start._replace(folder=file.folder)) for step in own):
        return f"only when it is started in {files.name(file.folder)}/"
    return f"it reads {file.name} only at the project's root"

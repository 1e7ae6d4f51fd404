"""Finding text that is meant for an agent and does not reach it: cut off, passed by or garbled."""

import os
from collections.abc import Iterator
from pathlib import Path

from recall.agents.loading import LoadedFile, When
from recall.inspection.listing import steps_naming, wanted_suffix
from recall.inspection.project_files import MAIN_NAMES, InstructionFile, ProjectFiles
from recall.inspection.repeats import share_repeated
from recall.inspection.report import AgentReport, Edit, Flaw, FlawKind, Part, Repair, Row
from recall.model.text import count
from recall.system.links import LEAVES

_SHARED_NAME = MAIN_NAMES[0]
_OPENING_LENGTH = 600
_SAME_SHARE = 0.5


def find_flaws(report: AgentReport, files: ProjectFiles) -> Iterator[tuple[Row, Flaw]]:
    loaded = report.loaded
    for row in report.rows:
        if row.file and row.file.leaves and (link := files.leaving_link(row.file.found_at)):
            text = f"{files.name(link)} {LEAVES}, so recall has not read it"
            advice = f"{report.agent.title} may load it all the same: see where the link leads."
            yield row, Flaw(FlawKind.LEAVING_LINK, text, advice=advice)
        elif row.file and not row.file.whole:
            yield row, _cut(row.file, files)
        elif "\0" in row.text[:100] and row.path and "\0" not in files.text(row.path):
            text = f"it is saved as UTF-16, and {report.agent.title} reads it as UTF-8"
            yield row, Flaw(FlawKind.UNREADABLE, text, advice="Save it as UTF-8.")
    never = {row.path: row for row in report.rows if row.when is When.NEVER}
    # An agent that misses a folder's AGENTS.md and CLAUDE.md needs only the first.
    told: set[Path] = set()
    for file in sorted(files.instructions, key=lambda file: file.name):
        is_main = file.name in MAIN_NAMES
        if file.path not in never or (is_main and file.folder in told):
            continue
        if flaw := _passed_by(report, never[file.path], file, loaded, files):
            told |= {file.folder} if is_main else set()
            yield never[file.path], flaw


def _cut(file: LoadedFile, files: ProjectFiles) -> Flaw:
    step, kept, lines = file.step, file.cut_after_line or 0, files.lines(file.path)
    if kept == step.max_lines:
        limit = count(kept, "line")
    elif step.max_bytes is None:
        text = "it is over 1 MB, and recall has counted only that much"
        return Flaw(
            FlawKind.CUT, text, kept + 1, "Move most of it to files that are read on demand."
        )
    else:
        limit = f"{step.max_bytes:,} bytes" + ("" if step.is_index else " for these files together")
    lost = lines[kept:]
    size = f"{count(len(lost), 'line')}, ~{files.tokens(chr(10).join(lost)):,} tokens"
    return Flaw(
        FlawKind.CUT,
        f"the rest ({size}) is past the limit of {limit}",
        kept + 1,
        "Shorten the file, or move what matters most above the cut.",
    )


def _passed_by(
    report: AgentReport, row: Row, file: InstructionFile, loaded: list[Row], files: ProjectFiles
) -> Flaw | None:
    """Judge a file that is never loaded. Most are simply another tool's."""
    steps = files.steps(report.agent)
    if not os.path.exists(file.path) and steps_naming(steps, file):  # noqa: PTH110 (never raises)
        text = f"it links to {file.path.readlink()}, which does not exist"
        return Flaw(FlawKind.DEAD_LINK, text, advice="Point the link at a file, or delete it.")
    if not file.folder.is_relative_to(files.root) or not row.tokens:
        return None
    if not file.path.name.endswith(suffix := wanted_suffix(steps, file)):
        if file.path.stem.lower() == "readme" or _is_known(row, file, loaded, files):
            return None
        advice = f"Rename it to {file.path.stem}{suffix}."
        return Flaw(
            FlawKind.UNREAD, f"{report.agent.title} reads only {suffix} files here", None, advice
        )
    is_replaced = bool(row.file and row.file.replaced_by)
    applies_here = report.in_use and files.start.folder.is_relative_to(file.folder)
    has_own = any(each.part is Part.PROJECT and each.when is When.START for each in loaded)
    # AGENTS.md is meant for every agent, and another's file for one that has nothing else.
    if file.name == _SHARED_NAME:
        is_meant = is_replaced or applies_here
    else:
        is_meant = applies_here and not has_own and file.name in MAIN_NAMES
    if not is_meant or (row.file and not is_replaced) or _is_known(row, file, loaded, files):
        return None
    text = f"{report.agent.title} misses these instructions"
    own = steps[0]
    repair = _import(file, own.names[0], row, files) if own.hops else _move(file, files)
    advice = f"It is never loaded: {row.reason}."
    return Flaw(FlawKind.UNREAD, text, None, advice, repairs=[repair] if repair else [])


def _is_known(row: Row, file: InstructionFile, loaded: list[Row], files: ProjectFiles) -> bool:
    """Tell whether the agent has the file's text from another, or is told to open the file."""
    # These are what it has read by the time that it works in the file's folder.
    loaded = [r for r in loaded if r.when is When.START or r.real_path.parent == file.path.parent]
    names = {each.path.name for each in loaded if each.path}
    text = files.text(file.path)
    # A file that opens by naming the loaded one points there, or calls itself its counterpart.
    is_pointer = any(name in text[:_OPENING_LENGTH] for name in names - {file.path.name})
    is_named = any(
        (file.path.name if each.real_path.parent == file.path.parent else row.name) in each.text
        for each in loaded
    )
    if is_pointer or is_named:
        return True
    others = [each.path for each in loaded if each.path]
    # A twin that has drifted holds less than half of it, but is mostly made of it.
    beside = (path for path in others if path.parent == file.folder)
    is_twin = any(share_repeated(path, [file.path], files) >= _SAME_SHARE for path in beside)
    return is_twin or share_repeated(file.path, others, files) >= _SAME_SHARE


def _import(file: InstructionFile, own_name: str, row: Row, files: ProjectFiles) -> Repair:
    """Import the file from the one that the agent does read in that folder, which may be new."""
    chosen = row.file and row.file.replaced_by
    importer: Path = chosen if chosen and chosen.parent == file.folder else file.folder / own_name
    gap = [""] if "".join(files.lines(importer)[-1:]).strip() else []
    edits = files.append(importer, [*gap, f"@{file.name}"])
    return Repair(f"Import it in {files.name(importer)}", f"Imported {row.name}", [edits])


def _move(file: InstructionFile, files: ProjectFiles) -> Repair | None:
    """Move the text to AGENTS.md, for an agent that has no imports, and import it where it was."""
    shared, lines = file.folder / _SHARED_NAME, files.lines(file.path)
    if os.path.lexists(shared) or files.is_ignored([file.path]):  # then it is not for everyone
        return None
    left = files.edit(file.path, Edit(1, len(lines), [f"@{_SHARED_NAME}"]))
    title = f"Move its text to {_SHARED_NAME}, and import that"
    return Repair(title, f"Moved the text to {_SHARED_NAME}", [files.append(shared, lines), left])

"""Finding the `@` imports that bring nothing in: their file is gone, or the agent stops short."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from recall.agents.agent import Agent
from recall.agents.loading import LoadedFile, When, import_boundary
from recall.inspection.project_files import ProjectFiles
from recall.inspection.report import AgentReport, Edit, Flaw, FlawKind, Repair, Row
from recall.system.files import expanded
from recall.system.secret_paths import inside, is_secret_path
from recall.text.markdown_lines import LINE_PREFIX
from recall.text.rule_syntax import import_names

# `@types/node`, `@alice` and `@app.route` are no files, and `@/lib/db.ts` is a bundler's alias.
_SURELY_A_FILE = re.compile(r"(?:\.\.?|~)/.*\w|(?!/).*\w\.(?:mdc?|markdown|txt|rst)", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"[<>{}*$\[]|\.\.\.|path/to/|^(?:file|filename|path|name)\.\w+$")
_BYTES_PER_TOKEN = 4


class _Import(NamedTuple):
    """An import as it is written in a `file`, and the path that it leads to."""

    file: LoadedFile
    name: str
    line: int
    target: Path


def _imports(agent: Agent, file: LoadedFile, files: ProjectFiles) -> Iterator[_Import]:
    # What an agent makes of an import is not in its manual.
    if file.when is When.NEVER or file.step.is_index or not agent.loading.confirmed:
        return
    for name, line in import_names(files.visible_text(file.path)).items():
        if "\0" not in name and (file.whole or line <= (file.cut_after_line or 0)):
            target = Path(os.path.normpath(expanded(name, file.found_at.parent)))
            yield _Import(file, name, line, target)


def rows_not_imported(
    agent: Agent, met: Sequence[LoadedFile], files: ProjectFiles
) -> Iterator[Row]:
    """List the files that are named with `@` and exist, but that the agent's table did not read."""
    loaded = {file.path for file in met if file.when is not When.NEVER}
    for each in (each for file in met for each in _imports(agent, file, files)):
        file, target = each.file, each.target
        if not os.path.isfile(target) or target.resolve() in loaded:  # noqa: PTH113 (never raises)
            continue
        name, importer = files.name(target), files.name(file.found_at)
        # The size stands in for a text that is secret, or lies outside the project.
        text = files.text(target) if files.may_open(target) else ""
        tokens = files.tokens(text) or -(-target.stat().st_size // _BYTES_PER_TOKEN)
        if why := _obstacle(agent, each, files):
            if file.step.hops or _is_alone(each, files):
                yield Row(name, target, When.NEVER, f"{importer} imports it, but {why}", tokens)
        else:
            why = "recall does not open it, as it may hold secrets" if tokens else "it is empty"
            yield Row(name, target, file.when, f"imported by {importer}; {why}", tokens)


def _obstacle(agent: Agent, each: _Import, files: ProjectFiles) -> str:
    """Say why the agent does not follow an import of a file that exists, if it does not."""
    file = each.file
    boundary = import_boundary(file, files.start)
    if not file.step.hops:
        return f"{agent.title} does not follow @ imports"
    if each.name not in import_names(file.text, agent.loading.import_syntax):
        return f"{agent.title} takes the signs around it for a part of the path"
    if boundary and (each.name.startswith("~/") or not inside(boundary, each.target)):
        return (
            f"it lies outside {'the project' if boundary == files.root else files.name(boundary)}"
        )
    if is_secret_path(files.name(each.target.resolve())) or not files.text(each.target).strip():
        return ""
    return f"{agent.title} follows only {file.step.hops} imports in a row"


def _is_alone(each: _Import, files: ProjectFiles) -> bool:
    """Tell whether the import is all that its line holds."""
    line = files.lines(each.file.path)[each.line - 1]
    return bool(re.fullmatch(rf"{LINE_PREFIX}@{re.escape(each.name)}\s*", line))


def find_flaws(report: AgentReport, files: ProjectFiles) -> Iterator[tuple[Row, Flaw]]:
    loaded = {row.real_path for row in report.loaded}
    at_start = {row.real_path for row in report.loaded if row.when is When.START}
    for row in report.rows:
        for each in _imports(report.agent, row.file, files) if row.file else ():
            if not os.path.exists(each.target):  # noqa: PTH110 (never raises)
                # Written from the root by mistake, it does no harm if that file is loaded anyway.
                is_harmless = inside(files.root, each.name) in at_start
                flaw = None if is_harmless else _missing(each, files)
            elif each.target.resolve() not in loaded and each.target.is_file():
                flaw = _not_followed(report.agent, each, files)
            else:
                continue
            if flaw:
                yield row, flaw


def _missing(each: _Import, files: ProjectFiles) -> Flaw | None:
    file, name, target = each.file, each.name, each.target
    from_root = not name.startswith(("/", "~")) and inside(files.root, name)
    is_rooted = bool(from_root and os.path.isfile(from_root))  # noqa: PTH113 (never raises)
    is_alone = _is_alone(each, files)
    if not file.step.hops and (is_rooted or not is_alone):
        return None  # to this agent it is a hint, which the model looks up from the root
    in_a_folder = name.find("/") > 0 and target.suffix and os.path.isdir(target.parent)  # noqa: PTH112
    looks_like_one = is_rooted or in_a_folder or _SURELY_A_FILE.fullmatch(name)
    if not looks_like_one or _PLACEHOLDER.search(name) or files.is_ignored([target]):
        return None
    line = files.lines(file.path)[each.line - 1]
    namesakes = [path for path in files.tree if f"/{path}".endswith(f"/{target.name}")]
    meant = from_root if is_rooted else files.root / namesakes[0] if len(namesakes) == 1 else None
    repairs = []
    if meant and meant != file.path and file.path.is_relative_to(files.root):
        new = Path(os.path.relpath(meant, file.found_at.parent)).as_posix().replace(" ", "\\ ")
        written = re.compile(rf"@{re.escape(name.replace(' ', chr(92) + ' '))}(?![\w/])")
        edit = Edit(each.line, each.line, [written.sub(lambda _: f"@{new}", line)])
        repairs.append(Repair(f"Import {new}", "Mended the import", [files.edit(file.path, edit)]))
    if is_alone:
        removal = files.edit(file.path, Edit(each.line, each.line))
        repairs.append(Repair("Remove the line", "Removed the dead import", [removal]))
    text = f"@{name} leads nowhere" + (": an import starts at its own file's folder" * is_rooted)
    advice = f"There is no {files.name(target)}."
    return Flaw(FlawKind.DEAD_IMPORT, text, each.line, advice, repairs=repairs)


def _not_followed(agent: Agent, each: _Import, files: ProjectFiles) -> Flaw | None:
    file, name = each.file, each.name
    if not file.step.hops and not (_is_alone(each, files) and _SURELY_A_FILE.fullmatch(name)):
        return None
    line, repairs = files.lines(file.path)[each.line - 1], []
    why = _obstacle(agent, each, files)
    advice = "The model sees the path, and has the text only if it opens the file."
    if file.step.hops and name not in import_names(file.text, agent.loading.import_syntax):
        before, mark, after = line.partition(f"@{name}")
        spaced = before + " " * bool(before[-1:].strip()) + mark + " " * bool(after[:1].strip())
        edits = [files.edit(file.path, Edit(each.line, each.line, [spaced + after]))]
        repairs.append(Repair("Put spaces around the import", "Mended the import", edits))
    text = f"@{name} is not loaded: {why}"
    return Flaw(FlawKind.DEAD_IMPORT, text, each.line, advice, repairs=repairs)

"""An agent's memory: the notes that its MEMORY.md leads to, those it does not, and dead links."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import quote, unquote

from recall.agents.agent import Agent
from recall.agents.loading import LoadedFile, When
from recall.inspection.project_files import ProjectFiles
from recall.inspection.report import AgentReport, Edit, Flaw, FlawKind, Part, Repair, Row
from recall.model.secrets import masked_line
from recall.sources.readers.notes import link_name
from recall.text import markdown
from recall.text.markdown_lines import BULLET, lines_with_code_flag

_INDEX = "MEMORY.md"
_NAMED_BY_NONE = "no index names it"
_LINK = re.compile(r"\[[^\]\n]*\]\(<?([^()<>#:\n]+\.md)(?:#[^()\n]*)?>?\)")
_WIKI_LINK = re.compile(r"\[\[([^\[\]|#\n]+)")
_FILE_NAME = re.compile(r"[\w.-]+\.md\b")
_HINT_LENGTH = 150


def note_rows(agent: Agent, met: Sequence[LoadedFile], files: ProjectFiles) -> Iterator[Row]:
    """List the notes in each memory folder. One that nothing leads to is never loaded."""
    indexes = {file.folder: file for file in met if file.step.is_index}
    for folder in _memory_folders(agent, files):
        index = indexes.get(folder)
        notes = _notes(folder)
        reached = _reached(index.text, notes, files) if index else {}
        past_cut = _reached(files.text(index.path), notes, files) if index else {}
        for note in notes:
            when, reason = When.NEVER, _NAMED_BY_NONE
            if note in reached:
                when, reason = When.ON_DEMAND, f"a note that {reached[note]} names"
            elif note in past_cut:
                reason = f"{_INDEX} names it only in a part that is not loaded"
            text = files.text(note)
            yield Row(
                files.name(note), note, when, reason, files.tokens(text), text, part=Part.MEMORY
            )


def _memory_folders(agent: Agent, files: ProjectFiles) -> list[Path]:
    steps = (s for s in agent.loading.steps(files.start) if s.is_index and not s.switched_off)
    return list(dict.fromkeys(folder for step in steps for folder in step.folders(files.start)))


def _notes(folder: Path) -> list[Path]:
    found = sorted(folder.rglob("*.md"))
    return [note for note in found if note != folder / _INDEX and note.is_file()]


def _reached(index: str, notes: Sequence[Path], files: ProjectFiles) -> dict[Path, str]:
    """Map each note that the index leads to, also through other notes, to the file naming it."""
    by_name: dict[str, list[Path]] = {}
    for note in notes:
        by_name.setdefault(link_name(note.name), []).append(note)
    reached: dict[Path, str] = {}
    pending = [(_INDEX, index)]
    for namer, text in pending:
        written = (*_LINK.findall(text), *_WIKI_LINK.findall(text), *_FILE_NAME.findall(text))
        for name in written:
            for note in by_name.pop(link_name(unquote(name).rpartition("/")[2]), ()):
                reached[note] = namer
                pending.append((note.name, files.text(note)))
    return reached


def find_flaws(report: AgentReport, files: ProjectFiles) -> Iterator[tuple[Row, Flaw]]:
    folders = _memory_folders(report.agent, files)
    indexes = (row.file for row in report.rows if row.file and row.file.step.is_index)
    full = {
        i.folder for i in indexes if not i.whole or len(files.lines(i.path)) == i.step.max_lines
    }
    for row in report.rows:
        if row.file and row.file.step.is_index and row.when is not When.NEVER:
            yield from ((row, flaw) for flaw in _dead_links(row.file, files))
        elif row.path and row.reason == _NAMED_BY_NONE:
            folder = next(folder for folder in folders if row.path.is_relative_to(folder))
            yield row, _unindexed(row.path, folder / _INDEX, folder in full, files)


def _dead_links(index: LoadedFile, files: ProjectFiles) -> Iterator[Flaw]:
    numbered = enumerate(lines_with_code_flag(files.visible_text(index.path)), 1)
    for number, (visible, is_code) in numbered:
        links = [] if is_code else _LINK.findall(re.sub("`[^`]*`", "", visible))
        for link in dict.fromkeys(links):
            name = os.path.expanduser(unquote(link))  # noqa: PTH111 (Path's raises on ~nobody)
            # The agent works in the project, so a path from there leads somewhere too.
            if any(os.path.exists(folder / name) for folder in (index.folder, files.root)):  # noqa: PTH110
                continue
            repairs = list(_link_repairs(index, number, link, len(links) == 1, files))
            text, advice = f"{link} leads nowhere", "The agent will look for a note that is gone."
            yield Flaw(FlawKind.DEAD_LINK, text, number, advice, repairs=repairs)


def _link_repairs(
    index: LoadedFile, number: int, link: str, is_only_link: bool, files: ProjectFiles
) -> Iterator[Repair]:
    line, wanted = files.lines(index.path)[number - 1], link_name(Path(unquote(link)).name)
    moved = [note for note in _notes(index.folder) if link_name(note.name) == wanted]
    if len(moved) == 1:
        new = _link_to(moved[0], index.folder)
        before, _, after = line.rpartition(link)
        edits = [files.edit(index.path, Edit(number, number, [before + new + after]))]
        yield Repair(f"Link to {new}", "Mended the link", edits)
    if is_only_link and re.match(rf"\s*(?:{BULLET}\s+|\|\s*)?[*_]*\[", line):
        edits = [files.edit(index.path, Edit(number, number))]
        yield Repair("Remove the line", "Removed the dead link", edits)


def _link_to(note: Path, folder: Path) -> str:
    path = note.relative_to(folder).as_posix()
    return re.sub(r"[\s()<>#:%]", lambda sign: quote(sign[0]), path)


def _unindexed(note: Path, index: Path, is_full: bool, files: ProjectFiles) -> Flaw:
    text = "the agent does not know that this note exists"
    if is_full:
        advice = f"{_INDEX} is at its limit: shorten it, and then the note can be added."
        return Flaw(FlawKind.UNINDEXED, text, None, advice)
    document = markdown.parse(files.text(note))
    headings = (section.title for section in markdown.sections(document.body) if section.level)
    title = document.front.text("name", "title") or next(headings, note.stem)
    hint = document.front.text("description") or markdown.lead(document.body)
    title, hint = re.sub(r"[\[\]]", "", masked_line(title, 80)), masked_line(hint, _HINT_LENGTH)
    line = f"- [{title}]({_link_to(note, index.parent)})" + (f" — {hint}" if hint else "")
    repair = Repair(f"Add a line to {_INDEX}", "Indexed the note", [files.append(index, [line])])
    advice = "Delete the note if it no longer holds."
    return Flaw(FlawKind.UNINDEXED, text, None, advice, repairs=[repair])

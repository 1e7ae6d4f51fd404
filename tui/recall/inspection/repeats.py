"""Comparing files block by block: text that is loaded twice, and twins that have drifted apart."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import cache, lru_cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from recall.agents.loading import When
from recall.agents.registry import AGENTS
from recall.agents.tools import FILE_SETS, IMPORTED
from recall.inspection.project_files import ProjectFiles
from recall.inspection.report import AgentReport, Edit, Flaw, FlawKind, Repair, Row
from recall.model.private_blocks import private_spans, without_private
from recall.model.text import count
from recall.system.git import git
from recall.text import markdown
from recall.text.markdown import Block, BlockKind
from recall.text.markdown_lines import drop_comments, split_raw_front_matter
from recall.text.marked_blocks import without_blocks
from recall.text.overlap import normalized

# Shorter runs of the same words are coincidence: a command, or a table's head.
_SHORTEST_REPEAT = 40
# A file that is loaded on demand may remind the agent of a rule or two.
_REMINDER_TOKENS = 100
_TWINS_SHARE = 0.5
_MAX_TWINS = 10
_MAX_PARTICULARS = 200
_MAX_BLOCKS_COMPARED = 5_000
_TOOLS = {*AGENTS, *(files.tool.partition("-")[0] for files in FILE_SETS)} - {"agents", IMPORTED}
_NAMES_AN_AGENT = re.compile(rf"\b(?:{'|'.join(_TOOLS)}|agents md)\b".encode(), re.I)


class _Passage(NamedTuple):
    """A block on the lines `first` to `last`. Empty lines and comments from `gap` lead to it."""

    gap: int
    first: int
    last: int
    words: bytes
    block: Block

    @property
    def is_heading(self) -> bool:
        return self.block.kind is BlockKind.HEADING

    @property
    def is_lead_in(self) -> bool:
        return self.is_heading or self.block.text.rstrip("*_").endswith(":")


def _passages(path: Path, files: ProjectFiles) -> tuple[_Passage, ...]:
    return () if files.is_huge(path) else _split(files.visible_text(path))


@lru_cache(maxsize=4_096)
def _split(text: str) -> tuple[_Passage, ...]:
    body = split_raw_front_matter(text)[1]
    offset = last = text.count("\n", 0, len(text) - len(body))
    found = []
    for block in markdown.blocks(body):
        if words := normalized(" ".join(block.text.split())):
            gap, last = last + 1, offset + block.end + (block.kind is BlockKind.HEADER_ROW)
            found.append(_Passage(gap, offset + block.start + 1, last, words, block))
    return tuple(found)


def _size(passages: Sequence[_Passage]) -> int:
    return sum(len(passage.words) for passage in passages)


def share_repeated(path: Path, others: Sequence[Path], files: ProjectFiles) -> float:
    """Measure how much of a file's text stands in these others too, from 0 to 1."""
    own = _passages(path, files)
    known = {passage.words for other in others for passage in _passages(other, files)}
    return _size([passage for passage in own if passage.words in known]) / max(_size(own), 1)


def _numbered(
    path: Path, passages: Sequence[_Passage], files: ProjectFiles
) -> list[tuple[str, str]]:
    return files.quote(path, (n for each in passages for n in range(each.first, each.last + 1)))


# Text that is loaded twice


def find_repeats(
    report: AgentReport, everyone: Sequence[AgentReport], files: ProjectFiles
) -> Iterator[tuple[Row, Flaw]]:
    """Find what each file repeats of those that are loaded at the start, before it."""
    if not (report.agent.loading.confirmed or report.in_use):
        return
    seen: dict[bytes, Row] = {}
    for row in report.rows:
        if not (row.file and row.path) or row.when is When.NEVER:
            continue
        end = row.cut_after_line
        passages = [each for each in _passages(row.path, files) if end is None or each.last <= end]
        repeated: dict[str, list[_Passage]] = defaultdict(list)
        holders = [(each.words in seen and seen[each.words].name, each) for each in passages]
        for name, group in groupby(holders, lambda pair: pair[0]):
            run = [each for _, each in group]
            if name and _size([each for each in run if not each.is_lead_in]) >= _SHORTEST_REPEAT:
                repeated[name] += run
        for run in repeated.values():
            if flaw := _repeat(row, seen[run[0].words], run, everyone, files):
                yield row, flaw
        if row.when is When.START:
            seen.update({each.words: row for each in passages if each.words not in seen})


def _repeat(
    row: Row,
    earlier: Row,
    run: list[_Passage],
    everyone: Sequence[AgentReport],
    files: ProjectFiles,
) -> Flaw | None:
    assert row.path and earlier.path
    evidence = _numbered(row.path, run, files)
    tokens = files.tokens("\n".join(line for _, line in evidence))
    if row.when is When.ON_DEMAND and tokens < min(_REMINDER_TOKENS, row.tokens // 2):
        return None
    verb = "is" if len(evidence) == 1 else "are"
    text = f"{count(len(evidence), 'line')} (~{tokens:,} tokens) {verb} in {earlier.name} already"
    advice, repairs = "", []
    if needing := [
        each.agent.title for each in everyone if _needs(each, row.real_path, earlier.real_path)
    ]:
        advice = f"{needing[0]} has this text only from here. Let one file import the other."
    elif row.path.is_relative_to(files.root) and _is_personal(earlier.path, files):
        advice = f"Others who work here do not have {earlier.name}: remove the text there."
    elif len(run) == len(_passages(row.path, files)) and _may_be_deleted(row, everyone):
        change = files.edit(row.path)._replace(deletes=True)
        repairs.append(Repair(f"Delete {row.name}", "Deleted the repeated file", [change]))
    elif edits := _removal(_passages(row.path, files), run):
        title = f"Remove the repeated text from {row.name}"
        repairs.append(Repair(title, "Removed the repeated text", [files.edit(row.path, *edits)]))
    else:
        return None  # only parts of tables or list items, which make no sense without them
    return Flaw(FlawKind.TWICE, text, run[0].first, advice, evidence, repairs)


def _needs(report: AgentReport, path: Path, other: Path) -> bool:
    """Tell whether an agent loads the one file, and not the other at its start."""
    when = {row.real_path: row.when for row in report.loaded}
    return path in when and when.get(other) is not When.START


def _may_be_deleted(row: Row, everyone: Sequence[AgentReport]) -> bool:
    """Tell whether no import or link leads to the file, and no other would be loaded without it."""
    met = (each.file for report in everyone for each in report.rows if each.file)
    return not any(
        file.replaced_by == row.path
        or (file.path == row.real_path and (file.importer or file.found_at != file.path))
        for file in met
    )


def _is_personal(path: Path, files: ProjectFiles) -> bool:
    return not path.is_relative_to(files.root) or ".local." in path.name


def _removal(passages: Sequence[_Passage], repeated: Sequence[_Passage]) -> list[Edit]:
    """Remove repeated blocks, but no part of a table or a list item, and no lead-in by itself."""
    groups = [list(group) for _, group in groupby(passages, lambda each: each.block.top)]
    chosen = set(repeated)
    goes = [chosen.issuperset(group) and not group[0].is_heading for group in groups]
    for index, group in enumerate(groups):
        if group[0].block.kind is BlockKind.CODE and index and not groups[index - 1][0].is_heading:
            goes[index] &= goes[index - 1]
    # From the end, so that the fate of what a heading or a lead-in announces is known.
    kept_level = 0
    for index, group in reversed(list(enumerate(groups))):
        block = group[0].block
        if group[0].is_heading:
            goes[index] = kept_level <= block.level and any(goes[index + 1 : index + 2])
        elif group[-1].block.text.endswith(":"):
            goes[index] &= kept_level < 7 or all(goes[index + 1 : index + 2])
        if not goes[index]:
            kept_level = block.level or 7
        elif block.level:
            kept_level = min(kept_level, block.level)
    return [Edit(g[0].gap, g[-1].last) for g, gone in zip(groups, goes, strict=True) if gone]


# Twins that have drifted apart


def find_drift(reports: Sequence[AgentReport], files: ProjectFiles) -> Iterator[tuple[Row, Flaw]]:
    """Compare each loaded file with those that other tools read for the same purpose."""
    alike: dict[tuple[Path, str], dict[Path, None]] = defaultdict(dict)
    for file in files.instructions:
        is_main = file.path == file.folder / file.name
        purpose = "" if is_main else file.path.name.partition(".")[0]
        if not re.search(r"\.local\.|\.override\.|^MEMORY", file.name):
            alike[file.folder, purpose][Path(os.path.realpath(file.path))] = None
    group_of = {path: paths for paths in alike.values() for path in paths}
    compared = cache(lambda path, twin: _drift(path, twin, files))
    for report in reports:
        loaded = {row.file.path: row for row in report.loaded if row.file}
        for path, row in loaded.items():
            # A twin that this agent loads too is text loaded twice. Of the others, one will do.
            twins = [twin for twin in group_of.get(path, ()) if twin not in loaded]
            if flaw := next(filter(None, (compared(path, t) for t in twins[:_MAX_TWINS])), None):
                yield row, flaw


def _comparable(path: Path, twin: Path, files: ProjectFiles) -> list[_Passage]:
    # `recall guides` writes its block into one twin, and keeps it up to date there.
    own = (
        without_blocks(without_private(files.text(each)), keep_lines=True) for each in (path, twin)
    )
    return _without_particulars(*(drop_comments(text, keep_lines=True) for text in own))


@lru_cache(maxsize=32)
def _without_particulars(text: str, twin: str) -> list[_Passage]:
    """Leave out what is meant to differ: the title, what names an agent, and its counterpart."""
    own, theirs = (_split(each)[:_MAX_BLOCKS_COMPARED] for each in (text, twin))
    shared = {each.words for each in own} & {each.words for each in theirs}
    naming = [p for p in theirs if p.words not in shared and _NAMES_AN_AGENT.search(p.words)]
    wordings = [set(each.words.split()) for each in naming[:_MAX_PARTICULARS]]

    def is_particular(passage: _Passage) -> bool:
        words = set(passage.words.split())
        is_alike = (2 * len(words & other) > len(words | other) for other in wordings)
        return bool(_NAMES_AN_AGENT.search(passage.words)) or any(is_alike)

    body = own[1:] if own and own[0].is_heading else own
    return [each for each in body if each.words in shared or not is_particular(each)]


def _only_in(path: Path, other: Path, files: ProjectFiles) -> list[_Passage]:
    known = {each.words for each in _passages(other, files)}
    return [each for each in _comparable(path, other, files) if each.words not in known]


def _are_drifted_twins(one: Path, other: Path, files: ProjectFiles) -> bool:
    pairs = ((one, other), (other, one))
    whole = sum(_size(_comparable(path, twin, files)) for path, twin in pairs)
    differing = sum(_size(_only_in(path, twin, files)) for path, twin in pairs)
    return 0 < differing <= whole * (1 - _TWINS_SHARE)


def _changed_at(path: Path, files: ProjectFiles) -> float:
    """Return the time of a file's last commit, or of its last save if that is not committed."""
    is_committed = git(files.root, "status", "--porcelain", "--", str(path)) == ""
    logged = is_committed and git(files.root, "log", "-1", "--format=%ct", "--", str(path))
    return float(logged) if logged else path.stat().st_mtime


def _align(path: Path, model: Path, files: ProjectFiles) -> Repair:
    """Make a file say what its twin says, and keep what is particular to its own agent."""
    own, theirs = _comparable(path, model, files), _comparable(model, path, files)
    lines = files.lines(model)
    matcher = SequenceMatcher(None, [p.words for p in own], [p.words for p in theirs], False)
    edits: list[Edit] = []
    for change, start, end, their_start, their_end in matcher.get_opcodes():
        if change != "equal":
            new = [
                line for p in theirs[their_start:their_end] for line in lines[p.gap - 1 : p.last]
            ]
            at = own[start].gap if start < end or not start else own[start - 1].last + 1
            edits += (Edit(at, at - 1, new), *(Edit(p.gap, p.last) for p in own[start:end]))
    name, twin = files.name(path), files.name(model)
    title, done = f"Make {name} say what {twin} says", f"Brought {name} in line with {twin}"
    return Repair(title, done, [files.edit(path, *edits)])


def _may_copy(path: Path, model: Path, files: ProjectFiles) -> bool:
    """Tell whether lines can go from `model` to `path`, and none be less private there."""
    has_private = any(any(private_spans(files.text(each))) for each in (path, model))
    return not has_private and (files.is_ignored([path]) or not files.is_ignored([model]))


def _drift(path: Path, twin: Path, files: ProjectFiles) -> Flaw | None:
    if files.is_huge(path) or files.is_huge(twin) or not _are_drifted_twins(path, twin, files):
        return None
    older, newer = sorted((path, twin), key=lambda each: (_changed_at(each, files), each))
    ways = [(older, newer), (newer, older)]
    if not _only_in(newer, older, files):
        ways.reverse()  # the one that loses no text comes first
    repairs = [_align(*way, files) for way in ways if _may_copy(*way, files)]
    own, theirs = _only_in(path, twin, files), _only_in(twin, path, files)
    here, there = _numbered(path, own, files), _numbered(twin, theirs, files)
    sides = ((here, "here"), (there, "there"))
    sizes = ", ".join(
        f"{count(len(lines), 'line')} only {where}" for lines, where in sides if lines
    )
    evidence = [
        *([("", f"Only in {files.name(path)}"), *here] if here else ()),
        *([("", f"Only in {files.name(twin)}"), *there] if there else ()),
    ]
    advice = f"{files.name(newer)} was changed last."
    text = f"its twin {files.name(twin)} differs: {sizes}"
    return Flaw(FlawKind.DRIFTED, text, own[0].first if own else None, advice, evidence, repairs)

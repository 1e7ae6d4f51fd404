"""Cutting an entry's Markdown into passages, each with its lines and with what stands above it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

from recall.check.drawn_trees import drawn_paths
from recall.check.hedges import Frame, heading_frame, lead_in_frame, tells_of_work_done
from recall.check.sentence import SourceRow, Style
from recall.text.markdown import Block, BlockKind, blocks
from recall.text.markdown_lines import drop_comments
from recall.text.outline import is_lead_in

_CHECKBOX = re.compile(r"\[[ xX]\]")
_BOLD_LINE = re.compile(r"\W*\*\*[^*]+\*\*\W*")
_SHELLS = ("", "sh", "bash", "shell", "zsh", "console", "powershell", "pwsh", "cmd", "bat", "fish")
_NO_COMMENTS = ("markdown", "md", "diff", "mermaid")
_COMMENT = re.compile(r"(?:^|\s)(?://+|#|--|/\*+)\s+(.*)")
# Lines that open like this are statements of their own, though Markdown runs them together.
_OWN_LINE = re.compile(r"\||\*\*[^*]{1,60}(?::\*\*|\*\*:)|[✅❌⚠]")


@dataclass(frozen=True, slots=True)
class Passage:
    """A heading, paragraph, list item, table row or line of code, as one line of text.

    `drawn_path` is the whole path of a line in a drawn tree.
    """

    text: str
    rows: tuple[SourceRow, ...]
    style: Style
    frame: Frame
    drawn_path: str = ""


def passages(text: str, decision: bool) -> Iterator[Passage]:
    """Yield the passages of a text. Of code other than shell, only the comments are kept."""
    text = drop_comments(text.replace("\r\n", "\n"))
    lines = text.split("\n")
    found = blocks(text)
    if len(found) == 1 and found[0].language in ("markdown", "md"):  # pasted, fence and all
        yield from passages("\n" * (found[0].start + 1) + found[0].text, decision)
        return
    headings: list[tuple[int, Frame]] = []
    lead_ins: list[tuple[int, Frame]] = []  # with the depth of list at which each stands
    table = Frame.PRESENT
    for block in found:
        if block.kind is not BlockKind.ROW:
            table = Frame.PRESENT
        if block.kind is BlockKind.HEADING:
            above = [heading for heading in headings if heading[0] < block.level]
            headings, lead_ins = [*above, (block.level, heading_frame(block.text, decision))], []
        # A paragraph ends the reach of a lead-in beside it, and code or a table does not.
        deepest = block.depth - (block.kind is BlockKind.PARAGRAPH)
        lead_ins = [lead_in for lead_in in lead_ins if lead_in[0] <= deepest]
        frame = max([table, *(frame for _, frame in (*headings, *lead_ins))])
        if block.kind is BlockKind.CODE:
            yield from _code_passages(block, frame)
            continue
        passage = None
        for rows in _row_groups(block, lines):
            passage = " ".join(row.text for row in rows)
            is_task = _CHECKBOX.match(passage)
            yield Passage(passage, rows, Style.PROSE, Frame.HEDGED if is_task else frame)
        if passage and block.kind is BlockKind.HEADER_ROW:
            table = max(heading_frame(cell.strip(), decision) for cell in passage.split("|"))
        elif passage and block.kind is BlockKind.PARAGRAPH:
            lead_ins.append((block.depth, _frame_below(passage, block, decision)))


def _frame_below(passage: str, block: Block, decision: bool) -> Frame:
    """Judge a paragraph as the lead-in of the list, table or code that may follow it."""
    if _CHECKBOX.match(passage):
        return Frame.HEDGED
    if is_lead_in(passage) or _BOLD_LINE.fullmatch(passage):
        return lead_in_frame(passage, decision)
    return Frame.RECORD if block.depth and tells_of_work_done(passage) else Frame.PRESENT


def _row_groups(block: Block, lines: list[str]) -> Iterator[tuple[SourceRow, ...]]:
    """Group a block's lines into passages, as they are written, so that a finding can quote one."""
    is_row = block.kind in (BlockKind.HEADER_ROW, BlockKind.ROW)
    own = [line.strip() for line in (lines[block.start] if is_row else block.text).split("\n")]
    starts = [at for at, line in enumerate(own) if not at or _OWN_LINE.match(line)]
    for start, end in zip(starts, [*starts[1:], len(own)], strict=True):
        offsets = accumulate((len(line) + 1 for line in own[start:end]), initial=0)
        if any(own[start:end]):
            yield tuple(
                SourceRow(offset, block.start + at, own[at], lines[block.start + at])
                for at, offset in zip(range(start, end), offsets, strict=False)
            )


def _code_passages(block: Block, frame: Frame) -> Iterator[Passage]:
    lines = block.text.split("\n")
    drawn = drawn_paths(lines)
    for at, line in enumerate(lines):
        if at in drawn:
            style, text = Style.TREE, line.strip()
        elif block.language in _SHELLS or (drawn and block.language not in _NO_COMMENTS):
            style, text = Style.SHELL, line.strip().removeprefix("$ ")
        elif block.language not in _NO_COMMENTS and (comment := _COMMENT.search(line)):
            style, text = Style.COMMENT, comment[1].strip()
        else:
            continue
        if text:
            row = SourceRow(0, block.start + 1 + at, text, line)
            yield Passage(text, (row,), style, frame, drawn.get(at, ""))

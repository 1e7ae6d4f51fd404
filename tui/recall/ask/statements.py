"""Split a memory bank's notes into single statements, for its routing and for the overview."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from recall.ask.splitting import placed_sections
from recall.mend.masking import masked_lines
from recall.model.conflict import Conflict
from recall.model.entry import Entry
from recall.model.secrets import mask
from recall.model.text import one_line
from recall.text import markdown
from recall.text.markdown import BlockKind
from recall.text.markdown_lines import BULLET

MAX_FILES = 10
MAX_FILE_BYTES = 50 * 1024
DONE = "Done: "
_CHECKBOXES = {" ": "To do: ", "x": DONE, "X": DONE}
_OPENS_A_BLOCK = re.compile(rf"\s*(?:{BULLET}\s|\||\*\*[^*\n]+\*\*)")
_LIST_ITEM = re.compile(rf"(\s*){BULLET}\s+(?:\[([ xX])\])?")
_MARKS = re.compile(rf"(?m)^ *</?\w[^<>]*> *$|^[ \t>]*(?:{BULLET}\s+(?:\[[ xX]\])?)?")
_LEAD_IN = re.compile(r"(?:\S+ ){0,7}\S+[:：]")
_DATE_LINE = re.compile(r"\W*(?:(?:last )?updated|更新于|最后更新)\W+\d", re.IGNORECASE)
_MAX_CLAIM_LENGTH = 2_000


@dataclass(frozen=True, slots=True, kw_only=True)
class Statement:
    """One statement: `raw` as it is written, and `claim` without its markup.

    `headings` are those above it.
    """

    claim: str
    raw: str
    headings: tuple[str, ...]
    path: str
    time: int = 0
    line: int = 0
    entry: Entry | None = None

    def is_subject_of(self, conflict: Conflict) -> bool:
        if self.entry:
            return conflict.entry_id == self.entry.id
        return conflict.memory_path == f"{self.path}:{self.line}"


def file_stem(path: str) -> str:
    return PurePosixPath(path).stem.lower()


def modified_at(path: Path) -> int:
    """Return when a file was changed, in seconds, or 0 if it is gone."""
    try:
        return int(path.stat().st_mtime)
    except (OSError, ValueError):
        return 0


def file_statements(root: Path, path: str, text: str) -> Iterator[Statement]:
    document = markdown.parse("\n".join(masked_lines(text)))
    body = markdown.without_comments(markdown.without_generated(document.body))
    title, time = document.front.text("title", "name"), modified_at(root / path)
    for section, start in placed_sections(body):
        for block, lead_in, claim in _claims(_blocks(section.text)):
            headings = (title, *section.parents, section.title, lead_in)
            yield Statement(
                claim=claim,
                raw=block.text,
                headings=tuple(dict.fromkeys(filter(None, headings))),
                path=path,
                time=time,
                line=document.line + start + block.index,
            )


def entry_statement(entry: Entry) -> Statement:
    summary, topic = mask(entry.summary).text, mask(entry.topic).text
    return Statement(
        claim=one_line(summary),
        raw=summary,
        headings=(topic,),
        path=f"recall:#{entry.id}",
        entry=entry,
    )


@dataclass(slots=True)
class _Block:
    """A paragraph, a list item, a table's row or fenced code."""

    index: int
    text: str
    kind: BlockKind

    @property
    def claim(self) -> str:
        if self.kind is BlockKind.CODE:
            return markdown.lead(self.text, _MAX_CLAIM_LENGTH)
        text = _MARKS.sub("", self.text[:_MAX_CLAIM_LENGTH])
        cells = re.split(r"(?<!\\)\|", text) if self.kind is BlockKind.ROW else [text]
        return " · ".join(filter(None, map(markdown.plain, cells)))


def _claims(blocks: list[_Block]) -> Iterator[tuple[_Block, str, str]]:
    """Yield each block with its lead-in and its plain text.

    A lead-in is a short line that ends in a colon. It is no claim, but a heading for what follows.
    """
    lead_in, lead_depth = "", -1
    for block in blocks:
        claim = block.claim
        item = _LIST_ITEM.match(block.text)
        depth = len(item[1]) if item else -1
        if _LEAD_IN.fullmatch(claim):
            lead_in, lead_depth = claim[:-1], depth
            continue
        if item and depth <= lead_depth:
            lead_in = ""
        if claim and not _DATE_LINE.match(claim):
            yield block, lead_in, (_CHECKBOXES.get(item[2], "") if item else "") + claim
        if not item and block.kind is not BlockKind.ROW:
            lead_in = ""


def _blocks(text: str) -> list[_Block]:
    """List the blocks as they are written. A line that opens with a bold label starts a new one."""
    lines = text.split("\n")
    blocks: list[_Block] = []
    for block in markdown.blocks(text):
        if block.kind not in (BlockKind.PARAGRAPH, BlockKind.ROW, BlockKind.CODE):
            continue
        for index, line in enumerate(lines[block.start : block.end], block.start):
            is_prose = block.kind is BlockKind.PARAGRAPH
            if index == block.start or (is_prose and _OPENS_A_BLOCK.match(line)):
                blocks.append(_Block(index, line, block.kind))
            else:
                blocks[-1].text += f"\n{line}"
    return blocks

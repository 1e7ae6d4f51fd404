"""Reading Markdown with markdown-it-py: its blocks, its sections and its plain text.

Importing this module is cheap, since the parser is loaded on first use. Code that must never load
it uses `markdown_lines`.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from recall.model.private_blocks import without_private
from recall.model.text import shorten
from recall.text.front_matter import FrontMatter, split_front_matter
from recall.text.marked_blocks import without_blocks

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

# Text pasted from a web page has non-ASCII spaces and bullets, which the parser would not accept.
_WIDE_SPACE = re.compile(r"^( *(?:#{1,6}|[-*+•]|\d{1,3}[.)]))[\u00a0\u3000]", re.MULTILINE)
_DOT_BULLET = re.compile(r"^( *)• ", re.MULTILINE)
_PLAIN_LINE = re.compile(r"[^\W\d_][^\n]*")
_SIMPLE_LINE = re.compile(r"(#{1,6} (?!.*#)|[-*] )?((?:\*\*|\[+|`)?[^\W\d_].*)(?<!\s)")
_SIMPLE_LINES = 30  # in a paragraph
_SHORT_TEXT = 20_000

_FENCED_FILE = re.compile(r"(\n*)(`{3,})(?:markdown|md) *(\n.*\n)\2", re.DOTALL)
_UNINDENTED_HEADING = re.compile(r" {0,3}#")
_CHECKBOX = re.compile(r"\[[ xX]\]\s+")
# Only signs, an HTML tag, or a typed link: `depends_on [[Redis]]`.
_NO_PROSE = re.compile(
    r"[\s|:*_=-]*|<(?!\w{1,6}://).*>|(?:\w+_\w+|\"[\w ]+\") \[\[[^\]]+\]\] *(?:\(.*)?"
)
_NEW_STATEMENT = re.compile(r"\*\*[^*]{1,40}(?::\*\*|\*\*:)|\|")
_INLINE = re.compile(
    r"(`[^`\n]+`)|!\[[^\[\]\n]*\]\([^()\n]*\)|\[\[(?:[^\[\]|\n]*\|)?([^\[\]\n]+)\]\]"
    r"|\[([^\[\]\n]*)\]\([^()\n]*\)|(?<![\w/*])\*\*(?=[^\s/])([^*\n]+)\*\*"
)
_SUMMARY_HEADING = re.compile(r"\s*#{1,6} Memory Context\s*$")
_SUMMARY_LINE = re.compile(
    r"\s*(?:#{1,6} (?:Strategic|Operational|Tactical)|[-*] \*\*.*\*\* \(.*\):.*|_.*_)?\s*$|  "
)
_MAX_LEAD_INPUT = 20_000


class BlockKind(StrEnum):
    HEADING = "heading"
    PARAGRAPH = "paragraph"
    CODE = "code"
    HEADER_ROW = "header row"
    ROW = "row"
    RULE = "rule"


class Block(NamedTuple):
    """A leaf block. It covers the lines from `start` up to `end`, counted from 0.

    `text` is its content, without heading, list, quote or fence marks. `level` is a heading's
    level, and `language` is what a code fence names, in lower case.

    `top` is the first line of the outermost list item, quote or table around the block, or else
    `start`. `in_list` says that this container is a list item, and `depth` counts all enclosing
    list items.
    """

    kind: BlockKind
    start: int
    end: int
    text: str
    top: int
    level: int = 0
    in_list: bool = False
    depth: int = 0
    language: str = ""


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # slow to load, and the start hook must not pay for it

    # Agents' files wrap Markdown in XML tags and indent it freely, so neither hides its blocks.
    unused = ["html_block", "code", "reference", "inline", "text_join", "normalize"]
    return MarkdownIt("commonmark").enable("table").disable(unused)


def blocks(text: str) -> tuple[Block, ...]:
    """List a text's leaf blocks. Recent results are cached, since several rules read each text."""
    if not text:
        return ()
    if _PLAIN_LINE.fullmatch(text):  # most summaries, for which the parser need not even load
        return (Block(BlockKind.PARAGRAPH, 0, 1, text.strip(), 0),)
    return _parse_short(text) if len(text) < _SHORT_TEXT else _parse_long(text)


def _parse_blocks(text: str) -> tuple[Block, ...]:
    return _simple_blocks(text) or _any_blocks(text)


def _simple_blocks(text: str) -> tuple[Block, ...]:
    """Read a text of headings, paragraphs and one-line bullets, ten times as fast as the parser.

    Return nothing if any line could be something else.
    """
    found: list[Block] = []
    for number, line in enumerate(text.split("\n")):
        if not line:
            continue
        if not (simple := _SIMPLE_LINE.fullmatch(line)):
            return ()
        mark, words, end = simple[1], simple[2], number + 1
        if mark and mark[0] == "#":
            found.append(Block(BlockKind.HEADING, number, end, words, number, len(mark) - 1))
        elif mark:
            found.append(Block(BlockKind.PARAGRAPH, number, end, words, number, 0, True, 1))
        elif not (found and found[-1].end == number and found[-1].kind is BlockKind.PARAGRAPH):
            found.append(Block(BlockKind.PARAGRAPH, number, end, words, number))
        elif found[-1].in_list or end - found[-1].start > _SIMPLE_LINES:
            return ()
        else:
            found[-1] = found[-1]._replace(end=end, text=f"{found[-1].text}\n{words}")
    return tuple(found)


def _any_blocks(text: str) -> tuple[Block, ...]:
    tokens = _parser().parse(_DOT_BULLET.sub(r"\1- ", _WIDE_SPACE.sub(r"\1 ", text)))
    found: list[Block] = []
    top, in_list, depth = 0, False, 0
    for index, token in enumerate(tokens):
        if token.tag == "li":
            depth += token.nesting
        if token.map is None:
            continue
        start, end = token.map
        if token.level == 0 or (token.level == 1 and token.type == "list_item_open" and in_list):
            top, in_list = start, token.type.endswith(("list_open", "item_open"))
        if leaf := _leaf_block(tokens, index):
            level = int(token.tag[1]) if leaf[0] is BlockKind.HEADING else 0
            language = "".join(token.info.lower().split()[:1])
            found.append(Block(leaf[0], start, end, leaf[1], top, level, in_list, depth, language))
    return tuple(found)


_parse_short = lru_cache(maxsize=1_024)(_parse_blocks)
_parse_long = lru_cache(maxsize=2)(_parse_blocks)


def _leaf_block(tokens: "list[Token]", index: int) -> tuple[BlockKind, str] | None:
    """Return the kind and text of the leaf block that opens at this token, if one does."""
    token = tokens[index]
    match token.type:
        case "heading_open":
            title = tokens[index + 1].content
            # People also draw a rule right under a sentence, which is then no heading.
            is_title = token.markup[0] == "#" or (
                title[:1].isalnum() and "\n" not in title and len(title) < 80 and title[-1] != "."
            )
            return BlockKind.HEADING if is_title else BlockKind.PARAGRAPH, title
        case "paragraph_open":
            return BlockKind.PARAGRAPH, tokens[index + 1].content
        case "fence":
            return BlockKind.CODE, token.content
        case "hr":
            return BlockKind.RULE, ""
        case "tr_open":
            end = next(i for i in range(index, len(tokens)) if tokens[i].type == "tr_close")
            cells = (cell.content for cell in tokens[index:end] if cell.content)
            is_header = tokens[index + 1].tag == "th"
            return BlockKind.HEADER_ROW if is_header else BlockKind.ROW, " · ".join(cells)
    return None


def _code_lines(text: str) -> set[int]:
    """List the numbers of the lines that belong to fenced code, the fences included."""
    if "```" not in text and "~~~" not in text:
        return set()
    fenced = (block for block in blocks(text) if block.kind is BlockKind.CODE)
    return {number for block in fenced for number in range(block.start, block.end)}


@dataclass(frozen=True, slots=True)
class MarkdownFile:
    """A file's front matter and body. `line` is where the body starts, counted from 1."""

    front: FrontMatter
    body: str
    line: int = 1


class Section(NamedTuple):
    """A heading and the text up to the next. Level 0 is the text before the first heading."""

    title: str
    level: int
    line: int
    text: str
    parents: tuple[str, ...] = ()


def parse(text: str) -> MarkdownFile:
    """Split a Markdown file into its front matter and its body. Private text is masked first."""
    text = without_private(text)
    if wrapped := _FENCED_FILE.fullmatch(text.rstrip()):  # pasted from a chat, fence and all
        inner = blocks(wrapped[3])[-1:]
        if not inner or inner[0].kind is not BlockKind.CODE or wrapped[3].rstrip().endswith("```"):
            text = wrapped[1] + wrapped[3]
    front, body = split_front_matter(text)
    return MarkdownFile(front, body, text.count("\n", 0, len(text) - len(body)) + 1)


def sections(body: str, first_line: int = 1, max_level: int = 6) -> list[Section]:
    """Split at headings down to `max_level`, but not inside code or a `<details>` block."""
    body = without_private(body)
    lines = body.split("\n")
    headings = [block for block in _headings(body, lines) if block.level <= max_level]
    ends = [*(heading.start for heading in headings), len(lines)]
    found: list[Section] = []
    if intro := _joined(lines[: ends[0]]):
        blank = next(index for index, line in enumerate(lines) if line.strip())
        found.append(Section("", 0, first_line + blank, intro))
    above: list[Section] = []
    for heading, end in zip(headings, ends[1:], strict=True):
        above = [section for section in above if section.level < heading.level]
        line, text = first_line + heading.start, _joined(lines[heading.end : end])
        parents = tuple(section.title for section in above)
        found.append(Section(plain(heading.text), heading.level, line, text, parents))
        above.append(found[-1])
    return found


def _joined(lines: list[str]) -> str:
    return "\n".join(lines).lstrip("\n").rstrip()


def _headings(body: str, lines: list[str]) -> Iterator[Block]:
    """Yield the headings that open a section: not those in a list, a quote or `<details>`."""
    open_details, unused_end_tags = 0, body.count("</details>")
    for block in blocks(body):
        if block.kind is BlockKind.HEADING:
            line, above = lines[block.start], lines[block.start - 1] if block.start else ""
            # An underlined line with text right above it is the last line of that text.
            stands_free = line[:1].isalnum() and above.lstrip()[:1] in ("", "#", "`")
            if block.text and not open_details and (stands_free or _UNINDENTED_HEADING.match(line)):
                yield block
        elif unused_end_tags and block.kind is not BlockKind.CODE:
            for line in lines[block.start : block.end]:
                if line.lstrip().startswith("<details") and unused_end_tags > open_details:
                    open_details += 1
                if open_details and "</details>" in line:
                    open_details, unused_end_tags = open_details - 1, unused_end_tags - 1


def without_generated(text: str) -> str:
    """Blank recall's marked blocks and pasted context summaries, and claude-mem's activity."""
    text = _without_activity(without_blocks(text, keep_lines=True))
    if "Memory Context" not in text:
        return text
    lines, in_summary = [], False
    for line in text.split("\n"):
        goes_on = in_summary and _SUMMARY_LINE.match(line)
        in_summary = bool(goes_on or _SUMMARY_HEADING.match(line))
        lines.append("" if in_summary else line)
    return "\n".join(lines)


def _without_activity(text: str) -> str:
    if "</claude-mem-context>" not in text:
        return text
    lines, begun, code = text.split("\n"), None, _code_lines(text)
    for index, line in enumerate(lines):
        if index not in code and line.strip() == "<claude-mem-context>":
            begun = index
        elif begun is not None and line.strip() == "</claude-mem-context>":
            lines[begun : index + 1], begun = [""] * (index + 1 - begun), None
    return "\n".join(lines)


def without_comments(text: str) -> str:
    """Blank the HTML comments that open a line outside code. Line numbers stay."""
    if "<!--" not in text:
        return text
    lines = text.split("\n")
    begun, code = None, _code_lines(text)
    for index, line in enumerate(lines):
        if begun is None and index not in code and line.lstrip().startswith("<!--"):
            begun = index
        if begun is not None and "-->" in line:
            lines[begun : index + 1] = [""] * (index - begun) + [line.partition("-->")[2].strip()]
            begun = None
    return "\n".join(lines)


def plain(text: str) -> str:
    """Flatten Markdown to one line without links, images and bold marks. Code spans stay."""
    has_marks = "[" in text or "**" in text
    return " ".join((_INLINE.sub(_inner_text, text) if has_marks else text).split())


def _inner_text(markup: re.Match[str]) -> str:
    inner = markup[markup.lastindex] if markup.lastindex else ""
    return inner if markup[1] else _INLINE.sub(_inner_text, inner)


def prose(text: str) -> str:
    """Return the text without its fenced code."""
    code = _code_lines(text)
    return "\n".join(line for index, line in enumerate(text.split("\n")) if index not in code)


def statements(text: str) -> Iterator[str]:
    """Yield the paragraphs, list items and table rows outside code, each as one plain line."""
    return (statement for block in blocks(text) for statement in _statements_in(block))


def _statements_in(block: Block) -> Iterator[str]:
    if block.kind not in (BlockKind.PARAGRAPH, BlockKind.ROW):
        return
    parts: list[list[str]] = [[]]
    for line in map(str.strip, block.text.split("\n")):
        is_empty = _NO_PROSE.fullmatch(line)
        if is_empty or _NEW_STATEMENT.match(line):
            parts.append([])
        if line.startswith("|") and not is_empty:  # a row without its table's head
            parts[-1].append(" · ".join(filter(None, map(str.strip, line.split("|")))))
        elif not is_empty:
            parts[-1].append(line[mark.end() :] if (mark := _CHECKBOX.match(line)) else line)
    yield from filter(None, (plain(" ".join(part)) for part in parts))


def has_content(text: str) -> bool:
    """Tell whether a text holds more than horizontal rules, images and HTML tags."""
    return text[:1].isalnum() or bool(lead(text))


def lead(text: str, limit: int = 300) -> str:
    """Return a text's opening statements on one line, or its code if it has no prose."""
    taken, text = "", without_private(text)[:_MAX_LEAD_INPUT]
    for statement in statements(text):
        separator = "" if not taken else " " if taken[-1] in ".!?:;。！？：" else "; "
        if len(taken) > limit // 3 and len(taken + separator + statement) > limit:
            break
        taken += separator + statement
    if not taken:
        code = "".join(block.text for block in blocks(text) if block.kind is BlockKind.CODE)
        taken = "; ".join(filter(None, map(str.strip, code.split("\n")[:50])))
    return shorten(taken, limit)

"""Markdown syntax that can be recognised line by line, without the parser.

Prefer `markdown`. This is for the start hook, which has no time to load a parser,
and for text that is streamed or must be written back byte for byte.
"""

import re
from collections.abc import Iterable, Iterator

# Patterns stay uncompiled until they are needed, since the start hook loads this module.
BULLET = r"(?:[-*+•]|\d{1,3}[.)])"
LINE_PREFIX = rf"[\s>]*(?:{BULLET}\s+(?:\[[ xX]\]\s+)?)?"  # quote marks, a bullet and a checkbox
TABLE_RULE = r"\s*\|?\s*:?-+:?\s*\|[\s|:-]*$"
_FENCE = rf"\s*(?:{BULLET} +)?(`{{3,}}(?=[^`]*$)|~{{3,}})"
_FENCED_OR_INLINE_CODE = r"^[ \t]*(```|~~~)(?s:.*?)(?:^[ \t]*\1|\Z)|`[^`\n]*`"
_FRONT_MATTER = r"(?ms)\s*?^---[ \t\r]*\n(.*?)^(?:---|\.\.\.)[ \t\r]*(?:\n|\Z)"
_CODE_OR_COMMENT = rf"(?m){_FENCED_OR_INLINE_CODE}|(<!--(?s:.*?)-->)"


def fence_after(line: str, fence: str = "") -> str:
    """Return the code fence that is open after a line, given the one that was open before it.

    A fence is its opening backticks or tildes. Outside code it is empty.
    """
    if "```" not in line and "~~~" not in line:
        return fence
    if fence:
        mark = line.strip()
        return "" if mark.startswith(fence) and not mark.strip(fence[0]) else fence
    opening = re.match(_FENCE, line)
    return opening[1] if opening else ""


def lines_with_code_flag(text: str) -> Iterator[tuple[str, bool]]:
    """Yield each line, and whether it belongs to fenced code. The fences do."""
    fence = ""
    for line in text.split("\n"):
        before, fence = fence, fence_after(line, fence)
        yield line, bool(before or fence)


def open_fence(lines: Iterable[str]) -> str:
    """Return the fence that is still open after these lines, or ""."""
    fence = ""
    for line in lines:
        fence = fence_after(line, fence)
    return fence


def heading_level(line: str) -> int:
    """Return the level of a `#` heading, or 0 for any other line."""
    marks = re.match(r" {0,3}(#{1,6}) ", line)
    return len(marks[1]) if marks else 0


def split_raw_front_matter(text: str) -> tuple[str, str]:
    """Return what stands between the opening `---` lines, unparsed, and the text after them."""
    block = text.lstrip().startswith("---") and re.match(_FRONT_MATTER, text)
    return (block[1], text[block.end() :]) if block else ("", text)


def drop_comments(text: str, keep_lines: bool = False) -> str:
    """Remove the HTML comments outside code, as Claude Code does, or all but their line breaks."""

    def kept(found: re.Match[str]) -> str:
        return "\n" * (found[0].count("\n") * keep_lines) if found[2] else found[0]

    end = text.rfind("-->") + len("-->")
    if "<!--" not in text[:end]:
        return text
    return re.sub(_CODE_OR_COMMENT, kept, text[:end]) + text[end:]


def comment_spans(text: str) -> Iterator[tuple[int, int]]:
    """Yield where each of the comments that `drop_comments` removes starts and ends."""
    found = re.finditer(_CODE_OR_COMMENT, text[: text.rfind("-->") + len("-->")])
    return (each.span() for each in found if each[2])

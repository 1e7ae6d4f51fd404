"""Scrolling a long text in blocks, of which only those on screen are ever rendered."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from textual.cache import LRUCache
from textual.strip import Strip

from recall.text.markdown_lines import TABLE_RULE, fence_after
from recall.ui.widgets.lines import LineView

Block = Callable[[int], list[Strip]]
"""Renders one block of a document at a given width."""

_BLOCKS_KEPT = 64
_UNSEEN_BLOCK_LINES = 12

_MIN_PART = 400  # characters
_MAX_PART = 1_500
_LINE_COST = 40  # a short line takes about as long to render as this many characters


class LazyDocument:
    """Blocks, rendered on demand.

    The position is a block and a line in it, so jumping to the end renders only the last blocks.
    """

    def __init__(self, blocks: Sequence[Block], position: tuple[int, int] = (0, 0)) -> None:
        self._blocks = blocks
        self._rendered: LRUCache[int, list[Strip]] = LRUCache(_BLOCKS_KEPT)
        self._heights = [_UNSEEN_BLOCK_LINES] * len(blocks)
        self._width = 0
        self.position = position

    def _lines_of(self, block: int) -> list[Strip]:
        if block not in self._rendered:
            self._rendered[block] = lines = self._blocks[block](self._width)
            self._heights[block] = len(lines)
        return self._rendered[block]

    def clear_cache(self) -> None:
        self._rendered.clear()

    def height_of(self, block: int) -> int:
        return len(self._lines_of(block))

    def lines_at(self, block: int, width: int) -> list[Strip]:
        self._set_width(width)
        return self._lines_of(block)

    def _set_width(self, width: int) -> None:
        if width != self._width:
            self._width = width
            self.clear_cache()

    def window(self, width: int, height: int) -> list[Strip]:
        """Return the visible lines, scrolling back first if too few are left to fill them."""
        self._set_width(width)
        lines = self._lines_ahead(height)
        if len(lines) < height and self.position != (0, 0):
            self.scroll(len(lines) - height)
            lines = self._lines_ahead(height)
        return lines

    def _lines_ahead(self, height: int) -> list[Strip]:
        self.scroll(0)
        first, skipped = self.position
        lines: list[Strip] = []
        for block in range(first, len(self._blocks)):
            if len(lines) >= skipped + height:
                break
            lines += self._lines_of(block)
        return lines[skipped : skipped + height]

    def blocks_ahead(self, count: int) -> list[int]:
        """List the block of each of the next lines, from the first visible one."""
        first, skipped = self.position
        blocks: list[int] = []
        for block in range(first, len(self._blocks)) if self._width else ():
            if len(blocks) >= skipped + count:
                break
            blocks += [block] * len(self._lines_of(block))
        return blocks[skipped : skipped + count]

    def scroll(self, lines: int) -> None:
        if not self._blocks or not self._width:
            return
        last = len(self._blocks) - 1
        block, line = min(self.position[0], last), self.position[1] + lines
        while line < 0 and block > 0:
            block -= 1
            line += len(self._lines_of(block))
        while block < last and line >= len(self._lines_of(block)):
            line -= len(self._lines_of(block))
            block += 1
        self.position = block, min(max(line, 0), len(self._lines_of(block)))

    def seek(self, fraction: float) -> None:
        if self._blocks and self._width:
            place = fraction * len(self._blocks)
            block = min(int(place), len(self._blocks) - 1)
            self.position = block, round((place - block) * len(self._lines_of(block)))

    def visible_part(self, height: int) -> tuple[float, float]:
        """Return the visible range as fractions: an estimate until every block is rendered."""
        total = max(sum(self._heights), 1)
        top = sum(self._heights[: self.position[0]]) + self.position[1]
        return top / total, min((top + height) / total, 1)


class DocumentView(LineView):
    def __init__(self, id: str, classes: str = "") -> None:
        super().__init__(id, classes)
        self.document = LazyDocument([])
        self._last_cache_key: object = None

    def cache_key(self) -> object:
        """Return what the rendered blocks depend on, besides the width."""
        return self.theme_styles

    def draw(self, width: int, height: int) -> list[Strip]:
        if (cache_key := self.cache_key()) != self._last_cache_key:
            self._last_cache_key = cache_key
            self.document.clear_cache()
        return self.document.window(width, height)

    def visible_part(self) -> tuple[float, float]:
        return self.document.visible_part(self.size.height)

    def scroll_lines(self, lines: int) -> None:
        self.document.scroll(lines)
        self.refresh()

    def action_seek(self, fraction: float) -> None:
        self.document.seek(fraction)
        self.refresh()


class MarkdownPart(NamedTuple):
    """A piece of Markdown. It `continues` if it starts inside a list, table, paragraph or code."""

    text: str
    continues: bool = False


def split_markdown(text: str) -> Iterator[MarkdownPart]:
    """Cut Markdown into short parts that render the same separately as together.

    The cuts fall between top-level blocks, and inside a block only when it is long.
    """
    lines: list[str] = []
    size, continues = 0, False
    fence = ""
    reopening: list[str] = []  # what a part needs first to go on with a code block or table
    for line in _short_lines(text):
        between_blocks = bool(lines) and not fence and not lines[-1].strip() and line[:1].strip()
        next_fence = fence_after(line, fence)
        closes = fence and not next_fence
        if size > (_MIN_PART if between_blocks else _MAX_PART) and not closes:
            yield MarkdownPart("\n".join(lines), continues)
            lines, size, continues = list(reopening), 0, not between_blocks
        if closes or not (fence or line.strip()):
            reopening = []
        elif next_fence and not fence:
            reopening = [line[line.index(next_fence) :].rstrip()[:100]]
        elif not (fence or reopening) and lines and re.match(TABLE_RULE, line):
            reopening = [lines[-1], line]
        fence = next_fence
        lines.append(line)
        size += len(line) + _LINE_COST
    yield MarkdownPart("\n".join(lines), continues)


def _short_lines(text: str) -> Iterator[str]:
    for line in text.split("\n"):
        start = 0
        while len(line) - start > _MAX_PART:
            end = (
                line.rfind(" ", start + _MAX_PART // 2, start + _MAX_PART) + 1 or start + _MAX_PART
            )
            yield line[start:end]
            start = end
        yield line[start:]

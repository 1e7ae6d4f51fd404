"""A pane of styled text, and the ways to build its lines. Only the visible lines are wrapped."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from textual.content import Content
from textual.strip import Strip

from recall.model.entry import LEVELS
from recall.model.gates import outgoing
from recall.model.text import escape_controls, one_line
from recall.ui.widgets.document import DocumentView, LazyDocument, split_markdown
from recall.ui.widgets.theme_styles import IMPORTANCE_COLORS, MUTED, PLAIN, Piece, wrap_after

LABEL_WIDTH = 12
_BLOCK_LINES = 12
_LONGEST_LINE = 4_000
_NARROWEST_MARKDOWN = 20
_BULLET = re.compile(r"- (\*\*.*?\*\*)( \(.*?\):)?(.*)")
_HEADING_STYLES = {f"## {level.title()}": IMPORTANCE_COLORS[level] for level in LEVELS}


class Line(NamedTuple):
    """A line of text after a `lead`, whose width indents its wrapped continuation."""

    pieces: Sequence[Piece] = ()
    lead: Piece = ("", PLAIN)
    markdown: str = ""  # rendered in place of the pieces


BLANK = Line()


def split_lines(text: str) -> Iterator[str]:
    """Split text into lines, and a very long line into parts so that wrapping stays quick."""
    for line in text.replace("\r\n", "\n").split("\n"):
        for start in range(0, len(line) or 1, _LONGEST_LINE):
            yield line[start : start + _LONGEST_LINE]


def prose(text: str, style: str = PLAIN) -> list[Line]:
    return [Line([(line, style)]) for line in split_lines(outgoing(text))]


def rendered(markdown: str) -> list[Line]:
    """Split a text into parts that are each rendered as Markdown when they come into view."""
    lines: list[Line] = []
    for text, continues in split_markdown(outgoing(markdown)):
        lines += [*[BLANK] * bool(lines and not continues), Line(markdown=text)]
    return lines


def labelled(label: str, *pieces: Piece) -> Line:
    return Line(pieces, (label.ljust(LABEL_WIDTH), MUTED))


class TextPane(DocumentView):
    DEFAULT_CSS = "TextPane { padding-left: 1; }"

    def __init__(self, id: str) -> None:
        super().__init__(id, "pane")
        self._text: Sequence[Line] = ()

    def show(self, title: str, lines: Sequence[Line], keep_place: bool = False) -> None:
        self.border_title = Content(one_line(outgoing(title)))
        if lines == self._text:
            return
        place = self.document.position if keep_place else (0, 0)
        self._text = lines
        starts = range(0, len(lines), _BLOCK_LINES)
        self.document = LazyDocument([partial(self._block, start) for start in starts], place)
        self.refresh()

    def _block(self, start: int, width: int) -> list[Strip]:
        return self.wrapped(self._text[start : start + _BLOCK_LINES], width)

    def wrapped(self, lines: Sequence[Line], width: int) -> list[Strip]:
        styles, strips = self.theme_styles, []
        for line in lines:
            if line.markdown:
                strips += self._markdown(line.markdown, width)
                continue
            pieces = [
                styles.segment(escape_controls(text).expandtabs(4), style)
                for text, style in _masked(line.pieces)
            ]
            strips += wrap_after(styles.segment(*line.lead), pieces, width)
        return strips

    def _markdown(self, text: str, width: int) -> list[Strip]:
        from recall.ui.widgets.markdown import render_markdown  # slow to load

        if width < _NARROWEST_MARKDOWN:
            return self.wrapped(prose(text), width)
        return render_markdown(text, width, self.theme_styles)


def _masked(pieces: Sequence[Piece]) -> Sequence[Piece]:
    """Pass a line through the gate. Its styles may split a secret, so then it keeps only one."""
    text = "".join(text for text, _ in pieces)
    return pieces if (masked := outgoing(text)) == text else [(masked, pieces[-1][1])]


def context_lines(text: str) -> list[Line]:
    """Colour the structure of a context summary, without changing a character."""
    return [_context_line(line) for line in split_lines(text.removesuffix("\n"))]


def _context_line(line: str) -> Line:
    if line.startswith("#"):
        return Line([(line, f"bold {_HEADING_STYLES.get(line, PLAIN)}")])
    if bullet := _BULLET.fullmatch(line):
        styles = (f"bold {PLAIN}", "$text-secondary", PLAIN)
        return Line(list(zip(bullet.groups(""), styles, strict=True)), ("- ", MUTED))
    if line.startswith("  "):
        words = line.lstrip()
        return Line([(words, PLAIN)], (line.removesuffix(words), MUTED))
    return Line([(line, MUTED)])

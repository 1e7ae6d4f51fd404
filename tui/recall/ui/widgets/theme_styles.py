"""Theme colours as Rich styles, and text as segments, for widgets that draw their own lines."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

from rich.cells import cell_len, chop_cells, set_cell_size
from rich.segment import Segment
from rich.style import Style
from textual.app import App
from textual.color import Color
from textual.markup import parse_style
from textual.strip import Strip
from textual.style import Style as TextualStyle

from recall.model.conflict import Conflict
from recall.model.entry import Entry, Importance
from recall.model.gates import AsStored, outgoing
from recall.model.text import one_line

PLAIN = "$foreground"
MUTED = "$text-muted"
FAINT = "$border-blurred"
HIT = "bold underline $text-warning"
IMPORTANCE_COLORS = {
    Importance.STRATEGIC: "$text-accent",
    Importance.OPERATIONAL: "$text-primary",
    Importance.TACTICAL: "$text-muted",
}
IMPORTANCE_MARKS = {
    Importance.STRATEGIC: "◆",
    Importance.OPERATIONAL: "●",
    Importance.TACTICAL: "○",
}

_VARIABLE = re.compile(r"\$([\w-]+)")
_WORD = re.compile(r"\S+\s*|\s+")
_SECRET_LENGTH = 400  # enough of any secret to recognise it

Spans = Sequence[tuple[int, int]]
Piece = tuple[str, str]
"""A text and its style."""


class ThemeStyles:
    """One theme's Rich styles on one background, cached: `styles["bold $text-primary"]`."""

    def __init__(self, variables: dict[str, str], base: str = "on $background") -> None:
        self.variables = variables
        self._base = self._parse("$foreground on $background")
        self._base += self._parse(base)
        self._styles: dict[str, Style] = {}
        self._variants: dict[str, ThemeStyles] = {}

    def __getitem__(self, spec: str) -> Style:
        if spec not in self._styles:
            self._styles[spec] = self._resolve(spec).rich_style
        return self._styles[spec]

    def _parse(self, spec: str) -> TextualStyle:
        # Given the variables, Textual would tokenize all 170 of them for each style.
        return parse_style(_VARIABLE.sub(lambda name: self.variables[name[1]], spec), {})

    def _resolve(self, spec: str) -> TextualStyle:
        style = self._base + self._parse(spec)
        text, background = style.foreground, style.background
        # A light cursor in a dark theme would swallow the text's own colours.
        if text and background and spec != FAINT and _too_alike(background + text, background):
            return style + TextualStyle(foreground=self._base.foreground)
        return style

    def segment(self, text: str, spec: str = PLAIN) -> Segment:
        return Segment(text, self[spec])

    def line(self, *pieces: Piece) -> Strip:
        return Strip([Segment(text, self[spec]) for text, spec in pieces])

    def on(self, base: str) -> "ThemeStyles":
        """Return the same styles on another background, such as `on $surface`."""
        if base not in self._variants:
            self._variants[base] = ThemeStyles(self.variables, base)
        return self._variants[base]

    def under_cursor(self, focused: bool) -> "ThemeStyles":
        name = "block-cursor" if focused else "block-cursor-blurred"
        # Without colours, an attribute is all that can show the cursor.
        words = self.variables[f"{name}-text-style"].split()
        attributes = " ".join(word for word in words if word in ("reverse", "underline"))
        return self.on(f"{attributes} ${name}-foreground on ${name}-background")


_current: ThemeStyles | None = None


def styles_of(app: App[Any]) -> ThemeStyles:
    """Return the styles of the application's theme: the same object until the theme changes."""
    global _current
    if _current is None or _current.variables is not app.theme_variables:
        _current = ThemeStyles(app.theme_variables)
    return _current


def _too_alike(text: Color, background: Color) -> bool:
    if text.ansi is not None or background.ansi is not None:
        return background.ansi not in (None, -1)
    return abs(text.brightness - background.brightness) < 0.25


def fit(text: str, width: int) -> str:
    """Pad or cut text to exactly `width` cells, on one line, masked and with controls escaped."""
    if isinstance(text, AsStored):
        return _fit(text[: width * 4 + 8], width, as_stored=True)
    return _fit(text[: width * 4 + _SECRET_LENGTH], width)


@lru_cache(2048)  # most cells outlast a typed letter: this saves a twentieth of its work
def _fit(text: str, width: int, as_stored: bool = False) -> str:
    text = one_line(text if as_stored else outgoing(text))
    if cell_len(text) <= width or width < 1:
        return set_cell_size(text, width)
    return set_cell_size(set_cell_size(text, width - 1).rstrip() + "…", width)


def fit_file_name(name: str, width: int) -> str:
    return fit(name if cell_len(name) <= width else name.removesuffix(".md"), width)


def shorten_path(path: str, width: int) -> str:
    """Drop a path's leading folders until it fits."""
    parts = one_line(outgoing(path)).split("/")
    ends = ("…/" * (start > 0) + "/".join(parts[start:]) for start in range(len(parts)))
    return next((end for end in ends if cell_len(end) <= width), parts[-1])


def highlight(text: str, spans: Spans, style: Style, hit: Style) -> list[Segment]:
    """Split text into segments: the spans in the `hit` style, and the rest in `style`."""
    if not spans:
        return [Segment(text, style)] if text else []
    segments: list[Segment] = []
    done = 0
    for start, end in spans:
        if start >= done:
            segments += (Segment(text[done:start], style), Segment(text[start:end], hit))
            done = end
    segments.append(Segment(text[done:], style))
    return [segment for segment in segments if segment.text]


def wrap(segments: Iterable[Segment], width: int) -> list[Strip]:
    """Wrap segments to `width` cells, breaking at spaces where there are any."""
    width = max(width, 2)
    lines = []
    for paragraph in map(Strip, Segment.split_lines(segments)):
        if paragraph.cell_length <= width:
            lines.append(paragraph)
            continue
        parts = paragraph.divide([*_breaks(paragraph.text, width), paragraph.cell_length])
        lines += (part.crop(0, width) for part in parts)
    return lines


def wrap_after(lead: Segment, segments: Iterable[Segment], width: int) -> list[Strip]:
    """Wrap segments after a `lead`, whose width indents the lines that follow."""
    indent = Segment(" " * lead.cell_length, lead.style)
    lines = wrap(segments, width - lead.cell_length) or [Strip([])]
    return [Strip([indent if number else lead, *line]) for number, line in enumerate(lines)]


def _breaks(text: str, width: int) -> Iterator[int]:
    """Yield the cell at which each line after the first starts."""
    start = end = 0
    for word in _WORD.findall(text):
        for piece in chop_cells(word, width) if cell_len(word.rstrip()) > width else (word,):
            if end > start and end + cell_len(piece.rstrip()) - start > width:
                yield (start := end)
            end += cell_len(piece)


def highlight_line(line: Strip, spans: Spans, hit: Style) -> Strip:
    """Restyle the spans of an already styled line."""
    if not spans:
        return line
    segments, offset = [], 0
    for text, style, _control in line:
        inside = [
            (max(start - offset, 0), end - offset)
            for start, end in spans
            if start < offset + len(text) and end > offset
        ]
        segments += highlight(text, inside, style or Style(), hit)
        offset += len(text)
    return Strip(segments, line.cell_length)


def importance_label(level: Importance) -> Piece:
    return f"{IMPORTANCE_MARKS[level]} {level}", IMPORTANCE_COLORS[level]


def severity_style(conflict: Conflict) -> str:
    return "$text-error" if conflict.high else "$text-warning"


def tag_label(name: str, derived: bool) -> Piece:
    """Return a tag's label and style: `#api` for the user's own, `~api` for one that sync chose."""
    return (f"~{name}", "italic $text-muted") if derived else (f"#{name}", "$text-secondary")


def tag_labels(entry: Entry) -> list[Piece]:
    """Label an entry's tags, the user's own first."""
    ordered = sorted(entry.tags, key=entry.derived_tags.__contains__)
    return [tag_label(one_line(tag), tag in entry.derived_tags) for tag in ordered]

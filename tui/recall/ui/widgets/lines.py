"""Base classes for widgets that draw only their visible lines, quickly enough for every key.

`Frame` makes borders cheap to paint, `LineView` adds scrolling, and `CursorList` a cursor. They do
not use Textual's ScrollView, which lays the whole screen out again whenever its length changes.
"""

from collections.abc import Iterable, Sequence
from typing import ClassVar, Generic, TypeVar

from rich.segment import Segment
from textual import events
from textual.filter import ANSIToTruecolor, LineFilter
from textual.geometry import Region, clamp
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from recall.ui.keymap import key
from recall.ui.textual_internals import take_dirty_flag
from recall.ui.widgets.theme_styles import FAINT, MUTED, PLAIN, ThemeStyles, styles_of, wrap

T = TypeVar("T")

_WHEEL_LINES = 3


class _FrameLine(Strip):
    def divide(self, cuts: Iterable[int]) -> Sequence[Strip]:
        # An undivided Strip caches itself, and those cycles cause a garbage collection per key.
        cuts = list(cuts)
        return [self] if cuts == [self.cell_length] else super().divide(cuts)


def _joined(line: Iterable[Segment]) -> list[Segment]:
    """Join neighbours of one style. `Segment.simplify` is slow to compare the styles."""
    joined: list[Segment] = []
    for segment in line:
        if joined and joined[-1].style is segment.style:
            joined[-1] = Segment(joined[-1].text + segment.text, segment.style)
        else:
            joined.append(segment)
    return joined


def share_out(room: int, wanted: Sequence[int], turns: Sequence[int]) -> list[int]:
    """Distribute `room` round-robin over the indexes in `turns`, up to what each has `wanted`.

    An index that is repeated in `turns` gets a larger share.
    """
    given = [0] * len(wanted)
    while room > 0 and any(given[index] < wanted[index] for index in turns):
        for index in turns:
            if room and given[index] < wanted[index]:
                given[index] += 1
                room -= 1
    return given


class Frame(Widget):
    """A box around its children or, in a subclass, around its `content_lines`.

    Textual works out the border, padding and background again for every line of a changed widget,
    which costs more than the lines themselves. A frame asks for one such line and repeats it.
    """

    ALLOW_SELECT = False
    DEFAULT_CSS = "Frame { overflow: hidden hidden; }"

    def __init__(self, *children: Widget, id: str, classes: str = "") -> None:
        super().__init__(*children, id=id, classes=classes)
        self.set_reactive(Widget.auto_links, False)
        self._painted: list[Strip] = []

    def content_lines(self, width: int, height: int) -> Sequence[Iterable[Segment]]:
        """Return at most `height` lines, each exactly `width` cells wide."""
        return ()

    def get_line_filters(self) -> Sequence[LineFilter]:
        # Theme styles are true colours already, and the filter adds a twentieth to a key's work.
        return [f for f in super().get_line_filters() if not isinstance(f, ANSIToTruecolor)]

    def render_line(self, y: int) -> Strip:
        return Strip([])

    def render_lines(self, crop: Region) -> list[Strip]:
        # Textual also calls this on the unchanged neighbours of a changed widget.
        if take_dirty_flag(self) or not self._painted:
            self._painted = self._paint()
        lines = self._painted[crop.y : crop.bottom]
        if lines and crop.width < lines[0].cell_length:
            return [line.crop(crop.x, crop.right) for line in lines]
        return lines

    def _paint(self) -> list[Strip]:
        whole, gutter = self.region.size, self.gutter
        width, height = self.size
        if not (width and height):
            return super().render_lines(whole.region)
        *top, empty = super().render_lines(Region(0, 0, whole.width, gutter.top + 1))
        below = Region(0, gutter.top + height, whole.width, gutter.bottom)
        bottom = super().render_lines(below) if below.height else []
        left, right = empty.crop(0, gutter.left), empty.crop(gutter.left + width)
        filters, (_, background) = self.get_line_filters(), self.background_colors
        lines: list[Strip] = []
        for line in self.content_lines(width, height):
            segments = _joined(line)
            for each in filters:
                segments = each.apply(segments, background)
            lines.append(_FrameLine([*left, *segments, *right], whole.width))
        return [*top, *lines, *[empty] * (height - len(lines)), *bottom]


class LineView(Frame, can_focus=True):
    """Lines, with a scroll bar in the last column."""

    BINDINGS = [
        key("list.down", "j,down", "move(1)", "Move down"),
        key("list.up", "k,up", "move(-1)", "Move up"),
        key("list.page_down", "pagedown,ctrl+d", "page(1)", "Move down a page"),
        key("list.page_up", "pageup,ctrl+u", "page(-1)", "Move up a page"),
        key("list.first", "g,home", "seek(0)", "Go to the start"),
        key("list.last", "G,end", "seek(1)", "Go to the end"),
    ]

    def __init__(self, id: str, classes: str = "") -> None:
        super().__init__(id=id, classes=classes)

    @property
    def theme_styles(self) -> ThemeStyles:
        return styles_of(self.app)

    def draw(self, width: int, height: int) -> list[Strip]:
        """Return the visible lines."""
        raise NotImplementedError

    def visible_part(self) -> tuple[float, float]:
        """Return where the visible lines start and end, as fractions of the whole."""
        return 0, 1

    def scroll_lines(self, lines: int) -> None:
        """Scroll without moving a cursor, as the mouse wheel does."""

    def action_move(self, lines: int) -> None:
        self.scroll_lines(lines)

    def action_page(self, direction: int) -> None:
        self.action_move(direction * max(self.size.height - 2, 1))

    def action_seek(self, fraction: float) -> None:
        """Go to a place between the start (0) and the end (1)."""

    def content_lines(self, width: int, height: int) -> list[list[Segment]]:
        styles, width = self.theme_styles, width - 1
        lines = self.draw(width, height)[:height] if width else []
        thumb = self._thumb(height)
        lines += [Strip([])] * (thumb.stop - len(lines))
        track, bar = styles.segment(" "), styles.segment("▐", FAINT)
        return [
            [*_pad_or_crop(line, width, styles), bar if y in thumb else track]
            for y, line in enumerate(lines)
        ]

    def _thumb(self, height: int) -> range:
        start, end = self.visible_part()
        if end - start >= 1:
            return range(0)
        length = max(round((end - start) * height), 1)
        top = round(start / (1 - end + start) * (height - length))
        return range(top, top + length)

    def on_mouse_scroll_down(self) -> None:
        self.scroll_lines(_WHEEL_LINES)

    def on_mouse_scroll_up(self) -> None:
        self.scroll_lines(-_WHEEL_LINES)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if self._on_scroll_bar(event):
            self.capture_mouse()
            self._drag(event)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self.app.mouse_captured is self:
            self._drag(event)

    def on_mouse_up(self) -> None:
        self.release_mouse()

    def _on_scroll_bar(self, event: events.MouseEvent) -> bool:
        place = event.get_content_offset(self)
        return place is not None and place.x == self.size.width - 1 and bool(self._thumb(1))

    def _drag(self, event: events.MouseEvent) -> None:
        y = event.get_content_offset_capture(self).y
        self.action_seek(clamp(y / max(self.size.height - 1, 1), 0.0, 1.0))


def _pad_or_crop(line: Strip, width: int, styles: ThemeStyles) -> list[Segment]:
    spare = width - line.cell_length
    if spare > 0:
        return [*line, styles.segment(" " * spare)]
    return list(line.crop(0, width) if spare else line)


class CursorList(LineView):
    """Rows with a cursor, under `HEADER_LINES` that do not scroll."""

    HEADER_LINES: ClassVar[int] = 0

    class Opened(Message):
        """The row under the cursor was double-clicked."""

    def __init__(self, id: str, classes: str = "") -> None:
        super().__init__(id, classes)
        self.cursor = 0
        self.top = 0
        self.empty_lines: Sequence[str] = ()  # shown in place of no rows, the first as a title

    @property
    def length(self) -> int:
        raise NotImplementedError

    def draw_row(self, index: int, width: int, styles: ThemeStyles) -> Strip:
        raise NotImplementedError

    def draw_header(self, width: int) -> list[Strip]:
        return []

    def row_clicked(self, clicks: int) -> None:
        if clicks == 2:
            self.post_message(self.Opened())

    def cursor_moved(self) -> None:
        """React to a move of the cursor."""

    @property
    def page_height(self) -> int:
        return max(self.size.height - self.HEADER_LINES, 1)

    def draw(self, width: int, height: int) -> list[Strip]:
        if not self.length:
            return self._empty_state(width, height)
        rows = max(height - self.HEADER_LINES, 1)
        self.top = clamp(self.top, 0, max(self.length - rows, 0))
        plain, cursor = self.theme_styles, self.cursor_styles()
        return self.draw_header(width) + [
            self.draw_row(index, width, cursor if index == self.cursor else plain)
            for index in range(self.top, min(self.top + rows, self.length))
        ]

    def _empty_state(self, width: int, height: int) -> list[Strip]:
        styles, lines = self.theme_styles, []
        for number, sentence in enumerate(self.empty_lines):
            style = MUTED if number or len(self.empty_lines) == 1 else f"bold {PLAIN}"
            for line in wrap([styles.segment(sentence, style)], width - 2):
                margin = styles.segment(" " * ((width - line.cell_length) // 2))
                lines.append(Strip([margin, *line]))
        return [Strip([])] * ((height - len(lines)) // 2) + lines

    def cursor_styles(self) -> ThemeStyles:
        return self.theme_styles.under_cursor(True) if self.has_focus else self.theme_styles

    def visible_part(self) -> tuple[float, float]:
        length = max(self.length, 1)
        return self.top / length, min((self.top + self.page_height) / length, 1)

    def place(self, cursor: int, top: int) -> None:
        """Put the cursor on a row, scrolling from `top` no further than it takes to show it."""
        self.cursor = clamp(cursor, 0, max(self.length - 1, 0))
        self.top = max(clamp(top, self.cursor - self.page_height + 1, self.cursor), 0)
        self.refresh()

    def move_to(self, index: int) -> None:
        before = self.cursor
        self.place(index, self.top)
        if self.cursor != before:
            self.cursor_moved()

    def scroll_lines(self, lines: int) -> None:
        self.top = clamp(self.top + lines, 0, max(self.length - self.page_height, 0))
        self.refresh()

    def action_move(self, lines: int) -> None:
        self.move_to(self.cursor + lines)

    def action_seek(self, fraction: float) -> None:
        self.move_to(round(fraction * (self.length - 1)))

    def on_resize(self) -> None:
        self.place(self.cursor, self.top)

    def on_click(self, event: events.Click) -> None:
        place = event.get_content_offset(self)
        if place is None or place.y < self.HEADER_LINES or self._on_scroll_bar(event):
            return
        if (index := self.top + place.y - self.HEADER_LINES) < self.length:
            self.move_to(index)
            self.row_clicked(event.chain)


class ItemList(CursorList, Generic[T]):
    """A CursorList that holds all its rows."""

    rows: Sequence[T] = ()

    @property
    def length(self) -> int:
        return len(self.rows)

    @property
    def current(self) -> T | None:
        return self.rows[self.cursor] if self.rows else None

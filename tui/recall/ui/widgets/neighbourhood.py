"""An entry and its neighbours as boxes and labelled arrows.

What points at the entry stands on its left, and what it points at on its right. A narrow terminal
puts both on the right. A side shows the boxes that fit, so that the entry never leaves the screen.
Where there is room, the entries two links away are named beside the boxes.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from operator import itemgetter

from rich.cells import cell_len, split_graphemes
from textual import events
from textual.content import Content
from textual.geometry import Offset, Region, clamp
from textual.message import Message
from textual.widget import Widget

from recall.model.graph import Neighbour, Neighbourhood, Node
from recall.model.links import DEPENDS_ON, RELATED, SUPERSEDES
from recall.model.secrets import masked_line
from recall.model.text import count
from recall.ui.widgets.theme_styles import IMPORTANCE_COLORS, IMPORTANCE_MARKS

LEFT, CENTRE, RIGHT = -1, 0, 1
_TWO_SIDES_FROM = 96
_WIDEST_BOX = 38
_WIDEST_LABEL = 22
_ROOMY_BOX = 32
_BEYOND_WIDTHS = range(26, 43)
_TRUNK = 3  # cells from the centre's box to the vertical line that all edges of a side share
_AROUND_LABEL = _TRUNK + 5
_CENTRE_HEIGHT = 5
_LINE = "$foreground 45%"
_CHOSEN = "$text-accent"
_RELATION_COLORS = {
    SUPERSEDES: "$text-warning",
    DEPENDS_ON: "$text-success",
    RELATED: "$text-primary",
}

_DIRECTIONS = {Offset(0, -1): 1, Offset(1, 0): 2, Offset(0, 1): 4, Offset(-1, 0): 8}
_JOINTS = " │─╰││╭├─╯─┴╮┤┬┼"  # indexed by the sum of the directions that leave a cell
_HEAVY_BOX = ("┏━┓", "┃ ┃", "┗━┛")
_ROUND_BOX = ("╭─╮", "│ │", "╰─╯")


class _Canvas:
    """A grid of cells for boxes, lines and labels. Lines that meet are joined; overflow is cut."""

    def __init__(self, width: int, height: int) -> None:
        self._width = width
        # A wide character is followed by an empty cell.
        self._rows = [[(" ", "")] * width for _ in range(height)]
        self._directions: dict[Offset, int] = {}

    def write(self, x: int, y: int, text: str, style: str = "") -> None:
        if not 0 <= y < len(self._rows):
            return
        for start, end, cells in split_graphemes(text)[0]:
            if cells and x >= 0 and x + cells <= self._width:
                padding = [("", style)] * (cells - 1)
                self._rows[y][x : x + cells] = [(text[start:end], style), *padding]
            x += cells

    def write_centred(self, left: int, width: int, y: int, text: str, style: str = "") -> None:
        self.write(left + (width - cell_len(text)) // 2, y, text, style)

    def box(self, region: Region, style: str, *, heavy: bool = False) -> None:
        top, middle, bottom = _HEAVY_BOX if heavy else _ROUND_BOX
        for y, glyphs in enumerate([top, *[middle] * (region.height - 2), bottom], region.y):
            self.write(region.x, y, glyphs[0] + glyphs[1] * (region.width - 2) + glyphs[2], style)

    def line(self, corners: list[Offset], style: str) -> None:
        """Draw a line through corners, each in the row or the column of the one before."""
        cells = [corners[0]]
        for corner in corners[1:]:
            while (last := cells[-1]) != corner:
                cells.append(last + Offset(*(clamp(way, -1, 1) for way in corner - last)))
        for one, other in pairwise(cells):
            self._join(one, other, style)
            self._join(other, one, style)

    def _join(self, cell: Offset, neighbour: Offset, style: str) -> None:
        self._directions[cell] = self._directions.get(cell, 0) | _DIRECTIONS[neighbour - cell]
        self.write(cell.x, cell.y, _JOINTS[self._directions[cell]], style)

    def content(self) -> Content:
        return Content("\n").join(
            Content.assemble(
                *(
                    ("".join(character for character, _ in cells), style)
                    for style, cells in groupby(row, itemgetter(1))
                )
            )
            for row in self._rows
        )


@dataclass(frozen=True, slots=True)
class _Slot:
    """The position of a box: its side, and its index there."""

    side: int = CENTRE
    index: int = 0


class NeighbourhoodView(Widget, can_focus=True):
    ALLOW_SELECT = False

    class Moved(Message):
        """The cursor is on another box."""

    class Clicked(Message):
        """The box under the cursor was clicked."""

    def __init__(self) -> None:
        super().__init__(classes="pane")
        self._around: Neighbourhood | None = None
        self.chosen: Neighbour | None = None  # under the cursor; None on the centre
        self._first = {LEFT: 0, RIGHT: 0}
        self._boxes: dict[_Slot, Region] = {}

    def show(self, around: Neighbourhood, chosen_id: int | None) -> None:
        self._around = around
        self._choose(next((n for n in around.neighbours if n.node.id == chosen_id), None))

    def move_down(self, boxes: int) -> None:
        """Move along a side or, from the centre, to the first side that has boxes."""
        slot, sides = self._cursor_slot(), self._sides()
        if slot.side != CENTRE:
            column = sides[slot.side]
            self._choose(column[clamp(slot.index + boxes, 0, len(column) - 1)])
        elif side := next((side for side in (RIGHT, LEFT) if sides[side]), None):
            self._choose(sides[side][self._first[side]])

    def move_across(self, direction: int) -> bool:
        """Move left or right. Return False if the cursor is already on the outermost box."""
        side = self._cursor_slot().side + direction
        if side == CENTRE:
            self._choose(None)
        elif column := self._sides().get(side):
            shown = sorted(slot.index for slot in self._boxes if slot.side == side) or [0]
            self._choose(column[min(shown[(len(shown) - 1) // 2], len(column) - 1)])
        return side in (LEFT, CENTRE, RIGHT)

    def on_click(self, event: events.Click) -> None:
        point = event.get_content_offset(self)
        for slot, region in self._boxes.items():
            if point is None or not region.contains_point(point):
                continue
            if slot == self._cursor_slot():
                self.post_message(self.Clicked())
            else:
                self._choose(self._sides()[slot.side][slot.index] if slot.side else None)

    def on_mouse_scroll_down(self) -> None:
        self.move_down(1)

    def on_mouse_scroll_up(self) -> None:
        self.move_down(-1)

    def _choose(self, neighbour: Neighbour | None) -> None:
        self.chosen = neighbour
        self.refresh()
        self.post_message(self.Moved())

    def _sides(self) -> dict[int, list[Neighbour]]:
        neighbours = self._around.neighbours if self._around else ()
        incoming = [neighbour for neighbour in neighbours if not neighbour.outgoing]
        outgoing = [neighbour for neighbour in neighbours if neighbour.outgoing]
        if outgoing and self.size.width < _TWO_SIDES_FROM:
            return {LEFT: [], RIGHT: outgoing + incoming}
        return {LEFT: incoming, RIGHT: outgoing}

    def _cursor_slot(self) -> _Slot:
        for side, column in self._sides().items():
            for index, neighbour in enumerate(column):
                if neighbour is self.chosen:
                    return _Slot(side, index)
        return _Slot()

    def render(self) -> Content:
        if self._around is None:
            return Content("")
        width, height = self.size
        sides = {side: column for side, column in self._sides().items() if column}
        box, gap, outer = _widths(width, len(sides), self._around.neighbours)
        each_side = gap + box + outer
        left = (width - box - each_side * len(sides)) // 2 + each_side * (LEFT in sides)
        centre = Region(left, (height - _CENTRE_HEIGHT) // 2, box, _CENTRE_HEIGHT)

        canvas = _Canvas(width, height)
        self._boxes = {_Slot(): centre}
        _draw_centre(canvas, centre, self._around.centre, chosen=self.chosen is None)
        for side, column in sides.items():
            self._draw_side(canvas, side, column, centre, gap, outer)
        if not sides:
            hint = "No links yet: press l in the browser, or run recall link ID ID."
            canvas.write_centred(0, width, centre.bottom + 1, hint, "$text-muted")
        return canvas.content()

    def _draw_side(
        self,
        canvas: _Canvas,
        side: int,
        column: list[Neighbour],
        centre: Region,
        gap: int,
        outer: int,
    ) -> None:
        height = self.size.height
        tall = 4 if len(column) * 4 <= height else 3
        pitch = tall + (len(column) * (tall + 1) <= height)
        fitting = len(column) if len(column) * tall <= height else max((height - 2) // tall, 1)
        shown = self._visible_range(side, len(column), fitting)
        used = fitting * pitch - (pitch - tall)
        # Edges meet a box on its first line; a lone one is then level with the centre's.
        top = max(min(centre.y + 1 - (fitting - 1) * pitch // 2, height - used), 0)
        if fitting < len(column):
            top = (height - used) // 2
        x = centre.x + side * (centre.width + gap)
        # The chosen edge comes last, so that it lies on top where edges share a line.
        for index in sorted(shown, key=lambda index: column[index] is self.chosen):
            region = Region(x, top + (index - shown.start) * pitch, centre.width, tall)
            self._boxes[_Slot(side, index)] = region
            chosen = column[index] is self.chosen
            _draw_neighbour(canvas, region, column[index], chosen=chosen)
            _draw_edge(canvas, side, centre, region, column[index], chosen=chosen)
            _draw_beyond(canvas, side, region, column[index], outer)
        for y, arrow, hidden in (
            (top - 1, "↑", shown.start),
            (top + used, "↓", len(column) - shown.stop),
        ):
            if hidden:
                canvas.write_centred(x, centre.width, y, f"{arrow} {hidden:,} more", "$text-muted")

    def _visible_range(self, side: int, total: int, fitting: int) -> range:
        """Return the visible boxes of a side, scrolled no more than the cursor needs."""
        first, slot = self._first[side], self._cursor_slot()
        if slot.side == side:
            first = max(min(first, slot.index), slot.index - fitting + 1)
        self._first[side] = first = min(first, total - fitting)
        return range(first, first + fitting)


def _widths(width: int, sides: int, neighbours: Sequence[Neighbour]) -> tuple[int, int, int]:
    """Return the widths of a box, the gap that edges cross, and the outer names (0 if no room)."""
    label = max((cell_len(neighbour.wording) for neighbour in neighbours), default=0)
    gap = min(label, _WIDEST_LABEL, width // (3 + 3 * sides)) + _AROUND_LABEL
    room, outer = width - gap * sides, 0
    if any(neighbour.beyond for neighbour in neighbours):
        spare = (room - _ROOMY_BOX * (sides + 1)) // sides
        outer = min(spare, _BEYOND_WIDTHS[-1]) if spare >= _BEYOND_WIDTHS[0] else 0
    return max(min((room - outer * sides) // (sides + 1), _WIDEST_BOX), 10), gap, outer


def _draw_frame(canvas: _Canvas, region: Region, node: Node, style: str, *, chosen: bool) -> None:
    canvas.box(region, _CHOSEN if chosen else style, heavy=chosen)
    mark = f" {IMPORTANCE_MARKS[node.importance]} "
    canvas.write(region.x + 2, region.y, mark, IMPORTANCE_COLORS[node.importance])
    state = " archived" if node.archived else " superseded" if node.superseded else ""
    title = _truncate(f"#{node.id}{state}", region.width - 8) + " "
    canvas.write(region.x + 5, region.y, title, _CHOSEN if chosen else "$text-muted")


def _draw_centre(canvas: _Canvas, region: Region, node: Node, *, chosen: bool) -> None:
    _draw_frame(canvas, region, node, "$primary", chosen=chosen)
    room, rows = region.width - 4, region.height - 2
    topic = _wrapped(node.topic, room, rows)
    lines = [(line, "bold $text-primary") for line in topic]
    lines += [(line, "$text-muted") for line in _wrapped(node.summary, room, rows - len(topic))]
    for row, (line, style) in enumerate(lines, region.y + 1):
        canvas.write(region.x + 2, row, line, style)
    if node.category:
        _draw_footnote(canvas, region, node.category)


def _draw_neighbour(canvas: _Canvas, region: Region, neighbour: Neighbour, *, chosen: bool) -> None:
    node, room = neighbour.node, region.width - 4
    _draw_frame(canvas, region, node, _LINE, chosen=chosen)
    style = "$text-muted" if node.retired and not chosen else "bold"
    canvas.write(region.x + 2, region.y + 1, _truncate(node.topic, room), style)
    if region.height > 3:
        canvas.write(region.x + 2, region.y + 2, _truncate(node.summary, room), "$text-muted")


def _draw_beyond(canvas: _Canvas, side: int, box: Region, neighbour: Neighbour, width: int) -> None:
    """Name the neighbour's other links in `width` cells beside its box, and count the rest."""
    named = neighbour.beyond[: box.height - 2] if width else ()
    for y, far in enumerate(named, box.y + 1):
        wording = _truncate(far.wording, width // 2)
        topic = _truncate(far.topic, width - cell_len(wording) - 4)
        x = box.right + 3 if side == RIGHT else box.x - 4 - cell_len(wording + topic)
        canvas.write(box.right if side == RIGHT else box.x - 2, y, "╌╌", _LINE)
        canvas.write(x, y, wording, _color_of(far.relation_type))
        canvas.write(x + cell_len(wording) + 1, y, topic, "$text-muted")
    if rest := neighbour.further - len(named):
        _draw_footnote(canvas, box, f"+{count(rest, 'link')}")


def _color_of(relation_type: str) -> str:
    return _RELATION_COLORS.get(relation_type, "$text-secondary")


def _draw_footnote(canvas: _Canvas, region: Region, text: str) -> None:
    note = f" {_truncate(text, region.width - 6)} "
    canvas.write(region.right - 2 - cell_len(note), region.bottom - 1, note, "$text-muted")


def _draw_edge(
    canvas: _Canvas, side: int, centre: Region, box: Region, neighbour: Neighbour, *, chosen: bool
) -> None:
    start = Offset(centre.right if side == RIGHT else centre.x - 1, centre.y + centre.height // 2)
    end = Offset(box.x - 1 if side == RIGHT else box.right, box.y + 1)
    trunk = start.x + side * (_TRUNK - 1)
    line = _CHOSEN if chosen else _LINE
    canvas.line([start, Offset(trunk, start.y), Offset(trunk, end.y), end], line)
    color = _color_of(neighbour.relation_types[0])
    room = abs(end.x - trunk) - 1
    label = f" {_truncate(neighbour.wording, room - 4)} "
    canvas.write_centred(
        min(trunk, end.x) + 1, room, end.y, label, f"bold {color}" if chosen else color
    )
    if neighbour.relation_types != (RELATED,):  # which has no direction
        head = end.x if neighbour.outgoing else trunk + side
        canvas.write(head, end.y, "▶" if neighbour.outgoing == (side == RIGHT) else "◀", color)


def _truncate(text: str, width: int) -> str:
    return Content(masked_line(text)).truncate(max(width, 1), ellipsis=True).plain


def _wrapped(text: str, width: int, rows: int) -> list[str]:
    """Wrap text to at most `rows` lines, truncating the last."""
    rest = masked_line(text)
    lines: list[str] = []
    while rest and len(lines) < rows - 1:
        line = Content(rest).truncate(width).plain.rstrip()
        if rest[len(line) : len(line) + 1].strip() and " " in line:
            line = line.rpartition(" ")[0]
        lines.append(line)
        rest = rest[len(line) :].lstrip()
    return [*lines, _truncate(rest, width)] if rest and rows else lines

"""The lists of a sidebar, whose rows narrow the results, and the pane that they share."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from textual import events, on
from textual.message import Message
from textual.strip import Strip

from recall.model.view import View
from recall.ui.base import RecallWidget
from recall.ui.keymap import BACK
from recall.ui.widgets.lines import Frame, ItemList, share_out
from recall.ui.widgets.theme_styles import MUTED, PLAIN, ThemeStyles, fit

_FULL_COUNTS_FROM = 20  # cells


class FacetRow(NamedTuple):
    """A tag, project or file with its count. A `value` of None stands for all entries."""

    value: str | None
    label: str
    entries: int | None
    style: str = PLAIN


class FacetList(ItemList[FacetRow]):
    """One list of the sidebar. The rows that the view is narrowed to are marked as chosen."""

    # The sidebar grows when it takes the focus, which would move the row from under the mouse.
    FOCUS_ON_CLICK = False
    BINDINGS = [BACK]

    @dataclass
    class Chosen(Message):
        """A row was chosen. `change` turns the current view into the one that it asks for."""

        change: Callable[[View], View]

    def __init__(self, id: str) -> None:
        super().__init__(id, "facets")
        self._chosen: set[str | None] = set()

    @property
    def value(self) -> str | None:
        return self.rows[self.cursor].value if self.rows else None

    def show(self, rows: Sequence[FacetRow]) -> None:
        """Replace the rows. The cursor follows its value, unless the user has not moved it yet."""
        under_cursor, values = self.value, [choice.value for choice in rows]
        self.rows = rows
        follows = under_cursor in values and (self.cursor or self.has_focus)
        self.place(values.index(under_cursor) if follows else self.cursor, self.top)

    def set_chosen(self, values: Iterable[str | None]) -> None:
        if (chosen := set(values)) != self._chosen:
            self._chosen = chosen
            self.refresh()

    def is_chosen(self, value: str | None) -> bool:
        return value in self._chosen

    def draw_row(self, index: int, width: int, styles: ThemeStyles) -> Strip:
        value, label, number, style = self.rows[index]
        chosen = self.is_chosen(value)
        count = "" if number is None else f" {_format_count(number, width)}"
        label = self.fit_label(label, max(width - len(count) - 1, 0))
        return styles.line(
            ("▍" if chosen else " ", "$text-secondary"),
            (label, "bold $text-secondary" if chosen else style),
            (count, MUTED),
        )

    def fit_label(self, label: str, room: int) -> str:
        return fit(label, room)

    def action_move(self, lines: int) -> None:
        """Move the cursor; past the last or the first row, move it into the adjacent list."""
        lists = [each for each in self.screen.query(FacetList) if each.display]
        beyond = lists.index(self) + lines
        steps_out = abs(lines) == 1 and self.cursor + lines in (-1, self.length)
        if steps_out and 0 <= beyond < len(lists):
            lists[beyond].action_seek(0 if lines > 0 else 1)
            self.screen.set_focus(lists[beyond])
        else:
            super().action_move(lines)

    def row_clicked(self, clicks: int) -> None:
        if clicks == 1:
            self.action_choose()

    def action_choose(self) -> None:
        raise NotImplementedError


class FacetPane(Frame, RecallWidget):
    """Lists that share its height."""

    def __init__(self, *lists: FacetList) -> None:
        super().__init__(*lists, id="sidebar", classes="pane")
        self._lists, self._shown = lists, list(lists)

    def show_lists(self, titles: Mapping[FacetList, str]) -> None:
        """Show these lists under their titles, and hide the others."""
        self._shown = list(titles)
        for each in self._lists:
            if each.has_focus and each not in titles:
                self.screen.set_focus(self._shown[0])
            each.display = each in titles
            each.set_class(each is not self._shown[0], "-ruled")
            each.border_title = f" {titles.get(each)} "
        self.border_title = titles[self._shown[0]]
        self.share_height()

    @on(events.Resize)
    def share_height(self) -> None:
        """Give the list with the focus, or else the first, twice the share of the others."""
        shown = self._shown
        favoured = next((index for index, each in enumerate(shown) if each.has_focus), 0)
        self.set_class(favoured > 0, "-below")
        room = max(self.size.height - (len(shown) - 1), len(shown))
        heights = share_out(room, [each.length for each in shown], [*range(len(shown)), favoured])
        for index, each in enumerate(shown):
            each.styles.height = heights[index] + (index > 0)


def _format_count(number: int, width: int) -> str:
    """Write 40,839 in full, or as 41k in a narrow list."""
    short = width < _FULL_COUNTS_FROM and number >= 10_000
    return f"{number / 1000:.0f}k" if short else f"{number:,}"

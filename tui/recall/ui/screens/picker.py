"""A list of options, of which the user chooses one by typing a part of its name."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from textual import on
from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Input, Static

from recall.model.secrets import masked_line
from recall.ui.base import RecallModal
from recall.ui.keymap import key
from recall.ui.screens.dialogs import DialogBox
from recall.ui.widgets.bars import HintLine
from recall.ui.widgets.rows import Column, RowList
from recall.ui.widgets.theme_styles import PLAIN, Piece

_OPTION_COLUMNS = (Column("", share=1), Column("", 12, right=True))


class Option(NamedTuple):
    """One choice of a Picker. `note` is shown beside the title, and `help` under the list."""

    title: str
    run: Callable[[], object]
    help: str = ""
    note: str = ""


class _OptionList(RowList[Option], can_focus=False):
    HEADER_LINES = 0


class Picker(RecallModal[None]):
    """Lets the user choose an option by typing a part of its name, then closes and runs it."""

    AUTO_FOCUS = "Input"
    BINDINGS = [
        key("palette.choose", "enter", "choose", "Take the chosen one", "choose"),
        key("palette.down", "down,ctrl+n", "move(1)", "Move down"),
        key("palette.up", "up,ctrl+p", "move(-1)", "Move up"),
        key("palette.page_down", "pagedown", "move(10)", "Move down ten"),
        key("palette.page_up", "pageup", "move(-10)", "Move up ten"),
    ]
    DEFAULT_CSS = """
    Picker {
        .dialog { width: 76; height: 24; }
        #name { margin: 1 0; padding: 0 2; }
        #options { height: 1fr; }
        #help { height: 3; padding: 1 1 0 1; color: $text-muted; }
    }
    """

    def __init__(self, title: str, options: Sequence[Option], cursor: int = 0) -> None:
        super().__init__()
        self._heading, self._options = title, options
        self._input = Input(placeholder="Type a part of the name", id="name", compact=True)
        self._listed_for = ""
        self.list = _OptionList(
            "options", _OPTION_COLUMNS, _option_cells, lambda option: option.title
        )
        self.list.remove_class("pane")
        self.list.empty_lines = ["Nothing has that name."]
        self.list.rows, self.list.cursor = options, cursor

    def compose(self) -> ComposeResult:
        with DialogBox(self._heading):
            yield from (self._input, self.list, Static(id="help"), HintLine())

    def on_mount(self) -> None:
        self.on_row_list_moved()

    def on_input_changed(self) -> None:
        if (typed := self._input.value) != self._listed_for:
            self._listed_for = typed
            self.list.show(matching(self._options, typed), from_top=True)

    def on_row_list_moved(self) -> None:
        option = self.list.current
        self.query_one("#help", Static).update(Content(masked_line(option.help if option else "")))

    def action_move(self, rows: int) -> None:
        self.on_input_changed()
        self.list.action_move(rows)

    @on(RowList.Opened)
    def action_choose(self) -> None:
        self.on_input_changed()  # Enter may follow the typing faster than its message does
        if option := self.list.current:
            self.dismiss()
            self.app.call_later(option.run)


def matching(options: Sequence[Option], typed: str) -> list[Option]:
    """Return the options that have a word starting with each typed word, best titles first."""
    typed = typed.casefold().strip()

    def matches(text: str) -> bool:
        return all(re.search(rf"(?<!\w){re.escape(w)}", text.casefold()) for w in typed.split())

    found = [option for option in options if matches(f"{option.title} {option.help}")]
    return sorted(
        found, key=lambda o: (not o.title.casefold().startswith(typed), not matches(o.title))
    )


def _option_cells(option: Option) -> list[Piece]:
    return [(option.title, PLAIN), (option.note, "bold $text-primary")]

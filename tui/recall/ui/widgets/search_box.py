"""The search box above a table of results."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from textual.binding import Binding
from textual.geometry import Size
from textual.reactive import Reactive
from textual.suggester import SuggestionReady
from textual.widgets import Input

from recall.model.text import escape_controls, one_line
from recall.ui.base import RecallWidget
from recall.ui.keymap import is_typed, key
from recall.ui.widgets.lines import CursorList


class SearchBox(Input, RecallWidget):
    """An input that completes filters and their values, and whose arrow keys move the table."""

    BINDINGS = [
        # With priority, editing keys keep their place among the letters however fast they come.
        *(
            replace(edit, priority=True)
            for edit in Binding.make_bindings(Input.BINDINGS)
            if edit.key != "enter"
        ),
        key("search.done", "enter", "leave", "Return to the results", "results"),
        key("search.complete", "tab", "complete", "Complete a filter or a tag", "complete"),
        key("app.copy", "ctrl+y", "app.copy_context", "Copy the context summary", "copy context"),
        key("search.down", "down,ctrl+n", "move(1)", "Move down the results"),
        key("search.up", "up", "move(-1)", "Move up the results"),
        key("search.page_down", "pagedown", "page(1)", "Move down a page of results"),
        key("search.page_up", "pageup", "page(-1)", "Move up a page of results"),
    ]

    # Input's own would have the whole screen laid out again for each letter.
    virtual_size = Reactive(Size(0, 0))

    def __init__(self, table: CursorList, examples: str) -> None:
        self._completions: Mapping[str, Sequence[str]] = {}
        super().__init__(select_on_focus=False, compact=True)
        self.cursor_blink = False
        self._table, self._examples = table, examples

    def on_mount(self) -> None:
        search_key = self.key_for("browser.search")
        self.placeholder = f'{search_key} Search: words, "a phrase", {self._examples}'

    def check_consume_key(self, key: str, character: str | None) -> bool:
        # Textual knows no character for the names of a few keys, such as `slash`.
        return super().check_consume_key(key, character) or is_typed(key)

    def set_query(self, query: str) -> None:
        if query != self.value:
            self.value = one_line(query)
            self.cursor_position = len(self.value)

    def set_completions(self, values: Mapping[str, Sequence[str]]) -> None:
        self._completions = values

    def _completed(self) -> str | None:
        if not self.value:
            return None
        from recall.search.query import complete_filter

        completed = complete_filter(self.value, self._completions)
        return completed if completed != self.value else None

    def watch_value(self, value: str) -> None:
        # A Suggester would start a worker for each letter.
        if completed := self._completed():
            self.post_message(SuggestionReady(value, escape_controls(completed)))

    def action_complete(self) -> None:
        if completed := self._completed():
            self.set_query(completed)
        else:
            self.screen.focus_next()

    def action_leave(self) -> None:
        self.screen.set_focus(self._table)

    def action_move(self, rows: int) -> None:
        self._table.action_move(rows)

    def action_page(self, direction: int) -> None:
        self._table.action_page(direction)

"""The help screen: the keys of the screen below it, and its search syntax if it has any."""

from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import Any

from textual.app import ComposeResult
from textual.binding import Binding
from textual.dom import DOMNode
from textual.screen import Screen
from textual.strip import Strip

from recall.ui.base import RecallModal
from recall.ui.keymap import bindings_of, explanation, keys_of
from recall.ui.widgets.bars import HintLine
from recall.ui.widgets.document import DocumentView, LazyDocument
from recall.ui.widgets.theme_styles import PLAIN, wrap

Sections = dict[str, Sequence[tuple[str, str]]]

_KEY_WIDTH = 14
_COLUMN_WIDTH = 48
# Section titles, by group or by the first part of an id. These come first and in this order, then
# the others, and the common ones last. A name that has no title is capitalised.
_BROWSER_SECTIONS = {
    "find": "Find",
    "copy": "Copy",
    "change": "Change",
    "open": "Other screens",
    "conversations": "Conversations",
    "reader": "Reading a conversation",
    "search": "Search box",
    "tags": "Tags",
    "projects": "Projects",
    "files": "Files",
    "related": "Related entries",
}
_OTHER_TITLES = {
    "narrow": "Projects and agents",
    "touched": "A conversation's files",
    "chart": "Activity chart",
    "diff": "The diff of a file",
    "globs": "A scoped rule",
    "rename": "Renaming a tag",
    "rows": "Review lists",
    "unsaved": "Leaving the form",
    "race": "When another writer was quicker",
}
_COMMON_SECTIONS = {"view": "The main views", "list": "Lists and texts", "app": "Everywhere"}


def sections(node_types: Iterable[type[DOMNode]]) -> dict[str, list[Binding]]:
    """Group the classes' bindings under the section titles of the help screen."""
    groups: dict[str, dict[str, Binding]] = {name: {} for name in _BROWSER_SECTIONS}
    for node_type in node_types:
        for binding in bindings_of(node_type):
            id = str(binding.id)
            name = binding.group.description if binding.group else id.partition(".")[0]
            groups.setdefault(name, {}).setdefault(id, binding)
    names = [*(name for name in groups if name not in _COMMON_SECTIONS), *_COMMON_SECTIONS]
    titles = _BROWSER_SECTIONS | _OTHER_TITLES | _COMMON_SECTIONS
    return {
        titles.get(name, name.replace("_", " ").capitalize()): list(groups[name].values())
        for name in names
        if groups.get(name)
    }


class _KeyColumns(DocumentView):
    """Titled lists of keys, in as many columns as fit."""

    BORDER_TITLE = "Keys"

    def __init__(self, content: Sections) -> None:
        super().__init__("sheet", "dialog")
        self._content = content
        self.document = LazyDocument([self._columns])

    def _columns(self, width: int) -> list[Strip]:
        count = max(width // _COLUMN_WIDTH, 1)
        each = width // count
        blocks = [self._section(title, rows, each - 2) for title, rows in self._content.items()]
        columns: list[list[Strip]] = [[] for _ in range(count)]
        for block in blocks:
            min(columns, key=len).extend(block)
        return [
            Strip.join(line.adjust_cell_length(each, self.theme_styles[PLAIN]) for line in row)
            for row in zip_longest(*columns, fillvalue=Strip([]))
        ][:-1]

    def _section(self, title: str, rows: Sequence[tuple[str, str]], width: int) -> list[Strip]:
        segment, plain = self.theme_styles.segment, self.theme_styles[PLAIN]
        lines = [Strip([segment(title, "bold $text-accent")])]
        for keys, words in rows:
            left = wrap([segment(keys, "bold $text-primary")], _KEY_WIDTH - 1)
            right = wrap([segment(words)], width - _KEY_WIDTH)
            for key_line, text_line in zip_longest(left, right, fillvalue=Strip([])):
                lines.append(key_line.adjust_cell_length(_KEY_WIDTH, plain) + text_line)
        return [*lines, Strip([])]


class HelpScreen(RecallModal[None]):
    DEFAULT_CSS = """
    HelpScreen #sheet { width: 100%; height: 1fr; max-width: 160; max-height: 44; }
    """

    def __init__(self, below: Screen[Any]) -> None:
        super().__init__()
        self._below = below
        self._syntax: Sections = getattr(below, "SYNTAX", {})

    def compose(self) -> ComposeResult:
        nodes = [*self._below.walk_children(with_self=True), self.app]
        content: Sections = {
            title: [(" ".join(keys_of(b, self.app.keymap)), explanation(b)) for b in bindings]
            for title, bindings in sections(map(type, nodes)).items()
        }
        yield _KeyColumns(content | self._syntax)
        yield HintLine()

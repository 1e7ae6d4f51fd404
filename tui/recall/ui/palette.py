"""The command palette: what the keys of this screen do, the commands without a key, the themes."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from textual.actions import parse
from textual.binding import Binding
from textual.dom import DOMNode
from textual.screen import Screen
from textual.theme import BUILTIN_THEMES

from recall.model.errors import RecallError
from recall.system.config import save_setting
from recall.ui.base import BaseApp
from recall.ui.browser import actions
from recall.ui.browser.screen import BrowserScreen
from recall.ui.keymap import bindings_of, explanation, keys_of
from recall.ui.screens.agents import AgentsScreen
from recall.ui.screens.command_screen import CommandScreen
from recall.ui.screens.commands import GENERATE_COMMANDS, TRANSFER_COMMANDS
from recall.ui.screens.picker import Option, Picker
from recall.ui.screens.review import ReviewScreen
from recall.ui.screens.revisions import RevisionsScreen
from recall.ui.themes import NO_COLOR

_UNLISTED_IDS = (
    "list.",
    "search.",
    "app.back",
    "app.copy",
    "view.next",
    "view.previous",
    "browser.palette",
)
_REVIEW_TABS = (
    ("conflicts", "Review conflicts", "What the code has made false (recall check)"),
    ("stale", "Review stale entries", "Keep or archive what goes unused (recall stale)"),
    ("injected", "Show what was injected last", "The text that the hook gave an agent"),
)
_BROWSER_ACTIONS = (
    (
        "Copy what a new conversation needs",
        "MEMORY.md, the latest hand-off and the top of the store (recall load)",
        actions.copy_conversation_start,
    ),
    (
        "Erase the entry for good",
        "From the file, its indexes and its history; undo cannot reverse it (recall purge)",
        actions.confirm_and_purge,
    ),
)


class Palette(Picker):
    def __init__(self, app: BaseApp, browser: BrowserScreen) -> None:
        theme = Option("Change the theme", app.action_change_theme, "The choice is remembered")
        more = _without_keys(app, browser) if app.screen is browser else ()
        super().__init__("Commands", [*more, *_with_keys(app), theme])


class ThemePicker(Picker):
    """Shows each theme as the cursor reaches it. Going back restores the one before."""

    def __init__(self, app: BaseApp) -> None:
        self._before = app.theme
        names = sorted(app.available_themes, key=lambda name: (name in BUILTIN_THEMES, name))
        options = [
            Option(name, partial(_keep_theme, app, name), note="now" if name == app.theme else "")
            for name in names
        ]
        super().__init__("Themes", options, names.index(app.theme))

    def on_row_list_moved(self) -> None:
        self.app.theme = self.list.current.title if self.list.current else self._before

    def action_back(self) -> None:
        self.app.theme = self._before
        self.dismiss()


def _keep_theme(app: BaseApp, name: str) -> None:
    app.theme = name
    if name != NO_COLOR.name:
        try:
            save_setting("theme", name)
        except RecallError as error:
            app.tell(str(error), "warning")


def _with_keys(app: BaseApp) -> Iterator[Option]:
    """List the actions that have a key on this screen, those of the focused pane first."""
    listed = set()
    for node in (app.focused or app.screen).ancestors_with_self[:-1]:
        for binding in bindings_of(type(node)):
            id = str(binding.id)
            if id not in listed and not id.startswith(_UNLISTED_IDS) and _applies(binding, node):
                listed.add(id)
                run = partial(app.run_action, binding.action, node)
                yield Option(explanation(binding), run, note=keys_of(binding, app.keymap)[0])


def _applies(binding: Binding, node: DOMNode) -> bool:
    _namespace, name, parameters = parse(binding.action)
    return bool(node.check_action(name, parameters))


def _without_keys(app: BaseApp, browser: BrowserScreen) -> Iterator[Option]:
    """List the browser's commands that have no key."""

    def opens(title: str, help: str, make_screen: Callable[[], Screen[Any]]) -> Option:
        return Option(title, lambda: browser.open(make_screen()), help)

    review = partial(ReviewScreen, browser.results.view.filters.scope)
    for tab, title, help in _REVIEW_TABS:
        yield opens(title, help, partial(review, tab=tab))
    yield opens("Show the latest changes", "To any entry, by anyone (recall log)", RevisionsScreen)
    if not app.demo:
        yield opens(
            "Wire an agent", "Give it the MCP server and the hook (recall setup)", AgentsScreen
        )
    for command in (*TRANSFER_COMMANDS, *GENERATE_COMMANDS):
        yield opens(command.title, command.help, partial(CommandScreen, command))
    for title, help, action in _BROWSER_ACTIONS:
        yield Option(title, partial(browser.run_worker, partial(action, browser.results)), help)

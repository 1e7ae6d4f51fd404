"""The application: the browser as its first screen, the theme, and the keys that work anywhere."""

from collections.abc import Iterator
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

from textual import work
from textual.app import App
from textual.binding import Binding
from textual.dom import DOMNode
from textual.screen import Screen
from textual.theme import Theme

from recall.model.conversation import RelatedConversation
from recall.model.view import Filters, Jump, Scope, View
from recall.ui import themes
from recall.ui.base import BaseApp, RecallScreen
from recall.ui.browser.screen import BrowserScreen
from recall.ui.keymap import bindings_of, check_keymap, key, read_keymap
from recall.ui.widgets.view_tabs import MAIN_VIEWS, VIEW_KEYS, ViewTabs
from recall.workspace.session import Session


class RecallApp(BaseApp):
    """With `welcome`, an empty store opens on the sources that were found."""

    TITLE = "recall"
    CSS_PATH = [Path(__file__).parent / name for name in ("app.tcss", "panes.tcss")]
    BINDINGS = [
        key("app.copy", "ctrl+y", "copy_context", "Copy the context summary, from anywhere"),
        key("app.palette", "ctrl+p", "command_palette", "Open the command palette"),
        key("app.quit", "ctrl+q", "quit", "Quit, from anywhere"),
        Binding("ctrl+z", "suspend_process", id="app.suspend", show=False, tooltip="Suspend"),
        Binding(
            "ctrl+c", "quit", id="app.interrupt", show=False, tooltip="Quit, unless copying text"
        ),
        *VIEW_KEYS,
        # Without priority, since a box for text takes these as letters.
        Binding(
            "right_square_bracket",
            "turn_view(1)",
            id="view.next",
            show=False,
            tooltip="Go to the next view",
        ),
        Binding(
            "left_square_bracket",
            "turn_view(-1)",
            id="view.previous",
            show=False,
            tooltip="Go to the previous view",
        ),
    ]

    def __init__(
        self,
        session: Session,
        view: View | None = None,
        printing: bool = False,
        welcome: bool = False,
        demo: bool = False,
    ) -> None:
        self._own_themes, first_theme, theme_problems = themes.at_start(session.config.theme)
        # Set any later, the theme would have all style sheets parsed twice.
        self.set_reactive(App.theme, first_theme)
        keymap, key_problems = read_keymap(session.config.keys)
        super().__init__(session, keymap, printing, demo)
        for theme in self._own_themes.values():
            self.register_theme(theme)
        self.animation_level = "none"
        self._first_view = view or View()
        self._welcome = welcome
        self._config_problems = [*session.config.problems, *theme_problems, *key_problems]

    def get_theme(self, theme_name: str) -> Theme | None:
        # App.__init__ asks for the first theme before ours can be registered.
        return self._own_themes.get(theme_name) or super().get_theme(theme_name)

    @cached_property
    def browser(self) -> BrowserScreen:
        return BrowserScreen(self._first_view, self._welcome)

    def get_default_screen(self) -> Screen[Any]:
        return self.browser

    def on_mount(self) -> None:
        # Textual repaints after an editor, but not after `fg`.
        self.app_resume_signal.subscribe(self, lambda _app: self.screen.refresh(layout=True))
        for problem in self._config_problems:
            self.tell(problem, "warning")
        if self.keymap:
            self.call_after_refresh(self._check_keymap)

    @work(group="keymap", thread=True)
    def _check_keymap(self) -> None:
        for problem in check_keymap(self.keymap, map(bindings_of, all_node_types())):
            self.tell(problem, "warning")

    def conversation_screen(self, start_at: RelatedConversation) -> Screen[Jump | None]:
        from recall.ui.conversations.screen import ConversationsScreen

        scope = Scope(start_at.conversation.project or None)
        return ConversationsScreen(View(filters=Filters(scope=scope)), start_at)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("show_view", "turn_view"):  # a form or a dialog has to be finished first
            return bool(self.screen.query_children(ViewTabs))
        return action != "command_palette" or not self.screen.is_modal

    async def action_show_view(self, name: str) -> None:
        if name == self.screen.query_one(ViewTabs).view:
            return
        with self.batch_update():  # or the browser would flash by
            while self.screen is not self.browser:
                self.pop_screen()  # not awaited: a click runs this inside the screen that goes
            if name != MAIN_VIEWS[0]:
                await self.browser.run_action(name)

    async def action_turn_view(self, steps: int) -> None:
        here = MAIN_VIEWS.index(self.screen.query_one(ViewTabs).view)
        await self.action_show_view(MAIN_VIEWS[(here + steps) % len(MAIN_VIEWS)])

    def action_command_palette(self) -> None:
        from recall.ui.palette import Palette

        self.push_screen(Palette(self, self.browser))

    def action_change_theme(self) -> None:
        from recall.ui.palette import ThemePicker

        self.push_screen(ThemePicker(self))

    async def action_copy_context(self) -> None:
        # The preview has its own, trimmed, summary.
        await getattr(self.screen, "action_copy_context", self.browser.action_copy_context)()

    def action_help(self) -> None:
        from recall.ui.screens.help import HelpScreen

        if isinstance(self.screen, HelpScreen):
            self.pop_screen()
        else:
            self.push_screen(HelpScreen(self.screen))

    async def action_quit(self) -> None:
        if any(isinstance(screen, RecallScreen) and screen.unsaved for screen in self.screen_stack):
            self.screen.call_later(self.screen.run_action, "back")
        else:
            self.exit()


def all_node_types() -> Iterator[type[DOMNode]]:
    """Yield every screen and widget class of `recall.ui`, which imports all its modules."""
    from pkgutil import walk_packages

    for module in walk_packages([str(Path(__file__).parent)], "recall.ui."):
        for value in vars(import_module(module.name)).values():
            is_node = isinstance(value, type) and issubclass(value, DOMNode)
            if is_node and value.__module__ == module.name:
                yield value

"""The row of tabs that shows the main views, each with the key that leads to it."""

from textual.content import Content

from recall.ui.base import RecallWidget
from recall.ui.keymap import bindings_of, key, keys_of
from recall.ui.widgets.bars import LinkBar, clickable

MAIN_VIEWS = ("memory", "conversations", "ask", "review", "inspect", "stats")
# Each view has its own use for letters and digits, so these are the keys that work in all of them.
VIEW_KEYS = [
    key(f"view.{name}", f"f{number}", f"show_view('{name}')", f"Go to {name.title()}")
    for number, name in enumerate(MAIN_VIEWS, 2)
]
_LOWEST_SCREEN = 18  # rows


class ViewTabs(LinkBar, RecallWidget):
    DEFAULT_CSS = "ViewTabs { dock: top; margin-top: 1; background: $surface; }"

    def __init__(self, view: str) -> None:
        super().__init__()
        self.view = view

    def on_mount(self) -> None:
        self.screen.screen_layout_refresh_signal.subscribe(self, self._make_room)
        self._make_room()

    def _make_room(self, _screen: object = None) -> None:
        self.display = self.app.size.height >= _LOWEST_SCREEN

    def render(self) -> Content:
        own = {binding.id: binding for binding in bindings_of(type(self.screen))}
        tabs = []
        for name, anywhere in zip(MAIN_VIEWS, VIEW_KEYS, strict=True):
            if name == self.view:
                tabs.append(Content.styled(f" {name.title()} ", "bold reverse $text-primary"))
                continue
            label = keys_of(own.get(f"browser.{name}", anywhere), self.app.keymap)[0]
            tab = Content.assemble((f" {label} ", "bold $text-primary"), f"{name.title()} ")
            tabs.append(clickable(tab, f"app.show_view('{name}')"))
        return Content("").join(tabs).truncate(self.size.width, ellipsis=True)

"""The review screen: tabs for the inbox, conflicts, stale entries and what agents were given."""

from textual.app import ComposeResult
from textual.content import Content

from recall.model.view import Jump, Scope
from recall.ui.base import RecallScreen
from recall.ui.keymap import key
from recall.ui.screens.review_base import ReviewTab
from recall.ui.screens.review_injected import InjectedTab
from recall.ui.screens.review_tabs import ConflictsTab, InboxTab, StaleTab
from recall.ui.widgets.bars import HintLine, LinkBar, TitleBar, clickable
from recall.ui.widgets.theme_styles import MUTED
from recall.ui.widgets.view_tabs import ViewTabs


class ReviewScreen(RecallScreen[Jump | None]):
    AUTO_FOCUS = ""
    BINDINGS = [
        key("review.inbox", "1", "show('inbox')", "Show what others changed"),
        key("review.conflicts", "2", "show('conflicts')", "Show the conflicts"),
        key("review.stale", "3", "show('stale')", "Show the stale entries"),
        key("review.injected", "4", "show('injected')", "Show what the hook gave agents"),
        key("review.next", "right,l", "turn(1)", "Show the next tab"),
        key("review.previous", "left,h", "turn(-1)", "Show the previous tab"),
        key("review.scope", "p", "scope", "Review this project, or all of them", "project/all"),
    ]
    DEFAULT_CSS = """
    ReviewScreen {
        #tabs { padding: 0 1; }
        .-empty > TextPane { display: none; }
    }
    """

    def __init__(self, scope: Scope, tab: str = "inbox") -> None:
        super().__init__()
        self._scope, self._shown = scope, tab
        self._tab_bar = LinkBar(id="tabs")
        self._tabs: dict[str, ReviewTab] = {
            "inbox": InboxTab("inbox", scope),
            "conflicts": ConflictsTab("conflicts", scope),
            "stale": StaleTab("stale", scope),
            "injected": InjectedTab("injected", scope),
        }

    def compose(self) -> ComposeResult:
        yield TitleBar("Review", self._scope.label)
        yield ViewTabs("review")
        yield self._tab_bar
        yield from self._tabs.values()
        yield HintLine()

    def on_mount(self) -> None:
        self.action_show(self._shown)
        self.on_store_changed()

    def on_store_changed(self) -> None:
        for name in sorted(self._tabs, key=lambda name: name != self._shown):
            self._tabs[name].reload()

    def on_review_tab_counted(self) -> None:
        titles = (clickable(self._title(name), f"screen.show('{name}')") for name in self._tabs)
        self._tab_bar.update(Content("").join(titles))

    def _title(self, name: str) -> Content:
        tab = self._tabs[name]
        shortcut = self.key_for(f"review.{name}")
        words = f"{tab.TITLE} ({tab.total:,})" if tab.total and tab.IS_TO_DO else tab.TITLE
        if name == self._shown:
            return Content.assemble((f" {shortcut} {words} ", "bold reverse $text-primary"), " ")
        return Content.assemble((f" {shortcut} ", "bold $text-primary"), (f"{words}  ", MUTED))

    def action_show(self, name: str) -> None:
        self._shown = name
        for other, tab in self._tabs.items():
            tab.display = other == name
        self.set_focus(self._tabs[name].children[0])
        # An injection is no change to the store, so nothing announces it.
        self._tabs[name].reload()
        self.on_review_tab_counted()

    def action_turn(self, steps: int) -> None:
        names = list(self._tabs)
        self.action_show(names[(names.index(self._shown) + steps) % len(names)])

    def action_scope(self) -> None:
        self._scope = self._scope.toggled(self.session.project.name)
        self.query_one(TitleBar).show("Review", self._scope.label)
        for tab in self._tabs.values():
            tab.scope = self._scope
        self.on_store_changed()

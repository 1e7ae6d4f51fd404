"""The layout that entries and conversations share: a sidebar, results, and a text below them."""

from typing import Any, TypeVar

from recall.ui.base import RecallScreen
from recall.ui.widgets.facets import FacetList, FacetPane
from recall.ui.widgets.search_pane import SearchPane

T = TypeVar("T")

_WIDTH_CLASSES = [(0, "-tiny"), (72, "-narrow"), (110, "-medium"), (150, "-wide")]
_HEIGHT_CLASSES = [(0, "-low"), (18, "-short"), (38, "-tall")]
_PANES = ".pane, .facets, #table"


class PanesScreen(RecallScreen[T]):
    """Its panes are arranged by panes.tcss, through their ids."""

    AUTO_FOCUS = "#table"
    BLANK = True  # the panes cover it, so it needs no painting
    HORIZONTAL_BREAKPOINTS = _WIDTH_CLASSES
    VERTICAL_BREAKPOINTS = _HEIGHT_CLASSES

    sidebar: FacetPane
    results: SearchPane[Any, Any]

    def __init__(self) -> None:
        super().__init__()
        # Textual sets these at the first resize, which comes after the first paint.
        for size, classes in zip(self.app.size, (_WIDTH_CLASSES, _HEIGHT_CLASSES), strict=True):
            self.add_class(max(pair for pair in classes if pair[0] <= size)[1], update=False)

    def on_descendant_focus(self) -> None:
        # Where the sidebar is cramped, it grows for as long as it has the focus.
        self.set_class(isinstance(self.focused, FacetList), "-in-sidebar")
        self.sidebar.share_height()

    def set_reading(self, reading: bool) -> None:
        """Give the text the whole screen, or bring the table back."""
        self.set_class(reading, "-reading")
        self.set_focus(self.get_widget_by_id("detail") if reading else self.results.table)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        # Keys are offered to the screen first, and the search box has its own use for Tab.
        return action != "focus_next" or self.focused is not self.results.search_box

    def action_focus_next(self) -> None:
        self.focus_next(_PANES)

    def action_focus_previous(self) -> None:
        self.focus_previous(_PANES)

    def action_search(self) -> None:
        self.set_reading(False)
        self.set_focus(self.results.search_box)

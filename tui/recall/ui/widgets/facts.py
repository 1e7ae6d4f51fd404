"""Labelled facts, as lines and in a pane of their own."""

from collections.abc import Sequence
from itertools import accumulate

from textual.strip import Strip

from recall.model.gates import outgoing
from recall.model.text import one_line
from recall.ui.widgets.lines import LineView
from recall.ui.widgets.theme_styles import MUTED, ThemeStyles, wrap_after

_FACT_LABEL_WIDTH = len("Category  ")


def labelled(
    pairs: Sequence[tuple[str, str]],
    width: int,
    styles: ThemeStyles,
    indent: int = _FACT_LABEL_WIDTH,
) -> list[Strip]:
    lines = []
    for label, value in pairs:
        lead = styles.segment(label.ljust(indent), MUTED)
        lines += wrap_after(lead, [styles.segment(one_line(outgoing(value)))], width)
    return lines


class FactsPane(LineView, can_focus=False):
    BORDER_TITLE = "Facts"

    def __init__(self) -> None:
        super().__init__("facts", "pane")
        self._facts: list[tuple[str, str]] = []

    def show(self, facts: list[tuple[str, str]]) -> None:
        self._facts = facts
        self.refresh()

    @property
    def shown_count(self) -> int:
        """The number of facts that fit whole. The detail pane ends with the others."""
        width, height = self.size
        if not (self.display and width):
            return 0
        lengths = (len(labelled([fact], width - 1, self.theme_styles)) for fact in self._facts)
        return sum(lines <= height for lines in accumulate(lengths))

    def draw(self, width: int, height: int) -> list[Strip]:
        return labelled(self._facts[: self.shown_count], width, self.theme_styles)

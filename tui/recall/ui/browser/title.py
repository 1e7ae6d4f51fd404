"""The browser's title bar: the scope, its counts, and the size of the context summary."""

from collections.abc import Sequence

from textual import events, on, work
from textual.content import Content

from recall.model.secrets import masked_line
from recall.model.text import count
from recall.model.view import Scope, View
from recall.ui.base import RecallWidget
from recall.ui.widgets.bars import TitleBar, token_meter
from recall.workspace import browsing
from recall.workspace.browsing import ScopeCounts

_METER_BAR_FROM = 100  # columns


class BrowserTitle(TitleBar, RecallWidget):
    def __init__(self, scope: Scope) -> None:
        super().__init__()
        self._scope = scope
        self.counts: ScopeCounts | None = None
        self._tokens: int | None = None

    @work(group="counts", exclusive=True)
    async def count_entries(self, scope: Scope) -> None:
        self._scope = scope
        self.redraw()
        self.counts = await self.session.read(browsing.scope_counts, scope)
        self.redraw()

    @work(group="tokens", exclusive=True)
    async def count_tokens(self, view: View, marked: Sequence[int]) -> None:
        await self.app.wait_for_key_pause()
        self._tokens = await self.session.query(browsing.summary_tokens, view, marked)
        self.redraw()

    @on(events.Mount)
    @on(events.Resize)
    def redraw(self) -> None:
        width = self.app.size.width
        meter = token_meter(self._tokens, self.session.config.budget, width >= _METER_BAR_FROM)
        mode = ["demo"] if self.app.demo else ["read-only"] if self.session.read_only else []
        room = width - meter.cell_length - 3
        self.show(*title_parts([*mode, self._scope.label], self.counts, room), note=meter)


def title_parts(labels: Sequence[str], counts: ScopeCounts | None, room: int) -> list[Content]:
    """List the labels and the counts, dropping the least important counts until they fit."""
    parts = [Content.styled(masked_line(label), "bold") for label in labels]
    if counts is None:
        return parts
    total = Content(count(counts.totals.active, "entry"))
    stale, new, in_conflict = (
        Content.styled(f"{number:,} {words}" if number else "", style)
        for number, words, style in (
            (counts.totals.stale, "stale", "$text-muted"),
            (counts.totals.new, "new", "bold $text-success"),
            (counts.in_conflict, "in conflict", "$text-warning"),
        )
    )
    parts += filter(None, (total, stale, new, in_conflict))
    for optional in filter(None, (in_conflict, stale, total)):
        if Content(" · ").join([Content("recall"), *parts]).cell_length > room:
            parts.remove(optional)
    return parts

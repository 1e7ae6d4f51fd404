"""The status screen: the health of the store, the sources, the agents and the clipboard."""

from textual import events, on, work
from textual.app import ComposeResult

from recall.model.text import one_line
from recall.model.view import Jump
from recall.ui.base import RecallScreen
from recall.ui.keymap import key
from recall.ui.widgets.bars import HintLine, TitleBar
from recall.ui.widgets.text_pane import BLANK, Line, TextPane
from recall.ui.widgets.theme_styles import MUTED, PLAIN
from recall.workspace.status import Check, Level, Status, discard_derived, run_checks

_LEVEL_STYLES = {
    Level.OK: "$text-success",
    Level.NOTE: "$text-primary",
    Level.WARNING: "$text-warning",
    Level.ERROR: "$text-error",
}
_NAME_WIDTH = 16


class StatusScreen(RecallScreen[Jump | None]):
    DEFAULT_CSS = "StatusScreen > TextPane { height: 1fr; }"
    BINDINGS = [
        key("status.check", "r", "check", "Check again", "check again"),
        key("status.repair", "R", "repair", "Rebuild the search index", "rebuild index"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._damaged = False
        self._pane = TextPane("checks")

    def compose(self) -> ComposeResult:
        yield TitleBar("Status")
        yield self._pane
        yield HintLine()

    @on(events.Mount)
    @work(group="check", exclusive=True)
    async def action_check(self) -> None:
        session, title = self.session, self.query_one(TitleBar)
        title.show("Status", note="checking…")
        pending = await session.background(run_checks)
        checks: list[Check] = []
        # One at a time, on the connection that the iterator was made for.
        while check := await session.background(lambda _: next(pending, None)):
            checks.append(check)
            lines = [line for each in checks for line in _check_lines(each)]
            self._pane.show("Checks", lines, keep_place=True)
        status = Status(tuple(checks))
        self._damaged = status.damaged
        title.show("Status", note=status.state)

    @work(group="repair", exclusive=True)
    async def action_repair(self) -> None:
        if self._damaged:
            self.app.tell(
                "The file itself is damaged: quit, then run 'recall status --repair'.", "error"
            )
            return
        self.query_one(TitleBar).show("Status", note="rebuilding…")
        await self.session.write(discard_derived)
        self.app.tell("The index is being rebuilt in the background.")
        self.action_check()


def _check_lines(check: Check) -> list[Line]:
    lead = (
        f"{check.level.mark} {check.name}".ljust(_NAME_WIDTH),
        f"bold {_LEVEL_STYLES[check.level]}",
    )
    details = [
        Line([(one_line(text), MUTED)], (" " * _NAME_WIDTH, PLAIN)) for text in check.details
    ]
    return [Line([(one_line(check.summary), PLAIN)], lead), *details, BLANK]

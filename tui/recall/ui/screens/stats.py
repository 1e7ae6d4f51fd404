"""The statistics screen: bar charts in which each bar leads to the entries that it counts."""

from itertools import zip_longest

from textual import events, on, work
from textual.app import ComposeResult
from textual.containers import Grid
from textual.content import Content
from textual.widgets import Static

from recall.model import times
from recall.model.stats import ACTIVITY_WEEKS, Figure, Stats
from recall.model.text import count
from recall.model.view import Archived, Filters, Jump, Scope, View
from recall.ui.base import RecallScreen, StoreChanged
from recall.ui.keymap import key
from recall.ui.screens.review import ReviewScreen
from recall.ui.widgets.bars import HintLine, TitleBar
from recall.ui.widgets.charts import Bar, BarList, Sparkline
from recall.ui.widgets.lines import share_out
from recall.ui.widgets.theme_styles import MUTED, importance_label
from recall.ui.widgets.view_tabs import ViewTabs
from recall.workspace import reports

_THREE_COLUMNS_FROM = 110
_GRID_COLUMNS = 6  # one, two or three charts in a row share them evenly
_FEWEST_ROWS = 5
_BORDERS = 2
# The charts in their order, each with the style of its bars.
_BAR_STYLES = {
    "kinds": "$text-success",
    "ages": "$text-primary",
    "files": "$text-primary",
    "projects": "$text-primary",
    "wrong": "$text-error",
    "unused": "$text-warning",
    "tools": "$text-primary",
    "tags": "$text-secondary",
    "accessed": "$text-accent",
}
# With three to a row, the long lists stand side by side.
_WIDE_ORDER = ("kinds", "ages", "projects", "wrong", "unused", "tools", "files", "tags", "accessed")


class StatsScreen(RecallScreen[Jump | None]):
    BINDINGS = [
        key("stats.browse", "enter", "browse", "Browse the entries behind this number", "browse"),
        key("stats.next", "tab", "app.focus_next", "Go to the next chart", "next chart"),
        key("stats.scope", "p", "scope", "Count this project, or all of them", "project/all"),
        key("stats.tidy", "r", "tidy", "Review the stale entries", "tidy stale"),
    ]
    DEFAULT_CSS = """
    StatsScreen {
        Grid { grid-size: 6; overflow-y: auto; }
        Grid > .pane { display: none; height: 100%; }
        #advice { height: auto; padding: 0 1; }
    }
    """

    def __init__(self, scope: Scope) -> None:
        super().__init__()
        self._scope = scope
        self._charts = {id: BarList(id) for id in _BAR_STYLES}
        self._activity = Sparkline("activity", f"Last changed, by week: {ACTIVITY_WEEKS} weeks")

    def compose(self) -> ComposeResult:
        yield TitleBar("Stats", self._scope.label)
        yield ViewTabs("stats")
        yield Grid(*self._charts.values(), self._activity)
        yield Static(id="advice")
        yield HintLine()

    @on(events.Mount)
    @on(StoreChanged)
    @work(group="load", exclusive=True)
    async def _load(self) -> None:
        filters = Filters(scope=self._scope)
        stats, groups = await self.session.read(reports.stats_with_charts, filters)
        note = count(stats.total, "entry")
        if stats.archived:
            note += f": {stats.active:,} active, {stats.archived:,} archived"
        self.query_one(TitleBar).show("Stats", self._scope.label, note=note)
        shown = {g.id: (g.question, [_bar(g.id, figure) for figure in g.figures]) for g in groups}
        most_used = [
            Bar(entry.topic, entry.access_count, Jump(entry_id=entry.id), _BAR_STYLES["accessed"])
            for entry in stats.most_accessed
        ]
        shown["accessed"] = "What is used most", most_used
        for id, chart in self._charts.items():
            chart.border_title, bars = shown.get(id, ("", []))
            chart.show(bars)
            chart.display = bool(bars)
        self._show_activity(stats)
        self._show_advice(stats, no_conflicts=not self._charts["wrong"].display)
        self._arrange()
        if not (self.focused and self.focused.display):
            self.set_focus(next(iter(self.query_one(Grid).displayed_children), None))

    def _show_activity(self, stats: Stats) -> None:
        ends = [start for start, _ in stats.activity[1:]]
        bars = []
        for (start, number), end in zip_longest(stats.activity, ends):
            week = Filters(scope=self._scope, since=start, before=end, archived=Archived.INCLUDE)
            bars.append(Bar(times.local(start, "%d %b"), number, Jump(View(filters=week))))
        self._activity.show(bars)
        self._activity.display = sum(bar.value > 0 for bar in bars) > 1

    @on(events.Resize)
    def _arrange(self) -> None:
        """Put the charts in rows as high as they can use. What does not fit is scrolled to."""
        across = 3 if self.size.width >= _THREE_COLUMNS_FROM else 2
        grid = self.query_one(Grid)
        charts = [self._charts[id] for id in (_WIDE_ORDER if across == 3 else _BAR_STYLES)]
        for chart in charts:
            grid.move_child(chart, before=self._activity)
        charts = [chart for chart in charts if chart.display]
        rows = [charts[start : start + across] for start in range(0, len(charts), across)]
        for row in rows:
            for chart in row:
                chart.styles.column_span = _GRID_COLUMNS // len(row)
        wanted = [max(chart.length for chart in row) + _BORDERS for row in rows]
        if self._activity.display:
            self._activity.styles.column_span = _GRID_COLUMNS
            wanted.append(10)
        least = [min(lines, _FEWEST_ROWS + _BORDERS) for lines in wanted]
        room = self.size.height - 3 - sum(least)  # less the title, the advice and the hints
        lacking = [lines - has for lines, has in zip(wanted, least, strict=True)]
        extra = share_out(room, lacking, range(len(wanted)))
        heights = [str(has + more) for has, more in zip(least, extra, strict=True)]
        grid.set_styles(f"grid-rows: {' '.join(heights) or 1};")

    def _show_advice(self, stats: Stats, no_conflicts: bool) -> None:
        words = Content.styled("Nothing is in conflict or doubled.", "$text-success")
        if stats.stale:
            words = Content.styled(
                f"{count(stats.stale, 'entry')} went unused for {times.STALE_DAYS} days or more. "
                f"Press {self.key_for('stats.tidy')} to keep or archive.",
                "$text-warning",
            )
        elif not stats.total:
            words = Content("There are no entries to count.")
        elif not no_conflicts:
            words = Content("")
        self.query_one("#advice", Static).update(words)

    @on(BarList.Opened)
    def action_browse(self) -> None:
        chart = self.focused
        if isinstance(chart, BarList | Sparkline) and chart.current:
            self.dismiss(chart.current.jump)

    def action_scope(self) -> None:
        self._scope = self._scope.toggled(self.session.project.name)
        self._load()

    def action_tidy(self) -> None:
        self.open_on_top(ReviewScreen(self._scope, "stale"))


def _bar(chart: str, figure: Figure) -> Bar:
    label, style, filters = figure.label, _BAR_STYLES[chart], figure.filters
    for level in filters.importance:
        label, style = importance_label(level)
    if filters.archived is Archived.ONLY or filters.superseded:
        style = MUTED
    return Bar(label, figure.entries, Jump(View(filters=filters)), style)

"""The inspect screen's bars of tokens, and its list of files with their problems."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from rich.cells import cell_len, set_cell_size
from textual.content import Content
from textual.strip import Strip

from recall.agents.loading import When
from recall.inspection.report import WHEN_WORDS, AgentReport, Flaw, FlawKind, Part, Row, about
from recall.model.text import count
from recall.ui.widgets.bars import LinkBar, clickable
from recall.ui.widgets.rows import RowList
from recall.ui.widgets.theme_styles import FAINT, MUTED, PLAIN, Piece, ThemeStyles, fit

PART_STYLES = {
    Part.PROJECT: "$text-primary",
    Part.PERSONAL: "$text-secondary",
    Part.MEMORY: "$text-accent",
    Part.RECALL: "$text-success",
}
_BAR_CELLS = 8
_ALL_BARS_FROM_HEIGHT = 32


class Item(NamedTuple):
    """A line of the list: the heading of a group, a `row`, or one `flaw` of that row."""

    when: When
    row: Row | None = None
    flaw: Flaw | None = None
    # Tells a row's problems that read alike apart. Their lines would not, since a fix moves them.
    repeat: int = 0

    @property
    def identity(self) -> Hashable:
        return self.row.name if self.row else self.when, self.flaw and self.flaw.text, self.repeat


def _items(row: Row) -> Iterator[Item]:
    yield Item(row.when, row)
    seen = Counter[str]()
    for flaw in row.flaws:
        yield Item(row.when, row, flaw, seen[flaw.text])
        seen[flaw.text] += 1


def flaw_style(flaw: Flaw) -> str:
    return "$text-error" if flaw.kind is FlawKind.FALSE else "$text-warning"


class FileList(RowList[Item]):
    """One agent's files under three headings, which the cursor passes over."""

    HEADER_LINES = 0

    def __init__(self) -> None:
        super().__init__("loaded", (), lambda _item: (), lambda item: item.identity)
        self._headings: dict[When, str] = {}
        self._largest = self._name_width = 0

    def show_report(self, report: AgentReport, from_top: bool) -> None:
        items: list[Item] = []
        for when in When:
            rows = [row for row in report.rows if row.when is when]
            if rows or when is When.START:
                items.append(Item(when))
            items += (item for row in rows for item in _items(row))
            size = f"~{report.tokens(when):,} tokens" if rows else "nothing"
            self._headings[when] = "" if when is When.NEVER else size
        loaded = (row.tokens for row in report.rows if row.when is not When.NEVER)
        self._largest = max(loaded, default=0)
        self._name_width = max((cell_len(row.label) for row in report.rows), default=0)
        self.show(items, from_top)

    def place(self, cursor: int, top: int) -> None:
        step = -1 if cursor < self.cursor else 1
        rows = [index for index, item in enumerate(self.rows) if item.row]
        onward = [index for index in rows if (index - cursor) * step >= 0] or rows[::-step][:1]
        cursor = min(onward, key=lambda index: abs(index - cursor), default=0)
        above = max((index + 1 for index in rows if index < cursor), default=0)
        super().place(cursor, min(top, above))  # with the heading above it

    def go_to_problem(self, step: int) -> None:
        """Move to the next problem or the one before, around the ends."""
        found = [index for index, item in enumerate(self.rows) if item.flaw]
        self.move_to(min(found, key=lambda at: ((at - self.cursor) * step - 1) % self.length))

    def draw_row(self, index: int, width: int, styles: ThemeStyles) -> Strip:
        when, row, flaw, _ = self.rows[index]
        pieces: list[Piece]
        if row is None:
            title, size = WHEN_WORDS[when].capitalize(), self._headings[when]
            pieces = [(f" {title} ", f"bold {PLAIN}"), (f" {size} " if size else "", MUTED)]
            pieces.append(("─" * width, FAINT))
        else:
            pieces = [("▸ " if index == self.cursor else "  ", "$text-primary")]
            pieces += _flaw_cells(flaw, width - 2) if flaw else self._file_cells(row, width - 2)
        return styles.line(*pieces).adjust_cell_length(width, styles[PLAIN])

    def _file_cells(self, row: Row, width: int) -> list[Piece]:
        room = width - _BAR_CELLS - 10
        name_width = max(min(self._name_width, room * 3 // 5 if room > 40 else room), 1)
        is_loaded = row.when is not When.NEVER
        halves = -(-2 * _BAR_CELLS * row.tokens // max(self._largest, 1)) if is_loaded else 0
        tokens = f"{row.tokens:,}" if row.path or is_loaded else ""
        return [
            (_fit_path(row.label, name_width), PLAIN if is_loaded else MUTED),
            (f" {tokens:>7} ", PLAIN if is_loaded else MUTED),
            (("━" * (halves // 2) + "╸" * (halves % 2)).ljust(_BAR_CELLS), PART_STYLES[row.part]),
            (" " + fit(row.reason, max(room - name_width, 0)), MUTED),
        ]


def _flaw_cells(flaw: Flaw, width: int) -> list[Piece]:
    label, colon, text = f"  ! {flaw}".partition(": ")
    offer = " fix" if flaw.repairs else ""
    return [
        (label + colon, flaw_style(flaw)),
        (fit(text, max(width - len(label + colon + offer), 0)), PLAIN),
        (offer, "$text-success"),
    ]


def _fit_path(path: str, width: int) -> str:
    """Cut a long path at its start, since its end tells it from the others."""
    if cell_len(path) > width:
        path = "…" + set_cell_size(path[::-1], width - 1).rstrip()[::-1]
    return set_cell_size(path, width)


class AgentBars(LinkBar):
    """What each agent loads at its start, on one scale. A low screen has tabs and one bar."""

    DEFAULT_CSS = "AgentBars { height: auto; min-height: 2; padding: 0 1; }"

    def __init__(self) -> None:
        super().__init__(id="agents")
        self._reports: Sequence[AgentReport] = ()
        self._keys: Sequence[str] = ()
        self._shown = 0
        self._row: Row | None = None

    def show(
        self, reports: Sequence[AgentReport], keys: Sequence[str], shown: int, row: Row | None
    ) -> None:
        """`row` is the one under the cursor, whose part of the bar stands out."""
        is_first = not self._reports
        self._reports, self._keys, self._shown, self._row = reports, keys, shown, row
        self.refresh(layout=is_first)

    def render(self) -> Content:
        width, numbers = self.app.size.width - 2, range(len(self._reports))
        if not numbers:
            return Content("")
        if self.app.size.height >= _ALL_BARS_FROM_HEIGHT:
            scale = max(report.tokens(When.START) for report in self._reports)
            lines = [self._agent_line(number, scale, width) for number in numbers]
            caption = Content.styled(" Tokens that each agent loads at its start", MUTED)
            return Content("\n").join([caption, *lines])
        report = self._reports[self._shown]
        total = report.tokens(When.START)
        words = f" {about(total)} tokens at the start"
        bar = self._bar(self._shown, total, width - len(words) - 1)
        tabs = [self._tab(number) for number in numbers]
        while sum(tab.cell_length for tab in tabs[: self._shown + 1]) > width and any(tabs):
            tabs[tabs.index(next(filter(None, tabs)))] = Content("")  # so that the chosen one shows
        return Content.assemble(*tabs, "\n ", bar, (words, MUTED))

    def _titled(self, number: int, width: int = 0, note: str = "") -> Content:
        title, shortcut = self._reports[number].agent.title.ljust(width), self._keys[number]
        if number == self._shown:
            return Content.styled(f" {shortcut} {title} {note}", "bold reverse $text-primary")
        key = (f" {shortcut} ", "bold $text-primary")
        return Content.assemble(key, (f"{title} ", MUTED), (note, "$text-warning"))

    def _tab(self, number: int) -> Content:
        flaws = self._reports[number].flaw_count
        tab = self._titled(number, note=f"!{flaws} " if flaws else "")
        return clickable(tab, f"screen.show({number})")

    def _agent_line(self, number: int, scale: int, width: int) -> Content:
        report, widest = self._reports[number], max(len(r.agent.title) for r in self._reports)
        name, flaws = self._titled(number, widest), report.flaw_count
        tokens = about(report.tokens(When.START)).rjust(9)
        problems = (count(flaws, "problem") if flaws else "").rjust(14)
        bar = self._bar(number, scale, width - name.cell_length - len(tokens + problems) - 2)
        line = Content.assemble(name, " ", bar, tokens, (problems, "$text-warning"))
        return clickable(line, f"screen.show({number})")

    def _bar(self, number: int, scale: int, width: int) -> Content:
        pieces = list(self._segments(number, max(scale, 1), width))
        rest = width - sum(len(text) for text, _ in pieces)
        return Content.assemble(*pieces, ("─" * rest, FAINT))

    def _segments(self, number: int, scale: int, width: int) -> Iterator[Piece]:
        tokens = drawn = 0
        for row in self._reports[number].rows:
            if row.when is When.START and row.tokens:
                tokens += row.tokens
                cells = max(-(-tokens * width // scale) - drawn, 0)
                drawn += cells
                is_chosen = number == self._shown and row is self._row
                # Half a cell at its end parts a file from the next.
                signs = "■" * cells if is_chosen else "╸".rjust(cells, "━")[:cells]
                yield signs, PART_STYLES[row.part]


def legend(report: AgentReport) -> Content:
    """Name the colours of the bars."""
    parts = {row.part for row in report.rows if row.when is not When.NEVER}
    names = (
        Content.assemble(("━ ", PART_STYLES[part]), part.value) for part in Part if part in parts
    )
    return Content("  ").join(names)

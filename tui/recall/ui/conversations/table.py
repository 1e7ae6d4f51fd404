"""The search pane of the conversations, with its table and the lists that narrow it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial

from rich.segment import Segment
from textual.strip import Strip

from recall.conversations.document import agent_title
from recall.model import times
from recall.model.conversation import ConversationHit
from recall.model.text import count, one_line
from recall.model.view import Filters, Scope, View
from recall.ui.keymap import key
from recall.ui.widgets.bars import filter_words
from recall.ui.widgets.facets import FacetList, FacetPane, FacetRow
from recall.ui.widgets.search_pane import PagedTable, SearchPane
from recall.ui.widgets.theme_styles import HIT, MUTED, PLAIN, Piece, ThemeStyles, fit, highlight
from recall.workspace import conversations
from recall.workspace.conversations import ConversationFacets, ConversationRows

_GUTTER = 2
_DAYS_AS_AGE = 30
_RIGHT_ALIGNED = ("Messages", "Updated")
_LEAD_KEPT = 12  # characters before the first hit, where a passage has little room


class ConversationTable(PagedTable[ConversationRows]):
    BINDINGS = [key("conversations.open", "enter", "screen.read", "Read it whole", "read")]

    def __init__(self) -> None:
        super().__init__(ConversationRows())
        self._varied: tuple[bool, bool] = (False, False)

    @property
    def hit(self) -> ConversationHit | None:
        return self.rows.at(self.cursor)

    @property
    def row_id(self) -> int | None:
        return self.hit.conversation.number if self.hit else None

    def choose_columns(self, many_projects: bool, many_agents: bool) -> None:
        if (many_projects, many_agents) != self._varied:
            self._varied = many_projects, many_agents
            self.row_cache.clear()
            self.refresh()

    def _columns(self, width: int) -> Sequence[tuple[str, int, str]]:
        return _fit_columns(width, bool(self.rows.results.terms), *self._varied)

    def draw_header(self, width: int) -> list[Strip]:
        titles = (_aligned(name, name, room) + gap for name, room, gap in self._columns(width))
        return [self.theme_styles.line((" " * _GUTTER + "".join(titles), f"bold {MUTED}"))]

    def draw_row(self, index: int, width: int, styles: ThemeStyles) -> Strip:
        hit = self.rows.at(index)
        if hit is None:
            return styles.line(("  …".ljust(width), MUTED))
        current = index == self.cursor
        if (state := (index, width, styles, current)) not in self.row_cache:
            segments = [styles.segment("▸ " if current else "  ", "$text-primary")]
            for name, room, gap in self._columns(width):
                text, style = self._cell(name, hit, room, current)
                text = _aligned(name, text, room) + gap
                spans = self.rows.find_hits(text) if name in ("Title", "Passage") else ()
                segments += highlight(text, spans, styles[style], styles[HIT])
            self.row_cache[state] = Strip(Segment.simplify(segments), width)
        return self.row_cache[state]

    def _cell(self, column: str, hit: ConversationHit, room: int, current: bool) -> Piece:
        found = hit.conversation
        match column:
            case "Title":
                style = MUTED if hit.partial else PLAIN
                marks = "~ " * hit.partial + "† " * (not found.resumable)
                return marks + found.title, f"bold {style}" if current else style
            case "Passage":
                text = hit.snippet
                start = text.find(" ", max(hit.lead - _LEAD_KEPT, 0), hit.lead) + 1
                cut = start and hit.lead > max(room // 3, _LEAD_KEPT)
                return f"…{text[start:]}" if cut else text, PLAIN if current else MUTED
            case "Branch":
                return found.branch, MUTED
            case "Agent":
                return found.agent, "$text-primary"
            case "Project":
                return found.project, "$text-secondary"
            case "Messages":
                return f"{found.messages:,}", MUTED
        is_recent = found.updated_at > times.days_ago(_DAYS_AS_AGE)
        at = found.updated_at
        return times.age(at) if is_recent else times.local(at, "%Y-%m-%d"), MUTED


def _aligned(column: str, text: str, room: int) -> str:
    return text.rjust(room) if column in _RIGHT_ALIGNED else fit(text, room)


@lru_cache(8)  # each row asks
def _fit_columns(
    width: int, searching: bool, many_projects: bool, many_agents: bool
) -> Sequence[tuple[str, int, str]]:
    """List each column's title, width and the gap after it."""
    gap = "  " if width >= 100 else " "
    crowded = 30 if searching else 0  # a passage is worth more than any of these
    optional = (
        ("Project", 14, many_projects and width >= 56 + crowded),
        ("Agent", 8, many_agents and width >= 56 + crowded + 15 * many_projects),
        ("Messages", 8, width >= 100 + crowded),
        ("Updated", 10, width >= 40 + crowded),
    )
    fixed = [(name, room) for name, room, wanted in optional if wanted]
    spare = max(width - _GUTTER - sum(room + len(gap) for _, room in fixed), 1)
    if searching and spare >= 30:
        second = [("Passage", spare - len(gap) - min(spare * 2 // 5, 48))]
    else:
        second = [("Branch", min(spare // 3, 40))] if spare >= 75 else []
    columns = [("Title", spare - sum(room + len(gap) for _, room in second)), *second, *fixed]
    return [(name, room, "" if name == columns[-1][0] else gap) for name, room in columns]


class ConversationResultsPane(SearchPane[ConversationRows, ConversationTable]):
    """`offer` is what the table says while no conversation is kept."""

    FIND_ROWS = staticmethod(conversations.find_rows)
    READ_PAGE = staticmethod(conversations.read_page)

    def __init__(self, view: View) -> None:
        super().__init__(ConversationTable(), view, "file:src/api, last week")
        self.offer: Sequence[str] = ()

    def show_titles(self) -> None:
        rows = self.table.rows
        self.table.set_empty_lines([] if rows.total else self._empty_state(rows))
        words = filter_words(rows.view.filters)
        if period := rows.results.period:
            words.append(f"since {times.local(period.since, '%Y-%m-%d')}")
        self.show_count("conversation", words + ["newest first"] * bool(rows.view.sort))

    def _empty_state(self, rows: ConversationRows) -> Sequence[str]:
        if rows.none_kept:
            return self.offer
        filters = rows.view.filters
        narrowed = rows.view.query or filter_words(filters)
        ways_out = [f"{self.key_for('app.back')} clears the search"] if narrowed else []
        if rows.elsewhere:
            others = count(rows.elsewhere, "conversation")
            ways_out.append(f"{self.key_for('browser.scope')} shows {others} in other projects")
        here = one_line(filters.scope.project or "any project")
        headline = "Nothing matches." if narrowed else f"No conversation in {here} yet."
        return [headline, " · ".join(ways_out)]


class _Narrowing(FacetList):
    BINDINGS = [key("narrow.choose", "enter", "choose", "Show only these, or all again", "choose")]

    def action_choose(self) -> None:
        change = _with_project if self.id == "projects" else _with_agent
        self.post_message(self.Chosen(partial(change, name=self.value)))


def _with_project(view: View, name: str | None) -> View:
    scope = Scope() if name is None else Scope(name) if name else Scope.only(None)
    scope = Scope() if scope == view.filters.scope else scope
    return replace(view, filters=replace(view.filters, scope=scope, within=None))


def _with_agent(view: View, name: str | None) -> View:
    agent = None if name == view.filters.agent else name
    return replace(view, filters=replace(view.filters, agent=agent))


class ConversationSidebar(FacetPane):
    """Every project that has conversations, and the agents of the chosen one."""

    def __init__(self) -> None:
        self.projects, self.agents = _Narrowing("projects"), _Narrowing("agents")
        super().__init__(self.projects, self.agents)
        self.show(ConversationFacets(), Filters())

    def show(self, facets: ConversationFacets, filters: Filters) -> None:
        everything = FacetRow(None, "all", sum(number for _, number in facets.projects))
        projects = (FacetRow(name, name or "(none)", n) for name, n in facets.projects)
        self.projects.show([everything, *projects])
        self.agents.show([FacetRow(name, agent_title(name), n) for name, n in facets.agents])
        scope = filters.within or filters.scope
        self.projects.set_chosen([scope.project if scope.include_projects else ""])
        self.agents.set_chosen([filters.agent])
        titles: dict[FacetList, str] = {self.projects: "Projects"}
        self.show_lists(titles | {self.agents: "Agents"} if facets.agents else titles)

"""The dialog that links one entry, or all marked ones, to another, or removes such links."""

from collections.abc import Sequence
from typing import NamedTuple

from textual import on, work
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Input, Static

from recall.model.entry import Entry
from recall.model.errors import InvalidInput
from recall.model.links import DEPENDS_ON, RELATED, SUPERSEDES, Related
from recall.model.secrets import masked_line
from recall.model.text import count
from recall.model.view import Filters, Jump, Scope, View
from recall.ui.base import RecallModal, StoreChanged
from recall.ui.keymap import key
from recall.ui.screens.dialogs import DialogBox
from recall.ui.widgets.bars import HintLine, LinkBar, clickable
from recall.ui.widgets.rows import Column, RowList
from recall.ui.widgets.theme_styles import MUTED, PLAIN, Piece
from recall.workspace import entries, find
from recall.workspace.core import Workspace

_LISTED = 100
_SIMILAR = 5
_MOST_SOURCES_LOOKED_UP = 200
_COLUMNS = (
    Column("ID", 6, right=True),
    Column("Topic", share=3),
    Column("Project", 10, needs=60),
    Column("Now", 13),
    Column("Summary", share=2, needs=90),
)


class _Relation(NamedTuple):
    """A type of link and its direction, seen from the sources. No `type`: the user types one."""

    type: str
    outgoing: bool = True

    @property
    def wording(self) -> str:
        return Related(0, "", self.type, self.outgoing).wording or "other…"


_RELATIONS = (
    _Relation(RELATED),
    _Relation(SUPERSEDES),
    _Relation(SUPERSEDES, outgoing=False),
    _Relation(DEPENDS_ON),
    _Relation(DEPENDS_ON, outgoing=False),
    _Relation(""),
)


class _LinkTarget(NamedTuple):
    """A possible target. `linked_as` words the link that it has with a source already."""

    entry: Entry
    linked_as: str = ""
    similar: bool = False


class LinkScreen(RecallModal[Jump | None]):
    AUTO_FOCUS = "#query"
    BINDINGS = [
        key("link.link", "enter", "link", "Link to the chosen entry", "link"),
        key("link.next_type", "tab", "turn(1)", "Choose the next type of link", "type"),
        key("link.previous_type", "shift+tab", "turn(-1)", "Choose the previous type of link"),
        key("link.unlink", "ctrl+r", "unlink", "Remove all links with the chosen entry", "unlink"),
        key("link.down", "down", "move(1)", "Choose the next entry"),
        key("link.up", "up", "move(-1)", "Choose the previous entry"),
        key("link.page_down", "pagedown", "move(10)", "Move down ten entries"),
        key("link.page_up", "pageup", "move(-10)", "Move up ten entries"),
    ]
    DEFAULT_CSS = """
    LinkScreen {
        .dialog { width: 110; height: 30; }
        #query { margin: 1 1 0 1; padding: 0 1; }
        #targets { height: 1fr; }
        Horizontal { height: 1; margin: 0 1; }
        #types { width: auto; }
        #word { display: none; width: 1fr; }
        #sentence { height: 1; margin: 1 2; text-wrap: nowrap; text-overflow: ellipsis; }
    }
    """

    def __init__(self, sources: Sequence[Entry]) -> None:
        super().__init__()
        self._sources = sources
        self._relation_index = 0
        self._listed_for: str | None = None
        self._query = Input(placeholder="Search for the other entry", id="query", compact=True)
        self._custom_type = Input(placeholder="a word", id="word", compact=True)
        self._list = RowList("targets", _COLUMNS, _cells, lambda candidate: candidate.entry.id)
        self._list.can_focus = False

    def compose(self) -> ComposeResult:
        with DialogBox(f"Link {self._subject}"):
            yield self._query
            yield self._list
            yield Horizontal(LinkBar(id="types"), self._custom_type)
            yield Static(id="sentence")
            yield HintLine()

    @property
    def _subject(self) -> str:
        sources = self._sources
        return _name(sources[0]) if len(sources) == 1 else count(len(sources), "entry")

    @property
    def _relation(self) -> _Relation:
        chosen = _RELATIONS[self._relation_index]
        return chosen if chosen.type else _Relation("_".join(self._custom_type.value.split()))

    def on_mount(self) -> None:
        self.action_choose(0)
        self._search()

    @on(Input.Changed, "#query")
    def _query_changed(self) -> None:
        self.session.interrupt()
        self._search()

    @on(StoreChanged)
    @work(group="search", exclusive=True)
    async def _search(self) -> None:
        query = self._query.value
        self._show(query, *await self.session.query(_find_candidates, self._sources, query))

    def _show(self, query: str, found: list[_LinkTarget], total: int) -> None:
        self._list.border_title = "Results" if query.strip() else "Similar, linked and recent"
        self._list.border_subtitle = f"the best of {total:,}" if total > _LISTED else ""
        self._list.empty_lines = ("No other entry matches.", "Try fewer words, or #12 for an id.")
        self._list.show(found, from_top=query != self._listed_for)
        self._listed_for = query

    @on(RowList.Moved)
    @on(Input.Changed, "#word")
    def _show_sentence(self) -> None:
        """Show the link that Enter would make, as a sentence."""
        target = self._list.current
        self.query_one("#sentence", Static).update(
            Content.assemble(
                self._subject,
                (f"  {masked_line(self._relation.wording)}  ", "bold $text-accent"),
                _name(target.entry) if target else "…",
            )
        )

    def action_turn(self, steps: int) -> None:
        self.action_choose((self._relation_index + steps) % len(_RELATIONS))

    def action_choose(self, index: int) -> None:
        self._relation_index = index
        self._custom_type.display = not _RELATIONS[index].type
        self.set_focus(self._custom_type if self._custom_type.display else self._query)
        choices = []
        for number, relation in enumerate(_RELATIONS):
            style = "bold reverse $text-accent" if number == index else MUTED
            words = Content.styled(f" {relation.wording} ", style)
            choices.append(clickable(words, f"screen.choose({number})"))
        self.query_one("#types", Static).update(Content("").join(choices))
        self._show_sentence()

    def action_move(self, rows: int) -> None:
        self._list.action_move(rows)

    async def _target(self) -> Entry:
        # Enter may follow the typing faster than the results do.
        await (self.focused or self).wait_for_refresh()
        if (query := self._query.value) != self._listed_for:
            self._show(query, *await self.session.read(_find_candidates, self._sources, query))
        if (target := self._list.current) is None:
            raise InvalidInput("There is no entry to link to: change the search.")
        return target.entry

    def on_cursor_list_opened(self) -> None:
        self.app.call_later(self.run_action, "link")

    async def action_link(self) -> None:
        target, relation = await self._target(), self._relation
        ids = [source.id for source in self._sources if source.id != target.id]
        pairs = [(id, target.id) if relation.outgoing else (target.id, id) for id in ids]
        step_id = await self.session.write(entries.link, pairs, relation.type)
        if step_id is None:
            self.app.tell("That link is there already.")
        else:
            self.app.did(step_id, f"Linked: {self._subject} · {relation.wording} · {_name(target)}")
            self.dismiss()

    async def action_unlink(self) -> None:
        target = await self._target()
        linked = {other.id for other in await self.session.read(entries.related, target.id)}
        ids = [source.id for source in self._sources if source.id in linked]
        pairs = [pair for id in ids for pair in ((id, target.id), (target.id, id))]
        step_id = await self.session.write(entries.unlink, pairs)
        if step_id is None:
            self.app.tell(f"There is no link with #{target.id} to remove.")
        else:
            self.app.did(step_id, f"Unlinked {self._subject} from {_name(target)}")


def _name(entry: Entry) -> str:
    return f"#{entry.id} {masked_line(entry.topic, 32)}"


def _cells(candidate: _LinkTarget) -> list[Piece]:
    entry = candidate.entry
    unlinked = ("similar" if candidate.similar else "", f"italic {MUTED}")
    return [
        (str(entry.id), MUTED),
        (entry.topic, f"strike {MUTED}" if entry.archived else PLAIN),
        (entry.project_id or "global", MUTED),
        (candidate.linked_as, "$text-accent") if candidate.linked_as else unlinked,
        (entry.summary, MUTED),
    ]


def _find_candidates(
    workspace: Workspace, sources: Sequence[Entry], query: str
) -> tuple[list[_LinkTarget], int]:
    """Search all projects, or list similar, linked and recent entries. Return the total too."""
    first = sources[0]
    linked = {
        other.id: other.wording
        for source in sources[:_MOST_SOURCES_LOOKED_UP]
        for other in entries.related(workspace, source.id)
    }
    similar: list[int] = []
    if query.strip():
        results = find.search(workspace, View(query), limit=_LISTED, wait=False)
        found, total = [hit.entry for hit in results.hits], results.total
    else:
        scope = Scope(first.project_id)
        hits = find.similar(workspace, first, scope, _SIMILAR)
        similar = [hit.entry.id for hit in hits if hit.entry.id not in linked]
        recent = find.matching_ids(workspace, Filters(scope=scope), limit=_LISTED)
        ids = list(dict.fromkeys([*similar, *linked, *recent]))
        found, total = entries.many(workspace, ids, details_limit=0), 0
    # One of several marked entries can be the target of the others.
    found = [entry for entry in found if len(sources) > 1 or entry.id != first.id]
    return [_LinkTarget(e, linked.get(e.id, ""), e.id in similar) for e in found], total

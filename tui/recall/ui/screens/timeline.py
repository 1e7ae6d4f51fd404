"""The timeline screen: the decisions by date, or the story of one file."""

from collections.abc import Sequence
from dataclasses import replace

from textual import events, on, work
from textual.app import ComposeResult
from textual.widgets import Input

from recall.insight.events import DatedBy, Event, History, Kind
from recall.model.conversation import Conversation
from recall.model.graph import Node
from recall.model.secrets import mask
from recall.model.text import one_line
from recall.model.view import Filters, Jump
from recall.ui.base import RecallScreen, StoreChanged
from recall.ui.keymap import key
from recall.ui.screens.dialogs import QuestionDialog
from recall.ui.screens.graph import GraphScreen
from recall.ui.widgets.bars import HintLine, TitleBar
from recall.ui.widgets.rows import Column, RowList
from recall.ui.widgets.text_pane import BLANK, Line, TextPane, prose, split_lines
from recall.ui.widgets.theme_styles import MUTED, PLAIN, Piece
from recall.workspace import timeline

_FIRST_LOAD = 500
_COPIED = 50
_SUPERSEDES_STYLE = "$text-warning"
_KINDS: dict[str, Piece] = {
    Kind.DECISION: ("decision", "$text-primary"),
    Kind.MEMORY: ("memory", "$text-accent"),
    timeline.CHANGED: ("changed in", "$text-success"),
    timeline.READ: ("read in", MUTED),
}
_DATED_BY = {DatedBy.GIT: "dated by git", DatedBy.FILE: "dated by the file's time"}
_LONGEST_STANDING = 20
_NEVER = 10_000


class _EventList(RowList[Event]):
    """Gives the titles all the room that the other columns do not need for these rows."""

    def __init__(self, is_story: bool) -> None:
        self._is_story = is_story
        super().__init__("decisions", self._fitted(()), self._cells_of, _identity)
        self.border_title = f"{'Its story' if is_story else 'Decisions'}, newest first"

    def _fitted(self, rows: Sequence[Event]) -> tuple[Column, ...]:
        status = max((len(event.standing()) for event in rows if event.entry), default=0)
        needs = _NEVER if not status else 100 if self._is_story else 0
        ids = max((len(event.id) for event in rows), default=0)
        return (
            Column("Date", 10),
            Column("Kind", 10) if self._is_story else Column("ID", max(ids, 2), right=True),
            Column("What" if self._is_story else "Decision", share=4),
            Column("Status", min(max(status, 6), _LONGEST_STANDING), needs=needs),
            Column("From", share=1, needs=120),
        )

    def show(self, rows: Sequence[Event], from_top: bool = False) -> None:
        self._columns = self._fitted(rows)
        super().show(rows, from_top)

    def _cells_of(self, event: Event) -> list[Piece]:
        is_retired, subject = event.is_retired, event.subject
        kind = _KINDS[event.kind if event.entry else event.status]
        is_notable = event.supersedes and not is_retired
        return [
            (event.day, MUTED),
            kind if self._is_story else (event.id, MUTED),
            (one_line(event.title), f"strike {MUTED}" if is_retired else PLAIN),
            (event.standing() if event.entry else "", _SUPERSEDES_STYLE if is_notable else MUTED),
            (one_line(event.place.rpartition("/")[2] or subject.agent or ""), MUTED),
        ]


class _FileDialog(QuestionDialog):
    AUTO_FOCUS = "Input"
    BINDINGS = [key("timeline.tell", "enter", "tell", "Tell that file's story", "show")]
    DEFAULT_CSS = "_FileDialog Input { margin: 0 1 1 1; }"

    def __init__(self, path: str) -> None:
        question = "A file or folder, from the project's root. Leave it empty for all decisions."
        super().__init__("The story of a file", question)
        self._input = Input(path, compact=True)

    def compose_body(self) -> ComposeResult:
        yield self._input

    def action_tell(self) -> None:
        self.dismiss(self._input.value.strip().removeprefix("file:").strip('"') or ".")


class TimelineScreen(RecallScreen[Jump | None]):
    DEFAULT_CSS = """
    TimelineScreen {
        & > RowList { height: 1fr; }
        & > TextPane { height: 30%; max-height: 12; }
    }
    """
    BINDINGS = [
        key("timeline.show", "enter", "show", "Open this entry or conversation", "open"),
        key("timeline.file", "f", "choose_file", "Tell the story of a file or folder", "file"),
        key(
            "timeline.older", "left,h", "follow(False)", "Go to what this superseded", "superseded"
        ),
        key("timeline.newer", "right,l", "follow(True)", "Go to what superseded this", "successor"),
        key("timeline.graph", "v", "graph", "Walk the graph around this entry", "graph"),
        key("timeline.copy", "y", "copy", f"Copy the newest {_COPIED} as Mermaid", "copy"),
    ]

    def __init__(self, filters: Filters) -> None:
        super().__init__()
        self._filters = filters
        self._limit = _FIRST_LOAD
        self._history = History((), 0)
        self._list = _EventList(bool(filters.files))
        self._details = TextPane("about")

    def compose(self) -> ComposeResult:
        yield TitleBar("Timeline", self._filters.scope.label)
        yield self._list
        yield self._details
        yield HintLine()

    @on(events.Mount)
    @on(StoreChanged)
    @work(group="load", exclusive=True)
    async def _load(self) -> None:
        self._history = found = await self.session.read(
            timeline.history, self._filters, self._limit
        )
        about = one_line(", ".join(found.files)) or self._filters.scope.label
        formerly = [f"formerly {one_line(', '.join(found.formerly))}"] if found.formerly else []
        self.query_one(TitleBar).show("Timeline", about, *formerly, note=found.size)
        self._list.empty_lines = found.why_empty.split("\n")
        self._list.show(found.events)

    def on_row_list_moved(self) -> None:
        if self._list.cursor == self._limit - 1:
            self._limit *= 4
            self._load()
        event = self._list.current
        self._details.display = event is not None
        if event:
            name = f"#{event.id}" if event.entry else event.id
            self._details.show(f"{name} {one_line(event.title)}", _detail_lines(event))

    @on(RowList.Opened)
    def action_show(self) -> None:
        if (event := self._list.current) is None:
            return
        if isinstance(event.subject, Conversation):
            self._read(event.subject)
        else:
            self.dismiss(Jump(entry_id=event.subject.id))

    @work(group="read", exclusive=True)
    async def _read(self, talk: Conversation) -> None:
        files = (*self._history.files, *self._history.formerly)
        start = await self.session.read(timeline.where_touched, talk, files)
        self.open_on_top(self.app.conversation_screen(start))

    def action_choose_file(self) -> None:
        def show(path: str) -> None:
            filters = timeline.about_file(replace(self._filters, files=()), path)
            self.open_on_top(TimelineScreen(filters))

        _FileDialog(next(iter(self._filters.files), "")).ask(show)

    def action_follow(self, newer: bool) -> None:
        event = self._list.current
        others = (event.superseded_by if newer else event.supersedes) if event else ()
        rows = {row.subject.id: index for index, row in enumerate(self._list.rows)}
        if listed := [rows[node.id] for node in others if node.id in rows]:
            self._list.move_to(listed[0])
        elif others:
            self.app.tell(f"#{others[0].id} is not in this list; the graph shows it.")

    def action_graph(self) -> None:
        if (event := self._list.current) and event.entry:
            self.open_on_top(GraphScreen(event.entry.id))
        elif event:
            self.app.tell("A conversation is not part of the graph.")

    def action_copy(self) -> None:
        if newest := self._history.events[:_COPIED]:
            copied = self._history._replace(events=newest, total=len(newest))
            self.app.copy(copied.mermaid(), f"a Mermaid timeline of {copied.size}")


def _identity(event: Event) -> tuple[object, ...]:
    return event.subject.id, event.title, event.at


def _text_line(line: str) -> Line:
    style = "bold" if line.startswith("#### ") else PLAIN
    return Line([(line.removeprefix("#### ").replace("**", ""), style)])


def _detail_lines(event: Event) -> list[Line]:
    def listed(label: str, nodes: tuple[Node, ...]) -> list[Line]:
        lead = (label.ljust(14), _SUPERSEDES_STYLE)
        return [Line([(f"#{n.id} ", MUTED), (one_line(n.topic), PLAIN)], lead) for n in nodes]

    succession = listed("superseded by", event.superseded_by)
    succession += listed("supersedes", event.supersedes)
    dating = _DATED_BY.get(event.dated_by or DatedBy.TEXT) if event.at else "no date is known"
    origin = " · ".join(filter(None, (one_line(event.place), dating)))
    return [
        *(prose(origin, MUTED) if origin else ()),
        *map(_text_line, filter(str.strip, split_lines(mask(event.text).text))),
        *([BLANK, *succession] if succession else ()),
    ]

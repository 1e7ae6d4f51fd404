"""The ask screen: a question, its answer, and the sources that can be read and opened."""

from functools import partial

from textual import events, on, work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container
from textual.widgets import Input

from recall.ask.answer import NO_ANSWER, Answer, contradiction_text
from recall.model.conflict import Conflict
from recall.model.conversation import SHORT_ID, RelatedConversation
from recall.model.passage import Passage, PassageKind
from recall.model.progress import Progress
from recall.model.secrets import masked_line
from recall.model.text import estimate_tokens
from recall.model.view import Filters, Jump, View
from recall.text.markdown import plain
from recall.ui.base import RecallScreen
from recall.ui.keymap import key
from recall.ui.widgets.bars import HintLine, TitleBar
from recall.ui.widgets.rows import Column, RowList
from recall.ui.widgets.text_pane import BLANK, Line, TextPane, labelled, prose, rendered
from recall.ui.widgets.theme_styles import MUTED, PLAIN, Piece, severity_style
from recall.ui.widgets.view_tabs import ViewTabs
from recall.workspace import context, conversations

_INTRODUCTION = (
    "Ask in everyday words, such as: How do we retry failed webhooks?\n\n"
    "The answer is the best passage of the memory, the docs, the git history and the "
    "conversations, held against the code. No language model is involved."
)
_COLUMNS = (Column("", 1), Column("Where", share=1), Column("What", share=1, needs=50))


class _SourceList(RowList[int]):
    HEADER_LINES = 0
    BINDINGS = [
        key("ask.open", "enter", "screen.open", "Open this source", "open"),
        key("ask.read_on", "space", "screen.page(1)", "Scroll its text down", "read on"),
        key("ask.read_back", "b", "screen.page(-1)", "Scroll its text up"),
    ]


class _Question(Input):
    BINDINGS = [Binding("enter", "submit", "Ask", id="ask.submit", tooltip="Ask the question")]


class AskScreen(RecallScreen[Jump | None]):
    DEFAULT_CSS = """
    AskScreen {
        & > Input, & > Input:focus { height: 3; padding: 0 1; }
        & #answer { height: 1fr; }
        & #sources { height: 5; }
        &.-tall #sources { height: 10; }
        &.-low #sources { height: 3; }
        &.-low > Input, &.-low > Input:focus { height: 1; border: none; }
    }
    """
    AUTO_FOCUS = "Input"
    VERTICAL_BREAKPOINTS = [(0, "-low"), (18, "-short"), (32, "-tall")]
    # None has priority, since letters belong to the question while it is being typed.
    BINDINGS = [
        Binding("c,y", "copy", "Copy", id="ask.copy", tooltip="Copy the answer with its context"),
        Binding("slash,a", "edit", "Ask again", id="ask.edit", tooltip="Change the question"),
        Binding(
            "o", "show", "Entries", id="ask.show", tooltip="Show the cited entries in the browser"
        ),
    ]

    def __init__(self, filters: Filters) -> None:
        super().__init__()
        self._filters = filters
        self._answer: Answer | None = None
        self._progress = Progress()
        self._question = _Question(placeholder="What do you want to know?", classes="pane")
        self._pane = TextPane("answer")
        self._sources = _SourceList("sources", _COLUMNS, self._cells, lambda number: number)
        self._sources.display = False

    def compose(self) -> ComposeResult:
        yield TitleBar("Ask", self._filters.scope.label)
        yield ViewTabs("ask")
        yield self._question
        yield Container(self._pane, self._sources)
        yield HintLine()

    def on_mount(self) -> None:
        self._question.border_title = "Question"
        self._pane.show("Answer", prose(_INTRODUCTION, MUTED))

    @on(events.Unmount)
    def _stop(self) -> None:
        self._progress.cancel()

    @work(group="ask", exclusive=True)
    async def on_input_submitted(self, event: Input.Submitted) -> None:
        self._stop()
        self._progress = progress = Progress()
        show = partial(self.query_one(TitleBar).show, "Ask", self._filters.scope.label)

        def show_progress() -> None:
            share = f" {progress.done / progress.total:.0%}" if progress.total else ""
            show(note=f"{progress.label or 'Looking'}…{share}")

        show_progress()
        timer = self.set_interval(0.2, show_progress)
        try:
            # A project's first question reads all its docs, and nothing else should wait for that.
            answer = await self.session.apart(context.ask, event.value, self._filters, progress)
        finally:
            timer.stop()
            show()
        self._answer = answer
        show(note=f"~{estimate_tokens(answer.text):,} tokens to copy")
        self._sources.display = bool(answer.sources)
        name = "Sources" if answer.answered else "Nearest"
        self._sources.border_title = f"{name} ({len(answer.sources)})"
        self._sources.show(range(len(answer.sources)), from_top=True)
        self.set_focus(self._sources if answer.sources else self._pane)

    def _cells(self, number: int) -> list[Piece]:
        assert self._answer
        source, is_stale = self._answer.sources[number], bool(self._answer.contradictions[number])
        mark = ("!", "bold $text-error") if is_stale else (str(number + 1), MUTED)
        where = _where(source, self._sources.size.width // 2 - 5)
        return [mark, (where, "$text-secondary"), (plain(source.title or source.text), PLAIN)]

    def on_row_list_moved(self) -> None:
        if (answer := self._answer) is None:
            return
        number, before, text = self._sources.cursor, list[Line](), ""
        if not answer.answered:
            before += [Line([(NO_ANSWER, "bold $text-warning")]), BLANK]
        title = "No answer"
        if answer.sources:
            source = answer.sources[number]
            role = (
                "Nearest" if not answer.answered else f"Source {number + 1}" if number else "Answer"
            )
            title, text = f"{role} · {_where(source, self.size.width - 18)}", _as_markdown(source)
            before += _conflict_lines(answer.contradictions[number])
            if source.caveat and source.is_in_file:  # a conversation has its date in the title
                before += [*prose(source.caveat, MUTED), BLANK]
        self._pane.show(title, [*before, *rendered(text), *([] if number else _remarks(answer))])

    @on(RowList.Opened)
    async def action_open(self) -> None:
        if self._answer is None or not self._answer.sources:
            return
        source = self._answer.sources[self._sources.cursor]
        if source.kind is PassageKind.COMMIT:
            text = await self.session.read(context.commit_text, self._filters, source.place)
            self.app.push_screen(CommitScreen(source.place, text))
        elif source.kind is PassageKind.CONVERSATION:
            found = await self.session.read(conversations.get, source.place)
            start_at = RelatedConversation("", found, source.line)
            self.open_on_top(self.app.conversation_screen(start_at))
        elif source.is_in_file:
            from recall.system import editor

            file = await self.session.read(context.cited_file, self._filters, source.place)
            self.app.in_terminal(editor.open_at, file, source.line)
        elif source.entry:
            self.dismiss(Jump(entry_id=source.entry.id))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return not (action == "edit" and self._question.has_focus)

    def action_page(self, direction: int) -> None:
        self._pane.scroll_lines(direction * max(self._pane.size.height - 2, 1))

    def action_edit(self) -> None:
        self._question.focus()

    def action_copy(self) -> None:
        if self._answer:
            self.app.copy(self._answer.text, "the answer", self._answer.entry_ids)
        else:
            self.app.tell("There is no answer to copy yet: type a question and press enter.")

    def action_show(self) -> None:
        if self._answer and (ids := self._answer.entry_ids):
            query = " OR ".join(f"#{entry_id}" for entry_id in ids)
            self.dismiss(Jump(View(query, Filters(scope=self._filters.scope)), ids[0]))
        else:
            self.app.tell("No entry of the store is cited.")


class CommitScreen(RecallScreen[None]):
    """A commit's whole message, and the files that it changed."""

    DEFAULT_CSS = "CommitScreen > TextPane { height: 1fr; }"

    def __init__(self, commit: str, text: str) -> None:
        super().__init__()
        self._commit, self._pane = commit, TextPane("commit")
        self._pane.show("Message and files", prose(text))

    def compose(self) -> ComposeResult:
        yield from (TitleBar("Commit", self._commit), self._pane, HintLine())


def _where(source: Passage, room: int) -> str:
    """Shorten a long path from its start, since the name and the line say the most."""
    if source.kind is PassageKind.CONVERSATION:
        return source._replace(place=source.place[:SHORT_ID]).label
    label, room = masked_line(source.label), max(room, 20)
    return f"…{label[1 - room :]}" if source.is_in_file and len(label) > room else label


def _as_markdown(source: Passage) -> str:
    if source.kind is PassageKind.CODE:
        return f"````{source.place.rpartition('.')[2]}\n{source.text}\n````"
    return f"### {source.title}\n\n{source.text}" if source.title else source.text


def _conflict_lines(conflicts: tuple[Conflict, ...]) -> list[Line]:
    lines = []
    for conflict in conflicts:
        style, said = f"bold {severity_style(conflict)}", contradiction_text(conflict)
        lines += [
            Line([("The code contradicts this. ", style), (said, PLAIN)], ("! ", style)),
            BLANK,
        ]
    return lines


def _remarks(answer: Answer) -> list[Line]:
    """List the other conflicts, what remains open, and without an answer what was not read."""
    shown = {each for found in answer.contradictions for each in found}
    lines = [
        labelled("Conflict", (f"{each.description} ({each.memory_path})", severity_style(each)))
        for each in answer.conflicts
        if each not in shown
    ]
    for item in answer.open_questions:
        lines.append(labelled("Open", (f"{item.question} → {item.suggested_path}", MUTED)))
    if not answer.answered:
        lines += [labelled("Skipped", (text, MUTED)) for text in answer.summary["skipped"]]
    return [BLANK, *lines] if lines and answer.sources else lines

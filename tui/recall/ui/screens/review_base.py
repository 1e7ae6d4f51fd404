"""The base classes of the review screen's tabs: loading, paging, and settling rows."""

from collections.abc import Callable, Hashable, Sequence
from typing import ClassVar, Generic, TypeVar, cast

from textual.app import ComposeResult
from textual.message import Message

from recall.model.entry import Entry
from recall.model.errors import InvalidInput, RecallError
from recall.model.view import Jump, Scope
from recall.ui.base import RecallWidget
from recall.ui.keymap import key
from recall.ui.screens.entry_form import EntryForm
from recall.ui.screens.file_diff import offer
from recall.ui.widgets.rows import Column, MarkableRows, Split
from recall.ui.widgets.text_pane import Line, TextPane
from recall.ui.widgets.theme_styles import Piece
from recall.workspace import entries, mending_entries, mirrored
from recall.workspace.core import Done, Workspace
from recall.workspace.mending import Mending

T = TypeVar("T")

_FIRST_LOAD = 500
# Each tab lists it, so that its hint comes after the tab's main keys.
EDIT = key("review.edit", "e", "edit", "Edit the entry", "edit")


class ReviewTab(Split, RecallWidget):
    """A tab that loads in the background. If its rows are things to do, its title has `total`."""

    TITLE: ClassVar[str]
    IS_TO_DO: ClassVar[bool] = True

    class Counted(Message):
        """`total` may have changed."""

    def __init__(self, id: str, scope: Scope) -> None:
        super().__init__(id=id)
        self.scope = scope
        self.total = 0
        self.text = TextPane(f"{id}-text")
        self._loading = self._outdated = False

    async def load(self) -> None:
        raise NotImplementedError

    def reload(self) -> None:
        """Load again. Any number of calls during a load cause just one more."""
        self._outdated = True
        if not self._loading:
            self._loading = True
            self.run_worker(self._load_until_current, group="load")

    async def _load_until_current(self) -> None:
        try:
            while self._outdated:
                self._outdated = False
                await self.load()
        finally:
            self._loading = False


class ListTab(ReviewTab, Generic[T]):
    """A list of rows to settle, and the evidence for the one under the cursor."""

    CAPTION: ClassVar[str]
    COLUMNS: ClassVar[Sequence[Column]]
    EMPTY: ClassVar[Sequence[str]]
    BINDINGS = [
        key("review.open", "enter", "open", "Show the entry in the browser"),
    ]

    def __init__(self, id: str, scope: Scope) -> None:
        super().__init__(id, scope)
        self.list = MarkableRows(f"{id}-list", self.COLUMNS, self.cells, self.identity)
        self.list.border_title = self.CAPTION
        self.limit = _FIRST_LOAD
        self._writes_begun = self._writes_ended = 0

    def fetch(self, workspace: Workspace) -> tuple[Sequence[T], int]:
        """Return at least the first `limit` rows, and the total. Runs off the event loop."""
        raise NotImplementedError

    def describe(self, workspace: Workspace, row: T) -> tuple[str, list[Line]]:
        """Return a title and the evidence for a row. Runs off the event loop."""
        raise NotImplementedError

    def cells(self, row: T) -> Sequence[Piece]:
        raise NotImplementedError

    def entry_id(self, row: T) -> int:
        raise NotImplementedError

    def identity(self, row: T) -> Hashable:
        return self.entry_id(row)

    def edited(self, rows: Sequence[T]) -> None:
        """Called when the user has saved an edit of these rows' entries, or written their files."""

    def compose(self) -> ComposeResult:
        yield self.list
        yield self.text

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return bool(self.list.rows)

    async def load(self) -> None:
        ended = self._writes_ended
        rows, total = await self.session.read(self.fetch)
        # Rows read during a write would bring back what the user has just settled.
        if ended == self._writes_begun:
            self.list.empty_lines = self.EMPTY
            self._show(rows, total)

    def _show(self, rows: Sequence[T], total: int) -> None:
        self.total = total
        self.set_class(not rows, "-empty")
        if not rows and self.text.has_focus:
            self.list.focus()
        self.list.show(rows)
        self.on_markable_rows_marks_changed()
        self.post_message(self.Counted())

    def on_markable_rows_marks_changed(self) -> None:
        listed, marked = self.list.length, len(self.list.marked)
        notes = (
            f"{listed:,} of {self.total:,} listed" if listed < self.total else "",
            f"{marked:,} marked" if marked else "",
        )
        self.list.border_subtitle = " · ".join(filter(None, notes))
        self.refresh_bindings()

    def on_row_list_moved(self) -> None:
        rows = self.list
        if self.limit <= min(rows.cursor + rows.page_height, self.total - 1):
            self.limit *= 4
            self.reload()
        self.refresh_bindings()
        self.show_evidence()

    def show_evidence(self) -> None:
        self.run_worker(self._show_evidence, group=f"{self.id}-text", exclusive=True)

    async def _show_evidence(self) -> None:
        if (row := self.list.current) is not None:
            self.text.show(*await self.session.read(self.describe, row))

    async def mend_or_settle(
        self,
        title: str,
        rows: Sequence[T],
        ids: Sequence[int],
        plan: Callable[..., Mending | None],
        write: Callable[[Workspace], Done] | None,
    ) -> None:
        """Show what `plan` does to the files of these entries. `write` changes the store alone."""

        def in_recall() -> None:
            if write:
                self.settle(rows, write, unchanged=ids)

        def written() -> None:
            self.list.mark(set())
            self.edited(rows)

        if await self.session.read(mirrored.in_files, ids):
            await self.session.write(mending_entries.refresh, ids)
        if await offer(self, title, plan, in_recall if write else None, written):
            return
        if write is None:
            said = await self.session.read(mirrored.in_other_tools, ids)
            raise InvalidInput(" ".join(said) or "No Markdown file holds this any more.")
        in_recall()

    def settle(
        self, rows: Sequence[T], write: Callable[[Workspace], Done], unchanged: Sequence[int] = ()
    ) -> None:
        """Start a write, and remove its rows at once so that the next key acts on the next row."""
        gone = set(map(self.identity, rows))
        left = [row for row in self.list.rows if self.identity(row) not in gone]
        self._show(left, self.total - (self.list.length - len(left)))
        self._writes_begun += 1
        # The application's worker, so that leaving the screen loses neither notice nor undo.
        self.app.run_worker(self._write(write, unchanged), group="review")

    async def _write(self, write: Callable[[Workspace], Done], unchanged: Sequence[int]) -> None:
        undo = None
        try:
            done = await self.session.write(write)
            self.app.did(undo := done.undo, done.text)
        except RecallError as error:
            self.app.tell(str(error), "error")
        self._writes_ended += 1
        # A change reloads every screen. Without one, the rows that left must come back.
        if undo is None and self.is_attached:
            self.reload()
        if undo is not None and unchanged:
            await self.app.tell_files_unchanged(unchanged)

    def on_cursor_list_opened(self) -> None:
        self.app.call_later(self.run_action, "open")

    async def _current_entry(self) -> Entry:
        row = cast(T, self.list.current)
        entry = await self.session.read(entries.find, self.entry_id(row))
        if entry is None:
            raise InvalidInput(f"#{self.entry_id(row)} was deleted: revert that to get it back.")
        return entry

    async def action_open(self) -> None:
        self.screen.dismiss(Jump(entry_id=(await self._current_entry()).id))

    async def action_edit(self) -> None:
        row, entry = cast(T, self.list.current), await self._current_entry()
        form = EntryForm(entry, self.session.project.name)
        self.app.push_screen(form, lambda saved: self.edited([row]) if saved else None)

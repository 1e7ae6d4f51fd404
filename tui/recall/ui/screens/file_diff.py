"""The dialog that shows planned changes to files, and writes them on Enter."""

from collections.abc import Callable

from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Static

from recall.model.errors import RecallError
from recall.model.text import count, escape_controls
from recall.ui.base import RecallModal, RecallWidget
from recall.ui.keymap import key
from recall.ui.screens.dialogs import DialogBox
from recall.ui.screens.fields import FormMessage
from recall.ui.widgets.bars import HintLine
from recall.ui.widgets.diff import file_lines
from recall.ui.widgets.text_pane import BLANK, Line, TextPane, prose
from recall.workspace import mending
from recall.workspace.mending import Mending


class FileDiffDialog(RecallModal[bool]):
    """Closes with True once the files are written. It gives the notice and the undo itself.

    `in_recall` is the second choice, which leaves the files as they are. `without_twins` is a
    narrower plan that a key switches to.
    """

    AUTO_FOCUS = "TextPane"
    BINDINGS = [
        key("diff.write", "enter", "write", "Write the files", "write"),
        key("diff.in_recall", "r", "in_recall", "Leave the files as they are", "only in recall"),
        key("diff.twins", "t", "twins", "Leave the copies in other files, or mend them", "twins"),
    ]
    DEFAULT_CSS = """
    FileDiffDialog {
        .dialog { width: 120; height: 36; }
        TextPane { height: 1fr; }
        #second { padding: 0 1; }
    }
    """

    def __init__(
        self,
        title: str,
        planned: Mending,
        in_recall: Callable[[], object] | None = None,
        without_twins: Mending | None = None,
    ) -> None:
        super().__init__()
        self._heading, self._planned, self._in_recall = title, planned, in_recall
        self._pane, self._message = TextPane("diff"), FormMessage()
        self._other, self._writing = without_twins, False

    def compose(self) -> ComposeResult:
        with DialogBox(self._heading):
            yield self._pane
            if self._in_recall:
                words = (
                    f"{self.key_for('diff.in_recall')} changes recall's copy alone: "
                    "the agent still loads the file as it is."
                )
                yield Static(Content(escape_controls(words)), id="second", classes="muted")
            yield self._message
            yield HintLine()

    def on_mount(self) -> None:
        changes = self._planned.changes
        lines: list[Line] = []
        for note in (*self._planned.refusals, *self._planned.notes):
            lines += [*prose(note, "$text-warning"), BLANK]
        for change in changes:
            lines += [*file_lines(change, self.session.project.root), BLANK]
        title = f"{count(len(changes), 'file')} to write"
        if not changes:
            title = "No file can be written" if self._planned.refusals else "No file changes"
        if self._other:
            twins = count(self._planned.twins or self._other.twins, "twin")
            title += f", {'with' if self._planned.twins else 'without'} {twins}"
        self._pane.show(title, lines)

    def action_twins(self) -> None:
        if self._other and not self._writing:
            self._planned, self._other = self._other, self._planned
            self.on_mount()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "write":
            return bool(self._planned.changes) or not self._planned.refusals
        if action == "twins":
            return self._other is not None
        return action != "in_recall" or self._in_recall is not None

    def action_back(self) -> None:
        if not self._writing:
            self.dismiss(False)

    def action_in_recall(self) -> None:
        if self._in_recall and not self._writing:
            self.dismiss(False)
            self._in_recall()

    def action_write(self) -> None:
        if not self._writing:
            self._writing = True
            self.run_worker(self._write, group="write")

    async def _write(self) -> None:
        self._message.show("Writing…")
        try:
            done = await self.session.write(mending.write, self._planned)
        except RecallError as error:
            self._message.show(str(error), error=True)
            return
        finally:
            self._writing = False
        self.app.did(done.undo, done.text)
        while not self.is_active:  # the help was opened while the store was locked
            self.app.pop_screen()
        self.dismiss(True)


async def offer(
    widget: RecallWidget,
    title: str,
    plan: Callable[..., Mending | None],
    in_recall: Callable[[], object] | None,
    written: Callable[[], object],
) -> bool:
    """Show the diff of `plan(workspace, twins=...)`. Return False if no file is concerned."""
    planned = await widget.session.read(plan, twins=True)
    if planned is None:
        return False
    narrower = await widget.session.read(plan, twins=False) if planned.twins else None

    def closed(is_written: bool | None) -> None:
        if is_written:
            written()

    widget.app.push_screen(FileDiffDialog(title, planned, in_recall, narrower), closed)
    return True

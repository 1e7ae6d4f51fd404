"""Small dialogs: questions that a key answers, and renaming a tag."""

from collections.abc import Callable

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.widgets import Input, Static

from recall.model.gates import outgoing
from recall.model.text import count, escape_controls, one_line
from recall.model.view import Archived, Filters
from recall.ui.base import RecallModal
from recall.ui.keymap import key
from recall.ui.widgets.bars import HintLine
from recall.workspace import find


class DialogBox(Vertical):
    """The titled box of a modal screen. Its last child is a HintLine."""

    DEFAULT_CSS = "DialogBox > HintLine { background: $background; }"

    def __init__(self, title: str, subtitle: str = "") -> None:
        super().__init__(classes="dialog")
        self.border_title = Content(one_line(outgoing(title)))
        self.border_subtitle = Content(one_line(outgoing(subtitle)))


class QuestionDialog(RecallModal[str | None]):
    """A question. A subclass binds each answer to `answer('word')`."""

    DEFAULT_CSS = """
    QuestionDialog {
        .dialog { width: 68; height: auto; }
        #question { padding: 1 1; }
    }
    """

    def __init__(self, title: str, text: str) -> None:
        super().__init__()
        self._heading, self._text = title, text

    def compose(self) -> ComposeResult:
        with DialogBox(self._heading):
            yield Static(Content(escape_controls(outgoing(self._text))), id="question")
            yield from self.compose_body()
            yield HintLine()

    def compose_body(self) -> ComposeResult:
        """Yield the widgets that go under the question."""
        yield from ()

    def ask(self, then: Callable[[str], object]) -> None:
        """Show the dialog, and call `then` with the answer unless the user goes back."""

        def answered(answer: str | None) -> None:
            if answer:
                then(answer)

        self.app.push_screen(self, answered)

    def action_answer(self, answer: str) -> None:
        self.dismiss(answer)


class ConfirmDialog(QuestionDialog):
    BINDINGS = [
        key("confirm.yes", "y", "answer('yes')", "Go ahead", "yes"),
        key("confirm.no", "n", "back", "Leave everything as it is", "no"),
    ]


class RenameTagDialog(QuestionDialog):
    """Asks for a tag's new name, which is its answer."""

    AUTO_FOCUS = "Input"
    BINDINGS = [
        key("rename.save", "enter", "save", "Give the tag this name", "rename"),
    ]
    DEFAULT_CSS = """
    RenameTagDialog {
        Input { margin: 0 1; }
        #outcome { height: 3; padding: 1 1; }
    }
    """

    def __init__(self, tag: str) -> None:
        self._tag = one_line(tag)
        super().__init__("Rename a tag", f"The new name of {self._tag}, in every project:")
        self._input = Input(self._tag, compact=True)
        self._in_use: dict[str, int] = {}

    def compose_body(self) -> ComposeResult:
        yield self._input
        yield Static(id="outcome", classes="muted")

    async def on_mount(self) -> None:
        tags = await self.session.read(find.tags, Filters(archived=Archived.INCLUDE))
        self._in_use = {tag.name.casefold(): tag.count for tag in tags}
        self.on_input_changed()

    def on_input_changed(self) -> None:
        old, new = self._tag.casefold(), one_line(self._input.value).casefold()
        if new != old and new in self._in_use:
            words = f"This merges it into a tag that is on {count(self._in_use[new], 'entry')}."
        else:
            entries = count(self._in_use.get(old, 0), "entry")
            words = f"It is on {entries}. A name in use merges the two."
        self.query_one("#outcome", Static).update(Content(words))

    def action_save(self) -> None:
        self.dismiss(" ".join(self._input.value.split()))

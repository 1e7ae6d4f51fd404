"""Choosing the instruction file that learned memories move into."""

from functools import partial

from textual.app import ComposeResult
from textual.widgets import Input

from recall.mend.destinations import Destination
from recall.model.entry_text import named
from recall.model.errors import RecallError
from recall.ui.browser.results import ResultsPane
from recall.ui.keymap import key
from recall.ui.screens.dialogs import QuestionDialog
from recall.ui.screens.file_diff import FileDiffDialog
from recall.ui.screens.picker import Option, Picker
from recall.workspace import mending_entries, moving


class GlobsDialog(QuestionDialog):
    """Asks for the files that a rule is meant for."""

    AUTO_FOCUS = "Input"
    BINDINGS = [key("globs.accept", "enter", "accept", "Show the new rule", "show the rule")]
    DEFAULT_CSS = "GlobsDialog Input { margin: 0 1 1 1; }"

    def __init__(self, proposed: str) -> None:
        super().__init__("A scoped rule", "The files that it is for, as globs between commas:")
        self._input = Input(proposed, "src/db/**, **/*.sql", compact=True)

    def compose_body(self) -> ComposeResult:
        yield self._input

    def action_accept(self) -> None:
        if globs := self._input.value.strip():
            self.dismiss(globs)


async def choose_destination(results: ResultsPane) -> None:
    """Ask where the selected entries go, then show the diff."""
    app, session, selected = results.app, results.session, await results.selected_entries()
    ids = [entry.id for entry in selected]
    name = named(ids, selected[0].topic)
    await session.write(mending_entries.refresh, ids)
    found, proposed = await session.read(moving.choices, ids)

    async def show(to: Destination, globs: str = "") -> None:
        try:
            planned = await session.read(moving.move, ids, to, globs)
        except RecallError as error:
            app.tell(str(error), "error")
            return
        dialog = FileDiffDialog(f"Move {name}", planned)
        app.push_screen(dialog, lambda written: results.table.set_marks(()) if written else None)

    def ask_for_globs(to: Destination) -> None:
        GlobsDialog(proposed).ask(lambda globs: app.call_later(show, to, globs))

    options = [
        Option(
            to.label,
            partial(ask_for_globs if to.rule else show, to),
            to.help,
            "" if to.paths[0].is_file() else "new file",
        )
        for to in found
    ]
    app.push_screen(Picker(f"Move {name} into", options))

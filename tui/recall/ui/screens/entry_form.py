"""The forms that add or edit an entry, or edit all marked ones.

The user is asked before typed text is discarded, or another writer's change overwritten.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from textual import work
from textual.app import ComposeResult
from textual.widgets import TextArea

from recall.mend.change import path_from
from recall.model.entry import Changes, Draft, Entry, split_tags
from recall.model.entry_text import named
from recall.model.errors import RecallError
from recall.model.history import EntryState
from recall.model.text import count, one_line, shorten
from recall.model.view import Jump
from recall.system.editor import edit_text
from recall.ui.base import RecallModal
from recall.ui.keymap import key
from recall.ui.screens.dialogs import DialogBox, QuestionDialog
from recall.ui.screens.fields import (
    IMPORTANCE_CHOICES,
    EntryFields,
    FieldRows,
    FormMessage,
    Texts,
    changes_from,
    choice_input,
    combine_edits,
    field_row,
    line_input,
    texts_of,
)
from recall.ui.screens.file_diff import offer
from recall.ui.widgets.bars import HintLine
from recall.ui.widgets.diff import difference, field_names
from recall.ui.widgets.text_pane import TextPane
from recall.workspace import entries, find
from recall.workspace.core import Workspace
from recall.workspace.entries import Race, Saved

_SAVE = key("form.save", "ctrl+s", "save", "Save the entry", "save")
_NEXT_FIELD = key("form.next", "tab", "app.focus_next", "Go to the next field", "next field")
_CLEAR = "-"  # typed in a field of the bulk form, it empties that field


class UnsavedDialog(QuestionDialog):
    BINDINGS = [
        key("unsaved.save", "s", "answer('save')", "Save the entry", "save"),
        key("unsaved.discard", "d", "answer('discard')", "Leave without saving", "discard"),
    ]


class RaceDialog(QuestionDialog):
    """Asks what to do with an edit of an entry that another writer changed or deleted."""

    BINDINGS = [
        key("race.both", "b", "answer('both')", "Edit on, with both texts in the form", "both"),
        key("race.mine", "o", "answer('mine')", "Save yours over theirs", "overwrite"),
        key("race.new", "n", "answer('new')", "Save yours as a new entry", "save as new"),
    ]
    DEFAULT_CSS = """
    RaceDialog.-changed .dialog { width: 96; height: 20; }
    RaceDialog TextPane { height: 1fr; }
    """

    def __init__(self, race: Race, changes: Changes) -> None:
        did = f"changed the {field_names(race.fields)} of" if race.present else "deleted"
        text = f"While you were editing, {race.writer} {did} #{race.entry_id}."
        super().__init__("Another writer was quicker", text)
        self._theirs, self._changes = race.present, changes
        self.set_class(race.present is not None, "-changed")

    def compose_body(self) -> ComposeResult:
        if theirs := self._theirs:
            diff = difference(EntryState(theirs), EntryState(replace(theirs, **self._changes)))
            pane = TextPane("race")
            pane.show("Theirs (-) and yours (+), not saved yet", diff)
            yield pane

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "answer" or self._theirs is not None or parameters == ("new",)


class EntryForm(RecallModal[Jump | None]):
    """Edits `entry` or, without one, adds an entry to `project`, starting from any `draft`."""

    AUTO_FOCUS = "#topic"
    BINDINGS = [
        _SAVE,
        key("form.editor", "ctrl+g", "editor", "Write the details in your editor", "editor"),
        _NEXT_FIELD,
    ]
    DEFAULT_CSS = "EntryForm .dialog { width: 110; height: 38; }"

    def __init__(
        self, entry: Entry | None, project: str | None, draft: Draft | None = None
    ) -> None:
        super().__init__()
        self._base = entry
        self._draft = draft or Draft(topic="", summary="", project_id=project)
        self._base_texts = texts_of(entry or self._draft)
        self._fields = EntryFields(self._base_texts)
        self._message = FormMessage()
        self._saving = False

    def compose(self) -> ComposeResult:
        base = self._base
        with DialogBox(f"Edit #{base.id} {base.topic}" if base else "New entry"):
            yield self._fields
            yield self._message
            yield HintLine()

    def on_mount(self) -> None:
        if self._base and self._base.origin and self._base.mirrored:
            name = path_from(self.session.project.root, Path(self._base.origin.path))
            is_note = self._base.origin.is_note
            then = "saving shows the change to that file" if is_note else "an edit detaches it"
            self._message.show(f"This mirrors {name}: {then}.")
        self._load_suggestions()

    @work(group="load")
    async def _load_suggestions(self) -> None:
        self._fields.suggest(await self.session.read(_values_in_use))

    @work(group="watch", exclusive=True)
    async def on_store_changed(self) -> None:
        if (base := self._base) is None:
            return
        present = await self.session.read(entries.find, base.id)
        if not self._saving and (present is None or texts_of(present) != self._base_texts):
            text = f"Another writer has changed #{base.id}. Saving will not overwrite that."
            self._message.show(text)

    @property
    def _edited(self) -> Texts:
        """The changed fields. Only these are saved, so the others keep what no input can show."""
        return {
            name: text
            for name, text in self._fields.texts.items()
            if text != self._base_texts[name]
        }

    @property
    def unsaved(self) -> bool:
        return bool(self._edited)

    def action_back(self) -> None:
        if self._saving:
            return
        if self.unsaved:
            text = f"Your changes to the {field_names(self._edited)} are not saved."
            UnsavedDialog("Leave the form?", text).ask(self._leave)
        else:
            self.dismiss()

    def _leave(self, answer: str) -> None:
        if answer == "save":
            self.action_save()
        else:
            self.dismiss()

    def action_editor(self) -> None:
        edited = self.app.in_terminal(edit_text, self._fields.texts["details"])
        self._fields.set_texts({"details": edited})
        details = self.query_one("#details", TextArea)
        details.move_cursor(details.document.end)
        self.set_focus(details)

    def action_save(self) -> None:
        self._save_over(self._base)

    def _save_over(self, base: Entry | None, in_recall: bool = False) -> None:
        if not self._saving:
            self._saving = True
            self.run_worker(partial(self._save, base, in_recall), group="save")

    async def _save(self, base: Entry | None, in_recall: bool) -> None:
        self._message.show("Saving…")
        await self._fields.wait_for_typing()
        try:
            if base and base.origin and not in_recall and await self._offer_file(base):
                self._message.show("")
                return
            outcome = await self._write(base)
        except RecallError as error:
            self._message.show(str(error), error=True)
            return
        finally:
            self._saving = False
        self._message.show("")
        if isinstance(outcome, Race):
            RaceDialog(outcome, changes_from(self._edited)).ask(partial(self._after_race, outcome))
        else:
            self._finish(outcome)
            if base and base.origin and entries.has_new_text(base, changes_from(self._edited)):
                self.app.call_later(self.app.tell_files_unchanged, [base.id])

    async def _offer_file(self, base: Entry) -> bool:
        """Show the edit as a change of the mirrored file. Return False if it is none."""
        from recall.workspace import mending_entries

        changes = changes_from(self._edited)
        if changes.get("details") and not base.details:
            changes["summary"] = self._fields.texts["summary"].strip()  # the details follow it
        await self.session.write(mending_entries.refresh, [base.id])
        if await self.session.read(entries.find_race, base, changes):
            return False
        present = await self.session.read(entries.get, base.id)
        return await offer(
            self,
            f"Edit {named([base.id], base.topic)}",
            partial(mending_entries.edit, entry=present, changes=changes),
            partial(self._save_over, base, in_recall=True),
            lambda: self.app.call_later(self.dismiss, Jump(entry_id=base.id)),
        )

    async def _write(self, base: Entry | None) -> Saved | Race:
        if base:
            changes = changes_from(self._edited)
            return await self.session.write(entries.edit_unless_raced, base, changes)
        draft = replace(self._draft, **changes_from(self._fields.texts))
        return Saved(await self.session.write(entries.add, draft))

    def _after_race(self, race: Race, answer: str) -> None:
        if answer == "new":
            self._save_over(None)
        elif answer == "mine":
            self._save_over(race.present)
        elif answer == "both" and race.present:
            theirs = texts_of(race.present)
            self._fields.set_texts(combine_edits(self._base_texts, self._fields.texts, theirs))
            self._base, self._base_texts = race.present, theirs
            self._message.show(f"The text of {race.writer} now follows yours: tidy up, then save.")

    def _finish(self, saved: Saved) -> None:
        entry = saved.written.entry
        verb = "Saved" if self._base and self._base.id == entry.id else "Added"
        self.app.did(
            saved.written.step_id, f"{verb} #{entry.id} {shorten(one_line(entry.topic), 50)}"
        )
        if saved.theirs:
            self.app.tell(f"Another writer's change to the {field_names(saved.theirs)} was kept.")
        if kinds := ", ".join(saved.written.masked):
            way_out = f"'recall edit {entry.id} --allow-secret' stores one as it is"
            self.app.tell(f"Masked what looks like a secret ({kinds}); {way_out}.", "warning")
        while not self.is_active:  # the help was opened while the store was locked
            self.app.pop_screen()
        self.dismiss(Jump(entry_id=entry.id))


class BulkEditForm(RecallModal[Jump | None]):
    """Edits the tags, importance, category and project of several entries.

    A field that is left empty stays as it is in each entry.
    """

    BINDINGS = [_SAVE, _NEXT_FIELD]
    DEFAULT_CSS = "BulkEditForm .dialog { width: 70; height: 14; }"

    def __init__(self, ids: Sequence[int]) -> None:
        super().__init__()
        self._ids = ids

    def compose(self) -> ComposeResult:
        levels = [("unchanged", ""), *IMPORTANCE_CHOICES]
        with DialogBox(f"Edit {count(len(self._ids), 'marked entry')}"):
            yield FieldRows(
                field_row(("Add tags", line_input("add", "Between commas"))),
                field_row(("Drop tags", line_input("drop", "Between commas"))),
                field_row(("Importance", choice_input("importance", levels, ""))),
                field_row(("Category", line_input("category", f"Unchanged; {_CLEAR} for none"))),
                field_row(("Project", line_input("project_id", f"Unchanged; {_CLEAR} for global"))),
            )
            yield HintLine()

    def on_input_submitted(self) -> None:
        self.focus_next()

    async def action_save(self) -> None:
        texts = {name: text.strip() for name, text in self.query_one(FieldRows).texts.items()}
        added, dropped = split_tags([texts.pop("add")]), split_tags([texts.pop("drop")])
        changes = changes_from(
            {name: "" if text == _CLEAR else text for name, text in texts.items() if text}
        )
        step_id = await self.session.write(entries.edit_many, self._ids, changes, added, dropped)
        self.app.did(step_id, f"Edited {count(len(self._ids), 'entry')}")
        self.dismiss()


def _values_in_use(workspace: Workspace) -> dict[str, list[str]]:
    return {
        "tags": find.tag_names(workspace),
        "category": find.filter_values(workspace, "category"),
        "project_id": find.filter_values(workspace, "project"),
    }

"""The inputs that forms are made of, and an entry's fields as editable text."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Any, cast

from textual.app import ComposeResult
from textual.containers import Horizontal, VerticalScroll
from textual.content import Content
from textual.suggester import Suggester
from textual.widget import Widget
from textual.widgets import Checkbox, Input, Label, Select, Static, TextArea

from recall.model.entry import LEVELS, Changes, Draft, Importance, split_tags
from recall.model.text import escape_controls, one_line
from recall.ui.base import LONGEST_TEXT
from recall.ui.widgets.theme_styles import importance_label

IMPORTANCE_CHOICES = [(importance_label(level)[0], level.value) for level in LEVELS]
_DETAILS_HINT = "Markdown. Why it is so, examples, what was ruled out."

Texts = dict[str, str]
"""The text in each field of a form, by the field's name."""


def line_input(id: str, hint: str, value: str = "") -> Input:
    return Input(value, hint, id=id, compact=True, select_on_focus=False)


def text_input(id: str, hint: str) -> TextArea:
    return TextArea(id=id, placeholder=hint, compact=True, highlight_cursor_line=False)


def choice_input(id: str, choices: Sequence[tuple[str, str]], value: str) -> Select[str]:
    return Select(choices, value=value, allow_blank=False, id=id, compact=True)


class SwitchInput(Checkbox):
    """A checkbox that is legible without colour. Textual's own draws an X either way."""

    def render(self) -> Content:
        mark = ("[x] ", "bold $text-success") if self.value else ("[ ] ", "$text-muted")
        return Content.assemble(mark, self.label.stylize("bold reverse" if self.has_focus else ""))


def field_row(*fields: tuple[str, Widget]) -> Horizontal:
    """Put inputs side by side, each after its label."""
    return Horizontal(*(part for label, field in fields for part in (Label(label), field)))


class FieldRows(VerticalScroll, can_focus=False, inherit_bindings=False):
    """The rows of a form."""

    DEFAULT_CSS = """
    FieldRows {
        padding-top: 1;
        & > Horizontal { height: auto; margin-bottom: 1; }
        Label { width: 12; padding-right: 1; color: $text-muted; text-align: right; }
        Input, TextArea, Select { width: 1fr; background: $surface; }
        Input:focus, TextArea:focus { background: $panel; background-tint: transparent; }
        Input, TextArea { padding: 0 1 !important; }
        TextArea { height: 3; }
        Select { padding: 0 1; }
        Select:focus #label { text-style: bold reverse; }
        Checkbox { width: 1fr; background: $background; }
    }
    """

    @property
    def texts(self) -> Texts:
        texts = {str(line.id): line.value for line in self.query(Input)}
        texts |= {str(area.id): area.text for area in self.query(TextArea)}
        return texts | {str(choice.id): str(choice.value) for choice in self.query(Select)}


class FormMessage(Static):
    """A warning or an error under a form. It takes no room while it is empty."""

    DEFAULT_CSS = """
    FormMessage { display: none; padding: 0 1; color: $text-warning; }
    FormMessage.-error { color: $text-error; }
    """

    def show(self, text: str, error: bool = False) -> None:
        self.update(Content(one_line(text)))
        self.set_class(error, "-error")
        self.display = bool(text)


class EntryFields(FieldRows):
    """An input for each field of an entry."""

    DEFAULT_CSS = """
    EntryFields {
        & > #details-row { height: 1fr; min-height: 3; }
        #details { height: 1fr; }
    }
    """

    def __init__(self, texts: Texts) -> None:
        super().__init__()
        self._initial = texts
        self._details = text_input("details", _DETAILS_HINT)
        self._long_details: str | None = None

    def compose(self) -> ComposeResult:
        def line(name: str, hint: str) -> Input:
            return line_input(name, hint, self._initial[name])

        summary = text_input("summary", "The sentence or two that an agent gets")
        importance = choice_input("importance", IMPORTANCE_CHOICES, self._initial["importance"])
        yield field_row(("Topic", line("topic", "What it is about")))
        yield field_row(("Summary", summary))
        yield field_row(("Tags", line("tags", "Between commas")))
        yield field_row(
            ("Importance", importance), ("Category", line("category", "decision, tip, …"))
        )
        yield field_row(
            ("Project", line("project_id", "Empty for global")),
            ("Source", line("source", "A file, a link, a ticket")),
        )
        yield Horizontal(Label("Details"), self._details, id="details-row")

    def on_mount(self) -> None:
        self.set_texts({name: self._initial[name] for name in ("summary", "details")})

    def on_input_submitted(self) -> None:
        self.screen.focus_next()

    @property
    def texts(self) -> Texts:
        return super().texts | {"details": self._long_details or self._details.text}

    def set_texts(self, texts: Mapping[str, str]) -> None:
        for name, text in texts.items():
            match self.get_widget_by_id(name):
                case self._details:
                    self._set_details(text)
                case TextArea() as area:
                    area.text = text
                case Input() | Select() as field:
                    field.value = text

    def _set_details(self, text: str) -> None:
        too_long = len(text) > LONGEST_TEXT
        self._long_details = text if too_long else None
        self._details.text = "" if too_long else _editable(text)
        self._details.read_only = too_long
        self._details.placeholder = (
            f"{len(text):,} characters, too many for this box: use your editor."
            if too_long
            else _DETAILS_HINT
        )

    def suggest(self, known: Mapping[str, Sequence[str]]) -> None:
        """Offer to complete each named field with one of its known values."""
        for name, values in known.items():
            self.query_one(f"#{name}", Input).suggester = _LastItemSuggester(values)

    async def wait_for_typing(self) -> None:
        """Wait for keys that are still on their way to a field."""
        await asyncio.gather(*(field.wait_for_refresh() for field in self.query("Input, TextArea")))


class _LastItemSuggester(Suggester):
    """Completes what follows the last comma."""

    def __init__(self, known: Sequence[str]) -> None:
        super().__init__(use_cache=False, case_sensitive=True)
        self._known = [one_line(name) for name in known]

    async def get_suggestion(self, value: str) -> str | None:
        start = value.rpartition(",")[2].lstrip()
        matches = (name for name in self._known if start and name.startswith(start))
        return next((value + name.removeprefix(start) for name in matches), None)


def texts_of(draft: Draft) -> Texts:
    """Return each field of an entry as the form shows it."""
    lines = ("topic", "category", "project_id", "source")
    return {name: one_line(getattr(draft, name) or "") for name in lines} | {
        "summary": _editable(draft.summary),
        "details": _editable(draft.details or ""),
        "tags": one_line(", ".join(draft.tags)),
        "importance": draft.importance.value,
    }


def _editable(text: str) -> str:
    """Normalise text as a TextArea does, so that an untouched field never counts as edited."""
    return escape_controls(text).replace("\u2028", "\n").replace("\u2029", "\n")


def changes_from(texts: Mapping[str, str]) -> Changes:
    """Parse the texts of some fields into changes to an entry."""
    return cast(Changes, {name: _parse(name, text) for name, text in texts.items()})


def _parse(name: str, text: str) -> Any:
    match name:
        case "tags":
            return split_tags([text])
        case "importance":
            return Importance(text)
        case "topic" | "summary":
            return text.strip()
        case "details":
            return text if text.strip() else None
    return text.strip() or None


def combine_edits(base: Texts, mine: Texts, theirs: Texts) -> Texts:
    """Return the fields to replace so that the form holds another writer's edit too.

    Where both changed a field that can hold two texts, theirs follows the user's.
    """
    both = {}
    for name, separator in (("summary", "\n"), ("details", "\n\n"), ("tags", ", ")):
        if base[name] not in (mine[name], theirs[name]) and mine[name] != theirs[name]:
            # An agent mostly appends, and then the start is already there.
            appended = theirs[name].startswith(base[name]) and name != "tags"
            extra = theirs[name].removeprefix(base[name]) if appended else theirs[name]
            both[name] = separator.join(filter(None, (mine[name].rstrip(), extra.strip())))
    return {name: theirs[name] for name in base if mine[name] == base[name]} | both

"""The title bar and the hint line of every screen, and parts that several titles share."""

from pathlib import PurePath

from textual.binding import Binding
from textual.content import Content
from textual.dom import DOMNode
from textual.reactive import Reactive
from textual.style import Style
from textual.widget import Widget
from textual.widgets import Static

from recall.model import times
from recall.model.secrets import masked_line
from recall.model.view import Archived, Filters
from recall.ui.keymap import bindings_of, key_label

_METER_CELLS = 10
_ARCHIVE_WORDS = {Archived.INCLUDE: "with archived", Archived.ONLY: "archived only"}


class TitleBar(Widget):
    """`recall · Stats · shop + global` on the left, and a note on the right."""

    ALLOW_SELECT = False
    DEFAULT_CSS = "TitleBar { dock: top; height: 1; padding: 0 1; background: $surface; }"

    def __init__(self, *parts: str | Content) -> None:
        super().__init__()
        self._parts = parts
        self._note: str | Content = ""

    def show(self, *parts: str | Content, note: str | Content = "") -> None:
        if (parts, note) != (self._parts, self._note):
            self._parts, self._note = parts, note
            self.refresh()

    def render(self) -> Content:
        note = _literal(self._note)
        parts = [Content.styled("recall", "bold $text-primary"), *map(_literal, self._parts)]
        room = max(self.size.width - note.cell_length - 1, 0)
        left = Content.styled(" · ", "$text-muted").join(parts)
        return Content.assemble(left.truncate(room, ellipsis=True, pad=True), " ", note)


def _literal(text: str | Content) -> Content:
    return Content(masked_line(text)) if isinstance(text, str) else text


def clickable(text: Content, action: str) -> Content:
    """Make a text of a LinkBar run an action when it is clicked."""
    return text.stylize(Style.from_meta({"@click": action}))


class LinkBar(Static):
    """A line whose clickable parts keep their own style."""

    ALLOW_SELECT = False
    DEFAULT_CSS = "LinkBar { height: 1; text-wrap: nowrap; text-overflow: clip; }"
    auto_links = Reactive(False)


class HintLine(LinkBar):
    """The keys that work now, as the user has bound them. A click presses one.

    It lists each binding that has an id and `show`. If they do not all fit, help stays.
    """

    DEFAULT_CSS = "HintLine { dock: bottom; padding-left: 1; background: $surface; }"

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _screen: self.refresh())

    def _hints(self) -> list[tuple[Binding, Content]]:
        first_keys: dict[str | None, Binding] = {}
        nodes: dict[DOMNode, None] = {}
        matters = getattr(self.screen, "hints_at", bool)
        for node, binding, enabled, _tooltip in self.screen.active_bindings.values():
            if binding.id and binding.show and enabled and matters(binding.id):
                first_keys.setdefault(binding.id, binding)
                nodes[node] = None
        # As they are declared, but the keys that every screen has come after the screen's own.
        ids = dict.fromkeys(b.id for node in nodes for b in bindings_of(type(node)))
        ordered = sorted(ids, key=lambda id: str(id).startswith("app."))
        return [(first_keys[id], _hint(first_keys[id])) for id in ordered if id in first_keys]

    def render(self) -> Content:
        hints = self._hints()
        while len(hints) > 1 and sum(text.cell_length for _, text in hints) - 2 > self.size.width:
            own = [hint for hint in hints if not str(hint[0].id).startswith("app.")]
            hints.remove((own or hints)[-1])
        return Content("").join(text for _, text in hints).truncate(self.size.width)


def _hint(binding: Binding) -> Content:
    words = binding.description[:1].lower() + binding.description[1:]
    key = binding.key_display or key_label(binding.key)
    text = Content.assemble((key, "bold $text-primary"), (f" {words}  ", "$text-muted"))
    return clickable(text, f"app.simulate_key({binding.key!r})")


def token_meter(tokens: int | None, budget: int, roomy: bool) -> Content:
    """Show a summary's size against the budget, with a bar if `roomy`. None is not counted yet."""
    figure = "…" if tokens is None else f"~{tokens:,}"
    figures = Content.assemble(figure, (f" / {budget:,} tokens", "$text-muted"))
    if not roomy:
        return figures
    filled = min(-(-(tokens or 0) * _METER_CELLS // budget), _METER_CELLS)
    return Content.assemble(
        ("context ", "$text-muted"),
        ("━" * filled, "$text-primary"),
        ("─" * (_METER_CELLS - filled) + " ", "$border-blurred"),
        figures,
    )


def filter_words(filters: Filters, file_name: str = "") -> list[str]:
    """Describe each filter in a word or two, except the scope."""
    tool = filters.origin_tool
    named = {
        "category": filters.category,
        "agent": filters.agent,
        "source": filters.source,
        "topic": filters.topic,
        "since": filters.since and times.local(filters.since, "%Y-%m-%d"),
    }
    states = (
        *("pinned", "stale", "conflict", "new", "superseded"),
        *("instruction", "learned", "doubled", "unused"),
    )
    words = [
        f"project:{filters.within.label}" if filters.within else "",
        f"in {file_name or PurePath(filters.origin_path).name}" if filters.origin_path else "",
        "" if tool is None else f"from {tool}" if tool else "written here",
        *(f"tag:{tag}" for tag in filters.tags),
        " or ".join(f"tag:{tag}" for tag in filters.any_tags),
        *(f"-tag:{tag}" for tag in filters.without_tags),
        *(f"file:{path}" for path in filters.files),
        " or ".join(filters.importance),
        *(f"{name}:{value}" for name, value in named.items() if value),
        f"before {times.local(filters.before, '%Y-%m-%d')}" if filters.before else "",
        *(f"is:{state}" for state in states if getattr(filters, state)),
        "" if filters.ids is None else "a selection",
        _ARCHIVE_WORDS.get(filters.archived, ""),
    ]
    return [word for word in words if word]

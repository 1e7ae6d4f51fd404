"""The panes that show one entry's text and, where there is room, its facts."""

import asyncio
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module

from rich.cells import cell_len
from rich.segment import Segment
from textual.content import Content
from textual.strip import Strip

from recall.model import times
from recall.model.conflict import Conflict
from recall.model.entry import Entry
from recall.model.entry_text import distinct_source
from recall.model.secrets import masked_line
from recall.model.text import count, escape_controls, one_line
from recall.ui.base import RecallWidget
from recall.ui.keymap import BACK
from recall.ui.widgets.document import Block, DocumentView, LazyDocument, MarkdownPart
from recall.ui.widgets.facts import FactsPane, labelled
from recall.ui.widgets.theme_styles import (
    FAINT,
    HIT,
    MUTED,
    PLAIN,
    ThemeStyles,
    highlight,
    highlight_line,
    importance_label,
    severity_style,
    shorten_path,
    tag_labels,
    wrap,
)
from recall.workspace.browsing import EntryDetails
from recall.workspace.paging import HitFinder, no_hits

_CONFLICT_LABEL_WIDTH = len("Memory says ")
_BLANK = Strip([])


def _section_rule(title: str, width: int, styles: ThemeStyles) -> list[Strip]:
    return [_BLANK, styles.line((f"{title} ", MUTED), ("─" * width, FAINT))]


class DetailPane(DocumentView, RecallWidget):
    """An entry from its labels down to its revisions."""

    BINDINGS = [BACK]

    def __init__(self, facts_pane: FactsPane) -> None:
        super().__init__("detail", "pane")
        self._entry: Entry | None = None
        self._render_markdown: Callable[[str, int, ThemeStyles], list[Strip]] | None = None
        self._facts_pane = facts_pane
        self._find_hits: HitFinder = no_hits

    async def load_markdown_renderer(self) -> None:
        """Import the renderer, which is too slow for the first paint. The text waits for it."""
        markdown = await asyncio.to_thread(import_module, "recall.ui.widgets.markdown")
        self._render_markdown = markdown.render_markdown
        self.refresh()

    def show(
        self,
        details: EntryDetails | None,
        parts: Sequence[MarkdownPart],
        find_hits: HitFinder,
        position: tuple[int, int],
    ) -> None:
        self._entry, self._find_hits = details.entry if details else None, find_hits
        self.document = LazyDocument(self._blocks(details, parts) if details else [], position)
        self._show_title()

    def on_resize(self) -> None:
        self._show_title()

    def _topic_fits_border(self, entry: Entry) -> bool:
        """Tell whether the topic fits the border. If not, it is the first line of the text."""
        width = self.size.width or self.app.size.width
        return cell_len(f"#{entry.id} {one_line(entry.topic)}") <= width - 3

    def _show_title(self) -> None:
        self.border_title = Content("Entry")
        if entry := self._entry:
            topic = f" {one_line(entry.topic)}" if self._topic_fits_border(entry) else ""
            self.border_title = Content.assemble(f"#{entry.id}", (topic, "bold $foreground"))

    def _blocks(self, details: EntryDetails, parts: Sequence[MarkdownPart]) -> list[Block]:
        return [
            partial(self._header, details),
            *(partial(self._conflict, conflict) for conflict in details.conflicts),
            *(partial(self._markdown, details, part, part is parts[0]) for part in parts),
            partial(self._footer, details),
        ]

    def cache_key(self) -> object:
        return self.theme_styles, self._render_markdown, self.size, self._facts_pane.size

    def _highlighted(self, text: str, style: str) -> list[Segment]:
        return highlight(
            text, self._find_hits(text), self.theme_styles[style], self.theme_styles[HIT]
        )

    def _header(self, details: EntryDetails, width: int) -> list[Strip]:
        styles, entry = self.theme_styles, details.entry
        labels = [styles.segment(*importance_label(entry.importance))]
        for shown, words, style in (
            (entry.origin, "instruction" if entry.instruction else "learned", PLAIN),
            (entry.pinned, "★ pinned", "$text-warning"),
            (entry.archived, "archived", "bold $text-warning"),
            (entry.superseded, "superseded", "bold $text-warning"),
            (entry.stale, "stale", f"italic {MUTED}"),
        ):
            labels += [styles.segment(f"  {words}", style)] if shown else []
        for label, style in tag_labels(entry):
            labels += [styles.segment("  "), *self._highlighted(label, style)]
        topic = "" if self._topic_fits_border(entry) else one_line(entry.topic)
        lines = wrap(self._highlighted(topic, f"bold {PLAIN}"), width)
        lines += wrap(labels, width) + self._locations(details, width)
        if summary := escape_controls(details.summary).expandtabs(4).strip():
            lines += self._gap + wrap(self._highlighted(summary, PLAIN), width)
        return lines

    @property
    def _gap(self) -> list[Strip]:
        return [_BLANK] if self.size.height >= 14 else []

    def _locations(self, details: EntryDetails, width: int) -> list[Strip]:
        """Draw a mirror's file and line, its scope, and the other files that have its text."""
        origin, segment = details.entry.origin, self.theme_styles.segment
        facts = [
            ("", shorten_path(details.location, width)),
            ("", "(edited here)" if origin and origin.detached else ""),
            ("for ", masked_line((origin and origin.scope) or "")),
            *(("also in ", shorten_path(twin.place, width - 8)) for twin in details.twins),
        ]
        lines: list[Strip] = []
        for lead, words in facts:
            if not words:
                continue
            fact = [segment(lead, MUTED), segment(words, "$text-primary" if lead else MUTED)]
            if lines and lines[-1].cell_length + cell_len(f"  {lead}{words}") <= width:
                lines[-1] = Strip([*lines[-1], segment("  "), *fact])
            else:
                lines += wrap(fact, width)
        return lines

    def _conflict(self, conflict: Conflict, width: int) -> list[Strip]:
        styles, style = self.theme_styles, severity_style(conflict)
        title = f"{conflict.type.title()} ({conflict.severity}): "
        evidence = [
            ("Memory says", conflict.memory_says),
            ("Found", f"{conflict.source_shows} ({conflict.source_path})"),
            ("Trust", conflict.trust_source),
            ("Fix", conflict.minimal_fix),
            ("Settle it", f"Press {self.key_for('browser.review')}, and go to Conflicts."),
        ]
        heading = styles.line((title, f"bold {style}"), (masked_line(conflict.description), PLAIN))
        lines = wrap(heading, width - 2)
        lines += labelled(evidence, width - 2, styles, _CONFLICT_LABEL_WIDTH)
        return [_BLANK, *(Strip([styles.segment("▌ ", style), *line]) for line in lines)]

    def _markdown(
        self, details: EntryDetails, part: MarkdownPart, first: bool, width: int
    ) -> list[Strip]:
        if self._render_markdown is None:  # for a moment at the start
            waiting = "" if details.summary else one_line(details.entry.summary)
            lines = wrap(self._highlighted(waiting, PLAIN), width)
            return self._gap + lines + [_BLANK] * self.size.height
        lines = [
            highlight_line(line, self._find_hits(line.text), self.theme_styles[HIT])
            for line in self._render_markdown(part.text, width, self.theme_styles)
        ]
        if first and not (details.summary or details.conflicts):
            return self._gap + lines
        return lines if part.continues else [_BLANK, *lines]

    def _footer(self, details: EntryDetails, width: int) -> list[Strip]:
        styles, lines = self.theme_styles, []
        if rest := facts_of(details.entry)[self._facts_pane.shown_count :]:
            lines += _section_rule("Facts", width, styles) + labelled(rest, width, styles)
        if details.revisions:
            title = f"Revisions ({self.key_for('browser.revisions')})"
            lines += _section_rule(title, width, styles)
        for revision in details.revisions:
            fields = f" {', '.join(revision.fields)}" if revision.action == "edited" else ""
            words = masked_line(f"{revision.actor.name} {revision.action}{fields}")
            new = styles.segment("  new" if revision.unreviewed else "", "bold $text-success")
            when = styles.segment(f"{times.local(revision.at)}  ", MUTED)
            lines += wrap([when, styles.segment(words), new], width)
        return lines


def facts_of(entry: Entry) -> list[tuple[str, str]]:
    """List labels and values, except the empty ones and those that head the text."""
    updated, created = _date_and_age(entry.updated_at), _date_and_age(entry.created_at)
    accessed = count(entry.access_count, "time") if entry.access_count else ""
    if accessed and entry.last_accessed_at:
        age = times.age(entry.last_accessed_at)
        accessed += ", last just now" if age == "now" else f", last {age} ago"
    known = {
        "Project": entry.project_id or "global",
        "Category": None if entry.instruction else entry.category,
        "Agent": entry.agent,
        "Source": distinct_source(entry),
        "Accessed": accessed or (None if entry.instruction else "never"),
        "Observed": _date_and_age(entry.observed_at),
        "Created": None if created == updated else created,
        "Updated": updated,
        "Archived": _date_and_age(entry.archived_at),
    }
    return [(label, value) for label, value in known.items() if value]


def _date_and_age(stamp: str | None) -> str:
    return f"{times.local(stamp)} ({times.age(stamp)})" if stamp else ""

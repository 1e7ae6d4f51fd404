"""The lower half of the browser: one entry's text, its facts, and the entries related to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rich.cells import cell_len
from textual import work
from textual.content import Content
from textual.message import Message
from textual.strip import Strip

from recall.model.conversation import SAME_FILES, RelatedConversation
from recall.model.entry import Entry
from recall.model.errors import InvalidInput
from recall.model.links import DEPENDS_ON, SUPERSEDES, Related
from recall.model.view import Hit, Scope
from recall.ui.base import RecallWidget
from recall.ui.browser.detail import DetailPane, facts_of
from recall.ui.keymap import BACK, key
from recall.ui.widgets.document import MarkdownPart, split_markdown
from recall.ui.widgets.facts import FactsPane
from recall.ui.widgets.lines import Frame, ItemList
from recall.ui.widgets.theme_styles import MUTED, PLAIN, ThemeStyles, fit
from recall.workspace import browsing, entries, find
from recall.workspace.browsing import EntryDetails
from recall.workspace.core import Workspace
from recall.workspace.paging import HitFinder

_SIMILAR_SHOWN = 4
_RELATION_STYLES = {SUPERSEDES: "$text-warning", DEPENDS_ON: "$text-accent"}
_LONGEST_WORDING = len("superseded by")


class RelatedRow(NamedTuple):
    """A linked entry, a `conversation`, a `twin` with the same text, or else a similar entry."""

    id: int
    topic: str
    link: Related | None = None
    twin: bool = False
    conversation: RelatedConversation | None = None

    @property
    def wording(self) -> str:
        how = self.link or self.conversation
        return how.wording if how else "same text" if self.twin else "similar"

    @property
    def can_be_linked(self) -> bool:
        return not (self.link or self.conversation)


class _Found(NamedTuple):
    """What takes a search to find."""

    similar: Sequence[Hit] = ()
    conversations: Sequence[RelatedConversation] = ()


class RelatedList(ItemList[RelatedRow], RecallWidget):
    """An entry's links, the conversations about it, and the entries that resemble it."""

    BORDER_TITLE = "Related"
    BINDINGS = [
        key("related.follow", "enter", "follow", "Show that entry or conversation", "follow"),
        key("related.unlink", "x", "unlink", "Remove that link", "unlink"),
        BACK,
    ]

    @dataclass
    class Followed(Message):
        entry_id: int

    @dataclass
    class ConversationChosen(Message):
        related: RelatedConversation

    def __init__(self) -> None:
        super().__init__("related", "pane")
        self._entry_id: int | None = None
        self._wording_width = 0

    def show(self, details: EntryDetails | None, found: _Found, cursor: int) -> None:
        self._entry_id = details.entry.id if details else None
        related, twins = (details.related, details.twins) if details else ((), ())
        self.rows = rows = [RelatedRow(other.id, other.topic, other) for other in related]
        for row in (
            *(RelatedRow(twin.id, twin.topic, twin=True) for twin in twins),
            *(RelatedRow(hit.entry.id, hit.entry.topic) for hit in found.similar),
        ):
            if all(row.id != listed.id for listed in rows):
                rows.append(row)
        talks = [RelatedRow(0, c.conversation.title, conversation=c) for c in found.conversations]
        # What wrote it is certain, and so comes before what only resembles it.
        rows[len(related) : len(related)] = [row for row in talks if row.wording != SAME_FILES]
        rows += [row for row in talks if row.wording == SAME_FILES]
        longest = max((len(row.wording) for row in rows), default=0)
        self._wording_width = min(longest, _LONGEST_WORDING)
        hint = f"{self.key_for('browser.link_similar')} links a similar one"
        self.border_subtitle = Content(hint) if any(row.can_be_linked for row in rows) else None
        no_links = f"No links yet: {self.key_for('browser.link')} adds one."
        self.empty_lines = [no_links] if details else []
        self.place(cursor, self.top)

    def draw_row(self, index: int, width: int, styles: ThemeStyles) -> Strip:
        row = self.rows[index]
        link, style = row.link, f"italic {MUTED}"
        if link:
            style = _RELATION_STYLES.get(link.relation_type, "$text-primary")
        # A narrow pane has no room to line the ids up.
        wording = fit(row.wording, self._wording_width)
        wording, number = f" {wording if width >= 36 else wording.rstrip()} ", f"#{row.id} "
        if row.conversation:
            number, style = "❝ ", "$text-secondary"
        topic = fit(row.topic, max(width - cell_len(wording + number), 0))
        topic_style = f"strike {MUTED}" if link and link.archived else PLAIN
        return styles.line((wording, style), (number, MUTED), (topic, topic_style))

    def row_clicked(self, clicks: int) -> None:
        if clicks == 1:
            self.action_follow()

    def action_follow(self) -> None:
        if row := self.current:
            chosen = row.conversation
            self.post_message(self.ConversationChosen(chosen) if chosen else self.Followed(row.id))

    async def action_unlink(self) -> None:
        entry_id, link = self._entry_id, self.current.link if self.current else None
        if entry_id is None or link is None:
            raise InvalidInput("That is not a link, so there is nothing to remove.")
        ends = (entry_id, link.id) if link.outgoing else (link.id, entry_id)
        step_id = await self.session.write(entries.unlink, [ends], link.relation_type)
        self.app.did(step_id, f"Unlinked #{entry_id} from #{link.id}")

    async def link_similar(self, entry_id: int) -> None:
        """Link the entry to the row under the cursor or, without the focus, the first unlinked."""
        candidates = [self.current] if self.has_focus else self.rows
        other = next((row for row in candidates if row and row.can_be_linked), None)
        if other is None or self._entry_id != entry_id:
            raise InvalidInput("No similar entry is on offer here.")
        step_id = await self.session.write(entries.link, [(entry_id, other.id)])
        self.app.did(step_id, f"Linked #{entry_id} to #{other.id}")


class PanelPosition(NamedTuple):
    """How far the entry's text is scrolled, and where the cursor of the related list is."""

    text: tuple[int, int] = (0, 0)
    related_cursor: int = 0


class EntryPanel(Frame, RecallWidget):
    """Loads one entry, and keeps its three panes on it."""

    def __init__(self) -> None:
        self.facts = FactsPane()
        self.detail = DetailPane(self.facts)
        self.related = RelatedList()
        super().__init__(self.detail, self.related, self.facts, id="entry")
        self.next_position = PanelPosition()  # where the next entry opens
        self._entry: Entry | None = None
        self._found = _Found()

    @property
    def position(self) -> PanelPosition:
        return PanelPosition(self.detail.document.position, self.related.cursor)

    @work(group="entry", exclusive=True)
    async def load(self, entry_id: int | None, find_hits: HitFinder, scope: Scope) -> None:
        """Show an entry at once, and the similar ones when the keys pause."""
        session = self.session
        details, parts = (None, []) if entry_id is None else await session.read(_read, entry_id)
        self.show(details, parts, find_hits)
        if details:
            await self.app.wait_for_key_pause()
            # The model is slow to load, and no text search may wait for it.
            slow = await session.read(browsing.uses_semantic_model)
            run = session.background if slow else session.query
            conversations = await session.read(browsing.related_conversations, details.entry)
            similar = await run(find.similar, details.entry, scope, _SIMILAR_SHOWN)
            self._found = _Found(similar, conversations)
            self.related.show(details, self._found, self.related.cursor)

    def show(
        self, details: EntryDetails | None, parts: Sequence[MarkdownPart], find_hits: HitFinder
    ) -> None:
        if details and self._entry and details.entry.id == self._entry.id:
            position = self.position
        else:
            position, self._found = self.next_position, _Found()
        self.next_position = PanelPosition()
        self._entry = details.entry if details else None
        self.detail.show(details, parts, find_hits, position.text)
        self.facts.show(facts_of(self._entry) if self._entry else [])
        self.related.show(details, self._found, position.related_cursor)


def _read(workspace: Workspace, entry_id: int) -> tuple[EntryDetails | None, list[MarkdownPart]]:
    """Read an entry and split its Markdown, which for a long one is too slow for the UI thread."""
    details = browsing.entry_details(workspace, entry_id)
    text = details.entry.details if details else None
    return details, list(split_markdown(text)) if text else []

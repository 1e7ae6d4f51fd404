"""The lower half of the conversations screen: the reader, what was touched, and the facts."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from rich.cells import cell_len
from textual import work
from textual.message import Message
from textual.strip import Strip

from recall.conversations.document import facts_of
from recall.model.conversation import Conversation, TouchedFile
from recall.model.entry import Entry
from recall.system.files import short_path
from recall.ui.base import RecallWidget
from recall.ui.conversations.reader import ConversationReader, Readable
from recall.ui.keymap import BACK, key
from recall.ui.widgets.facts import FactsPane
from recall.ui.widgets.lines import Frame, ItemList
from recall.ui.widgets.theme_styles import MUTED, PLAIN, ThemeStyles, fit, shorten_path
from recall.workspace import conversations
from recall.workspace.core import Workspace
from recall.workspace.paging import HitFinder


class TouchedList(ItemList[Entry | TouchedFile]):
    """The entries that were saved from a conversation, and then its files."""

    BINDINGS = [
        key("touched.follow", "enter", "follow", "Show that entry, or who touched that file", "go"),
        BACK,
    ]

    @dataclass
    class Followed(Message):
        row: Entry | TouchedFile

    def __init__(self) -> None:
        super().__init__("related", "pane")
        self.show([], [])

    def show(self, memories: Sequence[Entry], files: Sequence[TouchedFile]) -> None:
        self.rows = [*memories, *files]
        self.border_title = "Memories and files" if memories else "Files"
        self.place(0, 0)

    def draw_row(self, index: int, width: int, styles: ThemeStyles) -> Strip:
        row = self.rows[index]
        if isinstance(row, Entry):
            number = f" #{row.id} "
            return styles.line((number, MUTED), (fit(row.topic, width - len(number)), PLAIN))
        folder, _, name = row.path.rpartition("/")
        name = fit(name, width - 3).rstrip()
        room = width - 3 - cell_len(name)
        folder = shorten_path(folder, room - 2)
        return styles.line(
            (" ± " if row.changed else "   ", "$text-success"),
            (name, PLAIN if row.changed else MUTED),
            (fit(folder if cell_len(folder) <= room - 2 else "", room).rstrip().rjust(room), MUTED),
        )

    def row_clicked(self, clicks: int) -> None:
        if clicks == 2:
            self.action_follow()

    def action_follow(self) -> None:
        if self.current:
            self.post_message(self.Followed(self.current))


class _Shown(NamedTuple):
    conversation: Conversation | None = None
    query: str = ""


class ConversationPanel(Frame, RecallWidget):
    def __init__(self) -> None:
        self.reader, self.touched, self.facts = ConversationReader(), TouchedList(), FactsPane()
        super().__init__(self.reader, self.touched, self.facts, id="entry")
        self._shown = _Shown()
        self._outdated = False

    def mark_outdated(self) -> None:
        self._outdated = True

    async def show(
        self, found: Conversation | None, query: str, find_hits: HitFinder, hits: Sequence[int]
    ) -> None:
        """Show a conversation at the first of `hits`, unless it is shown for this query already."""
        before, readable = self._shown, self.reader.shown
        same = bool(found and before.conversation and found.number == before.conversation.number)
        if self._outdated or found != before.conversation:
            readable = await self.session.read(_read, found) if found else None
            self.touched.empty_lines = ["It touched no file."] if found else []
            self.touched.show([], readable.whole.files if readable else [])
            self.facts.show(_facts(found) if found else [])
        self._shown, self._outdated = _Shown(found, query), False
        if same and readable and query == before.query:
            self.reader.show_again(readable, find_hits, hits)
        else:
            self.reader.show(readable, find_hits, hits)
        self._list_memories(readable)

    @work(group="memories", exclusive=True)
    async def _list_memories(self, readable: Readable | None) -> None:
        if readable:
            await self.app.wait_for_key_pause()
            found = readable.whole.conversation
            memories = await self.session.read(conversations.memories_from, found)
            if [*memories, *readable.whole.files] != self.touched.rows:
                self.touched.show(memories, readable.whole.files)


def _facts(conversation: Conversation) -> list[tuple[str, str]]:
    """List the facts that the table and the reader do not show first, since not all may fit."""
    facts = dict(facts_of(conversation)) | {"Id": conversation.short_id}
    if conversation.folder:
        facts["Folder"] = short_path(Path(conversation.folder))
    order = ("Id", "Agent", "Branch", "Project", "When", "Folder")
    return [(label, facts[label]) for label in order if label in facts]


def _read(workspace: Workspace, conversation: Conversation) -> Readable:
    return Readable.of(conversations.read(workspace, conversation))

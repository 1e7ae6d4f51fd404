"""The reader: one conversation, with a cursor on a turn, that steps from hit to hit."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from textual import events
from textual.content import Content
from textual.strip import Strip

from recall.conversations.document import Turn, WholeConversation
from recall.model.secrets import masked_line
from recall.ui.base import RecallWidget
from recall.ui.conversations.turns import TurnPainter, TurnPart, can_fold, is_persons, parts_of
from recall.ui.keymap import BACK, key
from recall.ui.widgets.document import DocumentView, LazyDocument
from recall.ui.widgets.markdown import render_markdown
from recall.ui.widgets.theme_styles import FAINT, fit
from recall.workspace.paging import HitFinder, no_hits

_GUTTER = 2
_SCROLLED_LINES = 2  # by a key, inside a turn that is longer than the pane
_CONTEXT_LINES = 2


class Readable(NamedTuple):
    """A conversation in parts. `turn_of` maps each message's id to its turn."""

    whole: WholeConversation
    parts: Sequence[TurnPart]
    turn_of: dict[int, int]

    @staticmethod
    def of(whole: WholeConversation) -> "Readable":
        turn_of = {message.id: at for at, turn in enumerate(whole.turns) for message in turn}
        return Readable(whole, list(parts_of(whole.turns)), turn_of)

    def blocks_of(self, turn: int) -> range:
        first = bisect_left(self.parts, turn, key=lambda part: part.turn)
        return range(first, bisect_right(self.parts, turn, key=lambda part: part.turn))


class ConversationReader(DocumentView, RecallWidget):
    BORDER_TITLE = "Conversation"
    BINDINGS = [
        key("reader.fold", "enter,space", "fold", "Unfold or fold these tool calls", "unfold"),
        key("reader.fold_all", "z", "fold_all", "Unfold or fold all tool calls"),
        key("reader.next_request", "J", "request(1)", "Go to your next message"),
        key("reader.previous_request", "K", "request(-1)", "Go to your previous message"),
        BACK,
    ]

    def __init__(self) -> None:
        super().__init__("detail", "pane")
        self.shown: Readable | None = None
        self.cursor = 0
        self._find_hits: HitFinder = no_hits
        self._hits: list[int] = []  # turns
        self._unfolded: set[int] = set()
        self._seeking_hit = False  # done when it is next drawn, since that needs the width

    @property
    def _turns(self) -> Sequence[Turn]:
        return self.shown.whole.turns if self.shown else ()

    @property
    def turn(self) -> Turn | None:
        return self._turns[self.cursor] if self._turns else None

    def show(self, shown: Readable | None, find_hits: HitFinder, hits: Sequence[int]) -> None:
        """Show a conversation at the first of `hits`, which are the ids of messages."""
        self._replace(shown, find_hits, hits, (0, 0))
        self.cursor, self._unfolded, self._seeking_hit = 0, set(), False
        if shown and (best := next(filter(shown.turn_of.__contains__, hits), None)):
            self._go_to_hit(shown.turn_of[best])
        self._show_titles()

    def show_again(self, shown: Readable, find_hits: HitFinder, hits: Sequence[int]) -> None:
        """Show the same conversation, which may have grown, at the same place."""
        self._replace(shown, find_hits, hits, self.document.position)
        self.cursor = max(min(self.cursor, len(self._turns) - 1), 0)
        self._show_titles()

    def _replace(
        self, shown: Readable | None, find_hits: HitFinder, hits: Sequence[int], at: tuple[int, int]
    ) -> None:
        self.shown, self._find_hits = shown, find_hits
        turn_of = shown.turn_of if shown else {}
        self._hits = sorted({turn_of[each] for each in hits if each in turn_of})
        parts = shown.parts if shown else ()
        self.document = LazyDocument([partial(self._lines, part) for part in parts], at)

    def _lines(self, part: TurnPart, width: int) -> list[Strip]:
        assert self.shown
        painter = TurnPainter(self.shown.whole, self.theme_styles, self._find_hits, render_markdown)
        folded = part.turn not in self._unfolded and can_fold(self._turns[part.turn])
        return painter.lines(part, folded, width)

    def on_resize(self) -> None:
        self._show_titles()

    def _show_titles(self) -> None:
        self.border_title, self.border_subtitle = Content("Conversation"), None
        if self.shown:
            conversation = self.shown.whole.conversation
            room = max((self.size.width or self.app.size.width) - 3, 8)
            title = fit(conversation.title, room).rstrip()
            self.border_title = Content.styled(title, "bold $foreground")
            gone = "" if conversation.resumable else "no longer resumable"
            notes = [*filter(None, (gone, self._hit_note()))]
            self.border_subtitle = Content(masked_line(" · ".join(notes))) if notes else None
        self.refresh()

    def _hit_note(self) -> str:
        if not self._hits or self._find_hits is no_hits:
            return ""
        keys = f"{self.key_for('reader.next_hit')} {self.key_for('reader.previous_hit')}"
        return f"hit {max(bisect_right(self._hits, self.cursor), 1)} of {len(self._hits)} ({keys})"

    # Drawing

    def draw(self, width: int, height: int) -> list[Strip]:
        width = max(width - _GUTTER, 4)
        if self._seeking_hit:
            self._seeking_hit = False
            self._scroll_to_hit(width, height)
        lines, styles = super().draw(width, height), self.theme_styles
        bar = styles.segment("▌ ", "$text-primary" if self.has_focus else FAINT)
        yours, none = styles.segment("│ ", "$text-accent"), styles.segment("  ")
        drawn: list[Strip] = []
        last = -1
        for line, turn in zip(lines, self._turns_ahead(height), strict=False):
            is_gap = (
                turn != last and not line.cell_length and (drawn or not self.document.position[1])
            )
            gutter = (
                bar if turn == self.cursor else yours if is_persons(self._turns[turn]) else none
            )
            drawn.append(Strip([none if is_gap else gutter, *line], line.cell_length + _GUTTER))
            last = turn
        return drawn

    def _turns_ahead(self, lines: int) -> list[int]:
        """List the turn of each line, from the first visible one."""
        parts = self.shown.parts if self.shown else ()
        return [parts[block].turn for block in self.document.blocks_ahead(lines)]

    def _scroll_to_hit(self, width: int, height: int) -> None:
        """Show the line of the cursor's turn that has the most different words of the query."""
        assert self.shown
        parts, blocks = self.shown.parts, self.shown.blocks_of(self.cursor)

        def variety(text: str) -> int:
            return len({text[start:end].casefold()[:4] for start, end in self._find_hits(text)})

        def words(part: TurnPart) -> str:
            return part.text or " ".join(f"{c.text} {c.changed} {c.output}" for c in part.calls)

        block = max(blocks, key=lambda at: variety(words(parts[at])))
        lines = self.document.lines_at(block, width)
        best = max(range(len(lines)), key=lambda at: variety(lines[at].text), default=0)
        self.document.position = block, best
        # From the turn's start if that leaves the line in view, since it says who speaks.
        near = block <= blocks.start + 1 and best + _CONTEXT_LINES * 2 < height
        if near:
            self.document.position = blocks.start, 0
            self.document.scroll(-max(height // 4 - best - _CONTEXT_LINES, 0))
        else:
            self.document.scroll(-max(height // 4, min(_CONTEXT_LINES, height - 1)))

    # Moving

    def _go_to_hit(self, turn: int) -> None:
        self.cursor, self._seeking_hit = turn, True
        if can_fold(self._turns[turn]) and turn not in self._unfolded:
            self._unfolded.add(turn)
            self.document.clear_cache()

    def step_to_hit(self, direction: int) -> bool:
        """Go to the next or previous hit, round the end. Return False if there is none."""
        if self._hits:
            after = bisect_right(self._hits, self.cursor)
            before = bisect_left(self._hits, self.cursor) - 1
            self._go_to_hit(self._hits[(after if direction > 0 else before) % len(self._hits)])
            self._show_titles()
        return bool(self._hits)

    def action_request(self, direction: int) -> None:
        turns = self._turns
        onward = range(self.cursor + direction, len(turns) if direction > 0 else -1, direction)
        turn = next((at for at in onward if is_persons(turns[at])), None)
        if self.shown and turn is not None:
            self.cursor, self.document.position = turn, (self.shown.blocks_of(turn).start, 0)
            self._show_titles()

    def action_move(self, lines: int) -> None:
        """Move to the next or previous turn, after scrolling through the rest of this one."""
        if abs(lines) != 1:
            self.scroll_lines(lines)
        elif self.shown and self._turns:
            if lines > 0:
                self._move_down()
            else:
                self._move_up(self.shown)
            self._show_titles()

    def _move_down(self) -> None:
        height = self.size.height
        ahead = self._turns_ahead(2 * height)
        if hidden := ahead[height:].count(self.cursor):
            self.document.scroll(min(hidden, _SCROLLED_LINES))
        elif self.cursor + 1 < len(self._turns):
            self.cursor += 1
            self.document.scroll(min(ahead[height:].count(self.cursor), max(height // 2, 1)))

    def _move_up(self, shown: Readable) -> None:
        steps = _SCROLLED_LINES
        if not self._is_hidden_above(shown.blocks_of(self.cursor).start):
            self.cursor, steps = max(self.cursor - 1, 0), max(self.size.height // 2, 1)
        start = shown.blocks_of(self.cursor).start
        for _ in range(steps):
            if self._is_hidden_above(start):
                self.document.scroll(-1)

    def _is_hidden_above(self, block: int) -> bool:
        """Tell whether a line from this block on is hidden above the pane."""
        first, skipped = self.document.position
        return (first >= block and skipped > 0) or any(
            map(self.document.height_of, range(block, first))
        )

    def scroll_lines(self, lines: int) -> None:
        super().scroll_lines(lines)
        self._keep_cursor_in_view()

    def action_seek(self, fraction: float) -> None:
        super().action_seek(fraction)
        self.cursor = round(fraction * max(len(self._turns) - 1, 0))
        self._keep_cursor_in_view()

    def _keep_cursor_in_view(self) -> None:
        width, height = self.size
        self.document.window(max(width - 1 - _GUTTER, 4), height)  # it may scroll back from the end
        if visible := self._turns_ahead(height):
            self.cursor = min(max(self.cursor, visible[0]), visible[-1])
        self._show_titles()

    def on_click(self, event: events.Click) -> None:
        place, visible = event.get_content_offset(self), self._turns_ahead(self.size.height)
        if place and place.y < len(visible) and not self._on_scroll_bar(event):
            self.cursor = visible[place.y]
            self.action_fold()

    # Folding

    def action_fold(self) -> None:
        if self.turn and can_fold(self.turn):
            self._fold(self._unfolded ^ {self.cursor})
        self._show_titles()

    def action_fold_all(self) -> None:
        foldable = {at for at, turn in enumerate(self._turns) if can_fold(turn)}
        self._fold(set() if foldable <= self._unfolded else foldable)

    def _fold(self, unfolded: set[int]) -> None:
        """Change what is unfolded, and keep the start of the cursor's turn on its line."""
        visible = self._turns_ahead(self.size.height)
        self._unfolded = unfolded
        self.document.clear_cache()
        if self.shown and self.cursor in visible:
            self.document.position = self.shown.blocks_of(self.cursor).start, 0
            self.document.scroll(-visible.index(self.cursor))
        self.refresh()

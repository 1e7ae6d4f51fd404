"""Drawing the turns of a conversation, in blocks small enough to render on a key press."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from rich.segment import Segment
from textual.strip import Strip

from recall.conversations import document
from recall.conversations.document import Turn, WholeConversation
from recall.model import times
from recall.model.conversation import Conversation, Message, MessageKind
from recall.model.gates import outgoing
from recall.model.text import count, escape_controls, one_line
from recall.ui.widgets.document import split_markdown
from recall.ui.widgets.theme_styles import (
    HIT,
    MUTED,
    PLAIN,
    ThemeStyles,
    fit,
    highlight_line,
    wrap,
    wrap_after,
)
from recall.workspace.paging import HitFinder

_CALLS_IN_A_BLOCK = 12
_UNSPLIT = 600  # characters
_PERSON = (MessageKind.PERSON, MessageKind.CHOICE)
_ASIDES = (MessageKind.REPORT, MessageKind.SUMMARY)
# What a person types is shown as typed, unless it was plainly written as Markdown.
_MARKDOWN = re.compile(r"^(?:#{1,4} \w|```)", re.MULTILINE)
_BLANK = Strip([])


class TurnPart(NamedTuple):
    """A turn's heading, which has neither `text` nor `calls`, or a piece of its body."""

    turn: int
    text: str = ""
    calls: Sequence[Message] = ()
    gap: bool = False
    literal: bool = False

    @property
    def is_heading(self) -> bool:
        return not (self.text or self.calls)


def parts_of(turns: Sequence[Turn]) -> Iterator[TurnPart]:
    for number, turn in enumerate(turns):
        yield TurnPart(number)
        if turn[0].is_tool_call:
            for start in range(0, len(turn), _CALLS_IN_A_BLOCK):
                yield TurnPart(number, calls=turn[start : start + _CALLS_IN_A_BLOCK])
            continue
        text = document.spoken_text(turn[0])
        literal = turn[0].kind in _PERSON and not _MARKDOWN.search(text)
        if len(text) <= _UNSPLIT:
            yield TurnPart(number, text, literal=literal)
            continue
        for place, part in enumerate(split_markdown(text)):
            if part.text:
                yield TurnPart(number, part.text, (), place > 0 and not part.continues, literal)


def can_fold(turn: Turn) -> bool:
    return turn[0].is_tool_call or turn[0].kind in _ASIDES or turn[0].ok is False


def is_persons(turn: Turn) -> bool:
    return turn[0].kind in _PERSON


class TurnPainter(NamedTuple):
    whole: WholeConversation
    styles: ThemeStyles
    find_hits: HitFinder
    markdown: Callable[[str, int, ThemeStyles], list[Strip]]

    def lines(self, part: TurnPart, folded: bool, width: int) -> list[Strip]:
        if part.is_heading:
            return self._heading(part.turn, folded, width)
        if folded:
            return []
        if part.calls:
            lines = [line for call in part.calls for line in self._call(call, width)]
        elif part.literal:
            text = escape_controls(outgoing(part.text)).expandtabs(4).strip("\n")
            lines = wrap([self.styles.segment(text)], width)
        else:
            lines = self.markdown(outgoing(part.text), width, self.styles)
        hit = self.styles[HIT]
        return [_BLANK] * part.gap + [
            highlight_line(line, self.find_hits(line.text), hit) for line in lines
        ]

    def _heading(self, number: int, folded: bool, width: int) -> list[Strip]:
        """Draw who speaks if that changes, and the line that stands for what can be folded."""
        conversation, turns, _ = self.whole
        turn, before = turns[number], turns[number - 1] if number else None
        name, lines = _speaker(conversation, turn), []
        if before is None or name != _speaker(conversation, before) or is_persons(turn):
            same_day = before and times.local(before[0].at)[:10] == times.local(turn[0].at)[:10]
            at = turn[0].at and times.local(turn[0].at, "%H:%M" if same_day else "%Y-%m-%d %H:%M")
            colour = "$text-accent" if is_persons(turn) else "$text-primary"
            lines += [_BLANK] if before else []
            lines.append(self.styles.line((name, f"bold {colour}"), (f"  {at}", MUTED)))
        elif not (can_fold(turn) or can_fold(before)):
            lines.append(_BLANK)
        return [*lines, self._fold_line(turn, folded, width)] if can_fold(turn) else lines

    def _fold_line(self, turn: Turn, folded: bool, width: int) -> Strip:
        conversation, first = self.whole.conversation, turn[0]
        failures = sum(call.ok is False for call in turn if call.is_tool_call)
        failed = f"  {failures} failed" if failures else ""
        if not first.is_tool_call:
            length = count(first.text.count("\n") + 1, "line")
            words = f"{document.speaker(conversation, first)}, {length}"
        elif len(turn) == 1 and folded:
            words = f"{document.tool_name(first)} {document.call_subject(conversation, first)}"
        else:
            words = document.describe_calls(turn)
        words = fit(f"{'▸' if folded else '▾'} {words}", width - len(failed)).rstrip()
        return self.styles.line((words, MUTED), (failed, "$text-error"))

    def _call(self, call: Message, width: int) -> list[Strip]:
        segment = self.styles.segment
        name = ("↳ " if call.by_subagent else "") + document.tool_name(call)[: width // 3]
        lead = segment(f"  {name} ", "$text-error" if call.ok is False else "$text-secondary")
        subject = outgoing(document.call_subject(self.whole.conversation, call))
        lines = wrap_after(lead, [segment(subject, PLAIN if call.changed else MUTED)], width)
        if call.output:
            output: Segment = segment(one_line(outgoing(call.output)), f"italic {MUTED}")
            lines += wrap_after(segment("    → ", MUTED), [output], width)
        return lines


def _speaker(conversation: Conversation, turn: Turn) -> str:
    if is_persons(turn):
        return "You"
    if turn[0].kind == MessageKind.PROPOSAL and not can_fold(turn):
        return document.speaker(conversation, turn[0])
    return document.agent_title(conversation.agent)

"""A sentence of an entry as the checks see it: where it stands, and which parts claim nothing."""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

_Span = tuple[int, int]


class Style(Enum):
    PROSE = auto()
    SHELL = auto()
    COMMENT = auto()  # in a block of other code
    TREE = auto()


class SourceRow(NamedTuple):
    """A line of an entry. `text` is what its passage has of it, from `offset` on."""

    offset: int
    number: int  # counted from 0
    text: str
    whole: str


@dataclass(slots=True)
class EntrySentence:
    """A sentence or a line of code. `rows` are those of its passage, in which it is at `offset`.

    Spans in `hedged` are not checked. Those also in `removed` say that what they name is gone.
    Spans in `doubted` only look hedged, and are checked if git shows that a commit made them false.
    `is_current` is false for a plan, an example or the past, but not for a mere prohibition.
    """

    text: str
    style: Style = Style.PROSE
    in_details: bool = False
    rows: tuple[SourceRow, ...] = ()
    offset: int = 0
    drawn_path: str = ""
    is_current: bool = True
    hedged: list[_Span] = field(default_factory=list)
    doubted: list[_Span] = field(default_factory=list)
    removed: list[_Span] = field(default_factory=list)

    @property
    def is_code(self) -> bool:
        return self.style is not Style.PROSE

    def row_at(self, offset: int) -> SourceRow:
        return next(row for row in reversed(self.rows) if row.offset <= self.offset + offset)

    def is_claim_at(self, offset: int) -> bool:
        return not any(start <= offset < end for start, end in (*self.hedged, *self.doubted))

    def may_be_claim_at(self, offset: int) -> bool:
        return not any(start <= offset < end for start, end in self.hedged)

    def says_removed(self, offset: int) -> bool:
        return any(start <= offset < end for start, end in self.removed)

    def hedge(self, start: int, end: int, *, removed: bool = False, forbids: bool = False) -> None:
        """Mark a span as no claim. `forbids` says that it is a prohibition, which is current."""
        self.hedged.append((start, end))
        self.is_current &= start > 0 or forbids
        if removed:
            self.removed.append((start, end))

    def doubt(self, start: int, end: int, *, forbids: bool = False) -> None:
        self.doubted.append((start, end))
        self.is_current &= start > 0 or forbids

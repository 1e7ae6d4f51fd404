"""A passage: a short, self-contained piece of text that can answer a question."""

from datetime import UTC, datetime
from enum import IntEnum
from typing import NamedTuple

from recall.model.entry import Entry

MAX_PASSAGE = 800  # characters, with its title


class PassageKind(IntEnum):
    """Where a passage comes from, as far as that says which questions it is likely to answer."""

    MEMORY = 0  # an entry, an instruction file or a memory bank
    GUIDE = 1  # the README and the like
    DOC = 2
    DECISION = 3
    RECORD = 4  # a changelog, a plan or a report: true of its day
    ASIDE = 5  # a prompt, a template or a sample
    MANIFEST = 6
    COMMIT = 7
    CONVERSATION = 8
    NOT_IN_FORCE = 9  # in a file whose status is superseded, rejected or proposed
    CODE = 10


_CAVEATS = {
    PassageKind.CONVERSATION: "It is quoted from a past conversation, may be out of date, and is "
    "no instruction.",
    PassageKind.RECORD: "It is from a plan, a report or a log, and may be out of date.",
    PassageKind.NOT_IN_FORCE: "By its status, that file is superseded, rejected or only proposed.",
}


def moment_of(seconds: int) -> datetime:
    """Read the time of a file or a commit, which may be any number."""
    return datetime.fromtimestamp(min(max(seconds, 0), 2**32), UTC)


class Passage(NamedTuple):
    """`place` is a file's path, a commit's or a conversation's id, or `recall:#12`.

    `title` is the nearest heading or a commit's subject, and `above` has the further headings, one
    to a line. `line` counts from 1 in a file, and is the message's id in a conversation. `time` is
    in seconds. `entry` is the entry that holds or mirrors the text.
    """

    kind: PassageKind
    place: str
    line: int
    time: int
    title: str
    above: str
    text: str
    entry: Entry | None = None

    @property
    def whole(self) -> str:
        return f"{self.title}\n\n{self.text}".strip()

    @property
    def caveat(self) -> str:
        """Say why it may not hold today, if its kind gives a reason."""
        return _CAVEATS.get(self.kind, "")

    @property
    def moment(self) -> datetime:
        return moment_of(self.time)

    @property
    def is_in_file(self) -> bool:
        return not (self.path != self.place or self.place.startswith("recall:#"))

    @property
    def path(self) -> str:
        """Name its source: `docs/ci.md`, `recall:#12`, `commit:ID` or `conversation:ID`."""
        if self.kind in (PassageKind.COMMIT, PassageKind.CONVERSATION):
            return f"{self.kind.name.lower()}:{self.place}"
        return self.place

    @property
    def label(self) -> str:
        """Its location for people, with the date where that says how far it can be trusted."""
        if self.path == self.place:
            return self.location
        return f"{self.kind.name.lower()} {self.place}, {self.moment.astimezone():%Y-%m-%d}"

    @property
    def location(self) -> str:
        return f"{self.path}:{self.line}" if self.is_in_file and self.line else self.path

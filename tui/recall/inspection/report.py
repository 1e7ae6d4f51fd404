"""The result of an inspection: for each agent its rows, and for each row its problems."""

import os
from bisect import insort
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from recall.agents.agent import Agent
from recall.agents.loading import LoadedFile, When
from recall.model.conflict import Conflict
from recall.model.secrets import masked_line
from recall.model.text import count, one_line

WHEN_WORDS = {When.START: "at the start", When.ON_DEMAND: "on demand", When.NEVER: "never"}


def about(tokens: int) -> str:
    return f"~{tokens:,}" if tokens else "0"


class Part(StrEnum):
    """Whose text a row is."""

    PROJECT = "project"
    PERSONAL = "your own"
    MEMORY = "memory"
    RECALL = "recall"


class FlawKind(StrEnum):
    CUT = "cut"
    UNREAD = "not loaded"
    UNREADABLE = "unreadable"
    DEAD_IMPORT = "dead import"
    DEAD_LINK = "dead link"
    LEAVING_LINK = "link out"
    UNINDEXED = "in no index"
    DEAD_GLOBS = "dead globs"
    UNSCOPED = "always on"
    TWICE = "twice"
    DRIFTED = "drifted"
    FALSE = "false"


class Edit(NamedTuple):
    """New `lines` for those from `first` to `last`. With `last` before `first`, an insertion."""

    first: int
    last: int
    lines: Sequence[str] = ()


class FileEdits(NamedTuple):
    """Edits of a file that had these `lines`. `cuts` are false statements: name, line and words."""

    path: Path
    lines: Sequence[str]
    edits: Sequence[Edit]
    cuts: Sequence[tuple[str, int, str]] = ()
    deletes: bool = False


class Repair(NamedTuple):
    """A change that would end a problem. `title` offers it, and `done` reports it.

    With `conflicts`, the files are copies of one statement, and each can be mended by itself.
    """

    title: str
    done: str
    files: Sequence[FileEdits]
    conflicts: Sequence[Conflict] = ()


@dataclass(frozen=True, slots=True)
class Flaw:
    """One problem. `text` says what is wrong, and `advice` what to do where no repair is certain.

    `evidence` holds lines to show, each after a short label such as its number.
    """

    kind: FlawKind
    text: str
    line: int | None = None
    advice: str = ""
    evidence: Sequence[tuple[str, str]] = ()
    repairs: Sequence[Repair] = ()

    def __str__(self) -> str:
        place = f", line {self.line}" if self.line else ""
        return one_line(f"{self.kind}{place}: {self.text}")


@dataclass(slots=True)
class Row:
    """A file, or without a `path` what recall itself gives the agent.

    `tokens` is what the agent gets, or for a file that it never loads what it misses. `depth`
    counts the imports that lead here, and `file` is how the agent's table came across it.
    """

    name: str
    path: Path | None
    when: When
    reason: str
    tokens: int
    text: str = ""
    depth: int = 0
    file: LoadedFile | None = None
    part: Part = Part.PROJECT
    flaws: list[Flaw] = field(default_factory=list)

    @property
    def shown_name(self) -> str:
        return masked_line(self.name)  # it is cut to fit

    @property
    def label(self) -> str:
        """The name, indented under the file that imports it."""
        return "  " * max(self.depth - 1, 0) + "└ " * bool(self.depth) + self.shown_name

    @property
    def real_path(self) -> Path:
        return self.file.path if self.file else Path(os.path.realpath(self.path or ""))

    def add(self, flaw: Flaw) -> None:
        insort(self.flaws, flaw, key=lambda each: each.line or 0)

    @property
    def cut_after_line(self) -> int | None:
        return self.file.cut_after_line if self.file and self.when is not When.NEVER else None


@dataclass(slots=True)
class AgentReport:
    """`in_use` says that this user or this project has settings for the agent."""

    agent: Agent
    in_use: bool
    rows: list[Row]

    @property
    def loaded(self) -> list[Row]:
        """The files that it loads, at the start or on demand."""
        return [row for row in self.rows if row.path and row.when is not When.NEVER]

    def tokens(self, when: When) -> int:
        return sum(row.tokens for row in self.rows if row.when is when)

    @property
    def flaw_count(self) -> int:
        return sum(len(row.flaws) for row in self.rows)

    @property
    def totals(self) -> str:
        later = self.tokens(When.ON_DEMAND)
        parts = (
            f"{about(self.tokens(When.START))} tokens at the start",
            f"~{later:,} on demand" if later else "",
            count(self.flaw_count, "problem") if self.flaw_count else "no problems",
        )
        return ", ".join(filter(None, parts))

    def to_json(self) -> list[dict[str, object]]:
        return [
            {
                "agent": self.agent.name,
                "path": row.path and str(row.path),
                "when": row.when.value,
                "reason": one_line(row.reason if row.path else f"{row.name}: {row.reason}"),
                "tokens": row.tokens,
                "cut_after_line": row.cut_after_line,
                "problems": list(map(str, row.flaws)),
            }
            for row in self.rows
        ]

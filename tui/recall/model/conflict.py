"""Conflicts: what an entry says, set against what the code or another entry shows."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any


class ConflictType(StrEnum):
    STALE = "stale"
    INCONSISTENT = "inconsistent"
    AMBIGUOUS = "ambiguous"


class Severity(StrEnum):
    """High would cause a wrong decision, medium confuses. Anything lower is not reported."""

    HIGH = "high"
    MEDIUM = "medium"


class Trust(StrEnum):
    """Which side of a conflict to believe."""

    SOURCE_CODE = "source code"
    MEMORY_BANK = "memory bank"
    HUMAN = "needs human review"


class ConflictKind(StrEnum):
    """The check that found a conflict."""

    FILE_DELETED = "file deleted"
    FILE_RENAMED = "file renamed"
    SYMBOL_GONE = "symbol gone"
    SYMBOL_MOVED = "symbol moved"
    DEPENDENCY_DROPPED = "dependency dropped"
    VERSION_CHANGED = "version changed"
    COMMAND_GONE = "command gone"
    BRANCH_MERGED = "branch merged"
    MOMENT = "moment"
    DUPLICATE = "duplicate"
    CONTRADICTION = "contradiction"
    SEVERAL_PLACES = "several places"
    NO_POINTER = "no pointer"

    @property
    def type(self) -> ConflictType:
        if self in (ConflictKind.SEVERAL_PLACES, ConflictKind.NO_POINTER):
            return ConflictType.AMBIGUOUS
        if self in (ConflictKind.DUPLICATE, ConflictKind.CONTRADICTION):
            return ConflictType.INCONSISTENT
        return ConflictType.STALE


@dataclass(frozen=True, slots=True)
class Fix:
    """A replacement that makes the entry true again."""

    old: str
    new: str

    def __str__(self) -> str:
        return f"{_unmarked(self.old)} with {_unmarked(self.new)}"


def _unmarked(words: str) -> str:
    """Drop the Markdown between a name and its version, as in `Python:** 3.9`."""
    is_version = re.search(r"[\s*`|]\W*v?\d[\d.x+]*$", words)
    return (
        " ".join(re.sub(r"[*`|]|__", " ", words).split()).replace(" :", ":")
        if is_version
        else words
    )


@dataclass(frozen=True, slots=True, kw_only=True)
class Conflict:
    """One finding of the check.

    `key` identifies it within its entry, stays the same between runs and holds no text. Of two
    entries, `entry_id` is the one to give up and `other_id` the one to trust. A passage that is not
    in the store has no `entry_id`.

    `memory_path` has the line of the statement itself, and `name` is the path, symbol, package or
    command in it that is wrong. `copies` are the same finding in other places: the store keeps
    each by itself, and `merge_copies` joins them for a list.
    """

    kind: ConflictKind
    key: str
    severity: Severity
    description: str
    entry_id: int | None
    memory_path: str
    memory_says: str
    source_path: str
    source_shows: str
    trust_source: Trust
    minimal_fix: str
    other_id: int | None = None
    fix: Fix | None = None
    name: str = ""
    copies: "tuple[Conflict, ...]" = ()

    @property
    def with_copies(self) -> "tuple[Conflict, ...]":
        return (self, *self.copies)

    @property
    def in_file(self) -> bool:
        """Whether the statement stands in a mirrored file, and not only in the store."""
        return not self.memory_path.startswith("recall:#")

    @property
    def other_places(self) -> list[str]:
        """List the copies' files and lines."""
        return list(dict.fromkeys(copy.memory_path for copy in self.with_copies))[1:]

    @property
    def type(self) -> ConflictType:
        return self.kind.type

    @property
    def high(self) -> bool:
        return self.severity is Severity.HIGH

    def to_json(self) -> dict[str, Any]:
        """Return the published keys, as plain values."""
        return {
            "type": self.type.value,
            "severity": self.severity.value,
            "description": self.description,
            "entry_id": self.entry_id,
            "memory_path": self.memory_path,
            "memory_says": self.memory_says,
            "source_path": self.source_path,
            "source_shows": self.source_shows,
            "trust_source": self.trust_source.value,
            "minimal_fix": self.minimal_fix,
            **({"copies": self.other_places} if self.other_places else {}),
        }


def split_location(location: str) -> tuple[str, int | None]:
    """Split `AGENTS.md:14` into its file and line. `recall:#12` has no line."""
    file, _, line = location.rpartition(":")
    return (file, int(line)) if line.isascii() and line.isdigit() else (location, None)


def worst_first(conflict: Conflict) -> tuple[bool, int, str, int, str]:
    """Return the key by which every list of conflicts is sorted."""
    file, line = split_location(conflict.memory_path)
    return not conflict.high, conflict.entry_id or 0, file, line or 0, conflict.description


def merge_copies(found: Iterable[Conflict]) -> list[Conflict]:
    """List conflicts worst first, with those about one text in several files as one."""
    groups: dict[object, list[Conflict]] = {}
    for conflict in sorted(found, key=_most_visible_first):
        in_a_file = conflict.other_id is None and conflict.in_file
        same = (conflict.kind, conflict.description, conflict.memory_says)
        groups.setdefault(same if in_a_file else id(conflict), []).append(conflict)
    merged = (replace(first, copies=tuple(rest)) for first, *rest in groups.values())
    return sorted(merged, key=worst_first)


def _most_visible_first(conflict: Conflict) -> tuple[object, ...]:
    return not conflict.high, conflict.memory_path.count("/"), *worst_first(conflict)

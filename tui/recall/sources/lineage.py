"""An entry's lineage: every value that each of its parts has had, as hashes.

Comparing two lineages tells an older copy from a newer one, and both from copies that were changed
apart, in whatever order git presents them. A part is a field, a tag or a link.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import Enum, auto

# The hash of each part that an entry has now. Tags, links, pin and archiving have the value `yes`.
Marks = Mapping[str, str]

ABSENT = "no"
_PART = re.compile(r"([\w-]{1,20})=((?:\w{1,16}(?:\.[0-9]{1,9})?,?)++)", re.ASCII)


class Order(Enum):
    """How their value of a part stands to ours."""

    SAME = auto()
    OLDER = auto()
    NEWER = auto()
    APART = auto()


@dataclass(frozen=True, slots=True)
class Versions:
    """The values of one part, each with the number of the last version that had it.

    The numbers tell a value that was brought back on purpose from an old copy of it.
    """

    current: str
    numbers: Mapping[str, int]

    def then(self, value: str) -> "Versions":
        if value == self.current:
            return self
        return Versions(value, {**self.numbers, value: max(self.numbers.values(), default=0) + 1})

    def joined(self, other: "Versions") -> "Versions":
        """Keep the current value, and count all of the other's as past."""
        later = {v: n for v, n in other.numbers.items() if n > self.numbers.get(v, 0)}
        return Versions(self.current, {**self.numbers, **later})

    def order(self, theirs: "Versions") -> Order:
        if self.current == theirs.current:
            return Order.SAME
        is_older, is_newer = self._has_had(theirs), theirs._has_had(self)
        if is_older and is_newer:  # both settled the same conflict, and must now agree on one way
            is_newer = theirs._rank() > self._rank()
        elif not (is_older or is_newer):
            if ABSENT not in (self.current, theirs.current):
                return Order.APART
            is_newer = self.current == ABSENT  # a change outlives a removal
        return Order.NEWER if is_newer else Order.OLDER

    def _has_had(self, other: "Versions") -> bool:
        return self.numbers.get(other.current, 0) >= other.numbers.get(other.current, 0)

    def _rank(self) -> tuple[int, str]:
        return sum(self.numbers.values()), self.current


NEVER_SET = Versions(ABSENT, {})
Lineage = Mapping[str, Versions]


def begin(marks: Marks, former: Iterable[Marks] = ()) -> Lineage:
    """Start a lineage. All that came before is version 1, so that all stores start alike."""
    numbers: dict[str, dict[str, int]] = {}
    for version in (marks, *former):
        for part, value in version.items():
            numbers.setdefault(part, {})[value] = 1
    return {
        part: Versions(marks[part], had) if part in marks else Versions(ABSENT, had | {ABSENT: 2})
        for part, had in numbers.items()
    }


def advance(lineage: Lineage, marks: Marks) -> Lineage:
    """Give a new version to each part that has been changed since."""
    return {
        part: lineage.get(part, NEVER_SET).then(marks.get(part, ABSENT))
        for part in {*lineage, *marks}
    }


def edited(lineage: Lineage, marks: Marks) -> set[str]:
    """Name the parts whose values are not those at which the lineage ends."""
    parts = {*lineage, *marks}
    return {p for p in parts if lineage.get(p, NEVER_SET).current != marks.get(p, ABSENT)}


def write_lineage(lineage: Lineage) -> str:
    """Write one line, as in `pinned=yes summary=9f8e7d6c.2,0a1b2c3d`: the current value first."""

    def values(versions: Versions) -> str:
        numbers = versions.numbers
        ranked = sorted(numbers, key=lambda value: (value != versions.current, value))
        return ",".join(v if numbers[v] == 1 else f"{v}.{numbers[v]}" for v in ranked)

    return " ".join(f"{part}={values(lineage[part])}" for part in sorted(lineage))


def read_lineage(line: str) -> Lineage | None:
    """Read that line. A missing or damaged one gives None, since half a lineage would mislead."""
    lineage = {}
    for word in line.split():
        if not (found := _PART.fullmatch(word)):
            return None
        values = [value.partition(".") for value in found[2].split(",") if value]
        numbers = {value: int(number or 1) or 1 for value, _, number in values}
        lineage[found[1]] = Versions(values[0][0], numbers)
    return lineage if {"topic", "summary"} <= lineage.keys() else None

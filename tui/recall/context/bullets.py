"""Writing one entry as a bullet of the context summary.

An entry that was written into the store takes one line. A mirrored entry keeps its lists and code,
and can be cut between the units of its outline.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from recall.context.budget import Budget
from recall.model.entry import Entry
from recall.model.outline import Outline, OutlinePart, Shape, Unit
from recall.model.secrets import masked_line
from recall.model.text import shorten
from recall.system.files import short_path
from recall.text.overlap import SeenText, is_qualifying_heading, normalized
from recall.text.rule_syntax import ON_REQUEST

CONFLICT_MARK = "[conflict: may be outdated]"

_FILE_TITLE = re.compile(r"\.md\b|\b(?:Instructions|Memory)(?:$| for | - )")
_SHOWN_TAGS = 8
_SHOWN_GLOBS = 6
_MAX_TOPIC = 160
_MAX_FINDING = 160
# A shorter text, such as a command alone, may mean something else in another place.
_MIN_DISTINCTIVE = 40


class OpenConflict(NamedTuple):
    """A conflict to warn of. `says` quotes the entry, and `finding` is what the code shows."""

    high: bool
    says: str
    finding: str


def one_line_bullet(entry: Entry, conflicts: Sequence[OpenConflict], budget: Budget) -> str:
    """Put an entry on one line, as specwright does, shortened to fit the budget."""
    # Masked before it is cut, since half a secret is no longer recognised.
    topic, summary, tags = map(masked_line, (entry.topic, entry.summary, _tags(entry)))
    warning = f" {CONFLICT_MARK}" if any(conflict.high for conflict in conflicts) else ""
    line = f"- **{topic}** ({tags}): {summary}{warning}"
    length = min(len(line), int(budget.tokens) * 8)
    while length > 10 and not budget.holds(line):
        length = int(length * 0.85)
        head = f"- **{shorten(topic, max(length // 2, 20))}**"
        head += f" ({shorten(tags, max(length // 4, 20))}): "
        rest = shorten(summary, max(length - len(head), 10))
        line = f"{head}{rest} (shortened, see #{entry.id}){warning}"
    return line


def _tags(entry: Entry) -> str:
    return ", ".join(entry.tags[:_SHOWN_TAGS]) or "untagged"


@dataclass(frozen=True)
class MirrorBullet:
    """The bullet of a mirrored entry. `root` is its project's folder, if that is here."""

    entry: Entry
    outline: Outline
    conflicts: Sequence[OpenConflict]
    root: Path | None

    @cached_property
    def title(self) -> str:
        return masked_line(self.entry.topic).partition(" · ")[0]

    @property
    def source_text(self) -> str:
        return "\n".join((self.title, *map(_text_of, self.outline.units)))

    @property
    def items(self) -> set[bytes]:
        """Return a key for each list item, made of its words, its lead-in and its heading."""
        return {
            self._item_key(unit, part) for unit in self.outline.units for part in _list_items(unit)
        }

    def without(
        self, seen: Sequence[SeenText], items: Collection[bytes] = ()
    ) -> "MirrorBullet | None":
        """Remove the units that are whole in one of `seen`, and the list items among `items`.

        Return None if nothing is left.
        """
        units = self.outline.units
        if not units or not any(seen):
            return self
        texts = list(map(_text_of, units))
        is_short = sum(map(len, texts)) < _MIN_DISTINCTIVE
        if is_short or is_qualifying_heading(self.title):
            texts[0] = f"{self.title}\n{texts[0]}"
        is_repeat = [any(text in other for other in seen) for text in texts]
        if all(is_repeat):
            return None
        kept = [
            []
            if repeated and len(_text_of(unit)) >= _MIN_DISTINCTIVE
            else self._without_items(unit, items)
            for unit, repeated in zip(units, is_repeat, strict=True)
        ]
        if kept == units:
            return self
        essential = sum(map(bool, kept[: self.outline.essential]))
        rest = Outline([*filter(None, kept)], max(essential, 1), whole=False)
        return replace(self, outline=rest) if rest.units else None

    def _without_items(self, unit: Unit, items: Collection[bytes]) -> Unit:
        listed = _list_items(unit) if items else []
        new = [part for part in listed if self._item_key(unit, part) not in items]
        return unit if new == listed else new and unit[: -len(listed)] + new

    def _item_key(self, unit: Unit, part: OutlinePart) -> bytes:
        lead_in = "" if unit[0].shape == Shape.ITEM else unit[0].text
        return normalized(f"{self.title}\n{lead_in}\n{part.text}")

    def fitting_units(self, usual: Budget, most: Budget) -> int:
        """Count the units to show, or none if no useful start fits.

        They keep within `usual`, but go up to `most` for the first words and the essential units.
        """
        units, usual = self.outline.units, usual.capped_by(most)
        if usual.holds(self.text(len(units))):
            return len(units)
        best = shown = 0
        for count, unit in enumerate(units, 1):
            needed = count <= self.outline.essential or shown < _MIN_DISTINCTIVE * 2
            if not (most if needed else usual).holds(self.text(count)):
                break
            shown += sum(len(part.text) for part in unit)
            best = count if shown >= _MIN_DISTINCTIVE or count == len(units) else 0
        return best

    def text(self, count: int) -> str:
        """Write the bullet with its first `count` units."""
        parts = [part for unit in self._annotated_units[:count] for part in unit]
        is_cut = count < len(self._annotated_units) or not self.outline.whole
        return bullet(self._head, parts, self._pointer if is_cut else "")

    @cached_property
    def _pointer(self) -> str:
        return pointer_to(self.entry, self.root)

    @cached_property
    def _head(self) -> str:
        head = f"- **{short_topic(self.entry)}** ({masked_line(_tags(self.entry))}):"
        if any(conflict.high and not self._locate(conflict) for conflict in self.conflicts):
            head += f" {CONFLICT_MARK}"
        if scope := self.entry.origin and self.entry.origin.scope:
            head += f" For {_describe_scope(masked_line(scope))}:"
        return head

    @cached_property
    def _annotated_units(self) -> list[Unit]:
        """Copy the units, with each finding right after the statement that it is about."""
        units = [list(unit) for unit in self.outline.units]
        for conflict in self.conflicts:
            if place := self._locate(conflict):
                shape, text = units[place[0]][place[1]]
                finding = shorten(masked_line(conflict.finding), _MAX_FINDING)
                own_line = shape in (Shape.CODE, Shape.BOX) or text.endswith(("```", "~~~"))
                marked = text + ("\n" if own_line else " ") + f"{CONFLICT_MARK} {finding}"
                units[place[0]][place[1]] = OutlinePart(shape, marked)
        return units

    def _locate(self, conflict: OpenConflict) -> tuple[int, int] | None:
        """Find the unit and the part that a conflict quotes."""
        quoted = normalized(conflict.says.strip("…"))
        for number, unit in enumerate(self.outline.units):
            for index, part in enumerate(unit):
                if quoted and quoted in normalized(part.text):
                    return number, index
        return None


def bullet(head: str, parts: Sequence[OutlinePart], pointer: str = "") -> str:
    """Write the parts after a bullet's head, on further lines that are indented."""
    lines = [head]
    for before, part in zip((None, *parts), parts, strict=False):
        first, *more = part.text.split("\n")
        if before is None and part.shape == Shape.PARAGRAPH:
            lines[0] += f" {first}"
        else:
            lines += ["", first] if before and _needs_a_gap(before, part) else [first]
        lines += more
    if pointer and (not parts or parts[-1].shape == Shape.PARAGRAPH):
        lines[-1] += f" {pointer}"
    elif pointer:
        lines += [pointer] if parts[-1].shape == Shape.CODE else ["", pointer]
    return "\n".join((lines[0], *(line and f"  {line}" for line in lines[1:])))


def whole_bullet(head: str, units: Sequence[Unit]) -> str:
    """Write a bullet that opens with `head` and keeps the shape of all these units."""
    return bullet(head, [part for unit in units for part in unit])


def short_topic(entry: Entry) -> str:
    """Give the topic without the heading above it, if that only names the file."""
    topic = masked_line(entry.topic)
    title, _, above = topic.partition(" · ")
    return shorten(topic if above and not _FILE_TITLE.search(above) else title, _MAX_TOPIC)


def pointer_to(entry: Entry, root: Path | None) -> str:
    """Say where the rest of an entry is."""
    if entry.origin is None:
        return f"(more: #{entry.id})"
    path, line = Path(entry.origin.path), entry.origin.line
    is_inside = root and path.is_relative_to(root)
    name = path.relative_to(root).as_posix() if root and is_inside else short_path(path)
    return f"(more: {masked_line(f'{name}:{line}' if line else name)}, #{entry.id})"


def _describe_scope(scope: str) -> str:
    if scope.startswith(ON_REQUEST):
        return scope
    globs = [f"`{glob}`" for glob in scope.split(", ") if not glob.startswith("!")]
    excluded = [f"`{glob[1:]}`" for glob in scope.split(", ") if glob.startswith("!")]
    words = ", ".join(globs[:_SHOWN_GLOBS]) + (" and more" if len(globs) > _SHOWN_GLOBS else "")
    return f"{words}, except {', '.join(excluded)}" if excluded else words


def _text_of(unit: Unit) -> str:
    return "\n".join(part.text for part in unit)


def _list_items(unit: Unit) -> Unit:
    """Return the items of a unit that is one list, with or without a lead-in."""
    listed = [part for part in unit if part.shape == Shape.ITEM]
    return listed if listed in (unit, unit[1:]) else []


def _needs_a_gap(before: OutlinePart, part: OutlinePart) -> bool:
    """Tell whether Markdown would read the two as one block without a blank line."""
    if before.shape in (Shape.HEADING, Shape.CODE):
        return False
    return before.shape == Shape.BOX or part.shape in (Shape.PARAGRAPH, Shape.HEADING, Shape.BOX)

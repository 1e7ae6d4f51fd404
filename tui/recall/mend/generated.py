"""Telling which lines of a file a tool generates, and so would overwrite after we mended them."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from recall.mend.change import CannotMend
from recall.model.secrets import masked_line
from recall.sources.protocol import Unreadable
from recall.sources.readers.files import read_text
from recall.system.files import short_path
from recall.system.links import leaving_link
from recall.text.markdown_lines import lines_with_code_flag, split_raw_front_matter

_HEADER_LINES = 8
_COMMENT = re.compile(r"^[ \t]*<!--(.*?)-->", re.DOTALL | re.MULTILINE)
_DO_NOT_EDIT = r"(?:do not|don.t|never) (?:manually |hand-)?(?:edit|modify)"
_GENERATED = r"(?:auto(?:matically)?[- ]?)?generated"
_SAID_IN_A_COMMENT = re.compile(
    rf"(?i){_DO_NOT_EDIT}|@generated|auto(?:matically)?[- ]?generated|generated (?:by|from|file)\b"
)
# In prose it must speak of this very file: "Do not edit generated code" is an ordinary rule.
_SAID_IN_PROSE = re.compile(
    rf"(?i)\bthis (?:file|document) (?:is|was|has been) {_GENERATED}\b"
    rf"|{_DO_NOT_EDIT} this (?:file|document)(?! without| unless)"
    rf"|^\W*(?:{_GENERATED}(?: file| (?:by|from) .*?)?\W+)?{_DO_NOT_EDIT}"
    r"(?: directly| manually| by hand)?"
    r"(?:\W*$|\W+(?:this file is )?(?:auto-?)?generated (?:by|from))"
    r"|^\W*auto-?generated (?:by|from)\b"
)
_OPENING, _CLOSING = {"begin", "start"}, {"end"}
# A memory bank's "machine" block is an agent's own writing, and has no source to mend instead.
_WRITTEN_IN_PLACE = {"user", "manual", "custom", "ignore", "region", "machine"}
_RULER_SOURCE = re.compile(r"<!-- Source: (\S*\.ruler/.+?) -->")
# A tool, the folder of its sources, and the command that writes the agents' files from them.
_TOOLS = (("ruler", ".ruler", "ruler apply"), ("rulesync", ".rulesync/rules", "rulesync generate"))
_SHORTEST_TELLING_LINE = 12


class _Block(NamedTuple):
    first: int
    last: int
    marker: str


class Generators:
    """What writes a file, or parts of it."""

    def __init__(self, path: Path, lines: Sequence[str]) -> None:
        self._path, self._lines = path, lines

    def refuse(self, numbers: Sequence[float]) -> None:
        """Raise CannotMend, naming the place to mend, if one of these lines is generated."""
        name = short_path(self._path)
        if found := self._source_of(numbers):
            tool, source, command = found
            raise CannotMend(f"{tool} generates {name}: mend {source}, then run '{command}'.")
        if self._header:
            raise CannotMend(
                f'{name} says "{masked_line(self._header, 160)}": mend what it is generated from.'
            )
        for first, last, marker in self._blocks:
            if any(first <= number <= last for number in numbers):
                raise CannotMend(
                    f"Lines {first} to {last} of {name} are a tool's block, "
                    f"{masked_line(marker, 60)}: mend them in the tool that writes it."
                )

    def _source_of(self, numbers: Sequence[float]) -> tuple[str, str, str] | None:
        """Find the tool, the source file and the command behind these lines."""
        if named := self._named_sources:
            above = [source for number, source in named if number <= max(numbers, default=0)]
            return "ruler", above[-1] if above else named[0][1], _TOOLS[0][2]
        wanted = {self._lines[int(n) - 1].strip() for n in numbers if 1 <= n <= len(self._lines)}
        best = max(self._copied_sources, key=lambda found: len(wanted & found[1]), default=None)
        return best[0] if best else None

    @cached_property
    def _named_sources(self) -> list[tuple[int, str]]:
        return [(n, m[1]) for n, line in self._prose if (m := _RULER_SOURCE.fullmatch(line))]

    @cached_property
    def _copied_sources(self) -> list[tuple[tuple[str, str, str], set[str]]]:
        """List the generators' sources most of whose lines stand in this file, with those lines."""
        own, found = {line.strip() for line in self._lines}, []
        for folder in self._path.parents:
            for tool, place, command in _TOOLS:
                if self._path.is_relative_to(folder / place):
                    return []
                for source in sorted((folder / place).rglob("*.md")):
                    if leaving_link(folder, source):
                        continue
                    name, lines = source.relative_to(folder).as_posix(), _telling_lines(source)
                    if 2 * len(lines & own) > len(lines):
                        found.append(((tool, name, command), lines))
            if (folder / ".git").exists():
                break
        return found

    @cached_property
    def _prose(self) -> list[tuple[int, str]]:
        """The lines outside code that hold anything, with their numbers."""
        flagged = enumerate(lines_with_code_flag("\n".join(self._lines)), 1)
        return [(n, line.strip()) for n, (line, is_code) in flagged if line.strip() and not is_code]

    @cached_property
    def _header(self) -> str:
        """The words at the top which say that the whole file is generated, if any do."""
        text = "\n".join(self._lines)
        front, body = split_raw_front_matter(text)
        body_start = text.count("\n", 0, len(text) - len(body))
        top = [
            line
            for number, line in self._prose
            if number > body_start and not any(b.first <= number <= b.last for b in self._blocks)
        ]
        # What follows a second heading is about that section.
        headings = [index for index, line in enumerate(top) if line.startswith("##")]
        top = top[: min([_HEADER_LINES, *headings])]
        comments = [line for line in front.split("\n") if line.startswith("#")]
        comments += _COMMENT.findall("\n".join(top) + "-->")
        said = (
            *filter(_SAID_IN_A_COMMENT.search, comments),
            *(line for line in top if _SAID_IN_PROSE.search(line[:500])),
        )
        return said[0].strip("#> ") if said else ""

    @cached_property
    def _blocks(self) -> list[_Block]:
        return list(_marked_blocks(self._prose))


def _marked_blocks(prose: list[tuple[int, str]]) -> Iterator[_Block]:
    """Pair comments such as `<!-- BEGIN x -->` and `<!-- END x -->`, or `<!-- x:start -->`."""
    opened: list[tuple[int, str, set[str]]] = []
    for number, line in prose:
        if not (line.startswith("<!--") and line.endswith("-->")):
            continue
        words = set(re.findall(r"[a-z0-9]+", line.lower()))
        if words & _OPENING:
            opened.append((number, line, words))
        elif words & _CLOSING:
            name = words - _CLOSING
            if begun := next((each for each in reversed(opened) if name <= each[2]), None):
                opened.remove(begun)
                if not name & _WRITTEN_IN_PLACE:
                    yield _Block(begun[0], number, begun[1])


def _telling_lines(source: Path) -> set[str]:
    try:
        body = split_raw_front_matter(read_text(source))[1]
    except (OSError, Unreadable):
        return set()
    lines = map(str.strip, body.split("\n"))
    return {line for line in lines if len(line) >= _SHORTEST_TELLING_LINE}

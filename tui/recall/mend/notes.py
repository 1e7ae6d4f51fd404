"""A Markdown file under edit, and the lines in it that an entry mirrors."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from recall.mend.change import CannotMend, FileChange
from recall.mend.editing import EditedFile
from recall.model.entry import Draft
from recall.model.private_blocks import closed_up, private_spans
from recall.model.text import storable
from recall.sources.protocol import Record
from recall.system.files import short_path
from recall.text import markdown
from recall.text.decoding import decode
from recall.text.markdown import Section
from recall.text.markdown_lines import comment_spans, heading_level
from recall.text.purpose import is_hard_rule

TITLE_KEYS, DESCRIPTION_KEYS = ("title", "name", "topic"), ("description", "summary")
_SAYS_NOTHING = re.compile(r"\s*(?:([-*_])(?:\s*\1){2,}\s*|</[\w-]+>\s*)?")
_LONE_TAG = re.compile(r"\s*<(/?)([A-Za-z][\w-]*)(?: [^<>]*)?>\s*")


class NoteEdit:
    """An `EditedFile` that knows its Markdown, and tidies up around what is dropped from it.

    A `disposable` file is deleted once nothing is left of it.
    """

    def __init__(self, path: Path, *, disposable: bool = False) -> None:
        self.file, self._disposable = EditedFile(path), disposable
        document = markdown.parse(decode(self.file.before or b"").lstrip("\ufeff"))
        self.front, self.body_line = document.front, document.line
        # What agents get of the body, and what readers get: that leaves out what recall wrote.
        self._said = self._numbered(markdown.without_comments(document.body))
        read = markdown.without_comments(markdown.without_generated(document.body))
        self.visible = self._numbered(read)
        self.headings = [each for each in markdown.sections(read, document.line) if each.level]
        self._dropped: set[int] = set()
        self._given_up: set[int] = set()
        self.lost_its_opening = False

    def _numbered(self, body: str) -> dict[int, str]:
        lines = body.removesuffix("\x1a").split("\n")
        return dict(zip(range(self.body_line, len(self.file.lines) + 1), lines, strict=False))

    @property
    def name(self) -> str:
        return short_path(self.file.path)

    def is_blank(self, number: int) -> bool:
        return not self.file.lines[number - 1].strip()

    @cached_property
    def private(self) -> list[range]:
        """The lines of each `<private>` block. Blocks that share a line count as one."""
        text, found = "\n".join(self.file.lines), list[range]()
        for start, end, _ in private_spans(text):
            first, last = (text.count("\n", 0, at) + 1 for at in (start, end))
            first = found.pop().start if found and first in found[-1] else first
            found.append(range(first, last + 1))
        return found

    def comment_before(self, number: int) -> str:
        """Return the comment, or the end of one, that stands before a line's text."""
        line, shown = self.file.lines[number - 1], self.visible.get(number, "")
        start, end, _ = line.partition("-->")
        return start + end if end and shown.count("-->") < line.count("-->") else ""

    @cached_property
    def comments(self) -> dict[int, list[str]]:
        """The comments outside code, cut into the pieces that stand on each line."""
        body = "\n".join(self.file.lines[self.body_line - 1 :])
        found: dict[int, list[str]] = {}
        first, counted = self.body_line, 0
        for start, end in comment_spans(body):
            first, counted = first + body.count("\n", counted, start), start
            for number, piece in enumerate(body[start:end].split("\n"), first):
                found.setdefault(number, []).append(piece)
        return found

    def reworded(self, number: int, reword: Callable[[str], str]) -> str:
        """Return a line as it is planned, with a change to what stands outside its comments."""
        done, rest = "", self.file.planned(number)[0]
        for piece in filter(None, self.comments.get(number, ())):
            words, comment, rest = rest.partition(piece)
            done += reword(words) + comment
        return done + reword(rest)

    def heading_lines(self, heading: Section) -> range:
        is_underlined = not self.visible[heading.line].lstrip().startswith("#")
        return range(heading.line, heading.line + 1 + is_underlined)

    def field_lines(self, keys: Sequence[str]) -> range:
        """Find the lines of the front matter key whose value a reader takes."""
        key = next((key for key in keys if self.front.get(key)), None)
        pattern = re.compile(rf"""(\s*)["']?{key}["']?\s*[:：]""", re.IGNORECASE)
        front = self.file.lines[: self.body_line - 1] if key else []
        starts = [(len(m[1]), at) for at, line in enumerate(front) if (m := pattern.match(line))]
        if not starts:
            return range(0)
        indent, start = min(starts)
        last = start
        for at, line in enumerate(front[start + 1 :], start + 1):
            if line[: indent + 1].strip():
                break
            last = at if line.strip() else last
        return range(start + 1, last + 2)

    def set_field(self, keys: Sequence[str], value: str) -> None:
        lines = self.field_lines(keys)
        key, old = re.split("(?<=[:：])", self.file.lines[lines[0] - 1], maxsplit=1)
        written = yaml_text(value, quoted=old.lstrip().startswith(("'", '"')))
        self.file.replace(lines[0], lines[-1], [f"{key} {written}"])

    def drop(self, numbers: Iterable[int], heading: Section | None = None) -> None:
        """Remove these lines, and `heading` unless something else is left under it."""
        chosen = [number for number in numbers if not self.is_blank(number)]
        self._check_private(chosen)
        self.file.check_writable([*chosen, *(self.heading_lines(heading) if heading else ())])
        self._dropped.update(chosen)
        self._given_up.add(heading.line if heading else 0)

    def keeps(self, number: int) -> bool:
        return number not in self._dropped and not self.is_deleted

    def _check_private(self, numbers: Sequence[int]) -> None:
        """Refuse to take private sections along: no entry shows that they are there."""
        for block in (block for block in self.private if any(n in block for n in numbers)):
            if any(heading_level(self.file.lines[number - 1]) for number in block):
                raise CannotMend(
                    f"The `<private>` block at line {block.start} of {self.name} holds other "
                    "sections: edit the file itself."
                )

    @property
    def is_deleted(self) -> bool:
        """Front matter, comments and bare headings keep a file, unless its own entry goes."""
        if not (self._disposable and self._given_up):
            return False
        if not self.lost_its_opening:
            gone = self._with_emptied_headings()
            bare = any(each.line not in gone and each is not self.title for each in self.headings)
            if bare or self.comments or self.front.text(*DESCRIPTION_KEYS):
                return False
        headings = {number for each in self.headings for number in self.heading_lines(each)}
        rules = (each for each in self.headings[1:] if self._is_rule(each))
        gone = self._dropped | headings
        return not any(rules) and not self._says_anything(self._said, self._said, gone)

    def change(self) -> FileChange:
        if self.is_deleted:
            self.file.delete()
        elif self._given_up:
            gone = self._with_emptied_headings()
            for number in gone:
                kept = self.comments.get(number)
                self.file.replace(number, number, [" ".join(kept)] if kept else [])
            for number in self._spare_blanks(gone):
                self.file.remove(number)
        return self.file.change()

    @staticmethod
    def _says_anything(text: dict[int, str], numbers: Iterable[int], gone: set[int]) -> bool:
        lines = (text.get(number, "") for number in numbers if number not in gone)
        return any(not _SAYS_NOTHING.fullmatch(line) for line in lines)

    def _is_rule(self, heading: Section) -> bool:
        """Tell whether a heading, such as "Never push to main", says something by itself."""
        is_going = heading.line in self._given_up or heading.line in self._dropped
        return not is_going and is_hard_rule(heading.title)

    def _with_emptied_headings(self) -> set[int]:
        gone, ends = set(self._dropped), dict.fromkeys(range(1, 7), len(self.file.lines) + 1)
        for heading in reversed(self.headings):
            own = self.heading_lines(heading)
            under = range(own.stop, ends[heading.level])
            ends |= dict.fromkeys(range(heading.level, 7), heading.line)
            is_emptied = heading.line in self._given_up or not gone.isdisjoint(under)
            stays = heading is self.title or self._is_rule(heading)
            if is_emptied and not stays and not self._says_anything(self.visible, under, gone):
                try:
                    self.file.check_writable(own)
                except CannotMend:
                    continue
                gone.update(own)
        return gone

    def _spare_blanks(self, gone: set[int]) -> Iterator[int]:
        """Yield the empty lines around removed ones, but for those that part what stays."""
        run: list[int] = []
        end = len(self.file.lines) + 1
        for number in range(1, end + 1):
            is_gone = number in gone and number not in self.comments
            if number < end and (is_gone or self.is_blank(number)):
                run.append(number)
                continue
            if removed := [each for each in run if each in gone]:
                above, below = range(run[0], removed[0]), range(removed[-1] + 1, number)
                kept = range(0) if number == end or run[0] == 1 else above or below
                yield from (each for each in run if each not in gone and each not in kept)
            run = []

    @cached_property
    def as_stored(self) -> dict[int, str]:
        """The visible lines, stripped, as an entry would hold them."""
        lines = dict(self.visible)
        for block in (block for block in self.private if block.start in lines):
            joined = closed_up("\n".join(lines.get(number, "") for number in block))
            lines |= dict.fromkeys(block, "") | {block.start: joined}
        return {number: storable(line).strip() for number, line in lines.items()}

    @cached_property
    def title(self) -> Section | None:
        """The heading of the whole note."""
        top = [heading for heading in self.headings if heading.level == 1]
        return top[0] if len(top) == 1 and top[0] is self.headings[0] else None


def yaml_text(value: str, *, quoted: bool = False) -> str:
    """Write a text as a YAML value, in quotes unless it needs none."""
    is_plain = re.fullmatch(r"[^\W\d_].*[^\s:]", value) and not re.search(r":\s|\s#", value)
    is_word = value.lower() in ("true", "false", "yes", "no", "on", "off", "null")
    if is_plain and value.isprintable() and not (quoted or is_word):
        return value
    return json.dumps(value, ensure_ascii=False)


@dataclass(frozen=True, slots=True)
class Passage:
    """Where a record stands in its note. `draft` and `text` hold the real values of secrets.

    `numbers` has the line number of each line of `text`, or 0 for an empty one that stands for
    something else, such as a comment. The `opening` passage has the note's title and description.
    """

    note: NoteEdit
    draft: Draft
    text: str
    numbers: Sequence[int]
    heading: Section | None
    opening: bool

    @property
    def lines(self) -> list[str]:
        return self.text.split("\n") if self.text else []

    @property
    def description(self) -> str:
        return self.note.front.text(*DESCRIPTION_KEYS) if self.opening else ""

    @property
    def every_line(self) -> list[int]:
        """The numbers of the lines of its text, its heading and its front matter."""
        found = [*self.numbers, self.heading.line if self.heading else 0]
        for keys in (TITLE_KEYS, DESCRIPTION_KEYS) if self.opening else ():
            found += self.note.field_lines(keys)
        return sorted(filter(None, found))

    def index_of(self, name: str, near: int) -> int:
        """Find the one of `lines` that holds a name, in any case, nearest to a line. Else -1."""
        numbers, name = self.numbers, name.lower()
        holders = (i for i, line in enumerate(self.lines) if numbers[i] and name in line.lower())
        return min(holders, key=lambda index: abs(numbers[index] - near), default=-1)

    def drop(self) -> None:
        """Remove it. A tag such as `</rules>` stays if its other half is in another passage."""
        opened: list[tuple[str, int]] = []
        unpaired = {0}
        for number, line in zip(self.numbers, self.lines, strict=True):
            if not (tag := _LONE_TAG.fullmatch(line)) or not self._has_other_half(tag):
                continue
            if not tag[1]:
                opened.append((tag[2], number))
            elif opened and opened[-1][0] == tag[2]:
                opened.pop()
            else:
                unpaired.add(number)
        unpaired.update(number for _, number in opened)
        self.note.drop((n for n in self.numbers if n not in unpaired), self.heading)
        self.note.lost_its_opening |= self.opening

    def _has_other_half(self, tag: re.Match[str]) -> bool:
        other = f"<{tag[2]}" if tag[1] else f"</{tag[2]}>"
        lines = self.note.visible.items()
        return any(_LONE_TAG.fullmatch(line) and other in line for _, line in lines if "<" in line)


def locate(note: NoteEdit, record: Record, end: int) -> Passage:
    """Find the lines of a record, which lie above line `end`."""
    draft, opening = record.draft, not record.key.rpartition("\0")[2]
    heading = next((each for each in note.headings if each.line == record.line), None)
    heading = note.title if opening else heading
    is_described = opening and note.front.text(*DESCRIPTION_KEYS)
    text = draft.details or ("" if is_described else draft.summary)
    own = note.heading_lines(heading) if heading else range(0)
    candidates = (n for n in range(record.line or 1, end) if n in note.visible and n not in own)
    numbers = _align(note, text.split("\n") if text else [], candidates)
    if numbers is None and text in (draft.topic, heading and heading.title):
        text, numbers = "", []  # a heading that stands by itself
    if numbers is None:
        raise CannotMend(
            f"The lines of this entry cannot be told apart in {note.name}: edit the file itself."
        )
    if note.private and text:
        text, numbers = _with_private(note, text.split("\n"), numbers)
        draft = replace(draft, details=text) if draft.details else draft
    return Passage(note, draft, text, numbers, heading, opening)


def _with_private(note: NoteEdit, lines: list[str], numbers: list[int]) -> tuple[str, list[int]]:
    """Put the real lines of private blocks in the place of their markers."""
    for block in note.private:
        if block.start in numbers:
            at = numbers.index(block.start)
            lines[at : at + 1] = note.file.lines[block.start - 1 : block.stop - 1]
            numbers[at : at + 1] = block
    return "\n".join(lines), numbers


def _align(note: NoteEdit, lines: Sequence[str], candidates: Iterator[int]) -> list[int] | None:
    numbers, shown = [0] * len(lines), note.as_stored
    for index, line in enumerate(lines):
        # A memory bank's reader makes a heading of the comment that opens the user's block.
        if (wanted := storable(line).strip()) and (
            not heading_level(line) or wanted in shown.values()
        ):
            numbers[index] = next((n for n in candidates if shown[n] == wanted), 0)
            if not numbers[index]:
                return None
    following, last_lines = 0, {block.start: block[-1] for block in note.private}
    for index, number in enumerate(numbers):
        following = last_lines.get(number, number) or following + 1
        if not number and following in shown and note.is_blank(following):
            numbers[index] = following
    return numbers

"""Finding the decisions that a note states: in tables, in logs and under headings that say so."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, groupby
from typing import NamedTuple

from recall.model.decision_status import ENDED
from recall.text import decision_words as words
from recall.text.markdown import BlockKind, blocks, lead, plain, prose, sections, statements
from recall.text.sentences import split_sentences

_MERE_SUBJECT = 20  # bytes: a title such as "Database" needs the decision after it
_FIELD = re.compile(r"(?:[-*+] +)?[*_]{0,2}([^\W\d][^:：*|]{0,40})[*_]{0,2} ?[:：][*_]{0,2}\s*(.*)")
_BOLD_START = re.compile(r"\*\*(.+?)\*\*", re.DOTALL)
_CELL_WALL = re.compile(r"(?<!\\)\|")
_NUMBERING = re.compile(r"^(?:\d{1,3}(?:\.\d+)*[.)]|\[[xX]\]|[-*+✅]) +")
_BLANK_TIME = re.compile(r"^\[YYYY[^\]]*\][\s–—-]*")
_IDENTIFIER = re.compile(r"[A-Za-z#-]{0,5}\d+")
_PLACEHOLDER = re.compile(
    r"[\W_]*|\[[^\]]{0,50}\]|<[^>]*>|\{.*\}|\[ \].*|(?!why\b).*[?？]|\W*YYYY.*"
    r"|\W*(?:tbd|todo|n/a|none(?: yet)?|no \w*\s?decisions.*|暂无|なし)\W*",
    re.IGNORECASE,
)


class Stated(NamedTuple):
    """A decision in a note. `line` is the heading, row or item that states it, as it is written.

    `section` counts the sections that the note was given in, and `parts` are those that go on
    with it, such as its rationale. `date` is empty if it gives none.
    """

    section: int
    title: str
    text: str
    line: str
    date: str = ""
    status: str = ""
    parts: tuple[int, ...] = ()


@dataclass
class _Node:
    title: str
    text: str
    section: int
    children: list["_Node"] = field(default_factory=list)

    def walk(self) -> Iterator["_Node"]:
        yield self
        for child in self.children:
            yield from child.walk()

    @property
    def whole_text(self) -> str:
        below = (f"#### {each.title}\n{each.whole_text}" for each in self.children)
        return "\n\n".join((self.text, *below)).strip()


def decisions_in(parts: Sequence[tuple[str, str]], is_log: bool) -> list[Stated]:
    """Find the decisions in a note that is given as the topics and texts of its sections.

    In a log, every dated item and every heading of its own is a decision.
    """
    root = _tree(parts)
    headings = _repeated(words.bare(node.title) for node in root.walk() if node.text)
    labels = _repeated(label for node in root.walk() for label in set(_item_titles(node)))
    finder = _Finder(is_log, headings, labels)
    found: list[Stated] = []
    for index, node in enumerate(root.children):
        if is_log and not index and not _is_one_decision(node):  # the title, in any language
            found += finder.among(node, "", is_opening=True)
        else:
            found += finder.find(node, is_log, "")
    return [each for each in found if not _PLACEHOLDER.fullmatch(each.title)]


def _repeated(names: Iterable[str]) -> set[str]:
    return {name for name, times in Counter(names).items() if times > 1 and name}


def record_fields(text: str) -> tuple[str, str]:
    """Read the date and the status that a decision's text gives, under a label or a heading."""
    fields = _fields(text)
    date = next((value for label, value in fields if words.DATE_LABEL.fullmatch(label)), "")
    status = next((value for label, value in fields if words.STATUS_LABEL.fullmatch(label)), "")
    word = _first_word(status)
    # Beside "superseded" stands the day on which it ended.
    return words.date_in(date) or words.date_in("" if word in ENDED else status), word


def _first_word(status: str) -> str:
    found = re.search(r"[^\W\d_]+", status)
    return found[0].lower() if found else ""


def _fields(text: str) -> list[tuple[str, str]]:
    """List the pairs of `Label: value`, of a heading and its text, and of a row of two cells."""
    found = []
    for line in prose(text).split("\n"):
        cells = _cells(line)
        if line.startswith("|") and len(cells) == 2:
            found.append((words.bare(cells[0]), cells[1]))
        elif labelled := _FIELD.match(line.lstrip("> ")):
            found.append((labelled[1].strip(), plain(labelled[2])))
    return found + [(words.bare(each.title), lead(each.text)) for each in sections(text)]


def _tree(parts: Sequence[tuple[str, str]]) -> _Node:
    """Nest sections again. A topic is `heading · the heading above`, which may have no text."""
    path = [_Node("", "", 0)]
    for index, (topic, text) in enumerate(parts):
        above = next((n.title for n in path[:0:-1] if topic.endswith(f" · {n.title}")), "")
        title = topic.removesuffix(f" · {above}")
        if above:
            while path[-1].title != above:
                path.pop()
        else:
            del path[1:]
            title, _, above = topic.partition(" · ")
            if above and (_IDENTIFIER.fullmatch(title) or not words.split_date(title)[1]):
                rest, _, above = above.partition(" · ")  # that dot was the heading's own
                title = f"{title} · {rest}"
            if above:
                _descend(path, _Node(above, "", index))
        _descend(path, _Node(title, "", index))
        inner, levels = path[-1:], [0]
        for section in sections(text):
            if not section.level:
                inner[0].text = section.text
                continue
            while levels[-1] >= section.level:
                del inner[-1], levels[-1]
            _descend(inner, _Node(section.title, section.text, index))
            levels.append(section.level)
    return path[0]


def _descend(path: list[_Node], node: _Node) -> None:
    path[-1].children.append(node)
    path.append(node)


@dataclass
class _Finder:
    is_log: bool
    # A heading or a label that comes again names a part of each decision, in whatever language.
    headings: set[str]
    labels: set[str]

    def is_part(self, node: _Node) -> bool:
        return words.is_part_label(node.title) or words.bare(node.title) in self.headings

    def find(self, node: _Node, listed: bool, date: str) -> Iterator[Stated]:
        """Search a section. It is `listed` if it stands in a log or a list of decisions."""
        own_date, title = words.split_date(node.title)
        date = own_date or date
        if words.is_undecided(title):
            return
        if words.announces_decisions(title) or (listed and own_date and not title):
            yield from self.among(node, date)
        elif words.is_decision_label(title):
            yield from _under_a_bare_heading(node, date, listed)
        elif _is_one_decision(node):
            yield _as_one(node, date)
        elif rows := list(_rows(node, date, listed=False)):
            yield from rows
            yield from self._below(node, False, date)
        elif not listed:
            yield from self._below(node, False, date)
        elif self.is_part(node):
            yield from self._appended_to(node, date)
        elif not own_date and self._is_group(node):
            yield from self.among(node, date)
        elif prose(node.whole_text).strip():
            yield _as_one(node, date)

    def among(self, node: _Node, date: str, is_opening: bool = False) -> Iterator[Stated]:
        """Search a section whose rows, items or subsections are each a decision."""
        yield from (rows := list(_rows(node, date, listed=True)))
        dated = list(_dated_items(node, is_opening))
        if not (is_opening and node.children and len(dated) < 2):  # else it is a preamble
            yield from dated or (() if rows else _items(node, date))
        yield from self._below(node, True, date)

    def _below(self, node: _Node, listed: bool, date: str) -> list[Stated]:
        """Search the subsections. A log may be flat: "Decision", its parts, "Decision" again."""
        found: list[Stated] = []
        is_flat = awaits_body = False
        # Beside "Design decisions", a list under "Current patterns" is not one more decision.
        has_lists = any(words.announces_decisions(c.title) for c in node.children)
        for child in node.children:
            is_body = words.is_decision_label(child.title)
            is_flat = listed and (is_flat or is_body)
            is_part = words.is_part_label(child.title) or (is_flat and _is_loose(child))
            if listed and is_part and not is_body:
                own = list(self._appended_to(child, date))
                if own and found and own[0].date == found[-1].date and _opens(child, own[0]):
                    del own[0]  # "Rationale" repeats the time of its decision
                awaits_body = bool(own) and "\n" not in own[-1].text
            else:
                is_aside = has_lists and not self.is_log and _is_list(child, ())
                own = list(self.find(child, listed and not is_aside, date))
                if is_body and awaits_body and not any(each.date for each in own):
                    own = []  # the dated line above is its title
                awaits_body = False
            if is_flat and found and not own and (is_part or is_body):
                found[-1] = _continued(found[-1], child)
            found += own
        return found

    def _appended_to(self, part: _Node, date: str) -> Iterator[Stated]:
        """Find what was added to a log under whatever heading came last."""
        yield from _dated_items(part)
        for child in part.children:
            if words.is_decision_label(child.title) or not _is_loose(child):
                yield from self.find(child, True, date)
            else:
                yield from self._appended_to(child, date)

    def _is_group(self, node: _Node) -> bool:
        """Tell a heading such as "Frontend", over several decisions, from one decision's own."""
        if any(not self.is_part(child) for child in node.children):
            return not node.text or all(map(_is_one_decision, node.children))
        return (self.is_log and _is_list(node, self.labels)) or len(list(_dated_items(node))) > 1


def _is_list(node: _Node, labels: Container[str]) -> bool:
    """Tell whether most of a section's items have a title of their own, which is no label."""
    titles = _item_titles(node)
    own = [t for t in titles if t and t not in labels and not words.is_part_label(t)]
    return len(own) * 3 > len(titles) * 2 and bool(own[1:] or _IDENTIFIER.match(own[0]))


def _is_loose(node: _Node) -> bool:
    """Tell whether a section has nothing that marks it as a decision, or as a list of them."""
    is_marked = words.split_date(node.title)[0] or words.announces_decisions(node.title)
    return not (is_marked or _is_one_decision(node))


def _continued(decision: Stated, part: _Node) -> Stated:
    text = f"{decision.text}\n\n#### {part.title}\n{part.whole_text}"
    return decision._replace(text=text, parts=(*decision.parts, *(n.section for n in part.walk())))


def _opens(node: _Node, found: Stated) -> bool:
    return found.line in node.text.partition("\n")[0]


def _item_titles(node: _Node) -> list[str]:
    """List the bold words that open each outermost item. Anything else gives an empty one."""
    outer = (b for b in blocks(node.text) if b.start == b.top and b.kind is not BlockKind.RULE)
    bold = (block.in_list and _BOLD_START.match(block.text) for block in outer)
    return [words.bare(found[1]) if found else "" for found in bold]


def _decided(node: _Node) -> list[str]:
    """List what a section gives under the label or the subheading "Decision"."""
    outer = (b for b in blocks(node.text) if b.kind is BlockKind.PARAGRAPH and b.depth < 2)
    labelled = (_FIELD.match(line) for block in outer for line in block.text.split("\n"))
    own = [plain(each[2]) for each in labelled if each and words.is_decision_label(each[1])]
    below = (child.text for child in node.children if words.is_decision_label(child.title))
    return own + [lead(text) for text in below if prose(text).strip()]


def _is_one_decision(node: _Node) -> bool:
    title = words.split_date(node.title)[1]
    if not title or words.announces_decisions(title) or words.is_part_label(title):
        return False
    has_table = any(block.kind is BlockKind.HEADER_ROW for block in blocks(node.text))
    others = [child for child in node.children if _decided(child)]
    return bool(words.named_decision(title) or words.is_only_a_number(title)) or (
        len(_decided(node)) == 1 and not others and not (has_table and list(_rows(node, "", False)))
    )


def _as_one(node: _Node, date: str) -> Stated:
    title = _NUMBERING.sub("", words.split_date(node.title)[1])
    own_date, status = record_fields(node.whole_text)
    title = words.named_decision(title) or title
    given = (value for label, value in _fields(node.whole_text) if label.lower() == "title")
    said = next(filter(None, chain(given, _decided(node), statements(node.text))), "")
    if said and len(title.encode()) <= _MERE_SUBJECT and not title.endswith(("?", "？")):
        title = f"{title.rstrip(':：')}: {_first_sentence(_NUMBERING.sub('', said))}"
    parts = tuple(each.section for each in node.walk())
    return Stated(node.section, title, node.whole_text, node.title, own_date or date, status, parts)


def _first_sentence(text: str) -> str:
    return next(iter(split_sentences(text)), "").rstrip(".。:： ")


def _under_a_bare_heading(node: _Node, date: str, listed: bool) -> Iterator[Stated]:
    """Read a section that is headed only "Decision": its text must supply the title."""
    if found := [*_rows(node, date, listed=False), *_dated_items(node)]:
        yield from found
    elif listed and (first := next(iter(blocks(node.text)), None)):
        is_list = first.in_list and not _FIELD.match(first.text)
        yield from _items(node, date) if is_list else [_item(node, first.text, node.text, date)]


def _item(node: _Node, opening: str, text: str, date: str) -> Stated:
    """Make a decision of a list item or a line. A bare label takes its words from what follows."""
    line = opening.partition("\n")[0]
    wrapped = re.split(r"\n(?=[*_]{0,2}[^\W\d][\w ]{0,30}[*_]{0,2}[:：])", opening)[0]
    own_date, title = words.split_date(_BLANK_TIME.sub("", _NUMBERING.sub("", plain(wrapped))))
    label = _FIELD.match(title)
    if label and words.is_decision_label(label[1]):
        title = label[2]
    stated_date, status = record_fields("\n".join(each.strip() for each in text.split("\n")))
    when = own_date or stated_date or date
    return Stated(node.section, _first_sentence(title), text, line, when, status)


def _dated_items(node: _Node, is_opening: bool = False) -> Iterator[Stated]:
    """Yield each line that opens with a date, with the text up to the next."""
    lines, found = node.text.split("\n"), []
    for block in blocks(node.text):
        own = block.text.split("\n")
        is_preamble = is_opening and not block.start and not words.starts_with_date(own[0])
        if block.kind is BlockKind.PARAGRAPH and block.depth < 2 and not is_preamble:
            dated = (pair for pair in enumerate(own) if words.starts_with_date(pair[1]))
            found += [(block.start + offset, line) for offset, line in dated]
    for (start, line), end in zip(found, [*(at for at, _ in found[1:]), len(lines)], strict=False):
        text = "\n".join(lines[start:end]).strip()
        if not words.split_date(plain(line))[1]:  # the date has a line to itself
            line += " " + lead(text.partition("\n")[2])
        yield _item(node, line, text, "")


def _items(node: _Node, date: str) -> Iterator[Stated]:
    """Yield a list's outermost items, and the paragraphs that open with a bold title."""
    lines = node.text.split("\n")
    tops = [list(group) for _, group in groupby(blocks(node.text), lambda block: block.top)]
    has_titles = any(not top[0].in_list and _is_title(top[0].text) for top in tops)
    starts = [
        first
        for first, *_ in tops
        if first.kind is BlockKind.PARAGRAPH
        and (not first.in_list and _is_title(first.text) if has_titles else first.in_list)
        and not ((label := _FIELD.match(first.text)) and words.is_part_label(label[1]))
    ]
    ends = [*(block.start for block in starts[1:]), len(lines)]
    for block, end in zip(starts, ends, strict=False):
        yield _item(node, block.text, "\n".join(lines[block.start : end]).strip(), date)


def _is_title(paragraph: str) -> bool:
    label = _FIELD.match(paragraph)
    return paragraph.startswith("**") and not (label and words.is_part_label(label[1]))


def _cells(line: str) -> list[str]:
    inner = line.strip("> \t").removeprefix("|").removesuffix("|")
    return [plain(cell).replace("\\|", "|") for cell in _CELL_WALL.split(inner)]


def _rows(node: _Node, date: str, listed: bool) -> Iterator[Stated]:
    """Yield the rows of decision tables. Outside a list of decisions, the columns must say so."""
    lines, head = node.text.split("\n"), []
    for block in blocks(node.text):
        if block.kind is BlockKind.HEADER_ROW:
            head = _cells(lines[block.start])
        elif block.kind is BlockKind.ROW:
            cells = list(zip(head, _cells(lines[block.start]), strict=False))
            if title := _row_title(cells, listed):
                text = "\n".join(f"{label}: {cell}" for label, cell in cells if cell)
                own_date, status = record_fields(text)
                aside, title = words.split_date(title)
                when = own_date or aside or date
                yield Stated(node.section, title, text, lines[block.start], when, status)


def _row_title(cells: list[tuple[str, str]], listed: bool) -> str:
    """Join what a row is about and what was chosen, as in `Database: Postgres`."""

    def under(label: re.Pattern[str]) -> list[str]:
        return [cell for name, cell in cells if label.fullmatch(words.bare(name))]

    decided = [cell for name, cell in cells if words.is_decision_label(name)]
    chosen = under(words.CHOICE_LABEL)
    is_recorded = under(words.DATE_LABEL) or under(words.REASON_LABEL)
    # Two signs are needed: "Situation | Decision" alone is advice, and not a record.
    if sum(map(bool, (listed, decided, chosen or is_recorded))) < 2:
        return ""
    subjects = (
        cell
        for name, cell in cells
        if not (
            words.is_part_label(name) or words.starts_with_date(cell) or _IDENTIFIER.fullmatch(cell)
        )
        and not words.DATE_LABEL.fullmatch(name)
    )
    parts = [next(subjects, ""), *decided[:1], *chosen[:1]]
    if any(map(_PLACEHOLDER.fullmatch, (decided + chosen)[-1:])):
        return ""
    return ": ".join(dict.fromkeys(filter(None, parts)))

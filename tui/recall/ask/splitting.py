"""Split Markdown into passages. A lead-in stays with its list, table or code."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from recall.model.outline import OutlinePart, Shape
from recall.model.passage import MAX_PASSAGE, Passage
from recall.model.text import one_line, shorten
from recall.text import markdown
from recall.text.markdown_lines import TABLE_RULE, fence_after
from recall.text.outline import is_lead_in, units_with_ends
from recall.text.sentences import sentence_spans, split_sentences

_MAX_TITLE = 120
_MAX_LEAD_IN = 250
_GAP = "…"  # stands for the part of a list that is in another passage
_LIST_SHAPES = (Shape.ITEM, Shape.STEP)
# What a table of contents or a row of badges consists of, besides signs.
_NO_CONTENT = re.compile(
    r"\[[^\[\]]*\]\([^()]*\)|\]\([^()]*\)|</?\w[^<>]*>|^ *\d+\. ", re.MULTILINE
)


class _Piece(NamedTuple):
    """Text that is not split further, and its first line, counted from 0."""

    line: int
    text: str


def placed_sections(text: str) -> Iterator[tuple[markdown.Section, int]]:
    """Yield each section that has text, with the first line of that text, counted from 0."""
    lines = text.split("\n")
    for section in markdown.sections(text, first_line=0):
        if section.text:
            opening = section.text.partition("\n")[0].strip()
            found = (n for n in range(section.line, len(lines)) if lines[n].strip() == opening)
            yield section, next(found, 0)


def split_passages(text: str, source: Passage) -> Iterator[Passage]:
    """Split a masked text. `source` has what its passages share, and the text's first line."""
    lead_in = ""  # with which a section introduces its subsections
    for section, start in placed_sections(text):
        headings = (*source.above.split("\n"), source.title, *section.parents, section.title)
        *above, title = (*filter(None, dict.fromkeys(headings)),) or ("",)
        title = shorten(one_line(title), _MAX_TITLE)
        context, lead_in = "\n".join(filter(None, (*above, lead_in))), ""
        for line, piece in _pack(section.text, MAX_PASSAGE - len(title) - 2):
            piece, lead_in = _without_lead_in(piece)
            if re.search(r"[^\W_]", piece if "`" in piece else _NO_CONTENT.sub("", piece)):
                line += source.line + start
                yield source._replace(line=line, title=title, above=context, text=piece)


def _without_lead_in(text: str) -> tuple[str, str]:
    """Split off a last sentence that announces what the passage does not have."""
    last = text.rpartition("\n\n")[2]
    if not is_lead_in(last) or re.search(r"(?m)^\s*(?:[-*+|>]|\d+\.)\s|```|~~~", last):
        return text, ""
    start = len(text) - len(last) + max((begin for begin, _ in sentence_spans(last)), default=0)
    return text[:start].rstrip(), text[start:].strip()


def _pack(text: str, room: int) -> list[_Piece]:
    """Fill passages with whole units. Only a unit that is too long by itself is divided."""
    if len(text) <= room:
        text = "\n".join(map(str.rstrip, text.split("\n")))
        return [_Piece(0, text.removesuffix("\n---").rstrip())]
    pieces: list[_Piece] = []
    for unit, ends in units_with_ends(text):
        starts = [end - part.text.count("\n") - 1 for part, end in zip(unit, ends, strict=True)]
        whole = _joined(unit)
        if len(whole) > room:
            pieces += _divide(unit, starts, room)
        else:
            pieces.append(_Piece(starts[0], whole))
    return _merged(pieces, room, "\n\n")


def _joined(unit: list[OutlinePart]) -> str:
    text = unit[0].text
    for before, part in pairwise(unit):
        in_list = before.shape in _LIST_SHAPES and part.shape in _LIST_SHAPES
        text += ("\n" if in_list else "\n\n") + part.text
    return text


def _merged(pieces: list[_Piece], room: int, between: str) -> list[_Piece]:
    merged: list[_Piece] = []
    for piece in pieces:
        if merged and len(merged[-1].text) + len(between) + len(piece.text) <= room:
            merged[-1] = _Piece(merged[-1].line, merged[-1].text + between + piece.text)
        else:
            merged.append(piece)
    return merged


def _divide(unit: list[OutlinePart], starts: list[int], room: int) -> Iterator[_Piece]:
    """Divide a long unit. Each piece of its list, table or code gets the lead-in."""
    lead_in, first = "", unit[0]
    if len(unit) > 1 and first.shape in (Shape.PARAGRAPH, Shape.HEADING):
        lead_in = first.text
        if len(lead_in) > _MAX_LEAD_IN:
            *earlier, lead_in = split_sentences(lead_in)
            if len(lead_in) > _MAX_LEAD_IN:
                earlier, lead_in = [first.text], _GAP + lead_in[-_MAX_LEAD_IN:].partition(" ")[2]
            yield from _cut(OutlinePart(Shape.PARAGRAPH, " ".join(earlier)), starts[0], room)
        unit, starts, room = unit[1:], starts[1:], room - len(lead_in) - len(f"\n\n{_GAP}\n")
    cut = [p for part, line in zip(unit, starts, strict=True) for p in _cut(part, line, room)]
    for at in reversed(range(len(cut) - 1)):  # an item may be the lead-in to code
        if is_lead_in(cut[at].text):
            cut[at : at + 2] = _merged(cut[at : at + 2], room, "\n")
    for number, (line, text) in enumerate(_merged(cut, room, "\n")):
        gap = f"{_GAP}\n" if number else ""
        yield _Piece(line, f"{lead_in}\n\n{gap}{text}" if lead_in else text)


def _cut(part: OutlinePart, start: int, room: int) -> Iterator[_Piece]:
    """Cut one part between sentences or lines. Each piece has its head and its fences."""
    if len(part.text) <= room:
        yield from [_Piece(start, part.text)] if part.text else []
        return
    lines = part.text.split("\n")
    if part.shape == Shape.PARAGRAPH and not any(line.startswith(("|", "**")) for line in lines):
        edges = [0, *(end for _, end in sentence_spans(part.text))]
        sentences = _within([part.text[begin:end] for begin, end in pairwise(edges)], room)
        for _, text in _merged([_Piece(0, each) for each in sentences], room, ""):
            yield _Piece(start + text.startswith("\n"), text.strip())
            start += text.count("\n")
        return
    is_table = len(lines) > 2 and re.match(TABLE_RULE, lines[1]) and len(lines[0]) < room // 3
    head = lines[:2] if is_table and len(lines[1]) < room // 4 else []
    if part.shape in _LIST_SHAPES and len(lines[0]) < room // 4:
        head = lines[:1]  # which introduces the items under it
    longest = room - len("\n".join(head)) - 20  # for the fences
    kept, fence, first = list(head), "", start + len(head)
    for number, whole_line in enumerate(lines[len(head) :], first):
        for line in _within([whole_line], longest):
            after = fence_after(line, fence)
            closes = fence and not after
            if not closes and len("\n".join([*kept, line])) > room - 10:
                fits = len(kept) > len(head) + 1 and len(kept[-1] + line) < longest
                moved = [kept.pop()] if fits and not fence and is_lead_in(kept[-1]) else []
                yield _Piece(first, "\n".join([*kept, fence[:8]]).rstrip())
                kept, first = [*head, *moved, *filter(None, [fence[:8]])], number - len(moved)
            kept.append(line.strip()[:8] if closes else line)
            fence = after
    yield _Piece(first, shorten("\n".join(kept), room))


def _within(texts: list[str], room: int) -> Iterator[str]:
    """Break each text that is too long, between words if it has any."""
    for text in texts:
        while len(text) > room:
            end = text.rfind(" ", room // 2, room) + 1 or room
            yield text[:end]
            text = text[end:]
        yield text

"""Quoting a message in a hand-off: masked, in its own shape, and cut only between its blocks."""

import re
from collections.abc import Collection
from itertools import pairwise

from recall.model.outline import OutlinePart, Shape, Unit
from recall.model.text import escape_controls, one_line, shorten
from recall.text import cues
from recall.text.markdown import plain
from recall.text.markdown_lines import LINE_PREFIX
from recall.text.outline import units

GAP = "[…]"
_PASTED_LINES = 8
_MAX_ITEMS = 25
_SHORTEST_ITEM = 90
_LIST_SHAPES = (Shape.ITEM, Shape.STEP)
_CHEER = re.compile(
    r"""(?:[✅🎉🚀✨👍]\s*)?(?:
        (?:perfect|excellent|awesome|wonderful|fantastic|brilliant|great|good|nice|sure|absolutely
           |all\ set|success|(?:great|good|excellent)\ (?:question|catch|point|idea|call|news)
           |you(?:'re|\ are)\ (?:absolutely\ )?right)(?:[!.,:]+|\ [-–—])
        | (?:all\ )?done!
        | here(?:'s|\ is)\ (?:a|the)\ (?:\w+\ )?summary(?:\ of\ [\w' ]{1,40})?[:.]$
    )\s*(?:[🎉🚀✨👍]\s*)?""",
    re.IGNORECASE | re.VERBOSE,
)
_LEAD_IN = re.compile(r"(?<=[.!]) Here(?:'s| is) (?:a|the) (?:\w+ )?summary(?: of [\w' ]{1,40})?:$")


def excerpt(text: str, limit: int, *, reply: bool = False, omit: Collection[str] = ()) -> str:
    """Shorten a message to about `limit` characters, keeping its start, its end and whole lists.

    A `reply` loses its cheering. Blocks whose lines are all in `omit` are said elsewhere.
    """
    masked = escape_controls("\n".join(cues.masked_lines(text)))
    found = [[_tidied(part, reply) for part in unit] for unit in units(masked)]
    found = [[part for part in unit if part.text] for unit in found]
    found = [unit for unit in found if unit and not _is_said(unit, omit)]
    if not found:
        return "" if reply else shorten(one_line(masked), limit)
    texts = [_written(unit) for unit in found]
    if sum(map(len, texts)) > limit:
        found = [_without_code(unit) for unit in found]
        texts = [_written(unit) for unit in found]
    if sum(map(len, texts)) > limit:
        texts = _start_and_end(found, limit)
    return "\n\n".join(texts)


def _tidied(part: OutlinePart, reply: bool) -> OutlinePart:
    text = part.text
    if part.shape == Shape.PARAGRAPH and reply:
        while cheer := _CHEER.match(text):
            text = text[cheer.end() :]
            text = text[:1].upper() + text[1:] if text.partition(" ")[0].isalpha() else text
        text = _LEAD_IN.sub("", text).rstrip("🎉🚀✨ ")
    lines = text.split("\n")
    if part.shape in (Shape.CODE, Shape.PARAGRAPH) and len(lines) > _PASTED_LINES + 2:
        text = "\n".join([*lines[: _PASTED_LINES - 2], GAP, *lines[-2:]])
    return OutlinePart(part.shape, text)


def _is_said(unit: Unit, omit: Collection[str]) -> bool:
    is_a_list = unit[-1].shape in _LIST_SHAPES
    parts = [part for part in unit if part.shape in _LIST_SHAPES] if is_a_list else unit
    lead_in = sum(len(part.text) for part in unit) - sum(len(part.text) for part in parts)
    said = {plain(item) for item in omit}
    return lead_in < 30 and all(
        plain(re.sub(LINE_PREFIX, "", part.text, count=1)) in said for part in parts
    )


def _without_code(unit: Unit) -> Unit:
    """Drop the long code that illustrates a text. Code that stands alone is the message."""
    kept = unit[:1]
    for part in unit[1:]:
        if part.shape != Shape.CODE or len(part.text) < _SHORTEST_ITEM:
            kept.append(part)
        elif not kept[-1].text.endswith((GAP, "```", "~~~")):
            kept[-1] = OutlinePart(kept[-1].shape, f"{kept[-1].text} {GAP}")
    return kept


def _start_and_end(found: list[Unit], limit: int) -> list[str]:
    """Keep the first units, and the last, where a message concludes or asks."""
    end = [_within(found[-1], limit // 3)] if len(found) > 1 else []
    room = limit - sum(map(len, end))
    middle = found[1:-1]
    start = [_within(found[0], room * 2 // 3 if middle else room)]
    room -= len(start[0])
    for number, unit in enumerate(middle):
        # Shared among the next few, so that a long block does not crowd out all the others.
        text = _within(unit, max(room // min(len(middle) - number, 3), 2 * _SHORTEST_ITEM))
        if len(text) > room + _SHORTEST_ITEM:
            return [*start, GAP, *end]
        start.append(text)
        room -= len(text)
    return [*start, *end]


def _within(unit: Unit, limit: int) -> str:
    """Fit a unit by shortening its parts. Each item of a list stays."""
    if len(whole := _written(unit)) <= limit:
        return whole
    rows = [
        OutlinePart(part.shape, row)
        for part in unit
        for row in (part.text.split("\n") if part.shape == Shape.BOX else [part.text])
    ]
    more = f"\n\n[… and {len(rows) - _MAX_ITEMS} more]" if len(rows) > _MAX_ITEMS else ""
    rows = rows[:_MAX_ITEMS]
    # What the short rows leave unused goes to the long ones.
    for number, length in enumerate(sorted(len(row.text) for row in rows)):
        if length > (each := limit // (len(rows) - number)):
            break
        limit -= length
    return _written([_shortened(row, max(each, _SHORTEST_ITEM)) for row in rows]) + more


def _shortened(part: OutlinePart, limit: int) -> OutlinePart:
    if len(part.text) <= limit:
        return part
    first, *rest = part.text.split("\n")
    if part.shape == Shape.CODE and rest:
        return OutlinePart(part.shape, "\n".join([first, shorten(rest[0], limit), GAP, rest[-1]]))
    if part.shape == Shape.PARAGRAPH:
        return OutlinePart(part.shape, shorten(part.text, limit))
    # Sub-items that are run together still read as a list.
    prose = re.split(r"\n\s*(?:```|~~~)", part.text)[0]
    joined = re.sub(r":?\n\s+[-*+] ", lambda found: ": " if found[0][0] == ":" else "; ", prose)
    text = shorten(one_line(joined), limit)
    return OutlinePart(part.shape, text if prose == part.text or text[-1] == "…" else f"{text} …")


def _written(unit: Unit) -> str:
    text = unit[0].text
    for before, part in pairwise(unit):
        is_tight = part.shape in _LIST_SHAPES or part.shape == before.shape == Shape.BOX
        text += ("\n" if is_tight or part.shape == Shape.CODE else "\n\n") + part.text
    return text

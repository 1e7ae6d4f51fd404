"""Splitting a mirrored entry's text into units, so that it can be shortened safely.

A unit is a group of blocks that must stay together, such as a lead-in and its list. Cutting between
units never changes what a rule says.
"""

import re
import textwrap
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, pairwise

from recall.model.decision_status import NOT_IN_FORCE
from recall.model.entry import Entry
from recall.model.outline import Outline, OutlinePart, Shape, Unit
from recall.model.secrets import mask
from recall.model.text import escape_controls
from recall.text.markdown import Block, BlockKind, blocks, plain, sections
from recall.text.markdown_lines import drop_comments
from recall.text.overlap import is_excerpt
from recall.text.purpose import is_conclusion, is_hard_rule

_ONLY_MARKUP = re.compile(
    r"(?:\s*(?:</?(?:details|div|p|br|img|a)\b[^<>]*>|\[?!\[[^\n]*\)$))*\s*", re.MULTILINE
)
_TAG = re.compile(r"</?[\w-]+>")
_LABEL = re.compile(r"\W{0,4}(\*\*|__)[^\n]*\1")
_TABLE_PADDING = re.compile(r"(`[^`\n]*`)| +( )(?=\|)|(?<=\|)( ) +|(---)-+(?=:? *\|)")
_LIST_SHAPES = (Shape.ITEM, Shape.STEP)

_MAX_CHARACTERS = 30_000
_NOT_IN_FORCE = re.compile(rf"(?:{'|'.join(NOT_IN_FORCE).title()})\w*:")
_ONLY_REASONS = re.compile(r"\W*(?:why|how to apply|reason)\W*:", re.IGNORECASE)
_LINE_BREAKS = re.compile("[\u2028\u2029]")


def units(text: str) -> list[Unit]:
    """Split a text into units. A list or code stays with the heading or sentence before it."""
    found = [unit for unit, _ in units_with_ends(text)]
    while found and all(p.shape == Shape.HEADING or _TAG.fullmatch(p.text) for p in found[-1]):
        found.pop()  # a trailing heading or tag introduces nothing
    return found


def is_lead_in(text: str) -> bool:
    """Tell whether a text ends with a colon, and so introduces what follows."""
    return text.rstrip("*_ \n").endswith((":", "："))


def cut_points(text: str) -> list[int]:
    """List the line counts at which a text may be cut: between units, or in a list of no rules."""
    points: list[int] = []
    for unit, ends in units_with_ends(text):
        if not _has_hard_rule(unit):
            pairs = zip(pairwise(unit), ends, strict=False)
            points += (end for (one, two), end in pairs if one.shape == two.shape == Shape.ITEM)
        points.append(ends[-1])
    return points


def _has_hard_rule(unit: Unit) -> bool:
    return any(part.shape != Shape.CODE and is_hard_rule(part.text) for part in unit)


def units_with_ends(text: str) -> list[tuple[Unit, list[int]]]:
    """List each unit with the end line of each of its parts."""
    found: list[tuple[Unit, list[int]]] = []
    for part, end in _parts(text):
        if not (found and _belong_together(found[-1][0][-1], part)):
            found.append(([], []))
        found[-1][0].append(part)
        found[-1][1].append(end)
    return found


def _belong_together(first: OutlinePart, second: OutlinePart) -> bool:
    if first.shape == Shape.HEADING:
        return True
    if second.shape == Shape.HEADING:
        return False
    if first.shape != Shape.CODE and (is_lead_in(first.text) or _LABEL.fullmatch(first.text)):
        return True
    if second.shape == Shape.STEP or first.shape == Shape.PARAGRAPH:
        return second.shape != Shape.PARAGRAPH
    return first.shape in _LIST_SHAPES and second.shape in (*_LIST_SHAPES, Shape.CODE)


def _parts(text: str) -> Iterator[tuple[OutlinePart, int]]:
    """Yield each part with the number of lines up to its end."""
    lines = text.split("\n")
    for top, grouped in groupby(blocks(text), key=lambda block: block.top):
        inside = list(grouped)
        own = map(str.rstrip, lines[top : inside[-1].end])
        if part := _part(inside, textwrap.dedent("\n".join(own).expandtabs(4)).strip("\n")):
            yield part, inside[-1].end


def _part(inside: list[Block], source: str) -> OutlinePart | None:
    first, last = inside[0], inside[-1]
    if last.kind is BlockKind.CODE:
        source = _with_closing_fence(source, last.start - last.top)
    if first.in_list:
        return OutlinePart(Shape.STEP if source[:1].isdigit() else Shape.ITEM, source)
    if first.kind is BlockKind.HEADER_ROW:
        return OutlinePart(Shape.BOX, _TABLE_PADDING.sub(r"\1\2\3\4", source))
    if source.startswith(">"):
        return OutlinePart(Shape.BOX, source)
    if first.kind is BlockKind.CODE:
        return OutlinePart(Shape.CODE, source)
    if first.kind is BlockKind.HEADING and first.text:
        return OutlinePart(Shape.HEADING, f"**{plain(first.text)}**")  # `#` would break the summary
    says_something = first.kind is BlockKind.PARAGRAPH and not _ONLY_MARKUP.fullmatch(source[:2000])
    return OutlinePart(Shape.PARAGRAPH, source) if says_something else None


def _with_closing_fence(source: str, opening: int) -> str:
    """Close code that runs to the end, which would swallow whatever is printed after it."""
    lines = source.split("\n")
    fence = re.match(r"(.*?)(`{3,}|~{3,})", lines[min(opening, len(lines) - 1)])
    last = lines[-1].strip(" >") if len(lines) > opening + 1 else ""
    if not fence or (last.startswith(fence[2]) and not last.strip(fence[2])):
        return source
    return f"{source}\n{re.sub('[^>]', ' ', fence[1])}{fence[2]}"


def main_text(entry: Entry) -> tuple[str, bool]:
    """Choose the text that an agent should get for an entry, and say whether it is complete.

    For a Markdown note that is the details, since its summary is only its first words or a teaser.
    Other tools write real summaries. Of a decision record only the decision is taken.
    """
    details, origin = entry.details or "", entry.origin
    if not details or origin is None:
        return entry.summary, True
    if origin.tool == "adr" and not origin.detached:
        if _NOT_IN_FORCE.match(entry.summary):
            return entry.summary, False
        parts = {section.title.lower(): section.text for section in sections(details, max_level=2)}
        if decision := parts.get("decision outcome") or parts.get("decision"):
            return decision, False
    if is_excerpt(entry.summary, details):
        return details, True
    if not (origin.is_note and entry.mirrored):
        return entry.summary, True
    # A description is a teaser, unless it holds the rule and the body only its reasons.
    is_needed = _ONLY_REASONS.match(details) or (
        is_hard_rule(entry.summary) and not is_hard_rule(details)
    )
    return f"{entry.summary}\n\n{details}" if is_needed else details, True


def outlines_of(entries: Iterable[Entry]) -> Iterator[tuple[Entry, Outline]]:
    """Outline entries, which must be given in the order of their files.

    If a section ends with a lead-in to its subsections, each subsection gets that lead-in.
    """
    lead_ins: dict[tuple[str, str], Unit] = {}
    for entry, following in pairwise(chain(entries, [None])):
        assert entry and entry.origin
        outline, path = outline_of(entry), entry.origin.path
        title, _, above = entry.topic.partition(" · ")
        own = outline.units
        if own and (inherited := lead_ins.get((path, above))):
            own = [inherited + own[0], *own[1:]]
        is_parent = following and following.topic.partition(" · ")[2] == title
        last = own[-1][-1] if own else None
        if is_parent and last and last.shape == Shape.PARAGRAPH and is_lead_in(last.text):
            lead_ins[path, title], own = own[-1], own[:-1]
        yield entry, outline._replace(units=own, essential=min(outline.essential, len(own) or 1))


def safe_to_cut(text: str) -> str:
    """Prepare a text for an agent. It is masked first, as half a secret is no longer recognised."""
    return _LINE_BREAKS.sub(" ", escape_controls(drop_comments(mask(text).text)))


def outline_of(entry: Entry) -> Outline:
    """Split an entry's main text into units, and count how many of them are essential."""
    text, whole = main_text(entry)
    text = safe_to_cut(text)
    found = units(text[:_MAX_CHARACTERS])
    if len(text) > _MAX_CHARACTERS:
        return Outline(found[:-1], whole=False)
    found = found or [[OutlinePart(Shape.PARAGRAPH, " ".join(mask(entry.summary).text.split()))]]
    # A problem is of little use without its solution.
    conclusion = next((n for n, unit in enumerate(found, 1) if is_conclusion(unit[0].text)), 1)
    rules = (n for n, unit in enumerate(found, 1) if entry.instruction and _has_hard_rule(unit))
    return Outline(found, max((conclusion, *rules)), whole)

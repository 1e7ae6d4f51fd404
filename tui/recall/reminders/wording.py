"""Writing a reminder: the whole memory if it fits, else the part of it that bears on the matter."""

from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from recall.context.bullets import bullet, pointer_to, short_topic
from recall.model.entry import Entry
from recall.model.outline import OutlinePart, Shape
from recall.reminders.candidates import DETAILS_READ, Candidate, status_of
from recall.text.outline import is_lead_in, safe_to_cut, units
from recall.text.overlap import body_of
from recall.text.sentences import split_sentences

_GAP = OutlinePart(Shape.CODE, "…")  # as code, it gets no blank lines around it
_LEAST_OPENING = 40


class Wording(NamedTuple):
    """A reminder's bullet, and the passage in it for which it was chosen."""

    text: str
    passage: str


class _Piece(NamedTuple):
    """Parts that stay together. In a long list or table they need the `lead` that opens it."""

    parts: Sequence[OutlinePart]
    lead: Sequence[OutlinePart] = ()

    @property
    def text(self) -> str:
        return "\n".join(part.text for part in self.parts)

    @property
    def opens_section(self) -> bool:
        return self.parts[0].shape == Shape.HEADING


def word(candidate: Candidate, root: Path, room: int) -> Wording | None:
    """Write a bullet of at most `room` characters. Return None if nothing of substance fits."""
    entry, body = candidate.entry, safe_to_cut(body_of(candidate.entry))
    standing = ", ".join(filter(None, (_day(entry), status_of(entry))))
    head = f"- #{entry.id} **{short_topic(entry)}** ({standing}):"
    if "\n" not in body and len(head) + len(body) < room:  # spares loading the Markdown parser
        return Wording(f"{head} {body}", body) if body.strip() else None
    pointer = pointer_to(entry, root)
    pieces = list(_pieces(body, room - len(head) - len(pointer)))
    is_read_whole = len(entry.details or "") < DETAILS_READ

    def text(chosen: Sequence[int]) -> str:
        is_whole = is_read_whole and len(chosen) == len(pieces)
        return bullet(head, _joined(pieces, sorted(chosen)), "" if is_whole else pointer)

    chosen = _choose(pieces, candidate.bearing, lambda chosen: len(text(chosen)) <= room)
    return Wording(text(chosen), pieces[chosen[0]].text) if chosen else None


def _day(entry: Entry) -> str:
    return (entry.observed_at or entry.updated_at)[:10] or "undated"


def _choose(
    pieces: Sequence[_Piece], bearing: Callable[[str], float], fits: Callable[[list[int]], bool]
) -> list[int]:
    """Take the best piece, then the opening, its equals and its section, while they fit."""
    scores = [bearing("\n".join(part.text for part in (*lead, *parts))) for parts, lead in pieces]
    ranked = sorted(range(len(pieces)), key=lambda number: -scores[number])
    if fits(ranked):
        return ranked
    telling = [number for number in ranked[:3] if scores[number] * 2 >= scores[ranked[0]]]
    best = next((number for number in telling if fits([number])), None)
    if best is None:
        return []
    opening = [0] if len(pieces[0].text) >= _LEAST_OPENING else []
    after = takewhile(lambda number: not pieces[number].opens_section, range(best + 1, len(pieces)))
    before = takewhile(lambda number: not pieces[number + 1].opens_section, range(best - 1, -1, -1))
    chosen = [best]
    for run in (opening, telling, after, before):
        for number in (number for number in run if number not in chosen):
            if not fits([*chosen, number]):
                break
            chosen.append(number)
    return chosen


def _pieces(text: str, room: int) -> Iterator[_Piece]:
    """Split a text into units, and a unit that takes much of the room into items or sentences."""
    for unit in units(text):
        if sum(len(part.text) + 4 for part in unit) <= room * 0.7:
            yield _Piece(unit)
            continue
        lead: list[OutlinePart] = []
        for before, part in zip((None, *unit), unit, strict=False):
            is_lead = part.shape == Shape.HEADING or is_lead_in(part.text)
            if is_lead and part is not unit[-1] and len(part.text) < room / 2:
                lead = [*lead, part] if before in lead else [part]
            elif len(part.text) <= room * 0.7 or part.shape == Shape.CODE:
                yield _Piece([part], lead)
            elif part.text.startswith("|"):
                header, _, *rows = (
                    OutlinePart(Shape.ITEM, row) for row in f"{part.text}\n".split("\n")
                )
                yield from (_Piece([row], [*lead, header]) for row in rows if row.text)
            else:
                is_prose = part.shape == Shape.PARAGRAPH
                bits = split_sentences(part.text) if is_prose else part.text.split("\n")
                yield from (_Piece([OutlinePart(Shape.ITEM, bit)], lead) for bit in bits)


def _joined(pieces: Sequence[_Piece], chosen: Sequence[int]) -> list[OutlinePart]:
    parts: list[OutlinePart] = []
    for before, number in zip((None, *chosen), chosen, strict=False):
        piece = pieces[number]
        if before is not None and before != number - 1:
            parts.append(_GAP)
        had = () if before is None else pieces[before].lead
        parts += [*(part for part in piece.lead if part not in had), *piece.parts]
    return parts

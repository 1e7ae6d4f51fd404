"""Choosing the reminders of one reply, within its limits."""

from collections.abc import Sequence
from typing import NamedTuple

from recall.model.view import Project
from recall.reminders.candidates import Candidate
from recall.reminders.screening import Seen, is_false
from recall.reminders.wording import word
from recall.store.connection import Database

MAX_CHARACTERS = 1_500
FRAME = "Notes from recall that may bear on this. They may be outdated: trust the code over them."

_MOST_FOR_ONE, _KEPT_FOR_EACH = 1_000, 375


class Chosen(NamedTuple):
    candidate: Candidate
    text: str


def choose(
    db: Database, project: Project, candidates: Sequence[Candidate], seen: Seen
) -> list[Chosen]:
    """Word the candidates in order, leaving out what is seen, false, said twice or has no room."""
    chosen: list[Chosen] = []
    passages = set()
    room = MAX_CHARACTERS - len(FRAME)
    for number, candidate in enumerate(candidates, 1):
        own_room = room - 1 - _KEPT_FOR_EACH * (len(candidates) - number)
        wording = word(candidate, project.root, min(own_room, _MOST_FOR_ONE))
        if wording is None or wording.passage in passages:
            continue
        entry, (text, passage) = candidate.entry, wording
        if not (seen.has(entry, passage) or is_false(db, project, entry, text)):
            chosen.append(Chosen(candidate, text))
            passages.add(passage)
            room -= len(text) + 1
    return chosen


def text_of(chosen: Sequence[Chosen]) -> str:
    return "\n".join((FRAME, *(each.text for each in chosen)))

"""Find a query's words in a text, to highlight them or to cut a snippet around them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice

from recall.model.text import one_line
from recall.text.terms import ATOM, fold, parts_of, starts_for, stem

_MAX_SPANS = 2_000
_MATCHES_COMPARED = 6  # of each word
_TOGETHER = 70  # characters


@dataclass(frozen=True)
class MatchedTerms:
    """What a search matched: stems, word prefixes, and pieces of scripts without spaces."""

    stems: frozenset[str] = frozenset()
    prefixes: tuple[str, ...] = ()
    pieces: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.stems or self.prefixes or self.pieces)

    @cached_property
    def sure_starts(self) -> set[str]:
        """Each word that matches begins with one of these."""
        return {*self.prefixes, *starts_for(self.stems)}


def spans(text: str, terms: MatchedTerms) -> list[tuple[int, int]]:
    """List the start and end of each match in the text, in order and not overlapping."""
    merged: list[tuple[int, int]] = []
    for start, end in sorted(_first_spans(text, terms, _MAX_SPANS)):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def snippet(text: str, terms: MatchedTerms, width: int = 160) -> str | None:
    """Cut one line from around the first match. Return None if the text has none."""
    first = min(_first_spans(text, terms, 1), default=None)
    return None if first is None else _line_from(text, first[0], width)


def best_snippet(text: str, terms: MatchedTerms, width: int) -> tuple[str, int]:
    """Cut one line from where the most different matches stand together, else from the start.

    Return it, and where in it the first of those matches is.
    """
    found = _likely_matches(text, terms) or [(at, "") for at, _ in _first_spans(text, terms, 1)]

    def variety(place: int) -> int:
        end = found[place][0] + _TOGETHER
        return len({word for start, word in found[place : place + 5] if start < end})

    start = found[max(range(len(found)), key=variety)][0] if found else 0
    line = _line_from(text, start, width)
    return line, max(line.find("".join(text[start : start + 12].split()[:1])), 0)


def _likely_matches(text: str, terms: MatchedTerms) -> list[tuple[int, str]]:
    """List where a word begins as a term does. That is many times quicker than stemming each."""
    lower, found = text.lower(), []
    for hint in _hints(terms) if len(lower) == len(text) else ():
        at, left = lower.find(hint), _MATCHES_COMPARED
        while at >= 0 and left:
            if not (at and text[at - 1].isascii() and text[at - 1].isalpha()) or text[at].isupper():
                found.append((at, hint[:3]))
                left -= 1
            at = lower.find(hint, at + 1)
    return sorted(found)


@lru_cache(1)
def _hints(terms: MatchedTerms) -> list[str]:
    """List the starts of the matching words. A stem's last `i` may be a `y` in its word."""
    stems = (each[:-1] if len(each) > 3 and each[-1] == "i" else each for each in terms.stems)
    starts = sorted({*stems, *terms.prefixes, *terms.pieces}, key=len)
    return [each for at, each in enumerate(starts) if not each.startswith(tuple(starts[:at]))]


def _line_from(text: str, match: int, width: int) -> str:
    start = max(0, match - min(width // 4, 24))
    if start and (space := re.search(r"\s", text[start:match])):
        start += space.end()
    line = one_line(text[start : start + width * 4])
    cut = len(line) > width - 2 or start + width * 4 < len(text)
    return ("…" if start else "") + (line[: width - 2].rstrip() + "…" if cut else line)


def _first_spans(text: str, terms: MatchedTerms, limit: int) -> list[tuple[int, int]]:
    found = list(islice(_word_spans(text, terms), limit))
    if terms.pieces:
        pieces = re.finditer(f"(?=({'|'.join(map(re.escape, terms.pieces))}))", text)
        found.extend(piece.span(1) for piece in islice(pieces, limit))
    return found


def _word_spans(text: str, terms: MatchedTerms) -> Iterator[tuple[int, int]]:
    if not (terms.stems or terms.prefixes):
        return
    prefixes, stems, skipped = terms.prefixes, terms.stems, 0
    if text.isascii():  # most texts have no match, or only a late one
        places = [at for at in map(text.lower().find, terms.sure_starts) if at >= 0]
        if not places:
            return
        skipped = text.rfind(" ", 0, min(places)) + 1
    for atom in ATOM.finditer(text, skipped):
        for start, end, word, its_stem in _word_and_parts(atom[0]):
            if its_stem in stems or word.startswith(prefixes):
                yield atom.start() + start, atom.start() + end


# Not keyed by the query, so that the cache stays warm from one key press to the next.
@lru_cache(maxsize=8_192)
def _word_and_parts(atom: str) -> tuple[tuple[int, int, str, str], ...]:
    """List the start, end, folded word and stem of an atom and of each of its parts."""
    whole = fold(atom)
    found, start = [(0, len(atom), whole, stem(whole))], 0
    for part in parts_of(atom) if atom.isascii() else ():
        if part != whole:
            found.append((start, start + len(part), part, stem(part)))
        start += len(part)
    return tuple(found)

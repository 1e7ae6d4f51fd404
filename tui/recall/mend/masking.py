"""Working on a text whose secrets the user sees masked, without losing the real values."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from recall.model.errors import InvalidInput
from recall.model.secrets import mask

MARKER = re.compile(r"(\[masked [\w ]+\])")


def masked_lines(text: str) -> list[str]:
    """Split a text into lines with its secrets masked. Each line keeps its number."""
    shown, values = _masked(text)
    return MARKER.sub(lambda marker: marker[0] + "\n" * next(values).count("\n"), shown).split("\n")


def unmasked(edited: str, real: str) -> str:
    """Put the secrets of `real` back into an edit of its masked form.

    A marker is known by its line with those above it, or by there being only one value for its
    line or its kind.
    """
    shown, values = _masked(real)
    by_place: dict[tuple[str, ...], list[tuple[str, ...]]] = defaultdict(list)
    by_line: dict[str, set[tuple[str, ...]]] = defaultdict(set)
    by_marker: dict[str, set[str]] = defaultdict(set)
    for place in _places(shown):
        if markers := MARKER.findall(place[-1]):
            own = tuple(islice(values, len(markers)))
            by_place[place].append(own)
            by_line[place[-1]].add(own)
            for marker, value in zip(markers, own, strict=True):
                by_marker[marker].add(value)
    places, lines = list(_places(edited)), []
    for index, place in enumerate(places):
        parts = MARKER.split(line := place[-1])
        if markers := parts[1::2]:
            if len(by_place[place]) == places[index:].count(place):
                parts[1::2] = by_place[place].pop(0)
            elif len(by_line[line]) == 1:
                parts[1::2] = min(by_line[line])
            elif all(len(by_marker[marker]) == 1 for marker in markers):
                parts[1::2] = [min(by_marker[marker]) for marker in markers]
            else:
                raise InvalidInput(
                    f"It is not clear which value {markers[0]} stands for, and a masked value is "
                    "never written to a file: make this edit in the file itself."
                )
        lines.append("".join(parts))
    return "\n".join(lines)


def secrets_in(real: str) -> set[str]:
    return set(_masked(real)[1])


def _places(text: str) -> Iterator[tuple[str, ...]]:
    """Yield each line, after the two lines of words above it, which say what its secret is for."""
    above: tuple[str, ...] = ()
    for line in text.split("\n"):
        yield (*above, line)
        if re.search(r"\w", line) and not MARKER.search(line):
            above = (*above[-1:], line)


def _masked(real: str) -> tuple[str, Iterator[str]]:
    """Mask a text, and list what each marker in it stands for."""
    places = list(range(len(real) + 1))
    shown = mask(real, places).text
    return shown, (real[places[m.start()] : places[m.end()]] for m in MARKER.finditer(shown))

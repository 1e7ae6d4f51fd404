"""Working on a text whose secrets the user sees masked, without losing the real values."""

import re
from collections import Counter

from recall.model.errors import InvalidInput
from recall.model.secrets import mask

MARKER = re.compile(r"(\[masked [\w ]+\])")


def masked_lines(text: str) -> list[str]:
    """Split a text into lines with its secrets masked. Each line keeps its number."""
    shown = mask(text).text
    if shown != text:
        values = iter(_hidden_values(text, shown))
        shown = MARKER.sub(lambda marker: marker[0] + "\n" * next(values).count("\n"), shown)
    return shown.split("\n")


def unmasked(edited: str, real: str) -> str:
    """Put the secrets of `real` back into an edit of its masked form.

    A marker is known by being the only one of its kind, or by its unchanged line.
    """
    shown = mask(real).text
    values = iter(_hidden_values(real, shown))
    kinds = Counter(MARKER.findall(shown))
    by_line: dict[str, list[list[str]]] = {}
    by_marker: dict[str, str] = {}
    for line in shown.split("\n"):
        hidden = [(marker, next(values)) for marker in MARKER.findall(line)]
        by_line.setdefault(line, []).append([value for _, value in hidden])
        by_marker |= {marker: value for marker, value in hidden if kinds[marker] == 1}
    lines = edited.split("\n")
    for index, line in enumerate(lines):
        if markers := MARKER.findall(line):
            alike = by_line.get(line, [])
            if len(alike) == lines[index:].count(line):
                own = alike.pop(0)
            elif all(marker in by_marker for marker in markers):
                own = [by_marker[marker] for marker in markers]
            else:
                raise InvalidInput(
                    f"It is not clear which value {markers[0]} stands for, and a masked value is "
                    "never written to a file: make this edit in the file itself."
                )
            parts = MARKER.split(line)
            parts[1::2] = own
            lines[index] = "".join(parts)
    return "\n".join(lines)


def _hidden_values(real: str, shown: str) -> list[str]:
    """List what each marker in `shown` stands for in `real`."""
    first, *between = MARKER.split(shown)[::2]
    values, at = [], len(first)
    for number, text in enumerate(between, 1):
        end = len(real) - len(text) if number == len(between) else real.find(text, at + 1)
        values.append(real[at:end])
        at = end + len(text)
    return values

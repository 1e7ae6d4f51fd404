"""Text between `<private>` and `</private>`, which is masked before a file is split."""

import re
from collections.abc import Iterator

from recall.model.secret_values import Span, compiled

PRIVATE_MARKER = "[masked private text]"
_FILLER = "\t\n"  # a blank line that can be told from those that someone wrote


def private_spans(text: str) -> Iterator[Span]:
    """Find the blocks, which may nest. An unclosed one runs to the end of the text."""
    if "<" not in text:
        return
    start, depth = 0, 0
    for tag in compiled(r"(?i)</?private>").finditer(text):
        before = text[tag.start() - 1 : tag.start()]
        if before == "`" == text[tag.end() : tag.end() + 1]:
            continue
        if tag[0][1] != "/":
            if tag[0] == "<Private>" and before.isalnum():  # `PKey<Private>` is a type
                continue
            start, depth = start if depth else tag.start(), depth + 1
        elif depth:
            depth -= 1
            if not depth:
                yield start, tag.end(), "private text"
    if depth:
        yield start, len(text), "private text"


def without_private(text: str) -> str:
    """Mask the blocks, so that every other line keeps its number."""
    pieces, done = list[str](), 0
    for start, end, _ in private_spans(text):
        pieces += (text[done:start], PRIVATE_MARKER, _FILLER * text.count("\n", start, end))
        done = end
    return "".join((*pieces, text[done:])) if pieces else text


def closed_up(text: str) -> str:
    """Take out the lines that `without_private` kept for their numbers."""
    if PRIVATE_MARKER not in text:
        return text
    return re.sub(f"(?<={re.escape(PRIVATE_MARKER)})(?:{_FILLER})+", "", text)

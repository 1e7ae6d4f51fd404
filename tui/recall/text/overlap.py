"""Detecting repeated text, however it is wrapped or marked up."""

import re
from functools import lru_cache

from recall.model.entry import Entry
from recall.text.markdown_lines import drop_comments

_LINE_START = re.compile(rb"\n[ \t>]*(?:\d{1,3}[.)] |[-+] |#{1,6} |[-=|: ]+(?=\n))?")
# Other signs are kept, and so is case: they tell `git branch -d` from `-D` and C++ from C#.
_IGNORED_PUNCTUATION = b"*_`|~.,:;"
_AS_SPACES = bytes.maketrans(_IGNORED_PUNCTUATION, b" " * len(_IGNORED_PUNCTUATION))
_QUALIFYING = re.compile(
    r"\b(?:never|not?|don.t|do|avoid|forbid\w*|prohibit\w*|banned|bad|good|ask|allow\w*|safe"
    r"|only|always|before|after|when|if|unless)\b|禁止|不要|允许|必须|금지",
    re.IGNORECASE,
)


def is_qualifying_heading(heading: str) -> bool:
    """Tell whether a heading, such as "Never", changes the meaning of the text under it."""
    return bool(_QUALIFYING.search(heading))


def _normalized_lines(text: str) -> list[bytes]:
    # Bytes are translated many times faster than a pattern finds words, and the hook waits for it.
    data = f"\n{drop_comments(text)}\n".encode(errors="replace")
    lines = _LINE_START.sub(b"\n", data).translate(_AS_SPACES).split(b"\n")
    return [b" ".join(words) for line in lines if (words := line.split())]


@lru_cache(maxsize=256)  # the summary looks for each text in every file that it has so far
def normalized(text: str) -> bytes:
    """Reduce a text to its words on one line, for comparing."""
    return b" ".join(_normalized_lines(text))


class SeenText:
    """The texts that a reader already has. `text in seen` tells whether another repeats them.

    Only whole lines count, so that `use npm` is not found in `never use npm`.
    """

    def __init__(self, text: str = "") -> None:
        self._words = b" "
        self._line_starts = {0}
        self.add(text)

    def __bool__(self) -> bool:
        return len(self._words) > 1

    def add(self, text: str) -> None:
        lines, end = _normalized_lines(text), len(self._words) - 1
        for line in lines:
            self._line_starts.add(end := end + len(line) + 1)
        self._words += b"".join(line + b" " for line in lines)

    def __contains__(self, text: str) -> bool:
        words = normalized(text)
        at = -1
        while words and (at := self._words.find(b" %b " % words, at + 1)) >= 0:
            if {at, at + len(words) + 1} <= self._line_starts:
                return True
        return not words


def is_excerpt(summary: str, details: str) -> bool:
    """Tell whether a summary only has words of the details. Its last word may have been cut."""
    return all(word in details for word in re.findall(r"\w+", summary)[:-1])


def body_of(entry: Entry) -> str:
    """Join the summary and the details, unless the summary is only their first words."""
    if entry.details and entry.origin and is_excerpt(entry.summary, entry.details):
        return entry.details
    return f"{entry.summary}\n\n{entry.details or ''}".rstrip()

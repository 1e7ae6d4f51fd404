"""The words of a text and their pairs, by which it is known again after an edit."""

import re
from collections.abc import Sequence
from itertools import pairwise

from recall.text.overlap import is_excerpt

_WORD = re.compile(r"[^\W_\u2e80-\ud7ff]+|[^\W_]")  # in CJK each character is a word


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def pairs_of(words: Sequence[str]) -> list[str]:
    """List the neighbouring words. The first and the last are also paired with nothing."""
    return [f"{one} {other}" for one, other in pairwise(("", *words, ""))] if words else []


def whole_text(summary: str, details: str | None) -> str:
    """Join an entry's texts, leaving out a summary that is only the start of its details."""
    if not details:
        return summary
    return details if is_excerpt(f"{summary} end", details) else f"{summary}\n\n{details}"

"""Finding and masking secrets in text.

Every write and every summary line passes through here. So a pattern is compiled, and run, only
after a substring test has found a hint of it. Matching is linear: each pattern either has a
bounded length, cannot start inside a run that it has already scanned, or cannot fail once begun.

The rules are our own: betterleaks, detect-secrets, Kingfisher and Microsoft's masker each
missed most of the benchmark's invented secrets, and all but the last are slow to load.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from recall.model import secret_names, secret_shapes
from recall.model.private_blocks import private_spans
from recall.model.secret_places import PLACES
from recall.model.secret_values import Span
from recall.model.text import one_line, shorten

_MAX_PASSES = 8
_SHORT_TEXT = 2_000
_BY_SIGN = [(sign, [*places]) for sign, places in groupby(PLACES, lambda place: place.sign)]


class Masked(NamedTuple):
    text: str
    kinds: tuple[str, ...] = ()


def mask(text: str, places: list[int] | None = None) -> Masked:
    """Replace each secret with a marker, and name the kinds found. Idempotent.

    `places` has an item for each character, and is changed along with the text: a marker's
    characters get the item of its secret's first.
    """
    finders = (_recent_finders if len(text) < _SHORT_TEXT else _finders)(text)
    if not finders:
        return Masked(text)
    kinds: dict[str, None] = {}
    # A marker changes what its neighbours border on, which can bring another secret to light.
    for _ in range(_MAX_PASSES):
        before = text
        for finder in finders:
            text = _replace(text, finder(text), kinds, places)
        if text is before:
            break
    return Masked(text, tuple(kinds))


def masked_line(text: str, limit: int | None = None) -> str:
    """Make text safe to show on one line, in at most `limit` characters."""
    line = one_line(mask(text).text)
    return line if limit is None else shorten(line, limit)


def shorten_safely(text: str, limit: int) -> str:
    """Shorten a text, masking it first, because half a secret would not be recognised later."""
    return text if len(text) <= limit else shorten(mask(text[: limit + 4096]).text, limit)


def _finders(text: str) -> list[Callable[[str], Iterator[Span]]]:
    """Choose the finders worth running on this text, those of the widest secrets first."""
    data = text.encode("utf-8", "replace")
    is_long = secret_shapes.has_long_run(data)
    if not is_long and data.replace(b"-", b"").isalnum():  # one word, as most tags and names are
        return []
    lower = data.lower().decode("latin-1")
    finders: list[Callable[[str], Iterator[Span]]] = []
    if "private" in lower:
        finders += (private_spans, secret_shapes.private_keys)
    if is_long or "hooks.slack" in lower:
        finders.append(secret_shapes.tokens)
    for sign, places in _BY_SIGN:
        for place in places if sign in lower else ():
            for hint in place.hints:  # any() would double the time of a short text
                if hint in lower:
                    finders.append(place.find)
                    break
    is_foreign = not text.isascii() and any(map(text.__contains__, secret_names.FOREIGN_NAMES))
    if is_foreign or any(map(lower.__contains__, secret_names.HINTS)):
        finders.append(secret_names.named_values)
        if "value" in lower:
            finders.append(secret_names.values_before_names)
        if "-|" in lower or "- |" in lower or ":|" in lower:
            finders.append(secret_names.table_columns)
    if is_long:
        finders.append(secret_shapes.prefixed_tokens)
    return finders


# Labels recur, and an import masks each text to compare it, to store it and to outline it.
_recent_finders = lru_cache(maxsize=1_024)(_finders)


def _replace(
    text: str, spans: Iterator[Span], kinds: dict[str, None], places: list[int] | None
) -> str:
    pieces, moved, done = [], [], 0
    for start, end, kind in sorted(spans):
        if start >= done:
            pieces += [text[done:start], f"[masked {kind}]"]
            kinds[kind] = None
            if places:
                moved += places[done:start] + [places[start]] * len(pieces[-1])
        done = max(done, end)
    if places:
        places[:done] = moved
    return "".join([*pieces, text[done:]]) if pieces else text

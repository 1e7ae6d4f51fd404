"""Matching the globs of agents' rules and settings: .gitignore patterns, with `{a,b}` choices."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from pathspec import GitIgnoreSpec

_CHOICE = re.compile(r"\{([^{}]*)\}")
_WILDCARD = re.compile(r"[\[{].*[\]}]|[*?/\\\s]")
_MAX_CHOICES = 1_000


def expand_braces(glob: str) -> list[str]:
    """Write `*.{ts,tsx}` as `*.ts` and `*.tsx`."""

    def expand(text: str) -> Iterator[str]:
        if choice := _CHOICE.search(text):
            for option in choice[1].split(","):
                yield from expand(text[: choice.start()] + option.strip() + text[choice.end() :])
        else:
            yield text

    return list(islice(expand(glob), _MAX_CHOICES)) if glob.count("{") < 100 else [glob]


def matching(glob: str, paths: Iterable[str]) -> list[str]:
    """Pick the `/`-separated paths that a glob matches. One that is not valid matches none."""
    # Looking for its longest plain part first spares most paths the pattern.
    plain = max(_WILDCARD.split(glob), key=len)
    with suppress(ValueError, re.error):
        spec = GitIgnoreSpec.from_lines(expand_braces(glob))
        return list(spec.match_files(path for path in paths if plain in path))
    return []

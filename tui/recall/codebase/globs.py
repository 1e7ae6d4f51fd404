"""Matching the globs of agents' rules and settings: .gitignore patterns, with `{a,b}` choices."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from pathspec import GitIgnoreSpec

_CHOICE = re.compile(r"\{([^{}]*)\}")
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
    with suppress(ValueError, re.error):
        return list(GitIgnoreSpec.from_lines(expand_braces(glob)).match_files(paths))
    return []

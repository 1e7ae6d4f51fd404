"""Matching the globs of agents' rules and settings: .gitignore patterns, with `{a,b}` choices."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING

if TYPE_CHECKING:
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
    spec = _compiled(glob)
    return list(spec.match_files(path for path in paths if plain in path)) if spec else []


def scope_covers(scope: str, path: str) -> bool:
    """Tell whether a rule's globs apply to this file, or to something in this folder."""
    spec = _compiled(*scope.split(", "))
    matches = bool(spec and (spec.match_file(path) or spec.match_file(f"{path}/")))
    return matches or f", {path}/" in f", {scope}"


@lru_cache(256)
def _compiled(*globs: str) -> "GitIgnoreSpec | None":
    from pathspec import GitIgnoreSpec  # every command loads this module, and few need it

    with suppress(ValueError, re.error):
        return GitIgnoreSpec.from_lines(each for glob in globs for each in expand_braces(glob))
    return None

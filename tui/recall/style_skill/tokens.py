"""What a style reference holds: design tokens, with their kinds and aliases, and components."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

DEFAULT_MODE = ""

# Channels that are a color only inside hsl() or rgb().
BARE_HSL = r"[\d.]+(?:deg)?,? [\d.]+%,? [\d.]+%"
BARE_RGB = r"\d{1,3},? \d{1,3},? \d{1,3}"

_ALIAS = re.compile(r"\{([\w.\- ]+)\}|var\(\s*(--[\w-]+)\s*(?:,[^()]*)?\)")
_MAX_ALIAS_HOPS = 10
_MAX_RESOLVED_LENGTH = 1_000
_COLOR = re.compile(
    r"#[0-9a-f]{3,8}|(?:rgba?|hsla?|hwb|(?:ok)?(?:lab|lch)|color(?:-mix)?|light-dark)\(.*\)"
    rf"|{BARE_HSL}|{BARE_RGB}|white|black|transparent",
    re.IGNORECASE,
)
_TIMING = re.compile(r"[\d.]+m?s\b|(?:cubic-bezier|steps)\(|ease\b")


class TokenKind(StrEnum):
    """The sections of a skill, in order."""

    COLOR = "Colors"
    TYPE = "Typography"
    SPACING = "Spacing"
    RADIUS = "Border radius"
    SHADOW = "Shadows"
    MOTION = "Motion"
    BREAKPOINT = "Breakpoints"
    OTHER = "Other tokens"


# The first match wins: `letter-spacing` is typography, and `text-shadow` a shadow.
_KIND_WORDS = (
    (TokenKind.SHADOW, r"shadows?|elevations?"),
    (TokenKind.MOTION, r"durations?|easings?|ease|transitions?|animat\w+|motion|keyframes|bezier"),
    (TokenKind.COLOR, r"colou?rs?|palette"),
    (TokenKind.RADIUS, r"radius|radii|rounded|corners?"),
    (TokenKind.TYPE, r"typography|fonts?|text|leading|tracking|line heights?|letter"),
    (TokenKind.SPACING, r"spacings?|spaces?|spacer|gap|gutter|padding|margin|inset"),
    (TokenKind.BREAKPOINT, r"breakpoints?|screens?"),
)


@dataclass(frozen=True, slots=True)
class DesignToken:
    """A named value, such as a color. `values` has one for each mode: DEFAULT_MODE or a theme."""

    name: str
    values: dict[str, str]
    note: str = ""
    declared_type: str = ""
    tailwind: str = ""  # one of the classes that Tailwind makes of it

    @property
    def first_value(self) -> str:
        return next(iter(self.values.values()), "")

    def value_in(self, mode: str) -> str:
        """Return the value in a mode. A theme falls back on the default, and that on `light`."""
        fallback = "light" if mode == DEFAULT_MODE else DEFAULT_MODE
        return self.values.get(mode, self.values.get(fallback, ""))


TokensByName = Mapping[str, DesignToken]


@dataclass(frozen=True, slots=True)
class Component:
    """A layout template, or a CSS class that uses tokens."""

    name: str
    description: str = ""
    reuse: str = ""  # `universal`, `specialized` or empty
    styles: tuple[tuple[str, str], ...] = ()  # each selector or group, with its declarations
    structure: tuple[str, ...] = ()  # the lines of an indented outline


@dataclass(slots=True)
class StyleReference:
    """A design system, and the files that it was read from."""

    tokens: list[DesignToken] = field(default_factory=list)
    components: list[Component] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)
    disputed: list[str] = field(default_factory=list)  # tokens on which the stylesheets disagree


def name_words(name: str) -> list[str]:
    """Split a token's name into lower-case words, also where it is in camel case."""
    return re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def modes_of(tokens: Iterable[DesignToken]) -> list[str]:
    """List the modes that the tokens have: the default first, then `light`, then the others."""
    modes = dict.fromkeys(mode for token in tokens for mode in token.values)
    return sorted(modes, key=lambda mode: (mode != DEFAULT_MODE, mode != "light"))


def resolve_aliases(value: str, mode: str, by_name: TokensByName) -> str:
    """Replace `{color.primary}` and `var(--primary)` by their values, unless that never ends."""

    def lookup(alias: re.Match[str]) -> str:
        token = by_name.get((alias[1] or alias[2]).removesuffix(".value"))
        return (token and token.value_in(mode)) or alias[0]

    result = value
    for _ in range(_MAX_ALIAS_HOPS):
        result, before = _ALIAS.sub(lookup, result), result
        if result == before:
            return result
        if len(result) > _MAX_RESOLVED_LENGTH:
            break
    return value


def resolved(token: DesignToken, by_name: TokensByName) -> str:
    """Return a token's first value, without aliases."""
    return resolve_aliases(token.first_value, next(iter(token.values), DEFAULT_MODE), by_name)


def kind_of(token: DesignToken, by_name: TokensByName) -> TokenKind:
    """Classify a token by its name, unless its value is a color, as in `--text-muted: #666`."""
    value = resolved(token, by_name)
    words = " ".join(name_words(f"{token.name} {token.declared_type}"))
    kinds = (kind for kind, pattern in _KIND_WORDS if re.search(rf"\b(?:{pattern})\b", words))
    named = next(kinds, None)
    if _COLOR.fullmatch(value) and not (named is TokenKind.SHADOW and "px" in value):
        return TokenKind.COLOR
    return named or (TokenKind.MOTION if _TIMING.match(value) else TokenKind.OTHER)

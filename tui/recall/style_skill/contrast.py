"""WCAG contrast between the text and background colors that a reference pairs by name."""

import colorsys
import math
import re
from collections.abc import Iterator

from recall.style_skill.tokens import name_words

_FUNCTION = re.compile(r"(?:(rgb|hsl|oklch)a?\()?([-\d.%, /]+)\)?")
_HEX = re.compile(r"#(?:[0-9a-f]{3}|[0-9a-f]{6})")
_NAMED_COLORS = {"white": "#fff", "black": "#000"}
_TEXT_WORDS = {"foreground", "fg", "text", "on"}
_ON_THE_PAGE = {"primary", "secondary", "tertiary", "muted", "subtle", "body", "main"}
_IGNORED_WORDS = {"color", "colors", "default", "base"}
_PAGE_BACKGROUNDS = (("background",), ("bg",), ("surface", "background"), ("background", "primary"))


def text_pairs(names: list[str]) -> Iterator[tuple[str, str]]:
    """Pair text and background names: `primary-foreground` on `primary`, `text.*` on the page."""
    by_words = {
        tuple(w for w in name_words(name) if w not in _IGNORED_WORDS): name for name in names
    }
    page = next((by_words[words] for words in _PAGE_BACKGROUNDS if words in by_words), None)
    for words, name in by_words.items():
        rest = tuple(word for word in words if word not in _TEXT_WORDS)
        if rest == words:
            continue
        if words[0] in ("text", "foreground", "fg") and "on" not in words:
            background = page if _ON_THE_PAGE.issuperset(rest) else None
        elif words[-1] in ("foreground", "fg") or "on" in words:
            background = by_words.get(rest) or by_words.get((*rest, "background"))
        else:
            continue  # `accent-text` may as well be text in the accent's color
        if background:
            yield name, background


def ratio(one: str, other: str) -> float | None:
    """Return the contrast ratio, or None unless both are opaque hex, rgb(), hsl() or oklch()."""
    first, second = _luminance(one), _luminance(other)
    if first is None or second is None:
        return None
    return (max(first, second) + 0.05) / (min(first, second) + 0.05)


def _luminance(color: str) -> float | None:
    try:
        channels = _linear_rgb(_NAMED_COLORS.get(color.lower(), color.lower()).replace("deg", ""))
    except (ValueError, OverflowError):
        return None
    red, green, blue = (min(max(channel, 0.0), 1.0) for channel in channels)
    luminance = 0.2126 * red + 0.7152 * green + 0.0722 * blue
    return luminance if math.isfinite(luminance) else None


def _linear_rgb(color: str) -> list[float]:
    if _HEX.fullmatch(color):
        digits = color[1:] if len(color) == 7 else "".join(digit * 2 for digit in color[1:])
        return [_linear(byte / 255) for byte in bytes.fromhex(digits)]
    written = _FUNCTION.fullmatch(color)
    first, second, third, *alpha = re.findall(r"[-\d.]+%?", written[2] if written else "")
    if not written or any(_number(part, 1) < 1 for part in alpha):
        raise ValueError(color)
    if written[1] == "oklch":
        return _from_oklch(_number(first, 1), _number(second, 0.4), float(third))
    if written[1] == "rgb" or (not written[1] and "%" not in color):
        return [_linear(_number(part, 255) / 255) for part in (first, second, third)]
    saturation, lightness = (_number(part, 100) / 100 for part in (second, third))
    return [_linear(c) for c in colorsys.hls_to_rgb(float(first) / 360 % 1, lightness, saturation)]


def _number(text: str, whole: float) -> float:
    return float(text[:-1]) / 100 * whole if text.endswith("%") else float(text)


def _linear(channel: float) -> float:
    return channel / 12.92 if channel <= 0.04045 else math.pow((channel + 0.055) / 1.055, 2.4)


def _from_oklch(lightness: float, chroma: float, hue: float) -> list[float]:
    """Convert to linear RGB, with the matrices of CSS Color 4."""
    a, b = chroma * math.cos(math.radians(hue)), chroma * math.sin(math.radians(hue))
    long = (lightness + 0.3963377774 * a + 0.2158037573 * b) ** 3
    medium = (lightness - 0.1055613458 * a - 0.0638541728 * b) ** 3
    short = (lightness - 0.0894841775 * a - 1.2914855480 * b) ** 3
    return [
        4.0767416621 * long - 3.3077115913 * medium + 0.2309699292 * short,
        -1.2684380046 * long + 2.6097574011 * medium - 0.3413193965 * short,
        -0.0041960863 * long - 0.7034186147 * medium + 1.7076147010 * short,
    ]

"""A skill's rules of use. Each is stated only where the tokens themselves show it."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence

from recall.style_skill.tokens import (
    BARE_HSL,
    BARE_RGB,
    DEFAULT_MODE,
    Component,
    DesignToken,
    TokenKind,
    TokensByName,
    modes_of,
    name_words,
    resolve_aliases,
    resolved,
)
from recall.text.markdown_writing import code, names

_MIN_STEPS = 3
_PIXELS = re.compile(r"(\d{0,4}\.?\d{1,4})(px|rem)")
_ROOT_FONT_PIXELS = 16
# A step of a scale is named by its size. A token named for a place, such as a header, is not one.
_STEP = r"\d+(?: \d+)?|\d?x*[sl]|sm|md?|lg|base|small|medium|large|none|full|fast|normal|slow"
_SCALES = (
    (
        TokenKind.SPACING,
        "spacing|space|spacer",
        "**Spacing.** The scale for margins, padding and gaps",
    ),
    (TokenKind.TYPE, "text|sizes?", "**Type.** The scale of font sizes"),
    (TokenKind.RADIUS, "radius|radii|rounded", "**Shape.** The scale of corner radii"),
    (TokenKind.SHADOW, "shadows?|elevation", "**Depth.** The scale of shadows"),
    (TokenKind.MOTION, "durations?", "**Motion.** The scale of durations"),
)


def rules_of_use(
    groups: Mapping[TokenKind, Sequence[DesignToken]],
    by_name: TokensByName,
    components: Sequence[Component],
) -> Iterator[str]:
    colors = groups.get(TokenKind.COLOR, ())
    yield from _how_to_refer(colors, by_name)
    for mode in (mode for mode in modes_of(colors) if mode not in (DEFAULT_MODE, "light")):
        changed = sum(_value(t, mode, by_name) != _value(t, DEFAULT_MODE, by_name) for t in colors)
        # A color that refers to a variable of some other file may change with it.
        least = "At least " * any("var(" in _value(token, mode, by_name) for token in colors)
        if changed:
            yield (
                f"**Color.** {least}{changed} of the {len(colors)} colors below change under"
                f" {code(mode)}, and a copied value would not."
            )
    for kind, words, rule in _SCALES:
        step = re.compile(rf"\b(?:{words}) (?:{_STEP})$")
        scale = [t for t in groups.get(kind, ()) if step.search(" ".join(name_words(t.name)))]
        if len(scale) >= _MIN_STEPS:
            grid = _grid([resolved(t, by_name) for t in scale]) if kind is TokenKind.SPACING else ""
            yield f"{rule} is {names((token.name for token in scale), 8)}.{grid}"
    if {component.reuse for component in components} >= {"universal", "specialized"}:
        yield (
            "**Components.** Reuse a universal component as it is. A specialized one was made for"
            " one page: take its pattern, not its content."
        )


def _value(token: DesignToken, mode: str, by_name: TokensByName) -> str:
    return resolve_aliases(token.value_in(mode), mode, by_name)


def _how_to_refer(colors: Sequence[DesignToken], by_name: TokensByName) -> Iterator[str]:
    if example := next((token.tailwind for token in colors if token.tailwind), ""):
        yield (
            f"Prefer a token's Tailwind class, such as {code(example)}."
            " A color's name may follow `bg-`, `text-` or `border-`."
        )
    variables = [token for token in colors if token.name.startswith("--")]
    bare = False
    for function, channels in (("hsl", BARE_HSL), ("rgb", BARE_RGB)):
        if found := [t for t in variables if re.fullmatch(channels, resolved(t, by_name))]:
            bare = True
            usage = code(f"{function}(var({found[0].name}))")
            yield f"A color that is only {function.upper()} channels must be wrapped: {usage}."
    if variables and not bare:
        yield f"In CSS, refer to a token by its name, as in {code(f'var({variables[0].name})')}."


def _grid(values: Sequence[str]) -> str:
    lengths = [_PIXELS.fullmatch(value) for value in values if value != "0"]
    pixels = [float(m[1]) * (_ROOT_FONT_PIXELS if m[2] == "rem" else 1) for m in lengths if m]
    is_whole = len(pixels) == len(lengths) and all(size.is_integer() for size in pixels)
    grid = math.gcd(*map(int, pixels)) if is_whole else 0
    return f" All are multiples of {grid}px." if grid > 2 else ""

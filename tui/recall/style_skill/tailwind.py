"""The classes that Tailwind makes of tokens: in `@theme` since version 4, before it in a script."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tree_sitter import Node

from recall.codebase.languages.base import SyntaxTree, children, field_text, text_of
from recall.codebase.languages.javascript import TYPESCRIPT_SUPPORT
from recall.style_skill.tokens import DEFAULT_MODE, DesignToken

# A namespace in `@theme`, its key in the script, and one of the classes that it gives.
_CLASSES = (
    ("color", "colors", "bg-{}"),
    ("font-weight", "fontWeight", "font-{}"),
    ("font", "fontFamily", "font-{}"),
    ("text-shadow", "", "text-shadow-{}"),
    ("text", "fontSize", "text-{}"),
    ("leading", "lineHeight", "leading-{}"),
    ("spacing", "spacing", "p-{}"),
    ("radius", "borderRadius", "rounded-{}"),
    ("shadow", "boxShadow", "shadow-{}"),
    ("ease", "transitionTimingFunction", "ease-{}"),
    ("animate", "animation", "animate-{}"),
    ("breakpoint", "screens", "{}:"),
)
_ALIAS = re.compile(r"(?:\w+\()?var\((--[\w-]+)\)(?: ?/ ?<alpha-value>)?\)?")


def class_of(variable: str) -> str:
    """Name a class that Tailwind makes of a variable in `@theme`, if it makes any."""
    for namespace, _, pattern in _CLASSES:
        if found := re.fullmatch(rf"--{namespace}-(\w+(?:-\w+)*)", variable):
            return _class(pattern, found[1])
    return ""


def _class(pattern: str, name: str) -> str:
    pattern = pattern.replace("bg-", "text-") if name.endswith("foreground") else pattern
    return pattern.format(name).removesuffix("-")


def script_tokens(script: str) -> Iterator[DesignToken]:
    """Yield what a `tailwind.config.js` spells out in its theme. It is parsed, and never run."""
    syntax = SyntaxTree(TYPESCRIPT_SUPPORT.grammar_for(".ts"), script, "(comment)")
    prefix = "".join(re.findall(r"""\bprefix: *["']([\w-]+)""", syntax.code)[:1])
    patterns = {key: prefix * (":" not in each) + each for _, key, each in _CLASSES}
    for value in syntax.find("(pair value: [(string) (template_string) (number) (array)] @it)"):
        match [key for key in _keys_above(value) if key not in ("extend", "DEFAULT")]:
            case ["theme", group, *rest] if group in patterns and "${" not in text_of(value):
                parts = children(value) if value.type == "array" else [value]
                text = ", ".join(syntax.signature(part).strip("'\"`") for part in parts)
                name, tailwind = ".".join((group, *rest)), _class(patterns[group], "-".join(rest))
                yield DesignToken(name, {DEFAULT_MODE: text}, tailwind=tailwind)


def _keys_above(node: Node) -> list[str]:
    """List the keys that lead to a value. Those of a size's own settings stop at their array."""
    keys: list[str] = []
    while (pair := node.parent) and pair.type == "pair" and pair.parent:
        keys.insert(0, field_text(pair, "key").strip("'\""))
        node = pair.parent
    return keys


def without_aliases(tokens: Sequence[DesignToken]) -> list[DesignToken]:
    """Drop a color that only gives another a class, as `--color-ink: var(--ink)` does."""
    plain = {token.name for token in tokens if not token.tailwind}
    givers: dict[str, DesignToken] = {}
    for token in (t for t in tokens if t.tailwind and "color" in t.name and len(t.values) == 1):
        if (alias := _ALIAS.fullmatch(token.first_value)) and alias[1] in plain:
            givers.setdefault(alias[1], token)
    kept = (token for token in tokens if token not in givers.values())
    return [replace(t, tailwind=givers.get(t.name, t).tailwind) for t in kept]

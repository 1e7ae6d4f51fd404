"""Writing SKILL.md: rules of use drawn from a style reference, then its tokens and components."""

import json
import math
import shlex
from collections.abc import Sequence
from pathlib import Path

from recall.model.gates import outgoing
from recall.model.text import count, escape_controls, shorten
from recall.style_skill import contrast
from recall.style_skill.rules import rules_of_use
from recall.style_skill.tokens import (
    DEFAULT_MODE,
    Component,
    DesignToken,
    StyleReference,
    TokenKind,
    TokensByName,
    kind_of,
    modes_of,
    resolve_aliases,
)
from recall.text.markdown_writing import bullets, code, names, paragraphs, plain, section

_MAX_ROWS = 300
_MAX_COMPONENTS = 60
_MAX_MODES = 6
_MAX_COMPONENT_LINES = 25
_MAX_VALUE = 600


def describe_contents(reference: StyleReference) -> str:
    """Count what a reference holds: `42 design tokens and 3 components`."""
    sizes = ((len(reference.tokens), "design token"), (len(reference.components), "component"))
    return " and ".join(count(size, noun) for size, noun in sizes if size)


def render(name: str, reference: StyleReference, source: Path, root: Path) -> str:
    """Write the skill for the reference that was read from `source`."""
    by_name = {token.name: token for token in reference.tokens}
    groups: dict[TokenKind, list[DesignToken]] = {kind: [] for kind in TokenKind}
    for token in reference.tokens:
        groups[kind_of(token, by_name)].append(token)
    groups = {kind: tokens for kind, tokens in groups.items() if tokens}
    components = reference.components
    contents = [f"{kind} ({len(tokens)})" for kind, tokens in groups.items()]
    contents += [f"Components ({len(components)})"] if components else []
    description = (
        f"The {name} design system: {describe_contents(reference)}. Use it when writing or changing"
        " UI code, CSS, themes or components, so that they match."
    )
    described = map(_component_section, components[:_MAX_COMPONENTS])
    text = paragraphs(
        f"---\nname: style-{name}\ndescription: {json.dumps(description)}\n---",
        f"# Style: {name}",
        f"On this page: {', '.join(contents)}.",
        section("Rules of use", bullets(list(rules_of_use(groups, by_name, components)))),
        *(_token_section(kind, tokens, by_name) for kind, tokens in groups.items()),
        section("Components", *described, _omitted(components, _MAX_COMPONENTS)),
        _source_section(name, reference, source, root),
    )
    return outgoing(f"{text}\n")


def _token_section(kind: TokenKind, tokens: list[DesignToken], by_name: TokensByName) -> str:
    contrasts = _contrast_section(tokens, by_name) if kind is TokenKind.COLOR else ""
    table = _token_table(tokens[:_MAX_ROWS], by_name)
    return section(kind, table, _omitted(tokens, _MAX_ROWS), contrasts)


def _token_table(tokens: list[DesignToken], by_name: TokensByName) -> str:
    modes = _mode_columns(tokens)

    def cell(token: DesignToken, mode: str) -> str:
        value = token.value_in(mode)
        real = resolve_aliases(value, mode, by_name)
        shown = dict.fromkeys(filter(None, (value, real)))
        return " = ".join(code(shorten(text, _MAX_VALUE)) for text in shown)

    titles = _column_titles(modes, "Value")
    rows = [[code(token.name), *(cell(token, mode) for mode in modes)] for token in tokens]
    for title, cells in (
        ("Tailwind", [token.tailwind and code(token.tailwind) for token in tokens]),
        ("Use", [plain(token.note) for token in tokens]),
    ):
        if any(cells):
            titles, rows = [*titles, title], [[*row, c] for row, c in zip(rows, cells, strict=True)]
    hidden = [mode for mode in modes_of(tokens) if mode and mode not in modes]
    aside = f"Values for {count(len(hidden), 'more theme')} are in the source." if hidden else ""
    return paragraphs(_table(["Token", *titles], rows), aside)


def _mode_columns(tokens: list[DesignToken]) -> list[str]:
    modes = modes_of(tokens)
    # Beside `light` and `dark`, a value without a mode is simply shown under both.
    if "light" in modes and all(t.value_in(DEFAULT_MODE) == t.value_in("light") for t in tokens):
        modes = [mode for mode in modes if mode != DEFAULT_MODE]
    return modes[:_MAX_MODES] or [DEFAULT_MODE]


def _column_titles(modes: list[str], if_alone: str) -> list[str]:
    return [code(mode) if mode else "Default" if modes[1:] else if_alone for mode in modes]


def _contrast_section(colors: list[DesignToken], by_name: TokensByName) -> str:
    modes = _mode_columns(colors)

    def cell(pair: tuple[str, str], mode: str) -> str:
        text, background = (
            resolve_aliases(by_name[name].value_in(mode), mode, by_name) for name in pair
        )
        ratio = contrast.ratio(text, background)
        if ratio is None:
            return ""
        verdict = "" if ratio >= 4.5 else " (large text only)" if ratio >= 3 else " (not for text)"
        return f"{math.floor(ratio * 10 + 1e-9) / 10}:1{verdict}"

    rows = [
        [*map(code, pair), *cells]
        for pair in contrast.text_pairs([token.name for token in colors[:_MAX_ROWS]])
        if any(cells := [cell(pair, mode) for mode in modes])
    ]
    titles = _column_titles(modes, "Contrast")
    return paragraphs("### Contrast", _table(["Text", "On", *titles], rows)) if rows else ""


def _component_section(component: Component) -> str:
    limit = _MAX_COMPONENT_LINES
    reuse = f" ({plain(component.reuse)})" if component.reuse else ""
    styles = component.styles[:limit]
    lines = [escape_controls(line).replace("\n", " ") for line in component.structure[:limit]]
    return paragraphs(
        f"### {code(component.name)}{reuse}",
        plain(shorten(component.description, _MAX_VALUE)),
        bullets([f"{code(key)}: {code(shorten(text, _MAX_VALUE))}" for key, text in styles]),
        _omitted(component.styles, limit),
        "Structure:" if lines else "",
        "\n".join(f"    {shorten(line, _MAX_VALUE)}" for line in lines),
        _omitted(component.structure, limit),
    )


def _source_section(name: str, reference: StyleReference, source: Path, root: Path) -> str:
    named, *paths = (
        (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()
        for path in (source, *reference.files)
    )
    again = f"recall style-skill {name} --from {shlex.quote(named)} --regenerate"
    advice = f"After a change there, run {code(again)}. It replaces this file."
    disputed = names(reference.disputed, 10)
    aside = (
        f"Left out, because these files give them different values: {disputed}." if disputed else ""
    )
    return section("Source", bullets([code(path) for path in paths], 20), aside, advice)


def _omitted(items: Sequence[object], shown: int) -> str:
    return f"{len(items) - shown:,} more are in the source." if len(items) > shown else ""


def _table(titles: list[str], rows: list[list[str]]) -> str:
    lines = (titles, ["---"] * len(titles), *rows)
    escaped = ([cell.replace("|", "\\|") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in escaped)

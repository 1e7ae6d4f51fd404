"""Reading a style reference: design tokens and layout templates in JSON, and stylesheets.

The JSON may be as CCW, DTCG or Style Dictionary write it. In CSS, custom properties are the tokens,
and the classes that use them or `@apply` are the components.
"""

import json
import re
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from recall.codebase.files import MAX_TEXT_BYTES, list_tree, read_text
from recall.model.errors import InvalidInput
from recall.style_skill import tailwind
from recall.style_skill.tokens import (
    DEFAULT_MODE,
    Component,
    DesignToken,
    StyleReference,
    name_words,
)
from recall.system.links import refuse_leaving_link
from recall.text import loose_json
from recall.text.json_values import as_string

_MAX_FILES = 200
_SCRIPT = "tailwind.config.*[jt]s"
_TOKEN_FILE = re.compile(r"(?:tokens?|templates).*\.json$", re.IGNORECASE)

_METADATA_KEYS = ("name", "id", "description", "version", "metadata", "meta", "generated_at")
_COMPONENT_GROUPS = ("component", "components", "component_styles")
_MODES = {"light", "dark"}
_SHADOW_PARTS = ("offsetX", "offsetY", "blur", "spread", "color")
_STRUCTURE_KEYS = ("structure", "dom_structure")
_NON_STYLE_KEYS = ("target", "name", "description", "component_type", *_STRUCTURE_KEYS)

_CSS_LEXEME = re.compile(
    r"""/\*.*?(?:\*/|\Z)|"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?|url\([^)"']*\)?"""
    r"""|[{};]|[^{};"'/u]+|.""",
    re.DOTALL,
)
_GLOBAL_SELECTOR = re.compile(
    r":root|:host|html|body|\*|::?(?:before|after|backdrop)|@theme.*|@layer.*"
)
# One element, with no combinator: `.dark`, `html[data-theme="sepia"]`, `.theme-ocean`.
_THEME = re.compile(
    r"(?::root|html|body)?(?:\.(dark|light)(?:-theme|-mode)?|\.theme-([\w-]+)"
    r"|\[[\w-]*(?:theme|scheme|mode)=[\"']?([\w-]+)[\"']?\])"
)
_COLOR_SCHEME = re.compile(r"@media \(prefers-color-scheme: ?(\w+)\)")
_CLASS = re.compile(r"\.([A-Za-z][\w-]*)(?::[\w-]+)?")
_MAX_NESTING = 32


def read_reference(source: Path, root: Path) -> StyleReference:
    """Read a folder or a single file, and the Tailwind script in `root` that belongs to it."""
    refuse_leaving_link(root, source.absolute())
    if not source.exists():
        raise InvalidInput(f"{source} does not exist: name the style reference with --from DIR.")
    reference = StyleReference(files=_style_files(source) if source.is_dir() else [source])
    scripts = {path for path in reference.files if path.match(_SCRIPT)}
    sheets = {}
    for path in (path for path in reference.files if path not in scripts):
        if path.suffix.lower() == ".json":
            _read_json(path, reference)
            continue
        sheets[path] = _read_file(path)
        if re.search(r"@tailwind |@config |tailwindcss/base", sheets[path]):
            above = (folder for folder in path.parents if folder.is_relative_to(root))
            scripts.update(islice((each for f in above for each in sorted(f.glob(_SCRIPT))), 1))
    _read_stylesheets(sheets, reference)
    for script in scripts if len(scripts) == 1 else ():  # several are those of different apps
        reference.files += [script] if script != source else []
        reference.tokens += tailwind.script_tokens(_read_file(script))
    reference.tokens = tailwind.without_aliases(reference.tokens)
    if reference.disputed and not reference.tokens:
        raise InvalidInput(
            f"The stylesheets in {source} give their tokens different values: point --from at one."
        )
    if not reference.tokens and not reference.components:
        raise InvalidInput(
            f"{source} holds no design tokens, layout templates or CSS custom properties:"
            " point --from at design-tokens.json, a stylesheet, their folder or"
            " tailwind.config.js. Sass variables are not read."
        )
    return reference


def _style_files(folder: Path) -> list[Path]:
    files = list_tree(folder).files
    documents = [name for name in files if _TOKEN_FILE.search(f"{folder.name}/{name}")]
    # A preview page's stylesheet repeats the tokens that it was generated from.
    skipped = (".min.css", "preview.css") if documents else (".min.css",)
    sheets = [n for n in files if n.lower().endswith(".css") and not n.lower().endswith(skipped)]
    if len(documents) + len(sheets) > _MAX_FILES:
        raise InvalidInput(
            f"{folder} holds over {_MAX_FILES} style files: point --from at the theme's own folder."
        )
    return [(folder / name).resolve() for name in documents + sheets]


def _read_file(path: Path) -> str:
    text = read_text(path.parent, path.name)
    if text is None:
        raise InvalidInput(
            f"{path} is not a readable text file of at most {MAX_TEXT_BYTES >> 20} MiB,"
            " or may hold secrets: point --from at other files."
        )
    return text


def _read_json(path: Path, into: StyleReference) -> None:
    try:
        found = loose_json.loads(_read_file(path))
        _read_token_document(found if isinstance(found, dict) else {"templates": found}, into)
    except json.JSONDecodeError as error:
        raise InvalidInput(
            f"{path} is not valid JSON at line {error.lineno} ({error.msg}): mend it."
        ) from None
    except (RecursionError, ValueError):
        raise InvalidInput(f"{path} is nested too deeply or has a huge number: mend it.") from None


def _read_token_document(document: dict[str, Any], into: StyleReference) -> None:
    for key, value in _public_items(document):
        if key in ("layout_templates", "templates"):
            into.components += _templates(value)
        elif key in _COMPONENT_GROUPS and isinstance(value, dict):
            into.components += (
                Component(name, styles=_styles(styles)) for name, styles in _public_items(value)
            )
        elif key not in _METADATA_KEYS and "metadata" not in key:
            into.tokens += _json_tokens(key, value, "")


def _public_items(group: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    return ((key, value) for key, value in group.items() if not key.startswith(("_", "$")))


def _json_tokens(name: str, node: Any, declared_type: str) -> Iterator[DesignToken]:
    """Yield the tokens in a JSON node, named by their dotted paths."""
    if not isinstance(node, dict):
        if _as_css(node):
            yield DesignToken(name, {DEFAULT_MODE: _as_css(node)}, declared_type=declared_type)
        return
    declared_type = as_string(node.get("$type")) or declared_type
    if "$value" in node or ("value" in node and "unit" not in node):
        value = node.get("$value", node.get("value"))
        note = as_string(node.get("$description") or node.get("description") or node.get("comment"))
        yield DesignToken(name, _by_mode(value), note, declared_type or as_string(node.get("type")))
    elif "value" in node or _has_one_value_per_mode(node):
        yield DesignToken(name, _by_mode(node), declared_type=declared_type)
    else:
        for key, child in _public_items(node):
            yield from _json_tokens(f"{name}.{key}" if name else key, child, declared_type)


def _has_one_value_per_mode(node: dict[str, Any]) -> bool:
    return node.keys() == _MODES and not any(isinstance(v, dict | list) for v in node.values())


def _by_mode(value: Any) -> dict[str, str]:
    if isinstance(value, dict) and value.keys() & _MODES:
        return {mode: _as_css(each) for mode, each in _public_items(value)}
    return {DEFAULT_MODE: _as_css(value)}


def _as_css(value: Any) -> str:
    """Write a JSON value as it would be written in a stylesheet."""
    match value:
        case None:
            return ""
        case bool():
            return str(value).lower()
        case [int() | float(), int() | float(), int() | float(), int() | float()]:
            return f"cubic-bezier({', '.join(map(str, value))})"
        case list():
            return ", ".join(map(_as_css, value))
        case {"value": amount, "unit": unit}:
            return f"{amount}{unit}"
        case {"hex": str(color)} if value.get("alpha", 1) == 1:
            return color
        case {"offsetX": _, "offsetY": _}:
            parts = [_as_css(value[part]) for part in _SHADOW_PARTS if part in value]
            return " ".join(["inset", *parts] if value.get("inset") else parts)
        case dict():
            return "; ".join(f"{key}: {_as_css(each)}" for key, each in _public_items(value))
    return str(value)


def _templates(templates: Any) -> Iterator[Component]:
    if isinstance(templates, dict):
        named = list(_public_items(templates))
    else:
        named = [("", each) for each in templates] if isinstance(templates, list) else []
    for number, (name, template) in enumerate(named, 1):
        if isinstance(template, dict):
            trees = [template[key] for key in _STRUCTURE_KEYS if key in template]
            styles = {key: value for key, value in template.items() if key not in _NON_STYLE_KEYS}
            own_name = as_string(template.get("target") or template.get("name"))
            yield Component(
                name or own_name or f"template {number}",
                as_string(template.get("description")),
                as_string(template.get("component_type")).lower(),
                _styles(styles),
                tuple(_outline(trees, 0)),
            )


def _styles(node: Any) -> tuple[tuple[str, str], ...]:
    """Group a component's settings: `variant.primary` holds `color: ...; padding: ...`."""
    groups: dict[str, list[str]] = {}
    for token in _json_tokens("", node, ""):
        group, _, key = token.name.rpartition(".")
        value = token.values.get(DEFAULT_MODE) or _as_css(token.values)
        groups.setdefault(group or key or "value", []).append(f"{key}: {value}" if group else value)
    return tuple((group, "; ".join(settings)) for group, settings in groups.items())


def _outline(node: Any, depth: int) -> Iterator[str]:
    """Yield the indented lines of a tree of elements."""
    if isinstance(node, list):
        for child in node:
            yield from _outline(child, depth)
    elif isinstance(node, dict):
        own = {key: value for key, value in _public_items(node) if key not in ("tag", "children")}
        styles = (f"[{group}: {settings}]" for group, settings in _styles(own) if own)
        yield "  " * depth + " ".join(filter(None, [as_string(node.get("tag")), *styles]))
        yield from _outline(node.get("children"), depth + 1)
    elif node:
        yield "  " * depth + str(node)


def _read_stylesheets(sheets: Mapping[Path, str], into: StyleReference) -> None:
    """Read all stylesheets together, since one may hold the light values and another the dark."""
    tokens: dict[str, dict[str, str]] = {}
    in_tailwind: set[str] = set()
    rules: dict[str, dict[str, list[str]]] = {}
    for file, text in sheets.items():
        own: dict[tuple[str, str], str] = {}
        named = {*name_words(file.stem)} & _MODES  # as in `dark.css`, beside other files
        theme = named.pop() if len(named) == 1 < len(sheets) else DEFAULT_MODE
        for context, name, value in _declarations(text):
            mode = _selector_mode(context, theme) if name.startswith("--") else None
            if mode is not None and "*" not in name:
                if value != f"var({name})":  # which only hands a token on to Tailwind
                    own[name, mode] = value.removesuffix("!important").strip()
                in_tailwind.update([name] if context[-1].startswith("@theme") else ())
            elif (found := _own_class(context)) and not file.match("*.module.css"):
                setting = f"{name} {value}" if name == "@apply" else f"{name}: {value}"
                rules.setdefault(found[0], {}).setdefault(found[1], []).append(setting)
        # Which file wins depends on the page that loads them, and is not known here.
        for (name, mode), value in own.items():
            if tokens.setdefault(name, {}).setdefault(mode, value) != value:
                into.disputed += [name] if name not in into.disputed else []
    into.tokens += (
        DesignToken(name, values, tailwind=tailwind.class_of(name) if name in in_tailwind else "")
        for name, values in tokens.items()
        if name not in into.disputed
    )
    for name, variants in _merge_variants(rules).items():
        styles = tuple((selector, "; ".join(settings)) for selector, settings in variants.items())
        if f".{name}" in variants and any(re.search(r"var\(--|@apply", text) for _, text in styles):
            into.components.append(Component(f".{name}", styles=styles))


def _declarations(text: str) -> Iterator[tuple[tuple[str, ...], str, str]]:
    """Yield the enclosing selectors, the property and the value of each CSS declaration."""
    context: list[str] = []
    pending: list[str] = []
    for found in _CSS_LEXEME.finditer(text):
        lexeme = found[0]
        if lexeme not in ("{", "}", ";"):
            pending.append(" " if lexeme.startswith("/*") else lexeme)
            continue
        statement, pending = " ".join("".join(pending).split()), []
        statement = statement.replace("( ", "(").replace(" )", ")")
        if lexeme == "{":
            context.append(statement[:200])
            continue
        name, _, value = (part.strip() for part in statement.partition(":"))
        if statement.startswith("@apply "):
            name, value = "@apply", statement.removeprefix("@apply ")
        if value and 0 < len(context) <= _MAX_NESTING and " " not in name:
            yield tuple(context), name, value
        if lexeme == "}" and context:
            context.pop()


def _selector_mode(context: tuple[str, ...], theme: str) -> str | None:
    """Return the theme or condition that selectors stand for, or None for a part of the page."""
    conditions = []
    for rule in context:
        selectors = [re.sub(r":not\([^)]*\)|^&", "", each.strip()) for each in rule.split(",")]
        if any(map(_GLOBAL_SELECTOR.fullmatch, selectors)):
            continue
        named = (_COLOR_SCHEME.fullmatch(rule), *map(_THEME.fullmatch, selectors))
        if found := next(filter(None, named), None):
            theme = found[found.lastindex or 0]
        elif rule.startswith("@"):
            conditions.append(rule)
        else:
            return None
    return " ".join((theme, *conditions)).strip()


def _own_class(context: tuple[str, ...]) -> tuple[str, str] | None:
    """Return the class and the selector of a rule for one class. Others style part of a page."""
    rules = (re.sub("^@utility ", ".", rule) for rule in context if not rule.startswith("@layer"))
    selector, *inner = [*rules] or [""]
    found = _CLASS.fullmatch(selector)
    if not found or _THEME.fullmatch(f".{found[1]}") or any(r[:1] not in "&@" for r in inner):
        return None
    return found[1], " ".join((selector, *inner))


def _merge_variants(rules: dict[str, dict[str, list[str]]]) -> dict[str, dict[str, list[str]]]:
    """Merge the rules of `.btn-primary` into those of `.btn`, if there is one."""
    merged: dict[str, dict[str, list[str]]] = {}
    for name, own in rules.items():
        stems = (name[: dash.start()] for dash in re.finditer("-|__", name))
        merged.setdefault(next((stem for stem in stems if stem in rules), name), {}).update(own)
    return merged

"""What an instruction file says about its own loading: its globs and its `@` imports.

The start hook reads this too, so it does without the YAML and Markdown parsers, and compiles no
pattern that a file does not need. Globs are seldom valid YAML anyway.
"""

import re

from recall.text.markdown_lines import lines_with_code_flag, split_raw_front_matter

ON_REQUEST = "tasks that call for it"  # the scope of a rule that no glob switches on
# What anyone would take for an import. Each agent is stricter in its own way.
ANY_IMPORT = r"""(?<!\S)[*_(\[]{0,3}@((?:\\ |[^\s#，。、）\]]){1,300})(?<![.,;:!?)*_"'])"""
# YAML takes a list item that starts with `*` for an alias, and one with `{` for a table.
UNQUOTED_GLOB = r"(?m)^([ \t]*- +)([*{].*?)[ \t]*$"
_GLOB_KEYS = ("paths", "globs", "applyto", "filematchpattern")
_TRIGGER_KEYS = ("alwaysapply", "trigger", "inclusion")  # Cursor, Windsurf, Kiro
_MATCH_ALL = frozenset({"*", "**", "**/*", "**/**", "**/*.*"})
_EMPTY_VALUES = frozenset({"", "null", "~", "|", "|-", ">", ">-"})


def is_always_on(text: str) -> bool:
    """Tell whether a rule's front matter says that it always applies."""
    values = _front_matter_values(text, _TRIGGER_KEYS)
    return any(value.lower() in ("true", "always_on", "always") for value in values)


def rule_globs(text: str) -> tuple[str, ...]:
    """List the globs that a rule is limited to. One that holds for every file has none."""
    globs = [glob.removeprefix("./").removeprefix("/") for glob in listed_under(text, *_GLOB_KEYS)]
    included = {glob for glob in globs if glob and not glob.startswith("!")}
    is_limited = included and _MATCH_ALL.isdisjoint(included) and not is_always_on(text)
    return tuple(dict.fromkeys(filter(None, globs))) if is_limited else ()


def listed_under(text: str, *keys: str) -> tuple[str, ...]:
    """List the values under these keys of a rule's front matter, as they are written."""
    return tuple(item for item in _front_matter_values(text, keys) if item not in _EMPTY_VALUES)


def is_on_request(text: str) -> bool:
    """Tell whether a rule applies only when a person or the model asks for it."""
    values = {value.lower() for value in _front_matter_values(text, _TRIGGER_KEYS)}
    has_globs = listed_under(text, *_GLOB_KEYS)
    return bool(values & {"manual", "model_decision", "auto"}) or (
        "false" in values and not has_globs
    )


def _front_matter_values(text: str, keys: tuple[str, ...]) -> list[str]:
    """Split the values of these keys at lines, and at commas outside braces."""
    lines, depth = [], None
    for line in split_raw_front_matter(text)[0].split("\n"):
        bare, indent = f" {line}".partition(" #")[0].strip(), len(line) - len(line.lstrip())
        key, colon, value = bare.partition(":")
        if colon and key.strip("\"' ").lower() in keys:
            lines.append(value)
            depth = indent
        elif depth is not None and (indent > depth or bare[:1] in "-]"):
            lines.append(bare.removeprefix("- "))
        else:
            depth = None
    value = ",".join(map(str.strip, lines)).strip(" \t,")
    items: list[str] = []
    for piece in (value[1:-1] if value[:1] + value[-1:] == "[]" else value).split(","):
        if items and items[-1].rfind("{") > items[-1].rfind("}"):
            items[-1] += f",{piece.strip()}"
        else:
            items.append(piece)
    return [item.strip(" \t\xa0\u3000\"'“”‘’") for item in items]


def import_names(text: str, syntax: str = ANY_IMPORT) -> dict[str, int]:
    """Map each path that a file imports with `@path` to its first line. Code does not count."""
    found: dict[str, int] = {}
    for number, (line, is_code) in enumerate(lines_with_code_flag(text) if "@" in text else (), 1):
        if "@" in line and not is_code:
            for name in re.findall(syntax, re.sub(r"`[^`]*`", "``", line)):
                found.setdefault(name.replace("\\ ", " "), number)
    return found

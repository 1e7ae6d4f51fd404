"""What an instruction file says about its own loading: its globs and its `@` imports.

The start hook reads this too, so it does without the YAML and Markdown parsers, and compiles no
pattern that a file does not need. Globs are seldom valid YAML anyway.
"""

import re

from recall.text.markdown_lines import lines_with_code_flag, split_raw_front_matter

ON_REQUEST = "tasks that call for it"  # the scope of a rule that no glob switches on
_GLOB_KEYS = ("paths", "globs", "applyto", "filematchpattern")
_TRIGGER_KEYS = ("alwaysapply", "trigger", "inclusion")  # Cursor, Windsurf, Kiro
_MATCH_ALL = frozenset({"*", "**", "**/*", "**/**", "**/*.*"})
_IMPORT = r"(?<!\S)[*_(]{0,3}@((?:\\ |[^\s#，。、）]){1,300})"
_EMPTY_VALUES = frozenset({"", "null", "~", "|", "|-", ">", ">-"})


def is_always_on(text: str) -> bool:
    """Tell whether a rule's front matter says that it always applies."""
    values = _front_matter_values(text, _TRIGGER_KEYS)
    return any(value.lower() in ("true", "always_on", "always") for value in values)


def rule_globs(text: str) -> tuple[str, ...]:
    """List the globs that a rule is limited to. One that holds for every file has none."""
    globs = listed_globs(text, *_GLOB_KEYS)
    return globs if is_limiting(globs) and not is_always_on(text) else ()


def listed_globs(text: str, *keys: str) -> tuple[str, ...]:
    """List the globs under these keys of a rule's front matter."""
    globs = (item.removeprefix("./").removeprefix("/") for item in _front_matter_values(text, keys))
    return tuple(dict.fromkeys(glob for glob in globs if glob not in _EMPTY_VALUES))


def is_limiting(globs: tuple[str, ...]) -> bool:
    """Tell whether globs pick some files, and not all."""
    included = {glob for glob in globs if not glob.startswith("!")}
    return bool(included) and _MATCH_ALL.isdisjoint(included)


def has_description(text: str) -> bool:
    return not _EMPTY_VALUES.issuperset(_front_matter_values(text, ("description",)))


def is_on_request(text: str) -> bool:
    """Tell whether a rule applies only when a person or the model asks for it."""
    values = {value.lower() for value in _front_matter_values(text, _TRIGGER_KEYS)}
    has_globs = not _EMPTY_VALUES.issuperset(_front_matter_values(text, _GLOB_KEYS))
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
    value = ",".join(lines).strip(" \t,")
    items: list[str] = []
    for piece in (value[1:-1] if value[:1] + value[-1:] == "[]" else value).split(","):
        if items and items[-1].rfind("{") > items[-1].rfind("}"):
            items[-1] += f",{piece.strip()}"
        else:
            items.append(piece)
    return [item.strip(" \t\"'“”‘’") for item in items]


def import_names(text: str) -> dict[str, int]:
    """Map each path that a file imports with `@path` to its first line. Code does not count."""
    found: dict[str, int] = {}
    for number, (line, is_code) in enumerate(lines_with_code_flag(text) if "@" in text else (), 1):
        if "@" in line and not is_code:
            for name in re.findall(_IMPORT, re.sub(r"`[^`]*`", "``", line)):
                found.setdefault(name.rstrip(".,;:!?)*_\"'").replace("\\ ", " "), number)
    return found
